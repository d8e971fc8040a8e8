package model

import (
	"math"
	"math/rand/v2"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/numeric"
	"gonum.org/v1/gonum/stat/distuv"
)

var catalogue = []*Family{
	normal, studentT, cauchy, logistic, laplace, skewNormal, gumbel, gev,
	exponential, gamma, weibull, lognormal, loglogistic, inverseGaussian, gompertz, pareto, gpd,
	beta, uniform, vonMises,
	bernoulli, binomial, betaBinomial, poisson, geometric, negativeBinomial,
}

var (
	positives    = support{Domain: constraint.Positive}
	nonNegatives = support{Domain: constraint.AtLeast(0)}
	counts       = support{Domain: constraint.AtLeast(0), discrete: true}
	successes    = support{Domain: constraint.AtLeast(0), discrete: true, trials: true}

	location = Param{Name: "location"}
	scale    = positive("scale")
	chance   = Param{Name: "p", Domain: constraint.Closed(0, 1)}
)

func positive(name string) Param { return Param{Name: name, Domain: constraint.Positive} }

// Lines that several families share.
const (
	standardized = "z = (x - location)/scale\n"
	// The extreme-value families' shape turns z into t, which is z at shape 0.
	shaped = `t = log1pover(z, shape)
		within = shape*z > -1
		unshaped = if(shape == 0 or abs(shape*tq) < 1e-20, tq, expm1(shape*tq)/shape)
		`
	choices = "choices = lgammadiff(trials - x + 1, x) - lgamma(x + 1)\n"

	eulerGamma = 0.5772156649015329
)

// Normal returns the family normal(mean, sd).
func Normal() *Family { return normal }

var normal = &Family{name: "normal", params: []Param{{Name: "mean"}, positive("sd")},
	formulas: `z = (x - mean)/sd
		density = -log(sd) - log(2*pi)/2 - z^2/2
		tail = lognormcdf(side*z)
		quantile = mean + sd*normquantile(lp)`,
	start: func(s *sample) []float64 { return []float64{s.mean(), s.sd()} },
	draw:  func(rng *rand.Rand, a []float64) float64 { return a[0] + a[1]*rng.NormFloat64() },
}

// StudentT returns the family student_t(location, scale, df).
func StudentT() *Family { return studentT }

var studentT = &Family{name: "student_t", params: []Param{location, scale, positive("df")},
	formulas: standardized + `density = lgammadiff(df/2, 0.5) - log(df*pi)/2 - log(scale) - (df + 1)/2*fall
		fall = log1p(z^2/df)
		precise.fall = if(abs(z) < 1e100, log1p(z^2/df), 2*log(abs(z)) - log(df))
		tail = logstudentcdf(df, side*z)`,
	standard: locationScaleShape,
	start:    func(s *sample) []float64 { return []float64{s.at(0.5), s.width() / 1.45, 5} },
	draw: func(rng *rand.Rand, a []float64) float64 {
		return a[0] + a[1]*drawStudent(rng, a[2])
	},
}

// Cauchy returns the family cauchy(location, scale).
func Cauchy() *Family { return cauchy }

var cauchy = &Family{name: "cauchy", params: []Param{location, scale},
	formulas: standardized + `density = -log(pi*scale) - fall
		fall = log1p(z^2)
		precise.fall = if(abs(z) < 1e100, log1p(z^2), 2*log(abs(z)))
		y = side*z
		far = abs(y) > 1
		angle = atan(if(far, -1/if(far, y, 1), y))/pi
		tail = if(y > 1, log1p(angle), log(if(y < -1, angle, 0.5 + angle)))
		turn = pi*exp(min(lp, lq))
		quantile = location + if(lp < lq, -scale, scale)*cos(turn)/sin(turn)`,
	start: func(s *sample) []float64 { return []float64{s.at(0.5), s.width() / 2} },
}

// Logistic returns the family logistic(location, scale).
func Logistic() *Family { return logistic }

var logistic = &Family{name: "logistic", params: []Param{location, scale},
	formulas: standardized + `density = -log(scale) + z - 2*softplus(z)
		tail = -softplus(-side*z)
		quantile = location + scale*(lp - lq)`,
	start: func(s *sample) []float64 { return []float64{s.at(0.5), s.width() / 2.2} },
}

// Laplace returns the family laplace(location, scale).
func Laplace() *Family { return laplace }

