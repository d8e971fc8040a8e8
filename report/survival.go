package report

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/mle/mle"
	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/predict"
	"github.com/mle/mle/model"
	"gonum.org/v1/gonum/mathext"
)

// hasLifetimes reports whether the values are positive amounts, of which some are only known to pass a limit.
func (r *regression) hasLifetimes() bool {
	support := bind.Support(r.outcome)
	lo, _ := support.Lower()
	hi, _ := support.Upper()
	open := func(o model.Observation) bool { return math.IsInf(o.High, 1) && numeric.Finite(o.Low) }
	if r.outcome.Discrete() || lo < 0 || numeric.Finite(hi) || !slices.ContainsFunc(r.seen, open) {
		return false
	}
	return slices.ContainsFunc(r.seen, model.Observation.Exact) || !binned(r.seen, newEmpirical(r.seen, r.rows.Weight).x)
}

// A probabilityPaper is a scale of probability on which a family's distribution function is straight in the log of time.
type probabilityPaper struct {
	name   string
	height func(p float64) float64
}

func paperFor(family string) probabilityPaper {
	switch family {
	case "lognormal":
		return probabilityPaper{"Lognormal", func(p float64) float64 { return mathext.NormalQuantile(max(0, min(1, p))) }}
	case "loglogistic":
		return probabilityPaper{"Log-logistic", func(p float64) float64 { return math.Log(p / (1 - p)) }}
	}
	return probabilityPaper{"Weibull", func(p float64) float64 { return math.Log(-math.Log1p(-p)) }}
}

// survivalBy returns the variable whose values get a survival curve each, or nil: the chief factor, if there is one.
func (r *regression) survivalBy() *bind.Variable {
	switch {
	case r.x == nil:
		return nil
	case !r.colourAsked && isFactor(r.x) && distinct(r.x, mostColours) != nil, r.colour == nil && r.x.Levels == nil:
		return r.x
	}
	return r.colour
}

// lifetimes returns each stratum's survival curve beside its Kaplan-Meier estimate, and the same as a probability plot.
func (r *regression) lifetimes(ctx context.Context) ([]Panel, error) {
	by := r.survivalBy()
	strata, err := r.strata(by)
	if err != nil {
		return nil, err
	}
	scale := paperFor(bind.FamilyName(r.outcome))
	survival := Panel{Title: "Survival", X: Axis{Label: label(r.outcome)}, Y: Axis{Label: "share surviving", Max: 1.03}}
	plot := Panel{Title: scale.name + " probability plot", X: Axis{Label: survival.X.Label, Log: true}, Y: Axis{Label: "share failed"}}
	var bands []Series
	var dots Series // of all strata
	name, alike := "Kaplan-Meier", true
	for _, s := range strata {
		seen := make([]model.Observation, len(s.rows))
		for i, row := range s.rows {
			seen[i] = r.seen[row]
		}
		e := newEmpirical(seen, func(i int) float64 { return r.rows.Weight(s.rows[i]) })
		times, f, err := r.fittedSurvival(ctx, s, e)
		if err != nil {
			return nil, err
		}
		if !e.steps {
			name = e.name
		}
		alike = alike && f.name == ""
		data, fit := e.survival(s.colour, times[0]), Series{Name: s.name, Colour: s.colour, X: times, Y: f.values}
		if by == nil {
			data.Name, data.Colour, fit.Name = e.name, 0, "fit"
		}
		own := e.onPaper(scale, data.Colour)
		dots.X, dots.Y = append(dots.X, own.X...), append(dots.Y, own.Y...)
		survival.Series, bands = append(survival.Series, data, fit), append(bands, band(s.colour, times, f.lower, f.upper))
		fit.Name, fit.Y = s.name, scale.heights(f.values)
		plot.Series = append(plot.Series, own, fit)
		plot.Series = slices.Insert(plot.Series, 0, band(s.colour, times, scale.heights(f.upper), scale.heights(f.lower)))
	}
	survival.Series = append(bands, survival.Series...)
	if by != nil {
		survival.Note = "The smooth fit is beside the " + name + " estimate. "
	}
	if !alike {
		survival.Note += "The fit is a mean over the rows."
	}
	if slices.ContainsFunc(bands, func(s Series) bool { return s.X != nil }) {
		survival.Title += fmt.Sprintf(", with %.6g%% band", 100*r.fit.Level)
	}
	plot.X, plot.Y = plot.X.around(dots.X), plot.Y.around(dots.Y)
	plot.Y.Ticks = scale.ticks(plot.Y)
	return []Panel{survival, plot}, nil
}

