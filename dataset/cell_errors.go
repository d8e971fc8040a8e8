package dataset

import (
	"errors"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/mle/mle/model"
)

var (
	encodingHint = optionErrorf("name the file's encoding, as in %v", Setting{"Encoding", "windows-1252"})
	decimalHint  = optionErrorf("%v or %v", Setting{"Decimal", ','}, Setting{"Decimal", '.'})
)

// cellError explains a cell that is not good, and names the way out.
func (t *table) cellError(c *column, row int, v verdict) error {
	cell, _ := c.word(row)
	var what error
	if v == missing {
		what = t.explainMissing(c, row, cell)
	} else if what = t.explainStray(cell); what == nil {
		what = t.explainByPlace(c, row, cell)
	}
	if c.Kind == model.AsEither && v == stray {
		what = optionErrorf("%v; if the values are labels and not quantities, write factor(%s)", what, c.Name)
	}
	return optionErrorf("line %d: %s %v", t.lines.of(row), c.Name, what)
}

// mayBeUnits reports whether a row is the first, and numbers follow it.
func (t *table) mayBeUnits(c *column, row int) bool {
	return len(t.sample) > 0 && t.lines.of(row) == t.sample[0].line && row+1 < len(c.values) && !math.IsNaN(c.values[row+1])
}

func unitsHint(line int) error { return optionErrorf("if this is a row of units, use %v", skip(line)) }

func (t *table) explainMissing(c *column, row int, cell string) error {
	if cell == "" || cell == emptyLine {
		cell = "empty"
	}
	what := optionErrorf("is %s, a missing value; %v", cell, t.missingHint(c, row))
	if (cell == "NA" || cell == "NaN") && t.interpret(c).text {
		what = optionErrorf("%v; if %s is one of the column's values, use %v instead", what, cell, Setting{"Verbatim", []string{c.Name}})
	}
	if t.mayBeUnits(c, row) {
		if _, numbers := t.sample[0].count(); numbers == 0 && !t.single {
			what = optionErrorf("%v; %v", what, unitsHint(t.lines.of(row)))
		}
	}
	return what
}

// explainStray says what a cell is in place of a number, or returns nil if its text does not show that.
func (t *table) explainStray(cell string) error {
	switch _, parseErr := strconv.ParseFloat(cell, 64); {
	case cell == otherWord:
		return optionErrorf("is text, want a number")
	case cell == noValue:
		return optionErrorf("is a formula that was saved without its value; open the workbook in a spreadsheet program, recalculate it (in LibreOffice, with Ctrl+Shift+F9) and save it")
	case spreadsheetError(cell):
		return optionErrorf("is the spreadsheet error %s", cell)
	case !utf8.ValidString(cell):
		return optionErrorf("is %.40q, which is not UTF-8; %s", cell, encodingHint)
	case errors.Is(parseErr, strconv.ErrRange):
		return optionErrorf("is %.40s, which is too large for a float64", cell)
	case t.delimiter == 0 && mightBeNumber(cell):
		return optionErrorf("is the text %.40q, want a number; store it as one", cell)
	case ambiguous(cell):
		return optionErrorf("is %s, whose mark could set off decimals or thousands; use %v", cell, decimalHint)
	case mightBeNumber(cell):
		return optionErrorf("is %.40s, which is not written like the file's other numbers; if they all have one decimal mark, name it with %v", cell, decimalHint)
	case amount.MatchString(cell):
		return optionErrorf("is %.40q, want a number; write percentages and sums of money as bare numbers, all in one unit", cell)
	case t.notation.parseDuration(cell).sure:
		return optionErrorf("is the duration %.40s, among numbers that have no unit; write them all in one way", cell)
	case cell == inMonths:
		return optionErrorf("is an interval with months, whose length in days is not known; store the difference of the two dates instead")
	case dateOrTime.MatchString(cell):
		return optionErrorf("is the date or time %.40s, want a number, such as the days since a start", cell)
	}
	return nil
}

// explainByPlace suspects any other word in the first or the last row of being a note.
func (t *table) explainByPlace(c *column, row int, cell string) error {
	what := optionErrorf("is %.40q, want a number", cell)
	switch line := t.lines.of(row); {
	case t.mayBeUnits(c, row) && t.sample[0].isNote():
		return optionErrorf("%v; %v", what, unitsHint(line))
	case line == t.last.line && row > 0 && t.last.isNote():
		return optionErrorf("%v; if this is a note or a row of totals, use %v", what, skip(line))
	}
	return what
}
