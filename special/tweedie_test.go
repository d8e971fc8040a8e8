package special

import (
	"math"
	"testing"
)

// The values are compared with mpmath in package model. These tests reach further, by
// what must hold between the functions.

// wantJet compares the derivatives of f at x with differences of the order before.
func wantJet(t *testing.T, f func(x [3]float64) Jet, x [3]float64, steps ...float64) {
	t.Helper()
	centre := f(x)
	for i, step := range steps {
		above, below := x, x
		above[i], below[i] = x[i]+step, x[i]-step
		up, down := f(above), f(below)
		near := func(got, up, down float64) bool {
			return math.Abs(got*2*step-(up-down)) <= 1e-5*math.Abs(up-down)+1e-11*(1+math.Abs(up))
		}
		if !near(centre.Grad[i], up.Value, down.Value) {
			t.Errorf("at %v slope %d is %v, want %v", x, i, centre.Grad[i], (up.Value-down.Value)/(2*step))
		}
		for j := range i + 1 {
			if !near(centre.Hess[j][i], up.Grad[j], down.Grad[j]) {
				t.Errorf("at %v curvature %d,%d is %v, want %v", x, j, i, centre.Hess[j][i], (up.Grad[j]-down.Grad[j])/(2*step))
			}
		}
	}
}

func TestTweedieDerivatives(t *testing.T) {
	var series TweedieSeries
	for _, shape := range []float64{0.01, 0.4, 1, 9, 200} {
		for _, logCount := range []float64{-20, -1, 0.5, 3, 7, 25} {
			wantJet(t, func(x [3]float64) Jet { return series.LogAtMean(x[0], x[1], true) }, [3]float64{shape, logCount}, 1e-5*shape, 1e-5)
			for _, ratio := range []float64{0.1, 1.01, 30} {
				for _, upper := range []bool{false, true} {
					if x := ratio * shape * math.Exp(logCount); logCount < 10 {
						tail := func(x [3]float64) Jet { return LogTweedieTail(x[0], x[1], x[2], upper, true) }
						wantJet(t, tail, [3]float64{shape, logCount, x}, 1e-6*shape, 1e-6, 1e-6*x)
					}
				}
			}
		}
	}
}

// The density is the slope of the distribution function, whose series is another.
func TestTweedieDensityIsTheSlopeOfItsTails(t *testing.T) {
	var series TweedieSeries
	for _, shape := range []float64{0.001, 0.3, 1, 40} {
		for logCount := -10.0; logCount < 24; logCount += 1.1 { // through every stride, and into the saddlepoint
			x := shape * math.Exp(logCount)
			below, above := LogTweedieTail(shape, logCount, x, false, true), LogTweedieTail(shape, logCount, x, true, true)
			if total := math.Exp(below.Value) + math.Exp(above.Value); !(math.Abs(total-1) < 1e-9) {
				t.Errorf("at %v, %v the tails sum to %v", shape, logCount, total)
			}
			got, want := series.LogAtMean(shape, logCount, false).Value, above.Value+math.Log(-x*above.Grad[2])
			if !(math.Abs(got-want) < 1e-9) {
				t.Errorf("at %v, %v the log-density is %v, want %v", shape, logCount, got, want)
			}
		}
	}
}

func BenchmarkTweedieSeries(b *testing.B) {
	var series TweedieSeries
	for b.Loop() {
		series.LogAtMean(0.94, 0.6, true)
	}
}
