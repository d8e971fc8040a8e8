package bind

import (
	"maps"
	"slices"

	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/syntax"
)

// A cell may be missing wherever its row does not read it. The rows that a fit sees
// have a stand-in there, which no term depends on.

// reading is what a builder gathers to find which cells a row reads.
type reading struct {
	// roots are what rows compute beside the terms: each Value, where its Where holds.
	roots  []expr.Term
	guards map[expr.Expr]expr.Guard
	// branches is set once a row may leave something unread.
	branches bool
}

// cellReads says in which rows each of some columns is read.
type cellReads struct {
	columns    []int
	conditions []expr.Expr
	where      *expr.Reader // has an output for each
}

// gaps say where a model allows missing cells.
type gaps struct {
	// optional names the columns that some rows may lack.
	optional []string
	// flags has, by a column's name, the place of the column that holds known(name).
	flags map[string]int
	reads cellReads
}

// isFlag reports whether a column holds known(name) in place of the values.
func (in *inputs) isFlag(column int) bool {
	flag, ok := in.flags[in.columns[column]]
	return ok && flag == column
}

func (in *inputs) isOptional(name string) bool { return slices.Contains(in.optional, name) }

// known returns the expression for known(column).
func (b *builder) known(x *syntax.Node) expr.Expr {
	if len(x.Parts) != 1 || !b.isColumn(x.Parts[0]) {
		x.At.Failf("known takes the name of one column")
	}
	name := x.Parts[0]
	if b.reporting != nil {
		x.At.Failf("known has no meaning in a report, whose columns all have a value")
	}
	column, ok := b.flags[name.Text]
	if !ok {
		if b.flags == nil {
			b.flags = map[string]int{}
		}
		column, b.flags[name.Text] = len(b.columns), len(b.columns)
		b.columns, b.columnAt, b.coded = append(b.columns, name.Text), append(b.columnAt, name.At), append(b.coded, false)
	}
	b.branches = true
	return b.g.Column(column)
}

// guarded returns e, which is "first and then" or "first or then", and notes that
// it reads then only where first is as given.
func (b *builder) guarded(e, first, then expr.Expr, holds bool) expr.Expr {
	if b.scope != nil || e <= max(first, then) {
		return e
	}
	condition := b.g.IsTrue(first)
	if !holds {
		condition = b.not(condition)
	}
	if b.guards == nil {
		b.guards = map[expr.Expr]expr.Guard{}
	}
	b.guards[e], b.branches = expr.Guard{First: first, If: condition, Then: then}, true
	return e
}

// findGaps finds the columns that not every row reads.
func (b *builder) findGaps() {
	if !b.branches {
		return
	}
	roots := slices.Concat(b.roots, b.terms)
	for _, e := range b.spanRoots() {
		roots = append(roots, expr.Term{Where: expr.Always, Value: e})
	}
	for _, n := range b.lines {
		for _, e := range slices.Concat(n.ends[:], n.operands()) {
			roots = append(roots, expr.Term{Where: b.conditionOf(n), Value: e})
		}
		for _, f := range n.faults {
			roots = append(roots, expr.Term{Where: b.conditionOf(n), Value: f.where})
		}
	}
	b.restrictSplines(roots)
	b.restrictCrossings(roots)
	reads := b.readsOf(roots)
	needed := map[string]bool{}
	for column, name := range b.columns {
		where, reached := reads[column]
		// A column that no root reaches is read by something else, such as a Go function.
		always := !reached || b.isTrue(where) || slices.ContainsFunc(b.designColumns, func(c designColumn) bool { return slices.Contains(c.reads, column) })
		needed[name] = needed[name] || always && !b.isFlag(column) || b.design.Has(name)
	}
	for _, name := range slices.Sorted(maps.Keys(needed)) {
		if !needed[name] {
			b.optional = append(b.optional, name)
		}
	}
	b.reads = b.compileReads(reads)
}

// operands lists the arguments of a law and of its parts.
func (l *law) operands() []expr.Expr {
	all := slices.Clone(l.args)
	for _, c := range l.parts() {
		all = append(all, c.operands()...)
	}
	return all
}

// readsOf returns the condition under which the roots read each column.
func (b *builder) readsOf(roots []expr.Term) map[int]expr.Expr {
	return b.g.Reads(roots, b.guards, b.ofCells)
}

// ofCells reports whether e can be computed from a row's own cells.
func (b *builder) ofCells(e expr.Expr) bool {
	return !b.g.UsesParams(e) && !slices.ContainsFunc(b.g.Columns(e), func(c int) bool {
		return c < 0 || c >= len(b.columns) || frame.IsComputed(b.columns[c])
	})
}

// compileReads keeps the conditions of the optional columns.
func (b *builder) compileReads(reads map[int]expr.Expr) (c cellReads) {
	var conditions []expr.Expr
	for column, name := range b.columns {
		if where, ok := reads[column]; ok && b.isOptional(name) && !b.isFlag(column) {
			if !b.ofCells(where) {
				where = b.g.Const(1)
			}
			c.columns, conditions = append(c.columns, column), append(conditions, where)
		}
	}
	if conditions != nil {
		c.conditions, c.where = conditions, expr.NewReader(b.g, conditions...)
	}
	return c
}

// visit calls f with whether each row reads each of the columns.
func (c cellReads) visit(rows *frame.Rows, f func(column, first int, read []float64)) {
	if c.where == nil {
		return
	}
	c.where.Read(rows.Columns, rows.Len, func(first int, read [][]float64) {
		for i, column := range c.columns {
			f(column, first, read[i])
		}
	})
}

