package problem

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mle/mle/constraint"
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
