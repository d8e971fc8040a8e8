package mle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/infer"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/panics"
	"github.com/mle/mle/internal/problem"
	"github.com/mle/mle/model"
	"github.com/mle/mle/objective"
	"github.com/mle/mle/search"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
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
	p, err := problem.New(m, data, settings.Threads)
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
// Eval is called only inside the domains, by one goroutine at a time, with a Jet that
// is already reset. Exact derivatives are checked against differences.
func FromObjective(nll objective.Objective, params []model.Param, constraints ...constraint.Constraint) model.Model {
	return problem.FromObjective(nll, params, constraints)
}

// fitProblem is [Fit] for a model that is joined to its data already.
func fitProblem(ctx context.Context, p *problem.Problem, settings *Settings) (result *Result, err error) {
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
	found, err := search.Minimize(ctx, nll, p.Space, plan)
	if errors.Is(err, search.ErrImpossible) {
		return nil, explainImpossible(err, nll, p, plainPoint(p, plan))
	}
	if err != nil {
		return nil, err
	}
	// A wrong score is the cause of a failed status, so it is reported first.
	if !cutShort(found, plan) {
		if err := checkScore(nll, p, found); err != nil {
			return nil, err
		}
	}
	plan.Trace = nil // the result keeps the plan
	p.Tidy(found.X)
	top := infer.NewTop(p, plan, found, nll, settings.Threads)
	if result, err = newResult(ctx, top, plan, sandwich); err != nil {
		return nil, err
	}
	return result, result.Err()
}

// cutShort reports whether a search ran out of evaluations.
func cutShort(found *search.Result, plan *search.Settings) bool {
	return found.Status == NotConverged && plan.MaxEvaluations > 0 && found.Evaluations.Total() >= plan.MaxEvaluations
}

// scoreRows rows are enough to check a score that has led to a maximum, and
// cost little beside a large fit.
const scoreRows = 4096

// checkScore checks derivatives that the user supplied.
func checkScore(nll objective.Objective, p *problem.Problem, found *search.Result) error {
	if !p.UserGradient || nll.Exact() < objective.Gradient {
		return nil
	}
	if units, ok := nll.(objective.ByUnit); ok && units.Units() > scoreRows && found.Status == Converged {
		nll = units.Select(numeric.Spread(units.Units(), scoreRows), nil, 1)
	}
	if err := objective.CheckScore(nll, p.Names, found.X); err != nil || found.Root == nil || nll.Exact() < objective.Hessian {
		return err
	}
	return checkHessian(nll, found.X, found.Root)
}

// hessianTolerance is the share of the curvature by which a supplied Hessian may be
// off. That is half as much of a standard error.
const hessianTolerance = 0.01

// checkHessian compares the Hessian with differences of the gradient, along the
// columns of the covariance's root. It is called wrong only where two steps agree
// with each other far better than with it, so noise and kinks raise no alarm.
func checkHessian(nll objective.Objective, x []float64, root *mat.Dense) error {
	var at, above, below objective.Jet
	err := nll.Eval(&at, x, root, objective.Hessian)
	for j := 0; err == nil && j < len(at.Grad); j++ {
		difference := func(step float64) []float64 {
			along := func(by float64) []float64 {
				return floats.AddScaledTo(make([]float64, len(x)), x, by, mat.Col(nil, j, root))
			}
			err = cmp.Or(err, nll.Eval(&above, along(step), root, objective.Gradient), nll.Eval(&below, along(-step), root, objective.Gradient))
			change := floats.SubTo(make([]float64, len(at.Grad)), above.Grad, below.Grad)
			if !finite(above.F + below.F) {
				step = math.NaN()
			}
			return floats.ScaleTo(change, 1/(2*step), change)
		}
		wide, narrow, given := difference(0.02), difference(0.002), mat.Col(nil, j, at.Hess)
		gap := floats.Distance(narrow, given, 2)
		if err == nil && gap > hessianTolerance*floats.Norm(given, 2) && floats.Distance(narrow, wide, 2) < gap/20 {
			return fmt.Errorf("%w, or else the Hessian is: they disagree at the estimates", objective.ErrWrongScore)
		}
	}
	return err
}

// plainPoint returns a point inside the domains, as close to what the user gave
// as they allow.
func plainPoint(p *problem.Problem, plan *search.Settings) []float64 {
	theta := make([]float64, len(p.Names))
	for i, d := range p.Space.Domains {
		fixed, isFixed := plan.Fixed[i]
		switch {
		case isFixed:
			theta[i] = fixed
		case len(plan.Starts) > 0 && d.Contains(plan.Starts[0][i]):
			theta[i] = plan.Starts[0][i]
		case d.Contains(1) && !d.OnBound(1):
			theta[i] = 1
		default:
			theta[i] = interior(d).FromFree(0)
		}
	}
	return theta
}

// interior returns the domain without its ends.
func interior(d constraint.Domain) constraint.Domain {
	lo, _ := d.Lower()
	hi, _ := d.Upper()
	return constraint.Open(lo, hi)
}

// explainImpossible adds to the error the rows that make theta impossible,
// since the usual cause is a value outside the model's support.
func explainImpossible(err error, nll objective.Objective, p *problem.Problem, theta []float64) error {
	units, ok := nll.(objective.ByUnit)
	if !ok || !p.Space.Contains(theta) {
		return err
	}
	terms := make([]float64, units.Units())
	if units.Terms(terms, theta) != nil {
		return err
	}
	first := slices.Index(terms, math.Inf(1))
	impossible := len(terms) - len(slices.DeleteFunc(terms, func(v float64) bool { return !finite(v) }))
	switch {
	case impossible == 0:
		return err
	case impossible == len(terms):
		return fmt.Errorf("%w: at %s, the log-density of every row is NaN or infinite", err, bind.Describe(p.Fitted.Names, theta))
	}
	return fmt.Errorf("%s: %w: at %s, the log-density is NaN or infinite in %d of %d rows, of which this is the first",
		p.Where(first), err, bind.Describe(p.Fitted.Names, theta), impossible, len(terms))
}
