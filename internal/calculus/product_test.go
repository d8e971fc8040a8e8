package calculus

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestProductsAgreeWithGonum(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	random := func(rows, columns int) *mat.Dense {
		m := mat.NewDense(rows+1, columns+3, nil)
		m.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, m)
		return m.Slice(1, rows+1, 2, columns+2).(*mat.Dense)
	}
	for _, size := range [][2]int{{1, 1}, {2, 5}, {15, 16}, {21, 21}, {70, 133}} {
		a, b := random(size[0], size[1]), random(size[1], size[0])
		var product, want mat.Dense
		if product.Mul(a, b); !mat.EqualApprox(Product(a, b), &product, 1e-12) {
			t.Errorf("the product of size %v differs", size)
		}
		var h mat.SymDense
		h.SymOuterK(1, b)
		if want.Mul(&product, product.T()); !mat.EqualApprox(Congruent(&h, a, &h), &want, 1e-10) {
			t.Errorf("the congruent matrix of size %v differs", size)
		}
	}
}

func TestLengthNeitherOverflowsNorUnderflows(t *testing.T) {
	for _, unit := range []float64{1e-300, 1, 1e300} {
		if got := Length([]float64{3 * unit, -4 * unit}); math.Abs(got/(5*unit)-1) > 1e-15 {
			t.Errorf("got %v, want %v", got, 5*unit)
		}
	}
}
