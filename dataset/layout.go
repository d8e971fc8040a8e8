package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	maxTitle   = 100  // rows above the header
	sampleRows = 1000 // from which the layout is worked out
)

// A record is a row of a file, as text.
type record struct {
	cells []string
	line  int
}

// count returns how many cells are not empty, and how many might be numbers.
func (r record) count() (filled, numbers int) {
	for _, cell := range r.cells {
		cell = trim(cell)
		if cell != "" {
			filled++
			if mightBeNumber(cell) {
				numbers++
			}
		}
	}
	return filled, numbers
}

func (r record) blank() bool {
	return !slices.ContainsFunc(r.cells, func(cell string) bool { return trim(cell) != "" })
}

// A layout says where the table is in a file, and how it is written.
type layout struct {
	header   record   // trimmed; its line is 0 if the file has none
	sample   []record // the first rows below it
	notation notation
	bodyLine int  // the first that may hold data
	bare     bool // the file is one column, without a header

	// These are for text files only.
	dialect
	rowNames bool // the first field holds them, and the file's header has no cell for it
	offset   int  // of bodyLine, in bytes
}

// A merit ranks a row that might be the header, by its fields in order.
type merit struct {
	named  int  // the wanted columns that it names
	fits   bool // the row below is as wide
	words  bool // none of its cells is a number
	filled int  // its cells that are not empty
}

func (m merit) exceeds(other merit) bool {
	return cmp.Or(m.named-other.named, count(m.fits)-count(other.fits), count(m.words)-count(other.words), m.filled-other.filled) > 0
}

