// Package verify says what a point is: a maximum, a ridge, a runaway, or none
// that can be shown.
//
// It never moves the point. It measures the curvature on the tangent space of what
// is active (bowl.go), looks for noise (noise.go) and for kinks and edges (rough.go),
// and probes whatever is not a quadratic bowl (probe.go, walk.go, plateau.go). Where float64
// ends the run, it tells a wall from an edge (wall.go) and growth from rounding (growth.go). Each
// step adds evidence, from which decide.go alone gives the status. A higher point
// that it comes across is returned for the search to go on from.
//
// Beside those, spike.go knows a top that rests on a few rows, cycle.go judges frequencies, valley.go
// measures a bent valley, axis.go tests one parameter, and message.go puts a verdict into words.
package verify

import (
	"cmp"
	"math"
	"slices"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/local"
)

// A Verifier judges the points of one objective.
type Verifier struct {
	Units Units
	// LeastSpread is that of the data's least varied column, or +Inf.
	LeastSpread float64
	// ExtremeData says that some column's squares nearly overflow or underflow.
	ExtremeData bool
	// Direct says that no solver was named, so that a direct search may finish.
	Direct bool
	// ManyParams says that testing every parameter for a kink would be slow.
	ManyParams bool
	// Steps, if set, returns the parameters in which a point is known to lie on the highest
	// of the level steps about it. They are held.
	Steps func(*local.Point) []int
	// Cycles are the frequencies. Where times are far from 0, the other parameters wind
	// round one of these, and only its own profile shows the top.
	Cycles []int
}

// Units is an objective as a sum.
type Units interface {
	// Rows returns the number of units, or a guess if the objective has none.
	Rows() int
	// Terms returns each unit's negative log-likelihood at x, or nil.
	Terms(x []float64) []float64
	Weight(unit int) float64
	// Select returns the sum over some units, their weights multiplied by factors.
	Select(units []int, factors []float64) *local.Problem
}

// An examination gathers the evidence at one point.
type examination struct {
	*Verifier
	*Verdict
	// trusted says that the same maximum has been verified on a subsample.
	trusted bool
	// searched says that a direct search has failed to improve the point.
	searched bool
}

func (vf *Verifier) examine(p *local.Point) *examination {
	p = p.Clone()
	e := &examination{Verifier: vf, Verdict: &Verdict{evidence: evidence{extremeData: vf.ExtremeData, ownNoise: p.Noisy()}, Point: p, Smooth: p}}
	if vf.Steps != nil {
		if steps := vf.Steps(p); len(steps) > 0 {
			e.Point, e.Smooth, e.rough = p.Released(), p.Hold(steps...), steps
		}
	}
	return e
}

// Judge returns the verdict on p.
func (vf *Verifier) Judge(p *local.Point) *Verdict {
	e := vf.examine(p)
	if e.followCycles() {
		return e.Verdict
	}
	return e.gather()
}

// JudgeAgain is Judge for a maximum that has been verified on a subsample.
func (vf *Verifier) JudgeAgain(p *local.Point) *Verdict {
	e := vf.examine(p)
	e.trusted = true
	return e.gather()
}

// JudgeSearched is Judge for a point at which a direct search has come to rest.
func (vf *Verifier) JudgeSearched(p *local.Point) *Verdict {
	e := vf.examine(p)
	e.Smooth.MeasureNoise()
	if e.findNoise() {
		return e.Verdict
	}
	rough, pole := roughParams(e.Smooth, e.Smooth.Free())
	switch {
	case len(rough) > 0 && e.findRoundingNoise():
	case pole:
		e.rough, e.unbounded = rough, true
	case len(rough) == 0: // it has left the kinks behind
		e.propose(e.Smooth)
	default:
		e.searched, e.probes = true, levelLines(e.Smooth)
		e.hold(rough)
		e.gather()
	}
	return e.Verdict
}

