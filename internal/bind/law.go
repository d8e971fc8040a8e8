package bind

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/family"
	"github.com/mle/mle/internal/syntax"
)

// A law is a distribution, as expressions. Families, mixtures, truncations,
// densities and Go functions are all laws, so censoring, bins and fitted
// distributions are each written once.
type law struct {
	name               string
	discrete, circular bool
	// masses lists in order the values that have a probability, although they are no counts.
	masses  []float64
	isPoint bool
	// All the mass is above low and at most high, whatever the parameters are.
	low, high expr.Expr
	// contains is 1 for a value that some parameters allow, which want describes.
	// Unless gaps is set, that is true of any value between two such.
	contains     func(x expr.Expr) expr.Expr
	want         string
	gaps         bool
	requirements []requirement

	// logProb takes a value that the law contains. Past an edge that the
	// parameters move, it may be NaN in place of -Inf, unless strict is set.
	logProb func(x expr.Expr, strict bool) expr.Expr
	// logTail and logBetween take points strictly between low and high, whole
	// ones if the law is discrete. With narrow, logBetween takes more care.
	logTail    func(x expr.Expr, upper bool) expr.Expr
	logBetween func(a, b expr.Expr, narrow bool) expr.Expr

	// The rest is optional. With logHazard, logTail must hold at low too.
	logHazard func(x expr.Expr) expr.Expr
	quantile  func(lp, lq expr.Expr) expr.Expr
	draw      func(rng *rand.Rand, args []float64) float64
	// args are the sampler's, a mixture's weights, or a truncation's log mass.
	args       []expr.Expr
	components []*law
	joint      *joint // which this one is a margin of
	base       *law   // which this one is, cut to the range from cut[0] to cut[1]
	cut        [2]expr.Expr
	transform  *transform // if set, args[0] says whether it rises
	propose    func(p *proposal, s *family.Sample)
	// locationScale is the law's family, if rows differ only in location and scale.
	locationScale *family.Family
	// traitsOf, if set, builds what a family's arguments say of its mean and its spread.
	traitsOf func() traits
	// categories is set if the values 1 to K stand for categories.
	categories *categories
	// integrates is set if the density or the tails need hints of where the mass is.
	integrates bool
	callsGo    bool

	programs programs
}

// parts lists the laws that l is made of.
func (l *law) parts() []*law {
	switch {
	case l.base != nil:
		return []*law{l.base}
	case l.transform != nil:
		return []*law{l.transform.of}
	}
	return l.components
}

// has reports whether the law, or any part of it, has a property.
func (l *law) has(property func(*law) bool) bool {
	return property(l) || slices.ContainsFunc(l.parts(), func(part *law) bool { return part.has(property) })
}

// A requirement is a condition on a law's arguments, and the words for its failure.
type requirement struct {
	holds, value expr.Expr
	what, want   string
	domain       constraint.Domain // of value, if holds says that it lies in one
}

// newLaw returns a law with only its support.
func (b *builder) newLaw(name string, s family.Support) *law {
	lo, _ := s.Lower()
	hi, _ := s.Upper()
	if s.Discrete {
		lo = math.Floor(lo)
		if s.Contains(lo) {
			lo--
		}
		hi = math.Floor(hi)
		if !s.Contains(hi) && hi > lo {
			hi--
		}
	}
	var masses []float64
	if s.MassAtZero {
		lo, masses = math.Nextafter(0, -1), []float64{0}
	}
	return &law{
		name: name, discrete: s.Discrete, circular: s.Circular, masses: masses, low: b.g.Const(lo), high: b.g.Const(hi),
		contains: func(x expr.Expr) expr.Expr { return b.holds(s, x) }, want: s.String(),
		propose: func(*proposal, *family.Sample) {},
	}
}

// holds is 1 where x is in s.
func (b *builder) holds(s family.Support, x expr.Expr) expr.Expr {
	side := func(closed bool, low, high expr.Expr) expr.Expr {
		if closed {
			return b.atMost(low, high)
		}
		return b.below(low, high)
	}
	lo, closedBelow := s.Lower()
	hi, closedAbove := s.Upper()
	holds := b.and(side(closedBelow, b.g.Const(lo), x), side(closedAbove, x, b.g.Const(hi)))
	if s.Discrete {
		return b.and(holds, b.g.Apply(expr.Equal, x, b.floor(x)))
	}
	return holds
}

// require adds a requirement, or fails at once if it can never hold.
func (b *builder) require(l *law, at syntax.Pos, holds, value expr.Expr, what, want string) {
	if v, _ := b.g.Constant(value); b.isFalse(holds) {
		at.Failf("%s is %v, want %s", what, v, want)
	} else if !b.isTrue(holds) {
		l.requirements = append(l.requirements, requirement{holds: holds, value: value, what: what, want: want})
	}
}

