package special

import (
	"math"
	"testing"

	"github.com/mle/mle/internal/reftest"
)

const ulp = 0x1p-52

var inf, nan = math.Inf(1), math.NaN()

func TestAgainstMpmath(t *testing.T) {
	for _, tc := range []struct {
		name        string
		f           any
		ulps, floor float64 // the error is relative to floor where the result is smaller
	}{
		{"Exp", Exp, 1, 0}, {"Expm1", Expm1, 2, 0}, {"Log", Log, 2, 0}, {"Log1p", Log1p, 2, 0},
		{"Logistic", Logistic, 2, 0}, {"Softplus", Softplus, 2, 0}, {"LogAddExp", LogAddExp, 2, 0}, {"Log1mExp", Log1mExp, 2, 0},
		{"LogGamma", LogGamma, 4, 0}, {"Digamma", Digamma, 5, 1}, {"Trigamma", Trigamma, 4, 0}, {"LogBeta", LogBeta, 16, 0},
		{"LogGammaDiff", LogGammaDiff, 16, 0}, {"DigammaDiff", DigammaDiff, 4, 0}, {"TrigammaDiff", TrigammaDiff, 4, 0},
		{"NormCDF", NormCDF, 4, 0}, {"LogNormCDF", LogNormCDF, 4, 0}, {"InvMills", InvMills, 4, 0},
		{"InvMillsSlope", InvMillsSlope, 4, 0}, {"NormQuantileLog", NormQuantileLog, 4, 1},
	} {
		for _, row := range reftest.Load(t, "testdata/reference.csv.gz", tc.name) {
			var got float64
			switch f := tc.f.(type) {
			case func(float64) float64:
				got = f(row[0])
			case func(a, b float64) float64:
				got = f(row[0], row[1])
			}
			args, want := row[:len(row)-1], row[len(row)-1]
			if e := reftest.Error(got, want, tc.floor) / ulp; e > tc.ulps {
				t.Errorf("%s%v = %v, want %v (%.1f ulps)", tc.name, args, got, want, e)
			}
		}
	}
}

func TestLimits(t *testing.T) {
	for i, tc := range []struct{ got, want float64 }{
		{Exp(-inf), 0}, {Exp(710), inf}, {Exp(nan), nan}, {Exp(0), 1}, {Expm1(-inf), -1},
		{Log(0), -inf}, {Log(-1), nan}, {Log(inf), inf}, {Log1p(-1), -inf}, {Log1p(inf), inf},
		{Logistic(-inf), 0}, {Logistic(inf), 1}, {Softplus(-inf), 0}, {Softplus(inf), inf},
		{LogAddExp(-inf, -inf), -inf}, {LogAddExp(inf, inf), inf}, {LogAddExp(-inf, 2), 2}, {LogAddExp(nan, inf), nan},
		{Log1mExp(0), -inf}, {Log1mExp(-inf), 0}, {Log1mExp(1), nan},
		{LogGamma(0), inf}, {LogGamma(-2), inf}, {LogGamma(inf), inf}, {Digamma(0), -inf}, {Digamma(-1), nan},
		{Digamma(-inf), nan}, {Trigamma(0), inf}, {Trigamma(inf), 0}, {LogBeta(0, 1), inf}, {LogBeta(-1, 1), nan},
		{NormCDF(-inf), 0}, {NormCDF(inf), 1}, {LogNormCDF(-inf), -inf}, {LogNormCDF(inf), 0},
		{InvMills(inf), 0}, {InvMillsSlope(-inf), -1}, {InvMillsSlope(inf), 0},
		{NormQuantileLog(0), inf}, {NormQuantileLog(-inf), -inf}, {NormQuantileLog(1), nan}, {NormQuantileLog(nan), nan},
		{LogGammaP(2, 0), -inf}, {LogGammaQ(2, 0), 0}, {LogGammaP(2, inf), 0}, {LogGammaQ(2, inf), -inf},
		{LogGammaP(0, 1), nan}, {LogGammaP(1, -1e-12), nan}, {LogGammaP(1e300, 1e300), -math.Ln2},
		{LogBetaI(2, 3, 0, 1), -inf}, {LogBetaI(2, 3, 1, 0), 0}, {LogBetaI(2, 3, 0.5, 0.6), nan},
		{LogBetaI(2, -3, 0.5, 0.5), nan}, {LogBetaI(1e300, 1e300, 0.5, 0.5), -math.Ln2},
		{LogI0(0), 0}, {LogI0(inf), inf}, {LogI0(nan), nan}, {BesselRatio(-inf), -1}, {BesselRatioSlope(0), 0.5},
		{LogSkewNormCDF(2, -inf), -inf}, {LogSkewNormCDF(0, inf), 0}, {LogSkewNormCDF(nan, 1), nan},
	} {
		if reftest.Error(tc.got, tc.want, 0) > 1e-12 {
			t.Errorf("limit %d is %v, want %v", i, tc.got, tc.want)
		}
	}
}
