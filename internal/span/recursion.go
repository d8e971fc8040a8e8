package span

import (
	"slices"

	"github.com/mle/mle/internal/expr"
)

// inRegisters is the most links of a recursion whose state fits in the processor's registers.
const inRegisters = 3

// A recursion is the linear map from b to c[t+1] = b[t] + A[t]·c[t], where c is 0 on the first
// row of a series. Entry n of A is in row cells[n].I and column cells[n].J.
type recursion struct {
	size        int
	cells       []expr.Derivative
	a           [][]float64
	first, last []float64

	state, before []float64
	zeros         []float64 // stand for the entries that A lacks
	spare         []float64 // stands for a column that b lacks
}

// forward replaces b, on the rows from lo on, by c. It takes several at once: column i·k + j is
// link i of the jth of k. State has each column's c on the first of those rows, and is moved past
// the last.
func (r *recursion) forward(b [][]float64, lo int, state []float64) {
	k, hi := len(b)/r.size, lo+len(b[0])
	switch first := r.first[lo:hi]; {
	case r.size == 1 && len(r.a) == 1:
		j := 0
		for ; j+4 <= k; j += 4 {
			forwardFourAtOnce(b[j:], r.a[0][lo:hi], first, state[j:])
		}
		for ; j < k; j++ {
			state[j] = forwardOne(b[j], r.a[0][lo:hi], first, state[j])
		}
	case r.size <= inRegisters:
		a := r.padded(lo, hi, false)
		for j := range k {
			columns, c := r.spareColumns(hi-lo), [inRegisters]float64{}
			for i := range r.size {
				columns[i], c[i] = b[i*k+j], state[i*k+j]
			}
			forwardThree(&columns, &a, first, &c)
			for i := range r.size {
				state[i*k+j] = c[i]
			}
		}
	default:
		for t, restart := range first {
			r.step(b, state, lo, t, restart != 0, false)
		}
	}
}

// fromRest is forward on all the rows.
func (r *recursion) fromRest(b [][]float64) { r.forward(b, 0, r.atRest(len(b))) }

func (r *recursion) atRest(columns int) []float64 {
	r.state = append(r.state[:0], make([]float64, columns)...)
	return r.state
}

// backward applies the transpose of forward, on all the rows.
func (r *recursion) backward(b [][]float64) {
	switch rows := len(r.last); {
	case r.size == 1 && len(r.a) == 1:
		backwardOne(b[0], r.a[0], r.last)
	case r.size <= inRegisters:
		a, columns := r.padded(0, rows, true), r.spareColumns(rows)
		copy(columns[:], b)
		backwardThree(&columns, &a, r.last)
	default:
		state := r.atRest(len(b))
		for t := rows - 1; t >= 0; t-- {
			r.step(b, state, 0, t, r.last[t] != 0, true)
		}
	}
}

// step swaps the state with row t of b, which begins at lo, and adds to it A times the old state.
func (r *recursion) step(b [][]float64, state []float64, lo, t int, restart, transposed bool) {
	if restart {
		clear(state)
	}
	k := len(b) / r.size
	r.before = append(r.before[:0], state...)
	for i, column := range b {
		column[t], state[i] = state[i], column[t]
	}
	for n, cell := range r.cells {
		to, from := cell.I, cell.J
		if transposed {
			to, from = from, to
		}
		a, sums := r.a[n][lo+t], state[to*k:][:k]
		for j, c := range r.before[from*k:][:k] {
			sums[j] += a * c
		}
	}
}

// A smallMatrix has a column of values for each entry.
type smallMatrix [inRegisters][inRegisters][]float64

// padded returns A, or its transpose, on the rows from lo up to hi.
func (r *recursion) padded(lo, hi int, transposed bool) (a smallMatrix) {
	if len(r.cells) < inRegisters*inRegisters {
		r.zeros = slices.Grow(r.zeros[:0], hi-lo)[:hi-lo]
		for i := range a {
			a[i] = [...][]float64{r.zeros, r.zeros, r.zeros}
		}
	}
	for n, cell := range r.cells {
		if transposed {
			a[cell.J][cell.I] = r.a[n][lo:hi]
		} else {
			a[cell.I][cell.J] = r.a[n][lo:hi]
		}
	}
	return a
}

