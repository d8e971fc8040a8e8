// Package predict applies a fit to new rows, for Result.PredictWith of package mle.
//
// predict.go gathers the columns, and outcome.go makes those that a row's distribution gives.
// bands.go adds their confidence bands, and interval.go the intervals for a new observation.
// grid.go makes rows to predict for.
package predict

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/infer"
	"github.com/mle/mle/internal/problem"
	"github.com/mle/mle/model"
	"github.com/mle/mle/objective"
)

// A Fit is what predictions need of a verified maximum.
type Fit struct {
	*bind.Fitted
	Estimates []float64
	Fixed     []bool
	// N counts the observations, and Free the free parameters.
	N    float64
	Free int
	// Top has the covariance in use.
	Top *infer.Top
}

// A Request is mle.PredictSettings, checked and with its defaults filled in.
type Request struct {
	For                      bind.Audience
	Quantiles, CDF, Survival []float64
	Values                   []RowValue
	Centre, Bands, Interval  bool
	Level                    float64
}

// RowValue is documented in package mle.
type RowValue struct {
	Name    string
	Columns []string
	Func    func(theta, row []float64) float64
	Domain  constraint.Domain
}

// A predictor makes the predictions for one table.
type predictor struct {
	Request
	fit     Fit
	data    *model.Data
	applied *model.Applied
}

// Table returns the columns that a request asks for, with a row for each of the data's.
func Table(ctx context.Context, fit Fit, data *model.Data, q Request) (*model.Data, error) {
	if len(fit.Outcomes) == 0 && (q.Interval || len(q.Quantiles)+len(q.CDF)+len(q.Survival) > 0) {
		return nil, model.ErrNoDistribution
	}
	applied, err := fit.Apply(data, fit.Estimates, q.For)
	if err != nil {
		return nil, err
	}
	p := &predictor{q, fit, data, applied}
	columns, err := p.values(ctx)
	if err == nil && (p.Bands || p.Interval) {
		columns, err = p.withUncertainty(ctx, columns)
	}
	if err != nil {
		return nil, err
	}
	if len(columns) == 0 {
		return nil, fmt.Errorf("there is nothing to predict: the data lacks the column %s, the model has no named value without it, and no quantile is asked for", p.applied.Missing[0])
	}
	return model.Table(append(columns, bind.Audiences(p.applied)...)...), ctx.Err()
}

// values returns the predictions at the estimates.
func (p *predictor) values(ctx context.Context) (columns []model.Column, err error) {
	logs, err := p.applied.LogDensity(ctx)
	if err != nil {
		return nil, err
	}
	if logs != nil {
		if err := p.takeLimits(ctx, logs); err != nil {
			return nil, err
		}
		columns = append(columns, model.Numbers("loglik", logs))
	}
	named, err := p.applied.Values(ctx)
	if err != nil {
		return nil, err
	}
	columns = append(columns, named...)
	for _, prediction := range p.ofModel() {
		more, err := prediction.Columns(ctx, p.applied)
		if err != nil {
			return nil, err
		}
		columns = append(columns, more...)
	}
	ofOutcomes, err := p.outcomeValues(ctx)
	return append(columns, ofOutcomes...), err
}

// outcomeValues returns what was asked of the distributions.
func (p *predictor) outcomeValues(ctx context.Context) (columns []model.Column, err error) {
	for i, o := range p.applied.Outcomes {
		for _, prediction := range p.ofOutcome(i) {
			more, err := prediction.Columns(ctx, p.applied)
			if err != nil {
				return nil, err
			}
			for _, c := range more {
				for row := 0; prediction.Inverse != nil && row < len(c.Numbers); row++ {
					c.Numbers[row] = prediction.Inverse(c.Numbers[row])
				}
				columns = mergeColumn(columns, c)
			}
		}
		quantiles, err := p.quantiles(i, p.Quantiles).Columns(ctx, p.applied)
		if err != nil {
			return nil, err
		}
		for _, c := range quantiles {
			columns = mergeColumn(columns, bind.AsLevels(o, c))
		}
	}
	return columns, nil
}

