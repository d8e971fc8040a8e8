package bind

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/family"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/syntax"
)

// A transform ties a law to another, which a monotone function of its values follows.
type transform struct {
	of      *law
	inverse func(w expr.Expr) expr.Expr
	// reaches is 1 for a value that the function takes.
	reaches func(w expr.Expr) expr.Expr
}

// transformedCall returns the law that transformed(expression, distribution) stands for.
func (b *builder) transformedCall(x *syntax.Node, depth int) *law {
	if len(x.Parts) != 2 {
		x.At.Failf("want transformed(expression, distribution), as in y ~ transformed(log(y), normal(mean, sd))")
	}
	if depth == maxLawDepth && b.hasText {
		x.At.Failf("distributions are nested more than %d deep", maxLawDepth)
	}
	e := b.expression(x.Parts[0])
	reads := b.g.Columns(e)
	columns := slices.DeleteFunc(slices.Clone(b.subjects), func(c int) bool { return !slices.Contains(reads, c) })
	if len(columns) != 1 {
		x.At.Failf("transformed needs a column alone on the left of ~, and an expression of it, as in y ~ transformed(log(y), normal(mean, sd))")
	}
	return b.transformed(e, columns[0], b.law(x.Parts[1], depth+1), x.Parts[0].Begins())
}

// responseIn returns the column that an expression with parameters on the left of ~ is about.
func (b *builder) responseIn(columns []int, left *syntax.Node) int {
	columns = slices.DeleteFunc(columns, func(c int) bool { return b.coded[c] || frame.IsComputed(b.columns[c]) || b.isFlag(c) })
	switch len(columns) {
	case 0:
		left.Begins().Failf("the left of ~ cannot depend on a parameter, unless it is a function of a column, as in x - loc")
	case 1:
	default:
		first, second := syntax.Spell(b.columns[columns[0]]), syntax.Spell(b.columns[columns[1]])
		left.Begins().Failf("the left of ~ has a parameter, and reads both %s and %s; name the response, as in %[1]s ~ transformed(expression, distribution)", first, second)
	}
	return columns[0]
}

// unwrap takes the function off a measurement whose ends have parameters, and leaves their
// columns. It returns the law of those, whose truncation is on their own scale.
func (b *builder) unwrap(seen *measurement, left, right *syntax.Node) *law {
	g, e := b.g, seen.low
	low, high := g.Columns(seen.low), g.Columns(seen.high)
	if seen.low != seen.high {
		both := slices.DeleteFunc(slices.Clone(low), func(c int) bool { return !slices.Contains(high, c) })
		shared := func(c int) bool { return slices.Contains(both, c) }
		low, high = slices.DeleteFunc(low, shared), slices.DeleteFunc(high, shared)
		if len(low) != 1 || len(high) != 1 || g.Substitute(e, g.Column(low[0]), g.Column(high[0])) != seen.high {
			left.Begins().Failf("an end of between cannot depend on a parameter, unless both are the same function of a column, as in between(low - loc, high - loc)")
		}
	}
	column, other := b.responseIn(low, left), b.responseIn(high, left)
	seen.low, seen.high = g.Column(column), g.Column(other)
	if column == other {
		seen.name = syntax.Spell(b.columns[column])
	}
	var under func(x *syntax.Node) *law
	under = func(x *syntax.Node) *law {
		if x.Form == syntax.Truncated {
			return b.truncatedBy(under(x.Parts[0]), x)
		}
		return b.transformed(e, column, b.law(x, 0), left.Begins())
	}
	return under(right)
}

// transformed returns the law of a column, given that e, a function of it, follows another.
func (b *builder) transformed(e expr.Expr, column int, of *law, at syntax.Pos) *law {
	g := b.g
	m, ok := g.Monotone(e, g.Column(column))
	if !ok {
		at.Failf("the expression is not seen to be monotone in %s, so it has no Jacobian; use %[1]s once, in sums, products, powers, roots, logs and exponentials", syntax.Spell(b.columns[column]))
	}
	checkTransformable(of, m, at)
	t := &transformer{b, m, of}
	l := &law{
		name: "the transformed " + strings.TrimPrefix(of.name, "the "), want: "a value that the transform takes to " + of.want, gaps: of.gaps,
		requirements: slices.Clone(of.requirements), args: []expr.Expr{m.Rises()}, contains: t.contains, logProb: t.logProb,
		transform: &transform{of: of, inverse: m.Inverse, reaches: t.reaches}, propose: t.proposer(column),
	}
	for _, s := range m.Steps {
		l.args = append(l.args, s.By)
		if (s.Kind == expr.Multiplies || s.Kind == expr.Divides) && !g.Known(s.By, signOf(constraint.Positive)) {
			b.require(l, at, b.below(g.Const(0), g.Builtin("abs", s.By)), s.By, "a factor in the transform", "a number other than 0")
		}
	}
	if of.traitsOf != nil && !m.UsesParams() { // a fixed function keeps the spread's error, but not the mean
		l.traitsOf = func() traits {
			s := of.traitsOf()
			return traits{spread: s.spread, spreadPower: s.spreadPower}
		}
	}
	l.low, l.high = t.ends()
	l.logTail = func(x expr.Expr, upper bool) expr.Expr {
		if upper {
			return t.logMass(t.extended(x), t.limit(1), false)
		}
		return t.logMass(t.limit(-1), t.extended(x), false)
	}
	l.logBetween = func(from, to expr.Expr, narrow bool) expr.Expr {
		return t.logMass(t.extended(from), t.extended(to), narrow)
	}
	return l
}

