package verify

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/local"
	"github.com/mle/mle/internal/profile"
)

// A walk is a profile along a line of the held parameters. Its unit is about a
// standard error, or the most that was measured.
type walk struct {
	profile.Stepper
	origin *local.Point
	best   *local.Point
	// A gap up to level counts as none, and one above drop as a fall.
	level, drop float64
}

// A stop is a station with its gap: its height above the lowest stop before it,
// or +Inf where no minimum was found.
type stop struct {
	profile.Station
	gap float64
}

// newWalk returns the walk from origin. Base is that point with the parameters held.
func newWalk(origin, base *local.Point, held []int, du []float64) *walk {
	level := max(levelGap, noiseFactor*origin.Noise())
	return &walk{Stepper: profile.Stepper{Base: base, Held: held, Tangent: du, Goal: profile.ProbeGoal},
		origin: origin, best: origin, level: level, drop: noiseFactor * level}
}

func (w *walk) start() []stop { return []stop{{Station: profile.Station{Point: w.Base}}} }

func (w *walk) keepIfBest(p *local.Point) {
	if p.F < w.best.F {
		w.best = p
	}
}

func (w *walk) both() probe {
	if local.Smooth(w.Base, profile.ProbeGoal) != nil || !w.Base.Possible() || w.Base.State == local.Unresolved {
		return probe{}
	}
	w.keepIfBest(w.Base)
	legs := [2]*leg{w.out(1), w.out(-1)}
	p := probe{legs[0].side, legs[1].side}
	// How a side drops matters only if the other does not, or if one went some way first.
	plateau := !slices.Equal(p[0].end, w.Base.X) || !slices.Equal(p[1].end, w.Base.X)
	for i, l := range legs {
		other := legs[1-i].outcome
		if l.outcome == falls && l.gain() <= w.drop && other != rises && (other != falls || plateau) && l.abrupt(other == stays) {
			p[i].outcome = stays
		}
		if p[i].outcome == stays && other == stays && l.fallsByFactors() {
			p[i].outcome = falls
		}
	}
	return p
}

// span returns the first and the longest step of a side, and how far it goes:
// to many times the held parameters' size.
func (w *walk) span() (first, stride, last float64) {
	const (
		firstStep, firstLogStep = 0.3, 0.5 // of an error or a size, and in a log
		leastSize               = 1e-14    // of its error
	)
	first, stride, last = firstStep, math.Inf(1), math.Inf(1)
	for _, j := range w.Held {
		d, du := w.origin.Space.Domains[j], math.Abs(w.Tangent[j])
		size := math.Abs(d.ToFree(w.origin.X[j]))
		if d.Transformed() {
			first = min(first, firstLogStep/du)
			stride = min(stride, profile.LogStride/du)
			last = min(last, (profile.LogTravel+size)/du)
			continue
		}
		own := ownErrors / w.origin.Sharpness(j)
		near := own
		if size != 0 { // on a plateau, the error is no guide to where things change
			near = max(size, leastSize*own)
		}
		first = min(first, firstStep*near/du)
		last = min(last, max(realTravel*size, min(realTravel*own, ownErrors*du))/du)
	}
	return first, stride, last
}

// progress returns how far t moves the held parameters, relative to their size.
func (w *walk) progress(t float64) (most float64) {
	for _, j := range w.Held {
		size := math.Abs(w.origin.X[j])
		if w.origin.Space.Domains[j].Transformed() {
			size = 1
		} else if size == 0 {
			size = ownErrors / w.origin.Sharpness(j)
		}
		most = max(most, math.Abs(t*w.Tangent[j])/size)
	}
	return most
}

// at returns the stop at t, given the earlier ones.
func (w *walk) at(stops []stop, t float64) stop {
	var known []profile.Station
	lowest := w.Base.F
	for _, s := range stops {
		if math.IsInf(s.gap, 1) {
			continue
		}
		known = append(known, s.Station)
		if math.Abs(s.T) < math.Abs(t) {
			lowest = min(lowest, s.F)
		}
	}
	s := stop{w.At(known, t), math.Inf(1)}
	if s.Failed {
		return s
	}
	// An unfinished minimisation proves a gain, but not a drop: it may have lost the valley.
	gap, left := s.F-lowest, s.Distance()
	if gap <= w.level || s.State == local.Stationary || noiseFactor*left*left < gap && gap < profile.RivalMargin {
		s.gap = gap
	}
	return s
}

// A leg is one side of a walk.
type leg struct {
	*walk
	side
	sign  float64
	stops []stop

	reached, lowest float64
	// The last step's gain and its rate along the walk, and the highest such rate.
	lastGain, rate, topRate float64
}

func (l *leg) gain() float64 { return l.Base.F - l.lowest }

