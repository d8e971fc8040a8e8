package report

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/model"
	"gonum.org/v1/gonum/mathext"
)

const (
	mostScattered = 1000    // dots against the fitted centre
	mostDraws     = 100_000 // further residuals, for rows that stand for many
)

// residuals returns the Q-Q plot of quantile residuals (Dunn and Smyth, 1996), and
// their plot against the fitted centre or, if only that varies, the spread. That of a count or a censored value is drawn
// at random from the probabilities that it spans.
func residuals(ctx context.Context, o *model.Outcome, theta []float64, rows *model.Rows, seen []model.Observation, seed uint64) (qq, scatter Panel, err error) {
	d, err := o.AtRow(theta, rows, 0)
	if err != nil {
		return qq, scatter, err
	}
	// draws is how many residuals a row gets at random.
	draws := func(row int) int {
		switch {
		case seen[row].Exact() && !hasMass(o, seen[row].Low):
			return 0
		case rows.Sampling:
			return 1
		}
		return int(math.Ceil(rows.Weight(row) * min(1, mostDraws/rows.N)))
	}
	random := 0
	for row := range seen {
		random += draws(row)
	}
	// Evenly spaced shares in a random order, so that luck alone makes no outlier.
	rng := rand.New(rand.NewPCG(seed, 0))
	order := rng.Perm(random)

	type residual struct {
		z, weight float64
		censored  bool
	}
	all, total := make([]residual, 0, len(seen)), 0.0
	var dots, bySpread, ordered cloud
	place, against := placeOf(o, seen)
	for row, v := range seen {
		if err := cmp.Or(ctx.Err(), d.MoveTo(rows, row)); err != nil {
			return qq, scatter, err
		}
		censored, n := !v.Exact(), draws(row)
		if !censored && hasMass(o, v.Low) {
			v.Low = before(o, v.Low)
		}
		if n == 0 {
			all = append(all, residual{normalScore(d, v, 0.5), rows.Weight(row), censored})
		}
		for _, k := range order[:n] {
			share := (float64(k) + 0.5) / float64(random)
			all = append(all, residual{normalScore(d, v, share), rows.Weight(row) / float64(n), censored})
		}
		order = order[n:]
		total += rows.Weight(row)
		if rng.IntN(len(seen)) < mostScattered {
			dots.add(place(d), all[len(all)-1].z, censored)
			bySpread.add(d.Quantile(0.75)-d.Quantile(0.25), all[len(all)-1].z, censored)
		}
	}
	slices.SortFunc(all, func(a, b residual) int { return cmp.Compare(a.z, b.z) })
	below := make([]float64, len(all)+1)
	for i, r := range all {
		below[i+1] = below[i] + r.weight
	}
	for _, i := range ranks(len(all)) {
		ordered.add(mathext.NormalQuantile(min(1, (below[i]+all[i].weight/2)/total)), all[i].z, all[i].censored)
	}
	kind := "quantile residual"
	if random > 0 {
		kind = "randomised " + kind
	}
	ends := []float64{slices.Min(ordered.xs()), slices.Max(ordered.xs())}
	qq = Panel{Title: "Q-Q plot of " + label(o), X: Axis{Label: "normal quantile"}, Y: Axis{Label: kind},
		Series: ordered.over(Series{Mark: Guide, X: ends, Y: ends}, "censored, so drawn at random")}
	if !varies(dots.xs(), bySpread.xs()) && varies(bySpread.xs(), bySpread.xs()) {
		dots, against = bySpread, "fitted interquartile range of "
	}
	scatter = Panel{Title: "Residuals", X: Axis{Label: against + label(o)}.around(dots.xs()), Y: qq.Y}
	scatter.Series = dots.over(Series{Mark: Guide, X: []float64{scatter.X.Min, scatter.X.Max}, Y: []float64{0, 0}}, "") // a key here would pass for a row
	if len(seen) > mostScattered {
		scatter.Title += " of a random sample of the rows"
	}
	return qq, scatter, nil
}

// varies reports whether values differ by more than rounding, on the scale of some spreads.
func varies(values, spreads []float64) bool {
	const rounding = 1e-9
	return len(values) > 0 && slices.Max(values)-slices.Min(values) > rounding*slices.Max(spreads)
}

// hasMass reports whether an exact value has a probability, and not a density.
func hasMass(o *model.Outcome, x float64) bool { return o.Discrete() || bind.HasMass(o, x) }

// before returns the greatest value that may come before x.
func before(o *model.Outcome, x float64) float64 {
	if o.Discrete() {
		return x - 1
	}
	return math.Nextafter(x, math.Inf(-1))
}

// A cloud keeps the residuals of censored rows apart, since nobody saw those values.
type cloud struct{ exact, censored Series }

func (c *cloud) add(x, y float64, censored bool) {
	if censored {
		c.censored.add(x, y)
	} else {
		c.exact.add(x, y)
	}
}

func (c *cloud) xs() []float64 { return slices.Concat(c.exact.X, c.censored.X) }

// over returns the series that draw the cloud over a guide. A key, unless empty,
// names the censored rows in the legend.
func (c *cloud) over(guide Series, key string) []Series {
	series := []Series{guide}
	if c.censored.X != nil {
		series = append(series, Series{Name: key, Mark: Points, X: c.censored.X, Y: c.censored.Y})
	}
	if c.exact.X != nil {
		series = append(series, Series{Mark: Points, Colour: 1, X: c.exact.X, Y: c.exact.Y})
	}
	return series
}

// placeOf returns what residuals are drawn against, and its name. A cure model's median may
// be infinite, so its rows go by their survival to a middling time.
func placeOf(o *model.Outcome, seen []model.Observation) (func(*model.Distribution) float64, string) {
	if !bind.HasMass(o, math.Inf(1)) {
		return func(d *model.Distribution) float64 { return centre(o, d) }, "fitted centre of "
	}
	times := make([]float64, len(seen))
	for row, v := range seen {
		times[row] = v.Low
		if math.IsInf(v.Low, -1) {
			times[row] = v.High
		}
	}
	slices.Sort(times)
	middle := times[len(times)/2]
	return func(d *model.Distribution) float64 { return d.Survival(middle) }, fmt.Sprintf("fitted survival to %.3g of ", middle)
}

// centre returns the median or, for a count or a law with a point mass, whose median
// may hardly vary from row to row, the average of many quantiles.
func centre(o *model.Outcome, d *model.Distribution) (x float64) {
	n := 1.0
	if o.Discrete() {
		n = 50
	} else if len(bind.Masses(o)) > 0 {
		n = 10 // each of these is a root of a series
	}
	for i := 0.5; i < n; i++ {
		x += d.Quantile(i/n) / n
	}
	return x
}

// normalScore returns the normal quantile of the probability that lies the given share
// of the way through v. A probability of 0 counts as 1e-300, so that it stays in sight.
func normalScore(d *model.Distribution, v model.Observation, share float64) float64 {
	through := func(tail func(float64) float64) float64 {
		if v.Exact() {
			return tail(v.Low)
		}
		return (1-share)*tail(v.Low) + share*tail(v.High)
	}
	if u := through(d.CDF); u < 0.9 {
		return mathext.NormalQuantile(max(u, 1e-300))
	}
	return -mathext.NormalQuantile(min(1, max(through(d.Survival), 1e-300)))
}
