package bind

import (
	"slices"
	"strconv"

	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/syntax"
)

// A usage is all the ways in which a model uses a column.
type usage struct {
	numbers bool
	factor  bool           // as levels, whatever it holds
	term    bool           // as a term of linear, which is a factor if it holds text
	named   bool           // as text, whose levels the model lists
	quoted  []syntax.Token // the text that it is compared with
	sought  []float64      // the numbers that == or != compares it with
}

func (r usage) compared() bool { return len(r.quoted) > 0 }

func (r usage) kind() frame.Kind {
	switch {
	case r.compared() || r.named:
		return frame.AsText
	case r.numbers:
		return frame.AsNumbers
	case r.term:
		return frame.AsEither
	}
	return frame.AsLevels
}

// place is the code of quoted text while the column's levels are unknown.
func (r usage) place(text string) float64 {
	return float64(slices.IndexFunc(r.quoted, func(t syntax.Token) bool { return t.Text == text }))
}

// read notes a use of a column.
func (b *builder) read(name string, at syntax.Pos, use func(*usage)) {
	r := b.usages[name]
	use(&r)
	if r.numbers && r.kind() == frame.AsText {
		at.Failf("%s is used both as a number and as text", syntax.Spell(name))
	}
	b.usages[name] = r
	b.needsLevels = b.needsLevels || b.levelsUnknown && (r.kind() != frame.AsNumbers || r.factor)
}

// isColumn reports whether x is the bare name of a column.
func (b *builder) isColumn(x *syntax.Node) bool {
	return x.Form == syntax.Leaf && x.IsName() && b.lookUp(x.Token) == nil && !x.Is("pi") && !x.Is("inf")
}

// compareText returns the expression for x, if it is == or != with text on one side.
func (b *builder) compareText(x *syntax.Node) (expr.Expr, bool) {
	if !x.Is("==") && !x.Is("!=") {
		return 0, false
	}
	column, text := x.Parts[0], x.Parts[1]
	b.noteSought(column, text)
	b.noteSought(text, column)
	if column.IsText() {
		column, text = text, column
	}
	switch {
	case !text.IsText():
		return 0, false
	case !b.isColumn(column):
		column.Begins().Failf("text can only be compared with a column, and this is not one")
	}
	b.read(column.Text, column.At, func(r *usage) {
		if r.place(text.Text) == frame.AbsentCode {
			r.quoted = append(r.quoted, text.Token)
		}
	})
	code := b.usages[column.Text].place(text.Text)
	if factor := frame.FactorOf(b.coding, column.Text); factor != nil {
		code = float64(slices.Index(factor.Levels, text.Text)) // or absentCode
	}
	op := expr.Equal
	if x.Is("!=") {
		op = expr.NotEqual
	}
	return b.g.Apply(op, b.place(column.Text, column.At, true), b.g.Const(code)), true
}

// noteSought notes a column that is tested for equality with a written number.
func (b *builder) noteSought(column, other *syntax.Node) {
	if !b.isColumn(column) || other.Form != syntax.Leaf || other.Kind != syntax.NumberToken {
		return
	}
	if number, err := strconv.ParseFloat(other.Text, 64); err == nil {
		r := b.usages[column.Text]
		r.sought = append(r.sought, number)
		b.usages[column.Text] = r
	}
}

// levels returns the codes and the levels of a column that is a factor.
func (b *builder) levels(name string, at syntax.Pos) (codes expr.Expr, levels []string) {
	factor := b.factor(name, at)
	return b.place(name, at, true), factor.Levels
}

// factor returns a column's own factor. In a draft, two levels stand for those to come.
func (b *builder) factor(name string, at syntax.Pos) *frame.Factor {
	b.read(name, at, func(r *usage) { r.factor = true })
	factor := frame.FactorOf(b.coding, name)
	switch {
	case b.levelsUnknown:
		factor = &frame.Factor{Levels: []string{"1", "2"}}
	case factor == nil || factor.Open:
		at.Failf("the levels of %s are missing", syntax.Spell(name))
	}
	return factor
}

// sharedLevels returns the levels that any of the columns has, and each column's codes
// among those. A column keeps its own levels for its other uses.
func (b *builder) sharedLevels(columns []*syntax.Node) (codes []expr.Expr, levels []string) {
	if len(columns) == 1 {
		own, levels := b.levels(columns[0].Text, columns[0].At)
		return []expr.Expr{own}, levels
	}
	var factors []*frame.Factor
	for i, x := range columns {
		switch {
		case !b.isColumn(x):
			x.Begins().Failf("want the names of columns that share their levels, as in skill[home, away], or one size")
		case slices.ContainsFunc(columns[:i], func(y *syntax.Node) bool { return y.Text == x.Text }):
			x.At.Failf("%s is named twice", syntax.Spell(x.Text))
		}
		factors = append(factors, b.factor(x.Text, x.At))
	}
	all := frame.Union(factors)
	if all.Open {
		columns[0].At.Failf("these columns have more than the limit of %d levels between them", frame.MaxLevels)
	}
	for _, x := range columns {
		own := all
		own.Column = x.Text
		codes = append(codes, b.recode(&own, x.At))
	}
	return codes, all.Levels
}

// recode returns the codes of a column among levels that are not its own.
func (b *builder) recode(f *frame.Factor, at syntax.Pos) expr.Expr {
	for column, known := range b.recoded {
		if known.Column == f.Column && slices.Equal(known.Levels, f.Levels) && frame.IsListed(known) == frame.IsListed(f) {
			return b.g.Column(column)
		}
	}
	column := b.addColumn(f.Column, at, true)
	b.recoded[column] = f
	return b.g.Column(column)
}
