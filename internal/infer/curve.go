package infer

import (
	"context"
	"math"
	"slices"

	"github.com/mle/mle/inference"
	"github.com/mle/mle/objective"
	"github.com/mle/mle/search"
)

// Curves returns the profile of each chosen quantity, to a little past the ends of its
// interval at c, or as far as it can be followed. The intervals are those of all qs.
func (t *Top) Curves(ctx context.Context, qs []Quantity, chosen []int, c Confidence) ([]inference.Curve, error) {
	set, err := t.explore(ctx, qs, c, inference.Auto, nil)
	if err != nil {
		return nil, err
	}
	return trace(ctx, t, len(chosen), nil, func(tr *tracer, n int) (inference.Curve, error) {
		starts := [][]float64{t.found.X}
		for _, r := range set.reaches[chosen[n]] {
			if r != nil {
				starts = append(starts, r.starts[1:]...)
			}
		}
		return tr.curve(qs[chosen[n]], starts, max(c.z(), 2)+0.6)
	})
}

// curve returns the highest of the branches through the starts, and through each
// point near the top that they pass under, out to a root of far.
func (t *tracer) curve(q Quantity, starts [][]float64, far float64) (inference.Curve, error) {
	const visible = 0.05 // a difference in the root
	var branches []branch
	needed := len(starts)
	for _, near := range t.found.Near {
		starts = append(starts, near.X)
	}
	for i, x := range starts {
		if i >= needed {
			var jet objective.Jet
			if err := t.nll.Eval(&jet, x, nil, objective.Value); err != nil {
				return inference.Curve{}, err
			}
			root := math.Sqrt(2 * max(0, jet.F-t.found.F))
			if root > min(far, leastRoot(branches, q.At(x))-visible) || len(branches) >= needed+mostBranches {
				continue
			}
		}
		b, err := t.branch(x, q, far)
		if err != nil {
			return inference.Curve{}, err
		}
		branches = append(branches, b)
	}
	var curve inference.Curve
	for _, b := range branches {
		for j, value := range b.values {
			if q.Domain.Contains(value) && b.roots[j] <= leastRoot(branches, value)+visible {
				curve.Values = append(curve.Values, value)
			}
		}
	}
	slices.Sort(curve.Values)
	curve.Values = slices.Compact(curve.Values)
	for _, value := range curve.Values {
		root := leastRoot(branches, value)
		curve.Drops = append(curve.Drops, root*root/2)
	}
	return curve, nil
}

// A branch of a profile has the root of twice the drop at each of its rising values.
type branch struct{ values, roots []float64 }

// branch follows q both ways from x, out to a root of far.
func (t *tracer) branch(x []float64, q Quantity, far float64) (b branch, _ error) {
	steps := 12.0 // on each side
	if t.problem.Data.Rows >= manyRows {
		steps = 4 // each is costly, and the curve is near a parabola
	}
	for _, upward := range []bool{false, true} {
		path := t.path(x, q, upward)
		for step := 1.0; step <= steps; step++ {
			end, err := path.End(far * step / steps)
			if err != nil {
				return b, err
			}
			if end.Kind != search.Reached {
				break
			}
		}
		values, roots := path.Trail()
		if upward {
			b = branch{append(b.values, values[1:]...), append(b.roots, roots[1:]...)}
		} else {
			b = branch{values, roots}
			slices.Reverse(values)
			slices.Reverse(roots)
		}
	}
	return b, nil
}

// leastRoot returns the least root that a branch has at a value, or +Inf if none gets there.
func leastRoot(branches []branch, value float64) float64 {
	least := math.Inf(1)
	for _, b := range branches {
		switch j, exact := slices.BinarySearch(b.values, value); {
		case exact:
			least = min(least, b.roots[j])
		case j > 0 && j < len(b.values):
			share := (value - b.values[j-1]) / (b.values[j] - b.values[j-1])
			least = min(least, b.roots[j-1]+share*(b.roots[j]-b.roots[j-1]))
		}
	}
	return least
}
