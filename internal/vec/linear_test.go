package vec

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func columns(rng *rand.Rand, k, n int) [][]float64 {
	cols := make([][]float64, k)
	for j := range cols {
		cols[j] = integers(rng, n)
	}
	return cols
}

var rowCounts = []int{600, 0, 1, 3, 4, 7, 32, 37, 255, 256, 257}

func TestCombine(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(8, 8))
		for k := range 7 {
			for _, n := range rowCounts {
				cols, center, coef := columns(rng, k, n), integers(rng, k), integers(rng, k)
				got, whole := fenced(make([]float64, n))
				Combine(got, 3, cols, center, coef)
				for i := range got {
					want := 3.0
					for j := range cols {
						want += coef[j] * (cols[j][i] - center[j])
					}
					if got[i] != want {
						t.Fatalf("%d columns, row %d of %d: got %v, want %v", k, i, n, got[i], want)
					}
				}
				if !math.IsNaN(whole[fence+n]) {
					t.Fatalf("wrote past %d rows", n)
				}
			}
		}
	})
}

func TestGramAndProject(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(9, 9))
		var gram Gram
		for _, k := range []int{0, 1, 2, 3, 4, 5, 6, 7, 50, 12, 13, 21} {
			for _, n := range rowCounts {
				cols, center, w, r := columns(rng, k, n), integers(rng, k), integers(rng, n), integers(rng, n)
				h, g := integers(rng, k*k), integers(rng, k)
				wantH, wantG, hAlone, projected := slices.Clone(h), slices.Clone(g), slices.Clone(h), slices.Clone(g)
				for p := range k {
					for i := range n {
						x := cols[p][i] - center[p]
						wantG[p] += x * r[i]
						for q := p; q < k; q++ {
							wantH[p*k+q] += w[i] * x * (cols[q][i] - center[q])
						}
					}
				}
				Fill(gram.packed, math.NaN()) // what an earlier call left must not matter
				gram.Add(h, g, cols, center, w, r)
				gram.Add(hAlone, nil, cols, center, w, nil)
				Project(projected, cols, center, r)
				if !slices.Equal(slices.Concat(h, hAlone, g, projected), slices.Concat(wantH, wantH, wantG, wantG)) {
					t.Fatalf("%d columns of %d rows: wrong products", k, n)
				}
			}
		}
	})
}

func BenchmarkLinear(b *testing.B) {
	const n = 256
	rng := rand.New(rand.NewPCG(10, 10))
	for _, k := range []int{2, 6, 21, 200, 500} {
		cols, center, w := columns(rng, k, n), integers(rng, k), integers(rng, n)
		h, g, dst := make([]float64, k*k), make([]float64, k), make([]float64, n)
		var gram Gram
		benchBothWays(b, fmt.Sprint("Combine", k), n, func() { Combine(dst, 0, cols, center, center) })
		benchBothWays(b, fmt.Sprint("Gram", k), n, func() { gram.Add(h, g, cols, center, w, w) })
	}
}

func TestCross(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(9, 9))
		var m Gram
		for _, size := range [][2]int{{1, 7}, {10, 15}, {3, 6}, {4, 9}} {
			for _, n := range rowCounts {
				left, right, sums := columns(rng, size[0], n), columns(rng, size[1], n), columns(rng, size[0], size[1])
				want := make([][]float64, len(sums))
				for i := range want {
					want[i] = slices.Clone(sums[i])
					for j := range right {
						for row := range n {
							want[i][j] += left[i][row] * right[j][row]
						}
					}
				}
				if m.Cross(sums, left, right); !slices.EqualFunc(sums, want, slices.Equal) {
					t.Errorf("%v columns of %d rows: got %v, want %v", size, n, sums, want)
				}
			}
		}
	})
}
