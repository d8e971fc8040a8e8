package mle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/mle/mle/inference"
	"github.com/mle/mle/internal/infer"
	"github.com/mle/mle/internal/panics"
	"github.com/mle/mle/internal/render"
	"github.com/mle/mle/model"
	"github.com/mle/mle/search"
	"github.com/mle/mle/solver"
)

// A NullTest is the test of a hypothesis about a model's parameters.
type NullTest struct {
	// Null has the values that were tested.
	Null map[string]float64
	// Test is the likelihood-ratio test. Its P is NaN, with a Reason, where no
	// right one is to be had.
	inference.Test
	// LogLik and Estimates are the best under the null: NaN and nil if it was not
	// fitted.
	LogLik    float64
	Estimates []float64
	// Wald is the robust Wald test, for a fit with the sandwich covariance and no
	// penalty. With clusters or sampling weights it takes the ratio's place.
	Wald *inference.Test
	// Higher is nil unless the null fitted better than the result, which was then
	// only a local maximum. It is the fit found from there, and the one tested.
	Higher *Result
}

// TestNull tests the hypothesis that the named parameters all have the given
// values, by the likelihood ratio. The data must be those that were fitted.
//
// The p-value is from a chi-square only where that is right. On one bound it is
// from a chi-bar-square, and in other irregular cases from a parametric bootstrap.
// A test that has no meaning for the model is not an error: see [NullTest].
func (r *Result) TestNull(ctx context.Context, data *model.Data, null map[string]float64, settings *TestSettings) (*NullTest, error) {
	settings = cmp.Or(settings, new(TestSettings))
	plan, err := settings.replicates()
	if err != nil {
		return nil, err
	}
	top, err := r.top(ctx, data, settings.Threads)
	if err != nil {
		return nil, err
	}
	held, err := r.nullByIndex(top.Bound, null)
	if err != nil {
		return nil, err
	}
	t := &NullTest{Null: maps.Clone(null), LogLik: math.NaN()}
	if r.Sandwich && !r.Penalized {
		robust, err := top.Sandwich(ctx)
		if err != nil {
			return nil, err
		}
		t.Wald = new(inference.Test)
		if *t.Wald, err = robust.WaldTest(held); err != nil {
			return nil, err
		}
	}
	if reason := top.NoRatio(); reason != "" {
		t.Test = infer.NoTest(reason)
		return t, nil
	}

	under, err := top.Under(ctx, held)
	switch {
	case errors.Is(err, solver.ErrInfeasible):
		return nil, fmt.Errorf("%w: the null %s breaks the model's constraints", ErrSettings, render.Null(null))
	case errors.Is(err, search.ErrImpossible) && len(under.Fixed) == len(r.Names):
		t.Test, t.LogLik = inference.Test{Statistic: math.Inf(1), Reference: inference.Impossible}, math.Inf(-1)
		return t, nil
	case errors.Is(err, search.ErrImpossible):
		t.Test = infer.NoTest("the data are impossible at every point tried under the null, which speaks against it")
		return t, nil
	case err != nil:
		return nil, err
	}
	// A null that runs into a degenerate edge says nothing against the top.
	if status := under.Found.Status; under.Exceeds(top) && (status == Converged || status == NotIdentified) {
		if t.Higher, err = r.climbFrom(ctx, top, under.Found.X); err != nil {
			return nil, err
		}
		if top.Found = t.Higher.found; t.Higher.Status != Converged || under.Exceeds(top) {
			t.Test, t.Higher = infer.NoTest("the null fits better than the estimates, which are only a local maximum, and no higher one could be verified"), nil
			return t, nil
		}
	}
	t.LogLik, t.Estimates = 0-under.Found.F, slices.Clone(under.Found.X)
	if t.Test, err = top.RatioTest(ctx, held, under, settings.Simulate, plan, settings.Censoring); err != nil {
		return nil, err
	}
	return t, nil
}

// nullByIndex checks a null.
func (r *Result) nullByIndex(b *model.Bound, null map[string]float64) (infer.Null, error) {
	if len(null) == 0 {
		return nil, fmt.Errorf("%w: the null names no parameter", ErrSettings)
	}
	for i, name := range r.Names {
		v, tested := null[name]
		d := b.Space.Domains[i]
		low, _ := d.Lower()
		high, _ := d.Upper()
		switch {
		case tested && r.Fixed[i]:
			return nil, fmt.Errorf("%w: cannot test %s, which is fixed", ErrSettings, name)
		case tested && !d.Contains(v) && (v == low || v == high):
			return nil, fmt.Errorf("%w: cannot test %s at %v, an end that its range %v leaves out: state the model so that it exists there, "+
				"with a closed bound such as >= 0, or compare it with the simpler model by AIC", ErrSettings, name, v, d)
		}
	}
	return byIndex(b, null, "test")
}

// climbFrom fits the model again, from a point above the result.
func (r *Result) climbFrom(ctx context.Context, top *infer.Top, x []float64) (_ *Result, err error) {
	defer panics.Catch[*model.PanicError](&err)
	plan := *r.plan
	plan.Samples = top.Samples
	plan.Starts, plan.Effort, plan.MaxEvaluations = [][]float64{x}, search.Default, 0
	found, err := search.Minimize(ctx, top.NLL, top.Bound.Space, &plan)
	if err != nil {
		return nil, err
	}
	higher := *top
	higher.Found = found
	return newResult(ctx, r.Model(), &higher, r.plan, r.Sandwich)
}
