package metric

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mle/mle/internal/calculus"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// The sizes take in eigenvectors, Cholesky's method, and products of several panels.
// Every reference comes from gonum's own products and inverses.
var sizes = []int{1, 3, 12, 70}

func random(rng *rand.Rand, rows, columns int) *mat.Dense {
	m := mat.NewDense(rows, columns, nil)
	m.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, m)
	return m
}

func product(factors ...mat.Matrix) *mat.Dense {
	var m mat.Dense
	m.Product(factors...)
	return &m
}

func inverse(t *testing.T, a mat.Matrix) *mat.Dense {
	var m mat.Dense
	if err := m.Inverse(a); err != nil {
		t.Fatal(err)
	}
	return &m
}

func symmetric(m *mat.Dense) *mat.SymDense {
	k, _ := m.Dims()
	return mat.NewSymDense(k, mat.DenseCopyOf(m).RawMatrix().Data)
}

// matrix returns the matrix of a linear map from k coordinates to rows.
func matrix(rows, k int, apply func(dst, v []float64)) *mat.Dense {
	m, column := mat.NewDense(rows, k, nil), make([]float64, rows)
	for i := range k {
		apply(column, calculus.Identity(k).RawRowView(i))
		m.SetCol(i, column)
	}
	return m
}

func same(t *testing.T, what string, got, want mat.Matrix) {
	t.Helper()
	var difference mat.Dense
	difference.Sub(got, want)
	if rel := mat.Norm(&difference, 2) / mat.Norm(want, 2); !(rel < 1e-10) {
		k, _ := want.Dims()
		t.Errorf("%s of size %d has the relative error %.1e", what, k, rel)
	}
}

// basisOf returns B, after checking that every method of m agrees with it.
func basisOf(t *testing.T, m Metric, k int) *mat.Dense {
	t.Helper()
	b := matrix(k, k, m.Apply)
	dual := inverse(t, b)
	same(t, "Solve", matrix(k, k, m.Solve), dual)
	same(t, "ApplyT", matrix(k, k, m.ApplyT), b.T())
	same(t, "SolveT", matrix(k, k, m.SolveT), dual.T())
	rows, stretch := mat.NewDense(k, k, nil), 0.0
	for c := range k {
		m.Row(rows.RawRowView(c), c)
		want := mat.Norm(dual.ColView(c), 2)
		if got := m.Sharpness(c); !(math.Abs(got/want-1) < 1e-10) {
			t.Errorf("sharpness %d of %d is %v, want %v", c, k, got, want)
		}
		stretch = max(stretch, want*mat.Norm(b.RowView(c), math.Inf(1)))
	}
	same(t, "Row", rows, b)
	if got := m.Stretch(); !(math.Abs(got/stretch-1) < 1e-10) {
		t.Errorf("the stretch of size %d is %v, want %v", k, got, stretch)
	}
	return b
}

// whitened returns a random Hessian, and the metric that one whitening makes of it.
func whitened(k int) (*mat.Dense, Metric) {
	rng := rand.New(rand.NewPCG(1, uint64(k)))
	x, units := random(rng, 2*k+1, k), make([]float64, k)
	for c := range units {
		units[c] = math.Exp(rng.NormFloat64())
	}
	h, first := product(x.T(), x), mat.NewDiagDense(k, units)
	axes := Dense{symmetric(product(first, h, first))}.Decompose(nil, Diagonal(units), nil)
	lengths := make([]float64, k)
	for i, c := range axes.Curvatures() {
		lengths[i] = 1 / math.Sqrt(c)
	}
	return h, axes.Whiten(nil, lengths)
}

func TestAWhitenedBasisIsARootOfTheInverse(t *testing.T) {
	for _, k := range sizes {
		h, m := whitened(k)
		b := basisOf(t, m, k)
		same(t, "BBᵀ", product(b, b.T()), inverse(t, h))
		factors := slices.Repeat([]float64{-3}, k)
		factors[0] = 0.5
		same(t, "Scale", basisOf(t, m.Scale(factors), k), product(b, mat.NewDiagDense(k, factors)))
		same(t, "the original", basisOf(t, m, k), b)
	}
}

