package report

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/model"
	"gonum.org/v1/gonum/stat"
)

const (
	mostSeries = 3    // drawn against time; the other panels have all of them
	mostSteps  = 3000 // of one series, about as many as a wide panel can part
	mostLags   = 40
	bandLevel  = 0.95
)

// A course is an outcome along a model's series. Its slices have an entry for each of the
// timeline's rows, which is NaN where the outcome's line is not for the row.
type course struct {
	*bind.Timeline
	outcome       *model.Outcome
	fitted        *model.Distribution
	values, score []float64 // as seen, and as normal quantile residuals
}

// addSeries adds the panels of a model's series, if it has any: each outcome and any
// hidden states against time, and then the residuals' autocorrelation.
func (f *Figure) addSeries(ctx context.Context, bound *model.Bound, theta []float64, seed uint64) error {
	t, err := bind.TimelineOf(bound, theta)
	if t == nil {
		return err
	}
	var courses []*course
	var outcomes []*model.Outcome
	t.Rows, outcomes = bind.GivenDrawnEffects(bound, theta, t.Rows, seed)
	for _, o := range outcomes {
		if bind.Uncheckable(o) != nil || o.Rows(t.Rows).Len == 0 {
			continue
		}
		c, err := newCourse(ctx, t, o, theta, seed)
		if err != nil {
			return err
		}
		courses = append(courses, c)
	}
	count := len(t.Starts) - 1
	if count > mostSeries && (courses != nil || t.States != nil) {
		f.Title += fmt.Sprintf("; the %d longest of %d series shown", mostSeries, count)
	}
	for _, i := range longest(t) {
		for _, c := range courses {
			p, err := c.band(ctx, i)
			if err != nil {
				return err
			}
			f.Panels = append(f.Panels, p)
		}
		if t.States != nil {
			f.Panels = append(f.Panels, states(t, i))
		}
	}
	for _, c := range courses {
		f.Panels = append(f.Panels, c.autocorrelation())
	}
	return nil
}

// longest returns the series to draw, in their own order.
func longest(t *bind.Timeline) []int {
	series := numeric.Indices(len(t.Starts) - 1)
	slices.SortStableFunc(series, func(i, j int) int { return cmp.Compare(t.Starts[j+1]-t.Starts[j], t.Starts[i+1]-t.Starts[i]) })
	return slices.Sorted(slices.Values(series[:min(len(series), mostSeries)]))
}

func newCourse(ctx context.Context, t *bind.Timeline, o *model.Outcome, theta []float64, seed uint64) (_ *course, err error) {
	none := slices.Repeat([]float64{math.NaN()}, t.Rows.Len)
	c := &course{Timeline: t, outcome: o, values: none, score: slices.Clone(none)}
	places, seen, rng := bind.Places(o, t.Rows), o.Observations(t.Rows), rand.New(rand.NewPCG(seed, 1))
	if c.fitted, err = o.AtRow(theta, t.Rows, places[0]); err != nil {
		return nil, err
	}
	for _, row := range places {
		if err := cmp.Or(ctx.Err(), c.fitted.MoveTo(t.Rows, row)); err != nil {
			return nil, err
		}
		v := seen[row]
		if v.Exact() {
			c.values[row] = v.Low
			if hasMass(o, v.Low) {
				v.Low = before(o, v.Low)
			}
		}
		c.score[row] = normalScore(c.fitted, v, rng.Float64())
	}
	return c, nil
}

// timePanel returns an empty panel for one series, and the rows that it shows.
func timePanel(t *bind.Timeline, series int, title string) (p Panel, from, to int) {
	from, to = t.Starts[series], t.Starts[series+1]
	if name := t.Names[series]; name != "" {
		title = name + ": " + title
	}
	if to-from > mostSteps {
		title, from = fmt.Sprintf("%s (the last %d of %d steps)", title, mostSteps, to-from), to-mostSteps
	}
	x := Axis{Label: cmp.Or(t.Order, "step"), Whole: t.Order == "", Dates: t.Dates, Min: t.Times[from], Max: t.Times[to-1]}
	return Panel{Title: title, Wide: true, X: x}, from, to
}

