package benchmarks

import (
	"context"
	"fmt"

	"github.com/mle/mle"
	"github.com/mle/mle/objective"
	"github.com/mle/mle/search"
	"github.com/mle/mle/solver"
	"gonum.org/v1/gonum/optimize"
)

// The statuses of a cell. A fit may also give any other [mle.Status].
const (
	Converged    = "converged"
	NotConverged = "not_converged"
	Unsupported  = "unsupported" // the solver cannot take the problem
	Failed       = "failed"      // it returned an error
)

// A Solver is a way to fit a case. [Bare] makes one from a [solver.Solver].
type Solver struct {
	Name string
	// Fit returns estimates, if it has any, and its verdict on them. It calls
	// trace with the point after each iteration.
	Fit func(ctx context.Context, c Case, trace func(x []float64)) (estimates []float64, status string, err error)
}

// Solvers returns the default fit, each named solver run bare, and the baseline.
func Solvers() []Solver {
	all := []Solver{Default()}
	for _, name := range solver.Names() {
		s, _ := solver.Named(name) // Names lists only what Named accepts
		all = append(all, Bare(name, s))
	}
	return append(all, Baseline())
}

// Default returns [mle.Fit] at its defaults. It is given no start.
func Default() Solver {
	return Solver{"default", func(ctx context.Context, c Case, trace func([]float64)) ([]float64, string, error) {
		return fit(ctx, c, mle.Settings{}, trace)
	}}
}

// Bare returns the solver that runs s once from the case's start, with no search
// or rescaling. Its estimates are where s ends, and its status is the verifier's.
func Bare(name string, s solver.Solver) Solver {
	return Solver{name, func(ctx context.Context, c Case, trace func([]float64)) ([]float64, string, error) {
		bound, err := c.Model.Bind(c.Data)
		if err != nil {
			return nil, "", err
		}
		start := map[string]float64{}
		for j, name := range bound.Names {
			start[name] = c.Start[j]
		}
		return fit(ctx, c, mle.Settings{Solver: s, Start: start, Effort: search.Bare}, trace)
	}}
}

func fit(ctx context.Context, c Case, settings mle.Settings, trace func([]float64)) ([]float64, string, error) {
	settings.Trace = func(step solver.Step) { trace(step.X) }
	result, err := mle.Fit(ctx, c.Model, c.Data, &settings)
	if result == nil {
		return nil, "", err
	}
	return result.Estimates, result.Status.String(), nil
}

// Baseline returns gonum's [optimize.Minimize] at its defaults, from the case's
// start: L-BFGS given a score, and Nelder-Mead without. The function is +Inf
// outside the domains, and constraints are [Unsupported]. Nothing verifies the
// end point: it counts as converged if Minimize returns no error.
func Baseline() Solver {
	return Solver{"gonum", func(ctx context.Context, c Case, trace func([]float64)) ([]float64, string, error) {
		bound, err := c.Model.Bind(c.Data)
		if err != nil {
			return nil, "", err
		}
		if len(bound.Space.Constraints) > 0 {
			return nil, Unsupported, nil
		}
		nll, err := objective.New(ctx, bound, 1)
		if err != nil {
			return nil, "", err
		}
		problem := objective.Problem(nll)
		problem.Hess = nil
		if c.Model.Score == nil {
			problem.Grad = nil
		}
		result, err := optimize.Minimize(problem, c.Start, &optimize.Settings{Recorder: recorder(trace)}, nil)
		switch {
		case result == nil || ctx.Err() != nil:
			return nil, "", fmt.Errorf("optimize.Minimize: %w", err)
		case err != nil || result.Status.Early():
			return result.X, NotConverged, nil
		}
		return result.X, Converged, nil
	}}
}

// A recorder passes gonum's iterations to a trace.
type recorder func(x []float64)

func (recorder) Init() error { return nil }

func (r recorder) Record(at *optimize.Location, op optimize.Operation, _ *optimize.Stats) error {
	if op == optimize.MajorIteration {
		r(at.X)
	}
	return nil
}
