package dataset

import (
	"cmp"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sort"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/mle/mle/model"
)

// A table gathers the used cells of a file's rows.
type table struct {
	*layout
	*request
	// columns holds the model's, and from firstTested on those of Where.
	columns     []column
	firstTested int
	// A row has as many cells as the header, or as the first row if the two differ
	// only by empty cells at the end.
	otherWidth int
	single     bool // the file has one column
	lines      lines
	last       record    // the last row, whole, if the file is not Parquet
	mentions   mentions  // the cells that may label a summary row
	summaries  []mention // those that do

	// stacked is set if other files add rows. Added names the columns that only they have,
	// and elsewhere has the text that any file holds in a column.
	stacked   bool
	added     []string
	elsewhere map[string][]string
}

func newTable(l *layout, q *request) (*table, error) {
	t := &table{layout: l, request: q}
	header := l.header.cells
	t.otherWidth, t.single = len(header), len(header) == 1 || l.bare
	if len(l.sample) > 0 {
		first := l.sample[0].cells
		both := min(len(first), len(header))
		if (record{cells: slices.Concat(first[both:], header[both:])}).blank() {
			t.otherWidth = len(first)
		}
	}
	if err := t.matchCase(); err != nil {
		return nil, err
	}
	if err := t.addColumns(q.uses); err != nil {
		return nil, err
	}
	t.firstTested = len(t.columns)
	if err := t.addColumns(q.tested); err != nil {
		return nil, err
	}
	for i := t.firstTested; i < len(t.columns); i++ {
		t.columns[i].sought = q.Where.Sought(t.columns[i].Name)
	}
	return t, t.markVerbatim()
}

// markVerbatim marks the columns that the options name as verbatim.
func (t *table) markVerbatim() error {
	for _, name := range t.Verbatim {
		named := func(h string) bool { return h == name }
		if !slices.ContainsFunc(t.header.cells, named) {
			named = func(h string) bool { return strings.EqualFold(h, name) }
		}
		if !slices.ContainsFunc(t.header.cells, named) {
			return optionErrorf("%v: there is no column %s; the columns are %s", Setting{Field: "Verbatim"}, name, strings.Join(t.header.cells, ", "))
		}
		for i := range t.columns {
			t.columns[i].verbatim = t.columns[i].verbatim || named(t.columns[i].Name)
		}
	}
	return nil
}

// matchCase renames the headers that differ from a wanted name only in letter case.
func (t *table) matchCase() error {
	header := t.header.cells
	for _, name := range t.names {
		if slices.Contains(header, name) {
			continue
		}
		alike := func(h string) bool { return strings.EqualFold(h, name) && !slices.Contains(t.names, h) }
		field := slices.IndexFunc(header, alike)
		if field < 0 {
			if slices.ContainsFunc(header, func(h string) bool { return !utf8.ValidString(h) }) {
				return optionErrorf("line %d: there is no column %s, and the header is not UTF-8; %s", t.header.line, name, encodingHint)
			}
			continue
		}
		if other := slices.IndexFunc(header[field+1:], alike); other >= 0 {
			return fmt.Errorf("line %d: %s could be the column %s or %s", t.header.line, name, header[field], header[field+1+other])
		}
		header[field] = name
	}
	return nil
}

func (t *table) addColumns(uses []model.Use) error {
	byName, taken := make(map[string]model.Use), make(map[string]bool)
	for _, use := range slices.Backward(uses) {
		byName[use.Name] = use
	}
	_, all := byName[""]
	for field, name := range t.header.cells {
		use, named := byName[name]
		switch {
		case !all && !named, field == 0 && t.rowNames:
			continue
		case name == "" && !slices.ContainsFunc(t.sample, func(r record) bool { return field < len(r.cells) && trim(r.cells[field]) != "" }):
			continue
		case name == "":
			return fmt.Errorf("line %d: column %d has no name", t.header.line, field+1)
		case taken[name]:
			return fmt.Errorf("line %d: two columns are called %s", t.header.line, name)
		}
		taken[name] = true
		use.Name = name
		t.columns = append(t.columns, column{Use: use, field: field})
	}
	return nil
}

