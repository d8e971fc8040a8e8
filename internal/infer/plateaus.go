package infer

import (
	"cmp"
	"math"
	"slices"

	"github.com/mle/mle/search"
)

// isStep reports whether q is a parameter in which the likelihood steps, and is otherwise smooth.
func (t *tracer) isStep(q Quantity) bool {
	return t.profile.Stepped() && q.Func == nil && t.found.Rough[q.Param]
}

// A span is how far a quantity goes on the plateau of its start.
type span struct {
	start []float64
	end   search.End
}

// overPlateaus finds the end where the likelihood steps, as it does at a change point. It is
// smooth on each plateau, so each that has a member takes one path, and there is no search.
func (r *reach) overPlateaus(t *tracer, members [][]float64) error {
	var spans []span
	seen := map[float64]bool{}
	for _, x := range slices.Concat([][]float64{t.found.X}, members) {
		plateau := t.profile.Plateau(x)
		if seen[plateau] && !t.isNear(x) { // a rival may share a plateau
			continue
		}
		seen[plateau] = true
		path := t.path(x, r.q, r.upward)
		end, err := path.End(r.z)
		if err != nil {
			return err
		}
		if higher := path.Higher(); higher != nil {
			r.higher = append(r.higher, higher)
		}
		spans = append(spans, span{x, end})
		if end.Kind == search.Lost {
			r.starts, r.end, r.known = [][]float64{t.found.X}, end, math.NaN()
			return nil
		}
	}
	r.starts, r.end, r.known, r.gap = [][]float64{t.found.X}, spans[0].end, spans[0].end.Value, false
	slices.SortStableFunc(spans, func(a, b span) int { return r.compare(b.end.Value, a.end.Value) })
	if r.exceeds(spans[0].end.Value, r.known) {
		r.starts, r.end = append(r.starts, spans[0].start), spans[0].end
	}
	return r.findGap(t, spans)
}

// findGap goes inward from the end, over spans that are in that order, until it comes to
// what is known or to a value that none of them holds.
func (r *reach) findGap(t *tracer, spans []span) error {
	covered, own := r.end.Value, r.past(t.Top)
	slack := math.Abs(own - r.known)
	r.known = r.end.Value
	for _, s := range spans {
		if !r.exceeds(covered, own) {
			break
		}
		if r.exceeds(covered, s.end.Value) && math.Abs(covered-s.end.Value) > slack {
			r.gap = true
			break
		}
		inner, err := t.path(s.start, r.q, !r.upward).End(r.z)
		if err != nil || inner.Kind == search.Lost {
			return err
		}
		if r.exceeds(covered, inner.Value) {
			covered = inner.Value
		}
	}
	return nil
}

// compare orders values from the estimate outward.
func (r *reach) compare(a, b float64) int {
	if r.upward {
		return cmp.Compare(a, b)
	}
	return cmp.Compare(b, a)
}

// findSkipped looks for a gap that the path of a stepping parameter has stepped over, at the
// lowest plateau that is known between the estimate and the end.
func (r *reach) findSkipped(t *tracer) error {
	if r.gap || !t.profile.Stepped() {
		return nil
	}
	cut := t.cut(r.z)
	for _, near := range slices.Backward(t.found.Near) {
		if value := r.q.At(near.X); near.F > cut && r.exceeds(value, r.q.At(t.found.X)) && r.exceeds(r.end.Value, value) {
			maxima, err := t.held(r.q, value, near.X)
			r.gap = len(maxima) > 0 && maxima[0].F > cut
			return err
		}
	}
	return nil
}
