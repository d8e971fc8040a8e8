package trials

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// The kinds here are mixtures of two components. Their references are EM, in logs.

// weighted declares the first component's weight, and returns whether each row is in it.
func (d *draw) weighted(w float64) (first func(row int) bool) {
	d.between("w", w, pure, 0, 1)
	rows := int(math.Round(w * float64(d.n)))
	order := d.rng.Perm(d.n)
	return func(row int) bool { return order[row] < rows }
}

// collapsible says that the components can be swapped, and that each can close on a row.
func (d *draw) collapsible() {
	d.symmetric = true
	d.reference.spike = func(p []float64) bool { return min(p[0], 1-p[0])*float64(d.n) < spikeRows }
}

// rareComponent has a few dozen far rows among so many that a subsample has hardly any.
func rareComponent(d *draw) {
	d.rugged(20000, 60000)
	u, far, sd := d.unit(), d.sign()*d.uniform(6, 15), d.logUniform(0.2, 1)
	rare := d.weighted(d.uniform(12, 40) / float64(d.n))
	d.free("m1", far, u)
	d.positive("s1", sd, u.span())
	d.free("m2", 0, u)
	d.positive("s2", 1, u.span())
	x := d.measured("x", u, d.each(func(i int) float64 {
		if rare(i) {
			return far + sd*d.rng.NormFloat64()
		}
		return d.rng.NormFloat64()
	}))
	d.body = "x ~ mixture(w, normal(m1, s1), 1 - w, normal(m2, s2))"
	d.collapsible()
	d.blended(blend{func(p []float64) func(int) (float64, float64) {
		log1, log2 := math.Log(p[2]), math.Log(p[4])
		return func(i int) (float64, float64) {
			return logStandard((x[i]-p[1])/p[2]) - log1, logStandard((x[i]-p[3])/p[4]) - log2
		}
	}, func(first, second []float64) []float64 {
		m1, s1 := stat.PopMeanStdDev(x, first)
		m2, s2 := stat.PopMeanStdDev(x, second)
		return []float64{m1, s1, m2, s2}
	}}, [][]float64{{0.001, slices.Min(x), 2, 0, 1}, {0.001, slices.Max(x), 2, 0, 1}})
}

// narrowRegression is two lines, one with far less scatter than the other.
func narrowRegression(d *draw) {
	const tries = 40
	r := d.rugged(80, 300)
	xu, yu, centre := d.size(), d.unit(), d.uniform(0, 6)
	x := d.given("x", xu, d.each(func(int) float64 { return centre + d.uniform(-2, 2) }))
	narrow := d.weighted(d.uniform(0.2, 0.6))
	for j, sd := range []float64{d.logUniform(0.02, 0.2), 1} {
		slope := d.uniform(-1.5, 1.5)
		d.free(fmt.Sprint("a", j+1), d.uniform(-1, 1)-slope*centre, yu)
		d.free(fmt.Sprint("b", j+1), slope, yu.per(xu))
		d.positive(fmt.Sprint("s", j+1), sd, yu.span())
	}
	y := d.measured("y", yu, d.each(func(i int) float64 {
		p := r.truth[4:]
		if narrow(i) {
			p = r.truth[1:]
		}
		return p[0] + p[1]*x[i] + p[2]*d.rng.NormFloat64()
	}))
	d.body = "y ~ mixture(w, normal(a1 + b1*x, s1), 1 - w, normal(a2 + b2*x, s2))"
	line := func(weights []float64) []float64 {
		a, b := stat.LinearRegression(x, y, weights, false)
		return []float64{a, b, stat.PopStdDev(d.each(func(i int) float64 { return y[i] - a - b*x[i] }), weights)}
	}
	var starts [][]float64
	for range tries { // a narrow line through two rows, and a broad one through all
		pair := d.rng.Perm(d.n)
		slope := (y[pair[0]] - y[pair[1]]) / (x[pair[0]] - x[pair[1]])
		starts = append(starts, append([]float64{0.3, y[pair[0]] - slope*x[pair[0]], slope, d.logUniform(0.02, 1)}, line(nil)...))
	}
	d.collapsible()
	d.blended(blend{func(p []float64) func(int) (float64, float64) {
		log1, log2 := math.Log(p[3]), math.Log(p[6])
		return func(i int) (float64, float64) {
			return logStandard((y[i]-p[1]-p[2]*x[i])/p[3]) - log1, logStandard((y[i]-p[4]-p[5]*x[i])/p[6]) - log2
		}
	}, func(first, second []float64) []float64 { return append(line(first), line(second)...) }}, starts)
}

// twoMeans makes the reference of a mixture whose components differ only in their mean.
// It starts from every two of several quantiles, the extremes among them.
func (d *draw) twoMeans(x []float64, logDensity func(x, mean float64) float64) {
	sorted, quantiles := slices.Sorted(slices.Values(x)), grid{}
	for _, share := range []float64{0, 0.1, 0.3, 0.5, 0.7, 0.9, 1} {
		quantiles.nodes = append(quantiles.nodes, []float64{stat.Quantile(share, stat.Empirical, sorted, nil)})
	}
	d.symmetric = true
	d.blended(blend{func(p []float64) func(int) (float64, float64) {
		return func(i int) (float64, float64) { return logDensity(x[i], p[1]), logDensity(x[i], p[2]) }
	}, func(first, second []float64) []float64 {
		return []float64{stat.Mean(x, first), stat.Mean(x, second)}
	}}, grid{nodes: [][]float64{{0.5}}}.times(quantiles.pairs()).nodes)
}

