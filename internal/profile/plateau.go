package profile

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/local"
	"github.com/mle/mle/internal/numeric"
)

// A plateau is a stretch of one parameter over which the function is level, and at an
// end of which it jumps, as between two data values that a change point is compared with.
type plateau struct{ low, high float64 }

// plateauAt returns the plateau of parameter j that holds p, if there is one.
func plateauAt(p *local.Point, j int) (plateau, bool) {
	const leastWidth = 100 // first steps
	first := 1e-11 * (math.Abs(p.X[j]) + 1e-9)
	low, jumpsBelow := levelUntil(p, j, -first)
	high, jumpsAbove := levelUntil(p, j, first)
	return plateau{low, high}, high-low > leastWidth*first && (jumpsBelow || jumpsAbove)
}

// levelUntil returns the last value of parameter j at which the function is as at p, going by
// a step that grows, and whether it then jumps to another finite value.
func levelUntil(p *local.Point, j int, step float64) (last float64, jumps bool) {
	const mostSteps, leastJump = 40, 1e-6
	x := slices.Clone(p.X)
	change := func(value float64) float64 {
		x[j] = value
		return math.Abs(p.Value(x) - p.F)
	}
	in, out := p.X[j], p.X[j]+step
	for n := 0; change(out) <= p.Noise(); n++ {
		if n == mostSteps {
			return p.X[j], false
		}
		step *= Shrinkage
		in, out = out, p.X[j]+step
	}
	in, out = numeric.Bisect(in, out, func(value float64) bool { return change(value) <= p.Noise() })
	jump := change(out)
	return in, jump > leastJump+NoiseFactor*p.Noise() && jump < math.Inf(1)
}

// Stepped reports whether the top is rough only in that the likelihood steps. Each path
// then keeps to one plateau of each such parameter, unless that is its own quantity.
func (t *Top) Stepped() bool { return len(t.steps) > 0 && !slices.Contains(t.rough, true) }

// toEdges moves each stepping parameter to the end of its plateau at which a function is
// furthest out, and reports whether the function depends on any.
func (h *Path) toEdges(p *local.Point) (depends bool) {
	for _, j := range h.steps {
		level, _ := plateauAt(p, j)
		x, best := slices.Clone(p.X), h.q.Func(p.X)
		for _, x[j] = range []float64{level.low, level.high} {
			value := h.q.Func(x)
			depends = depends || value != best
			if h.side*(value-best) > 0 {
				best = value
				p.MoveTo(x)
			}
		}
	}
	return depends
}

// Plateau returns a number that tells x's plateau from the others: the function at the
// top, with the stepping parameters moved to x's.
func (t *Top) Plateau(x []float64) float64 {
	moved := slices.Clone(t.top.X)
	for _, j := range t.steps {
		moved[j] = x[j]
	}
	return t.top.Value(moved)
}
