package infer

import (
	"cmp"
	"math"
	"slices"

	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/search"
)

const (
	// clearOfEnd, as a share of the way from the estimate, is more than an end's error.
	clearOfEnd = 5e-3
	// leastMove, as a share of a value, is more than its rounding.
	leastMove = 1e-9
	// mostLopsided is the factor by which a profile may be wider or narrower than its parabola,
	// and still be taken to have one branch.
	mostLopsided = 1.25
	// mostBranches limits the branches of a profile that are followed to one end.
	mostBranches = 30
)

// A reach is how far a quantity goes, upward or downward, over the confidence set.
type reach struct {
	q      Quantity
	upward bool
	z      float64
	// doubtful says that the profile may have branches, so that a search must confirm the end.
	doubtful bool

	end search.End
	// known is the furthest value that is known to be in the set, or its limit.
	known float64
	// gap says that some value short of the end is not in the set.
	gap bool
	// starts has the point from which each branch was followed, the top first.
	starts [][]float64
	higher [][]float64
	// seen counts the set's members that have been allowed for.
	seen int
}

// hasRival reports whether a point near the top, but outside its bowl, is in the confidence
// set or not far short of it.
func (t *Top) hasRival(z float64) bool {
	const margin = 3.0
	return slices.ContainsFunc(t.found.Near, func(m search.Maximum) bool {
		drop := m.F - t.found.F
		return drop < z*z/2+margin && !t.inBowl(m.X, math.Sqrt(2*max(0, drop)))
	})
}

// inBowl reports whether no parameter is much further from the top than a parabola
// allows at the given root of twice the drop.
func (t *Top) inBowl(x []float64, root float64) bool {
	const slack = 0.01 // standard errors
	for j, value := range x {
		d, top := t.problem.Space.Domains[j], t.found.X[j]
		slope, _ := d.Slope(top)
		if value != top && !(math.Abs(d.ToFree(value)-d.ToFree(top))*slope < (mostLopsided*root+slack)*t.found.StdErrs[j]) {
			return false
		}
	}
	return true
}

// inDoubt reports whether the likelihood is rugged in a way that may matter to an end
// that the top's own branch has given: it has a rival, or the end is far from a parabola's.
func (r *reach) inDoubt(t *Top) bool {
	if !t.found.Rugged {
		return false
	}
	scale, estimate := r.q.Scale(), r.q.At(t.found.X)
	slope, _ := scale.Slope(estimate)
	ratio := math.Abs(scale.ToFree(r.end.Value)-scale.ToFree(estimate)) * slope / (r.z * t.StdErr(r.q))
	return !(ratio < mostLopsided && ratio > 1/mostLopsided) || t.isRough() || t.hasRival(r.z)
}

// exceeds reports whether a is further out than b.
func (r *reach) exceeds(a, b float64) bool { return r.upward && a > b || !r.upward && a < b }

// past returns a value a little beyond what is known, or NaN if there is none.
func (r *reach) past(t *Top) float64 {
	scale, estimate := r.q.Scale(), r.q.At(t.found.X)
	value := r.known + clearOfEnd*(r.known-estimate)
	if scale.Contains(estimate) && scale.Contains(r.known) {
		value = scale.Step(r.known, clearOfEnd*(scale.ToFree(r.known)-scale.ToFree(estimate)))
	}
	if value == r.known { // the end is the estimate, as on an edge
		value += math.Copysign(leastMove*math.Abs(value), float64(r.compare(1, 0)))
	}
	value = r.q.Domain.Clamp(value)
	if !r.q.Domain.Contains(value) || !r.exceeds(value, r.known) {
		return math.NaN()
	}
	return value
}

// beyond returns the points that lie past the end, the furthest first.
func (r *reach) beyond(t *Top, points [][]float64) [][]float64 {
	past := r.past(t)
	points = slices.DeleteFunc(slices.Clone(points), func(x []float64) bool { return !r.exceeds(r.q.At(x), past) })
	slices.SortStableFunc(points, func(a, b []float64) int { return r.compare(r.q.At(b), r.q.At(a)) })
	return points
}

// isOpen reports whether the end has yet to be found, or leaves out a member that is new to it.
func (r *reach) isOpen(t *Top, members [][]float64) bool {
	return r.starts == nil || len(r.beyond(t, members[r.seen:])) > 0
}

// extend moves the end outward until it holds all the regular members, and a search
// finds nothing just past it. It returns the further members that it has met.
func (r *reach) extend(t *tracer, members [][]float64) (met [][]float64, err error) {
	waiting := slices.Clone(members[r.seen:])
	r.seen = len(members)
	if t.profile.Stepped() && !t.isStep(r.q) {
		return nil, r.overPlateaus(t, members)
	}
	var next []float64
	if r.starts == nil {
		next, r.known = t.found.X, r.q.At(t.found.X)
	}
	for len(r.starts) < mostBranches {
		if next != nil {
			inside, err := r.follow(t, next)
			if err != nil {
				return nil, err
			}
			met, waiting = append(met, inside...), append(waiting, inside...)
		}
		if next, waiting, err = r.nextBranch(t, waiting); next == nil {
			return met, cmp.Or(err, r.findSkipped(t))
		}
	}
	r.end = search.End{Value: math.NaN(), Kind: search.Lost}
	return met, nil
}

