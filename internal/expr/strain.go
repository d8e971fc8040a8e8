package expr

import (
	"math"

	"github.com/mle/mle/constraint"
)

// Strain returns a smooth measure of how far the functions in the given expressions are
// from the arguments that they can take without failing or saturating, and each of needs'
// keys from its range. It counts only values that hold no such function themselves, so it
// is finite where the expressions are not. It is the constant 0 if there are none.
func (g *Graph) Strain(needs map[Expr]constraint.Domain, es ...Expr) Expr {
	root := zero
	for _, e := range es {
		root = g.node(Add, [3]Expr{root, e})
	}
	uses, sum := g.uses(root), zero
	// fragile marks the values that may fail. Local values of integrals are no columns of a row.
	fragile := make([]bool, len(uses))
	add := func(e Expr, d constraint.Domain) {
		if g.UsesParams(e) && !fragile[e] {
			sum = g.add(sum, g.squaredExcess(e, d))
		}
	}
	for i, count := range uses {
		e, n := Expr(i), g.nodes[i]
		if count == 0 {
			continue
		}
		fragile[e] = n.op == opCall || n.op == opColumn && g.index(e) < 0
		for _, a := range n.operands() {
			fragile[e] = fragile[e] || fragile[a]
		}
		if d, limited := comfortable(n.op); limited && g.UsesParams(e) {
			add(n.args[0], d)
			fragile[e] = true
		}
		if d, needed := needs[e]; needed {
			add(e, d)
		}
	}
	return sum
}

// comfortable returns where the first argument of op is best kept, if that matters.
func comfortable(op Op) (_ constraint.Domain, limited bool) {
	switch op {
	case opExp, opExpm1, opNormCDF, opLogistic, opTanh:
		return constraint.Closed(-1, 1), true
	case opLog, opSqrt, Pow:
		return constraint.Positive, true
	case opLog1p:
		return constraint.Above(-1), true
	}
	return constraint.Real, false
}

// squaredExcess is the squared distance of e from the middle of d or, on a half-line,
// from the part that is at least 1 inside it.
func (g *Graph) squaredExcess(e Expr, d constraint.Domain) Expr {
	lo, _ := d.Lower()
	hi, _ := d.Upper()
	excess := zero
	switch below, above := !math.IsInf(lo, 0), !math.IsInf(hi, 0); {
	case below && above:
		excess = g.sub(e, g.Const((lo+hi)/2))
	case below && !g.is(e, positive):
		excess = g.Apply(opMin, g.sub(e, g.Const(lo+1)), zero)
	case above:
		excess = g.Apply(opMax, g.sub(e, g.Const(hi-1)), zero)
	}
	return g.Apply(opSquare, excess)
}
