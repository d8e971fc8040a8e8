package local

import (
	"math"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/calculus"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Lagrange returns the augmented Lagrangian method (Hestenes, Powell and
// Rockafellar) round an inner method that handles bounds. Newton's method on
// the tangent space, which solves the KKT equations, finishes. An Unscaled run
// measures the inner method, so its end point is only made feasible.
func Lagrange(inner Method) Method {
	return func(p *Point, goal Goal) error {
		if len(p.Space.Constraints) == 0 {
			return inner(p, goal)
		}
		if len(p.free) > 0 && p.Possible() {
			if err := augment(p, inner, goal); err != nil {
				return err
			}
		}
		if goal.Unscaled {
			return p.Restore()
		}
		return Newton(p, goal)
	}
}

// An augmented is a problem with its constraints moved into the function.
type augmented struct {
	original    *Problem
	multipliers []float64
	penalties   []float64
}

// pull returns the derivative of constraint i's term at the value v.
func (a *augmented) pull(i int, v float64) float64 {
	pull := a.multipliers[i] + a.penalties[i]*v
	if !a.original.Space.Constraints[i].Equality {
		return max(pull, 0)
	}
	return pull
}

func (a *augmented) eval(dst *calculus.Jet, x []float64, basis *mat.Dense, order calculus.Order) {
	a.original.Eval(dst, x, basis, order)
	for i, c := range a.original.Space.Constraints {
		v := c.Func(x)
		pull, multiplier := a.pull(i, v), a.multipliers[i]
		term := -multiplier * multiplier / (2 * a.penalties[i])
		if pull != 0 {
			term = v * (multiplier + pull) / 2
		}
		dst.F += term
		if dst.F-dst.F != 0 {
			dst.F = math.Inf(1)
			return
		}
		dst.Noise += calculus.Epsilon * math.Abs(term)
		if order == calculus.Value || pull == 0 && !c.Equality {
			continue
		}
		jet := alongStraight(c, x, basis, order)
		floats.AddScaled(dst.Grad, pull, jet.Grad)
		if order == calculus.Hessian {
			jet.Hess.ScaleSym(pull, jet.Hess)
			dst.Hess.AddSym(dst.Hess, jet.Hess)
			calculus.AddOuter(dst.Hess, a.penalties[i], jet.Grad)
		}
	}
}

// alongStraight returns the derivatives of c along the columns of basis, in the
// declared parameters.
func alongStraight(c constraint.Constraint, x []float64, basis *mat.Dense, order calculus.Order) *calculus.Jet {
	f, exact := calculus.FromAxes(c.Func, c.Grad, nil)
	var jet calculus.Jet
	f(&jet, x, basis, exact)
	jet.Noise = anyCurvature
	s := calculus.Straight(f, exact, x, basis)
	s.Step = calculus.LeastStep
	_, k := basis.Dims()
	s.Derive(&jet, k, order)
	return &jet
}

// augment moves p close to a constrained minimum.
func augment(p *Point, inner Method, goal Goal) error {
	constraints := p.Space.Constraints
	a := &augmented{original: p.Problem, multipliers: make([]float64, len(constraints)), penalties: make([]float64, len(constraints))}
	space := *p.Space
	space.Constraints = nil
	problem := &Problem{Ctx: p.Ctx, Eval: a.eval, Exact: p.Exact, Space: &space}

	// A constraint's unit is its change over a unit step, or its violation if
	// that is flat, so that the penalty starts a little stiffer than the function.
	p.scale()
	units := make([]float64, len(constraints))
	for i, c := range constraints {
		jet := p.deriveConstraint(c, p.X, calculus.Hessian)
		units[i] = calculus.Length(jet.Grad) + mat.Norm(jet.Hess, 2)
		if !(units[i] > 0) {
			units[i] = 1
		}
		a.penalties[i] = penaltyFactor / (units[i] * units[i])
	}
	q, previous := p.On(problem, 1), math.Inf(1)
	innerGoal := Goal{Decrement: nearlyFeasible * nearlyFeasible, Iterations: min(goal.Iterations, roundIterations), Unscaled: goal.Unscaled}
	closeEnough := nearlyFeasible
	if goal.Unscaled { // nothing finishes, so the rounds must go all the way
		innerGoal.Decrement, closeEnough = goal.Decrement, math.Sqrt(goal.Decrement)
	}
	if goal.Watch != nil {
		innerGoal.Watch = func(x []float64, _ float64) bool { return goal.Watch(x, p.Value(x)) }
	}
	for round := 0; round <= maxRounds/2+1 && q.Possible() && !p.stopped(); round++ {
		next := q.Clone()
		if err := inner(next, innerGoal); err != nil {
			return err
		}
		distance := 0.0
		pulls := make([]float64, len(constraints))
		for i, c := range constraints {
			pulls[i] = a.pull(i, c.Func(next.X))
			distance = max(distance, math.Abs(pulls[i]-a.multipliers[i])/a.penalties[i]/units[i])
		}
		// Too soft a penalty lets the function run away from the constraints.
		if ranAway := next.State == Unresolved || !(distance < runaway); !ranAway || round > maxRounds/3 {
			q, a.multipliers = next, pulls
			if distance < closeEnough {
				break
			}
		}
		if !(distance < previous/leastProgress) || round == 0 {
			floats.Scale(penaltyFactor, a.penalties)
		}
		q, previous = q.On(problem, 1), distance
	}
	p.MoveTo(q.X)
	p.Rescale()
	p.Iterations = q.Iterations
	return nil
}
