package calculus

import (
	"math"
	"slices"
	"sync"

	"github.com/mle/mle/internal/vec"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	leastVector = 16    // columns; below that, plain loops beat a kernel
	panel       = 64    // columns of a matrix with thousands of rows stay in the second cache
	safeSquare  = 1e280 // a sum of squares within this factor of 1 has lost nothing to range
)

// Zeros returns n zeros, in the storage of s if it is large enough.
func Zeros(s []float64, n int) []float64 {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}

// Resize makes m a matrix of zeros, in its own storage if it can, and returns it.
func Resize(m *mat.Dense, rows, columns int) *mat.Dense {
	m.Reset()
	m.ReuseAs(rows, columns)
	return m
}

// Identity returns the n×n identity matrix.
func Identity(n int) *mat.Dense {
	m := mat.NewDense(n, n, nil)
	for i := range n {
		m.Set(i, i, 1)
	}
	return m
}

// Product returns a·b in new storage.
func Product(a, b *mat.Dense) *mat.Dense { return Multiply(new(mat.Dense), a, b) }

// Multiply stores a·b in dst and returns it. It is faster than mat both for two
// parameters and for hundreds, and passes over the zeros outside a band or a triangle.
func Multiply(dst, a, b *mat.Dense) *mat.Dense { return multiply(dst, a, b, false) }

// multiply is Multiply, which with upper may leave out what is below the diagonal.
func multiply(dst, a, b *mat.Dense, upper bool) *mat.Dense {
	x, y := a.RawMatrix(), b.RawMatrix()
	Resize(dst, x.Rows, y.Cols)
	if y.Cols < leastVector {
		for i := range x.Rows {
			SumRows(dst.RawRowView(i), b, a.RawRowView(i))
		}
		return dst
	}
	rows, origin, spans := make([][]float64, y.Rows), make([]float64, y.Rows), make([][2]int, x.Rows)
	for i := range spans {
		spans[i][0], spans[i][1] = span(a.RawRowView(i), nonzero)
	}
	for from := 0; from < y.Cols; from += panel {
		to := min(from+panel, y.Cols)
		for n := range rows {
			rows[n] = b.RawRowView(n)[from:to]
		}
		top, bottom := span(rows, func(row []float64) bool { return slices.ContainsFunc(row, nonzero) })
		for i, s := range spans {
			if lo, hi := max(s[0], top), min(s[1], bottom); lo < hi && (!upper || i < to) {
				vec.Combine(dst.RawRowView(i)[from:to], 0, rows[lo:hi], origin, a.RawRowView(i)[lo:])
			}
		}
	}
	return dst
}

func nonzero(v float64) bool { return v != 0 }

// span returns the least range of s that holds every element that counts.
func span[T any](s []T, counts func(T) bool) (lo, hi int) {
	hi = len(s)
	for hi > 0 && !counts(s[hi-1]) {
		hi--
	}
	return max(0, slices.IndexFunc(s[:hi], counts)), hi
}

// SumRows stores aᵀ·weights in dst. A weight of 0 costs nothing.
func SumRows(dst []float64, a *mat.Dense, weights []float64) {
	clear(dst)
	x := a.RawMatrix()
	for i, w := range weights {
		if w != 0 {
			floats.AddScaled(dst, w, x.Data[i*x.Stride:][:x.Cols])
		}
	}
}

// DotRows stores a·v in dst.
func DotRows(dst []float64, a *mat.Dense, v []float64) {
	for i := range dst {
		dst[i] = floats.Dot(a.RawRowView(i), v)
	}
}

// AddOuter adds weight·vvᵀ to h.
func AddOuter(h *mat.SymDense, weight float64, v []float64) {
	blas64.Syr(weight, blas64.Vector{N: len(v), Inc: 1, Data: v}, h.RawSymmetric())
}

// Transposed returns aᵀ in new storage.
func Transposed(a *mat.Dense) *mat.Dense { return Transpose(new(mat.Dense), a) }

// Transpose stores aᵀ in dst and returns it.
func Transpose(dst, a *mat.Dense) *mat.Dense {
	rows, columns := a.Dims()
	data := Resize(dst, columns, rows).RawMatrix().Data
	for i := range rows {
		for j, v := range a.RawRowView(i) {
			data[j*rows+i] = v
		}
	}
	return dst
}

var temporaries = sync.Pool{New: func() any { return new([2]mat.Dense) }}

// Congruent stores t·h·tᵀ in dst, which may be h, and returns it.
func Congruent(dst *mat.SymDense, t *mat.Dense, h *mat.SymDense) *mat.SymDense {
	pair := temporaries.Get().(*[2]mat.Dense)
	defer temporaries.Put(pair)
	a, b := &pair[0], &pair[1]
	r, k := t.Dims()
	Resize(a, k, k).Copy(h)
	Multiply(b, t, a)
	multiply(b, t, Transpose(a, b), true)
	dst.Reset()
	dst.ReuseAsSym(r)
	copy(dst.RawSymmetric().Data, b.RawMatrix().Data)
	return dst
}

// Length returns the Euclidean norm of x, without scaling unless that is needed.
func Length(x []float64) float64 {
	sum := 0.0
	for _, v := range x {
		sum += v * v
	}
	if sum > 1/safeSquare && sum < safeSquare {
		return math.Sqrt(sum)
	}
	return floats.Norm(x, 2)
}
