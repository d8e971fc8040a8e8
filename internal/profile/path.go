package profile

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/local"
)

// An End is where a profile has dropped by a given amount, or why it does not.
type End struct {
	Value float64
	Kind  EndKind
}

// EndKind says what ended a profile.
type EndKind int

// The kinds of end, which package search describes.
const (
	Reached EndKind = iota
	OnBound
	Unreached
	Lost
)

// String returns the kind as it is written in reports, such as on_bound.
func (k EndKind) String() string { return [...]string{"reached", "on_bound", "unreached", "lost"}[k] }

// A Path is one side of one quantity's profile. It remembers where it has been,
// so that each further end costs less.
type Path struct {
	*Top
	q       Quantity
	scale   constraint.Domain // whose free coordinate measures distance
	side    float64
	origin  float64
	stdErr  float64 // as a distance
	held    float64 // the value of a Func that is being held
	stepper Stepper

	// The stations are in order of distance, the first being the estimate.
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
		n := slices.IndexFunc(h.stations, func(s Station) bool { return h.root(s) > z })
		var distance float64
		if n > 0 {
			var done bool
			if distance, done = h.within(z, n, try); done {
				return End{h.valueAt(distance), Reached}
			}
		} else if end, done := h.runsOut(z); done {
			return end
		} else {
			n, distance = len(h.stations), h.beyond(z)
		}
		from := h.stations[n-1].T
		step := min(distance-from, stride)
		if !(step > finestStep*from) || h.valueAt(from+step) == h.values[n-1] || try > mostRefusals && n == 1 {
			return h.stuck(n-1, z, blocked)
		}
		next, value := h.visit(n, from+step)
		if next.Failed {
			stride, blocked = step/Shrinkage, !next.Possible()
			continue
		}
		h.stations, h.values = slices.Insert(h.stations, n, next), slices.Insert(h.values, n, value)
		stride *= Growth
	}
	return End{math.NaN(), Lost}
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
	case out-in < endError*out/10: // the profile jumps
		return (in + out) / 2, true
	case !inside || try > mostSecants && try%2 == 0:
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

// runsOut reports whether the path ends without passing z: on the parameter's
// own bound, or level and far away.
func (h *Path) runsOut(z float64) (End, bool) {
	n := len(h.stations)
	last, value := h.stations[n-1], h.values[n-1]
	if h.scale.OnBound(value) && value == h.farEnd() {
		return End{value, OnBound}, true
	}
	if n <= 3 || h.travel(last) < farTravel {
		return End{}, false
	}
	rise := h.root(last) - h.root(h.stations[n-3])
	return h.limit(), rise < levelShare*(z-h.root(last)) || h.travel(last) > LogTravel
}

func (h *Path) farEnd() float64 {
	end, _ := h.scale.Lower()
	if h.side > 0 {
		end, _ = h.scale.Upper()
	}
	return end
}

// travel returns the log of the largest factor by which a parameter has moved,
// relative to its size or its standard error.
func (h *Path) travel(s Station) (most float64) {
	for j, du := range Displacement(h.top.Problem, h.top.X, s.X) {
		du = math.Abs(du)
		if du > 0 && !h.top.Space.Domains[j].Transformed() {
			du = math.Log1p(du / (math.Abs(h.top.X[j]) + math.Abs(h.stdErr*h.stepper.Tangent[j]) + 1/h.top.Sharpness(j)))
		}
		most = max(most, du)
	}
	return most
}

// limit returns the end of a path that never drops: a function that has
// stopped changing tends to its last value.
func (h *Path) limit() End {
	n := len(h.stations)
	if last := h.stations[n-1].T; h.q.Func != nil && last-h.stations[n-2].T < levelShare*last {
		return End{h.values[n-1], Unreached}
	}
	return End{h.farEnd(), Unreached}
}

// stuck returns the end of a path on which no step from station n succeeds.
// Blocked says that the points beyond are impossible or infeasible.
func (h *Path) stuck(n int, z float64, blocked bool) End {
	in := h.stations[n]
	switch last := n == len(h.stations)-1; {
	case math.Abs(h.root(in)-z) < lastError:
		return End{h.values[n], Reached}
	case last && h.travel(in) > farTravel:
		return h.limit()
	case blocked || last && h.root(in) == 0 && n > 0: // it has climbed to a degenerate edge
		return End{h.values[n], OnBound}
	}
	return End{math.NaN(), Lost}
}

// visit returns the station at about the given distance, which would become
// station n, and the quantity's value there.
func (h *Path) visit(n int, distance float64) (s Station, value float64) {
	if h.q.Func != nil {
		distance = h.attainable(n, distance)
	}
	h.held = h.valueAt(distance)
	s = h.stepper.At(h.stations, distance)
	s.T = h.distance(h.held)
	if !s.Failed && (h.rough || s.State != local.Stationary && s.Distance() >= nearMinimum) {
		s.Failed = !local.Direct(s.Point, stationGoal) || !s.Possible()
	}
	return s, h.held
}

// attainable returns, in place of a distance, that of the predicted point if it
// will serve as well. That one is sure to be a value that the function can take.
func (h *Path) attainable(n int, distance float64) float64 {
	// It must make a fair share of the step, and stay near its aim in a bracket.
	const leastShare, mostShift = 0.05, 0.1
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
