package expr

import "math"

// The logarithm of a formula is taken without forming any part of it that could
// overflow or underflow. Each part is held as mantissa·exp(exponent), as in a
// floating-point number: exponentials, powers and tails go to the exponent, and
// weights, indicators and signs stay in the mantissa. So nothing need be known of
// a sign, the support is the formula's own, and a weight of 0 keeps its derivatives.

// The most factors that a mantissa may gather before its size moves to the exponent.
const (
	// rowFactors leaves each of them ten powers of 10.
	rowFactors = 30
	// integrandFactors allows for a variable that is tried from 1e-100 to 1e100.
	integrandFactors = 3
)

// maxSummands bounds the terms that share one exponent, since a sum whose parts
// are used twice can spell out to very many.
const maxSummands = 64

// A wide is the number mantissa·exp(exponent).
type wide struct {
	mantissa, exponent Expr
	factors            int // of the mantissa
}

// isPlain reports whether w is its mantissa.
func (w wide) isPlain() bool { return w.exponent == zero }

// A widener rewrites expressions as wide numbers.
type widener struct {
	*Graph
	maxFactors int
	// counts reports whether an expression counts as a factor.
	counts func(Expr) bool
	done   map[Expr]wide
	logs   map[Expr]Expr
}

// LogOf returns the logarithm of e, in a form that keeps its value where e or a
// part of it would overflow or underflow.
func (g *Graph) LogOf(e Expr) Expr {
	varies := func(e Expr) bool { return g.nodes[e].dep != 0 }
	log := g.newWidener(rowFactors, varies).log(e)
	if log > e {
		g.antilogs.set(log, e)
	}
	return log
}

// LogOfIntegrand is LogOf for a function that is to be integrated, and so is
// tried at points far from any data.
func (g *Graph) LogOfIntegrand(e Expr) Expr {
	return g.newWidener(integrandFactors, g.UsesRows).log(e)
}

// Written applies a function that a user's formula calls. It differs from Apply
// in taking logarithms by LogOf.
func (g *Graph) Written(op Op, args ...Expr) Expr {
	switch op {
	case opLog:
		return g.LogOf(args[0])
	case opXlogy:
		if log := g.LogOf(args[1]); log != g.Apply(opLog, args[1]) {
			return g.Apply(opTimes, args[0], log)
		}
	}
	return g.Apply(op, args...)
}

func (g *Graph) newWidener(maxFactors int, counts func(Expr) bool) *widener {
	return &widener{g, maxFactors, counts, map[Expr]wide{}, map[Expr]Expr{}}
}

func (w *widener) log(e Expr) (log Expr) {
	if log, ok := w.logs[e]; ok {
		return log
	}
	defer func() { w.logs[e] = log }()
	n := w.nodes[e]
	if n.op == opIf && !w.widen(e).isPlain() {
		return w.Apply(opIf, n.args[0], w.log(n.args[1]), w.log(n.args[2]))
	}
	// An identity keeps the digits of a logarithm near 0.
	if log := w.logarithm(e); log != none && !w.losesRange(log) {
		return log
	}
	v := w.widen(e)
	return w.add(w.Apply(opLog, v.mantissa), v.exponent)
}

// losesRange reports whether e is, but for its sign, log(1 + y) for a wide y that is not
// subtracted, or log(1 - exp(y)) for a wide y.
func (w *widener) losesRange(e Expr) bool {
	if x, _, ok := w.match(e, Neg); ok {
		e = x
	}
	op, y := w.nodes[e].op, w.nodes[e].args[0]
	return (op == opLog1mExp || op == opLog1p && w.nodes[y].op != Neg) && !w.widen(y).isPlain()
}

func (w *widener) plain(e Expr) wide { return wide{e, zero, int(truth(w.counts(e)))} }

func (w *widener) widen(e Expr) wide {
	v, ok := w.done[e]
	if !ok {
		v = w.convert(e)
		w.done[e] = v
	}
	return v
}

