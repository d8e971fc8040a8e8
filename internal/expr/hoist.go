package expr

import "math"

// maxHoists bounds the work on a formula whose shared parts are reached under
// many different factors. Past it, sums stay where they are.
const maxHoists = 5000

// A weighting is what a row's term is multiplied by: factor where mask is 1.
// Where mask is 0 the term counts for nothing, even if it is NaN. Both depend
// on data alone.
type weighting struct{ factor, mask Expr }

type hoistKey struct {
	weighting
	e Expr
}

// A hoister pushes a sum over rows inward. What remains is a scalar formula in
// the parameters and in sums, and is linear in those that depend on parameters.
// It is finite exactly where every row's term is.
type hoister struct {
	*algebra
	done  map[hoistKey]Expr
	edges []edge
}

// hoist returns the sum over rows of weight·e, and the edges of its support that it states.
func hoist(a *algebra, weight, e Expr) (Expr, []edge) {
	if a.careful {
		return a.sum(a.mul(weight, e)), nil
	}
	h := hoister{algebra: a, done: map[hoistKey]Expr{}}
	total := h.total(weighting{weight, one}, e)
	return total, h.edges
}

func (h *hoister) total(w weighting, e Expr) Expr {
	if !h.UsesRows(e) {
		return h.mul(e, h.plain(w, one))
	}
	key := hoistKey{w, e}
	t, ok := h.done[key]
	if !ok {
		t = none
		if h.isMixed(e) && len(h.done) < maxHoists {
			t = h.push(w, e)
		}
		if t == none {
			t = h.plain(w, e)
		}
		h.done[key] = t
	}
	return t
}

func (h *hoister) plain(w weighting, e Expr) Expr {
	return h.sum(h.Apply(opIf, w.mask, h.monomial(w.factor, e), zero))
}

// push moves the sum one step into e, or returns none.
func (h *hoister) push(w weighting, e Expr) Expr {
	n := h.nodes[e]
	x, y := n.args[0], n.args[1]
	switch n.op {
	case Neg:
		return h.neg(h.total(w, x))
	case Add, Sub:
		if data, ok := h.shifted(e); ok && !ops[h.nodes[data].op].costly {
			deviation, offset := h.recentre(w, e, data)
			return h.add(h.plain(w, deviation), h.total(w, offset))
		}
		return h.Apply(n.op, h.total(w, x), h.total(w, y))
	case Mul, Div:
		if n.op == Mul && (h.isMixed(y) || !h.UsesRows(x)) {
			x, y = y, x
		}
		if !h.UsesRows(y) {
			return h.Apply(n.op, h.total(w, x), y)
		}
		if h.isData(y) {
			return h.total(weighting{h.Apply(n.op, w.factor, y), w.mask}, x)
		}
	case opAbs:
		return h.distances(w, x)
	case opSquare, opVersine, opDeviance:
		return h.pushAboutMean(w, n.op, x, y)
	case opXlogy, opXlog1py:
		// Factors of opposite signs must not cancel, since a sum of 0 hides log(y).
		if h.isData(x) && !h.UsesRows(y) {
			all := h.mul(w.factor, x)
			part := func(a Expr) Expr {
				return h.Apply(n.op, h.plain(weighting{one, w.mask}, h.Apply(opMax, a, zero)), y)
			}
			return h.sub(part(all), part(h.neg(all)))
		}
	case opIf:
		return h.pushChoice(w, x, y, n.args[2])
	}
	return none
}

// pushAboutMean expands op(x, y) about the mean of its data, or returns none.
func (h *hoister) pushAboutMean(w weighting, op Op, x, y Expr) Expr {
	switch op {
	case opSquare:
		// About the mean, the cross term is rounding error and nothing cancels.
		if data, ok := h.shifted(x); ok {
			deviation, offset := h.recentre(w, x, data)
			cross := h.add(h.mul(h.Const(2), h.plain(w, deviation)), h.total(w, offset))
			return h.add(h.plain(w, h.Apply(opSquare, deviation)), h.mul(offset, cross))
		}
	case opVersine:
		if data, ok := h.shifted(x); ok {
			// V(d + o) is V(o) + V(d)cos(o) + sin(d)sin(o), and d is small about the mean.
			d, o := h.recentre(w, x, data)
			even := h.mul(h.plain(w, h.Apply(opVersine, d)), h.Apply(opCos, o))
			odd := h.mul(h.plain(w, h.Apply(opSin, d)), h.Apply(opSin, o))
			return h.add(h.add(h.total(w, h.Apply(opVersine, o)), even), odd)
		}
	case opDeviance:
		// About the mean m, it is D(x, m) + D(m, y) + (x/m - 1)(m/y - 1).
		if h.isData(x) && !h.UsesRows(y) {
			m := h.mean(w, x)
			m = h.Apply(opIf, h.Apply(Less, zero, m), m, one)
			cross := h.mul(h.div(h.plain(w, h.sub(x, m)), m), h.div(h.sub(m, y), y))
			return h.add(h.add(h.plain(w, h.Apply(opDeviance, x, m)), h.total(w, h.Apply(opDeviance, m, y))), cross)
		}
	}
	return none
}

