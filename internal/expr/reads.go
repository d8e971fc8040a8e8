package expr

// A Guard says that a node reads First, and reads Then only in the rows where the
// comparison If holds, as "a and b" needs b only where a holds.
type Guard struct{ First, If, Then Expr }

// Reads returns, for each column that the terms use, the condition under which a row's cell
// in it is read: a term reads its Where in every row and its Value where that holds,
// and an if reads only the branch that it takes. Decides says whether a condition can be
// computed from a row's cells alone; any other reads both branches.
func (g *Graph) Reads(terms []Term, guards map[Expr]Guard, decides func(Expr) bool) map[int]Expr {
	columns := map[int]Expr{}
	for e, where := range g.WhereRead(terms, guards, decides) {
		if where != zero && g.nodes[e].op == opColumn {
			columns[g.index(Expr(e))] = where
		}
	}
	return columns
}

// WhereRead is [Graph.Reads] for every expression of the rows, which indexes the result.
func (g *Graph) WhereRead(terms []Term, guards map[Expr]Guard, decides func(Expr) bool) []Expr {
	read := make([]Expr, g.Len()) // zero is never
	mark := func(e, where Expr) { read[e] = g.either(read[e], where) }
	for _, t := range terms {
		mark(t.Where, one)
		mark(t.Value, t.Where)
	}
	for e := Expr(len(read) - 1); e >= 0; e-- {
		n, where := g.nodes[e], read[e]
		switch guard, guarded := guards[e]; {
		case where == zero || n.dep&onRows == 0 || n.op == opColumn:
		case guarded && decides(guard.If):
			mark(guard.First, where)
			mark(guard.Then, g.both(where, guard.If))
		case n.op == opIf && decides(n.args[0]):
			mark(n.args[0], where)
			mark(n.args[1], g.both(where, n.args[0]))
			mark(n.args[2], g.both(where, g.Apply(Equal, n.args[0], zero)))
		default:
			for _, a := range n.operands() {
				mark(a, where)
			}
		}
	}
	return read
}

// both is And for conditions that are 0 or 1, and often the same or always true.
func (g *Graph) both(a, b Expr) Expr {
	switch {
	case a == b || b == one:
		return a
	case a == one:
		return b
	}
	return g.And(a, b)
}

// either is to Or as both is to And.
func (g *Graph) either(a, b Expr) Expr {
	switch {
	case a == b || a == one || b == zero:
		return a
	case b == one || a == zero:
		return b
	case a == g.Apply(Equal, b, zero) || b == g.Apply(Equal, a, zero):
		return one
	}
	return g.Or(a, b)
}
