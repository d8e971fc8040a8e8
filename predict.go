package mle

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/panics"
	"github.com/mle/mle/internal/problem"
	"github.com/mle/mle/model"
	"github.com/mle/mle/objective"
)

// usable returns an error, which wraps that of the fit, unless it is a verified maximum.
func (r *Result) usable() error {
	if r.absent != nil {
		return ErrNoModel
	}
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
func (r *Result) PredictFor(ctx context.Context, data *model.Data, audience Audience, probabilities ...float64) (*model.Data, error) {
	return r.PredictWith(ctx, data, &PredictSettings{For: audience, Quantiles: probabilities})
}

// PredictSettings say what [Result.PredictWith] gives. The zero value asks for what [Result.Predict] always does.
type PredictSettings struct {
	// For says whose random effects the rows have, or is empty for [Known].
	For Audience
	// Quantiles has probabilities. CDF and Survival have values, and give columns such as cdf(5) with
	// the probability of a value at or below each, and above each.
	Quantiles, CDF, Survival []float64
	// Centre adds the middle of each distribution: mean(y) for a count or a family that states its
	// mean, share(y) for successes in trials, and otherwise median(y).
	Centre bool
	// Values are further columns, which Go functions compute.
	Values []RowValue

	// Bands follows each predicted value with its standard error and the ends of its confidence
	// interval, in columns such as mu_se, mu_lower and mu_upper. They are NaN where the fit gives it no error.
	// A count's quantile moves in steps, and has none.
	Bands bool
	// Interval adds prediction_lower and prediction_upper, between which a new observation falls.
	// Unlike quantiles, they allow for the parameters' error.
	Interval bool
	// Level is that of both, or 0 for 0.95.
	Level float64
}

// A RowValue is a function of all the parameters and of some columns of numbers, in the order named.
// It gets copies of both, on one goroutine. Its band stays within Domain.
type RowValue struct {
	Name    string
	Columns []string
	Func    func(theta, row []float64) float64
	Domain  constraint.Domain
}

// Check returns an error, which wraps [ErrSettings], if no fit could be asked this.
func (s *PredictSettings) Check() error {
	for _, p := range s.Quantiles {
		if !(0 < p && p < 1) {
			return fmt.Errorf("%w: the probability of a quantile is %v, want a number between 0 and 1", ErrSettings, p)
		}
	}
	if slices.ContainsFunc(slices.Concat(s.CDF, s.Survival), math.IsNaN) {
		return fmt.Errorf("%w: a probability is asked for at NaN, want a number", ErrSettings)
	}
	for _, v := range s.Values {
		if v.Name == "" || v.Func == nil || v.Domain.Check() != nil {
			return fmt.Errorf("%w: the value %q needs a Name, a Func, and a Domain that is not empty", ErrSettings, v.Name)
		}
	}
	if !(0 <= s.Level && s.Level < 1) {
		return fmt.Errorf("%w: the level is %v, want a number between 0 and 1, such as 0.95", ErrSettings, s.Level)
	}
	return nil
}

// A predictor makes the predictions for one table.
type predictor struct {
	*PredictSettings
	fit     *Result
	data    *model.Data
	applied *model.Applied
}

// PredictWith is [Result.Predict] with all that settings can ask for, such as confidence bands.
// [Result.Grid] makes rows to draw a curve with.
func (r *Result) PredictWith(ctx context.Context, data *model.Data, settings *PredictSettings) (_ *model.Data, err error) {
	defer panics.Catch[*model.PanicError](&err)
	p := &predictor{PredictSettings: cmp.Or(settings, new(PredictSettings)), fit: r, data: data}
	if err := cmp.Or(r.usable(), p.Check()); err != nil {
		return nil, err
	}
	if len(r.outcomes) == 0 && (p.Interval || len(p.Quantiles)+len(p.CDF)+len(p.Survival) > 0) {
		return nil, model.ErrNoDistribution
	}
	if p.applied, err = r.fitted.Apply(data, r.Estimates, cmp.Or(p.For, Known)); err != nil {
		return nil, err
	}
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
	if logs, err := p.applied.LogDensity(ctx); err != nil {
		return nil, err
	} else if logs != nil {
		if err := p.fit.takeLimits(ctx, p.applied, p.data, logs); err != nil {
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

// Distribution returns the fitted distribution, with its density, tails,
// quantiles and random draws. At gives a value to each column that it depends
// on, and is nil if there are none. It ignores censoring, and keeps truncation.
// It is averaged over the population of any random effects.
//
// A bare log-likelihood has none: the error is then [model.ErrNoDistribution].
// For a model with several lines with ~, see [Result.Outcomes].
func (r *Result) Distribution(at model.Covariates) (*model.Distribution, error) {
	if r.absent != nil {
		return nil, ErrNoModel
	}
	outcome, err := bind.Only(r.outcomes)
	if err != nil {
		return nil, err
	}
	return outcome.At(r.Estimates, at)
}

// Outcomes returns what the model gives distributions of, in the order stated.
func (r *Result) Outcomes() []*model.Outcome { return append([]*model.Outcome(nil), r.outcomes...) }
