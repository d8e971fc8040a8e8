package model

import (
	"math"
	"slices"
	"sync"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/expr"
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
	*Formula
	g        *expr.Graph
	declared map[string]*declaration
	columnOf map[string]int
	codesOf  map[string]int // the columns that hold levels
	blocks   []*block
	// drafting is set if the levels are not known yet.
	drafting bool
	values   []*declaration // the named values, in order

	constraints      []relation
	penaltyTerms     []expr.Expr
	reportStatements []*statement
	reporting        *reporter // set while a report's expression is read

	size     int                 // the number of parameters, with blocks spelled out
	domains  []constraint.Domain // of each
	mentions map[expr.Expr]int   // how often each declared name is used
	angles   []expr.Expr         // the means of circular families
	terms    []expr.Term
	scope    *scope // set while a family's formulas are read
	// precise is set while those formulas' precise forms are wanted.
	precise bool

	// Once the formula is finished, mu guards all this.
	mu   sync.Mutex
	twin *Formula // for simulated values
}

// A declaration is a parameter or a named value.
type declaration struct {
	token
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

func newBuilder(source sourceText, c Coding, drafting bool) *builder {
	return &builder{
		Formula:  &Formula{sourceText: source, columns: []string{}, coding: c, readings: map[string]reading{}},
		drafting: drafting, codesOf: map[string]int{},
		g: expr.NewGraph(), declared: map[string]*declaration{}, columnOf: map[string]int{}, mentions: map[expr.Expr]int{},
	}
}

func (b *builder) add(s *statement) {
	switch s.kind {
	case paramStatement:
		b.addParams(s)
	case valueStatement:
		b.values = append(b.values, b.declare(s.names[0].token, b.meaning(s.value)))
	case constraintStatement:
		b.addConstraint(s)
	case weightStatement:
		b.addDesign(s, &b.design.weight, "weight")
	case samplingStatement:
		b.addDesign(s, &b.design.samplingWeight, "sampling weight")
	case clusterStatement:
		b.addDesign(s, &b.design.cluster, "cluster")
	case penaltyStatement:
		b.penaltyTerms = append(b.penaltyTerms, b.ofParams(s.value, "penalty", func() expr.Expr { return b.meaning(s.value) }))
	case reportStatement:
		if len(b.reportStatements) == maxReports {
			b.failf(s.at, "the model has more than the limit of %d reports", maxReports)
		}
		b.reportStatements = append(b.reportStatements, s)
	case distributionStatement:
		b.addDistribution(s)
	}
}

func (b *builder) declare(name token, e expr.Expr) *declaration {
	if d := b.declared[name.text]; d != nil {
		b.failf(name.at, "%s is already declared on line %d", spell(name.text), b.line(d.at))
	}
	d := &declaration{token: name, e: e}
	b.declared[name.text] = d
	return d
}

func (b *builder) addParams(s *statement) {
	domain, start := b.domain(s.clauses), []float64(nil)
	for _, c := range s.clauses {
		if !c.word.is("start") {
			continue
		}
		if start != nil {
			b.failf(c.word.at, "the line has two starts")
		}
		if start = []float64{b.constant(c.value)}; !domain.Contains(start[0]) {
			b.failf(c.value.begins(), "the start %v is outside %v", start[0], domain)
		}
	}
	simplex := slices.ContainsFunc(s.clauses, func(c clause) bool { return c.value == nil })
	for _, name := range s.names {
		b.checkParamName(name.token)
		switch {
		case name.form == indexPhrase:
			b.addVector(name, domain, start, simplex)
		case simplex:
			b.failf(name.at, "a simplex needs a vector, as in param %s[3] in simplex", spell(name.text))
		default:
			b.checkRoom(name.at, 1)
			b.declare(name.token, b.nextParam(domain))
			b.params = append(b.params, Param{Name: name.text, Domain: domain, Start: start})
		}
	}
}

func (b *builder) checkParamName(name token) {
	if name.text == "loglik" {
		b.failf(name.at, "loglik cannot be a parameter")
	}
	if column := slices.Index(b.columns, name.text); column >= 0 {
		b.failf(b.columnAt[column], "%s is used before its declaration on line %d", spell(name.text), b.line(name.at))
	}
}

func (b *builder) checkRoom(at, params int) {
	if b.size+params > maxParams {
		b.failf(at, "the model has more than the limit of %d parameters", maxParams)
	}
}

func (b *builder) nextParam(d constraint.Domain) expr.Expr {
	b.size, b.domains = b.size+1, append(b.domains, d)
	return b.g.Param(b.size-1, signOf(d))
}

func signOf(d constraint.Domain) expr.Sign {
	lo, closed := d.Lower()
	if !closed {
		lo = math.Nextafter(lo, math.Inf(1))
	}
	hi, _ := d.Upper()
	return expr.SignOf(lo, hi)
}

// domain returns the interval that a declaration's clauses state.
func (b *builder) domain(clauses []clause) constraint.Domain {
	const below, above = 0, 1
	var closed, given [2]bool
	ends := [2]float64{math.Inf(-1), math.Inf(1)}
	var domain constraint.Domain
	for _, c := range clauses {
		set := func(side int, x *phrase, isClosed bool) {
			if given[side] {
				b.failf(c.word.at, "the line has two %s bounds", [2]string{"lower", "upper"}[side])
			}
			ends[side], closed[side], given[side] = b.constant(x), isClosed, true
		}
		switch word := c.word.text; {
		case c.value == nil:
			if given != [2]bool{} {
				b.failf(c.word.at, "a simplex takes no other bound")
			}
			ends, closed, given = [2]float64{0, 1}, [2]bool{true, true}, [2]bool{true, true}
		case word == "in":
			set(below, c.value.parts[0], c.value.is("["))
			set(above, c.value.parts[1], c.value.closedAbove)
		case word[0] == '>':
			set(below, c.value, word == ">=")
		case word[0] == '<':
			set(above, c.value, word == "<=")
		}
		domain = constraint.Interval(ends[below], ends[above], closed[below], closed[above])
		if err := domain.Check(); err != nil {
			b.failf(c.word.at, "%v", err)
		}
	}
	return domain
}

// constant returns the value of a bound or a start.
func (b *builder) constant(x *phrase) float64 {
	e := b.meaning(x)
	v, ok := b.g.Constant(e)
	switch {
	case b.g.UsesParams(e):
		b.failf(x.begins(), "want a constant; a constraint line relates parameters")
	case !ok:
		b.failf(x.begins(), "want a constant; a limit that the data sets goes in loglik, as if(x <= top, …, -inf)")
	case math.IsNaN(v):
		b.failf(x.begins(), "this is not a number")
	}
	return v
}

func (b *builder) addConstraint(s *statement) {
	x := s.value
	if x.form != operatorPhrase || !x.is("==") && !x.is("<=") && !x.is(">=") {
		b.failf(x.at, "a constraint is ==, <= or >= between two expressions")
	}
	if len(b.constraints) == maxConstraints {
		b.failf(s.at, "the model has more than the limit of %d constraints", maxConstraints)
	}
	e := b.ofParams(x, "constraint", func() expr.Expr {
		low, high := b.meaning(x.parts[0]), b.meaning(x.parts[1])
		if x.is(">=") {
			low, high = high, low
		}
		return b.minus(low, high)
	})
	b.constraints = append(b.constraints, relation{s.text, e, x.is("==")})
}

// ofParams returns the meaning of x, which must depend on parameters alone.
func (b *builder) ofParams(x *phrase, what string, meaning func() expr.Expr) expr.Expr {
	known := len(b.columns)
	e := meaning()
	switch {
	case len(b.columns) > known:
		name := b.columns[known]
		b.failf(b.columnAt[known], "a %s is on parameters alone, and %s is not one%s", what, spell(name), suggest(name, b.paramNames()))
	case b.g.UsesRows(e):
		b.failf(x.begins(), "a %s is on parameters alone, and this one uses a column", what)
	case !b.g.UsesParams(e):
		b.failf(x.begins(), "the %s has no parameter", what)
	}
	return e
}

// finish checks the model as a whole, and compiles it.
func (b *builder) finish() *Formula {
	loglik := b.declared["loglik"]
	at := 0
	switch {
	case loglik != nil && len(b.lines) > 0:
		b.failf(loglik.at, "the model has both loglik and a line with ~; state the whole likelihood in one of the two ways")
	case loglik != nil:
		at, b.terms = loglik.at, []expr.Term{{Where: b.g.Const(1), Value: loglik.e}}
	case len(b.lines) > 0:
		at = b.lines[0].at
	default:
		for _, d := range slices.Backward(b.values) {
			if hint := suggest(d.text, []string{"loglik"}); hint != "" {
				b.failf(d.at, "the model has no loglik%s", hint)
			}
		}
		b.failf(0, `the model has no line "loglik = …" to give the log-density of a row, and none with ~`)
	}
	if len(b.params) == 0 {
		b.failf(at, `the model has no parameters; declare them above, as in "param mu"`)
	}
	b.addReports()
	for _, d := range b.values {
		b.valueNames = append(b.valueNames, d.text)
		if !d.used && d != loglik {
			b.unused(d)
		}
	}
	b.findOpenEnds()
	if b.draft {
		return b.Formula
	}
	n := b.size
	penalty := b.g.Const(0)
	for _, e := range b.penaltyTerms {
		penalty = b.plus(penalty, e)
	}
	if b.penaltyTerms != nil {
		b.penalty = expr.NewTotal(b.g, n, expr.Term{Where: b.g.Const(1), Value: b.g.Apply(expr.Neg, penalty)})
		b.penaltyValue = expr.NewScalar(b.g, n, penalty)
	}
	for _, r := range b.constraints {
		value, grad := expr.NewScalar(b.g, n, r.e), expr.NewGradient(b.g, n, r.e)
		b.Formula.constraints = append(b.Formula.constraints, constraint.Constraint{
			Name: r.text, Equality: r.equality, Func: value.Value, Grad: grad.Eval,
		})
	}
	for _, mean := range b.spelledOut(b.angles) {
		// A bounded mean stays where it is, and so does one with a second use.
		if i, ok := b.g.ParamIndex(mean); ok && b.mentions[mean] == 1 && b.domains[i] == constraint.Real {
			b.Formula.angles = append(b.Formula.angles, i)
		}
	}
	b.compile(b.Formula, b.terms)
	return b.Formula
}

// compile gives f the sum of terms as its log-likelihood.
func (b *builder) compile(f *Formula, terms []expr.Term) {
	f.likelihood = expr.NewTotal(b.g, b.size, terms...)
	f.graph, f.builder = b.g.Snapshot(), b
}

// unused fails on a named value that nothing uses, with the likeliest reason.
func (b *builder) unused(d *declaration) {
	name := spell(d.text)
	if column, ok := b.columnOf[d.text]; ok && b.line(b.columnAt[column]) < b.line(d.at) {
		b.failf(b.columnAt[column], "%s is used before it is defined on line %d", name, b.line(d.at))
	}
	if d.text == "weight" || d.text == "weights" {
		b.failf(d.at, `nothing uses %s; write "weight by …" if it counts repeats of a row, or "sampling weight by …" for a survey's weights`, name)
	}
	for i, column := range b.columns {
		if hint := suggest(column, []string{d.text}); hint != "" && b.line(b.columnAt[i]) > b.line(d.at) {
			b.failf(b.columnAt[i], "nothing uses %s, and %s is not declared%s", name, spell(column), hint)
		}
	}
	b.failf(d.at, "nothing uses %s", name)
}
