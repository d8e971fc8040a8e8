package mle_test

import (
	"math"
	"strings"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/inference"
	"github.com/mle/mle/model"
	"gonum.org/v1/gonum/floats"
)

// Two samples with known spreads and one mean have its weighted average for an estimate.
func TestJointSharesByName(t *testing.T) {
	for _, n := range []int{40, 60_000} {
		xs, ys := normalSample(n, 3, 1), normalSample(50, 3.2, 2)
		precision := float64(n) + 50.0/4
		mean, se := (floats.Sum(xs)+floats.Sum(ys)/4)/precision, 1/math.Sqrt(precision)
		second := model.New(func(theta, row []float64) float64 { return -(row[0] - theta[0]) * (row[0] - theta[0]) / 8 }, model.Param{Name: "mu"})
		for _, m := range []model.Model{second, formulaOf(t, "param mu\nx ~ normal(mu, 2)")} {
			joint := mle.Joint(mle.Part{Model: formulaOf(t, "param mu\nx ~ normal(mu, 1)\nreport twice = 2*mu"), Data: model.Values(xs)}, mle.Part{Model: m, Data: model.Values(ys)})
			fit := orPanic(mustFit(t, joint, nil, nil).Intervals(t.Context(), nil, &mle.IntervalSettings{Method: inference.Profile}))
			wantEstimate(t, fit, 0, mean, se)
			wantEnds(t, fit, 0, mean-1.959964*se, mean+1.959964*se, 1e-4)
			wantClose(t, "the report", fit.Reports[0].Estimate, 2*mean, 1e-6)
			wantClose(t, "N", fit.N, float64(n+50), 0)
		}
	}
}

// A joint fit is the fit of the stacked rows, in all that follows it.
func TestJointIsTheStackedFit(t *testing.T) {
	data, sizes, counts := twoKinds(90)
	const size, count = "param s, mu > 0\nsize ~ normal(mu, s)", "\ncount ~ poisson(mu*k)"
	const once = "\n0.5 ~ normal(k, 0.1) once"
	stacked := formulaOf(t, size+" where known(size)\nparam k > 0"+count+" where known(count)"+once)
	sizePart := mle.Part{Model: formulaOf(t, size), Data: model.Table(model.Numbers("size", sizes))}
	joint := mle.Joint(sizePart, mle.Part{Model: formulaOf(t, "param k, mu > 0"+count+once), Data: model.Table(model.Numbers("count", counts))})
	for _, covariance := range []mle.Covariance{mle.Observed, mle.Sandwich} {
		want, got := mustFit(t, stacked, data, &mle.Settings{Covariance: covariance}), mustFit(t, joint, nil, &mle.Settings{Covariance: covariance})
		wantClose(t, "BIC", got.BIC, want.BIC, 1e-9)
		for i := range want.Names {
			wantEstimate(t, got, i, want.Estimates[i], want.StdErrs[i])
		}
	}
	null := map[string]float64{"k": 0.7}
	wantClose(t, "the test", mustTestNull(t, joint, nil, null, nil).Statistic, mustTestNull(t, stacked, data, null, nil).Statistic, 1e-6)
	fit := mustFit(t, joint, nil, nil)
	for _, parametric := range []bool{false, true} {
		with := orPanic(fit.Intervals(t.Context(), nil, &mle.IntervalSettings{Method: inference.Bootstrap, Replicates: 199, Parametric: parametric}))
		wantClose(t, "the width", (with.Upper[1]-with.Lower[1])/fit.StdErrs[1]/3.92, 1, 0.25)
	}
	if _, err := mle.Compare(fit, mustFit(t, mle.Joint(sizePart), nil, nil)); err == nil {
		t.Error("fits to different tables are compared")
	}
	if _, err := mle.Fit(t.Context(), mle.Joint(sizePart, mle.Part{Model: formulaOf(t, "param mu < 0\nx ~ normal(mu, 1)"), Data: model.Values(sizes)}), nil, nil); err == nil || !strings.Contains(err.Error(), "part 2: mu") {
		t.Errorf("the error is %v", err)
	}
}

func TestJointSharesASimplex(t *testing.T) {
	m := formulaOf(t, "param p[3] in simplex\nx ~ categorical(p)")
	fit := mustFit(t, mle.Joint(mle.Part{Model: m, Data: model.Values([]float64{1, 2, 3, 3})}, mle.Part{Model: m, Data: model.Values([]float64{1, 3, 3, 3})}), nil, nil)
	wantEstimate(t, fit, 0, 0.25, math.Sqrt(0.25*0.75/8))
	wantClose(t, "the free parameters", float64(fit.Free), 2, 0)
}

func TestJointFindsAChangePoint(t *testing.T) {
	step := func(n int, gap float64) *model.Data {
		return rowsOf(n, func(i int) (x, y float64) {
			x = float64(i) * gap
			return x, 0.3*math.Sin(7*x) + 2*math.Floor(min(1, x/61))
		})
	}
	m := formulaOf(t, "param a, b, c\ny ~ normal(if(x < c, a, b), 0.3)")
	for _, m := range []model.Model{m, m.Opaque()} {
		fit := mustFit(t, mle.Joint(mle.Part{Model: m, Data: step(20, 5)}, mle.Part{Model: m, Data: step(50, 2)}), nil, nil)
		if c := fit.Estimates[2]; !(60 < c && c <= 62) {
			t.Errorf("the change is at %v, want it between 60 and 62", c)
		}
	}
}
