package scan

import (
	"cmp"
	"math"
	"slices"
)

const (
	// A walk's step grows by growth until the profile turns, and it ends after mostStraight
	// stations with no turn: some 1,000 errors from its start.
	growth, mostStraight = 1.5, 15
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
}

// Walk goes both ways from the first base. Wherever the profile oscillates, it shortens
// or lengthens its step to keep a few stations between turns. It reports whether it did.
func (l *Line) Walk(r Route) (oscillates bool) {
	base := l.bases[0]
	start := Station{X: base.X, F: base.F, Regular: true}
	l.Stations = []Station{start}
	for _, sign := range []float64{1, -1} {
		l.last = nil
		w := walker{Line: l, Route: r, at: start, step: sign * r.Step}
		if !w.until(func() bool { return w.turns >= fewTurns }) {
			continue
		}
		// The first steps may have passed over peaks before they were short enough.
		back := walker{Line: l, Route: r, at: w.at, step: -w.step, turns: w.turns}
		back.until(func() bool { return sign*back.at.X[l.param] <= sign*start.X[l.param] })
		l.last = nil
		w.until(func() bool { return w.turns >= r.Turns })
		oscillates = oscillates || w.turns >= manyTurns
	}
	slices.SortStableFunc(l.Stations, func(a, b Station) int { return cmp.Compare(a.X[l.param], b.X[l.param]) })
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
}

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
		w.tune(change)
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
	turned := math.Abs(change) > leastTurn && change > 0 != w.rising && w.straight > 0
	if math.Abs(change) > leastTurn || w.straight == 0 {
		w.rising = !(change < 0)
	}
	switch {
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