func (w *widener) convert(e Expr) wide {
	n := w.nodes[e]
	x, y := n.args[0], n.args[1]
	switch n.op {
	case opExp, opLogistic, opNormCDF:
		return wide{one, w.Apply(opLog, e), 0}
	case opExpm1:
		if w.is(x, nonNegative) {
			rest := w.expm1(w.neg(x))
			return wide{w.neg(rest.mantissa), w.add(rest.exponent, x), 1}
		}
		return w.expm1(x)
	case Neg:
		v := w.widen(x)
		return wide{w.neg(v.mantissa), v.exponent, v.factors}
	case opRecip:
		v := w.widen(x)
		return wide{w.Apply(opRecip, v.mantissa), w.neg(v.exponent), v.factors}
	case opSqrt:
		v := w.widen(x)
		return wide{w.Apply(opSqrt, v.mantissa), w.scale(w.Const(0.5), v.exponent), v.factors}
	case opSquare:
		v := w.within(w.widen(x), w.maxFactors/2)
		return wide{w.Apply(opSquare, v.mantissa), w.scale(w.Const(2), v.exponent), 2 * v.factors}
	case Mul, Div:
		return w.product(n.op, w.widen(x), w.widen(y))
	case Pow:
		return w.power(w.widen(x), y)
	case Add:
		return w.total(e)
	case Sub:
		return w.gap(e, w.widen(x), w.widen(y))
	case opIf:
		a, b := w.widen(y), w.widen(n.args[2])
		return wide{w.either(x, a.mantissa, b.mantissa), w.either(x, a.exponent, b.exponent), max(a.factors, b.factors)}
	}
	return w.plain(e)
}

// expm1 returns exp(x) - 1. Where that is x to the last bit, x is scaled up before it can underflow.
func (w *widener) expm1(x Expr) wide {
	const linearBelow = -40 // as a logarithm
	v := w.widen(x)
	if v.isPlain() {
		return w.plain(w.Apply(opExpm1, x))
	}
	size := w.add(v.exponent, w.Apply(opRescale, v.mantissa))
	lift := w.Apply(opCommon, w.sub(w.Const(linearBelow), size), zero)
	return wide{w.Apply(opExpm1, w.mul(v.mantissa, w.Apply(opExp, w.add(v.exponent, lift)))), w.neg(lift), 1}
}

func (w *widener) either(c, a, b Expr) Expr {
	if a == b {
		return a
	}
	return w.Apply(opIf, c, a, b)
}

// scale returns k·exponent, which is 0 where k is.
func (w *widener) scale(k, exponent Expr) Expr {
	switch {
	case exponent == zero:
		return zero
	case w.is(k, positive):
		return w.mul(k, exponent)
	}
	return w.Apply(opTimes, k, exponent)
}

// within returns v with at most so many factors in its mantissa.
func (w *widener) within(v wide, factors int) wide {
	if v.factors <= factors {
		return v
	}
	size := w.Apply(opRescale, v.mantissa)
	return wide{w.mul(v.mantissa, w.Apply(opExp, w.neg(size))), w.add(v.exponent, size), 0}
}

func (w *widener) product(op Op, a, b wide) wide {
	a = w.within(a, w.maxFactors-b.factors)
	b = w.within(b, w.maxFactors-a.factors)
	combine := Add
	if op == Div {
		combine = Sub
	}
	return wide{w.Apply(op, a.mantissa, b.mantissa), w.Apply(combine, a.exponent, b.exponent), a.factors + b.factors}
}

func (w *widener) power(base wide, k Expr) wide {
	if base.mantissa == one {
		return wide{one, w.scale(k, base.exponent), 0}
	}
	if v, ok := w.Constant(k); ok && math.Abs(v)*float64(base.factors) <= float64(w.maxFactors) && math.Abs(v) <= maxUnrolledPower {
		return wide{w.Apply(Pow, base.mantissa, k), w.scale(k, base.exponent), int(math.Ceil(math.Abs(v))) * base.factors}
	}
	size := w.Apply(opLogPower, base.mantissa, k)
	return wide{w.Apply(opSignPower, base.mantissa, k), w.add(size, w.scale(k, base.exponent)), 0}
}