func checkTransformable(of *law, m *expr.Monotone, at syntax.Pos) {
	switch {
	case of.discrete:
		at.Failf("%s is for counts, which have no density to transform; the left of ~ may be any expression of columns alone", of.name)
	case of.circular:
		at.Failf("%s is for angles, which cannot be transformed; put the shift in its mean", of.name)
	case of.masses != nil:
		at.Failf("%s has a point mass, which cannot be transformed; put transformed(…) round the continuous part of a mixture", of.name)
	case m.UsesParams() && of.has(func(l *law) bool { return l.integrates || l.callsGo }):
		at.Failf("a transform with parameters cannot take a density or a Go function; write it, with its Jacobian, into that")
	}
}

// A transformer writes the functions of a transformed law.
type transformer struct {
	*builder
	m  *expr.Monotone
	of *law
}

// defined is 1 where the first n steps take x.
func (t *transformer) defined(x expr.Expr, n int) expr.Expr {
	defined := t.g.Const(1)
	for i := range n {
		under, over := t.past(x, i)
		defined = t.and(defined, t.and(t.not(under), t.not(over)))
	}
	return defined
}

// past gives 1 where the value that step i gets from x is under its domain, and over it.
func (t *transformer) past(x expr.Expr, i int) (under, over expr.Expr) {
	s, v := t.m.Steps[i], t.m.Prefix(i).At(x)
	under, over = t.g.Const(0), t.g.Const(0)
	if !math.IsInf(s.Low, 0) {
		under = t.atMost(v, t.g.Const(s.Low))
	}
	if !math.IsInf(s.High, 0) {
		over = t.atMost(t.g.Const(s.High), v)
	}
	return under, over
}

// fixedSteps counts the steps whose domains are known without the parameters.
func (t *transformer) fixedSteps() (n int) {
	for n < len(t.m.Steps) && !t.m.Prefix(n).UsesParams() {
		n++
	}
	return n
}

func (t *transformer) contains(x expr.Expr) expr.Expr {
	contains := t.and(t.holds(family.Support{}, x), t.defined(x, t.fixedSteps()))
	if t.m.UsesParams() {
		return contains
	}
	return t.and(contains, t.of.contains(t.m.At(x)))
}

// possible is 1 where x has a density at the parameters.
func (t *transformer) possible(x expr.Expr) expr.Expr {
	return t.and(t.defined(x, len(t.m.Steps)), t.of.contains(t.m.At(x)))
}

func (t *transformer) logProb(x expr.Expr, strict bool) expr.Expr {
	if !t.m.UsesParams() {
		return t.plus(t.of.logProb(t.m.At(x), strict), t.m.LogSlope(x))
	}
	possible, w := t.possible(x), t.m.At(x)
	if strict {
		w = t.choose(possible, w, t.inner(t.of))
	}
	return t.choose(possible, t.plus(t.of.logProb(w, strict), t.m.LogSlope(x)), t.minusInf())
}

// signed returns the infinity of a sign if rises is 1, and else the other.
func (t *transformer) signed(rises expr.Expr, sign int) expr.Expr {
	return t.choose(rises, t.g.Const(math.Inf(sign)), t.g.Const(math.Inf(-sign)))
}

// limit stands for the function's value above its domain, for the sign 1, or below it.
func (t *transformer) limit(sign int) expr.Expr { return t.signed(t.m.Rises(), sign) }

// extended is the function, continued past its domain by its limits.
func (t *transformer) extended(x expr.Expr) expr.Expr {
	w := t.m.At(x)
	for i := range slices.Backward(t.m.Steps) {
		under, over := t.past(x, i)
		restRises := t.g.Apply(expr.Equal, t.m.Prefix(i).Rises(), t.m.Rises())
		w = t.choose(under, t.signed(restRises, -1), t.choose(over, t.signed(restRises, 1), w))
	}
	return w
}

// reaches is 1 if the function takes the value w.
func (t *transformer) reaches(w expr.Expr) expr.Expr {
	x := t.m.Inverse(w)
	return t.and(t.holds(family.Support{}, x), t.defined(x, len(t.m.Steps)))
}

// logMass takes the function's values at the low and the high end of an interval.
func (t *transformer) logMass(from, to expr.Expr, narrow bool) expr.Expr {
	rises := t.m.Rises()
	return t.builder.logMass(t.of, t.choose(rises, from, to), t.choose(rises, to, from), narrow)
}

// ends returns those of the values that some parameters allow.
func (t *transformer) ends() (low, high expr.Expr) {
	low, high = t.minusInf(), t.plusInf()
	within := func(m *expr.Monotone, from, to expr.Expr) {
		from, to = m.Inverse(from), m.Inverse(to)
		low, high = t.greater(low, t.choose(m.Rises(), from, to)), t.lesser(high, t.choose(m.Rises(), to, from))
	}
	for i, s := range t.m.Steps[:t.fixedSteps()] {
		within(t.m.Prefix(i), t.g.Const(s.Low), t.g.Const(s.High))
	}
	if !t.m.UsesParams() {
		within(t.m, t.of.low, t.of.high)
	}
	return low, high
}

// inverted carries a value of the other law to this one.
func (n *instance) inverted(w float64) (x float64, reached bool) {
	f := n.run(inverseProgram, w, 0)
	return f.Output(0), f.Output(1) != 0
}

func (n *instance) transformedQuantile(lp, lq float64) float64 {
	n.loadArgs()
	if rises := n.args[0]; rises == 0 {
		lp, lq = lq, lp
	}
	x, _ := n.inverted(n.parts[0].quantile(lp, lq))
	return x
}

// drawTransformed draws again where the function does not reach, as Box and Cox's may not.
func (n *instance) drawTransformed(rng *rand.Rand) float64 {
	for range mostRejected {
		if x, reached := n.inverted(n.parts[0].draw(rng)); reached {
			return x
		}
	}
	return math.NaN()
}