func (r *recursion) spareColumns(rows int) [inRegisters][]float64 {
	if r.size < inRegisters {
		r.spare = append(r.spare[:0], make([]float64, rows)...)
	}
	return [...][]float64{r.spare, r.spare, r.spare}
}

func forwardOne(b, a, first []float64, c float64) float64 {
	a, first = a[:len(b)], first[:len(b)]
	for t, v := range b {
		if first[t] != 0 {
			c = 0
		}
		b[t], c = c, v+a[t]*c
	}
	return c
}

// forwardFourAtOnce is forwardOne on four columns. It takes about as long, since each
// row must wait for the one before.
func forwardFourAtOnce(b [][]float64, a, first, state []float64) {
	n := len(first)
	a, b0, b1, b2, b3 := a[:n], b[0][:n], b[1][:n], b[2][:n], b[3][:n]
	c0, c1, c2, c3 := state[0], state[1], state[2], state[3]
	for t, restart := range first {
		if restart != 0 {
			c0, c1, c2, c3 = 0, 0, 0, 0
		}
		b0[t], c0 = c0, b0[t]+a[t]*c0
		b1[t], c1 = c1, b1[t]+a[t]*c1
		b2[t], c2 = c2, b2[t]+a[t]*c2
		b3[t], c3 = c3, b3[t]+a[t]*c3
	}
	state[0], state[1], state[2], state[3] = c0, c1, c2, c3
}

func backwardOne(b, a, last []float64) {
	a, last, c := a[:len(b)], last[:len(b)], 0.0
	for t := len(b) - 1; t >= 0; t-- {
		if last[t] != 0 {
			c = 0
		}
		b[t], c = c, b[t]+a[t]*c
	}
}

func forwardThree(b *[inRegisters][]float64, a *smallMatrix, first []float64, state *[inRegisters]float64) {
	n := len(first)
	x, y, z := b[0][:n], b[1][:n], b[2][:n]
	a00, a01, a02, a10, a11, a12, a20, a21, a22 := a[0][0][:n], a[0][1][:n], a[0][2][:n], a[1][0][:n], a[1][1][:n], a[1][2][:n], a[2][0][:n], a[2][1][:n], a[2][2][:n]
	u, v, w := state[0], state[1], state[2]
	for t, restart := range first {
		if restart != 0 {
			u, v, w = 0, 0, 0
		}
		x[t], y[t], z[t], u, v, w = u, v, w,
			x[t]+a00[t]*u+(a01[t]*v+a02[t]*w), y[t]+a10[t]*u+(a11[t]*v+a12[t]*w), z[t]+a20[t]*u+(a21[t]*v+a22[t]*w)
	}
	*state = [...]float64{u, v, w}
}

func backwardThree(b *[inRegisters][]float64, a *smallMatrix, last []float64) {
	n := len(last)
	x, y, z := b[0][:n], b[1][:n], b[2][:n]
	a00, a01, a02, a10, a11, a12, a20, a21, a22 := a[0][0][:n], a[0][1][:n], a[0][2][:n], a[1][0][:n], a[1][1][:n], a[1][2][:n], a[2][0][:n], a[2][1][:n], a[2][2][:n]
	var u, v, w float64
	for t := n - 1; t >= 0; t-- {
		if last[t] != 0 {
			u, v, w = 0, 0, 0
		}
		x[t], y[t], z[t], u, v, w = u, v, w,
			x[t]+a00[t]*u+(a01[t]*v+a02[t]*w), y[t]+a10[t]*u+(a11[t]*v+a12[t]*w), z[t]+a20[t]*u+(a21[t]*v+a22[t]*w)
	}
}
