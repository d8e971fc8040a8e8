package bind

import (
	"fmt"
	"math"
	"slices"

	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/syntax"
)

// A selection is the condition of a where: the rows that a line is for.
type selection struct {
	holds expr.Expr // 0 or 1
	// reader gives the condition as it was written, which may be NaN.
	reader *expr.Reader
}

// addLikelihood gives its meaning to a line with ~ or loglik that may have a where.
func (b *builder) addLikelihood(s *syntax.Statement) {
	lines, terms := len(b.lines), len(b.terms)
	if s.Kind == syntax.DistributionStatement {
		b.addDistribution(s)
	} else {
		b.bareAt = append(b.bareAt, s.At)
		b.terms = append(b.terms, expr.Term{Where: b.g.Const(1), Value: b.expression(s.Value)})
	}
	if s.Where == nil {
		return
	}
	condition := b.dataExpression(s.Where, "the condition of where")
	if !b.g.UsesRows(condition) {
		s.Where.Begins().Failf("the condition of where uses no column")
	}
	only := &selection{b.g.IsTrue(condition), expr.NewReader(b.g, condition)}
	b.selections, b.branches = append(b.selections, only), true
	// A term's own condition is read only in the line's rows.
	for i, t := range b.terms[terms:] {
		b.terms[terms+i].Where = b.within(only, t.Where)
	}
	for _, n := range b.lines[lines:] {
		b.restrict(n, only)
	}
}

// within returns the condition that a row is selected, and meets another.
func (b *builder) within(only *selection, condition expr.Expr) expr.Expr {
	return b.guarded(b.and(only.holds, condition), only.holds, condition, true)
}

// restrict makes a line one for the selected rows, if there is a selection.
func (b *builder) restrict(n *line, only *selection) *line {
	n.only = only
	for i := 0; only != nil && i < len(n.terms); i++ {
		n.terms[i].Where = b.within(only, n.terms[i].Where)
	}
	return n
}

// conditionOf returns 1 for the rows that a line is for, and else 0.
func (b *builder) conditionOf(n *line) expr.Expr {
	if n.only == nil {
		return b.g.Const(1)
	}
	return n.only.holds
}

// places returns the selected rows, and the first whose condition is NaN, or -1.
func (s *selection) places(rows *frame.Rows) (chosen []int, undefined int) {
	undefined = -1
	s.reader.Read(rows.Columns, rows.Len, func(first int, v [][]float64) {
		for i, x := range v[0] {
			if math.Abs(x) > 0 {
				chosen = append(chosen, first+i)
			} else if x != 0 && undefined < 0 {
				undefined = first + i
			}
		}
	})
	return chosen, undefined
}

// checkSelections refuses a condition that is NaN, and a model with no term for any row.
func (prog *program) checkSelections(rows *frame.Rows) error {
	used := prog.once.at != nil || len(prog.selections) < max(len(prog.lines), len(prog.bareAt), 1)
	for _, s := range prog.selections {
		chosen, undefined := s.places(rows)
		if undefined >= 0 {
			return fmt.Errorf("%s: the condition of where is NaN", rows.Where(undefined))
		}
		used = used || chosen != nil
	}
	if !used {
		return frame.Errorf(frame.TableOf(rows), "no row meets the condition of any where, so there is nothing to fit")
	}
	return nil
}

// places returns the rows that the line is for.
func (n *line) places(rows *frame.Rows) (chosen []int) {
	if n.only != nil {
		chosen, _ = n.only.places(rows)
		return chosen
	}
	return numeric.Indices(rows.Len)
}

// own returns those of the rows that the line is for.
func (n *line) own(rows *frame.Rows) *frame.Rows {
	if n.only == nil {
		return rows
	}
	return rows.Select(n.places(rows), nil)
}

// Rows returns those of the given rows that the outcome's line is for.
func (o *Outcome) Rows(rows *frame.Rows) *frame.Rows { return o.line.own(rows) }

