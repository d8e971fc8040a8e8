package trials

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// dependentKinds are the models whose rows belong together, in groups or in series.
var dependentKinds = []kind{
	{"conditional-logit", (*draw).conditionalLogit},
	{"ar1", (*draw).autoregression},
	{"arma", (*draw).arma},
	{"garch", (*draw).garch},
	{"hidden-normal", (*draw).hiddenNormal},
	{"hidden-poisson", (*draw).hiddenPoisson},
}

// conditionalLogit draws choices among two to six options. The last group may have fewer.
func (d *draw) conditionalLogit() {
	options := 2 + d.rng.IntN(5)
	d.n = max(d.n, 15*options)
	utilities := d.predictor(0, 1)
	d.dropIntercept()
	for i := range utilities {
		utilities[i] -= math.Log(d.rng.ExpFloat64())
	}
	d.column("trip", func(i int) float64 { return float64(i / options) })
	d.column("chosen", func(i int) float64 {
		first := i - i%options
		return indicator(i == first+floats.MaxIdx(utilities[first:min(d.n, first+options)]))
	})
	d.body += "loglik = chosen*(eta - logsumexp(eta by trip))"
}

// series parts at least so many rows into series, often one, that keep their order when
// they are shuffled. It returns the length of each but the last.
func (d *draw) series(leastRows int) (length int) {
	d.n = max(d.n, leastRows)
	length = d.n
	if d.rng.IntN(3) == 0 {
		length = max(5, d.n/(2+d.rng.IntN(20)))
	}
	d.column("id", func(i int) float64 { return float64(i / length) })
	d.column("t", func(i int) float64 { return float64(i % length) })
	d.body = "series by id\norder by t\n"
	return length
}

// armaColumn declares and simulates a stationary series with one autoregressive and one moving-average coefficient.
func (d *draw) armaColumn(length int, phi, theta float64) {
	d.param("phi in (-1, 1)", phi)
	var next float64 // what the past adds to the coming row
	row := 0
	d.located(func() float64 {
		if row%length == 0 {
			next = (phi + theta) / math.Sqrt(1-phi*phi) * d.rng.NormFloat64()
		}
		shock := d.rng.NormFloat64()
		x := next + shock
		next, row = phi*x+theta*shock, row+1
		return x
	})
}

func (d *draw) autoregression() {
	d.armaColumn(d.series(20), d.uniform(-0.9, 0.98), 0)
	d.body += "x ~ normal(mu + phi*previous(x - mu, 0), sigma*previous(1, 1/sqrt(1 - phi^2)))"
}

// arma has the exact likelihood, by the innovations algorithm (Brockwell and Davis, 1991).
// Its two roots may all but cancel.
func (d *draw) arma() {
	theta := d.uniform(-0.9, 0.9)
	d.armaColumn(d.series(50), d.uniform(-0.9, 0.95), theta)
	d.param("theta in [-1, 1]", theta)
	d.body += `r = previous(1 + theta^2 - theta^2/r, 1 + (phi + theta)^2/(1 - phi^2))
guess = previous(phi*(x - mu) + theta*(x - mu - guess)/r, 0)
x ~ normal(mu + guess, sigma*sqrt(r))`
}

func (d *draw) garch() {
	length, alpha := d.series(200), d.uniform(0.05, 0.3)
	beta := d.uniform(0.3, 0.99-alpha)
	origin, scale := d.frame()
	d.param("mu", origin)
	d.param("omega > 0", (1-alpha-beta)*scale*scale)
	d.param("alpha in [0, 1]", alpha)
	d.param("beta in [0, 1]", beta)
	var h float64
	d.column("x", func(i int) float64 {
		if i%length == 0 {
			h = 1
		}
		e := math.Sqrt(h) * d.rng.NormFloat64()
		h = 1 - alpha - beta + alpha*e*e + beta*h
		return origin + scale*e
	})
	d.body += "e = x - mu\nh = previous(omega + alpha*e^2 + beta*h, mean(e^2))\nx ~ normal(mu, sqrt(h))"
}

// hidden declares a stationary chain s of two states, and simulates the column x from them.
func (d *draw) hidden(emit func(state int) float64) {
	length, leave := d.series(60), [2]float64{d.uniform(0.03, 0.5), d.uniform(0.03, 0.5)}
	d.symmetric = true
	d.params = append(d.params, "param T[2] in transitions")
	for from, p := range leave {
		d.truth[fmt.Sprintf("T[%d,%d]", from+1, 2-from)] = p
		d.truth[fmt.Sprintf("T[%d,%[1]d]", from+1)] = 1 - p
	}
	state := 0
	d.column("x", func(i int) float64 {
		if u := d.rng.Float64(); i%length == 0 {
			state = int(indicator(u < leave[0]/(leave[0]+leave[1])))
		} else if u < leave[state] {
			state = 1 - state
		}
		return emit(state)
	})
	d.body += "random s ~ markov(T)\n"
}

func (d *draw) hiddenNormal() {
	origin, scale := d.frame()
	means := []float64{origin, origin + scale*d.uniform(1, 5)}
	d.vector("mu", "2", "", means)
	d.param("sigma > 0", scale)
	d.hidden(func(state int) float64 { return means[state] + scale*d.rng.NormFloat64() })
	d.body += "x ~ normal(mu[s], sigma)"
}

func (d *draw) hiddenPoisson() {
	low := d.logUniform(0.5, 1000)
	rates := []float64{low, low + math.Sqrt(low)*d.uniform(1.5, 6)}
	d.vector("rate", "2", "> 0", rates)
	d.hidden(func(state int) float64 { return distuv.Poisson{Lambda: rates[state], Src: d.rng}.Rand() })
	d.body += "x ~ poisson(rate[s])"
}
