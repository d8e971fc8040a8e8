package bind

import (
	"fmt"
	"math"
	"slices"

	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/frame"
)

// An openEnd is a column whose missing values are the open ends of intervals, as R
// writes them.
type openEnd struct {
	column, other int // other holds the interval's other end
	// fill takes the place of a missing value, and makes the end infinite.
	fill float64
}

// findOpenEnds notes the intervals in which each end has one column to itself. A
// column that the model also reads elsewhere needs its value there.
func (b *builder) findOpenEnds() {
	for _, n := range b.lines {
		if !n.interval {
			continue
		}
		low, high := b.ownColumns(n, 0), b.ownColumns(n, 1)
		if len(low) != 1 || len(high) != 1 {
			continue
		}
		for side, own := range [2][2]int{{low[0], high[0]}, {high[0], low[0]}} {
			fill, ok := b.opening(n.ends[side], own[0], math.Inf(2*side-1))
			if ok && !b.readElsewhere(n, own[0]) {
				b.openEnds = append(b.openEnds, openEnd{own[0], own[1], fill})
			}
		}
	}
}

// ownColumns lists the columns that one end of an interval reads and the other does not.
func (b *builder) ownColumns(n *line, side int) []int {
	others := b.g.Columns(n.ends[1-side])
	return slices.DeleteFunc(b.g.Columns(n.ends[side]), func(c int) bool { return slices.Contains(others, c) })
}

// readElsewhere reports whether the model reads a column other than for the interval of n.
func (b *builder) readElsewhere(n *line, column int) bool {
	name := b.columns[column]
	if r := b.usages[name]; r.factor || r.term || b.design.Has(name) {
		return true
	}
	for _, other := range b.lines {
		if slices.Contains(b.covariates(other.law), column) || other != n && slices.Contains(b.g.Columns(other.ends[:]...), column) {
			return true
		}
	}
	return slices.ContainsFunc(b.designColumns, func(c designColumn) bool { return slices.Contains(c.reads, column) })
}

// opening returns the value of a column that makes an end equal infinity, such as 0
// for a low end log(left). There is none if the column is only a flag.
func (b *builder) opening(end expr.Expr, column int, infinity float64) (fill float64, ok bool) {
	if end == b.g.Column(column) {
		return infinity, true
	}
	value, row := expr.NewScalar(b.g, 0, end).Stage(nil), slices.Repeat([]float64{1}, len(b.columns))
	at := func(x float64) float64 {
		row[column] = x
		return value(row)
	}
	if at(1e3) == at(2e3) {
		return 0, false
	}
	for _, fill := range []float64{infinity, -infinity, 0} {
		if at(fill) == infinity {
			return fill, true
		}
	}
	return 0, false
}

// otherEnd returns [Use.OtherEnd] for a column.
func (in *inputs) otherEnd(name string) string {
	if i := slices.IndexFunc(in.openEnds, func(e openEnd) bool { return in.columns[e.column] == name }); i >= 0 {
		return in.columns[in.openEnds[i].other]
	}
	return ""
}

// withOpenEnds returns the data with its missing ends filled in. It leaves a column
// that is absent, or holds text, for the caller to judge.
func (in *inputs) withOpenEnds(data *frame.Data) (*frame.Data, error) {
	filled := data
	for _, e := range in.openEnds {
		own, _ := data.Column(in.columns[e.column])
		other, _ := data.Column(in.columns[e.other])
		if len(other.Numbers) == 0 || !slices.ContainsFunc(own.Numbers, math.IsNaN) {
			continue
		}
		values := slices.Clone(own.Numbers)
		for row, x := range values {
			if !math.IsNaN(x) {
				continue
			}
			if math.IsNaN(other.Numbers[row]) {
				if in.isOptional(own.Name) { // it is an error only if the row reads it
					continue
				}
				return nil, fmt.Errorf("%s: %s and %s are both NaN, want at least one end of the interval", data.Where(row), own.Name, other.Name)
			}
			values[row] = e.fill
		}
		filled = frame.With(filled, frame.Column{Name: own.Name, Numbers: values})
	}
	return filled, nil
}

// countOpenEnded counts the rows in which an end was missing.
func (in *inputs) countOpenEnded(rows *frame.Rows) (count int) {
	var columns [][2][]float64
	for _, e := range in.openEnds {
		if c, _ := frame.TableOf(rows).Column(in.columns[e.column]); slices.ContainsFunc(c.Numbers, math.IsNaN) {
			other, _ := frame.TableOf(rows).Column(in.columns[e.other])
			columns = append(columns, [2][]float64{c.Numbers, other.Numbers})
		}
	}
	if columns == nil {
		return 0
	}
	for row := range rows.Len {
		place := frame.Place(rows, row)
		if slices.ContainsFunc(columns, func(ends [2][]float64) bool { return math.IsNaN(ends[0][place]) && !math.IsNaN(ends[1][place]) }) {
			count += int(frame.Count(rows, row))
		}
	}
	return count
}
