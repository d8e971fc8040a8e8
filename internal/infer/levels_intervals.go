package infer

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/mle/mle/inference"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/latent"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/objective"
	"github.com/mle/mle/search"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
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
			root, err = t.rootDevianceAt(q, x, c.z(), false)
			gap = max(gap, math.Abs(root-c.z())/(2*c.z()))
		}
	}
	return gap, err
}

// trueGap measures the same by following the profile.
func (t *Top) trueGap(ctx context.Context, q Quantity, in Interval, c Confidence) (gap float64, err error) {
	want, _, err := t.Intervals(ctx, []Quantity{q}, c, inference.Profile, nil)
	for side, end := range in.Ends {
		if c.wants(side == 1) && !math.IsNaN(end.Value) && err == nil {
			gap = max(gap, math.Abs(end.Value-want[0].Ends[side].Value)/(2*c.z()*t.StdErr(q)))
		}
	}
	return gap, err
}

// along returns x moved by a multiple of a step, in the free coordinates.
func (t *Top) along(x, step []float64, times float64) []float64 {
	x = slices.Clone(x)
	for j, d := range t.problem.Space.Domains {
		slope, _ := d.Slope(x[j])
		x[j] = d.Step(x[j], times*step[j]/slope)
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
		if done = end; progress != nil {
			progress(done, len(which))
		}
	}
	return higher, nil
}

// A flank gives the distance along one side of a profile, in standard errors, at which the root
// of twice the drop is r: r + square·r² + cube·r³.
type flank struct{ square, cube float64 }

// flankThrough fits one to the drops at half a distance and at the whole.
func flankThrough(distance, atHalf, atWhole float64) flank {
	r1, r2 := math.Sqrt(2*atHalf), math.Sqrt(2*atWhole)
	e1, e2 := (distance/2-r1)/(r1*r1), (distance-r2)/(r2*r2)
	cube := (e2 - e1) / (r2 - r1)
	return flank{e1 - cube*r1, cube}
}

func (f flank) at(r float64) float64    { return r * (1 + r*(f.square+r*f.cube)) }
func (f flank) slope(r float64) float64 { return 1 + r*(2*f.square+3*r*f.cube) }

// furthest returns how far a sum of independent parts, each with its error and its flank, can
// go for a total root of z, and the first part's distance there in its own errors.
func furthest(errors [3]float64, flanks [3]flank, z float64) (sum, first float64) {
	const rounds = 6
	var roots, gains [3]float64
	for range rounds { // each part's share of the root is in proportion to what it gains by it
		for i, f := range flanks {
			gains[i] = errors[i] * f.slope(roots[i])
		}
		floats.ScaleTo(roots[:], z/floats.Norm(gains[:], 2), gains[:])
	}
	for i, f := range flanks {
		sum += errors[i] * f.at(roots[i])
	}
	return sum, flanks[0].at(roots[0])
}

// An assembly puts the ends of levels together in a few passes over the rows. A level's error has
// three independent parts: its own rows', that of the one direction in which the other parameters
// move all levels alike, and a rest that is taken for Normal.
type assembly struct {
	*Top
	survey *latent.Survey
	z      float64
	// steps has each level's own error, and direction is a mix of the root's columns, or nil.
	steps, direction []float64
	shared           [2]flank
	// For each level, bend is the furthest that an end is from Wald's, and rest the share of the third part.
	bend, rest []float64
}

