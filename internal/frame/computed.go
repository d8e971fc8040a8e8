package frame

import (
	"fmt"
	"slices"
	"strings"
)

// computedMark begins the name of a column that a model computes. No header can hold it.
const computedMark = "\n"

// ComputedName returns the name of a model's computed column number n.
func ComputedName(n int) string { return fmt.Sprint(computedMark, n) }

// IsComputed reports whether a column is computed by its model, and is not in the table.
func IsComputed(name string) bool { return strings.HasPrefix(name, computedMark) }

// Unshared returns the same rows, whose columns may be replaced.
func Unshared(r *Rows) *Rows {
	own := *r
	own.Columns, own.summaries = slices.Clone(r.Columns), slices.Clone(r.summaries)
	return &own
}

// SetColumn replaces a column of rows that are not yet shared.
func SetColumn(r *Rows, column int, values []float64) {
	r.Columns[column] = values
	if column < len(r.summaries) {
		r.summaries[column] = summarize(values, 0)
	}
}

// MarkFilled notes that the computed columns hold their values at theta.
func MarkFilled(r *Rows, theta []float64) { r.filledAt = slices.Clone(theta) }

// FilledAt reports whether they do.
func FilledAt(r *Rows, theta []float64) bool { return slices.Equal(r.filledAt, theta) }
