package profile

import (
	"math"
	"slices"
)

// A Section is the range of a second quantity where a path holds its own at one value.
type Section struct {
	// At is that value, and Best the second quantity's at the highest point there.
	At, Best float64
	// Ends are the lower and the upper one. Both are Best if the path itself has dropped that far.
	Ends [2]End
}

// Across returns how far q goes, with the path's quantity held at a value, before the
// log-likelihood has dropped by z²/2 from the top. It is false if the path cannot get there.
func (h *Path) Across(value float64, q Quantity, z float64) (Section, bool) {
	n := h.reach(value)
	if n < 0 {
		return Section{}, false
	}
	h.held = h.values[n]
	from := h.stations[n].Clone()
	s := Section{At: h.held, Best: q.At(from.X)}
	s.Ends = [2]End{{s.Best, Reached}, {s.Best, Reached}}
	if h.root(h.stations[n]) > z-lastError {
		return s, true
	}
	// The station is the top of what is left free, with the rest of the drop to go.
	own := &Top{steps: h.steps, rough: slices.Clone(h.rough)}
	if h.q.Func == nil && own.rough != nil {
		own.rough[h.q.Param] = false
	}
	from.MoveTo(from.X) // what was measured may be of the problem without the hold
	own.top = own.measured(from)
	for side := range s.Ends {
		s.Ends[side], _ = own.Path(q, side == 1).End(math.Sqrt(z*z - 2*(from.F-h.top.F))) // the caller hears the context
	}
	return s, true
}

// reach returns the index of a station at a value, or -1. Where a step fails, it first goes half of the way.
func (h *Path) reach(value float64) int {
	const mostHalvings = 8
	if n := slices.Index(h.values, value); n >= 0 {
		return n
	}
	goal := h.distance(value)
	if goal <= 0 {
		return 0
	}
	if !(goal < math.Inf(1)) { // a function's closed end is infinitely far on its scale
		return len(h.stations) - 1
	}
	for distance, try := goal, 0; try < mostHalvings && h.top.Ctx.Err() == nil; try++ {
		next, held := h.station(h.stations, distance)
		if next.Failed {
			distance = (distance + nearest(h.stations, distance)[0].T) / 2
			continue
		}
		if !slices.Contains(h.values, held) {
			h.insert(next, held)
		}
		if distance == goal {
			return slices.Index(h.values, held)
		}
		distance = goal
	}
	return -1
}