// lacking returns the cells that are missing from a table and yet read, by rising place
// among the rows.
func (in *inputs) lacking(reads cellReads, table *frame.Data, rows *frame.Rows) (found []frame.Gap) {
	reads.visit(rows, func(column, first int, read []float64) {
		c, err := table.Column(in.columns[column])
		for i := 0; err == nil && i < len(read); i++ {
			if read[i] != 0 && frame.Missing(c, frame.Place(rows, first+i)) {
				found = append(found, frame.Gap{Row: first + i, Column: c.Name})
			}
		}
	})
	slices.SortStableFunc(found, func(a, b frame.Gap) int { return a.Row - b.Row })
	return found
}

// patched returns the data with a stand-in for each missing cell of an optional column.
func (in *inputs) patched(data *frame.Data) *frame.Data {
	for _, name := range in.optional {
		if c, err := data.Column(name); err == nil && frame.HasGaps(c) {
			data = frame.With(data, frame.Patched(c))
		}
	}
	return data
}

// encode is plainRows, but returns the missing cells that are read in place of an error.
// A column that is absent counts as known.
func (in *inputs) encode(data *frame.Data, absent []string) (*frame.Rows, []frame.Gap, error) {
	filled, err := in.withOpenEnds(data)
	if err != nil {
		return nil, nil, err
	}
	if in.optional == nil && in.flags == nil {
		rows, err := frame.Encode(data, filled, in.columns, in.factors(), absent)
		return rows, nil, err
	}
	size, err := frame.Len(data)
	if err != nil {
		return nil, nil, err
	}
	names, whole := slices.Clone(in.columns), in.patched(filled)
	for name, column := range in.flags {
		flags := slices.Repeat([]float64{1}, size)
		if !slices.Contains(absent, name) {
			c, err := data.Column(name)
			if err != nil {
				return nil, nil, err
			}
			for row := range flags {
				if frame.Missing(c, row) {
					flags[row] = 0
				}
			}
		}
		names[column] = frame.FreeName(data, "known("+name+")")
		whole = frame.With(whole, frame.Column{Name: names[column], Numbers: flags})
	}
	rows, err := frame.Encode(data, whole, names, in.factors(), absent)
	if err != nil {
		return nil, nil, err
	}
	in.forgiveLevels(rows)
	return rows, in.lacking(in.reads, filled, rows), nil
}

// forgiveLevels gives the first level to the unread cells whose own level the model lacks.
func (in *inputs) forgiveLevels(rows *frame.Rows) {
	in.reads.visit(rows, func(column, first int, read []float64) {
		for i := 0; in.coded[column] && i < len(read); i++ {
			if code := &rows.Columns[column][first+i]; read[i] == 0 && frame.Unseen(*code) {
				*code = 0
			}
		}
	})
	for _, column := range in.reads.columns {
		if in.coded[column] {
			frame.SetColumn(rows, column, rows.Columns[column])
		}
	}
}

// readLevels returns the coding without the levels that only unread cells hold, since each
// would be a parameter with no data. It reports whether there were any.
func (in *inputs) readLevels(rows *frame.Rows) (coding frame.Coding, fewer bool) {
	met := map[string]map[int]bool{}
	in.reads.visit(rows, func(column, first int, read []float64) {
		name := in.columns[column]
		if !in.coded[column] || in.usages[name].compared() {
			return
		}
		if met[name] == nil {
			met[name] = map[int]bool{}
		}
		for i, is := range read {
			if is != 0 {
				met[name][int(rows.Columns[column][first+i])] = true
			}
		}
	})
	coding = frame.CloneCoding(in.coding)
	for i, f := range coding {
		if codes := met[f.Column]; len(codes) > 0 && len(codes) < len(f.Levels) {
			coding[i].Levels, coding[i].Written, fewer = onlyAt(f.Levels, codes), onlyAt(f.Written, codes), true
		}
	}
	return coding, fewer
}

func onlyAt(values []string, places map[int]bool) (kept []string) {
	for i, v := range values {
		if places[i] {
			kept = append(kept, v)
		}
	}
	return kept
}

// withNeeds marks the optional columns among uses, for a reader of files.
func (in *inputs) withNeeds(uses []frame.Use, needs frame.Needs) []frame.Use {
	for i, use := range uses {
		if in.isOptional(use.Name) {
			uses[i].Needs = needs
		}
	}
	return uses
}

// Lacking implements [frame.Needs]. Any other fault of the data is left for binding to report.
func (prog *program) Lacking(data *frame.Data) []frame.Gap {
	absent := slices.DeleteFunc(slices.Clone(prog.columns), func(name string) bool { _, err := data.Column(name); return err == nil })
	_, found, _ := prog.encode(data, absent)
	return found
}

// Lacking implements [frame.Needs].
func (d *draft) Lacking(data *frame.Data) []frame.Gap {
	coding, err := d.codingOf(data)
	if err != nil {
		return nil
	}
	prog, err := d.program(coding)
	if err != nil {
		return nil
	}
	return prog.Lacking(data)
}

// without removes from places those among others, which are sorted.
func without(places, others []int) []int {
	return slices.DeleteFunc(places, func(row int) bool { _, found := slices.BinarySearch(others, row); return found })
}

// unknownRows returns the rows in which the roots read a missing cell.
func (prog *program) unknownRows(rows *frame.Rows, roots ...expr.Term) (places []int) {
	if prog.optional == nil {
		return nil
	}
	b := prog.builder
	b.mu.Lock()
	reads := b.compileReads(b.readsOf(roots))
	b.mu.Unlock()
	for _, gap := range prog.lacking(reads, frame.TableOf(rows), rows) {
		places = append(places, gap.Row)
	}
	return slices.Compact(places)
}
