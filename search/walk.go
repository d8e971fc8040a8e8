package search

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/local"
)

// A walk is a profile along a line of the held parameters.
type walk struct {
	origin *local.Point
	base   *local.Point // origin with the held parameters not moving
	held   []int
	du     []float64 // about a standard error, or the most that was measured

	stops []stop // of the present side
	best  *local.Point
}

// A stop is the minimum at one place on a walk. Its gap is its height above
// the lowest stop before it, or +Inf where no minimum was found.
type stop struct {
	t, gap float64
	*local.Point
}

func (w *walk) gain() float64 { return w.origin.F - w.best.F }

// level is the largest gap that counts as none.
func (w *walk) level() float64 { return max(levelGap, 10*w.origin.Noise()) }

func (w *walk) both() ray {
	w.best = w.origin
	if local.Smooth(w.base, reminimise) != nil || !w.base.Possible() || w.base.State == local.Unresolved {
		return ray{}
	}
	if w.base.F < w.best.F {
		w.best = w.base
	}
	var r ray
	var drops [2]func(onRidge bool) outcome
	for i, sign := range []float64{1, -1} {
		r[i], drops[i] = w.side(sign)
	}
	// How a side drops matters only if the other does not.
	for i, drop := range drops {
		if drop != nil && (drops[1-i] == nil || w.hasPlateau(r[i], r[1-i])) && r[1-i].outcome != rises {
			r[i].outcome = drop(r[1-i].outcome == stays && drops[1-i] == nil)
		}
	}
	return r
}

// hasPlateau reports whether either side went some way before it dropped.
func (w *walk) hasPlateau(sides ...side) bool {
	return slices.ContainsFunc(sides, func(s side) bool { return !slices.Equal(s.end, w.base.X) })
}

// span returns the first and the longest step of a side, and how far it goes:
// to many times the held parameters' size.
func (w *walk) span() (first, stride, last float64) {
	first, stride, last = 0.3, math.Inf(1), math.Inf(1)
	for _, j := range w.held {
		d, du := w.origin.Space.Domains[j], math.Abs(w.du[j])
		u := d.ToFree(w.origin.X[j])
		if d.Transformed() {
			first, stride, last = min(first, 0.5/du), min(stride, logStride/du), min(last, (logTravel+math.Abs(u))/du)
			continue
		}
		own := 10 / w.origin.Sharpness(j)
		near := own
		if u != 0 { // on a plateau, the error is no guide to where things change
			near = max(math.Abs(u), 1e-14*own)
		}
		first, last = min(first, 0.3*near/du), min(last, max(realTravel*math.Abs(u), min(realTravel*own, 10*du))/du)
	}
	return first, stride, last
}

// progress returns how far t moves the held parameters, relative to their size.
func (w *walk) progress(t float64) float64 {
	progress := 0.0
	for _, j := range w.held {
		size := 1.0
		if x := w.origin.X[j]; !w.origin.Space.Domains[j].Transformed() {
			if size = math.Abs(x); x == 0 {
				size = 10 / w.origin.Sharpness(j)
			}
		}
		progress = max(progress, math.Abs(t*w.du[j])/size)
	}
	return progress
}

// at returns the minimum at t, starting from the stops nearest to it.
func (w *walk) at(t float64) stop {
	near := slices.Clone(w.stops)
	near = slices.DeleteFunc(near, func(s stop) bool { return math.IsInf(s.gap, 1) })
	slices.SortStableFunc(near, func(a, b stop) int { return int(math.Copysign(1, math.Abs(a.t-t)-math.Abs(b.t-t))) })
	from, slope := near[0], slices.Clone(w.du)
	if len(near) > 1 {
		for j, d := range w.origin.Space.Domains {
			if slope[j] = (d.ToFree(near[1].X[j]) - d.ToFree(from.X[j])) / (near[1].t - from.t); slope[j] != slope[j] {
				slope[j] = 0
			}
		}
	}
	target := w.base.Shifted(w.du, t)
	var p *local.Point
	guesses := [][]float64{from.Shifted(slope, t-from.t), slices.Clone(from.X)}
	if j := w.held[0]; len(near) > 1 {
		// A real parameter may follow a scale and not its log, or grow by factors.
		before := near[1]
		along, ratio := (target[j]-from.X[j])/(from.X[j]-before.X[j]), (t-from.t)/(from.t-before.t)
		linear, geometric := slices.Clone(guesses[0]), slices.Clone(guesses[0])
		for i, d := range w.origin.Space.Domains {
			if !d.Transformed() {
				linear[i] = from.X[i] + along*(from.X[i]-before.X[i])
				geometric[i] = from.X[i] * math.Pow(from.X[i]/before.X[i], ratio)
			}
		}
		guesses = append(guesses, slices.DeleteFunc([][]float64{linear, geometric}, func(x []float64) bool { return !calculus.Finite(x) })...)
	}
	for _, x := range guesses {
		for j, d := range w.origin.Space.Domains {
			if x[j] = d.Clamp(x[j]); slices.Contains(w.held, j) {
				x[j] = d.Clamp(target[j])
			}
		}
		q := from.Clone()
		if q.MoveTo(x); p == nil || q.F < p.F {
			p = q
		}
	}
	s := stop{t: t, gap: math.Inf(1), Point: p}
	if !p.Possible() || local.Nearby(p, reminimise) != nil || !p.Possible() || p.State == local.Unresolved {
		return s
	}
	lowest := w.base.F
	for _, before := range near {
		if math.Abs(before.t) < math.Abs(t) {
			lowest = min(lowest, before.F)
		}
	}
	// An unfinished minimisation proves a gain, but not a drop: it may have lost the valley.
	if gap, left := p.F-lowest, p.Distance(); gap <= w.level() || p.State == local.Stationary || left*left < gap/10 && gap < rivalMargin {
		s.gap = gap
	}
	return s
}

