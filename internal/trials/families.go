package trials

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mle/mle/model"
)

// An argument is one of a family's parameters: the range that its standard value
// is drawn from, and how that value changes with the data's origin and unit.
type argument struct {
	lo, hi  float64
	restate func(v, origin, unit float64) float64
}

func shape(lo, hi float64) argument {
	return argument{lo, hi, func(v, _, _ float64) float64 { return v }}
}

func length(lo, hi float64) argument {
	return argument{lo, hi, func(v, _, unit float64) float64 { return v * unit }}
}

func rate(lo, hi float64) argument {
	return argument{lo, hi, func(v, _, unit float64) float64 { return v / unit }}
}

func place(at float64) argument {
	return argument{at, at, func(v, origin, unit float64) float64 { return origin + v*unit }}
}

// A recipe says how to draw from one of the catalogue's families.
type recipe struct {
	family string
	frame  frame
	args   []argument
}

// A frame is the changes of units that leave a family what it is.
type frame int

const (
	rigid frame = iota
	scaled
	shifted
)

var (
	one     = length(1, 1)
	meanlog = argument{0, 0, func(v, _, unit float64) float64 { return v + math.Log(unit) }}
)

var recipes = []recipe{
	{"normal", shifted, []argument{place(0), one}},
	{"student_t", shifted, []argument{place(0), one, shape(0.8, 30)}},
	{"cauchy", shifted, []argument{place(0), one}},
	{"logistic", shifted, []argument{place(0), one}},
	{"laplace", shifted, []argument{place(0), one}},
	{"skew_normal", shifted, []argument{place(0), one, shape(-5, 5)}},
	{"gumbel", shifted, []argument{place(0), one}},
	{"gev", shifted, []argument{place(0), one, shape(-0.4, 0.6)}},
	{"exponential", scaled, []argument{rate(1, 1)}},
	{"gamma", scaled, []argument{shape(0.1, 1000), rate(1, 1)}},
	{"weibull", scaled, []argument{shape(0.3, 30), one}},
	{"lognormal", scaled, []argument{meanlog, shape(0.05, 3)}},
	{"loglogistic", scaled, []argument{shape(0.5, 20), one}},
	{"inverse_gaussian", scaled, []argument{one, length(0.2, 50)}},
	{"gompertz", scaled, []argument{rate(1, 1), rate(1e-3, 1)}},
	{"pareto", scaled, []argument{shape(0.5, 8), one}},
	{"gpd", scaled, []argument{one, shape(-0.4, 1)}},
	{"beta", rigid, []argument{shape(0.5, 100), shape(0.6, 100)}},
	{"uniform", shifted, []argument{place(0), place(1)}},
	{"von_mises", rigid, []argument{shape(-3, 3), shape(0.3, 50)}},
	{"bernoulli", rigid, []argument{shape(0.02, 0.98)}},
	{"binomial", rigid, []argument{shape(0.02, 0.98)}},
	{"beta_binomial", rigid, []argument{shape(0.5, 10), shape(0.5, 10)}},
	{"poisson", rigid, []argument{shape(0.2, 1e4)}},
	{"geometric", rigid, []argument{shape(0.01, 0.8)}},
	{"negative_binomial", rigid, []argument{shape(0.5, 500), shape(0.3, 30)}},
}

const trialsEach = "20"

// distributionKinds are the models that are stated with ~.
func distributionKinds() (all []kind) {
	for _, r := range recipes {
		all = append(all, kind{"~" + r.family, func(d *draw) {
			origin, unit := d.frameOf(r.frame)
			call, family, next := d.family(r, "", origin, unit)
			d.see(call, next, origin, unit, family.Discrete(), !family.Circular() && r.family != "bernoulli")
		}})
	}
	return append(all,
		kind{"~mixture-lifetimes", func(d *draw) {
			d.mix(recipe{"weibull", scaled, []argument{shape(0.6, 2), one}}, recipe{"lognormal", scaled, []argument{{2.5, 4, meanlog.restate}, shape(0.15, 0.5)}})
		}},
		kind{"~mixture-counts", func(d *draw) {
			d.mix(recipe{"poisson", rigid, []argument{shape(0.3, 4)}}, recipe{"negative_binomial", rigid, []argument{shape(20, 60), shape(4, 12)}})
		}},
		kind{"~density-half-line", func(d *draw) {
			a, unit := d.logUniform(0.3, 10)-1, d.scale()
			d.n = min(d.n, 2000)
			d.param("a > -1", a)
			d.param("s > 0", unit)
			d.see("density(u in [0, inf), u^a*exp(-(u/s)^2))", func() float64 { return math.Sqrt(d.gamma((a + 1) / 2)) }, 0, unit, false, d.n < 100)
		}},
		kind{"~density-line", func(d *draw) {
			origin, unit := d.frame()
			d.param("m", origin)
			d.param("s > 0", unit)
			d.see("density(u in (-inf, inf), exp(-((u - m)/s)^4))", func() float64 {
				return math.Copysign(math.Pow(d.gamma(0.25), 0.25), d.rng.NormFloat64())
			}, origin, unit, false, false)
		}},
	)
}

