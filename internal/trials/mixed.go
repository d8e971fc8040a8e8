package trials

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"
)

// mixedKinds are the models with random effects or latent classes. Each has a marginal.
var mixedKinds = []kind{
	{"random-intercept", (*draw).randomIntercept},
	{"random-logistic", (*draw).randomLogistic},
	{"random-poisson", func(d *draw) { d.randomPoisson(d.groups()) }},
	{"random-row", func(d *draw) { d.randomPoisson(d.evenGroups(1, 300)) }},
	{"random-ordinal", (*draw).randomOrdinal},
	{"random-zero-inflated", (*draw).randomZeroInflated},
	{"random-t", (*draw).heavyEffects},
	{"frailty", (*draw).frailty},
	{"random-growth", (*draw).randomGrowth},
	{"random-slope", (*draw).randomSlope},
	{"nested", func(d *draw) { d.twoFactors(true) }},
	{"crossed", func(d *draw) { d.twoFactors(false) }},
	{"class-regression", (*draw).classRegression},
	{"abundance", (*draw).abundance},
}

// groups draws the column g. Its groups are often very unequal, from one row to thousands.
func (d *draw) groups() []float64 {
	d.n = min(max(d.n, 40), 4000)
	count, skew := math.Floor(d.logUniform(5, min(float64(d.n)/3, 100))), d.logUniform(1, 8)
	return d.column("g", func(i int) float64 {
		if float64(i) < count {
			return float64(i)
		}
		return math.Floor(count * math.Pow(d.rng.Float64(), skew))
	})
}

// evenGroups draws the column g, with groups of one size in at most so many rows.
func (d *draw) evenGroups(size, mostRows int) []float64 {
	d.n = min(max(d.n, 40, 8*size), mostRows)
	return d.column("g", func(i int) float64 { return float64(i / size) })
}

// byGroup returns a function that gives a row its group's own draw.
func byGroup(codes []float64, draw func() float64) func(row int) float64 {
	values := make([]float64, int(slices.Max(codes))+1)
	for i := range values {
		values[i] = draw()
	}
	return func(row int) float64 { return values[int(codes[row])] }
}

// normalEffect declares u for each group, in a unit, with a scale that is sometimes 0. It returns u in that unit.
func (d *draw) normalEffect(g []float64, unit, widest float64) func(row int) float64 {
	tau := d.logUniform(0.1, widest) * indicator(d.rng.IntN(8) > 0)
	d.param("tau >= 0", unit*tau)
	d.body += "random u by g ~ normal(0, tau)\n"
	return byGroup(g, func() float64 { return tau * d.rng.NormFloat64() })
}

func normalPrior(p named) prior {
	tau := p["tau"]
	return func(z float64) (u, logDensity float64) { return tau * z, logNormal(z, 1) }
}

func logNormal(e, sd float64) float64 { return distuv.Normal{Sigma: sd}.LogProb(e) }

func logLogistic(x float64) float64 { return min(x, 0) - math.Log1p(math.Exp(-math.Abs(x))) }

func logCount(count, logMean float64) float64 {
	logFactorial, _ := math.Lgamma(count + 1)
	return count*logMean - math.Exp(logMean) - logFactorial
}

func (d *draw) poissonAt(logMean float64) float64 {
	return distuv.Poisson{Lambda: math.Exp(logMean), Src: d.rng}.Rand()
}

// randomIntercept has effects of up to a thousand times the noise.
func (d *draw) randomIntercept() {
	g := d.groups()
	origin, scale := d.frame()
	eta := d.predictor(origin, scale)
	u := d.normalEffect(g, scale, 1000)
	d.param("sigma > 0", scale)
	y := d.column("y", func(i int) float64 { return origin + scale*(eta[i]+u(i)+d.rng.NormFloat64()) })
	d.body += "y ~ normal(eta + u, sigma)"
	d.integrate(func(p named) (prior, conditional) {
		sigma := p["sigma"]
		return normalPrior(p), func(i int, eta, u float64) float64 { return logNormal(y[i]-eta-u, sigma) }
	})
}

func (d *draw) randomLogistic() {
	g := d.groups()
	eta := d.predictor(0, 1)
	u := d.normalEffect(g, 1, 5)
	y := d.column("y", func(i int) float64 { return indicator(d.logistic() < eta[i]+u(i)) })
	d.body += "y ~ bernoulli(logistic(eta + u))"
	d.integrate(func(p named) (prior, conditional) {
		return normalPrior(p), func(i int, eta, u float64) float64 { return logLogistic((2*y[i] - 1) * (eta + u)) }
	})
}

