// Package solver minimises a function over a [constraint.Space]. It knows
// nothing of data or statistics, and works alone on any function.
//
// Every solver here accepts every space: open bounds are transformed away,
// closed ones kept by projection, and constraints met by [Lagrange] where the
// method has no way of its own. To plug in your own method, implement [Solver]
// for problems with no space at all, and let [Wrap] do the rest; package
// solvertest checks it. [Gonum] adapts any of gonum's methods.
//
// A solver is local: it goes downhill from its start.
package solver

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/local"
	"gonum.org/v1/gonum/mat"
)

// A Solver finds a local minimum.
type Solver interface {
	// Minimize returns the best point that it finds from start, which it does
	// not change. Stopping short of a minimum is not an error. When ctx ends,
	// it returns soon, with the context's error.
	Minimize(ctx context.Context, p Problem, start []float64) (*Result, error)
}

// A Problem is a function to minimise.
type Problem struct {
	// Func is +Inf or NaN at an impossible point. It is never called outside
	// the domains and regions of Space.
	Func func(x []float64) float64
	// Grad and Hess are optional; differences stand in for them. Both are set
	// in a problem that [Wrap] hands on.
	Grad func(dst, x []float64)
	Hess func(dst *mat.SymDense, x []float64)
	// Space is nil if x is unrestricted.
	Space *constraint.Space
	// Trace, if set, is to be called after each iteration.
	Trace func(Step)
	// MaxEvaluations, if above 0, limits the calls of Func.
	MaxEvaluations int
	// Unscaled runs a method once in the problem's own units, to compare it
	// with others, and takes no finishing step for it. By default it is rescaled
	// and restarted as needed. Newton, Projection and Auto rescale as part of
	// their method.
	Unscaled bool
}

// A Step is the state after one iteration.
type Step struct {
	X           []float64
	F           float64
	Evaluations int // of the function, so far
}

// A Result is where a solver stopped.
type Result struct {
	X []float64
	F float64
	// Converged reports that the first- and second-order conditions for a
	// minimum were measured to hold at X, so it is false at a kink.
	Converged bool
	// Multipliers has one entry for each of the space's constraints; see
	// [constraint.Constraint] for their sign.
	Multipliers []float64
	Iterations  int
	Evaluations int
}

// ErrInfeasible is wrapped by the error for constraints that cannot be met.
var ErrInfeasible = local.ErrInfeasible

// ErrImpossible is the error for a start at which the function is not finite.
var ErrImpossible = errors.New("solver: the function is not finite at the start")

// The solvers.
var (
	// Auto is Newton's method, with quasi-Newton steps between Hessians that
	// are costly, and a direct search where it meets a kink or an edge.
	Auto Solver = &method{"auto", local.Auto}
	// Newton is a trust-region Newton method. It keeps to the feasible set,
	// stepping on the tangent space of the active constraints.
	Newton Solver = &method{"newton", local.Newton}
	// Projection is a projected quasi-Newton method: it uses only gradients,
	// and projects each step onto the feasible set.
	Projection Solver = &method{"projection", local.Projection}
	// BFGS is gonum's BFGS.
	BFGS Solver = &method{"bfgs", local.Wrap(local.BFGS)}
	// LBFGS is gonum's limited-memory BFGS.
	LBFGS Solver = &method{"lbfgs", local.Wrap(local.LBFGS)}
	// NelderMead is gonum's simplex search, restarted until it gains no more.
	NelderMead Solver = &method{"nelder-mead", local.Wrap(local.NelderMead)}
)

// Lagrange returns the augmented Lagrangian method: inner minimises a series
// of problems that have only bounds, and Newton's method on the KKT equations
// finishes, except in an Unscaled run. A nil inner is [Auto]. The start may be
// infeasible.
func Lagrange(inner Solver) Solver {
	return &method{"lagrange", local.Lagrange(Wrap(inner).(local.Solver).Method())}
}

func named() []Solver {
	return []Solver{Auto, Newton, BFGS, LBFGS, NelderMead, Projection, Lagrange(Auto)}
}

// Names lists the names that [Named] accepts.
func Names() []string {
	var names []string
	for _, s := range named() {
		names = append(names, fmt.Sprint(s))
	}
	return names
}

// Named returns the solver with the given name, which is also how it prints.
func Named(name string) (Solver, error) {
	for _, s := range named() {
		if fmt.Sprint(s) == name {
			return s, nil
		}
	}
	return nil, fmt.Errorf("solver: no solver is called %q, want one of %s", name, strings.Join(Names(), ", "))
}
