package bind

import (
	"slices"
	"sync"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/syntax"
)

// Limits on a formula. They keep the time and memory of compiling it modest.
const (
	maxParams      = 2000
	maxConstraints = 2000
	maxReports     = 2000
	maxOperations  = 50_000 // distinct ones
)

// A builder gives statements their meaning, one after another.
type builder struct {
	*program
	reading
	spans
	start    syntax.Pos // of the text, for an error about all of it
	g        *expr.Graph
	declared map[string]*declaration
	columnOf map[string]int
	codesOf  map[string]int // the columns that hold levels
	blocks   []*block
	// entryOf has the value of each part of an expression that is being taken entry by entry.
	entryOf map[*syntax.Node]expr.Expr
	// With levelsUnknown, needsLevels is set once the model is seen to depend on them.
	levelsUnknown, needsLevels bool
	calls                      []*goCall
	values                     []*declaration // the named values, in order
	lists                      []*declaration // the named lists, whose entries are among those

	constraints      []relation
	penaltyTerms     []expr.Expr
	reportStatements []*syntax.Statement
	reporting        *reporter // set while a report's expression is read

	size      int                 // the number of parameters, with blocks spelled out
	domains   []constraint.Domain // of each
	mentions  map[expr.Expr]int   // how often each declared name is used
	angles    []expr.Expr         // the means of circular families
	written   []expr.Expr         // what the user wrote that may step, bend or repeat
	distances []expr.Expr         // and what may be a distance from a column
	terms     []expr.Term
	lemmas    []expr.Lemma  // for a proof of concavity
	oneTop    [][]expr.Expr // lists of terms whose sum, alone, has one maximum
	scope     *scope        // set while a family's formulas are read
	// subjects are the columns that stand alone on the left of ~, while its right is read.
	subjects []int
	// levelParams counts the parameters that are for a column's levels.
	levelParams int
	// rewritten counts the operations that rewrites added, which are not held against maxOperations.
	rewritten int
	// arguments are those of all laws.
	arguments []argument
	// precise is set while those formulas' precise forms are wanted.
	precise bool

	// Once the program is compiled, mu guards all this.
	mu         sync.Mutex
	simulation *program // the same lines, reading simulated values
}

// A declaration is a parameter or a named value.
type declaration struct {
	syntax.Token
	e     expr.Expr
	used  bool
	block *block // in place of e
}

// A relation is a constraint in the form e = 0 or e ≤ 0.
type relation struct {
	text     string
	e        expr.Expr
	equality bool
}

// build gives a spec its meaning, and compiles it unless it needs levels that are unknown.
func build(spec *Spec, c frame.Coding, levelsUnknown bool) (_ *builder, err error) {
	defer syntax.Catch(&err)
	b := newBuilder(spec, c, levelsUnknown)
	if spec.Direct != nil { // its row is the first columns
		for _, name := range spec.Direct.Columns {
			b.column(name, b.start)
		}
	}
	for _, s := range spec.Statements {
		b.add(s)
	}
	b.checkWhole()
	if !b.needsLevels {
		b.finish()
	}
	return b, nil
}

func newBuilder(spec *Spec, c frame.Coding, levelsUnknown bool) *builder {
	b := &builder{
		program: &program{spec: spec, inputs: inputs{columns: []string{}, coding: c, usages: map[string]usage{}, recoded: map[int]*frame.Factor{}}, narrowed: map[int]narrowing{}},
		g:       expr.NewGraph(), levelsUnknown: levelsUnknown,
		declared: map[string]*declaration{}, columnOf: map[string]int{}, codesOf: map[string]int{}, mentions: map[expr.Expr]int{},
		entryOf: map[*syntax.Node]expr.Expr{},
	}
	b.hasText = spec.Text != "" || len(spec.Statements) == 0 // the text may be empty
	if b.hasText {
		b.start = syntax.Start(spec.Text)
	}
	return b
}

// lookUp returns what a name is declared as, or nil.
func (b *builder) lookUp(name syntax.Token) *declaration {
	if name.Kind == syntax.ColumnToken {
		return nil
	}
	return b.declared[name.Text]
}

