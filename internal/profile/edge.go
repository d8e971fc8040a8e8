package profile

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/local"
)

// restoreSingly returns the best possible point that meets the constraints by a move of one
// parameter, or nil. In a corner of the support, the shortest move may lead out of it.
func restoreSingly(from *local.Point) *local.Point {
	var best *local.Point
	for _, j := range from.Free() {
		p := from.Hold(slices.DeleteFunc(slices.Clone(from.Free()), func(i int) bool { return i == j })...)
		if p.Restore() == nil && p.Possible() && (best == nil || p.F < best.F) {
			best = from.Clone()
			best.MoveTo(p.X)
		}
	}
	return best
}

// atSingularity reports whether a minimisation has stopped against an edge toward which
// the likelihood grows without limit, as where a threshold meets the least value.
func atSingularity(p *local.Point) bool {
	// A retreat that is wider times as long costs wider times as much from an ordinary edge,
	// and only a few times as much from a logarithm's.
	const retreat, wider, fewTimes, coarse = 1e-12, 1000, 30, 1e-6
	if grain, _ := p.UlpStep(); p.State == local.Stationary && grain < coarse {
		return false
	}
	for _, j := range p.Free() {
		rise := func(by float64) float64 {
			x := slices.Clone(p.X)
			x[j] += by * retreat * x[j]
			return p.Value(x) - p.F
		}
		for _, side := range []float64{1, -1} {
			if math.IsInf(rise(-side*wider), 1) && rise(side) > max(SameHeight, NoiseFactor*p.Noise()) && rise(side*wider) < fewTimes*rise(side) {
				return true
			}
		}
	}
	return false
}