func TestHoldGivesTheConditionalCovariance(t *testing.T) {
	for _, k := range sizes[1:] {
		h, m := whitened(k)
		var rest []int
		for c := 1; c < k-1; c++ {
			rest = append(rest, c)
		}
		var block mat.SymDense
		block.SubsetSym(symmetric(h), rest)
		b := basisOf(t, m.Hold([]int{0, k - 1}), k-2)
		same(t, "BBᵀ", product(b, b.T()), inverse(t, &block))
	}
}

func TestAlignGivesEachCoordinateItsOwnDirection(t *testing.T) {
	for _, k := range sizes[1:] {
		h, m := whitened(k)
		coords := []int{k - 1, 1}
		b := basisOf(t, m.Align(coords), k)
		for i, c := range coords {
			for n, du := range b.RawRowView(c) {
				if (du != 0) != (n == i) {
					t.Errorf("direction %d of %d moves coordinate %d by %v", n, k, c, du)
				}
			}
		}
		// Only the two aligned directions may fail to be conjugate to each other.
		got := product(b.T(), h, b)
		got.Set(0, 1, 0)
		got.Set(1, 0, 0)
		same(t, "BᵀHB", got, calculus.Identity(k))
	}
}

func TestAxesOfASaddleAreItsEigenvectors(t *testing.T) {
	for _, k := range sizes {
		var qr mat.QR
		var q mat.Dense
		qr.Factorize(random(rand.New(rand.NewPCG(2, 2)), k, k))
		qr.QTo(&q)
		values := make([]float64, k)
		for i := range values {
			values[i] = float64(i) - 0.5
		}
		h := Dense{symmetric(product(&q, mat.NewDiagDense(k, values), q.T()))}
		_, m := whitened(k)
		var axes Axes
		for skipped := range min(k, 2) { // the whole space, then all but the weakest axis
			var tangent *mat.Dense
			if skipped > 0 {
				tangent = mat.DenseCopyOf(q.Slice(0, k, 1, k).T())
			}
			axes = h.Decompose(axes, m, tangent)
			r := k - skipped
			z, diagonal := matrix(k, r, axes.Combine), mat.NewDiagDense(r, axes.Curvatures())
			same(t, "ZᵀHZ", product(z.T(), h, z), diagonal)
			same(t, "Project", matrix(r, k, axes.Project), z.T())
			same(t, "Step", mat.NewVecDense(k, axes.Step(r-1)), product(basisOf(t, m, k), z.ColView(r-1)))
			if skipped == 0 || r < leastFactored {
				same(t, "the eigenvalues", diagonal, mat.NewDiagDense(r, values[skipped:]))
			}
			if got, want := h.Along(mat.Col(nil, 0, z)), axes.Curvatures()[0]; !(math.Abs(got/want-1) < 1e-10) {
				t.Errorf("the curvature along the first axis of %d is %v, want %v", r, got, want)
			}
		}
	}
}

func TestDriftIsTheRelativeChangeInAnyBasis(t *testing.T) {
	for _, k := range sizes {
		h, earlier := whitened(k)
		for _, m := range []Metric{earlier, earlier.Align([]int{k - 1})} {
			b := basisOf(t, m, k)
			now := symmetric(product(b.T(), h, b))
			now.ScaleSym(1.25, now)
			axes, ones := Dense{now}.Decompose(nil, m, nil), slices.Repeat([]float64{1}, k)
			if got := axes.Drift(earlier, ones, make([]float64, k)); !(math.Abs(got/0.2-1) < 1e-10) {
				t.Errorf("the drift of size %d is %v, want 0.25/1.25", k, got)
			}
			if got := axes.Drift(earlier, ones, slices.Repeat([]float64{2}, k)); got != 0 {
				t.Errorf("axes below their floors drift by %v", got)
			}
		}
	}
}

func TestSecant(t *testing.T) {
	s := []float64{1, 2, -1}
	var got mat.VecDense
	got.MulVec(Secant(s, []float64{3, 1, 0}).(Dense), mat.NewVecDense(3, s))
	same(t, "Hs", &got, mat.NewVecDense(3, []float64{3, 1, 0}))
	if got, want := Secant(s, []float64{-3, 1, 0}).Along(s), leastSecant*floats.Dot(s, s); !(math.Abs(got/want-1) < 1e-12) {
		t.Errorf("a step that curves down has the curvature %v, want %v", got, want)
	}
}
