package infer

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/remote"
	"github.com/mle/mle/objective"
	"github.com/mle/mle/search"
	"github.com/mle/mle/solver"
)

// mostDense parameters can be searched with a dense Hessian, if slowly.
const mostDense = 2000

// Search is [search.Minimize], but where a factor has many levels it searches only the other
// parameters. The objective maximises over the levels, and each is then checked on its own rows.
func Search(ctx context.Context, nll objective.Objective, space *constraint.Space, plan *search.Settings) (*search.Result, error) {
	if summed, ok := nll.(*remote.Objective); ok {
		return summed.Search(ctx, space, plan)
	}
	base := slices.Repeat([]float64{math.NaN()}, len(space.Domains))
	if len(plan.Starts) > 0 {
		base = plan.Starts[0]
	}
	r := newReduction(nll, space, base, fixedOf(plan))
	small := len(space.Domains) <= mostDense
	if r == nil && len(space.Domains) > 2*mostDense {
		return nil, fmt.Errorf("the model has %d parameters, past the limit of %d for a search that sees them all", len(space.Domains), 2*mostDense)
	}
	// A named solver is owed the whole problem, and a kink in the levels stops Newton's method.
	if r == nil || small && (solver.Wrap(plan.Solver) != solver.Auto || plan.Effort == search.Bare) {
		return search.Minimize(ctx, nll, space, plan)
	}
	found, err := r.search(ctx, nll, space, plan)
	if small && (errors.Is(err, search.ErrImpossible) || err == nil && found.Status == search.NotConverged && plan.MaxEvaluations == 0) {
		return search.Minimize(ctx, nll, space, plan)
	}
	return found, err
}

// foundNoPoint reports whether a search failed because no point is possible or meets the constraints.
func foundNoPoint(err error) bool {
	return errors.Is(err, search.ErrImpossible) || errors.Is(err, solver.ErrInfeasible)
}
