package trials

import (
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/gonum/stat/distuv"
)

// A kind is a sort of model. Its function declares the parameters, simulates
// the columns and writes the formula.
type kind struct {
	name string
	make func(d *draw)
}

const (
	standardised = "z = (x - mu)/sigma\n"
	normalOfY    = "loglik = -log(sigma) - log(2*pi)/2 - ((y - eta)/sigma)^2/2"
)

func (d *draw) gamma(shape float64) float64 {
	return distuv.Gamma{Alpha: shape, Beta: 1, Src: d.rng}.Rand()
}

func (d *draw) poisson(mean float64) float64 { return distuv.Poisson{Lambda: mean, Src: d.rng}.Rand() }

func (d *draw) logistic() float64 { return -math.Log(1/d.rng.Float64() - 1) }

func (d *draw) laplace() float64 { return d.rng.ExpFloat64() - d.rng.ExpFloat64() }

var kinds = append(writtenKinds, distributionKinds()...)

// writtenKinds are the models whose log-density is written out.
var writtenKinds = []kind{
	{"normal", func(d *draw) {
		origin, scale := d.frame()
		d.param("mu", origin)
		d.param("v > 0", scale*scale)
		d.column("x", func(int) float64 { return origin + scale*d.rng.NormFloat64() })
		d.body = "loglik = -log(2*pi*v)/2 - (x - mu)^2/(2*v)"
	}},
	{"student-t", func(d *draw) {
		df := d.logUniform(0.8, 40)
		d.located(distuv.StudentsT{Sigma: 1, Nu: df, Src: d.rng}.Rand)
		d.param("df > 0", df)
		d.body = standardised + "loglik = lgamma((df + 1)/2) - lgamma(df/2) - log(df*pi)/2 - log(sigma) - (df + 1)/2*log1p(z^2/df)"
	}},
	{"cauchy-location", func(d *draw) {
		origin, scale := d.frame()
		d.n = 3 + d.n%12
		width := d.logUniform(1, 10)
		d.param("mu", origin)
		d.column("x", func(int) float64 { return origin + scale*width*d.rng.NormFloat64()/d.rng.NormFloat64() })
		d.body = fmt.Sprintf("loglik = -log(pi*%v) - log1p(((x - mu)/%[1]v)^2)", scale)
	}},
	{"logistic", func(d *draw) {
		d.located(d.logistic)
		d.body = standardised + "loglik = -z - log(sigma) - 2*softplus(-z)"
	}},
	{"laplace", func(d *draw) {
		d.located(d.laplace)
		d.body = "loglik = -log(2*sigma) - abs(x - mu)/sigma"
	}},
	{"skew-normal", func(d *draw) {
		alpha := d.uniform(-6, 6)
		d.located(func() float64 {
			return (alpha*math.Abs(d.rng.NormFloat64()) + d.rng.NormFloat64()) / math.Hypot(1, alpha)
		})
		d.param("alpha", alpha)
		d.body = standardised + "loglik = log(2/sigma) - log(2*pi)/2 - z^2/2 + lognormcdf(alpha*z)"
	}},
	{"gev", func(d *draw) {
		xi := d.uniform(-0.45, 0.7)
		d.located(func() float64 { return math.Expm1(-xi*math.Log(d.rng.ExpFloat64())) / xi })
		d.param("xi", xi)
		d.body = "t = 1 + xi*(x - mu)/sigma\nloglik = if(t > 0, -log(sigma) - (1 + 1/xi)*log(t) - t^(-1/xi), -inf)"
	}},
	{"gpd", func(d *draw) {
		xi, scale := d.uniform(-0.4, 1), d.scale()
		d.param("sigma > 0", scale)
		d.param("xi", xi)
		d.column("x", func(int) float64 { return scale * math.Expm1(xi*d.rng.ExpFloat64()) / xi })
		d.body = "t = 1 + xi*x/sigma\nloglik = if(t > 0, -log(sigma) - (1 + 1/xi)*log(t), -inf)"
	}},
	{"gamma", func(d *draw) {
		shape, scale := d.logUniform(0.05, 1e4), d.scale()
		d.param("shape > 0", shape)
		d.param("rate > 0", 1/scale)
		d.column("x", func(int) float64 { return scale * d.gamma(shape) })
		d.body = "loglik = shape*log(rate) - lgamma(shape) + (shape - 1)*log(x) - rate*x"
	}},
	{"beta", func(d *draw) {
		a, b := d.logUniform(0.4, 200), d.logUniform(0.6, 200)
		d.param("a > 0", a)
		d.param("b > 0", b)
		d.column("x", func(int) float64 { return 1 / (1 + d.gamma(b)/d.gamma(a)) })
		d.body = "loglik = (a - 1)*log(x) + (b - 1)*log1p(-x) - lbeta(a, b)"
	}},
	{"weibull-censored", func(d *draw) {
		shape, scale, end := d.logUniform(0.3, 50), d.scale(), d.logUniform(0.1, 5)
		d.param("shape > 0", shape)
		d.param("scale > 0", scale)
		failed := d.column("failed", func(int) float64 { return 0 })
		d.column("time", func(i int) float64 {
			life, watch := d.rng.ExpFloat64(), end*d.uniform(0.5, 1)
			failed[i] = indicator(life <= watch)
			return scale * math.Pow(min(life, watch), 1/shape)
		})
		d.body = "loglik = if(failed == 1, log(shape/time) + shape*log(time/scale), 0) - (time/scale)^shape"
	}},
	{"lognormal-threshold", func(d *draw) {
		origin, scale := d.frame()
		sigma := d.uniform(0.3, 1.2)
		d.param("shift", origin)
		d.param("mu", math.Log(scale))
		d.param("sigma > 0", sigma)
		d.column("x", func(int) float64 { return origin + scale*math.Exp(sigma*d.rng.NormFloat64()) })
		d.body = "y = log(x - shift)\nloglik = if(x > shift, -log(2*pi)/2 - log(sigma) - ((y - mu)/sigma)^2/2 - y, -inf)"
	}},
	{"weibull-threshold", func(d *draw) {
		shape := d.uniform(1.6, 4)
		d.located(func() float64 { return math.Pow(d.rng.ExpFloat64(), 1/shape) })
		d.param("shape > 0", shape)
		d.body = standardised + "loglik = if(z > 0, log(shape/sigma) + (shape - 1)*log(z) - z^shape, -inf)"
	}},
	{"uniform", func(d *draw) {
		origin, scale := d.frame()
		d.param("low", origin)
		d.param("high", origin+scale)
		d.column("x", func(int) float64 { return origin + scale*d.rng.Float64() })
		d.body = "loglik = if(x >= low and x <= high, -log(high - low), -inf)"
	}},
	{"pareto", func(d *draw) {
		shape, scale := d.logUniform(0.5, 8), d.scale()
		d.param("low > 0", scale)
		d.param("shape > 0", shape)
		d.column("x", func(int) float64 { return scale * math.Exp(d.rng.ExpFloat64()/shape) })
		d.body = "loglik = if(x >= low, log(shape) + shape*log(low) - (shape + 1)*log(x), -inf)"
	}},
	{"shifted-exponential", func(d *draw) {
		d.located(d.rng.ExpFloat64)
		d.body = "loglik = if(x >= mu, -log(sigma) - (x - mu)/sigma, -inf)"
	}},
	{"negative-binomial", func(d *draw) {
		mean, size := d.logUniform(0.5, 500), d.logUniform(0.3, 30)
		d.param("mu > 0", mean)
		d.param("size > 0", size)
		d.column("x", func(int) float64 { return d.poisson(mean * d.gamma(size) / size) })
		d.body = "loglik = lgamma(x + size) - lgamma(size) - lgamma(x + 1) + size*log(size/(size + mu)) + x*log(mu/(size + mu))"
	}},
	{"zero-inflated", func(d *draw) {
		mean, w := d.logUniform(0.7, 20), max(0, d.uniform(-0.2, 0.6))
		d.param("mu > 0", mean)
		d.param("w in [0, 1)", w)
		d.column("x", func(int) float64 { return d.poisson(mean) * indicator(d.rng.Float64() >= w) })
		d.body = "loglik = if(x == 0, log(w + (1 - w)*exp(-mu)), log(1 - w) + x*log(mu) - mu - lgamma(x + 1))"
	}},
	{"mixture-2", func(d *draw) { d.normalMixture(2) }},
	{"mixture-3", func(d *draw) { d.normalMixture(3) }},
	{"poisson-mixture", func(d *draw) {
		low, w := d.logUniform(0.5, 30), d.uniform(0.15, 0.85)
		high := low + d.uniform(2.5, 8)*math.Sqrt(low+1)
		d.param("w in (0, 1)", w)
		d.symmetric = true
		d.param("m1 > 0", low)
		d.param("m2 > 0", high)
		d.column("x", func(int) float64 { return d.poisson(high + (low-high)*indicator(d.rng.Float64() < w)) })
		d.body = "loglik = logaddexp(log(w) + x*log(m1) - m1, log(1 - w) + x*log(m2) - m2) - lgamma(x + 1)"
	}},
	{"linear-regression", func(d *draw) {
		origin, scale := d.frame()
		eta := d.predictor(origin, scale)
		d.param("sigma > 0", scale)
		d.column("y", func(i int) float64 { return origin + scale*(eta[i]+d.rng.NormFloat64()) })
		d.body += normalOfY
	}},
	{"logistic-regression", func(d *draw) {
		eta := d.predictor(0, 1)
		d.column("y", func(i int) float64 { return indicator(d.logistic() < eta[i]) })
		d.body += "loglik = y*eta - softplus(eta)"
	}},
	{"poisson-regression", func(d *draw) {
		eta := d.predictor(0, 1)
		d.column("y", func(i int) float64 { return d.poisson(math.Exp(eta[i])) })
		d.body += "loglik = y*eta - exp(eta) - lgamma(y + 1)"
	}},
	{"weibull-regression", func(d *draw) {
		shape, scale := d.logUniform(0.5, 5), d.scale()
		eta := d.predictor(math.Log(scale), 1)
		d.param("shape > 0", shape)
		d.column("time", func(i int) float64 { return scale * math.Exp(eta[i]) * math.Pow(d.rng.ExpFloat64(), 1/shape) })
		d.body += "z = shape*(log(time) - eta)\nloglik = log(shape/time) + z - exp(z)"
	}},
	{"quantile-regression", func(d *draw) {
		d.n = min(d.n, 400)
		scale, tau := d.scale(), d.uniform(0.1, 0.9)
		eta := d.predictor(0, scale)
		d.param("sigma > 0", scale/4)
		d.column("y", func(i int) float64 {
			return scale * (eta[i] + (d.rng.ExpFloat64()/tau-d.rng.ExpFloat64()/(1-tau))/4)
		})
		d.body += fmt.Sprintf("u = (y - eta)/sigma\nloglik = log(%v*(1 - %[1]v)/sigma) - u*(%[1]v - (u < 0))", tau)
	}},
	{"michaelis-menten", func(d *draw) {
		top, half, noise := d.scale(), d.scale(), d.logUniform(0.005, 0.1)
		d.param("top > 0", top)
		d.param("half > 0", half)
		d.param("sigma > 0", top*noise)
		x := d.column("x", func(int) float64 { return half * d.logUniform(0.1, 10) })
		d.column("y", func(i int) float64 { return top * (x[i]/(half+x[i]) + noise*d.rng.NormFloat64()) })
		d.body = "eta = top*x/(half + x)\n" + normalOfY
	}},
	{"decay", func(d *draw) {
		height, floor, life := d.logUniform(50, 1e6), d.logUniform(2, 50), d.scale()
		span := d.uniform(4, 20)
		d.param("height > 0", height)
		d.param("floor > 0", floor)
		d.param("life > 0", life)
		t := d.column("t", func(i int) float64 { return life * span * float64(i) / float64(d.n) })
		d.column("y", func(i int) float64 { return d.poisson(height*math.Exp(-t[i]/life) + floor) })
		d.body = "m = height*exp(-t/life) + floor\nloglik = y*log(m) - m - lgamma(y + 1)"
	}},
}

