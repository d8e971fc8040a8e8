package family

import (
	"math"
	"math/rand/v2"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/special"
	"gonum.org/v1/gonum/stat/distuv"
)

// Catalogue lists the families.
var Catalogue = []*Family{
	normal, studentT, cauchy, logistic, laplace, skewNormal, gumbel, gev,
	exponential, gamma, weibull, lognormal, loglogistic, genGamma, burr, inverseGaussian, gompertz, pareto, gpd, tweedie,
	beta, uniform, vonMises,
	bernoulli, binomial, betaBinomial, poisson, geometric, negativeBinomial,
}

var (
	positives    = Support{Domain: constraint.Positive}
	nonNegatives = Support{Domain: constraint.AtLeast(0)}
	Counts       = Support{Domain: constraint.AtLeast(0), Discrete: true}
	successes    = Support{Domain: constraint.AtLeast(0), Discrete: true, Trials: true}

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

var normal = &Family{Name: "normal", Params: []Param{{Name: "mean"}, positive("sd")},
	formulas: `z = (x - mean)/sd
		density = -log(sd) - log(2*pi)/2 - z^2/2
		tail = lognormcdf(side*z)
		quantile = mean + sd*normquantile(lp)`,
	spread: spread{"sd", 1},
	Start:  func(s *Sample) []float64 { return []float64{s.mean(), s.sd()} },
	Draw:   func(rng *rand.Rand, a []float64) float64 { return a[0] + a[1]*rng.NormFloat64() },
}

var studentT = &Family{Name: "student_t", Params: []Param{location, scale, positive("df")},
	formulas: standardized + `density = lgammadiff(df/2, 0.5) - log(df*pi)/2 - log(scale) - (df + 1)/2*fall
		fall = log1p(z^2/df)
		precise.fall = if(abs(z) < 1e100, log1p(z^2/df), 2*log(abs(z)) - log(df))
		tail = logstudentcdf(df, side*z)`,
	Standard: LocationScaleShape,
	Start:    func(s *Sample) []float64 { return []float64{s.Quantile(0.5), s.width() / 1.45, 5} },
	Draw: func(rng *rand.Rand, a []float64) float64 {
		return a[0] + a[1]*drawStudent(rng, a[2])
	},
}

var cauchy = &Family{Name: "cauchy", Params: []Param{location, scale},
	formulas: standardized + `density = -log(pi*scale) - fall
		fall = log1p(z^2)
		precise.fall = if(abs(z) < 1e100, log1p(z^2), 2*log(abs(z)))
		y = side*z
		far = abs(y) > 1
		angle = atan(if(far, -1/if(far, y, 1), y))/pi
		tail = if(y > 1, log1p(angle), log(if(y < -1, angle, 0.5 + angle)))
		turn = pi*exp(min(lp, lq))
		quantile = location + if(lp < lq, -scale, scale)*cos(turn)/sin(turn)`,
	Start: func(s *Sample) []float64 { return []float64{s.Quantile(0.5), s.width() / 2} },
}

var logistic = &Family{Name: "logistic", Params: []Param{location, scale},
	formulas: standardized + `density = -log(scale) + z - 2*softplus(z)
		tail = -softplus(-side*z)
		quantile = location + scale*(lp - lq)`,
	Start: func(s *Sample) []float64 { return []float64{s.Quantile(0.5), s.width() / 2.2} },
}

var laplace = &Family{Name: "laplace", Params: []Param{location, scale},
	formulas: `density = -log(2*scale) - abs(x - location)/scale
		y = side*(x - location)/scale
		tail = if(y < 0, y - log(2), log1p(-exp(-max(y, 0))/2))
		quantile = location + scale*if(lp < lq, lp + log(2), -lq - log(2))`,
	Start: func(s *Sample) []float64 { return []float64{s.Quantile(0.5), s.width() / 1.39} },
}

var skewNormal = &Family{Name: "skew_normal", Params: []Param{location, scale, {Name: "shape"}},
	formulas: standardized + `density = log(2/pi)/2 - log(scale) - z^2/2 + lognormcdf(shape*z)
		tail = logskewnormcdf(side*shape, side*z)`,
	Standard: LocationScaleShape,
	Start: func(s *Sample) []float64 {
		// By moments, and away from shape 0, where every sample has a flat point.
		skew := s.skewness()
		r := math.Cbrt(2 * math.Copysign(min(max(math.Abs(skew), 0.05), 0.9), skew) / (4 - math.Pi))
		delta := r / math.Sqrt((1+r*r)*2/math.Pi)
		return []float64{s.mean() - r*s.sd(), s.sd() * math.Sqrt(1+r*r), delta / math.Sqrt(1-delta*delta)}
	},
	Draw: func(rng *rand.Rand, a []float64) float64 {
		return a[0] + a[1]*(a[2]*math.Abs(rng.NormFloat64())+rng.NormFloat64())/math.Hypot(1, a[2])
	},
}

var gumbel = &Family{Name: "gumbel", Params: []Param{location, scale},
	formulas: standardized + `density = -log(scale) - z - exp(-z)
		cdf = -exp(-z)
		survival = log1mexpexp(-z)
		quantile = location - scale*log(-lp)`,
	Start: gumbelStart,
}

func gumbelStart(s *Sample) []float64 {
	scale := s.sd() * math.Sqrt(6) / math.Pi
	return []float64{s.mean() - eulerGamma*scale, scale}
}

var gev = &Family{Name: "gev", Params: []Param{location, scale, {Name: "shape"}},
	formulas: standardized + shaped + `density = -log(scale) - (1 + shape)*t - exp(-t)
		cdf = -exp(-t)
		survival = log1mexpexp(-t)
		inner = location
		tq = -log(-lp)
		quantile = location + scale*unshaped`,
	Start: func(s *Sample) []float64 {
		// These three quantiles are evenly spaced in t, and the first is at t = -1.
		a, b, c := s.Quantile(0.066), s.Quantile(0.368), s.Quantile(0.692)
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

var exponential = &Family{Name: "exponential", Params: []Param{positive("rate")}, Support: nonNegatives,
	formulas: `density = log(rate) - rate*x
		hazard = log(rate)
		cdf = log1mexp(survival)
		survival = -(rate*x)
		quantile = -lq/rate`,
	Start: func(s *Sample) []float64 { return []float64{1 / s.mean()} },
}

var gamma = &Family{Name: "gamma", Params: []Param{positive("shape"), positive("rate")}, Support: positives,
	// The textbook form cancels at a large shape.
	formulas: `mean = over(shape, rate)
		density = log(shape/(2*pi))/2 - stirling(shape) + 1 - log(mean) - (shape - 1)*deviance(x, mean) - x/mean
		cdf = loggammap(shape, rate*x)
		survival = loggammaq(shape, rate*x)
		expected = shape/rate`,
	spread:   spread{"shape", -0.5},
	Standard: shapeRate,
	Concave:  true,
	Start: func(s *Sample) []float64 {
		// Minka's approximation, in Estimating a Gamma distribution (2002).
		d := math.Log(s.mean()) - s.logs().mean()
		shape := (3 - d + math.Sqrt((d-3)*(d-3)+24*d)) / (12 * d)
		return []float64{shape, shape / s.mean()}
	},
	Draw: func(rng *rand.Rand, a []float64) float64 { return drawGamma(rng, a[0], a[1]) },
}

var weibull = &Family{Name: "weibull", Params: []Param{positive("shape"), scale}, Support: positives,
	formulas: `l = log(x/scale)
		hazard = log(shape) - log(x) + shape*l
		density = hazard - exp(shape*l)
		cdf = log1mexpexp(shape*l)
		survival = -exp(shape*l)
		quantile = scale*(-lq)^(1/shape)`,
	spread: spread{"shape", -1},
	Start: func(s *Sample) []float64 {
		shape := math.Pi / math.Sqrt(6) / s.logs().sd()
		return []float64{shape, math.Exp(s.logs().mean() + eulerGamma/shape)}
	},
}

var lognormal = &Family{Name: "lognormal", Params: []Param{{Name: "meanlog"}, positive("sdlog")}, Support: positives,
	formulas: `z = (log(x) - meanlog)/sdlog
		density = -log(sdlog) - log(2*pi)/2 - log(x) - z^2/2
		tail = lognormcdf(side*z)
		quantile = exp(meanlog + sdlog*normquantile(lp))`,
	spread: spread{"sdlog", 1},
	Start:  func(s *Sample) []float64 { return normal.Start(s.logs()) },
	Draw:   func(rng *rand.Rand, a []float64) float64 { return math.Exp(normal.Draw(rng, a)) },
}

var loglogistic = &Family{Name: "loglogistic", Params: []Param{positive("shape"), scale}, Support: positives,
	formulas: `l = log(x/scale)
		density = log(shape) - log(x) + shape*l - 2*softplus(shape*l)
		tail = -softplus(-side*(shape*l))
		quantile = scale*exp((lp - lq)/shape)`,
	spread: spread{"shape", -1},
	Start:  func(s *Sample) []float64 { return []float64{2.2 / s.logs().width(), s.Quantile(0.5)} },
}

// genGamma is in Prentice's form (1974), which passes smoothly through the lognormal at q = 0.
var genGamma = &Family{Name: "gengamma", Params: []Param{{Name: "mu"}, positive("sigma"), {Name: "q"}}, Support: positives,
	formulas: `w = (log(x) - mu)/sigma
		density = loggengammapdf(q, w) - log(sigma) - log(x)
		tail = loggengammacdf(side*q, side*w)`,
	spread:   spread{"sigma", 1},
	Standard: logLocationScaleShape,
	Start: func(s *Sample) []float64 {
		// By the moments of the logs, whose skewness is about -q.
		logs := s.logs()
		skew := logs.skewness()
		q := math.Copysign(min(max(math.Abs(skew), 0.01), 1.5), -skew)
		k := 1 / (q * q)
		sigma := logs.sd() / math.Sqrt(k*special.Trigamma(k))
		return []float64{logs.mean() - sigma*(special.Digamma(k)-math.Log(k))/q, sigma, q}
	},
	Draw: func(rng *rand.Rand, a []float64) float64 { return math.Exp(a[0] + a[1]*drawLogGenGamma(rng, a[2])) },
}

var burr = &Family{Name: "burr", Params: []Param{positive("shape"), positive("power"), scale}, Support: positives,
	formulas: `y = shape*log(x/scale)
		hazard = log(shape) + log(power) - log(x) - softplus(-y)
		density = hazard + survival
		cdf = log1mexpexp(log(power) + if(y < -40, y, log(softplus(max(y, -40)))))
		survival = -power*softplus(y)
		quantile = scale*exp((log1mexp(lq/power) - lq/power)/shape)`,
	spread: spread{"shape", -1},
	Start: func(s *Sample) []float64 {
		start := loglogistic.Start(s)
		return []float64{start[0], 1, start[1]}
	},
}

var inverseGaussian = &Family{Name: "inverse_gaussian", Params: []Param{positive("mean"), positive("shape")}, Support: positives,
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
	spread: spread{"shape", -0.5},
	Start: func(s *Sample) []float64 {
		return []float64{s.mean(), 1 / (s.mapped(func(x float64) float64 { return 1 / x }).mean() - 1/s.mean())}
	},
	Draw: drawInverseGaussian,
}

var gompertz = &Family{Name: "gompertz", Support: nonNegatives,
	Params: []Param{{Name: "shape", Domain: constraint.Positive, anySign: true}, positive("rate")},
	// A negative shape leaves the probability exp(rate/shape) at infinity.
	formulas: `hazard = log(rate) + shape*x
		density = hazard + survival
		cdf = log1mexp(survival)
		survival = -expm1over(rate, shape, x)
		z = -lq/rate
		quantile = if(shape*z > -1, if(abs(shape*z) < 1e-20, z, log1p(shape*z)/shape), inf)`,
	Start: func(s *Sample) []float64 {
		shape := min(1/s.sd(), 500/s.Quantile(1))
		return []float64{shape, shape / s.mapped(func(x float64) float64 { return math.Expm1(shape * x) }).mean()}
	},
}

var pareto = &Family{Name: "pareto", Params: []Param{positive("shape"), positive("minimum")}, Support: positives,
	formulas: `within = x >= minimum
		inner = 2*minimum
		density = if(within, log(shape) - log(minimum) - (shape + 1)*log(x/minimum), -inf)
		cdf = log1mexp(survival)
		survival = -shape*log1p((x - minimum)/minimum)
		quantile = minimum*exp(-lq/shape)`,
	OneTop: true, // it is concave in shape and shape·log(minimum)
	Start:  func(s *Sample) []float64 { return []float64{1 / (s.logs().mean() - math.Log(s.least())), s.least()} },
}

var gpd = &Family{Name: "gpd", Params: []Param{scale, {Name: "shape"}}, Support: nonNegatives,
	formulas: shaped + `z = x/scale
		density = -log(scale) - (1 + shape)*t
		cdf = log1mexp(survival)
		survival = -t
		inner = scale/(2 + 2*abs(shape))
		tq = -lq
		quantile = scale*unshaped`,
	Start: func(s *Sample) []float64 {
		// Pickands's estimate, kept to shapes that every row allows.
		shape := max(0.05, math.Log2(s.Quantile(0.75)/s.Quantile(0.5)-1))
		return []float64{s.Quantile(0.5) * shape / math.Expm1(shape*math.Ln2), shape}
	},
}

var beta = &Family{Name: "beta", Params: []Param{positive("a"), positive("b")}, Support: Support{Domain: constraint.Open(0, 1)},
	formulas: `density = (a - 1)*log(x) + (b - 1)*log1p(-x) - lbeta(a, b)
		cdf = logbetai(a, b, x, 1 - x)
		survival = logbetai(b, a, 1 - x, x)
		expected = a/(a + b)`,
	Start: func(s *Sample) []float64 {
		m := s.mean()
		size := max(0.1, m*(1-m)/s.variance()-1)
		return []float64{m * size, (1 - m) * size}
	},
	Draw: func(rng *rand.Rand, a []float64) float64 { return drawBeta(rng, a[0], a[1]) },
}

var uniform = &Family{Name: "uniform", Params: []Param{{Name: "min"}, {Name: "max"}},
	formulas: `valid = min < max
		within = min <= x and x <= max
		inner = min/2 + max/2
		density = if(within, -log(max - min), -inf)
		cdf = log((x - min)/(max - min))
		survival = log((max - x)/(max - min))
		quantile = if(lp < lq, min + (max - min)*exp(lp), max - (max - min)*exp(lq))`,
	OneTop: true, // it falls with the width, on a convex set
	Start:  func(s *Sample) []float64 { return []float64{s.least(), s.greatest()} },
}

var vonMises = &Family{Name: "von_mises", Support: Support{Circular: true},
	Params: []Param{{Name: "mean"}, {Name: "concentration", Domain: constraint.AtLeast(0)}},
	formulas: `density = -log(2*pi) - logi0scaled(concentration) - concentration*versine(x - mean)
		kernel = density`,
	Start: func(s *Sample) []float64 {
		// The concentration is that of Banerjee, Dhillon, Ghosh and Sra (2005).
		sin, cos := s.mapped(math.Sin).mean(), s.mapped(math.Cos).mean()
		r := math.Hypot(sin, cos)
		return []float64{math.Atan2(sin, cos), r * (2 - r*r) / (1 - r*r)}
	},
	Draw: drawVonMises,
}

var bernoulli = &Family{Name: "bernoulli", Params: []Param{chance}, Support: Support{Domain: constraint.Closed(0, 1), Discrete: true},
	formulas: `density = logchance(x, p)
		cdf = log1p(-p)
		survival = log(p)
		expected = p`,
	Start: func(s *Sample) []float64 { return []float64{s.share(1)} },
	Draw:  func(rng *rand.Rand, a []float64) float64 { return distuv.Bernoulli{P: a[0], Src: rng}.Rand() },
}

var binomial = &Family{Name: "binomial", Params: []Param{chance}, Support: successes,
	formulas: choices + `density = choices + xlog(x, p) + xlog1m(trials - x, p)
		cdf = logbetai(trials - x, x + 1, 1 - p, p)
		survival = logbetai(x + 1, trials - x, p, 1 - p)
		expected = p`,
	Start: func(s *Sample) []float64 { return []float64{s.share(s.Trials)} },
	Draw:  func(rng *rand.Rand, a []float64) float64 { return drawBinomial(rng, a[0], a[1]) },
}

var betaBinomial = &Family{Name: "beta_binomial", Params: []Param{positive("a"), positive("b")}, Support: successes,
	formulas: choices + `density = choices + lgammadiff(a, x) + lgammadiff(b, trials - x) - lgammadiff(a + b, trials)
		kernel = density
		expected = a/(a + b)`,
	Start: func(s *Sample) []float64 { return []float64{4 * s.share(s.Trials), 4 * (1 - s.share(s.Trials))} },
	Draw: func(rng *rand.Rand, a []float64) float64 {
		return drawBinomial(rng, a[0], drawBeta(rng, a[1], a[2]))
	},
}

var poisson = &Family{Name: "poisson", Params: []Param{{Name: "mean", Domain: constraint.AtLeast(0)}}, Support: Counts,
	formulas: `density = xlog(x, mean) - mean - lgamma(x + 1)
		precise.density = if(x < 1000, xlog(x, mean) - mean - lgamma(x + 1), -log(2*pi*x)/2 - stirling(x) - shortfall)
		shortfall = (mean - x) - x*if(mean < x/2, log(mean/x), log1p((mean - x)/x))
		cdf = loggammaq(x + 1, mean)
		survival = loggammap(x + 1, mean)`,
	Start: func(s *Sample) []float64 { return []float64{s.rate()} },
	Draw:  func(rng *rand.Rand, a []float64) float64 { return numeric.Poisson(a[0], rng) },
}

var geometric = &Family{Name: "geometric", Params: []Param{{Name: "p", Domain: constraint.Interval(0, 1, false, true)}}, Support: Counts,
	formulas: `density = log(p) + xlog1m(x, p)
		cdf = log1mexp(survival)
		survival = (x + 1)*log1p(-p)`,
	Start: func(s *Sample) []float64 { return []float64{1 / (1 + s.rate())} },
	Draw:  func(rng *rand.Rand, a []float64) float64 { return math.Floor(rng.ExpFloat64() / -math.Log1p(-a[0])) },
}

var negativeBinomial = &Family{Name: "negative_binomial", Params: []Param{positive("mean"), positive("size")}, Support: Counts,
	formulas: `density = lgammadiff(size, x) - lgamma(x + 1) + x*(log(mean) - log(size)) - (size + x)*log1p(mean/size)
		precise.density = if(x == 0, 0, -lbeta(size, x) - log(x) - x*log1p(size/mean)) - size*log1p(mean/size)
		p = 1/(1 + mean/size)
		q = 1/(1 + size/mean)
		cdf = logbetai(size, x + 1, p, q)
		survival = logbetai(x + 1, size, q, p)`,
	Start: func(s *Sample) []float64 {
		m := s.rate()
		return []float64{m, m * m / max(s.variance()-m, m/20)}
	},
	Draw: func(rng *rand.Rand, a []float64) float64 {
		return numeric.Poisson(drawGamma(rng, a[1], a[1]/a[0]), rng)
	},
}