// summands lists the terms of the sum e. A sum of plain terms stays one term.
func (w *widener) summands(terms []wide, e Expr) []wide {
	for _, a := range w.nodes[e].args[:2] {
		if v := w.widen(a); w.nodes[a].op == Add && !v.isPlain() && len(terms)+w.span(a, maxSummands) < maxSummands {
			terms = w.summands(terms, a)
		} else {
			terms = append(terms, w.unmasked(v))
		}
	}
	return terms
}

// unmasked moves an indicator of the data from a mantissa to the exponent. What is left is
// often the same in all rows, and then its size is taken once.
func (w *widener) unmasked(v wide) wide {
	factors := [2]Expr{one, v.mantissa}
	if x, y, ok := w.match(v.mantissa, Mul); ok {
		factors = [2]Expr{x, y}
	}
	for i, c := range factors {
		if w.isComparison(c) && w.isData(c) {
			return wide{factors[1-i], w.add(v.exponent, w.Apply(opIf, c, zero, w.Const(math.Inf(-1)))), v.factors}
		}
	}
	return v
}

// span counts the terms of the sum e, up to about limit.
func (w *widener) span(e Expr, limit int) int {
	x, y, isSum := w.match(e, Add)
	if !isSum || limit <= 1 {
		return 1
	}
	first := w.span(x, limit-1)
	return first + w.span(y, limit-first)
}

// total returns the sum e.
func (w *widener) total(e Expr) wide {
	x, y, _ := w.match(e, Add)
	a, b := w.widen(x), w.widen(y)
	switch {
	case a.exponent == b.exponent:
		return wide{w.add(a.mantissa, b.mantissa), a.exponent, max(a.factors, b.factors)}
	case x == one && b.mantissa == one:
		return wide{one, w.Apply(opSoftplus, b.exponent), 0}
	}
	terms := w.summands(nil, e)
	sum := wide{zero, w.commonExponent(terms...), 0}
	for _, t := range terms {
		sum.mantissa = w.add(sum.mantissa, w.aligned(t, sum.exponent))
	}
	return sum
}

// gap returns e, which is a - b.
func (w *widener) gap(e Expr, a, b wide) wide {
	switch {
	case a.exponent == b.exponent:
		return wide{w.sub(a.mantissa, b.mantissa), a.exponent, max(a.factors, b.factors)}
	case a.isPlain() || b.isPlain():
		return w.plain(e) // it may be the edge of a support, and so is rounded as written
	}
	common := w.commonExponent(a, b)
	if a.mantissa == one && b.mantissa == one {
		// Two probabilities near 1 differ in their logarithms long after they round to 1.
		excess := func(v wide) Expr { return w.Apply(opExpm1, w.sub(v.exponent, common)) }
		return wide{w.sub(excess(a), excess(b)), common, 1}
	}
	return wide{w.sub(w.aligned(a, common), w.aligned(b, common)), common, 1}
}

// commonExponent returns the logarithm of the size of the largest term. Any number
// near that would do as well, so it has no derivative.
func (w *widener) commonExponent(terms ...wide) Expr {
	size := func(t wide) Expr { return w.add(t.exponent, w.Apply(opLogSize, t.mantissa)) }
	largest := size(terms[0])
	for _, t := range terms[1 : len(terms)-1] {
		largest = w.Apply(opLarger, largest, size(t))
	}
	return w.Apply(opCommon, largest, size(terms[len(terms)-1]))
}

// aligned returns the mantissa that t has under another exponent.
func (w *widener) aligned(t wide, exponent Expr) Expr {
	shift := w.sub(t.exponent, exponent)
	if !w.is(t.mantissa, positive) {
		shift = w.Apply(opCapped, shift, w.Apply(opHeadroom, t.mantissa))
	}
	return w.mul(t.mantissa, w.Apply(opExp, shift))
}