// band draws the data of one series over what was predicted of each step from those before.
func (c *course) band(ctx context.Context, series int) (Panel, error) {
	p, from, to := timePanel(c.Timeline, series, fmt.Sprintf("%s, with its one-step median and %g%% band", label(c.outcome), 100*bandLevel))
	p.Y = Axis{Label: label(c.outcome), Whole: c.outcome.Discrete()}
	if levels := c.outcome.Levels(); levels != nil {
		p.Y.Names, p.Y.Min, p.Y.Max = append([]string{""}, levels...), 0.5, float64(len(levels))+0.5 // the values begin at 1
	}
	band, median := Series{Mark: Band, Colour: 1}, Series{Mark: Trace, Colour: 1}
	var lower Series
	for row := from; row < to; row++ {
		if math.IsNaN(c.score[row]) {
			continue
		}
		if err := cmp.Or(ctx.Err(), c.fitted.MoveTo(c.Rows, row)); err != nil {
			return p, err
		}
		band.add(c.Times[row], c.fitted.Quantile((1+bandLevel)/2))
		lower.add(c.Times[row], c.fitted.Quantile((1-bandLevel)/2))
		median.add(c.Times[row], c.fitted.Quantile(0.5))
	}
	for i := range slices.Backward(lower.X) {
		band.add(lower.X[i], lower.Y[i])
	}
	p.Series = []Series{band, {Mark: Points, X: c.Times[from:to], Y: c.values[from:to]}, median}
	return p, nil
}

// states draws each hidden state's probability along one series.
func states(t *bind.Timeline, series int) Panel {
	p, from, to := timePanel(t, series, "the hidden state, given all the data")
	p.Y = Axis{Label: "probability", Min: -0.03, Max: 1.03}
	shown := t.States
	if len(shown) == 2 { // one is the other upside down
		shown, p.Y.Label = shown[1:], shown[1].Name
	} else {
		p.Y.Max += 0.08 * float64(len(shown)) // room for the legend
	}
	for j, state := range shown {
		s := Series{Mark: Trace, Colour: j + 2, X: t.Times[from:to], Y: state.Numbers[from:to]}
		if len(shown) > 1 {
			s.Name = state.Name
		}
		p.Series = append(p.Series, s)
	}
	return p
}

// autocorrelation draws that of the residuals, and of their squares, which shows a spread
// that the model does not follow. Pairs lie within one series.
func (c *course) autocorrelation() Panel {
	steps := 0
	for i, end := range c.Starts[1:] {
		steps = max(steps, end-c.Starts[i])
	}
	squares, n := make([]float64, len(c.score)), 0.0
	for row, z := range c.score {
		squares[row] = z * z
		if !math.IsNaN(z) {
			n++
		}
	}
	lags := max(1, min(mostLags, int(10*math.Log10(n)), steps/2))
	p := Panel{Title: "Autocorrelation of the residuals of " + label(c.outcome), X: Axis{Label: "lag", Whole: true, Max: float64(lags) + 1}}
	const normal975 = 1.96
	limit, reach := normal975/math.Sqrt(n), 0.0
	for _, y := range []float64{-limit, 0, limit} {
		p.Series = append(p.Series, Series{Mark: Guide, X: []float64{0, p.X.Max}, Y: []float64{y, y}})
	}
	for i, values := range [][]float64{c.score, squares} {
		s := Series{Name: []string{"residuals", "their squares"}[i], Mark: Points, Colour: i + 1}
		for lag, r := range correlations(values, c.Starts, lags) {
			s.add(float64(lag+1), r)
			reach = max(reach, math.Abs(r))
		}
		p.Series = append(p.Series, s)
	}
	reach = 1.5 * max(reach, limit) // which leaves room for the legend
	p.Y = Axis{Label: "correlation", Min: -reach, Max: reach}
	return p
}

// correlations returns the autocorrelation at each lag from 1. It skips NaN, and pairs that
// lie across one of starts.
func correlations(values []float64, starts []int, lags int) []float64 {
	mean := stat.Mean(slices.DeleteFunc(slices.Clone(values), math.IsNaN), nil)
	sums := make([]float64, lags+1)
	for i, end := range starts[1:] {
		for row := starts[i]; row < end; row++ {
			for lag := range min(len(sums), end-row) {
				if product := (values[row] - mean) * (values[row+lag] - mean); !math.IsNaN(product) {
					sums[lag] += product
				}
			}
		}
	}
	for lag := range slices.Backward(sums) {
		sums[lag] /= cmp.Or(sums[0], 1)
	}
	return sums[1:]
}
