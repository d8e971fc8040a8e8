package profile

import (
	"math"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/local"
	"gonum.org/v1/gonum/floats"
)

// A Quantity is the parameter with the index Param or, if Func is set, a smooth
// function of all the parameters. Grad is optional.
type Quantity struct {
	Param int
	Func  func(x []float64) float64
	Grad  func(dst, x []float64)
}

// At returns the quantity's value at x.
func (q Quantity) At(x []float64) float64 {
	if q.Func == nil {
		return x[q.Param]
	}
	return q.Func(x)
}

// A Top is a minimum from which paths start. Unlike infer.Top, it holds a point of a
// [local.Problem], so it serves one goroutine.
type Top struct {
	top   *local.Point
	rough bool
}

// NewTop measures a possible minimum. Rough says that it is on a kink or an edge.
func NewTop(p *local.Point, rough bool) *Top {
	if rough {
		p.WhitenWidely()
	} else {
		p.Measure(stationGoal)
	}
	return &Top{p, rough}
}

// Path returns the profile of q upward from the estimate, or downward.
func (t *Top) Path(q Quantity, upward bool) *Path {
	h := &Path{Top: t, q: q, side: -1, origin: q.At(t.top.X)}
	if upward {
		h.side = 1
	}
	h.stepper = Stepper{Base: t.top.Clone(), Goal: stationGoal, Rough: t.rough, Good: goodPrediction}
	if q.Func == nil {
		h.scale = t.top.Space.Domains[q.Param]
		h.stepper.Base, h.stepper.Held = t.top.Hold(q.Param), []int{q.Param}
	} else {
		problem := *t.top.Problem
		problem.Space = problem.Space.With(constraint.Constraint{
			Equality: true, Func: func(x []float64) float64 { return q.Func(x) - h.held }, Grad: q.Grad})
		h.stepper.Base.Problem = &problem
	}
	h.stations, h.values = []Station{{Point: h.stepper.Base}}, []float64{h.origin}
	if first := h.firstStep(); first != nil {
		h.stdErr = h.slope(first)
		for j := range first {
			first[j] /= h.stdErr
		}
		h.stepper.Tangent = first
	}
	return h
}

// firstStep returns the move, in free coordinates, that changes the quantity by
// about a standard error at the least cost, or nil if none changes it.
func (h *Path) firstStep() []float64 {
	var tangent [][]float64
	if !h.rough {
		for _, d := range h.top.Directions() {
			tangent = append(tangent, d.Step)
		}
	}
	// The active bounds may leave it no way to move.
	for _, axes := range [][][]float64{tangent, h.top.Axes()} {
		du, norm := make([]float64, len(h.top.X)), 0.0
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
		if x := h.top.Shifted(du, sign*slopeStep); h.top.Space.Contains(x) {
			if d := h.distance(h.q.Func(x)); !math.IsNaN(d - d) {
				change += sign * d
				width += slopeStep
			}
		}
	}
	return change / max(width, slopeStep)
}

// Trail returns the values at which the path has held its quantity so far, outward
// from the estimate, and the root of twice the drop in log-likelihood at each.
func (h *Path) Trail() (values, roots []float64) {
	for _, s := range h.stations {
		roots = append(roots, h.root(s))
	}
	return slices.Clone(h.values), roots
}
