package local

import (
	"math"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/metric"
	"gonum.org/v1/gonum/floats"
)

// A descent is one run of the trust-region iteration.
type descent struct {
	*Point
	goal   Goal
	period int // iterations between Hessians

	radius     float64
	age        int       // updates since the last Hessian
	inRow      int       // Hessians since the last update
	assumed    bool      // the model rests on the first basis, and on no Hessian
	previous   float64   // the decrement before the last step
	gain       float64   // of the last step
	damped     bool      // the last step was short of Newton's
	remeasured int       // measurements made with nothing left to gain
	checked    bool      // the noise has been measured since the last real gain
	recent     []float64 // the values after the last steps
	steps      int
	leastGrain float64
	inherited  lastHessian // came with the first basis, and is compared with the first that is measured

	// The descent builds in these again and again. It leaves the point those
	// that are in use when it ends.
	own      *model
	jets     [2]*calculus.Jet
	bases    [2]metric.Metric
	diagonal []float64
}

// spareJet returns a jet that the point is not using.
func (d *descent) spareJet() *calculus.Jet {
	if d.jets[0] == d.jet {
		d.jets[0], d.jets[1] = d.jets[1], d.jets[0]
	}
	if d.jets[0] == nil {
		d.jets[0] = new(calculus.Jet)
	}
	return d.jets[0]
}

func descend(p *Point, goal Goal, period int) error {
	if err := p.Restore(); err != nil || !p.Possible() {
		return err
	}
	(&descent{Point: p, goal: goal, period: period, damped: !goal.Warm}).run()
	return nil
}

func (d *descent) run() {
	k := len(d.free)
	if k == 0 {
		d.State = Stationary
		return
	}
	d.scale()
	d.surveyNoise()
	d.wide, d.leastGrain, d.own = false, math.Inf(1), new(model)
	var guess metric.Curvature
	d.assumed = d.period == never || d.period > 1 && d.goal.Whitened && !d.noisy
	if d.assumed {
		d.inherited = d.last
		guess = metric.Secant(make([]float64, k), make([]float64, k))
	}
	for !d.stopped() {
		d.measure(guess)
		if d.stopped() {
			return
		}
		tolerance := d.tolerance()
		flat := d.model.decrement <= tolerance && (!d.Saddle() || d.goal.Iterations == 0)
		if d.finished(flat) {
			return
		}
		from, slope := d.X, d.jet.Grad
		moved, goOn := d.advance(flat, tolerance)
		if !goOn || d.stopped() {
			return
		}
		guess = d.turn(from, slope, moved)
		if moved && d.gain > max(1, clearOfNoise*d.Noise()) { // the noise may differ here
			d.surveyNoise()
		}
	}
}

// finished reports whether the descent ends at the point just measured, and if so
// sets its state. flat says that no step would gain.
func (d *descent) finished(flat bool) bool {
	if d.Saddle() {
		d.LowestConcaveF = min(d.LowestConcaveF, d.F)
	}
	grain := d.ulps(1)
	d.leastGrain = min(d.leastGrain, grain)
	if grain > unresolvedGrain && grain > grainGrowth*d.leastGrain || d.furthestLog() > lastLog {
		d.State = Unresolved
		return true
	}
	canMove := d.steps < d.goal.Iterations
	if canMove && !flat {
		return false
	}
	if d.remeasured >= maxMeasurements || flat && d.trusted(canMove) || !flat && d.settled() {
		d.finish(flat, Moving)
		return true
	}
	d.remeasured++
	d.reconcile()
	return false
}

// advance takes a step if the goal allows one, and reports whether the point
// moved and whether the descent is to go on.
func (d *descent) advance(flat bool, tolerance float64) (moved, goOn bool) {
	d.previous = d.model.decrement
	if d.steps >= d.goal.Iterations {
		return false, true
	}
	d.steps++
	moved = d.step(flat)
	if moved {
		d.Iterations++
		if d.goal.Watch != nil && !d.goal.Watch(d.X, d.F) {
			return true, false
		}
	}
	if flat || moved && !d.crawling(tolerance) || d.retry() {
		return moved, true
	}
	if moved {
		d.measure(nil)
	}
	d.finish(d.model.decrement <= d.tolerance(), Stalled)
	return moved, false
}

// measure builds the model, with guess for the objective's Hessian unless it
// is nil.
func (d *descent) measure(guess metric.Curvature) {
	if guess == nil {
		if d.assumed {
			d.last = d.inherited
		}
		d.derive(d.spareJet(), calculus.Hessian, d.coarseWillDo())
		d.age, d.assumed = 0, false
		d.inRow++
	} else {
		d.age++
		d.inRow = 0
		d.derive(d.spareJet(), calculus.Gradient, d.farFromEnd())
	}
	d.model = d.reduce(d.own, guess)
}

// coarseWillDo reports whether the next Hessian may have fewer digits. Gradients lose so few
// that even a polished point tries such Hessians first. From values, one that sets quasi-Newton steps going may.
func (d *descent) coarseWillDo() bool {
	if d.byGradients() {
		return d.gain > 1 || !d.goal.Polish || d.goal.Iterations > 0 && (d.inRow == 0 || d.inRow == 1 && d.costlyHessian())
	}
	seed := d.period > 1 && d.steps == 0 && d.remeasured == 0
	return d.gain > 1 || !d.goal.Polish && (!d.damped || seed)
}

// farFromEnd reports whether the slope is so large that a coarse one will do. BFGS
// alone is also used along kinks, which only a central difference sees across.
func (d *descent) farFromEnd() bool { return d.period != never && d.gain > realGain }

