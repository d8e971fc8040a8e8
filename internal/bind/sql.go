package bind

import (
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/sqltext"
)

// Cells returns a column of a database's table, as doubles or as text. A missing value is NULL.
type Cells func(name string) sqltext.Value

// sqlColumns returns what encode does, in SQL: the columns that the graph reads. Lacking is
// true in a row that reads a missing cell, and unseen in one that has a level with no code.
func (in *inputs) sqlColumns(g *expr.Graph, sql *sqltext.Builder, cells Cells) (columns []sqltext.Value, lacking, unseen []sqltext.Value) {
	var missing []sqltext.Value
	for i, name := range in.columns {
		if frame.IsComputed(name) {
			columns, missing = append(columns, sql.Number(0)), append(missing, sql.Of("FALSE"))
			continue
		}
		cell := cells(name)
		if n := slices.IndexFunc(in.openEnds, func(e openEnd) bool { return e.column == i }); n >= 0 {
			end := in.openEnds[n]
			cell = sql.Of("CASE WHEN $0 IS NULL AND $1 IS NOT NULL THEN $2 ELSE $0 END", cell, cells(in.columns[end.other]), sql.Number(end.fill))
		}
		missing = append(missing, sql.Of("$0 IS NULL", cell))
		switch factor := in.factorAt(i); {
		case in.isFlag(i):
			cell = sql.Of("CASE WHEN $0 IS NULL THEN $1 ELSE $2 END", cells(name), sql.Number(0), sql.Number(1))
		case factor != nil:
			code := sqlCode(sql, cell, factor)
			if !factor.Open {
				unseen = append(unseen, sql.Of("$0 IS NULL AND $1 IS NOT NULL", code, cell))
			}
			cell = sql.Of("coalesce($0, $1)", code, sql.Number(max(0, frame.OtherCode(factor))))
		case in.isOptional(name):
			cell = sql.Of("coalesce($0, $1)", cell, sql.Number(1))
		}
		columns = append(columns, cell)
		if !in.isOptional(name) {
			lacking = append(lacking, missing[i])
		}
	}
	speller := expr.NewSpeller(g, sql, columns, nil, false)
	for i, column := range in.reads.columns {
		lacking = append(lacking, sql.Of("$0 AND $1 <> 0", missing[column], speller.Spell(in.reads.conditions[i])))
	}
	return columns, lacking, unseen
}

// sqlCode returns the code of a cell's level, or NULL.
func sqlCode(sql *sqltext.Builder, cell sqltext.Value, f *frame.Factor) sqltext.Value {
	levels, codes := make([]sqltext.Value, len(f.Levels)), make([]float64, len(f.Levels))
	for i, level := range f.Levels {
		levels[i], codes[i] = sql.Text(level), float64(i)
		if x, err := strconv.ParseFloat(level, 64); err == nil && f.Numeric {
			levels[i] = sql.Number(x)
		}
	}
	return sql.Lookup(cell, levels, codes)
}