// ofModel returns the values that Go functions compute, and the probabilities of categories, classes and states.
func (p *predictor) ofModel() (all []bind.Prediction) {
	for _, v := range p.Values {
		all = append(all, bind.Prediction{Range: v.Domain, NoErrors: bind.LevelsByRow(p.applied) != nil, Columns: func(ctx context.Context, a *model.Applied) ([]model.Column, error) {
			return v.column(ctx, p.data, bind.Theta(a))
		}})
	}
	states := func(_ context.Context, a *model.Applied) ([]model.Column, error) { return bind.States(a), nil }
	unit := constraint.Closed(0, 1)
	return append(all, bind.Prediction{Columns: bind.Chances, Range: unit}, bind.Prediction{Columns: bind.ClassChances, Range: unit}, bind.Prediction{Columns: states, Range: unit})
}

// ofOutcome returns what was asked of an outcome's distribution, but for its quantiles.
func (p *predictor) ofOutcome(i int) (all []bind.Prediction) {
	if p.Centre && bind.Categories(p.applied.Outcomes[i]) == 0 {
		all = append(all, p.centre(i))
	}
	return append(all, p.tails(i))
}

// withUncertainty adds the bands and the intervals that were asked for.
func (p *predictor) withUncertainty(ctx context.Context, columns []model.Column) ([]model.Column, error) {
	u, err := p.newUncertainty(ctx)
	if err != nil {
		return nil, err
	}
	if p.Bands {
		predictions := append(bind.UncertainValues(p.applied), p.ofModel()...)
		for i, o := range p.applied.Outcomes {
			predictions = append(predictions, p.ofOutcome(i)...)
			if !o.Discrete() {
				predictions = append(predictions, p.quantiles(i, p.Quantiles))
			}
		}
		if columns, err = u.withBands(ctx, columns, predictions); err != nil {
			return nil, err
		}
	}
	if !p.Interval {
		return columns, nil
	}
	ends, err := u.intervals(ctx)
	return append(columns, ends...), err
}

func (v RowValue) column(ctx context.Context, data *model.Data, theta []float64) ([]model.Column, error) {
	rows, err := frame.NewRows(data, v.Columns, frame.Design{})
	if err != nil {
		return nil, fmt.Errorf("the value %s: %w", v.Name, err)
	}
	values, own, cells := make([]float64, rows.Len), make([]float64, len(theta)), make([]float64, len(v.Columns))
	for row := 0; row < rows.Len && ctx.Err() == nil; row++ {
		copy(own, theta)
		values[row] = v.Func(own, frame.Load(rows, cells, row))
	}
	return []model.Column{model.Numbers(v.Name, values)}, ctx.Err()
}

// takeLimits replaces each log-density that is NaN on a closed bound by its limit from
// inside. It poses those rows as a model, so that the limits are the ones a fit takes.
func (p *predictor) takeLimits(ctx context.Context, logs []float64) error {
	var rows []int
	for row, x := range logs {
		if math.IsNaN(x) {
			rows = append(rows, row)
		}
	}
	domains, onBound := p.fit.Space.Domains, false
	for i, d := range domains {
		onBound = onBound || d.OnBound(p.fit.Estimates[i])
	}
	if rows == nil || !onBound || bind.Dependent(p.applied) {
		return nil
	}
	data := p.data.Select(rows)
	posed, err := problem.FromTerms(domains, slices.Repeat([]float64{1}, len(rows)), func(theta []float64) (values []float64) {
		if applied, err := p.fit.Apply(data, theta, bind.Known); err == nil { // or else the point breaks a constraint
			values, _ = applied.LogDensity(ctx)
		}
		return values
	})
	if err != nil {
		return err
	}
	o, err := posed.Objective(ctx, 1)
	if err != nil {
		return err
	}
	terms := make([]float64, len(rows))
	if err := o.(objective.ByUnit).Terms(terms, p.fit.Estimates); err != nil {
		return err
	}
	for i, row := range rows {
		logs[row] = -terms[i]
	}
	return nil
}

// mergeColumn appends a column. It fills the gaps of an earlier column of its name instead,
// if no row has both, as where several lines share out the rows of one response.
func mergeColumn(columns []model.Column, c model.Column) []model.Column {
	i := slices.IndexFunc(columns, func(old model.Column) bool {
		apart := old.Name == c.Name && len(old.Text) == len(c.Text)
		for row := 0; apart && row < c.Len(); row++ {
			apart = frame.Missing(old, row) || frame.Missing(c, row)
		}
		return apart
	})
	if i < 0 {
		return append(columns, c)
	}
	for row := range c.Len() {
		switch {
		case frame.Missing(c, row):
		case len(c.Text) > 0:
			columns[i].Text[row] = c.Text[row]
		default:
			columns[i].Numbers[row] = c.Numbers[row]
		}
	}
	return columns
}
