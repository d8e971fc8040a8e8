package profile

import (
	"math"

	"github.com/mle/mle/constraint"
	"gonum.org/v1/gonum/floats"
)

// A Quantity is the parameter with the index Param or, if Func is set, a smooth
// function of all the parameters. Grad is optional, and so is the function's Domain.
type Quantity struct {
	Param  int
	Func   func(x []float64) float64
	Grad   func(dst, x []float64)
	Domain constraint.Domain
}

// At returns the quantity's value at x.
func (q Quantity) At(x []float64) float64 {
	if q.Func == nil {
		return x[q.Param]
	}
	return q.Func(x)
}

// Scale returns the domain without its ends, whose free coordinate is a log or a
// logit if it has any.
func (q Quantity) Scale() constraint.Domain {
	lo, _ := q.Domain.Lower()
	hi, _ := q.Domain.Upper()
	return constraint.Open(lo, hi)
}

// scaleAt returns the scale on which to move a function from a value: its own,
// unless the value is at an end of that.
func (q Quantity) scaleAt(value float64) constraint.Domain {
	if scale := q.Scale(); scale.Contains(value) {
		return scale
	}
	return constraint.Real
}

// HeldAt returns the equality that holds a function at a value.
func (q Quantity) HeldAt(value float64) constraint.Constraint {
	return q.heldOn(q.scaleAt(value), &value)
}

// heldOn returns the equality that holds a function at a value, which may change. It
// is stated in the scale's free coordinate, where a far tail is nearly straight.
func (q Quantity) heldOn(scale constraint.Domain, value *float64) constraint.Constraint {
	c := constraint.Constraint{Equality: true, Func: func(x []float64) float64 { return scale.ToFree(q.Func(x)) - scale.ToFree(*value) }}
	if q.Grad == nil {
		return c
	}
	c.Grad = func(dst, x []float64) {
		q.Grad(dst, x)
		if scale.Transformed() {
			slope, _ := scale.Slope(q.Func(x))
			floats.Scale(min(1/slope, math.MaxFloat64), dst)
		}
	}
	return c
}
