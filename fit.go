package mle

import (
	"context"
	"errors"

	"github.com/mle/mle/internal/infer"
	"github.com/mle/mle/internal/panics"
	"github.com/mle/mle/model"
	"github.com/mle/mle/objective"
	"github.com/mle/mle/search"
)

// Fit returns the maximum-likelihood fit of a model to data. Nil settings are
// the right ones for most fits.
//
// The error is nil only for a verified maximum. If it wraps [ErrNoMaximum],
// [ErrNotIdentified] or [ErrNotConverged], the result holds the best point
// found. With any other error, such as bad data or the end of ctx, the result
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
	bound, err := m.Bind(data.OnThreads(settings.Threads))
	if err != nil {
		return nil, err
	}
	return fitBound(ctx, m, bound, settings)
}

// fitBound is [Fit] for a model that is joined to its data already.
func fitBound(ctx context.Context, m model.Model, bound *model.Bound, settings *Settings) (result *Result, err error) {
	defer panics.Catch[*model.PanicError](&err)
	plan, err := settings.forSearch(bound)
	if err != nil {
		return nil, err
	}
	sandwich, err := settings.Covariance.isSandwich(bound.Rows)
	if err != nil {
		return nil, err
	}
	nll, err := objective.New(ctx, bound, settings.Threads)
	if err != nil {
		return nil, err
	}
	found, err := search.Minimize(ctx, nll, bound.Space, plan)
	if errors.Is(err, search.ErrImpossible) {
		return nil, explainImpossible(err, nll, bound, plainPoint(bound, plan))
	}
	if err != nil {
		return nil, err
	}
	// A wrong score is the cause of a failed status, so it is reported first.
	if !cutShort(found, plan) {
		if err := checkScore(nll, bound, found); err != nil {
			return nil, err
		}
	}
	plan.Trace = nil // the result keeps the plan
	top := &infer.Top{Bound: bound, Fixed: plan.Fixed, Found: found, NLL: nll, Threads: settings.Threads}
	if result, err = newResult(ctx, m, top, plan, sandwich); err != nil {
		return nil, err
	}
	return result, result.Err()
}

// cutShort reports whether a search ran out of evaluations.
func cutShort(found *search.Result, plan *search.Settings) bool {
	return found.Status == NotConverged && plan.MaxEvaluations > 0 && found.Evaluations.Total() >= plan.MaxEvaluations
}
