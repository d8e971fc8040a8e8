package mle_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/model"
	"gonum.org/v1/gonum/stat"
)

// twoKinds returns rows that have either a size or a count, and those values alone.
func twoKinds(n int) (data *model.Data, sizes, counts []float64) {
	rng := rand.New(rand.NewPCG(1, 2))
	kind, size, count := make([]string, n), make([]float64, n), make([]float64, n)
	for i := range n {
		kind[i], size[i], count[i] = "size", 5+rng.NormFloat64(), math.NaN()
		if i%3 == 0 {
			kind[i], size[i], count[i] = "count", math.NaN(), float64(rng.IntN(7))
			counts = append(counts, count[i])
		} else {
			sizes = append(sizes, size[i])
		}
	}
	return model.Table(model.Text("kind", kind), model.Numbers("size", size), model.Numbers("count", count)), sizes, counts
}

const twoKindsModel = `param mu
param rate > 0
size ~ normal(mu, 1) where kind == "size"
count ~ poisson(rate) where kind == "count"`

func TestUnreadCellsMayBeMissing(t *testing.T) {
	const params = "param mu\nparam rate > 0\n"
	for name, source := range map[string]string{
		"where":  twoKindsModel,
		"known":  params + "size ~ normal(mu, 1) where known(size)\ncount ~ poisson(rate) where known(count) and count >= 0",
		"if":     params + `loglik = if(kind == "size", -(size - mu)^2/2, count*log(rate) - rate)`,
		"loglik": params + "loglik = -(size - mu)^2/2 where known(size)\nloglik = count*log(rate) - rate where known(size) == 0",
	} {
		for _, n := range []int{30, 3000} {
			data, sizes, counts := twoKinds(n)
			eachWay(t, name, source, data, func(t *testing.T, fit *mle.Result) {
				rate := stat.Mean(counts, nil)
				wantEstimate(t, fit, 0, stat.Mean(sizes, nil), 1/math.Sqrt(float64(len(sizes))))
				wantEstimate(t, fit, 1, rate, math.Sqrt(rate/float64(len(counts))))
			})
		}
	}
}

func TestMissingCellThatIsRead(t *testing.T) {
	m := formulaOf(t, twoKindsModel)
	data, _, _ := twoKinds(9)
	data.Columns[1].Numbers[4] = math.NaN()
	if _, err := m.Bind(data); err == nil || !strings.Contains(err.Error(), "row 5: size is NaN") {
		t.Errorf("binding's error is %v", err)
	}
}

func TestUnreadLevelHasNoParameter(t *testing.T) {
	data := model.Table(model.Numbers("y", []float64{1, 3, math.NaN(), 6, 8, math.NaN()}), model.Text("g", []string{"b", "b", "a", "c", "c", ""}))
	fit := fitSource(t, "y ~ normal(linear(b, g), 1) where known(y)", data, nil)
	wantEstimate(t, fit, 0, 2, math.Sqrt(0.5))
	wantEstimate(t, fit, 1, 5, 1)
}

func TestAfterAFitWithWhere(t *testing.T) {
	data, sizes, _ := twoKinds(60)
	fit, _ := reloaded(t, fitSource(t, twoKindsModel, data, nil))
	median := orPanic(orPanic(fit.Predict(t.Context(), data, 0.5)).Column("size q0.5")).Numbers
	if !math.IsNaN(median[0]) {
		t.Errorf("a count's row has the median size %v", median[0])
	}
	wantClose(t, "the median", median[1], stat.Mean(sizes, nil), 1e-6)
	draws := orPanic(fit.Simulate(t.Context(), data, 1, 1))
	for row, x := range orPanic(draws.Column("size")).Numbers {
		if math.IsNaN(x) != (row%3 == 0) {
			t.Errorf("row %d has the draw %v", row, x)
		}
	}

	// The test of fit is that of the line's rows alone.
	some := mustTestFit(t, formulaOf(t, "param mu\nsize ~ normal(mu, 1) where known(size)"), data, 19)
	alone := mustTestFit(t, formulaOf(t, "param mu\nx ~ normal(mu, 1)"), model.Values(sizes), 19)
	wantClose(t, "KS", some.KS.Statistic, alone.KS.Statistic, 1e-6)
	wantClose(t, "its p", some.KS.P, alone.KS.P, 1e-6)
}

func TestLinesShareOutOneResponse(t *testing.T) {
	data := rowsOf(40, func(i int) (x, y float64) { return float64(i % 2), math.Sin(float64(i)) })
	one := fitSource(t, "param a\ny ~ normal(a, 1)", data, nil)
	two := fitSource(t, "param a, b\ny ~ normal(a, 1) where x == 0\ny ~ normal(b, 1) where x == 1", data, nil)
	half := fitSource(t, "param a\ny ~ normal(a, 1) where x == 0", data, nil)
	if _, err := mle.Compare(one, two); err != nil {
		t.Error(err)
	}
	if _, err := mle.Compare(half, two); err == nil {
		t.Error("a fit to half the values is compared with one to all")
	}
	mustFit(t, two.Model(), orPanic(two.Simulate(t.Context(), data, 1, 1)), nil)

	selected := fitSource(t, "param a\ny ~ normal(a, 1) where y > 0", data, nil)
	if _, err := selected.Simulate(t.Context(), data, 1, 1); err == nil || !strings.Contains(err.Error(), "depends on y itself") {
		t.Errorf("the simulation's error is %v", err)
	}
}
