package candidates

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/problem"
	"github.com/mle/mle/model"
	"gonum.org/v1/gonum/stat"
)

const (
	// From largeAmount up, rounding to a whole number hardly shows, and a density serves.
	largeAmount = 100
	// Large counts of events have about a Poisson's variance: within this factor of their mean.
	poissonFactor = 3
	// So many different counts would seldom share a factor by chance.
	enoughToShare = 8
)

// guessKind guesses the kind of some values. If they could be either, it says why it chose so.
func guessKind(r problem.Response, seen []model.Observation) (_ Kind, why string) {
	if !couldBeCounts(seen) {
		return Continuous, ""
	}
	// Zeros say nothing: many policies have no claim, as many days have no event.
	var values, weights []float64
	for i, x := range seen {
		if x.Exact() && x.High > 0 {
			values, weights = append(values, x.High), append(weights, r.Weight(i))
		}
	}
	if values == nil {
		return Counts, "they are whole and small"
	}
	stat.SortWeighted(values, weights)
	mean, variance := stat.PopMeanVariance(values, weights)
	switch {
	case shareFactor(slices.Compact(slices.Clone(values))):
		return Continuous, "they are whole, but rounded to a coarser step, as amounts are"
	case stat.Quantile(0.5, stat.Empirical, values, weights) < largeAmount:
		return Counts, "they are whole and small"
	case variance > poissonFactor*mean || variance < mean/poissonFactor:
		return Continuous, "they are whole, but large and not spread like counts of events"
	}
	return Counts, "they are whole, and spread like counts of events"
}

// couldBeCounts takes whole edges of bins for no sign of counts.
func couldBeCounts(seen []model.Observation) bool {
	return slices.ContainsFunc(seen, model.Observation.Exact) && !slices.ContainsFunc(seen, func(x model.Observation) bool {
		return x.High < 0 || x.Low != math.Floor(x.Low) || x.High != math.Floor(x.High)
	})
}

// shareFactor reports whether many different whole numbers are all multiples of one above 1.
func shareFactor(values []float64) bool {
	factor := 0.0
	for _, x := range values {
		for x > 0 {
			factor, x = x, math.Mod(factor, x)
		}
	}
	return len(values) >= enoughToShare && factor > 1
}
