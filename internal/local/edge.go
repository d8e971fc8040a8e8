package local

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/numeric"
	"gonum.org/v1/gonum/mat"
)

// An edge is where the function becomes impossible as one parameter moves
// outward, by steps of about the given signed size.
type edge struct {
	param   int
	outward float64
}

// find moves x[e.param] to the last possible value before the edge, within the
// given number of quadruplings of the step, and reports whether there is one.
func (e edge) find(pr *Problem, x []float64, reach int) bool {
	possible := func(v float64) bool {
		x[e.param] = v
		return pr.Value(x) < math.Inf(1)
	}
	from, step := x[e.param], e.outward
	started := possible(from)
	if !started {
		step = -step
	}
	inside, outside := from, from+step
	for ; possible(outside) == started; inside, outside = outside, from+step {
		if reach == 0 {
			return false
		}
		step, reach = 4*step, reach-1
	}
	if !started {
		inside, outside = outside, inside
	}
	x[e.param], _ = numeric.Bisect(inside, outside, possible)
	return true
}

// sides returns the edges that free coordinate c may have, a standard error to each side.
func (p *Point) sides(c int) [2]edge {
	j := p.free[c]
	slope, _ := p.Space.Domains[j].Slope(p.X[j])
	step := slope / p.basis.Sharpness(c)
	return [2]edge{{j, step}, {j, -step}}
}

// snap moves each parameter onto an edge within reach if that is no higher, to
// the last bit, so that the end of a support lands on its row. It returns the
// edges that the point is on.
func (p *Point) snap() []edge {
	var edges []edge
	for c, j := range p.free {
		for _, e := range p.sides(c) {
			x := slices.Clone(p.X)
			if !p.Space.Domains[j].Contains(x[j] + e.outward) {
				e.outward *= edgeNudge
			}
			if p.Space.Domains[j].Contains(x[j]+e.outward) && e.find(p.Problem, x, 0) {
				p.improve(x)
				if p.X[j] == x[j] {
					edges = append(edges, e)
				}
			}
		}
	}
	return edges
}

// Enter reports whether the point is possible, after moving it across an edge
// along one parameter if it was not.
func (p *Point) Enter() bool {
	for c := range p.free {
		for _, e := range p.sides(c) {
			if x := slices.Clone(p.X); !p.Possible() && e.find(p.Problem, x, edgeReach) {
				p.MoveTo(x)
			}
		}
	}
	return p.Possible()
}

// followEdges snaps to the edges, and minimises along each that is oblique: with
// its parameter kept on it, the others meet only kinks. A simplex search alone
// would stick there.
func (p *Point) followEdges(goal Goal) {
	edges := p.snap()
	for _, e := range edges {
		// The edge is oblique if retreating from it frees another parameter.
		if !slices.ContainsFunc(edges, func(other edge) bool {
			x := slices.Clone(p.X)
			x[e.param] -= e.outward * edgeRetreat
			x[other.param] += other.outward * edgeNudge
			return other.param != e.param && p.Value(x) < math.Inf(1)
		}) {
			continue
		}
		onEdge := func(x []float64) []float64 {
			x = slices.Clone(x)
			if p.stopped() || !e.find(p.Problem, x, edgeReach) {
				return nil
			}
			return x
		}
		along := p.Hold(e.param).On(&Problem{Ctx: p.Ctx, Space: p.Space, Eval: func(dst *calculus.Jet, x []float64, _ *mat.Dense, _ calculus.Order) {
			dst.F = math.Inf(1)
			if y := onEdge(x); y != nil {
				p.eval(dst, y, nil, calculus.Value)
			}
		}}, 1)
		if !along.Possible() {
			continue
		}
		along.wide = false
		along.WhitenWidely()
		x, _, _ := along.flatten(BFGS, goal, clearOfNoise*along.fineStep())
		if y := onEdge(x); y != nil {
			p.improve(y)
		}
	}
}
