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
	var sums []expr.GroupSum
	for _, l := range b.links {
		if l.Kind == span.Sum || l.Kind == span.SumExp {
			sums = append(sums, expr.GroupSum{Value: b.g.Input(l.Column, 0), Of: l.Of, Exp: l.Kind == span.SumExp})
		}
	}
	return expr.ProveConcave(b.g, terms, b.lemmas, sums)
}

// Concave reports whether b is known to be concave in some coordinates, on a convex set.
func Concave(b *Bound) bool {
	proof, rows := b.terms.concavity, b.Rows
	if proof == nil || slices.ContainsFunc(b.Space.Constraints, func(c constraint.Constraint) bool { return !c.Linear || !proof.Plain }) {
		return false
	}
	return proof.Holds(expr.Data{Rows: rows.Len, Columns: rows.Columns, Range: rows.Range})
}
