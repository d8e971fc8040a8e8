package infer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/latent"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/remote"
	"github.com/mle/mle/objective"
	"github.com/mle/mle/search"
	"github.com/mle/mle/solver"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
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
		if x[j] = d.FromFree(0); len(plan.Starts) > 0 && d.Contains(plan.Starts[0][j]) {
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

// A levelCheck is what the levels' own likelihoods show.
type levelCheck struct {
	// The likelihood keeps rising along the levels in runaway, by side, and is flat along those in flat.
	runaway [2][]int
	flat    []int
	// higher is a point in which those in improved have gained, or nil.
	higher   []float64
	improved []int
	space    *constraint.Space
}

// ownSteps returns each free level's own standard error, in its free coordinate.
func ownSteps(s *latent.Survey, space *constraint.Space) []float64 {
	const mostLog = 30
	steps := make([]float64, len(s.Theta))
	for i, d := range space.Domains {
		slope, _ := d.Slope(s.Theta[i])
		switch steps[i] = math.Sqrt(s.Own[i]) / slope; {
		case d.Transformed():
			steps[i] = min(steps[i], mostLog)
		case math.IsInf(steps[i], 0):
			steps[i] = 1 + math.Abs(s.Theta[i])
		}
	}
	return steps
}

// shifted returns the point with each level moved by its step times a factor.
func shifted(s *latent.Survey, space *constraint.Space, steps []float64, factor func(i int) float64) []float64 {
	to := slices.Clone(s.Theta)
	for i, d := range space.Domains {
		if s.Free[i] {
			to[i] = d.Step(to[i], factor(i)*steps[i])
		}
	}
	return to
}

// checkLevels probes every level on both sides: by one of its own standard errors and, unless the
// likelihood is concave, far enough to meet another maximum.
func checkLevels(s *latent.Survey, space *constraint.Space, concave bool) *levelCheck {
	// A parabola drops by 1/2. A level that others repeat has many times its own variance.
	const level, gain, repeated, ratio, furthest = 1e-3, 1e-6, 1e9, 1.5, 60
	steps, c := ownSteps(s, space), &levelCheck{space: space}
	var probes [][]float64
	for t := 1.0; t == 1 || t < furthest && !concave; t *= ratio {
		probes = append(probes, shifted(s, space, steps, func(int) float64 { return -t }), shifted(s, space, steps, func(int) float64 { return t }))
	}
	drops := s.Drops(probes...)
	for i, free := range s.Free {
		below, above := math.Abs(drops[0][i]) < level, math.Abs(drops[1][i]) < level
		switch {
		case !free:
		case below && above || !below && !above && s.Variances[i] > repeated*s.Own[i]:
			c.flat = append(c.flat, i)
		case below:
			c.runaway[0] = append(c.runaway[0], i)
		case above:
			c.runaway[1] = append(c.runaway[1], i)
		default:
			best := 0
			for n := range drops {
				if drops[n][i] < drops[best][i] || math.IsNaN(drops[best][i]) {
					best = n
				}
			}
			if drops[best][i] < -gain && space.Domains[i].Contains(probes[best][i]) {
				c.improve(s, i, probes[best][i])
			}
		}
	}
	return c
}

func (c *levelCheck) improve(s *latent.Survey, i int, to float64) {
	if c.higher == nil {
		c.higher = slices.Clone(s.Theta)
	}
	c.higher[i], c.improved = to, append(c.improved, i)
}

// amend gives a maximum of the other parameters the verdict that the levels call for.
func (c *levelCheck) amend(found *search.Result, names []string) {
	list := func(params []int) string {
		const shown = 3
		var some []string
		for _, i := range params[:min(len(params), shown)] {
			some = append(some, names[i])
		}
		if len(params) > shown {
			return fmt.Sprintf("%s and %d other levels", strings.Join(some, ", "), len(params)-shown)
		}
		return strings.Join(some, ", ")
	}
	var runs []string
	for side, params := range c.runaway {
		if len(params) > 0 {
			runs = append(runs, list(params)+" toward "+endName(c.space.Domains[params[0]], side == 1))
		}
	}
	switch {
	case found.Status == search.NotConverged || found.Status == search.NoMaximum:
		return
	case c.higher != nil:
		found.Status, found.Message = search.NotConverged, "The likelihood has several maxima in "+list(c.improved)+", and higher ones kept turning up."
	case runs != nil:
		found.Status = search.NoMaximum
		found.Message = "The likelihood keeps rising with " + strings.Join(runs, ", and with ") + ", so those have no estimate: leave their rows out, merge them with other levels, or make the factor random."
	case c.flat != nil && found.Status == search.Converged:
		found.Status, found.Message = search.NotIdentified, "The data cannot determine "+list(c.flat)+": other values fit as well, as when a column or a factor does not vary within another factor's levels."
	default:
		return
	}
	found.StdErrs, found.Distance = slices.Repeat([]float64{math.NaN()}, len(found.X)), math.NaN()
}

func endName(d constraint.Domain, upper bool) string {
	end, _ := d.Lower()
	if upper {
		end, _ = d.Upper()
	}
	return strings.NewReplacer("+Inf", "infinity", "Inf", "infinity").Replace(fmt.Sprint(end))
}

// isLevel reports whether q is a level that the search did not see.
func (t *Top) isLevel(q Quantity) bool {
	return t.found.Levels != nil && q.Func == nil && t.found.Levels.Variances[q.Param] > 0
}

// levelSlopes returns q's slope in each such level, or nil if it has none.
func (t *Top) levelSlopes(q Quantity) []float64 {
	x, levels := t.found.X, t.found.Levels
	if levels == nil || q.Func == nil {
		return nil
	}
	slopes := make([]float64, len(x))
	if q.Grad != nil {
		q.Grad(slopes, x)
	}
	for i, variance := range levels.Variances {
		if variance == 0 {
			slopes[i] = 0
		} else if step := deltaStep * math.Sqrt(variance); q.Grad == nil {
			slopes[i] = (q.Func(moved(x, i, step)) - q.Func(moved(x, i, -step))) / (2 * step)
		}
	}
	if floats.Norm(slopes, 1) == 0 {
		return nil
	}
	return slopes
}

// withinLevels returns the variance that q has from the levels, with the other parameters held.
func (t *Top) withinLevels(q Quantity) float64 {
	if t.isLevel(q) {
		return t.found.Levels.Variances[q.Param]
	}
	if slopes := t.levelSlopes(q); slopes != nil {
		return floats.Dot(slopes, t.found.Levels.Times(slopes))
	}
	return 0
}

// withinOf returns a level's covariance with each parameter, with the other parameters held.
func (t *Top) withinOf(level int) []float64 {
	column := t.found.Levels.Times(moved(make([]float64, len(t.found.X)), level, 1))
	column[level] = t.found.Levels.Variances[level]
	return column
}
