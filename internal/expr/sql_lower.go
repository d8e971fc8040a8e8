package expr

import (
	"math"
	"slices"
)

// A lowering builds a graph from the operations that have a spelling, rounded as they are written.
type lowering struct{ g *Graph }

// A lowerRule writes an operation on a and b with simpler ones.
type lowerRule func(l lowering, a, b Expr) Expr

// do applies any operation that has a spelling or a rule.
func (l lowering) do(op Op, operands ...Expr) Expr {
	var args [3]Expr
	copy(args[:], operands)
	a, b := args[0], args[1]
	varies := slices.ContainsFunc(args[:], l.g.UsesRows)
	switch {
	case op == opIf && !l.g.UsesRows(a) && l.g.nodes[a].value != 0, op == opIf && b == args[2]:
		return b
	case op == opIf && !l.g.UsesRows(a):
		return args[2]
	case op == Mul && a == one, op == Add && a == zero:
		return b
	case (op == Mul || op == Div) && b == one, (op == Add || op == Sub) && b == zero:
		return a
	case ops[op].lower != nil && (varies || ops[op].scalar == nil):
		return ops[op].lower(l, a, b)
	}
	return l.g.node(op, args)
}

func (l lowering) k(x float64) Expr       { return l.g.Const(x) }
func (l lowering) sub(a, b Expr) Expr     { return l.do(Sub, a, b) }
func (l lowering) div(a, b Expr) Expr     { return l.do(Div, a, b) }
func (l lowering) neg(a Expr) Expr        { return l.do(Neg, a) }
func (l lowering) abs(a Expr) Expr        { return l.do(opAbs, a) }
func (l lowering) log(a Expr) Expr        { return l.do(opLog, a) }
func (l lowering) exp(a Expr) Expr        { return l.do(opExp, a) }
func (l lowering) when(c, a, b Expr) Expr { return l.do(opIf, c, a, b) }
func (l lowering) add(es ...Expr) Expr    { return l.fold(Add, es) }
func (l lowering) mul(es ...Expr) Expr    { return l.fold(Mul, es) }

// below is 1 where a is below x.
func (l lowering) below(a Expr, x float64) Expr { return l.do(Less, a, l.k(x)) }

func (l lowering) fold(op Op, es []Expr) Expr {
	total := es[0]
	for _, e := range es[1:] {
		total = l.do(op, total, e)
	}
	return total
}

// polynomial has the coefficients from the constant one up.
func (l lowering) polynomial(x Expr, coefficients ...float64) Expr {
	sum := l.k(coefficients[len(coefficients)-1])
	for _, c := range slices.Backward(coefficients[:len(coefficients)-1]) {
		sum = l.add(l.k(c), l.mul(x, sum))
	}
	return sum
}

func (l lowering) clamp(a Expr, size float64) Expr {
	return l.do(opMin, l.do(opMax, a, l.k(-size)), l.k(size))
}

