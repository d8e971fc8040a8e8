package profile

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/local"
)

// A Path is one side of one quantity's profile. It remembers where it has been,
// so that each further end costs less.
type Path struct {
	*Top
	q      Quantity
	scale  constraint.Domain // whose free coordinate measures distance
	side   float64
	origin float64
	stdErr float64 // as a distance
	// unit has, for each parameter, the move that counts as an ordinary one at the top.
	unit    []float64
	held    float64 // the value of a Func that is being held
	stepper Stepper
	// stepwise says that a Func depends on a parameter in which the likelihood steps.
	stepwise bool

	// Search, if set, returns the best point that has the quantity at a value, or nil.
	// It is asked where a step from the given point has failed.
	Search func(value float64, from []float64) []float64

	// The stations are in order of distance, the first being the start.
	stations []Station
	values   []float64
}

// root returns the root of twice the drop in log-likelihood. It is nearly linear
// in the distance, and is 0 above the top.
func (h *Path) root(s Station) float64 { return math.Sqrt(max(0, 2*(s.F-h.top.F))) }

func (h *Path) distance(value float64) float64 {
	return h.side * (h.scale.ToFree(value) - h.scale.ToFree(h.origin))
}

func (h *Path) valueAt(distance float64) float64 {
	return h.scale.Clamp(h.scale.Step(h.origin, h.side*distance))
}

// Higher returns a point on the path so far that is above the maximum, or nil.
func (h *Path) Higher() []float64 {
	best := slices.MinFunc(h.stations, func(a, b Station) int { return cmp.Compare(a.F, b.F) })
	if best.F < h.top.F-max(SameHeight, NoiseFactor*h.top.Noise()) {
		return best.X
	}
	return nil
}

// End returns the nearest place at which the log-likelihood has dropped by z²/2.
// The error is the objective's or the context's.
func (h *Path) End(z float64) (End, error) {
	end := End{h.origin, OnBound}
	switch level := !(h.stdErr > 0); {
	case h.root(h.stations[0]) >= z && z > 0, level && h.stepwise:
		end.Kind = Reached
	case level && h.q.Func != nil:
		end = End{math.NaN(), Lost}
	case !level && z > 0:
		end = h.follow(z)
	}
	return end, context.Cause(h.top.Ctx)
}

// follow walks outward until it passes z, and then closes in by secants. A step
// that fails is shortened, and allowed to grow again from nearer by.
func (h *Path) follow(z float64) End {
	stride, blocked := math.Inf(1), false // the longest step allowed, and why
	for try := 0; try < mostStations && h.top.Ctx.Err() == nil; try++ {
		n, distance, end, done := h.aim(z, try)
		if done {
			return end
		}
		from := h.stations[n-1].T
		step := min(distance-from, stride)
		if !(step > finestStep*from) || h.valueAt(from+step) == h.values[n-1] || try > mostRefusals && n == 1 && stride < math.Inf(1) {
			return h.stuck(n-1, z, blocked)
		}
		// If the secants are slow, the stations past z may be on a worse branch.
		known, suspect := h.stations, try > mostSecants && n < len(h.stations)
		if suspect {
			known = known[:n]
		}
		next, value := h.station(known, h.attainable(n, from+step))
		if next.Failed {
			stride, blocked = step/Shrinkage, !next.Possible() || next.State == local.Unresolved
			continue
		}
		h.insert(next, value)
		if suspect && h.root(next) <= z {
			h.redo(n + 1)
		}
		stride *= Growth
	}
	return End{math.NaN(), Lost}
}

// aim returns the distance of the next station, which would become station n, or else the end.
func (h *Path) aim(z float64, try int) (n int, distance float64, end End, done bool) {
	n = slices.IndexFunc(h.stations, func(s Station) bool { return h.root(s) > z })
	if n < 0 {
		end, done = h.runsOut(z)
		return len(h.stations), h.beyond(z), end, done
	}
	distance, done = h.within(z, n, try)
	if done {
		return n, distance, End{h.valueAt(distance), Reached}, true
	}
	if in, out := h.stations[n-1].T, h.stations[n].T; out-in < jumpWidth*max(out, h.stdErr*jumpWidth) {
		return n, distance, End{h.jump(n-1, z), Reached}, true
	}
	return n, distance, End{}, false
}