var laplace = &Family{name: "laplace", params: []Param{location, scale},
	formulas: `density = -log(2*scale) - abs(x - location)/scale
		y = side*(x - location)/scale
		tail = if(y < 0, y - log(2), log1p(-exp(-max(y, 0))/2))
		quantile = location + scale*if(lp < lq, lp + log(2), -lq - log(2))`,
	start: func(s *sample) []float64 { return []float64{s.at(0.5), s.width() / 1.39} },
}

// SkewNormal returns the family skew_normal(location, scale, shape), whose
// density is 2φ(z)Φ(shape·z)/scale.
func SkewNormal() *Family { return skewNormal }

var skewNormal = &Family{name: "skew_normal", params: []Param{location, scale, {Name: "shape"}},
	formulas: standardized + `density = log(2/pi)/2 - log(scale) - z^2/2 + lognormcdf(shape*z)
		tail = logskewnormcdf(side*shape, side*z)`,
	standard: locationScaleShape,
	start: func(s *sample) []float64 {
		// By moments, and away from shape 0, where every sample has a flat point.
		skew := s.skewness()
		r := math.Cbrt(2 * math.Copysign(min(max(math.Abs(skew), 0.05), 0.9), skew) / (4 - math.Pi))
		delta := r / math.Sqrt((1+r*r)*2/math.Pi)
		return []float64{s.mean() - r*s.sd(), s.sd() * math.Sqrt(1+r*r), delta / math.Sqrt(1-delta*delta)}
	},
	draw: func(rng *rand.Rand, a []float64) float64 {
		return a[0] + a[1]*(a[2]*math.Abs(rng.NormFloat64())+rng.NormFloat64())/math.Hypot(1, a[2])
	},
}

// Gumbel returns the family gumbel(location, scale), for maxima.
func Gumbel() *Family { return gumbel }

var gumbel = &Family{name: "gumbel", params: []Param{location, scale},
	formulas: standardized + `density = -log(scale) - z - exp(-z)
		cdf = -exp(-z)
		survival = log1mexpexp(-z)
		quantile = location - scale*log(-lp)`,
	start: gumbelStart,
}

func gumbelStart(s *sample) []float64 {
	scale := s.sd() * math.Sqrt(6) / math.Pi
	return []float64{s.mean() - eulerGamma*scale, scale}
}

// GEV returns the generalised extreme-value family gev(location, scale, shape).
// A positive shape is a heavy tail.
func GEV() *Family { return gev }

var gev = &Family{name: "gev", params: []Param{location, scale, {Name: "shape"}},
	formulas: standardized + shaped + `density = -log(scale) - (1 + shape)*t - exp(-t)
		cdf = -exp(-t)
		survival = log1mexpexp(-t)
		inner = location
		tq = -log(-lp)
		quantile = location + scale*unshaped`,
	start: func(s *sample) []float64 {
		// These three quantiles are evenly spaced in t, and the first is at t = -1.
		a, b, c := s.at(0.066), s.at(0.368), s.at(0.692)
		shape := math.Log((c - b) / (b - a))
		if shape > 0.3 && b > a {
			scale := (c - b) * shape / math.Expm1(shape)
			return []float64{b, scale, min(shape, 0.9*scale/(b-s.least()))}
		}
		// A shape that every row allows, and that needs no series.
		start := gumbelStart(s)
		return append(start, min(0.05, 0.5*start[1]/math.Abs(start[0]-s.least())))
	},
}

// Exponential returns the family exponential(rate).
func Exponential() *Family { return exponential }

var exponential = &Family{name: "exponential", params: []Param{positive("rate")}, support: nonNegatives,
	formulas: `density = log(rate) - rate*x
		hazard = log(rate)
		cdf = log1mexp(survival)
		survival = -(rate*x)
		quantile = -lq/rate`,
	start: func(s *sample) []float64 { return []float64{1 / s.mean()} },
}

// Gamma returns the family gamma(shape, rate).
func Gamma() *Family { return gamma }

