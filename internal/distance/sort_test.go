package distance

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSortByValue(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for name, draw := range map[string]func() float64{
		"both signs":   rng.NormFloat64,
		"far from 0":   func() float64 { return -1e9 + rng.NormFloat64() },
		"any exponent": func() float64 { return math.Ldexp(rng.NormFloat64(), rng.IntN(2200)-1100) },
		"tied":         func() float64 { return math.Round(rng.NormFloat64()) },
	} {
		for _, n := range []int{0, 1, 100, 5000} {
			all, want := make([]weighted, n), make([]float64, n)
			for i := range all {
				want[i] = draw()
				all[i] = weighted{want[i], -want[i]}
			}
			slices.Sort(want)
			if !slices.EqualFunc(sortByValue(all), want, func(v weighted, x float64) bool { return v == weighted{x, -x} }) {
				t.Errorf("%d values, %s: out of order", n, name)
			}
		}
	}
}
