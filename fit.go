package mle

import (
	"context"
	"errors"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/infer"
	"github.com/mle/mle/internal/panics"
	"github.com/mle/mle/internal/problem"
	"github.com/mle/mle/model"
	"github.com/mle/mle/objective"
	"github.com/mle/mle/search"
)

// Fit returns the maximum-likelihood fit of a model to data. Nil settings are
// the right ones for most fits.
//
// The error is nil only for a verified maximum. If it wraps [ErrNoMaximum],
// [ErrNotIdentified] or [ErrNotConverged], the result holds the best point
// found. If ctx ends during the search, its error comes with the best point so far, as
// NotConverged, unless there is none yet. With any other error, such as bad data, the result
// is nil.
//
// The same input gives the same bits. Fit may be called concurrently, also with
// the same model and data.
func Fit(ctx context.Context, m model.Model, data *model.Data, settings *Settings) (_ *Result, err error) {
	if m == nil {
		return nil, errors.New("there is no model")
	}
	if settings == nil {
		settings = new(Settings)
	}
	defer panics.Catch[*model.PanicError](&err)
	p, err := problem.New(ctx, m, data, settings.Threads)
	if err != nil {
		return nil, err
	}
	return fitProblem(ctx, p, settings)
}

// FromObjective returns the model whose negative log-likelihood is an objective of your
// own. The objective holds its data, so pass nil data to [Fit] and to the result's methods.
//
// The result has intervals, profiles and tests of a null. If nll is an [objective.ByUnit],
// whose weights are taken as frequencies, it also has the sandwich and the bootstrap.
// Eval is called only inside the domains and blocks, by one goroutine at a time, with a Jet that
// is already reset. Exact derivatives are checked against differences.
func FromObjective(nll objective.Objective, params []model.Param, constraints ...constraint.Constraint) model.Model {
	return problem.FromObjective(nll, params, constraints)
}

// fitProblem is [Fit] for a model that is joined to its data already.
func fitProblem(ctx context.Context, p *problem.Problem, settings *Settings) (*Result, error) {
	result, err := maximize(ctx, p, settings)
	if result != nil {
		return result, err
	}
	// Only a search shows some models to be past what a database can sum.
	if p, err = p.Fetched(ctx, settings.Threads, err); err != nil {
		return nil, err
	}
	return maximize(ctx, p, settings)
}

func maximize(ctx context.Context, p *problem.Problem, settings *Settings) (result *Result, err error) {
	defer panics.Catch[*model.PanicError](&err)
	plan, err := settings.forSearch(p)
	if err != nil {
		return nil, err
	}
	sandwich, err := settings.Covariance.isSandwich(p.Data)
	if err != nil {
		return nil, err
	}
	nll, err := p.Objective(ctx, settings.Threads)
	if err != nil {
		return nil, err
	}
	found, err := infer.Search(ctx, nll, p.Space, plan)
	if errors.Is(err, search.ErrImpossible) {
		if start := p.RelaxedStart(ctx, plan); start != nil {
			again := *plan
			again.Starts = [][]float64{start}
			found, err = infer.Search(ctx, nll, p.Space, &again)
		}
	}
	if errors.Is(err, search.ErrImpossible) {
		return nil, p.ExplainImpossible(err, nll, plan)
	}
	plan.Trace, plan.Earlier = nil, nil // the result keeps the plan
	if err != nil && found != nil {
		return unfinished(ctx, p, plan, found, nll), err
	}
	if err != nil {
		return nil, err
	}
	// A wrong score is the cause of a failed status, so it is reported first.
	if !cutShort(found, plan) {
		if err := p.CheckDerivatives(nll, found); err != nil {
			return nil, err
		}
		p.NameRange(nll, found, plan.Fixed)
	}
	infer.Tidy(p, found)
	top := infer.NewTop(p, plan, found, nll, settings.Threads)
	if result, err = newResult(ctx, top, plan, sandwich); err != nil {
		return nil, err
	}
	return result, result.Err()
}

// unfinished returns the result of a search that ctx has ended.
func unfinished(ctx context.Context, p *problem.Problem, plan *search.Settings, found *search.Result, nll objective.Objective) *Result {
	result, _ := newResult(ctx, infer.NewTop(p, plan, found, nll, 1), plan, false) // only a sandwich can fail
	return result
}

// cutShort reports whether a search ran out of evaluations.
func cutShort(found *search.Result, plan *search.Settings) bool {
	return found.Status == NotConverged && plan.MaxEvaluations > 0 && found.Evaluations.Total() >= plan.MaxEvaluations
}
