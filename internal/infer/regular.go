package infer

import (
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/mle/mle/internal/profile"
	"github.com/mle/mle/objective"
	"github.com/mle/mle/search"
	"github.com/mle/mle/solver"
)

// nearStarts returns the best few of the points that came near the top.
func (t *Top) nearStarts() (starts [][]float64) {
	const most = 8
	for _, near := range t.found.Near[:min(most, len(t.found.Near))] {
		starts = append(starts, near.X)
	}
	return starts
}

// held returns the best points that the default search finds with q at a value, best first.
func (t *tracer) held(q Quantity, value float64, starts ...[]float64) ([]search.Maximum, error) {
	plan, space := t.replan(slices.Concat(slices.CompactFunc(starts, slices.Equal), t.nearStarts())), t.problem.Space
	if q.Func != nil {
		space = space.With(q.HeldAt(value))
	} else if plan.Fixed = map[int]float64{q.Param: value}; q.Domain.Contains(value) {
		maps.Copy(plan.Fixed, t.plan.Fixed)
	} else {
		return nil, nil
	}
	found, err := search.Minimize(t.ctx, t.nll, space, plan)
	if errors.Is(err, search.ErrImpossible) || errors.Is(err, solver.ErrInfeasible) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return append([]search.Maximum{{X: found.X, F: found.F}}, found.Near...), nil
}

// classify reports whether x is a regular point, by where a climb from it ends. It is not if that is
// a twin or a relabelling of a known maximum, or is above the top. Higher is then that point.
func (t *tracer) classify(x []float64) (regular bool, higher []float64, err error) {
	known := append([]search.Maximum{{X: t.found.X, F: t.found.F}}, t.found.Near...)
	if slices.ContainsFunc(known, func(m search.Maximum) bool { return slices.Equal(m.X, x) }) {
		return true, nil, nil
	}
	plan := t.replan([][]float64{x})
	plan.Effort = search.OneStart
	end, err := search.Minimize(t.ctx, t.nll, t.problem.Space, plan)
	switch {
	case errors.Is(err, search.ErrImpossible) || errors.Is(err, solver.ErrInfeasible):
		return false, nil, nil
	case err != nil:
		return false, nil, err
	case end.F < t.found.F-profile.SameHeight && end.Status == search.Converged:
		return false, end.X, nil
	case end.F < t.found.F-profile.SameHeight:
		return false, nil, nil
	case end.Status != search.Converged: // a ridge or a slope, which has no one image
		return true, nil, nil
	}
	regular = true
	for _, m := range known {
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