// nextBranch returns a regular point of the set that is past the end, or nil, and
// those of the waiting points that have yet to be looked at.
func (r *reach) nextBranch(t *tracer, waiting [][]float64) (next []float64, rest [][]float64, err error) {
	for rest = r.beyond(t.Top, waiting); len(rest) > 0 && next == nil; rest = rest[1:] {
		if next, err = r.admit(t, rest[0]); err != nil {
			return nil, nil, err
		}
	}
	// With a point in hand, the search serves only to tell whether a gap lies before it.
	past := r.past(t.Top)
	if math.IsNaN(past) || next == nil && !r.doubtful || next != nil && r.gap {
		return next, rest, nil
	}
	maxima, err := r.searchAt(t, past, next)
	for _, m := range maxima {
		if m.F > t.cut(r.z) {
			continue
		}
		adjoining, err := r.admit(t, m.X)
		if next != nil && adjoining != nil {
			rest = append(rest, next)
		}
		if adjoining != nil || err != nil {
			return adjoining, rest, err
		}
	}
	r.gap = r.gap || next != nil && r.end.Kind != search.Lost
	return next, rest, err
}

// searchAt returns the best points with the quantity held at a value past the end. Next is
// a point of the set that is known to lie further still, or nil.
func (r *reach) searchAt(t *tracer, value float64, next []float64) ([]search.Maximum, error) {
	starts := [][]float64{t.found.X, r.starts[len(r.starts)-1]}
	switch {
	case next != nil:
		starts = append(starts, next)
	case r.end.Kind != search.Lost && !t.isRough() && !t.hasRival(r.z):
		return t.heldNearby(r.q, value, starts...)
	}
	return t.held(r.q, value, starts...)
}

// admit returns x if it is a regular point, and otherwise nil.
func (r *reach) admit(t *tracer, x []float64) ([]float64, error) {
	regular, higher, err := t.classify(x)
	if higher != nil {
		r.higher = append(r.higher, higher)
	}
	if !regular {
		return nil, err
	}
	return x, err
}

// follow moves the end to that of the branch through x, and returns the members on the way.
func (r *reach) follow(t *tracer, x []float64) (inside [][]float64, err error) {
	path := t.path(x, r.q, r.upward)
	if r.end, err = path.End(r.z); r.end.Kind == search.Lost && err == nil {
		r.end, err = t.searchAlong(path, r.q, r.z)
	}
	if err != nil {
		return nil, err
	}
	if higher := path.Higher(); higher != nil {
		r.higher = append(r.higher, higher)
	}
	r.starts = append(r.starts, x)
	if len(r.starts) == 1 {
		r.doubtful = r.inDoubt(t.Top)
	}
	switch {
	case r.end.Kind == search.Reached && r.doubtful:
		path.LookBeyond(r.z)
	case math.IsInf(r.end.Value, 0):
		if x := path.PastPole(r.z); x != nil {
			inside = append(inside, x)
		}
	}
	inside, r.known = append(inside, path.Inside(r.z)...), r.end.Value
	if r.end.Kind == search.Lost {
		r.known = r.q.At(x)
		for _, y := range inside {
			if value := r.q.At(y); r.exceeds(value, r.known) {
				r.known = value
			}
		}
	}
	return inside, nil
}

// path returns the branch of q's profile that passes by x.
func (t *tracer) path(x []float64, q Quantity, upward bool) *search.Path {
	if slices.Equal(x, t.found.X) {
		return t.profile.Path(q, upward)
	}
	// A ratio may be infinite on a bound, and no path can start there.
	if !numeric.Finite(q.At(x)) {
		const nudge = 1e-3 // of the way to the top
		x = slices.Clone(x)
		for j, d := range t.problem.Space.Domains {
			if d.OnBound(x[j]) {
				x[j] += nudge * (t.found.X[j] - x[j])
			}
		}
	}
	return t.profile.PathFrom(x, q, upward)
}

// searchAlong follows a path that has been lost once more, with a search for each
// of its first few steps that fail.
func (t *tracer) searchAlong(path *search.Path, q Quantity, z float64) (search.End, error) {
	searches := 12
	var failure error
	path.Search = func(value float64, from []float64) []float64 {
		searches--
		if searches < 0 || failure != nil {
			return nil
		}
		var maxima []search.Maximum
		maxima, failure = t.held(q, value, from)
		if len(maxima) == 0 {
			return nil
		}
		var regular bool
		regular, _, failure = t.classify(maxima[0].X)
		if !regular {
			return nil
		}
		return maxima[0].X
	}
	end, err := path.End(z)
	path.Search = nil
	return end, cmp.Or(failure, err)
}
