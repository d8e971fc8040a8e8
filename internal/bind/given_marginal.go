package bind

import (
	"slices"

	"github.com/mle/mle/internal/expr"
)

// A line's law is given its row's hidden variables. What is predicted of a row, and what its
// value is judged against, is the marginal law, in which they are summed out.

// addMarginals gives each line its marginal law. A chain's states are weighed by
// further computed columns, which hold their probabilities given the rows before. Random
// effects take too many values for an expression, so an [averager] weighs those.
func (b *builder) addMarginals() {
	b.listVariables()
	if b.chain == nil {
		return
	}
	var weights []expr.Expr
	for range b.chain.Initial {
		column := b.computedColumn(b.seriesAt)
		b.predicted, weights = append(b.predicted, column), append(weights, b.g.Column(column))
	}
	for _, n := range b.lines {
		n.marginalOf = func() *law {
			if !slices.Contains(b.covariates(n.law), b.chain.State) {
				return n.law
			}
			var parts []*law
			for j := range weights {
				parts = append(parts, n.law.rewritten(func(e expr.Expr) expr.Expr { return b.inState(e, j) }))
			}
			known := len(b.arguments)
			l := b.mix(weights, parts, n.at)
			b.arguments = b.arguments[:known]
			return l
		}
	}
}

// marginal returns a line's marginal law, which is made when it is first needed.
func (prog *program) marginal(n *line) *law {
	if n.marginalOf == nil {
		return n.law
	}
	prog.builder.mu.Lock()
	defer prog.builder.mu.Unlock()
	if n.marginal == nil {
		n.marginal = n.marginalOf()
	}
	return n.marginal
}

// inState returns e with the chain in a state, counted from 0.
func (b *builder) inState(e expr.Expr, state int) expr.Expr {
	return b.g.Substitute(e, b.g.Input(b.chain.State, 0), b.g.Const(float64(state+1)))
}

// expected returns the mean of e over the hidden variables, given the rows before.
func (b *builder) expected(e expr.Expr) expr.Expr {
	if b.chain == nil || !slices.Contains(b.g.Columns(e), b.chain.State) {
		return e
	}
	mean := b.g.Const(0)
	for j, column := range b.predicted {
		mean = b.plus(mean, b.g.Times(b.g.Column(column), b.inState(e, j)))
	}
	return mean
}

// rewritten returns the law with f applied to each of its expressions.
func (l *law) rewritten(f func(expr.Expr) expr.Expr) *law {
	r := &law{
		name: l.name, discrete: l.discrete, circular: l.circular, masses: l.masses, isPoint: l.isPoint, low: f(l.low), high: f(l.high),
		want: l.want, gaps: l.gaps, draw: l.draw, categories: l.categories, integrates: l.integrates,
		contains:   func(x expr.Expr) expr.Expr { return f(l.contains(x)) },
		logProb:    func(x expr.Expr, strict bool) expr.Expr { return f(l.logProb(x, strict)) },
		logTail:    func(x expr.Expr, upper bool) expr.Expr { return f(l.logTail(x, upper)) },
		logBetween: func(from, to expr.Expr, narrow bool) expr.Expr { return f(l.logBetween(from, to, narrow)) },
	}
	if l.quantile != nil {
		r.quantile = func(lp, lq expr.Expr) expr.Expr { return f(l.quantile(lp, lq)) }
	}
	for _, need := range l.requirements {
		need.holds, need.value = f(need.holds), f(need.value)
		r.requirements = append(r.requirements, need)
	}
	for _, arg := range l.args {
		r.args = append(r.args, f(arg))
	}
	for _, c := range l.components {
		r.components = append(r.components, c.rewritten(f))
	}
	if t := l.transform; t != nil {
		r.transform = &transform{
			of:      t.of.rewritten(f),
			inverse: func(w expr.Expr) expr.Expr { return f(t.inverse(w)) },
			reaches: func(w expr.Expr) expr.Expr { return f(t.reaches(w)) },
		}
	}
	if l.base != nil {
		r.base, r.cut = l.base.rewritten(f), l.cut
	}
	return r
}
