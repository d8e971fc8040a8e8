package bind

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/panics"
	"github.com/mle/mle/internal/vec"
)

// drawnColumns returns the columns that record a line's value and its censoring.
func (prog *program) drawnColumns(n *line) []int {
	covariates := prog.programsOf(n.law).covariates
	return slices.DeleteFunc(prog.graph.Columns(n.ends[0], n.ends[1]), func(c int) bool { return slices.Contains(covariates, c) || frame.IsComputed(prog.columns[c]) })
}

// drawnFrom returns the columns that a line's draws depend on.
func (prog *program) drawnFrom(n *line) []int {
	return slices.Concat(prog.programsOf(n.law).covariates, prog.conditionColumns(n))
}

// computedIn returns the computed columns on the left of a line.
func (prog *program) computedIn(n *line) []int {
	return slices.DeleteFunc(prog.graph.Columns(n.ends[0], n.ends[1]), func(c int) bool { return !frame.IsComputed(prog.columns[c]) })
}

// covariatesToDraw names the columns that the distributions need and none of them gives.
func (prog *program) covariatesToDraw() (names []string) {
	var drawn []int
	for _, n := range prog.lines {
		drawn = append(drawn, prog.withOtherCodings(prog.drawnColumns(n))...)
	}
	for _, n := range prog.lines {
		for _, c := range prog.behind(slices.Concat(prog.drawnFrom(n), prog.computedIn(n)), false) {
			isDrawn := slices.ContainsFunc(drawn, func(d int) bool { return d == c || prog.isFlag(c) && prog.columns[d] == prog.columns[c] })
			if !isDrawn && !frame.IsComputed(prog.columns[c]) && !slices.Contains(names, prog.columns[c]) {
				names = append(names, prog.columns[c])
			}
		}
	}
	return names
}

// DrawUses lists the columns that [Fitted.Draw] reads.
func (f *Fitted) DrawUses() []frame.Use {
	if len(f.Outcomes) == 0 {
		return []frame.Use{}
	}
	prog := f.Outcomes[0].program
	needed := append(prog.covariatesToDraw(), prog.design.SamplingWeight, prog.design.Cluster)
	needed = append(needed, prog.openEnded()...)
	uses := slices.DeleteFunc(prog.uses(), func(u frame.Use) bool { return !slices.Contains(needed, u.Name) })
	return prog.togetherUses(uses)
}

// Draw returns a table that the model can be fitted to, with n rows drawn at theta
// for each of the data's. Data is nil for a model with no covariates.
//
// A row keeps its covariates, truncation, cluster and sampling weight. Its value is
// exact, and its frequency is 1. A value that the model's own columns cannot record
// goes in a new one, called value.
func (f *Fitted) Draw(ctx context.Context, data *frame.Data, theta []float64, n int, rng *rand.Rand) (_ *frame.Data, err error) {
	defer panics.Catch[*PanicError](&err)
	if len(f.Outcomes) == 0 {
		return nil, ErrNoDistribution
	}
	prog := f.Outcomes[0].program
	if prog.together() {
		return f.drawTogether(ctx, data, theta, n, rng)
	}
	table, err := f.repeated(data, n)
	if err != nil {
		return nil, err
	}
	given := prog.covariatesToDraw()
	absent := slices.DeleteFunc(slices.Clone(prog.columns), func(name string) bool { return slices.Contains(given, name) })
	rows, err := prog.newRows(table, absent)
	if err != nil {
		return nil, err
	}
	d := &drawing{program: prog, table: table, rows: rows, given: given, recorded: map[int][]bool{}}
	held := jointDraws{}
	for waiting := slices.Clone(f.Outcomes); len(waiting) > 0; {
		o, err := d.next(waiting)
		if err != nil {
			return nil, err
		}
		waiting = slices.DeleteFunc(waiting, func(other *Outcome) bool { return other == o })
		values, err := o.drawOwn(rows, func(own *frame.Rows) ([]float64, error) { return held.draw(ctx, o, theta, own, rng) })
		if err != nil {
			return nil, err
		}
		if err := o.checkFinite(values); err != nil {
			return nil, err
		}
		d.record(o, values)
	}
	return prog.finishDraws(table, rows.Len), nil
}

// A drawing is a table of draws in the making.
type drawing struct {
	*program
	table *frame.Data
	rows  *frame.Rows
	given []string // the columns that the data has
	// recorded says, for each column that has draws, which rows do.
	recorded map[int][]bool
}

