package metric

import (
	"math"
	"sync"

	"github.com/mle/mle/internal/calculus"
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"
)

const (
	// From leastFactored coordinates on, a Hessian whose condition number is below
	// plainBowl is factored, at a twentieth of the cost of its eigenvectors.
	leastFactored = 12
	plainBowl     = 1e6
	leastSecant   = 0.1 // of a step's curvature survives an update, which keeps it positive
	eigenWork     = 34  // numbers for each row let LAPACK work in blocks
)

// Dense is a Curvature that is stored whole.
type Dense struct{ *mat.SymDense }

// Secant returns the BFGS update of the identity, with Powell's damping, for a
// step s that changed the gradient by y. It overwrites y.
func Secant(s, y []float64) Curvature {
	h := mat.NewSymDense(len(s), calculus.Identity(len(s)).RawMatrix().Data)
	ss, sy := floats.Dot(s, s), floats.Dot(s, y)
	if !(ss > 0) || !calculus.Finite(y) {
		return Dense{h}
	}
	if sy < leastSecant*ss {
		share := (1 - leastSecant) * ss / (ss - sy)
		floats.Scale(share, y)
		floats.AddScaled(y, 1-share, s)
		sy = leastSecant * ss
	}
	calculus.AddOuter(h, -1/ss, s)
	calculus.AddOuter(h, 1/sy, y)
	return Dense{h}
}

// Along returns zᵀHz.
func (h Dense) Along(z []float64) float64 {
	raw, sum := h.RawSymmetric(), 0.0
	for i, v := range z {
		row := raw.Data[i*raw.Stride:][i:len(z)]
		sum += v * (v*row[0] + 2*floats.Dot(row[1:], z[i+1:]))
	}
	return sum
}

// Plus returns the sum, in the storage of other.
func (h Dense) Plus(other *mat.SymDense) Curvature {
	other.AddSym(other, h.SymDense)
	return Dense{other}
}

// axes are the Axes of a dense metric.
type axes struct {
	of          *dense
	rows, steps mat.Dense // the axes as z and as du
	inverse     mat.Dense // of rows, or empty if they are orthogonal
	curvatures  []float64
}

// A scratch holds what one call needs and none keeps.
type scratch struct {
	square mat.Dense
	sym    mat.SymDense
	chol   mat.Cholesky
	work   []float64
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// Decompose returns the axes of h in m, which must be dense too.
func (h Dense) Decompose(reuse Axes, m Metric, tangent *mat.Dense) Axes {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	a, ok := reuse.(*axes)
	if !ok {
		a = new(axes)
	}
	hess := h.SymDense
	if tangent != nil {
		hess = calculus.Congruent(&s.sym, tangent, hess)
	}
	a.of, a.curvatures = m.(*dense), calculus.Zeros(a.curvatures, hess.SymmetricDim())
	if len(a.curvatures) < leastFactored || !a.factor(hess, s) {
		a.eigenvectors(hess, s)
	}
	if tangent != nil {
		a.rows = *calculus.Product(&a.rows, tangent)
	}
	calculus.Multiply(&a.steps, &a.rows, &a.of.basis)
	return a
}

func (a *axes) eigenvectors(hess *mat.SymDense, s *scratch) {
	r := len(a.curvatures)
	calculus.Resize(&s.square, r, r).Copy(hess)
	s.work = calculus.Zeros(s.work, eigenWork*r)
	sym := blas64.Symmetric{Uplo: blas.Upper, N: r, Stride: r, Data: s.square.RawMatrix().Data}
	if !lapack64.Syev(lapack.EVCompute, sym, a.curvatures, s.work, len(s.work)) || !calculus.Finite(a.curvatures) {
		clear(a.curvatures)
		s.square.Copy(calculus.Identity(r))
	}
	calculus.Transpose(&a.rows, &s.square)
	a.inverse.Reset()
}

// factor finds the axes by Cholesky's method, if hess is so plainly a bowl that
// eigenvectors would tell no more. They are triangular, and so is a basis made
// only of such axes, which saves five sixths of each product.
func (a *axes) factor(hess *mat.SymDense, s *scratch) bool {
	if !s.chol.Factorize(hess) || !(s.chol.Cond() < plainBowl) {
		return false
	}
	r := len(a.curvatures)
	calculus.Resize(&s.square, r, r).Copy(s.chol.RawU())
	calculus.Transpose(&a.inverse, &s.square)
	lapack64.Trtri(upper(r, s.square.RawMatrix().Data)) // the diagonal is positive
	calculus.Transpose(&a.rows, &s.square)
	s.work = calculus.Zeros(s.work, r)
	for i := range r {
		length := calculus.Length(a.rows.RawRowView(i))
		floats.Scale(1/length, a.rows.RawRowView(i))
		a.curvatures[i], s.work[i] = 1/(length*length), length
	}
	for i := range r {
		floats.Mul(a.inverse.RawRowView(i), s.work)
	}
	return true
}

func (a *axes) Curvatures() []float64        { return a.curvatures }
func (a *axes) Combine(z, weights []float64) { calculus.SumRows(z, &a.rows, weights) }
func (a *axes) Project(weights, z []float64) { calculus.DotRows(weights, &a.rows, z) }
func (a *axes) Step(i int) []float64         { return a.steps.RawRowView(i) }

func (a *axes) Restate(dst, src *calculus.Jet, order calculus.Order) {
	dst.Project(src, &a.rows, order)
}

func (a *axes) Drift(earlier Metric, diagonal, floors []float64) float64 {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	rows := &a.rows
	if earlier != Metric(a.of) {
		rows = calculus.Multiply(&s.square, &a.steps, &earlier.(*dense).dual)
	}
	s.sym.Reset()
	s.sym.ReuseAsSym(len(diagonal))
	for i, c := range diagonal {
		s.sym.SetSym(i, i, c)
	}
	change, drift := calculus.Congruent(&s.sym, rows, &s.sym), 0.0
	for i, ci := range a.curvatures {
		change.SetSym(i, i, change.At(i, i)-ci)
		for j, cj := range a.curvatures[:i+1] {
			if ci > floors[i] && cj > floors[j] {
				drift = max(drift, math.Abs(change.At(i, j))/math.Sqrt(ci*cj))
			}
		}
	}
	return drift
}

func (a *axes) Whiten(reuse Metric, lengths []float64) Metric {
	m, ok := reuse.(*dense)
	if !ok {
		m = new(dense)
	}
	inverse := &a.inverse
	if inverse.IsEmpty() { // the basis lends its storage until it is written
		inverse = calculus.Transpose(&m.basis, &a.rows)
	}
	calculus.Multiply(&m.dual, &a.of.dual, inverse)
	calculus.Resize(&m.basis, len(lengths), len(lengths)).Copy(&a.steps)
	return m.finish(lengths)
}
