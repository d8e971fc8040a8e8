package bind

import (
	"errors"
	"slices"

	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/span"
	"github.com/mle/mle/internal/syntax"
)

// spans are what a formula takes from other rows. Each is a computed column.
type spans struct {
	// Links that use no parameter are filled once, when the model is bound.
	dataLinks, links []span.Link
	linkAt           []syntax.Pos // of each of the latter
	// awaited has the argument of each previous that names a value from further down.
	awaited map[int]*syntax.Node
	chain   *span.Chain
	latents []randomVariable
	// predicted has the column of each state's probability, given the rows before.
	predicted []int
	chainName string
	fillers   []*span.Plan // see fillingPlans
	// seriesAt is where the rows are first taken for a series.
	seriesAt syntax.Pos
	// chooses is set for a [Condition], which sees one row at a time.
	chooses bool
}

// isSpan reports whether x calls a function of several rows.
func (b *builder) isSpan(x *syntax.Node) bool {
	return b.scope == nil && slices.ContainsFunc([]string{"sum", "mean", "logsumexp", "previous"}, x.Is)
}

// span returns the expression for such a call.
func (b *builder) span(x *syntax.Node) expr.Expr {
	switch {
	case b.reporting != nil:
		x.At.Failf("%s takes values from the rows, which a report cannot", x.Text)
	case b.chooses:
		x.At.Failf("%s takes values from other rows, which a condition that chooses rows cannot", x.Text)
	case b.callsGo:
		x.At.Failf("%s cannot be joined with a Go function", x.Text)
	case x.Is("previous"):
		return b.previous(x)
	case len(x.Parts) != 1:
		x.At.Failf("want %s(value) or %[1]s(value by column)", x.Text)
	}
	of, by := x.Parts[0], []*syntax.Node(nil)
	if of.Form == syntax.By {
		of, by = of.Parts[0], of.Parts[1:]
	}
	l := span.Link{Kind: span.Sum, Of: b.expression(of), Group: b.groupKey(by), Count: b.g.Column(b.countColumn())}
	b.checkShared(l.Of, x)
	b.grouping.Coupled = b.grouping.Coupled || by == nil && b.g.UsesParams(l.Of)
	switch {
	case x.Is("mean"):
		total := b.link(l, x.At)
		l.Of = b.g.Const(1)
		return b.g.Apply(expr.Div, total, b.link(l, x.At))
	case x.Is("logsumexp"):
		l.Kind = span.SumExp
		return b.plus(b.g.Builtin("log", b.link(l, x.At)), b.g.Column(b.scaleOf(l)))
	}
	return b.link(l, x.At)
}

// checkShared fails if a value that goes to other rows holds a latent variable.
func (b *builder) checkShared(e expr.Expr, call *syntax.Node) {
	for _, v := range b.latents {
		if slices.Contains(b.g.Columns(e), v.column) {
			call.At.Failf("%s cannot take the random variable %s to other rows", call.Text, syntax.Spell(v.Text))
		}
	}
}

func sameLink(l span.Link) func(span.Link) bool {
	return func(m span.Link) bool { return m.Kind == l.Kind && m.Of == l.Of && m.Group == l.Group }
}

// link returns the column that a link fills, and adds the link if it is new.
func (b *builder) link(l span.Link, at syntax.Pos) expr.Expr {
	known := &b.dataLinks
	if b.g.UsesParams(l.Of) {
		known = &b.links
	}
	i := slices.IndexFunc(*known, sameLink(l))
	if i < 0 {
		l.Column = b.computedColumn(at)
		if l.Kind == span.SumExp {
			l.Scale = b.computedColumn(at)
		}
		i, *known = len(*known), append(*known, l)
	}
	if known == &b.dataLinks {
		return b.g.Column(b.dataLinks[i].Column)
	}
	if i == len(b.linkAt) {
		b.linkAt = append(b.linkAt, at)
	}
	return b.g.Input(b.links[i].Column, 0)
}

func (b *builder) scaleOf(l span.Link) int {
	all := slices.Concat(b.dataLinks, b.links)
	return all[slices.IndexFunc(all, sameLink(l))].Scale
}

// computedColumn adds a column that is not in the table.
func (b *builder) computedColumn(at syntax.Pos) int {
	return b.addColumn(frame.ComputedName(len(b.columns)), at, false)
}

// previous returns the expression for previous(x, first).
func (b *builder) previous(x *syntax.Node) expr.Expr {
	if len(x.Parts) != 2 {
		x.At.Failf("want previous(value, its stand-in on the first row)")
	}
	b.needSeries(x.At)
	var before expr.Expr
	if b.namesLater(x.Parts[0]) {
		l := span.Link{Kind: span.Previous, Column: b.computedColumn(x.At), Of: -1}
		if b.awaited == nil {
			b.awaited = map[int]*syntax.Node{}
		}
		b.awaited[len(b.links)] = x
		b.links, b.linkAt, before = append(b.links, l), append(b.linkAt, x.At), b.g.Input(l.Column, 0)
	} else {
		of := b.expression(x.Parts[0])
		b.checkShared(of, x)
		before = b.link(span.Link{Kind: span.Previous, Of: of}, x.At)
	}
	return b.choose(b.below(b.g.Const(0), b.g.Column(b.grouping.First)), b.expression(x.Parts[1]), before)
}

