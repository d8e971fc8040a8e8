package metric

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/calculus"
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"
)

// dense is a Metric that stores Bᵀ and its inverse whole.
type dense struct {
	basis, dual mat.Dense
	sharpness   []float64
	stretch     float64
}

// Diagonal returns the metric whose direction c moves coordinate c by units[c].
func Diagonal(units []float64) Metric {
	k := len(units)
	m := &dense{basis: *calculus.Identity(k), dual: *calculus.Identity(k)}
	return m.finish(units)
}

// finish multiplies the directions of a new metric by factors, unless that is
// nil, and works out its scales.
func (m *dense) finish(factors []float64) Metric {
	for i, factor := range factors {
		floats.Scale(factor, m.basis.RawRowView(i))
		floats.Div(m.dual.RawRowView(i), factors)
	}
	k, _ := m.basis.Dims()
	m.sharpness, m.stretch = calculus.Zeros(m.sharpness, k), 0
	for c := range k {
		m.sharpness[c] = calculus.Length(m.dual.RawRowView(c))
	}
	for i := range k {
		for c, du := range m.basis.RawRowView(i) {
			if s := math.Abs(du) * m.sharpness[c]; s > m.stretch {
				m.stretch = s
			}
		}
	}
	return m
}

func (m *dense) Apply(du, z []float64)        { calculus.SumRows(du, &m.basis, z) }
func (m *dense) Solve(z, du []float64)        { calculus.SumRows(z, &m.dual, du) }
func (m *dense) ApplyT(slope, grad []float64) { calculus.DotRows(slope, &m.basis, grad) }
func (m *dense) SolveT(grad, slope []float64) { calculus.DotRows(grad, &m.dual, slope) }
func (m *dense) Row(dst []float64, c int)     { mat.Col(dst, c, &m.basis) }
func (m *dense) Sharpness(c int) float64      { return m.sharpness[c] }
func (m *dense) Stretch() float64             { return m.stretch }

func (m *dense) clone() *dense {
	return &dense{basis: *mat.DenseCopyOf(&m.basis), dual: *mat.DenseCopyOf(&m.dual)}
}

func (m *dense) Scale(factors []float64) Metric { return m.clone().finish(factors) }

func (m *dense) Rotate(rows *mat.Dense) Axes {
	a := &axes{of: m, rows: *rows, curvatures: make([]float64, len(m.sharpness))}
	calculus.Multiply(&a.steps, rows, &m.basis)
	return a
}

// reflect returns the basis turned so that only its first directions move coords,
// and the triangle of how they do. A Householder reflection for each coordinate
// costs k², where a product would cost k³.
func (m *dense) reflect(coords []int) (*dense, blas64.Triangular) {
	k, n := len(m.sharpness), len(coords)
	moves, tau, work := mat.NewDense(k, n, nil), make([]float64, n), make([]float64, k)
	for i, c := range coords {
		m.Row(work, c)
		floats.Scale(1/calculus.Length(work), work)
		moves.SetCol(i, work)
	}
	turned, qr := m.clone(), moves.RawMatrix()
	lapack64.Geqrf(qr, tau, work, k)
	lapack64.Ormqr(blas.Left, blas.Trans, qr, tau, turned.basis.RawMatrix(), work, k)
	lapack64.Ormqr(blas.Right, blas.NoTrans, qr, tau, turned.dual.RawMatrix(), work, k)
	return turned, upper(n, qr.Data[:n*n])
}

func upper(n int, data []float64) blas64.Triangular {
	return blas64.Triangular{Uplo: blas.Upper, Diag: blas.NonUnit, N: n, Stride: n, Data: data}
}

// checked is finish, but nil if the metric has overflowed.
func (m *dense) checked(factors []float64) Metric {
	m.finish(factors)
	if !calculus.Finite(m.basis.RawMatrix().Data) || !calculus.Finite(m.sharpness) {
		return nil
	}
	return m
}

func (m *dense) Align(coords []int) Metric {
	turned, r := m.reflect(coords)
	k, n := len(m.sharpness), len(coords)
	inverse := upper(n, slices.Clone(r.Data))
	if !lapack64.Trtri(inverse) {
		return nil
	}
	first, duals := turned.basis.RawMatrix(), turned.dual.RawMatrix()
	first.Rows, duals.Cols = n, n
	blas64.Trmm(blas.Left, blas.NoTrans, 1, inverse, first)
	blas64.Trmm(blas.Right, blas.NoTrans, 1, r, duals)
	factors := slices.Repeat([]float64{1}, k)
	for i, c := range coords {
		factors[i] = 1 / calculus.Length(inverse.Data[i*n+i:(i+1)*n])
		// The other directions get an exact 0, since a rounding error would cross a bound.
		column := make([]float64, k)
		column[i] = turned.basis.At(i, c)
		turned.basis.SetCol(c, column)
	}
	return turned.checked(factors)
}

func (m *dense) Hold(coords []int) Metric {
	turned, _ := m.reflect(coords)
	n, k := len(coords), len(m.sharpness)-len(coords)
	rest := &dense{basis: *mat.NewDense(k, k, nil), dual: *mat.NewDense(k, k, nil)}
	column, kept := make([]float64, n+k), 0
	for c := range n + k {
		if !slices.Contains(coords, c) {
			turned.Row(column, c)
			rest.basis.SetCol(kept, column[n:])
			rest.dual.SetRow(kept, turned.dual.RawRowView(c)[n:])
			kept++
		}
	}
	return rest.checked(nil)
}
