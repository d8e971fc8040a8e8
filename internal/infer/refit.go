package infer

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/mle/mle/inference"
	"github.com/mle/mle/internal/panics"
	"github.com/mle/mle/internal/parallel"
	"github.com/mle/mle/internal/problem"
	"github.com/mle/mle/model"
	"github.com/mle/mle/objective"
	"github.com/mle/mle/search"
)

// A replicate is one data set of a bootstrap.
type replicate struct {
	problem *problem.Problem // with simulated data, or the original for a resample
	nll     objective.Objective
}

// A Draw makes a replicate. It may be called concurrently.
type Draw func(ctx context.Context, rng *rand.Rand) (*replicate, error)

// Simulation draws data from the model at the top. Censored or binned rows need
// the rule that made them so.
func (t *Top) Simulation(rule model.Censoring) Draw {
	return func(ctx context.Context, rng *rand.Rand) (*replicate, error) {
		drawn, err := t.problem.Simulate(ctx, t.found.X, rng, rule)
		if err != nil {
			return nil, err
		}
		nll, err := drawn.Objective(ctx, 1)
		return &replicate{drawn, nll}, err
	}
}

// Resampling draws the problem's independent units with replacement.
func (t *Top) Resampling(ctx context.Context) (Draw, error) {
	resample, err := t.problem.Resampling(ctx)
	if r, ok := t.problem.Likelihood.(problem.Remeasurer); ok && t.problem.CountsOnce && err == nil {
		return t.remeasuring(ctx, r)
	}
	return func(_ context.Context, rng *rand.Rand) (*replicate, error) {
		return &replicate{t.problem, resample(rng)}, nil
	}, err
}

// remeasuring is Resampling that also draws the terms counted once. Resampled rows vary
// about what was seen, so those terms must too: they are drawn where they alone are highest.
func (t *Top) remeasuring(ctx context.Context, r problem.Remeasurer) (Draw, error) {
	once, err := r.OnceAlone(ctx)
	if err != nil {
		return nil, err
	}
	plan := t.replan([][]float64{t.found.X})
	plan.Effort, plan.Reports = search.OneStart, nil
	own, err := Search(ctx, once, t.problem.Space, plan)
	if err != nil {
		return nil, err
	}
	if own.Status != search.Converged && own.Status != search.NotIdentified {
		return nil, errors.New("the terms counted once have no maximum of their own to be drawn about; use the parametric bootstrap")
	}
	return func(ctx context.Context, rng *rand.Rand) (*replicate, error) {
		nll, err := r.ResampleAt(ctx, own.X, rng)
		return &replicate{t.problem, nll}, err
	}, nil
}

// refit fits a replicate with the top's fixed values. With no starts given, it follows the
// top and its rivals. Otherwise, or if that fails, the search is the default one, from the
// starts and the top's estimates.
// A replicate in which no point is possible is NotConverged, with a nil X.
func (t *Top) refit(ctx context.Context, r *replicate, starts ...[]float64) (found *search.Result, err error) {
	if len(starts) == 0 {
		found = t.follow(ctx, r)
		if found != nil {
			return found, nil
		}
	}
	plan := t.replan(append(slices.Clip(starts), t.found.X))
	plan.Reports = nil // they may not be safe for concurrent use
	for _, other := range t.found.Others {
		if !other.Twin {
			plan.Starts = append(plan.Starts, other.X)
		}
	}
	plan.Starts = append(plan.Starts, r.problem.Hints.Starts...)
	found, err = Search(ctx, r.nll, r.problem.Space, plan)
	if foundNoPoint(err) {
		return &search.Result{Status: search.NotConverged, Message: err.Error()}, nil
	}
	return found, err
}

// follow returns the highest of the maxima to which the top and its rivals move in a
// replicate, or nil if they cannot be followed. A wider search would also find the narrow
// peaks that a resample's repeated rows make, which the data's own likelihood does not have.
func (t *Top) follow(ctx context.Context, r *replicate) (best *search.Result) {
	// A maximum that is lower by g wins in a share of about Φ(−√(g/2)) of the replicates,
	// which at this gap is too small to move the end of a 95 % interval.
	const rivalGap = 8
	from := [][]float64{t.found.X}
	for _, other := range t.found.Others {
		if !other.Twin && t.isRough() { // any kink nearby may be the next top
			return nil
		}
		if !other.Twin && other.F < t.found.F+rivalGap {
			from = append(from, other.X)
		}
	}
	for _, x := range from {
		plan := t.replan([][]float64{x})
		plan.Effort = search.OneStart
		if !t.found.Rugged && len(t.found.Others) == 0 { // there is only one branch
			plan.Branch, plan.UserStart = nil, false
		}
		found, err := Search(ctx, r.nll, r.problem.Space, plan)
		converged := err == nil && found.Status == search.Converged
		if best == nil && !converged {
			return nil
		}
		if best == nil || converged && found.F < best.F {
			best = found
		}
	}
	return best
}

// Replicates says how many replicates to make.
type Replicates struct {
	Count int
	// Seed sets them all, whatever the number of threads.
	Seed uint64
	// Progress, if set, hears of each one done, from one goroutine at a time.
	Progress func(done, total int)
}

// MostReplicates is the limit of [Replicates.Count].
const MostReplicates = 1_000_000

// repeat draws replicates on the top's threads, and returns in order what measure
// makes of each. Measure, which usually calls refit, also returns a status:
// any but Converged is counted as a failure. Its value is returned all the same,
// since leaving failures out would bias what follows.
func repeat[T any](ctx context.Context, t *Top, plan Replicates, draw Draw, measure func(*replicate) (T, search.Status, error)) ([]T, inference.Failures, error) {
	if plan.Count < 1 || plan.Count > MostReplicates {
		return nil, nil, fmt.Errorf("the number of replicates is %d, want 1 to %d", plan.Count, MostReplicates)
	}
	var mu sync.Mutex
	failures, tick := inference.Failures{}, Ticker(plan.Progress, plan.Count)
	values, err := parallel.Map(ctx, plan.Count, t.threads, func(i int) (value T, err error) {
		defer panics.Catch[*model.PanicError](&err)
		// PCG streams with nearby seeds begin alike, so a first stream seeds a second.
		seeds := rand.NewPCG(plan.Seed, uint64(i)*0x9e3779b97f4a7c15)
		r, err := draw(ctx, rand.New(rand.NewPCG(seeds.Uint64(), seeds.Uint64())))
		if err != nil {
			return value, err
		}
		value, status, err := measure(r)
		tick()
		mu.Lock()
		defer mu.Unlock()
		if status != search.Converged {
			failures[status.String()]++
		}
		return value, err
	})
	return values, failures, err
}

// Ticker returns a function for any goroutine to call when one of total jobs is done.
// It tells progress, which may be nil, from one goroutine at a time.
func Ticker(progress func(done, total int), total int) func() {
	var mu sync.Mutex
	done := 0
	return func() {
		mu.Lock()
		defer mu.Unlock()
		done++
		if progress != nil {
			progress(done, total)
		}
	}
}
