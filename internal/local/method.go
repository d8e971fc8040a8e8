package local

import (
	"math"
)

// A Goal tells a method when to stop.
type Goal struct {
	// Decrement is the value of gᵀH⁻¹g at which to stop. Noise and the
	// parameters' own ulps raise it.
	Decrement float64
	// Polish asks for a last step beyond that, and a Hessian that two
	// evaluations agree on.
	Polish     bool
	Iterations int
	// Warm says that the start is close to the minimum.
	Warm bool
	// Whitened says that the point's basis suits the function, so that quasi-Newton steps
	// need no Hessian to start from.
	Whitened bool
	// Unscaled runs a wrapped method once, in the problem's own units.
	Unscaled bool
	// Watch, if set, sees each iterate, and ends the run by returning false.
	// It may keep x, but must not look at the point that is moving.
	Watch func(x []float64, f float64) bool
}

// A Method moves a possible point downhill. It leaves the point feasible, or
// returns an error.
type Method func(p *Point, goal Goal) error

// A Solver is a public solver that is one of this package's methods.
type Solver interface{ Method() Method }

// Newton is a trust-region Newton method on the tangent space of the active
// constraints. The region is a ball in the previous iteration's whitened basis.
func Newton(p *Point, goal Goal) error { return descend(p, goal, 1) }

// Projection is Newton's method with BFGS updates in place of every Hessian.
func Projection(p *Point, goal Goal) error { return descend(p, goal, never) }

// Smooth is the cheapest route for a smooth function: a Hessian from
// differences costs about as much as half its dimension in gradients, and
// serves that many steps.
func Smooth(p *Point, goal Goal) error {
	switch k := len(p.free); {
	case p.byGradients() && goal.Warm:
		return descend(p, goal, max(k/2, leastPeriod))
	case p.costlyHessian():
		return descend(p, goal, k/2)
	}
	return Newton(p, goal)
}

const never = math.MaxInt

// Measure builds the model at the point, which it does not move.
func (p *Point) Measure(goal Goal) {
	if p.State == Unmeasured && p.Possible() {
		goal.Iterations, goal.Watch = 0, nil
		(&descent{Point: p, goal: goal, period: 1}).run()
	}
}
