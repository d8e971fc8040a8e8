package infer

import (
	"context"
	"slices"

	"github.com/mle/mle/internal/panics"
	"github.com/mle/mle/internal/problem"
	"github.com/mle/mle/model"
	"github.com/mle/mle/objective"
	"github.com/mle/mle/search"
	"gonum.org/v1/gonum/floats"
)

// A Top is the best point that a search found for a problem. Nothing changes it: what
// leads to another point or covariance returns another Top.
type Top struct {
	problem       *problem.Problem
	plan          search.Settings
	found         *search.Result // its Root sets the standard errors and Wald intervals
	observed      *search.Result // found with the observed covariance, or nil if that is its own
	nll           objective.Objective
	threads       int
	sandwichCalls objective.Calls // what the covariance cost, if it is a sandwich
}

// NewTop returns the top that a search found with the given plan. Nll is the problem's
// objective on that many threads. A problem without data has none, and its top gives
// only standard errors and Wald intervals.
func NewTop(p *problem.Problem, plan *search.Settings, found *search.Result, nll objective.Objective, threads int) *Top {
	return &Top{problem: p, plan: *plan, found: found, nll: nll, threads: threads}
}

// Problem returns what was maximised, and Found the maximum. Neither may be changed.
func (t *Top) Problem() *problem.Problem { return t.problem }
func (t *Top) Found() *search.Result     { return t.found }

// replan returns the settings of a further search from the given starts: the default
// search, with all that the first one knew of the problem.
func (t *Top) replan(starts [][]float64) *search.Settings {
	plan := t.plan
	plan.Starts, plan.Effort = starts, search.Default
	plan.Solver, plan.MaxEvaluations, plan.Trace = nil, 0, nil
	plan.Branch = t.found.X
	return &plan
}

// Climb returns the top that the default search finds from the given starts.
func (t *Top) Climb(ctx context.Context, starts ...[]float64) (_ *Top, err error) {
	defer panics.Catch[*model.PanicError](&err)
	plan := t.replan(starts)
	plan.Solver = t.plan.Solver // it is to produce the reported point
	found, err := Search(ctx, t.nll, t.problem.Space, plan)
	if err != nil {
		return nil, err
	}
	Tidy(t.problem, found)
	return NewTop(t.problem, &t.plan, found, t.nll, t.threads), nil
}

// Survey returns the same top, with what a new search finds near it.
func (t *Top) Survey(ctx context.Context) (*Top, error) {
	starts := [][]float64{t.found.X}
	for _, other := range t.found.Others {
		starts = append(starts, other.X)
	}
	again, err := t.Climb(ctx, append(starts, t.problem.Hints.Starts...)...)
	if err != nil {
		return nil, err
	}
	if t.found.Levels != nil { // a file has only their variances
		return again, nil
	}
	found := *t.found
	found.Rugged, found.Near, found.Others = again.found.Rugged, again.found.Near, again.found.Others
	return NewTop(t.problem, &t.plan, &found, t.nll, t.threads), nil
}

// Tidy states a search's maxima in the problem's usual way, and drops the twins that are
// then the same as an earlier one.
func Tidy(p *problem.Problem, found *search.Result) {
	const sameDigits = 1e-4
	p.Tidy(found.X)
	pin(p.Space, found)
	kept := [][]float64{found.X}
	found.Others = slices.DeleteFunc(found.Others, func(m search.Maximum) bool {
		before := slices.Clone(m.X)
		p.Tidy(m.X)
		same := func(x []float64) bool { return floats.EqualApprox(x, m.X, sameDigits) }
		again := m.Twin && !slices.Equal(before, m.X) && slices.ContainsFunc(kept, same)
		kept = append(kept, m.X)
		return again
	})
}

// Evaluations completes the search's counts with the passes that were really made.
func (t *Top) Evaluations() search.Evaluations {
	counts, calls := t.found.Evaluations, t.nll.(objective.Counted).Calls()
	counts.Other = max(0, calls.Values-counts.Total()) + t.sandwichCalls.Values
	counts.Gradients = calls.Gradients + t.sandwichCalls.Gradients
	return counts
}

// A Quantity is a parameter, or a function of them all, with its range.
type Quantity = search.Quantity

// Parameter returns the parameter with the given index as a quantity.
func (t *Top) Parameter(i int) Quantity {
	return Quantity{Param: i, Domain: t.problem.Space.Domains[i]}
}