// namesLater reports whether x names something that the model has yet to declare.
func (b *builder) namesLater(x *syntax.Node) bool {
	if (x.Form == syntax.Leaf || x.Form == syntax.Index) && x.IsName() && x.Kind != syntax.ColumnToken && b.declared[x.Text] == nil {
		for _, s := range b.spec.Statements {
			declares := s.Kind == syntax.ValueStatement || s.Kind == syntax.PredictStatement || s.Kind == syntax.ParamStatement || s.Kind == syntax.RandomStatement
			if declares && slices.ContainsFunc(s.Names, func(name *syntax.Node) bool { return name.Text == x.Text }) {
				return true
			}
		}
	}
	return x.Form != syntax.Index && slices.ContainsFunc(x.Parts, b.namesLater)
}

// resolveAwaited gives each previous its argument, now that every name is declared.
func (b *builder) resolveAwaited() {
	for i := 0; i < len(b.links); i++ {
		if x := b.awaited[i]; x != nil {
			of := b.expression(x.Parts[0])
			b.checkShared(of, x)
			b.links[i].Of = of
		}
	}
}

// spanRoots returns what the links, the priors and the chain compute on every row.
func (b *builder) spanRoots() (roots []expr.Expr) {
	for _, l := range slices.Concat(b.dataLinks, b.links) {
		roots = append(roots, l.Of)
	}
	for _, e := range b.effects {
		for _, v := range e.variables {
			roots = append(roots, v.Prior)
		}
	}
	if b.chain != nil {
		roots = slices.Concat(roots, b.chain.Initial, slices.Concat(b.chain.Transitions...))
	}
	return roots
}

// compileSpans gives f its plans, if it has links or a chain, and reports whether its
// likelihood needs one.
func (b *builder) compileSpans(f *program, terms []expr.Term) bool {
	m := span.Model{Graph: b.g, Columns: len(b.columns), Term: b.g.Const(0), Links: b.dataLinks, Grouping: b.grouping}
	if len(b.dataLinks) > 0 {
		f.dataPlan, _ = span.NewPlan(m) // each reads only earlier ones
	}
	if len(b.links) == 0 && b.chain == nil {
		return false
	}
	m.Params, m.Term, m.Links, m.Chain = b.size, b.sumOf(terms), b.links, b.chain
	var err error
	f.plan, err = span.NewPlan(m)
	if cycle, ok := errors.AsType[span.CycleError](err); ok {
		b.linkAt[cycle].Failf("%v", err)
	}
	f.fitGrouping = b.fitGroupingOf(m.Term)
	return true
}

// fitGroupingOf returns how a likelihood ties rows together once its links of data alone
// are filled. Those are then columns like any other, and tie none.
func (b *builder) fitGroupingOf(term expr.Expr) frame.Grouping {
	g := b.grouping
	g.Groups = slices.DeleteFunc(slices.Clone(g.Groups), func(group int) bool {
		return !slices.ContainsFunc(b.links, func(l span.Link) bool { return l.Kind != span.Previous && l.Group == group })
	})
	recurs := b.chain != nil || slices.ContainsFunc(b.links, func(l span.Link) bool { return l.Kind == span.Previous })
	if g.Grouped() && !recurs {
		g.Ordered = false
	}
	if !g.Ordered || !g.Grouped() {
		return g
	}
	// Follow what the term reads on the rows that begin no series.
	later := []expr.Expr{term}
	if b.chain != nil {
		later = slices.Concat(later, slices.Concat(b.chain.Transitions...))
	}
	g.StartsOnly = true
	for i := 0; i < len(later); i++ {
		reads := b.g.Columns(b.g.Substitute(later[i], b.g.Column(g.First), b.g.Const(0)))
		for _, l := range b.links {
			if !slices.Contains(reads, l.Column) {
				continue
			}
			if l.Kind != span.Previous && slices.Contains(g.Groups, l.Group) {
				g.StartsOnly = false
			}
			if !slices.Contains(later, l.Of) {
				later = append(later, l.Of)
			}
		}
	}
	return g
}

// sumOf returns the log-likelihood of any row.
func (b *builder) sumOf(terms []expr.Term) expr.Expr {
	sum := b.g.Const(0)
	for _, t := range terms {
		sum = b.plus(sum, b.choose(t.Where, t.Value, b.g.Const(0)))
	}
	return sum
}