// requireIn requires value to lie in d, unless its form shows that it does.
func (b *builder) requireIn(l *law, at syntax.Pos, value expr.Expr, d constraint.Domain, what string) {
	if s := (family.Support{Domain: d}); !b.g.UsesParams(value) || !b.g.Known(value, signOf(d)) {
		known := len(l.requirements)
		b.require(l, at, b.holds(s, value), value, what, s.String())
		if len(l.requirements) > known {
			l.requirements[known].domain = d
		}
	}
	b.arguments = append(b.arguments, argument{value, d, what})
}

// addDifferences gives a law with tails its intervals.
func (b *builder) addDifferences(l *law) {
	g, tail := b.g, l.logTail
	l.logTail = func(x expr.Expr, upper bool) expr.Expr {
		switch {
		case !l.discrete || x != g.Apply(expr.Add, l.low, g.Const(1)):
			return tail(x, upper)
		case upper: // the first value, as in a count truncated at 0, needs no sum
			return g.Builtin("log1mexp", l.logProb(x, true))
		}
		return l.logProb(x, true)
	}
	l.logBetween = func(from, to expr.Expr, narrow bool) expr.Expr {
		// Subtract the tails on the side where they are smaller.
		above, below := l.logTail(from, true), l.logTail(to, false)
		upper := b.below(above, below)
		big := b.choose(upper, above, below)
		gap := b.minus(b.choose(upper, l.logTail(to, true), l.logTail(from, false)), big)
		some := b.below(gap, g.Const(0))
		mass := b.choose(some, b.plus(big, g.Builtin("log1mexp", b.choose(some, gap, g.Const(-1)))), b.minusInf())
		switch {
		case !narrow:
			return mass
		case l.discrete:
			return b.choose(b.atMost(b.minus(to, from), g.Const(1)), l.logProb(to, true), mass)
		}
		// Where they nearly cancel and the density is level, Simpson's rule is
		// right to 1e-12.
		width := b.minus(to, from)
		middle := l.logProb(b.plus(from, g.Apply(expr.Mul, width, g.Const(0.5))), true)
		rises := []expr.Expr{b.minus(l.logProb(from, true), middle), b.minus(l.logProb(to, true), middle)}
		level, sum := b.and(b.below(g.Const(-1e-3), gap), b.below(from, to)), g.Const(4)
		for _, rise := range rises {
			level = b.and(level, b.below(g.Builtin("abs", rise), g.Const(5e-3)))
		}
		for _, rise := range rises {
			sum = b.plus(sum, g.Builtin("exp", b.choose(level, rise, g.Const(0))))
		}
		rule := b.plus(g.Builtin("log", g.Apply(expr.Div, width, g.Const(6))), g.Builtin("log", sum))
		return b.choose(level, b.plus(middle, rule), mass)
	}
}

// addIntegrals gives a law its tails and intervals, by integrating or summing
// exp(logf) over u from lo to hi. With normalize, it gives it its density too.
func (b *builder) addIntegrals(l *law, u, logf, lo, hi expr.Expr, normalize bool) {
	g := b.g
	l.integrates = !l.discrete || hi == b.plusInf() // a finite sum takes every term
	integral, total := g.LogIntegral(u, logf, l.discrete, normalize), g.Const(0)
	if normalize {
		total = integral(lo, hi, lo, hi)
		l.logProb = func(x expr.Expr, _ bool) expr.Expr {
			constant := total
			if b.precise { // outside a search, a constant that was not found is no overflow
				constant = b.choose(b.below(b.minusInf(), total), total, g.Const(math.NaN()))
			}
			return b.minus(g.Substitute(logf, u, x), constant)
		}
	}
	l.logBetween = func(from, to expr.Expr, _ bool) expr.Expr {
		if l.circular {
			to = g.Builtin("min", to, b.plus(from, g.Const(2*math.Pi)))
			return b.choose(b.below(from, to), integral(from, to, from, to), b.minusInf())
		}
		return b.minus(integral(lo, hi, from, to), total)
	}
	l.logTail = func(x expr.Expr, upper bool) expr.Expr {
		lo, hi := lo, hi
		if l.circular {
			lo, hi = g.Const(-math.Pi), g.Const(math.Pi)
			turns := b.floor(g.Apply(expr.Div, b.plus(x, hi), g.Const(2*math.Pi)))
			x = b.choose(b.atMost(g.Builtin("abs", x), hi), x, b.minus(x, g.Apply(expr.Mul, turns, g.Const(2*math.Pi))))
		}
		if upper {
			return b.minus(integral(lo, hi, x, hi), total)
		}
		return b.minus(integral(lo, hi, lo, x), total)
	}
}

// An interval is the values above from and up to to, seen against a law's range.
type interval struct {
	from, to expr.Expr
	// Each is 1 or 0: it misses the range, or reaches its lower or upper end.
	empty, openBelow, openAbove expr.Expr
}

func (b *builder) interval(l *law, from, to expr.Expr) interval {
	if l.discrete {
		from, to = b.floor(from), b.floor(to)
	}
	s := interval{from: from, to: to, openBelow: b.atMost(from, l.low), openAbove: b.atMost(l.high, to)}
	s.empty = b.not(b.below(b.greater(from, l.low), b.lesser(to, l.high)))
	if from == b.minusInf() {
		s.openBelow = b.g.Const(1)
	}
	if to == b.plusInf() {
		s.openAbove = b.g.Const(1)
	}
	return s
}

