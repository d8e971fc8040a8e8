package bind

import (
	"math"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/numeric"
)

// Break is documented in package objective.
type Break struct {
	Param    int
	Periodic bool
	Joint    bool
	Places   func(theta []float64) []float64
}

// Location is documented in package objective.
type Location struct {
	Param, Column, Scale int
	Power                float64
	Covariate            bool
}

// Breaks returns the breaks of a formula on some of its rows, one for each parameter and kind.
func Breaks(b *Bound, rows *frame.Rows) (breaks []Break) {
	all := b.terms.breaks
	for i, first := range all {
		differs := func(c *expr.Break) bool { return c.Param != first.Param || (c.Time == nil) != (first.Time == nil) }
		if slices.ContainsFunc(all[:i], func(c *expr.Break) bool { return !differs(c) }) {
			continue
		}
		same := slices.DeleteFunc(slices.Clone(all), differs)
		var last []float64
		places := func(theta []float64) []float64 {
			if last == nil || slices.ContainsFunc(same, func(c *expr.Break) bool { return !c.Alone }) {
				last = knots(same, theta, rows)
			}
			return last
		}
		if first.Time != nil { // a subsample must tell apart the cycles that all rows do
			places = func(theta []float64) []float64 { return cycleGrid(same, theta, b.Rows, b.Space.Domains[first.Param]) }
		}
		breaks = append(breaks, Break{first.Param, first.Time != nil, first.Joint, places})
	}
	return breaks
}

// distinct appends the finite values of a scalar's outputs on the rows, and sorts out repeats.
func distinct(values []float64, s *expr.Scalar, outputs int, theta []float64, rows *frame.Rows) []float64 {
	f, row := s.Frame(nil), make([]float64, len(rows.Columns))
	f.Set(theta)
	for i := range rows.Len {
		f.At(frame.Load(rows, row, i))
		for k := range outputs {
			if v := f.Output(k); numeric.Finite(v) {
				values = append(values, v)
			}
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

func knots(breaks []*expr.Break, theta []float64, rows *frame.Rows) (places []float64) {
	for _, b := range breaks {
		places = distinct(places, b.Knots, b.Count, theta, rows)
	}
	return places
}

const (
	// phaseStep is how far, in radians, the last row's angle turns against the first's
	// from one place to the next. A peak between two places loses 8 % of its power.
	phaseStep = 2.0
	// Uneven times show cycles that are faster than their mean spacing does. Where the
	// domain sets no limit, the grid goes nyquists times as far, within usualPlaces.
	nyquists, usualPlaces = 5, 20_000
	// mostPlaces is more than a search will visit.
	mostPlaces = 4_000_000
)

// cycleGrid returns values of a parameter at even steps of the rate of its cycles. The
// highest harmonic sets the step, and the lowest sets the range.
func cycleGrid(breaks []*expr.Break, theta []float64, rows *frame.Rows, d constraint.Domain) (places []float64) {
	var finest *expr.Break
	step, reach, alias := math.Inf(1), 0.0, 0.0
	for _, b := range breaks {
		times := distinct(nil, b.Time, 1, theta, rows)
		if len(times) < 2 {
			continue
		}
		span := times[len(times)-1] - times[0]
		nyquist := math.Pi * float64(len(times)-1) / span
		reach = max(reach, min(nyquists*nyquist, max(nyquist, usualPlaces*phaseStep/span)))
		alias = max(alias, 2*math.Pi/lattice(times))
		if !b.FreePhase {
			span = 2 * max(-times[0], times[len(times)-1])
		}
		if phaseStep/span < step {
			finest, step = b, phaseStep/span
		}
	}
	if finest == nil {
		return nil
	}
	fromRate, rate := finest.FromRate.Stage(theta), make([]float64, 1)
	at := func(r float64) float64 {
		rate[0] = r
		return fromRate(rate)
	}
	for _, sign := range []float64{1, -1} {
		lo, hi := ratesIn(d, step/2, func(r float64) float64 { return at(sign * r) })
		if alias < math.Inf(1) { // faster cycles repeat these, and from 0 the second half mirrors the first
			hi = min(hi, max(alias/2, lo+min(alias, 2*lo+alias/2)))
		} else if math.IsInf(hi, 1) {
			hi = lo + reach
		}
		for r := lo; r <= hi && len(places) < mostPlaces; r += step {
			places = append(places, at(sign*r))
		}
	}
	return places
}

// lattice returns the gap of which all gaps between sorted times are multiples, or 0.
func lattice(times []float64) float64 {
	const tolerance = 1e-6
	gap := math.Inf(1)
	for i := range times[1:] {
		gap = min(gap, times[i+1]-times[i])
	}
	for i := range times[1:] {
		if math.Abs(math.Remainder((times[i+1]-times[i])/gap, 1)) > tolerance {
			return 0
		}
	}
	return gap
}

// ratesIn returns the range of rates, from least up, whose parameter lies in d. The
// parameter is monotone in the rate. The range is NaN if it is empty.
func ratesIn(d constraint.Domain, least float64, param func(rate float64) float64) (lo, hi float64) {
	const most = 1e18 // times the least
	low, _ := d.Lower()
	high, _ := d.Upper()
	rising := param(2*least) > param(least)
	// edge returns the least rate that passes a test, which all greater ones pass too.
	edge := func(passes func(v float64) bool) float64 {
		a, b := least, most*least
		if passes(param(a)) {
			return a
		} else if !passes(param(b)) {
			return math.Inf(1)
		}
		for b-a > least/4 && b-a > 1e-12*b {
			if middle := math.Sqrt(a * b); passes(param(middle)) {
				b = middle
			} else {
				a = middle
			}
		}
		return b
	}
	lo = edge(func(v float64) bool { return rising && v > low || !rising && v < high })
	hi = edge(func(v float64) bool { return rising && v > high || !rising && v < low })
	if !(lo < hi) {
		return math.NaN(), math.NaN()
	}
	return lo, hi
}
