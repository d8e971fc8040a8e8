package bind

import (
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/span"
)

// proveConcave returns a proof that the whole of what is maximised is concave, or nil.
func (b *builder) proveConcave() *expr.Proof {
	if b.likelihood == nil && b.plan == nil || b.chain != nil || b.integral != nil || b.grouped != nil || b.penalties != nil || b.once.functions != nil || b.once.terms != nil {
		return nil
	}
	var terms []expr.Expr
	for _, term := range b.terms {
		terms = append(terms, term.Value)
	}
	for _, e := range b.penaltyTerms {
		terms = append(terms, b.g.Apply(expr.Neg, e))
	}
	if slices.ContainsFunc(b.oneTop, func(own []expr.Expr) bool { return slices.Equal(own, terms) }) {
		return new(expr.Proof)
	}
	var sums []expr.GroupSum
	for _, l := range b.links {
		if l.Kind == span.Sum || l.Kind == span.SumExp {
			sums = append(sums, expr.GroupSum{Value: b.g.Input(l.Column, 0), Of: l.Of, Exp: l.Kind == span.SumExp})
		}
	}
	return expr.ProveConcave(b.g, terms, b.lemmas, sums)
}

// noteOneTop records the terms of a plain sample from a law whose family has one maximum.
// That holds if its arguments are constants, or parameters that differ.
func (b *builder) noteOneTop(l *law, args []expr.Expr, density expr.Expr) {
	for i, a := range args {
		_, isConstant := b.g.Constant(a)
		if _, isParam := b.g.ParamIndex(a); !isConstant && (!isParam || slices.Contains(args[:i], a)) {
			return
		}
	}
	var terms []expr.Expr
	for _, need := range l.requirements {
		terms = append(terms, b.choose(need.holds, b.g.Const(0), b.minusInf()))
	}
	b.oneTop = append(b.oneTop, append(terms, density))
}

// Concave reports whether b is known to be concave in some coordinates, on a convex set, or else
// to have one maximum as such a function does.
func Concave(b *Bound) bool {
	proof, rows := b.terms.concavity, b.Rows
	if proof == nil || slices.ContainsFunc(b.Space.Constraints, func(c constraint.Constraint) bool { return !c.Linear || !proof.Plain }) {
		return false
	}
	return proof.Holds(expr.Data{Rows: rows.Len, Columns: rows.Columns, Range: rows.Range})
}
