package bind

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/syntax"
)

// A reportLine is a compiled report. Its programs take the parameters, followed by
// the answers to its questions from the place first on.
type reportLine struct {
	name   string
	domain constraint.Domain
	value  *expr.Scalar
	grad   *expr.Scalar // nil if it asks anything
	asks   []ask
	first  int
	row    []float64 // the columns, as at sets them
}

// An ask is a call of quantile, cdf or survival.
type ask struct {
	Question
	argument *expr.Scalar
}

// on returns the report for a model whose outcomes are known.
func (r *reportLine) on(outcomes []*Outcome, opaque bool) Report {
	report := Report{Name: r.name, Domain: r.domain, Func: func(theta []float64) float64 {
		if len(r.asks) == 0 {
			return r.value.Value(theta)
		}
		inputs := make([]float64, r.first+len(r.asks))
		copy(inputs, theta)
		for i, a := range r.asks {
			inputs[r.first+i] = outcomes[0].answer(a.Question, a.argument.Value(inputs), theta, r.row)
		}
		return r.value.Value(inputs)
	}}
	if r.grad != nil && !opaque {
		report.Grad = r.grad.Eval
	}
	return report
}

// A reporter gives one report its meaning.
type reporter struct {
	*builder
	reportLine
	at      map[string]any
	placeOf map[string]syntax.Pos // of each value of at
	used    map[string]bool
	answers map[expr.Expr]constraint.Domain
}

// addReports comes last, when the parameters and the distribution are known.
func (b *builder) addReports() {
	mentions, first := maps.Clone(b.mentions), b.size // an angle that is reported may still be wrapped
	for i, s := range b.reportStatements {
		name := s.Names[0].Token
		if slices.Contains(b.paramNames, name.Text) {
			name.At.Failf("%s is a parameter, and is reported already; give the report another name", syntax.Spell(name.Text))
		}
		for _, earlier := range b.reportStatements[:i] {
			if earlier.Names[0].Text == name.Text {
				name.At.Failf("%s is already reported on line %d", syntax.Spell(name.Text), earlier.At.Line())
			}
		}
		r := &reporter{
			builder: b, reportLine: reportLine{name: name.Text, first: first},
			at: map[string]any{}, placeOf: map[string]syntax.Pos{}, used: map[string]bool{}, answers: map[expr.Expr]constraint.Domain{},
		}
		r.compileReport(s)
		b.reportLines, first = append(b.reportLines, &r.reportLine), first+len(r.asks)
	}
	b.mentions = mentions
}

func (r *reporter) compileReport(s *syntax.Statement) {
	for _, c := range s.Clauses {
		if _, twice := r.at[c.Word.Text]; twice {
			c.Word.At.Failf("at sets %s twice", syntax.Spell(c.Word.Text))
		}
		r.placeOf[c.Word.Text] = c.Value.Begins()
		if c.Value.IsText() {
			r.at[c.Word.Text] = c.Value.Text
			continue
		}
		v, ok := r.g.Constant(r.expression(c.Value))
		if !ok || math.IsNaN(v) {
			c.Value.Begins().Failf(`want a number for %s, or text in "quotes"`, syntax.Spell(c.Word.Text))
		}
		r.at[c.Word.Text] = v
	}
	known := len(r.columns)
	r.reporting = r
	e := r.atCovariates(s.Value)
	r.reporting = nil
	// The data need not have a column that only this report names.
	isNew := func(_ string, column int) bool { return column >= known }
	maps.DeleteFunc(r.columnOf, isNew)
	maps.DeleteFunc(r.codesOf, isNew)
	r.columns, r.columnAt, r.coded = r.columns[:known], r.columnAt[:known], r.coded[:known]
	for _, c := range s.Clauses {
		switch name := c.Word.Text; {
		case r.used[name] || slices.Contains(r.columns, name):
		case r.declared[name] != nil:
			c.Word.At.Failf("at sets columns, and %s is declared on line %d", syntax.Spell(name), r.declared[name].At.Line())
		default:
			c.Word.At.Failf("the model has no column %s%s", syntax.Spell(name), syntax.Suggest(name, r.columns))
		}
	}
	if r.needsLevels {
		return
	}
	if !r.g.UsesParams(e) {
		s.Value.Begins().Failf("the report depends on no parameter")
	}
	for column := range r.columns {
		r.row = append(r.row, r.valueOf(column))
	}
	r.value, r.reportLine.domain = expr.NewScalar(r.g, r.first+len(r.asks), e), r.rangeOf(e)
	if len(r.asks) == 0 {
		r.grad = expr.NewGradient(r.g, r.size, e)
	}
}