// redo comes to station n again from those before it, and keeps the better point.
func (h *Path) redo(n int) {
	if s, _ := h.station(h.stations[:n], h.stations[n].T); !s.Failed && s.F < h.stations[n].F {
		h.stations[n].Point = s.Point
	}
}

// within returns the secant's estimate of where the root is z, given that
// station n is the first past it.
func (h *Path) within(z float64, n, try int) (distance float64, done bool) {
	in, out := h.stations[n-1].T, h.stations[n].T
	miss := func(s Station) float64 { return h.root(s) - z }
	near := slices.Clone(h.stations[max(0, n-2):min(len(h.stations), n+2)])
	slices.SortStableFunc(near, func(a, b Station) int { return cmp.Compare(math.Abs(miss(a)), math.Abs(miss(b))) })
	a, b := near[0], near[1]
	distance = a.T - miss(a)/(miss(b)-miss(a))*(b.T-a.T)
	switch inside := distance >= in && distance <= out; {
	case inside && math.Abs(miss(a)*miss(b)) < endError && math.Abs(distance-a.T) < lastError*distance:
		return distance, true
	case !inside || distance <= in*(1+finestStep) || distance == out || try > mostSecants && try%2 == 0:
		return (in + out) / 2, false
	}
	return distance, false
}

// beyond returns how far to go next from the last station.
func (h *Path) beyond(z float64) float64 {
	last := h.stations[len(h.stations)-1]
	near, distance := nearest(h.stations, last.T), z*h.stdErr
	if len(near) > 1 {
		// A little past the secant's aim, so as to get to the other side.
		slope := (h.root(last) - h.root(near[1])) / (last.T - near[1].T)
		distance = min(Shrinkage*last.T, last.T+(z+endError-h.root(last))/max(0, slope))
	}
	for j, du := range h.stepper.velocity(near) {
		if h.top.Space.Domains[j].Transformed() {
			distance = min(distance, last.T+LogStride/math.Abs(du))
		}
	}
	return distance
}

// station steps from the known stations to the one at a distance, and returns the
// quantity's value there.
func (h *Path) station(known []Station, distance float64) (s Station, value float64) {
	h.held = h.valueAt(distance)
	s = h.stepper.At(known, distance)
	if !s.Possible() && h.q.Func != nil && h.stepper.Rough {
		if p := restoreSingly(nearest(known, distance)[0].Point); p != nil {
			s.Point, s.Failed = p, false
		}
	}
	const farPast = 50 // is a drop beyond any end, where a shorter step is cheaper than a direct search
	switch unfinished := !s.Failed && s.State != local.Stationary && s.Distance() >= nearMinimum; {
	case unfinished && !h.stepper.Rough && s.F > h.top.F+farPast:
		s.Failed = true
	case unfinished || !s.Failed && h.stepper.Rough:
		s.Failed = !local.Direct(s.Point, stationGoal) || !s.Possible()
	}
	if !s.Failed && atSingularity(s.Point) {
		s.Failed, s.State = true, local.Unresolved
	}
	if s.Failed && h.Search != nil {
		if x := h.Search(h.held, nearest(known, distance)[0].X); x != nil {
			s.MoveTo(x)
			s.Rescale()
			s.Failed = !s.Possible()
		}
	}
	s.T = h.distance(h.held)
	return s, h.held
}

func (h *Path) insert(s Station, value float64) {
	n := len(h.stations)
	for n > 1 && h.stations[n-1].T > s.T {
		n--
	}
	h.stations, h.values = slices.Insert(h.stations, n, s), slices.Insert(h.values, n, value)
}

// attainable returns, in place of a distance, that of the predicted point if it
// will serve as well. That one is sure to be a value that the function can take.
func (h *Path) attainable(n int, distance float64) float64 {
	// It must make a fair share of the step, and stay near its aim in a bracket.
	const leastShare, mostShift = 0.05, 0.1
	if h.q.Func == nil {
		return distance
	}
	guess := h.stepper.predictions(nearest(h.stations, distance), distance)[0]
	if !h.top.Space.Contains(guess) {
		return distance
	}
	own, in := h.distance(h.q.Func(guess)), h.stations[n-1].T
	if !(own > in+leastShare*(distance-in)) || math.IsInf(own, 1) {
		return distance
	}
	if n < len(h.stations) {
		if out := h.stations[n].T; own >= out || math.Abs(own-distance) >= mostShift*(out-in) {
			return distance
		}
	}
	return own
}
