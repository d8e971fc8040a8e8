package expr

import (
	"slices"
)

// Snapshot returns the graph as it stands, for reading while g goes on growing.
func (g *Graph) Snapshot() *Graph { return &Graph{nodes: slices.Clip(g.nodes)} }

// Local returns a new variable of the given sign, to be substituted or
// integrated over.
func (g *Graph) Local(s Sign) Expr { return g.column(-g.Len(), s) }

// Known reports whether e is known to have a sign.
func (g *Graph) Known(e Expr, s Sign) bool { return g.is(e, s) }

// ParamIndex returns the index of the parameter that e is, if it is one.
func (g *Graph) ParamIndex(e Expr) (int, bool) { return g.index(e), g.nodes[e].op == opParam }

// ColumnIndex returns the index of the column that e is, if it is one.
func (g *Graph) ColumnIndex(e Expr) (int, bool) { return g.index(e), g.nodes[e].op == opColumn }

// Columns lists the columns that the expressions read, in ascending order.
func (g *Graph) Columns(es ...Expr) []int {
	var columns []int
	for _, root := range es {
		for e, uses := range g.uses(root) {
			if uses > 0 && g.nodes[e].op == opColumn {
				columns = append(columns, g.index(Expr(e)))
			}
		}
	}
	slices.Sort(columns)
	return slices.Compact(columns)
}

// Substitute returns e with to in place of from.
func (g *Graph) Substitute(e, from, to Expr) Expr {
	return g.adopt(g, e, map[Expr]Expr{from: to})
}

// adopt copies e from src, given the copies of some of its parts.
func (g *Graph) adopt(src *Graph, e Expr, copies map[Expr]Expr) Expr {
	if c, ok := copies[e]; ok {
		return c
	}
	n := src.nodes[e]
	var args []Expr
	for _, a := range n.operands() {
		args = append(args, g.adopt(src, a, copies))
	}
	switch {
	case n.op == opCall:
		copies[e] = g.call(n.output.Routine, args, n.output.by)
	case n.op == opPick:
		copies[e] = g.pick(n.levels(), args[0], n.sign)
	case args == nil:
		copies[e] = g.intern(n)
	default:
		copies[e] = g.Apply(n.op, args...)
	}
	return copies[e]
}
