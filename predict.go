package mle

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/panics"
	"github.com/mle/mle/internal/parallel"
	"github.com/mle/mle/internal/problem"
	"github.com/mle/mle/model"
	"github.com/mle/mle/objective"
)

// usable returns an error, which wraps that of the fit, unless it is a verified maximum.
func (r *Result) usable() error {
	if err := r.Err(); err != nil {
		return fmt.Errorf("the fit is not a verified maximum: %w", err)
	}
	return nil
}

// PredictUses lists the columns that [Result.Predict] reads, for a reader of files.
func (r *Result) PredictUses() []model.Use { return r.fitted.Uses() }

// Predict returns a table with a row for each of the data's, and these columns:
//
//   - loglik, the row's unweighted log-density, unless the data lacks the response;
//   - each random effect and named value that the data's columns allow;
//   - for a categorical or ordered response, each level's probability, called P(rating=low) and so on;
//   - for a hidden state, the probability of each value given all rows, called P(s=1) and so on;
//   - the quantile of the row's distribution at each probability, called q0.5 and so on.
//     Each value of a list has its own, from its marginal distribution.
//
// A value is NaN in a row that lacks a cell for it, or that its line is not for.
// In a series, a row's distribution is given the rows before it, and the last rows may lack
// the response. A sum over all rows keeps the value that it had in the fit.
// The fit must be a verified maximum. A level that it did not see is an error.
// Random effects are those of [Known] groups, and new ones for any other.
func (r *Result) Predict(ctx context.Context, data *model.Data, probabilities ...float64) (*model.Data, error) {
	return r.PredictFor(ctx, data, Known, probabilities...)
}

// PredictFor is [Result.Predict] with the random effects of an audience. For each factor, a
// column such as "effects by herd" says whose each row got: known, new, population or typical.
func (r *Result) PredictFor(ctx context.Context, data *model.Data, audience Audience, probabilities ...float64) (_ *model.Data, err error) {
	defer panics.Catch[*model.PanicError](&err)
	if err := r.usable(); err != nil {
		return nil, err
	}
	for _, p := range probabilities {
		if !(0 < p && p < 1) {
			return nil, fmt.Errorf("%w: the probability of a quantile is %v, want a number between 0 and 1", ErrSettings, p)
		}
	}
	if len(probabilities) > 0 && len(r.outcomes) == 0 {
		return nil, model.ErrNoDistribution
	}
	applied, err := r.fitted.Apply(data, r.Estimates, audience)
	if err != nil {
		return nil, err
	}
	var columns []model.Column
	if logs, err := applied.LogDensity(ctx); err != nil {
		return nil, err
	} else if logs != nil {
		if err := r.takeLimits(ctx, applied, data, logs); err != nil {
			return nil, err
		}
		columns = append(columns, model.Numbers("loglik", logs))
	}
	named, err := applied.Values(ctx)
	if err != nil {
		return nil, err
	}
	chances, err := bind.Chances(ctx, applied)
	if err != nil {
		return nil, err
	}
	classes, err := bind.ClassChances(ctx, applied)
	if err != nil {
		return nil, err
	}
	columns = slices.Concat(columns, named, chances, classes, bind.States(applied))
	var quantiles []model.Column
	for _, o := range applied.Outcomes {
		more, err := r.rowQuantiles(ctx, o, applied, probabilities)
		if err != nil {
			return nil, err
		}
		for _, c := range more {
			quantiles = mergeColumn(quantiles, bind.AsLevels(o, c))
		}
	}
	columns = append(columns, quantiles...)
	if len(columns) == 0 {
		return nil, fmt.Errorf("there is nothing to predict: the data lacks the column %s, the model has no named value without it, and no quantile is asked for", applied.Missing[0])
	}
	return model.Table(append(columns, bind.Audiences(applied)...)...), ctx.Err()
}

// takeLimits replaces each log-density that is NaN on a closed bound by its limit from
// inside. It poses those rows as a model, so that the limits are the ones a fit takes.
func (r *Result) takeLimits(ctx context.Context, applied *model.Applied, data *model.Data, logs []float64) error {
	var rows []int
	for row, x := range logs {
		if math.IsNaN(x) {
			rows = append(rows, row)
		}
	}
	domains, onBound := r.problem.Space.Domains, false
	for i, d := range domains {
		onBound = onBound || d.OnBound(r.Estimates[i])
	}
	if rows == nil || !onBound || bind.Dependent(applied) {
		return nil
	}
	data = data.Select(rows)
	p, err := problem.FromTerms(domains, slices.Repeat([]float64{1}, len(rows)), func(theta []float64) (values []float64) {
		if applied, err := r.fitted.Apply(data, theta, Known); err == nil { // or else the point breaks a constraint
			values, _ = applied.LogDensity(ctx)
		}
		return values
	})
	if err != nil {
		return err
	}
	o, err := p.Objective(ctx, 1)
	if err != nil {
		return err
	}
	terms := make([]float64, len(rows))
	if err := o.(objective.ByUnit).Terms(terms, r.Estimates); err != nil {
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

// quantileRows rows are one job for a processor.
const quantileRows = 4096

func (r *Result) rowQuantiles(ctx context.Context, o *model.Outcome, applied *model.Applied, probabilities []float64) (columns []model.Column, err error) {
	if len(probabilities) == 0 {
		return nil, nil
	}
	rows, places := applied.Rows, bind.Predictable(applied, o)
	for _, p := range probabilities {
		name := "q" + strconv.FormatFloat(p, 'f', -1, 64)
		if len(r.outcomes) > 1 {
			name = o.Name() + " " + name
		}
		columns = append(columns, model.Numbers(name, slices.Repeat([]float64{math.NaN()}, rows.Len)))
	}
	varies := !o.Shared()
	_, err = parallel.Map(ctx, (len(places)+quantileRows-1)/quantileRows, 0, func(job int) (_ struct{}, err error) {
		defer panics.Catch[*model.PanicError](&err)
		own := places[job*quantileRows : min((job+1)*quantileRows, len(places))]
		first := own[0]
		d, err := o.AtRow(r.Estimates, rows, first)
		for _, row := range own {
			if varies && err == nil {
				err = d.MoveTo(rows, row)
			}
			for i := 0; err == nil && i < len(columns); i++ {
				if q := columns[i].Numbers; varies || row == first {
					q[row], err = d.Quantile(probabilities[i]), ctx.Err()
				} else {
					q[row] = q[first]
				}
			}
		}
		return struct{}{}, err
	})
	return columns, err
}

// Distribution returns the fitted distribution, with its density, tails,
// quantiles and random draws. At gives a value to each column that it depends
// on, and is nil if there are none. It ignores censoring, and keeps truncation.
// It is averaged over the population of any random effects.
//
// A bare log-likelihood has none: the error is then [model.ErrNoDistribution].
// For a model with several lines with ~, see [Result.Outcomes].
func (r *Result) Distribution(at model.Covariates) (*model.Distribution, error) {
	outcome, err := bind.Only(r.outcomes)
	if err != nil {
		return nil, err
	}
	return outcome.At(r.Estimates, at)
}

// Outcomes returns what the model gives distributions of, in the order stated.
func (r *Result) Outcomes() []*model.Outcome { return append([]*model.Outcome(nil), r.outcomes...) }
