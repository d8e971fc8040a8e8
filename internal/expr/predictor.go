package expr

// A predictor is a sum of parameters times data. It stands in the graph as one
// variable, so a formula is differentiated once for all of its coefficients.
//
// It is computed as a + Σ βⱼ(xⱼ - mⱼ), for centres mⱼ and an intercept a that
// makes up for them. Derivatives are summed in a and β, and only then mapped
// to the caller's directions.
type predictor struct {
	intercepts []term // whose data is 1
	slopes     []term
	factors    []term // whose parameter depends on the row's level
	// An input has none of those. Its values are in a column.
	input  bool
	column int
}

// A term is scale × a parameter × data.
type term struct {
	param int
	scale float64
	data  Expr
	// column is the index of data if that is a plain column, else -1.
	column int
	// A factor has levels in place of param, and each row's code.
	levels
	code Expr
}

// width is the number of variables: the intercept, the slopes, then every level
// of each factor.
func (p *predictor) width() int {
	n := 1 + len(p.slopes)
	for _, t := range p.factors {
		n += t.count
	}
	return n
}

// asTerm returns scale·e as a term, if it is one. It looks at most depth
// products deep.
func (s *simplifier) asTerm(e Expr, scale float64, depth int) (term, bool) {
	n := s.src.nodes[e]
	x, y := n.args[0], n.args[1]
	switch {
	case n.op == opParam:
		return term{param: s.src.index(e), scale: scale, data: one, column: -1}, true
	case n.op == opPick:
		return term{scale: scale, data: one, levels: n.levels(), code: s.rebuild(x)}, true
	case depth == 0:
	case n.op == Neg:
		return s.asTerm(x, -scale, depth-1)
	case n.op == Mul || n.op == Div:
		if n.op == Mul && s.src.UsesParams(y) {
			x, y = y, x
		}
		if s.src.UsesParams(y) {
			break
		}
		t, ok := s.asTerm(x, scale, depth-1)
		if v, constant := s.src.Constant(y); constant {
			t.scale = ops[n.op].scalar(t.scale, v, 0)
		} else if ok {
			t.data = s.Apply(n.op, t.data, s.rebuild(y))
		}
		return t, ok
	}
	return term{}, false
}

func (s *simplifier) addPredictor(p predictor, sign Sign) Expr {
	s.predictors = append(s.predictors, p)
	return s.intern(node{op: opPredictor, dep: onBoth, value: float64(len(s.predictors) - 1), sign: sign})
}

// findPredictor rebuilds the sum e as a predictor plus other terms. It returns
// none if e holds no predictor.
func (s *simplifier) findPredictor(e Expr) Expr {
	type signed struct {
		op Op
		e  Expr
	}
	var (
		p     predictor
		rest  []signed
		inner []Expr
		walk  func(Expr, float64)
	)
	walk = func(x Expr, sign float64) {
		n := s.src.nodes[x]
		// A sum that is used elsewhere too stays whole, to be computed once.
		if (n.op == Add || n.op == Sub) && n.dep&onParams != 0 && (x == e || s.uses[x] == 1) {
			inner = append(inner, x)
			walk(n.args[0], sign)
			if n.op == Sub {
				sign = -sign
			}
			walk(n.args[1], sign)
			return
		}
		switch t, ok := s.asTerm(x, sign, 6); {
		case ok && t.count > 0:
			p.factors = append(p.factors, t)
		case ok && t.data == one:
			p.intercepts = append(p.intercepts, t)
		case ok:
			if s.nodes[t.data].op == opColumn {
				t.column = s.index(t.data)
			}
			p.slopes = append(p.slopes, t)
		case sign > 0:
			rest = append(rest, signed{Add, x})
		default:
			rest = append(rest, signed{Sub, x})
		}
	}
	walk(e, 1)
	if varying := len(p.slopes) + len(p.factors); varying == 0 || varying+len(p.intercepts) < 2 {
		for _, x := range inner {
			s.role[x] &^= nonlinear // no part of this sum holds a predictor either
		}
		return none
	}
	sum := s.addPredictor(p, 0)
	for _, r := range rest {
		sum = s.Apply(r.op, sum, s.rebuild(r.e))
		s.nodes[sum].exact = s.role[e]&decisive != 0
	}
	return sum
}
