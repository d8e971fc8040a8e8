package solvertest

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/solver"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

var checks = []check{
	{"bowl", func(t *trial) error { return t.reaches(t.solver, bowl(), bowlStart, bowlMinimum) }},
	{"start at the minimum", func(t *trial) error { return t.reaches(t.solver, bowl(), bowlMinimum, bowlMinimum) }},
	{"infinite values", func(t *trial) error { return t.reaches(t.solver, cliff(math.Inf(1)), []float64{0.5}, []float64{0.05}) }},
	{"NaN values", func(t *trial) error { return t.reaches(t.solver, cliff(math.NaN()), []float64{0.5}, []float64{0.05}) }},
	{"honest verdict", honestVerdict},
	{"repeatable", repeatable},
	{"trace", trace},
	{"cancellation", cancellation},
	{"wrapped/bad scales", badScales},
	{"wrapped/bounds", bounds},
	{"wrapped/simplex", simplex},
	{"wrapped/evaluation limit", evaluationLimit},
}

// tolerance is the relative error allowed in a minimum's place.
const tolerance = 1e-3

var bowlStart, bowlMinimum = []float64{-2, 4}, []float64{1, 2}

func bowl() solver.Problem {
	return solver.Problem{
		Func: func(x []float64) float64 { u, v := x[0]-1, x[1]-2; return 3 + u*u + u*v + 2*v*v },
		Grad: func(dst, x []float64) { u, v := x[0]-1, x[1]-2; dst[0], dst[1] = 2*u+v, u+4*v },
		Hess: func(dst *mat.SymDense, _ []float64) { dst.CopySym(mat.NewSymDense(2, []float64{2, 1, 1, 4})) },
	}
}

// cliff has its minimum at 0.05, and the given value from 0 down, where a full
// gradient step or Newton step from 0.5 lands.
func cliff(impossible float64) solver.Problem {
	return solver.Problem{
		Func: func(x []float64) float64 {
			if x[0] <= 0 {
				return impossible
			}
			return 20*x[0] - math.Log(x[0])
		},
		Grad: func(dst, x []float64) { dst[0] = 20 - 1/x[0] },
		Hess: func(dst *mat.SymDense, x []float64) { dst.SetSym(0, 0, 1/(x[0]*x[0])) },
	}
}

// minimize runs s, and checks what holds of every run.
func (t *trial) minimize(ctx context.Context, s solver.Solver, p solver.Problem, start []float64) (*solver.Result, error) {
	f := p.Func
	p.Func = func(x []float64) float64 {
		if t.calls.Add(1) > callLimit {
			t.end(fmt.Errorf("the solver did not stop in %d evaluations", callLimit))
		}
		if p.Space != nil && !p.Space.Contains(x) {
			t.end(fmt.Errorf("the function was called at %v, outside its space", x))
		}
		return f(x)
	}
	given := slices.Clone(start)
	r, err := s.Minimize(ctx, p, given)
	switch {
	case !slices.Equal(given, start):
		return nil, fmt.Errorf("the start was changed from %v to %v", start, given)
	case err != nil:
		return nil, fmt.Errorf("the solver returned an error: %w", err)
	case r == nil || len(r.X) != len(start):
		return nil, fmt.Errorf("the result has no point of length %d", len(start))
	case !sameValue(r.F, f(r.X)):
		return nil, fmt.Errorf("the result's F is %v, but the function at its X is %v", r.F, f(r.X))
	case p.Space == nil && r.F > f(start):
		return nil, fmt.Errorf("the result's F is %v, above the start's %v", r.F, f(start))
	}
	return r, nil
}

func sameValue(got, want float64) bool { return math.Abs(got-want) <= 1e-9*(1+math.Abs(want)) }

// reaches checks that s ends near want, and exactly on its zeros, which are bounds.
func (t *trial) reaches(s solver.Solver, p solver.Problem, start, want []float64) error {
	r, err := t.minimize(t.ctx, s, p, start)
	if err != nil {
		return err
	}
	for j := range want {
		if !(math.Abs(r.X[j]-want[j]) <= tolerance*math.Abs(want[j])) {
			return fmt.Errorf("from %v the solver ended at %v, want %v", start, r.X, want)
		}
	}
	return nil
}