// randomPoisson has counts from mostly 0 to thousands.
func (d *draw) randomPoisson(g []float64) {
	level := d.uniform(-1, 7)
	eta := d.predictor(level, 1)
	u := d.normalEffect(g, 1, 2)
	y := d.column("y", func(i int) float64 { return d.poissonAt(level + eta[i] + u(i)) })
	d.body += "y ~ poisson(exp(eta + u))"
	d.integrate(func(p named) (prior, conditional) {
		return normalPrior(p), func(i int, eta, u float64) float64 { return logCount(y[i], eta+u) }
	})
}

func (d *draw) randomOrdinal() {
	g := d.groups()
	eta := d.predictor(0, 1)
	u, cuts := d.normalEffect(g, 1, 3), []float64{d.uniform(-1.5, -0.3), d.uniform(0.3, 1.5)}
	y := d.column("y", func(i int) float64 {
		passed, _ := slices.BinarySearch(cuts, eta[i]+u(i)+d.logistic())
		return float64(1 + passed)
	})
	floats.AddConst(-d.truth["b0"], cuts)
	d.dropIntercept()
	d.vector("cut", "2", "in increasing", cuts)
	d.body += "y ~ ordered_logit(eta + u, cut)"
	d.integrate(func(p named) (prior, conditional) {
		ends := []float64{math.Inf(-1), p["cut[1]"], p["cut[2]"], math.Inf(1)}
		return normalPrior(p), func(i int, eta, u float64) float64 {
			low, high := ends[int(y[i])-1], ends[int(y[i])]
			return logLogistic(high-eta-u) + logLogistic(eta+u-low) + math.Log(-math.Expm1(low-high))
		}
	})
}

func (d *draw) randomZeroInflated() {
	const level = 1
	g, share := d.groups(), d.uniform(0.5, 0.9)
	eta := d.predictor(level, 1)
	u := d.normalEffect(g, 1, 1.5)
	d.param("q in [0, 1]", share)
	y := d.column("y", func(i int) float64 { return indicator(d.rng.Float64() < share) * d.poissonAt(level+eta[i]+u(i)) })
	d.body += "random present ~ bernoulli(q)\ny ~ poisson(present*exp(eta + u))"
	d.integrate(func(p named) (prior, conditional) {
		q := p["q"]
		if q > 1 {
			q = math.NaN()
		}
		return normalPrior(p), func(i int, eta, u float64) float64 {
			if y[i] > 0 {
				return math.Log(q) + logCount(y[i], eta+u)
			}
			return math.Log(1 - q + q*math.Exp(-math.Exp(eta+u)))
		}
	})
}

func (d *draw) heavyEffects() {
	const df = 3
	g, tau := d.groups(), d.logUniform(0.3, 5)
	origin, scale := d.frame()
	eta := d.predictor(origin, scale)
	u := byGroup(g, distuv.StudentsT{Sigma: tau, Nu: df, Src: d.rng}.Rand)
	d.param("tau >= 0", scale*tau)
	d.param("sigma > 0", scale)
	y := d.column("y", func(i int) float64 { return origin + scale*(eta[i]+u(i)+d.rng.NormFloat64()) })
	d.body += "random u by g ~ student_t(0, tau, 3)\ny ~ normal(eta + u, sigma)"
	d.integrate(func(p named) (prior, conditional) {
		tau, sigma := p["tau"], p["sigma"]
		stretched := func(z float64) (u, logDensity float64) {
			return tau * math.Sinh(z), math.Log(math.Cosh(z)) + distuv.StudentsT{Sigma: 1, Nu: df}.LogProb(math.Sinh(z))
		}
		return stretched, func(i int, eta, u float64) float64 { return logNormal(y[i]-eta-u, sigma) }
	})
}

