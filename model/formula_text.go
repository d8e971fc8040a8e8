package model

import (
	"slices"
	"strconv"

	"github.com/mle/mle/internal/expr"
)

// A reading is all the ways in which a model uses a column.
type reading struct {
	numbers bool
	factor  bool      // as levels, whatever it holds
	term    bool      // as a term of linear, which is a factor if it holds text
	quoted  []token   // the text that it is compared with
	sought  []float64 // the numbers that == or != compares it with
}

func (r reading) compared() bool { return len(r.quoted) > 0 }

func (r reading) kind() Kind {
	switch {
	case r.compared():
		return AsText
	case r.numbers:
		return AsNumbers
	case r.term:
		return AsEither
	}
	return AsLevels
}

// place is the code of quoted text while the column's levels are unknown.
func (r reading) place(text string) float64 {
	return float64(slices.IndexFunc(r.quoted, func(t token) bool { return t.text == text }))
}

// read notes a use of a column.
func (b *builder) read(name string, at int, use func(*reading)) {
	r := b.readings[name]
	if use(&r); r.numbers && r.compared() {
		b.failf(at, "%s is used both as a number and as text", spell(name))
	}
	b.readings[name] = r
	b.draft = b.draft || b.drafting && r.kind() != AsNumbers || b.drafting && r.factor
}

func (x *phrase) isText() bool { return x.form == leafPhrase && x.kind == textToken }

// isColumn reports whether x is the bare name of a column.
func (b *builder) isColumn(x *phrase) bool {
	return x.form == leafPhrase && x.isName() && b.declared[x.text] == nil && !x.is("pi") && !x.is("inf")
}

// compareText returns the meaning of x, if it is == or != with text on one side.
func (b *builder) compareText(x *phrase) (expr.Expr, bool) {
	if !x.is("==") && !x.is("!=") {
		return 0, false
	}
	column, text := x.parts[0], x.parts[1]
	b.noteSought(column, text)
	b.noteSought(text, column)
	if column.isText() {
		column, text = text, column
	}
	switch {
	case !text.isText():
		return 0, false
	case !b.isColumn(column):
		b.failf(column.begins(), "text can only be compared with a column, and this is not one")
	}
	b.read(column.text, column.at, func(r *reading) {
		if r.place(text.text) == absentCode {
			r.quoted = append(r.quoted, text.token)
		}
	})
	code := b.readings[column.text].place(text.text)
	if factor := b.coding.find(column.text); factor != nil {
		code = float64(slices.Index(factor.Levels, text.text)) // or absentCode
	}
	op := expr.Equal
	if x.is("!=") {
		op = expr.NotEqual
	}
	return b.g.Apply(op, b.place(column.text, column.at, true), b.g.Const(code)), true
}

// noteSought notes a column that is tested for equality with a written number.
func (b *builder) noteSought(column, other *phrase) {
	if !b.isColumn(column) || other.form != leafPhrase || other.kind != numberToken {
		return
	}
	if number, err := strconv.ParseFloat(other.text, 64); err == nil {
		r := b.readings[column.text]
		r.sought = append(r.sought, number)
		b.readings[column.text] = r
	}
}

// levels returns the codes and the levels of a column that is a factor. In a
// draft, two levels stand for those to come.
func (b *builder) levels(name string, at int) (codes expr.Expr, levels []string) {
	b.read(name, at, func(r *reading) { r.factor = true })
	factor := b.coding.find(name)
	switch {
	case b.drafting:
		factor = &Factor{Levels: []string{"1", "2"}}
	case factor == nil || factor.Open:
		b.failf(at, "the levels of %s are missing", spell(name))
	}
	return b.place(name, at, true), factor.Levels
}
