package local

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/calculus"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A Goal tells a method when to stop.
type Goal struct {
	// Decrement is the value of gᵀH⁻¹g at which to stop. Noise and the
	// parameters' own ulps raise it.
	Decrement float64
	// Polish asks for a last step beyond that, and a Hessian that two
	// evaluations agree on.
	Polish     bool
	Iterations int
	// Warm says that the start is close to the minimum.
	Warm bool
	// Unscaled runs a wrapped method once, in the problem's own units.
	Unscaled bool
	// Watch, if set, sees each iterate, and ends the run by returning false.
	Watch func(x []float64, f float64) bool
}

// A Method moves a possible point downhill. It leaves the point feasible, or
// returns an error.
type Method func(p *Point, goal Goal) error

// A Solver is a public solver that is one of this package's methods.
type Solver interface{ Method() Method }

// Newton is a trust-region Newton method on the tangent space of the active
// constraints. The region is a ball in the previous iteration's whitened basis.
func Newton(p *Point, goal Goal) error { return descend(p, goal, 1) }

// Projection is Newton's method with BFGS updates in place of every Hessian.
func Projection(p *Point, goal Goal) error { return descend(p, goal, never) }

// Smooth is the cheapest route for a smooth function: a Hessian from
// differences costs about as much as half its dimension in gradients, and
// serves that many steps.
func Smooth(p *Point, goal Goal) error {
	if k := len(p.free); p.Exact < calculus.Hessian && k >= 6 {
		return descend(p, goal, k/2)
	}
	return Newton(p, goal)
}

const never = math.MaxInt

// Measure builds the model at the point, which it does not move.
func (p *Point) Measure(goal Goal) {
	if p.State == Unmeasured && p.Possible() {
		goal.Iterations, goal.Watch = 0, nil
		(&descent{Point: p, goal: goal, period: 1}).run()
	}
}

// A descent is one run of the trust-region iteration.
type descent struct {
	*Point
	goal   Goal
	period int // iterations between Hessians

	radius   float64
	age      int     // updates since the last Hessian
	previous float64 // the decrement before the last step
	gain     float64 // of the last step
	damped   bool    // the last step was short of Newton's
	retakes  int     // measurements made with nothing left to gain
	checked  bool    // the noise has been measured since the last real gain
	recent   []float64
}

func descend(p *Point, goal Goal, period int) error {
	if err := p.Restore(); err != nil || !p.Possible() {
		return err
	}
	(&descent{Point: p, goal: goal, period: period, damped: !goal.Warm}).run()
	return nil
}

func (d *descent) run() {
	if len(d.free) == 0 {
		d.State = Stationary
		return
	}
	d.scale()
	d.wide = false
	leastGrain := math.Inf(1)
	var guess *mat.SymDense
	if d.period == never {
		guess = identity(len(d.free))
	}
	for steps := 0; !d.stopped(); {
		if d.measure(guess); d.stopped() {
			return
		}
		m := d.model
		if m.saddle() {
			d.Concave = min(d.Concave, d.F)
		}
		tolerance := d.tolerance()
		flat := m.decrement <= tolerance && (!m.saddle() || d.goal.Iterations == 0)
		grain, _ := d.Grain()
		leastGrain = min(leastGrain, grain)
		if grain > unresolvedGrain && grain > 1e6*leastGrain || d.furthestLog() > lastLog {
			d.State = Unresolved
			return
		}
		canMove := steps < d.goal.Iterations
		if flat && d.trusted(canMove) || !canMove && !flat && d.settled() {
			d.finish(flat, Moving)
			return
		}
		if flat || !canMove {
			if d.retakes++; d.retakes > maxRetakes {
				d.finish(flat, Moving)
				return
			}
			d.doubt()
		}
		before, moved := d.Clone(), false
		d.previous = m.decrement
		if canMove {
			steps++
			moved = d.step(flat)
		}
		if moved {
			d.Iterations++
			if d.goal.Watch != nil && !d.goal.Watch(d.X, d.F) {
				return
			}
		}
		if canMove && !flat && (!moved || d.crawling(tolerance)) && !d.retry() {
			if moved {
				d.measure(nil)
			}
			d.finish(d.model.decrement <= d.tolerance(), Stalled)
			return
		}
		if !d.stopped() {
			guess = d.turn(before, moved)
		}
	}
}

