package verify

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/local"
)

// plateauEnds reports whether the function is level, with the held parameters
// alone moving, from the last stop up to a definite place short of next. It notes
// any rise beyond that place, which may be far narrower than the walk's steps.
func (l *leg) plateauEnds(next stop) bool {
	const mostHalvings, widening = 200, 4
	last := l.stops[len(l.stops)-1]
	between := func(a, b []float64) *local.Point {
		p, x := last.Clone(), slices.Clone(last.X)
		for _, j := range l.Held {
			x[j] = a[j] + (b[j]-a[j])/2
		}
		p.MoveTo(x)
		return p
	}
	// edge returns the first point found that is off the level by more than gap.
	edge := func(gap float64) *local.Point {
		in, out := last.Point, between(next.X, next.X)
		for range mostHalvings {
			middle := between(in.X, out.X)
			if slices.Equal(middle.X, in.X) || slices.Equal(middle.X, out.X) {
				break
			}
			if math.Abs(middle.F-last.F) <= gap {
				in = middle
			} else {
				out = middle
			}
		}
		return out
	}
	if !(math.Abs(between(l.Base.X, l.Base.X).F-last.F) <= l.level) {
		return false // the other parameters have moved too
	}
	gap := noiseFactor * max(LeastGain, l.level)
	end := edge(gap)
	for p := end; p.F < l.best.F && p.F < last.F-gap/2; p = edge(gap) {
		l.best = p
		gap *= widening
	}
	return end.F < last.F || !next.Possible()
}

// abrupt reports whether the leg's drop begins at a definite place after a level
// stretch, as where a ridge meets another parameter's bound. onRidge says that the
// level stretch may be all on the other side.
func (l *leg) abrupt(onRidge bool) bool {
	const (
		// It finds where three heights are passed, each a factor above the last.
		mostFactor, topHeight = 100, 0.3
		// The level stretch must be a fair share of the way to the highest.
		fairShare = 1.0 / 30
		// A runaway's tail grows by the same factor over like distances. A parabola's
		// second distance is the factor's root times its first, of which this much must show.
		parabolic = 0.4
	)
	factor := min(mostFactor, math.Sqrt(topHeight/l.level))
	var at [3]float64
	for i := range slices.Backward(at[:]) {
		var ok bool
		if at[i], ok = l.crossing(l.level * math.Pow(factor, float64(i))); !ok {
			return false
		}
	}
	return (onRidge || at[0] > fairShare*at[2]) && at[2]-at[1] > parabolic*math.Sqrt(factor)*(at[1]-at[0]) || at[2] == at[0]
}

// crossing returns the distance at which the leg's gap passes the given height, if
// it does.
func (l *leg) crossing(height float64) (float64, bool) {
	// Within a ratio of closeGaps, the log of the gap is interpolated.
	const closeGaps, mostBisections, precision, onward = 10, 24, 1e-7, 1.5
	_, _, last := l.span()
	for try := 0; l.origin.Ctx.Err() == nil; try++ {
		lo, hi, bottom, top := l.bracket(height)
		t := (lo + hi) / 2
		switch {
		case math.IsInf(hi, 1) && lo >= last:
			return 0, false
		case math.IsInf(hi, 1):
			t = onward * lo
		case bottom > 0 && top < closeGaps*bottom:
			return lo + (hi-lo)*math.Log(height/bottom)/math.Log(top/bottom), true
		case try > mostBisections || hi-lo < precision*hi:
			return hi, true
		}
		s := l.at(l.stops, l.sign*t)
		l.stops = append(l.stops, s)
		if s.gap < -l.drop { // the walk had stepped over a higher point
			l.keepIfBest(s.Point)
		}
	}
	return 0, false
}

// bracket returns the distances and the gaps of the first stop above a height, and
// of the one before it.
func (l *leg) bracket(height float64) (lo, hi, bottom, top float64) {
	hi = math.Inf(1)
	for _, s := range l.stops {
		if t := math.Abs(s.T); s.gap > height && t < hi {
			hi, top = t, s.gap
		}
	}
	for _, s := range l.stops {
		if t := math.Abs(s.T); t < hi && t > lo {
			lo, bottom = t, s.gap
		}
	}
	return lo, hi, bottom, top
}

// fallsByFactors reports whether the gap grows steadily as a real parameter shrinks toward 0
// by factors. From far out on a runaway, even steps pass over that whole tail at once.
func (l *leg) fallsByFactors() bool {
	// A gap that goes as 1/x grows tenfold in each decade. One past a ridge's end levels off.
	const mostDecades, leastGrowth, steadyDecades = 15, 3, 3
	moving := slices.DeleteFunc(slices.Clone(l.Held), func(j int) bool { return l.Tangent[j] == 0 })
	if len(moving) != 1 {
		return false
	}
	j := moving[0]
	toZero := -l.Base.X[j] / l.Tangent[j]
	if l.origin.Space.Domains[j].Transformed() || !(l.sign*toZero > 0) {
		return false
	}
	w := newWalk(l.origin, l.origin.Hold(j), moving, l.Tangent) // all others must follow
	stops, before, steady := w.start(), 0.0, 0
	for decade := 1; decade <= mostDecades && steady < steadyDecades; decade++ {
		s := w.at(stops, toZero*(1-math.Pow10(-decade)))
		stops = append(stops, s)
		switch {
		case math.IsInf(s.gap, 1):
			continue
		case before > l.level && s.gap > leastGrowth*before:
			steady++
		case before > l.drop:
			return false
		}
		before = s.gap
	}
	return steady == steadyDecades
}
