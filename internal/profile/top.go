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
	top *local.Point
	// steps lists the parameters in which the likelihood is level but for jumps. Rough
	// marks the others that are on a kink or an edge.
	steps []int
	rough []bool
}

// NewTop measures a possible minimum. Rough marks the parameters in which it is not smooth.
func NewTop(p *local.Point, rough []bool) *Top {
	t := &Top{rough: slices.Clone(rough)}
	for j := range rough {
		if !rough[j] {
			continue
		}
		if _, ok := plateauAt(p, j); ok {
			t.steps, t.rough[j] = append(t.steps, j), false
		}
	}
	t.top = t.measured(p)
	return t
}

// measured returns p with its steps held, and a basis for the other parameters.
func (t *Top) measured(p *local.Point) *local.Point {
	if len(t.steps) > 0 {
		p = p.Hold(t.steps...)
	}
	if slices.Contains(t.rough, true) {
		p.WhitenWidely()
	} else {
		p.Measure(stationGoal)
	}
	return p
}

// Path returns the profile of q upward from the estimate, or downward.
func (t *Top) Path(q Quantity, upward bool) *Path { return t.path(t.top, q, upward) }

// PathFrom is like [Top.Path] for the branch of the profile that passes by x, which
// must be feasible. Drops are still measured from the top.
func (t *Top) PathFrom(x []float64, q Quantity, upward bool) *Path {
	p := t.measured(local.NewPoint(t.top.Problem, x))
	h := t.path(p, q, upward)
	h.unit = t.Path(q, upward).unit
	if s, _ := h.station(h.stations, 0); !s.Failed && s.F < p.F {
		h.stations[0] = s
	}
	// The curvature at x may say little, so the first step is kept in proportion
	// to the way from the top.
	if gone := math.Abs(h.distance(q.At(t.top.X))); gone > 0 && gone < math.Inf(1) && !t.Stepped() {
		if !(h.stdErr > leastRestart*gone) {
			h.stdErr = leastRestart * gone
		}
		h.stdErr = min(h.stdErr, gone)
	}
	return h
}

func (t *Top) path(from *local.Point, q Quantity, upward bool) *Path {
	h := &Path{Top: t, q: q, side: -1}
	if upward {
		h.side = 1
	}
	h.stepper = Stepper{Base: from.Clone(), Goal: stationGoal, Good: goodPrediction, Tangent: make([]float64, len(from.X))}
	if q.Func == nil {
		h.holdParameter()
	} else {
		h.holdFunction()
	}
	for j, rough := range t.rough {
		h.stepper.Rough = h.stepper.Rough || rough && !slices.Contains(h.stepper.Held, j)
	}
	h.stations, h.values = []Station{{Point: h.stepper.Base}}, []float64{h.origin}
	if first := h.firstStep(from); first != nil {
		h.stdErr = h.slope(first)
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

func (h *Path) holdParameter() {
	j, base := h.q.Param, h.stepper.Base
	h.origin, h.scale = base.X[j], base.Space.Domains[j]
	h.stepper.Base, h.stepper.Held = base.Hold(j), []int{j}
	h.stepper.Tangent[j] = h.side
	if slices.Contains(h.steps, j) {
		level, _ := plateauAt(base, j)
		h.stdErr = math.Abs(h.distance(level.high)-h.distance(level.low)) / 2
	}
}

func (h *Path) holdFunction() {
	base := h.stepper.Base
	h.stepwise = h.toEdges(base)
	h.origin = h.q.Func(base.X)
	h.scale = h.q.scaleAt(h.origin)
	problem := *base.Problem
	problem.Space = problem.Space.With(h.q.heldOn(h.scale, &h.held))
	base.Problem = &problem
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
			slope := h.slope(axis)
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
func (h *Path) slope(du []float64) float64 {
	if h.q.Func == nil {
		return h.side * du[h.q.Param]
	}
	var change, width float64
	for _, sign := range []float64{1, -1} {
		if x := h.stepper.Base.Shifted(du, sign*slopeStep); h.top.Space.Contains(x) {
			if d := h.distance(h.q.Func(x)); !math.IsNaN(d - d) {
				change += sign * d
				width += slopeStep
			}
		}
	}
	return change / max(width, slopeStep)
}
