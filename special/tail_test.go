package special

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/mle/mle/internal/reftest"
)

const tails = "testdata/tails.csv.gz"

// checkJet compares a value, gradient and upper triangle of a Hessian in k
// variables. An entry of the Hessian may be a difference of far larger numbers:
// its error is judged beside a thousandth of those, if that is larger.
func checkJet(t *testing.T, name string, row []float64, k int, got ...float64) {
	t.Helper()
	args, want := row[:k], row[k:]
	tolerance, floors := []float64{1e-11}, make([]float64, 1+k)
	for i := range k {
		tolerance = append(tolerance, 1e-10)
		for j := i; j < k; j++ {
			floor := math.Abs(want[1+i] * want[1+j])
			if i == j && i < k-1 { // as on the log scale of a shape
				floor = max(floor, math.Abs(want[1+i]/args[i]))
			}
			floors = append(floors, 1e-3*floor)
		}
	}
	for i := range want {
		limit := 1e-8
		if i < len(tolerance) {
			limit = tolerance[i]
		}
		if e := reftest.Error(got[i], want[i], max(floors[i], 1e-200*min(float64(i), 1))); e > limit {
			t.Errorf("%s%v: entry %d is %v, want %v (relative error %.1e)", name, args, i, got[i], want[i], e)
		}
	}
}

func TestIncompleteGamma(t *testing.T) {
	for _, tc := range []struct {
		name   string
		value  func(a, x float64) float64
		derivs func(a, x float64) Tail
	}{{"LogGammaP", LogGammaP, LogGammaPDerivs}, {"LogGammaQ", LogGammaQ, LogGammaQDerivs}} {
		for _, row := range reftest.Load(t, tails, tc.name) {
			d := tc.derivs(row[0], row[1])
			checkJet(t, tc.name, row, 2, d.Log, d.A, d.X, d.AA, d.AX, d.XX)
			if v := tc.value(row[0], row[1]); v != d.Log {
				t.Errorf("%s%v is %v alone and %v with derivatives", tc.name, row[:2], v, d.Log)
			}
		}
	}
}

func TestIncompleteBeta(t *testing.T) {
	for _, row := range reftest.Load(t, tails, "LogBetaI") {
		a, b, x := row[0], row[1], row[2]
		d := LogBetaIDerivs(a, b, x, 1-x)
		checkJet(t, "lower", row, 3, LogBetaI(a, b, x, 1-x), d.A, d.B, d.X, d.AA, d.AB, d.AX, d.BB, d.BX, d.XX)
	}
	for _, row := range reftest.Load(t, tails, "LogBetaC") {
		a, b, x := row[0], row[1], row[2]
		d := LogBetaIDerivs(b, a, 1-x, x)
		checkJet(t, "upper", row, 3, d.Log, d.B, d.A, -d.X, d.BB, d.AB, -d.BX, d.AA, -d.AX, d.XX)
	}
}

func TestSkewNormalAndBessel(t *testing.T) {
	check := func(name string, args []float64, got, want float64) {
		if e := reftest.Error(got, want, 0); e > 1e-12 {
			t.Errorf("%s%v = %v, want %v (relative error %.1e)", name, args, got, want, e)
		}
	}
	for _, r := range reftest.Load(t, tails, "LogSkewNormCDF") {
		check("LogSkewNormCDF", r[:2], LogSkewNormCDF(r[0], r[1]), r[2])
	}
	for _, r := range reftest.Load(t, tails, "Bessel") {
		check("LogI0", r[:1], LogI0(r[0]), r[1])
		check("LogI0Scaled", r[:1], LogI0Scaled(r[0]), r[2])
		check("BesselRatio", r[:1], BesselRatio(r[0]), r[3])
		check("BesselRatioSlope", r[:1], BesselRatioSlope(r[0]), r[4])
	}
}

func TestSkewNormalDerivatives(t *testing.T) {
	const h = 1e-6
	for _, a := range []float64{-3, -0.2, 0.5, 2} {
		for _, x := range []float64{-6, -1, 0.1, 1.5} {
			d := LogSkewNormCDFDerivs(a, x)
			a0, a1 := LogSkewNormCDFDerivs(a-h, x), LogSkewNormCDFDerivs(a+h, x)
			x0, x1 := LogSkewNormCDFDerivs(a, x-h), LogSkewNormCDFDerivs(a, x+h)
			for i, pair := range [][2]float64{{d.A, a1.Log - a0.Log}, {d.X, x1.Log - x0.Log}, {d.AA, a1.A - a0.A}, {d.AX, x1.A - x0.A}, {d.XX, x1.X - x0.X}} {
				if want := pair[1] / (2 * h); reftest.Error(pair[0], want, 0.1) > 1e-6 {
					t.Errorf("derivative %d at (%v, %v) is %v, differences give %v", i, a, x, pair[0], want)
				}
			}
		}
	}
}

// Raising a shape by 1 takes one term of the density from the lower tail. The
// steps cross every border between methods.
func TestTailRecurrences(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	decades := func(lo, hi float64) float64 { return math.Pow(10, lo+(hi-lo)*rng.Float64()) }
	for range 50000 {
		a, b := decades(-3, 3), decades(-3, 4)
		x := (a + 1) * decades(-1, 1)
		term := a*Log(x) - x - LogGamma(a+1)
		if got, want := LogAddExp(LogGammaQ(a, x), term), LogGammaQ(a+1, x); reftest.Error(got, want, 1) > 1e-11 {
			t.Fatalf("gamma at (%v, %v): %v, want %v", a, x, got, want)
		}
		x /= x + b + 1
		term = a*Log(x) + b*Log1p(-x) - Log(a) - LogBeta(a, b)
		if got, want := LogAddExp(LogBetaI(a+1, b, x, 1-x), term), LogBetaI(a, b, x, 1-x); reftest.Error(got, want, 1) > 1e-10 {
			t.Fatalf("beta at (%v, %v, %v): %v, want %v", a, b, x, got, want)
		}
	}
}

func TestTailsAreProbabilitiesAtAnyScale(t *testing.T) {
	sizes := []float64{1e-300, 1e-100, 1e-17, 1e-3, 0.5, 1, 30, 1e3, 1e17, 1e100, 1e300}
	check := func(name string, lower, upper float64, args ...float64) {
		if !(lower <= 0 && upper <= 0 && math.Abs(LogAddExp(lower, upper)) < 1e-12) {
			t.Errorf("%s%v has log tails %v and %v", name, args, lower, upper)
		}
	}
	for _, a := range sizes {
		for _, x := range sizes {
			check("gamma", LogGammaP(a, x), LogGammaQ(a, x), a, x)
			check("skew normal", LogSkewNormCDF(a, x), LogSkewNormCDF(-a, -x), a, x)
			check("skew normal", LogSkewNormCDF(-a, x), LogSkewNormCDF(a, -x), -a, x)
			for _, b := range sizes {
				p, q := x/(1+x), 1/(1+x)
				check("beta", LogBetaI(a, b, p, q), LogBetaI(b, a, q, p), a, b, p)
			}
		}
	}
}

func BenchmarkTails(b *testing.B) {
	for name, f := range map[string]func(){
		"gamma/series":     func() { LogGammaQDerivs(2.5, 3) },
		"gamma/quadrature": func() { LogGammaQDerivs(1e6, 1.001e6) },
		"beta/series":      func() { LogBetaIDerivs(2.5, 4, 0.3, 0.7) },
		"beta/quadrature":  func() { LogBetaIDerivs(250, 400, 0.3, 0.7) },
		"skew normal":      func() { LogSkewNormCDFDerivs(2, -1) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				f()
			}
		})
	}
}
