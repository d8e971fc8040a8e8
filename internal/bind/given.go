package bind

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/span"
	"github.com/mle/mle/internal/vec"
)

// Where rows belong together, a row has a distribution only given the others. Its computed
// columns hold all that it needs of them, so whatever follows a fit first fills those at its
// theta, and then treats the rows as it would independent ones.

// together reports whether a row takes anything from others.
func (prog *program) together() bool {
	return len(prog.groups) > 0 || prog.grouping.Ordered || prog.effects != nil
}

func (b *builder) allLinks() []span.Link { return slices.Concat(b.dataLinks, b.links) }

// isTotal reports whether a link is a sum over all rows.
func (b *builder) isTotal(l span.Link) bool {
	return l.Kind != span.Previous && !slices.Contains(b.grouping.Groups, l.Group)
}

// filledBy lists the columns that a link fills.
func filledBy(l span.Link) []int {
	if l.Kind == span.SumExp {
		return []int{l.Column, l.Scale}
	}
	return []int{l.Column}
}

// totalColumns lists the columns of the sums over all rows.
func (b *builder) totalColumns() (columns []int) {
	for _, l := range b.allLinks() {
		if b.isTotal(l) {
			columns = append(columns, filledBy(l)...)
		}
	}
	return columns
}

// behind returns some columns and all those that links fill them from. Unless throughTotals
// is set, it takes a sum over all rows for a constant.
func (prog *program) behind(columns []int, throughTotals bool) []int {
	b, all := prog.builder, slices.Clone(columns)
	links := b.allLinks()
	for i := 0; i < len(all); i++ {
		var reads []expr.Expr
		for _, l := range links {
			if slices.Contains(filledBy(l), all[i]) && (throughTotals || !b.isTotal(l)) {
				reads = append(reads, l.Of)
			}
		}
		if b.chain != nil && all[i] == b.chain.State {
			reads = b.chainRoots()
		}
		if j := slices.IndexFunc(prog.variables, func(v variable) bool { return v.Column == all[i] }); j >= 0 {
			reads = append(reads, prog.variables[j].Prior)
		}
		for _, c := range prog.graph.Columns(reads...) {
			if c >= 0 && !slices.Contains(all, c) {
				all = append(all, c)
			}
		}
	}
	return all
}

func (b *builder) chainRoots() []expr.Expr {
	return slices.Concat(b.chain.Initial, slices.Concat(b.chain.Transitions...))
}

// spanning reports whether any of some columns is computed from other rows.
func (in *inputs) spanning(columns []int) bool {
	return slices.ContainsFunc(columns, func(c int) bool { return c >= 0 && frame.IsComputed(in.columns[c]) })
}

// A filling is rows whose computed columns are filled at some theta.
type filling struct {
	// Rows are in the order that they came in, and units has them arranged.
	*frame.Rows
	units *frame.Units
	plan  *span.Plan
	// smoothed has each state's probability on each row, given all rows.
	smoothed [][]float64
}

// fill computes what rows take from each other at theta. Totals, unless nil, are the values
// of totalColumns. Unseen, unless nil, is 1 for a row whose response tells nothing of its state.
func (prog *program) fill(rows *frame.Rows, theta, totals, unseen []float64) (*filling, error) {
	b := prog.builder
	rows = frame.Unshared(rows)
	if err := prog.fillKeys(rows); err != nil {
		return nil, err
	}
	held := b.totalColumns()[:len(totals)]
	for i, column := range held {
		frame.SetColumn(rows, column, slices.Repeat(totals[i:i+1], rows.Len))
	}
	if unseen == nil {
		unseen = make([]float64, rows.Len)
	}
	rows.Columns = append(rows.Columns, unseen)
	u := frame.Arrange(rows, prog.grouping)
	if err := prog.checkUnits(u); err != nil {
		return nil, err
	}
	plans, f := b.fillingPlans(), &filling{Rows: rows, units: u}
	for _, plan := range plans {
		f.plan = plan.Without(held)
		columns, predicted, smoothed := f.plan.Fill(u, theta)
		for _, column := range f.plan.Filled() {
			frame.SetColumn(u.Rows, column, columns[column])
		}
		for j := range predicted {
			frame.SetColumn(u.Rows, b.predicted[j], predicted[j])
			f.smoothed = append(f.smoothed, u.Unarranged(smoothed[j]))
		}
	}
	for column, name := range prog.columns {
		if frame.IsComputed(name) {
			frame.SetColumn(rows, column, u.Unarranged(u.Columns[column]))
		}
	}
	frame.KeepColumns(rows, len(prog.columns))
	frame.MarkFilled(rows, theta)
	frame.MarkFilled(u.Rows, theta)
	return f, nil
}

// fillingPlans returns the plans of the links of data alone, and of the rest. They read one
// further column, which is 1 for a row that has no term.
func (b *builder) fillingPlans() []*span.Plan {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.fillers == nil {
		m := span.Model{Graph: b.g, Params: b.size, Columns: len(b.columns) + 1, Term: b.g.Const(0), Links: b.dataLinks, Grouping: b.grouping}
		ofData, _ := span.NewPlan(m) // compileSpans has refused any cycle
		m.Links, m.Chain = b.links, b.chain
		if b.effects == nil { // or else a row's term is a mean over them
			m.Term = b.choose(b.g.Column(len(b.columns)), b.g.Const(0), b.sumOf(b.terms))
		}
		rest, _ := span.NewPlan(m)
		b.fillers = []*span.Plan{ofData, rest}
	}
	return b.fillers
}

