package bind

import (
	"maps"
	"slices"

	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/syntax"
)

// A onceReader gives its meaning to one statement that is counted once. Its expressions
// are on a row of their own, whose columns are the slots.
type onceReader struct {
	*builder
	bare bool
	// summed has the sums that hold parameters.
	summed []paramSum
	// local names the variables of density.
	local []string
}

// A paramSum is sum(of), which the variable stands for.
type paramSum struct {
	variable, of expr.Expr
	at           syntax.Pos
}

// addOnce gives a line that ends in once its meaning.
func (b *builder) addOnce(s *syntax.Statement) {
	r := &onceReader{builder: b, bare: s.Kind == syntax.ValueStatement}
	entries := maps.Clone(b.entryOf)
	r.resolve(s.Value)
	if !r.bare {
		for _, left := range flatten(s.Names[0]) {
			r.resolve(left)
			r.observe(left)
		}
		for _, c := range s.Clauses {
			r.resolve(c.Value)
		}
	}
	// What follows is not about the rows, so it gives a search no hints.
	lines, terms, written, distances := len(b.lines), len(b.terms), len(b.written), len(b.distances)
	if r.bare {
		r.addBare(s)
	} else {
		b.addDistribution(s)
		b.once.lines, b.once.terms = append(b.once.lines, b.lines[lines:]...), append(b.once.terms, b.terms[terms:]...)
		b.lines, b.terms = b.lines[:lines], b.terms[:terms]
	}
	b.written, b.distances, b.entryOf = b.written[:written], b.distances[:distances], entries
	b.once.at = append(b.once.at, s.At)
}

// addBare adds "loglik once". A sum in which it is linear becomes a term of the rows.
func (r *onceReader) addBare(s *syntax.Statement) {
	g, e := r.g, r.expression(s.Value)
	for _, sum := range r.summed {
		slope, rest, linear := g.Linear(e, sum.variable)
		if !linear || g.UsesRows(slope) {
			sum.at.Failf("a term counted once can only add a sum that holds parameters, or multiply it by parameters and numbers")
		}
		r.once.ofRows = append(r.once.ofRows, expr.Term{Where: expr.Always, Value: g.Apply(expr.Mul, slope, sum.of)})
		e = rest
	}
	r.once.bare = r.once.bare || g.UsesParams(e)
	r.once.terms = append(r.once.terms, expr.Term{Where: expr.Always, Value: e})
}

// resolve gives a value to each part of x that comes from the rows, or fails if it has none.
func (r *onceReader) resolve(x *syntax.Node) {
	switch {
	case x.Form == syntax.Call && isTotal(x) && len(x.Parts) == 1 && !r.isList(x.Parts[0]):
		r.entryOf[x] = r.total(x)
		return
	case x.Form == syntax.Call && slices.ContainsFunc([]string{"linear", "slopes", "known", "previous"}, x.Is):
		r.refuse(x)
	case x.Form == syntax.Local:
		r.local = append(r.local, x.Text)
	case x.Form == syntax.Index, x.Form == syntax.Leaf && x.IsName():
		r.resolveName(x)
		return
	}
	for _, part := range x.Parts {
		r.resolve(part)
	}
}

func isTotal(x *syntax.Node) bool { return x.Is("sum") || x.Is("mean") || x.Is("logsumexp") }

func hasTotal(x *syntax.Node) bool {
	return x.Form == syntax.Call && isTotal(x) || slices.ContainsFunc(x.Parts, hasTotal)
}

func (r *onceReader) refuse(x *syntax.Node) {
	x.At.Failf("a term counted once reads the rows only inside sum, mean or logsumexp, and this %s is outside", syntax.Spell(x.Text))
}

// resolveName is resolve for a name, or an entry of a vector.
func (r *onceReader) resolveName(x *syntax.Node) {
	d := r.lookUp(x.Token)
	switch {
	case slices.Contains(r.local, x.Text) || x.Is("pi") || x.Is("inf"):
	case d == nil:
		r.entryOf[x] = r.goParam(x)
	case d.block != nil:
		entries := d.block.entries
		if x.Form == syntax.Index && !r.isList(x) {
			entries = []expr.Expr{r.expression(x)}
		}
		if slices.ContainsFunc(entries, r.g.UsesRows) {
			r.refuse(x)
		}
	case r.g.UsesRows(d.e):
		i := slices.IndexFunc(r.spec.Statements, func(s *syntax.Statement) bool { return s.Kind == syntax.ValueStatement && s.Names[0].Text == x.Text })
		if i < 0 || !hasTotal(r.spec.Statements[i].Value) {
			r.refuse(x)
		}
		r.resolve(r.spec.Statements[i].Value)
		d.used, r.entryOf[x] = true, r.expression(r.spec.Statements[i].Value)
	}
}

// goParam returns the parameter that x names, which a Go function has declared.
func (r *onceReader) goParam(x *syntax.Node) expr.Expr {
	name, first := x.Text, 0
	if x.Form == syntax.Index {
		name += "[" + x.Parts[0].Label + "]"
	}
	for _, p := range r.params {
		names, _, _ := p.entries()
		if i := slices.Index(names, name); i >= 0 {
			return r.g.Param(first+i, signOf(r.domains[first+i]))
		}
		first += len(names)
	}
	x.At.Failf("%s is not declared, and a term counted once reads columns only inside sum, mean or logsumexp%s", syntax.Spell(x.Text), syntax.Suggest(x.Text, r.paramNames))
	return 0
}

// total returns the expression for a sum, mean or logsumexp over all rows.
func (r *onceReader) total(x *syntax.Node) expr.Expr {
	if of := x.Parts[0]; of.Form != syntax.Leaf && of.Is("by") {
		of.At.Failf("a term counted once is for no group, so its %s has no by", x.Text)
	}
	of := r.expression(x.Parts[0])
	r.once.readsRows = true
	switch {
	case !r.g.UsesParams(of):
		r.roots = append(r.roots, expr.Term{Where: expr.Always, Value: of})
		return r.addSlot(slot{function: x.Text, of: expr.NewReader(r.g, of), isCount: x.Is("sum") && r.isTrue(of), at: x.At})
	case !x.Is("sum") || !r.bare:
		x.At.Failf(`in a term counted once, only a sum may hold parameters, and only in "loglik once = …"`)
	}
	r.summed = append(r.summed, paramSum{r.g.Local(0), of, x.At})
	return r.summed[len(r.summed)-1].variable
}

// observe gives a slot to a number on the left of ~, so that a replicate can have another.
func (r *onceReader) observe(left *syntax.Node) {
	if left.Form == syntax.Call && left.Is("between") {
		return
	}
	if v, ok := r.g.Constant(r.expression(left)); ok {
		r.entryOf[left] = r.addSlot(slot{value: v, at: left.Begins()})
	}
}

func (r *onceReader) addSlot(s slot) expr.Expr {
	r.once.slots = append(r.once.slots, s)
	return r.g.Column(len(r.once.slots) - 1)
}