// normalMixture draws k components, two to six standard deviations apart, with
// weights by stick-breaking.
func (d *draw) normalMixture(k int) {
	d.n, d.symmetric = max(d.n, 40*k), true
	origin, scale := d.frame()
	shares, means, sds := make([]float64, k), make([]float64, k), make([]float64, k)
	rest, terms := "1", []string(nil)
	for c := range k {
		sds[c] = d.logUniform(0.5, 2)
		if c > 0 {
			means[c] = means[c-1] + d.uniform(2, 6)*(sds[c]+sds[c-1])/2
		}
		weight := rest
		shares[c] = 1
		if c < k-1 {
			shares[c] = d.uniform(0.3, 1.7) / float64(k-c)
			d.param(fmt.Sprintf("w%d in (0, 1)", c), shares[c])
			d.shares = append(d.shares, fmt.Sprint("w", c))
			weight, rest = fmt.Sprintf("%s*w%d", rest, c), fmt.Sprintf("%s*(1 - w%d)", rest, c)
		}
		d.param(fmt.Sprint("m", c), origin+scale*means[c])
		d.param(fmt.Sprintf("s%d > 0", c), scale*sds[c])
		terms = append(terms, fmt.Sprintf("log(%s/s%d) - ((x - m%[2]d)/s%[2]d)^2/2", weight, c))
	}
	d.column("x", func(int) float64 {
		c := 0
		for d.rng.Float64() >= shares[c] {
			c++
		}
		return origin + scale*(means[c]+sds[c]*d.rng.NormFloat64())
	})
	d.body = "loglik = logaddexp(" + strings.Join(terms, ", ") + ") - log(2*pi)/2"
}
