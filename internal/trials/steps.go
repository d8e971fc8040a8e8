package trials

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// The kinds here compare a parameter with a column. Their references try every split.

func changeInMean(d *draw) {
	d.rugged(50, 600)
	tu, yu := d.unit(), d.unit()
	t := d.given("t", tu, d.anyTimes())
	d.free("before", 0, yu)
	d.free("after", d.sign()*d.effect(float64(d.n)/6), yu)
	d.free("tau", d.cut(t, 0.1, 0.9), tu)
	d.regress(yu, curve{"if(t > tau, after, before)", 2, func(b []float64, i int, p []float64) {
		b[0], b[1] = indicator(t[i] <= p[0]), indicator(t[i] > p[0])
	}, splits(t)})
}

func logPoisson(count, mean float64) float64 {
	logFactorial, _ := math.Lgamma(count + 1)
	return count*math.Log(mean) - mean - logFactorial
}

func changeInRate(d *draw) {
	r := d.rugged(50, 400)
	tu, low := d.unit(), d.logUniform(0.5, 50)
	t := d.given("t", tu, d.anyTimes())
	rates := []float64{low, math.Pow(math.Sqrt(low)+d.effect(float64(d.n)/6)/2, 2)}
	first := d.rng.IntN(2)
	d.positive("before", rates[first], pure)
	d.positive("after", rates[1-first], pure)
	d.free("tau", d.cut(t, 0.1, 0.9), tu)
	side := func(i int, tau float64) int { return int(indicator(t[i] > tau)) }
	y := d.given("y", pure, d.each(func(i int) float64 { return d.poisson(r.truth[side(i, r.truth[2])]) }))
	d.body = "y ~ poisson(if(t > tau, after, before))"
	r.logLik = func(p []float64) float64 {
		return d.sum(func(i int) float64 { return logPoisson(y[i], p[side(i, p[2])]) })
	}
	r.explore = func() []point {
		return r.scan(splits(t), r.truth[2:], func(tau []float64) []float64 {
			const nearlyZero = 1e-12 // a side with no events has its top on the open bound
			var events, rows [2]float64
			for i, count := range y {
				events[side(i, tau[0])] += count
				rows[side(i, tau[0])]++
			}
			return []float64{max(nearlyZero, events[0]/rows[0]), max(nearlyZero, events[1]/rows[1]), tau[0]}
		})
	}
}

func thresholdRegression(d *draw) {
	d.rugged(50, 600)
	qu, xu, yu := d.unit(), d.size(), d.unit()
	q := d.given("q", qu, d.each(func(int) float64 { return math.Exp(d.rng.NormFloat64()) }))
	x := d.given("x", xu, d.each(func(int) float64 { return d.rng.NormFloat64() }))
	low := d.uniform(-1, 1)
	d.free("a", 0, yu)
	d.free("low", low, yu.per(xu))
	d.free("high", low+d.sign()*d.effect(float64(d.n)/6), yu.per(xu))
	d.free("tau", d.cut(q, 0.15, 0.85), qu)
	d.regress(yu, curve{"a + if(q > tau, high, low)*x", 3, func(b []float64, i int, p []float64) {
		b[0], b[1], b[2] = 1, x[i]*indicator(q[i] <= p[0]), x[i]*indicator(q[i] > p[0])
	}, splits(q)})
}

