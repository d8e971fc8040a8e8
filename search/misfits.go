package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/mle/mle/internal/verify"
)

// A subsample only proposes. What it may have lost is judged here, on all rows.

// reconsider runs, on all rows, the user's start and any starts that the worst-fitted
// rows suggest. rugged says that a subsample had several maxima, or might.
func (s *stage) reconsider(rugged bool) {
	var proposed [][]float64
	if x := s.userStart; x != nil && (s.userStrayed || rugged && s.Value(x) < s.winner.F) {
		proposed = append(proposed, x)
	}
	if rugged && s.Effort < OneStart && !s.grouped() {
		proposed = append(proposed, s.fitOutliers()...)
	}
	for _, x := range proposed {
		s.try(x, verify.Coarse)
	}
	if len(proposed) > 0 {
		s.choose()
	}
}

// fitOutliers returns the best maxima of a subsample in which the worst-fitted rows weigh
// far more than their share, if they are fitted worse than a model's own tail would be.
func (s *stage) fitOutliers() (maxima [][]float64) {
	// The terms of a tail that is modelled well exceed any high level by about 1 each.
	const usualExcess, most = 1.5, 3
	worst, excess := s.worstUnits(s.winner.X)
	if !(excess > usualExcess*float64(len(worst))) {
		return nil
	}
	slices.Sort(worst)
	tilted := newStage(s.draw(firstSample, worst, true))
	tilted.explore(nil)
	for _, c := range tilted.candidates {
		if len(maxima) < most && c.sound() && c.F >= tilted.winner.F {
			maxima = append(maxima, c.X)
		}
	}
	return maxima
}

// worstUnits returns the units that x fits worst: the rare events and extreme values that
// a subsample is likely to have missed. Their terms exceed the next one's by excess in all.
func (s sample) worstUnits(x []float64) (worst []int, excess float64) {
	const wanted, gathered = 64, 256 // between sorts
	terms := s.Terms(x)
	cut := math.Inf(-1)
	trim := func() {
		slices.SortStableFunc(worst, func(a, b int) int { return cmp.Compare(terms[b], terms[a]) })
		if len(worst) > wanted {
			worst, cut = worst[:wanted], terms[worst[wanted]]
		}
	}
	for i, t := range terms {
		if t > cut {
			worst = append(worst, i)
		}
		if len(worst) > gathered {
			trim()
		}
	}
	trim()
	for _, i := range worst {
		excess += terms[i] - terms[worst[len(worst)-1]]
	}
	return worst, excess
}
