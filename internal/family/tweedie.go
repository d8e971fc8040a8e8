package family

import (
	"math"
	"math/rand/v2"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/numeric"
)

// tweedie is the sum of a Poisson number of gamma variables. Its density is that of the
// member whose mean is x, less the deviance, so that the series does not depend on the mean.
var tweedie = &Family{Name: "tweedie", Support: Support{Domain: constraint.AtLeast(0), MassAtZero: true},
	Params: []Param{positive("mean"), positive("dispersion"), {Name: "power", Domain: constraint.Open(1, 2)}},
	formulas: `shape = (2 - power)/(power - 1)
		offset = log(dispersion) + log(2 - power)
		logcount = (2 - power)*log(mean) - offset
		logx = log(if(x > 0, x, 1))
		own = (2 - power)*logx - offset
		t = log(mean) - logx
		shortfall = exp(own)*(expm1((2 - power)*t) + shape*expm1((1 - power)*t))
		density = if(x > 0, logtweedieatmean(shape, own) - logx - shortfall, -exp(logcount))
		z = x*exp((1 - power)*log(mean))/(dispersion*(power - 1))
		cdf = logtweediecdf(shape, logcount, z)
		survival = logtweediesurvival(shape, logcount, z)`,
	Start: func(s *Sample) []float64 {
		const power = 1.5
		mean := s.mean()
		return []float64{mean, s.variance() / math.Pow(mean, power), power}
	},
	Draw: func(rng *rand.Rand, a []float64) float64 {
		mean, dispersion, power := a[0], a[1], a[2]
		count := numeric.Poisson(math.Pow(mean, 2-power)/(dispersion*(2-power)), rng)
		if count == 0 {
			return 0
		}
		x := drawGamma(rng, count*(2-power)/(power-1), math.Pow(mean, 1-power)/(dispersion*(power-1)))
		return max(x, math.SmallestNonzeroFloat64) // an underflow is no true 0
	},
}