func (d *draw) frameOf(f frame) (origin, unit float64) {
	switch f {
	case shifted:
		return d.frame()
	case scaled:
		return 0, d.scale()
	}
	return 0, 1
}

// family declares a family's parameters, and returns its call in a formula and a
// sampler in standard units.
func (d *draw) family(r recipe, suffix string, origin, unit float64) (string, *model.Family, func() float64) {
	family := must(model.Named(r.family))
	law, names, standard := model.Observed{Law: family}, []string(nil), []float64(nil)
	if family.HasTrials() {
		law.Trials, names = trialsEach, []string{trialsEach}
	}
	for i, p := range family.Params() {
		a := r.args[i]
		v := d.uniform(a.lo, a.hi)
		if a.lo > 0 {
			v = d.logUniform(a.lo, a.hi)
		}
		name := p.Name + suffix
		d.param(fmt.Sprintf("%s in %v", name, p.Domain), a.restate(v, origin, unit))
		names, standard = append(names, name), append(standard, v)
	}
	inside := 1.0
	if !family.Holds(inside) {
		inside = 0.5
	}
	source := must(must(law.Bind(model.Values([]float64{inside}))).Outcomes[0].At(standard, nil))
	source.Src = d.rng
	return r.family + "(" + strings.Join(names, ", ") + ")", family, source.Rand
}

// must is for calls that fail only if this package is wrong.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func (d *draw) mix(a, b recipe) {
	d.n = max(d.n, 100)
	origin, unit := d.frameOf(a.frame)
	w := d.uniform(0.25, 0.75)
	d.param("w in (0, 1)", w)
	first, family, nextA := d.family(a, "1", origin, unit)
	second, _, nextB := d.family(b, "2", origin, unit)
	d.see(fmt.Sprintf("mixture(w, %s, 1 - w, %s)", first, second), func() float64 {
		if d.rng.Float64() < w {
			return nextA()
		}
		return nextB()
	}, origin, unit, family.Discrete(), false)
	d.shares = []string{"w"}
}

// see simulates the values and, if partly, may censor, bin or truncate them.
func (d *draw) see(call string, next func() float64, origin, unit float64, discrete, partly bool) {
	const pilot = 200
	cuts := make([]float64, pilot)
	for i := range cuts {
		cuts[i] = next()
	}
	slices.Sort(cuts)
	quantile := func(lo, hi float64) float64 { return cuts[int(pilot*d.uniform(lo, hi))] }
	restated := func(z float64) float64 { return origin + unit*z }

	entry, way := math.Inf(-1), 0
	if partly {
		way = d.rng.IntN(4)
		if d.rng.IntN(4) == 0 {
			entry = quantile(0.02, 0.3)
			if entry == cuts[pilot*3/4] {
				entry = math.Inf(-1) // ties would leave next to nothing
			} else {
				call += fmt.Sprintf(" truncated (%v, inf)", restated(entry))
			}
		}
	}
	z := make([]float64, d.n)
	for i := range z {
		for z[i] = next(); z[i] <= entry; {
			z[i] = next()
		}
	}
	d.body = "x ~ " + call
	switch way {
	case 1, 2:
		side, sign, lo, hi := "right", 1.0, 0.5, 0.95
		if way == 2 {
			side, sign, lo, hi = "left", -1, 0.3, 0.5
		}
		d.column("cut", func(i int) float64 {
			limit := quantile(lo, hi)
			if limit <= entry || sign*z[i] <= sign*limit {
				return indicator(discrete && way == 2 && z[i] == limit && limit > entry)
			}
			z[i] = limit
			return 1
		})
		d.body += " censored " + side + " if cut == 1"
	case 3:
		edges := []float64{entry, math.Inf(1)}
		for range 12 {
			edges = append(edges, max(entry, quantile(0, 1)))
		}
		slices.Sort(edges)
		bin := func(i int) int { at, _ := slices.BinarySearch(edges, z[i]); return at }
		d.column("from", func(i int) float64 { return restated(edges[bin(i)-1]) })
		d.column("to", func(i int) float64 { return restated(edges[bin(i)]) })
		d.body = "between(from, to) ~ " + call
		return
	}
	d.column("x", func(i int) float64 { return restated(z[i]) })
}
