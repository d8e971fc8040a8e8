package bind

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/syntax"
)

// A predictor is one call of linear or slopes.
type predictor struct {
	*block
	name string
	// hasConstant says that the terms must leave room for an intercept, which for slopes is elsewhere.
	hasConstant bool
	terms       []*product
	// references has the level that factor(column, level) chooses for a column.
	references map[string]*syntax.Node
}

// A product is a term of a predictor: a number for each row, times any factors.
type product struct {
	*syntax.Node
	factors []syntax.Token // their columns
	numbers []*syntax.Node
	number  expr.Expr // the product of those, or 1
}

// linear declares the coefficients of linear(name, terms…), and returns the predictor.
// slopes is the same with no intercept.
func (b *builder) linear(x *syntax.Node) expr.Expr {
	b.checkLinear(x)
	name := x.Parts[0].Token
	terms := slices.DeleteFunc(slices.Clone(x.Parts[1:]), isZero)
	p := &predictor{block: new(block), name: name.Text, hasConstant: len(terms) == len(x.Parts)-1, references: map[string]*syntax.Node{}}
	if len(terms) == 0 && (x.Is("slopes") || !p.hasConstant) {
		x.At.Failf("%s needs a term, as in %[1]s(b, age); with none, write 0", x.Text)
	}
	b.checkRoom(x.At, len(terms))
	for _, t := range terms {
		p.terms = append(p.terms, b.product(p, t))
	}
	seen, sum := map[string]bool{}, b.g.Const(0)
	if x.Is("linear") && p.hasConstant {
		seen["intercept"], sum = true, b.grow(p.block, "intercept")
	}
	for _, t := range p.terms {
		label, part := b.term(p, t)
		if seen[label] {
			t.Begins().Failf("%s already has the term %s", syntax.Spell(name.Text), t.Label)
		}
		b.checkRoom(t.Begins(), 0)
		seen[label], sum = true, b.plus(sum, part)
	}
	for _, e := range p.entries {
		b.mentions[e]++
	}
	b.addBlock(name, p.block, constraint.Vector(len(p.labels), constraint.Real), nil)
	return sum
}

// checkLinear checks where a call of linear stands, and the name that it declares.
func (b *builder) checkLinear(x *syntax.Node) {
	switch {
	case b.reporting != nil:
		x.At.Failf("%s declares parameters, which a report cannot; make it a named value", x.Text)
	case len(x.Parts) == 0 || x.Parts[0].Form != syntax.Leaf || !x.Parts[0].IsName():
		x.At.Failf("%s begins with a name for its coefficients, as in %[1]s(b, age, sex)", x.Text)
	}
	name := x.Parts[0].Token
	if b.declared[name.Text] != nil {
		name.At.Failf("%s is already declared on line %d, and %s declares its own coefficients", syntax.Spell(name.Text), b.declared[name.Text].At.Line(), x.Text)
	}
	b.checkParamName(name)
}

// isZero reports whether a term is the 0 that takes the intercept away.
func isZero(t *syntax.Node) bool {
	return t.Form == syntax.Leaf && t.Kind == syntax.NumberToken && t.Text == "0"
}

func isCall(x *syntax.Node, function string) bool { return x.Form == syntax.Call && x.Is(function) }

// multiplicands returns what x multiplies together, or else x.
func multiplicands(x *syntax.Node) []*syntax.Node {
	if x.Form == syntax.Operator && x.Is("*") {
		return append(multiplicands(x.Parts[0]), multiplicands(x.Parts[1])...)
	}
	return []*syntax.Node{x}
}

// product sorts what a term multiplies into factors and numbers.
func (b *builder) product(p *predictor, x *syntax.Node) *product {
	t := &product{Node: x, number: b.g.Const(1)}
	if isCall(x, "spline") {
		return t
	}
	var values []expr.Expr
	for _, part := range multiplicands(x) {
		column, isFactor := b.factorIn(p, part)
		switch {
		case isFactor && t.has(column):
			column.At.Failf("the term has the factor %s twice", syntax.Spell(column.Text))
		case isFactor:
			b.levels(column.Text, column.At)
			t.factors = append(t.factors, column)
		case isCall(part, "spline"):
			part.At.Failf("a spline is a term by itself, and cannot be multiplied")
		case b.isColumn(part): // in a draft, it may yet turn out to hold text
			t.numbers, values = append(t.numbers, part), append(values, b.place(part.Text, part.At, false))
			p.open = p.open || b.levelsUnknown && !b.usages[part.Text].numbers
		default:
			t.numbers, values = append(t.numbers, part), append(values, b.dataExpression(part, "a term of linear"))
		}
	}
	slices.Sort(values) // so that x*z and z*x are known for the same
	for _, value := range values {
		t.number = b.g.Apply(expr.Mul, t.number, value)
	}
	return t
}

