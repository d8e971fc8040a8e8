package dataset

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// A row adds up if a used column holds its label's statistic of the rows above it, of those
// below or of all. A label marks a summary as follows:
//
//	Subtotal, Grand total     always
//	Total, Sum                unless it is a level: it recurs, does not add up, and is on
//	                          adjacent rows or in a column that the model uses
//	Mean, Median, Std. dev.   if it adds up, or stands once at the top or bottom, with other
//	                          summaries or in a column of names
//	North Total, Total sales  if it adds up, stands once at the bottom, or North is a value
//	All, SD, SE, Min, Max, N  if it adds up at the top, at the bottom or beside another label
//	                          (All: anywhere), or follows a summary in a footer

// findSummaries returns the labels of the rows that sum up others, by line. It comes
// before any row is left out, since a total counts them all.
func (t *table) findSummaries() []mention {
	byField := map[int][]mention{}
	for _, m := range t.mentions.list {
		if _, ok := t.lines.row(m.line); ok {
			byField[m.field] = append(byField[m.field], m)
		}
	}
	var found []mention
	for _, field := range slices.Sorted(maps.Keys(byField)) {
		found = append(found, newLabelled(t, byField[field]).summaries()...)
	}
	slices.SortStableFunc(found, func(a, b mention) int { return a.line - b.line })
	return slices.CompactFunc(found, func(a, b mention) bool { return a.line == b.line })
}

// labelled holds the rows that have a label in one field. Labels on consecutive rows form a run.
type labelled struct {
	*table
	field    int
	mentions []mention
	rows     []int // of each mention
	runs     []run // likewise
}

// A run is the mentions from first to last.
type run struct{ first, last int }

func newLabelled(t *table, mentions []mention) *labelled {
	l := &labelled{table: t, field: mentions[0].field, mentions: mentions}
	for _, m := range mentions {
		row, _ := t.lines.row(m.line)
		l.rows = append(l.rows, row)
	}
	for first := 0; first < len(mentions); first = len(l.runs) {
		n := 1
		for first+n < len(mentions) && l.rows[first+n] == l.rows[first]+n {
			n++
		}
		l.runs = append(l.runs, slices.Repeat([]run{{first, first + n - 1}}, n)...)
	}
	return l
}

func (l *labelled) atTop(i int) bool    { return l.rows[l.runs[i].first] == 0 }
func (l *labelled) atBottom(i int) bool { return l.rows[l.runs[i].last] == l.lines.rows-1 }

// summaries judges the rows that have the same label together.
func (l *labelled) summaries() (found []mention) {
	groups := map[label][]int{}
	for i, m := range l.mentions {
		groups[m.label] = append(groups[m.label], i)
	}
	summary := make([]bool, len(l.mentions))
	for _, group := range groups {
		verdict := l.areSummaries(group)
		for _, i := range group {
			summary[i] = verdict
		}
	}
	for i, m := range l.mentions {
		// Below the first summary of a footer, even a doubtful label is one.
		summary[i] = summary[i] || i > l.runs[i].first && summary[i-1] && l.atBottom(i)
		if summary[i] {
			found = append(found, m)
		}
	}
	return found
}

// areSummaries weighs a label's clarity, the places of its rows and their numbers.
func (l *labelled) areSummaries(group []int) bool {
	i := group[0]
	m, alone := l.mentions[i], len(group) == 1
	atEdge := l.atTop(i) || l.atBottom(i)
	switch {
	case m.clarity == certain:
		return true
	case len(l.mentions) == l.lines.rows: // there is nothing to sum up
		return false
	case m.clarity == doubtful:
		inRun := l.runs[i].first < l.runs[i].last
		return (alone && atEdge || inRun || m.statistic == total) && l.addUp(group)
	case l.addUp(group):
		return true
	case m.clarity == qualified:
		// A spreadsheet labels the subtotal of North as North Total.
		return m.statistic == total && (alone && l.atBottom(i) || l.holds(l.field, m.rest))
	case m.statistic != total:
		// Beside good and poor, average is a grade.
		return alone && atEdge && (!l.repeats(l.field) || l.runs[i].first < l.runs[i].last)
	}
	return alone || !l.isLevel(group)
}

// isLevel reports whether a label that recurs is one of its column's values: the model
// reads the column, or the label is on two rows in a row, as no subtotal is.
func (l *labelled) isLevel(group []int) bool {
	for k := 1; k < len(group); k++ {
		if l.rows[group[k]] == l.rows[group[k-1]]+1 {
			return true
		}
	}
	return slices.ContainsFunc(l.columns[:l.firstTested], func(c column) bool { return c.field == l.field })
}

// addUp reports whether the rows hold what their label says, in some column.
func (l *labelled) addUp(group []int) bool {
	return slices.ContainsFunc(l.columns, func(c column) bool { return l.addUpIn(c, group) })
}

