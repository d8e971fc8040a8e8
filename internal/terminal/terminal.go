// Package terminal prepares text for a person to read.
package terminal

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// Printable spells out, as in \x1b or \n, each character that would move the cursor,
// change the colours or turn the text round.
func Printable(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Count writes n and the noun, in the plural unless n is 1.
func Count[T int | float64](n T, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%.12g %s", float64(n), noun)
}
