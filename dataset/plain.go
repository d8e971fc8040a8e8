package dataset

import (
	"bytes"
	"math"
	"math/bits"
	"slices"
	"strings"
)

// A plainScanner splits the usual rows in one pass, and reads their numbers on the way. Such
// a row is one line with a cell for each field, and any quotes in it enclose a whole cell.
// Its cells are those that a scanner would find, to which all other rows are left.
type plainScanner struct {
	dialect
	notation
	numeric []bool // the fields whose numbers are wanted
	cells   []string
	numbers []float64 // of the cells, or NaN where one has not been read
	copies  []byte    // of the cells that are not slices of the text
}

// newPlainScanner returns nil if the table's delimiter does not simply end a cell.
func newPlainScanner(t *table) *plainScanner {
	if strings.IndexByte(",;\t|", t.delimiter) < 0 || t.delimiter == t.notation.mark {
		return nil
	}
	width := len(t.header.cells)
	s := &plainScanner{dialect: t.dialect, notation: t.notation, numeric: make([]bool, width), cells: make([]string, width), numbers: make([]float64, width)}
	for _, c := range t.columns {
		s.numeric[c.field] = s.numeric[c.field] || c.numeric()
	}
	return s
}

// split splits the first row of a text that ends in a newline. It returns the row's
// length, or 0 if the row is not plain.
func (s *plainScanner) split(text []byte) int {
	at, last := 0, len(s.cells)-1
	var bare []byte // the line, if it has no quote and some cells are only to be found
	if slices.Contains(s.numeric[:last], false) {
		if line := text[:bytes.IndexByte(text, '\n')]; bytes.IndexByte(line, '"') < 0 {
			bare = line
		}
	}
	for field, numeric := range s.numeric {
		stop := s.delimiter
		if field == last {
			stop = '\n'
		}
		x, end := math.NaN(), at
		if numeric {
			x, end = decimalAt(text, at, s.mark)
		} else if bare != nil && field < last {
			end += bytes.IndexByte(bare[at:], stop)
			if end < at {
				return 0
			}
		}
		cell := text[at:end]
		if text[end] != stop {
			cell, x, end = s.finish(text, at, end, x, numeric)
			if text[end] != stop {
				return 0
			}
		}
		if s.unsure && len(cell) > 4 && cell[len(cell)-4] == s.mark {
			x = math.NaN() // it may be ambiguous
		}
		s.cells[field], s.numbers[field], at = view(cell), x, end+1
	}
	if at > maxLine {
		return 0
	}
	return at
}

// finish reads a cell that is not a bare number, of which text[at:end] has been read as x. It
// returns the cell, its number, and the place after it, which is a quote's if the cell is not plain.
func (s *plainScanner) finish(text []byte, at, end int, x float64, numeric bool) ([]byte, float64, int) {
	if text[at] != '"' {
		if endsLine(text, end) {
			return text[at:end], x, end + 1
		}
		end = nextStop(text, end, s.delimiter)
		return bytes.TrimSuffix(text[at:end], []byte("\r")), math.NaN(), end
	}
	closing := nextStop(text, at+1, '"')
	if text[closing] != '"' || text[closing-1] == '\\' {
		return nil, x, at
	}
	if text[closing+1] == '"' && !s.backslash {
		return s.undouble(text, at)
	}
	if numeric {
		x, end = decimalAt(text, at+1, s.mark)
		if end != closing {
			x = math.NaN()
		}
	}
	return text[at+1 : closing], x, closing + 1 + count(endsLine(text, closing+1))
}

// undouble is finish for a quoted cell that holds quotes.
func (s *plainScanner) undouble(text []byte, at int) ([]byte, float64, int) {
	start := len(s.copies)
	for from := at + 1; ; {
		closing := nextStop(text, from, '"')
		if text[closing] != '"' {
			return nil, math.NaN(), at
		}
		s.copies = append(s.copies, text[from:closing+1]...)
		if text[closing+1] != '"' {
			return s.copies[start : len(s.copies)-1], math.NaN(), closing + 1 + count(endsLine(text, closing+1))
		}
		from = closing + 2
	}
}

func endsLine(text []byte, at int) bool { return text[at] == '\r' && text[at+1] == '\n' }

// nextStop returns the place of the next delimiter, quote or newline, looking at eight bytes at a time.
func nextStop(text []byte, at int, delimiter byte) int {
	for delimiters := uint64(delimiter) * eachByte; ; at += 8 {
		word := wordAt(text, at)
		a, b, c := word^delimiters, word^'"'*eachByte, word^'\n'*eachByte
		// The lowest byte of a word that borrows when 1 is taken from each is its first 0.
		if zeros := ((a-eachByte)&^a | (b-eachByte)&^b | (c-eachByte)&^c) & (0x80 * eachByte); zeros != 0 {
			return at + bits.TrailingZeros64(zeros)/8
		}
	}
}
