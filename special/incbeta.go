package special

import "math"

// LogBetaI returns log I_x(a, b), the log of the regularised incomplete beta
// function, for finite a, b > 0 and x in [0, 1]. It takes y = 1 - x as well,
// and goes by the smaller of the two, so that a y near 0 keeps its digits. The
// other tail is LogBetaI(b, a, y, x).
func LogBetaI(a, b, x, y float64) float64 { return betaTail(a, b, x, y, false).Log }

// LogBetaIDerivs returns [LogBetaI] with its derivatives. In those by x, y moves too.
func LogBetaIDerivs(a, b, x, y float64) Tail { return betaTail(a, b, x, y, true) }

// betaTail returns the lower tail. Unless derivs is set, only Log has meaning.
func betaTail(a, b, x, y float64, derivs bool) Tail {
	switch {
	case !(a > 0 && b > 0 && positiveFinite(a+b) && x >= 0 && y >= 0 && math.Abs(x+y-1) < 1e-6):
		return undefinedTail()
	case x == 0 || y == 0:
		return edgeTail(x == 0)
	case x <= y:
		return betaTailLeft(a, b, x, false, derivs)
	}
	t := betaTailLeft(b, a, y, true, derivs)
	return Tail{Log: t.Log, A: t.B, B: t.A, X: -t.X, AA: t.BB, AB: t.AB, BB: t.AA, AX: -t.BX, BX: -t.AX, XX: t.XX}
}

// betaTailLeft returns either tail at an x of at most ½. It runs parallel to
// gammaTail, which is its limit for large b.
func betaTailLeft(a, b, x float64, upper, derivs bool) Tail {
	y := 1 - x
	excess := math.FMA(b, x, math.FMA(a, x, -a))
	var t Tail
	var scoreA, scoreB, shared float64
	if derivs {
		scoreA, scoreB, shared = Log(x)+DigammaDiff(a, b), Log1p(-x)+DigammaDiff(b, a), Trigamma(a+b)
	}
	series := useSeries(a, excess)
	isUpper := !series && excess > 0
	if series && a < smallShape {
		t = smallShapeSeries(a, x, b*x)
		t.X = a / x * Exp((b-1)*Log1p(-x)-t.Log)
		t.Log += a*Log(x) + LogGammaDiff(b, a) - logGamma1p(a)
		if derivs {
			t.A += Log(x) + Digamma(a+b) - Digamma(1+a)
			t.B += DigammaDiff(b, a)
			t.AA += shared - Trigamma(1+a)
		}
	} else {
		var s shapeSum // the tail over x^a y^b/B(a, b)
		if series {
			s = betaSeries(a, b, x)
		} else {
			s = betaQuadrature(a, b, x, excess)
		}
		t = s.log()
		t.Log += logBetaKernel(a, b, x, excess)
		t.X = 1 / (x * y * s.sum)
		if isUpper {
			t.X = -t.X
		}
		if derivs {
			t.A += scoreA
			t.B += scoreB
			t.AA += TrigammaDiff(a, b)
		}
	}
	if derivs {
		t.AB += shared
		t.BB += TrigammaDiff(b, a)
	}
	if upper != isUpper {
		t.complement()
	}
	t.crossDerivatives(scoreA, scoreB, (a-1)/x-(b-1)/y)
	return t
}

// logBetaKernel returns log(x^a (1-x)^b/B(a, b)), given excess = (a+b)x - a.
func logBetaKernel(a, b, x, excess float64) float64 {
	if min(a, b) < stirlingFrom {
		return a*Log(x) + b*Log1p(-x) - LogBeta(a, b)
	}
	n := a + b
	return Log(a/n*b)/2 - logSqrt2Pi + stirlingRest(n) - stirlingRest(a) - stirlingRest(b) -
		deviance(a, n*x, excess) - deviance(b, n*(1-x), -excess)
}

// betaSeries sums x^n (a+b)...(a+b+n-1)/(a(a+1)...(a+n)).
func betaSeries(a, b, x float64) (s shapeSum) {
	term := 1.0
	var slopeA, slopeB, bendA, bendB float64
	for n := 0.0; n < seriesTerms && term > seriesEnd*s.sum; n++ {
		r := 1 / (a + n)
		term, slopeA, bendA = term*r, slopeA-r, bendA+r*r
		s.add(term, slopeA+slopeB, slopeB, bendA+bendB, bendB, bendB)
		r = 1 / (a + b + n)
		term, slopeB, bendB = term*((a+b+n)*x), slopeB+r, bendB-r*r
	}
	return s
}

// betaQuadrature integrates the density away from its mean, in u = logit t - logit x.
func betaQuadrature(a, b, x, excess float64) (s shapeSum) {
	// fall also returns log((1-t)/(1-x)).
	fall := func(u float64) (drop, logRatio float64) {
		e := expRemainder(u)
		curved := x*e - logRemainder(x*(u+e))
		return excess*u + (a+b)*curved, -(x*u + curved)
	}
	side := -1.0
	if excess > 0 {
		side = 1
	}
	length := tailLength(func(u float64) float64 {
		drop, _ := fall(side * u)
		return drop
	}, math.Abs(excess), math.Sqrt((a+b)*x*(1-x)))
	nodes, weights := legendre()
	for i, node := range nodes {
		u := side * length * node
		drop, logRatio := fall(u)
		s.add(length*weights[i]*Exp(-drop), u+logRatio, logRatio, 0, 0, 0)
	}
	return s
}
