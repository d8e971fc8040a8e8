package bind

import (
	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/expr"
)

// Relaxed returns a stand-in for a model that is impossible wherever it was tried. Its
// log-likelihood is finite there, and rises as the terms that fail come nearer to where
// they can be computed. It is nil if the model's form shows no such terms.
func Relaxed(model *Bound) *Bound {
	prog := model.program
	if _, compiled := model.terms.Rows.(Compiled); !compiled || prog == nil {
		return nil
	}
	b := prog.builder
	b.mu.Lock()
	defer b.mu.Unlock()
	needs := map[expr.Expr]constraint.Domain{}
	for _, a := range b.arguments {
		needs[a.value] = a.domain
	}
	var conditions []expr.Expr
	values := map[expr.Expr][]expr.Expr{}
	for _, t := range b.terms {
		if b.selections == nil { // every row then needs the same of the arguments
			t.Where = expr.Always
		}
		if values[t.Where] == nil {
			conditions = append(conditions, t.Where)
		}
		values[t.Where] = append(values[t.Where], t.Value)
	}
	var terms []expr.Term
	for _, where := range conditions {
		if strain := b.g.Strain(needs, values[where]...); b.g.UsesParams(strain) {
			terms = append(terms, expr.Term{Where: where, Value: b.g.Apply(expr.Neg, strain)})
		}
	}
	if terms == nil {
		return nil
	}
	total := expr.NewTotal(b.g, b.size, terms...)
	return &Bound{Names: model.Names, Space: model.Space, Start: model.Start, Rows: model.Rows, terms: Terms{Rows: Compiled{total}}}
}