// fittedSurvival returns the mean of a stratum's fitted survival curves, from its first entry to its last time.
// It has a band if the rows are alike, and a name if they are not.
func (r *regression) fittedSurvival(ctx context.Context, s stratum, e *empirical) (times []float64, mean fitted, err error) {
	const mostAveraged, mostWithEffects, steps, early = 400, 30, 50, 1e-4
	rows := s.rows[:1]
	if slices.ContainsFunc(r.own, func(v *bind.Variable) bool {
		return slices.ContainsFunc(s.rows, func(row int) bool { return v.Values[row] != v.Values[s.rows[0]] })
	}) {
		mean.name, rows = "mean", thin(s.rows, mostAveraged)
	}
	if r.audience == mle.Population {
		rows = thin(rows, mostWithEffects)
	}
	given := r.at(rows)
	start := math.Inf(1)
	for _, row := range s.rows {
		start = min(start, max(0, r.seen[row].Entry))
	}
	for _, v := range r.variables {
		if v.Limit && v.Held <= start { // the estimate is for those who were alive at the stratum's first entry
			given[v] = slices.Repeat([]float64{start}, len(rows))
		}
	}
	// Both scales of time need points.
	last := max(e.last, math.Nextafter(start, math.Inf(1)))
	times = slices.Concat(Axis{Min: start, Max: last}.spaced(steps), Axis{Min: max(start, early*last), Max: last, Log: true}.spaced(steps))
	times = slices.Compact(slices.Sorted(slices.Values(times)))
	table, err := r.predict(ctx, r.table(len(rows), given), mle.PredictSettings{Survival: times, Bands: len(rows) == 1})
	if err != nil {
		return nil, mean, err
	}
	for _, t := range times {
		f, err := r.fittedIn(table, func(o *model.Outcome) string {
			return predict.TailName(o, len(r.fit.Outcomes()), "survival", t)
		})
		if err != nil {
			return nil, mean, err
		}
		var sum, total float64
		for i, row := range rows {
			sum, total = sum+r.rows.Weight(row)*f.values[i], total+r.rows.Weight(row)
		}
		mean.values, mean.lower, mean.upper = append(mean.values, sum/total), append(mean.lower, f.lower...), append(mean.upper, f.upper...)
	}
	return times, mean, nil
}

// survival returns 1 less the estimate, from a first time on.
func (e *empirical) survival(colour int, start float64) Series {
	s := Series{Mark: Points, Colour: colour}
	if e.steps {
		s.Mark = Trace
		s.add(start, 1)
	}
	for _, i := range ranks(len(e.x)) {
		if e.steps {
			s.add(e.x[i], s.Y[len(s.Y)-1])
		}
		s.add(e.x[i], 1-e.p[i])
	}
	if e.steps {
		s.add(e.last, 1-e.at(e.last))
	}
	return s
}

// onPaper returns a dot for each value of the estimate, at the middle of any step.
func (e *empirical) onPaper(scale probabilityPaper, colour int) Series {
	const unseen = 1e-6 // what Turnbull's iteration leaves of a probability of 0
	s := Series{Mark: Points, Colour: colour}
	for _, i := range ranks(len(e.x)) {
		p := e.plotted(i)
		if e.x[i] > 0 && (e.steps || unseen < p && p < 1-unseen) {
			s.add(e.x[i], scale.height(p))
		}
	}
	return s
}

// heights returns those of some shares that survive.
func (p probabilityPaper) heights(survivals []float64) (heights []float64) {
	for _, s := range survivals {
		heights = append(heights, p.height(1-s))
	}
	return heights
}

// ticks returns round percentages that stand apart on an axis.
func (p probabilityPaper) ticks(a Axis) (ticks []Tick) {
	const apart = 0.07 // of the axis
	for _, percent := range []float64{50, 10, 90, 1, 99, 0.1, 99.9, 0.01, 0.001, 0.0001, 20, 5, 2, 75, 30, 0.5, 0.2, 15, 40, 3} {
		y := p.height(percent / 100)
		if !slices.ContainsFunc(ticks, func(t Tick) bool { return math.Abs(a.place(t.At)-a.place(y)) < apart }) {
			ticks = append(ticks, Tick{y, strconv.FormatFloat(percent, 'f', -1, 64) + "%"})
		}
	}
	return ticks
}