// shifted returns the data in e, if e is the sum or difference of data and a
// value that is the same in all rows.
func (h *hoister) shifted(e Expr) (data Expr, ok bool) {
	n := &h.nodes[e]
	for i := range 2 {
		if (n.op == Add || n.op == Sub) && h.isData(n.args[i]) && !h.UsesRows(n.args[1-i]) {
			return n.args[i], true
		}
	}
	return none, false
}

// recentre writes the shifted data e as a deviation, of data alone, plus the
// value of e at the data's mean.
func (h *hoister) recentre(w weighting, e, data Expr) (deviation, offset Expr) {
	mean, n := h.mean(w, data), h.nodes[e]
	if n.args[0] == data {
		return h.sub(data, mean), h.Apply(n.op, mean, n.args[1])
	}
	if n.op == Sub {
		return h.sub(mean, data), h.sub(n.args[0], mean)
	}
	return h.sub(data, mean), h.add(n.args[0], mean)
}

// mean returns the mean of data, or 0 if no row counts.
func (h *hoister) mean(w weighting, data Expr) Expr {
	size := weighting{h.Apply(opAbs, w.factor), w.mask}
	count := h.plain(size, one)
	return h.Apply(opIf, h.Apply(Less, zero, count), h.div(h.plain(size, data), count), zero)
}

func (h *hoister) pushChoice(w weighting, c, a, b Expr) Expr {
	// A branch of -inf only states the support: every row must take the other.
	for i, branch := range [2]Expr{a, b} {
		if v, ok := h.Constant(branch); ok && math.IsInf(v, -1) && w.mask == one && h.is(w.factor, positive) {
			if all := h.inAllRows(c); i == 1 && all != none {
				h.edges = h.appendEdges(h.edges, c)
				return h.add(h.total(w, a), h.Apply(opIf, all, zero, branch))
			}
			support := [2]Expr{zero, zero}
			support[i] = branch
			return h.add(h.total(w, [2]Expr{b, a}[i]), h.sum(h.Apply(opIf, c, support[0], support[1])))
		}
	}
	budget := 200
	if !h.isData(c) || !h.collapses(a, &budget) || !h.collapses(b, &budget) {
		return none
	}
	branch := func(c, e Expr) Expr {
		if e == zero {
			return zero
		}
		mask := h.And(w.mask, c)
		if w.mask == one && h.isComparison(c) {
			mask = c
		}
		return h.Apply(opIf, h.Apply(Less, zero, h.sum(mask)), h.total(weighting{w.factor, mask}, e), zero)
	}
	return h.add(branch(c, a), branch(h.Apply(Equal, c, zero), b))
}

// collapses reports whether the sum of e needs only sums of data. It gives up
// when it has visited budget nodes.
func (h *hoister) collapses(e Expr, budget *int) bool {
	n := h.nodes[e]
	x, y := n.args[0], n.args[1]
	*budget--
	switch {
	case n.dep != onBoth:
		return true
	case *budget < 0 || n.op == opPredictor:
		return false
	case n.op == opSquare || n.op == opVersine:
		_, ok := h.shifted(x)
		return ok
	case n.op == opXlogy || n.op == opXlog1py || n.op == opDeviance:
		return h.isData(x) && !h.UsesRows(y)
	}
	linear := false
	for i, a := range n.operands() {
		linear = linear || h.isLinearIn(&n, i)
		if h.isMixed(a) && !(h.isLinearIn(&n, i) && h.collapses(a, budget)) {
			return false
		}
	}
	return linear
}

// magnitude returns an expression for the size of the terms that were added to
// give the scalar e. The rounding error of e is proportional to it.
func (g *Graph) magnitude(e Expr, done *table[Expr]) Expr {
	if m := done.get(e); m != zero {
		return m
	}
	n := g.nodes[e]
	x, y := n.args[0], n.args[1]
	var m Expr
	switch {
	case n.op == Neg:
		m = g.magnitude(x, done)
	// A difference from a parameter rounds only once, however much cancels.
	case (n.op == Add || n.op == Sub) && g.nodes[x].op != opParam && g.nodes[y].op != opParam:
		m = g.add(g.magnitude(x, done), g.magnitude(y, done))
	case n.op == Mul:
		m = g.mul(g.magnitude(x, done), g.magnitude(y, done))
	case n.op == Div:
		m = g.div(g.magnitude(x, done), g.Apply(opAbs, y))
	case n.op == opIf:
		m = g.Apply(opIf, x, g.magnitude(y, done), g.magnitude(n.args[2], done))
	default:
		m = g.Apply(opAbs, e)
	}
	done.set(e, m)
	return m
}
