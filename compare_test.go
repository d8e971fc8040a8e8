package mle_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/model"
)

func ExampleCompare() {
	ctx := context.Background()
	data := model.Values([]float64{1.2, 0.4, 2.9, 1.7, 0.8, 2.2, 1.4, 1.1, 3.6, 1.9})
	simple, _ := mle.Fit(ctx, model.Exponential(), data, nil)
	richer, _ := mle.Fit(ctx, model.Weibull(), data, nil)
	comparison, err := mle.Compare(simple, richer)
	if err != nil {
		panic(err)
	}
	fmt.Printf("Akaike weight %.2f\n", comparison.Models[1].AIC.Weight)
	// Output: Akaike weight 0.85
}

func TestCompareAgreesWithR(t *testing.T) {
	line := mustFit(t, formulaOf(t, stoppingLine), stoppingCars, nil)
	level := mustFit(t, formulaOf(t, stoppingLine), stoppingCars, &mle.Settings{Fixed: map[string]float64{"b": 0}})
	c, err := mle.Compare(level, line)
	if err != nil {
		t.Fatal(err)
	}
	const gap = 91.3457339577984 - 88.1619694822287
	wantClose(t, "AIC", c.Models[0].AIC.Value, 91.3457339577984, 1e-7)
	wantClose(t, "ΔAIC", c.Models[0].AIC.Delta, gap, 1e-7)
	wantClose(t, "the weight", c.Models[0].AIC.Weight, 1/(1+math.Exp(gap/2)), 1e-7)
	wantClose(t, "AICc", c.Models[1].AICc.Value, 88.1619694822287+24.0/8, 1e-7)
	wantClose(t, "BIC", c.Models[1].BIC.Value, 89.6166894315927, 1e-7)
}

func TestCompareRefuses(t *testing.T) {
	const p = "param m; param s > 0; "
	const plain, bare = p + "dist ~ normal(m, s)", p + "loglik = -log(s) - ((dist - m)/s)^2/2"
	for _, tc := range []struct{ a, b, want string }{
		{plain, p + "dist ~ lognormal(m, s)", ""},
		{plain, stoppingLine, ""},
		{plain, bare, ""},
		{plain, plain + "; weight by 1 + 0*group", ""},
		{p + "between(dist - 1, dist) ~ normal(m, s)", "param s > 0; between(dist - 1, dist) ~ poisson(s)", ""},
		{plain, p + "log(dist) ~ normal(m, s)", "transforms"},
		{plain, p + "speed ~ normal(m*dist, s)", "different responses"},
		{plain, "param s > 0; dist ~ poisson(s)", "density"},
		{plain, plain + " censored right if speed > 10", "censored"},
		{plain + " censored right if group == 1", plain + " censored right if group == 2", "different responses"},
		{plain, plain + "; weight by group > 1", "12 rows and the other 10"},
		{bare + "; weight by group", bare + "; weight by 7 - group", "weights"},
		{bare + "; weight by group > 1", bare + "; weight by group < 6", "other values"},
		{bare, p + "speed ~ normal(m, s)", "does not read"},
		{bare, strings.ReplaceAll(bare, "dist", "speed"), "in common"},
	} {
		t.Run(tc.b, func(t *testing.T) {
			_, err := mle.Compare(mustFit(t, formulaOf(t, tc.a), stoppingCars, nil), mustFit(t, formulaOf(t, tc.b), stoppingCars, nil))
			if _, refused := errors.AsType[*mle.MismatchError](err); refused != (tc.want != "") || !strings.Contains(fmt.Sprint(err), tc.want) {
				t.Errorf("got %v, want %q", err, tc.want)
			}
		})
	}
}

