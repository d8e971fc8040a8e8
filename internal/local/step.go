package local

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/calculus"
	"gonum.org/v1/gonum/floats"
)

// within returns the step of at most the given length that minimises the
// model with every curvature made positive, and whether that length held it
// back. Near a saddle it pushes off along the axes that curve down.
func (p *Point) within(m *model, radius, tolerance float64) (step []float64, damped bool) {
	w, r := p.workspace(), len(m.curvature)
	slope, curvature, z := w.du[:r], w.row[:r], w.z[:r]
	for i, c := range m.curvature {
		g := m.slope[i]
		if c < -m.floor[i] && m.decrement < 1 {
			g = math.Copysign(max(math.Abs(g), math.Sqrt(-c)), g)
		}
		if math.Abs(c) <= m.floor[i] && g*g < negligible*tolerance*m.floor[i] {
			g = 0 // do not follow noise along a ridge
		}
		slope[i], curvature[i] = g, max(math.Abs(c), levelCurvature)
	}
	// Newton's method on the secular equation (Moré and Sorensen, 1983).
	for damping, try := 0.0, 0; try < maxSecular; try++ {
		sum := 0.0
		for i := range z {
			z[i] = -slope[i] / (curvature[i] + damping)
			sum += z[i] * z[i] / (curvature[i] + damping)
		}
		length := calculus.Length(z)
		if !(length > radiusSlack*radius) {
			break
		}
		damping += length * length / sum * (length - radius) / radius
		damped = true
	}
	step = calculus.Zeros(w.step, len(p.free))
	if r > 0 {
		m.axes.Combine(step, z)
	}
	return step, damped
}

// trial returns the feasible point nearest to the end of step that stays on the
// binding faces, and the step to it as far as the faces are flat. The point is
// nil if there is none.
func (p *Point) trial(step []float64) (x, taken []float64) {
	m := p.model
	if len(m.faces) == 0 {
		return p.land(p.X, step, nil, nil), step
	}
	faces := slices.Clone(m.faces)
	for _, i := range m.active {
		faces[i].slack, faces[i].equality = 0, m.binds(i)
	}
	taken, weights, ok := nearest(step, faces)
	if !ok {
		return nil, taken
	}
	x = p.land(p.X, taken, faces, weights)
	keep := slices.Clone(m.binding)
	for i, w := range weights {
		if w > 0 && faces[i].constraint < 0 {
			keep = append(keep, i)
		}
	}
	x, ok = p.restore(x, keep, 1, nearTries)
	if !ok {
		return nil, taken
	}
	return x, taken
}

// step takes one trust-region step and reports whether it moved the point. A
// last step, whose gain may be lost in noise, is tried once only.
func (d *descent) step(last bool) bool {
	m, tolerance := d.model, d.tolerance()
	if last {
		d.radius = math.Inf(1)
	} else if !(d.radius > 0) {
		d.radius = wideRadius * max(1, calculus.Length(m.slope))
	}
	shrink := firstShrink
	for try := 0; try < maxRejections && !d.stopped(); try++ {
		step, damped := d.within(m, d.radius, tolerance)
		length := calculus.Length(step)
		if !(length > 0) || math.IsInf(length, 1) {
			return false
		}
		if excess := d.logExcess(step); excess > logSlack {
			d.radius = length / excess
			continue
		}
		var jet *calculus.Jet
		if try == 0 && !d.damped && d.period == 1 { // likely to be accepted, so one pass serves twice
			jet = d.spareJet()
		}
		if moved, worthShorter := d.attempt(step, jet, damped, last); !worthShorter {
			return moved
		}
		d.radius = length / shrink
		if try > 0 {
			shrink = min(2*shrink, maxShrink)
		}
	}
	return false
}

// attempt takes the step if it gains as the model says, or else reports whether a
// shorter one might. jet is as in visit.
func (d *descent) attempt(step []float64, jet *calculus.Jet, damped, last bool) (moved, worthShorter bool) {
	x, taken := d.trial(step)
	if slices.Equal(x, d.X) {
		return false, false
	}
	predicted := -floats.Dot(d.model.grad, taken) - d.model.hess.Along(taken)/2
	if x == nil || !(predicted > 0) {
		return false, true
	}
	next := *d.Point
	next.visit(x, jet)
	gain, noise, slight := d.F-next.F, d.Noise(), negligible*d.tolerance()
	arrived := calculus.Length(taken) < calculus.Length(step)/2                        // on a face that was very near
	hidden := last || arrived || !damped && predicted < clearOfNoise*noiseMargin*noise // noise may hide the gain
	if gain > negligible*predicted || hidden && gain >= -noiseMargin*noise-slight {
		d.accept(&next, step, gain/predicted, damped)
		return true, false
	}
	return false, !last && (arrived || predicted >= max(slight, noise))
}

// accept moves to next. Where the gain beat the model's, as it does down an
// exponential wall, it goes on along the step for as long as that pays.
func (d *descent) accept(next *Point, step []float64, ratio float64, damped bool) {
	gain := d.F - next.F
	for extend := gain > 1 && (ratio > exceededRatio || damped && ratio > metRatio); extend && !d.stopped(); {
		floats.Scale(2, step)
		x, _ := d.trial(step)
		if x == nil || d.logExcess(step) > maxLogOvershoot {
			break
		}
		further := *d.Point
		further.visit(x, nil)
		more := next.F - further.F
		extend = more > 1
		if more > leastExtension {
			*next = further
		}
	}
	d.radius = d.DistanceTo(next.X)
	switch {
	case ratio < poorRatio:
		d.radius /= 2
	case ratio > goodRatio && !damped:
		d.radius *= wideRadius
	case ratio > goodRatio:
		d.radius *= dampedRadius
	}
	d.gain, d.damped = d.F-next.F, damped || ratio < poorRatio
	if d.gain > realGain+d.Noise()/negligible {
		d.checked, d.remeasured = false, 0
		next.extrapolated = false
		if d.gain > 1 {
			next.measuredNoise = 0
		}
	}
	*d.Point = *next
}
