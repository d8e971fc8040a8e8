package predict

import (
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/panics"
	"github.com/mle/mle/internal/parallel"
	"github.com/mle/mle/model"
)

// A question is a number that each row's distribution gives, with the name of its column.
type question struct {
	name string
	of   func(*model.Distribution) float64
}

// qualified returns a column's name with that of its outcome, if the model has several.
func qualified(o *model.Outcome, outcomes int, name string) string {
	if outcomes > 1 {
		return o.Name() + " " + name
	}
	return name
}

// TailName returns that of the column with the function cdf or survival at x, for one of so many outcomes.
func TailName(o *model.Outcome, outcomes int, function string, x float64) string {
	return qualified(o, outcomes, function+"("+strconv.FormatFloat(x, 'f', -1, 64)+")")
}

func (p *predictor) quantiles(outcome int, probabilities []float64) bind.Prediction {
	o := p.applied.Outcomes[outcome]
	var questions []question
	for _, x := range probabilities {
		name := qualified(o, len(p.applied.Outcomes), "q"+strconv.FormatFloat(x, 'f', -1, 64))
		questions = append(questions, question{name, func(d *model.Distribution) float64 { return d.Quantile(x) }})
	}
	return bind.Prediction{Columns: p.ask(outcome, questions...), Range: bind.Support(o)}
}

// tails returns the probabilities of CDF and Survival.
func (p *predictor) tails(outcome int) bind.Prediction {
	var questions []question
	add := func(function string, xs []float64, tail func(*model.Distribution, float64) float64) {
		for _, x := range xs {
			name := TailName(p.applied.Outcomes[outcome], len(p.applied.Outcomes), function, x)
			questions = append(questions, question{name, func(d *model.Distribution) float64 { return tail(d, x) }})
		}
	}
	add("cdf", p.CDF, (*model.Distribution).CDF)
	add("survival", p.Survival, (*model.Distribution).Survival)
	return bind.Prediction{Columns: p.ask(outcome, questions...), Range: constraint.Closed(0, 1)}
}

// centre returns what [bind.CentreName] names.
func (p *predictor) centre(outcome int) bind.Prediction {
	o := p.applied.Outcomes[outcome]
	if mean, stated := bind.StatedMean(p.applied, o); stated {
		return mean
	}
	q := question{bind.CentreName(o), func(d *model.Distribution) float64 { return d.Quantile(0.5) }}
	if o.Discrete() {
		q.of = meanCount
	}
	return bind.Prediction{Columns: p.ask(outcome, q), Range: bind.Support(o)}
}

// meanCount sums a count's probabilities, or is NaN if its tail is too long for that.
func meanCount(d *model.Distribution) (mean float64) {
	const tail, mostTerms = 1e-12, 1e6
	first, last := d.Quantile(tail), d.InverseSurvival(tail)
	if !(last-first < mostTerms) {
		return math.NaN()
	}
	for i := range int(last-first) + 1 {
		mean += float64(i) * d.Prob(first+float64(i))
	}
	return first + mean
}

// askedRows rows are one job for a processor.
const askedRows = 4096

// ask returns the function that puts questions to each row's distribution of an outcome.
func (p *predictor) ask(outcome int, questions ...question) func(context.Context, *model.Applied) ([]model.Column, error) {
	return func(ctx context.Context, applied *model.Applied) (columns []model.Column, err error) {
		if len(questions) == 0 {
			return nil, nil
		}
		o := applied.Outcomes[outcome]
		for _, q := range questions {
			columns = append(columns, model.Numbers(q.name, p.repeated(math.NaN())))
		}
		rows, places, varies := applied.Rows, bind.Predictable(applied, o), !o.Shared()
		_, err = parallel.Map(ctx, (len(places)+askedRows-1)/askedRows, 0, func(job int) (_ struct{}, err error) {
			defer panics.Catch[*model.PanicError](&err)
			own := places[job*askedRows : min((job+1)*askedRows, len(places))]
			first := own[0]
			d, err := o.AtRow(bind.Theta(applied), rows, first)
			for _, row := range own {
				if varies && err == nil {
					err = d.MoveTo(rows, row)
				}
				for i := 0; err == nil && i < len(columns); i++ {
					if answers := columns[i].Numbers; varies || row == first {
						answers[row], err = questions[i].of(d), ctx.Err()
					} else {
						answers[row] = answers[first]
					}
				}
			}
			return struct{}{}, err
		})
		return columns, err
	}
}

// repeated returns a new column that has x on every row.
func (p *predictor) repeated(x float64) []float64 {
	return slices.Repeat([]float64{x}, p.applied.Rows.Len)
}
