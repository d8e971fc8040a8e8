package bind

import (
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/syntax"
)

func (b *builder) call(x *syntax.Node) expr.Expr {
	if f := b.spec.Externals[x.Text]; f != nil && b.scope == nil {
		return b.callExternal(f, x)
	}
	return b.callBuiltin(x)
}

func (b *builder) callBuiltin(x *syntax.Node) expr.Expr {
	if e, ok := b.overEntries(x); ok {
		return e
	}
	if b.isSpan(x) {
		return b.span(x)
	}
	op, arity, variadic, ok := expr.Function(x.Text)
	switch n := len(x.Parts); {
	case !ok:
		return b.callOther(x)
	case variadic && n < arity:
		x.At.Failf("%s takes %d or more arguments, not %d", x.Text, arity, n)
	case arity == 1 && n != 1:
		x.At.Failf("%s takes 1 argument, not %d", x.Text, n)
	case !variadic && n != arity:
		x.At.Failf("%s takes %d arguments, not %d", x.Text, arity, n)
	}
	args := b.expressions(x.Parts)
	if b.scope == nil && !variadic {
		b.branches = b.branches || x.Text == "if"
		return b.userCall(op, args)
	}
	e := b.g.Apply(op, args[:arity]...)
	for _, more := range args[arity:] {
		e = b.g.Apply(op, b.noted(e), more)
	}
	return e
}

// callOther calls a function that is no single operation of the graph.
func (b *builder) callOther(x *syntax.Node) expr.Expr {
	switch {
	case b.scope != nil:
		return b.g.Builtin(x.Text, b.expressions(x.Parts)...)
	case expr.PublicBuiltins[x.Text] > 0:
		return b.publicBuiltin(x)
	case x.Text == "known":
		return b.known(x)
	case x.Text == "linear" || x.Text == "slopes":
		return b.linear(x)
	case !Question(x.Text).known() || b.reporting == nil:
		b.failUnknownFunction(x)
	}
	return b.reporting.ask(x)
}

// failUnknownFunction says what may have been meant.
func (b *builder) failUnknownFunction(x *syntax.Node) {
	switch {
	case b.declared[x.Text] != nil:
		x.At.Failf("%s is not a function; multiply with *", x.Text)
	case Question(x.Text).known():
		x.At.Failf(`%s belongs only in a report, as in "report name = %[1]s(…)"`, x.Text)
	case x.Text == "factor":
		x.At.Failf("factor belongs only among the terms of linear, as in linear(b, factor(ward))")
	case x.Text == "spline":
		x.At.Failf("spline belongs only among the terms of linear, as in linear(b, spline(age, 4))")
	case x.Text == "ln":
		x.At.Failf("there is no function ln; log is the natural logarithm")
	}
	others := []string{"linear"}
	if b.reporting != nil {
		others = []string{"quantile", "cdf", "survival"}
	}
	x.At.Failf("there is no function %s%s", x.Text, syntax.Suggest(x.Text, append(b.functionNames(), others...)))
}

// userCall applies a function that the user's own text calls.
func (b *builder) userCall(op expr.Op, args []expr.Expr) expr.Expr {
	before := b.g.Len()
	e := b.g.Written(op, args...)
	b.rewritten += max(0, b.g.Len()-before-1)
	return e
}

func (b *builder) publicBuiltin(x *syntax.Node) expr.Expr {
	if arity := expr.PublicBuiltins[x.Text]; len(x.Parts) != arity {
		x.At.Failf("%s takes %d arguments, not %d", x.Text, arity, len(x.Parts))
	}
	return b.g.Builtin(x.Text, b.expressions(x.Parts)...)
}