func thresholdAutoregression(d *draw) {
	r := d.rugged(100, 500)
	u, lag := d.size(), make([]float64, d.n+1)
	d.free("a1", d.uniform(0.5, 1.5), u)
	d.free("b1", d.uniform(-0.7, 0.7), pure)
	d.free("a2", -d.uniform(0.5, 1.5), u)
	d.free("b2", d.uniform(-0.7, 0.7), pure)
	d.free("tau", d.uniform(-0.5, 0.5), u)
	c := curve{formula: "if(lag > tau, a2 + b2*lag, a1 + b1*lag)", linear: 4, basis: func(b []float64, i int, p []float64) {
		above := indicator(lag[i] > p[0])
		b[0], b[1], b[2], b[3] = 1-above, (1-above)*lag[i], above, above*lag[i]
	}}
	for i := range d.n {
		lag[i+1] = c.mean(r.truth)(i) + d.rng.NormFloat64()
	}
	c.grid = splits(d.given("lag", u, lag[:d.n]))
	d.fitCurve(u, c, lag[1:])
	r.limit = func(p []float64) bool { return outer(lag[:d.n], p[4]) }
}

func twoChanges(d *draw) {
	d.rugged(50, 120)
	tu, yu := d.unit(), d.unit()
	t := d.given("t", tu, d.anyTimes())
	middle := d.sign() * d.effect(float64(d.n)/10)
	d.free("a", 0, yu)
	d.free("b", middle, yu)
	d.free("c", middle+d.sign()*d.effect(float64(d.n)/10), yu)
	d.free("t1", d.cut(t, 0.15, 0.45), tu)
	d.free("t2", d.cut(t, 0.55, 0.85), tu)
	d.regress(yu, curve{"if(t > t2, c, if(t > t1, b, a))", 3, func(b []float64, i int, p []float64) {
		b[0], b[1], b[2] = indicator(t[i] <= min(p[0], p[1])), indicator(p[0] < t[i] && t[i] <= p[1]), indicator(t[i] > p[1])
	}, splits(t).pairs()})
}

func epidemic(d *draw) {
	d.rugged(50, 150)
	tu, yu := d.unit(), d.unit()
	t := d.given("t", tu, d.anyTimes())
	from, share := d.uniform(0.1, 0.6), d.uniform(0.06, 0.3)
	d.free("base", 0, yu)
	d.free("rise", d.sign()*d.effect(float64(d.n)*share*(1-share)), yu.span())
	d.free("a", d.cut(t, from, from), tu)
	d.free("b", d.cut(t, from+share, from+share), tu)
	d.regress(yu, curve{"base + rise*(a < t and t < b)", 2, func(b []float64, i int, p []float64) {
		b[0], b[1] = 1, indicator(p[0] < t[i] && t[i] < p[1])
	}, stretches(t)})
}

// transit is a box-shaped dip in a light curve that is folded at its period.
func transit(d *draw) {
	d.rugged(80, 160)
	tu, yu := d.size(), d.unit()
	t := d.given("phase", tu, d.times(0, false))
	from, share := d.uniform(0.05, 0.8), d.uniform(0.04, 0.12)
	box := func(ends ...float64) []float64 { return []float64{(ends[0] + ends[1]) / 2, (ends[1] - ends[0]) / 2} }
	truth := box(d.cut(t, from, from), d.cut(t, from+share, from+share))
	d.free("flux", 0, yu)
	d.positive("depth", d.effect(float64(d.n)*share*(1-share)), yu.span())
	d.free("centre", truth[0], tu)
	d.positive("half", truth[1], tu)
	boxes := stretches(t)
	for i, ends := range boxes.nodes {
		boxes.nodes[i] = box(ends...)
	}
	d.regress(yu, curve{"flux - depth*(abs(phase - centre) < half)", 2, func(b []float64, i int, p []float64) {
		b[0], b[1] = 1, -indicator(math.Abs(t[i]-p[0]) < p[1])
	}, boxes})
}

// bends has every value of x, where a kink's profile may peak, and one between each two.
func bends(x []float64) grid {
	g := splits(x)
	for _, value := range slices.Compact(slices.Sorted(slices.Values(x))) {
		g.nodes = append(g.nodes, []float64{value})
	}
	g.steps = []float64{(slices.Max(x) - slices.Min(x)) / float64(len(g.nodes))}
	return g
}

