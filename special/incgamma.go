package special

import "math"

// LogGammaP returns log P(a, x), the log of the regularised lower incomplete
// gamma function, for a finite a > 0 and x ≥ 0. P is the distribution function
// of a gamma variable with shape a and rate 1.
func LogGammaP(a, x float64) float64 { return gammaTail(a, x, false, false).Log }

// LogGammaQ returns log(1 - P(a, x)), the other tail of [LogGammaP].
func LogGammaQ(a, x float64) float64 { return gammaTail(a, x, true, false).Log }

// LogGammaPDerivs returns [LogGammaP] with its derivatives.
func LogGammaPDerivs(a, x float64) Tail { return gammaTail(a, x, false, true) }

// LogGammaQDerivs returns [LogGammaQ] with its derivatives.
func LogGammaQDerivs(a, x float64) Tail { return gammaTail(a, x, true, true) }

// gammaTail returns either tail. Unless derivs is set, only Log has meaning.
func gammaTail(a, x float64, upper, derivs bool) Tail {
	switch {
	case !positiveFinite(a) || !(x >= 0):
		return undefinedTail()
	case !positiveFinite(x):
		return edgeTail(upper == (x > 0))
	}
	var t Tail
	var score float64 // of the log-density in a
	if derivs {
		score = Log(x) - Digamma(a)
	}
	series := useSeries(a, x-a)
	isUpper := !series && x > a
	if series && a < smallShape {
		t = smallShapeSeries(a, 0, x)
		t.X = a / x * Exp(-x-t.Log)
		t.Log += a*Log(x) - logGamma1p(a)
		if derivs {
			t.A += Log(x) - Digamma(1+a)
			t.AA -= Trigamma(1 + a)
		}
	} else {
		var s shapeSum // the tail over x^a e^-x/Γ(a)
		if series {
			s = gammaSeries(a, x)
		} else {
			s = gammaQuadrature(a, x)
		}
		t = s.log()
		t.Log += logGammaKernel(a, x)
		t.X = 1 / (x * s.sum)
		if isUpper {
			t.X = -t.X
		}
		if derivs {
			t.A += score
			t.AA -= Trigamma(a)
		}
	}
	if upper != isUpper {
		t.complement()
	}
	t.crossDerivatives(score, 0, (a-1-x)/x)
	return t
}

// logGammaKernel returns log(x^a e^-x/Γ(a)).
func logGammaKernel(a, x float64) float64 {
	if a < stirlingFrom {
		return a*Log(x) - x - LogGamma(a)
	}
	return Log(a)/2 - logSqrt2Pi - stirlingRest(a) - deviance(a, x, x-a)
}

// gammaSeries sums x^n/(a(a+1)...(a+n)).
func gammaSeries(a, x float64) (s shapeSum) {
	term, slope, bend := 1.0, 0.0, 0.0
	for n := 0.0; n < seriesTerms && term > seriesEnd*s.sum; n++ {
		r := 1 / (a + n)
		term, slope, bend = term*r, slope-r, bend+r*r
		s.sum += term
		s.a += term * slope
		s.aa += term * (slope*slope + bend)
		term *= x
	}
	return s
}

// gammaQuadrature integrates the density away from its mean, in u = log(t/x).
func gammaQuadrature(a, x float64) (s shapeSum) {
	excess := x - a
	fall := func(u float64) float64 { return excess*u + x*expRemainder(u) }
	side := -1.0
	if excess > 0 {
		side = 1
	}
	length := tailLength(func(u float64) float64 { return fall(side * u) }, math.Abs(excess), math.Sqrt(x))
	nodes, weights := legendre()
	for i, node := range nodes {
		u := side * length * node
		s.add(length*weights[i]*Exp(-fall(u)), u, 0, 0, 0, 0)
	}
	return s
}
