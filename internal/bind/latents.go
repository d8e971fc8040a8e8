package bind

import (
	"fmt"
	"math"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/family"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/latent"
	"github.com/mle/mle/internal/syntax"
)

// maxLatents bounds the random variables of a model, whose derivatives grow as their square.
const maxLatents = 12

// An effect is a line that declares random variables, which are integrated or summed out.
type effect struct {
	at    syntax.Pos
	names []string
	// by names the columns of its groups, whose codes are in key. That is -1 for the rows.
	by  []string
	key int
	// values has each name's, in terms of the variables, which are standardised where that is possible.
	values    []expr.Expr
	variables []latent.Variable
	// law is the distribution of a single value, before any shift and stretch, or nil if that is Normal.
	law *law
	// byScore says that the one variable is Normal all the same, as the score of its quantile.
	byScore bool
	// sds and correlations are those of a multinormal.
	sds          []expr.Expr
	correlations [][]expr.Expr
	// constant lists the columns that its distribution reads, which may not vary within a group.
	constant []int
}

// addEffect gives a line with random, other than a chain, its meaning.
func (b *builder) addEffect(s *syntax.Statement) {
	e := &effect{at: s.At, key: -1}
	var by []*syntax.Node
	for _, c := range s.Clauses {
		by, e.by = append(by, c.Value), append(e.by, c.Value.Text)
	}
	if by != nil {
		e.key = b.groupKey(by)
	}
	states := 0
	if s.Value.Form == syntax.Call && s.Value.Is("multinormal") {
		b.multinormalEffect(e, s.Value, len(s.Names))
	} else if len(s.Names) > 1 {
		s.Value.Begins().Failf("want multinormal(means, sds, correlation) for a list of random variables")
	} else {
		states = b.singleEffect(e, s.Value)
	}
	b.noteConstants(e)
	for i, name := range s.Names {
		e.names = append(e.names, name.Text)
		b.latents = append(b.latents, randomVariable{b.declare(name.Token, e.values[i]), e.variables[i].Column, states, e.variables[i].Discrete})
	}
	b.effects = append(b.effects, e)
	if len(b.latents) > maxLatents {
		s.At.Failf("the model has more than the limit of %d random variables", maxLatents)
	}
}

// newVariable adds a variable to an effect, with a standard Normal prior, and returns it.
func (b *builder) newVariable(e *effect, sign expr.Sign) (*latent.Variable, expr.Expr) {
	column := b.computedColumn(e.at)
	z := b.g.Input(column, sign)
	prior := b.minus(b.g.Const(-math.Log(2*math.Pi)/2), b.g.Apply(expr.Mul, b.g.Const(0.5), b.g.Builtin("square", z)))
	e.variables = append(e.variables, latent.Variable{Column: column, Key: e.key, Prior: prior})
	return &e.variables[len(e.variables)-1], z
}

func (b *builder) multinormalEffect(e *effect, call *syntax.Node, n int) {
	if len(call.Parts) != 3 {
		call.At.Failf("want multinormal(means, sds, correlation), not %d arguments", len(call.Parts))
	}
	j := &joint{whole: law{name: "multinormal"}}
	means, sds := b.oneForEach(j, call.Parts[0], n, "mean", constraint.Real), b.oneForEach(j, call.Parts[1], n, "sd", constraint.NonNegative)
	correlations := b.correlations(call.Parts[2], n)
	for i := range n {
		for _, rho := range correlations[i][:i] {
			b.requireIn(&j.whole, call.Parts[2].Begins(), rho, constraint.Closed(-1, 1), "a correlation of multinormal")
		}
	}
	e.sds, e.correlations = sds, correlations
	lower, _ := b.cholesky(sds, correlations)
	var zs []expr.Expr
	for i, value := range means {
		_, z := b.newVariable(e, 0)
		zs = append(zs, z)
		for k, z := range zs {
			value = b.plus(value, b.g.Apply(expr.Mul, lower[i][k], z))
		}
		e.values = append(e.values, value)
	}
	b.addRequirements(e, &j.whole)
}

