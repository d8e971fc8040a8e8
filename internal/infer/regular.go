package infer

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/mle/mle/internal/profile"
	"github.com/mle/mle/internal/symmetry"
	"github.com/mle/mle/objective"
	"github.com/mle/mle/search"
)

// nearStarts returns the best few of the points that came near the top.
func (t *Top) nearStarts() (starts [][]float64) {
	const most = 8
	for _, near := range t.found.Near[:min(most, len(t.found.Near))] {
		starts = append(starts, near.X)
	}
	return starts
}

func (t *Top) isNear(x []float64) bool {
	return slices.ContainsFunc(t.found.Near, func(m search.Maximum) bool { return slices.Equal(m.X, x) })
}

// held returns the best points that the default search finds with q at a value, best first.
func (t *tracer) held(q Quantity, value float64, starts ...[]float64) ([]search.Maximum, error) {
	return t.searchHeld(q, value, t.replan(slices.Concat(slices.CompactFunc(starts, slices.Equal), t.nearStarts())))
}

// heldNearby is held for a likelihood with no rival, whose confidence set can only bend. It
// runs from each start and from the best other maxima, and makes no search.
func (t *tracer) heldNearby(q Quantity, value float64, starts ...[]float64) (maxima []search.Maximum, err error) {
	const mostOthers = 2
	others := t.nearStarts()
	for _, x := range slices.Concat(slices.CompactFunc(starts, slices.Equal), others[:min(mostOthers, len(others))]) {
		plan := t.replan([][]float64{x})
		plan.Effort = search.OneStart
		found, err := t.searchHeld(q, value, plan)
		if err != nil {
			return nil, err
		}
		maxima = append(maxima, found...)
	}
	slices.SortStableFunc(maxima, func(a, b search.Maximum) int { return cmp.Compare(a.F, b.F) })
	return maxima, nil
}

func (t *tracer) searchHeld(q Quantity, value float64, plan *search.Settings) ([]search.Maximum, error) {
	space := t.problem.Space
	plan.Reports = nil
	if q.Func != nil {
		space = space.With(q.HeldAt(value))
	} else if plan.Fixed = map[int]float64{q.Param: value}; q.Domain.Contains(value) {
		maps.Copy(plan.Fixed, t.plan.Fixed)
	} else {
		return nil, nil
	}
	found, err := search.Minimize(t.ctx, t.nll, space, plan)
	if foundNoPoint(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return append([]search.Maximum{{X: found.X, F: found.F}}, found.Near...), nil
}

// classify reports whether x is a regular point. It is not if it has other labels than the
// top's, or if a climb from it ends on a spike, on a twin of a known maximum, or above the
// top. Higher is then that point.
func (t *tracer) classify(x []float64) (regular bool, higher []float64, err error) {
	if t.profile.Stepped() && t.isNear(x) {
		return true, nil, nil
	}
	if swapped, err := t.relabelled(x); swapped || err != nil {
		return false, nil, err
	}
	plan := t.replan(nil)
	plan.Reports = nil // a user's functions may not be safe for concurrent use
	end, regular, err := search.Climb(t.ctx, t.nll, t.problem.Space, *plan, x)
	if !regular || err != nil {
		return false, nil, err
	}
	switch above := end.F < t.found.F-profile.SameHeight; {
	case above && end.Status == search.Converged:
		return false, end.X, nil
	case end.Status != search.Converged: // a ridge or a slope, which has no one image
		return !above, nil, nil
	}
	for _, m := range append([]search.Maximum{{X: t.found.X, F: t.found.F}}, t.found.Near...) {
		if math.Abs(m.F-end.F) < profile.SameHeight {
			if regular, err = t.joined(m, end.X); regular || err != nil {
				break
			}
		}
	}
	return regular, nil, err
}

// joined reports whether the likelihood is level between a maximum and a point that is as high.
func (t *tracer) joined(m search.Maximum, x []float64) (bool, error) {
	const share = 0.382 // of the way, where no evenly spaced twin lies
	between := make([]float64, len(x))
	for j := range x {
		between[j] = m.X[j] + share*(x[j]-m.X[j])
	}
	var jet objective.Jet
	err := t.nll.Eval(&jet, between, nil, objective.Value)
	return math.Abs(jet.F-m.F) < profile.NoiseFactor*max(profile.SameHeight, jet.Noise), err
}

// relabelled reports whether x would be nearer to the top with two parts of the model exchanged,
// such as the components of a mixture, and as high.
func (t *tracer) relabelled(x []float64) (bool, error) {
	const mostParams, mostTried = 24, 40 // have few enough exchanges to look through, and to evaluate
	if len(x) > mostParams || !t.found.Rugged {
		return false, nil
	}
	at := symmetry.NewPoint(t.problem.Space.Domains, x, t.found.StdErrs)
	var here, there objective.Jet
	err := t.nll.Eval(&here, x, nil, objective.Value)
	tried := 0
	for _, move := range symmetry.Relabellings(at.Domains) {
		y := move(x, nil)
		if err != nil || tried == mostTried || !t.allows(y) || at.Nearer(y, t.found.X) <= 0 || t.movesFixed(y) {
			continue
		}
		tried++
		if err = t.nll.Eval(&there, y, nil, objective.Value); math.Abs(there.F-here.F) <= profile.NoiseFactor*here.Noise+1e-9 {
			return true, err
		}
	}
	return false, err
}

func (t *Top) movesFixed(x []float64) bool {
	for j, value := range t.plan.Fixed {
		if x[j] != value {
			return true
		}
	}
	return false
}
