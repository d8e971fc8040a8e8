package model

import (
	"errors"
	"slices"

	"github.com/mle/mle/constraint"
)

// New returns the model in which logDensity(theta, row) is the log-density of
// one row. Theta holds the parameters and row the columns, each in the order
// declared. Set the result's other fields for weights or constraints.
func New(logDensity func(theta, row []float64) float64, params ...Param) *Func {
	return &Func{Params: params, LogDensity: logDensity}
}

// A Func is a model whose independent rows have a log-density given as a Go
// function.
//
// Its functions are never called outside the parameters' domains. They get
// copies of theta and of the row, which they may overwrite. A log-density of
// NaN or ±Inf makes theta impossible, except that on a closed bound NaN stands
// for the limit from inside. A panic comes back as an error.
//
// A Func must not be copied after its first use.
type Func struct {
	Params []Param
	// Columns names the entries of a row. If it is nil, they are all the
	// data's columns but Weight, SamplingWeight and Cluster.
	Columns []string
	// Factors names those of Columns, text or numbers, that a row holds as the code
	// of their level: its place, from 0, among the sorted levels in [Bound.Coding].
	Factors []string
	// Predictors each add a value to the row, after Columns, and parameters to the
	// model, after Params. Constraints, Penalty and Reports get all the parameters,
	// and the other functions only Params. With Factors or Predictors, Columns must
	// be named and Score is not used.
	Predictors []Predictor
	// Weight, if set, names a column of frequency weights: a row stands for
	// that many observations, and is skipped if it is 0.
	Weight string
	// SamplingWeight, in place of Weight, names a column that weighs the
	// log-density of a row, which is still one observation.
	SamplingWeight string
	// Cluster, if set, names a column of numbers or text. Rows are independent
	// only if they differ in it.
	Cluster string
	// Constraints tie the parameters together.
	Constraints []constraint.Constraint
	// Penalty, if set, is subtracted once from the log-likelihood. Score is used
	// beside it only if PenaltyGrad stores its gradient in dst, which arrives zeroed.
	Penalty     func(theta []float64) float64
	PenaltyGrad func(dst, theta []float64)
	// Reports are quantities to derive from the parameters.
	Reports []Report

	// LogDensity is the log-density of a row. Set either it or LogProb.
	LogDensity func(theta, row []float64) float64
	// LogProb is the log-density in two stages. The outer function runs once
	// for each theta and goroutine, so constants cost nothing per row.
	LogProb func(theta []float64) func(row []float64) float64
	// Score, if set, stores in dst, which arrives zeroed, the derivatives of a
	// row's log-density in theta. A fit checks it once against differences.
	// Without it, all derivatives are taken by differences.
	Score func(theta []float64) func(dst, row []float64)

	// Response, if set, makes the function a distribution.
	Response *Response

	// Concurrent says that the functions may run on several goroutines at
	// once. Otherwise they never do, and fits that share the model take turns.
	Concurrent bool

	turn    turn
	wrapped *wrapped // set by Gonum
}

// Uses implements [Model].
func (f *Func) Uses() []Use {
	if f.hasLevels() {
		formula, err := f.compile()
		if err != nil {
			return []Use{} // Bind reports it
		}
		return formula.Uses()
	}
	names := f.Columns
	if f.Response != nil {
		names, _ = f.rowNames()
	}
	return f.design().uses(asNumbers(names))
}

func (f *Func) design() design { return design{f.Weight, f.SamplingWeight, f.Cluster} }

func (f *Func) check() error {
	if (f.LogDensity == nil) == (f.LogProb == nil) {
		return errors.New("the model needs exactly one of LogDensity and LogProb")
	}
	return nil
}

// Bind implements [Model].
func (f *Func) Bind(data *Data) (*Bound, error) {
	if err := f.check(); err != nil {
		return nil, err
	}
	if f.hasLevels() {
		formula, err := f.compile()
		if err != nil {
			return nil, err
		}
		return formula.Bind(data)
	}
	if f.Response != nil {
		return f.bindLaw(data)
	}
	rows, err := data.rows(data.chosen(f.Columns, f.design()), f.design())
	if err != nil {
		return nil, err
	}
	b, err := newBound(f.Params, f.Constraints, rows, f)
	if err != nil {
		return nil, err
	}
	b.guard(f.turn.unless(f.Concurrent))
	return b.completed(f.Reports, penalty{f.Penalty, f.PenaltyGrad, 0, len(b.Names)})
}

// chosen returns the named columns or, if names is nil, all but the design's.
func (d *Data) chosen(names []string, but design) []string {
	if names != nil || d == nil {
		return slices.Clone(names)
	}
	for _, c := range d.Columns {
		if !but.has(c.Name) {
			names = append(names, c.Name)
		}
	}
	return names
}

func asNumbers(names []string) []Use {
	if names == nil {
		return nil
	}
	uses := make([]Use, len(names))
	for i, name := range names {
		uses[i].Name = name
	}
	return uses
}
