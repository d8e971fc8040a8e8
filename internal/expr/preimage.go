package expr

import (
	"math"

	"github.com/mle/mle/constraint"
)

// Confines returns the parameters that e depends on, and an interval that each must lie
// in for e to lie in d. It finds them if e is a chain of invertible steps from one
// parameter, or from the one that a row's level chooses. Otherwise there are none.
func (g *Graph) Confines(e Expr, d constraint.Domain) (params []int, within constraint.Domain) {
	n := g.nodes[e]
	switch {
	case d.Check() != nil:
		return nil, d
	case n.op == opParam:
		return []int{g.index(e)}, d
	case n.op == opPick && n.isIntercept():
		for i, l := 0, n.levels(); i < l.count; i++ {
			params = append(params, l.first+i)
		}
		return params, d
	}
	inner, before, ok := g.stepBack(&n, d)
	if !ok {
		return nil, d
	}
	return g.Confines(inner, before)
}

// stepBack returns the one argument of n that varies, and where it lies if n lies in d.
func (g *Graph) stepBack(n *node, d constraint.Domain) (inner Expr, before constraint.Domain, ok bool) {
	x, y := n.args[0], n.args[1]
	switch n.op {
	case Neg:
		return x, mapped(d, func(v float64) float64 { return -v }), true
	case opRecip:
		return x, underDivision(1, d), true
	case opSqrt:
		return x, mapped(Intersection(d, constraint.NonNegative), func(v float64) float64 { return v * v }), true
	case opExp:
		return x, mapped(Intersection(d, constraint.Positive), math.Log), true
	case opExpm1:
		return x, mapped(Intersection(d, constraint.Above(-1)), math.Log1p), true
	case opLog:
		return x, mapped(d, math.Exp), true
	case opLog1p:
		return x, mapped(d, math.Expm1), true
	case opTanh:
		return x, mapped(Intersection(d, constraint.Open(-1, 1)), math.Atanh), true
	case Add, Sub, Mul, Div, Pow:
		if c, constant := g.Constant(y); constant {
			before, ok = leftOf(n.op, c, d)
			return x, before, ok
		}
		if c, constant := g.Constant(x); constant {
			before, ok = rightOf(n.op, c, d)
			return y, before, ok
		}
	}
	return none, d, false
}

// leftOf returns where v lies if op(v, c) lies in d.
func leftOf(op Op, c float64, d constraint.Domain) (_ constraint.Domain, ok bool) {
	switch {
	case c == 0 || math.IsNaN(c-c):
		return d, false
	case op == Pow && c == -1:
		return underDivision(1, d), true
	case op == Pow && c == math.Floor(c): // a negative v may serve too
		return d, false
	case op == Pow:
		return mapped(Intersection(d, constraint.NonNegative), func(v float64) float64 { return math.Pow(v, 1/c) }), true
	}
	inverse := [...]Op{Add: Sub, Sub: Add, Mul: Div, Div: Mul}[op]
	return mapped(d, func(v float64) float64 { return ops[inverse].scalar(v, c, 0) }), true
}

// rightOf returns where v lies if op(c, v) lies in d.
func rightOf(op Op, c float64, d constraint.Domain) (_ constraint.Domain, ok bool) {
	switch {
	case c == 0 || math.IsNaN(c-c) || op == Pow:
		return d, false
	case op == Sub:
		return mapped(d, func(v float64) float64 { return c - v }), true
	case op == Div:
		return underDivision(c, d), true
	}
	return leftOf(op, c, d)
}

// underDivision returns an interval that holds v if c/v lies in d.
func underDivision(c float64, d constraint.Domain) constraint.Domain {
	lo, _ := d.Lower()
	hi, _ := d.Upper()
	if lo < 0 && hi > 0 {
		return constraint.Real
	}
	side := 1.0
	if lo < 0 {
		side = -1
	}
	return mapped(d, func(v float64) float64 { return c / math.Copysign(v, side) })
}

// mapped returns the image of d under a monotone function. That of an empty d is empty.
func mapped(d constraint.Domain, f func(float64) float64) constraint.Domain {
	if d.Check() != nil {
		return d
	}
	lo, closedBelow := d.Lower()
	hi, closedAbove := d.Upper()
	lo, hi = f(lo)+0, f(hi)+0 // which turns -0 into 0
	if lo > hi {
		return constraint.Interval(hi, lo, closedAbove, closedBelow)
	}
	return constraint.Interval(lo, hi, closedBelow, closedAbove)
}

// Intersection returns the values that lie in both a and b. It may be empty.
func Intersection(a, b constraint.Domain) constraint.Domain {
	loA, _ := a.Lower()
	loB, _ := b.Lower()
	hiA, _ := a.Upper()
	hiB, _ := b.Upper()
	lo, hi := max(loA, loB), min(hiA, hiB)
	return constraint.Interval(lo, hi, a.Contains(lo) && b.Contains(lo), a.Contains(hi) && b.Contains(hi))
}
