package expr

// A linearForm is slope·x + rest. Its slope is none for what is not linear in x.
type linearForm struct{ slope, rest Expr }

// Linear writes e as slope·x + rest for a variable x, if the form of e shows how.
func (g *Graph) Linear(e, x Expr) (slope, rest Expr, ok bool) {
	forms := make([]linearForm, e+1)
	for i := range e + 1 {
		forms[i] = g.linearForm(i, forms)
		if i == x {
			forms[i] = linearForm{one, zero}
		}
	}
	return forms[e].slope, forms[e].rest, forms[e].slope != none
}

// linearForm returns the form of e, given those of its operands.
func (g *Graph) linearForm(e Expr, forms []linearForm) linearForm {
	n, varies := g.nodes[e], false
	for _, a := range n.operands() {
		if forms[a].slope == none {
			return forms[a]
		}
		varies = varies || forms[a].slope != zero
	}
	if !varies {
		return linearForm{zero, e}
	}
	a, b := forms[n.args[0]], forms[n.args[1]]
	if n.op == Mul && a.slope == zero {
		a, b = b, a
	}
	switch {
	case n.op == Neg:
		return linearForm{g.neg(a.slope), g.neg(a.rest)}
	case n.op == Add || n.op == Sub:
		return linearForm{g.Apply(n.op, a.slope, b.slope), g.Apply(n.op, a.rest, b.rest)}
	case n.op != Mul && n.op != Div || b.slope != zero:
		return linearForm{none, none}
	case a.rest == zero:
		return linearForm{g.Apply(n.op, a.slope, b.rest), zero}
	}
	return linearForm{g.Apply(n.op, a.slope, b.rest), g.Apply(n.op, a.rest, b.rest)}
}
