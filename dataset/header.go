package dataset

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// This file knows the headers that do not simply hold a name above each column.

// uncomment takes the # from a header as NumPy writes it: a comment just above the numbers.
func uncomment(rows []record, q *request) {
	for i := range min(len(rows)-1, maxTitle+1) {
		r, below := &rows[i], rows[i+1]
		first := trim(r.cells[0])
		name, commented := strings.CutPrefix(first, "#")
		if !commented || q.wants(first) || strings.HasPrefix(below.cells[0], "#") {
			continue
		}
		filled, numbers := below.count()
		name = trim(name)
		switch {
		case numbers == 0:
		case name == "" && len(r.cells) == len(below.cells)+1:
			r.cells = r.cells[1:]
		case q.wants(name), len(q.names) == 0 && numbers == filled && first == "# "+name && !strings.Contains(name, " "):
			r.cells[0] = name
		}
	}
}

// identifier matches the usual names of a column that tells rows apart. A header
// that begins with one has not left out the row names.
var identifier = regexp.MustCompile(`(?i)^(#|id|.*[_. ]id|no\.?|nr\.?|row|index|obs|case|subject|sample|name)$`)

// hasRowNames reports whether each row begins with a name that has no cell in the header,
// as R's write.table has it. The rows are the header and those below it in the text.
func hasRowNames(text string, rows []record, delimiter byte, q *request) (bool, error) {
	if len(rows) < 2 {
		return false, nil
	}
	header, body := rows[0], rows[1:]
	width := len(header.cells)
	if slices.ContainsFunc(body, func(r record) bool { return len(r.cells) == width }) {
		return false, nil
	}
	body = slices.DeleteFunc(slices.Clone(body), func(r record) bool { return len(r.cells) != width+1 })
	shape, distinct := shapeOf(body)
	if len(body) == 0 || !distinct {
		return false, nil
	}
	quoted := beginWithQuotes(text, append([]record{header}, body...))
	switch {
	case !shape.emptyLast && quoted:
		return true, nil
	case identifier.MatchString(trim(header.cells[0])):
		return false, nil
	case !shape.emptyLast:
		return shape.suitsNames(delimiter), nil
	}
	// The rows may instead end in a delimiter, and do if the header's last column is wanted,
	// since it would otherwise be empty.
	switch {
	case q.wants(trim(header.cells[width-1])) || !quoted && !shape.counted:
		return false, nil
	case quoted && shape.rising:
		return true, nil
	}
	return false, fmt.Errorf("line %d: the rows have one cell more than the header, and the last is empty; "+
		"if they begin with row names, put a %[2]q before the header, and otherwise put a %[2]q after it", header.line, delimiter)
}

// A rowShape is what rows of one width show of whether they begin with names.
type rowShape struct {
	// Their first cells may be rising whole numbers, or just 1, 2, 3 and so on, or all words.
	rising, counted, words bool
	// emptyLast holds of all rows, and decimalPoint of some cell.
	emptyLast, decimalPoint bool
}

// shapeOf also reports whether the first cells all differ, with none empty.
func shapeOf(rows []record) (s rowShape, distinct bool) {
	s = rowShape{rising: true, words: true, emptyLast: true}
	seen, previous := map[string]bool{}, 0
	for _, r := range rows {
		name := trim(r.cells[0])
		if name == "" || seen[name] {
			return s, false
		}
		seen[name] = true
		number, err := strconv.Atoi(name)
		s.rising = s.rising && err == nil && number > previous
		previous = number
		s.words = s.words && !mightBeNumber(name)
		s.emptyLast = s.emptyLast && trim(r.cells[len(r.cells)-1]) == ""
		s.decimalPoint = s.decimalPoint || slices.ContainsFunc(r.cells, func(cell string) bool {
			return strings.Contains(cell, ".") && mightBeNumber(trim(cell))
		})
	}
	s.counted = s.rising && previous == len(rows) && len(rows) > 2
	return s, true
}

// suitsNames reports whether unquoted first cells are to be taken for names.
func (s rowShape) suitsNames(delimiter byte) bool {
	if delimiter == '\t' || delimiter == ' ' {
		return s.rising || s.words
	}
	// Without a decimal point in sight, the extra comma may be a decimal one.
	return s.counted && (delimiter != ',' || s.decimalPoint)
}

// beginWithQuotes reports whether the first cell of each of the rows is quoted in the text.
func beginWithQuotes(text string, rows []record) bool {
	line := 1
	for _, r := range rows {
		for ; line < r.line; line++ {
			_, text, _ = strings.Cut(text, "\n")
		}
		if !strings.HasPrefix(text, `"`) {
			return false
		}
	}
	return true
}

// bareField returns the one field in which the first row has a cell, if it is the only
// column of the table.
func bareField(rows []record) (field int, ok bool) {
	field = slices.IndexFunc(rows[0].cells, func(cell string) bool { return trim(cell) != "" })
	if len(rows[0].cells) == 1 {
		return 0, true
	}
	return field, !slices.ContainsFunc(rows, func(r record) bool {
		filled, _ := r.count()
		return filled > 1 || field >= len(r.cells) || trim(r.cells[field]) == ""
	})
}

// longDecimal matches a number with so many decimals that at most 1 in 10,000 like it is whole.
var longDecimal = regexp.MustCompile(`[.,]\d{4}`)

// mayBeHeader reports whether the first number of a bare column is written so unlike the
// rest that it may be a name: a year, say, or the 0 that pandas gives a column without one.
func mayBeHeader(rows []record, field int) bool {
	first := trim(rows[0].cells[field])
	if _, err := strconv.Atoi(first); err != nil {
		return false
	}
	var (
		values      []float64
		whole, long int
	)
	for _, r := range rows[1:] {
		cell := trim(r.cells[field])
		if cell == first {
			return false
		}
		x, ok := withPoint.parse(cell)
		if !ok {
			x, ok = withComma.parse(cell)
		}
		if ok {
			values = append(values, x)
			whole += count(!strings.ContainsAny(cell, ".,eE"))
			long += count(longDecimal.MatchString(cell))
		}
	}
	const fewest = 3 // values that show how the rest are written
	if len(values) < fewest {
		return false
	}
	if whole == 0 && (first == "0" || 2*long > len(values)) {
		return true
	}
	// A 0 also stands out if it is further from many values than they are from each other.
	const many = 10
	low, high := slices.Min(values), slices.Max(values)
	return first == "0" && len(values) >= many && (low > high-low || 10*long >= 9*len(values))
}