// Quoted returns the text that a condition compares a column with.
func Quoted(c *Condition, column string) (texts []string) {
	for _, t := range c.inputs.usages[column].quoted {
		texts = append(texts, t.Text)
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

// ConditionSQL returns a condition's value, and tests of which one is true in a row that lacks
// a cell that it reads.
func ConditionSQL(c *Condition, sql *sqltext.Builder, cells Cells) (value sqltext.Value, lacking []sqltext.Value, err error) {
	var coding frame.Coding
	for _, use := range c.Uses() {
		if texts := Quoted(c, use.Name); texts != nil {
			coding = append(coding, frame.Factor{Column: use.Name, Levels: texts, Open: true})
		}
	}
	b, e, err := c.withCoding(coding)
	if err != nil {
		return 0, nil, err
	}
	columns, lacking, _ := b.sqlColumns(b.g, sql, cells)
	speller := expr.NewSpeller(b.g, sql, columns, nil, true)
	value = speller.Spell(e)
	return value, lacking, speller.Err()
}

// ErrTied says why such a model is not [Summable].
var ErrTied = errors.New("its rows belong together, in groups, series or random effects")

// TiesRows reports whether a model is a formula with groups or series.
func TiesRows(m Model) bool {
	if o, ok := m.(opaque); ok {
		m = o.formula
	}
	f, ok := m.(*Formula)
	return ok && f.stage.tiesRows()
}

// Mergeable reports whether a model takes a row with a count for so many equal rows.
func Mergeable(b *Bound) bool {
	switch b.terms.Rows.(type) {
	case Compiled, *Function:
		return b.units == nil && !b.Rows.Sampling && (b.program == nil || len(b.program.splines) == 0)
	}
	return false
}

// Summable returns a model's log-likelihood if it is a formula for each row by itself, and else
// an error that says what it is.
func Summable(b *Bound) (*expr.Total, error) {
	form, compiled := b.terms.Rows.(Compiled)
	switch {
	case b.program != nil && b.program.integral != nil:
		return nil, errors.New("it has random effects")
	case b.units != nil:
		return nil, ErrTied
	case !compiled:
		return nil, errors.New("it is a Go function")
	}
	return form.Total, nil
}

// SQLRow is one row of a model in SQL.
type SQLRow struct {
	Columns []sqltext.Value
	Weight  sqltext.Value
	// Cluster is the name of that column, or is empty.
	Cluster string
	// Bad, Censored and OpenEnded have tests of which one is true in such a row. A row is
	// bad if it is faulty, or has a level or a term that the bound rows lack.
	Bad, Censored, OpenEnded []sqltext.Value
}

// RowSQL returns the row of a model that is [Summable].
func RowSQL(b *Bound, sql *sqltext.Builder, cells Cells) (*SQLRow, error) {
	prog := b.program
	columns, lacking, unseen := prog.sqlColumns(prog.graph, sql, cells)
	row, speller := &SQLRow{Columns: columns, Weight: sql.Number(1), Cluster: prog.design.Cluster}, expr.NewSpeller(prog.graph, sql, columns, nil, true)
	for _, name := range []string{prog.design.Weight, prog.design.SamplingWeight, prog.design.Cluster} {
		i := slices.IndexFunc(prog.designColumns, func(c designColumn) bool { return c.name == name && c.value != nil })
		switch {
		case name == "" || name == row.Cluster && i < 0:
		case name == row.Cluster:
			return nil, errors.New("its clusters are computed, and not a column")
		case i >= 0:
			row.Weight = speller.Spell(prog.designColumns[i].e)
		default:
			row.Weight = cells(name)
		}
	}
	faults := unseen
	for _, where := range b.terms.Rows.(Compiled).Unmet(expr.Data{Rows: b.Rows.Len, Columns: b.Rows.Columns}) {
		faults = append(faults, sql.Of("$0 <> 0", speller.Spell(where)))
	}
	for _, c := range prog.crossings {
		filled := map[int]float64{}
		for _, key := range c.cells {
			filled[key] = 1
		}
		faults = append(faults, sql.Of("$0 = 0", speller.LookUp(c.key, filled)))
	}
	for _, n := range prog.lines {
		own := sql.Number(1)
		if n.only != nil {
			own = speller.Spell(n.only.holds)
		}
		for _, f := range n.faults {
			faults = append(faults, sql.Of("$0 <> 0 AND $1 <> 0", own, speller.Spell(f.where)))
		}
		row.Censored = append(row.Censored, sql.Of("$0 <> 0 AND $1 = 0", own, speller.Spell(n.exact)))
	}
	row.Bad = append(lacking, sql.Of("NOT ($0 >= 0 AND $0 < $1)", row.Weight, sql.Number(math.Inf(1))), sql.Of("$0 > 0 AND $1", row.Weight, sql.Any(faults...)))
	for _, e := range prog.openEnds {
		row.OpenEnded = append(row.OpenEnded, sql.Of("$0 IS NULL AND $1 IS NOT NULL", cells(prog.columns[e.column]), cells(prog.columns[e.other])))
	}
	return row, speller.Err()
}
