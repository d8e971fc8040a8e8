package local

import (
	"math"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/metric"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A spectrum lists the principal axes of a quadratic.
type spectrum struct {
	axes             metric.Axes // nil if no direction is free
	curvature, slope []float64
	// floor is the least curvature that can be told from none along each axis,
	// because it cannot be lengthened further.
	floor []float64
	// across is the share of each axis that crosses a binding
	// constraint. No step goes that way, so there is no cause to lengthen it.
	across []float64
}

// decompose stores in s the spectrum of the model on the rows of tangent, or on
// the whole space if tangent is nil.
func (p *Point) decompose(s *spectrum, m *model, tangent *mat.Dense) {
	if len(p.free) > maxWhitened && p.stopped() { // the answer no longer matters, and may take seconds
		s.axes = p.basis.Rotate(calculus.Identity(len(p.free)))
	} else {
		s.axes = m.hess.Decompose(s.axes, p.basis, tangent)
	}
	s.curvature = s.axes.Curvatures()
	r := len(s.curvature)
	storage := calculus.Zeros(s.slope, 3*r)
	s.slope, s.floor, s.across = storage[:r], storage[r:2*r], storage[2*r:]
	s.axes.Project(s.slope, m.grad)
	limits := p.extents()
	for i := range r {
		room := room(s.axes.Step(i), limits)
		s.floor[i] = 1 / (room * room)
	}
}

// someAxis reports whether, at a measured point, the test holds of some axis.
func (p *Point) someAxis(test func(curvature, floor float64) bool) bool {
	for i := 0; p.model != nil && i < len(p.model.curvature); i++ {
		if test(p.model.curvature[i], p.model.floor[i]) {
			return true
		}
	}
	return false
}

// Saddle reports whether some direction curves down at a measured point.
func (p *Point) Saddle() bool {
	blur := p.curvatureNoise()
	return p.someAxis(func(c, floor float64) bool { return c < -max(floor, blur) })
}

// Weak reports whether, at a measured point, some direction has no measurable
// curvature.
func (p *Point) Weak() bool { return p.someAxis(func(c, floor float64) bool { return c <= floor }) }

// lengths returns the factors that whiten the axes of s, good until the next call. It
// lengthens none by more than growth beyond the others, nor one whose slope is steep.
func (p *Point) lengths(s *spectrum, growth, steep float64) []float64 {
	top := floats.Norm(s.curvature, math.Inf(1))
	least := max(min(1, top), leastCurvature) / (growth * growth)
	lengths := p.workspace().axisLength[:len(s.curvature)]
	blur := p.curvatureNoise()
	for i, c := range s.curvature {
		if math.Abs(c) < blur {
			c = min(math.Abs(c), 1/(noisyGrowth*noisyGrowth))
		}
		g := s.slope[i] / steep
		lengths[i] = 1 / math.Sqrt(max(math.Abs(c), s.floor[i], least, min(1, g*g), s.across[i]))
	}
	return lengths
}