func identity(k int) *mat.SymDense {
	return mat.NewSymDense(k, calculus.Identity(k).RawMatrix().Data)
}

// measure builds the model, with guess for the objective's Hessian unless it
// is nil.
func (d *descent) measure(guess *mat.SymDense) {
	if d.age++; guess == nil {
		d.derive(calculus.Hessian, d.gain > 1 || !d.goal.Polish && !d.damped)
		d.age = 0
		d.model = d.reduce()
		return
	}
	d.derive(calculus.Gradient, false)
	jet := d.jet
	d.jet.Hess = guess
	d.model = d.reduce()
	d.jet = jet
}

// tolerance is the goal's decrement, or what noise and ulps allow.
func (d *descent) tolerance() float64 {
	grain, _ := d.Grain()
	k, noise := float64(len(d.free)), d.Noise()
	tolerance := d.goal.Decrement
	if d.period == never {
		tolerance /= 100 // the decrement is only an estimate
	}
	if h := d.Step(); d.Exact == calculus.Value {
		tolerance = max(tolerance, 2*k*(noise/h)*(noise/h))
	}
	return max(tolerance, min(maxTolerance, max(4*noise, k*grain*grain)))
}

// settled reports whether the basis suited the last Hessian.
func (d *descent) settled() bool {
	within := 4.0
	if d.exact() {
		within = 100
	}
	for _, l := range d.model.lengths(1e3, 1e3) {
		if l > within || l < 1/within {
			return false
		}
	}
	return true
}

func (d *descent) exact() bool {
	return d.Exact == calculus.Hessian && d.Stretch() < maxExactStretch
}

// trusted reports whether a small decrement can be believed, and is small enough.
func (d *descent) trusted(canMove bool) bool {
	m := d.model
	switch {
	case d.period == never:
		return d.retakes > 0 || d.age > len(d.free)
	case d.age > 0 && d.goal.Polish || !d.settled():
		return false
	case !d.goal.Polish:
		return true
	case canMove && d.retakes == 0 && m.decrement > polished && d.Exact > calculus.Value:
		return false
	case d.exact():
		// The Hessian is as far off as it drifts over the distance that is left.
		left := math.Sqrt(m.decrement / d.previous)
		return !canMove || m.drift < ExactDrift && !(m.drift*left > 1e-5) || d.retakes > 0 && !(left < 0.3)
	}
	return m.drift < differencedDrift
}

// doubt tries one more remedy for differenced Hessians that disagree.
func (d *descent) doubt() {
	if !d.goal.Polish || d.exact() || d.retakes < 2 || !d.settled() {
		return
	}
	if !d.checked {
		if d.checked = true; d.MeasureNoise() {
			return
		}
	}
	d.careful = d.Noise() < 1e-6
}

// retry reports whether a stall may have come from something that can be
// mended: a stale Hessian, a poor basis or unsuspected noise.
func (d *descent) retry() bool {
	d.recent = nil
	switch {
	case d.age > 0 && d.period != never:
		d.age = d.period
	case d.checked:
		return false
	default:
		d.checked = true
		noisy := d.MeasureNoise()
		d.careful = d.goal.Polish && !noisy && d.Exact == calculus.Value
		if !noisy && !d.careful && d.settled() && d.period != never {
			return false
		}
		if d.period != never {
			d.age = d.period
		}
	}
	d.radius = 0
	return true
}

// crawling reports whether the last several steps together gained next to
// nothing, as steps do that zigzag along a kink or an edge.
func (d *descent) crawling(tolerance float64) bool {
	d.recent = append(d.recent, d.F)
	n := len(d.recent)
	return n > crawlSteps && d.recent[n-1-crawlSteps]-d.F < max(tolerance, crawlShare*min(1, d.model.decrement))
}