// add gives one statement its meaning.
func (b *builder) add(s *syntax.Statement) {
	if s.Once {
		b.addOnce(s)
		return
	}
	switch s.Kind {
	case syntax.ParamStatement:
		b.addParams(s)
	case syntax.ValueStatement:
		if s.Where != nil {
			b.addLikelihood(s)
			return
		}
		if b.isList(s.Value) {
			b.addList(s)
			break
		}
		b.values = append(b.values, b.declare(s.Names[0].Token, b.expression(s.Value)))
	case syntax.PredictStatement:
		b.addPredicted(s)
	case syntax.ConstraintStatement:
		b.addConstraint(s)
	case syntax.WeightStatement:
		b.addDesign(s, &b.design.Weight, "weight")
	case syntax.SamplingStatement:
		b.addDesign(s, &b.design.SamplingWeight, "sampling weight")
	case syntax.ClusterStatement:
		b.addDesign(s, &b.design.Cluster, "cluster")
	case syntax.PenaltyStatement:
		b.penaltyTerms = append(b.penaltyTerms, b.ofParams(s.Value, "penalty", func() expr.Expr { return b.expression(s.Value) }))
	case syntax.ReportStatement:
		if len(b.reportStatements) == maxReports {
			s.At.Failf("the model has more than the limit of %d reports", maxReports)
		}
		b.reportStatements = append(b.reportStatements, s)
	case syntax.DistributionStatement:
		b.addLikelihood(s)
	case syntax.SeriesStatement, syntax.OrderStatement:
		b.addSeriesKey(s)
	case syntax.RandomStatement:
		b.addRandom(s)
	case syntax.FunctionStatement:
		b.addFunction()
	}
}

func (b *builder) declare(name syntax.Token, e expr.Expr) *declaration {
	if d := b.declared[name.Text]; d != nil {
		name.At.Failf("%s is already declared on line %d", syntax.Spell(name.Text), d.At.Line())
	}
	d := &declaration{Token: name, e: e}
	b.declared[name.Text] = d
	return d
}

func (b *builder) addConstraint(s *syntax.Statement) {
	x := s.Value
	if x.Form != syntax.Operator || !x.Is("==") && !x.Is("<=") && !x.Is(">=") {
		x.At.Failf("a constraint is ==, <= or >= between two expressions")
	}
	if len(b.constraints) == maxConstraints {
		s.At.Failf("the model has more than the limit of %d constraints", maxConstraints)
	}
	e := b.ofParams(x, "constraint", func() expr.Expr {
		low, high := b.expression(x.Parts[0]), b.expression(x.Parts[1])
		if x.Is(">=") {
			low, high = high, low
		}
		return b.minus(low, high)
	})
	b.constraints = append(b.constraints, relation{s.Text, e, x.Is("==")})
}

// ofParams returns the expression for x, which must depend on parameters alone.
func (b *builder) ofParams(x *syntax.Node, what string, translate func() expr.Expr) expr.Expr {
	known := len(b.columns)
	e := translate()
	switch {
	case b.spanning(b.g.Columns(e)):
		x.Begins().Failf("a %s is on parameters alone, and this one takes values from the rows", what)
	case len(b.columns) > known:
		name := b.columns[known]
		b.columnAt[known].Failf("a %s is on parameters alone, and %s is not one%s", what, syntax.Spell(name), syntax.Suggest(name, b.paramNames))
	case b.g.UsesRows(e):
		x.Begins().Failf("a %s is on parameters alone, and this one uses a column", what)
	case !b.g.UsesParams(e):
		x.Begins().Failf("the %s has no parameter", what)
	}
	return e
}

// checkWhole checks the model as a whole.
func (b *builder) checkWhole() {
	b.resolveAwaited()
	loglik := b.declared["loglik"]
	if loglik != nil {
		b.bareAt, b.terms = append(b.bareAt, loglik.At), append(b.terms, expr.Term{Where: expr.Always, Value: loglik.e})
	}
	b.terms = append(b.terms, b.once.ofRows...)
	var at syntax.Pos
	switch {
	case b.bareAt != nil && len(b.lines) > 0:
		b.bareAt[0].Failf("the model has both loglik and a line with ~; state the whole likelihood in one of the two ways")
	case b.bareAt != nil:
		at = b.bareAt[0]
	case len(b.lines) > 0:
		at = b.lines[0].at
	case b.once.at != nil:
		at, b.terms = b.once.at[0], append(b.terms, expr.Term{Where: expr.Always, Value: b.g.Const(0)})
	default:
		for _, d := range slices.Backward(b.values) {
			if hint := syntax.Suggest(d.Text, []string{"loglik"}); hint != "" {
				d.At.Failf("the model has no loglik%s", hint)
			}
		}
		b.start.Failf(`the model has no line "loglik = …" to give the log-density of a row, and none with ~`)
	}
	if len(b.params) == 0 {
		at.Failf(`the model has no parameters; declare them above, as in "param mu"`)
	}
	b.addMarginals()
	b.narrow()
	b.addReports()
	for _, d := range slices.Concat(b.values, b.lists) {
		b.valueNames = append(b.valueNames, d.Text)
		if !d.used && d != loglik {
			b.unused(d)
		}
	}
	for _, v := range b.latents {
		if !v.used {
			b.unused(v.declaration)
		}
	}
	b.findOpenEnds()
	b.findGaps()
}

