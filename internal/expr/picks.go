package expr

import "slices"

// A Factor is the parameters that the rows' codes choose among, as [Graph.Pick] states them.
type Factor struct {
	Pick, Code         Expr
	First, Count, Skip int
}

// Has reports whether a parameter is one of the factor's.
func (f Factor) Has(param int) bool { return f.First <= param && param < f.First+f.Count-f.Skip }

// Factors returns those whose parameters enter some expressions only through one code for each row,
// and have no part in some others.
func (g *Graph) Factors(in, notIn []Expr) (factors []Factor) {
	var spoiled []int
	for n, root := range slices.Concat(in, notIn) {
		for e, uses := range g.uses(root) {
			switch node := &g.nodes[e]; {
			case uses == 0:
			case node.op == opParam:
				spoiled = append(spoiled, g.index(Expr(e)))
			case node.op != opPick || n < len(in) && slices.ContainsFunc(factors, func(f Factor) bool { return f.Pick == Expr(e) }):
			default:
				l := node.levels()
				code := node.args[0]
				if n >= len(in) || !g.isData(code) || slices.ContainsFunc(factors, func(f Factor) bool { return f.First == l.first }) {
					spoiled = append(spoiled, l.first)
				}
				factors = append(factors, Factor{Expr(e), code, l.first, l.count, l.skip})
			}
		}
	}
	return slices.DeleteFunc(factors, func(f Factor) bool { return slices.ContainsFunc(spoiled, f.Has) })
}
