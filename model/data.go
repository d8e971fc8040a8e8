package model

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Data is a table of named columns. It refers to the caller's slices, which
// must not change during a fit. Only the columns that a model uses are checked.
type Data struct {
	Columns []Column
	// Source, if set, lets errors name a file and a line in place of a row.
	Source *Source

	// A selection is the rows at these places in the whole.
	whole  *Data
	places []int

	threads int
}

// A Column holds either numbers or text.
type Column struct {
	Name    string
	Numbers []float64
	Text    []string
}

// A Source says which file data was read from.
type Source struct {
	File string
	// Header names all the file's columns, also those that were not read.
	Header []string
	// Rows is the number of rows, which a model needs even if it reads no column.
	Rows int
	// Dropped counts the rows left out for a missing value, and Excluded those
	// that did not meet a condition.
	Dropped, Excluded int
	// Levels has the values of each column of text, also those of such rows. A model
	// may compare the column with any of them.
	Levels map[string][]string
	// Padded has an entry for each column of numbers that was read as levels. It holds
	// those that the file pads with zeros, such as 007 or 3.10, as they are written.
	Padded map[string]map[float64]string
	// Durations names the columns that held lengths of time, which were read in days.
	Durations []string
	// Line returns the line on which a row, counted from 0, begins.
	Line func(row int) int
}

// Values returns the data made of one column, called x.
func Values(xs []float64) *Data { return Table(Numbers("x", xs)) }

// Table returns the data made of the given columns.
func Table(columns ...Column) *Data { return &Data{Columns: columns} }

// Numbers returns a numeric column.
func Numbers(name string, values []float64) Column { return Column{Name: name, Numbers: values} }

// Text returns a column of text.
func Text(name string, values []string) Column { return Column{Name: name, Text: values} }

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
	if d.Source != nil && d.Source.Line != nil {
		return fmt.Sprintf("%s: line %d", d.Source.File, d.Source.Line(row))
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
	for _, c := range d.Columns {
		if len(c.Text) > 0 {
			s.Columns = append(s.Columns, Text(c.Name, gather(c.Text, rows)))
		} else {
			s.Columns = append(s.Columns, Numbers(c.Name, gather(c.Numbers, rows)))
		}
	}
	if d.Source != nil {
		source := *d.Source
		if source.Rows, s.Source = len(rows), &source; source.Line != nil {
			source.Line = func(row int) int { return d.Source.Line(s.places[row]) }
		}
	}
	return s
}

// title names the table in a message.
func (d *Data) title() string {
	if d.Source != nil {
		return d.Source.File
	}
	return "the data"
}

// errorf returns an error about the table as a whole.
func (d *Data) errorf(format string, args ...any) error {
	if d.Source != nil {
		return fmt.Errorf("%s: %w", d.Source.File, fmt.Errorf(format, args...))
	}
	return fmt.Errorf(format, args...)
}

// length returns the number of rows, which is above 0 and the same in all columns.
func (d *Data) length() (int, error) {
	if d == nil {
		return 0, errors.New("there is no data")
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
			return 0, d.errorf("column %d has no name", i+1)
		case len(c.Numbers) > 0 && len(c.Text) > 0:
			return 0, d.errorf("column %s has both numbers and text", c.Name)
		case c.Len() != n:
			return 0, d.errorf("columns differ in length: %s has %d rows and %s has %d", d.Columns[0].Name, n, c.Name, c.Len())
		}
	}
	if n == 0 {
		return 0, d.errorf("the data has no rows")
	}
	return n, nil
}

// Column returns the column that has the given name. It is an error if there is none,
// or more than one.
func (d *Data) Column(name string) (Column, error) {
	named := func(c Column) bool { return c.Name == name }
	i := slices.IndexFunc(d.Columns, named)
	switch {
	case i < 0:
		return Column{}, d.errorf("there is no column %s; the columns are %s", name, strings.Join(d.Names(), ", "))
	case slices.ContainsFunc(d.Columns[i+1:], named):
		return Column{}, d.errorf("two columns are called %s", name)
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
