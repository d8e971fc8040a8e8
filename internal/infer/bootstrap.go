package infer

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/mle/mle/inference"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/objective"
	"github.com/mle/mle/search"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// A refitted replicate has its estimates, and its score at the top along each
// quantity's ridge.
type refitted struct {
	status search.Status
	x      []float64
	scores []float64
}

// Bootstrap returns Efron's (1987) bias-corrected and accelerated interval for
// each quantity. The acceleration is a sixth of the skewness, over the replicates,
// of the score along the quantity's least favourable direction.
//
// A replicate with no maximum counts at the best point found, since it is a true
// member of a tail. Other failures are left out; if they are the majority, every
// end is lost.
func (t *Top) Bootstrap(ctx context.Context, qs []Quantity, c Confidence, plan Replicates, draw Draw) ([]Interval, inference.Failures, error) {
	ridges := mat.NewDense(len(t.found.X), max(1, len(qs)), nil)
	for i, q := range qs {
		if ridge := t.ridge(q); ridge != nil {
			ridges.SetCol(i, ridge)
		}
	}
	fits, failures, err := repeat(ctx, t, plan, draw, func(r *replicate) (fit refitted, _ search.Status, _ error) {
		found, err := t.refit(ctx, r)
		if err != nil {
			return fit, 0, err
		}
		var jet objective.Jet
		err = r.nll.Eval(&jet, t.found.X, ridges, objective.Gradient)
		if jet.F < math.Inf(1) {
			fit.scores = jet.Grad
		}
		fit.status, fit.x = found.Status, found.X
		return fit, found.Status, err
	})
	if err != nil {
		return nil, nil, err
	}
	all := make([]Interval, len(qs))
	for i, q := range qs {
		var values []replicated
		var scores []float64
		near := t.near(q)
		for _, fit := range fits {
			if fit.scores != nil {
				scores = append(scores, -fit.scores[i])
			}
			if fit.status == search.Converged || fit.status == search.NoMaximum {
				if v := q.At(fit.x); !math.IsNaN(v) {
					values = append(values, replicated{v, fit.status == search.NoMaximum && !near(v)})
				}
			}
		}
		if 2*len(values) < len(fits) {
			values = nil
		}
		acceleration := stat.Skew(scores, nil) / 6
		if !numeric.Finite(acceleration) { // there is no ridge
			acceleration = 0
		}
		all[i] = t.bca(q, c, values, acceleration)
	}
	return all, failures, nil
}

// farErrors standard errors tell a quantity that runs away from one that only
// shares a replicate with it.
const farErrors = 6

// near returns a test of whether a value of q is within farErrors of its estimate,
// on the scale of its Wald interval.
func (t *Top) near(q Quantity) func(float64) bool {
	scale, x := q.Scale(), q.At(t.found.X)
	slope, _ := scale.Slope(x)
	reach := farErrors * t.StdErr(q) / slope
	return func(v float64) bool { return math.Abs(scale.ToFree(v)-scale.ToFree(x)) < reach }
}

// replicated is a quantity's value in one replicate, which may have run away.
type replicated struct {
	value   float64
	runaway bool
}

func (t *Top) bca(q Quantity, c Confidence, values []replicated, acceleration float64) Interval {
	in, x := whole(q.Domain, inference.Bootstrap), q.At(t.found.X)
	slices.SortStableFunc(values, func(a, b replicated) int { return cmp.Compare(a.value, b.value) })
	// Values that differ from the estimate by a solver's tolerance are ties.
	var beyond [2]float64
	n, tie := float64(len(values)), 0.0
	if n > 0 {
		tie = 1e-4 * (values[len(values)*9/10].value - values[len(values)/10].value)
	}
	if se := t.StdErr(q); se > 0 {
		tie = 1e-4 * se
	}
	for _, v := range values {
		if v.value < x-tie {
			beyond[0]++
		} else if v.value > x+tie {
			beyond[1]++
		}
	}
	bias := distuv.UnitNormal.Quantile((max(n, 1) + 1 + beyond[0] - beyond[1]) / (2*max(n, 1) + 2))
	for side, sign := range []float64{-1, 1} {
		end := &in.Ends[side]
		if !c.wants(side == 1) || end.Value == x {
			continue
		}
		if beyond[side] == 0 { // as at the edge of a support, which no replicate can pass
			*end = search.End{Value: math.NaN(), Kind: search.Lost}
			continue
		}
		z := bias + sign*t.critical(c)
		p := distuv.UnitNormal.CDF(bias + z/max(0, 1-acceleration*z))
		at := int(min(n-1, max(0, math.Round(p*(n+1)-1))))
		tail := values[:at+1]
		if side == 1 {
			tail = values[at:]
		}
		if v := values[at].value; slices.ContainsFunc(tail, func(v replicated) bool { return !v.runaway }) && q.Domain.Contains(v) && v != end.Value {
			*end = search.End{Value: v}
		}
	}
	in.Ends[0].Value, in.Ends[1].Value = min(in.Ends[0].Value, x), max(in.Ends[1].Value, x)
	return in
}
