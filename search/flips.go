package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/mle/mle/internal/symmetry"
	"github.com/mle/mle/internal/verify"
)

// runFlips runs from the winner with one sign changed, where a dip lies between the two.
// If most of a likelihood sees only a parameter's square, that is a rival which other starts
// seldom reach: the better the square is known, the narrower the way to it.
func (s *stage) runFlips() {
	// A flip that loses more than this share of what the winner's bowl foretells is still in that bowl.
	const mostRuns, inBowl = 3, 0.5
	top := s.winner
	if s.Effort >= OneStart || top == nil || !top.converged() || s.stopped() {
		return
	}
	var flips []Maximum
	for _, j := range symmetry.Signed(s.space.Domains) {
		if !slices.Contains(top.Free(), j) {
			continue
		}
		flipped, halfWay := slices.Clone(top.X), slices.Clone(top.X)
		flipped[j], halfWay[j] = -top.X[j], 0
		f := s.Value(flipped)
		twin := math.Abs(f-top.F) < s.blur(top) // which weighEquals deals with
		if !twin && f-top.F < inBowl*top.Modelled(flipped) && s.Value(halfWay) > f+s.blur(top) {
			flips = append(flips, Maximum{X: flipped, F: f})
		}
	}
	slices.SortStableFunc(flips, func(a, b Maximum) int { return cmp.Compare(a.F, b.F) })
	for _, flip := range flips[:min(len(flips), mostRuns)] {
		s.try(flip.X, verify.Coarse)
	}
	if flips != nil {
		s.choose()
	}
}