// terms returns each row's unweighted part of the log-likelihood.
func (f *filling) terms(theta, hints []float64) ([]float64, error) {
	u, rows := *f.units, *f.units.Rows
	u.Rows, rows.Weights = &rows, nil
	w, terms := f.plan.WithHints(hints).Workers(&u, 1)[0], make([]float64, u.Len)
	w.Set(theta, nil, 0)
	err := w.Terms(terms, 0, u.Len)
	return u.Unarranged(terms), err
}

// RowsAt is documented in package model.
func (b *Bound) RowsAt(theta []float64) (*frame.Rows, error) {
	f, err := b.filled(theta)
	if err != nil {
		return nil, err
	}
	return f.Rows, nil
}

func (b *Bound) filled(theta []float64) (*filling, error) {
	if b.program == nil || !b.program.together() || b.program.grouped != nil { // a Go function fills no column
		return &filling{Rows: b.Rows}, nil
	}
	if err := checkPoint(b.Names, b.Space, theta); err != nil {
		return nil, err
	}
	return b.program.fill(b.Rows, theta, nil, nil)
}

// Counts returns the number of groups and of series that the rows make, or 0 for none.
// Groups that share a row count as one.
func Counts(b *Bound) (groups, series int) {
	u := b.units
	if together, ok := b.terms.Rows.(Together); ok {
		u = together.Units
	}
	switch {
	case u == nil:
		return 0, 0
	case u.Ordered:
		return 0, int(vec.Sum(u.Columns[u.First]))
	case u.Grouped():
		return u.Count(), 0
	}
	return 0, 0
}

// Shared reports whether all rows have the same distribution.
func (o *Outcome) Shared() bool { return len(o.reads()) == 0 }

// reads lists the columns that the distribution depends on.
func (o *Outcome) reads() []int {
	covariates := o.program.programsOf(o.line.law).covariates
	if o.effectsHeld || o.given != nil {
		return covariates
	}
	return o.program.withoutEffects(covariates)
}

// Conditional reports whether a row's distribution depends on other rows.
func Conditional(o *Outcome) bool {
	return o.program.spanning(o.reads())
}

// errConditional is the error for asking for such a distribution without its rows.
func (o *Outcome) errConditional() error {
	return fmt.Errorf("the distribution of %s depends on other rows, so it has none by itself; predict gives that of each row", o.Name())
}

// checkOneStep returns an error if an outcome has no distribution given the rows before, since
// its line reads what is yet to be seen.
func checkOneStep(o *Outcome) error {
	prog := o.program
	if !prog.together() {
		return nil
	}
	if err := o.checkDrawable(); err != nil || prog.builder.chain == nil {
		return err
	}
	// That response would tell of the state, which the predicted probabilities ignore.
	if reads := prog.programsOf(o.line.law).covariates; slices.Contains(reads, prog.builder.chain.State) && slices.ContainsFunc(reads, prog.isResponse) {
		return fmt.Errorf("%s depends on a hidden state and on another response of its row, so it has no one-step distribution", o.Name())
	}
	return nil
}

// checkDrawable returns an error unless rows can get their values one after another.
func (o *Outcome) checkDrawable() error {
	prog := o.program
	switch b := prog.builder; {
	case b.chain != nil && slices.ContainsFunc(prog.graph.Columns(b.chainRoots()...), prog.isResponse):
		return errors.New("the step into a row's hidden state depends on that row's response, so no row has a distribution before it is seen")
	case prog.readsGroupOf(o.line, prog.responseColumns()):
		return fmt.Errorf("the distribution of %s depends on a sum by group of the response, so no row has one before the others are seen", o.Name())
	}
	return nil
}

func (prog *program) isResponse(column int) bool {
	return slices.Contains(prog.responseColumns(), column)
}

// readsGroupOf reports whether a line depends on a sum by group of certain columns. One that
// only starts a series off is a constant of the model, as a sum over all rows is.
func (prog *program) readsGroupOf(n *line, columns []int) bool {
	b, is := prog.builder, func(c int) bool { return slices.Contains(columns, c) }
	b.mu.Lock()
	defer b.mu.Unlock()
	roots, met := slices.Concat(n.operands(), n.ends[:], []expr.Expr{n.logProb(b.g.Local(0), false)}), map[int]bool{}
	if b.chain != nil {
		roots = append(roots, b.chainRoots()...)
	}
	for i := 0; i < len(roots); i++ {
		e := roots[i]
		if b.grouping.Ordered {
			e = b.g.Substitute(e, b.g.Column(b.grouping.First), b.g.Const(0))
		}
		reads := b.g.Columns(e)
		for _, l := range b.allLinks() {
			switch {
			case met[l.Column] || b.isTotal(l) || !slices.Contains(reads, l.Column):
			case l.Kind == span.Previous:
				roots, met[l.Column] = append(roots, l.Of), true
			case slices.ContainsFunc(prog.behind([]int{l.Column}, false), is):
				return true
			}
		}
	}
	return false
}

// responseColumns lists the table's columns that record the values of the lines.
func (prog *program) responseColumns() (columns []int) {
	for _, n := range prog.lines {
		columns = append(columns, prog.drawnColumns(n)...)
	}
	return columns
}
