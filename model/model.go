package model

import (
	"cmp"
	"sync"

	"github.com/mle/mle/constraint"
)

// A Model is a log-likelihood that awaits its data.
type Model interface {
	// Uses lists the columns that the model reads, so that a reader of files
	// converts no others. Nil stands for every column, as numbers.
	Uses() []Use
	// Bind checks the model against the data and joins the two.
	Bind(data *Data) (*Bound, error)
}

// A Use is a column that a model reads.
type Use struct {
	Name string // if empty, it stands for all the others, as numbers
	Kind Kind
	// OtherEnd is set if the column is one end of an interval, and names the other.
	// Where that has a value, this one may be NaN, which is an open end.
	OtherEnd string
}

// A Kind says how the cells of a column are to be read.
type Kind uint8

// The kinds of column.
const (
	AsNumbers Kind = iota
	AsText
	// AsLevels is numbers if every cell is one, and else text. It is text too if
	// a number is written in two ways, as the labels 3.1 and 3.10 are.
	AsLevels
	// AsEither is all numbers or all text. A mixture is an error, since one stray
	// word would turn a covariate into a factor. So are dates, percentages and sums of money.
	AsEither
)

// A Bound is a model joined to its data. Its fields must not be changed.
type Bound struct {
	// Names has one entry for each parameter, with blocks spelled out.
	Names []string
	// Coding has the levels that the model found in the data, if it has factors or text.
	Coding Coding
	// Space is where the parameters may lie.
	Space *constraint.Space
	// Start has a hint for each parameter, or NaN where there is none.
	Start []float64
	// Starts are points that the model proposes for this data, best first. They
	// agree with Start, and also have NaN where they propose nothing.
	Starts [][]float64
	// Outcomes has the model's distributions: one for each line with ~, or for a
	// Go function's response. It is empty for a bare log-likelihood.
	Outcomes []*Outcome
	// Censored counts the observations of outcomes that were not seen exactly.
	Censored float64
	// OpenEnded counts the rows in which a missing end of an interval was taken as open.
	OpenEnded int
	// Hashes has a hash of all the observations of each outcome, without their truncation.
	Hashes []uint64
	// Penalized says that a penalty is subtracted from the log-likelihood.
	Penalized bool
	// Reports are the quantities that the model derives from its parameters. Their
	// functions are safe for concurrent use, and take Turn themselves. A panic in
	// one goes on as a *PanicError.
	Reports []Report
	// Rows holds the columns that the model reads.
	Rows *Rows
	// Form is the log-likelihood in the form that package objective evaluates:
	// a *Func, a *Sample or a compiled formula.
	Form any
	// Penalty is minus the penalty, as such a form with no columns, or is nil.
	Penalty any
	// Turn is held during every call into a function that is not safe for
	// concurrent use. It is nil if all are.
	Turn sync.Locker

	angles []int // the parameters that matter only up to whole turns
}

// Tidy changes theta to the usual one among the points that mean the same: it
// brings the mean of an angle into (-π, π].
func (b *Bound) Tidy(theta []float64) {
	for _, i := range b.angles {
		theta[i] = wrapAngle(theta[i])
	}
}

// newBound lays out the parameters and adds the constraints to their space.
func newBound(params []Param, constraints []constraint.Constraint, rows *Rows, form any) (*Bound, error) {
	b := &Bound{Rows: rows, Form: form}
	if err := b.declare(params); err != nil {
		return nil, err
	}
	b.Space = b.Space.With(constraints...)
	if err := b.Space.Check(); err != nil {
		return nil, err
	}
	return b, nil
}

// completed returns b with the reports and penalties that are Go functions.
func (b *Bound) completed(reports []Report, penalties ...penalty) (*Bound, error) {
	if err := cmp.Or(b.addReports(reports), b.penalize(penalties...)); err != nil {
		return nil, err
	}
	return b, nil
}
