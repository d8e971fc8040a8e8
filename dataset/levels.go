package dataset

import (
	"regexp"
	"slices"
	"strings"
)

// This file tells labels from quantities, where one is written like the other.

var (
	// zeroPadded matches a number with zeros that matter only in a label: 007 or 3.10,
	// but not 2.0, which is how many programs write any whole number.
	zeroPadded = regexp.MustCompile(`^[-+]?(?:0\d+(?:[.,]\d+)?|\d+[.,]\d*[1-9]0+)$`)

	// amount matches a percentage or a sum of money: 5%, -$12, (US$1,200), 12,50 € or EUR 12.
	amount = regexp.MustCompile(`^[-+−(]?(?:` + currency + `\pZ?` + digits + `[kKM]?|` + digits + `\pZ?(?:[%‰％]|` + currency + `))\)?$`)

	// dateOrTime matches the start of 2024-01-31, 1/31/24, 31.01.2024, 31-Jan-24,
	// January 31, 2024 or 9:30.
	dateOrTime = regexp.MustCompile(`(?i)^(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d-\d\d-\d\d|` +
		`\d\d?[- /]?` + month + `[- /]?\d\d(?:\d\d)?|` + month + ` \d\d?,? \d{4}|\d\d?:[0-5]\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?)(?:$|[ T]\d\d?:)`)
)

const (
	digits   = `[-+−(]?\.?\d[\d.,'’\pZ]*`
	currency = `(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD)`
	month    = `(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?`
)

// isQuantity reports whether text stands for a point on a scale, so that it is no
// level unless the model says so.
func isQuantity(cell string) bool {
	return strings.ContainsAny(cell, "0123456789") && (amount.MatchString(cell) || dateOrTime.MatchString(cell))
}

// padding returns the word for the number x if it is padded with zeros, and else "".
func padding(word string, x float64) string {
	hasZeros := strings.HasPrefix(strings.TrimLeft(word, "+-"), "0") || strings.HasSuffix(word, "0") && strings.ContainsAny(word, ".,")
	if !hasZeros || !zeroPadded.MatchString(word) {
		return ""
	}
	word = strings.Replace(word, ",", ".", 1)
	if decimal, _ := parsePlain(word); decimal != x { // the mark groups thousands
		return ""
	}
	return word
}

// twinNumbers reports whether two different words are one number, as 3.1 and 3.10 are.
func twinNumbers(numbers []float64) bool {
	sorted := slices.Sorted(slices.Values(numbers))
	return len(slices.Compact(sorted)) < len(numbers)
}

// paddings returns the words of a column of levels that are padded with zeros, by value.
func (r reading) paddings(c *column) map[float64]string {
	padded := map[float64]string{}
	for i, word := range c.words {
		if p := padding(word, r.numbers[i]); p != "" && r.verdicts[i] == good {
			padded[r.numbers[i]] = p
		}
	}
	return padded
}

// checkSought refuses a condition such as code == 3.1 if the column also holds 3.10.
func (t *table) checkSought(c *column) error {
	if c.sought == nil {
		return nil
	}
	first := map[float64]string{}
	for row := range c.values {
		word, _ := c.word(row) // empty for a number that is not sought
		x, ok := t.notation.parse(word)
		if !ok {
			continue
		}
		other, seen := first[x]
		if !seen {
			first[x] = word
		} else if other != word && padding(other, x) != padding(word, x) {
			return optionErrorf("line %d: %s holds both %[3]s and %[4]s, which %[5]v would take for one number; "+
				"if they are different labels, compare with text, as in %[2]s == %[4]q, and if not, use >= and <=",
				t.lines.of(row), c.Name, other, word, Setting{Field: "Where"})
		}
	}
	return nil
}