// tolerance is the goal's decrement, or what noise and ulps allow.
func (d *descent) tolerance() float64 {
	k, noise, grain := float64(len(d.free)), d.Noise(), d.ulps(1)
	tolerance := d.goal.Decrement
	if d.period == never {
		tolerance *= negligible // the decrement is only an estimate
	} else if d.assumed {
		tolerance /= chordMargin
	}
	if h := d.Step(); d.Exact == calculus.Value {
		tolerance = max(tolerance, 2*k*(noise/h)*(noise/h))
	}
	return max(tolerance, min(maxTolerance, max(noiseMargin*noise, k*grain*grain)))
}

// settled reports whether the basis suited the last Hessian.
func (d *descent) settled() bool {
	within := differencedMismatch
	if d.exact() {
		within = exactMismatch
	}
	for _, l := range d.lengths(&d.model.spectrum, exactGrowth, exactGrowth) {
		if l > within || l < 1/within {
			return false
		}
	}
	return true
}

// trusted reports whether a small decrement can be believed, and is small enough.
func (d *descent) trusted(canMove bool) bool {
	m := d.model
	switch {
	case d.period == never:
		return d.remeasured > 0 || d.age > len(d.free)
	case d.age > 0 && d.goal.Polish || !d.settled():
		return false
	case !d.goal.Polish:
		return true
	case canMove && d.remeasured == 0 && m.decrement > polished && d.Exact > calculus.Value:
		return false
	case d.exact():
		// The Hessian is as far off as it drifts over the distance that is left.
		left := math.Sqrt(m.decrement / d.previous)
		return !canMove || m.drift < ExactDrift && !(m.drift*left > finalDrift) || d.remeasured > 0 && !(left < slowApproach)
	}
	return m.drift < differencedDrift+d.curvatureNoise()
}

// reconcile tries one more remedy for differenced Hessians that disagree.
func (d *descent) reconcile() {
	if !d.goal.Polish || d.exact() || d.remeasured < 2 || !d.settled() {
		return
	}
	if d.period > 1 && d.inRow < 2 { // quasi-Newton steps came before, so none have disagreed yet
		return
	}
	if !d.checked {
		d.checked = true
		if d.MeasureNoise() {
			return
		}
	}
	d.extrapolated = d.Noise() < quietNoise
}

// retry reports whether a stall may have come from something that can be
// mended: a stale Hessian, a poor basis or unsuspected noise.
func (d *descent) retry() bool {
	d.recent = d.recent[:0]
	switch {
	case d.age > 0 && d.period != never:
	case d.checked:
		return false
	default:
		d.checked = true
		noisy := d.MeasureNoise()
		d.extrapolated = d.goal.Polish && !noisy && d.Exact == calculus.Value
		if !noisy && !d.extrapolated && d.settled() && d.period != never {
			return false
		}
	}
	if d.period != never {
		d.age = d.period // so that the next Hessian is measured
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
	if d.ulps(1) > stalledGrain || !flat && d.furthestLog() > extremeLog {
		d.State = Unresolved
	}
	if d.age > 0 && d.State != Unresolved {
		d.State = Unmeasured // the model was a guess
	}
}

// turn whitens the basis by the model, which was measured at from with the given
// slope. It returns the Hessian to guess at the new point, or nil to measure one.
func (d *descent) turn(from, slope []float64, moved bool) metric.Curvature {
	growth := differencedGrowth
	switch {
	case moved && d.damped:
		growth = dampedGrowth
	case d.exact():
		growth = exactGrowth
	}
	guessing := d.period == never || moved && d.worthGuessing()
	grad := d.workspace().step[:len(slope)] // in free coordinates, which outlast the basis
	d.basis.SolveT(grad, slope)
	length := calculus.Length(d.between(from, d.X))
	if !moved {
		d.known = calculus.Value
	}
	d.rebase(d.lengths(&d.model.full, growth, steepSlope*math.Sqrt(max(1, d.gain))))
	if moved { // the radius follows the step into the new basis
		d.radius *= calculus.Length(d.between(from, d.X)) / length
	}
	if !guessing {
		return nil
	}
	d.derive(d.spareJet(), calculus.Gradient, d.farFromEnd())
	change := d.workspace().row[:len(grad)]
	d.basis.ApplyT(change, grad)
	return metric.Secant(d.between(from, d.X), floats.SubTo(change, d.jet.Grad, change))
}

// worthGuessing reports whether the next model may do without a Hessian. A polished point
// needs two that agree, and they do only if the first is taken at the end already.
func (d *descent) worthGuessing() bool {
	if d.age+1 >= d.period {
		return false
	}
	return !d.goal.Polish || d.model.decrement > realGain || d.age > 0 && d.model.decrement > d.tolerance()
}

// rebase makes the model's axes the basis, each multiplied by its length, and
// carries over the derivatives and the model's Hessian.
func (d *descent) rebase(lengths []float64) {
	s := &d.model.full
	if d.known > calculus.Value {
		jet := d.spareJet()
		s.axes.Restate(jet, d.jet, d.known)
		jet.Stretch(lengths, d.known)
		d.jet = jet
	}
	d.bases[0], d.bases[1] = s.axes.Whiten(d.bases[1], lengths), d.bases[0]
	d.basis, d.last, d.model = d.bases[0], lastHessian{}, nil
	if d.age == 0 {
		d.diagonal = append(d.diagonal[:0], s.curvature...)
		floats.Mul(d.diagonal, lengths)
		floats.Mul(d.diagonal, lengths)
		d.last = lastHessian{d.basis, d.diagonal}
	}
}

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
