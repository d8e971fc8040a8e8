package infer

import (
	"cmp"
	"context"
	"runtime"
	"slices"

	"github.com/mle/mle/inference"
	"github.com/mle/mle/internal/panics"
	"github.com/mle/mle/internal/parallel"
	"github.com/mle/mle/model"
	"github.com/mle/mle/search"
)

// manyRows keep all threads busy within one evaluation. With fewer, each thread
// follows its own end.
const manyRows = 50_000

// profile returns the likelihood's profile about the top, on an objective of its own
// if it is one of several that run at once.
func (t *Top) profile(ctx context.Context, concurrent bool) (_ *search.Profile, err error) {
	nll := t.nll
	if concurrent {
		if nll, err = t.problem.Objective(ctx, 1); err != nil {
			return nil, err
		}
	}
	return search.NewProfile(ctx, nll, t.problem.Space, &search.Settings{Fixed: t.plan.Fixed}, t.found.X, t.found.Rough)
}

// Intervals returns an interval for each quantity by the method Profile or Auto.
// If a profile has passed a point above the top, higher holds it: the top is
// then only a local maximum, unless that point is near a degenerate edge.
// Progress, if set, hears of each end that is found, from one goroutine at a time.
func (t *Top) Intervals(ctx context.Context, qs []Quantity, c Confidence, method inference.Method, progress func(done, total int)) (all []Interval, higher [][]float64, err error) {
	adequate := make([]bool, len(qs))
	if method == inference.Auto {
		if adequate, err = t.waldAdequate(qs, c); err != nil {
			return nil, nil, err
		}
	}
	type end struct{ quantity, side int }
	var ends []end
	for i, q := range qs {
		if adequate[i] {
			all = append(all, t.Wald(q, c))
			continue
		}
		all = append(all, whole(q.Domain, inference.Profile))
		for side := range 2 {
			if c.wants(side == 1) {
				ends = append(ends, end{i, side})
			}
		}
	}
	higher, err = alongPaths(ctx, t, len(ends), progress, func(p *search.Profile, n int) (_ []float64, err error) {
		q, found := qs[ends[n].quantity], &all[ends[n].quantity].Ends[ends[n].side]
		limit := *found
		path := p.Path(q.Quantity, ends[n].side == 1)
		*found, err = path.End(c.z())
		if found.Kind != search.Lost && !q.Domain.Contains(found.Value) {
			*found = limit
		}
		return path.Higher(), err
	})
	return all, slices.DeleteFunc(higher, func(x []float64) bool { return x == nil }), err
}

// Curves returns each quantity's profile, to a little past the ends of the
// interval at c, or as far as it can be followed.
func (t *Top) Curves(ctx context.Context, qs []Quantity, c Confidence) ([]inference.Curve, error) {
	far := max(c.z(), 2) + 0.6
	steps := 12.0 // on each side
	if t.problem.Data.Rows >= manyRows {
		steps = 4 // each is costly, and the curve is near a parabola
	}
	return alongPaths(ctx, t, len(qs), nil, func(p *search.Profile, i int) (curve inference.Curve, _ error) {
		for _, upward := range []bool{false, true} {
			path := p.Path(qs[i].Quantity, upward)
			for step := 1.0; step <= steps; step++ {
				end, err := path.End(far * step / steps)
				if err != nil {
					return curve, err
				}
				if end.Kind != search.Reached {
					break
				}
			}
			values, roots := path.Trail()
			for j, v := range values {
				if (j > 0 || !upward) && qs[i].Domain.Contains(v) {
					curve.Values, curve.Drops = append(curve.Values, v), append(curve.Drops, roots[j]*roots[j]/2)
				}
			}
			if !upward {
				slices.Reverse(curve.Values)
				slices.Reverse(curve.Drops)
			}
		}
		return curve, nil
	})
}

// alongPaths returns the results of n jobs, each given a profile that no other is using.
func alongPaths[T any](ctx context.Context, t *Top, n int, progress func(done, total int), job func(*search.Profile, int) (T, error)) ([]T, error) {
	workers := cmp.Or(t.threads, runtime.GOMAXPROCS(0))
	if t.problem.Data.Rows >= manyRows || t.problem.Serial {
		workers = 1
	}
	idle, tick := make(chan *search.Profile, n), Ticker(progress, n)
	defer func() {
		for len(idle) > 0 {
			(<-idle).Close()
		}
	}()
	return parallel.Map(ctx, n, workers, func(i int) (result T, err error) {
		defer panics.Catch[*model.PanicError](&err)
		var p *search.Profile
		select {
		case p = <-idle:
		default:
			if p, err = t.profile(ctx, workers > 1); err != nil {
				return result, err
			}
		}
		result, err = job(p, i)
		idle <- p
		tick()
		return result, err
	})
}
