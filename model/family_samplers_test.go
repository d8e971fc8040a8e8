package model_test

import (
	"math"
	"slices"
	"testing"

	"github.com/mle/mle/internal/reftest"
	"github.com/mle/mle/model"
)

// unusual has arguments at which a sampler changes its method, or might lose its digits.
var unusual = map[string][][]float64{
	"student_t": {{0, 1, 0.01}, {0, 1, 1e6}}, "skew_normal": {{0, 1, 500}}, "gev": {{0, 1, -2}, {0, 1, 0}},
	"gamma": {{0.02, 1}, {1e12, 1}}, "weibull": {{0.05, 1}}, "lognormal": {{0, 40}}, "gompertz": {{1e-6, 5}},
	"inverse_gaussian": {{1, 1e-8}, {1, 1e8}}, "gpd": {{1, 0}, {1, 5}}, "beta": {{0.03, 0.5}, {1e6, 2}},
	"von_mises": {{3, 0.01}, {0, 1}, {0, 1e8}}, "bernoulli": {{1e-4}}, "binomial": {{17, 0.6}, {1e6, 8e-6}, {1000, 0.992}},
	"beta_binomial": {{30, 0.05, 0.05}}, "poisson": {{1e-4}, {10}, {9e9}, {2e10}}, "geometric": {{1e-9}, {0.9999}},
	"negative_binomial": {{10, 1e4}, {50, 0.01}}, "tweedie": {{1, 0.01, 1.1}, {0.1, 5, 1.9}},
	"gengamma": {{0, 1, 0}, {0, 1, 2e-7}, {0, 0.1, 8}}, "burr": {{30, 0.01, 1}, {0.5, 1e6, 1}},
}

// The tails are those that TestFamiliesAgainstMpmath checks.
func TestSamplersReachTheirTails(t *testing.T) {
	eachFamily(t, func(t *testing.T, f *model.Family) {
		for _, args := range append(unusual[f.Name()], usual[f.Name()]) {
			m, theta := observe(f, args)
			seen, n := 0.5, 50_000
			if f.Discrete() {
				seen = 1
			}
			if f == model.Poisson() {
				n = 400_000 // at a mean of 10, 18 of them are 0
			}
			d := distributionOf(t, m, theta, seen)
			xs := draws(d, n)
			slices.Sort(xs)
			if math.IsNaN(xs[0]) || xs[0] < d.Quantile(0) || xs[n-1] > d.Quantile(1) {
				t.Errorf("%v: the draws run from %v to %v", args, xs[0], xs[n-1])
			}
			for _, p := range []float64{1e-7, 1e-5, 3e-4, 3e-3, 0.02, 0.3} {
				for _, x := range []float64{d.Quantile(p), d.InverseSurvival(p)} {
					// A quantile may lie beyond float64, or round to the end of the support.
					if math.IsInf(x, 0) || !f.Discrete() && (x == d.Quantile(0) || x == d.Quantile(1)) {
						continue
					}
					count, _ := slices.BinarySearch(xs, math.Nextafter(x, math.Inf(1)))
					if !reftest.Plausible(count, n, d.CDF(x)) {
						t.Errorf("%v: %d draws are at most %v, want about %.1f", args, count, x, float64(n)*d.CDF(x))
					}
				}
			}
		}
	})
}