func TestCompareSeesOneChangedValue(t *testing.T) {
	xs := normalSample(10_000, 0, 1)
	fit := mustFit(t, model.Normal(), model.Values(xs), nil)
	renamed := model.Table(model.Numbers("y", xs))
	if _, err := mle.Compare(fit, mustFit(t, model.Observed{Law: model.Logistic(), Value: "y"}, renamed, nil)); err != nil {
		t.Errorf("under another name: %v", err)
	}
	for _, row := range []int{0, 4321, 9999} {
		changed := slices.Clone(xs)
		changed[row] = -changed[row]
		if _, err := mle.Compare(fit, mustFit(t, model.Normal(), model.Values(changed), nil)); err == nil {
			t.Errorf("a change in row %d went unseen", row)
		}
	}
}

func TestCompareListsFitsWithoutCriteria(t *testing.T) {
	for source, want := range map[string]string{
		stoppingLine + "; penalize by b^2":             "penalty",
		stoppingLine + "; cluster by group":            "clusters",
		"param a, b; dist ~ normal(a + b, 10)":         "not_identified",
		stoppingLine + "; sampling weight by group^0 ": "sampling weights",
	} {
		t.Run(source, func(t *testing.T) {
			fit, _ := mle.Fit(t.Context(), formulaOf(t, source), stoppingCars, nil)
			c, err := mle.Compare(fit, mustFit(t, formulaOf(t, stoppingLine), stoppingCars, nil))
			if err != nil || !strings.Contains(c.Models[0].Reason, want) || !math.IsNaN(c.Models[0].AIC.Value) || c.Models[1].AIC.Weight != 1 {
				t.Errorf("got %v, %v", c, err)
			}
		})
	}
}

func TestCompareSeesEveryRow(t *testing.T) {
	const n, row = 600_001, 333_333
	xs := normalSample(n, 10, 1)
	xs[7] = 0
	fitTo := func(line string, name string, values []float64, threads int) *mle.Result {
		source := "param m; param s > 0; " + strings.ReplaceAll(line, "$", name)
		return mustFit(t, formulaOf(t, source), model.Table(model.Numbers(name, values)), &mle.Settings{Threads: threads})
	}
	const plain = "$ ~ normal(m, s)"
	same, changed, swapped := slices.Clone(xs), slices.Clone(xs), slices.Clone(xs)
	same[7] = math.Copysign(0, -1)
	changed[row] += 1e-9
	swapped[row], swapped[row+1024] = xs[row+1024], xs[row]
	for _, line := range []string{plain, "2*" + plain} {
		fit := fitTo(line, "x", xs, 1)
		if _, err := mle.Compare(fit, fitTo(line, "y", same, 3)); err != nil {
			t.Errorf("%s, on the same values: %v", line, err)
		}
		for _, other := range [][]float64{changed, swapped} {
			if _, err := mle.Compare(fit, fitTo(line, "y", other, 1)); err == nil {
				t.Errorf("%s: a change went unseen", line)
			}
		}
	}
	fit := fitTo(plain, "x", same, 1)
	same[row]++ // after the fit, so it is no part of it
	if _, err := mle.Compare(fit, fitTo(plain+" censored right if $ > 99", "x", xs, 3)); err != nil {
		t.Errorf("with no row censored: %v", err)
	}
}

func TestCompareTakesCensoringInEitherForm(t *testing.T) {
	const p = "param m; param s > 0; "
	inf := math.Inf(1)
	data := model.Table(model.Numbers("low", []float64{1, 2, 4, 5, 7}), model.Numbers("high", []float64{1, inf, 4, inf, 7}))
	flagged := mustFit(t, formulaOf(t, p+"2*low ~ normal(m, s) censored right if high > low"), data, nil)
	if _, err := mle.Compare(flagged, mustFit(t, formulaOf(t, p+"between(2*low, 2*high) ~ logistic(m, s)"), data, nil)); err != nil {
		t.Error(err)
	}
	if _, err := mle.Compare(flagged, mustFit(t, formulaOf(t, p+"2*low ~ normal(m, s) censored left if high > low"), data, nil)); err == nil {
		t.Error("censoring on the other side went unseen")
	}
}
