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
	"github.com/mle/mle/internal/render"
	"github.com/mle/mle/model"
	"github.com/mle/mle/search"
	"github.com/mle/mle/solver"
)

// TestSettings control [Result.TestNull] and [Result.TestFit]. Nil is right for most.
type TestSettings struct {
	// Replicates is the size of a parametric bootstrap, or 0 for 999. No p-value
	// from one is below 1/(Replicates + 1).
	Replicates int
	// Simulate asks TestNull for a bootstrap even where a large sample would follow
	// a chi-square.
	Simulate bool
	// Censoring is the rule that censored or binned the rows, which TestNull needs
	// in order to simulate them.
	Censoring model.Censoring
	// Threads and Seed are as in [Settings].
	Threads int
	Seed    uint64
	// Progress, if set, hears of each replicate, from one goroutine at a time.
	Progress func(done, total int)
}

func (s *TestSettings) replicates() (infer.Replicates, error) {
	plan := infer.Replicates{Count: cmp.Or(s.Replicates, 999), Seed: s.Seed, Progress: s.Progress}
	if plan.Count < 0 || plan.Count > infer.MostReplicates {
		return plan, fmt.Errorf("%w: the number of replicates is %d, want 1 to %d", ErrSettings, plan.Count, infer.MostReplicates)
	}
	return plan, nil
}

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
	held, err := r.nullByIndex(null)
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
	return r.testRatio(ctx, t, top, top.Completed(held), plan, settings)
}

// testRatio completes t by fitting the model under the null.
func (r *Result) testRatio(ctx context.Context, t *NullTest, top *infer.Top, held infer.Null, plan infer.Replicates, settings *TestSettings) (*NullTest, error) {
	under, err := top.Under(ctx, held)
	switch {
	case errors.Is(err, solver.ErrInfeasible):
		return nil, fmt.Errorf("%w: the null %s breaks the model's constraints", ErrSettings, render.Null(t.Null))
	case errors.Is(err, search.ErrImpossible) && len(held)+len(r.plan.Fixed) == len(r.Names):
		t.Test, t.LogLik = inference.Test{Statistic: math.Inf(1), Reference: inference.Impossible}, math.Inf(-1)
		return t, nil
	case errors.Is(err, search.ErrImpossible):
		t.Test = infer.NoTest("the data are impossible at every point tried under the null, which speaks against it")
		return t, nil
	case err != nil:
		return nil, err
	}
	// A null that runs into a degenerate edge says nothing against the top.
	if status := under.Found().Status; under.Exceeds(top) && (status == Converged || status == NotIdentified) {
		if top, err = top.Climb(ctx, under.Found().X); err != nil {
			return nil, err
		}
		if t.Higher, err = newResult(ctx, top, r.plan, r.Sandwich); err != nil {
			return nil, err
		}
		if t.Higher.Status != Converged || under.Exceeds(top) {
			t.Test, t.Higher = infer.NoTest("the null fits better than the estimates, which are only a local maximum, and no higher one could be verified"), nil
			return t, nil
		}
	}
	t.LogLik, t.Estimates = 0-under.Found().F, slices.Clone(under.Found().X)
	if t.Test, err = top.RatioTest(ctx, held, under, settings.Simulate, plan, settings.Censoring); err != nil {
		return nil, err
	}
	return t, nil
}

// nullByIndex checks a null.
func (r *Result) nullByIndex(null map[string]float64) (infer.Null, error) {
	if len(null) == 0 {
		return nil, fmt.Errorf("%w: the null names no parameter", ErrSettings)
	}
	for i, name := range r.Names {
		v, tested := null[name]
		d := r.problem.Space.Domains[i]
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
	return byIndex(r.problem, null, "test")
}

// Goodness holds the tests of a fit. One that does not suit the model or the data
// has a P of NaN and a Reason.
type Goodness struct {
	inference.Goodness
	counts bool
	levels []string // that the counts 1, 2, 3, … stand for, if any
}

// TestFit tests whether the data, which must be those that were fitted, could have
// come from the model. Kolmogorov-Smirnov and Anderson-Darling take their p-values
// from a parametric bootstrap that fits each replicate anew. Counts and bins get
// Pearson's chi-square.
func (r *Result) TestFit(ctx context.Context, data *model.Data, settings *TestSettings) (*Goodness, error) {
	settings = cmp.Or(settings, new(TestSettings))
	plan, err := settings.replicates()
	if err != nil {
		return nil, err
	}
	top, err := r.top(ctx, data, settings.Threads)
	if err != nil {
		return nil, err
	}
	g, err := top.Goodness(ctx, plan)
	if err != nil {
		return nil, err
	}
	tests := &Goodness{Goodness: *g}
	if len(r.outcomes) == 1 {
		tests.counts, tests.levels = r.outcomes[0].Discrete(), r.outcomes[0].Levels()
	}
	return tests, nil
}
