package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/mle/mle/internal/profile"
	"github.com/mle/mle/internal/symmetry"
)

// apart reports whether the way between two points as high as the winner leaves that height.
func (s *stage) apart(x, y []float64) bool {
	from, du := *s.winner.Point, profile.Displacement(s.Problem, x, y)
	from.X = x
	// Half way may be a third twin, which an irrational share of the way cannot be.
	return slices.ContainsFunc([]float64{0.5, 1 / math.Phi}, func(t float64) bool {
		return !(math.Abs(s.Value(from.Shifted(du, t))-s.winner.F) < max(leastGap, s.blur(s.winner)))
	})
}

// listTwins keeps the verified maxima among equals that say something other than the winner.
func (s *stage) listTwins(equals [][]float64) {
	listed := []symmetry.Point{s.located(s.winner)}
	isNew := func(y []float64) bool {
		return !slices.ContainsFunc(listed, func(at symmetry.Point) bool {
			repeats := slices.ContainsFunc(listed, func(twin symmetry.Point) bool { return at.Repeats(y, listed[0], twin) })
			return len(at.Changed(y)) == 0 || repeats || s.relabels(at, y) || !s.apart(at.X, y)
		})
	}
	// The simplest come first, and then the nearest.
	slices.SortStableFunc(equals, func(a, b []float64) int {
		return cmp.Or(cmp.Compare(len(listed[0].Changed(a)), len(listed[0].Changed(b))), cmp.Compare(s.winner.DistanceTo(a), s.winner.DistanceTo(b)))
	})
	tried := 0
	for _, y := range equals {
		if len(s.twins) == mostTwins || tried == 2*mostTwins || !isNew(y) {
			continue
		}
		tried++
		if c := s.verified(y); c != nil && math.Abs(c.F-s.winner.F) <= max(leastGap, s.blur(c)) && isNew(c.X) {
			listed = append(listed, s.located(c))
			s.twins = append(s.twins, Maximum{X: c.X, F: c.F, Twin: s.sameTerms(c)})
		}
	}
}

// relabels reports whether y, which is as high as at, says the same under other labels.
func (s *stage) relabels(at symmetry.Point, y []float64) bool {
	swapped, sources := at.Swapped(y)
	return len(swapped) > 0 && s.reportsAgree(at.X, y) && (at.Relabels(y) || s.mixes(at.X, swapped[0], sources[0]))
}

// mixes reports whether parameters j and k belong to different components of a mixture:
// each unit's likelihood is then a term in one plus a term in the other.
func (s *stage) mixes(x []float64, j, k int) bool {
	const rounding = 1e-7
	var corners [4][]float64
	for i, values := range [4][2]float64{{x[j], x[k]}, {x[k], x[j]}, {x[j], x[j]}, {x[k], x[k]}} {
		y := slices.Clone(x)
		y[j], y[k] = values[0], values[1]
		corners[i] = s.Terms(y)
		if corners[i] == nil {
			return false
		}
	}
	for unit, term := range corners[0] {
		ratio := func(corner int) float64 { return math.Exp(term - corners[corner][unit]) }
		if !(math.Abs((ratio(2)+ratio(3))/(1+ratio(1))-1) < rounding) {
			return false
		}
	}
	return true
}

// reportsAgree reports whether the settings' reports are the same at x and y, as far
// as coarse runs can tell.
func (s *stage) reportsAgree(x, y []float64) bool {
	const digits = 1e-2
	return !slices.ContainsFunc(s.Reports, func(report func([]float64) float64) bool {
		a, b := report(x), report(y)
		return math.Abs(a-b) > digits*max(math.Abs(a), math.Abs(b))
	})
}

// sameTerms reports whether c gives every unit the same likelihood as the winner does.
// Without units, the same height must do.
func (s *stage) sameTerms(c *candidate) bool {
	const same = 1e-3 // is more than finished runs differ by, in one unit's term
	if math.Abs(c.F-s.winner.F) >= s.blur(c) {
		return false
	}
	return slices.EqualFunc(s.Terms(c.X), s.Terms(s.winner.X), func(a, b float64) bool { return math.Abs(a-b) < same*max(1, math.Abs(a)) })
}
