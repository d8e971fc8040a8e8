package solver

import (
	"context"
	"fmt"
	"slices"

	"github.com/mle/mle/internal/local"
	"gonum.org/v1/gonum/optimize"
)

// Wrap returns a solver that accepts every space, given one that need only
// handle problems with none. s gets a problem in rescaled coordinates, with
// Grad and Hess set, and is run again from its end point for as long as that
// gains. Closed bounds are kept by projection, and constraints by [Lagrange].
//
// A nil s gives [Auto], and this package's solvers come back as they are.
// A fit wraps its solver itself.
func Wrap(s Solver) Solver {
	if s == nil {
		return Auto
	}
	if m, ok := s.(*method); ok {
		return m
	}
	name := fmt.Sprintf("%T", s)
	if named, ok := s.(fmt.Stringer); ok {
		name = named.String()
	}
	return &method{name, local.Wrap(func(f local.Flat) ([]float64, error) {
		ctx, enough := context.WithCancel(f.Ctx)
		defer enough()
		// The best point is kept here, since a cancelled solver need not return one.
		best, lowest := f.Start, f.Func(f.Start)
		result, err := s.Minimize(ctx, Problem{
			Func: func(z []float64) float64 {
				v := f.Func(z)
				if v < lowest {
					best, lowest = slices.Clone(z), v
				}
				return v
			},
			Grad: f.Grad,
			Hess: f.Hess,
			Trace: func(step Step) {
				if len(step.X) == len(f.Start) && !f.Iterate(step.X, step.F) {
					enough()
				}
			},
		}, slices.Clone(f.Start))
		switch {
		case ctx.Err() != nil:
			return best, nil
		case err != nil:
			return nil, fmt.Errorf("%s: %w", name, err)
		case result == nil || len(result.X) != len(f.Start):
			return nil, fmt.Errorf("%s returned no point of length %d", name, len(f.Start))
		}
		return result.X, nil
	})}
}

// Gonum returns a solver that runs one of gonum's methods. A method keeps state,
// so newMethod must return a fresh one each time.
func Gonum(name string, newMethod func() optimize.Method) Solver {
	return &method{name, local.Wrap(local.Gonum(newMethod))}
}
