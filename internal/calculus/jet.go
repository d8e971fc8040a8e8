// Package calculus holds a function's value and derivatives along a basis, and
// takes them by differences where they are not given.
package calculus

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Order says how many derivatives to take.
type Order int

// The orders. Each includes those before it.
const (
	Value Order = iota
	Gradient
	Hessian
)

// A Jet is the value of a function f at a point x, and the derivatives at
// z = 0 of f(x + Bz) for some basis B.
type Jet struct {
	// F is the value. It is +Inf, and never NaN or -Inf, at an impossible
	// point, and the other fields then mean nothing.
	F float64
	// Noise estimates the rounding error of F. Cancellation inside a term can
	// make the true error larger.
	Noise float64
	Grad  []float64
	Hess  *mat.SymDense
	// Overflow says that the point is impossible because F came out as -Inf, or could not be computed.
	Overflow bool
	// Excluded says that it is impossible because a parameter that is an end of the support has passed a row.
	Excluded bool
}

// Reset zeroes the jet and sizes it for k directions up to the given order,
// reusing its storage.
func (j *Jet) Reset(k int, order Order) {
	j.F, j.Noise, j.Overflow, j.Excluded = 0, 0, false, false
	if order >= Gradient {
		j.Grad = Zeros(j.Grad, k)
	}
	if order >= Hessian && k > 0 {
		if j.Hess == nil || j.Hess.SymmetricDim() != k {
			j.Hess = mat.NewSymDense(k, nil)
		}
		j.Hess.Zero()
	}
}

// Scale multiplies the jet, up to order, by a positive factor.
func (j *Jet) Scale(factor float64, order Order) {
	j.F, j.Noise = j.F*factor, j.Noise*factor
	if math.IsInf(j.F, 0) {
		j.F = math.Inf(1)
		return
	}
	if order >= Gradient {
		floats.Scale(factor, j.Grad)
	}
	if order == Hessian {
		j.Hess.ScaleSym(factor, j.Hess)
	}
}

// Stretch makes the jet, up to order, that along directions each multiplied by
// its factor.
func (j *Jet) Stretch(factors []float64, order Order) {
	floats.Mul(j.Grad, factors)
	for a := 0; a < len(factors) && order == Hessian; a++ {
		h := j.Hess.RawSymmetric()
		for b := a; b < h.N; b++ {
			h.Data[a*h.Stride+b] = h.Data[a*h.Stride+b] * factors[b] * factors[a]
		}
	}
}

// Add adds another jet of the same size, up to an order.
func (j *Jet) Add(other *Jet, order Order) {
	j.F += other.F
	j.Noise += other.Noise
	if order >= Gradient {
		floats.Add(j.Grad, other.Grad)
	}
	if order == Hessian && len(j.Grad) > 0 {
		j.Hess.AddSym(j.Hess, other.Hess)
	}
}
