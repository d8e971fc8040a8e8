package span

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/expr"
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
	most, adjacent := int32(0), true
	for i, code := range codes {
		at := int32(code - codes[0])
		adjacent = adjacent && at >= most
		g.index[i], g.ends[at], most = at, int32(i+1), max(most, at)
	}
	if g.ends = g.ends[:most+1]; !adjacent {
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

// greatest replaces each value by its group's greatest, or by 0 if that is not finite.
func (g *groups) greatest(values []float64) {
	vec.Fill(g.totals, math.Inf(-1))
	for i, at := range g.index {
		g.totals[at] = max(g.totals[at], values[i])
	}
	for i, v := range g.totals {
		if math.IsInf(v, 0) {
			g.totals[i] = 0
		}
	}
	g.spread(values)
}

func (g *groups) spread(values []float64) {
	for i, at := range g.index {
		values[i] = g.totals[at]
	}
}

// A recursion is the linear map from b to c[t+1] = b[t] + A[t]·c[t], where c is 0 on the first
// row of a series. Entry n of A is in row cells[n].I and column cells[n].J.
type recursion struct {
	cells       []expr.Derivative
	a           [][]float64
	first, last []float64
	state       []float64
}

// forward replaces each column of b by that of c.
func (r *recursion) forward(b [][]float64) {
	if len(b) == 1 && len(r.a) == 1 {
		values, a, first, c := b[0], r.a[0][:len(b[0])], r.first[:len(b[0])], 0.0
		for t, v := range values {
			if first[t] != 0 {
				c = 0
			}
			values[t], c = c, v+a[t]*c
		}
		return
	}
	if len(b) == 3 && len(r.a) == 9 {
		r.forwardThree(b)
		return
	}
	for t := range r.first {
		r.step(b, t, r.first[t] != 0, false)
	}
}

// forwardThree keeps the state of the commonest large recursion in registers.
func (r *recursion) forwardThree(b [][]float64) {
	var a [3][3][]float64
	n := len(r.first)
	for i, cell := range r.cells {
		a[cell.I][cell.J] = r.a[i][:n]
	}
	x, y, z := b[0][:n], b[1][:n], b[2][:n]
	a00, a01, a02, a10, a11, a12, a20, a21, a22 := a[0][0][:n], a[0][1][:n], a[0][2][:n], a[1][0][:n], a[1][1][:n], a[1][2][:n], a[2][0][:n], a[2][1][:n], a[2][2][:n]
	var u, v, w float64
	for t, first := range r.first {
		if first != 0 {
			u, v, w = 0, 0, 0
		}
		x[t], y[t], z[t], u, v, w = u, v, w,
			x[t]+a00[t]*u+(a01[t]*v+a02[t]*w), y[t]+a10[t]*u+(a11[t]*v+a12[t]*w), z[t]+a20[t]*u+(a21[t]*v+a22[t]*w)
	}
}

// backward applies the transpose of forward.
func (r *recursion) backward(b [][]float64) {
	if len(b) == 1 && len(r.a) == 1 {
		values, a, last, c := b[0], r.a[0][:len(b[0])], r.last[:len(b[0])], 0.0
		for t := len(values) - 1; t >= 0; t-- {
			if last[t] != 0 {
				c = 0
			}
			values[t], c = c, values[t]+a[t]*c
		}
		return
	}
	for t := len(r.last) - 1; t >= 0; t-- {
		r.step(b, t, r.last[t] != 0, true)
	}
}

// step swaps the state with row t of b, and adds to it A times the old state.
func (r *recursion) step(b [][]float64, t int, restart, transposed bool) {
	if restart {
		r.state = append(r.state[:0], make([]float64, len(b))...)
	}
	for i, column := range b {
		column[t], r.state[i] = r.state[i], column[t]
	}
	for n, cell := range r.cells {
		to, from := cell.I, cell.J
		if transposed {
			to, from = from, to
		}
		r.state[to] += r.a[n][t] * b[from][t]
	}
}
