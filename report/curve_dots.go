package report

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/numeric"
)

// A reading is one row's value, or the mean of several rows, with the fitted centre at their
// own covariates and at the held ones.
type reading struct {
	x, y, own, held, weight float64
	censored                bool
}

// addData adds the dots of stratum i of n.
func (c *chart) addData(ctx context.Context, s stratum, i, n int) error {
	most := mostScattered
	if c.pooled && len(c.fit.Random) == 0 {
		most = mostPooled
	}
	var rows []int
	for _, k := range numeric.Spread(len(s.rows), max(mostScattered/10, most*len(s.rows)/c.rows.Len)) {
		rows = append(rows, s.rows[k])
	}
	given := c.at(rows)
	own, err := c.centres(ctx, c.table(len(rows), given), false)
	if err != nil {
		return err
	}
	held, err := c.centres(ctx, c.table(len(rows), c.given(s, given[c.x])), false)
	for k := range held {
		var readings []reading
		for j, row := range rows {
			if v := c.read(row, k); numeric.Finite(v.y) {
				v.own, v.held = own[k].values[j], held[k].values[j]
				readings = append(readings, v)
			}
		}
		if len(held) > 1 {
			s.colour, i, n = c.colourOf(held[k].name), k, len(held)
		}
		if c.pooled {
			readings = pool(readings, c.levels != nil)
		}
		c.addDots(readings, s.colour, i, n)
	}
	return err
}

// read returns what a row shows, of one category if it has those. A censored value is at its middle or its end.
func (c *chart) read(row, category int) reading {
	seen := c.seen[row]
	v := reading{x: c.x.Values[row], y: seen.Low/2 + seen.High/2, weight: c.rows.Weight(row), censored: !seen.Exact()}
	if math.IsInf(seen.High, 1) {
		v.y = seen.Low
	} else if math.IsInf(seen.Low, -1) {
		v.y = seen.High
	}
	switch {
	case c.trials != nil:
		v.y, v.weight = v.y/c.trials[row], v.weight*c.trials[row]
	case bind.Categories(c.outcome) == 0:
	case v.censored:
		v.y = math.NaN()
	case v.y == float64(category+1):
		v.y = 1
	default:
		v.y = 0
	}
	return v
}

// pool returns the weighted means of bins of about equal weight, or of each value of x.
func pool(readings []reading, eachValue bool) (bins []reading) {
	const fewest, most = 4, 20
	slices.SortStableFunc(readings, func(a, b reading) int { return cmp.Compare(a.x, b.x) })
	total, values := 0.0, 0
	for i, v := range readings {
		total += v.weight
		if i == 0 || v.x != readings[i-1].x {
			values++
		}
	}
	count := math.Round(max(fewest, min(most, math.Sqrt(total)/1.5)))
	eachValue = eachValue || float64(values) <= count
	var sum reading
	for i, v := range readings {
		// Running means keep a bin of one level exactly at it.
		sum.weight += v.weight
		share := v.weight / sum.weight
		sum.x, sum.y = sum.x+share*(v.x-sum.x), sum.y+share*(v.y-sum.y)
		sum.own, sum.held = sum.own+share*(v.own-sum.own), sum.held+share*(v.held-sum.held)
		total -= v.weight
		full := eachValue || sum.weight >= (total+sum.weight)/(count-float64(len(bins)))
		if i+1 == len(readings) || readings[i+1].x != v.x && full {
			bins, sum = append(bins, sum), reading{}
		}
	}
	return bins
}

// scale returns the range of the dots, in whose free coordinate they are moved.
func (c *chart) scale() constraint.Domain {
	if c.trials != nil || bind.Categories(c.outcome) > 0 {
		return constraint.Open(0, 1)
	}
	support := bind.Support(c.outcome)
	lo, _ := support.Lower()
	hi, _ := support.Upper()
	return constraint.Open(lo, hi)
}

// addDots moves each reading as far as the held covariates move its centre, as a partial residual does.
func (c *chart) addDots(readings []reading, colour, i, n int) {
	exact, censored, scale := Series{Mark: Points, Colour: colour}, Series{Mark: Rings, Colour: colour}, c.scale()
	for j, v := range readings {
		c.adjusted = c.adjusted || v.held != v.own
		if v.held != v.own && scale.Contains(v.y) {
			v.y = scale.Step(v.y, scale.ToFree(v.held)-scale.ToFree(v.own))
		}
		if c.levels != nil {
			middle, half := c.slot(v.x, i, n)
			_, jitter := math.Modf(0.5 + float64(j)*math.Phi)
			v.x = middle
			if !c.pooled {
				v.x += half * (2*jitter - 1)
			}
		}
		if v.censored {
			censored.add(v.x, v.y)
			c.censored = true
		} else {
			exact.add(v.x, v.y)
		}
	}
	c.dots = append(c.dots, censored, exact)
}