var gamma = &Family{name: "gamma", params: []Param{positive("shape"), positive("rate")}, support: positives,
	// The textbook form cancels at a large shape.
	formulas: `mean = over(shape, rate)
		density = log(shape/(2*pi))/2 - stirling(shape) + 1 - log(mean) - (shape - 1)*deviance(x, mean) - x/mean
		cdf = loggammap(shape, rate*x)
		survival = loggammaq(shape, rate*x)`,
	standard: shapeRate,
	start: func(s *sample) []float64 {
		// Minka's approximation, in Estimating a Gamma distribution (2002).
		d := math.Log(s.mean()) - s.logs().mean()
		shape := (3 - d + math.Sqrt((d-3)*(d-3)+24*d)) / (12 * d)
		return []float64{shape, shape / s.mean()}
	},
	draw: func(rng *rand.Rand, a []float64) float64 { return drawGamma(rng, a[0], a[1]) },
}

// Weibull returns the family weibull(shape, scale).
func Weibull() *Family { return weibull }

var weibull = &Family{name: "weibull", params: []Param{positive("shape"), scale}, support: positives,
	formulas: `l = log(x/scale)
		hazard = log(shape) - log(scale) + (shape - 1)*l
		density = hazard - exp(shape*l)
		cdf = log1mexpexp(shape*l)
		survival = -exp(shape*l)
		quantile = scale*(-lq)^(1/shape)`,
	start: func(s *sample) []float64 {
		shape := math.Pi / math.Sqrt(6) / s.logs().sd()
		return []float64{shape, math.Exp(s.logs().mean() + eulerGamma/shape)}
	},
}

// Lognormal returns the family lognormal(meanlog, sdlog).
func Lognormal() *Family { return lognormal }

var lognormal = &Family{name: "lognormal", params: []Param{{Name: "meanlog"}, positive("sdlog")}, support: positives,
	formulas: `z = (log(x) - meanlog)/sdlog
		density = -log(sdlog) - log(2*pi)/2 - log(x) - z^2/2
		tail = lognormcdf(side*z)
		quantile = exp(meanlog + sdlog*normquantile(lp))`,
	start: func(s *sample) []float64 { return normal.start(s.logs()) },
	draw:  func(rng *rand.Rand, a []float64) float64 { return math.Exp(normal.draw(rng, a)) },
}

// Loglogistic returns the family loglogistic(shape, scale).
func Loglogistic() *Family { return loglogistic }

var loglogistic = &Family{name: "loglogistic", params: []Param{positive("shape"), scale}, support: positives,
	formulas: `l = log(x/scale)
		density = log(shape) - log(scale) + (shape - 1)*l - 2*softplus(shape*l)
		tail = -softplus(-side*(shape*l))
		quantile = scale*exp((lp - lq)/shape)`,
	start: func(s *sample) []float64 { return []float64{2.2 / s.logs().width(), s.at(0.5)} },
}

// InverseGaussian returns the family inverse_gaussian(mean, shape).
func InverseGaussian() *Family { return inverseGaussian }

var inverseGaussian = &Family{name: "inverse_gaussian", params: []Param{positive("mean"), positive("shape")}, support: positives,
	// The tails' factor exp(2*shape/mean) is taken into a Mills ratio. Where
	// two such ratios are close, their difference comes from the slope between them.
	formulas: `density = (log(shape/(2*pi)) - 3*log(x))/2 - shape/(2*mean^2)*((x - mean)^2/x)
		a = sqrt(shape/x)*(x - mean)/mean
		mills = invmills(-sqrt(shape/x)*(x + mean)/mean)
		cdf = logaddexp(lognormcdf(a), -a^2/2 - log(2*pi)/2 - log(mills))
		gap = 2*sqrt(shape/x)
		middle = sqrt(shape*x)/mean
		survival = lognormcdf(-a) + if(gap < 3e-5*(1 + middle),
			log(-gap*invmillsslope(-middle)/mills), log1p(-invmills(-a)/mills))`,
	start: func(s *sample) []float64 {
		return []float64{s.mean(), 1 / (s.mapped(func(x float64) float64 { return 1 / x }).mean() - 1/s.mean())}
	},
	draw: drawInverseGaussian,
}

// Gompertz returns the family gompertz(shape, rate), whose hazard at time t is
// rate·exp(shape·t).
func Gompertz() *Family { return gompertz }

