package expr

// inAllRows returns an expression free of the rows that is 1 if the comparison c
// holds in every row, or none. That is so where c only bounds a quantity that is
// monotone in one column, even as rounded: the column's two extremes then decide.
func (g *Graph) inAllRows(c Expr) Expr {
	n := g.nodes[c]
	if x, y, isSum := g.match(n.args[1], Add); n.op == Less && n.args[0] == one && isSum && g.isComparison(x) && g.isComparison(y) {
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
