package numeric

import (
	"math"

	"github.com/mle/mle/special"
)

// A powerLaw stands for a function where float64 cannot follow it: most of
// (1-u)^-0.99 lies within an ulp of 1. Depth is the log of the distance from
// origin, counted from start toward end, and the mass per unit of depth is
//
//	exp(logDensity - rate*depth) * (1 + tilt*exp(-depth)).
//
// The tilt is the first term of any smooth factor.
type powerLaw struct {
	origin, start, end     float64
	logDensity, rate, tilt float64
	doubt                  float64 // the relative error of the mass beyond start
	nodes                  [3]float64
}

// fitPowerLaw fits a law to the first sample and two further in, and checks it
// against a fourth. It reports whether the law has a finite integral.
func fitPowerLaw(samples []sample, origin, end float64) (p panel, ok bool) {
	const (
		spacing  = 2    // in depth, at least
		maxTilt  = 1e-3 // beyond which the function is no power law
		minRate  = 1e-9 // below which rounding could hide divergence
		maxDoubt = 1e6
	)
	l := &powerLaw{origin: origin, start: samples[0].x, end: end}
	var x, depth, density [4]float64
	n := 0
	for i := 0; i < len(samples) && n < len(x); i++ {
		q := samples[i]
		if d := l.depth(q.x); q.x != origin && (n == 0 || d < depth[n-1]-spacing) {
			x[n], depth[n], density[n] = q.x, d, q.y+special.Log(math.Abs(q.x-origin))
			n++
		}
	}
	if n < len(x) {
		return panel{}, false
	}
	// The secants of the log density are -rate plus tilt times those of exp(-depth).
	var slope, shape [3]float64
	for i := range slope {
		step := depth[i] - depth[i+1]
		slope[i] = (density[i] - density[i+1]) / step
		shape[i] = (special.Exp(-depth[i]) - special.Exp(-depth[i+1])) / step
	}
	tilt := (slope[1] - slope[2]) / (shape[1] - shape[2])
	if !(math.Abs(tilt) < maxTilt) {
		tilt = 0
	}
	l.nodes, l.tilt, l.logDensity, l.rate = [3]float64(x[:]), tilt, density[0]-tilt, tilt*shape[0]-slope[0]
	drift := math.Abs(tilt*shape[1]-slope[1]-l.rate) - 4*epsilon*math.Abs(samples[0].y)/depth[1]
	l.doubt = drift / l.rate * (1 - 1/(l.rate*depth[1]))
	if !(l.doubt < maxDoubt) {
		l.doubt = maxDoubt
	}
	return l.panel(min(l.start, end), max(l.start, end)), l.rate > minRate
}

func (l *powerLaw) depth(x float64) float64 {
	d := special.Log(math.Abs(x-l.origin)) - special.Log(math.Abs(l.start-l.origin))
	if l.end == l.origin {
		return -d
	}
	return d
}

// logValue returns the log of the function at x, leaving out the tilt.
func (l *powerLaw) logValue(x float64) float64 {
	return l.logDensity - l.rate*l.depth(x) - special.Log(math.Abs(x-l.origin))
}

// spans reports whether a to b is wide enough for its depths to measure it.
// A narrower piece is integrated like any other.
func (l *powerLaw) spans(a, b float64) bool {
	return math.Abs(l.depth(a)-l.depth(b)) > 1e-3
}

// panel returns the law's integral from a to b, with the rule on its three
// nodes that is exact for quadratics in depth.
func (l *powerLaw) panel(a, b float64) panel {
	from, to := min(l.depth(a), l.depth(b)), max(l.depth(a), l.depth(b))
	logMass := func(rate float64) float64 { return special.Log1mExp(-rate*(to-from)) - special.Log(rate) }
	p := panel{
		a: a, b: b, origin: l.origin, logMass: logMass(l.rate), law: l, settled: true,
		nodes: l.nodes[:], weights: make([]float64, len(l.nodes)),
	}
	p.logMass += l.logDensity - l.rate*from + special.Log1p(l.tilt*special.Exp(logMass(l.rate+1)-p.logMass-from))
	p.logError = p.logMass + special.Log(l.doubt) + l.doubt*l.rate*from + special.Log1p(l.rate*from)
	mean, variance := from+1/l.rate, 1/(l.rate*l.rate)
	if span := to - from; !math.IsInf(span, 1) {
		cut := span / special.Expm1(l.rate*span)
		mean, variance = mean-cut, variance-cut*(span+cut)
	}
	for i := range l.nodes {
		d, d1, d2 := l.depth(l.nodes[i]), l.depth(l.nodes[(i+1)%3]), l.depth(l.nodes[(i+2)%3])
		p.weights[i] = (variance + (mean-d1)*(mean-d2)) / ((d - d1) * (d - d2))
	}
	return p
}
