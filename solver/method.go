package solver

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/local"
	"gonum.org/v1/gonum/mat"
)

// A method is a Solver that runs one of package local's methods. A search
// calls the method directly, and keeps what it learns from run to run. It is used
// by pointer, so that solvers are told apart by identity and never by name.
type method struct {
	name string
	run  local.Method
}

func (m *method) String() string       { return m.name }
func (m *method) Method() local.Method { return m.run }

const (
	// A method polishes far past the decrement at which its result counts as converged.
	polishedDecrement, convergedDecrement = 1e-13, 1e-8
	maxIterations                         = 5000   // only a method that is lost takes as many
	leastChange                           = 1e-290 // is the smallest whose reciprocal leaves room to work in
)

var errLimit = errors.New("evaluation limit")

func (m *method) Minimize(ctx context.Context, p Problem, start []float64) (*Result, error) {
	space, err := p.check(start)
	if err != nil {
		return nil, err
	}
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	result := new(Result)
	eval, exact := calculus.FromAxes(func(x []float64) float64 {
		if result.Evaluations == p.MaxEvaluations && p.MaxEvaluations > 0 {
			stop(errLimit)
		}
		if running.Err() != nil {
			return math.Inf(1)
		}
		result.Evaluations++
		return p.Func(x)
	}, p.Grad, p.Hess)
	problem := &local.Problem{Ctx: running, Eval: eval, Exact: exact, Space: space}
	x := slices.Clone(start)
	for j, d := range space.Domains {
		x[j] = d.Clamp(x[j])
	}
	point := local.NewPoint(problem, x)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if !point.Possible() {
		return nil, ErrImpossible
	}
	gain := 1.0
	if !p.Unscaled {
		gain = amplification(point)
		problem.Eval = func(dst *calculus.Jet, x []float64, basis *mat.Dense, order calculus.Order) {
			eval(dst, x, basis, order)
			dst.Scale(gain, order)
		}
		point.F *= gain
	}

	goal := local.Goal{Decrement: polishedDecrement, Polish: true, Iterations: maxIterations, Unscaled: p.Unscaled}
	if p.Trace != nil {
		goal.Watch = func(x []float64, f float64) bool {
			p.Trace(Step{X: slices.Clone(x), F: f / gain, Evaluations: result.Evaluations})
			return true
		}
	}
	err = m.run(point, goal)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil && running.Err() == nil {
		return nil, fmt.Errorf("solver: %w", err)
	}
	result.X, result.F, result.Iterations = point.X, point.F/gain, point.Iterations
	point.State = local.Unmeasured
	point.Measure(local.Goal{Decrement: convergedDecrement})
	result.Converged = point.State == local.Stationary && !point.Saddle() && running.Err() == nil
	_, result.Multipliers = point.Multipliers()
	for i := range result.Multipliers {
		result.Multipliers[i] /= gain
	}
	return result, nil
}

// check returns the problem's space, or what is wrong with the problem.
func (p Problem) check(start []float64) (*constraint.Space, error) {
	space := p.Space
	if space == nil {
		space = constraint.Vector(len(start), constraint.Real)
	}
	if p.Func == nil {
		return nil, errors.New("solver: the problem has no Func")
	}
	if len(start) != len(space.Domains) {
		return nil, fmt.Errorf("solver: the start has %d values, want %d", len(start), len(space.Domains))
	}
	if err := space.Check(); err != nil {
		return nil, fmt.Errorf("solver: %w", err)
	}
	for j, d := range space.Domains {
		if !d.Contains(d.Clamp(start[j])) {
			return nil, fmt.Errorf("solver: start[%d] is %v, want a value in %v", j, start[j], d)
		}
	}
	return space, nil
}

// amplification returns a power of two that makes the function change by about
// 1 or more near the point. The methods' tolerances are those of a
// log-likelihood, and would take a function that is tiny for a flat one.
func amplification(p *local.Point) float64 {
	change := 0.0
	for _, j := range p.Free() {
		du := make([]float64, len(p.X))
		du[j] = calculus.FirstLength
		if !p.Space.Domains[j].Transformed() {
			du[j] *= 1 + math.Abs(p.X[j])
		}
		for _, t := range []float64{1, -1} {
			if f := p.Value(p.Shifted(du, t)); f < math.Inf(1) {
				change = max(change, math.Abs(f-p.F))
			}
		}
		if change >= 1 {
			return 1
		}
	}
	if change < leastChange {
		return 1
	}
	return math.Exp2(math.Ceil(-math.Log2(change)))
}