// gather examines the smooth parameters, holding each that turns out not to be.
func (e *examination) gather() *Verdict {
	for {
		weak, settled := e.testBowl()
		if settled {
			return e.Verdict
		}
		if e.Smooth.MeasureNoise() { // the measurements assumed less
			e.Smooth.State = local.Unmeasured
			continue
		}
		if e.bridgeJumps() || e.findNoise() {
			return e.Verdict
		}
		among := e.Smooth.Free()
		if e.stationary && e.ManyParams {
			among = carriers(e.Smooth, weak)
		}
		rough, pole := roughParams(e.Smooth, among)
		if len(rough) == 0 {
			e.followWeak(weak)
			return e.Verdict
		}
		if e.findRoundingNoise() {
			return e.Verdict
		}
		if pole || !e.searched && e.searchRough() {
			e.rough, e.unbounded = append(e.rough, rough...), pole
			return e.Verdict
		}
		e.hold(rough)
	}
}

// testBowl measures the point. It reports whether that settles the verdict, and
// otherwise returns the directions in which the top is no quadratic bowl.
func (e *examination) testBowl() (weak []local.Direction, settled bool) {
	p := e.Smooth
	if !e.measure() {
		return nil, true
	}
	e.stationary = (p.State == local.Stationary || p.State == local.Unresolved) && !p.Saddle()
	steady := p.Drift() < local.ExactDrift
	if e.stationary && e.trusted && steady && !p.Weak() {
		return nil, true
	}
	weak = misfits(p)
	e.dataLost = len(weak) > 0 && swallowsData(p, e.LeastSpread)
	if len(weak) == 0 && e.stationary && !e.trusted {
		weak = doubtful(p)
	}
	return weak, e.stationary && len(weak) == 0 && (steady || p.Exact == calculus.Hessian)
}

// measure takes the curvature at the point, and reports whether it means anything: it does not
// on a spike, or in too much noise.
func (e *examination) measure() bool {
	p := e.Smooth
	if p.Noise() > mostNoise { // which may have been measured far from here
		p.MeasureNoise()
		p.State = local.Unmeasured
	}
	p.Measure(Fine)
	e.unbounded = !e.trusted && collapsed(p, e.Units.Rows()) && !e.findRoundingNoise()
	e.noisy = e.noisy || !e.unbounded && (p.Noise() > mostNoise || floorIsRounding(p))
	return !e.unbounded && !e.noisy
}

// followWeak examines a point that is smooth, but is no bowl or is short of the top.
func (e *examination) followWeak(weak []local.Direction) {
	p := e.Smooth
	// A solver that stops well short has usually been held up by kinks nearby.
	if !e.stationary && p.Distance() > 1 && e.searchDirectly(stillGaining) {
		return
	}
	if !e.stationary && len(weak) == 0 && p.Distance() < nearlyStationary { // the solver has only to finish
		e.propose(p)
		return
	}
	e.probe(weak)
	if !e.stationary && !(p.Distance() < nearlyStationary) && len(e.farSides()) == 0 {
		e.followSlope(weak)
	}
	if e.shape() == NotConverged && e.Better == nil {
		e.searchDirectly(LeastGain)
	}
}

// followSlope probes the steepest direction. The weak ones are held, since a ridge
// would set the length of its steps.
func (e *examination) followSlope(weak []local.Direction) {
	p := e.Smooth
	held, _ := pivot(p, weak)
	if len(held) > 0 {
		p = p.Hold(held...)
		p.Measure(Fine)
	}
	if len(p.Directions()) == 0 {
		return
	}
	steepest := slices.MaxFunc(p.Directions(), func(a, b local.Direction) int {
		return cmp.Compare(math.Abs(a.Slope), math.Abs(b.Slope))
	})
	if pivots, steps := pivot(p, []local.Direction{steepest}); len(pivots) > 0 {
		e.follow(append(held, pivots...), steps[0])
	}
}

// searchDirectly reports whether a direct search, if the solver may use one,
// gains more than least.
func (e *examination) searchDirectly(least float64) bool {
	if !e.Direct {
		return false
	}
	q := e.Smooth.Clone()
	local.Direct(q, Fine)
	if q.F < e.Smooth.F-max(least, noiseFactor*e.Smooth.Noise()) {
		e.propose(q)
	}
	return e.Better != nil
}

// propose records a point that the search should go on from.
func (e *examination) propose(p *local.Point) { e.improvable, e.Better = true, p }
