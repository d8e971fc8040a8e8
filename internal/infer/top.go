package infer

import (
	"context"
	"math"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/model"
	"github.com/mle/mle/objective"
	"github.com/mle/mle/search"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A Top is a likelihood with its verified maximum.
type Top struct {
	Bound *model.Bound
	// Fixed holds parameters, by index, at the given values.
	Fixed map[int]float64
	// Found is the maximum. Its Root sets the standard errors and Wald intervals.
	Found *search.Result
	// Clusters is [EffectiveClusters] of the rows. If it is above 0, Wald and
	// bootstrap intervals allow for there being so few.
	Clusters float64
	// Samples are hints for a wide search, as in [search.Settings].
	Samples [][]float64
	// NLL, if set, is Bound's objective, which saves making it again.
	NLL objective.Objective
	// SandwichCalls is what the sandwich cost, if the covariance is one.
	SandwichCalls objective.Calls
	// Threads limits the goroutines, or is 0 for one on each processor.
	Threads int
}

// A Quantity is a parameter, or a function of them all, with its range.
type Quantity struct {
	search.Quantity
	Domain constraint.Domain
}

// scale returns the range without its ends, whose free coordinate is a log or a
// logit if it has any.
func (q Quantity) scale() constraint.Domain {
	lo, _ := q.Domain.Lower()
	hi, _ := q.Domain.Upper()
	return constraint.Open(lo, hi)
}

// Parameter returns the parameter with the given index as a quantity.
func (t *Top) Parameter(i int) Quantity {
	return Quantity{search.Quantity{Param: i}, t.Bound.Space.Domains[i]}
}

// deltaStep, in standard errors, differences a function to about 8 digits.
const deltaStep = 1e-3

// slopes returns the change in q at x along each column of the covariance's root,
// or nil if q has no standard error.
func (t *Top) slopes(q Quantity, x []float64) []float64 {
	root := t.Found.Root
	if q.Func == nil {
		if math.IsNaN(t.Found.StdErrs[q.Param]) {
			return nil
		}
		return root.RawRowView(q.Param)
	}
	if root == nil || t.restsOnRough(q) {
		return nil
	}
	_, k := root.Dims()
	slopes := make([]float64, k)
	if q.Grad != nil {
		grad := make([]float64, len(x))
		q.Grad(grad, x)
		mat.NewVecDense(k, slopes).MulVec(root.T(), mat.NewVecDense(len(x), grad))
		if !math.IsNaN(floats.Sum(slopes) * 0) {
			return slopes
		}
	}
	for i := range slopes {
		step, column := deltaStep, mat.Col(nil, i, root)
		at := func(by float64) []float64 { return floats.AddScaledTo(make([]float64, len(x)), x, by, column) }
		for j, d := range column { // an error may be only a few ulps of its estimate
			if size := t.Found.StdErrs[j]; d != 0 && size > 0 {
				step = max(step, min(0.3, 1e-10*math.Abs(x[j])/size))
			}
		}
		for ; !t.Bound.Space.Contains(at(2*step)) || !t.Bound.Space.Contains(at(-2*step)); step /= 8 {
			if step < 1e-12 {
				return nil
			}
		}
		across := func(by float64) float64 { return q.Func(at(by)) - q.Func(at(-by)) }
		slopes[i] = (8*across(step) - across(2*step)) / (12 * step)
	}
	return slopes
}

// restsOnRough reports whether q changes with a parameter that is on a kink or an
// edge, whose uncertainty the covariance leaves out.
func (t *Top) restsOnRough(q Quantity) bool {
	x := t.Found.X
	for j, rough := range t.Found.Rough {
		for _, side := range []float64{1, -1} {
			if y := slices.Clone(x); rough {
				if y[j] += side * deltaStep * (math.Abs(x[j]) + deltaStep); t.Bound.Space.Contains(y) && q.Func(y) != q.Func(x) {
					return true
				}
			}
		}
	}
	return false
}

// StdErr returns q's standard error by the delta method. It is NaN where there
// is none: on a bound, a kink or an edge.
func (t *Top) StdErr(q Quantity) float64 {
	if se := floats.Norm(t.slopes(q, t.Found.X), 2); se > 0 && se < math.Inf(1) {
		return se
	}
	return math.NaN()
}

// ridge returns the change in the parameters that raises q by one standard error
// at the least cost in likelihood, or nil.
func (t *Top) ridge(q Quantity) []float64 {
	se := t.StdErr(q)
	if math.IsNaN(se) {
		return nil
	}
	slopes, step := t.slopes(q, t.Found.X), make([]float64, len(t.Found.X))
	mat.NewVecDense(len(step), step).MulVec(t.Found.Root, mat.NewVecDense(len(slopes), slopes))
	floats.Scale(1/se, step)
	return step
}

// profile returns the likelihood's profile about the top.
func (t *Top) profile(ctx context.Context, threads int) (*search.Profile, error) {
	nll, err := t.objective(ctx, threads)
	if err != nil {
		return nil, err
	}
	return search.NewProfile(ctx, nll, t.Bound.Space, &search.Settings{Fixed: t.Fixed}, t.Found.X, t.Found.Rough)
}
