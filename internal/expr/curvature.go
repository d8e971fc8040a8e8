package expr

import (
	"math"
	"slices"
)

// A curvature is what is known of a function of a chart's coordinates. A convex one counts as
// +Inf where it is undefined, and a concave one as -Inf. The rules that combine them are those
// of disciplined convex programming (Grant, Boyd and Ye, 2006).
type curvature uint8

const (
	convex curvature = 1 << iota
	concave
	level

	unknown  curvature = 0
	linear             = convex | concave
	constant           = linear | level
)

func (c curvature) is(d curvature) bool { return c&d == d }

func (c curvature) negated() curvature { return c&level | c&convex<<1 | c&concave>>1 }

// A form is t^degree times a function of that curvature, where t is the chart's.
type form struct {
	curvature
	degree float64
}

func (f form) negated() form { return form{f.curvature.negated(), f.degree} }

// at returns the curvature of f/t^degree.
func (f form) at(degree float64) curvature {
	switch {
	case f.degree == degree:
		return f.curvature
	case f.curvature == constant && f.degree == degree+1:
		return linear
	}
	return unknown
}

func (f form) plus(h form) form {
	if f.degree == h.degree {
		return form{f.curvature & h.curvature, f.degree}
	}
	if c := f.at(0) & h.at(0); c != unknown {
		return form{c, 0}
	}
	degree := min(f.degree, h.degree)
	return form{f.at(degree) & h.at(degree), degree}
}

// compositions has, for a function, the curvature that it has if all its arguments have another.
var compositions = map[Op]struct{ has, needs curvature }{
	opExp: {convex, convex}, opExpm1: {convex, convex}, opSoftplus: {convex, convex},
	opLogAddExp: {convex, convex}, opMax: {convex, convex},
	opLog: {concave, concave}, opLog1p: {concave, concave}, opSqrt: {concave, concave},
	opLogNormCDF: {concave, concave}, opMin: {concave, concave}, opLog1mExp: {concave, convex},
	opLogGamma: {convex, linear}, opLogBeta: {convex, linear},
}

func (p *prover) curvature(e Expr) curvature { return p.form(e).at(0) }

func (p *prover) all(args []Expr, c curvature) bool {
	return !slices.ContainsFunc(args, func(a Expr) bool { return !p.curvature(a).is(c) })
}

// form returns what can be shown of e.
func (p *prover) form(e Expr) form {
	if !p.g.UsesParams(e) {
		return form{constant, 0}
	}
	if known := p.forms.get(e); known != nil {
		return *known
	}
	f := p.derive(e)
	if f.curvature == unknown {
		f = p.deriveOtherwise(e)
	}
	p.forms.set(e, &f)
	return f
}

func (p *prover) derive(e Expr) form {
	n := p.g.nodes[e]
	a, b := n.args[0], n.args[1]
	if e == p.scale {
		return form{constant, p.power}
	}
	switch n.op {
	case opParam, opPick:
		return p.parameter(e)
	case Add:
		return p.form(a).plus(p.form(b))
	case Sub:
		return p.form(a).plus(p.form(b).negated())
	case Neg:
		return p.form(a).negated()
	case Mul, opTimes:
		if p.form(a).curvature != constant {
			a, b = b, a
		}
		return p.times(p.form(b), a, 1)
	case Div:
		return p.times(p.form(a), b, -1)
	case opRecip:
		return p.times(form{constant, 0}, a, -1)
	case opSquare:
		return p.form(a).size(2)
	case opAbs:
		return p.form(a).size(1)
	case opXlogy:
		return p.times(p.log(b), a, 1)
	case opColumn:
		if sum, ok := p.groupSum(e); ok && !sum.Exp {
			return p.form(sum.Of)
		}
		return form{}
	case opLog:
		return p.log(a)
	case opIf:
		return p.choice(a, b, n.args[2])
	}
	return p.compose(n.op, n.operands()...)
}

// deriveOtherwise is for what the rules of composition miss.
func (p *prover) deriveOtherwise(e Expr) form {
	for _, l := range p.lemmas {
		switch {
		case l.Value != e:
		case l.Args == nil:
			return p.form(l.Equal)
		case p.all(l.Args, linear):
			return form{concave, 0}
		}
	}
	if antilog := p.g.antilogs.get(e); antilog != zero {
		if f := p.log(antilog); f.curvature != unknown {
			return f
		}
	}
	switch n := p.g.nodes[e]; n.op {
	case opXlog1py:
		return p.times(p.compose(opLog1p, n.args[1]), n.args[0], 1)
	case opLog1p:
		if p.isLogConvex(n.args[0]) {
			return form{convex, 0}
		}
	case opParam, Mul, Div, opRecip, Pow: // the exponential of its log
		if p.logOfProduct(e).at(0).is(convex) {
			return form{p.weighted(convex, e), 0}
		}
	}
	return form{}
}

func (p *prover) parameter(e Expr) form {
	n := &p.g.nodes[e]
	first, count := int(n.value), 1
	if n.op == opPick {
		count = n.levels().count - n.levels().skip
	}
	switch {
	case n.op == opPick && p.g.UsesParams(n.args[0]):
		return form{}
	case p.isPlain(first, first+count):
		return p.coordinate()
	case p.scale != none && p.g.nodes[p.scale].op == opExp && p.g.nodes[p.scale].args[0] == e:
		return p.logOfScale()
	}
	return form{}
}

