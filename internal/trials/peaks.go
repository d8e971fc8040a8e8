package trials

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// The kinds here are smooth, but for one with noise, and have narrow or rival peaks.

// gaussianPeaks is a spectrum with two or three peaks. They have too many places and
// widths for a full grid, so its nodes are drawn at random.
func gaussianPeaks(d *draw) {
	const nodes = 1500
	d.rugged(80, 160)
	xu, yu, n := d.unit(), d.unit(), float64(d.n)
	x := d.given("x", xu, d.times(0, true))
	k, formula := 2+d.rng.IntN(2), "base"
	d.free("base", 0, yu)
	for j := range k {
		d.positive(fmt.Sprint("h", j), d.logUniform(4, 40), yu.span())
		formula += fmt.Sprintf(" + h%d*exp(-((x - c%[1]d)/s%[1]d)^2/2)", j)
	}
	cloud := grid{nodes: make([][]float64, nodes)}
	for j := range k {
		d.free(fmt.Sprint("c", j), n*(float64(j)+d.uniform(0.25, 0.75))/float64(k), xu)
		d.positive(fmt.Sprint("s", j), n*d.logUniform(0.015, 0.06), xu.span())
		for i := range cloud.nodes {
			cloud.nodes[i] = append(cloud.nodes[i], d.uniform(0, n), n*d.logUniform(0.01, 0.15))
		}
		cloud.steps = append(cloud.steps, n/50, n/100)
	}
	d.symmetric = true
	d.regress(yu, curve{formula, 1 + k, func(b []float64, i int, p []float64) {
		b[0] = 1
		for j := range k {
			z := (x[i] - p[2*j]) / p[2*j+1]
			b[1+j] = math.Exp(-z * z / 2)
		}
	}, cloud})
}

// lorentzian is a narrow line on a sloping background.
func lorentzian(d *draw) {
	r := d.rugged(100, 300)
	xu, yu, n := d.size(), d.unit(), float64(d.n)
	x := d.given("x", xu, d.times(d.epoch(), true))
	slope, width := d.uniform(-10, 10)/n, d.logUniform(1, 4)
	d.free("a", -slope*x[0], yu)
	d.free("b", slope, yu.per(xu))
	d.free("h", d.sign()*d.effect(width), yu.span())
	d.free("c", x[0]+n*d.uniform(0.1, 0.9), xu)
	d.positive("width", width, xu)
	d.regress(yu, curve{"a + b*x + h/(1 + ((x - c)/width)^2)", 3, func(b []float64, i int, p []float64) {
		z := (x[i] - p[0]) / p[1]
		b[0], b[1], b[2] = 1, x[i], 1/(1+z*z)
	}, axis(x[0], x[0]+n, 0.5).times(doublings(0.5, n/8))})
	r.limit = func(p []float64) bool { return p[4] < 0.02 } // only the wings are seen
}

// cauchyRivals has a few values in two clumps, and a known scale.
func cauchyRivals(d *draw) {
	r := d.rugged(4, 11)
	u, apart := d.unit(), d.logUniform(3, 30)
	d.free("m", 0, u)
	x := d.measured("x", u, d.each(func(i int) float64 { return apart*float64(i%2) + d.rng.NormFloat64() }))
	d.body = fmt.Sprintf("x ~ cauchy(m, %v)", u.size)
	r.logLik = func(p []float64) float64 {
		return d.sum(func(i int) float64 { return -math.Log(math.Pi * (1 + (x[i]-p[0])*(x[i]-p[0]))) })
	}
	r.explore = func() []point { return r.scan(axis(slices.Min(x)-5, slices.Max(x)+5, 0.1), r.truth, slices.Clone) }
}

// narrowLine leaves the constant to density, whose quadrature must not miss the line.
func narrowLine(d *draw) {
	r := d.rugged(150, 500)
	u, place, width, area := d.size(), d.uniform(0.5, 4), d.logUniform(1e-4, 1e-2), d.logUniform(0.03, 0.3)
	d.positive("k", 1, pure.per(u))
	d.positive("area", area, pure)
	x := d.measured("x", u, d.each(func(int) float64 {
		if d.rng.Float64() < area/(1+area) {
			return place + width*d.rng.NormFloat64()
		}
		return d.rng.ExpFloat64()
	}))
	d.body = fmt.Sprintf("x ~ density(u in [0, inf), k*exp(-k*u) + area*exp(-((u - %v)/%v)^2/2)/(%[2]v*sqrt(2*pi)))", u.of(place), u.of(width))
	line := d.each(func(i int) float64 { return math.Exp(logStandard((x[i]-place)/width)) / width })
	r.logLik = func(p []float64) float64 {
		return d.sum(func(i int) float64 { return math.Log((p[0]*math.Exp(-p[0]*x[i]) + p[1]*line[i]) / (1 + p[1])) })
	}
	r.explore = func() []point { return r.scan(axis(0.5, 2, 0.1).times(doublings(0.01, 1)), r.truth, slices.Clone) }
}

