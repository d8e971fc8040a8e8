package search

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/local"
	"github.com/mle/mle/internal/starts"
	"github.com/mle/mle/objective"
	"github.com/mle/mle/solver"
	"gonum.org/v1/gonum/mat"
)

// Minimize searches space for the minimum of obj. Nil settings are the
// defaults. A status other than Converged is not an error. The error is the
// objective's or the context's, or wraps [ErrImpossible] or
// [solver.ErrInfeasible]. With the context's error comes the best point so far, if there
// is one. Its F is NaN if the search had not yet come to all the units.
func Minimize(ctx context.Context, obj objective.Objective, space *constraint.Space, settings *Settings) (res *Result, err error) {
	r, err := newRun(ctx, obj, space, settings)
	if err != nil {
		return nil, err
	}
	defer r.stop(nil)
	if factor := r.reweigh(); factor != 1 {
		defer func() { res.restate(factor) }()
	}
	s := r.searchInStages()
	switch cause := context.Cause(r.ctx); {
	case errors.Is(cause, errLimit):
		return s.cutShort()
	case cause != nil && ctx.Err() != nil && (errors.Is(cause, ctx.Err()) || errors.Is(cause, context.Cause(ctx))):
		return s.interrupted(cause), cause
	case cause != nil:
		return nil, cause
	case s.winner == nil && s.infeasible != nil:
		return nil, s.infeasible
	case s.winner == nil:
		return nil, ErrImpossible
	}
	res = s.result()
	if !r.hasRipple(res) {
		return res, nil
	}
	again := r.Settings
	again.Starts, again.Earlier = slices.Insert(slices.Clone(r.Starts), 0, res.X), nil
	if again.MaxEvaluations > 0 {
		again.MaxEvaluations = max(1, again.MaxEvaluations-r.counts.Total())
	}
	if res, err = Minimize(ctx, valuesOnly{r.obj}, space, &again); res != nil {
		res.Evaluations.Search += r.counts.Total()
	}
	return res, err
}

// A run is one search.
type run struct {
	Settings
	ctx  context.Context
	stop context.CancelCauseFunc

	obj      objective.Objective
	declared *constraint.Space
	space    *constraint.Space // with the fixed parameters pinned
	method   local.Method
	auto     bool // no solver was named, so a direct search may finish
	concave  bool // the objective has proved that any maximum is the highest
	rng      *rand.Rand
	columns  []starts.Column
	// userStart is the user's start, completed. userStrayed says that on the first sample
	// it led elsewhere than to the winner.
	userStart   []float64
	userStrayed bool
	everRugged  bool // on some sample
	allRows     int
	compared    []comparison

	counts Evaluations
	payer  *int // the count that evaluations go to
}

var errLimit = errors.New("evaluation limit")

func newRun(ctx context.Context, obj objective.Objective, space *constraint.Space, settings *Settings) (*run, error) {
	// The default is not local.Auto: verifying decides when to search directly.
	r := &run{obj: obj, declared: space, method: local.SmoothFromAnywhere, auto: true}
	if settings != nil {
		r.Settings = *settings
	}
	if err := space.Check(); err != nil {
		return nil, err
	}
	p := len(space.Domains)
	for _, start := range r.Starts {
		if len(start) != p {
			return nil, fmt.Errorf("a start has %d values, want %d", len(start), p)
		}
	}
	if r.Branch != nil && len(r.Branch) != p {
		return nil, fmt.Errorf("the branch has %d values, want %d", len(r.Branch), p)
	}
	r.Names = slices.Clip(r.Names)
	for j := len(r.Names); j < p; j++ {
		r.Names = append(r.Names, fmt.Sprint("parameter ", j+1))
	}
	pinned := *space
	pinned.Domains = slices.Clone(space.Domains)
	for j, v := range r.Fixed {
		if j < 0 || j >= p {
			return nil, fmt.Errorf("cannot fix parameter number %d of %d", j+1, p)
		}
		if !space.Domains[j].Contains(v) {
			return nil, fmt.Errorf("%s is fixed at %v, want a value in %v", r.Names[j], v, space.Domains[j])
		}
		pinned.Domains[j] = constraint.Closed(v, v)
	}
	if s := solver.Wrap(r.Solver); s != solver.Auto {
		r.method, r.auto = s.(local.Solver).Method(), false
	}
	if shaped, ok := obj.(objective.Shaped); ok {
		r.concave = shaped.Concave()
	}
	r.space, r.payer = &pinned, &r.counts.Search
	const stream = 0x6d6c65 // "mle"
	r.rng = rand.New(rand.NewPCG(r.Seed, stream))
	r.columns = starts.Columns(r.Samples)
	r.ctx, r.stop = context.WithCancelCause(ctx)
	return r, nil
}

func (r *run) stopped() bool { return r.ctx.Err() != nil }

// bill sends evaluations to count until the returned function is called.
func (r *run) bill(count *int) (restore func()) {
	before := r.payer
	r.payer = count
	return func() { r.payer = before }
}

// spend makes one counted call of the objective, and reports whether it was
// made. An error or the limit stops the run.
func (r *run) spend(call func() error) bool {
	if r.MaxEvaluations > 0 && r.counts.Total() >= r.MaxEvaluations {
		r.stop(errLimit)
	}
	if r.stopped() {
		return false
	}
	*r.payer++
	if err := call(); err != nil {
		r.stop(err)
		return false
	}
	return true
}

// problem returns obj as a problem whose evaluations are counted.
func (r *run) problem(obj objective.Objective) *local.Problem {
	return &local.Problem{Ctx: r.ctx, Exact: obj.Exact(), Space: r.space,
		Eval: func(dst *calculus.Jet, x []float64, basis *mat.Dense, order calculus.Order) {
			if !r.spend(func() error { return obj.Eval(dst, x, basis, order) }) || dst.F-dst.F != 0 { // NaN or infinite
				dst.F = math.Inf(1)
			}
		}}
}

// solve runs the solver from p. An error other than infeasibility stops the run.
func (r *run) solve(p *local.Point, goal local.Goal) error {
	defer r.bill(&r.counts.Solver)()
	goal.Unscaled = r.Effort == Bare
	err := r.method(p, r.traced(goal))
	if err != nil && !errors.Is(err, solver.ErrInfeasible) {
		r.stop(err)
	}
	return err
}

// traced returns the goal with the settings' trace added.
func (r *run) traced(goal local.Goal) local.Goal {
	if watch := goal.Watch; r.Trace != nil {
		goal.Watch = func(x []float64, f float64) bool {
			r.Trace(solver.Step{X: slices.Clone(x), F: f, Evaluations: r.counts.Total()})
			return watch == nil || watch(x, f)
		}
	}
	return goal
}
