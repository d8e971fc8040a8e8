package expr

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/vec"
)

// The sum of |x - c| over a column has a kink at each row, so a search takes it thousands of
// times. It needs only how many rows lie on each side of c, and their sums. This file keeps
// those in a tree, which it grows as quickselect would: only where c has been.

// distanceSum is that sum. Its arguments are c and the column's number.
var distanceSum = &Routine{Name: "distances", Exact: calculus.Hessian, passive: 2}

// distances returns the sum over rows of |e| through [distanceSum], or none.
func (h *hoister) distances(w weighting, e Expr) Expr {
	n := h.nodes[e]
	x, y := n.args[0], n.args[1]
	if n.op == Mul && !h.UsesRows(x) {
		x, y = y, x
	}
	if (n.op == Mul || n.op == Div) && !h.UsesRows(y) {
		if sum := h.distances(w, x); sum != none {
			return h.Apply(n.op, sum, h.Apply(opAbs, y))
		}
		return none
	}
	data, ok := h.shifted(e)
	if !ok || h.nodes[data].op != opColumn || w != (weighting{one, one}) {
		return none
	}
	c := x + y - data
	if n.op == Add {
		c = h.neg(c)
	}
	return h.Call(distanceSum, c, h.Const(float64(h.index(data))))
}

// sumDistances carries out [distanceSum].
func (cs *callers) sumDistances(c *Call) {
	column := int(c.Args[1])
	if cs.trees == nil {
		cs.trees = make([]*split, len(cs.columns))
	}
	if cs.trees[column] == nil {
		cs.trees[column] = &split{values: slices.Clone(cs.columns[column])}
	}
	sum, slope := cs.trees[column].distances(c.Args[0])
	c.Value = sum
	if c.order > calculus.Value {
		c.grad[0] = slope
	}
}

// A split is a node of the tree. Its parts depend on its values alone, and so no sum
// depends on which were taken before it.
type split struct {
	values []float64
	pivot  float64
	// parts is nil until it is needed. The first has the values below the pivot or, if level,
	// those that equal it, where none is lower.
	parts *[2]split
	level bool
	// spread is the sum of the values' distances from the parent's pivot.
	spread float64
}

// distances returns the sum of |x - c| and its slope in c. No term is negative, so nothing cancels.
func (s *split) distances(c float64) (sum, slope float64) {
	// Only values that were arranged against the choice of pivots would reach deepest.
	const leaf, deepest = 32, 64
	for depth := 0; len(s.values) > leaf && depth < deepest; depth++ {
		if s.parts == nil {
			s.divide()
		}
		passed, next, side := &s.parts[0], &s.parts[1], ops[opSign].scalar(c-s.pivot, 0, 0)
		switch {
		case s.level:
		case side < 0:
			passed, next = next, passed
		default:
			side = 1
		}
		n := float64(len(passed.values))
		sum, slope, s = sum+passed.spread+n*math.Abs(c-s.pivot), slope+side*n, next
	}
	for _, x := range s.values {
		sum, slope = sum+math.Abs(x-c), slope+truth(x < c)-truth(x > c)
	}
	return sum, slope
}

func (s *split) divide() {
	var sample [15]float64
	for i, row := range numeric.Spread(len(s.values), len(sample)) {
		sample[i] = s.values[row]
	}
	slices.Sort(sample[:])
	s.pivot = sample[len(sample)/2]
	n := moveBelow(s.values, s.pivot)
	s.level = n == 0
	if s.level {
		n = moveBelow(s.values, math.Nextafter(s.pivot, math.Inf(1)))
	}
	s.parts = &[2]split{{values: s.values[:n]}, {values: s.values[n:]}}
	var gaps [blockRows]float64
	for i := range s.parts {
		part := &s.parts[i]
		lost := 0.0 // by rounding (Kahan)
		for block := range slices.Chunk(part.values, blockRows) {
			vec.AddScalar(gaps[:len(block)], block, -s.pivot)
			term := math.Abs(vec.Sum(gaps[:len(block)])) - lost
			total := part.spread + term
			part.spread, lost = total, total-part.spread-term
		}
	}
}

// moveBelow moves the values below the pivot to the front, and counts them. It has no
// branch to mispredict.
func moveBelow(values []float64, pivot float64) (n int) {
	for i, x := range values {
		values[i], values[n] = values[n], x
		below := 0
		if x < pivot {
			below = 1
		}
		n += below
	}
	return n
}
