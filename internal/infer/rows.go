package infer

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// RowValues are quantities that have a value on each of some rows.
type RowValues struct {
	// Func gives a column for each quantity, and Estimates are those at the top.
	Func      func(theta []float64) ([][]float64, error)
	Estimates [][]float64
	// Levels has, for each factor of many levels, the one parameter that each row reads, or -1.
	Levels [][]int
}

// table returns zeros in the shape of the estimates.
func (v RowValues) table() [][]float64 {
	table := make([][]float64, len(v.Estimates))
	for i, column := range v.Estimates {
		table[i] = make([]float64, len(column))
	}
	return table
}

// RowErrors is [Top.StdErr] for all of them at once, at the cost of two calls for each free
// parameter. An error is 0 where the value is certain, as a line is at an origin that it must cross.
func (t *Top) RowErrors(ctx context.Context, v RowValues) ([][]float64, error) {
	errs, err := t.alongRoot(v, t.found.Root)
	if err != nil {
		return nil, err
	}
	if err := t.dropSilent(errs, v); err != nil {
		return nil, err
	}
	if err := t.addLevels(ctx, errs, v); err != nil {
		return nil, err
	}
	return errs, t.dropHeld(errs, v)
}

// alongRoot returns the errors that a root of the covariance gives.
func (t *Top) alongRoot(v RowValues, root *mat.Dense) ([][]float64, error) {
	errs := v.table()
	for k := 0; root != nil && k < root.RawMatrix().Cols; k++ {
		slopes, err := t.rowSlopes(v, mat.Col(nil, k, root))
		if err != nil {
			return nil, err
		}
		for i, column := range slopes {
			for row, slope := range column {
				errs[i][row] = math.Hypot(errs[i][row], slope)
			}
		}
	}
	return errs, nil
}

// rowSlopes returns the change along a direction that is about a standard error long.
func (t *Top) rowSlopes(v RowValues, direction []float64) ([][]float64, error) {
	x, slopes := t.found.X, v.table()
	step := t.stepAlong(x, direction)
	var sides [2][][]float64
	for i, by := range []float64{-step, step} {
		var err error
		if sides[i], err = v.Func(floats.AddScaledTo(make([]float64, len(x)), x, by, direction)); err != nil {
			return nil, err
		}
	}
	for i, column := range slopes {
		for row := range column {
			if below, above := sides[0][i][row], sides[1][i][row]; below != above || step == 0 { // both may be infinite
				column[row] = (above - below) / (2 * step)
			}
		}
	}
	return slopes, nil
}

// dropSilent is [Top.isSilent] for rows.
func (t *Top) dropSilent(errs [][]float64, v RowValues) error {
	if !t.hasSandwich() {
		return nil
	}
	observed, err := t.alongRoot(v, t.observed.Root)
	share := t.silentShare()
	for i, column := range observed {
		for row, se := range column {
			if errs[i][row] < share*se {
				errs[i][row] = math.NaN()
			}
		}
	}
	return err
}

// dropHeld takes the error from a value that changes with a parameter whose uncertainty the
// covariance leaves out. One that a bound holds counts only where there is no other error.
func (t *Top) dropHeld(errs [][]float64, v RowValues) error {
	for j, se := range t.found.StdErrs {
		if _, fixed := t.plan.Fixed[j]; fixed || !math.IsNaN(se) || t.isLevel(t.Parameter(j)) {
			continue
		}
		unknown := j < len(t.found.Rough) && t.found.Rough[j] || t.hasSandwich() && t.observed.StdErrs[j] > 0
		for _, y := range t.nudged(j) {
			there, err := v.Func(y)
			if err != nil {
				return err
			}
			for i, column := range there {
				for row, value := range column {
					if value != v.Estimates[i][row] && (unknown || errs[i][row] == 0) {
						errs[i][row] = math.NaN()
					}
				}
			}
		}
	}
	return nil
}

// addLevels adds the variance that a row has from its own levels, with the other parameters held.
// A row reads one level of each factor, so all of a factor's levels can move at once.
func (t *Top) addLevels(ctx context.Context, errs [][]float64, v RowValues) error {
	levels := t.found.Levels
	if levels == nil {
		return nil
	}
	variances, slopes := v.table(), make([][][]float64, len(v.Levels))
	for f, params := range v.Levels {
		direction := make([]float64, len(t.found.X))
		for _, j := range params {
			if j >= 0 {
				direction[j] = math.Sqrt(levels.Variances[j])
			}
		}
		var err error
		if slopes[f], err = t.rowSlopes(v, direction); err != nil {
			return err
		}
		for g := range f + 1 {
			addProducts(variances, slopes[f], slopes[g], t.levelCorrelations(ctx, v.Levels, f, g))
		}
	}
	for i, column := range variances {
		for row, variance := range column {
			errs[i][row] = math.Hypot(errs[i][row], math.Sqrt(variance))
		}
	}
	return ctx.Err()
}

func addProducts(dst, a, b [][]float64, weights []float64) {
	for i, column := range dst {
		for row := range column {
			if product := a[i][row] * b[i][row]; product != 0 {
				column[row] += product * weights[row]
			}
		}
	}
}

// levelCorrelations returns the correlation of each row's levels of two factors, doubled if those
// differ, or NaN where it is not known.
func (t *Top) levelCorrelations(ctx context.Context, params [][]int, f, g int) []float64 {
	levels, own, other := t.found.Levels, params[f], params[g]
	weights, rowsOf := make([]float64, len(own)), map[int][]int{}
	for row, j := range own {
		switch {
		case j < 0 || other[row] < 0:
		case math.IsNaN(t.found.StdErrs[j]):
			weights[row] = math.NaN()
		case f == g:
			weights[row] = 1
		case !levels.Independent:
			rowsOf[j] = append(rowsOf[j], row)
		}
	}
	for j, rows := range rowsOf {
		if ctx.Err() != nil {
			break
		}
		covariances := t.withinOf(j)
		for _, row := range rows {
			weights[row] = 2 * covariances[other[row]] / math.Sqrt(levels.Variances[j]*levels.Variances[other[row]])
		}
	}
	return weights
}