// underflowNormals has one row so far out that both densities are 0 in float64.
func underflowNormals(d *draw) {
	d.rugged(100, 600)
	u, apart := d.unit(), d.logUniform(3, 15)
	first := d.weighted(d.uniform(0.25, 0.75))
	d.free("a", 0, u)
	d.free("b", apart, u)
	x := d.each(func(i int) float64 { return apart*indicator(!first(i)) + d.rng.NormFloat64() })
	x[d.rng.IntN(d.n)] = apart + d.uniform(40, 90)
	d.body = fmt.Sprintf("s = %v\nloglik = log(w*exp(-((x - a)/s)^2/2)/(s*sqrt(2*pi)) + (1 - w)*exp(-((x - b)/s)^2/2)/(s*sqrt(2*pi)))", u.size)
	d.twoMeans(d.measured("x", u, x), func(x, mean float64) float64 { return logStandard(x - mean) })
}

// overflowCounts has counts whose powers and factorials are beyond float64.
func overflowCounts(d *draw) {
	d.rugged(50, 300)
	low := d.logUniform(60, 2000)
	high := low + d.uniform(3, 12)*math.Sqrt(low)
	first := d.weighted(d.uniform(0.25, 0.75))
	d.positive("a", low, pure)
	d.positive("b", high, pure)
	x := d.each(func(i int) float64 { return d.poisson(high + (low-high)*indicator(first(i))) })
	d.body = "factorial = exp(lgamma(x + 1))\nloglik = log(w*exp(-a)*a^x/factorial + (1 - w)*exp(-b)*b^x/factorial)"
	d.twoMeans(d.given("x", pure, x), logPoisson)
}

// underflowZeros has extra zeros, and one count whose probability is 0 in float64.
func underflowZeros(d *draw) {
	d.rugged(100, 600)
	rate := d.logUniform(2, 10)
	zero := d.weighted(d.uniform(0.2, 0.6))
	d.positive("rate", rate, pure)
	x := d.each(func(i int) float64 { return d.poisson(rate) * indicator(!zero(i)) })
	x[d.rng.IntN(d.n)] = math.Round(d.uniform(400, 900))
	d.given("x", pure, x)
	d.body = "loglik = log(w*(x == 0) + (1 - w)*exp(-rate + x*log(rate) - lgamma(x + 1)))"
	d.blended(blend{func(p []float64) func(int) (float64, float64) {
		return func(i int) (float64, float64) { return math.Log(indicator(x[i] == 0)), logPoisson(x[i], p[1]) }
	}, func(_, second []float64) []float64 { return []float64{stat.Mean(x, second)} }}, nil)
}

// vonMises returns log ∫exp(κ(cos u − 1))du over the circle, and the mean of cos u. The
// trapezoid rule is exact to rounding here, with a few nodes to a standard deviation.
func vonMises(kappa float64) (logConstant, meanCosine float64) {
	const nodes = 32
	step, mass := min(math.Pi, 12/math.Sqrt(kappa))/nodes, 0.0
	for j := range nodes {
		cos := math.Cos((float64(j) + 0.5) * step)
		density := math.Exp(kappa * (cos - 1))
		mass += density
		meanCosine += density * cos
	}
	return math.Log(2 * step * mass), meanCosine / mass
}

// concentration returns the κ whose mean of cos u is given, by bisection.
func concentration(meanCosine float64) float64 {
	lo, hi := 1e-6, 1e8
	for hi > lo*(1+1e-7) {
		middle := math.Sqrt(lo * hi)
		if _, at := vonMises(middle); at < meanCosine {
			lo = middle
		} else {
			hi = middle
		}
	}
	return lo
}

// vonMisesMixture has two directions, one broad and one narrow.
func vonMisesMixture(d *draw) {
	const tries = 12
	r := d.rugged(100, 400)
	narrow, mu := d.weighted(d.uniform(0.2, 0.6)), d.uniform(-math.Pi, math.Pi)
	d.free("m1", mu, pure)
	d.positive("k1", d.logUniform(15, 200), pure)
	d.free("m2", math.Remainder(mu+d.sign()*d.uniform(0.7, math.Pi), 2*math.Pi), pure)
	d.positive("k2", d.logUniform(1, 6), pure)
	x := d.given("x", pure, d.each(func(i int) float64 {
		p := r.truth[3:]
		if narrow(i) {
			p = r.truth[1:]
		}
		for {
			if u := d.uniform(-math.Pi, math.Pi); d.rng.ExpFloat64() > p[1]*(1-math.Cos(u-p[0])) {
				return u
			}
		}
	}))
	d.body = "x ~ mixture(w, von_mises(m1, k1), 1 - w, von_mises(m2, k2))"
	sines, cosines := d.each(func(i int) float64 { return math.Sin(x[i]) }), d.each(func(i int) float64 { return math.Cos(x[i]) })
	direction := func(weights []float64) []float64 {
		sin, cos := floats.Dot(sines, weights), floats.Dot(cosines, weights)
		return []float64{math.Atan2(sin, cos), concentration(math.Hypot(sin, cos) / floats.Sum(weights))}
	}
	var starts [][]float64
	for range tries {
		starts = append(starts, []float64{0.4, x[d.rng.IntN(d.n)], d.logUniform(2, 100), x[d.rng.IntN(d.n)], 1})
	}
	d.collapsible()
	d.blended(blend{func(p []float64) func(int) (float64, float64) {
		log1, _ := vonMises(p[2])
		log2, _ := vonMises(p[4])
		return func(i int) (float64, float64) {
			return p[2]*(math.Cos(x[i]-p[1])-1) - log1, p[4]*(math.Cos(x[i]-p[3])-1) - log2
		}
	}, func(first, second []float64) []float64 { return append(direction(first), direction(second)...) }}, starts)
}
