package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/profile"
	"github.com/mle/mle/objective"
	"github.com/mle/mle/search"
	"github.com/mle/mle/solver"
	"gonum.org/v1/gonum/mat"
)

// mostRivals are the lower maxima of the sample that are tried on all rows too.
const mostRivals = 3

// Search is [search.Minimize] in few scans. The wide search is made on the sample. Its maxima
// are carried to all rows, and there the verifier judges them.
func (o *Objective) Search(ctx context.Context, space *constraint.Space, plan *search.Settings) (*search.Result, error) {
	if o.fetched != nil {
		return search.Minimize(ctx, o.fetched, space, plan)
	}
	o.searching = true
	defer func() { o.searching = false }()
	wide, start, err := o.searchSample(ctx, space, *plan)
	if err != nil {
		return nil, err
	}
	if wide.Status == search.NotIdentified {
		if found, err := o.confirmRidge(ctx, space, *plan, wide, start); found != nil || err != nil {
			return found, err
		}
		o.budget = min(o.budget, scansBeforeFetching) // a curved ridge takes a scan at every step
	}
	starts := [][]float64{start}
	for _, other := range wide.Others {
		if !other.Twin {
			starts = append(starts, other.X)
		}
	}
	if len(starts) > 1+mostRivals {
		return nil, &Refusal{errors.New("its likelihood has more maxima than a sample can choose among")}
	}
	var tops []*search.Result
	for _, start := range starts {
		top, err := o.carry(ctx, space, *plan, start)
		if refusal, ok := errors.AsType[*Refusal](err); ok && wide.Status != search.Converged {
			return nil, &Refusal{fmt.Errorf("%w (a sample gives %v: %s)", refusal.Reason, wide.Status, strings.TrimSuffix(wide.Message, "."))}
		} else if err != nil {
			return top, err
		}
		tops = append(tops, top)
	}
	slices.SortStableFunc(tops, func(a, b *search.Result) int { return cmp.Compare(a.F, b.F) })
	found := tops[0]
	if err := o.checkCurvature(found); err != nil {
		return nil, err
	}
	found.Starts, found.Agreed = wide.Starts, wide.Agreed
	found.Evaluations.Search += wide.Evaluations.Total()
	for _, top := range tops[1:] {
		if top.Status == search.Converged && top.F > found.F+leastGain && top.F < found.F+profile.RivalMargin {
			rival := search.Maximum{X: top.X, F: top.F}
			found.Others, found.Near, found.Rugged = append(found.Others, rival), append(found.Near, rival), true
		}
	}
	return found, nil
}

// searchSample returns the sample's top, and where to start from on all rows. If other rows are
// impossible there, they join the sample, and it is searched again.
func (o *Objective) searchSample(ctx context.Context, space *constraint.Space, plan search.Settings) (wide *search.Result, start []float64, err error) {
	const mostRounds = 4
	var steps []solver.Step
	trace := plan.Trace
	plan.Trace = func(step solver.Step) {
		if steps = append(steps, step); trace != nil {
			trace(step)
		}
	}
	for round := 1; ; round++ {
		steps = nil
		if wide, err = search.Minimize(ctx, o.scaled(), space, &plan); err != nil {
			return nil, nil, err
		}
		if j := o.kink(wide); j >= 0 {
			return nil, nil, &Refusal{fmt.Errorf("its likelihood has steps or kinks in %s", plan.Names[j])}
		}
		start = shortOfRunaway(wide, steps, space)
		var jet objective.Jet
		if err := o.Eval(&jet, start, nil, objective.Value); err != nil || numeric.Finite(jet.F) || round == mostRounds {
			return wide, start, cmp.Or(err, o.checkCurvature(wide))
		}
		grown, err := o.withImpossibleRows(ctx, start)
		if err != nil {
			return nil, nil, err
		}
		if err := o.use(grown); err != nil {
			return nil, nil, err
		}
	}
}

