package frame

import (
	"fmt"
	"math"
	"slices"

	"github.com/mle/mle/internal/numeric"
)

// Needs is documented in package model.
type Needs interface {
	Lacking(data *Data) []Gap
}

// A Gap is a missing cell: its Row, counted from 0, and the name of its Column.
type Gap struct {
	Row    int
	Column string
}

// Lacking returns the missing cells that any of the uses' models reads, by rising row.
func Lacking(data *Data, uses []Use) (gaps []Gap) {
	for i, use := range uses {
		if use.Needs != nil && !slices.ContainsFunc(uses[:i], func(u Use) bool { return u.Needs == use.Needs }) {
			gaps = append(gaps, use.Needs.Lacking(data)...)
		}
	}
	slices.SortStableFunc(gaps, func(a, b Gap) int { return a.Row - b.Row })
	return gaps
}

// Missing reports whether a row's cell is NaN or, in a column of text, empty.
func Missing(c Column, row int) bool {
	if len(c.Text) > 0 {
		return c.Text[row] == ""
	}
	return math.IsNaN(c.Numbers[row])
}

// HasGaps reports whether any cell is missing.
func HasGaps(c Column) bool {
	return slices.Contains(c.Text, "") || slices.ContainsFunc(c.Numbers, math.IsNaN)
}

// GapError is the error for a missing cell that a model reads.
func GapError(d *Data, gap Gap) error {
	if c, _ := d.Column(gap.Column); len(c.Text) > 0 {
		return fmt.Errorf("%s: %s is empty, want a value", d.Where(gap.Row), gap.Column)
	}
	return fmt.Errorf("%s: %s is NaN, want a number", d.Where(gap.Row), gap.Column)
}

// Patched returns the column with a stand-in for each missing cell, so that no kernel meets
// a NaN. The column's own values take turns, which keeps its range, its levels and about its
// quantiles, and makes the stand-ins the same for every model.
func Patched(c Column) Column {
	if len(c.Text) > 0 {
		c.Text = patched(c.Text, "?", func(s string) bool { return s == "" }, func(s string) bool { return s != "" })
	} else {
		c.Numbers = patched(c.Numbers, 1, math.IsNaN, numeric.Finite)
	}
	return c
}

func patched[T any](cells []T, fallback T, missing, usable func(T) bool) []T {
	donors := slices.DeleteFunc(slices.Clone(cells), func(x T) bool { return !usable(x) })
	if len(donors) == 0 {
		donors = append(donors, fallback)
	}
	filled, next := slices.Clone(cells), 0
	for i, x := range cells {
		if missing(x) {
			filled[i], next = donors[next], (next+1)%len(donors)
		}
	}
	return filled
}

// With returns a copy of the table in which c is added, or replaces the column of its name.
func With(d *Data, c Column) *Data {
	with := *d
	with.Columns = slices.Clone(d.Columns)
	if i := slices.IndexFunc(d.Columns, func(old Column) bool { return old.Name == c.Name }); i >= 0 {
		with.Columns[i] = c
	} else {
		with.Columns = append(with.Columns, c)
	}
	return &with
}

// Unseen reports whether a code stands for a value that its factor lacks.
func Unseen(code float64) bool { return code == unseenCode }