// Places returns the places of those rows.
func Places(o *Outcome, rows *frame.Rows) []int { return o.line.places(rows) }

// checkOwn is check on the line's own rows. Each observation is hashed at its place among
// all rows, so lines that share the rows out have hashes that add up to that of one line.
func (n *line) checkOwn(g *expr.Graph, rows *frame.Rows) (censored float64, hash uint64, err error) {
	if n.only == nil {
		return n.check(g, rows)
	}
	places := n.places(rows)
	if places == nil {
		return 0, 0, nil
	}
	own := rows.Select(places, nil)
	if censored, _, err = n.check(g, own); err != nil {
		return censored, 0, err
	}
	var extents, anchors uint64
	n.allChecks.Read(own.Columns, own.Len, func(first int, v [][]float64) {
		for i := range v[0] {
			if censored > 0 {
				extents += frame.Hash(v[2][i:i+1], places[first+i])
			}
			if n.anchorColumn < 0 {
				anchors += frame.Hash(v[3][i:i+1], places[first+i])
			} else {
				anchors += frame.Hash(own.Columns[n.anchorColumn][first+i:][:1], places[first+i])
			}
		}
	})
	return censored, 3*extents + anchors, nil
}

// conditionColumns lists the columns that decide which rows a line is for.
func (prog *program) conditionColumns(n *line) []int {
	if n.only == nil {
		return nil
	}
	return prog.graph.Columns(n.only.holds)
}

// checkSelection returns an error if the outcome's own value decides which rows its line is
// for. Those rows are then no sample from its distribution.
func checkSelection(o *Outcome) error {
	drawn := o.program.drawnColumns(o.line)
	if slices.ContainsFunc(o.program.conditionColumns(o.line), func(c int) bool { return slices.Contains(drawn, c) }) {
		return fmt.Errorf("the where of line %d depends on %s itself, so its rows are no sample from its distribution", o.line.at.Line(), o.Name())
	}
	return nil
}

// Uncheckable returns an error if an outcome's values cannot be compared with its distribution, in a test or a plot.
func Uncheckable(o *Outcome) error {
	if err := checkSelection(o); err != nil {
		return err
	}
	return checkOneStep(o)
}

// drawOwn is draw for the line's own rows. The others get NaN.
func (o *Outcome) drawOwn(rows *frame.Rows, draw func(*frame.Rows) ([]float64, error)) ([]float64, error) {
	if o.line.only == nil {
		return draw(rows)
	}
	if err := checkSelection(o); err != nil {
		return nil, err
	}
	all, places := slices.Repeat([]float64{math.NaN()}, rows.Len), o.line.places(rows)
	if places == nil {
		return all, nil
	}
	values, err := draw(rows.Select(places, nil))
	for i, x := range values {
		all[places[i]] = x
	}
	return all, err
}

// Predictable returns the rows that have a distribution of the outcome: those that its line
// is for, or would be if the value were known, and that have its covariates.
func Predictable(a *Applied, o *Outcome) []int {
	prog, rows := a.program, *a.Rows
	rows.Columns = slices.Clone(rows.Columns)
	for _, column := range prog.drawnColumns(o.line) {
		if flag, ok := prog.flags[prog.columns[column]]; ok {
			rows.Columns[flag] = slices.Repeat([]float64{1}, rows.Len)
		}
	}
	places := o.line.places(&rows)
	if !a.has(slices.DeleteFunc(prog.conditionColumns(o.line), prog.isFlag)) {
		places = new(line).places(&rows)
	}
	var roots []expr.Term
	for _, e := range append(o.line.operands(), o.line.ends[2:]...) {
		roots = append(roots, expr.Term{Where: expr.Always, Value: e})
	}
	unknown := append(prog.unknownRows(a.Rows, roots...), a.unforeseen(prog.programsOf(o.line.law).covariates)...)
	slices.Sort(unknown)
	return without(places, unknown)
}
