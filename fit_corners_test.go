package mle_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/model"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// These maxima are at a median or an extreme, where no slope is 0.
func TestCornersAgreeWithClosedForms(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for _, n := range []int{7, 301, 50_001} {
		x := make([]float64, n)
		for i := range x {
			x[i] = 3 * math.Exp(rng.ExpFloat64()/2)
		}
		least, greatest, median := slices.Min(x), slices.Max(x), slices.Sorted(slices.Values(x))[n/2]
		mean := func(f func(float64) float64) (sum float64) {
			for _, v := range x {
				sum += f(v) / float64(n)
			}
			return sum
		}
		scale := func(c float64) float64 { return mean(func(v float64) float64 { return math.Abs(v - c) }) }
		shape := func(m float64) float64 { return 1 / mean(func(v float64) float64 { return math.Log(v / m) }) }
		for source, want := range map[string][2]float64{
			"param a; param b > 0; x ~ laplace(a, b)":          {median, scale(median)},
			"param a <= 2; param b > 0; x ~ laplace(a, b)":     {2, scale(2)},
			"param a, b; x ~ uniform(a, b)":                    {least, greatest},
			"param a <= 1; param b; x ~ uniform(a, b)":         {1, greatest},
			"param a > 0; param b > 0; x ~ pareto(a, b)":       {shape(least), least},
			"param a > 0; param b in (0, 2]; x ~ pareto(a, b)": {shape(2), 2},
		} {
			fit, err := mle.Fit(t.Context(), orPanic(model.Parse(strings.ReplaceAll(source, "; ", "\n"))), model.Values(x), nil)
			if err != nil || fit.Status != mle.Converged {
				t.Fatalf("%s, %d rows: got %v, %v", source, n, fit, err)
			}
			for j, got := range fit.Estimates {
				if !(math.Abs(got/want[j]-1) < 1e-6) {
					t.Errorf("%s, %d rows: %s is %v, want %v", source, n, fit.Names[j], got, want[j])
				}
			}
		}
	}
}

// The intercept and the slope are then correlated to within 1e-18 of -1.
func TestARegressionOnANarrowCovariateAtABillion(t *testing.T) {
	rng := rand.New(rand.NewPCG(8, 1))
	x, y, w := make([]float64, 13_000), make([]float64, 13_000), make([]float64, 13_000)
	for i := range x {
		u := rng.Float64()
		x[i], y[i], w[i] = 1e9+u, 1e9+2*u+rng.NormFloat64(), 1+rng.Float64()
	}
	data := model.Table(model.Numbers("x", x), model.Numbers("y", y), model.Numbers("w", w))
	fit := fitSource(t, "param a, b\nparam s > 0\ny ~ normal(a + b*x, s)\nweight by w", data, nil)
	floats.AddConst(-1e9, x)
	floats.AddConst(-1e9, y)
	_, slope := stat.LinearRegression(x, y, w, false)
	wantClose(t, "the slope", fit.Estimates[1], slope, 1e-5)
	wantClose(t, "its error", fit.StdErrs[1], fit.Estimates[2]/math.Sqrt(floats.Sum(w)*stat.PopVariance(x, w)), 1e-3)
}
