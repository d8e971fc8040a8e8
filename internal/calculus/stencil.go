package calculus

import (
	"math"
	"slices"
)

// A Stencil takes derivatives at z = 0 of a function of scaled coordinates z,
// in which the curvature is about 1 or less. It steps round impossible points
// by going one-sided, and shortens a step that meets far more curvature.
type Stencil struct {
	// At evaluates the function at z, to an order of at most Exact.
	At    func(dst *Jet, z []float64, order Order)
	Exact Order
	// Step is the length of a step.
	Step float64
	// Coarse halves the cost of mixed derivatives, and makes their error
	// proportional to the step rather than to its square.
	Coarse bool
	// Forward halves the cost of the first order above Exact, by stepping to one side only.
	// The step is then shorter, so the function must have no noise of its own.
	Forward bool

	z, grad    []float64
	arms       []arm
	near, away Jet
}

// An arm is the pair of points on one axis: at h and -h, or at h and 2h where
// -h is impossible. A forward arm has the point at h alone. h is 0 if no pair was found.
type arm struct {
	h, near, away    float64
	central, forward bool
}

const (
	// A second difference this many times the expected one means that the step
	// has left the region where the function is quadratic.
	tooCurved = 100
	// Each retry divides the step by retryShrink, so that all of them span 11 decades.
	maxRetries, retryShrink = 12, 8
	// A forward difference errs in proportion to its step, which is shorter by this factor.
	forwardShrink = 30
)

// Derive fills in dst from above Exact up to order, along k axes. dst must
// already hold the function at z = 0, up to Exact.
func (s *Stencil) Derive(dst *Jet, k int, order Order) {
	if order <= s.Exact || k == 0 {
		return
	}
	f, noise := dst.F, dst.Noise
	s.grad = append(s.grad[:0], dst.Grad...)
	dst.Reset(k, order)
	dst.F, dst.Noise = f, noise
	s.z = Zeros(s.z, k)
	s.arms = slices.Grow(s.arms[:0], k)[:k]
	if s.Exact == Gradient {
		copy(dst.Grad, s.grad)
		s.fromGradients(dst)
	} else {
		s.fromValues(dst, order)
	}
}

func (s *Stencil) onAxis(dst *Jet, i int, t float64) float64 {
	s.z[i] = t
	s.At(dst, s.z, s.Exact)
	s.z[i] = 0
	if s.Exact == Gradient && dst.F < math.Inf(1) && !Finite(dst.Grad) {
		return math.Inf(1)
	}
	return dst.F
}

// reach finds the arm of axis i, leaving its evaluations in s.near and s.away.
// A gradient keeps the whole step where it can, so that it sees across a kink.
func (s *Stencil) reach(i int, centre *Jet, order Order) arm {
	if s.Forward && order == s.Exact+1 {
		if a, ok := s.reachForward(i, centre); ok {
			return a
		}
	}
	limit := tooCurved * (s.Step*s.Step + centre.Noise)
	h := s.Step
	for try := 0; try <= maxRetries; try, h = try+1, h/retryShrink {
		a := arm{h: h, near: s.onAxis(&s.near, i, h), away: s.onAxis(&s.away, i, -h), central: true}
		if math.IsInf(a.near, 1) {
			a.h, a.near, a.away = -h, a.away, a.near
			s.near, s.away = s.away, s.near
		}
		second := a.near + a.away - 2*centre.F
		if math.IsInf(a.away, 1) && !math.IsInf(a.near, 1) {
			a.away, a.central = s.onAxis(&s.away, i, 2*a.h), false
			second = a.away - 2*a.near + centre.F
		}
		if !math.IsInf(a.away, 1) && (math.Abs(second) <= limit || try == maxRetries || order == Gradient && a.central && try == 0) {
			return a
		}
	}
	return arm{}
}

// reachForward returns the forward arm of axis i, unless its point is impossible or
// shows far more curvature than expected.
func (s *Stencil) reachForward(i int, centre *Jet) (a arm, ok bool) {
	a = arm{h: s.Step / forwardShrink, forward: true}
	a.near = s.onAxis(&s.near, i, a.h)
	if math.IsInf(a.near, 1) {
		return a, false
	}
	return a, s.Exact == Value || math.Abs(s.near.Grad[i]-centre.Grad[i]) <= tooCurved*a.h
}

// slope differences a quantity that is v0 at the centre.
func (a arm) slope(v0, near, away float64) float64 {
	if a.forward {
		return (near - v0) / a.h
	}
	if a.central {
		return (near - away) / (2 * a.h)
	}
	return (4*(near-v0) - (away - v0)) / (2 * a.h)
}

func (s *Stencil) fromGradients(dst *Jet) {
	for i := range s.z {
		a := s.reach(i, dst, Hessian)
		if a.h == 0 {
			continue
		}
		away := s.away.Grad
		if a.forward {
			away = dst.Grad // which is not read
		}
		for j, g := range dst.Grad {
			d := a.slope(g, s.near.Grad[j], away[j])
			if i != j {
				d /= 2 // the other half comes from axis j
			}
			dst.Hess.SetSym(i, j, dst.Hess.At(i, j)+d)
		}
	}
}

func (s *Stencil) fromValues(dst *Jet, order Order) {
	f := dst.F
	for i := range s.z {
		a := s.reach(i, dst, order)
		s.arms[i], dst.Grad[i] = a, 0
		if a.h == 0 {
			continue
		}
		dst.Grad[i] = a.slope(f, a.near, a.away)
		if order < Hessian {
			continue
		}
		second := (a.near - f) + (a.away - f)
		if !a.central {
			second = (a.away - f) - 2*(a.near-f)
		}
		dst.Hess.SetSym(i, i, second/(a.h*a.h))
		for j := range i {
			dst.Hess.SetSym(i, j, s.mixed(i, j, f))
		}
	}
}

// mixed returns the mixed derivative of axes i and j from the corners that
// their arms span, or 0 if every such corner is impossible.
func (s *Stencil) mixed(i, j int, f float64) float64 {
	a, b := s.arms[i], s.arms[j]
	if b.h == 0 {
		return 0
	}
	corner := func(sign, fa, fb float64) float64 {
		s.z[i], s.z[j] = sign*a.h, sign*b.h
		s.At(&s.near, s.z, Value)
		s.z[i], s.z[j] = 0, 0
		return ((s.near.F - fa) - (fb - f)) / (a.h * b.h)
	}
	d := corner(1, a.near, b.near)
	if failed := math.IsInf(d, 0); a.central && b.central && (failed || !s.Coarse) {
		if e := corner(-1, a.away, b.away); failed {
			d = e
		} else if !math.IsInf(e, 0) {
			d = (d + e) / 2
		}
	}
	if math.IsInf(d, 0) {
		return 0
	}
	return d
}

// Finite reports whether no value is NaN or infinite.
func Finite(values []float64) bool {
	for _, v := range values {
		if v-v != 0 {
			return false
		}
	}
	return true
}