// finish compiles the likelihood, the penalty and the constraints.
func (b *builder) finish() {
	n := b.size
	b.reports = append(b.reports, b.spec.Reports...)
	if b.spec.Penalty != nil {
		b.penalties = append(b.penalties, penalty{value: b.spec.Penalty, size: n})
		b.angles = nil // a whole turn may change the penalty
	}
	if b.spec.Once != nil {
		b.once.functions = append(b.once.functions, penalty{value: b.spec.Once, size: n})
		b.angles = nil
	}
	if b.once.terms != nil {
		b.once.total = expr.NewTotal(b.g, n, b.once.terms...)
	}
	if b.penaltyTerms != nil {
		penalty := b.g.Const(0)
		for _, e := range b.penaltyTerms {
			penalty = b.plus(penalty, e)
		}
		b.penalty = expr.NewTotal(b.g, n, expr.Term{Where: b.g.Const(1), Value: b.g.Apply(expr.Neg, penalty)})
		b.penaltyValue = expr.NewScalar(b.g, n, penalty)
	}
	for _, r := range b.constraints {
		value, grad := expr.NewScalar(b.g, n, r.e), expr.NewGradient(b.g, n, r.e)
		b.program.constraints = append(b.program.constraints, constraint.Constraint{
			Name: r.text, Equality: r.equality, Func: value.Value, Grad: grad.Eval, Linear: b.g.IsAffineInParams(r.e),
		})
	}
	for _, mean := range b.withBlockEntries(b.angles) {
		// A bounded mean stays where it is, and so does one with a second use.
		if i, ok := b.g.ParamIndex(mean); ok && b.mentions[mean] == 1 && b.domains[i] == constraint.Real {
			b.program.angles = append(b.program.angles, i)
		}
	}
	b.compile(b.program, b.terms)
	b.concavity = b.proveConcave()
	b.checkSize()
}

// compile gives f the sum of terms as its log-likelihood.
func (b *builder) compile(f *program, terms []expr.Term) {
	f.grouped = b.groupedFunction()
	if spanned := b.compileSpans(f, terms); !b.compileEffects(f, terms) && !spanned {
		f.likelihood = expr.NewTotal(b.g, b.size, terms...)
		if f.grouped == nil {
			f.manyLevels = b.findManyLevels(terms)
		}
	}
	for _, root := range b.spanRoots() {
		terms = append(slices.Clip(terms), expr.Term{Value: root})
	}
	f.locations = expr.FindLocations(b.g, b.distances)
	f.breaks = expr.FindBreaks(b.g, b.size, terms, b.written)
	f.graph, f.builder = b.g.Snapshot(), b
}

// unused fails on a named value that nothing uses, with the likeliest reason.
func (b *builder) unused(d *declaration) {
	name := syntax.Spell(d.Text)
	if column, ok := b.columnOf[d.Text]; ok && b.columnAt[column].Line() < d.At.Line() {
		b.columnAt[column].Failf("%s is used before it is defined on line %d", name, d.At.Line())
	}
	if d.Text == "weight" || d.Text == "weights" {
		d.At.Failf(`nothing uses %s; write "weight by …" if it counts repeats of a row, or "sampling weight by …" for a survey's weights`, name)
	}
	for i, column := range b.columns {
		if hint := syntax.Suggest(column, []string{d.Text}); hint != "" && b.columnAt[i].Line() > d.At.Line() {
			b.columnAt[i].Failf("nothing uses %s, and %s is not declared%s", name, syntax.Spell(column), hint)
		}
	}
	if d.block == nil && !slices.Contains(b.values, d) {
		d.At.Failf("nothing uses %s", name)
	}
	d.At.Failf(`nothing uses %s; write "predict %[1]s = …" if it is only to be predicted`, name)
}
