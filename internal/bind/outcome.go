package bind

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/syntax"
)

// ErrNoDistribution is the error for asking a bare log-likelihood for its distribution.
var ErrNoDistribution = errors.New("the model has no distribution: state it with ~ in a formula, or set the Response of a Go function")

// Outcome is documented in package model.
type Outcome struct {
	program *program
	line    *line
	names   []string
	space   *constraint.Space
	// Hints are values of the data, and landmarks what a saved fit keeps of them.
	hints, landmarks []float64

	// The distribution is a mean over the random effects of the given groups, or of the population
	// if that is nil. With effectsHeld, it takes their values from the row instead.
	given       *givenGroups
	effectsHeld bool

	recordOnce    sync.Once
	recordColumns []int // see recordedIn
}

func (o *Outcome) copy() *Outcome {
	return &Outcome{program: o.program, line: o.line, names: o.names, space: o.space, hints: o.hints, landmarks: o.landmarks}
}

// Only returns the one outcome among a model's, or an error that says why there
// is not exactly one.
func Only(outcomes []*Outcome) (*Outcome, error) {
	switch len(outcomes) {
	case 0:
		return nil, ErrNoDistribution
	case 1:
		return outcomes[0], nil
	}
	return nil, fmt.Errorf("the model has %d lines with ~ or values in a list, and so no single distribution", len(outcomes))
}

// Name returns what the model calls the outcome, or "the value".
func (o *Outcome) Name() string { return o.line.response }

// Discrete reports whether the outcome is a count.
func (o *Outcome) Discrete() bool { return o.line.discrete }

// MassAtZero reports whether 0 has a probability, although the outcome is no count.
func (o *Outcome) MassAtZero() bool { return HasMass(o, 0) }

// Covariates names the columns that the distribution depends on, through its
// arguments or its truncation, on its own row or on others.
func (o *Outcome) Covariates() (names []string) {
	for _, column := range o.program.behind(o.program.programsOf(o.line.law).covariates, false) {
		if name := o.program.columns[column]; !frame.IsComputed(name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// Covariates is documented in package model.
type Covariates map[string]any

// At returns the distribution at theta, truncation included, for the given value
// of each covariate.
func (o *Outcome) At(theta []float64, covariates Covariates) (*Distribution, error) {
	d, err := o.newDistribution(theta)
	if err != nil {
		return nil, err
	}
	row, err := o.rowAt(covariates)
	if err != nil {
		return nil, err
	}
	copy(d.row, row)
	if err := d.check(); err != nil {
		return nil, err
	}
	return d, nil
}

// rowAt returns the row that holds the given value of each covariate.
func (o *Outcome) rowAt(covariates Covariates) ([]float64, error) {
	if Conditional(o) {
		return nil, o.errConditional()
	}
	needed, columns := o.Covariates(), o.program.builder.columns
	row := make([]float64, len(columns))
	for _, name := range slices.Sorted(maps.Keys(covariates)) {
		if !slices.Contains(columns, name) {
			return nil, fmt.Errorf("the model has no column %s%s", syntax.Spell(name), syntax.Suggest(name, needed))
		}
		for column := range columns {
			if columns[column] == name {
				var err error
				if row[column], err = o.program.cell(column, covariates[name]); err != nil {
					return nil, err
				}
			}
		}
	}
	needed = slices.DeleteFunc(needed, func(name string) bool { _, ok := covariates[name]; return ok })
	if len(needed) > 0 {
		return nil, fmt.Errorf("the distribution needs a value for %s", strings.Join(needed, ", "))
	}
	return row, nil
}

// AtRow returns the distribution of one row at theta. For many rows, call it
// once and then [Distribution.MoveTo].
func (o *Outcome) AtRow(theta []float64, rows *frame.Rows, row int) (*Distribution, error) {
	if err := checkOneStep(o); err != nil {
		return nil, err
	}
	d, err := o.newDistribution(theta)
	if err == nil {
		err = d.MoveTo(rows, row)
	}
	if err != nil {
		return nil, err
	}
	return d, nil
}

// Observation is documented in package model.
type Observation struct {
	Low, High   float64
	Entry, Exit float64
}

// Exact reports whether the value itself was seen.
func (o Observation) Exact() bool { return o.Low == o.High }

// Observations returns what is known of each row's value.
func (o *Outcome) Observations(rows *frame.Rows) []Observation {
	all := make([]Observation, 0, rows.Len)
	o.line.reader.Read(rows.Columns, rows.Len, func(_ int, v [][]float64) {
		for i := range v[0] {
			all = append(all, Observation{v[0][i], v[1][i], v[2][i], v[3][i]})
		}
	})
	return all
}
