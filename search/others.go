package search

import (
	"slices"

	"github.com/mle/mle/internal/local"
	"github.com/mle/mle/internal/symmetry"
)

// verifyOthers settles the lower maxima that are to be listed. One may turn out to be on a
// slope, or even to lead higher than the winner.
func (s *stage) verifyOthers() {
	for settled := 0; settled < mostSettled && s.winner != nil && !s.stopped(); settled++ {
		lower := s.lower()
		i := slices.IndexFunc(lower, func(c *candidate) bool { return c.verdict == nil })
		if i < 0 {
			return
		}
		s.settle(lower[i])
		s.sort()
		if lower[i].F < s.winner.F-sameHeight {
			s.choose()
		}
	}
}

// others returns the winner's twins, and then the verified lower maxima that came close.
func (s *stage) others() []Maximum {
	others := slices.Clone(s.twins)
	for _, c := range s.lower() {
		if c.converged() {
			others = append(others, Maximum{X: c.X, F: c.F})
		}
	}
	return others
}

// alignOthers restates the lower maxima and the stations of scans in the labels and signs
// that are nearest to the winner's, so that an interval over them keeps to one branch.
func (s *stage) alignOthers() {
	if s.winner == nil || !s.winner.converged() || s.Effort == Bare {
		return
	}
	top := s.winner.X
	nearer := func(at symmetry.Point, y []float64) float64 { return at.Nearer(y, top) }
	for _, c := range s.lower() {
		at := s.located(c)
		for _, y := range c.equals {
			if nearer(at, y) > 0 && at.Learn(y) == nil {
				at = at.At(y)
			}
		}
		at = s.descend(at, c, top, s.withRelabellings(), nearer)
		if !slices.Equal(at.X, c.X) {
			c.Point = c.Clone()
			c.MoveTo(at.X)
		}
	}
	for i, station := range s.stations {
		if len(s.symmetries) > 0 && station.F < s.winner.F+rivalMargin {
			at := s.located(s.winner)
			at.X = station.X
			s.stations[i].X = s.descend(at, &candidate{Point: &local.Point{Problem: s.Problem, F: station.F}}, top, s.symmetries, nearer).X
		}
	}
}