// addRequirements makes an effect impossible where its law's arguments are out of range.
func (b *builder) addRequirements(e *effect, l *law) {
	for _, need := range l.requirements {
		v := &e.variables[0]
		v.Prior = b.plus(v.Prior, b.choose(need.holds, b.g.Const(0), b.minusInf()))
	}
}

// singleEffect gives an effect its one variable. It returns the number of states, if the
// variable can choose a vector's entry.
func (b *builder) singleEffect(e *effect, x *syntax.Node) (states int) {
	if f, err := family.Named(x.Text); x.Form == syntax.Call && err == nil && len(x.Parts) == len(f.Arguments()) && shifts(f) {
		b.shiftedEffect(e, f, x)
		return 0
	}
	e.law = b.law(x, 0)
	switch l := e.law; {
	case l.circular || l.gaps || l.masses != nil:
		x.Begins().Failf("a random variable cannot follow %s, which has no one range to integrate over", l.name)
	case l.discrete:
		b.discreteEffect(e, x)
	default:
		b.transformedEffect(e, x)
	}
	b.addRequirements(e, e.law)
	if e.law.categories != nil {
		return e.law.categories.count
	}
	return 0
}

// shifts reports whether a family's first arguments shift and stretch a variable or its log,
// which ranges over all numbers.
func shifts(f *family.Family) bool {
	return f.Name == "normal" || f.Name == "lognormal" ||
		len(f.Params) > 1 && f.Params[0].Name == "location" && f.Params[1].Name == "scale" && f.Formula("within") == nil
}

// shiftedEffect standardises a variable, so that its scale may be 0.
func (b *builder) shiftedEffect(e *effect, f *family.Family, x *syntax.Node) {
	g, args := b.g, b.expressions(x.Parts)
	v, z := b.newVariable(e, 0)
	scale := &law{}
	b.requireIn(scale, x.At, args[1], constraint.NonNegative, "the "+f.Params[1].Name+" of "+f.Name)
	if f.Name != "normal" && f.Name != "lognormal" {
		e.law = b.family(f, append([]expr.Expr{g.Const(0), g.Const(1)}, args[2:]...), x.At)
		v.Prior = e.law.logProb(z, true)
		b.addRequirements(e, e.law)
	}
	b.addRequirements(e, scale)
	value := b.plus(args[0], g.Apply(expr.Mul, args[1], z))
	if f.Name == "lognormal" {
		value = g.Builtin("exp", value)
	}
	e.values = []expr.Expr{value}
}

// transformedEffect maps all the real numbers onto a law's range.
func (b *builder) transformedEffect(e *effect, x *syntax.Node) {
	g, l := b.g, e.law
	v, z := b.newVariable(e, 0)
	below, above := l.low != b.minusInf(), l.high != b.plusInf()
	value, logSlope := z, g.Const(0)
	switch f, err := family.Named(x.Text); {
	case err == nil && f.Formula("within") != nil: // its edges move, and its quantiles with them
		e.byScore = true
		e.values = []expr.Expr{l.quantile(g.Builtin("lognormcdf", z), g.Builtin("lognormcdf", g.Apply(expr.Neg, z)))}
		return
	case below && above:
		width := b.minus(l.high, l.low)
		value = b.plus(l.low, g.Apply(expr.Mul, width, g.Builtin("logistic", z)))
		logSlope = b.minus(g.Builtin("log", width), b.plus(g.Builtin("softplus", z), g.Builtin("softplus", g.Apply(expr.Neg, z))))
	case below:
		value, logSlope = b.plus(l.low, g.Builtin("exp", z)), z
	case above:
		value, logSlope = b.minus(l.high, g.Builtin("exp", z)), z
	}
	v.Prior, e.values = b.plus(l.logProb(value, true), logSlope), []expr.Expr{value}
}

func (b *builder) discreteEffect(e *effect, x *syntax.Node) {
	l := e.law
	low, known := b.g.Constant(l.low)
	if !known {
		x.Begins().Failf("the least value of a random count cannot depend on a column")
	}
	v, n := b.newVariable(e, expr.SignOf(low+1, math.Inf(1)))
	v.Discrete, v.Low, v.High, v.Prior = true, low+1, math.Inf(1), l.logProb(n, true)
	if high, known := b.g.Constant(l.high); known {
		v.High = high
	} else {
		v.Prior = b.choose(b.atMost(n, l.high), v.Prior, b.minusInf())
	}
	e.values = []expr.Expr{n}
}