// room returns an empty column with room for so many rows, within the limit on memory.
func (t *table) room(rows int) []float64 {
	values := make([]float64, 0, min(rows, maxExpanded/8/len(t.columns)))
	adviseHugePages(values)
	return values
}

// eachColumn does a job for each column, on all cores, and returns the first column's error.
func (t *table) eachColumn(job func(*column) error) error {
	var (
		errs    = make([]error, len(t.columns))
		taken   atomic.Int64
		workers sync.WaitGroup
	)
	for range min(runtime.GOMAXPROCS(0), len(t.columns)) {
		workers.Go(func() {
			for i := int(taken.Add(1)) - 1; i < len(errs); i = int(taken.Add(1)) - 1 {
				errs[i] = job(&t.columns[i])
			}
		})
	}
	workers.Wait()
	return cmp.Or(errs...)
}

// add appends a row.
func (t *table) add(r record) error { return t.addRead(r, nil) }

// addRead appends a row of which some cells have been read: numbers is nil, or has each
// cell's number or NaN.
func (t *table) addRead(r record, numbers []float64) error {
	if t.skips(r.line) {
		return nil
	}
	if r.blank() && !(t.single && len(r.cells) == 1) {
		if t.single && len(t.columns) > 0 {
			for i := range t.columns {
				t.columns[i].push(t.columns[i].intern(emptyLine))
			}
			t.lines.add(r.line)
		}
		return nil
	}
	width := len(t.header.cells)
	if n := len(r.cells); n != width && (n != t.otherWidth || n > width && !(record{cells: r.cells[width:]}).blank()) {
		return t.widthError(r)
	}
	t.addCells(r.cells, numbers)
	t.lines.add(r.line)
	t.noteLabels(r)
	t.last = record{append(t.last.cells[:0], r.cells...), r.line}
	return nil
}

func (t *table) addCells(cells []string, numbers []float64) {
	columns := t.columns
	for i := range columns {
		c := &columns[i]
		if c.field < len(numbers) && !math.IsNaN(numbers[c.field]) && c.numeric() && c.sought == nil {
			c.values = append(c.values, numbers[c.field]) // a chunk's rows are too few to need blocks
		} else {
			c.add(trim(cells[c.field]), t.notation)
		}
	}
}

// emptyCopy returns a table for one part of the file.
func (t *table) emptyCopy() *table {
	part := &table{layout: t.layout, request: t.request, otherWidth: t.otherWidth, single: t.single}
	for _, c := range t.columns {
		part.columns = append(part.columns, column{Use: c.Use, field: c.field, sought: c.sought})
	}
	return part
}

// absorb moves the rows of part to the end of t. It keeps no hold on their text.
func (t *table) absorb(part *table) {
	for i := range t.columns {
		t.columns[i].absorb(&part.columns[i])
	}
	for _, j := range part.lines.jumps {
		t.lines.jumps = append(t.lines.jumps, jump{t.lines.rows + j.row, j.line})
	}
	t.lines.rows += part.lines.rows
	t.mentions.absorb(&part.mentions)
	if part.last.line > 0 {
		t.last = record{line: part.last.line}
		for _, cell := range part.last.cells {
			t.last.cells = append(t.last.cells, strings.Clone(cell))
		}
	}
	part.lines, part.last.line = lines{jumps: part.lines.jumps[:0]}, 0
}

// lines holds the line of each row.
type lines struct {
	rows, next int
	jumps      []jump // the rows that may not be on the line after the one before
}

type jump struct{ row, line int }

func (l *lines) add(line int) {
	if line != l.next {
		l.jumps = append(l.jumps, jump{l.rows, line})
	}
	l.rows, l.next = l.rows+1, line+1
}

func (l lines) of(row int) int {
	j := l.jumps[sort.Search(len(l.jumps), func(i int) bool { return l.jumps[i].row > row })-1]
	return j.line + row - j.row
}