// addUpIn reports whether most of the rows sum up those just above them, those just
// below or all. A few may be out of date, or sum up other subtotals.
func (l *labelled) addUpIn(c column, group []int) bool {
	const (
		mostTried = 20 // rows, which are evidence enough
		few       = 4  // rows, among which one that sums up all the others matters
	)
	s := l.mentions[group[0]].statistic
	var all []float64
	if len(group) <= few {
		all = l.numbers(c, 0, l.lines.rows)
	}
	var above, below, tried int
	for _, i := range group[:min(len(group), mostTried)] {
		x := c.values[l.rows[i]]
		if math.IsNaN(x) {
			continue
		}
		upper, lower := l.blocks(c, l.runs[i])
		if slices.Equal(upper, []float64{x}) || slices.Equal(lower, []float64{x}) {
			continue // a summary of one row shows nothing
		}
		ofAll := s.gives(all, x)
		above += count(ofAll || s.gives(upper, x))
		below += count(ofAll || s.gives(lower, x))
		tried++
	}
	right := max(above, below)
	return right > 0 && 4*right >= 3*tried
}

// blocks returns a column's numbers between a run and the runs before and after it.
func (l *labelled) blocks(c column, r run) (upper, lower []float64) {
	from, to := 0, l.lines.rows
	if r.first > 0 {
		from = l.rows[r.first-1] + 1
	}
	if r.last+1 < len(l.rows) {
		to = l.rows[r.last+1]
	}
	return l.numbers(c, from, l.rows[r.first]), l.numbers(c, l.rows[r.last]+1, to)
}

// numbers returns those of a column in a range of rows, but for the rows with a label.
func (l *labelled) numbers(c column, from, to int) (x []float64) {
	next, _ := slices.BinarySearch(l.rows, from)
	for row := from; row < to; row++ {
		if next < len(l.rows) && l.rows[next] == row {
			next++
		} else if !math.IsNaN(c.values[row]) {
			x = append(x, c.values[row])
		}
	}
	return x
}

// gives reports whether the statistic of x is y, to the digits that y has.
func (s statistic) gives(x []float64, y float64) bool {
	if len(x) < 2 || math.IsInf(y, 0) || y == x[0] && slices.Min(x) == slices.Max(x) {
		return false
	}
	tolerance := max(min(1, grain([]float64{y}))/2, 1e-8*math.Abs(y))
	return slices.ContainsFunc(s.values(x), func(want float64) bool { return math.Abs(want-y) <= tolerance })
}

// holds reports whether a field has the given cell in one of the first rows.
func (t *table) holds(field int, cell string) bool {
	return slices.ContainsFunc(t.sample, func(r record) bool { return field < len(r.cells) && trim(r.cells[field]) == cell })
}

// repeats reports whether a field has the same cell in two of the first rows.
func (t *table) repeats(field int) bool {
	seen := map[string]bool{}
	return slices.ContainsFunc(t.sample, func(r record) bool {
		if field >= len(r.cells) {
			return false
		}
		again := seen[r.cells[field]]
		seen[r.cells[field]] = true
		return again && trim(r.cells[field]) != ""
	})
}

// refuseSummaries returns an error if summaries are among the rows that are left, unless
// those are all that were asked for. It names them all, so that obeying it leaves none.
func (t *table) refuseSummaries() error {
	var (
		lines   []int
		cells   []string
		lastRow int
	)
	const mostCells, mostLines, longestFooter = 6, 50, 10
	for _, m := range t.summaries {
		row, left := t.lines.row(m.line)
		if !left {
			continue
		}
		lines, lastRow = append(lines, m.line), row
		if cell := fmt.Sprintf("%q", m.cell); len(cells) < mostCells && !slices.Contains(cells, cell) {
			cells = append(cells, cell)
		}
	}
	// Of a very common label, only the first mentions are known.
	nothingElse := len(lines) == lastRow+1 && len(lines) >= min(t.lines.rows, mostOfOneLabel)
	if len(lines) == 0 || nothingElse {
		return nil
	}
	keep, said := Setting{"KeepTotals", true}, strings.Join(cells, ", ")
	var err error
	switch {
	case len(lines) == 1:
		err = optionErrorf("line %d looks like a row of totals or another summary, since it says %s; use %v to leave it out, or %v if it is data",
			lines[0], said, skip(lines...), keep)
	case len(lines) <= mostLines:
		err = optionErrorf("line %d and %d more look like rows of totals or other summaries, since they say %s; use %v to leave them out, or %v if they are data",
			lines[0], len(lines)-1, said, skip(lines...), keep)
	default:
		err = optionErrorf("line %d and many more look like rows of totals or other summaries, since they say %s; use %v to leave them out by their label, or %v if they are data",
			lines[0], said, Setting{Field: "Where"}, keep)
	}
	// The rest of a footer may have labels that are not known.
	for row := max(2, t.lines.rows-longestFooter); row < t.lines.rows; row++ {
		if line := t.lines.of(row); slices.Contains(lines, t.lines.of(row-1)) && !slices.Contains(lines, line) {
			return optionErrorf("%v; check also that the other rows from line %d on are data", err, line)
		}
	}
	return err
}

// row returns the row that is on a line, if one is.
func (l lines) row(line int) (int, bool) {
	after, _ := slices.BinarySearchFunc(l.jumps, line+1, func(j jump, line int) int { return j.line - line })
	if after == 0 {
		return 0, false
	}
	row := l.jumps[after-1].row + line - l.jumps[after-1].line
	return row, row < l.rows && l.of(row) == line
}
