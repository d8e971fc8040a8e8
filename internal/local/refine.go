package local

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/calculus"
	"gonum.org/v1/gonum/floats"
)

// Refine returns the minimum of pr near p, which is a measured minimum of the same
// sum on a random part of its terms, in as few passes as can be. Pr's curvature
// is about ratio times p's. It also returns the value of pr at p.
//
// It steps by p's Hessian, which costs no pass, and measures pr's own only once,
// close to the minimum. The result is Stationary only if that Hessian bears p's
// out and the last step gains what it predicts. Otherwise it is a point to go on from.
func (p *Point) Refine(pr *Problem, ratio float64, goal Goal) (q *Point, before float64) {
	plain := p.model != nil && len(p.free) > 0 && len(p.model.active) == 0 && len(pr.Space.Constraints) == 0 && !p.Weak()
	if !plain || p.Stretch() > maxExactStretch/chordMargin {
		q = p.On(pr, ratio)
		return q, q.F
	}
	q = p.Clone()
	lengths := make([]float64, len(p.free))
	for i, c := range p.model.curvature {
		lengths[i] = 1 / math.Sqrt(c*ratio)
	}
	q.whiten(p.model.axes, lengths)
	q.Problem = pr
	q.measuredNoise *= ratio
	before = q.chords(goal)
	if q.known == calculus.Hessian {
		q.lastStep()
	}
	return q, before
}

// chords takes Newton's steps with the identity for a Hessian while they shrink
// fast, and then measures the true one. It returns the value at the start.
func (p *Point) chords(goal Goal) (before float64) {
	p.slopeAt(p.X)
	before, previous := p.F, math.Inf(1)
	for p.known == calculus.Gradient && !p.stopped() {
		length := calculus.Length(p.jet.Grad)
		shrink := length / previous
		if math.IsInf(previous, 1) {
			shrink = chordShrink * math.Sqrt(float64(len(p.free)))
		} else if !(shrink < 0.5) {
			break
		}
		// A second Hessian by differences would cost far more than one more step.
		last := length*shrink < chordReach && (p.Exact == calculus.Hessian || length*shrink < chordReach/4)
		if !p.chord(last) {
			break
		}
		previous = length
		p.Iterations++
		if goal.Watch != nil {
			goal.Watch(p.X, p.F)
		}
		if last {
			p.derive(new(calculus.Jet), calculus.Hessian, false)
			break
		}
	}
	return before
}

// chord takes Newton's step with the identity for a Hessian, and reports whether
// that was no higher. At the new point it takes the gradient or, if last, the Hessian.
func (p *Point) chord(last bool) bool {
	step := floats.ScaleTo(p.workspace().step[:len(p.free)], -1, p.jet.Grad)
	next, x := *p, p.shift(make([]float64, len(p.X)), p.X, step, p.basis)
	if last {
		next.visit(x, new(calculus.Jet))
	} else {
		next.slopeAt(x)
	}
	if !(next.F <= p.F+noiseMargin*p.Noise()) {
		return false
	}
	*p = next
	return true
}

// slopeAt moves the point to x and takes the gradient there. Since the curvature
// is known to be near 1, differences need only one side.
func (p *Point) slopeAt(x []float64) {
	jet := new(calculus.Jet)
	p.evalAlong(p.eval, jet, x, p.basis, min(p.Exact, calculus.Gradient))
	p.X, p.F, p.noise, p.jet, p.known, p.State = x, jet.F, jet.Noise, jet, calculus.Value, Unmeasured
	if p.Exact == calculus.Value && p.Possible() {
		h, z := p.Step(), make([]float64, len(p.free))
		for i := range z {
			z[i] = h
			ahead := p.Value(p.shift(p.workspace().x, x, z, p.basis))
			jet.Grad, z[i] = append(jet.Grad, (ahead-p.F)/h-h/2), 0
		}
	}
	if p.Possible() && calculus.Finite(jet.Grad) {
		p.known = calculus.Gradient
	}
}

// lastStep takes Newton's step from a point whose Hessian is near the identity,
// and keeps that Hessian for the new point if it cannot have changed much.
func (p *Point) lastStep() {
	m := p.reduce(new(model), nil)
	if len(m.active) > 0 {
		return
	}
	distance, drift := math.Sqrt(m.decrement), m.axes.Drift(p.basis, slices.Repeat([]float64{1}, len(p.free)), m.floor)
	if slices.Min(m.curvature) < 0.5 || drift > chordDrift || distance*drift > staleHessian {
		return
	}
	step, _ := p.within(m, math.Inf(1), 0)
	next := p.Clone()
	next.visit(p.shift(make([]float64, len(p.X)), p.X, step, p.basis), nil)
	// What is unexplained is noise, which must be too small to have upset differences.
	slack := 2*noiseMargin*p.Noise() + drift*m.decrement*distance + differencedDrift*p.Step()*p.Step()/clearOfNoise
	if !(math.Abs(p.F-next.F-m.decrement/2) < slack) {
		return
	}
	left := drift * m.decrement
	m.grad, m.slope = make([]float64, len(p.free)), make([]float64, len(p.free))
	m.full.slope, m.decrement, m.drift = m.slope, left*left, distance*drift
	next.jet = &calculus.Jet{Grad: m.grad, Hess: p.jet.Hess}
	next.known, next.model, next.State = calculus.Hessian, m, Stationary
	next.Iterations++
	*p = *next
}

// Nearby is [Smooth] for a point whose basis was whitened close by. With many
// parameters it first tries steps that take no Hessian, and if those reach the
// minimum the point is Stationary but has no model.
func Nearby(p *Point, goal Goal) error {
	if len(p.free) < leastChorded || p.basis == nil || p.Exact == calculus.Value || len(p.Space.Constraints) > 0 {
		return Smooth(p, goal)
	}
	q, previous := *p, math.Inf(1)
	q.slopeAt(p.X)
	for q.known == calculus.Gradient {
		*p = q
		length := calculus.Length(q.jet.Grad)
		if length*length < max(goal.Decrement/chordMargin, q.Noise()) {
			p.State, p.model = Stationary, nil
			return nil
		}
		if length > previous/2 || !q.chord(false) {
			break
		}
		previous = length
	}
	return Smooth(p, goal)
}
