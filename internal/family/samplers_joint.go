package family

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
)

// DrawMultinormal fills dst. Lower is the triangle of the covariance's Cholesky factor, by rows.
func DrawMultinormal(rng *rand.Rand, dst, means, lower []float64) {
	drawElliptical(rng, dst, means, lower, 1)
}

// DrawMultiT is [DrawMultinormal] for Student's t.
func DrawMultiT(rng *rand.Rand, dst, locations, lower []float64, df float64) {
	drawElliptical(rng, dst, locations, lower, math.Exp((math.Log(df/2)-drawLogGamma(rng, df/2))/2))
}

func drawElliptical(rng *rand.Rand, dst, centres, lower []float64, stretch float64) {
	for i := range dst {
		dst[i] = rng.NormFloat64()
	}
	for i := len(dst) - 1; i >= 0; i-- { // from the last, since each needs the normals before it
		dst[i] = centres[i] + stretch*floats.Dot(lower[i*(i+1)/2:][:i+1], dst[:i+1])
	}
}

// DrawMultinomial shares trials out among dst, each count a binomial of those that are left.
func DrawMultinomial(rng *rand.Rand, dst []float64, trials float64, weights []float64) {
	for i, w := range weights {
		switch {
		case !(trials >= 0) || math.IsInf(trials+w, 0):
			dst[i] = math.NaN()
		case w > 0:
			dst[i] = drawBinomial(rng, trials, w/floats.Sum(weights[i:]))
		default:
			dst[i] = 0
		}
		trials -= dst[i]
	}
}

// DrawDirichlet fills dst with shares. They stay strictly between 0 and 1, where small
// shapes would round them to an end.
func DrawDirichlet(rng *rand.Rand, dst, shapes []float64) {
	for i, shape := range shapes {
		dst[i] = drawLogGamma(rng, shape)
	}
	total := floats.LogSumExp(dst)
	for i, x := range dst {
		dst[i] = min(max(math.Exp(x-total), math.SmallestNonzeroFloat64), math.Nextafter(1, 0))
	}
}
