package numeric

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"
)

// Poisson draws a count with the given mean.
func Poisson(mean float64, rng *rand.Rand) float64 {
	const (
		// From this mean on, gonum's sampler never draws 0.
		leastForRejection = 10
		// Past this one the test of a draw has few digits left, and the skewness is 1e-5.
		hugeMean = 1e10
	)
	switch {
	case mean == 0 || !(mean < math.Inf(1)):
		return mean
	case mean < leastForRejection:
		return distuv.Poisson{Lambda: mean, Src: rng}.Rand()
	case mean > hugeMean:
		return math.Round(mean + math.Sqrt(mean)*rng.NormFloat64())
	}
	return transformedRejection(mean, rng)
}

// transformedRejection is algorithm PTRS of Hörmann (1993), with its constants.
func transformedRejection(mean float64, rng *rand.Rand) float64 {
	b := 0.931 + 2.53*math.Sqrt(mean)
	a := 0.02483*b - 0.059
	hatArea, squeeze := 1.1239+1.1328/(b-3.4), 0.9277-3.6224/(b-2)
	for {
		u, v := rng.Float64()-0.5, rng.Float64()
		fromEdge := 0.5 - math.Abs(u)
		k := math.Floor((2*a/fromEdge+b)*u + mean + 0.43)
		switch {
		case fromEdge >= 0.07 && v <= squeeze:
			return k
		case k < 0, fromEdge < 0.013 && v > fromEdge:
			continue
		}
		hat := hatArea / (a/(fromEdge*fromEdge) + b)
		if math.Log(v*hat) <= (distuv.Poisson{Lambda: mean}).LogProb(k) {
			return k
		}
	}
}
