// Package render writes the records of package saved as text for a person, and as
// tables for CSV.
package render

import (
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/saved"
	"github.com/mle/mle/internal/terminal"
)

// dataLines returns a summary's lines on how the data were read, which may be none.
// A fit may be nil.
func dataLines(o saved.Omitted, openEnded int, fits ...*saved.Fit) (lines string) {
	var omitted, durations []string
	if o.Dropped > 0 {
		omitted = append(omitted, terminal.Count(o.Dropped, "row")+" dropped for a missing value")
	}
	if o.Excluded > 0 {
		omitted = append(omitted, terminal.Count(o.Excluded, "row")+" excluded by the condition")
	}
	if omitted != nil {
		lines += strings.Join(omitted, ", ") + "\n"
	}
	if openEnded > 0 {
		lines += terminal.Count(openEnded, "row") + " with a missing end, taken as open\n"
	}
	for _, f := range fits {
		if f != nil {
			durations = append(durations, f.Durations...)
		}
	}
	if durations != nil {
		slices.Sort(durations)
		lines += "durations are in days: " + terminal.Printable(strings.Join(slices.Compact(durations), ", ")) + "\n"
	}
	return lines
}

func verdictText(v saved.Verdict) string { return v.Status + ": " + terminal.Printable(v.Message) }

// trimLines removes the padding that a table leaves after its last column.
func trimLines(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ")
	}
	return strings.Join(lines, "\n")
}

// total writes a log-likelihood, of which only differences matter.
func total(n *saved.Number, decimals int) string {
	x := n.Float()
	if math.Abs(x) >= 1e15 {
		return strconv.FormatFloat(x, 'g', -1, 64)
	}
	if math.Abs(x) < math.Pow10(-decimals)/2 { // which would keep its sign
		x = 0
	}
	return strconv.FormatFloat(x, 'f', decimals, 64)
}

// rounded writes x down to the third significant digit of its standard error,
// and to at least two of its own. Without an error it writes ten.
func rounded(x, se float64) string {
	if !(se > 0 && numeric.Finite(se) && numeric.Finite(x)) {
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

func statistic(n *saved.Number, decimals int) string {
	switch x := n.Float(); {
	case math.IsNaN(x):
		return "-"
	case math.IsInf(x, 1):
		return "inf"
	}
	return total(n, decimals)
}

// inColumns returns a writer that aligns cells which end in tabs. Each block between
// empty lines gets its own columns.
func inColumns(w io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(w, 0, 0, 3, ' ', 0) }