// findHeader picks the header among a file's first rows that are not blank: the
// one that best names the columns wanted, and has only titles above it. With
// ragged, as in a sheet, rows lack their last cells if those are empty.
func findHeader(rows []record, q *request, ragged bool) (at int, best merit) {
	wanted := make(map[string]bool)
	for _, name := range q.names {
		wanted[strings.ToLower(name)] = true
	}
	// The widest row so far, and the widest that holds a number.
	widest, widestData := 0, 0
	for i, r := range rows[:min(len(rows), maxTitle+1)] {
		filled, numbers := r.count()
		named := make(map[string]bool)
		for _, cell := range r.cells {
			if name := strings.ToLower(trim(cell)); wanted[name] {
				named[name] = true
			}
		}
		fits, numbersBelow := true, 0
		if i+1 < len(rows) {
			below := len(rows[i+1].cells)
			fits = below == len(r.cells) || ragged && below < len(r.cells)
			_, numbersBelow = rows[i+1].count()
		}
		m := merit{len(named), fits, numbers == 0, filled}
		underTitles := widestData < filled && (widest < filled || numbersBelow > 0) && (numbers == 0 || len(named) > 0)
		if i == 0 || underTitles && m.exceeds(best) {
			at, best = i, m
		}
		if numbers == filled && filled > 1 {
			break
		}
		if !strings.HasPrefix(r.cells[0], "#") {
			widest = max(widest, filled)
			if numbers > 0 {
				widestData = max(widestData, filled)
			}
		}
	}
	return at, best
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// newLayout lays out a table whose header is rows[at], which names so many of
// the columns wanted. It may also be the first of a bare column of numbers.
func newLayout(rows []record, at, named int, q *request) (*layout, error) {
	if len(rows) == 0 {
		return nil, errors.New("the file is empty")
	}
	r := rows[at]
	l := &layout{header: record{line: r.line}, sample: rows[at+1:], bodyLine: r.line + 1}
	l.notation = notation{mark: '.', grouped: q.Decimal != 0}
	for _, cell := range r.cells {
		l.header.cells = append(l.header.cells, strings.Clone(trim(cell)))
	}
	if filled, numbers := r.count(); numbers < filled || named > 0 {
		return l, nil
	}
	field, ok := bareField(rows[at:])
	if !ok {
		return nil, noHeader(rows[at:])
	}
	if mayBeHeader(rows[at:], field) {
		return nil, optionErrorf("line %d: %s is unlike the numbers below it; if it is a header, use %v, and if it is a value, put a header above it",
			r.line, trim(r.cells[field]), skip(r.line))
	}
	name := "x"
	if len(q.names) == 1 {
		name = q.names[0]
	}
	l.header, l.sample, l.bodyLine, l.bare = record{cells: make([]string, len(r.cells))}, rows[at:], r.line, true
	l.header.cells[field] = name
	return l, nil
}

// noHeader explains a table of several columns whose first row holds numbers.
func noHeader(rows []record) error {
	fault := fmt.Sprintf("line %d holds numbers, want a header that names the columns", rows[0].line)
	several := func(r record) bool {
		_, ok := withComma.parse(trim(strings.Join(r.cells, ",")))
		return !ok && len(r.cells) > 1
	}
	if !slices.ContainsFunc(rows, several) {
		return optionErrorf("%s; if it is one number with a decimal comma, use %v", fault, Setting{"Decimal", ','})
	}
	return errors.New(fault)
}

// findTextLayout works out the layout from the first lines of a text file.
func findTextLayout(text string, q *request) (*layout, error) {
	chosen, err := findDelimiter(text, q)
	if err != nil {
		return nil, err
	}
	delimiter, at, best := chosen.delimiter, chosen.header, chosen.merit
	rows, unreadable := firstRows(text, delimiter, sampleRows, q)
	if unreadable != nil && best.named == 0 { // it may have been the header
		return nil, unreadable
	}
	uncomment(rows, q)
	l, err := newLayout(rows, at, best.named, q)
	if err != nil {
		return nil, err
	}
	if !l.bare {
		l.rowNames, err = hasRowNames(text, rows[at:], delimiter, q)
		if err != nil {
			return nil, err
		}
	}
	if l.rowNames {
		l.header.cells = slices.Insert(l.header.cells, 0, "")
	}
	s := scanner{text: text, dialect: findDialect(text, delimiter), line: 1}
	for s.line < l.bodyLine {
		s.next() // a title need not be well formed
	}
	l.dialect, l.offset, l.bodyLine = s.dialect, len(text)-len(s.text), s.line
	l.notation = findNotation(l, q)
	return l, nil
}

// A parse is how the first lines read with one delimiter.
type parse struct {
	delimiter byte
	header    int // its place among the rows
	merit     merit
	malformed bool // some line is
}

// findDelimiter returns the parse that gives the best header.
func findDelimiter(text string, q *request) (best parse, err error) {
	delimiters := ",;\t| "
	switch {
	case q.Delimiter != 0:
		delimiters = string(q.Delimiter)
	case q.Decimal == ',':
		delimiters = ";\t|, "
	}
	for i, d := range []byte(delimiters) {
		rows, err := firstRows(text, d, maxTitle+2, q)
		if errors.Is(err, errColumns) && best.merit.named == 0 {
			return best, err
		}
		uncomment(rows, q)
		header, m := findHeader(rows, q, false)
		if named, doubt := hasRowNames(text, rows[header:], d, q); named || doubt != nil {
			m.fits, m.filled = true, m.filled+1
		}
		if len(rows) > 1 && best.merit.named == 0 && !m.words {
			if field, ok := bareField(rows[header:]); ok && field > 0 {
				m.words, m.filled = true, maxColumns // numbers after empty cells beat any reading of them as words
			}
		}
		if p := (parse{d, header, m, err != nil}); i == 0 || p.beats(best) {
			best = p
		}
	}
	return best, nil
}

// beats reports whether p is better than an earlier parse. Spaces are common within names, and
// commas within numbers: neither is taken for the delimiter just because it makes more cells.
func (p parse) beats(earlier parse) bool {
	switch m, old := p.merit, earlier.merit; p.delimiter {
	case ' ':
		return m.fits && (m.named > old.named || m.named == old.named && m.filled > 1 && earlier.malformed && !p.malformed)
	case ',':
		return m.exceeds(old) && (m.named > 0 || m.words)
	default:
		return m.exceeds(old) && (m.named > 0 || m.words || m.filled != 1)
	}
}

// firstRows returns up to n rows that are not blank or skipped. It passes over
// malformed lines, and returns the error of the first.
func firstRows(text string, delimiter byte, n int, q *request) (rows []record, unreadable error) {
	s := scanner{text: text, dialect: findDialect(text, delimiter), line: 1}
	for bad := 0; s.text != "" && len(rows) < n && bad < maxTitle; {
		switch r, err := s.next(); {
		case q.skips(r.line):
		case err != nil:
			unreadable = cmp.Or(unreadable, err)
			bad++
		case !r.blank():
			rows = append(rows, record{slices.Clone(r.cells), r.line})
		}
	}
	return rows, unreadable
}
