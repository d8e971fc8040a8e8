package search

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

// The kinds of end.
const (
	// Reached means that the likelihood has dropped by the amount asked for.
	Reached EndKind = iota
	// OnBound means that a closed bound, a constraint or the edge of the support
	// came first.
	OnBound
	// Unreached means that the likelihood never drops so far. The value is the
	// open bound, infinity or the limit that the quantity tends to.
	Unreached
	// Lost means that the profile could not be followed. The value is NaN.
	Lost
)

// String returns the kind as it is written in reports, such as on_bound.
func (k EndKind) String() string { return [...]string{"reached", "on_bound", "unreached", "lost"}[k] }

// A Path is one side of one quantity's profile. It remembers where it has been,
// so that each further end costs less.
type Path struct {
	*Profile
	q      Quantity
	scale  constraint.Domain // whose free coordinate measures distance
	side   float64
	origin float64
	first  []float64
	held   float64 // the value of a Func that is being held

	stations []station // by distance, the first being the estimate
}

// A station is the minimum with the quantity held at a value.
type station struct {
	*local.Point
	value, distance float64
	// root is the root of twice the drop in log-likelihood. It is nearly linear
	// in the distance, and is 0 above the top.
	root float64
}

func (h *Path) distance(value float64) float64 {
	return h.side * (h.scale.ToFree(value) - h.scale.ToFree(h.origin))
}

func (h *Path) valueAt(distance float64) float64 {
	return h.scale.Clamp(h.scale.Step(h.origin, h.side*distance))
}

// Higher returns a point on the path so far that is above the maximum, or nil.
func (h *Path) Higher() []float64 {
	best := slices.MinFunc(h.stations, func(a, b station) int { return cmp.Compare(a.F, b.F) })
	if best.F < h.top.F-max(sameHeight, 10*h.top.Noise()) {
		return best.X
	}
	return nil
}

// End returns the nearest place at which the log-likelihood has dropped by z²/2.
// The error is the objective's or the context's.
func (h *Path) End(z float64) (End, error) {
	end := h.follow(z)
	return end, context.Cause(h.ctx)
}

// follow walks outward until it passes z, and then closes in by secants. A step
// that fails is shortened, and allowed to grow again from nearer by.
func (h *Path) follow(z float64) End {
	if h.first == nil && h.q.Func != nil { // it is level at the estimate
		return End{math.NaN(), Lost}
	}
	if h.first == nil || z == 0 {
		return End{h.origin, OnBound}
	}
	stride, blocked := math.Inf(1), false // the longest step allowed, and why
	for try := 0; try < mostStations && !h.stopped(); try++ {
		n := slices.IndexFunc(h.stations, func(s station) bool { return s.root > z })
		if n < 0 {
			n = len(h.stations)
		}
		in, a, b := h.stations[n-1], station{}, station{}
		var distance float64
		if n < len(h.stations) {
			var done bool
			if a, b, distance, done = h.within(z, n, try); done {
				return End{h.valueAt(distance), Reached}
			}
		} else if end, done := h.runsOut(z); done {
			return end
		} else {
			a, b, distance = h.beyond(z)
		}
		step := min(distance-in.distance, stride)
		if !(step > finestStep*in.distance) || h.valueAt(in.distance+step) == in.value || try > mostRefusals && n == 1 {
			return h.stuck(in, z, blocked)
		}
		limit := math.Inf(1)
		if n < len(h.stations) {
			limit = h.stations[n].distance
		}
		next, ok := h.visit(in, a, b, in.distance+step, limit)
		if !ok {
			stride, blocked = step/4, !next.Possible()
			continue
		}
		h.stations = slices.Insert(h.stations, n, next)
		stride *= 2.5
	}
	return End{math.NaN(), Lost}
}

// within returns the secant's estimate of where the root is z, given that
// station n is the first past it, with the two stations that it rests on.
func (h *Path) within(z float64, n, try int) (a, b station, distance float64, done bool) {
	in, out := h.stations[n-1], h.stations[n]
	near := slices.Clone(h.stations[max(0, n-2):min(len(h.stations), n+2)])
	slices.SortStableFunc(near, func(a, b station) int { return cmp.Compare(math.Abs(a.root-z), math.Abs(b.root-z)) })
	a, b = near[0], near[1]
	distance = a.distance + (z-a.root)/(b.root-a.root)*(b.distance-a.distance)
	width := out.distance - in.distance
	switch inside := distance >= in.distance && distance <= out.distance; {
	case inside && math.Abs((a.root-z)*(b.root-z)) < endError && math.Abs(distance-a.distance) < 10*endError*distance:
		return a, b, distance, true
	case width < endError*out.distance/10: // the profile jumps
		return a, b, in.distance + width/2, true
	case !inside || try > 6 && try%2 == 0:
		return in, out, in.distance + width/2, false
	}
	return a, b, distance, false
}

