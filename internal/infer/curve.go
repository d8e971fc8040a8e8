package infer

import (
	"context"
	"math"
	"slices"

	"github.com/mle/mle/inference"
	"github.com/mle/mle/search"
	"gonum.org/v1/gonum/floats"
)

// Curves returns the profile of each chosen quantity, to a little past the ends of its
// interval at c, or as far as it can be followed. The intervals are those of all qs.
func (t *Top) Curves(ctx context.Context, qs []Quantity, chosen []int, c Confidence) ([]inference.Curve, error) {
	if t.found.Levels != nil {
		return t.levelCurves(ctx, qs, chosen, c)
	}
	set, err := t.explore(ctx, qs, c, inference.Auto, nil)
	if err != nil {
		return nil, err
	}
	return trace(ctx, t, len(chosen), nil, func(tr *tracer, n int) (inference.Curve, error) {
		q, starts, ends := qs[chosen[n]], [][]float64{t.found.X}, []float64(nil)
		for _, r := range set.reaches[chosen[n]] {
			if r != nil {
				starts, ends = append(starts, r.starts[1:]...), append(ends, r.end.Value)
			}
		}
		branches, err := tr.branches(q, starts, max(c.Z(), 2)+0.6)
		if err == nil && tr.isStep(q) {
			branches = tr.staircase(q, branches, ends)
		}
		return envelope(q, branches), err
	})
}

// visible is a difference in the root of twice the drop that a plot would show.
const visible = 0.05

// branches returns those through the starts, and through each regular point near the top
// that they pass under, out to a root of far.
func (t *tracer) branches(q Quantity, starts [][]float64, far float64) (branches []branch, err error) {
	add := func(x []float64) {
		var b branch
		b, err = t.branch(x, q, far)
		branches = append(branches, b)
	}
	for _, x := range starts {
		add(x)
		if err != nil {
			return nil, err
		}
	}
	for _, near := range t.found.Near {
		root := math.Sqrt(2 * max(0, near.F-t.found.F))
		if root > min(far, leastRoot(branches, q.At(near.X))-visible) || len(branches) >= len(starts)+mostBranches {
			continue
		}
		var regular bool
		if regular, _, err = t.classify(near.X); regular {
			add(near.X)
		}
		if err != nil {
			return nil, err
		}
	}
	return branches, nil
}

// staircase returns the profile of a stepping parameter over the range of the branches, and
// on both sides of each end. A branch is straight between its stations, and would hide the steps.
func (t *tracer) staircase(q Quantity, branches []branch, ends []float64) []branch {
	const places = 200
	var values []float64
	for _, b := range branches {
		values = append(values, b.values...)
	}
	values = append(values, floats.Span(make([]float64, places), slices.Min(values), slices.Max(values))...)
	for _, end := range ends {
		values = append(values, end-leastMove*math.Abs(end), end+leastMove*math.Abs(end))
	}
	slices.Sort(values)
	down, up := t.path(t.found.X, q, false), t.path(t.found.X, q, true)
	for i, value := range values {
		down.Visit(values[len(values)-1-i])
		up.Visit(value)
	}
	return []branch{joinSides(down, up)}
}

// envelope returns the highest of the branches.
func envelope(q Quantity, branches []branch) inference.Curve {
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
	return curve
}

// A branch of a profile has the root of twice the drop at each of its rising values.
type branch struct{ values, roots []float64 }

// branch follows q both ways from x, out to a root of far.
func (t *tracer) branch(x []float64, q Quantity, far float64) (branch, error) {
	steps := 12.0 // on each side
	if t.problem.Data.Rows >= manyRows {
		steps = 4 // each is costly, and the curve is near a parabola
	}
	down, up := t.path(x, q, false), t.path(x, q, true)
	for _, path := range []*search.Path{down, up} {
		for step := 1.0; step <= steps; step++ {
			end, err := path.End(far * step / steps)
			if err != nil {
				return branch{}, err
			}
			if end.Kind != search.Reached {
				break
			}
		}
	}
	return joinSides(down, up), nil
}

// joinSides returns the branch that two paths from one start make.
func joinSides(down, up *search.Path) branch {
	below, belowRoots := down.Trail()
	above, aboveRoots := up.Trail()
	slices.Reverse(below)
	slices.Reverse(belowRoots)
	if above[0] == below[len(below)-1] { // unless each has gone to its own end of a plateau
		above, aboveRoots = above[1:], aboveRoots[1:]
	}
	return branch{append(below, above...), append(belowRoots, aboveRoots...)}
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
