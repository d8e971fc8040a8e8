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

// A familyCall is a family with its arguments, and the law that is being made of it.
type familyCall struct {
	b      *builder
	family *family.Family
	law    *law
	// args has any trials, and then own, the family's parameters.
	args, own []expr.Expr
	// randomTrials says that the trials are a random variable.
	randomTrials bool
}

// bindings give values to the names in a family's formulas that are not its arguments.
type bindings = map[string]expr.Expr

// family returns the law of f with the given arguments, written at a place.
func (b *builder) family(f *family.Family, args []expr.Expr, at syntax.Pos) *law {
	g, l := b.g, b.newLaw(f.Name, f.Support)
	c := &familyCall{b: b, family: f, law: l, args: args, own: args[len(args)-len(f.Params):]}
	c.randomTrials = f.Support.Trials && g.UsesParams(args[0])
	c.requireArguments(at)
	l.logProb, l.logTail, l.propose, l.traitsOf = c.logProb, c.logTail, c.propose, c.traits
	b.addDifferences(l)
	if f.Formula("kernel") != nil {
		u := g.Local(0)
		b.addIntegrals(l, u, c.value("kernel", bindings{"x": u}), l.low, l.high, false)
	}
	if f.Formula("hazard") != nil {
		l.logHazard = func(x expr.Expr) expr.Expr { return c.value("hazard", bindings{"x": x}) }
	}
	if f.Formula("quantile") != nil {
		l.quantile = func(lp, lq expr.Expr) expr.Expr { return c.value("quantile", bindings{"lp": lp, "lq": lq}) }
	}
	if f.Draw != nil {
		l.args, l.draw = args, c.draw
	}
	if s := f.Standard; s != nil && !g.UsesRows(args[s.Shape]) && slices.ContainsFunc(args, g.UsesRows) {
		l.locationScale = f
	}
	if f.Support.Circular {
		b.angles = append(b.angles, args[0])
	}
	return l
}

// value returns one of the family's formulas.
func (c *familyCall) value(name string, values bindings) expr.Expr {
	for i, argument := range c.family.Arguments() {
		values[argument] = c.args[i]
	}
	c.b.scope = &scope{c.family, values}
	defer func() { c.b.scope = nil }()
	e, _ := c.b.inScope(name)
	return e
}

// requireArguments keeps each argument in its range, and the values within any trials.
func (c *familyCall) requireArguments(at syntax.Pos) {
	b, f, l := c.b, c.family, c.law
	if c.randomTrials && !b.isCount(c.args[0]) {
		at.Failf("the number of trials is data or a discrete random variable, and cannot depend on a parameter")
	}
	if f.Support.Trials {
		trials, contains := c.args[0], l.contains
		b.require(l, at, b.holds(family.Counts, trials), trials, "the number of trials of "+f.Name, family.Counts.String())
		l.high = trials
		if !c.randomTrials {
			l.contains = func(x expr.Expr) expr.Expr { return b.and(contains(x), b.atMost(x, trials)) }
		}
	}
	for i, p := range f.Params {
		b.requireIn(l, at, c.own[i], p.Range(), "the "+p.Name+" of "+f.Name)
	}
	if names := f.Arguments(); f.Formula("valid") != nil {
		b.require(l, at, c.value("valid", bindings{}), c.own[0], "the "+names[0]+" of "+f.Name, "less than its "+names[1])
	}
}

// edged gives a formula where x is within the moving edges, and else what holds below or above them.
func (c *familyCall) edged(name string, x expr.Expr, values bindings, below, above float64) expr.Expr {
	b := c.b
	if c.family.Formula("within") == nil {
		values["x"] = x
		return c.value(name, values)
	}
	within, inner := c.value("within", bindings{"x": x}), c.value("inner", bindings{})
	values["x"] = b.choose(within, x, inner)
	return b.choose(within, c.value(name, values), b.choose(b.below(x, inner), b.g.Const(below), b.g.Const(above)))
}

func (c *familyCall) logProb(x expr.Expr, strict bool) expr.Expr {
	b := c.b
	if c.randomTrials { // fewer trials than successes are then no fault of the data
		return b.choose(b.atMost(x, c.law.high), c.value("density", bindings{"x": x}), b.minusInf())
	}
	if strict {
		return c.edged("density", x, bindings{}, math.Inf(-1), math.Inf(-1))
	}
	density := c.value("density", bindings{"x": x})
	if c.family.Concave && !b.g.UsesParams(x) {
		b.lemmas = append(b.lemmas, expr.Lemma{Value: density, Args: c.args})
	}
	if c.family.OneTop && !b.g.UsesParams(x) {
		b.noteOneTop(c.law, c.args, density)
	}
	return density
}

func (c *familyCall) logTail(x expr.Expr, upper bool) expr.Expr {
	name, side, below, above := "cdf", 1.0, math.Inf(-1), 0.0
	if upper {
		name, side, below, above = "survival", -1, 0, math.Inf(-1)
	}
	if c.family.Formula("tail") != nil {
		name = "tail"
	}
	return c.edged(name, x, bindings{"side": c.b.g.Const(side)}, below, above)
}

func (c *familyCall) draw(rng *rand.Rand, values []float64) float64 {
	for i, p := range c.family.Params {
		if !p.Range().Contains(values[len(c.args)-len(c.own)+i]) { // it has overflowed or underflowed
			return math.NaN()
		}
	}
	return c.family.Draw(rng, values)
}

func (c *familyCall) propose(p *proposal, s *family.Sample) {
	if c.randomTrials {
		return
	}
	if c.family.Support.Trials {
		s.Trials = p.mean(c.args[0])
	}
	for i, v := range c.family.Start(s) {
		p.aim(c.own[i], v)
	}
}
