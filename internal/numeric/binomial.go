package numeric

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"
)

// Binomial draws a count. Past hugeTrials the exact method's log-gammas lose
// their digits, and the Poisson and normal limits are as good as exact.
func Binomial(n, p float64, rng *rand.Rand) float64 {
	const hugeTrials, fewEvents = 1e9, 1e5
	switch {
	case p > 0.5:
		return n - Binomial(n, 1-p, rng)
	case n == 0 || p == 0:
		return 0
	case n < hugeTrials:
		return distuv.Binomial{N: n, P: p, Src: rng}.Rand()
	case n*p < fewEvents:
		return Poisson(n*p, rng)
	}
	return math.Round(n*p + math.Sqrt(n*p*(1-p))*rng.NormFloat64())
}