// honestVerdict slopes down to an edge, so no point is a minimum.
func honestVerdict(t *trial) error {
	p := solver.Problem{
		Func: func(x []float64) float64 {
			if x[0] <= 0 {
				return math.Inf(1)
			}
			return x[0] + x[0]*x[0]/2
		},
		Grad: func(dst, x []float64) { dst[0] = 1 + x[0] },
		Hess: func(dst *mat.SymDense, _ []float64) { dst.SetSym(0, 0, 1) },
	}
	r, err := t.minimize(t.ctx, t.solver, p, []float64{3})
	if err == nil && r.Converged {
		return fmt.Errorf("the result claims a minimum at %v, where the slope is %v", r.X, 1+r.X[0])
	}
	return err
}

func repeatable(t *trial) error {
	first, err := t.minimize(t.ctx, t.solver, bowl(), bowlStart)
	if err != nil {
		return err
	}
	calls := t.calls.Swap(0)
	second, err := t.minimize(t.ctx, t.solver, bowl(), bowlStart)
	if err == nil && (!floats.Same(first.X, second.X) || calls != t.calls.Load()) {
		return fmt.Errorf("one run ended at %v after %d evaluations, and the same run again at %v after %d",
			first.X, calls, second.X, t.calls.Load())
	}
	return err
}

func trace(t *trial) error {
	p, steps := bowl(), 0
	p.Trace = func(step solver.Step) {
		steps++
		if len(step.X) != len(bowlStart) || !sameValue(step.F, p.Func(step.X)) {
			t.end(fmt.Errorf("step %d has F = %v, which is not the function at its X, %v", steps, step.F, step.X))
		}
	}
	_, err := t.minimize(t.ctx, t.solver, p, bowlStart)
	if err == nil && steps == 0 {
		return errors.New("the problem's Trace was never called")
	}
	return err
}

// cancellation ends the context during the first evaluation.
func cancellation(t *trial) error {
	const soon = 200 // evaluations
	ctx, cancel := context.WithCancel(t.ctx)
	defer cancel()
	var calls atomic.Int64
	p := bowl()
	p.Func = func(x []float64) float64 {
		cancel()
		if calls.Add(1) > soon {
			t.end(fmt.Errorf("the solver went on for %d evaluations after its context ended", soon))
		}
		return bowl().Func(x)
	}
	if _, err := t.solver.Minimize(ctx, p, slices.Clone(bowlStart)); !errors.Is(err, context.Canceled) {
		return fmt.Errorf("the error is %v, want the context's", err)
	}
	return nil
}

func badScales(t *trial) error {
	p := solver.Problem{Func: func(x []float64) float64 { return bowl().Func([]float64{x[0] * 1e6, x[1] / 1e6}) }}
	return t.reaches(solver.Wrap(t.solver), p, []float64{-2e-6, 4e6}, []float64{1e-6, 2e6})
}

func bounds(t *trial) error {
	p := bowl()
	p.Space = constraint.Box(constraint.AtMost(0), constraint.Positive)
	return t.reaches(solver.Wrap(t.solver), p, bowlStart, []float64{0, 2.25})
}

// simplex is a multinomial with counts 6, 2 and 0, from an infeasible start.
func simplex(t *trial) error {
	p := solver.Problem{
		Func:  func(w []float64) float64 { return -6*math.Log(w[0]) - 2*math.Log(w[1]) },
		Space: constraint.Simplex(3),
	}
	return t.reaches(solver.Wrap(t.solver), p, []float64{0.5, 0.5, 0.5}, []float64{0.75, 0.25, 0})
}

func evaluationLimit(t *trial) error {
	p := solver.Problem{Func: bowl().Func, MaxEvaluations: 10}
	_, err := t.minimize(t.ctx, solver.Wrap(t.solver), p, bowlStart)
	if calls := t.calls.Load(); err == nil && calls > int64(p.MaxEvaluations) {
		return fmt.Errorf("the function was called %d times, past the limit of %d", calls, p.MaxEvaluations)
	}
	return err
}