// out walks one way until the likelihood drops, or the walk can go no further.
func (w *walk) out(sign float64) *leg {
	// Each success forgives half a failure.
	const mostFailures, forgiven = 6, 0.5
	l := &leg{walk: w, side: side{from: w.origin.X, end: w.Base.X}, sign: sign, stops: w.start(), lowest: w.Base.F}
	t, stride, last := w.span()
	for failures := 0.0; l.reached < last; {
		if w.origin.Ctx.Err() != nil {
			return l
		}
		next := w.at(l.stops, sign*t)
		if l.meetsEnd(next) {
			return l
		}
		if math.IsInf(next.gap, 1) {
			failures += l.costOf(next)
			if failures > mostFailures {
				l.giveUp(next)
				return l
			}
			t = l.reached + (t-l.reached)/profile.Shrinkage
			continue
		}
		step := t - l.reached
		if l.meetsNoise(&next, step) || l.advance(next, step) {
			return l
		}
		failures = max(0, failures-forgiven)
		t = min(last, t+min(stride, profile.Growth*step))
	}
	l.finish()
	return l
}

// costOf returns how much a stop without a minimum counts as a failure. The first step is
// a guess from the parameter's size, and may overshoot all possible points by any factor.
func (l *leg) costOf(failed stop) float64 {
	const overshoot = 0.25
	if l.reached == 0 && !failed.Possible() {
		return overshoot
	}
	return 1
}

// finish sets the outcome of a leg that never dropped.
func (l *leg) finish() {
	switch gained := l.gain() > l.drop; {
	case l.lastGain > stillGaining, gained && l.rate > l.topRate/2:
		l.outcome = unknown
	case gained:
		l.outcome = rises
	default:
		l.outcome = stays
	}
}

// meetsEnd reports whether the leg has come to a closed bound or to the end of a plateau.
func (l *leg) meetsEnd(next stop) bool {
	atBound := slices.ContainsFunc(l.Held, func(j int) bool { return l.Tangent[j] != 0 && l.origin.Space.Domains[j].OnBound(next.X[j]) })
	if atBound && !slices.ContainsFunc(l.Held, func(j int) bool { return next.X[j] != l.end[j] }) {
		l.finish()
		if l.hardlyMoved() || l.gain() > l.drop {
			l.outcome = blocked
		}
		return true
	}
	if next.gap > l.drop && l.reached > 0 && l.gain() < l.level && l.plateauEnds(next) {
		l.outcome = stays
		return true
	}
	return false
}

// hardlyMoved reports whether the leg's level stretch is too short to be a ridge, as from a
// point that a solver has left a hair inside a bound.
func (l *leg) hardlyMoved() bool {
	const hair = 1e-5 // of a parameter's error with the others held
	return !slices.ContainsFunc(l.Held, func(j int) bool { return !(l.reached*math.Abs(l.Tangent[j])*l.origin.Sharpness(j) < hair) }) || l.reached == 0
}

// giveUp ends a leg on which no further minimum can be found.
func (l *leg) giveUp(next stop) {
	const farEnough = 2 // times the parameters' size
	if l.progress(l.reached) > farEnough {
		l.finish()
	} else if next.Restore() != nil {
		l.outcome = blocked
	}
}

// meetsNoise reports whether rounding, which far out makes drops and gains of its
// own, ends the leg. It clears a gap that is not well above the noise.
func (l *leg) meetsNoise(next *stop, step float64) bool {
	const clearGap, farEnough = 30, 0.25 // times the noise, and the parameters' size
	if math.Abs(next.gap) <= l.level {
		return false
	}
	noise := l.scatter(*next, l.sign*step)
	if !(clearGap*noise > math.Abs(next.gap)) {
		return false
	}
	next.gap = 0
	if noise > l.level && l.progress(next.T) >= farEnough {
		l.lastGain, l.rate = 0, 0
		l.finish()
	}
	return noise > l.level
}

// advance adds a stop, and reports whether the likelihood has dropped there.
func (l *leg) advance(next stop, step float64) bool {
	l.stops = append(l.stops, next)
	if next.gap > l.drop {
		l.outcome = falls
		return true
	}
	// A ridge can inflate the parameters' size, so a gain past a whole error is far too.
	far := l.progress(next.T) > 1 || l.reached > 1
	l.reached = math.Abs(next.T)
	l.lastGain, l.rate = -next.gap, -next.gap/step
	l.topRate = max(l.topRate, l.rate)
	if next.gap < 0 {
		l.lowest = next.F
		l.climbed = l.climbed || l.gain() > l.drop && next.gap < -l.level && far
		l.keepIfBest(next.Point)
	}
	if next.gap <= l.level {
		l.end = next.X
	}
	return false
}

// scatter returns the noise of the profile just short of s. It also looks at a
// coarse spacing, since far out rounding makes long, locally smooth steps.
func (l *leg) scatter(s stop, step float64) float64 {
	const values, spacings = 8, 300 // to a step
	fine := l.origin.Clone()
	fine.MoveTo(s.X)
	fine.MeasureNoise()
	stops, heights := append(slices.Clone(l.stops), s), []float64{s.F}
	for i := 1.0; i < values; i++ {
		near := l.at(stops, s.T-i*step/spacings)
		if math.IsInf(near.gap, 1) {
			return fine.Noise()
		}
		heights = append(heights, near.F)
	}
	return max(fine.Noise(), calculus.Scatter(heights))
}
