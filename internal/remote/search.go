package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/profile"
	"github.com/mle/mle/objective"
	"github.com/mle/mle/search"
)

// mostRivals are the lower maxima of the sample that are tried on all rows too.
const mostRivals = 3

// Search is [search.Minimize] in few scans. The wide search is made on the sample. Its maxima
// are carried to all rows, and there the verifier judges them.
func (o *Objective) Search(ctx context.Context, space *constraint.Space, plan *search.Settings) (*search.Result, error) {
	wide, err := search.Minimize(ctx, o.Scaled(), space, plan)
	if err != nil {
		return nil, err
	}
	if j := o.kink(wide); j >= 0 {
		return nil, &Refusal{fmt.Errorf("its likelihood has steps or kinks in %s", plan.Names[j])}
	}
	starts := [][]float64{wide.X}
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
		if err != nil {
			return top, err
		}
		tops = append(tops, top)
	}
	slices.SortStableFunc(tops, func(a, b *search.Result) int { return cmp.Compare(a.F, b.F) })
	found := tops[0]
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

// Scaled returns the sample's objective with an ordinary row counted once. A difference that
// is small there is one that the sample cannot vouch for.
func (o *Objective) Scaled() objective.ByUnit {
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
