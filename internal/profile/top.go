package profile

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/local"
	"gonum.org/v1/gonum/floats"
)

// A Top is a minimum from which paths start. Unlike infer.Top, it holds a point of a
// [local.Problem], so it serves one goroutine.
type Top struct {
	top   *local.Point
	rough []bool
}

// NewTop measures a possible minimum. Rough marks the parameters in which it is on
// a kink or an edge.
func NewTop(p *local.Point, rough []bool) *Top {
	t := &Top{p, rough}
	t.measure(p)
	return t
}

func (t *Top) measure(p *local.Point) {
	if slices.Contains(t.rough, true) {
		p.WhitenWidely()
	} else {
		p.Measure(stationGoal)
	}
}

// Path returns the profile of q upward from the estimate, or downward.
func (t *Top) Path(q Quantity, upward bool) *Path { return t.path(t.top, q, upward) }

// PathFrom is like [Top.Path] for the branch of the profile that passes by x, which
// must be feasible. Drops are still measured from the top.
func (t *Top) PathFrom(x []float64, q Quantity, upward bool) *Path {
	p := local.NewPoint(t.top.Problem, x)
	t.measure(p)
	h := t.path(p, q, upward)
	h.unit = t.Path(q, upward).unit
	if s, _ := h.station(h.stations, 0); !s.Failed && s.F < p.F {
		h.stations[0] = s
	}
	// The curvature at x may say little, so the first step is kept in proportion
	// to the way from the top.
	if gone := math.Abs(h.distance(q.At(t.top.X))); gone > 0 && gone < math.Inf(1) {
		if !(h.stdErr > leastRestart*gone) {
			h.stdErr = leastRestart * gone
		}
		h.stdErr = min(h.stdErr, gone)
	}
	return h
}

func (t *Top) path(from *local.Point, q Quantity, upward bool) *Path {
	h := &Path{Top: t, q: q, side: -1, origin: q.At(from.X)}
	if upward {
		h.side = 1
	}
	h.stepper = Stepper{Base: from.Clone(), Goal: stationGoal, Good: goodPrediction, Tangent: make([]float64, len(from.X))}
	if q.Func == nil {
		h.scale = from.Space.Domains[q.Param]
		h.stepper.Base, h.stepper.Held = from.Hold(q.Param), []int{q.Param}
		h.stepper.Tangent[q.Param] = h.side
	} else {
		h.scale = q.scaleAt(h.origin)
		problem := *from.Problem
		problem.Space = problem.Space.With(q.heldOn(h.scale, &h.held))
		h.stepper.Base.Problem = &problem
	}
	for j, rough := range t.rough {
		h.stepper.Rough = h.stepper.Rough || rough && !slices.Contains(h.stepper.Held, j)
	}
	h.stations, h.values = []Station{{Point: h.stepper.Base}}, []float64{h.origin}
	if first := h.firstStep(from); first != nil {
		h.stdErr = h.slope(from, first)
		for j := range first {
			first[j] /= h.stdErr
		}
		h.stepper.Tangent = first
	}
	for j, du := range h.stepper.Tangent {
		h.unit = append(h.unit, math.Abs(from.X[j])+math.Abs(h.stdErr*du)+1/from.Sharpness(j))
	}
	return h
}

// firstStep returns the move, in free coordinates, that changes the quantity by
// about a standard error at the least cost, or nil if none changes it.
func (h *Path) firstStep(from *local.Point) []float64 {
	var tangent [][]float64
	if !slices.Contains(h.rough, true) && from.State != local.Unmeasured {
		for _, d := range from.Directions() {
			tangent = append(tangent, d.Step)
		}
	}
	// The active bounds may leave it no way to move.
	for _, axes := range [][][]float64{tangent, from.Axes()} {
		du, norm := make([]float64, len(from.X)), 0.0
		for _, axis := range axes {
			slope := h.slope(from, axis)
			floats.AddScaled(du, slope, axis)
			norm = math.Hypot(norm, slope)
		}
		if norm > 0 && calculus.Finite(du) {
			floats.Scale(1/norm, du)
			return du
		}
	}
	return nil
}

// slope returns how fast the path's distance grows along a direction.
func (h *Path) slope(from *local.Point, du []float64) float64 {
	if h.q.Func == nil {
		return h.side * du[h.q.Param]
	}
	var change, width float64
	for _, sign := range []float64{1, -1} {
		if x := from.Shifted(du, sign*slopeStep); from.Space.Contains(x) {
			if d := h.distance(h.q.Func(x)); !math.IsNaN(d - d) {
				change += sign * d
				width += slopeStep
			}
		}
	}
	return change / max(width, slopeStep)
}
