package bind

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/family"
	"github.com/mle/mle/internal/syntax"
	"gonum.org/v1/gonum/floats"
)

// A point mass is a component of a mixture. Among counts it is one more count. Among continuous
// values, a row that equals it has its probability, to which no density adds.

func isPoint(x *syntax.Node) bool { return x.Form == syntax.Call && x.Is("point") }

// point returns the law that point(value) stands for, among counts or not.
func (b *builder) point(x *syntax.Node, discrete bool) *law {
	if len(x.Parts) != 1 {
		x.At.Failf("want point(value), not %d arguments", len(x.Parts))
	}
	g, place := b.g, b.expression(x.Parts[0])
	at, constant := g.Constant(place)
	switch {
	case !constant || !(at > math.Inf(-1)):
		x.Parts[0].Begins().Failf("the value of point must be a number or inf, with no parameter or column")
	case discrete && at != math.Floor(at):
		x.Parts[0].Begins().Failf("the value of point is %v, want a whole number in a mixture of counts", at)
	}
	l := b.newLaw("point", family.Support{Discrete: discrete})
	l.isPoint, l.low, l.high = true, g.Const(math.Nextafter(at, math.Inf(-1))), place
	l.contains = func(x expr.Expr) expr.Expr { return g.Apply(expr.Equal, x, place) }
	if math.IsInf(at, 1) { // it is seen only by censoring
		l.contains = func(expr.Expr) expr.Expr { return g.Const(0) }
	} else if discrete {
		l.low = g.Const(at - 1)
	}
	if !discrete || math.IsInf(at, 1) {
		l.masses = []float64{at}
	}
	l.logProb = func(x expr.Expr, _ bool) expr.Expr { return b.choose(l.contains(x), g.Const(0), b.minusInf()) }
	// No value lies strictly inside its range, so these are never taken.
	l.logTail = func(expr.Expr, bool) expr.Expr { return g.Const(0) }
	l.logBetween = func(_, _ expr.Expr, _ bool) expr.Expr { return g.Const(0) }
	l.args, l.draw = []expr.Expr{place}, func(_ *rand.Rand, args []float64) float64 { return args[0] }
	return l
}

// addsNoValue reports whether c is a point mass that leaves the values of another law, and
// what lies between them, as they are.
func (b *builder) addsNoValue(c, other *law) bool {
	if c.high == b.plusInf() {
		return c.isPoint && other.high == c.high
	}
	return c.isPoint && b.isTrue(other.contains(c.high))
}

// isAmong is 1 where x is one of the finite masses.
func (b *builder) isAmong(x expr.Expr, masses []float64) expr.Expr {
	among := b.g.Const(0)
	for _, mass := range masses {
		if !math.IsInf(mass, 0) {
			among = b.or(among, b.g.Apply(expr.Equal, x, b.g.Const(mass)))
		}
	}
	return among
}

// atOthersMass is 1 where x has a probability in a mixture, but only a density in its component c.
func (b *builder) atOthersMass(mixture, c *law, x expr.Expr) expr.Expr {
	if c.isPoint {
		return b.g.Const(0)
	}
	return b.isAmong(x, slices.DeleteFunc(slices.Clone(mixture.masses), func(mass float64) bool { return slices.Contains(c.masses, mass) }))
}

// massesWithin returns those of a law's masses that may lie above from and at most to.
func (b *builder) massesWithin(l *law, from, to expr.Expr) (masses []float64) {
	for _, mass := range l.masses {
		if x := b.g.Const(mass); !b.isFalse(b.below(from, x)) && !b.isFalse(b.atMost(x, to)) {
			masses = append(masses, mass)
		}
	}
	return masses
}

// Masses lists the finite values that have a probability, although the outcome is no count.
func Masses(o *Outcome) []float64 {
	return slices.DeleteFunc(slices.Clone(o.line.masses), func(x float64) bool { return math.IsInf(x, 0) })
}

// HasMass reports whether the outcome is no count, and yet gives x a probability.
func HasMass(o *Outcome, x float64) bool { return slices.Contains(o.line.masses, x) }

// massAt returns the value with a probability whose step of the distribution function holds a
// quantile, if there is one. It takes the logs of p and of 1 - p.
func (n *instance) massAt(lp, lq float64) (float64, bool) {
	for _, x := range n.law.masses {
		// reaches takes the smaller tail, which has all its digits.
		reaches := func(x float64) bool {
			if lq < lp {
				return n.value(survivalProgram, x) <= lq
			}
			cdf := n.value(cdfProgram, x)
			return cdf >= lp && !math.IsInf(cdf, -1)
		}
		if reaches(x) && !reaches(math.Nextafter(x, math.Inf(-1))) {
			return x, true
		}
	}
	return 0, false
}

// proposeMasses aims the weights of a mixture's point masses at their shares of a sample. It
// returns what is left of the sample and of the weight, for the other components.
func (p *proposal) proposeMasses(l *law, s *family.Sample) (rest *family.Sample, weight float64) {
	const neverSeen, least = 0.25, 0.02 // the share of a mass at infinity, and of any
	rest, weight = s, 1
	for i, c := range l.components {
		if !c.isPoint {
			continue
		}
		at, _ := p.g.Constant(c.high)
		others := rest.Without(at)
		share := (floats.Sum(rest.Weights) - floats.Sum(others.Weights)) / floats.Sum(s.Weights)
		if math.IsInf(at, 1) {
			share = neverSeen
		} else if l.discrete { // the other components give that count too
			share /= 2
		}
		share = min(max(share, least), weight*(1-least))
		p.aim(l.args[i], share)
		weight -= share
		if len(others.Values) > 0 {
			rest = others
		}
	}
	return rest, weight
}