// confirmRidge returns the sample's verdict at the top of all rows, if they have a straight ridge too, or
// else nil. Probes would follow it to where a scan has only rounding, so it is held instead.
func (o *Objective) confirmRidge(ctx context.Context, space *constraint.Space, plan search.Settings, wide *search.Result, start []float64) (*search.Result, error) {
	given := plan.Fixed
	redundant := func() []int {
		if best := o.best(); best != nil {
			return best.sums.Redundant(given, o.leastCurvature())
		}
		return nil
	}
	held := redundant()
	if held == nil || len(space.Constraints) > 0 || o.hasOnce() {
		return nil, nil
	}
	plan.Fixed = map[int]float64{}
	maps.Copy(plan.Fixed, given)
	for _, j := range held {
		plan.Fixed[j] = start[j]
	}
	top, err := o.carry(ctx, space, plan, start)
	if err != nil || top.Status != search.Converged || !slices.Equal(redundant(), held) {
		return nil, err
	}
	found := *wide
	found.X, found.F, found.AtBound, found.Others, found.Near = top.X, top.F, top.AtBound, nil, nil
	return &found, nil
}

// checkCurvature refuses a maximum whose standard errors the best scan cannot give.
func (o *Objective) checkCurvature(top *search.Result) error {
	best := o.best()
	if best == nil || top.Root == nil {
		return nil
	}
	for j := range top.Root.RawMatrix().Cols {
		if !(best.sums.Cancellation(mat.Col(nil, j, top.Root))*o.leastCurvature() < 1) {
			return &Refusal{errors.New("its estimates are too strongly correlated for the database's rounding, which centring or other parameters may mend")}
		}
	}
	return nil
}

// shortOfRunaway returns a top or, if that is no maximum, the least extreme step that the sample
// can hardly tell from it. All rows may have a maximum on the way, and far out they show no slope.
func shortOfRunaway(top *search.Result, steps []solver.Step, space *constraint.Space) []float64 {
	const hardly = 0.5 // in log-likelihood
	size := func(x []float64) (sum float64) {
		for j, d := range space.Domains {
			sum += math.Abs(d.ToFree(x[j]))
		}
		return sum
	}
	least := top.X
	for _, step := range steps {
		if top.Status != search.Converged && math.Abs(step.F-top.F) < hardly && size(step.X) < size(least) {
			least = step.X
		}
	}
	return least
}

// scaled returns the sample's objective with an ordinary row counted once. A difference that
// is small there is one that the sample cannot vouch for.
func (o *Objective) scaled() objective.ByUnit {
	rows, share := make([]int, o.sample.Units()), o.Table.share()
	for i := range rows {
		rows[i] = i
	}
	return o.sample.Select(rows, slices.Repeat([]float64{share}, len(rows)), share)
}

// kink returns a parameter in which a top is rough, but not at an edge of the support, or -1.
// Between the sample's kinks lie all those of the other rows, of which a scan tells nothing.
func (o *Objective) kink(top *search.Result) int {
	const near = 1e-9 // as a share of the estimate
	var jet objective.Jet
	for j, rough := range top.Rough {
		impossible := func(side float64) bool {
			x := slices.Clone(top.X)
			x[j] += side * near * cmp.Or(math.Abs(x[j]), 1)
			return o.sample.Eval(&jet, x, nil, objective.Value) == nil && !numeric.Finite(jet.F)
		}
		if rough && !impossible(1) && !impossible(-1) {
			return j
		}
	}
	return -1
}

// carry returns the verdict on the maximum of all rows that is near a start.
func (o *Objective) carry(ctx context.Context, space *constraint.Space, plan search.Settings, start []float64) (*search.Result, error) {
	const mostSteps = 4
	plan.Effort, plan.Earlier, plan.UserStart = search.OneStart, nil, false
	var jet objective.Jet
	if err := o.Eval(&jet, start, nil, objective.Value); err != nil {
		return nil, err
	}
	// A step to the top of the estimate gains far more digits than one of Newton's.
	quiet := search.Settings{Names: plan.Names, Fixed: plan.Fixed, Samples: plan.Samples, Effort: search.OneStart}
	for range mostSteps {
		before := jet.F
		quiet.Starts, o.trusting = [][]float64{start}, true
		next, err := search.Minimize(ctx, o, space, &quiet)
		if o.trusting = false; err != nil || next.Status != search.Converged {
			break
		}
		if err := o.Eval(&jet, next.X, nil, objective.Value); err != nil {
			return nil, err
		}
		if jet.F <= before+jet.Noise {
			start = next.X
		}
		if !(jet.F < before-leastGain) {
			break
		}
	}
	plan.Starts = [][]float64{start}
	return search.Minimize(ctx, o, space, &plan)
}
