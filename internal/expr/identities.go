package expr

import "math"

// maxUnrolledPower is the highest whole power that is taken by multiplying.
const maxUnrolledPower = 8

// Apply returns op applied to args, or an expression that equals it for all
// values of the arguments, NaN and ±Inf included, and is no less accurate.
func (g *Graph) Apply(op Op, args ...Expr) Expr {
	var all [3]Expr
	copy(all[:], args)
	if e := g.identity(op, all[0], all[1], all[2]); e != none {
		return e
	}
	return g.node(op, all)
}

func (g *Graph) add(a, b Expr) Expr { return g.Apply(Add, a, b) }
func (g *Graph) sub(a, b Expr) Expr { return g.Apply(Sub, a, b) }
func (g *Graph) mul(a, b Expr) Expr { return g.Apply(Mul, a, b) }
func (g *Graph) div(a, b Expr) Expr { return g.Apply(Div, a, b) }
func (g *Graph) neg(a Expr) Expr    { return g.Apply(Neg, a) }
func (g *Graph) not(c Expr) Expr    { return g.sub(one, c) }
func (g *Graph) sum(a Expr) Expr    { return g.node(opSum, [3]Expr{a}) }

// identity returns a better form of op(a, b, c), or none.
func (g *Graph) identity(op Op, a, b, c Expr) Expr {
	if ops[op].commutes && a > b {
		a, b = b, a // so 0, 1 and -1 come first
	}
	switch op {
	case Add:
		if a == zero {
			return b
		}
	case Sub:
		return g.difference(a, b)
	case Mul:
		switch a {
		case one:
			return b
		case minusOne:
			return g.neg(b)
		}
	case Div:
		return g.quotient(a, b)
	case Neg:
		if a == zero {
			return zero
		}
		if x, _, ok := g.match(a, Neg); ok {
			return x
		}
	case Pow:
		return g.wholePower(a, b)
	case opAbs, opSquare, opLog1p, opXlogy, opTimes:
		if e := g.functionIdentity(op, a, b); e != none {
			return e
		}
	case opLog:
		return g.logarithm(a)
	case opIf:
		return g.choice(a, b, c)
	}
	return g.wideIdentity(op, a, b)
}

// functionIdentity is identity for the functions that have only a rule or two.
func (g *Graph) functionIdentity(op Op, a, b Expr) Expr {
	switch op {
	case opAbs:
		if g.is(a, nonNegative) {
			return a
		}
	case opSquare:
		if x, _, ok := g.match(a, opSqrt); ok && g.is(x, nonNegative) {
			return x
		}
	case opLog1p:
		if x, _, ok := g.match(a, opExp); ok {
			return g.Apply(opSoftplus, x)
		}
		if x, _, ok := g.match(a, Neg); ok {
			if rest := g.complement(x); rest != none {
				return g.Apply(opLog, rest)
			}
		}
	case opXlogy:
		if o := g.nodes[b].op; o == opLogistic || o == opNormCDF || o == opExp {
			return g.Apply(opTimes, a, g.Apply(opLog, b))
		}
	case opTimes:
		if v, ok := g.Constant(a); ok && v != 0 {
			return g.mul(a, b)
		}
	}
	return none
}

// quotient knows the logistic function as textbooks write it.
func (g *Graph) quotient(a, b Expr) Expr {
	if b == one {
		return a
	}
	if first, odds, ok := g.match(b, Add); ok && first == one {
		switch x, _, isExp := g.match(odds, opExp); {
		case isExp && a == one:
			return g.Apply(opLogistic, g.neg(x))
		case isExp && a == odds:
			return g.Apply(opLogistic, x)
		}
	}
	return none
}

func (g *Graph) difference(a, b Expr) Expr {
	switch {
	case b == zero:
		return a
	case a == zero:
		return g.neg(b)
	case a == one:
		return g.complement(b)
	}
	if x, _, ok := g.match(a, opExp); ok && b == one {
		return g.Apply(opExpm1, x)
	}
	x, _, okx := g.match(a, opLogGamma)
	y, _, oky := g.match(b, opLogGamma)
	if okx && oky && g.is(y, positive) && g.UsesParams(y) {
		if step := g.excess(x, y); step != none {
			return g.Apply(opLogGammaDiff, y, step)
		}
	}
	return none
}

