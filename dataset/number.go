package dataset

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

// A notation is a way to write numbers.
type notation struct {
	mark    byte // the decimal mark
	grouped bool // the other mark may group thousands
	unsure  bool // nothing has shown that 1.234 is not 1234
}

var (
	withPoint = notation{mark: '.', grouped: true}
	withComma = notation{mark: ',', grouped: true}

	// thousands matches digits in groups: of three, or of two and then three as in India.
	thousands = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(?:[.,'’ \x{a0}\x{202f}\x{2009}]\d{3})+$|^[-+]?[1-9]\d?(?:,\d\d)+,\d{3}$`)
)

// parse returns the number in a trimmed cell. It is never NaN.
func (n notation) parse(cell string) (float64, bool) {
	if n.unsure && ambiguous(cell) {
		return 0, false
	}
	if n.mark == '.' {
		if x, ok := parsePlain(cell); ok {
			return x, true
		}
	}
	if cell == "" || cell[0] > '9' && !strings.HasPrefix(cell, "−") {
		return parsePlain(cell)
	}
	if strings.Contains(cell, "−") {
		cell = strings.ReplaceAll(cell, "−", "-")
	}
	whole, fraction, marked := strings.Cut(cell, string(n.mark))
	if at := strings.IndexFunc(whole, isGroupMark); at >= 0 {
		// Only a space or an apostrophe cannot be a decimal mark, and a plain space
		// might part two numbers.
		sure := n.grouped || whole[at] != '.' && whole[at] != ',' && (whole[at] != ' ' || marked)
		if !sure || !inThousands(whole) {
			return 0, false
		}
		whole = strings.Join(strings.FieldsFunc(whole, isGroupMark), "")
	}
	if marked {
		return parsePlain(whole + "." + fraction)
	}
	return parsePlain(whole)
}

// inThousands first looks for the mark before the last group, since every decimal
// is tried in the other notation, and the pattern is slow.
func inThousands(whole string) bool {
	at := len(whole) - 4
	return at > 0 && (whole[at] < '0' || whole[at] > '9') && thousands.MatchString(whole)
}

func isGroupMark(r rune) bool {
	return (r < '0' || r > '9') && strings.ContainsRune(".,'’ \u00a0\u202f\u2009", r)
}

// parsePlain is strconv.ParseFloat without NaN and Go's own forms, 1_000 and 0x1p3.
func parsePlain(cell string) (float64, bool) {
	if cell == "" || cell[0] > '9' && cell[0]|0x20 != 'i' {
		return 0, false // a failure in ParseFloat is slow
	}
	x, err := strconv.ParseFloat(cell, 64)
	if err != nil || math.IsNaN(x) || strings.IndexByte(cell, '_') >= 0 ||
		len(cell) > 2 && (cell[1]|0x20 == 'x' || cell[2]|0x20 == 'x') {
		return 0, false
	}
	return x, true
}

func mightBeNumber(cell string) bool {
	if _, point := withPoint.parse(cell); point {
		return true
	}
	_, comma := withComma.parse(cell)
	return comma
}

// ambiguous reports whether the cell is like 1,234 or 1.234, whose value depends
// on which mark is the decimal one.
func ambiguous(cell string) bool {
	if n := len(cell); n < 5 || cell[n-4] != '.' && cell[n-4] != ',' {
		return false
	}
	x, point := withPoint.parse(cell)
	y, comma := withComma.parse(cell)
	return point && comma && x != y
}

// findNotation takes the notation from the options, or from the numbers in a
// text file's first rows.
func findNotation(l *layout, q *request) notation {
	if q.Decimal != 0 {
		return notation{mark: byte(q.Decimal), grouped: true}
	}
	var used, all []int
	for field, name := range l.header.cells {
		all = append(all, field)
		if q.wants(name) {
			used = append(used, field)
		}
	}
	if used == nil {
		used = all
	}
	if n, ok := shownNotation(l.sample, used, false); ok {
		return n
	}
	n, shown := shownNotation(l.sample, all, true)
	// Files with semicolons come mostly from where the comma is the decimal mark.
	if l.delimiter == ';' && len(all) > 1 {
		if shown {
			return n
		}
		return notation{mark: '.', unsure: true}
	}
	return notation{mark: '.', unsure: shown && n.mark == ',' && l.delimiter != ','}
}

// shownNotation returns the notation that most of the telling cells in the given
// fields have, or all of them if it must be unanimous.
func shownNotation(rows []record, fields []int, unanimous bool) (notation, bool) {
	var votes [2]int
	found := [2]notation{{mark: '.'}, {mark: ','}}
	for _, r := range rows {
		for _, field := range fields {
			if field >= len(r.cells) {
				break
			}
			cell := trim(r.cells[field])
			_, point := withPoint.parse(cell)
			if _, comma := withComma.parse(cell); comma != point {
				i := count(comma)
				votes[i]++
				if _, plain := found[i].parse(cell); !plain {
					found[i].grouped = true
				}
			}
		}
	}
	ok := votes[0]+votes[1] > 0 && !(unanimous && votes[0] > 0 && votes[1] > 0)
	return found[count(votes[1] > votes[0])], ok
}