func addLowerRules() {
	for op, rule := range map[Op]lowerRule{
		NotEqual: func(l lowering, a, b Expr) Expr { return l.sub(one, l.do(Equal, a, b)) },
		Pow: func(l lowering, a, b Expr) Expr {
			return l.when(b, l.mul(l.do(opParity, a, b), l.exp(l.mul(b, l.log(l.abs(a))))), one)
		},
		opSquare: func(l lowering, a, _ Expr) Expr { return l.mul(a, a) },
		opRecip:  func(l lowering, a, _ Expr) Expr { return l.div(one, a) },
		opTimes:  func(l lowering, a, b Expr) Expr { return l.when(a, l.mul(a, b), zero) },
		opChain:  func(l lowering, a, b Expr) Expr { return l.when(b, l.do(opTimes, a, b), zero) },
		opSign:   func(l lowering, a, _ Expr) Expr { return l.sub(l.do(Less, zero, a), l.do(Less, a, zero)) },
		opMin:    func(l lowering, a, b Expr) Expr { return l.neg(l.do(opMax, l.neg(a), l.neg(b))) },

		opLog1p: lowerLog1p, opExpm1: lowerExpm1,
		opLog1mExp: func(l lowering, a, _ Expr) Expr {
			return l.when(l.below(a, -math.Ln2), l.do(opLog1p, l.neg(l.exp(a))), l.log(l.neg(l.do(opExpm1, a))))
		},
		opXlogy:    func(l lowering, a, b Expr) Expr { return l.do(opTimes, a, l.log(b)) },
		opXlog1py:  func(l lowering, a, b Expr) Expr { return l.do(opTimes, a, l.do(opLog1p, b)) },
		opDeviance: func(l lowering, a, b Expr) Expr { return l.sub(l.sub(l.div(a, b), one), l.log(l.div(a, b))) },
		opVersine: func(l lowering, a, _ Expr) Expr {
			return l.mul(l.k(2), l.do(opSquare, l.do(opSin, l.mul(a, l.k(0.5)))))
		},

		opDecay: func(l lowering, a, _ Expr) Expr {
			if x, _, ok := l.g.match(a, Neg); ok {
				a = x
			}
			return l.exp(l.neg(l.abs(a)))
		},
		opLogistic: func(l lowering, a, _ Expr) Expr {
			return l.div(l.when(l.below(a, 0), l.do(opDecay, a), one), l.add(one, l.do(opDecay, a)))
		},
		opSoftplus: func(l lowering, a, _ Expr) Expr { return l.add(l.do(opMax, a, zero), l.do(opLog1p, l.do(opDecay, a))) },
		opLogAddExp: func(l lowering, a, b Expr) Expr {
			gap := l.when(l.do(Equal, a, b), zero, l.sub(a, b)) // equal infinities have no difference
			return l.add(l.do(opMax, a, b), l.do(opLog1p, l.do(opDecay, gap)))
		},

		opLogSize:   func(l lowering, a, _ Expr) Expr { return l.when(a, l.do(opRescale, a), l.k(math.Inf(-1))) },
		opRescale:   func(l lowering, a, _ Expr) Expr { return l.when(a, l.clamp(l.log(l.abs(a)), maxLogSize), zero) },
		opLarger:    func(l lowering, a, b Expr) Expr { return l.do(opMax, a, b) },
		opCommon:    func(l lowering, a, b Expr) Expr { return l.clamp(l.do(opMax, a, b), maxExponent) },
		opCapped:    func(l lowering, a, b Expr) Expr { return l.do(opMin, a, b) },
		opHeadroom:  func(l lowering, a, _ Expr) Expr { return l.when(a, l.k(math.Inf(1)), l.k(zeroHeadroom)) },
		opSignPower: func(l lowering, a, b Expr) Expr { return l.when(a, l.do(opParity, a, b), l.do(Pow, a, b)) },
		opLogPower:  func(l lowering, a, b Expr) Expr { return l.when(a, l.do(opXlogy, b, l.abs(a)), zero) },
		opParity: func(l lowering, a, b Expr) Expr {
			odd := l.sub(b, l.mul(l.k(2), l.do(opFloor, l.mul(b, l.k(0.5)))))
			return l.when(l.below(a, 0), l.when(odd, l.when(l.sub(odd, one), l.k(math.NaN()), minusOne), one), one)
		},

		opLogGamma: lowerLogGamma, opDigamma: lowerDigamma, opTrigamma: lowerTrigamma,
		opLogGammaDiff: lowerLogGammaDiff, opDigammaDiff: lowerDigammaDiff, opTrigammaDiff: lowerTrigammaDiff,
		opLogBeta: func(l lowering, a, b Expr) Expr {
			less := l.do(opMin, a, b)
			return l.sub(l.do(opLogGamma, less), l.do(opLogGammaDiff, l.do(opMax, a, b), less))
		},
		opNormCDF: lowerNormCDF, opLogNormCDF: lowerLogNormCDF, opInvMills: lowerInvMills, opInvMillsSlope: lowerInvMillsSlope,
		opLog1pOver: lowerLog1pOver(0), opLog1pOverSlope: lowerLog1pOver(1), opLog1pOverBend: lowerLog1pOver(2),
	} {
		ops[op].lower = rule
	}
}

// lowerLog1p makes up for the rounding of 1 + a (Goldberg, 1991).
func lowerLog1p(l lowering, a, _ Expr) Expr {
	u := l.add(one, a)
	kept := l.sub(u, one)
	return l.when(kept, l.mul(l.log(u), l.when(l.below(a, 1), l.div(a, kept), one)), a)
}

func lowerExpm1(l lowering, a, _ Expr) Expr {
	t := l.do(opTanh, l.mul(a, l.k(0.5)))
	return l.when(l.below(l.abs(a), 1), l.div(l.add(t, t), l.sub(one, t)), l.sub(l.exp(a), one))
}

// lowerLog1pOver follows [log1pOver].
func lowerLog1pOver(order int) lowerRule {
	return func(l lowering, z, s Expr) Expr {
		y := l.mul(s, z)
		v, whole := l.div(z, l.add(one, y)), l.div(l.do(opLog1p, y), s)
		if order == 0 {
			return l.when(l.below(l.abs(y), 1e-20), z, whole)
		}
		whole, power := l.div(l.sub(v, whole), s), l.mul(z, z)
		if order == 2 {
			whole, power = l.neg(l.div(l.add(l.mul(v, v), whole, whole), s)), l.mul(power, z)
		}
		return l.when(l.below(l.abs(y), log1pOverReach), l.mul(l.polynomial(l.neg(y), log1pOverSeries[order][:]...), power), whole)
	}
}