// frailty multiplies a Weibull hazard by a gamma variable, which has a closed form.
func (d *draw) frailty() {
	g, unit, shape, k := d.groups(), d.scale(), d.uniform(0.7, 3), d.logUniform(0.5, 4)
	eta := d.predictor(math.Log(unit), 1)
	w, stop := byGroup(g, distuv.Gamma{Alpha: k, Beta: k, Src: d.rng}.Rand), unit*d.logUniform(1, 10)
	d.param("shape > 0", shape)
	d.param("k > 0", k)
	time := d.column("time", func(i int) float64 {
		return min(stop, unit*math.Exp(eta[i])*math.Pow(d.rng.ExpFloat64()/w(i), 1/shape))
	})
	died := d.column("died", func(i int) float64 { return indicator(time[i] < stop) })
	d.body += "random w by g ~ gamma(k, k)\ntime ~ weibull(shape, exp(eta)/w^(1/shape)) censored right if died == 0"
	d.marginal = func(p named) (sum float64) {
		eta, shape, k := d.etaAt(p), p["shape"], p["k"]
		for _, rows := range groupsOf(g) {
			var deaths, hazard float64
			for _, i := range rows {
				logHazard := shape * (math.Log(time[i]) - eta[i])
				sum += died[i] * (math.Log(shape/time[i]) + logHazard + math.Log1p(deaths/k))
				deaths, hazard = deaths+died[i], hazard+math.Exp(logHazard)
			}
			sum -= (k + deaths) * math.Log1p(hazard/k)
		}
		return sum
	}
}

// randomGrowth is a logistic curve whose midpoint differs between groups.
func (d *draw) randomGrowth() {
	const visits = 6
	g, noise := d.evenGroups(visits, 300), d.logUniform(0.01, 0.1)
	height, unit := d.scale(), d.scale()
	u := d.normalEffect(g, unit, 1.5)
	d.param("top", height)
	d.param("middle", 3*unit)
	d.param("width > 0", unit)
	d.param("sigma > 0", noise*height)
	t := d.column("t", func(i int) float64 { return unit * (float64(i%visits) + d.rng.Float64()) })
	y := d.column("y", func(i int) float64 {
		return height * (math.Exp(logLogistic(t[i]/unit-3-u(i))) + noise*d.rng.NormFloat64())
	})
	d.body += "y ~ normal(top*logistic((t - middle - u)/width), sigma)"
	d.integrate(func(p named) (prior, conditional) {
		top, middle, width, sigma := p["top"], p["middle"], p["width"], p["sigma"]
		return normalPrior(p), func(i int, _, u float64) float64 {
			return logNormal(y[i]-top/(1+math.Exp((middle+u-t[i])/width)), sigma)
		}
	})
}

// jointlyNormal gives the draw the marginal in which each block of y is one normal vector. Its
// covariance is that of the effects, over the variance of the noise.
func (d *draw) jointlyNormal(blocks func() [][]int, covariance func(p named, i, j int) float64) {
	d.marginal = func(p named) (sum float64) {
		eta, y, sigma := d.etaAt(p), d.values("y"), p["sigma"]
		for _, rows := range blocks() {
			v, e := mat.NewSymDense(len(rows), nil), make([]float64, len(rows))
			for a, i := range rows {
				e[a] = (y[i] - eta[i]) / sigma
				for b, j := range rows[:a+1] {
					v.SetSym(a, b, covariance(p, i, j)/(sigma*sigma)+indicator(a == b))
				}
			}
			law, ok := distmv.NewNormal(make([]float64, len(rows)), v, nil)
			if !ok {
				return math.NaN()
			}
			sum += law.LogProb(e) - float64(len(rows))*math.Log(sigma)
		}
		return sum
	}
}

func (d *draw) randomSlope() {
	g := d.evenGroups(4+d.rng.IntN(8), 600)
	origin, scale := d.frame()
	eta, unit := d.predictor(origin, scale), d.scale()
	tau, omega, rho := d.logUniform(0.5, 10), d.logUniform(0.5, 10), d.uniform(-0.8, 0.8)
	first, second := byGroup(g, d.rng.NormFloat64), byGroup(g, d.rng.NormFloat64)
	d.param("tau >= 0", scale*tau)
	d.param("omega >= 0", scale*omega/unit)
	d.param("rho in [-1, 1]", rho)
	d.param("sigma > 0", scale)
	t := d.column("t", func(int) float64 { return unit * d.uniform(0, 3) })
	d.column("y", func(i int) float64 {
		slope := omega * (rho*first(i) + math.Sqrt(1-rho*rho)*second(i))
		return origin + scale*(eta[i]+tau*first(i)+slope*t[i]/unit+d.rng.NormFloat64())
	})
	d.body += "random [u, v] by g ~ multinormal([0, 0], [tau, omega], rho)\ny ~ normal(eta + u + v*t, sigma)"
	d.jointlyNormal(func() [][]int { return groupsOf(g) }, func(p named, i, j int) float64 {
		tau, omega := p["tau"], p["omega"]
		if math.Abs(p["rho"]) > 1 || tau < 0 || omega < 0 {
			return math.NaN()
		}
		return tau*tau + p["rho"]*tau*omega*(t[i]+t[j]) + omega*omega*t[i]*t[j]
	})
}

