package trials

import (
	"fmt"
	"math"
)

// The kinds here have a parameter inside a sine. A frequency's peak is about 2π over the
// record's length wide, and the references' grids put six nodes or more on it.

// amplitudes declares the coefficients of a cosine and a sine that last for so many rows.
func (d *draw) amplitudes(suffix string, rows float64, u unit) {
	size, phase := d.effect(rows/2), d.uniform(0, 2*math.Pi)
	d.free("a"+suffix, size*math.Cos(phase), u.span())
	d.free("b"+suffix, size*math.Sin(phase), u.span())
}

// wave declares a level and one wave's amplitudes.
func (d *draw) wave(rows float64) (tu, yu unit) {
	tu, yu = d.size(), d.unit()
	d.free("m", 0, yu)
	d.amplitudes("", rows, yu)
	return tu, yu
}

func frequency(d *draw, even bool, highest float64) {
	d.rugged(50, 200)
	n := float64(d.n)
	tu, yu := d.wave(n)
	t := d.given("t", tu, d.times(d.epoch(), even))
	d.between("w", highest*d.uniform(0.05, 0.95), pure.per(tu), 0, highest)
	d.regress(yu, curve{"m + a*cos(w*t) + b*sin(w*t)", 3, func(b []float64, i int, p []float64) {
		b[0] = 1
		b[2], b[1] = math.Sincos(p[0] * t[i])
	}, axis(0, highest, 0.5/n)})
}

func period(d *draw) {
	d.rugged(50, 300)
	n := float64(d.n)
	tu, yu := d.wave(n)
	t := d.given("t", tu, d.times(d.epoch(), d.rng.IntN(2) == 0))
	d.between("period", d.logUniform(2.3, n/3), tu, 2, math.Inf(1))
	periods := axis(0, math.Pi, 0.5/n)
	for _, node := range periods.nodes {
		node[0] = 2 * math.Pi / node[0]
	}
	periods.steps[0] = 2 / n // near the spacing at the shortest periods; a simplex can grow
	d.regress(yu, curve{"m + a*cos(2*pi*t/period) + b*sin(2*pi*t/period)", 3, func(b []float64, i int, p []float64) {
		b[0] = 1
		b[2], b[1] = math.Sincos(2 * math.Pi * t[i] / p[0])
	}, periods})
}

func twoFrequencies(d *draw) {
	const highest = 2
	d.rugged(50, 80)
	n := float64(d.n)
	tu, yu := d.wave(n)
	t := d.given("t", tu, d.anyTimes())
	d.amplitudes("2", n, yu)
	w := d.uniform(0.2, 1)
	d.between("w", w, pure.per(tu), 0, highest)
	d.between("w2", w+d.uniform(8/n, 0.9), pure.per(tu), 0, highest)
	d.symmetric = true
	d.regress(yu, curve{"m + a*cos(w*t) + b*sin(w*t) + a2*cos(w2*t) + b2*sin(w2*t)", 5, func(b []float64, i int, p []float64) {
		b[0] = 1
		b[2], b[1] = math.Sincos(p[0] * t[i])
		b[4], b[3] = math.Sincos(p[1] * t[i])
	}, axis(0, highest, 1/n).pairs()})
}

func chirp(d *draw) {
	d.rugged(50, 90)
	n := float64(d.n)
	tu, yu := d.wave(n)
	t := d.given("t", tu, d.anyTimes())
	d.between("w", d.uniform(0.2, 1.4), pure.per(tu), 0, 1.5)
	d.between("q", d.uniform(0.05, 0.45)/n, pure.per(tu).per(tu), 0, 0.5/n)
	d.body = "phase = w*t + q*t^2\n"
	d.regress(yu, curve{"m + a*cos(phase) + b*sin(phase)", 3, func(b []float64, i int, p []float64) {
		b[0] = 1
		b[2], b[1] = math.Sincos((p[0] + p[1]*t[i]) * t[i])
	}, axis(0, 1.5, 1/n).times(axis(0, 0.5/n, 1/(n*n)))})
}

func dampedOscillation(d *draw) {
	d.rugged(60, 200)
	n := float64(d.n)
	life := n * d.logUniform(0.15, 0.6)
	tu, yu := d.wave(life / 4)
	t := d.given("t", tu, d.anyTimes())
	d.between("w", d.uniform(0.3, 2.8), pure.per(tu), 0, math.Pi)
	d.positive("decay", 1/life, pure.per(tu))
	d.regress(yu, curve{"m + exp(-decay*t)*(a*cos(w*t) + b*sin(w*t))", 3, func(b []float64, i int, p []float64) {
		sin, cos := math.Sincos(p[0] * t[i])
		left := math.Exp(-p[1] * t[i])
		b[0], b[1], b[2] = 1, left*cos, left*sin
	}, axis(0, math.Pi, 1/n).times(doublings(1/n, 20/n))})
}

// timeDelay is the echo of a known pulse, whose carrier gives a peak at every cycle.
func timeDelay(d *draw) {
	d.rugged(100, 300)
	tu, yu, n := d.unit(), d.unit(), float64(d.n)
	t := d.given("t", tu, d.anyTimes())
	carrier, width := d.uniform(0.7, 2), d.uniform(4, 12)
	d.free("m", 0, yu)
	d.free("gain", d.effect(width*math.SqrtPi/2), yu.span())
	d.free("delay", n*d.uniform(0.15, 0.85), tu)
	d.body = fmt.Sprintf("u = (t - delay)/%v\n", tu.size)
	d.regress(yu, curve{fmt.Sprintf("m + gain*sin(%v*u)*exp(-(u/%v)^2/2)", carrier, width), 2, func(b []float64, i int, p []float64) {
		u := t[i] - p[0]
		b[0], b[1] = 1, math.Sin(carrier*u)*math.Exp(-u*u/(2*width*width))
	}, axis(-2*width, n+2*width, 0.4/carrier)})
}
