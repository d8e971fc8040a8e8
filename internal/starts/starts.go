// Package starts says where a search should look, and when it may stop.
//
// A [Source] completes partial starts (complete.go, mend.go, rescue.go, wake.go) and generates
// further ones from the maxima found so far (generate.go, narrow.go), taking places and
// sizes from the data's columns (column.go). A [Budget] is the rule for stopping (budget.go).
package starts

import (
	"math"
	"math/rand/v2"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/local"
)

// A Source makes starts for one objective. A start is nil if no possible point was found.
type Source struct {
	*local.Problem
	// Rows is the number of units, or a guess if the objective has none.
	Rows int
	// Terms returns each unit's negative log-likelihood at x, or nil.
	Terms   func(x []float64) []float64
	Columns []Column
	Rand    *rand.Rand

	// First is the first start that was completed. It sets scales.
	First []float64
	// Best is the highest point tried, with its value.
	Best  []float64
	BestF float64

	forms [][3]Column // of the first columns, once they are needed
}

// A trial is a start under preparation.
type trial struct {
	x []float64
	f float64
	// lost counts the impossible units, which guides a start into the support.
	lost int
}

// noTrial is worse than any.
var noTrial = trial{lost: math.MaxInt, f: math.Inf(1)}

// assess evaluates x. If guided, it counts the units that make x impossible.
func (s *Source) assess(x []float64, guided bool) trial {
	t := trial{x: x, f: s.Value(x)}
	if t.f < math.Inf(1) {
		if s.Best == nil || t.f < s.BestF {
			s.Best, s.BestF = x, t.f
		}
		return t
	}
	t.lost = math.MaxInt
	if !guided {
		return t
	}
	if terms := s.Terms(x); terms != nil {
		t.lost = 1
		for _, v := range terms {
			if math.IsInf(v, 1) {
				t.lost++
			}
		}
	}
	return t
}

// beats reports whether t is better than u by more than margin.
func (t trial) beats(u trial, margin float64) bool {
	return u.x == nil || t.lost < u.lost || t.lost == 0 && t.f < u.f-margin
}

// ends returns a domain's lower and upper end.
func ends(d constraint.Domain) (lo, hi float64) {
	lo, _ = d.Lower()
	hi, _ = d.Upper()
	return lo, hi
}

// onlyEnd returns the end of a half-line, or NaN for any other domain.
func onlyEnd(d constraint.Domain) float64 {
	if d == constraint.Real {
		return math.NaN()
	}
	return place(d, 0, 0, math.NaN())
}

func isProportion(d constraint.Domain) bool {
	lo, hi := ends(d)
	return lo == 0 && hi == 1
}

// place returns the value of d that lies at the given distance from its one
// end, or at the given fraction between its two, or else the given real value.
func place(d constraint.Domain, real, distance, fraction float64) float64 {
	const leastShare = 1e-9 // of an end's size, so that a distance is not lost in it
	lo, hi := ends(d)
	if distance > 0 {
		distance = max(distance, leastShare*min(math.Abs(lo), math.Abs(hi)))
	}
	switch below, above := !math.IsInf(lo, 0), !math.IsInf(hi, 0); {
	case below && above:
		return lo + fraction*(hi-lo)
	case below:
		return lo + distance
	case above:
		return hi - distance
	}
	return real
}
