package expr

import "slices"

// inAllRows returns an expression free of the rows that is 1 if the comparison c
// holds in every row, or none. That is so where c only bounds a quantity that is
// monotone in one column, even as rounded: the column's two extremes then decide.
func (g *Graph) inAllRows(c Expr) Expr {
	n := g.nodes[c]
	if x, y, ok := g.bothOf(c); ok {
		x, y = g.inAllRows(x), g.inAllRows(y)
		if x == none || y == none {
			return none
		}
		return g.And(x, y)
	}
	switch {
	case !g.UsesRows(c):
		return c
	case n.op != Less && n.op != LessEq:
		return none
	}
	least, greatest := g.atExtreme(c, opLeast, maxMonotone), g.atExtreme(c, opGreatest, maxMonotone)
	if least == none {
		return none
	}
	return g.And(least, greatest)
}

// bothOf returns the two comparisons that c asks for, if it is their conjunction.
func (g *Graph) bothOf(c Expr) (x, y Expr, ok bool) {
	n := g.nodes[c]
	x, y, isSum := g.match(n.args[1], Add)
	return x, y, n.op == Less && n.args[0] == one && isSum && g.isComparison(x) && g.isComparison(y)
}

// An edge is a parameter that a support compares with a column, both as they are. No
// rounding has a part in where it lies.
type edge struct {
	param, column int
	op            Op
	upper         bool // the parameter is above the rows
}

// appendEdges appends the edges among the conditions of the support c.
func (g *Graph) appendEdges(edges []edge, c Expr) []edge {
	if x, y, ok := g.bothOf(c); ok {
		return g.appendEdges(g.appendEdges(edges, x), y)
	}
	n := g.nodes[c]
	for i := 0; i < 2 && (n.op == Less || n.op == LessEq); i++ {
		if param, column := n.args[i], n.args[1-i]; g.nodes[param].op == opParam && g.nodes[column].op == opColumn {
			edges = append(edges, edge{g.index(param), g.index(column), n.op, i == 1})
		}
	}
	return edges
}

// excludes reports whether an edge leaves some row outside the support at theta.
func (e *Evaluator) excludes(theta []float64) bool {
	return slices.ContainsFunc(e.plan.edges, func(edge edge) bool {
		least, greatest := e.ranges[edge.column][0], e.ranges[edge.column][1]
		if edge.upper {
			return ops[edge.op].scalar(greatest, theta[edge.param], 0) == 0
		}
		return ops[edge.op].scalar(theta[edge.param], least, 0) == 0
	})
}

// maxMonotone steps lead from a column to any usual edge of a support.
const maxMonotone = 8

// atExtreme returns e with its one column replaced by that column's least or
// greatest value, or none unless every step on the way is monotone.
func (g *Graph) atExtreme(e Expr, extreme Op, steps int) Expr {
	n := g.nodes[e]
	if n.op == opColumn {
		return g.intern(node{op: extreme, value: n.value})
	}
	side := 0
	switch n.op {
	case Neg:
	case Add, Sub, Mul, Div, Less, LessEq:
		if g.UsesRows(n.args[1]) {
			side = 1
		}
		if g.UsesRows(n.args[1-side]) || n.op == Div && side == 1 {
			return none
		}
	default:
		return none
	}
	if steps == 0 {
		return none
	}
	n.args[side] = g.atExtreme(n.args[side], extreme, steps-1)
	if n.args[side] == none {
		return none
	}
	return g.node(n.op, n.args)
}
