package bind

import (
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/family"
	"github.com/mle/mle/internal/syntax"
)

// mix returns the mixture of components, whose weights are divided by their sum.
func (b *builder) mix(weights []expr.Expr, components []*law, at syntax.Pos) *law {
	g, first := b.g, components[firstSpread(components)]
	l := &law{
		name: "the mixture", discrete: first.discrete, circular: first.circular, low: first.low, high: first.high,
		want: first.want, args: weights, components: components,
	}
	sum, probe := g.Const(0), g.Local(0)
	for i, c := range components {
		if c.discrete != l.discrete {
			at.Failf("a mixture cannot join counts with continuous values, as in %s and %s", first.name, c.name)
		}
		b.requireIn(l, at, weights[i], constraint.AtLeast(0), "a weight of the mixture")
		sum, l.requirements = b.plus(sum, weights[i]), append(l.requirements, c.requirements...)
		l.low, l.high, l.circular = b.lesser(l.low, c.low), b.greater(l.high, c.high), l.circular && c.circular
		l.masses = append(l.masses, c.masses...)
		if c.gaps || c.contains(probe) != first.contains(probe) && !b.addsNoValue(c, first) {
			l.gaps, l.want = true, "a value that one of its components can take"
		}
	}
	slices.Sort(l.masses)
	l.masses = slices.Compact(l.masses)
	b.requireIn(l, at, sum, constraint.Positive, "the sum of the mixture's weights")
	l.contains = func(x expr.Expr) expr.Expr {
		contains := g.Const(0)
		for _, c := range components {
			contains = b.or(contains, c.contains(x))
		}
		return contains
	}
	add := func(mayVanish bool, value func(c *law) expr.Expr) expr.Expr {
		return b.minus(b.weigh(l, mayVanish, value), g.Builtin("log", sum))
	}
	l.logProb = func(x expr.Expr, _ bool) expr.Expr {
		if l.gaps {
			return add(true, func(c *law) expr.Expr {
				return b.choose(b.or(b.atSplice(c, components, x), b.atOthersMass(l, c, x)), b.minusInf(), b.logProbAnywhere(c, x))
			})
		}
		edged := slices.ContainsFunc(components, func(c *law) bool { return c.logProb(x, true) != c.logProb(x, false) })
		massed := l.has(func(c *law) bool { return c.isPoint || c.masses != nil })
		return add(edged || massed && len(components) > 2, func(c *law) expr.Expr {
			return b.choose(b.atOthersMass(l, c, x), b.minusInf(), c.logProb(x, true))
		})
	}
	spans := func(c *law) bool { return !c.isPoint && c.low == l.low && c.high == l.high }
	l.logTail = func(x expr.Expr, upper bool) expr.Expr {
		return add(true, func(c *law) expr.Expr {
			switch {
			case spans(c):
				return c.logTail(x, upper)
			case upper:
				return b.logMass(c, x, b.plusInf(), false)
			}
			return b.logMass(c, b.minusInf(), x, false)
		})
	}
	l.logBetween = func(from, to expr.Expr, narrow bool) expr.Expr {
		return add(true, func(c *law) expr.Expr {
			if spans(c) {
				return c.logBetween(from, to, narrow)
			}
			return b.logMass(c, from, to, narrow)
		})
	}
	l.propose, l.categories = func(p *proposal, s *family.Sample) { p.divide(l, s) }, categoriesOfAll(components)
	return l
}

// weigh returns the log of the weighted sum of the components' values, which are logs. If
// those may be -Inf, a floor keeps two such from meeting, which would give NaN.
func (b *builder) weigh(mixture *law, mayVanish bool, value func(c *law) expr.Expr) expr.Expr {
	g, total := b.g, b.minusInf()
	for i, c := range mixture.components {
		logWeight, v := g.Builtin("log", mixture.args[i]), value(c)
		switch term := b.plus(logWeight, v); {
		case v == b.minusInf():
		case total != b.minusInf():
			total = g.Builtin("logaddexp", total, term)
		case mayVanish:
			total = g.Builtin("max", term, g.Const(-1e300))
		default:
			total = term
		}
	}
	if mayVanish {
		total = b.choose(b.below(total, g.Const(-1e299)), b.minusInf(), total)
	}
	return total
}

// firstSpread returns the place of the first law that is no point mass, or 0.
func firstSpread(laws []*law) int {
	return max(0, slices.IndexFunc(laws, func(l *law) bool { return !l.isPoint }))
}

// atSplice is 1 where x is both the low end of c and the high end of another
// component. Such a value belongs to the lower one alone, or it would count twice.
func (b *builder) atSplice(c *law, components []*law, x expr.Expr) expr.Expr {
	spliced := b.g.Const(0)
	for _, other := range components {
		if other != c && !c.discrete && !c.isPoint && other.high != b.plusInf() && c.low != b.minusInf() {
			meets := b.and(b.g.Apply(expr.Equal, other.high, c.low), b.g.Apply(expr.Equal, x, c.low))
			spliced = b.or(spliced, b.and(meets, other.contains(x)))
		}
	}
	return spliced
}
