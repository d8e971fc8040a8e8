package problem

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/objective"
	"github.com/mle/mle/search"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// scoreRows rows are enough to check a score that has led to a maximum, and
// cost little beside a large fit.
const scoreRows = 4096

// CheckDerivatives returns an error if derivatives that the user supplied are wrong.
func (p *Problem) CheckDerivatives(nll objective.Objective, found *search.Result) error {
	if !p.UserGradient || nll.Exact() < objective.Gradient {
		return nil
	}
	if units, ok := nll.(objective.ByUnit); ok && units.Units() > scoreRows && found.Status == search.Converged {
		nll = units.Select(numeric.Spread(units.Units(), scoreRows), nil, 1)
	}
	if !slopesAgree(nll, p.Space, found) {
		if err := objective.CheckScore(nll, p.Names, found.X); err != nil {
			return err
		}
	}
	if found.Root == nil || nll.Exact() < objective.Hessian {
		return nil
	}
	return checkHessian(nll, found.X, found.Root)
}

// slopesAgree reports whether the gradient is right to many digits along a few directions
// that each move all of many parameters. That spares checking them one by one.
func slopesAgree(nll objective.Objective, space *constraint.Space, found *search.Result) bool {
	const (
		manyParams, directions = 16, 4
		// In standard errors: at a maximum any multiple of the score would pass for right.
		offset, step = 0.6, 1e-4
		// One slope that is off by 0.1 % makes a gap some tens of times this.
		tolerance = 1e-5
	)
	if found.Root == nil || slices.Contains(found.Rough, true) || slices.Contains(found.AtBound, true) || slices.Contains(found.Active, true) {
		return false
	}
	n, k := found.Root.Dims()
	if k < manyParams {
		return false
	}
	rng := rand.New(rand.NewPCG(1, uint64(k)))
	draw := func() []float64 {
		z, dx := make([]float64, k), make([]float64, n)
		for i := range z {
			z[i] = rng.NormFloat64()
		}
		calculus.DotRows(dx, found.Root, z)
		return dx
	}
	along := func(x []float64, t float64, dx []float64) []float64 {
		return floats.AddScaledTo(make([]float64, n), x, t, dx)
	}
	eval := func(x []float64, order objective.Order) (jet objective.Jet, ok bool) {
		ok = space.Contains(x) && nll.Eval(&jet, x, nil, order) == nil && numeric.Finite(jet.F)
		return jet, ok
	}
	for range directions {
		x, dx := along(found.X, offset, draw()), draw()
		at, ok := eval(x, objective.Gradient)
		above, okAbove := eval(along(x, step, dx), objective.Value)
		below, okBelow := eval(along(x, -step, dx), objective.Value)
		if !ok || !okAbove || !okBelow || !(math.Abs((above.F-below.F)/(2*step)-floats.Dot(at.Grad, dx)) < tolerance) {
			return false
		}
	}
	return true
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
			if !numeric.Finite(above.F + below.F) {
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
func (p *Problem) plainPoint(plan *search.Settings) []float64 {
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
			lo, _ := d.Lower()
			hi, _ := d.Upper()
			theta[i] = constraint.Open(lo, hi).FromFree(0)
		}
	}
	return theta
}

// RelaxedStart returns a start for a formula that was impossible at every point tried:
// the top of [bind.Relaxed]. It is nil if there is none, or if evaluations are rationed.
func (p *Problem) RelaxedStart(ctx context.Context, plan *search.Settings) []float64 {
	const enough = 2000 // evaluations, for what is mostly least squares
	b, ok := p.Likelihood.(bound)
	if !ok || plan.Effort == search.Bare || plan.MaxEvaluations > 0 {
		return nil
	}
	relaxed := bind.Relaxed(b.Bound)
	if relaxed == nil {
		return nil
	}
	strain, err := objective.New(ctx, relaxed, 1)
	if err != nil {
		return nil
	}
	found, err := search.Minimize(ctx, strain, p.Space, &search.Settings{
		Starts: [][]float64{p.plainPoint(plan)}, Fixed: plan.Fixed, Effort: search.Bare, MaxEvaluations: enough,
	})
	if err != nil {
		return nil
	}
	return found.X
}

// ExplainImpossible adds to a search's error the rows that make a plain point impossible,
// since the usual cause is a value outside the model's support.
func (p *Problem) ExplainImpossible(err error, nll objective.Objective, plan *search.Settings) error {
	theta := p.plainPoint(plan)
	units, ok := nll.(objective.ByUnit)
	inFile := err // where no row can be named
	if p.Data.Source != nil {
		inFile = fmt.Errorf("%s: %w", p.Data.Source.File, err)
	}
	if !ok || !p.Space.Contains(theta) {
		return inFile
	}
	if breach := p.breachAt(theta); breach != "" {
		return fmt.Errorf("%w: at %s, %s", inFile, bind.Describe(p.Fitted.Names, theta), breach)
	}
	terms := make([]float64, units.Units())
	if units.Terms(terms, theta) != nil {
		return inFile
	}
	first := slices.Index(terms, math.Inf(1))
	impossible := len(terms) - len(slices.DeleteFunc(terms, func(v float64) bool { return !numeric.Finite(v) }))
	switch {
	case impossible == 0:
		return inFile
	case impossible == len(terms):
		return fmt.Errorf("%w: at %s, the log-density of every row is NaN or infinite", inFile, bind.Describe(p.Fitted.Names, theta))
	}
	return fmt.Errorf("%s: %w: at %s, the log-density is NaN or infinite in %d of %d rows, of which this is the first",
		p.Where(first), err, bind.Describe(p.Fitted.Names, theta), impossible, len(terms))
}