// beyond returns how far to go next from the last station, with the two
// stations to extrapolate from.
func (h *Path) beyond(z float64) (a, b station, distance float64) {
	n := len(h.stations)
	if a = h.stations[n-1]; n == 1 {
		// A station as the curvature predicts it. Bounds are left to the visit.
		b.Point = a.Clone()
		b.X = a.Shifted(h.first, 1)
		b.distance = h.slope(h.first)
		distance = z * b.distance
	} else {
		b = h.stations[n-2]
		// A little past the secant's aim, so as to get to the other side.
		distance = a.distance + (z+endError-a.root)/max(0, (a.root-b.root)/(a.distance-b.distance))
		distance = min(distance, 4*a.distance)
	}
	// No parameter goes further than a factor of e^logStride at once.
	for j, du := range h.moves(a.X, b.X) {
		if h.space.Domains[j].Transformed() && !math.IsNaN(du) {
			distance = min(distance, a.distance+logStride*math.Abs((b.distance-a.distance)/du))
		}
	}
	return a, b, distance
}

// runsOut reports whether the path ends without passing z: on the parameter's
// own bound, or level and far away.
func (h *Path) runsOut(z float64) (End, bool) {
	n := len(h.stations)
	last := h.stations[n-1]
	if h.scale.OnBound(last.value) && h.valueAt(last.distance+1) == last.value && last.value == h.farEnd() {
		return End{last.value, OnBound}, true
	}
	if n < 4 || h.travel(last) < farTravel {
		return End{}, false
	}
	rise := last.root - h.stations[n-3].root
	return h.limit(), rise < levelShare*(z-last.root) || h.travel(last) > logTravel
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
func (h *Path) travel(s station) (most float64) {
	for j, du := range h.moves(h.top.X, s.X) {
		if du = math.Abs(du); du > 0 && !h.space.Domains[j].Transformed() {
			du = math.Log1p(du / (math.Abs(h.top.X[j]) + math.Abs(h.first[j]) + 1/h.top.Sharpness(j)))
		}
		most = max(most, du)
	}
	return most
}

// limit returns the end of a path that never drops: a function that has
// stopped changing tends to its last value.
func (h *Path) limit() End {
	n := len(h.stations)
	if last := h.stations[n-1]; h.q.Func != nil && last.distance-h.stations[n-2].distance < levelShare*last.distance {
		return End{last.value, Unreached}
	}
	return End{h.farEnd(), Unreached}
}

// stuck returns the end of a path on which no step from in succeeds. Blocked
// says that the points beyond are impossible or infeasible.
func (h *Path) stuck(in station, z float64, blocked bool) End {
	switch last := in.distance == h.stations[len(h.stations)-1].distance; {
	case math.Abs(in.root-z) < 10*endError:
		return End{in.value, Reached}
	case last && h.travel(in) > farTravel:
		return h.limit()
	case blocked || last && in.root == 0 && in.distance > 0: // it has climbed to a degenerate edge
		return End{in.value, OnBound}
	}
	return End{math.NaN(), Lost}
}

// visit returns the station at about the given distance, which is past in and
// short of limit, starting on the line through a and b. If it finds none, the
// point that it returns says whether any was possible.
func (h *Path) visit(in, a, b station, distance, limit float64) (s station, ok bool) {
	guess := a.Shifted(h.moves(a.X, b.X), (distance-a.distance)/(b.distance-a.distance))
	for j, d := range h.space.Domains {
		if guess[j] = d.Clamp(guess[j]); math.IsNaN(guess[j]) {
			guess[j] = a.X[j]
		}
	}
	s.value = h.valueAt(distance)
	if h.q.Func != nil && h.space.Contains(guess) {
		// The guess's own value is sure to be one that the function can take.
		own := h.q.Func(guess)
		if d := h.distance(own); d > in.distance+(distance-in.distance)/20 && d < limit && (math.IsInf(limit, 1) || math.Abs(d-distance) < (limit-in.distance)/10) {
			s.value = own
		}
	}
	s.distance, h.held = h.distance(s.value), s.value
	for _, x := range [][]float64{guess, slices.Clone(in.X)} {
		if h.q.Func == nil {
			x[h.q.Param] = s.value
		}
		s.Point = in.Clone()
		if s.MoveTo(x); !s.Possible() && !h.rough || h.rough && !s.Enter() {
			continue
		}
		if s.Restore() != nil {
			s.F = math.Inf(1)
		}
		if s.Possible() {
			break
		}
	}
	if !s.Possible() || !h.minimise(s.Point) {
		return s, false
	}
	s.root = math.Sqrt(max(0, 2*(s.F-h.top.F)))
	return s, true
}

// minimise reports whether it has brought p to a minimum.
func (h *Path) minimise(p *local.Point) bool {
	if !h.rough {
		start := p.Clone()
		if local.Nearby(p, profiled) != nil || !p.Possible() {
			*p = *start
			return false
		}
		if p.State == local.Unresolved {
			return false
		}
		// The others may be running away, and have next to nothing left to gain.
		if p.State == local.Stationary || p.Distance() < 3*nearlyStationary {
			return true
		}
	}
	return local.Direct(p, profiled) && p.Possible()
}
