package expr

// A role says how a node of the source is used.
type role uint8

const (
	// decisive: its rounding can move the edge of the support.
	decisive role = 1 << iota
	// nonlinear: the sum over rows cannot be pushed down to it.
	nonlinear
)

// A simplifier copies a formula into a new graph, in a form that is cheaper to
// compute over rows. It may use what is known about the data.
type simplifier struct {
	*algebra
	src        *Graph
	signs      []Sign // of the columns
	uses       []int32
	role       []role
	done       []Expr // each source node's copy, plus 1
	predictors []predictor
}

// simplify copies root from src to a's graph, and returns it with its linear
// predictors. In a careful graph it finds the predictors and does no more.
func simplify(a *algebra, src *Graph, root Expr, signs []Sign) (Expr, []predictor) {
	s := &simplifier{algebra: a, src: src, signs: signs, uses: src.uses(root), done: make([]Expr, root+1)}
	s.role = src.roles(root, s.uses)
	return s.rebuild(root), s.predictors
}

func (g *Graph) roles(root Expr, uses []int32) []role {
	roles := make([]role, root+1)
	for e := root; e >= 0; e-- {
		if uses[e] == 0 {
			continue
		}
		n := &g.nodes[e]
		for i, a := range n.operands() {
			roles[a] |= roles[e]
			if g.isComparison(e) || ops[n.op].edges>>i&1 != 0 && !g.is(a, nonNegative) && !g.isScaledData(a) {
				roles[a] |= decisive
			}
			if !g.isLinearIn(n, i) {
				roles[a] |= nonlinear
			}
		}
	}
	return roles
}

// isScaledData reports whether e is data times or over a positive value, so
// that no rounding can change its sign.
func (g *Graph) isScaledData(e Expr) bool {
	n := &g.nodes[e]
	x, y := n.args[0], n.args[1]
	return (n.op == Mul || n.op == Div) && (g.isData(x) && g.is(y, positive) || g.isData(y) && g.is(x, positive))
}

// isLinearIn reports whether a sum over rows of n passes on to argument i.
func (g *Graph) isLinearIn(n *node, i int) bool {
	switch n.op {
	case Add, Sub, Neg:
		return true
	case Mul:
		return !g.isMixed(n.args[1-i])
	case Div:
		return i == 0 && !g.isMixed(n.args[1])
	case opIf:
		return i > 0 && !g.isMixed(n.args[0])
	}
	return false
}

func (s *simplifier) rebuild(e Expr) Expr {
	if s.done[e] == 0 {
		copied := s.copyOf(e)
		if s.careful || s.role[e]&decisive != 0 || !s.isMixed(copied) {
			s.nodes[copied].exact = true
		}
		s.done[e] = copied + 1
	}
	return s.done[e] - 1
}

func (s *simplifier) copyOf(e Expr) Expr {
	n := s.src.nodes[e]
	switch {
	case n.op == opColumn && n.dep == onBoth:
		return s.addPredictor(predictor{input: true, column: s.src.index(e)}, n.sign)
	case n.op == opColumn:
		return s.column(s.src.index(e), s.signs[s.src.index(e)])
	case n.op == opCall:
		var args []Expr
		for _, a := range n.operands() {
			args = append(args, s.rebuild(a))
		}
		return s.call(n.output.Routine, args, n.output.by)
	case n.op == opPick:
		t, _ := s.asTerm(e, 1, 0)
		return s.addPredictor(predictor{factors: []term{t}}, n.sign)
	case ops[n.op].arity == 0:
		return s.intern(n)
	case (n.op == Add || n.op == Sub) && n.dep == onBoth && s.role[e]&nonlinear != 0:
		if sum := s.findPredictor(e); sum != none {
			return sum
		}
	}
	return s.copyOperation(e)
}

// copyOperation applies the operation of e, or a cheaper form of it, to the copies of its operands.
func (s *simplifier) copyOperation(e Expr) Expr {
	n := s.src.nodes[e]
	args := n.args
	for i, a := range n.operands() {
		args[i] = s.rebuild(a)
	}
	if (n.op == opSignPower || n.op == opLogPower) && !s.careful {
		return s.quickPower(n.op, args[0], args[1])
	}
	if n.dep == onBoth && !s.careful && s.role[e]&decisive == 0 {
		if cheaper := s.cheapen(n.op, args[0], args[1]); cheaper != none {
			return cheaper
		}
	}
	return s.Apply(n.op, args[:]...)
}

// cheapen returns a form of op(x, y) that costs less over rows and may round
// differently, or none.
func (s *simplifier) cheapen(op Op, x, y Expr) Expr {
	switch op {
	case Neg:
		return s.product(minusOne, x)
	case Mul:
		return s.product(x, y)
	case opSquare:
		return s.product(x, x)
	case Div:
		if !s.UsesRows(y) {
			quotient := s.split(x)
			quotient.coef = s.div(quotient.coef, y)
			return s.join(quotient)
		}
	case Sub:
		if t := s.split(y); t.coef != one && t.rows != one {
			return s.add(x, s.product(minusOne, y))
		}
	case opLog:
		return s.splitLog(x, 8)
	case Pow:
		if s.is(x, positive) || s.is(x, nonNegative) && s.is(y, positive) {
			if log := s.splitLog(x, 8); log != none {
				return s.Apply(opExp, s.product(y, log))
			}
		}
	}
	return none
}

// splitLog returns log(e) as a sum in which no logarithm depends on both
// parameters and rows, or none. It looks at most depth products deep.
func (s *simplifier) splitLog(e Expr, depth int) Expr {
	n := s.nodes[e]
	x, y := n.args[0], n.args[1]
	switch {
	case n.sign&narrow != 0 || depth == 0:
	case n.op == Div && x == one && n.dep == onParams: // saves a rounding
		return s.neg(s.Apply(opLog, y))
	case n.dep != onBoth || n.op == opExp:
		return s.Apply(opLog, e)
	case (n.op == Mul || n.op == Div) && (s.is(x, positive) || s.is(y, positive)):
		lx, ly := s.splitLog(x, depth-1), s.splitLog(y, depth-1)
		if lx == none || ly == none {
			break
		}
		if n.op == Div {
			return s.sub(lx, ly)
		}
		return s.add(lx, ly)
	}
	return none
}
