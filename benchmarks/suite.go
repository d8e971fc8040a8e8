// Package benchmarks compares solvers on likelihoods whose maximum has a closed
// form, so that accuracy is measured against the truth, not another solver.
//
// A [Suite] is a grid of solver × problem × derivatives × sample size × data
// scale. Start from [Standard], and append a [Solver] or a [Problem] to add your
// own. The command in benchmarks/run prints the standard suite, and also measures
// how often intervals hold the truth.
package benchmarks

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"time"
)

// Derivatives says where a solver's gradients come from.
type Derivatives string

// The sources of derivatives.
const (
	Analytic    Derivatives = "analytic"    // the model's Score
	Differenced Derivatives = "differenced" // the log-density alone
)

// A Suite is a grid of fits. Every solver meets the same data.
type Suite struct {
	Solvers     []Solver
	Problems    []Problem
	Derivatives []Derivatives
	Sizes       []int     // rows of data, each at least MinSize
	Scales      []float64 // the unit of the data, in problems that have one
	Seed        uint64
	// Timeout, if above 0, limits each cell.
	Timeout time.Duration
}

// MinSize is the fewest rows on which a problem need have a maximum.
const MinSize = 10

// Standard returns the suite of all this package's solvers and problems.
func Standard() Suite {
	return Suite{
		Solvers:     Solvers(),
		Problems:    Problems(),
		Derivatives: []Derivatives{Analytic, Differenced},
		Sizes:       []int{30, 1000},
		Scales:      []float64{1e-6, 1, 1e6},
		Timeout:     time.Minute,
	}
}

// A Cell is the outcome of one fit.
type Cell struct {
	Solver, Problem string
	Derivatives     Derivatives
	Size            int
	Scale           float64

	// Status is the solver's own verdict, or [Failed] with the cause in Err.
	Status string
	Err    error
	// Digits counts the correct digits of the worst estimate, from 0 to 15.
	Digits float64
	// Error is the worst estimate's distance from its closed form, in standard
	// errors. It is +Inf if one that belongs on a bound is not exactly there.
	// Digits and Error are NaN if the solver gave no estimates.
	Error float64
	// Evaluations counts passes over the data, of the log-density or the score.
	// It includes those for differences and for verifying the end point.
	Evaluations float64
	Time        time.Duration
	// Trace has an entry for each iteration.
	Trace []Progress
}

// Progress is a cell's Evaluations and Error after one iteration.
type Progress struct {
	Evaluations, Error float64
}

// Tolerance is the largest Error at which a claim to have converged is right.
const Tolerance = 1e-3

// Wrong reports whether the solver claimed a maximum that it had not reached.
func (c Cell) Wrong() bool { return c.Status == Converged && !(c.Error <= Tolerance) }

// Run fits every cell in turn, on one thread. A solver that fails is a cell, not
// an error. When ctx ends, Run returns the cells so far and the context's error.
func (s Suite) Run(ctx context.Context) ([]Cell, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	var cells []Cell
	for _, problem := range s.Problems {
		scales := s.Scales
		if problem.Unitless {
			scales = []float64{1}
		}
		for _, size := range s.Sizes {
			for _, scale := range scales {
				for _, derivatives := range s.Derivatives {
					for _, solver := range s.Solvers {
						cell := Cell{Solver: solver.Name, Problem: problem.Name, Derivatives: derivatives, Size: size, Scale: scale}
						c := problem.Draw(rand.New(rand.NewPCG(s.Seed, uint64(size))), size, scale)
						if err := c.check(); err != nil {
							return cells, fmt.Errorf("benchmarks: problem %s: %w", problem.Name, err)
						}
						s.measure(ctx, &cell, solver, c)
						if err := ctx.Err(); err != nil {
							return cells, err
						}
						cells = append(cells, cell)
					}
				}
			}
		}
	}
	return cells, nil
}

func (s Suite) check() error {
	for _, size := range s.Sizes {
		if size < MinSize {
			return fmt.Errorf("benchmarks: a size is %d, want at least %d", size, MinSize)
		}
	}
	for _, scale := range s.Scales {
		if !(scale > 0) || math.IsInf(scale, 0) {
			return fmt.Errorf("benchmarks: a scale is %v, want a finite value > 0", scale)
		}
	}
	for _, d := range s.Derivatives {
		if d != Analytic && d != Differenced {
			return fmt.Errorf("benchmarks: derivatives are %q, want %s or %s", d, Analytic, Differenced)
		}
	}
	return nil
}

// measure runs the solver on the case, and fills in the cell's outcome.
func (s Suite) measure(ctx context.Context, cell *Cell, solver Solver, c Case) {
	cell.Digits, cell.Error = math.NaN(), math.NaN()
	if cell.Derivatives == Analytic && c.Model.Score == nil {
		cell.Status = Unsupported
		return
	}
	if s.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, s.Timeout)
		defer cancel()
	}
	// The model does the counting, so that no solver is taken at its word.
	rows := 0
	c.Model = counted(c.Model, cell.Derivatives, &rows)
	passes := func() float64 { return float64(rows) / float64(c.Data.Columns[0].Len()) }

	began := time.Now()
	estimates, status, err := solver.Fit(ctx, c, func(x []float64) {
		cell.Trace = append(cell.Trace, Progress{passes(), c.distance(x)})
	})
	cell.Time, cell.Evaluations = time.Since(began), passes()
	cell.Status, cell.Err = status, err
	if err != nil {
		cell.Status = Failed
	}
	if len(estimates) == len(c.Want) {
		cell.Digits, cell.Error = c.digits(estimates), c.distance(estimates)
	}
}
