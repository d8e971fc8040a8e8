package infer

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mle/mle/internal/problem"
	"github.com/mle/mle/search"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// noVariance is the share of what independent rows would give, below which the
// variance between clusters is only what is left of the search's tolerance.
const noVariance = 1e-9

// Sandwich returns the same top with the covariance H⁻¹(Σ ssᵀ)H⁻¹, for the weighted
// score s of each cluster or observation, with no small-sample factor. The top must
// hold the observed covariance H⁻¹, as the search leaves it.
//
// A parameter has no standard error if it had none, or if the units show nothing of
// its variance, as when it is the mean of a single cluster, or every score in it is 0.
func (t *Top) Sandwich(ctx context.Context) (*Top, error) {
	bread := t.found.Root
	if bread == nil { // nothing is free to vary
		return t, nil
	}
	// Along the columns of the root H is the identity, so nothing is inverted.
	v, err := t.problem.ScoreVariation(ctx, t.threads, t.found.X, bread)
	if err != nil {
		return nil, fmt.Errorf("there is no sandwich covariance: %w", err)
	}
	unit, err := t.independentUnit(v.Units)
	if err != nil {
		return nil, err
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(v.Products, true) {
		return nil, errors.New("there is no sandwich covariance: the scores' products cannot be factorised")
	}
	var axes, root mat.Dense
	eigen.VectorsTo(&axes)
	spreads := eigen.Values(nil)
	for i, variance := range spreads {
		spreads[i] = math.Sqrt(max(variance, 0))
	}
	axes.Apply(func(_, j int, a float64) float64 { return a * spreads[j] }, &axes)
	root.Mul(bread, &axes)

	found := *t.found
	found.Root, found.StdErrs = &root, slices.Clone(found.StdErrs)
	if levels := found.Levels; levels != nil {
		found.Levels = search.UnknownCovariance(levels.Variances)
	}
	least := math.Sqrt(noVariance * v.Unclustered / float64(len(spreads)))
	if floats.Max(spreads) <= least {
		return nil, fmt.Errorf("there is no sandwich covariance: the model fits each %s on its own, so they show no variation", unit)
	}
	top := NewTop(t.problem, &t.plan, &found, t.nll, t.threads)
	top.sandwichCalls, top.observed = v.Calls, t.found
	top.setSandwichErrors(least)
	return top, nil
}

// independentUnit names the units that the scores belong to. It is an error if there is only one.
func (t *Top) independentUnit(count float64) (string, error) {
	data, unit := t.problem.Data, "observation"
	if data.Clusters > 0 {
		unit = "cluster"
	} else if data.Groups > 0 || data.Series > 0 && count < float64(data.Rows) {
		unit = "group"
	}
	switch {
	case count <= 1 && unit == "group" && len(data.Random) > 1:
		return "", errors.New("there is no sandwich covariance: it measures how independent groups differ, and crossed factors leave only one")
	case count <= 1 && (unit != "observation" || data.Rows == 1):
		return "", fmt.Errorf("there is no sandwich covariance: it measures how %ss differ, and there is only one", unit)
	}
	return unit, nil
}

// setSandwichErrors completes a new top from its root. With clusters, an error that is no more
// than least times the observed one counts for none.
func (t *Top) setSandwichErrors(least float64) {
	silent, levels := t.silentShare(), t.observed.Levels
	for i, observed := range t.observed.StdErrs {
		row := t.found.Root.RawRowView(i)
		switch se := floats.Norm(row, 2); {
		case math.IsNaN(observed) || observed == 0:
		case levels != nil && levels.Variances[i] > 0: // a level's few rows cannot show how they vary
			t.found.StdErrs[i] = math.NaN()
		case se <= least*observed && t.problem.Data.Clusters > 0 || se <= silent*observed:
			t.found.StdErrs[i] = math.NaN()
			clear(row)
		default:
			t.found.StdErrs[i] = se
		}
	}
}

// silentShare returns the share of an observed standard error below which the sandwich's
// is only the error of scores that are all 0. The largest share sets the scale.
func (t *Top) silentShare() (share float64) {
	const scoreError = 1e-7 // of a score by differences, at a maximum that is found to 1e-6 errors
	for i, observed := range t.observed.StdErrs {
		if observed > 0 {
			share = max(share, scoreError*floats.Norm(t.found.Root.RawRowView(i), 2)/observed)
		}
	}
	return share
}

// isSilent reports whether se is a sandwich's error for q that no unit's score contributes to.
func (t *Top) isSilent(q Quantity, se float64) bool {
	return t.hasSandwich() && se <= t.silentShare()*NewTop(t.problem, &t.plan, t.observed, nil, 0).StdErr(q)
}

// Detached returns the top without its data, for standard errors and Wald intervals. Observed is
// the same maximum with the observed covariance.
func Detached(p *problem.Problem, plan *search.Settings, found, observed *search.Result) *Top {
	top := NewTop(p, plan, found, nil, 0)
	top.observed = observed
	return top
}

func (t *Top) hasSandwich() bool {
	return t.observed != nil && t.observed.Root != nil && t.observed.Root != t.found.Root
}
