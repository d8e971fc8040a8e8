package dataset

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mle/mle/internal/cell"
	"github.com/mle/mle/model"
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
	labels, hasText, spelledNumbers := r.readWords(c, present, t.notation)
	hasNumbers = hasNumbers || spelledNumbers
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

// readWords gives each word its verdict and its number. Labels has the numbers, also of the rows
// removed, so that selecting rows renames no level. The rest speaks of the words that are present.
func (r *reading) readWords(c *column, present []bool, n notation) (labels []float64, hasText, hasNumbers bool) {
	for i, word := range c.words {
		x, ok := n.parse(word)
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
	return labels, hasText, hasNumbers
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
