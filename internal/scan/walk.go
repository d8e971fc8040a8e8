package scan

import (
	"cmp"
	"math"
	"slices"

	"github.com/mle/mle/internal/profile"
)

const (
	// A walk's step grows by growth until the profile turns, and it ends after mostStraight
	// stations with no turn: some 1,000 errors from its start.
	growth, mostStraight = 1.5, 15
	// Up to mostLevel first steps that change nothing do not count.
	mostLevel = 12
	// logStride is its longest step in a log, short of doubling.
	logStride = 0.6
	// leastTurn is more than a station's own error.
	leastTurn = 0.03
	// After fewTurns on one side the step suits the profile, and after manyTurns it is taken to oscillate.
	fewTurns, manyTurns = 4, 12
)

// A Route tells a walk how far to go.
type Route struct {
	// Step is the first, in the parameter's free coordinate.
	Step float64
	// Between Low and High, where the data lies, no step is longer than Stride, and the
	// walk goes on whatever it meets.
	Low, High, Stride float64
	// Elsewhere it ends at a value above Ceiling, or after Turns turns.
	Ceiling float64
	Turns   int
	// Noise is that of the function, and Height returns its value at the maximum beside x.
	Noise  float64
	Height func(x []float64) float64
}

// Walk goes both ways from the first base. Wherever the profile oscillates, it shortens
// or lengthens its step to keep a few stations between turns. It reports whether it did.
func (l *Line) Walk(r Route) (oscillates bool) {
	base := l.bases[0]
	start := Station{X: base.X, F: base.F, Regular: true}
	l.Stations = []Station{start}
	endless := false
	for _, sign := range []float64{1, -1} {
		l.last = nil
		w := walker{Line: l, Route: r, at: start, step: sign * r.Step, worst: start.F, seen: []float64{start.F}}
		if !w.until(func() bool { return w.turns >= fewTurns }) {
			continue
		}
		// The first steps may have passed over peaks before they were short enough.
		back := walker{Line: l, Route: r, at: w.at, step: -w.step, turns: w.turns, confirmed: true}
		back.until(func() bool { return sign*back.at.X[l.param] <= sign*start.X[l.param] })
		l.last = nil
		endless = w.until(func() bool { return w.turns >= r.Turns }) || endless
		oscillates = oscillates || w.turns >= manyTurns
	}
	slices.SortStableFunc(l.Stations, func(a, b Station) int { return cmp.Compare(a.X[l.param], b.X[l.param]) })
	// Among endless peaks, one that does not stand out is not the highest.
	if peaks := l.Peaks(); endless && len(peaks) > 1 && peaks[1].F-peaks[0].F < 1 {
		l.Unfinished = true
	}
	return oscillates
}

// A walker is one side of a walk.
type walker struct {
	*Line
	Route
	at   Station
	step float64
	// rising is the way that the function has gone for the last straight stations.
	rising          bool
	straight, turns int
	level           int // first steps that changed nothing
	// seen has the heights of the high peaks so far, and worst is the greatest value.
	seen  []float64
	worst float64
	// confirmed says that the function itself oscillates. If it is hopping, the turns came
	// from the other parameters, which went from one maximum to another.
	confirmed, hopping bool
}

// sliceOscillates reports whether the function turns several times about here, with the
// other parameters still.
func (w *walker) sliceOscillates() bool {
	const values, leastTurns = 24, 3
	base := w.bases[0]
	d := base.Space.Domains[w.param]
	var last, change float64
	turns := 0
	for i := range values {
		f := base.Value(w.moved(base.X, d.Step(w.at.X[w.param], float64(i-values/2)*w.step/2)))
		if i > 0 && math.Abs(f-last) > max(leastTurn, w.noise()) {
			if (f-last)*change < 0 {
				turns++
			}
			change = f - last
		}
		last = f
	}
	return turns >= leastTurns
}

// repeats reports whether a peak is as high as an earlier one. An angle or an alias has
// then come round, and all that lies beyond has been seen.
func (w *walker) repeats(peak Station) bool {
	const same = 1e-6 // is far closer than two peaks come by chance
	best := slices.Min(w.seen)
	if peak.F-best > (w.worst-best)/2 {
		return false
	}
	f := w.Height(peak.X)
	if slices.ContainsFunc(w.seen, func(seen float64) bool { return math.Abs(seen-f) < same+w.noise() }) {
		return true
	}
	w.seen = append(w.seen, f)
	return false
}

// noise is a change that may be no more than the function's own error.
func (w *walker) noise() float64 { return profile.NoiseFactor * max(w.Noise, w.bases[0].Noise()) }

// until takes steps until done, and reports whether it got that far.
func (w *walker) until(done func() bool) bool {
	for !done() {
		place, inData := w.next()
		d := w.bases[0].Space.Domains[w.param]
		if !d.Contains(place) || place == w.at.X[w.param] || !inData && (w.straight > mostStraight || w.at.F > w.Ceiling) || !w.open() {
			return false
		}
		next := w.visit(place)
		w.Stations = append(w.Stations, next)
		change := next.F - w.at.F
		if !next.Regular || !w.at.Regular { // where such a run stops is no sign of a turn
			change = 0
		}
		turns := w.turns
		w.tune(change)
		w.worst = max(w.worst, w.at.F)
		if w.turns > turns && w.turns%fewTurns == fewTurns/2 && !w.confirmed {
			w.confirmed = w.sliceOscillates()
			w.hopping = !w.confirmed
		}
		if w.turns > turns && w.rising && w.seen != nil && w.repeats(w.at) {
			return false
		}
		w.at = next
	}
	return true
}

// next returns the next place, and whether it lies among the data.
func (w *walker) next() (place float64, inData bool) {
	d, from := w.bases[0].Space.Domains[w.param], w.at.X[w.param]
	if d.Transformed() {
		w.step = max(-logStride, min(logStride, w.step))
	}
	place = d.Clamp(d.Step(from, w.step))
	if from < w.Low || from > w.High || w.Stride == 0 {
		return place, false
	}
	return max(from-w.Stride, min(from+w.Stride, place)), true
}

// tune sets the step, given the change over the last one.
func (w *walker) tune(change float64) {
	// Indexed by the stations since the last turn: between two and three are enough.
	byStraight := [...]float64{1, 0.75, 0.95, 1.05, 1.1}
	felt := math.Abs(change) > max(leastTurn, w.noise())
	turned := felt && change > 0 != w.rising && w.straight > 0
	if felt || w.straight == 0 {
		w.rising = !(change < 0)
	}
	switch {
	case w.turns == 0 && !felt && w.level < mostLevel && w.at.F-w.bases[0].F < 1: // the first step was far too short
		w.step *= growth * growth
		w.level++
		return
	case w.hopping:
		w.step *= growth
	case turned && w.turns == 0: // the step has grown to a good part of the way
		w.step /= growth
		w.straight, w.turns = 0, 1
	case turned:
		w.step *= byStraight[min(w.straight, len(byStraight)-1)]
		w.straight = 0
		w.turns++
	case w.turns == 0 || w.straight > len(byStraight)+1:
		w.step *= growth
	}
	w.straight++
}
