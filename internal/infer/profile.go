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

// A tracer follows profiles, and searches with a quantity held, on one goroutine.
type tracer struct {
	*Top
	ctx     context.Context
	profile *search.Profile
}

// newTracer returns a tracer. If it stands apart from others, it has an objective of its own, on one thread.
func (t *Top) newTracer(ctx context.Context, apart bool) (_ *tracer, err error) {
	own := *t
	if apart {
		if own.nll, err = t.problem.Objective(ctx, 1); err != nil {
			return nil, err
		}
	}
	p, err := search.NewProfile(ctx, own.nll, t.problem.Space, &t.plan, t.found.X, t.found.Rough)
	return &tracer{&own, ctx, p}, err
}

// Intervals returns an interval for each quantity by the method Profile or Auto.
// If a profile has passed a point above the top, higher holds it: the top is
// then only a local maximum, unless that point is near a degenerate edge.
// Progress, if set, hears of each end that is found, from one goroutine at a time.
func (t *Top) Intervals(ctx context.Context, qs []Quantity, c Confidence, method inference.Method, progress func(done, total int)) (all []Interval, higher [][]float64, err error) {
	if t.found.Levels != nil {
		return t.levelIntervals(ctx, qs, c, method, progress)
	}
	set, err := t.explore(ctx, qs, c, method, progress)
	if err != nil {
		return nil, nil, err
	}
	for i, q := range qs {
		if set.wald[i] {
			all = append(all, t.Wald(q, c))
			continue
		}
		in := whole(q.Domain, inference.Profile)
		for side, r := range set.reaches[i] {
			if r == nil {
				continue
			}
			if r.end.Kind == search.Lost || q.Domain.Contains(r.end.Value) {
				in.Ends[side] = r.end
			}
			in.Gap, higher = in.Gap || r.gap, append(higher, r.higher...)
		}
		all = append(all, in)
	}
	return all, higher, nil
}

// A confidenceSet is what is known of the regular points whose log-likelihood is within
// z²/2 of the top.
type confidenceSet struct {
	z float64
	// members are points that are that high. Each quantity's interval must hold them all,
	// unless they turn out not to be regular.
	members [][]float64
	// For each quantity, wald says that Wald's ends stand. Otherwise reaches has the
	// lower and the upper end, or nil for one that is not wanted.
	wald    []bool
	reaches [][2]*reach
}

// cut returns the objective's value on the edge of that set.
func (t *Top) cut(z float64) float64 { return t.found.F + z*z/2 }

// mostRounds limits how often the points that one end has met may move another.
const mostRounds = 4

// explore finds how far each quantity reaches over the confidence set. It works in
// rounds, between which the ends share their points, so that threads change nothing.
func (t *Top) explore(ctx context.Context, qs []Quantity, c Confidence, method inference.Method, progress func(done, total int)) (_ *confidenceSet, err error) {
	set := &confidenceSet{z: c.Z(), wald: make([]bool, len(qs)), reaches: make([][2]*reach, len(qs))}
	for _, near := range t.found.Near {
		if near.F <= t.cut(set.z) {
			set.members = append(set.members, near.X)
		}
	}
	if method == inference.Auto && !t.hasRival(set.z) {
		if set.wald, err = t.waldAdequate(qs, c); err != nil {
			return nil, err
		}
	}
	for range mostRounds {
		var open []*reach
		for i, q := range qs {
			set.wald[i] = set.wald[i] && t.waldHolds(q, c, set.members) || t.isPinned(q)
			for side := 0; side < 2 && !set.wald[i]; side++ {
				if set.reaches[i][side] == nil && c.wants(side == 1) {
					set.reaches[i][side] = &reach{q: q, upward: side == 1, z: set.z}
				}
				if r := set.reaches[i][side]; r != nil && r.isOpen(t, set.members) {
					open = append(open, r)
				}
			}
		}
		met, err := trace(ctx, t, len(open), progress, func(tr *tracer, n int) ([][]float64, error) { return open[n].extend(tr, set.members) })
		if err != nil || len(open) == 0 {
			return set, err
		}
		set.members, progress = append(set.members, slices.Concat(met...)...), nil
	}
	return set, nil
}

// waldHolds reports whether q's Wald interval holds its value at each point, as nearly as is promised.
func (t *Top) waldHolds(q Quantity, c Confidence, points [][]float64) bool {
	if len(points) == 0 {
		return true
	}
	ends, slack := t.Wald(q, c).Ends, 2*waldSlack*2*c.Z()*t.StdErr(q)
	return !slices.ContainsFunc(points, func(x []float64) bool {
		value := q.At(x)
		return value < ends[0].Value-slack || value > ends[1].Value+slack
	})
}

// trace returns the results of n jobs, each given a tracer that no other is using.
func trace[T any](ctx context.Context, t *Top, n int, progress func(done, total int), job func(*tracer, int) (T, error)) ([]T, error) {
	workers, inTurn := cmp.Or(t.threads, runtime.GOMAXPROCS(0)), t.problem.Data.Rows >= manyRows || t.problem.Serial
	if inTurn {
		workers = 1
	}
	// Which job follows which on a tracer is otherwise up to the threads, so none may inherit a memory.
	singleUse := t.problem.Remembers && !inTurn
	idle, tick := make(chan *tracer, n), Ticker(progress, n)
	defer func() {
		for len(idle) > 0 {
			(<-idle).profile.Close()
		}
	}()
	return parallel.Map(ctx, n, workers, func(i int) (result T, err error) {
		defer panics.Catch[*model.PanicError](&err)
		var p *tracer
		select {
		case p = <-idle:
		default:
			if p, err = t.newTracer(ctx, workers > 1 || singleUse); err != nil {
				return result, err
			}
		}
		if result, err = job(p, i); singleUse {
			p.profile.Close()
		} else {
			idle <- p
		}
		tick()
		return result, err
	})
}
