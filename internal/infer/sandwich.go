package infer

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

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
// its variance, as when it is the mean of a single cluster.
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
	unit := "observation"
	if t.problem.Data.Clusters > 0 {
		unit = "cluster"
	}
	if v.Units <= 1 && (t.problem.Data.Clusters > 0 || t.problem.Data.Rows == 1) {
		return nil, fmt.Errorf("there is no sandwich covariance: it measures how %ss differ, and there is only one", unit)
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
	least := math.Sqrt(noVariance * v.Unclustered / float64(len(spreads)))
	if floats.Max(spreads) <= least {
		return nil, fmt.Errorf("there is no sandwich covariance: the model fits each %s on its own, so they show no variation", unit)
	}
	for i, observed := range t.found.StdErrs {
		se := floats.Norm(root.RawRowView(i), 2)
		switch {
		case math.IsNaN(observed) || observed == 0:
		case se <= least*observed && t.problem.Data.Clusters > 0 || se == 0:
			found.StdErrs[i] = math.NaN()
			clear(root.RawRowView(i))
		default:
			found.StdErrs[i] = se
		}
	}
	top := NewTop(t.problem, &t.plan, &found, t.nll, t.threads)
	top.sandwichCalls = v.Calls
	return top, nil
}