// excess returns s if x is written as y + s, perhaps with both divided or
// multiplied by one constant, and none otherwise.
func (g *Graph) excess(x, y Expr) Expr {
	nx, ny := g.nodes[x], g.nodes[y]
	for i := range 2 {
		if nx.op == Add && nx.args[i] == y {
			return nx.args[1-i]
		}
		if k := nx.args[1-i]; nx.op == ny.op && (nx.op == Mul || nx.op == Div && i == 0) && g.nodes[k].op == opConst {
			for j := range 2 {
				if ny.args[1-j] == k && (nx.op == Mul || j == 0) {
					if s := g.excess(nx.args[i], ny.args[j]); s != none {
						return g.Apply(nx.op, s, k)
					}
				}
			}
		}
	}
	return none
}

// complement returns 1 - p in a form that does not cancel, or none.
func (g *Graph) complement(p Expr) Expr {
	switch n := g.nodes[p]; n.op {
	case opLogistic, opNormCDF:
		return g.Apply(n.op, g.neg(n.args[0]))
	case opExp:
		return g.neg(g.Apply(opExpm1, n.args[0]))
	}
	return none
}

func (g *Graph) logarithm(a Expr) Expr {
	n := g.nodes[a]
	x := n.args[0]
	switch {
	case n.op == opExp:
		return x
	case n.op == opLogistic:
		return g.neg(g.Apply(opSoftplus, g.neg(x)))
	case n.op == opNormCDF:
		return g.Apply(opLogNormCDF, x)
	case n.op == Add && x == one:
		return g.Apply(opLog1p, n.args[1])
	case n.op == Sub && x == one:
		return g.Apply(opLog1p, g.neg(n.args[1]))
	case n.op == Neg && g.nodes[x].op == opExpm1:
		return g.Apply(opLog1mExp, g.nodes[x].args[0])
	case n.op == Div && g.is(x, positive):
		// A share x/(x + rest) may be too near 1 to tell from it.
		if rest := g.excess(n.args[1], x); rest != none && g.is(rest, positive) {
			return g.neg(g.Apply(opLog1p, g.div(rest, x)))
		}
	}
	return none
}

func (g *Graph) wholePower(a, b Expr) Expr {
	k, ok := g.Constant(b)
	switch {
	case !ok || k != math.Trunc(k) || math.Abs(k) > maxUnrolledPower || k == 0:
		return none
	case k < 0:
		return g.wholePower(g.Apply(opRecip, a), g.Const(-k))
	case k == 1:
		return a
	case int(k)%2 == 1:
		return g.mul(g.wholePower(a, g.Const(k-1)), a)
	}
	return g.Apply(opSquare, g.wholePower(a, g.Const(k/2)))
}

// choice simplifies if(c, a, b), and sees that a condition is a comparison.
func (g *Graph) choice(c, a, b Expr) Expr {
	switch v, constant := g.Constant(c); {
	case constant && v == 0:
		return b
	case constant && !math.IsNaN(v):
		return a
	case g.isComparison(c):
		return none
	}
	chosen := g.Apply(opIf, g.Apply(NotEqual, c, zero), a, b)
	if g.nodes[c].op == opColumn {
		return chosen
	}
	return g.Apply(opIf, g.Apply(Equal, c, c), chosen, g.Const(math.NaN()))
}

func (g *Graph) isComparison(e Expr) bool {
	op := g.nodes[e].op
	return Equal <= op && op <= LessEq
}

// And returns 1 where neither a nor b is 0, else 0.
func (g *Graph) And(a, b Expr) Expr { return g.Apply(Less, one, g.add(g.IsTrue(a), g.IsTrue(b))) }

// Or returns 1 where either of a and b is not 0, else 0.
func (g *Graph) Or(a, b Expr) Expr { return g.Apply(Less, zero, g.add(g.IsTrue(a), g.IsTrue(b))) }

// IsTrue is 1 where a is a number other than 0.
func (g *Graph) IsTrue(a Expr) Expr {
	if g.isComparison(a) {
		return a
	}
	return g.Apply(Less, zero, g.Apply(opAbs, a))
}
