package profile

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/local"
)

// Trail returns the values at which the path has held its quantity so far, outward
// from its start, and the root of twice the drop in log-likelihood at each.
func (h *Path) Trail() (values, roots []float64) {
	for _, s := range h.stations {
		roots = append(roots, h.root(s))
	}
	return slices.Clone(h.values), roots
}

// Visit adds a station at a value, if that is past the start and the step succeeds.
func (h *Path) Visit(value float64) {
	if distance := h.distance(value); distance > 0 && distance < math.Inf(1) {
		if next, held := h.station(h.stations, distance); !next.Failed && !slices.Contains(h.values, held) {
			h.insert(next, held)
		}
	}
}

// Inside returns the points of the path so far, but for its start, at which the
// log-likelihood has dropped by at most z²/2.
func (h *Path) Inside(z float64) (points [][]float64) {
	for _, s := range h.stations[1:] {
		if h.root(s) <= z {
			points = append(points, s.X)
		}
	}
	return points
}

// LookBeyond goes on past the end at z, in case the profile comes back, until it
// has or it has dropped by much more.
func (h *Path) LookBeyond(z float64) {
	const steps, growth, hopeless = 12, 1.15, 2.0 // to five times as far, or twice the root
	n := slices.IndexFunc(h.stations, func(s Station) bool { return h.root(s) > z })
	if n < 1 {
		return
	}
	distance := h.stations[n].T
	for range steps {
		distance *= growth
		next, value := h.station(h.stations, distance)
		if next.Failed || slices.Contains(h.values, value) {
			return
		}
		h.insert(next, value)
		if root := h.root(next); root <= z || root > hopeless*z {
			return
		}
	}
}

// PastPole returns a point within z that lies beyond the one at which a function has
// become infinite, as a ratio does where its denominator changes sign, or nil.
func (h *Path) PastPole(z float64) []float64 {
	const nearer = 4 // at least, is the pole to the last station than to the one that is mirrored
	last := h.stations[len(h.stations)-1]
	if h.q.Func == nil || h.travel(last) >= farTravel {
		return nil
	}
	for _, before := range slices.Backward(h.stations) {
		if before.T > last.T/nearer {
			continue
		}
		p := local.NewPoint(h.top.Problem, last.Shifted(Displacement(h.top.Problem, before.X, last.X), 1))
		if p.Possible() && p.Restore() == nil && h.root(Station{Point: p}) <= z && !math.IsNaN(h.q.Func(p.X)) {
			return p.X
		}
		break
	}
	return nil
}
