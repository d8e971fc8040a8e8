package model

import (
	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/frame"
)

// Data is a table of named columns. It refers to the caller's slices, which
// must not change during a fit. Only the columns that a model uses are checked.
//
//	Columns []Column
//	Source  *Source // if set, errors name a file and a line in place of a row
//
//	Column(name string) (Column, error) // an error if there is none, or more than one
//	Names() []string                    // of every column, also those in the file that were not read
//	Select(rows []int) *Data            // a copy of those rows; messages name each by its first place
//	Where(row int) string               // "row 3" for row 2, or its file and line
type Data = frame.Data

// A Column has a Name, and either Numbers or Text. Its method Len counts the rows.
type Column = frame.Column

// Values returns the data made of one column, called x.
func Values(xs []float64) *Data { return Table(Numbers("x", xs)) }

// Table returns the data made of the given columns.
func Table(columns ...Column) *Data { return &Data{Columns: columns} }

// Numbers returns a numeric column.
func Numbers(name string, values []float64) Column { return Column{Name: name, Numbers: values} }

// Text returns a column of text.
func Text(name string, values []string) Column { return Column{Name: name, Text: values} }

// A Source says which file data was read from.
//
//	File      string
//	Header    []string            // all the file's columns, also those that were not read
//	Rows      int                 // which a model needs even if it reads no column
//	Dropped   int                 // the rows left out for a missing value
//	Excluded  int                 // those that did not meet a condition
//	Levels    map[string][]string // the values of each column of text, also in such rows
//	Padded    map[string]map[float64]string // how numbers read as levels were padded, as 007 or 3.10
//	Durations []string            // the columns that held lengths of time, which were read in days
//	Line      func(row int) int   // the line on which a row, counted from 0, begins
//	FileOf    func(row int) string // the file that it is in, if several are stacked; else nil
//	Unordered bool                // the rows have no order of their own, as in a database
type Source = frame.Source

// A Use is a column that a model reads.
//
//	Name     string // if empty, it stands for all the others, as numbers
//	Kind     Kind
//	OtherEnd string // for one end of an interval; where the other has a value, NaN is an open end
//	Needs    Needs  // if set, only some rows read the column, and the others may lack a value
//	IfMissing string // if set, a row that lacks a value cannot be dropped, and this says what to do
//	Cluster  bool   // it only tells the clusters apart, so that its values need not be listed
type Use = frame.Use

// Needs tells a reader of files which missing cells matter. One is NaN, or empty text.
//
//	Lacking(data *Data) []Gap // the missing cells that the model reads, by rising row
type Needs = frame.Needs

// A Gap is a missing cell: its Row, counted from 0, and the name of its Column.
type Gap = frame.Gap

// A Kind says how the cells of a column are to be read.
type Kind = frame.Kind

// The kinds of column.
const (
	AsNumbers = frame.AsNumbers
	AsText    = frame.AsText
	// AsLevels is numbers if every cell is one, and else text. It is text too if
	// a number is written in two ways, as the labels 3.1 and 3.10 are.
	AsLevels = frame.AsLevels
	// AsEither is all numbers or all text. A mixture is an error, since one stray
	// word would turn a covariate into a factor. So are dates, percentages and sums of money.
	AsEither = frame.AsEither
)

// A Condition chooses rows. It is safe for concurrent use.
//
//	Rows(data *Data) ([]int, error) // where it is not 0; NaN, or text that a column never holds, is an error
//	Uses() []Use                    // the columns that it reads
//	Sought(column string) []float64 // the numbers that == or != compares a column with
type Condition = bind.Condition

// ParseCondition compiles an expression of columns in the formula language, such as
//
//	age >= 18 and site != "north"
func ParseCondition(text string) (*Condition, error) { return bind.ParseCondition(text) }
