package dataset

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mle/mle/internal/cell"
	"github.com/mle/mle/model"
)

var (
	encodingHint = optionErrorf("name the file's encoding, as in %v", Setting{"Encoding", "windows-1252"})
	decimalHint  = optionErrorf("%v or %v", Setting{"Decimal", ','}, Setting{"Decimal", '.'})
)

type verdict uint8

const (
	good verdict = iota
	missing
	stray // it is not what the column needs
)

// missingText reports whether a cell is missing in any column.
func missingText(cell string) bool {
	return cell == "" || cell == "NA" || cell == "NaN" || cell == "#N/A" || cell == emptyLine
}

// missingText reports whether a cell is missing among the column's text.
func (c *column) missingText(cell string) bool {
	return missingText(cell) && (!c.verbatim || cell == "" || cell == emptyLine)
}

// missingNumber reports whether a cell is missing among numbers. Among text,
// "none" or "-" may be a level.
func missingNumber(cell string) bool {
	return missingText(cell) || len(cell) <= 4 &&
		slices.Contains([]string{"na", "nan", "nat", "n/a", "<na>", "null", "none", `\n`, ".", "-", "?"}, strings.ToLower(cell))
}

func spreadsheetError(cell string) bool {
	return slices.Contains([]string{"#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!",
		"#FIELD!", "#BLOCKED!", "#BUSY!", "#CONNECT!", "#UNKNOWN!", "#EXTERNAL!", "#PYTHON!", "#GETTING_DATA", noValue}, cell)
}

// A reading says what a column's words mean.
type reading struct {
	text     bool
	days     bool // the numbers are durations
	verdicts []verdict
	numbers  []float64
	levels   []string
}

// interpret decides whether a column is numbers or text, by the rows that are left.
func (t *table) interpret(c *column) reading {
	r := reading{days: c.days, verdicts: make([]verdict, len(c.words)), numbers: make([]float64, len(c.words))}
	if len(c.words) == 0 {
		return r
	}
	present, hasNumbers := make([]bool, len(c.words)), false
	for _, value := range c.values {
		if math.IsNaN(value) {
			present[wordIndex(value)] = true
		} else {
			hasNumbers = true
		}
	}
	hasText := false
	var labels []float64 // also of the rows removed, so that selecting rows renames no level
	for i, word := range c.words {
		x, ok := t.notation.parse(word)
		switch {
		case ok:
			r.numbers[i] = x
			labels = append(labels, x)
			hasNumbers = hasNumbers || present[i]
			// Long identifiers that differ could round to one number.
			hasText = hasText || present[i] && math.Abs(x) >= 1<<53 && !strings.ContainsAny(word, ".,eEiI")
		case c.Kind == model.AsNumbers && strings.EqualFold(word, "true"):
			r.numbers[i] = 1
		case c.Kind == model.AsNumbers && strings.EqualFold(word, "false"):
		case missingNumber(word):
			r.verdicts[i], r.numbers[i] = missing, math.NaN()
			hasText = hasText || present[i] && c.verbatim && !c.missingText(word)
		default:
			r.verdicts[i] = stray
			hasText = hasText || present[i]
			// Numbers in a doubtful notation, such as 1,234, are not levels.
			hasNumbers = hasNumbers || present[i] && mightBeNumber(word)
		}
	}
	if c.numeric() && hasText && !hasNumbers {
		r.readDurations(c, present, t.notation)
	}
	switch c.Kind {
	case model.AsText:
		r.text = true
	case model.AsLevels:
		r.text = hasText || twinNumbers(labels)
	case model.AsEither:
		r.text = hasText && !hasNumbers && !r.days
		for i := 0; i < len(c.words) && r.text; i++ {
			r.text = !present[i] || !isQuantity(c.words[i])
		}
	}
	if r.text {
		r.readLevels(c, hasText || c.Kind == model.AsText, t.delimiter != 0)
	}
	return r
}

// readLevels takes a column's words as text. Unless it has other words, it is of numbers
// that are labels, among which null or a dash is still missing.
func (r *reading) readLevels(c *column, hasWords, escaped bool) {
	r.levels = slices.Clone(c.words)
	for i, word := range c.words {
		switch {
		case c.missingText(word) || !hasWords && r.verdicts[i] == missing:
			r.verdicts[i], r.levels[i] = missing, ""
		case spreadsheetError(word) || word == inMonths || !utf8.ValidString(word):
			r.verdicts[i] = stray
		default:
			r.verdicts[i] = good
			if escaped {
				r.levels[i] = cell.Unescape(word)
			}
		}
	}
}

