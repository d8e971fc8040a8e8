package mle

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/mle/mle/internal/terminal"
)

// line returns a line of a summary, or nothing if no row was left out.
func (o Omitted) line() string {
	var parts []string
	if o.Dropped > 0 {
		parts = append(parts, count(float64(o.Dropped), "row")+" dropped for a missing value")
	}
	if o.Excluded > 0 {
		parts = append(parts, count(float64(o.Excluded), "row")+" excluded by the condition")
	}
	if parts == nil {
		return ""
	}
	return strings.Join(parts, ", ") + "\n"
}

// openEndedLine returns a line of a summary, or nothing if no end was missing.
func openEndedLine(rows int) string {
	if rows == 0 {
		return ""
	}
	return count(float64(rows), "row") + " with a missing end, taken as open\n"
}

// durationsLine returns a line of a summary, or nothing if no fit read a duration.
// A fit may be nil.
func durationsLine(fits ...*Result) string {
	var names []string
	for _, fit := range fits {
		if fit != nil {
			names = append(names, fit.Durations...)
		}
	}
	if names == nil {
		return ""
	}
	slices.Sort(names)
	return "durations are in days: " + terminal.Printable(strings.Join(slices.Compact(names), ", ")) + "\n"
}

// trimLines removes the padding that a table leaves after its last column.
func trimLines(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ")
	}
	return strings.Join(lines, "\n")
}

func count(n float64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%.12g %s", n, noun)
}

// total writes a log-likelihood, of which only differences matter.
func total(x float64, decimals int) string {
	if math.Abs(x) >= 1e15 {
		return strconv.FormatFloat(x, 'g', -1, 64)
	}
	return strconv.FormatFloat(x, 'f', decimals, 64)
}

// rounded writes x down to the third significant digit of its standard error,
// and to at least two of its own. Without an error it writes ten.
func rounded(x, se float64) string {
	if !(se > 0 && finite(se) && finite(x)) {
		return strconv.FormatFloat(x, 'g', 10, 64)
	}
	if x == 0 {
		return "0"
	}
	first, last := exponent(x), exponent(se)-2
	digits := min(17, max(2, first-last+1))
	if first < -4 || last > 3 || first > 15 {
		return strconv.FormatFloat(x, 'e', digits-1, 64)
	}
	return strconv.FormatFloat(x, 'f', max(0, digits-1-first), 64)
}

// exponent returns the power of ten of the first digit of x.
func exponent(x float64) int { return int(math.Floor(math.Log10(math.Abs(x)) + 1e-12)) }

func statistic(x float64, decimals int) string {
	switch {
	case math.IsNaN(x):
		return "-"
	case math.IsInf(x, 1):
		return "inf"
	}
	return total(x, decimals)
}

// inColumns returns a writer that aligns cells which end in tabs. Each block between
// empty lines gets its own columns.
func inColumns(w io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(w, 0, 0, 3, ' ', 0) }
