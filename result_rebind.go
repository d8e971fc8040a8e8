package mle

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mle/mle/internal/infer"
	"github.com/mle/mle/internal/panics"
	"github.com/mle/mle/internal/problem"
	"github.com/mle/mle/model"
	"github.com/mle/mle/objective"
)

// ErrOtherData is wrapped by the error for data that a result was not fitted to.
var ErrOtherData = errors.New("these are not the data that were fitted")

// top joins a verified maximum to its data again, and checks that they still
// give the same log-likelihood. Its covariance is the observed one.
func (r *Result) top(ctx context.Context, data *model.Data, threads int) (_ *infer.Top, err error) {
	if err := r.Err(); err != nil {
		return nil, err
	}
	if err := checkThreads(threads); err != nil {
		return nil, err
	}
	defer panics.Catch[*model.PanicError](&err)
	p, err := problem.New(r.Model(), data, threads)
	if err != nil {
		return nil, err
	}
	if !slices.Equal(p.Names, r.Names) {
		return nil, fmt.Errorf("%w: they give other parameters", ErrOtherData)
	}
	if p.Data.Rows != r.Rows {
		return nil, fmt.Errorf("%w: they have %d rows, not %d", ErrOtherData, p.Data.Rows, r.Rows)
	}
	nll, err := p.Objective(ctx, threads)
	if err != nil {
		return nil, err
	}
	var jet objective.Jet
	if err := nll.Eval(&jet, r.found.X, nil, objective.Value); err != nil {
		return nil, err
	}
	if !(math.Abs(jet.F-r.found.F) <= 1e-9+1e-12*math.Abs(r.found.F)+10*jet.Noise) || !finite(jet.F) {
		return nil, fmt.Errorf("%w: their log-likelihood is %v, not %v", ErrOtherData, -jet.F, r.LogLik)
	}
	return infer.NewTop(p, r.plan, r.found, nll, threads), nil
}
