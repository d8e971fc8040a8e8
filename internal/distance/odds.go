package distance

import (
	"math"

	"github.com/mle/mle/model"
	"github.com/mle/mle/special"
)

// A probability u is held as its log-odds z = log(u/(1 − u)), which keeps the
// digits of both tails in one number.

const (
	// Up to exactValues distinct values, the CDF is computed at each. Beyond,
	// they lie so close that most can be interpolated, at a cost that hardly
	// depends on how slow the CDF is.
	exactValues = 4096
	// blockSize is the most values that one interpolating curve may span.
	blockSize = 512
	// oddsTolerance is the error in the log-odds that a curve may have at its
	// middle. Its halves, which are the ones used, have about a sixteenth of that.
	oddsTolerance = 1e-9
)

// logOdds returns the log-odds of a value at or below x.
func logOdds(d *model.Distribution, x float64) float64 {
	lower := d.LogCDF(x)
	if lower < -1e-300 {
		return lower - special.Log1mExp(lower)
	}
	return lower - d.LogSurvival(x)
}

// probability is the inverse of the log-odds.
func probability(z float64) float64 { return 1 / (1 + math.Exp(-z)) }

// logProbability returns the log of probability(z).
func logProbability(z float64) float64 { return -special.Softplus(-z) }

// fillLogOdds stores in zs the log-odds at each of the rising xs.
func fillLogOdds(zs []float64, d *model.Distribution, xs []float64, interpolate bool) {
	if !interpolate {
		for i, x := range xs {
			zs[i] = logOdds(d, x)
		}
		return
	}
	at := func(i int) node {
		z := logOdds(d, xs[i])
		zs[i] = z
		return node{i, xs[i], z, math.Exp(d.LogProb(xs[i]) - logProbability(z) - logProbability(-z))}
	}
	var between func(a, b node)
	between = func(a, b node) {
		if b.index-a.index < 2 {
			return
		}
		m := at((a.index + b.index) / 2)
		// A check close to one end would say little about the rest.
		t := (m.x - a.x) / (b.x - a.x)
		if !(t > 0.25 && t < 0.75 && math.Abs(cubic(a, b, m.x)-m.z) <= oddsTolerance) {
			between(a, m)
			between(m, b)
			return
		}
		for _, half := range [][2]node{{a, m}, {m, b}} {
			for i := half[0].index + 1; i < half[1].index; i++ {
				zs[i] = cubic(half[0], half[1], xs[i])
			}
		}
	}
	between(at(0), at(len(xs)-1))
}

// A node is a value at which the log-odds and their slope were computed.
type node struct {
	index       int
	x, z, slope float64
}

// cubic is Hermite's interpolation between two nodes.
func cubic(a, b node, x float64) float64 {
	width, rise := b.x-a.x, b.z-a.z
	t := (x - a.x) / width
	return a.z + t*(rise+(1-t)*((1-t)*(a.slope*width-rise)-t*(b.slope*width-rise)))
}
