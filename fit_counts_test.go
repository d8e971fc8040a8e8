package mle_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/constraint"
	"github.com/mle/mle/model"
	"github.com/mle/mle/search"
	"github.com/mle/mle/solver"
)

func TestEvaluationsAreTheRealCalls(t *testing.T) {
	var values, gradients int
	sample := &model.Sample{
		Params: []model.Param{{Name: "a"}},
		LogLik: func(a []float64, _ [][]float64) float64 { values++; return a[0] - math.Exp(a[0]) },
		Grad:   func(dst, a []float64, _ [][]float64) { gradients++; dst[0] = 1 - math.Exp(a[0]) },
	}
	bernoulli := func(analytic bool) *model.Func {
		m := &model.Func{Params: []model.Param{{Name: "p", Domain: constraint.Unit}}}
		m.LogProb = func(p []float64) func([]float64) float64 {
			values++
			return func(x []float64) float64 { return x[0]*math.Log(p[0]) + (1-x[0])*math.Log1p(-p[0]) }
		}
		if analytic {
			m.Score = func(p []float64) func(dst, x []float64) {
				gradients++
				return func(dst, x []float64) { dst[0] = x[0]/p[0] - (1-x[0])/(1-p[0]) }
			}
		}
		return m
	}
	zeros, mixed := model.Values([]float64{0, 0, 0}), model.Values([]float64{0, 1, 0, 0, 1})
	for _, tc := range []struct {
		name     string
		model    model.Model
		data     *model.Data
		settings *mle.Settings
	}{
		{"a checked gradient", sample, nil, nil},
		{"a limit of evaluations", sample, nil, &mle.Settings{MaxEvaluations: 7}},
		{"a limit on a bound", bernoulli(false), zeros, nil},
		{"a sandwich by differences", bernoulli(false), mixed, &mle.Settings{Covariance: mle.Sandwich}},
		{"a sandwich of scores", bernoulli(true), mixed, &mle.Settings{Covariance: mle.Sandwich}},
		{"subsamples", bernoulli(true), model.Values(slices.Repeat([]float64{0, 1, 0}, 10_000)), nil},
	} {
		values, gradients = 0, 0
		fit, err := mle.Fit(t.Context(), tc.model, tc.data, tc.settings)
		if fit == nil {
			t.Fatal(tc.name, err)
		}
		if e := fit.Evaluations; e.Total() != values || e.Gradients != gradients {
			t.Errorf("%s: got %+v, want %d in total and %d gradients", tc.name, e, values, gradients)
		}
	}
}

// An idler returns its start, and goes by the name of the default solver.
type idler struct{}

func (idler) String() string { return "auto" }

func (idler) Minimize(_ context.Context, p solver.Problem, start []float64) (*solver.Result, error) {
	return &solver.Result{X: start, F: p.Func(start)}, nil
}

func TestABareFitEndsWhereItsSolverDoes(t *testing.T) {
	const means = "param a, b; loglik = -(x - a)^2 - (x - b)^2"
	for _, source := range []string{means, means + "; constraint a + b == 3", means + "; constraint a + b <= 4", "param a, b; x ~ laplace(a, b)"} {
		for _, s := range []solver.Solver{idler{}, solver.Wrap(idler{}), solver.Lagrange(idler{})} {
			settings := &mle.Settings{Solver: s, Effort: search.Bare, Start: map[string]float64{"a": 1, "b": 2}}
			fit, err := mle.Fit(t.Context(), formulaOf(t, source), model.Values([]float64{5, 7, 12}), settings)
			if !errors.Is(err, mle.ErrNotConverged) || !slices.Equal(fit.Estimates, []float64{1, 2}) {
				t.Errorf("%s: want the start, not converged; got the error %v and\n%v", source, err, fit)
			}
		}
	}
}