// side walks one way until the likelihood drops. If it does, the outcome is
// falls, and drop can refine that.
func (w *walk) side(sign float64) (s side, drop func(onRidge bool) outcome) {
	w.stops = []stop{{Point: w.base}}
	s.end = w.base.X
	first, stride, last := w.span()
	reached, lastGain, lowest := 0.0, 0.0, w.base.F
	rate, topRate := 0.0, 0.0 // of gain along the walk
	finish := func() side {
		s.outcome = stays
		switch gain := w.base.F - lowest; {
		case lastGain > stillGaining, gain > 10*w.level() && rate > topRate/2:
			s.outcome = unknown
		case gain > 10*w.level():
			s.outcome = rises
		}
		return s
	}
	for t, failures := first, 0.0; reached < last; {
		if w.origin.Ctx.Err() != nil {
			return s, nil
		}
		next := w.at(sign * t)
		atBound := slices.ContainsFunc(w.held, func(j int) bool {
			return w.du[j] != 0 && w.origin.Space.Domains[j].OnBound(next.X[j])
		})
		if atBound && !slices.ContainsFunc(w.held, func(j int) bool { return next.X[j] != s.end[j] }) {
			if reached == 0 || w.base.F-lowest > 10*w.level() {
				s.outcome = blocked
				return s, nil
			}
			return finish(), nil
		}
		if next.gap > 10*w.level() && reached > 0 && w.base.F-lowest < w.level() && w.plateauEnds(next) {
			s.outcome = stays
			return s, nil
		}
		if math.IsInf(next.gap, 1) {
			if failures++; failures <= mostFailures {
				t = reached + (t-reached)/4
				continue
			}
			if w.progress(reached) > 2 {
				return finish(), nil
			}
			if len(w.origin.Space.Constraints) > 0 && next.Restore() != nil {
				s.outcome = blocked
			}
			return s, nil
		}
		if math.Abs(next.gap) > w.level() {
			// Far out, rounding makes drops and gains of its own.
			if noise := w.scatter(next, sign*(t-reached)); noise > math.Abs(next.gap)/30 {
				if next.gap = 0; noise > w.level() {
					if lastGain, rate = 0, 0; w.progress(t) < 0.25 {
						return s, nil
					}
					return finish(), nil
				}
			}
		}
		w.stops = append(w.stops, next)
		if next.gap > 10*w.level() {
			stops := w.stops
			if s.outcome = falls; w.base.F-lowest > 10*w.level() {
				return s, func(bool) outcome { return falls } // past a higher point
			}
			return s, func(onRidge bool) outcome {
				if w.stops = stops; w.abrupt(sign, onRidge) {
					return stays
				}
				return falls
			}
		}
		lastGain, failures = -next.gap, max(0, failures-0.5)
		rate = lastGain / (t - reached)
		if topRate = max(topRate, rate); next.gap < 0 {
			s.climbed = s.climbed || w.base.F-next.F > 10*w.level() && next.gap < -w.level() && w.progress(t) > 1
			if lowest = next.F; next.F < w.best.F {
				w.best = next.Point
			}
		}
		if next.gap <= w.level() {
			s.end = next.X
		}
		reached, t = t, min(last, t+min(stride, 2.5*(t-reached)))
	}
	return finish(), nil
}

// scatter returns the noise of the profile just short of s. It also looks at a
// coarse spacing, since far out rounding makes long, locally smooth steps.
func (w *walk) scatter(s stop, stride float64) float64 {
	stops := w.stops
	defer func() { w.stops = stops }()
	w.stops = append(slices.Clone(stops), s)
	fine := w.origin.Clone()
	fine.MoveTo(s.X)
	fine.MeasureNoise()
	heights := []float64{s.F}
	for i := 1.0; i < 8; i++ {
		near := w.at(s.t - i*stride/300)
		if math.IsInf(near.gap, 1) {
			return fine.Noise()
		}
		heights = append(heights, near.F)
	}
	return max(fine.Noise(), calculus.Scatter(heights))
}
