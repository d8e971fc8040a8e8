package numeric

import (
	"math/rand/v2"
	"testing"

	"github.com/mle/mle/internal/reftest"
	"gonum.org/v1/gonum/stat/distuv"
)

// wantCells checks how often each count from 0 to 60 is drawn.
func wantCells(t *testing.T, name any, n int, draw func() float64, prob func(k float64) float64) {
	t.Helper()
	counts := map[float64]int{}
	for range n {
		counts[draw()]++
	}
	for k := 0.0; k <= 60; k++ {
		if p := prob(k); !reftest.Plausible(counts[k], n, p) {
			t.Errorf("%v: %v came %d times, want about %.3g", name, k, counts[k], p*float64(n))
		}
	}
}

func TestPoissonCells(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, mean := range []float64{1e-4, 9.99, 10, 10.5, 35} {
		wantCells(t, mean, 500_000, func() float64 { return Poisson(mean, rng) }, distuv.Poisson{Lambda: mean}.Prob)
	}
}

// The cases visit each of the methods.
func TestBinomialCells(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, d := range []distuv.Binomial{{N: 12, P: 0.5}, {N: 25, P: 0.039}, {N: 25, P: 0.3}, {N: 30, P: 0.9}, {N: 1e6, P: 5e-7}, {N: 1e8, P: 8e-8}, {N: 2e9, P: 5e-9}} {
		wantCells(t, d, 400_000, func() float64 { return Binomial(d.N, d.P, rng) }, d.Prob)
	}
}
