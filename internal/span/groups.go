package span

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/vec"
)

// groups sums over the rows that have one code. The codes run on from the first row's.
type groups struct {
	index  []int32
	totals []float64
	// ends has the row after each group, if they follow one another, or is empty.
	ends []int32
}

func (g *groups) set(codes []float64) {
	g.index = slices.Grow(g.index[:0], len(codes))[:len(codes)]
	g.ends = slices.Grow(g.ends[:0], len(codes))[:len(codes)]
	index, ends, first := g.index[:len(codes)], g.ends, codes[0]
	most, adjacent := int32(0), true
	for i, code := range codes {
		at := int32(code - first)
		if at < most {
			adjacent = false
		}
		index[i], ends[at], most = at, int32(i+1), max(most, at)
	}
	g.ends = g.ends[:most+1]
	if !adjacent {
		g.ends = g.ends[:0]
	}
	g.totals = slices.Grow(g.totals[:0], int(most)+1)[:most+1]
}

// sum replaces each value by its group's sum. The map is its own transpose.
func (g *groups) sum(values []float64) {
	if len(g.totals) == 1 {
		vec.Fill(values, vec.Sum(values))
		return
	}
	if len(g.ends) > 0 {
		from := int32(0)
		for _, to := range g.ends {
			group, sum := values[from:to], 0.0
			for _, v := range group {
				sum += v
			}
			for i := range group {
				group[i] = sum
			}
			from = to
		}
		return
	}
	clear(g.totals)
	values = values[:len(g.index)]
	for i, at := range g.index {
		g.totals[at] += values[i]
	}
	g.spread(values)
}

// sumEach is sum on several columns. It takes them four at a time, as the ends of short groups
// cost more than their rows.
func (g *groups) sumEach(columns [][]float64) {
	for ; len(columns) >= 4 && len(g.ends) > 1; columns = columns[4:] {
		n := len(columns[0])
		a, b, c, d, from := columns[0], columns[1][:n], columns[2][:n], columns[3][:n], int32(0)
		for _, to := range g.ends {
			var p, q, r, s float64
			for i := from; i < to; i++ {
				p, q, r, s = p+a[i], q+b[i], r+c[i], s+d[i]
			}
			for i := from; i < to; i++ {
				a[i], b[i], c[i], d[i] = p, q, r, s
			}
			from = to
		}
	}
	for _, column := range columns {
		g.sum(column)
	}
}

// greatest replaces each value by its group's greatest, or by 0 if that is not finite.
func (g *groups) greatest(values []float64) {
	from := int32(0)
	for _, to := range g.ends {
		group, most := values[from:to], math.Inf(-1)
		for _, v := range group {
			most = max(most, v)
		}
		if math.IsInf(most, 0) {
			most = 0
		}
		for i := range group {
			group[i] = most
		}
		from = to
	}
	if len(g.ends) > 0 {
		return
	}
	vec.Fill(g.totals, math.Inf(-1))
	totals, values := g.totals, values[:len(g.index)]
	for i, at := range g.index {
		totals[at] = max(totals[at], values[i])
	}
	for i, v := range g.totals {
		if math.IsInf(v, 0) {
			g.totals[i] = 0
		}
	}
	g.spread(values)
}

func (g *groups) spread(values []float64) {
	totals, values := g.totals, values[:len(g.index)]
	for i, at := range g.index {
		values[i] = totals[at]
	}
}
