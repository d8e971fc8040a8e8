package mle_test

import (
	"math"
	"strings"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/constraint"
	"github.com/mle/mle/inference"
	"github.com/mle/mle/model"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

const measuredMean = "param mu\nx ~ normal(mu, 1)\n3.4 ~ normal(mu, 0.1) once"

// An outside measurement and the rows combine by their precisions, however many the rows are.
func TestOutsideMeasurement(t *testing.T) {
	for _, n := range []int{100, 100_000} {
		xs := normalSample(n, 3, 1)
		mean, se := (floats.Sum(xs)+340)/float64(n+100), 1/math.Sqrt(float64(n+100))
		eachWay(t, "formula", measuredMean, model.Values(xs), func(t *testing.T, fit *mle.Result) {
			wantEstimate(t, fit, 0, mean, se)
			wantClose(t, "AIC", fit.AIC, 2-2*fit.LogLik, 1e-12)
		})
		row := func(theta, row []float64) float64 { return -(row[0] - theta[0]) * (row[0] - theta[0]) / 2 }
		once := func(theta []float64) float64 { return -50 * (3.4 - theta[0]) * (3.4 - theta[0]) }
		mu := []model.Param{{Name: "mu"}}
		for _, m := range []model.Model{
			&model.Func{Params: mu, LogDensity: row, Measured: []string{"3.4 ~ normal(mu, 0.1)"}},
			&model.Func{Params: mu, LogDensity: row, Once: once},
		} {
			wantEstimate(t, mustFit(t, m, model.Values(xs), nil), 0, mean, se)
		}
		normal := orPanic(model.Named("normal"))
		for _, m := range []model.Observed{{Law: normal, Once: once}, {Law: normal, Measured: []string{"3.4 ~ normal(mean, 0.1)"}}} {
			wantEstimate(t, mustFit(t, m, model.Values(xs), &mle.Settings{Fixed: map[string]float64{"sd": 1}}), 0, mean, se)
		}
	}
}

func TestSumsCountedOnce(t *testing.T) {
	data := model.Table(model.Numbers("t", []float64{1, 2, 4}), model.Numbers("w", []float64{2, 3, 5}))
	// Ten events in a total time of 28.
	for name, lines := range map[string]string{
		"count":      "sum(1) ~ poisson(rate*sum(t)) once",
		"named":      "n = sum(1)\nn ~ poisson(rate*n*mean(t)) once",
		"bare":       "loglik = log(rate)\nloglik once = -rate*exp(logsumexp(log(t)))",
		"parameters": "loglik = log(rate)\nloglik once = 1 - 2*sum(rate*t)/2",
	} {
		eachWay(t, name, "param rate > 0\nweight by w\n"+lines, data, func(t *testing.T, fit *mle.Result) {
			wantEstimate(t, fit, 0, 10.0/28, math.Sqrt(10)/28)
		})
	}
}

// The sandwich and both bootstraps must allow for the variation of the terms counted once.
func TestOnceTermsVary(t *testing.T) {
	xs := normalSample(100, 3, 1)
	data := model.Values(xs)
	for source, se := range map[string]float64{
		measuredMean: math.Sqrt(1.0 / 200),
		"param n > 0\nparam mu\nx ~ normal(mu, 1)\nsum(1) ~ poisson(n) once": 10,
	} {
		fit := fitSource(t, source, data, nil)
		for _, parametric := range []bool{false, true} {
			with := orPanic(fit.Intervals(t.Context(), data, &mle.IntervalSettings{Method: inference.Bootstrap, Replicates: 399, Parametric: parametric}))
			wantClose(t, "the width", (with.Upper[0]-with.Lower[0])/se/3.92, 1, 0.15)
			if off := ((with.Upper[0]+with.Lower[0])/2 - fit.Estimates[0]) / se; math.Abs(off) > 0.4 {
				t.Errorf("the interval is %.2f errors off centre (parametric: %t)", off, parametric)
			}
		}
	}
	robust := fitSource(t, measuredMean, data, &mle.Settings{Covariance: mle.Sandwich})
	squares := stat.MomentAbout(2, xs, robust.Estimates[0], nil) * 100
	wantClose(t, "the sandwich's error", robust.StdErrs[0], math.Sqrt(squares+100)/200, 1e-6)

	bare := formulaOf(t, "param mu\nx ~ normal(mu, 1)\nloglik once = -mu^2")
	if _, err := mle.Fit(t.Context(), bare, data, &mle.Settings{Covariance: mle.Sandwich}); err == nil || !strings.Contains(err.Error(), "counted once") {
		t.Errorf("the sandwich's error is %v", err)
	}
	if _, err := mle.Compare(fitSource(t, measuredMean, data, nil), fitSource(t, "param mu\nx ~ normal(mu, 1)", data, nil)); err == nil {
		t.Error("fits with and without a measurement are compared")
	}
	loaded, _ := reloaded(t, fitSource(t, measuredMean, data, nil))
	orPanic(loaded.Intervals(t.Context(), data, nil))
}

func TestOnceRefusals(t *testing.T) {
	for line, want := range map[string]string{
		"x ~ normal(a, 1) once":              "only inside sum",
		"z = a*x\nloglik once = z":           "only inside sum",
		"loglik once = log(sum(a*x))":        "can only add a sum",
		"loglik once = mean(a*x)":            "only a sum may hold parameters",
		"3 ~ poisson(sum(a*x)) once":         "only a sum may hold parameters",
		"loglik once = a*sum(x by x)":        "no by",
		"3 ~ normal(a, 1) once where x > 0":  "no where",
		"-1 ~ poisson(a) once":               "is -1, want",
		"loglik once = a*sum(log(x - 1000))": "is NaN",
	} {
		m, err := model.Parse("param a > 0\nx ~ exponential(a)\n" + line)
		if err == nil {
			_, err = m.Bind(model.Values([]float64{1, 2}))
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: the error is %v, want %q", line, err, want)
		}
	}
	m := &model.Func{Params: []model.Param{{Name: "a", Domain: constraint.Positive}}, LogDensity: func(_, _ []float64) float64 { return 0 }, Measured: []string{"1 ~ normal(b, 1)"}}
	if _, err := m.Bind(model.Values([]float64{1})); err == nil || !strings.Contains(err.Error(), "b is not declared") {
		t.Errorf("the error is %v", err)
	}
}