// oneCompartment is a drug's concentration after a dose. Its two rates can be swapped.
func oneCompartment(d *draw) {
	r := d.rugged(11, 60)
	tu, yu, absorption := d.size(), d.size(), d.logUniform(4, 30)
	t := d.given("t", tu, d.each(func(i int) float64 { return 0.02 * math.Pow(200, float64(i)/float64(d.n-1)) }))
	logRate := unit{-math.Log(tu.size), 1}
	d.free("lke", 0, logRate)
	d.free("lka", math.Log(absorption), logRate)
	d.free("lcl", -math.Log(d.logUniform(15, 100)), unit{-math.Log(tu.size * yu.size), 1})
	mean := func(p []float64) func(int) float64 {
		ke, ka := math.Exp(p[0]), math.Exp(p[1])
		slow, gap := min(ke, ka), math.Abs(ka-ke)
		return func(i int) float64 { return -ke * ka * math.Exp(-p[2]-slow*t[i]) * math.Expm1(-gap*t[i]) / gap }
	}
	y := d.each(func(i int) float64 { return mean(r.truth)(i) + d.rng.NormFloat64() })
	d.body = "ke = exp(lke)\nka = exp(lka)\n"
	d.normalErrors(yu, "ke*ka/exp(lcl)*(exp(-ke*t) - exp(-ka*t))/(ka - ke)", mean, y)
	r.explore = func() []point {
		return r.scan(axis(-3, 6, 0.2).pairs(), r.truth[:2], func(p []float64) []float64 {
			height, sd := leastSquares([][]float64{d.each(mean([]float64{p[0], p[1], 0}))}, slices.Clone(y))
			return []float64{p[0], p[1], -math.Log(height[0]), sd}
		})
	}
	d.symmetric, r.twin = true, true
	r.limit = func(p []float64) bool { return math.Abs(p[0]-p[1]) < 0.01 || max(p[0], p[1]) > 6 }
}

// rangeOnly locates a point by its distances from beacons that are nearly in line, so
// that its mirror image is a rival.
func rangeOnly(d *draw) {
	r := d.rugged(6, 40)
	eu := d.unit()
	nu := unit{eu.origin / 3, eu.size}
	bearing, spread := d.uniform(0, math.Pi), d.logUniform(0.2, 5)
	sin, cos := math.Sincos(bearing)
	along := d.each(func(int) float64 { return d.uniform(-100, 100) })
	east := d.given("east", eu, d.each(func(i int) float64 { return along[i]*cos + spread*d.rng.NormFloat64() }))
	north := d.given("north", nu, d.each(func(i int) float64 { return along[i]*sin + spread*d.rng.NormFloat64() }))
	ahead, aside := d.uniform(-80, 80), d.sign()*d.uniform(20, 100)
	d.free("e", ahead*cos-aside*sin, eu)
	d.free("n", ahead*sin+aside*cos, nu)
	mean := func(p []float64) func(int) float64 {
		return func(i int) float64 { return math.Hypot(east[i]-p[0], north[i]-p[1]) }
	}
	y := d.each(func(i int) float64 { return mean(r.truth)(i) + d.rng.NormFloat64() })
	d.normalErrors(eu.span(), "sqrt((east - e)^2 + (north - n)^2)", mean, y)
	r.explore = func() []point {
		return r.scan(axis(-160, 160, 4).times(axis(-160, 160, 4)), r.truth[:2], func(p []float64) []float64 {
			_, sd := leastSquares(nil, d.each(func(i int) float64 { return y[i] - mean(p)(i) }))
			return []float64{p[0], p[1], sd}
		})
	}
}

// noisy is a Normal likelihood with a ripple far finer than any step, as a simulation or
// an ODE solver leaves. The reference has none.
func noisy(d *draw) {
	r := d.rugged(50, 300)
	u, ripple := d.unit(), d.logUniform(1e-9, 1e-4)
	d.free("m", 0, u)
	d.positive("sd", 1, u.span())
	x := d.measured("x", u, d.each(func(int) float64 { return d.rng.NormFloat64() }))
	d.body = fmt.Sprintf("loglik = -log(sd) - log(2*pi)/2 - ((x - m)/sd)^2/2 + %v*sin((1e9*m + 7e8*sd)/%v)", ripple, u.size)
	r.noise = ripple * float64(d.n)
	r.logLik = func(p []float64) float64 {
		return d.sum(func(i int) float64 { return logStandard((x[i]-p[0])/p[1]) - math.Log(p[1]) })
	}
	r.explore = func() []point {
		mean, sd := stat.PopMeanStdDev(x, nil)
		return []point{r.at([]float64{mean, sd})}
	}
}
