package starts

import (
	"math"
	"slices"
)

// Only the first mostColumns columns guide the mending of a start, and twice as many a draw.
const mostColumns = 4

// A Column is one column's quantiles, in order: places where a parameter might lie.
type Column []float64

// Columns returns the usable samples, richest first: a column with many distinct
// values is more often a response than one of flags.
func Columns(samples [][]float64) []Column {
	const rich = 3 // distinct values
	all := make([]Column, 0, len(samples))
	unusable := func(v float64) bool { return math.IsNaN(v - v) }
	for _, c := range samples {
		if slices.ContainsFunc(c, unusable) || !slices.IsSorted(c) {
			c = slices.DeleteFunc(slices.Clone(c), unusable)
			slices.Sort(c)
		}
		if len(c) > 0 {
			all = append(all, c)
		}
	}
	slices.SortStableFunc(all, func(a, b Column) int { return min(rich, b.distinct()) - min(rich, a.distinct()) })
	return all
}

func (c Column) distinct() int {
	n := min(1, len(c))
	for i := 1; i < len(c); i++ {
		if c[i] != c[i-1] {
			n++
		}
	}
	return n
}

// at returns the quantile q, interpolated so that it seldom equals a row.
func (c Column) at(q float64) float64 {
	t := q * float64(len(c)-1)
	i := min(int(t), max(len(c)-2, 0))
	return c[i] + (t-float64(i))*(c[min(i+1, len(c)-1)]-c[i])
}

// places returns so many quantiles, at even steps.
func (c Column) places(n int) []float64 {
	places := make([]float64, n)
	for i := range places {
		places[i] = c.at((float64(i) + 0.5) / float64(n))
	}
	return places
}

// middle is just beside the median, which may be a row.
func (c Column) middle() float64 { return c.at(0.507) }

// Spread is about a standard deviation, and positive.
func (c Column) Spread() float64 {
	const tail = 0.16 // lies past one standard deviation of a Normal
	for _, s := range []float64{(c.at(1-tail) - c.at(tail)) / 2, c[len(c)-1] - c[0], math.Abs(c[0])} {
		if s > 0 && s < math.Inf(1) {
			return s
		}
	}
	return 1
}

// Size is a typical magnitude, and positive.
func (c Column) Size() float64 { return max(math.Abs(c.middle()), c.Spread()) }

// offset reports whether the values lie far from 0, as years do.
func (c Column) offset() bool { return math.Abs(c.middle()) > decade*c.Spread() }

// outside returns places just beyond the ends, where a support might stop.
func (c Column) outside() (below, above float64) {
	lo, hi, margin := c[0], c[len(c)-1], c.Spread()/2
	below = lo - margin
	if lo > 0 && below <= 0 {
		below = lo / 2
	}
	return below, hi + margin
}

// forms returns the column as it is and, where it is positive, its logs and its
// reciprocals: a location, a log-location and a rate.
func (c Column) forms() (forms [3]Column) {
	positive := c[max(0, slices.IndexFunc(c, func(v float64) bool { return v > 0 })):]
	if c[0] < 0 || positive[0] <= 0 {
		return [3]Column{c}
	}
	logs, rates := make(Column, len(positive)), make(Column, len(positive))
	for i, v := range positive {
		logs[i], rates[len(rates)-1-i] = math.Log(v), 1/v
	}
	return [3]Column{c, logs, rates}
}

// holds reports whether v lies among the values of a column that varies.
func (c Column) holds(v float64) bool {
	return len(c) > 2 && c[1] < c[len(c)-2] && c[0] <= v && v <= c[len(c)-1] && c.distinct() > 2
}
