package expr

import (
	"math"
	"slices"

	"github.com/mle/mle/special"
)

// Link writes e as inverse(inner), where inverse is monotone, takes one number, and begins
// with exp, logistic or normcdf: inner is what a regression calls the linear predictor.
// If e has no such form, inner is e and inverse is nil.
func (g *Graph) Link(e Expr) (inner Expr, inverse func(float64) float64) {
	inner = e
	outer := func(x float64) float64 { return x }
	for {
		argument, f, isLink := g.outermost(e)
		if f == nil {
			return inner, inverse
		}
		rest := outer
		e, outer = argument, func(x float64) float64 { return rest(f(x)) }
		if isLink {
			inner, inverse = e, outer
		}
	}
}

var inverseLinks = map[Op]func(float64) float64{opExp: math.Exp, opExpm1: math.Expm1, opLogistic: special.Logistic, opNormCDF: special.NormCDF}

// outermost returns e's operation as a monotone function of its one argument that is no constant, or nil.
func (g *Graph) outermost(e Expr) (argument Expr, f func(float64) float64, isLink bool) {
	n := g.nodes[e]
	a, b := n.args[0], n.args[1]
	positive := SignOf(0, math.Inf(1))
	switch {
	case inverseLinks[n.op] != nil:
		return a, inverseLinks[n.op], true
	case n.op == Neg:
		return a, func(x float64) float64 { return -x }, false
	case n.op == opRecip && g.Known(a, positive):
		return a, func(x float64) float64 { return 1 / x }, false
	case arithmetic[n.op] == nil:
		return e, nil, false
	}
	if c, ok := g.Constant(b); ok {
		return a, func(x float64) float64 { return arithmetic[n.op](x, c) }, false
	}
	if c, ok := g.Constant(a); ok && (n.op != Div || g.Known(b, positive)) {
		return b, func(x float64) float64 { return arithmetic[n.op](c, x) }, false
	}
	return e, nil, false
}

var arithmetic = map[Op]func(a, b float64) float64{
	Add: func(a, b float64) float64 { return a + b },
	Sub: func(a, b float64) float64 { return a - b },
	Mul: func(a, b float64) float64 { return a * b },
	Div: func(a, b float64) float64 { return a / b },
}

// ParamsOf lists the parameters that e reads on any row, in ascending order.
func (g *Graph) ParamsOf(e Expr) (params []int) {
	for part, uses := range g.uses(e) {
		switch n := &g.nodes[part]; {
		case uses == 0:
		case n.op == opParam:
			params = append(params, g.index(Expr(part)))
		case n.op == opPick:
			for i, l := 0, n.levels(); i < l.count-l.skip; i++ {
				params = append(params, l.first+i)
			}
		}
	}
	slices.Sort(params)
	return slices.Compact(params)
}
