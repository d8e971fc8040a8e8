package bind

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/family"
	"github.com/mle/mle/internal/syntax"
)

// A scope gives meaning to the names in a family's formulas.
type scope struct {
	*family.Family
	values map[string]expr.Expr
}

// inScope returns the value of a name in the current scope, if it has one.
func (b *builder) inScope(name string) (expr.Expr, bool) {
	e, ok := b.scope.values[name]
	x := b.scope.Formula(name)
	if b.precise {
		x = cmp.Or(b.scope.Formula("precise."+name), x)
	}
	if !ok && x != nil {
		e, ok = b.expression(x), true
		b.scope.values[name] = e
	}
	return e, ok
}

// family returns the law of f with the given arguments, written at a place.
func (b *builder) family(f *family.Family, args []expr.Expr, at syntax.Pos) *law {
	type given = map[string]expr.Expr
	g, names := b.g, f.Arguments()
	value := func(name string, values given) expr.Expr {
		for i, argument := range names {
			values[argument] = args[i]
		}
		b.scope = &scope{f, values}
		defer func() { b.scope = nil }()
		e, _ := b.inScope(name)
		return e
	}
	l, own := b.newLaw(f.Name, f.Support), args[len(args)-len(f.Params):]
	randomTrials := f.Support.Trials && g.UsesParams(args[0])
	if randomTrials && !b.isCount(args[0]) {
		at.Failf("the number of trials is data or a discrete random variable, and cannot depend on a parameter")
	}
	if f.Support.Trials {
		trials, contains := args[0], l.contains
		b.require(l, at, b.holds(family.Counts, trials), trials, "the number of trials of "+f.Name, family.Counts.String())
		if l.high = trials; !randomTrials {
			l.contains = func(x expr.Expr) expr.Expr { return b.and(contains(x), b.atMost(x, trials)) }
		}
	}
	for i, p := range f.Params {
		b.requireIn(l, at, own[i], p.Range(), "the "+p.Name+" of "+f.Name)
	}
	if f.Formula("valid") != nil {
		b.require(l, at, value("valid", given{}), own[0], "the "+names[0]+" of "+f.Name, "less than its "+names[1])
	}

	// edged gives a formula where x is within the moving edges, and else what
	// holds below or above them.
	edged := func(name string, x expr.Expr, values given, below, above float64) expr.Expr {
		if f.Formula("within") == nil {
			values["x"] = x
			return value(name, values)
		}
		within, inner := value("within", given{"x": x}), value("inner", given{})
		values["x"] = b.choose(within, x, inner)
		return b.choose(within, value(name, values), b.choose(b.below(x, inner), g.Const(below), g.Const(above)))
	}
	never := math.Inf(-1)
	l.logProb = func(x expr.Expr, strict bool) expr.Expr {
		if randomTrials { // fewer trials than successes are then no fault of the data
			return b.choose(b.atMost(x, l.high), value("density", given{"x": x}), b.minusInf())
		}
		if strict {
			return edged("density", x, given{}, never, never)
		}
		density := value("density", given{"x": x})
		if f.Concave && !g.UsesParams(x) {
			b.lemmas = append(b.lemmas, expr.Lemma{Value: density, Args: args})
		}
		if f.OneTop && !g.UsesParams(x) {
			b.noteOneTop(l, args, density)
		}
		return density
	}
	l.logTail = func(x expr.Expr, upper bool) expr.Expr {
		name, side, below, above := "cdf", 1.0, never, 0.0
		if upper {
			name, side, below, above = "survival", -1, 0, never
		}
		if f.Formula("tail") != nil {
			name = "tail"
		}
		return edged(name, x, given{"side": g.Const(side)}, below, above)
	}
	b.addDifferences(l)
	if f.Formula("kernel") != nil {
		u := g.Local(0)
		b.addIntegrals(l, u, value("kernel", given{"x": u}), l.low, l.high, false)
	}
	if f.Formula("hazard") != nil {
		l.logHazard = func(x expr.Expr) expr.Expr { return value("hazard", given{"x": x}) }
	}
	if f.Formula("quantile") != nil {
		l.quantile = func(lp, lq expr.Expr) expr.Expr { return value("quantile", given{"lp": lp, "lq": lq}) }
	}
	if f.Draw != nil {
		l.args, l.draw = args, func(rng *rand.Rand, values []float64) float64 {
			for i, p := range f.Params {
				if !p.Range().Contains(values[len(args)-len(own)+i]) { // it has overflowed or underflowed
					return math.NaN()
				}
			}
			return f.Draw(rng, values)
		}
	}
	if s := f.Standard; s != nil && !g.UsesRows(args[s.Shape]) && slices.ContainsFunc(args, g.UsesRows) {
		l.locationScale = f
	}
	l.traitsOf = func() traits { return b.traitsOf(f, args) }
	if f.Support.Circular {
		b.angles = append(b.angles, args[0])
	}
	l.propose = func(p *proposal, s *family.Sample) {
		if randomTrials {
			return
		}
		if f.Support.Trials {
			s.Trials = p.mean(args[0])
		}
		for i, v := range f.Start(s) {
			p.aim(own[i], v)
		}
	}
	return l
}
