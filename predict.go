package mle

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/panics"
	"github.com/mle/mle/internal/predict"
	"github.com/mle/mle/model"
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

func (s *PredictSettings) request() predict.Request {
	q := predict.Request{
		For: cmp.Or(s.For, Known), Level: cmp.Or(s.Level, defaultConfidence.Level),
		Quantiles: s.Quantiles, CDF: s.CDF, Survival: s.Survival, Centre: s.Centre, Bands: s.Bands, Interval: s.Interval,
	}
	for _, v := range s.Values {
		q.Values = append(q.Values, predict.RowValue(v))
	}
	return q
}

// PredictWith is [Result.Predict] with all that settings can ask for, such as confidence bands.
// [Result.Grid] makes rows to draw a curve with.
func (r *Result) PredictWith(ctx context.Context, data *model.Data, settings *PredictSettings) (_ *model.Data, err error) {
	defer panics.Catch[*model.PanicError](&err)
	s := cmp.Or(settings, new(PredictSettings))
	if err := cmp.Or(r.usable(), s.Check()); err != nil {
		return nil, err
	}
	fit := predict.Fit{Fitted: r.fitted, Estimates: r.Estimates, Fixed: r.Fixed, N: r.N, Free: r.Free, Top: r.spread}
	return predict.Table(ctx, fit, data, s.request())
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