var gompertz = &Family{name: "gompertz", params: []Param{positive("shape"), positive("rate")}, support: nonNegatives,
	formulas: `hazard = log(rate) + shape*x
		density = hazard + survival
		cdf = log1mexp(survival)
		survival = -(rate/shape*expm1(shape*x))
		quantile = log1p(-lq*shape/rate)/shape`,
	start: func(s *sample) []float64 {
		shape := min(1/s.sd(), 500/s.at(1))
		return []float64{shape, shape / s.mapped(func(x float64) float64 { return math.Expm1(shape * x) }).mean()}
	},
}

// Pareto returns the family pareto(shape, minimum), which includes its minimum.
func Pareto() *Family { return pareto }

var pareto = &Family{name: "pareto", params: []Param{positive("shape"), positive("minimum")}, support: positives,
	formulas: `within = x >= minimum
		inner = 2*minimum
		density = if(within, log(shape) - log(minimum) - (shape + 1)*log(x/minimum), -inf)
		cdf = log1mexp(survival)
		survival = -shape*log1p((x - minimum)/minimum)
		quantile = minimum*exp(-lq/shape)`,
	start: func(s *sample) []float64 { return []float64{1 / (s.logs().mean() - math.Log(s.least())), s.least()} },
}

// GPD returns the generalised Pareto family gpd(scale, shape), for the excesses
// over a threshold. A positive shape is a heavy tail.
func GPD() *Family { return gpd }

var gpd = &Family{name: "gpd", params: []Param{scale, {Name: "shape"}}, support: nonNegatives,
	formulas: shaped + `z = x/scale
		density = -log(scale) - (1 + shape)*t
		cdf = log1mexp(survival)
		survival = -t
		inner = scale/(2 + 2*abs(shape))
		tq = -lq
		quantile = scale*unshaped`,
	start: func(s *sample) []float64 {
		// Pickands's estimate, kept to shapes that every row allows.
		shape := max(0.05, math.Log2(s.at(0.75)/s.at(0.5)-1))
		return []float64{s.at(0.5) * shape / math.Expm1(shape*math.Ln2), shape}
	},
}

// Beta returns the family beta(a, b).
func Beta() *Family { return beta }

var beta = &Family{name: "beta", params: []Param{positive("a"), positive("b")}, support: support{Domain: constraint.Open(0, 1)},
	formulas: `density = (a - 1)*log(x) + (b - 1)*log1p(-x) - lbeta(a, b)
		cdf = logbetai(a, b, x, 1 - x)
		survival = logbetai(b, a, 1 - x, x)`,
	start: func(s *sample) []float64 {
		m := s.mean()
		size := max(0.1, m*(1-m)/s.variance()-1)
		return []float64{m * size, (1 - m) * size}
	},
	draw: func(rng *rand.Rand, a []float64) float64 { return drawBeta(rng, a[0], a[1]) },
}

// Uniform returns the family uniform(min, max), which includes both ends.
func Uniform() *Family { return uniform }

var uniform = &Family{name: "uniform", params: []Param{{Name: "min"}, {Name: "max"}},
	formulas: `valid = min < max
		within = min <= x and x <= max
		inner = min/2 + max/2
		density = if(within, -log(max - min), -inf)
		cdf = log((x - min)/(max - min))
		survival = log((max - x)/(max - min))
		quantile = if(lp < lq, min + (max - min)*exp(lp), max - (max - min)*exp(lq))`,
	start: func(s *sample) []float64 { return []float64{s.least(), s.greatest()} },
}

// VonMises returns the family von_mises(mean, concentration), for angles in
// radians. Its distribution function counts from -π.
func VonMises() *Family { return vonMises }

var vonMises = &Family{name: "von_mises", support: support{circular: true},
	params: []Param{{Name: "mean"}, {Name: "concentration", Domain: constraint.AtLeast(0)}},
	formulas: `density = -log(2*pi) - logi0scaled(concentration) - concentration*versine(x - mean)
		kernel = density`,
	start: func(s *sample) []float64 {
		// The concentration is that of Banerjee, Dhillon, Ghosh and Sra (2005).
		sin, cos := s.mapped(math.Sin).mean(), s.mapped(math.Cos).mean()
		r := math.Hypot(sin, cos)
		return []float64{math.Atan2(sin, cos), r * (2 - r*r) / (1 - r*r)}
	},
	draw: drawVonMises,
}

// Bernoulli returns the family bernoulli(p).
func Bernoulli() *Family { return bernoulli }

