package mle_test

import (
	"context"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/model"
)

func mustTestFit(t *testing.T, m model.Model, data *model.Data, replicates int) *mle.Goodness {
	t.Helper()
	g, err := mustFit(t, m, data, nil).TestFit(t.Context(), data, &mle.TestSettings{Replicates: replicates})
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func ExampleResult_TestFit() {
	ctx := context.Background()
	// Deaths by horse kick in a year in a Prussian corps (Bortkiewicz, 1898).
	data := model.Table(model.Numbers("x", []float64{0, 1, 2, 3, 4}), model.Numbers("n", []float64{109, 65, 22, 3, 1}))
	fit, _ := mle.Fit(ctx, model.Observed{Law: model.Poisson(), Weight: "n"}, data, nil)
	goodness, err := fit.TestFit(ctx, data, nil)
	if err != nil {
		panic(err)
	}
	fmt.Printf("%.7f in %d cells, rejected: %v\n", goodness.Pearson.Statistic, len(goodness.Cells), goodness.Pearson.P <= 0.05)
	// Output: 0.0627838 in 3 cells, rejected: false
}

func TestGoodnessAgreesWithSciPy(t *testing.T) {
	data := readNumbers("examples/formula/portpirie.csv")
	// The values are from goodness_of_fit with 4,999 samples, and from chisquare.
	g := mustTestFit(t, model.Observed{Law: model.Gumbel(), Value: "level"}, data, 999)
	wantClose(t, "KS", g.KS.Statistic, 0.06970107518506702, 1e-6)
	wantClose(t, "AD", g.AD.Statistic, 0.16891056125444948, 1e-6)
	wantClose(t, "KS's p", g.KS.P, 0.5796, 0.05)
	wantClose(t, "AD's p", g.AD.P, 0.9494, 0.025)

	ends := []float64{math.Inf(-1), -2, -1, 0, 0.5, 1, 2, 3}
	bins := model.Table(model.Numbers("lo", ends[:7]), model.Numbers("hi", ends[1:]), model.Numbers("n", []float64{2, 14, 30, 22, 14, 15, 3}))
	g = mustTestFit(t, model.Observed{Law: model.Normal(), Low: "lo", High: "hi", Weight: "n"}, bins, 0)
	wantClose(t, "Pearson's statistic", g.Pearson.Statistic, 0.9055431558978312, 1e-5)
	if g.Pearson.DF != 2 || !(g.Pearson.P > math.Exp(-0.9056/2)) {
		t.Errorf("got %+v, want a p above that of a chi-square with 2 df", g.Pearson)
	}
}

func TestGoodnessOfRoundedValues(t *testing.T) {
	xs := normalSample(300, 0, 1)
	for i, x := range xs {
		xs[i] = math.Round(10*x) / 10
	}
	g := mustTestFit(t, formulaOf(t, "param m; param s > 0; between(x - 0.05, x + 0.05) ~ normal(m, s)"), model.Values(xs), 0)
	if !(g.Pearson.P > 0.01) {
		t.Errorf("bins that meet only to rounding gave\n%v", g)
	}
}

func TestGoodnessRejects(t *testing.T) {
	data := model.Table(model.Numbers("z", normalSample(200, 0, 1)))
	if g := mustTestFit(t, formulaOf(t, "param m; param s > 0; exp(z) ~ normal(m, s)"), data, 99); g.KS.P != 0.01 || g.AD.P != 0.01 {
		t.Errorf("a lognormal passed for a normal:\n%v", g)
	}
}

func TestGoodnessOfAnglesIgnoresTheTurn(t *testing.T) {
	angles := normalSample(50, 3, 0.6)
	g := mustTestFit(t, model.VonMises(), model.Values(angles), 1)
	for i, x := range angles {
		angles[i] = math.Remainder(x, 2*math.Pi)
	}
	wantClose(t, "KS", g.KS.Statistic, mustTestFit(t, model.VonMises(), model.Values(angles), 1).KS.Statistic, 1e-6)
}

func TestGoodnessGivesReasons(t *testing.T) {
	const law = "param m; param s > 0; dist ~ normal(m, s)"
	for source, want := range map[string]string{
		"param m; loglik = -(dist - m)^2":               "no distribution",
		law + " censored right if speed > 10":           "one set of bins",
		law + "; sampling weight by speed":              "sampling weights",
		law + "; cluster by group":                      "clusters",
		law + "; weight by speed/7":                     "whole numbers",
		"param a, b; dist ~ uniform(a, b)":              "edge of the support",
		"param p in [0, 1]; (speed > 9) ~ bernoulli(p)": "exactly",
		"param b; dist ~ poisson(exp(b*speed))":         "share no cells",
		law + "; weight by 100*group":                   "tied",
	} {
		t.Run(source, func(t *testing.T) {
			if g := mustTestFit(t, formulaOf(t, source), stoppingCars, 5); !strings.Contains(g.String(), want) {
				t.Errorf("got\n%v\nwant %q", g, want)
			}
		})
	}
}
