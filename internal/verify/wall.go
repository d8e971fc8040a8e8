package verify

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/calculus"
)

// findWalls returns those of the rough parameters that float64 holds back, and not
// the model: just beyond the point, the function overflows or underflows.
func (e *examination) findWalls(rough []int) []int {
	return slices.DeleteFunc(slices.Clone(rough), func(j int) bool {
		a := newAxis(e.Smooth, j)
		return !a.isWall(1, e.Units) && !a.isWall(-1, e.Units)
	})
}

// isWall reports whether the function ends within an error on one side, in a way
// that no model does.
func (a axis) isWall(side float64, units Units) bool {
	if !math.IsInf(a.rise(side), 1) {
		return false
	}
	in, out := a.bisect(0, side, func(t float64) bool { return math.IsInf(a.rise(t), 1) })
	if a.Excludes(a.Shifted(a.du, out)) {
		return false
	}
	return a.Overflows(a.Shifted(a.du, out)) || a.saturates(in-side, in, out, units) || a.endsInStairs(in, -side)
}

// bisect returns the two close places between in and out at which beyond turns true.
func (a axis) bisect(in, out float64, beyond func(t float64) bool) (float64, float64) {
	const mostHalvings = 40
	for try := 0; try < mostHalvings && math.Abs(out-in) > a.ulp; try++ {
		if middle := (in + out) / 2; beyond(middle) {
			out = middle
		} else {
			in = middle
		}
	}
	return in, out
}

// saturates reports whether a row that fails at out has, at in, a probability that float64
// can barely tell from 0, or from 1, as in log(1 - p). It nears 1 gradually, from far.
func (a axis) saturates(far, in, out float64, units Units) bool {
	const rounded, negligible = 4 * calculus.Epsilon, 1e-6
	const underflowing = 650 // float64 ends near e^-708, and other factors may follow the log
	terms := func(t float64) []float64 { return units.Terms(a.Shifted(a.du, t)) }
	before, last, failed := terms(far), terms(in), terms(out)
	for i := range min(len(before), len(last), len(failed)) {
		certain := math.Abs(last[i]) < rounded && before[i] != 0 && math.Abs(before[i]) < negligible
		if math.IsInf(failed[i], 1) && (certain || last[i] > underflowing) {
			return true
		}
	}
	return false
}

// endsInStairs reports whether the first jump inward from an edge is the log of a whole
// number, as it is where a probability steps from the least float64 to the next.
func (a axis) endsInStairs(edge, inward float64) bool {
	const first, last, leastJump, tolerance = 1e-9, 1e4, math.Ln2 / 2, 1e-3
	end := a.rise(edge)
	for t := inward * max(first, leastUlps*a.ulp); math.Abs(t) < last; t *= 2 {
		slope := (a.rise(edge+t) - end) / t
		jumped := func(s float64) bool { return math.Abs(a.rise(edge+s)-end-slope*s) > leastJump }
		if jumped(2 * t) {
			before, after := a.bisect(t, 2*t, jumped)
			ratio := math.Exp(a.rise(edge+before) - a.rise(edge+after))
			return ratio > 1+tolerance && math.Abs(ratio-math.Round(ratio)) < tolerance
		}
	}
	return false
}