// next returns a line that depends on no value that a waiting line has yet to give.
func (d *drawing) next(waiting []*Outcome) (*Outcome, error) {
	pending := func(c int) bool {
		return !slices.Contains(d.given, d.columns[c]) && slices.ContainsFunc(waiting, func(o *Outcome) bool { return slices.Contains(d.withOtherCodings(d.drawnColumns(o.line)), c) })
	}
	lost := func(c int) bool {
		return !slices.Contains(d.given, d.columns[c]) && d.recorded[c] == nil && !d.isFlag(c)
	}
	for _, o := range waiting {
		if err := checkSelection(o); err != nil {
			return nil, err
		}
		if from := d.drawnFrom(o.line); !slices.ContainsFunc(from, lost) && (d.selections == nil || !slices.ContainsFunc(from, pending)) {
			return o, nil
		}
	}
	return nil, errors.New("no line with ~ can be drawn before the others, on whose values it depends")
}

// record puts a line's draws in the table. The rows that no line is for have a missing value.
func (d *drawing) record(o *Outcome, values []float64) {
	places, own, drawn := o.line.places(d.rows), o.line.own(d.rows), values
	if o.line.only != nil {
		drawn = slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	}
	if c := o.line.column; o.line.joint != nil && c >= 0 && slices.Contains(d.given, d.columns[c]) { // an old count, which gave the row its total
		d.rows.Columns[c] = frame.Patched(frame.Column{Numbers: values}).Numbers
		d.table.Columns = frame.With(d.table, frame.Column{Name: d.columns[c], Numbers: values}).Columns
		return
	}
	columns := slices.DeleteFunc(d.drawnColumns(o.line), func(c int) bool {
		return slices.Contains(d.given, d.columns[c]) || d.recorded[c] != nil && slices.ContainsFunc(places, func(row int) bool { return d.recorded[c][row] })
	})
	if !o.record(drawn, own, columns) {
		d.table.Columns = append(d.table.Columns, frame.Column{Name: frame.FreeName(d.table, "value"), Numbers: values})
		return
	}
	for _, c := range columns {
		if d.recorded[c] == nil {
			d.recorded[c] = make([]bool, d.rows.Len)
		}
		for i, row := range places {
			d.rows.Columns[c][row], d.recorded[c][row] = own.Columns[c][i], true
		}
		d.table.Columns = frame.With(d.table, d.decoded(c, d.rows.Columns[c], d.recorded[c])).Columns
		d.recodeDrawn(c)
	}
}

// maxRepeated bounds the copies of covariates that a simulation makes.
const maxRepeated = 50_000_000

// repeated returns the columns of DrawUses, with each row n times.
func (f *Fitted) repeated(data *frame.Data, n int) (*frame.Data, error) {
	if data == nil {
		prog := f.Outcomes[0].program
		needed := slices.Concat(prog.covariatesToDraw(), prog.series.names)
		for _, k := range prog.groups {
			needed = append(needed, k.names...)
		}
		if len(needed) > 0 {
			return nil, fmt.Errorf("the distribution depends on %s, so a simulation needs data with that column", needed[0])
		}
		data = &frame.Data{Source: &frame.Source{File: "the simulation", Rows: 1}}
	}
	size, err := frame.Len(data)
	if err != nil {
		return nil, err
	}
	if n < 1 || n > frame.MaxSimulated/size {
		return nil, fmt.Errorf("the number of draws is %d for each of %d rows, want 1 or more, and at most %d in all", n, size, frame.MaxSimulated)
	}
	uses, kept := f.DrawUses(), *data
	kept.Columns = slices.DeleteFunc(slices.Clone(data.Columns), func(c frame.Column) bool {
		return !slices.ContainsFunc(uses, func(u frame.Use) bool { return u.Name == c.Name })
	})
	if n > 1 && float64(size*n)*float64(len(kept.Columns)) > maxRepeated {
		return nil, fmt.Errorf("the draws would repeat %d columns over %d rows, past the limit of %d values; make fewer at a time, each batch with a seed of its own", len(kept.Columns), size*n, maxRepeated)
	}
	if kept.Source == nil && len(kept.Columns) == 0 {
		kept.Source = &frame.Source{File: "the data", Header: data.Names()}
	}
	places := make([]int, size*n)
	for i := range places {
		places[i] = i / n
	}
	return kept.Select(places), nil
}

func (o *Outcome) draw(ctx context.Context, theta []float64, rows *frame.Rows, rng *rand.Rand) ([]float64, error) {
	d, err := o.AtRow(theta, rows, 0)
	if err != nil {
		return nil, err
	}
	l, varies := o.line.law, !o.Shared()
	// A quantile formula runs on all rows at once.
	inverts := l.quantile != nil && l.draw == nil && l.base == nil && !o.program.callsGo
	values := make([]float64, rows.Len)
	for row := range values {
		err = ctx.Err()
		if err == nil && varies {
			err = d.MoveTo(rows, row)
		}
		if err != nil {
			return nil, err
		}
		if inverts {
			values[row] = -rng.ExpFloat64()
		} else {
			values[row] = d.draw(rng)
		}
	}
	if inverts {
		if values, err = d.invert(rows, values); err != nil {
			return nil, err
		}
	}
	if row := slices.IndexFunc(values, math.IsNaN); row >= 0 {
		return nil, fmt.Errorf("%s: no value of %s could be drawn", rows.Where(row), o.Name())
	}
	return values, nil
}

