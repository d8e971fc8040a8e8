package local

import (
	"slices"

	"github.com/mle/mle/internal/calculus"
	"gonum.org/v1/gonum/floats"
)

// A Frame is a minimum's curvature, kept apart from its problem so that a run from
// another start, or on slightly other data, need not pay for it again.
type Frame struct {
	free []int
	unit []float64
	lastHessian
}

// costlyHessian reports whether a Hessian costs as much as several quasi-Newton steps.
func (p *Point) costlyHessian() bool {
	return p.Exact < calculus.Hessian && len(p.free) >= leastUpdated
}

// byGradients reports whether a Hessian costs several exact gradients.
func (p *Point) byGradients() bool {
	return p.Exact == calculus.Gradient && len(p.free) >= leastForward
}

// Frame returns the curvature at a measured minimum. It is nil if some direction has none,
// or if measuring it again would be cheap.
func (p *Point) Frame() *Frame {
	if !p.costlyHessian() || p.model == nil || p.State != Stationary || p.Weak() {
		return nil
	}
	full := &p.model.full
	lengths := p.lengths(full, differencedGrowth, steepSlope)
	diagonal := floats.MulTo(make([]float64, len(lengths)), full.curvature, lengths)
	floats.Mul(diagonal, lengths)
	return &Frame{p.free, p.unit, lastHessian{full.axes.Whiten(nil, lengths), diagonal}}
}

// Adopt gives the point the frame's basis, and reports whether it could. f may be nil.
func (p *Point) Adopt(f *Frame) bool {
	if f == nil || !p.costlyHessian() || !slices.Equal(f.free, p.free) {
		return false
	}
	p.forget()
	p.unit, p.basis, p.last = f.unit, f.basis, f.lastHessian
	return true
}