// logMass returns the log of the probability of an interval of any kind. Every
// branch is computed, so those not taken get a harmless point.
func (b *builder) logMass(l *law, from, to expr.Expr, narrow bool) expr.Expr {
	s, inner := b.interval(l, from, to), b.inner(l)
	from, to = b.choose(b.or(s.empty, s.openBelow), inner, s.from), b.choose(b.or(s.empty, s.openAbove), inner, s.to)
	mass := b.branch(s.openBelow,
		func() expr.Expr {
			return b.branch(s.openAbove, func() expr.Expr { return b.g.Const(0) }, func() expr.Expr { return l.logTail(to, false) })
		},
		func() expr.Expr {
			return b.branch(s.openAbove,
				func() expr.Expr { return l.logTail(from, true) }, func() expr.Expr { return l.logBetween(from, to, narrow) })
		})
	return b.choose(s.empty, b.minusInf(), mass)
}

// logProbAnywhere returns the log-density at any x.
func (b *builder) logProbAnywhere(l *law, x expr.Expr) expr.Expr {
	contains := l.contains(x)
	return b.choose(contains, l.logProb(b.choose(contains, x, b.inner(l)), true), b.minusInf())
}

// inner returns a point inside a law's range.
func (b *builder) inner(l *law) expr.Expr {
	g := b.g
	if l.discrete {
		return b.plus(l.low, g.Const(1))
	}
	step := func(end expr.Expr) expr.Expr { return b.plus(g.Const(1), g.Builtin("abs", end)) }
	bounded := b.below(l.high, b.plusInf())
	return b.choose(b.below(b.minusInf(), l.low),
		b.choose(bounded, g.Apply(expr.Div, b.plus(l.low, l.high), g.Const(2)), b.plus(l.low, step(l.low))),
		b.choose(bounded, b.minus(l.high, step(l.high)), g.Const(0)))
}

// truncate returns base, given that its value is above from and at most to. A
// continuous value may also equal from, as a loss that is rounded to its deductible does.
func (b *builder) truncate(base *law, from, to expr.Expr, at syntax.Pos) *law {
	s := b.interval(base, from, to)
	l := &law{
		name: base.name, discrete: base.discrete, low: b.greater(s.from, base.low), high: b.lesser(s.to, base.high),
		want: base.want + " in the truncated range", gaps: base.gaps, requirements: slices.Clone(base.requirements),
		base: base, cut: [2]expr.Expr{from, to}, propose: base.propose, categories: base.categories, masses: b.massesWithin(base, from, to),
	}
	b.require(l, at, b.not(s.empty), from, "the start of the truncated range", "a range that holds some of "+base.name)
	total := b.logMass(base, from, to, !b.g.UsesRows(from) && !b.g.UsesRows(to))
	l.args = []expr.Expr{total}
	precedes := b.atMost
	if l.discrete {
		precedes = b.below
	} else if base.masses != nil { // a range that begins at a mass leaves it out
		precedes = func(from, x expr.Expr) expr.Expr {
			return b.choose(b.isAmong(x, base.masses), b.below(from, x), b.atMost(from, x))
		}
	}
	l.contains = func(x expr.Expr) expr.Expr { return b.and(base.contains(x), b.and(precedes(from, x), b.atMost(x, to))) }
	l.logProb = func(x expr.Expr, strict bool) expr.Expr { return b.minus(base.logProb(x, strict), total) }
	l.logTail = func(x expr.Expr, upper bool) expr.Expr {
		if upper {
			return b.minus(b.logMass(base, x, to, true), total)
		}
		return b.minus(b.logMass(base, from, x, true), total)
	}
	l.logBetween = func(from, to expr.Expr, narrow bool) expr.Expr {
		return b.minus(base.logBetween(from, to, narrow), total)
	}
	return l
}

// density returns the law proportional to exp(logf), for u from lo to hi.
func (b *builder) density(u, logf, lo, hi expr.Expr, at syntax.Pos) *law {
	l := b.newLaw("the density", family.Support{})
	finite, within := l.contains, func(x expr.Expr) expr.Expr { return b.and(b.atMost(lo, x), b.atMost(x, hi)) }
	b.require(l, at, b.below(lo, hi), lo, "the start of the density's range", "less than its end")
	b.addIntegrals(l, u, logf, lo, hi, true)
	if inside := l.logProb; b.g.UsesParams(lo) || b.g.UsesParams(hi) {
		inner := b.inner(&law{low: lo, high: hi})
		l.logProb = func(x expr.Expr, _ bool) expr.Expr {
			return b.choose(within(x), inside(b.choose(within(x), x, inner), true), b.minusInf())
		}
		return l
	}
	l.low, l.high, l.want = lo, hi, "a finite number in its range"
	l.contains = func(x expr.Expr) expr.Expr { return b.and(finite(x), within(x)) }
	return l
}
