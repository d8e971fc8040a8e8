package expr

import (
	"math"

	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/vec"
)

// A kernel carries out one step of a program on a worker's block of rows.
type kernel func(w *worker, s *step)

func unary(f func(dst, a []float64)) kernel {
	return func(w *worker, s *step) { f(w.reg[s.dst], w.reg[s.in[0]]) }
}

func binary(f func(dst, a, b []float64)) kernel {
	return func(w *worker, s *step) { f(w.reg[s.dst], w.reg[s.in[0]], w.reg[s.in[1]]) }
}

func ternary(f func(dst, a, b, c []float64)) kernel {
	return func(w *worker, s *step) { f(w.reg[s.dst], w.reg[s.in[0]], w.reg[s.in[1]], w.reg[s.in[2]]) }
}

func withScalar(f func(dst, a []float64, s float64)) kernel {
	return func(w *worker, s *step) { f(w.reg[s.dst], w.reg[s.in[0]], w.slots[s.s]) }
}

func scalarWith(f func(dst []float64, s float64, a []float64)) kernel {
	return func(w *worker, s *step) { f(w.reg[s.dst], w.slots[s.s], w.reg[s.in[0]]) }
}

// rowByRow is the kernel of an operation that has only a scalar form.
func rowByRow(o *operation) kernel {
	return func(w *worker, s *step) {
		var x [3]float64
		for i := range w.reg[s.dst] {
			for j, r := range s.in[:o.arity] {
				x[j] = w.reg[r][i]
			}
			w.reg[s.dst][i] = o.scalar(x[0], x[1], x[2])
		}
	}
}

func fill(w *worker, s *step)   { vec.Fill(w.reg[s.dst], w.slots[s.s]) }
func affine(w *worker, s *step) { vec.Affine(w.reg[s.dst], w.reg[s.in[0]], w.slots[s.s], w.slots[s.t]) }

func scaleAdd(w *worker, s *step) {
	vec.ScaleAdd(w.reg[s.dst], w.reg[s.in[0]], w.slots[s.s], w.reg[s.in[1]])
}

func mulAddScalar(w *worker, s *step) {
	vec.MulAddScalar(w.reg[s.dst], w.reg[s.in[0]], w.reg[s.in[1]], w.slots[s.s])
}

func mulScale(w *worker, s *step) {
	vec.MulScale(w.reg[s.dst], w.reg[s.in[0]], w.reg[s.in[1]], w.slots[s.s])
}

var (
	mulAdd    = ternary(vec.MulAdd)
	mulSub    = ternary(vec.MulSub)
	negMulAdd = ternary(vec.NegMulAdd)
)

// The kernels that give no register. For them, s.s is a place among the sums
// or the stored columns.

func sumRows(w *worker, s *step) { w.sums[s.s] += vec.Sum(w.reg[s.in[0]]) }
func dotRows(w *worker, s *step) { w.sums[s.s] += vec.Dot(w.reg[s.in[0]], w.reg[s.in[1]]) }
func store(w *worker, s *step)   { copy(w.stored[s.s][w.row:], w.reg[s.in[0]]) }

// sumLog and sumLog1p use their register as scratch space.
func sumLog(w *worker, s *step)   { w.sums[s.s] += vec.SumLog(w.reg[s.dst], w.reg[s.in[0]]) }
func sumLog1p(w *worker, s *step) { w.sums[s.s] += vec.SumLog1p(w.reg[s.dst], w.reg[s.in[0]]) }

func dot4(w *worker, s *step) {
	r, in := w.reg, &s.in
	vec.Dot4((*[4]float64)(w.sums[s.s:]), r[in[0]], r[in[1]], r[in[2]], r[in[3]], r[in[4]])
}

func timesKernel(dst, a, b []float64) {
	if !math.IsNaN(vec.Dot(a[:len(dst)], b)) {
		vec.Mul(dst, a, b)
		return
	}
	for i := range dst {
		dst[i] = times(a[i], b[i])
	}
}

func chain(a, b float64) float64 {
	if b == 0 {
		return 0
	}
	return times(a, b)
}

func chainKernel(dst, a, b []float64) {
	// Only a product of 0 with NaN or ±Inf needs more than a multiplication.
	if !math.IsNaN(vec.Dot(a[:len(dst)], b)) {
		vec.Mul(dst, a, b)
		return
	}
	for i := range dst {
		dst[i] = chain(a[i], b[i])
	}
}

func chainScalar(dst, a []float64, s float64) {
	if s != 0 && numeric.Finite(s) {
		vec.MulScalar(dst, a, s)
		return
	}
	for i := range dst {
		dst[i] = chain(a[i], s)
	}
}

// observe widens the worker's range s.s to hold the rows.
func observe(w *worker, s *step) {
	lo, hi, _ := vec.Range(w.reg[s.in[0]])
	r := &w.ranges[s.s]
	r[0], r[1] = min(r[0], lo), max(r[1], hi)
}

// The kernels on a predictor's centred columns X.

func (w *worker) columnsOf(d *design) (columns [][]float64, centres []float64) {
	w.list = w.list[:0]
	for _, r := range d.registers {
		w.list = append(w.list, w.reg[r])
	}
	return w.list, w.centres[d.first:][:len(w.list)]
}

func predict(w *worker, s *step) {
	columns, centres := w.columnsOf(s.by)
	coef := w.variables[s.by.first:][:len(columns)]
	vec.Combine(w.reg[s.dst], coef[0], columns[1:], centres[1:], coef[1:])
}

// project sums Xᵀr at s.s.
func project(w *worker, s *step) {
	columns, centres := w.columnsOf(s.by)
	vec.Project(w.sums[s.s:][:len(columns)], columns, centres, w.reg[s.in[0]])
}

// gram sums XᵀWX at s.s and Xᵀr at s.t.
func gram(w *worker, s *step) {
	columns, centres := w.columnsOf(s.by)
	k := len(columns)
	w.gram.Add(w.sums[s.s:][:k*k], w.sums[s.t:][:k], columns, centres, w.reg[s.in[0]], w.reg[s.in[1]])
}

// cross sums ZᵀWX at s.s, for the columns Z of a second predictor. Its
// register is scratch space.
func cross(w *worker, s *step) {
	columns, centres := w.columnsOf(s.by)
	scratch := w.reg[s.dst]
	for i, r := range s.with.registers {
		vec.AddScalar(scratch, w.reg[r], -w.centres[s.with.first+i])
		vec.Mul(scratch, scratch, w.reg[s.in[0]])
		vec.Project(w.sums[int(s.s)+i*len(columns):][:len(columns)], columns, centres, scratch)
	}
}
