package profile

import (
	"math"
	"slices"
	"strconv"

	"github.com/mle/mle/internal/numeric"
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

// runsOut reports whether the path ends without passing z: on the parameter's
// own bound, or level and far away.
func (h *Path) runsOut(z float64) (End, bool) {
	n := len(h.stations)
	last, value := h.stations[n-1], h.values[n-1]
	if h.scale.OnBound(value) && value == h.farEnd() {
		return End{value, OnBound}, true
	}
	if n <= 3 || !h.far(n-1) {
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

// far reports whether, by station n, a parameter or the quantity has moved by a large factor.
func (h *Path) far(n int) bool {
	estimate := h.q.At(h.top.X)
	own := h.stations[n].T - h.distance(estimate)
	if !h.scale.Transformed() {
		own = math.Log1p(own / (math.Abs(estimate) + h.stdErr))
	}
	return h.travel(h.stations[n]) >= farTravel || h.q.Func != nil && own >= farTravel
}

// travel returns the log of the largest factor by which a parameter has moved from
// the top, relative to its size or its standard error.
func (h *Path) travel(s Station) (most float64) {
	for j, du := range Displacement(h.top.Problem, h.top.X, s.X) {
		du = math.Abs(du)
		if du > 0 && !h.top.Space.Domains[j].Transformed() {
			du = math.Log1p(du / h.unit[j])
		}
		most = max(most, du)
	}
	return most
}

// limit returns the end of a path that never drops. A function that has stopped
// changing tends to its last value, and one that has come to a closed end of its
// domain while the parameters stayed near takes that value.
func (h *Path) limit() End {
	n := len(h.stations)
	switch last := h.stations[n-1]; {
	case h.q.Func == nil:
	case h.q.Domain.OnBound(h.farEnd()) && h.travel(last) < farTravel:
		return End{h.farEnd(), OnBound}
	case n > 1 && h.travel(last) >= farTravel && last.T-h.stations[n-2].T < levelShare*last.T && !h.atWall(n-1):
		return End{h.values[n-1], Unreached}
	}
	return End{h.farEnd(), Unreached}
}

// atWall reports whether float64 has next to no digits left for the quantity beyond station n.
func (h *Path) atWall(n int) bool {
	const fewDigits, tiny = 1e-9, 1e-290
	value, end := h.values[n], h.farEnd()
	if math.IsInf(end, 0) {
		return math.Abs(value) > 1/tiny
	}
	return math.Abs(value-end) < tiny+fewDigits*math.Abs(end)
}

// stuck returns the end of a path on which no step from station n succeeds.
// Blocked says that the points beyond are impossible or infeasible.
func (h *Path) stuck(n int, z float64, blocked bool) End {
	in := h.stations[n]
	switch last := n == len(h.stations)-1; {
	case math.Abs(h.root(in)-z) < lastError:
		return End{h.values[n], Reached}
	case last && (h.travel(in) > farTravel || h.atWall(n)):
		return h.limit()
	case last && h.levelled(z) && (blocked || h.far(n)):
		return End{h.farEnd(), Unreached}
	case blocked || last && h.root(in) == 0 && n > 0: // it has climbed to a degenerate edge
		return End{h.values[n], OnBound}
	}
	return End{math.NaN(), Lost}
}

// levelled reports whether the profile dropped at first, and has all but stopped over
// the second half of the way. What blocks such a path is overflow, not the model.
func (h *Path) levelled(z float64) bool {
	const share = 0.1 // of the drop, and of what is missing; a parabola makes half of its root there
	last := h.stations[len(h.stations)-1]
	middle := (last.T + h.distance(h.q.At(h.top.X))) / 2
	for _, s := range slices.Backward(h.stations) {
		if s.T < middle {
			return math.Abs(h.root(last)-h.root(s)) < share*min(h.root(last), z-h.root(last))
		}
	}
	return false
}

// jump returns the value at which the profile jumps past z, between station n and the
// next. A parameter's is exact, since it is a value in the data.
func (h *Path) jump(n int, z float64) float64 {
	in, out := h.values[n], h.values[n+1]
	if h.q.Func != nil {
		return in
	}
	x := slices.Clone(h.stations[n].X)
	in, out = numeric.Bisect(in, out, func(value float64) bool {
		x[h.q.Param] = value
		return h.top.Value(x) <= h.top.F+z*z/2
	})
	// The datum is one of two neighbouring numbers, and was written with fewer digits.
	digits := func(v float64) int { return len(strconv.FormatFloat(v, 'e', -1, 64)) }
	if digits(out) < digits(in) {
		return out
	}
	return in
}
