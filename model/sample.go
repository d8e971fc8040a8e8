package model

import (
	"errors"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/frame"
)

// A Sample is a model given as one function of the whole sample, for a
// likelihood that has no term for each row, such as that of a spatial field.
// What needs rows (a subsample, a sandwich, a bootstrap) is not available for
// it; a series or rows in groups get those from a [Grouped]. A call in progress
// cannot be cancelled. Otherwise it behaves as a [Func] does.
//
// The data may be nil, for a function that holds its own. The number of
// observations is then unknown.
type Sample struct {
	Params []Param
	// Columns names the columns that the functions get, or is nil for all.
	Columns     []string
	Constraints []constraint.Constraint
	// Penalty, PenaltyGrad and Reports are as in a [Func].
	Penalty     func(theta []float64) float64
	PenaltyGrad func(dst, theta []float64)
	Reports     []Report

	// LogLik returns the log-likelihood.
	LogLik func(theta []float64, columns [][]float64) float64
	// Grad, if set, stores its gradient in dst, which arrives zeroed.
	Grad func(dst, theta []float64, columns [][]float64)

	// Concurrent says that fits which share the model need not take turns.
	Concurrent bool

	turn bind.Turn
}

// Uses implements [Model].
func (s *Sample) Uses() []Use { return frame.NumberUses(s.Columns) }

// Bind implements [Model].
func (s *Sample) Bind(data *Data) (*Bound, error) {
	if s.LogLik == nil {
		return nil, errors.New("the model has no LogLik")
	}
	rows := new(Rows)
	if data != nil || len(s.Columns) > 0 {
		var err error
		if rows, err = frame.NewRows(data, frame.Chosen(data, s.Columns, frame.Design{}), frame.Design{}); err != nil {
			return nil, err
		}
	}
	return bind.Declarations{
		Params: s.Params, Constraints: s.Constraints, Penalty: s.Penalty, PenaltyGrad: s.PenaltyGrad,
		Reports: s.Reports, Turns: s.turn.Unless(s.Concurrent),
	}.Bind(&bind.WholeSample{LogLik: s.LogLik, Grad: s.Grad}, rows, nil)
}
