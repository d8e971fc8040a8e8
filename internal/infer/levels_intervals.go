package infer

import (
	"context"
	"math"
	"slices"

	"github.com/mle/mle/inference"
	"github.com/mle/mle/internal/expr"
)

// mostKept levels at a time join the parameters that are profiled.
const mostKept = 12

// needs returns the levels that q depends on.
func (t *Top) needs(q Quantity) (levels []int) {
	if t.isLevel(q) {
		return []int{q.Param}
	}
	for i, slope := range t.levelSlopes(q) {
		if slope != 0 {
			levels = append(levels, i)
		}
	}
	return levels
}

// levelIntervals is Intervals for a top with many levels. Theirs are put together from their own
// likelihoods, if that matches the true profile where it is least likely to. A report of many of them gets Wald's.
func (t *Top) levelIntervals(ctx context.Context, qs []Quantity, c Confidence, method inference.Method, progress func(done, total int)) (all []Interval, higher [][]float64, err error) {
	all = make([]Interval, len(qs))
	factors := t.nll.(concentrator).ManyLevels().Factors
	var exact []int
	byFactor := make([][]int, len(factors))
	for i, q := range qs {
		switch {
		case t.isLevel(q):
			f := slices.IndexFunc(factors, func(f expr.Factor) bool { return f.Has(q.Param) })
			byFactor[f] = append(byFactor[f], i)
		case len(t.needs(q)) > mostKept:
			all[i] = t.Wald(q, c)
		default:
			exact = append(exact, i)
		}
	}
	doubtful, err := t.assemble(all, qs, byFactor, c)
	if err != nil {
		return nil, nil, err
	}
	if higher, err = t.profileSome(ctx, all, qs, exact, c, method, nil); err != nil || higher != nil {
		return all, higher, err
	}
	var again []int
	for f, levels := range byFactor {
		right, err := t.endsAreRight(ctx, all, qs, doubtful[f], c, method)
		if err != nil {
			return nil, nil, err
		}
		for _, i := range levels {
			if !right || math.IsNaN(all[i].Ends[0].Value) || math.IsNaN(all[i].Ends[1].Value) {
				again = append(again, i)
			}
		}
	}
	// Nobody waits for a default that passes over this many rows.
	const mostRows = 1e8
	if method == inference.Auto && float64(len(again))*float64(t.problem.Data.Rows) > mostRows {
		for _, i := range again {
			all[i] = t.Wald(qs[i], c)
		}
		return all, nil, nil
	}
	higher, err = t.profileSome(ctx, all, qs, again, c, method, progress)
	return all, higher, err
}

// endsAreRight reports whether the true profile of some levels has fallen by the right amount at their ends.
func (t *Top) endsAreRight(ctx context.Context, all []Interval, qs []Quantity, which []int, c Confidence, method inference.Method) (bool, error) {
	tolerance := 0.001 // of the width
	if method == inference.Auto {
		tolerance = waldSlack / 2
	}
	var kept []int
	for _, i := range which {
		kept = append(kept, qs[i].Param)
	}
	if kept == nil {
		return true, nil
	}
	small, r, err := t.reduce(kept...)
	if err != nil {
		return false, err
	}
	for _, i := range which {
		q := r.quantity(qs[i])
		gap, err := small.quickGap(q, all[i], c)
		if err == nil && !(gap <= tolerance) {
			gap, err = small.trueGap(ctx, q, all[i], c)
		}
		if err != nil || !(gap <= tolerance) {
			return false, err
		}
	}
	return true, nil
}

// quickGap estimates how far a parameter's interval is from the profile's, as a share of its width,
// from one step at each end. It is NaN if that step is too long.
func (t *Top) quickGap(q Quantity, in Interval, c Confidence) (gap float64, err error) {
	ridge, centre := t.ridge(q), t.found.X[q.Param]
	if ridge == nil {
		return math.NaN(), nil
	}
	slope, _ := q.Domain.Slope(centre)
	for side, end := range in.Ends {
		if c.wants(side == 1) && !math.IsNaN(end.Value) && err == nil {
			var root float64
			x := t.along(t.found.X, ridge, (q.Domain.ToFree(end.Value)-q.Domain.ToFree(centre))*slope/ridge[q.Param])
			root, err = t.rootDevianceAt(q, x, c.Z(), false)
			gap = max(gap, math.Abs(root-c.Z())/(2*c.Z()))
		}
	}
	return gap, err
}

// trueGap measures the same by following the profile.
func (t *Top) trueGap(ctx context.Context, q Quantity, in Interval, c Confidence) (gap float64, err error) {
	want, _, err := t.Intervals(ctx, []Quantity{q}, c, inference.Profile, nil)
	for side, end := range in.Ends {
		if c.wants(side == 1) && !math.IsNaN(end.Value) && err == nil {
			gap = max(gap, math.Abs(end.Value-want[0].Ends[side].Value)/(2*c.Z()*t.StdErr(q)))
		}
	}
	return gap, err
}

// along returns x moved by a multiple of a step, in the free coordinates.
func (t *Top) along(x, step []float64, times float64) []float64 {
	x = slices.Clone(x)
	for j, d := range t.problem.Space.Domains {
		x[j] = Shift(d, x[j], times*step[j])
	}
	return x
}

// profileSome sets the intervals of some quantities, by following their profiles.
func (t *Top) profileSome(ctx context.Context, all []Interval, qs []Quantity, which []int, c Confidence, method inference.Method, progress func(done, total int)) (higher [][]float64, err error) {
	for done := 0; done < len(which); {
		var kept []int
		end := done
		for ; end < len(which) && len(kept) < mostKept; end++ {
			kept = append(kept, t.needs(qs[which[end]])...)
		}
		small, r, err := t.reduce(kept...)
		if err != nil {
			return nil, err
		}
		var some []Quantity
		for _, i := range which[done:end] {
			some = append(some, r.quantity(qs[i]))
		}
		intervals, passed, err := small.Intervals(ctx, some, c, method, nil)
		if err != nil {
			return nil, err
		}
		for n, in := range intervals {
			all[which[done+n]] = in
		}
		for _, x := range passed {
			higher = append(higher, r.point(x))
		}
		done = end
		if progress != nil {
			progress(done, len(which))
		}
	}
	return higher, nil
}

// levelCurves is Curves for a top with many levels.
func (t *Top) levelCurves(ctx context.Context, qs []Quantity, chosen []int, c Confidence) (curves []inference.Curve, err error) {
	for _, i := range chosen {
		needs := t.needs(qs[i])
		if len(needs) > mostDense/10 {
			curves = append(curves, inference.Curve{})
			continue
		}
		small, r, err := t.reduce(needs...)
		if err != nil {
			return nil, err
		}
		one, err := small.Curves(ctx, []Quantity{r.quantity(qs[i])}, []int{0}, c)
		if err != nil {
			return nil, err
		}
		curves = append(curves, one...)
	}
	return curves, nil
}
