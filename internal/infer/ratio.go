package infer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mle/mle/inference"
	"github.com/mle/mle/internal/panics"
	"github.com/mle/mle/model"
	"github.com/mle/mle/objective"
	"github.com/mle/mle/search"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A Null is a hypothesis: it holds parameters, by index, at the given values.
type Null map[int]float64

// NoRatio says why a likelihood ratio has no meaning for the model, or is empty.
func (t *Top) NoRatio() string {
	if t.problem.Penalized {
		return "with a penalty, what was maximised is not a likelihood"
	}
	return t.dependence()
}

// Completed returns a null with 0 for each correlation that it leaves with no part in the model,
// by making a scale 0. The hypothesis is the same, but now counts every variance and covariance
// that it takes away, which gives Stram and Lee's (1994) mixture of chi-squares.
func (t *Top) Completed(null Null) Null {
	all := maps.Clone(null)
	for scale, v := range null {
		for _, i := range t.problem.Correlations[scale] {
			_, fixed := t.plan.Fixed[i]
			if d := t.problem.Space.Domains[i]; v == 0 && !fixed && d.Contains(0) && !d.OnBound(0) {
				all[i] = 0
			}
		}
	}
	return all
}

// Under returns the best point under a null, whatever its status. The error wraps
// [search.ErrImpossible] if no point there could have given the data.
func (t *Top) Under(ctx context.Context, null Null) (_ *Top, err error) {
	defer panics.Catch[*model.PanicError](&err)
	fixed := maps.Clone(null)
	maps.Copy(fixed, t.plan.Fixed)
	starts := append([][]float64{t.found.X}, t.problem.Hints.Starts...)
	for _, other := range t.found.Others {
		starts = append(starts, other.X)
	}
	plan := t.replan(starts)
	plan.Fixed = fixed
	found, err := Search(ctx, t.nll, t.problem.Space, plan)
	return NewTop(t.problem, plan, found, t.nll, t.threads), err
}

// Exceeds reports whether t is higher than another top by more than the precision
// of a fit.
func (t *Top) Exceeds(other *Top) bool {
	return other.found.F-t.found.F > 1e-6+1e-13*math.Abs(t.found.F)
}

// RatioTest returns the likelihood-ratio test of a null, whose own top is under.
// The reference is a chi-square or a chi-bar-square where theory gives one, unless
// simulate is set, and else a parametric bootstrap, for which censored rows need
// their rule.
func (t *Top) RatioTest(ctx context.Context, null Null, under *Top, simulate bool, plan Replicates, rule model.Censoring) (test inference.Test, err error) {
	defer panics.Catch[*model.PanicError](&err)
	if status := under.found.Status; status != search.Converged && status != search.NotIdentified {
		return NoTest(fmt.Sprintf("the fit under the null ended as %v: %s", status, under.found.Message)), nil
	}
	at := t.geometryAt(under.found, null)
	if at.df == 0 {
		return NoTest("the model's constraints already imply the null"), nil
	}
	test = inference.Test{Statistic: ratio(under.found, t.found), P: math.NaN(), DF: at.df}
	if test.Reason, err = t.irregularity(null, under, at); err != nil {
		return test, err
	}
	switch {
	case simulate || test.Reason != "":
		return t.simulateRatio(ctx, test, under, plan, rule)
	case at.boundaries == 1:
		test.Reference, test.Reason = inference.ChiBarSquare, "the null is on a bound"
		test.P = chiBarSquareTail(at.df, test.Statistic)
	default:
		test.Reference, test.P = inference.ChiSquare, chiSquareTail(at.df, test.Statistic)
	}
	return test, nil
}

// ratio returns twice the gain in log-likelihood. Rounding must not lift it off
// 0, where a chi-bar-square has half its mass.
func ratio(under, full *search.Result) float64 {
	if gain := under.F - full.F; gain > 1e-9+1e-14*math.Abs(full.F) {
		return 2 * gain
	}
	return 0
}

// irregularity says why no formula gives the ratio's distribution, or is empty.
func (t *Top) irregularity(null Null, under *Top, at geometry) (string, error) {
	if under.found.Status == search.NotIdentified {
		return "the null leaves a parameter unidentified", nil
	}
	for _, found := range []*search.Result{t.found, under.found} {
		if i := slices.Index(found.Rough, true); i >= 0 {
			return t.problem.Names[i] + " is at a kink or an edge of the support", nil
		}
	}
	for _, c := range []geometry{at, t.geometryAt(t.found, null)} {
		if c.nuisance != "" {
			return c.nuisance, nil
		}
	}
	if at.boundaries > 1 {
		return "the null is on several bounds", nil
	}
	// Where the information is singular, the likelihood is level at the null
	// however far off the top is. On a bound, that leaves the mixture as it is.
	if at.boundaries == 1 {
		return "", nil
	}
	for _, i := range slices.Sorted(maps.Keys(null)) {
		ridge := t.ridge(t.Parameter(i))
		if ridge == nil || math.Abs(t.found.X[i]-null[i]) < leastDistance*t.found.StdErrs[i] {
			continue
		}
		var jet objective.Jet
		if err := t.nll.Eval(&jet, under.found.X, mat.NewDense(len(ridge), 1, ridge), objective.Gradient); err != nil {
			return "", err
		}
		if math.Abs(jet.Grad[0]) < levelSlope {
			return "the likelihood is level in " + t.problem.Names[i] + " at the null", nil
		}
	}
	return "", nil
}

