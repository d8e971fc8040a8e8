package infer

import (
	"context"
	"math"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/latent"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/problem"
	"github.com/mle/mle/objective"
	"github.com/mle/mle/search"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A concentrator is an objective that may be able to maximise over a factor's many levels itself.
type concentrator interface {
	ManyLevels() *bind.ManyLevels
	Concentrate(kept []int) (objective.ByUnit, error)
}

// A reduction leaves such levels out of the parameters, but for some that are kept.
type reduction struct {
	// params lists those that remain. base is a whole point, whose levels are where their climb begins.
	params, kept []int
	base         []float64
}

// newReduction returns nil if the objective has no such levels. Base may have NaN for a level.
func newReduction(nll objective.Objective, space *constraint.Space, base []float64, kept []int) *reduction {
	c, ok := nll.(concentrator)
	if !ok || c.ManyLevels() == nil {
		return nil
	}
	r, isLevel := &reduction{base: slices.Clone(base)}, make([]bool, len(base))
	for _, f := range c.ManyLevels().Factors {
		for i := f.First; f.Has(i); i++ {
			isLevel[i] = true
		}
	}
	if !slices.Contains(isLevel, false) { // a search needs something to do
		kept = append(slices.Clip(kept), 0)
	}
	for i, d := range space.Domains {
		if isLevel[i] && slices.Contains(kept, i) {
			r.kept, isLevel[i] = append(r.kept, i), false
		}
		if !isLevel[i] {
			r.params = append(r.params, i)
		} else if !d.Contains(base[i]) {
			r.base[i] = d.FromFree(0)
		}
	}
	return r
}

// pick returns the entries that remain, or nil for nil.
func pick[T any](r *reduction, all []T) []T {
	if all == nil {
		return nil
	}
	return numeric.Gather(all, r.params)
}

// embed returns a copy of all with some in the places that remain.
func embed[T any](r *reduction, all, some []T) []T {
	all = slices.Clone(all)
	for i, param := range r.params {
		all[param] = some[i]
	}
	return all
}

func (r *reduction) point(x []float64) []float64 { return embed(r, r.base, x) }

// basis returns the whole one for a basis of the remaining parameters, which may be nil.
func (r *reduction) basis(some *mat.Dense) *mat.Dense {
	k := len(r.params)
	if some != nil {
		_, k = some.Dims()
	}
	all := mat.NewDense(len(r.base), k, nil)
	for i, param := range r.params {
		if some == nil {
			all.Set(param, i, 1)
		} else {
			all.SetRow(param, some.RawRowView(i))
		}
	}
	return all
}

// grad returns a gradient in the remaining parameters, or nil for nil.
func (r *reduction) grad(whole func(dst, x []float64)) func(dst, x []float64) {
	if whole == nil {
		return nil
	}
	return func(dst, x []float64) {
		all := make([]float64, len(r.base))
		whole(all, r.point(x))
		copy(dst, pick(r, all))
	}
}

func (r *reduction) space(whole *constraint.Space) *constraint.Space {
	s := &constraint.Space{Domains: pick(r, whole.Domains)}
	for _, c := range whole.Constraints {
		value := c.Func
		c.Func, c.Grad = func(x []float64) float64 { return value(r.point(x)) }, r.grad(c.Grad)
		s.Constraints = append(s.Constraints, c)
	}
	return s
}

func (r *reduction) quantity(q Quantity) Quantity {
	if value := q.Func; value != nil {
		q.Func, q.Grad = func(x []float64) float64 { return value(r.point(x)) }, r.grad(q.Grad)
	} else {
		q.Param = slices.Index(r.params, q.Param)
	}
	return q
}

func (r *reduction) plan(whole *search.Settings) *search.Settings {
	plan := *whole
	plan.Names, plan.BoundReasons, plan.Branch = pick(r, whole.Names), pick(r, whole.BoundReasons), pick(r, whole.Branch)
	plan.Starts, plan.Reports, plan.Fixed = nil, nil, map[int]float64{}
	for _, start := range whole.Starts {
		plan.Starts = append(plan.Starts, pick(r, start))
	}
	for i, v := range whole.Fixed {
		plan.Fixed[slices.Index(r.params, i)] = v
	}
	return &plan
}

// objective returns the likelihood of the remaining parameters.
func (r *reduction) objective(nll objective.Objective) (*reduced, error) {
	whole, err := nll.(concentrator).Concentrate(r.kept)
	if err != nil {
		return nil, err
	}
	return &reduced{whole.(objective.Grouped), r}, nil
}

// reduced is that likelihood.
type reduced struct {
	objective.Grouped
	*reduction
}

func (r *reduced) Eval(dst *objective.Jet, x []float64, basis *mat.Dense, order objective.Order) error {
	if order > objective.Value {
		return r.Grouped.Eval(dst, r.point(x), r.basis(basis), order)
	}
	return r.Grouped.Eval(dst, r.point(x), mat.NewDense(len(r.base), 1, nil), order)
}

func (r *reduced) Terms(dst, x []float64) error { return r.Grouped.Terms(dst, r.point(x)) }

func (r *reduced) Select(units []int, factors []float64, once float64) objective.ByUnit {
	return &reduced{r.Grouped.Select(units, factors, once).(objective.Grouped), r.reduction}
}

func (r *reduced) Head(share float64) objective.ByUnit {
	if head := r.Grouped.Head(share); head != nil {
		return &reduced{head.(objective.Grouped), r.reduction}
	}
	return nil
}

func (r *reduced) Concave() bool { return r.Grouped.(objective.Shaped).Concave() }

func (r *reduced) Calls() objective.Calls { return r.Grouped.(objective.Counted).Calls() }

// survey describes the levels at x, and their responses along a basis that may be nil.
func (r *reduced) survey(x []float64, basis *mat.Dense) *latent.Survey {
	surveyAt := r.Grouped.(interface {
		Survey([]float64, *mat.Dense) *latent.Survey
	}).Survey
	if basis == nil {
		return surveyAt(r.point(x), nil)
	}
	responses := r.basis(basis)
	if r.Exact() == objective.Hessian {
		return surveyAt(r.point(x), responses)
	}
	const step = 0.05 // of a direction, which is a standard error long
	for j := range responses.RawMatrix().Cols {
		direction := mat.Col(nil, j, responses)
		above := surveyAt(floats.AddScaledTo(make([]float64, len(direction)), r.point(x), step, direction), nil)
		below := surveyAt(floats.AddScaledTo(make([]float64, len(direction)), r.point(x), -step, direction), nil)
		if above == nil || below == nil {
			return nil
		}
		floats.SubTo(direction, above.Theta, below.Theta)
		floats.Scale(1/(2*step), direction)
		responses.SetCol(j, direction)
	}
	s := surveyAt(r.point(x), nil)
	if s != nil {
		s.Responses = responses
	}
	return s
}

// A reducedLikelihood makes reduced objectives.
type reducedLikelihood struct {
	problem.Likelihood
	*reduction
}

func (l reducedLikelihood) Objective(ctx context.Context, threads int) (objective.Objective, error) {
	nll, err := l.Likelihood.Objective(ctx, threads)
	if err != nil {
		return nil, err
	}
	return l.objective(nll)
}

func (l reducedLikelihood) Tidy([]float64) {}

// reduce returns the top of the remaining parameters, with some further levels among them.
func (t *Top) reduce(further ...int) (*Top, *reduction, error) {
	r := newReduction(t.nll, t.problem.Space, t.found.X, append(fixedOf(&t.plan), further...))
	nll, err := r.objective(t.nll)
	if err != nil {
		return nil, nil, err
	}
	p := *t.problem
	p.Likelihood, p.Names, p.Space = reducedLikelihood{p.Likelihood, r}, pick(r, p.Names), r.space(p.Space)
	p.Hints.Start, p.Hints.Starts, p.Correlations = pick(r, p.Hints.Start), r.plan(&search.Settings{Starts: p.Hints.Starts}).Starts, nil
	p.Remembers = true // each climb of the levels begins where the last one ended
	found := *t.found
	found.X, found.StdErrs, found.AtBound, found.Rough = pick(r, found.X), pick(r, found.StdErrs), pick(r, found.AtBound), pick(r, found.Rough)
	found.Levels, found.Others, found.Near = nil, r.maxima(found.Others), r.maxima(found.Near)
	found.Root = t.rootOf(r.params)
	return NewTop(&p, r.plan(&t.plan), &found, nll, t.threads), r, nil
}

func (r *reduction) maxima(whole []search.Maximum) (maxima []search.Maximum) {
	for _, m := range whole {
		m.X = pick(r, m.X)
		maxima = append(maxima, m)
	}
	return maxima
}

// rootOf returns a root of the covariance of some parameters, or nil if they have none.
func (t *Top) rootOf(params []int) *mat.Dense {
	levels, width := t.found.Levels, 0
	var own []int
	for i, param := range params {
		if levels != nil && levels.Variances[param] > 0 {
			own = append(own, i)
		}
	}
	if t.found.Root != nil {
		_, width = t.found.Root.Dims()
	}
	if width+len(own) == 0 {
		return nil
	}
	root := mat.NewDense(len(params), width+len(own), nil)
	for i := 0; i < len(params) && width > 0; i++ {
		copy(root.RawRowView(i), t.found.Root.RawRowView(params[i]))
	}
	if len(own) == 0 {
		return root
	}
	within := mat.NewSymDense(len(own), nil)
	for a, i := range own {
		column := t.withinOf(params[i])
		for b, j := range own {
			within.SetSym(a, b, column[params[j]])
		}
	}
	var chol mat.Cholesky
	definite := chol.Factorize(within)
	for a, i := range own {
		for b := range a + 1 {
			root.Set(i, width+b, math.NaN())
			if definite {
				root.Set(i, width+b, chol.RawU().At(b, a))
			}
		}
	}
	return root
}
