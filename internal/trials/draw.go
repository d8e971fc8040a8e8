package trials

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/mle/mle/model"
)

// A draw is a model with true parameters, and data simulated from it. Its rng
// alone sets the data; units only restates them.
type draw struct {
	rng   *rand.Rand
	units *rand.Rand
	n     int

	params  []string // declarations
	body    string
	truth   map[string]float64
	columns []model.Column
	shares  []string // as in a sample

	symmetric bool
	reference *reference
	marginal  marginal
}

func (d *draw) uniform(lo, hi float64) float64 { return lo + (hi-lo)*d.rng.Float64() }

func (d *draw) logUniform(lo, hi float64) float64 {
	return math.Exp(d.uniform(math.Log(lo), math.Log(hi)))
}

// scale returns a unit from 1e-12 to 1e12, which is often 1.
func (d *draw) scale() float64 {
	if d.units.IntN(3) == 0 {
		return 1
	}
	return math.Pow(10, 24*d.units.Float64()-12)
}

// frame returns a unit, and an origin up to ten million units away.
func (d *draw) frame() (origin, scale float64) {
	scale = d.scale()
	if d.units.IntN(2) == 0 {
		origin = math.Copysign(scale*math.Pow(10, 7*d.units.Float64()), d.units.Float64()-0.2)
	}
	return origin, scale
}

// param declares a parameter, such as "sigma > 0", with its true value.
func (d *draw) param(declaration string, truth float64) {
	d.params = append(d.params, "param "+declaration)
	d.truth[strings.Fields(declaration)[0]] = truth
}

func (d *draw) column(name string, value func(row int) float64) []float64 {
	values := make([]float64, d.n)
	for i := range values {
		values[i] = value(i)
	}
	d.columns = append(d.columns, model.Numbers(name, values))
	return values
}

// located declares mu and sigma, and simulates x = mu + sigma·standard().
func (d *draw) located(standard func() float64) {
	origin, scale := d.frame()
	d.param("mu", origin)
	d.param("sigma > 0", scale)
	d.column("x", func(int) float64 { return origin + scale*standard() })
}

// predictor declares eta, a linear function of one to four covariates in their
// own units. It returns each row's standard value, of which eta is shift plus
// scale times.
func (d *draw) predictor(shift, scale float64) []float64 {
	eta, terms := slices.Repeat([]float64{d.uniform(-0.5, 1)}, d.n), []string{"b0"}
	intercept := eta[0]
	for k := range 1 + d.rng.IntN(4) {
		slope, flag := d.uniform(-0.8, 0.8), d.rng.IntN(4) == 0
		origin, unit := d.frame()
		if flag {
			origin, unit = 0, 1
		} else if math.Abs(origin) > 1e6*unit { // a Unix time over an hour
			origin /= 10
		}
		d.column(fmt.Sprint("c", k), func(i int) float64 {
			z := d.rng.NormFloat64()
			if flag {
				z = indicator(z > 0.5)
			}
			eta[i] += slope * z
			return origin + unit*z
		})
		d.param(fmt.Sprint("b", k+1), scale*slope/unit)
		intercept -= slope * origin / unit
		terms = append(terms, fmt.Sprintf("b%d*c%d", k+1, k))
	}
	d.param("b0", shift+scale*intercept)
	d.body = "eta = " + strings.Join(terms, " + ") + "\n"
	return eta
}

func indicator(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// shuffle reorders the rows and the parameters.
func (d *draw) shuffle() {
	d.units.Shuffle(len(d.params), func(a, b int) { d.params[a], d.params[b] = d.params[b], d.params[a] })
	d.units.Shuffle(d.n, func(a, b int) {
		for _, c := range d.columns {
			c.Numbers[a], c.Numbers[b] = c.Numbers[b], c.Numbers[a]
		}
	})
}
