// Package infer computes what follows from a verified maximum, a [Top]: standard
// errors and the sandwich, Wald, profile and bootstrap intervals, and tests of a null
// and of the fit. Every further fit goes back through package search.
//
// Its answers are the types of package inference, and package mle is its front door.
package infer

import (
	"context"
	"math"
	"slices"

	"github.com/mle/mle/internal/panics"
	"github.com/mle/mle/internal/problem"
	"github.com/mle/mle/model"
	"github.com/mle/mle/objective"
	"github.com/mle/mle/search"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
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

// deltaStep, in standard errors, differences a function to about 8 digits.
const deltaStep = 1e-3

// slopes returns the change in q at x along each column of the covariance's root,
// or nil if q has no standard error.
func (t *Top) slopes(q Quantity, x []float64) []float64 {
	root := t.found.Root
	if q.Func == nil {
		if math.IsNaN(t.found.StdErrs[q.Param]) || root == nil {
			return nil
		}
		return root.RawRowView(q.Param)
	}
	if root == nil || t.dependsOnRough(q) {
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
		column := mat.Col(nil, i, root)
		at := func(by float64) []float64 { return floats.AddScaledTo(make([]float64, len(x)), x, by, column) }
		step := t.stepAlong(x, column)
		if step == 0 {
			return nil
		}
		across := func(by float64) float64 { return q.Func(at(by)) - q.Func(at(-by)) }
		slopes[i] = (8*across(step) - across(2*step)) / (12 * step)
	}
	return slopes
}

// stepAlong returns the step for differences along a column of the covariance's root, or 0 if
// the space has no room for two on each side.
func (t *Top) stepAlong(x, column []float64) float64 {
	step := deltaStep
	for j, d := range column { // an error may be only a few ulps of its estimate
		if size := t.found.StdErrs[j]; d != 0 && size > 0 {
			step = max(step, min(0.3, 1e-10*math.Abs(x[j])/size))
		}
	}
	allowed := func(by float64) bool {
		return t.problem.Space.Contains(floats.AddScaledTo(make([]float64, len(x)), x, by, column))
	}
	for ; !allowed(2*step) || !allowed(-2*step); step /= 8 {
		if step < 1e-12 {
			return 0
		}
	}
	return step
}

// dependsOnRough reports whether q changes with a parameter that is on a kink or an
// edge, whose uncertainty the covariance leaves out.
func (t *Top) dependsOnRough(q Quantity) bool {
	x := t.found.X
	for j, rough := range t.found.Rough {
		if !rough {
			continue
		}
		for _, side := range []float64{1, -1} {
			y := moved(x, j, side*deltaStep*(math.Abs(x[j])+deltaStep))
			if t.problem.Space.Contains(y) && q.Func(y) != q.Func(x) {
				return true
			}
		}
	}
	return false
}

// StdErr returns q's standard error by the delta method. It is NaN where there
// is none: on a bound, a kink or an edge.
func (t *Top) StdErr(q Quantity) float64 {
	if t.isLevel(q) {
		return t.found.StdErrs[q.Param]
	}
	if se := math.Hypot(floats.Norm(t.slopes(q, t.found.X), 2), math.Sqrt(t.withinLevels(q))); se > 0 && se < math.Inf(1) && (q.Func == nil || !t.isSilent(q, se)) {
		return se
	}
	return math.NaN()
}

// Covariance returns that of some parameters, each divided by its unit.
func (t *Top) Covariance(params []int, units []float64) *mat.SymDense {
	cov := mat.NewSymDense(len(params), nil)
	if root := t.found.Root; root != nil {
		_, k := root.Dims()
		rows := mat.NewDense(len(params), k, nil)
		rows.Apply(func(a, j int, _ float64) float64 { return root.At(params[a], j) / units[a] }, rows)
		cov.SymOuterK(1, rows)
	}
	for a, i := range params {
		if !t.isLevel(t.Parameter(i)) {
			continue
		}
		column := t.withinOf(i)
		for b, j := range params[:a+1] {
			cov.SetSym(a, b, cov.At(a, b)+column[j]/units[a]/units[b])
		}
	}
	return cov
}

// ridge returns the change in the parameters that raises q by one standard error
// at the least cost in likelihood, or nil.
func (t *Top) ridge(q Quantity) []float64 {
	se := t.StdErr(q)
	if math.IsNaN(se) || t.withinLevels(q) != 0 {
		return nil
	}
	slopes, step := t.slopes(q, t.found.X), make([]float64, len(t.found.X))
	mat.NewVecDense(len(step), step).MulVec(t.found.Root, mat.NewVecDense(len(slopes), slopes))
	floats.Scale(1/se, step)
	return step
}

// moved returns a copy of x with step added to x[i].
func moved(x []float64, i int, step float64) []float64 {
	y := slices.Clone(x)
	y[i] += step
	return y
}