// checkFinite refuses draws that no row can record as an exact value.
func (o *Outcome) checkFinite(draws []float64) error {
	if slices.Contains(draws, math.Inf(1)) {
		return fmt.Errorf("a draw from %s is infinite, as when an event never comes, so it cannot be recorded without censoring", o.line.name)
	}
	return nil
}

// invert returns the value at which each row's log survival is lq.
func (d *Distribution) invert(rows *frame.Rows, lq []float64) ([]float64, error) {
	f, lp := d.outcome.program, make([]float64, len(lq))
	vec.Log1mExp(lp, lq)
	columns := slices.Concat(rows.Columns[:len(f.builder.columns)], [][]float64{lp, lq})
	extremes := func(column int) (least, greatest float64) {
		least, greatest, _ = vec.Range(columns[column])
		return least, greatest
	}
	return f.programsOf(d.top.law).quantiles().Values(expr.Data{Rows: rows.Len, Columns: columns, Range: extremes}, d.theta)
}

// record fills the given columns so that the line reads each value as exact, and
// reports whether it could. It tries a flag or a level, the value itself, and the
// inverses of the usual transformations.
func (o *Outcome) record(values []float64, rows *frame.Rows, columns []int) bool {
	const mostColumns, mostLevels, probeRows = 4, 8, 32
	constant := func(c float64) func(float64) float64 { return func(float64) float64 { return c } }
	reads := func(chosen []func(float64) float64, n int) bool {
		for i, c := range columns {
			for row, x := range values[:n] {
				rows.Columns[c][row] = chosen[i](x)
			}
		}
		right := true
		o.line.reader.Read(rows.Columns, n, func(first int, v [][]float64) {
			for i, low := range v[0] {
				x := values[first+i]
				right = right && low == v[1][i] && (low == x || math.Abs(low-x) <= 1e-12*math.Abs(x)+1e-15)
			}
		})
		return right
	}
	var try func(chosen []func(float64) float64) bool
	try = func(chosen []func(float64) float64) bool {
		if len(chosen) == len(columns) {
			return reads(chosen, min(probeRows, len(values))) && reads(chosen, len(values))
		}
		options := []func(float64) float64{constant(0), constant(1), constant(2), func(x float64) float64 { return x },
			math.Exp, math.Expm1, func(x float64) float64 { return x * x }}
		if factor := o.program.factorAt(columns[len(chosen)]); frame.IsListed(factor) {
			options = []func(float64) float64{func(x float64) float64 { return x - 1 }}
		} else if factor != nil {
			options = nil
			for code := range min(mostLevels, len(factor.Levels)) {
				options = append(options, constant(float64(code)))
			}
		}
		return slices.ContainsFunc(options, func(option func(float64) float64) bool { return try(append(chosen, option)) })
	}
	return len(columns) <= mostColumns && try(nil)
}

// decoded returns a column of the formula's rows as data holds it. Only the
// cells that are known have a value.
func (in *inputs) decoded(column int, values []float64, known []bool) frame.Column {
	c := frame.Column{Name: in.columns[column], Numbers: slices.Clone(values)}
	if in.coded[column] {
		c = frame.Decode(in.factorAt(column), values)
	}
	return blanked(c, known)
}

// blanked makes the cells of c that are not known missing.
func blanked(c frame.Column, known []bool) frame.Column {
	for row, is := range known {
		if !is && len(c.Text) > 0 {
			c.Text[row] = ""
		} else if !is {
			c.Numbers[row] = math.NaN()
		}
	}
	return c
}

// finishDraws returns a table of draws with its weights and clusters, and its labels as they were written.
func (prog *program) finishDraws(table *frame.Data, rows int) *frame.Data {
	prog.fillDesign(table, rows)
	for i, c := range table.Columns {
		table.Columns[i] = frame.AsWritten(c, frame.Padded(table, c.Name))
	}
	return &frame.Data{Columns: table.Columns}
}

// fillDesign adds the weights and clusters that a table of draws lacks: each row
// weighs 1, and is a cluster of its own.
func (prog *program) fillDesign(table *frame.Data, rows int) {
	for _, name := range []string{prog.design.Weight, prog.design.SamplingWeight, prog.design.Cluster} {
		if frame.FreeName(table, name) != name || !slices.ContainsFunc(prog.uses(), func(u frame.Use) bool { return u.Name == name }) {
			continue
		}
		values := make([]float64, rows)
		for i := range values {
			values[i] = 1
			if name == prog.design.Cluster {
				values[i] += float64(i)
			}
		}
		table.Columns = append(table.Columns, frame.Column{Name: name, Numbers: values})
	}
}