var bernoulli = &Family{name: "bernoulli", params: []Param{chance}, support: support{Domain: constraint.Closed(0, 1), discrete: true},
	formulas: `density = logchance(x, p)
		cdf = log1p(-p)
		survival = log(p)`,
	start: func(s *sample) []float64 { return []float64{s.share(1)} },
	draw:  func(rng *rand.Rand, a []float64) float64 { return distuv.Bernoulli{P: a[0], Src: rng}.Rand() },
}

// Binomial returns the family binomial(trials, p). [Observed] gives it its trials.
func Binomial() *Family { return binomial }

var binomial = &Family{name: "binomial", params: []Param{chance}, support: successes,
	formulas: choices + `density = choices + xlog(x, p) + xlog1m(trials - x, p)
		cdf = logbetai(trials - x, x + 1, 1 - p, p)
		survival = logbetai(x + 1, trials - x, p, 1 - p)`,
	start: func(s *sample) []float64 { return []float64{s.share(s.trials)} },
	draw:  func(rng *rand.Rand, a []float64) float64 { return drawBinomial(rng, a[0], a[1]) },
}

// BetaBinomial returns the family beta_binomial(trials, a, b). [Observed] gives
// it its trials.
func BetaBinomial() *Family { return betaBinomial }

var betaBinomial = &Family{name: "beta_binomial", params: []Param{positive("a"), positive("b")}, support: successes,
	formulas: choices + `density = choices + lgammadiff(a, x) + lgammadiff(b, trials - x) - lgammadiff(a + b, trials)
		kernel = density`,
	start: func(s *sample) []float64 { return []float64{4 * s.share(s.trials), 4 * (1 - s.share(s.trials))} },
	draw: func(rng *rand.Rand, a []float64) float64 {
		return drawBinomial(rng, a[0], drawBeta(rng, a[1], a[2]))
	},
}

// Poisson returns the family poisson(mean).
func Poisson() *Family { return poisson }

var poisson = &Family{name: "poisson", params: []Param{{Name: "mean", Domain: constraint.AtLeast(0)}}, support: counts,
	formulas: `density = xlog(x, mean) - mean - lgamma(x + 1)
		precise.density = if(x < 1000, xlog(x, mean) - mean - lgamma(x + 1), -log(2*pi*x)/2 - stirling(x) - shortfall)
		shortfall = (mean - x) - x*if(mean < x/2, log(mean/x), log1p((mean - x)/x))
		cdf = loggammaq(x + 1, mean)
		survival = loggammap(x + 1, mean)`,
	start: func(s *sample) []float64 { return []float64{s.rate()} },
	draw:  func(rng *rand.Rand, a []float64) float64 { return numeric.Poisson(a[0], rng) },
}

// Geometric returns the family geometric(p), of the failures before a success.
func Geometric() *Family { return geometric }

var geometric = &Family{name: "geometric", params: []Param{{Name: "p", Domain: constraint.Interval(0, 1, false, true)}}, support: counts,
	formulas: `density = log(p) + xlog1m(x, p)
		cdf = log1mexp(survival)
		survival = (x + 1)*log1p(-p)`,
	start: func(s *sample) []float64 { return []float64{1 / (1 + s.rate())} },
	draw:  func(rng *rand.Rand, a []float64) float64 { return math.Floor(rng.ExpFloat64() / -math.Log1p(-a[0])) },
}

// NegativeBinomial returns the family negative_binomial(mean, size), whose
// variance is mean + mean²/size.
func NegativeBinomial() *Family { return negativeBinomial }

var negativeBinomial = &Family{name: "negative_binomial", params: []Param{positive("mean"), positive("size")}, support: counts,
	formulas: `density = lgammadiff(size, x) - lgamma(x + 1) + x*(log(mean) - log(size)) - (size + x)*log1p(mean/size)
		precise.density = if(x == 0, 0, -lbeta(size, x) - log(x) - x*log1p(size/mean)) - size*log1p(mean/size)
		p = 1/(1 + mean/size)
		q = 1/(1 + size/mean)
		cdf = logbetai(size, x + 1, p, q)
		survival = logbetai(x + 1, size, q, p)`,
	start: func(s *sample) []float64 {
		m := s.rate()
		return []float64{m, m * m / max(s.variance()-m, m/20)}
	},
	draw: func(rng *rand.Rand, a []float64) float64 {
		return numeric.Poisson(drawGamma(rng, a[1], a[1]/a[0]), rng)
	},
}
