package infer

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/latent"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/objective"
	"github.com/mle/mle/search"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func fixedOf(plan *search.Settings) []int { return slices.Sorted(maps.Keys(plan.Fixed)) }

func (r *reduction) search(ctx context.Context, whole objective.Objective, space *constraint.Space, plan *search.Settings) (*search.Result, error) {
	const mostRounds = 4 // in which some level finds a higher maximum of its own
	nll, err := r.objective(whole)
	if err != nil {
		return nil, err
	}
	own := r.plan(plan)
	redundant := nll.holdRedundant(own, r.space(space))
	for round := 1; ; round++ {
		found, err := search.Minimize(ctx, nll, r.space(space), own)
		if err != nil {
			return nil, err
		}
		survey := nll.survey(found.X, found.Root)
		if survey == nil {
			return nil, search.ErrImpossible
		}
		c := checkLevels(survey, space, nll.Concave())
		if c.higher == nil || round == mostRounds {
			c.flat, found.Free = append(redundant, c.flat...), found.Free+len(redundant)
			c.amend(found, plan.Names)
			all, jet := nll.expand(found, survey), new(objective.Jet)
			err := whole.Eval(jet, all.X, nil, objective.Value)
			all.F = jet.F
			return all, err
		}
		survey.Adopt(c.higher)
		r.base, own.Starts = c.higher, [][]float64{found.X}
	}
}

// holdRedundant fixes in a plan the parameters whose whole effect the levels can take over, and
// returns their indices among all. A search would wander along them until the rows overflow.
func (r *reduced) holdRedundant(plan *search.Settings, space *constraint.Space) (redundant []int) {
	const sampleRows = 20_000
	x := make([]float64, len(r.params))
	for j, d := range space.Domains {
		x[j] = d.FromFree(0)
		if len(plan.Starts) > 0 && d.Contains(plan.Starts[0][j]) {
			x[j] = plan.Starts[0][j]
		}
		if v, fixed := plan.Fixed[j]; fixed {
			x[j] = v
		}
	}
	if len(space.Constraints) > 0 || r.Exact() < objective.Hessian || !space.Contains(x) {
		return nil
	}
	if share := sampleRows / float64(r.Rows()); share < 0.5 { // what a few rows determine, all do
		some := r.Head(share)
		if some == nil {
			some = r.Select(numeric.Spread(r.Units(), 1+int(share*float64(r.Units()))), nil, share)
		}
		if some.(*reduced).redundant(x, plan.Fixed) == nil {
			return nil
		}
	}
	for _, j := range r.redundant(x, plan.Fixed) {
		plan.Fixed[j], redundant = x[j], append(redundant, r.params[j])
	}
	return redundant
}

// redundant finds those at x. Once the levels and the earlier parameters have followed one, it has
// next to none of the curvature that the levels took from it.
func (r *reduced) redundant(x []float64, fixed map[int]float64) (params []int) {
	const none = 1e-10
	var jet objective.Jet
	if r.Eval(&jet, x, nil, objective.Hessian) != nil || math.IsInf(jet.F, 1) {
		return nil
	}
	s := r.survey(x, calculus.Identity(len(x)))
	for j := 0; j < len(x) && s != nil; j++ {
		taken := 0.0
		for i, free := range s.Free {
			if free {
				taken += s.Responses.At(i, j) * s.Responses.At(i, j) / s.Own[i]
			}
		}
		_, isFixed := fixed[j]
		switch pivot := jet.Hess.At(j, j); {
		case isFixed:
		case math.Abs(pivot) < none*taken:
			params = append(params, j)
		case pivot != 0:
			jet.Hess.SymRankOne(jet.Hess, -1/pivot, mat.NewVecDense(len(x), mat.Col(nil, j, jet.Hess)))
		}
	}
	return params
}

// expand returns a result in all the parameters.
func (r *reduced) expand(found *search.Result, s *latent.Survey) *search.Result {
	all, n := *found, len(r.base)
	all.X, all.Root, all.Free = s.Theta, s.Responses, found.Free+n-len(r.params)
	all.AtBound, all.Rough = embed(r.reduction, make([]bool, n), found.AtBound), embed(r.reduction, make([]bool, n), found.Rough)
	all.StdErrs = embed(r.reduction, slices.Repeat([]float64{math.NaN()}, n), found.StdErrs)
	all.Levels = &search.Levels{Variances: make([]float64, n)}
	if found.Status != search.Converged {
		all.Root = nil
	} else {
		all.Levels = &search.Levels{Variances: s.Variances, Times: s.Covariance(), Independent: s.Independent}
	}
	for i, variance := range all.Levels.Variances {
		if variance > 0 && all.Root != nil {
			variance += floats.Dot(all.Root.RawRowView(i), all.Root.RawRowView(i))
		}
		if s.Free[i] && variance > 0 {
			all.StdErrs[i] = math.Sqrt(variance)
		}
	}
	all.Others, all.Near = slices.Clone(found.Others), slices.Clone(found.Near)
	for i, m := range all.Near { // only the remaining parameters' intervals look at these
		all.Near[i].X = embed(r.reduction, s.Theta, m.X)
	}
	for i, m := range all.Others {
		all.Others[i].X = r.point(m.X)
		if there := r.survey(m.X, nil); there != nil {
			all.Others[i].X = there.Theta
		}
	}
	return &all
}