// noteConstants lists what must be constant in an effect's groups: the columns that it reads,
// and the groups of the random variables that it reads.
func (b *builder) noteConstants(e *effect) {
	var read []expr.Expr
	for i, v := range e.variables {
		read = append(read, v.Prior, e.values[i])
	}
	for _, column := range b.g.Columns(read...) {
		has := func(other *effect) bool {
			return slices.ContainsFunc(other.variables, func(v latent.Variable) bool { return v.Column == column })
		}
		switch i := slices.IndexFunc(b.effects, has); {
		case e.key < 0 || column < 0 || has(e):
		case i >= 0 && b.effects[i].key < 0:
			e.at.Failf("%s has a value for each row, and so cannot set the distribution of a group's", syntax.Spell(b.effects[i].names[0]))
		case i >= 0:
			e.constant = append(e.constant, b.effects[i].key)
		default:
			e.constant = append(e.constant, column)
		}
	}
}

// isCount reports whether e depends on no parameter but through discrete random variables.
func (b *builder) isCount(e expr.Expr) bool {
	for _, v := range b.latents {
		if v.discrete {
			e = b.g.Substitute(e, b.g.Input(v.column, 0), b.g.Const(1))
		}
	}
	return !b.g.UsesParams(e)
}

// compileEffects gives f its plan, if it has random effects, and reports whether it has.
func (b *builder) compileEffects(f *program, terms []expr.Term) bool {
	if len(b.effects) == 0 {
		return false
	}
	if len(b.links) > 0 || b.chain != nil {
		b.effects[0].at.Failf("random effects cannot be joined with a Markov chain, or with a sum or a previous value that holds a parameter")
	}
	m := latent.Model{Graph: b.g, Params: b.size, Columns: len(b.columns), Terms: terms}
	for _, e := range b.effects {
		m.Variables = append(m.Variables, e.variables...)
	}
	f.integral = latent.NewPlan(m)
	return true
}

// effectGrouping returns the groups of the random effects alone.
func (prog *program) effectGrouping() (g frame.Grouping) {
	for _, e := range prog.effects {
		if e.key >= 0 && !slices.Contains(g.Groups, e.key) {
			g.Groups = append(g.Groups, e.key)
		}
	}
	return g
}

// integrator returns the engine for some units, once it has checked their groups.
func (prog *program) integrator(u *frame.Units, hints []float64, opaque bool) (*latent.Engine, error) {
	for _, e := range prog.effects {
		if err := prog.checkGroups(e, u); err != nil {
			return nil, err
		}
	}
	engine, err := prog.integral.On(u, latent.Options{Laplace: prog.spec.Laplace, Opaque: opaque, Hints: hints})
	if err != nil {
		return nil, frame.Errorf(frame.TableOf(u.Rows), "%w", err)
	}
	return engine, nil
}

func (prog *program) checkGroups(e *effect, u *frame.Units) error {
	if e.key < 0 {
		return nil
	}
	name, groups := syntax.Spell(e.names[0]), spellAll(e.by)
	if _, most := u.Range(e.key); most == 0 {
		return frame.Errorf(frame.TableOf(u.Rows), "every row has the same %s, and %s needs at least two groups to vary between", groups, name)
	}
	for _, column := range e.constant {
		row := frame.Varies(u.Columns[column], u.Columns[e.key])
		if row < 0 {
			continue
		}
		what := "a value that is taken from other rows"
		if i := slices.IndexFunc(prog.groups, func(k key) bool { return k.column == column }); i >= 0 {
			what = spellAll(prog.groups[i].names)
		} else if !frame.IsComputed(prog.columns[column]) {
			what = syntax.Spell(prog.columns[column])
		}
		return fmt.Errorf("%s: %s differs from an earlier row with the same %s, and the distribution of %s must be the same throughout a group", u.Where(row), what, groups, name)
	}
	return nil
}

func spellAll(names []string) (text string) {
	for i, name := range names {
		if i > 0 {
			text += " and "
		}
		text += syntax.Spell(name)
	}
	return text
}