// describe tells the source what the converted column no longer shows.
func (r reading) describe(c *column, source *model.Source) {
	switch {
	case r.text:
		source.Levels[c.Name] = r.goodLevels()
	case c.Kind == model.AsLevels:
		source.Padded[c.Name] = r.paddings(c)
	case r.days && !slices.Contains(source.Durations, c.Name):
		source.Durations = append(source.Durations, c.Name)
	}
}

func (r reading) verdict(value float64) verdict {
	if math.IsNaN(value) {
		return r.verdicts[wordIndex(value)]
	}
	return good
}

// goodLevels returns the values of a column of text, also those of the rows removed.
func (r reading) goodLevels() (levels []string) {
	for i, level := range r.levels {
		if r.verdicts[i] == good {
			levels = append(levels, level)
		}
	}
	return levels
}

// apply converts a column whose cells are all good or missing.
func (r reading) apply(c *column) model.Column {
	if r.text {
		text := make([]string, len(c.values))
		for row := range text {
			text[row] = r.levels[wordIndex(c.values[row])]
		}
		return model.Text(c.Name, text)
	}
	for row := 0; row < len(c.values) && len(c.words) > 0; row++ {
		if value := c.values[row]; math.IsNaN(value) {
			c.values[row] = r.numbers[wordIndex(value)]
		}
	}
	return model.Numbers(c.Name, c.values)
}

// cellError explains a cell that is not good, and names the way out.
func (t *table) cellError(c *column, row int, v verdict) error {
	cell, _ := c.word(row)
	line := t.lines.of(row)
	_, parseErr := strconv.ParseFloat(cell, 64)
	what := optionErrorf("is %.40q, want a number", cell)
	// The first row, if numbers follow it, may be one of units.
	first := len(t.sample) > 0 && line == t.sample[0].line && row+1 < len(c.values) && !math.IsNaN(c.values[row+1])
	units := optionErrorf("if this is a row of units, use %v", skip(line))
	switch {
	case v == missing:
		if cell == "" || cell == emptyLine {
			cell = "empty"
		}
		what = optionErrorf("is %s, a missing value; %v", cell, t.missingHint(c, row))
		if (cell == "NA" || cell == "NaN") && t.interpret(c).text {
			what = optionErrorf("%v; if %s is one of the column's values, use %v instead", what, cell, Setting{"Verbatim", []string{c.Name}})
		}
		if first {
			if _, numbers := t.sample[0].count(); numbers == 0 && !t.single {
				what = optionErrorf("%v; %v", what, units)
			}
		}
	case cell == otherWord:
		what = optionErrorf("is text, want a number")
	case cell == noValue:
		what = optionErrorf("is a formula that was saved without its value; open the workbook in a spreadsheet program, recalculate it (in LibreOffice, with Ctrl+Shift+F9) and save it")
	case spreadsheetError(cell):
		what = optionErrorf("is the spreadsheet error %s", cell)
	case !utf8.ValidString(cell):
		what = optionErrorf("is %.40q, which is not UTF-8; %s", cell, encodingHint)
	case errors.Is(parseErr, strconv.ErrRange):
		what = optionErrorf("is %.40s, which is too large for a float64", cell)
	case t.delimiter == 0 && mightBeNumber(cell):
		what = optionErrorf("is the text %.40q, want a number; store it as one", cell)
	case ambiguous(cell):
		what = optionErrorf("is %s, whose mark could set off decimals or thousands; use %v", cell, decimalHint)
	case mightBeNumber(cell):
		what = optionErrorf("is %.40s, which is not written like the file's other numbers; if they all have one decimal mark, name it with %v", cell, decimalHint)
	case amount.MatchString(cell):
		what = optionErrorf("is %.40q, want a number; write percentages and sums of money as bare numbers, all in one unit", cell)
	case t.notation.parseDuration(cell).sure:
		what = optionErrorf("is the duration %.40s, among numbers that have no unit; write them all in one way", cell)
	case cell == inMonths:
		what = optionErrorf("is an interval with months, whose length in days is not known; store the difference of the two dates instead")
	case dateOrTime.MatchString(cell):
		what = optionErrorf("is the date or time %.40s, want a number, such as the days since a start", cell)
	case first && t.sample[0].isNote():
		what = optionErrorf("%v; %v", what, units)
	case line == t.last.line && row > 0 && t.last.isNote():
		what = optionErrorf("%v; if this is a note or a row of totals, use %v", what, skip(line))
	}
	if c.Kind == model.AsEither && v == stray {
		what = optionErrorf("%v; if the values are labels and not quantities, write factor(%s)", what, c.Name)
	}
	return optionErrorf("line %d: %s %v", line, c.Name, what)
}