func (t *product) has(column syntax.Token) bool {
	return slices.ContainsFunc(t.factors, func(f syntax.Token) bool { return f.Text == column.Text })
}

// factorIn returns the column, if x is a factor: a column of text, or a call of factor.
func (b *builder) factorIn(p *predictor, x *syntax.Node) (column syntax.Token, ok bool) {
	if b.isColumn(x) {
		b.read(x.Text, x.At, func(r *usage) { r.term = true })
		factor := frame.FactorOf(b.coding, x.Text)
		return x.Token, factor != nil && !factor.Numeric
	}
	if !isCall(x, "factor") {
		return column, false
	}
	if len(x.Parts) == 0 || len(x.Parts) > 2 || !b.isColumn(x.Parts[0]) {
		x.At.Failf(`factor takes the name of one column, and then any reference level, as in factor(arm, "placebo")`)
	}
	column = x.Parts[0].Token
	if len(x.Parts) == 2 {
		level := b.writtenLevel(x.Parts[1])
		if earlier := p.references[column.Text]; earlier != nil && earlier.Text != level.Text {
			level.At.Failf("%s already has the reference level %q", syntax.Spell(column.Text), earlier.Text)
		}
		p.references[column.Text] = level
	}
	return column, true
}

// writtenLevel returns a leaf whose text is the level that x states.
func (b *builder) writtenLevel(x *syntax.Node) *syntax.Node {
	if x.Form == syntax.Leaf && !x.IsName() {
		return x
	}
	if x.Form != syntax.Leaf {
		if v, ok := b.g.Constant(b.expression(x)); ok {
			return &syntax.Node{Token: syntax.Token{Text: frame.LevelName(v), At: x.Begins()}}
		}
	}
	x.Begins().Failf(`want the reference level: a number, or text in "quotes"`)
	return nil
}

// reference returns the code of a column's reference level.
func (b *builder) reference(p *predictor, column string, levels []string) int {
	level := p.references[column]
	if level == nil || b.levelsUnknown {
		return 0
	}
	code := slices.Index(levels, level.Text)
	if v, err := strconv.ParseFloat(level.Text, 64); code < 0 && err == nil {
		code = slices.Index(levels, frame.LevelName(v))
	}
	if code < 0 {
		level.At.Failf("%s has no level %q to be the reference%s", syntax.Spell(column), level.Text, frame.Offer(level.Text, levels))
	}
	return code
}

// term adds the coefficients for one term, and returns its part of the sum. Two terms
// that are the same have the same label.
func (b *builder) term(p *predictor, t *product) (label string, part expr.Expr) {
	switch {
	case isCall(t.Node, "spline"):
		return b.splineTerm(p.block, p.name, t.Node)
	case t.factors != nil:
		var columns []string
		for _, column := range t.factors {
			columns = append(columns, column.Text)
		}
		slices.Sort(columns)
		return strings.Join(columns, "*") + "=" + t.suffix(), b.factorTerm(p, t)
	case !b.g.UsesRows(t.number):
		t.Begins().Failf("the term is the same in every row, and linear has an intercept already; the term 0 takes that away")
	}
	label = t.Label
	if t.Form == syntax.Leaf {
		label = t.Text
	}
	return label, b.g.Apply(expr.Mul, b.grow(p.block, label), t.number)
}

// suffix is what follows the levels in the name of a coefficient, such as *age.
func (t *product) suffix() (text string) {
	for _, x := range t.numbers {
		text += "*" + syntax.Multiplicand(x)
	}
	return text
}

// fittedBefore returns what the simpler terms, and the earlier ones that are as simple, can already
// fit of t: for each with the same number, the places of the factors that it shares with t.
func (p *predictor) fittedBefore(t *product) (margins [][]int) {
	if p.hasConstant && t.numbers == nil {
		margins = append(margins, nil)
	}
	for i, other := range p.terms {
		simpler := len(other.factors) < len(t.factors) || len(other.factors) == len(t.factors) && i < slices.Index(p.terms, t)
		if !simpler || other.number != t.number || isCall(other.Node, "spline") {
			continue
		}
		var shared []int
		for place, column := range t.factors {
			if other.has(column) {
				shared = append(shared, place)
			}
		}
		margins = append(margins, shared)
	}
	return margins
}