// finish records the state of a measured point.
func (d *descent) finish(flat bool, otherwise State) {
	d.State = otherwise
	if flat {
		d.State = Stationary
	}
	if d.State == Moving {
		return
	}
	if grain, _ := d.Grain(); grain > stalledGrain || !flat && d.furthestLog() > extremeLog {
		d.State = Unresolved
	}
	if d.age > 0 && d.State != Unresolved {
		d.State = Unmeasured // the model was a guess
	}
}

// turn whitens the basis by the model that before had. It returns the Hessian
// to guess at the new point, or nil to measure one.
func (d *descent) turn(before *Point, moved bool) *mat.SymDense {
	m := before.model
	growth := 30.0
	if d.exact() {
		growth = 1e3
	}
	if moved && d.damped {
		growth = 2
	}
	lengths := m.full.lengths(growth, 10*math.Sqrt(max(1, d.gain)))
	step := before.stepTo(d.X)
	if !moved {
		d.known = calculus.Value
	}
	d.prior = nil
	if d.whiten(&m.full, lengths); d.age == 0 {
		d.prior = mat.NewSymDense(len(lengths), nil)
		for i, l := range lengths {
			d.prior.SetSym(i, i, m.full.curvature[i]*l*l)
		}
	}
	if moved { // the radius follows the step into the new basis
		d.radius *= calculus.Length(d.Point.stepFrom(before.X)) / calculus.Length(step)
	}
	guessing := d.age+1 < d.period && moved && (m.decrement > 1e-3 || !d.goal.Polish)
	if d.period != never && !guessing {
		return nil
	}
	return d.update(before, moved)
}

// stepTo returns the step from the point to x, in basis coordinates.
func (p *Point) stepTo(x []float64) []float64 {
	z := make([]float64, len(p.free))
	for c, j := range p.free {
		d := p.Space.Domains[j]
		floats.AddScaled(z, d.ToFree(x[j])-d.ToFree(p.X[j]), p.dual.RawRowView(c))
	}
	return z
}

func (p *Point) stepFrom(x []float64) []float64 {
	z := p.stepTo(x)
	floats.Scale(-1, z)
	return z
}

// update returns the BFGS update, for the step from before, of the metric that
// the basis whitens. Powell's damping keeps it positive definite.
func (d *descent) update(before *Point, moved bool) *mat.SymDense {
	k := len(d.free)
	d.derive(calculus.Gradient, false)
	var free, old mat.VecDense // the last gradient, in free coordinates and in the new basis
	free.MulVec(before.dual, mat.NewVecDense(k, before.jet.Grad))
	old.MulVec(d.basis, &free)
	s, y := d.stepFrom(before.X), floats.SubTo(make([]float64, k), d.jet.Grad, old.RawVector().Data)
	h := identity(k)
	ss, sy := floats.Dot(s, s), floats.Dot(s, y)
	if !moved || !(ss > 0) || !calculus.Finite(y) {
		return h
	}
	if sy < 0.1*ss {
		share := 0.9 * ss / (ss - sy)
		floats.Scale(share, y)
		floats.AddScaled(y, 1-share, s)
		sy = 0.1 * ss
	}
	h.SymRankOne(h, -1/ss, mat.NewVecDense(k, s))
	h.SymRankOne(h, 1/sy, mat.NewVecDense(k, y))
	return h
}

func (m *model) binds(face int) bool { return slices.Contains(m.binding, face) }

// furthestLog returns the largest magnitude of a log or logit coordinate.
func (p *Point) furthestLog() float64 {
	furthest := 0.0
	for _, j := range p.free {
		if d := p.Space.Domains[j]; d.Transformed() {
			furthest = max(furthest, math.Abs(d.ToFree(p.X[j])))
		}
	}
	return furthest
}
