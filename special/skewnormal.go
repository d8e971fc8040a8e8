package special

import "math"

// LogSkewNormCDF returns the log of the distribution function of the skew
// normal density 2φ(x)Φ(ax). The other tail is LogSkewNormCDF(-a, -x).
func LogSkewNormCDF(a, x float64) float64 {
	h := math.Abs(x)
	wedge := logWedge(h, math.Abs(a))
	if math.IsInf(x, 0) && !math.IsNaN(a) {
		return min(x, 0)
	}
	// Mirrored if need be, x is -h. Each form below is free of cancellation.
	if x > 0 {
		a = -a
	}
	outer := math.Ln2 + wedge
	if a < 0 {
		normal := LogNormCDF(-h)
		outer = math.Ln2 + normal + Log1mExp(min(wedge-normal, -math.Ln2))
		if math.IsInf(normal, -1) {
			outer = normal
		}
		if outer > -math.Ln2 {
			inner := math.Erf(h/math.Sqrt2) + 2*Exp(wedge)
			if x > 0 {
				return Log(inner)
			}
			return Log1p(-inner)
		}
	}
	if x > 0 {
		return Log1mExp(outer)
	}
	return outer
}

// LogSkewNormCDFDerivs returns [LogSkewNormCDF] with its derivatives.
func LogSkewNormCDFDerivs(a, x float64) Tail {
	t := Tail{Log: LogSkewNormCDF(a, x)}
	if math.IsInf(x, 0) || math.IsInf(t.Log, -1) {
		return t
	}
	spread := 1 + a*a
	t.A = -Exp(-x*x*spread/2-t.Log) / (math.Pi * spread)
	t.X = 2 * Exp(-x*x/2-logSqrt2Pi+LogNormCDF(a*x)-t.Log)
	if t.A != 0 {
		t.AA = -t.A * (a*(x*x+2/spread) + t.A)
	}
	m := InvMills(a * x)
	t.crossDerivatives(x*m, 0, a*m-x)
	return t
}

// logWedge returns the log of the integral of φ(t)Φ(-at) over t above h, for
// h, a ≥ 0. The integral is Φ(-h)/2 - T(h, a), a form that cancels.
func logWedge(h, a float64) float64 {
	start := -h/2*h - logSqrt2Pi + LogNormCDF(-a*h)
	if math.IsInf(a, 1) && h >= 0 || math.IsInf(start, -1) {
		return math.Inf(-1)
	}
	hazard := InvMills(-a * h)
	// The integrand falls by this Gaussian factor, and by the growth of the hazard.
	fall := func(u float64) float64 { return u*(h+u/2) + a*u*(a*h+a*u/2) }
	length := tailLength(fall, min(h+a*(a*h), math.MaxFloat64), math.Hypot(1, a))
	nodes, weights := legendre()
	sum := 0.0
	for i, node := range nodes {
		u := length * node
		sum += weights[i] * Exp(-fall(u)) * hazard / InvMills(-a*(h+u))
	}
	return start + Log(length*sum)
}