// atCovariates returns the expression for x, with a value in place of each column.
func (r *reporter) atCovariates(x *syntax.Node) expr.Expr {
	e := r.expression(x)
	columns := r.g.Columns(e)
	r.need(columns, x.Begins())
	r.checkCellsAt(e, x.Begins())
	for _, column := range columns {
		e = r.g.Substitute(e, r.g.Column(column), r.g.Const(r.valueOf(column)))
	}
	return e
}

// valueOf returns what at puts in a column, or 0 if that is nothing or a level yet to come.
func (r *reporter) valueOf(column int) float64 {
	name := r.columns[column]
	given, ok := r.at[name]
	_, isText := given.(string)
	if !ok || r.needsLevels && (r.coded[column] || isText && r.usages[name].term) {
		return 0
	}
	v, err := r.cell(column, given)
	if err != nil {
		r.placeOf[name].Failf("%v", err)
	}
	return v
}

// need fails unless at sets all the given columns.
func (r *reporter) need(columns []int, at syntax.Pos) {
	if r.spanning(columns) {
		at.Failf("the report depends on other rows or on a random variable, and so has no single value; predict gives each row's values and quantiles")
	}
	var missing []string
	for _, column := range columns {
		name := r.columns[column]
		_, r.used[name] = r.at[name]
		if r.used[name] {
			continue
		}
		for _, given := range slices.Sorted(maps.Keys(r.at)) {
			if !slices.Contains(r.columns, given) && syntax.Suggest(given, []string{name}) != "" {
				at.Failf("the report needs a value for %s, and at sets %s", syntax.Spell(name), syntax.Spell(given))
			}
		}
		if slices.ContainsFunc(r.reportStatements, func(s *syntax.Statement) bool { return s.Names[0].Text == name }) {
			at.Failf("%s is a report, which no expression can use; repeat its expression, or make that a named value", syntax.Spell(name))
		}
		if hint := syntax.Suggest(name, slices.Sorted(maps.Keys(r.declared))); hint != "" && r.columnAt[column].Line() == at.Line() {
			r.columnAt[column].Failf("%s is not declared, and at does not set it%s", syntax.Spell(name), hint)
		}
		if !slices.Contains(missing, syntax.Spell(name)) {
			missing = append(missing, syntax.Spell(name))
		}
	}
	if missing != nil {
		at.Failf(`the report needs a value for %s; write "at %s = …"`, strings.Join(missing, ", "), strings.Join(missing, " = …, "))
	}
}

// ask returns the input that will hold the answer to a call.
func (r *reporter) ask(x *syntax.Node) expr.Expr {
	q := Question(x.Text)
	switch {
	case len(x.Parts) != 1:
		x.At.Failf("%s takes 1 argument, not %d", q, len(x.Parts))
	case len(r.lines) == 0:
		x.At.Failf("%s needs a distribution; state the model with ~ in place of loglik", q)
	case len(r.lines) > 1:
		x.At.Failf("%s needs a single distribution, and the model has %d lines with ~ or values in a list", q, len(r.lines))
	}
	l, argument := r.lines[0].law, r.atCovariates(x.Parts[0])
	v, ok := r.g.Constant(argument)
	if !ok {
		v = 0.5 // which suits every question
	}
	if err := q.check(l, v); err != nil {
		x.At.Failf("%v", err)
	}
	r.need(r.withoutEffects(r.covariates(l)), x.At)
	for _, e := range l.operands() {
		r.checkCellsAt(e, x.At)
	}
	place, domain := r.first+len(r.asks), q.domain(r.g, l)
	r.asks = append(r.asks, ask{q, expr.NewScalar(r.g, place, argument)})
	answer := r.g.Param(place, signOf(domain))
	r.answers[answer] = domain
	return answer
}

// rangeOf returns what the form of e shows of its range.
func (r *reporter) rangeOf(e expr.Expr) constraint.Domain {
	if d, ok := r.answers[e]; ok {
		return d
	}
	return r.rangeByForm(e)
}

func (b *builder) rangeByForm(e expr.Expr) constraint.Domain {
	if i, ok := b.g.ParamIndex(e); ok {
		return b.domains[i]
	}
	for _, d := range []constraint.Domain{constraint.Open(0, 1), constraint.Closed(0, 1), constraint.Positive, constraint.AtLeast(0)} {
		if b.g.Known(e, signOf(d)) {
			return d
		}
	}
	return constraint.Real
}

// addPredicted adds a named value that need have no other use.
func (b *builder) addPredicted(s *syntax.Statement) {
	name := s.Names[0].Token
	if name.Text == "loglik" {
		name.At.Failf(`predict gives loglik anyway; write "loglik = …"`)
	}
	value := *s
	value.Kind = syntax.ValueStatement
	b.add(&value)
	b.declared[name.Text].used = true
}