func brokenStick(d *draw) {
	r := d.rugged(50, 300)
	tu, yu, n := d.size(), d.unit(), float64(d.n)
	t := d.given("t", tu, d.times(d.epoch(), d.rng.IntN(2) == 0))
	slope := d.uniform(-3, 3) / n
	d.free("a", -slope*t[0], yu)
	d.free("b", slope, yu.per(tu))
	d.free("c", d.sign()*d.effect(n*n*n/200), yu.per(tu))
	d.free("tau", d.cut(t, 0.15, 0.85), tu)
	d.regress(yu, curve{"a + b*t + c*max(t - tau, 0)", 3, func(b []float64, i int, p []float64) {
		b[0], b[1], b[2] = 1, t[i], max(t[i]-p[0], 0)
	}, bends(t)})
	r.limit = func(p []float64) bool { return outer(t, p[3]) }
}

// hockeyStick is a response whose log-odds are level up to a dose, and then rise.
func hockeyStick(d *draw) {
	const subjects = 20
	r := d.rugged(30, 100)
	u := d.unit()
	dose := d.given("dose", u, d.anyTimes())
	tau := d.cut(dose, 0.2, 0.7)
	d.free("a", d.uniform(-2.5, -0.5), pure)
	d.free("b", d.uniform(1.5, 4)/(dose[d.n-1]-tau), pure.per(u))
	d.free("tau", tau, u)
	chance := func(p []float64, i int) float64 { return 1 / (1 + math.Exp(-p[0]-p[1]*max(dose[i]-p[2], 0))) }
	y := d.given("y", pure, d.each(func(i int) (count float64) {
		for range subjects {
			count += indicator(d.rng.Float64() < chance(r.truth, i))
		}
		return count
	}))
	d.body = "y ~ binomial(20, logistic(a + b*max(dose - tau, 0)))"
	r.logLik = func(p []float64) float64 {
		return d.sum(func(i int) float64 { // two Poisson counts, given their sum
			mean := subjects * chance(p, i)
			return logPoisson(y[i], mean) + logPoisson(subjects-y[i], subjects-mean) - logPoisson(subjects, subjects)
		})
	}
	r.explore = func() []point {
		return r.scan(bends(dose), r.truth[2:], func(tau []float64) []float64 {
			const newtonSteps = 8
			p := []float64{0, 0, tau[0]}
			for range newtonSteps {
				root := d.each(func(i int) float64 { return math.Sqrt(subjects * chance(p, i) * (1 - chance(p, i))) })
				excess := d.each(func(i int) float64 { return root[i] * max(dose[i]-p[2], 0) })
				residual := d.each(func(i int) float64 { return (y[i] - subjects*chance(p, i)) / root[i] })
				step, _ := leastSquares([][]float64{root, excess}, residual)
				floats.Add(p[:2], step)
			}
			return p
		})
	}
	r.limit = func(p []float64) bool { return outer(dose, p[2]) }
}

// sharpTransition is a logistic step that spans a few rows.
func sharpTransition(d *draw) {
	r := d.rugged(60, 200)
	tu, yu, n := d.unit(), d.unit(), float64(d.n)
	t := d.given("t", tu, d.anyTimes())
	d.free("base", 0, yu)
	d.free("rise", d.sign()*d.logUniform(3, 20), yu.span())
	d.free("tau", d.cut(t, 0.1, 0.9), tu)
	d.positive("width", d.logUniform(0.5, 3), tu.span())
	d.regress(yu, curve{"base + rise*logistic((t - tau)/width)", 2, func(b []float64, i int, p []float64) {
		b[0], b[1] = 1, 1/(1+math.Exp((p[0]-t[i])/p[1]))
	}, axis(0, n, 0.5).times(doublings(0.1, n/8))})
	r.limit = func(p []float64) bool { // under two rows are on the slope, so a step does as well
		return d.sum(func(i int) float64 { return indicator(math.Abs(t[i]-p[2]) < 8*p[3]) }) < 2
	}
}
