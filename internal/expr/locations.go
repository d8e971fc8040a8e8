package expr

import "slices"

// A Location is a parameter that is subtracted from a column: the place of a peak, a
// line or a source. Scale is the parameter that the distance is divided by, or -1. It
// is a width to the given Power.
type Location struct {
	Param, Column, Scale int
	Power                float64
}

// IsDistance reports whether e is a difference of a column and a parameter, or a quotient
// that may scale one.
func (g *Graph) IsDistance(e Expr) bool {
	_, ok := g.location(e)
	return ok
}

func (g *Graph) location(e Expr) (l Location, ok bool) {
	switch n := g.nodes[e]; n.op {
	case Sub:
		column, param := n.args[0], n.args[1]
		if g.nodes[column].op == opParam {
			column, param = param, column
		}
		return Location{g.index(param), g.index(column), -1, 1}, g.nodes[column].op == opColumn && g.isData(column) && g.index(column) >= 0 && g.nodes[param].op == opParam
	case Neg:
		return g.location(n.args[0])
	case opSquare:
		l, ok = g.location(n.args[0])
		l.Power = 2
		return l, ok && l.Scale < 0
	case Div:
		l, ok = g.location(n.args[0])
		by := n.args[1]
		if x, y, isProduct := g.match(by, Mul); isProduct { // as in 2*s^2
			by = max(x, y)
			if g.UsesParams(min(x, y)) {
				by = min(x, y)
			}
		}
		if x, _, squared := g.match(by, opSquare); squared {
			by, l.Power = x, l.Power/2
		}
		l.Scale = g.index(by)
		return l, ok && g.nodes[by].op == opParam
	}
	return l, false
}

// FindLocations returns the locations among some nodes, one for each parameter.
func FindLocations(g *Graph, nodes []Expr) (found []Location) {
	for _, e := range nodes {
		l, ok := g.location(e)
		switch i := slices.IndexFunc(found, func(m Location) bool { return m.Param == l.Param }); {
		case ok && i < 0:
			found = append(found, l)
		case ok && found[i].Scale < 0:
			found[i] = l
		}
	}
	return found
}