// assemble sets the intervals of each factor's levels, and returns those of each to check.
func (t *Top) assemble(all []Interval, qs []Quantity, byFactor [][]int, c Confidence) (doubtful [][]int, err error) {
	levels := slices.Concat(byFactor...)
	if levels == nil {
		return byFactor, nil
	}
	small, _, err := t.reduce()
	if err != nil {
		return nil, err
	}
	a := &assembly{Top: t, survey: small.nll.(*reduced).survey(small.found.X, nil), z: c.z(), bend: make([]float64, len(t.found.X)), rest: make([]float64, len(t.found.X))}
	if a.survey == nil {
		return nil, search.ErrImpossible
	}
	if a.direction, a.shared, err = t.sharedFlanks(small, a.survey, a.z); err != nil {
		return nil, err
	}
	a.steps = ownSteps(a.survey, t.problem.Space)
	for _, i := range levels {
		all[i] = whole(qs[i].Domain, inference.Profile)
	}
	for side, sign := range []float64{-1, 1} {
		if c.wants(side == 1) {
			ends := a.ends(sign)
			for _, i := range levels {
				all[i].Ends[side] = search.End{Value: ends[qs[i].Param]}
			}
		}
	}
	for _, levels := range byFactor {
		var own []int
		for _, by := range [][]float64{a.bend, a.rest} {
			if len(levels) > 0 {
				own = append(own, slices.MaxFunc(levels, func(i, j int) int { return cmp.Compare(by[qs[i].Param], by[qs[j].Param]) }))
			}
		}
		doubtful = append(doubtful, slices.Compact(own))
	}
	return doubtful, nil
}

// ends returns each level's end on one side.
func (a *assembly) ends(sign float64) []float64 {
	s, space := a.survey, a.problem.Space
	ends, distances := make([]float64, len(a.steps)), slices.Repeat([]float64{a.z}, len(a.steps))
	for range 2 { // the second round looks where the first has pointed
		half := shifted(s, space, a.steps, func(j int) float64 { return sign * distances[j] / 2 })
		drops := s.Drops(half, shifted(s, space, a.steps, func(j int) float64 { return sign * distances[j] }))
		for j, d := range space.Domains {
			if !s.Free[j] {
				continue
			}
			slope, _ := d.Slope(s.Theta[j])
			se, along := a.found.StdErrs[j]/slope, 0.0
			if a.direction != nil {
				along = sign * floats.Dot(a.found.Root.RawRowView(j), a.direction) / slope
			}
			rest, shared := math.Sqrt(max(0, se*se-a.steps[j]*a.steps[j]-along*along)), a.shared[0]
			if along > 0 {
				shared = a.shared[1]
			}
			var reach float64
			reach, distances[j] = furthest([3]float64{a.steps[j], math.Abs(along), rest}, [3]flank{flankThrough(distances[j], drops[0][j], drops[1][j]), shared}, a.z)
			ends[j], a.bend[j], a.rest[j] = d.Step(s.Theta[j], sign*reach), max(a.bend[j], math.Abs(reach/se-a.z)), rest/se
		}
	}
	return ends
}

// sharedFlanks returns the mix of the root's columns that moves the levels most on average, or
// nil, and the likelihood's flanks along it. Small is the top of the other parameters.
func (t *Top) sharedFlanks(small *Top, s *latent.Survey, z float64) (direction []float64, flanks [2]flank, err error) {
	if t.found.Root == nil {
		return nil, flanks, nil
	}
	_, k := t.found.Root.Dims()
	direction = make([]float64, k)
	for i, free := range s.Free {
		if free {
			floats.AddScaled(direction, 1/t.found.StdErrs[i], t.found.Root.RawRowView(i))
		}
	}
	if floats.Scale(1/floats.Norm(direction, 2), direction); !numeric.Finite(direction[0]) {
		return nil, flanks, nil
	}
	var step mat.VecDense
	step.MulVec(small.found.Root, mat.NewVecDense(k, direction))
	for side, sign := range []float64{-1, 1} {
		var drops [2]float64
		for n, distance := range []float64{z / 2, z} {
			x := small.along(small.found.X, step.RawVector().Data, sign*distance)
			var jet objective.Jet
			if err := small.nll.Eval(&jet, x, nil, objective.Value); err != nil {
				return nil, flanks, err
			}
			drops[n] = jet.F - small.found.F
		}
		flanks[side] = flankThrough(z, drops[0], drops[1])
	}
	return direction, flanks, nil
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
