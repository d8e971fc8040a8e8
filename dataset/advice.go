package dataset

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mle/mle/model"
)

// widthError explains a row that has too many cells or too few. It offers to skip only
// what looks like a note, since a damaged row of data must be mended.
func (t *table) widthError(r record) error {
	n, width := len(r.cells), len(t.header.cells)
	fault := fmt.Sprintf("line %d: the row's number of cells is %d, but the header's is %d", r.line, n, width)
	allAlike := len(t.sample) > 1 && !slices.ContainsFunc(t.sample, func(other record) bool { return len(other.cells) != n })
	_, _, labelled := parseLabel(trim(r.cells[0]))
	switch {
	case allAlike && n > width && t.delimiter == ',':
		return fmt.Errorf("%s; the header must name every column, row names too, and a cell with a comma needs quotes", fault)
	case allAlike:
		return fmt.Errorf("%s; the header must have one name for each column", fault)
	case labelled || r.isNote():
		return optionErrorf("%s; if the line is not data, use %v", fault, skip(r.line))
	case n > width:
		return fmt.Errorf("%s; a cell that holds a %q needs quotes", fault, t.delimiter)
	}
	return fmt.Errorf("%s; a row needs a cell for each column, even if it is empty", fault)
}

// valueLike matches a cell that states a value, even if it is no number: <0.5, $12 or 3 kg.
var valueLike = regexp.MustCompile(`^[^\pL\d(\[#]*\d|^[<>≤≥]`)

// isNote reports whether a row holds no value, as a note or a row of units does not.
func (r record) isNote() bool {
	return !slices.ContainsFunc(r.cells, func(cell string) bool { return valueLike.MatchString(trim(cell)) })
}

// missingHint offers to drop the rows that lack a value. Where the cell may rather
// stand for one, it says that first.
func (t *table) missingHint(c *column, row int) error {
	drop := missingAdvice(c.Use)
	cell, _ := c.word(row)
	switch {
	case cell == "-" || strings.EqualFold(cell, "none"):
		return optionErrorf("if it means zero, write 0, and if the value is unknown, %v", drop)
	case cell == "" && row > 0 && headsGroups(c):
		return optionErrorf("if it means the same as above, as under a merged cell, fill it in, and if the value is unknown, %v", drop)
	}
	return drop
}

// missingAdvice says what to do about a value that is unknown.
func missingAdvice(use model.Use) error {
	if use.IfMissing != "" {
		return errors.New(use.IfMissing)
	}
	return optionErrorf("%v drops such rows", Setting{"DropMissing", true})
}

// headsGroups reports whether a column may give each value only on the first row of its
// group: its first cell is filled, and at least half are empty.
func headsGroups(c *column) bool {
	empty := 0
	for row := range c.values {
		if cell, isWord := c.word(row); isWord && cell == "" {
			if row == 0 {
				return false
			}
			empty++
		}
	}
	return 2*empty >= len(c.values)
}
