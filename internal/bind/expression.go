package bind

import (
	"math"
	"strconv"

	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/syntax"
)

// expression returns the expression that a node stands for.
func (b *builder) expression(x *syntax.Node) expr.Expr {
	e, ok := b.entryOf[x]
	if ok {
		return e
	}
	switch x.Form {
	case syntax.Leaf:
		e = b.leaf(x.Token)
	case syntax.Operator:
		e = b.operator(x)
	case syntax.Call:
		e = b.call(x)
	case syntax.Index:
		e = b.entry(x)
	case syntax.Labelled:
		e = b.levelNumber(x)
	case syntax.List:
		x.At.Failf("want one value here, not a list; round brackets group an expression")
	case syntax.By:
		x.At.Failf("by belongs only in sum, mean and logsumexp")
	case syntax.GoFunction:
		c := b.callOf(x)
		e = b.g.Call(c.routine(c.Staged()), c.args...)
	default:
		x.At.Failf("a range belongs only in a distribution, after ~")
	}
	if b.scope == nil && b.g.Len()-b.rewritten-b.levelParams > maxOperations {
		x.At.Failf("the model has more than the limit of %d operations", maxOperations)
	}
	return b.noted(e)
}

// noted returns e, and remembers it if it may make the likelihood rugged. A family's own
// formulas are left out: their branches join smoothly, or end the support.
func (b *builder) noted(e expr.Expr) expr.Expr {
	if b.scope == nil && b.g.MayBreak(e) {
		b.written = append(b.written, e)
	}
	if b.scope == nil && b.g.IsDistance(e) {
		b.distances = append(b.distances, e)
	}
	return e
}

func (b *builder) expressions(xs []*syntax.Node) []expr.Expr {
	es := make([]expr.Expr, len(xs))
	for i, x := range xs {
		es[i] = b.expression(x)
	}
	return es
}

func (b *builder) leaf(t syntax.Token) expr.Expr {
	d := b.lookUp(t)
	if b.scope != nil {
		if e, ok := b.inScope(t.Text); ok {
			return e
		}
		d = nil
	}
	switch {
	case t.Kind == syntax.TextToken:
		t.At.Failf("text can only be compared with a column, by == or !=; a column's name goes in backticks")
	case t.Kind == syntax.NumberToken:
		v, err := strconv.ParseFloat(t.Text, 64)
		if err != nil {
			t.At.Failf("the number is too large; infinity is written inf")
		}
		return b.g.Const(v)
	case d != nil && d.block != nil:
		t.At.Failf("%s has several entries; choose one, as in %[1]s[%s]", syntax.Spell(t.Text), d.block.example())
	case d != nil:
		d.used = true
		b.mentions[d.e]++
		return d.e
	case t.Is("pi"):
		return b.g.Const(math.Pi)
	case t.Is("inf"):
		return b.g.Const(math.Inf(1))
	}
	return b.column(t.Text, t.At)
}

// column returns the column of a name, which is written at a place.
func (b *builder) column(name string, at syntax.Pos) expr.Expr {
	b.read(name, at, func(r *usage) { r.numbers = true })
	return b.place(name, at, false)
}

// place returns the column that holds a name's numbers, or the codes of its levels.
func (b *builder) place(name string, at syntax.Pos, coded bool) expr.Expr {
	places := b.columnOf
	if coded {
		places = b.codesOf
	}
	column, ok := places[name]
	if !ok {
		column = b.addColumn(name, at, coded)
		places[name] = column
	}
	return b.g.Column(column)
}

// addColumn adds to the columns of a row, and returns the new one's place.
func (b *builder) addColumn(name string, at syntax.Pos, coded bool) int {
	b.columns, b.columnAt, b.coded = append(b.columns, name), append(b.columnAt, at), append(b.coded, coded)
	return len(b.columns) - 1
}

func (b *builder) operator(x *syntax.Node) expr.Expr {
	if e, ok := b.compareText(x); ok {
		return e
	}
	left := b.expression(x.Parts[0])
	if len(x.Parts) == 1 {
		return b.g.Apply(expr.Neg, left)
	}
	right := b.expression(x.Parts[1])
	var op expr.Op
	switch x.Text {
	case "or":
		return b.guarded(b.g.Or(left, right), left, right, false)
	case "and":
		return b.guarded(b.g.And(left, right), left, right, true)
	case "+":
		op = expr.Add
	case "-":
		op = expr.Sub
	case "*":
		op = expr.Mul
	case "/":
		op = expr.Div
	case "^", "**":
		op = expr.Pow
	case "==":
		op = expr.Equal
	case "!=":
		op = expr.NotEqual
	case "<", ">":
		op = expr.Less
	case "<=", ">=":
		op = expr.LessEq
	}
	if x.Text[0] == '>' {
		left, right = right, left
	}
	return b.g.Apply(op, left, right)
}