// twoFactors is a linear normal model whose second factor lies within the first, or crosses it.
func (d *draw) twoFactors(nested bool) {
	const levels = 4
	g := d.evenGroups(8, 120)
	h := d.column("h", func(i int) float64 { return float64(d.rng.IntN(levels)) + indicator(nested)*levels*g[i] })
	origin, scale := d.frame()
	eta, omega := d.predictor(origin, scale), d.logUniform(0.2, 10)
	u, v := d.normalEffect(g, scale, 10), byGroup(h, d.rng.NormFloat64)
	d.param("omega >= 0", scale*omega)
	d.param("sigma > 0", scale)
	d.column("y", func(i int) float64 { return origin + scale*(eta[i]+u(i)+omega*v(i)+d.rng.NormFloat64()) })
	d.body += "random v by h ~ normal(0, omega)\ny ~ normal(eta + u + v, sigma)"
	d.jointlyNormal(func() [][]int { return groupsOf(make([]float64, d.n)) }, func(p named, i, j int) float64 {
		return p["tau"]*p["tau"]*indicator(g[i] == g[j]) + p["omega"]*p["omega"]*indicator(h[i] == h[j])
	})
}

// classRegression puts each group on one of two lines.
func (d *draw) classRegression() {
	g, share := d.evenGroups(3+d.rng.IntN(4), 1000), d.uniform(0.3, 0.7)
	origin, scale := d.frame()
	levels, slopes := []float64{0, d.uniform(0, 3)}, []float64{d.uniform(-2, 0), d.uniform(0.5, 2)}
	class := byGroup(g, func() float64 { return indicator(d.rng.Float64() > share) })
	d.symmetric = true
	d.param("q in (0, 1)", share)
	d.vector("a", "2", "", []float64{origin + scale*levels[0], origin + scale*levels[1]})
	d.vector("b", "2", "", []float64{scale * slopes[0], scale * slopes[1]})
	d.param("sigma > 0", scale)
	x := d.column("x", func(int) float64 { return d.rng.NormFloat64() })
	y := d.column("y", func(i int) float64 {
		return origin + scale*(levels[int(class(i))]+slopes[int(class(i))]*x[i]+d.rng.NormFloat64())
	})
	d.body = "random c by g ~ categorical([q, 1 - q])\ny ~ normal(a[c] + b[c]*x, sigma)"
	d.marginal = func(p named) (sum float64) {
		for _, rows := range groupsOf(g) {
			logs := []float64{math.Log(p["q"]), math.Log(1 - p["q"])}
			for _, i := range rows {
				logs[0] += logNormal(y[i]-p["a[1]"]-p["b[1]"]*x[i], p["sigma"])
				logs[1] += logNormal(y[i]-p["a[2]"]-p["b[2]"]*x[i], p["sigma"])
			}
			sum += floats.LogSumExp(logs)
		}
		return sum
	}
}

// abundance is Royle's (2004) N-mixture: each visit sees some of a site's unknown number.
func (d *draw) abundance() {
	g, mean, seen := d.evenGroups(4, 400), d.logUniform(1, 60), d.uniform(0.4, 0.8)
	present := byGroup(g, func() float64 { return d.poissonAt(math.Log(mean)) })
	d.param("lambda > 0", mean)
	d.param("p in (0, 1)", seen)
	y := d.column("y", func(i int) (count float64) {
		for range int(present(i)) {
			count += indicator(d.rng.Float64() < seen)
		}
		return count
	})
	d.body = "random n by g ~ poisson(lambda)\ny ~ binomial(n, p)"
	d.marginal = func(p named) (sum float64) {
		lambda, seen := p["lambda"], p["p"]
		if !(lambda > 0 && seen > 0 && seen < 1) {
			return math.NaN()
		}
		for _, rows := range groupsOf(g) {
			logs := make([]float64, int(2*lambda)+100)
			for n := range logs {
				logs[n] = logCount(float64(n), math.Log(lambda))
				for _, i := range rows {
					logs[n] += distuv.Binomial{N: float64(n), P: seen}.LogProb(y[i])
				}
			}
			sum += floats.LogSumExp(logs)
		}
		return sum
	}
}
