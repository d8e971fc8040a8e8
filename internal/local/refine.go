package local

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/calculus"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Refine returns the minimum of pr near p, which is a measured minimum of the same
// sum on a random part of its terms, in as few passes as can be. Pr's curvature
// is about ratio times p's. It also returns the value of pr at p.
//
// It steps by p's Hessian, which costs no pass, and measures pr's own only once,
// close to the minimum. Where that will not do, it takes Newton's steps. The result is
// Stationary only if the last Hessian bears out the one before, and the last step gains
// what it predicts. Otherwise it is a point to go on from.
func (p *Point) Refine(pr *Problem, ratio float64, goal Goal) (q *Point, before float64) {
	plain := p.model != nil && len(p.free) > 0 && len(p.model.active) == 0 && len(pr.Space.Constraints) == 0 && !p.Weak()
	if !plain || p.Stretch() > maxExactStretch/chordMargin {
		q = p.On(pr, ratio)
		before = q.F
		q.closeIn(goal)
		return q, before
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
		m := q.reduce(new(model), nil)
		if len(m.active) == 0 && slices.Min(m.curvature) >= 0.5 {
			q.lastStep(m, m.axes.Drift(q.basis, slices.Repeat([]float64{1}, len(q.free)), m.floor))
		}
	}
	q.closeIn(goal)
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

// closeIn takes Newton's steps, with exact Hessians, until the last can be taken without one.
func (p *Point) closeIn(goal Goal) {
	for range closingRounds {
		if p.State == Stationary || !p.Possible() || len(p.free) == 0 || !p.exact() || !p.closeInOnce(goal) {
			return
		}
	}
}

// closeInOnce reports whether it came near a minimum that no bound or inequality holds.
func (p *Point) closeInOnce(goal Goal) bool {
	near := Goal{Decrement: chordReach * chordReach, Iterations: closingSteps, Warm: true}
	if p.known == calculus.Hessian { // two Hessians must be compared, so it takes a step
		near.Decrement = min(near.Decrement, p.reduce(new(model), nil).decrement/2)
	}
	height, gain := p.F, 0.0
	near.Watch = func(x []float64, f float64) bool {
		height, gain = f, height-f
		return goal.Watch == nil || goal.Watch(x, f)
	}
	arrived := Newton(p, near) == nil && p.State == Stationary && gain > 0 && p.known == calculus.Hessian
	p.State = Moving
	m := p.model
	if !arrived || len(m.curvature) == 0 || p.Weak() || slices.ContainsFunc(m.active, func(i int) bool { return !m.faces[i].equality }) {
		return false
	}
	p.lastStep(m, m.drift/min(1, math.Sqrt(2*gain)))
	return true
}

// lastStep takes Newton's step by the point's model, and keeps its Hessian for the new
// point if that cannot have changed much. It changes by less than drift over a unit step.
func (p *Point) lastStep(m *model, drift float64) {
	distance := math.Sqrt(m.decrement)
	if !(drift <= chordDrift && distance*drift <= staleHessian) {
		return
	}
	next := p.Clone()
	next.model = m
	step, _ := p.within(m, math.Inf(1), 0)
	step = slices.Clone(step)
	x, taken := next.trial(step)
	if x == nil || floats.Distance(taken, step, 2) > negligible*distance {
		return
	}
	next.visit(x, nil)
	// What is unexplained is noise, which must be too small to have upset differences.
	slack := 2*noiseMargin*p.Noise() + drift*m.decrement*distance + differencedDrift*p.Step()*p.Step()/clearOfNoise
	if !(math.Abs(p.F-next.F-m.decrement/2) < slack) {
		return
	}
	left, k := drift*m.decrement, len(p.free)
	next.jet = &calculus.Jet{Grad: make([]float64, k), Hess: p.jet.Hess}
	if len(m.active) > 0 { // the slope that is left gives the multipliers
		grad := mat.NewVecDense(k, next.jet.Grad)
		grad.MulVec(p.jet.Hess, mat.NewVecDense(k, step))
		floats.Add(next.jet.Grad, p.jet.Grad)
		m = next.reduce(new(model), nil)
	}
	m.grad, m.slope, m.full.slope = make([]float64, k), make([]float64, len(m.curvature)), make([]float64, k)
	m.decrement, m.drift = left*left, distance*drift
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