// times returns the form of f·by^power, for a power of 1 or -1.
func (p *prover) times(f form, by Expr, power float64) form {
	factor := p.form(by)
	if factor.curvature != constant {
		return form{}
	}
	return form{p.weighted(f.curvature, by), f.degree + power*factor.degree}
}

// size returns the form of |f|^power, for a power of at least 1.
func (f form) size(power float64) form {
	switch f.curvature {
	case constant:
		return form{constant, power * f.degree}
	case linear:
		return form{convex, power * f.degree}
	}
	return form{}
}

func (p *prover) compose(op Op, args ...Expr) form {
	rule, ok := compositions[op]
	switch {
	case !ok:
		return form{}
	case op == opSqrt && p.form(args[0]).curvature == constant:
		return form{constant, p.form(args[0]).degree / 2}
	case (op == opLogGamma || op == opLogBeta) && slices.ContainsFunc(args, func(a Expr) bool { return !p.g.is(a, positive) }):
		return form{}
	case p.all(args, rule.needs):
		return form{rule.has, 0}
	}
	return form{}
}

// choice allows a condition on the data, and one that confines the parameters to a convex set.
func (p *prover) choice(condition, a, b Expr) form {
	if !p.g.UsesParams(condition) {
		return p.form(a).plus(p.form(b))
	}
	if v, ok := p.g.Constant(b); ok && math.IsInf(v, -1) && p.isConvexSet(condition) {
		return form{p.curvature(a) & concave, 0}
	}
	return form{}
}

// isConvexSet reports whether a comparison holds on one.
func (p *prover) isConvexSet(condition Expr) bool {
	n := p.g.nodes[condition]
	if n.dep&onParams == 0 || n.op != Less && n.op != LessEq {
		return n.dep&onParams == 0
	}
	low, high := n.args[0], n.args[1]
	if c, d, ok := p.g.match(high, Add); ok && n.op == Less && low == one && p.g.isComparison(c) && p.g.isComparison(d) { // both hold
		return p.isConvexSet(c) && p.isConvexSet(d)
	}
	if v, ok := p.g.Constant(high); ok && math.IsInf(v, 1) {
		return p.form(low).curvature != unknown || p.logOfProduct(low).curvature != unknown
	}
	return p.form(high).plus(p.form(low).negated()).is(concave) || low == zero && p.logOfProduct(high).curvature != unknown
}

// log returns the form of log(e).
func (p *prover) log(e Expr) form {
	if f := p.logOfProduct(e); f.curvature != unknown {
		return f
	}
	return p.compose(opLog, e)
}

// logOfProduct returns the form of log|e|, where the parameters cannot change the sign of e.
func (p *prover) logOfProduct(e Expr) form {
	if !p.g.UsesParams(e) {
		return form{constant, 0}
	}
	if known := p.logs.get(e); known != nil {
		return *known
	}
	f := p.deriveLog(e)
	p.logs.set(e, &f)
	return f
}

func (p *prover) deriveLog(e Expr) form {
	n := p.g.nodes[e]
	a, b := n.args[0], n.args[1]
	switch n.op {
	case opParam:
		if e == p.scale {
			return p.logOfScale()
		}
		if j := p.g.index(e); j != p.param && slices.Contains(p.logged, j) {
			return p.coordinate()
		}
	case opExp:
		return p.form(a)
	case Mul:
		return p.logOfProduct(a).plus(p.logOfProduct(b))
	case Div:
		return p.logOfProduct(a).plus(p.logOfProduct(b).negated())
	case opRecip:
		return p.logOfProduct(a).negated()
	case opSquare, opSqrt:
		return p.logOfProduct(a)
	case Pow:
		if p.weighted(convex, a) != convex {
			return form{}
		}
		if !p.g.UsesParams(a) && p.form(b).is(linear) {
			return form{linear, p.form(b).degree}
		}
		return p.times(p.logOfProduct(a), b, 1)
	case Add, opColumn:
		if p.isSumOfExps(e) {
			return form{convex, 0}
		}
	}
	return form{}
}

// isSumOfExps reports whether e adds up exponentials of convex functions, as its own log then is.
func (p *prover) isSumOfExps(e Expr) bool {
	if a, b, ok := p.g.match(e, Add); ok {
		return p.isLogConvex(a) && p.isLogConvex(b)
	}
	sum, ok := p.groupSum(e)
	if ok && sum.Exp {
		return p.curvature(sum.Of).is(convex)
	}
	return ok && p.isLogConvex(sum.Of)
}

func (p *prover) isLogConvex(e Expr) bool {
	return p.weighted(p.logOfProduct(e).at(0)&convex, e).is(convex)
}

func (p *prover) groupSum(e Expr) (GroupSum, bool) {
	if i := slices.IndexFunc(p.sums, func(s GroupSum) bool { return s.Value == e }); i >= 0 {
		return p.sums[i], true
	}
	return GroupSum{}, false
}
