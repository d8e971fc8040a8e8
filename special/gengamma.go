package special

import "math"

// LogGenGammaCDF returns the log of the distribution function at w of log(q²G)/q, where G is
// a gamma variable of shape 1/q². That is the standardised logarithm of a generalised gamma
// variable (Prentice, 1974), which at q = 0 is normal. The other tail is LogGenGammaCDF(-q, -w).
func LogGenGammaCDF(q, w float64) float64 { return genGammaTail(q, w, false).Log }

// LogGenGammaCDFDerivs returns [LogGenGammaCDF] with its derivatives.
func LogGenGammaCDFDerivs(q, w float64) Tail { return genGammaTail(q, w, true) }

// LogGenGammaPDF returns the log of the density of that variable, with its derivatives.
func LogGenGammaPDF(q, w float64) Tail {
	s, sq, sqq := genGammaConstant(q)
	r, rq, rqq := genGammaFall(q, w)
	rise, slope := Expm1(q*w), w
	if math.Abs(q*w) > 1e-20 {
		slope = rise / q
	}
	return Tail{Log: -logSqrt2Pi - s - r, A: -sq - rq, AA: -sqq - rqq, X: -slope, AX: r - w*slope, XX: -1 - rise}
}

// Below nearNormal in size, q makes a gamma shape so large that derivatives taken through
// it would cancel. The density is then smooth and short enough for one Gauss-Legendre rule.
const nearNormal = 0.15

// genGammaTail returns the lower tail. Unless derivs is set, only Log has meaning.
func genGammaTail(q, w float64, derivs bool) Tail {
	if math.IsNaN(w) || math.IsNaN(q-q) {
		return undefinedTail()
	}
	density := LogGenGammaPDF(q, w)
	if math.IsInf(w, 0) || math.IsInf(density.Log, -1) {
		return edgeTail(w < 0)
	}
	var t Tail
	if math.Abs(q) < nearNormal {
		t = genGammaQuadrature(q, w, density, derivs)
	} else {
		t = genGammaByGamma(q, w, derivs)
	}
	t.crossDerivatives(density.A, 0, density.X)
	return t
}

// genGammaQuadrature integrates the density from w away from its mode, which is 0.
func genGammaQuadrature(q, w float64, density Tail, derivs bool) Tail {
	side, slope, growth := math.Copysign(1, w), math.Abs(density.X), Exp(q*w)
	fall := func(distance float64) float64 {
		r, _, _ := genGammaFall(q, side*distance)
		return slope*distance + growth*r
	}
	length := tailLength(fall, slope, math.Sqrt(growth))
	_, rq, rqq := genGammaFall(q, w)
	var s shapeSum
	nodes, weights := legendre()
	for i, node := range nodes {
		var uq, uqq float64
		if derivs {
			_, uq, uqq = genGammaFall(q, w+side*length*node)
		}
		s.add(length*weights[i]*Exp(-fall(length*node)), rq-uq, 0, rqq-uqq, 0, 0)
	}
	t := s.log()
	t.Log, t.A, t.AA, t.X = t.Log+density.Log, t.A+density.A, t.AA+density.AA, -side/s.sum
	if side > 0 {
		t.complement()
	}
	return t
}

// genGammaByGamma takes the tail of the gamma variable, whose shape is k and whose log is l.
func genGammaByGamma(q, w float64, derivs bool) Tail {
	const firstTermOnly = -40 // of the series, below this l; the variable itself may underflow
	k := 1 / (q * q)
	l := Log(k) + q*w
	x := k * Exp(q*w)
	var t Tail // in k and l
	if l < firstTermOnly {
		t = Tail{Log: k*l - LogGamma(1+k), A: l - Digamma(1+k), AA: -Trigamma(1 + k), X: k}
		if q < 0 {
			t.complement()
		}
	} else {
		t = gammaTail(k, x, q < 0, derivs)
		t.X *= x
	}
	if !derivs || t.X == 0 {
		return Tail{Log: t.Log}
	}
	t.crossDerivatives(l-Digamma(k), 0, k-x)
	kq, lq := -2*k/q, w-2/q
	return Tail{
		Log: t.Log, X: t.X * q, A: t.A*kq + t.X*lq,
		AA: t.AA*kq*kq + 2*t.AX*kq*lq + t.XX*lq*lq + 6*t.A*k*k + 2*t.X*k,
	}
}

// genGammaConstant returns StirlingError(1/q²), with its two derivatives in q.
func genGammaConstant(q float64) (value, slope, bend float64) {
	v := q * q
	if v < 1e-6 { // two terms of Stirling's series reach rounding
		return v/12 - v*v*v/360, q * (1./6 - v*v/60), 1./6 - v*v/12
	}
	k := 1 / v
	s, sk, skk := StirlingError(k)
	return s, -2 * sk * k / q, (4*skk*k + 6*sk) * k * k
}

// genGammaFall returns (exp(q·w) - 1 - q·w)/q², with its two derivatives in q.
func genGammaFall(q, w float64) (value, slope, bend float64) {
	// The closed forms lose a factor of about 100/t⁴ to cancellation. Below seriesReach,
	// the power series reaches rounding within its terms.
	const seriesReach = 0.5
	t := q * w
	if !(math.Abs(t) < seriesReach) {
		rise := Expm1(t)
		value = (rise - t) / (q * q)
		slope = (w*rise/q - 2*value) / q
		return value, slope, (w*w*(1+rise)/q - 4*slope - 2*value/q) / q
	}
	for _, c := range expQuotientSeries { // Horner's rule, with two derivatives
		value, slope, bend = value*t+c, slope*t+value, bend*t+2*slope
	}
	square := w * w
	return square * value, square * w * slope, square * square * bend
}

// expQuotientSeries is (e^t - 1 - t)/t², from the highest power of t down.
var expQuotientSeries = func() (c [16]float64) {
	term := 1.0
	for n := range c {
		term /= float64(n + 2)
		c[len(c)-1-n] = term
	}
	return c
}()
