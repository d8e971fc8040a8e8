package bind

import (
	"math"

	"github.com/mle/mle/internal/expr"
)

func (b *builder) minusInf() expr.Expr { return b.g.Const(math.Inf(-1)) }
func (b *builder) plusInf() expr.Expr  { return b.g.Const(math.Inf(1)) }

func (b *builder) isTrue(c expr.Expr) bool  { return c == b.g.Const(1) }
func (b *builder) isFalse(c expr.Expr) bool { return c == b.g.Const(0) }

func (b *builder) plus(x, y expr.Expr) expr.Expr   { return b.g.Apply(expr.Add, x, y) }
func (b *builder) minus(x, y expr.Expr) expr.Expr  { return b.g.Apply(expr.Sub, x, y) }
func (b *builder) below(x, y expr.Expr) expr.Expr  { return b.g.Apply(expr.Less, x, y) }
func (b *builder) atMost(x, y expr.Expr) expr.Expr { return b.g.Apply(expr.LessEq, x, y) }
func (b *builder) not(c expr.Expr) expr.Expr       { return b.g.Apply(expr.Equal, c, b.g.Const(0)) }
func (b *builder) floor(x expr.Expr) expr.Expr     { return b.g.Builtin("floor", x) }

func (b *builder) and(c, d expr.Expr) expr.Expr {
	switch {
	case c == d || b.isTrue(d) || b.isFalse(c):
		return c
	case b.isTrue(c) || b.isFalse(d):
		return d
	}
	return b.g.And(c, d)
}

func (b *builder) or(c, d expr.Expr) expr.Expr {
	switch {
	case c == d || b.isFalse(d) || b.isTrue(c):
		return c
	case b.isFalse(c) || b.isTrue(d):
		return d
	}
	return b.g.Or(c, d)
}

func (b *builder) greater(x, y expr.Expr) expr.Expr {
	switch {
	case x == y || y == b.minusInf():
		return x
	case x == b.minusInf():
		return y
	}
	return b.g.Builtin("max", x, y)
}

func (b *builder) lesser(x, y expr.Expr) expr.Expr {
	switch {
	case x == y || y == b.plusInf():
		return x
	case x == b.plusInf():
		return y
	}
	return b.g.Builtin("min", x, y)
}

func (b *builder) choose(c, yes, no expr.Expr) expr.Expr {
	if yes == no {
		return yes
	}
	return b.g.Builtin("if", c, yes, no)
}

// branch is choose, but builds no branch that cannot be taken.
func (b *builder) branch(c expr.Expr, yes, no func() expr.Expr) expr.Expr {
	switch {
	case b.isTrue(c):
		return yes()
	case b.isFalse(c):
		return no()
	}
	return b.choose(c, yes(), no())
}