// In a regular model the slope at the null, for each standard error, is about its
// distance from the top. A slope under levelSlope at more than leastDistance is not.
const leastDistance, levelSlope = 0.05, 1e-3

// simulateRatio completes a test by fitting both models to data drawn from the null.
func (t *Top) simulateRatio(ctx context.Context, test inference.Test, under *Top, plan Replicates, rule model.Censoring) (inference.Test, error) {
	if obstacle := t.noSimulation(ctx, rule); obstacle != "" {
		if test.Reason != "" {
			obstacle = test.Reason + ", so the p-value needs a simulation, but " + obstacle
		}
		test.Reason = obstacle
		return test, nil
	}
	statistics, failures, err := repeat(ctx, t, plan, under.Simulation(rule), func(r *replicate) (float64, search.Status, error) {
		small, err := under.refit(ctx, r)
		if err != nil || small.X == nil {
			return math.NaN(), search.NotConverged, err
		}
		full, err := t.refit(ctx, r, small.X)
		if err != nil || full.X == nil || full.Status == search.NotConverged {
			return math.NaN(), search.NotConverged, err
		}
		// A ridge is a top too, and is what such a null is expected to give.
		for _, status := range []search.Status{full.Status, small.Status} {
			if status != search.Converged && status != search.NotIdentified {
				return ratio(small, full), status, nil
			}
		}
		return ratio(small, full), search.Converged, nil
	})
	if err == nil {
		setSimulated(&test, statistics, failures)
	}
	return test, err
}

// noSimulation says why data cannot be drawn from the model, or is empty.
func (t *Top) noSimulation(ctx context.Context, rule model.Censoring) string {
	// An error that does not depend on the draw shows in the first.
	_, err := t.problem.Simulate(ctx, t.found.X, rand.New(rand.NewPCG(0, 0)), rule)
	if _, panicked := errors.AsType[*model.PanicError](err); err == nil || panicked || ctx.Err() != nil {
		return ""
	}
	return err.Error()
}

// WaldTest returns the Wald test of a null with the top's covariance, on the
// scales of the Wald intervals. It is the one that a sandwich allows.
func (t *Top) WaldTest(null Null) (test inference.Test, err error) {
	defer panics.Catch[*model.PanicError](&err)
	tested, held := slices.Sorted(maps.Keys(null)), search.Result{X: slices.Clone(t.found.X)}
	for _, i := range tested {
		held.X[i] = null[i]
		if math.IsNaN(t.found.StdErrs[i]) {
			return NoTest(t.problem.Names[i] + " has no standard error"), nil
		}
	}
	top := t.geometryAt(t.found, null)
	if top.nuisance != "" {
		return NoTest(top.nuisance), nil
	}
	if t.geometryAt(&held, null).boundaries > 0 {
		return NoTest("the null is on a bound"), nil
	}
	root, gap := t.rootOf(tested), mat.NewVecDense(len(tested), nil)
	for row, i := range tested {
		d, x, se := t.problem.Space.Domains[i], t.found.X[i], t.found.StdErrs[i]
		slope, _ := d.Slope(x)
		gap.SetVec(row, (d.ToFree(x)-d.ToFree(null[i]))*slope/se)
		floats.Scale(1/se, root.RawRowView(row))
	}
	// The statistic is the squared length of the shortest z with root·z = gap.
	var svd mat.SVD
	var z, reached mat.VecDense
	if top.df == 0 || !svd.Factorize(root, mat.SVDThin) || svd.Rank(rankTolerance) < top.df {
		return NoTest("the covariance of the tested parameters is singular"), nil
	}
	svd.SolveVecTo(&z, gap, top.df)
	reached.MulVec(root, &z)
	if !mat.EqualApprox(&reached, gap, 1e-4) {
		return NoTest("the model's equalities tie the tested parameters together: leave one out"), nil
	}
	statistic := mat.Dot(&z, &z)
	return inference.Test{Statistic: statistic, P: chiSquareTail(top.df, statistic), Reference: inference.ChiSquare, DF: top.df}, nil
}
