package calculus

import (
	"math"
	"testing"
)

func TestDifferentiateFindsTheScale(t *testing.T) {
	type jet func(x float64) (f, slope, bend float64)
	sine := func(x float64) (_, _, _ float64) { return math.Sin(x), math.Cos(x), -math.Sin(x) }
	exp := func(x float64) (_, _, _ float64) { return math.Exp(x), math.Exp(x), math.Exp(x) }
	for _, tc := range []struct {
		name      string
		f         jet
		xs        []float64
		tolerance float64
	}{
		{"exp", exp, []float64{0, 1e-14, -1e-7, 1e-3, 1, -40, 600}, 2e-4},
		{"sin", sine, []float64{0.3, 30, 1e4, -1e6}, 1e-6},
		{"log", func(x float64) (_, _, _ float64) { return math.Log(x), 1 / x, -1 / x / x }, []float64{1e-100, 1e-6, 1, 1e4, 1e12}, 2e-4},
		{"pole", func(x float64) (_, _, _ float64) { return math.Log1p(-x), -1 / (1 - x), -1 / (1 - x) / (1 - x) }, []float64{0.5, 0.999, 1 - 1e-8}, 1e-5},
		{"narrow", func(x float64) (_, _, _ float64) {
			f, slope, bend := sine(1e5 * (x - 3))
			return f, 1e5 * slope, 1e10 * bend
		}, []float64{3.00001, 3.5}, 1e-4},
		{"end", func(x float64) (_, _, _ float64) { return exp(x + 0*math.Sqrt(1-x)) }, []float64{1}, 1e-5},
		{"float32", func(x float64) (_, _, _ float64) { return float64(float32(math.Exp(x))), math.Exp(x), math.Exp(x) }, []float64{0.7, 1.3, 2.9, 5.1}, 0.02},
	} {
		for _, x := range tc.xs {
			f, slope, bend := tc.f(x)
			d := Differentiate(func(step float64) float64 {
				if (x+step < 0) != (x < 0) {
					t.Errorf("%s at %v: a step of %v changes the sign", tc.name, x, step)
				}
				v, _, _ := tc.f(x + step)
				return v
			}, x, f, Hessian)
			if !(math.Abs(d.Slope/slope-1) < tc.tolerance/100 && math.Abs(d.Bend/bend-1) < tc.tolerance) {
				t.Errorf("%s at %v: derivatives %v and %v with a step of %v, want %v and %v", tc.name, x, d.Slope, d.Bend, d.Step, slope, bend)
			}
		}
	}
}
