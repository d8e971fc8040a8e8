// Package frame holds the user's table, and makes of it the rows that a model reads:
// numbers, the codes of levels, weights and clusters.
//
// Package model gives several of these types their public names, and documents them.
// What users are not to call is therefore a function here, and not a method.
package frame

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mle/mle/internal/numeric"
)

// Data is documented in package model.
type Data struct {
	Columns []Column
	// Source, if set, lets errors name a file and a line in place of a row.
	Source *Source

	// A selection is the rows at these places in the whole.
	whole  *Data
	places []int

	threads int
	// saved is set in the table that stands for the data of a saved fit.
	saved *Coding
	// counts, if set, says how many equal rows each stands for.
	counts []float64
	// remote is set in a table whose rows stay in a database. It then has no columns.
	remote any
}

// Column is documented in package model.
type Column struct {
	Name    string
	Numbers []float64
	Text    []string
}

// Source is documented in package model.
type Source struct {
	File              string
	Header            []string
	Rows              int
	Dropped, Excluded int
	Levels            map[string][]string
	Padded            map[string]map[float64]string
	Durations         []string
	Line              func(row int) int
	FileOf            func(row int) string
	Unordered         bool
}

// Len returns the number of rows in the column.
func (c Column) Len() int { return max(len(c.Numbers), len(c.Text)) }

// Names returns the name of every column, also of those in the source file
// that were not read.
func (d *Data) Names() []string {
	if d.Source != nil && d.Source.Header != nil {
		return slices.Clone(d.Source.Header)
	}
	names := make([]string, len(d.Columns))
	for i, c := range d.Columns {
		names[i] = c.Name
	}
	return names
}

// Where names a row, counted from 0, for a message: "row 3" for row 2, or its
// file and line.
func (d *Data) Where(row int) string {
	if d.Source != nil && d.Source.Line != nil && d.Source.FileOf != nil {
		return fmt.Sprintf("%s: line %d", d.Source.FileOf(row), d.Source.Line(row))
	}
	if d.Source != nil && d.Source.Line != nil {
		return fmt.Sprintf("%s: line %d", d.Source.File, d.Source.Line(row))
	}
	if d.Source != nil && d.Source.Unordered {
		return d.Source.File + ": in one row"
	}
	if d.whole != nil {
		return d.whole.Where(d.places[row])
	}
	return fmt.Sprintf("row %d", row+1)
}

// Select returns a copy of the given rows, counted from 0. Messages still name
// each by its first place, and a model may compare a column with text that only
// the other rows hold.
func (d *Data) Select(rows []int) *Data {
	s := &Data{whole: d, threads: d.threads, places: slices.Clone(rows)}
	if d.counts != nil {
		s.counts = numeric.Gather(d.counts, rows)
	}
	for _, c := range d.Columns {
		if len(c.Text) > 0 {
			s.Columns = append(s.Columns, Column{Name: c.Name, Text: numeric.Gather(c.Text, rows)})
		} else {
			s.Columns = append(s.Columns, Column{Name: c.Name, Numbers: numeric.Gather(c.Numbers, rows)})
		}
	}
	if d.Source != nil {
		source := *d.Source
		source.Rows, s.Source = len(rows), &source
		if source.FileOf != nil {
			source.FileOf = func(row int) string { return d.Source.FileOf(s.places[row]) }
		}
		if source.Line != nil {
			source.Line = func(row int) int { return d.Source.Line(s.places[row]) }
		}
	}
	return s
}

// Title names the table in a message.
func Title(d *Data) string {
	if d.Source != nil {
		return d.Source.File
	}
	return "the data"
}

// Errorf returns an error about the table as a whole.
func Errorf(d *Data, format string, args ...any) error {
	if d.Source != nil {
		return fmt.Errorf("%s: %w", d.Source.File, fmt.Errorf(format, args...))
	}
	return fmt.Errorf(format, args...)
}

// Len returns the number of rows, which is above 0 and the same in all columns.
func Len(d *Data) (int, error) {
	if d == nil {
		return 0, errors.New("there is no data")
	}
	if d.remote != nil {
		return 0, Errorf(d, "%w", ErrRemote)
	}
	n := 0
	if len(d.Columns) > 0 {
		n = d.Columns[0].Len()
	} else if d.Source != nil {
		n = d.Source.Rows
	}
	for i, c := range d.Columns {
		switch {
		case c.Name == "":
			return 0, Errorf(d, "column %d has no name", i+1)
		case len(c.Numbers) > 0 && len(c.Text) > 0:
			return 0, Errorf(d, "column %s has both numbers and text", c.Name)
		case c.Len() != n:
			return 0, Errorf(d, "columns differ in length: %s has %d rows and %s has %d", d.Columns[0].Name, n, c.Name, c.Len())
		}
	}
	if n == 0 {
		return 0, Errorf(d, "the data has no rows")
	}
	return n, nil
}

// Column returns the column that has the given name. It is an error if there is none,
// or more than one.
func (d *Data) Column(name string) (Column, error) {
	named := func(c Column) bool { return c.Name == name }
	i := slices.IndexFunc(d.Columns, named)
	switch {
	case d.remote != nil:
		return Column{}, Errorf(d, "%w", ErrRemote)
	case i < 0:
		return Column{}, Errorf(d, "there is no column %s; the columns are %s", name, strings.Join(d.Names(), ", "))
	case slices.ContainsFunc(d.Columns[i+1:], named):
		return Column{}, Errorf(d, "two columns are called %s", name)
	}
	return d.Columns[i], nil
}

// numbers returns a numeric column that is free of NaN.
func (d *Data) numbers(name string) ([]float64, error) {
	c, err := d.Column(name)
	if err == nil {
		_, _, err = d.scan(len(c.Numbers), name)
	}
	return c.Numbers, err
}

// FreeName returns name, with as many _ after it as tell it from the columns.
func FreeName(d *Data, name string) string {
	for slices.ContainsFunc(d.Columns, func(c Column) bool { return c.Name == name }) {
		name += "_"
	}
	return name
}

// HasText reports whether a column has the text, here or in the table or file that
// this was selected from.
func HasText(d *Data, name, text string) bool {
	c, _ := d.Column(name)
	return slices.Contains(c.Text, text) ||
		d.Source != nil && slices.Contains(d.Source.Levels[name], text) ||
		d.whole != nil && HasText(d.whole, name, text)
}

// Chosen returns the named columns or, if names is nil, all but the design's.
func Chosen(d *Data, names []string, but Design) []string {
	if names != nil || d == nil {
		return slices.Clone(names)
	}
	for _, c := range d.Columns {
		if !but.Has(c.Name) {
			names = append(names, c.Name)
		}
	}
	return names
}

// Saved returns the table that stands for the data of a saved fit. It has the given
// columns and levels, and no rows. Binding a model to it restores the fit's model.
func Saved(names []string, levels Coding) *Data {
	d := &Data{saved: &levels}
	for _, name := range names {
		d.Columns = append(d.Columns, Column{Name: name})
	}
	return d
}

// SavedLevels returns the levels of a table that [Saved] made, or false for any other.
func SavedLevels(d *Data) (Coding, bool) {
	if d == nil || d.saved == nil {
		return nil, false
	}
	return *d.saved, true
}
