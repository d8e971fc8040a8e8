package family

import (
	"math"
	"math/rand/v2"

	"github.com/mle/mle/special"
	"gonum.org/v1/gonum/stat/distuv"
)

// drawLogGamma draws the log of a gamma variable, which at a small shape is
// itself often too small for a float64.
func drawLogGamma(rng *rand.Rand, shape float64) float64 {
	return math.Log(distuv.Gamma{Alpha: shape + 1, Beta: 1, Src: rng}.Rand()) - rng.ExpFloat64()/shape
}

func drawGamma(rng *rand.Rand, shape, rate float64) float64 {
	return math.Exp(drawLogGamma(rng, shape) - math.Log(rate))
}

// drawLogGenGamma draws the standardised log of a generalised gamma variable.
func drawLogGenGamma(rng *rand.Rand, q float64) float64 {
	const asNormal = 1e-7 // below this, rounding would do more harm than the normal's error
	if math.Abs(q) < asNormal {
		return rng.NormFloat64()
	}
	shape := 1 / (q * q)
	return (drawLogGamma(rng, shape) - math.Log(shape)) / q
}

func drawBeta(rng *rand.Rand, a, b float64) float64 {
	return special.Logistic(drawLogGamma(rng, a) - drawLogGamma(rng, b))
}

// drawStudent works in logs, since with few degrees of freedom the chi-square
// underflows long before the draw overflows.
func drawStudent(rng *rand.Rand, df float64) float64 {
	z := rng.NormFloat64()
	return z * math.Exp((math.Log(df/2)-drawLogGamma(rng, df/2))/2)
}

// drawBinomial halves the trials with a beta variable, their median, until few
// are left (Devroye 1986, X.4.3). It is exact at any size.
func drawBinomial(rng *rand.Rand, trials, p float64) (successes float64) {
	for trials > 16 {
		i := math.Floor((trials + 1) / 2)
		if median := drawBeta(rng, i, trials+1-i); median <= p {
			successes, trials, p = successes+i, trials-i, (p-median)/(1-median)
		} else {
			trials, p = i-1, p/median
		}
	}
	for range int(trials) {
		if rng.Float64() < p {
			successes++
		}
	}
	return successes
}

// drawInverseGaussian is the method of Michael, Schucany and Haas (1976).
func drawInverseGaussian(rng *rand.Rand, args []float64) float64 {
	mean, z := args[0], rng.NormFloat64()
	y := mean * z * z / (2 * args[1])
	ratio := 1 + y + math.Sqrt(y*(2+y)) // of the greater root to the mean
	if rng.Float64()*(1+ratio) < 1 {
		return mean * ratio
	}
	return mean / ratio
}

// drawVonMises rejects from a uniform or, as 1 - cos(t) ≥ 2t²/π², from a normal.
func drawVonMises(rng *rand.Rand, args []float64) float64 {
	for k := args[1]; ; {
		t, envelope := math.Pi*(2*rng.Float64()-1), 0.0
		if k > 1 {
			z := rng.NormFloat64()
			t, envelope = z*math.Pi/(2*math.Sqrt(k)), z*z/2
		}
		if sin := math.Sin(t / 2); math.Abs(t) <= math.Pi && rng.ExpFloat64() >= 2*k*sin*sin-envelope {
			return WrapAngle(args[0] + t)
		}
	}
}

// WrapAngle returns the same angle in (-π, π].
func WrapAngle(x float64) float64 {
	x = math.Remainder(x, 2*math.Pi)
	if x == -math.Pi {
		return math.Pi
	}
	return x
}
