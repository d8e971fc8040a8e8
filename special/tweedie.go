package special

import "math"

// A Tweedie variable with a power between 1 and 2 is the sum of a Poisson number of
// gamma variables. Its density and tails are series over that number, which are summed
// outward from the largest term (Dunn and Smyth, Statistics and Computing 15, 2005).

// A Jet is a Value with its derivatives in up to three arguments. Hess has its upper triangle.
type Jet struct {
	Value float64
	Grad  [3]float64
	Hess  [3][3]float64
}

func undefinedJet() Jet {
	n := math.NaN()
	row := [3]float64{n, n, n}
	return Jet{n, row, [3][3]float64{row, row, row}}
}

const (
	// A term whose log is negligibleTerm below the largest adds nothing, even to a second derivative.
	negligibleTerm = 42
	// Past roundedLog, a log has no digits left to tell one term from the next.
	roundedLog = 1e15
	// mostTweedieTerms is reached only where the power is within 1e-8 of 1.
	mostTweedieTerms = 1 << 18
	// Where the squared coefficient of variation is below nearlyNormal, the saddlepoint
	// expansion is right to 1e-14, while the series' derivatives begin to cancel.
	nearlyNormal = 1e-6
	// cachedCounts is how many terms a TweedieSeries remembers the constants of.
	cachedCounts = 512
)

// A jetSum adds up the exponentials of jets in the first n arguments. It keeps their
// gradients about that of the first, which should be among the largest, so that the variance does not cancel.
type jetSum struct {
	n          int
	top, total float64 // the largest term, and the sum over its exponential
	origin     [3]float64
	grad       [3]float64
	hess       [3][3]float64
}

func (s *jetSum) add(t *Jet) {
	weight := 1.0
	switch {
	case math.IsInf(t.Value, -1):
		return
	case s.total == 0:
		s.top, s.origin = t.Value, t.Grad
	case t.Value > s.top:
		s.rescale(Exp(s.top - t.Value))
		s.top = t.Value
	default:
		weight = Exp(t.Value - s.top)
	}
	s.total += weight
	for i := range s.n {
		d := t.Grad[i] - s.origin[i]
		s.grad[i] += weight * d
		for j := i; j < s.n; j++ {
			s.hess[i][j] += weight * (t.Hess[i][j] + d*(t.Grad[j]-s.origin[j]))
		}
	}
}

func (s *jetSum) rescale(by float64) {
	s.total *= by
	for i := range s.n {
		s.grad[i] *= by
		for j := i; j < s.n; j++ {
			s.hess[i][j] *= by
		}
	}
}

// log returns the log of the sum.
func (s *jetSum) log() (r Jet) {
	r.Value = s.top + Log(s.total)
	for i := range s.n {
		r.Grad[i] = s.origin[i] + s.grad[i]/s.total
		for j := i; j < s.n; j++ {
			r.Hess[i][j] = (s.hess[i][j] - s.grad[i]*s.grad[j]/s.total) / s.total
		}
	}
	return r
}

// sumCounts returns the log of the sum of exp(term) over the counts from 1 up, with
// derivatives in n arguments. The terms have one peak, near the given count, and change
// over no less than √(peak/(1 + shape)) counts. Where that is wide, the sum is an integral
// to the last digit, and the trapezoid rule finds it from a few of them.
func sumCounts(n int, peak, shape float64, term func(count float64) *Jet) Jet {
	stride := 1.0
	if width := math.Sqrt(peak / (1 + shape)); width >= 4 {
		stride = math.Ldexp(1, math.Ilogb(width)-1)
	}
	first := max(1, stride*math.Round(peak/stride))
	sum, terms := jetSum{n: n}, 1
	sum.add(term(first))
	if sum.top < -roundedLog {
		return sum.log()
	}
	for _, step := range [...]float64{stride, -stride} {
		for count := first + step; count >= 1; count += step {
			t := term(count)
			terms++
			if math.IsNaN(t.Value) || terms > mostTweedieTerms || count+step == count {
				return undefinedJet()
			}
			sum.add(t)
			if sum.total == 0 || t.Value < sum.top-negligibleTerm {
				break
			}
		}
	}
	r := sum.log()
	r.Value += Log(stride)
	return r
}

// countDeviance returns k·log(k/m) − k + m, given the log of k/m, with all its digits
// near k = m (Loader, Fast and accurate computation of binomial probabilities, 2000).
func countDeviance(k, m, logRatio float64) float64 {
	v := (k - m) / (k + m)
	if !(math.Abs(v) < 0.05) {
		return k*logRatio - (k - m)
	}
	w := v * v
	return (k-m)*v + 2*k*v*w*(1./3+w*(1./5+w*(1./7+w*(1./9+w*(1./11+w/13)))))
}

// A TweedieSeries sums the series of the Tweedie density. It remembers what calls with
// one shape share, so it serves one goroutine. The zero value is ready for use.
type TweedieSeries struct {
	shape  float64
	counts [cachedCounts]tweedieCount
	term   Jet
}

// A tweedieCount is the part of a term that depends only on the count and the shape:
// the count's log, and the two errors of Stirling's formula with their derivatives in the shape.
type tweedieCount struct {
	shape, log, stirling, slope, bend float64
}

func (s *TweedieSeries) constants(count float64) *tweedieCount {
	c := &s.counts[0] // which no count owns
	if count < cachedCounts {
		c = &s.counts[int(count)]
		if c.shape == s.shape {
			return c
		}
	}
	own, _, _ := StirlingError(count)
	value, slope, bend := StirlingError(count * s.shape)
	*c = tweedieCount{s.shape, Log(count), own + value, count * slope, count * count * bend}
	return c
}

// LogAtMean returns log(x·f(x)), where f is the density of the Tweedie variable whose mean
// is x. Its gamma variables have the given shape, and their mean number is exp(logCount).
// With derivs, it has the derivatives in those two arguments.
func (s *TweedieSeries) LogAtMean(shape, logCount float64, derivs bool) Jet {
	if !(shape > 0) || math.IsInf(shape, 0) || math.IsNaN(logCount) || math.IsInf(logCount, 0) {
		return undefinedJet()
	}
	m, precision := Exp(logCount), 1+shape
	// With few counts to a standard deviation, the density has a ripple that the expansion lacks.
	if precision/(shape*m) < nearlyNormal && m > 16*precision {
		return tweedieSaddlepoint(shape, logCount)
	}
	s.shape = shape
	n := 0
	if derivs {
		n = 2
	}
	r := sumCounts(n, m, shape, func(count float64) *Jet {
		c, t := s.constants(count), &s.term
		deviance := countDeviance(count, m, c.log-logCount)
		t.Value = -precision*deviance - c.stirling
		t.Grad[0], t.Grad[1] = -deviance-c.slope, precision*(count-m)
		t.Hess[0][0], t.Hess[0][1], t.Hess[1][1] = -c.bend, count-m, -precision*m
		return t
	})
	r.Value += Log(shape)/2 - 2*logSqrt2Pi
	r.Grad[0] += 0.5 / shape
	r.Hess[0][0] -= 0.5 / (shape * shape)
	return r
}

// tweedieSaddlepoint is LogAtMean by the first two terms of the saddlepoint expansion.
func tweedieSaddlepoint(shape, logCount float64) (r Jet) {
	a, b, scale := 1/shape, 1/(1+shape), Exp(-logCount)/24
	second, slope := -scale*(2+2*a+b), scale*(2*a*a+b*b)
	r.Value = (logCount-Log1p(a))/2 - logSqrt2Pi + second
	r.Grad[0], r.Grad[1] = a*b/2+slope, 0.5-second
	r.Hess[0][0] = -a*b*(a+b)/2 - scale*(4*a*a*a+2*b*b*b)
	r.Hess[0][1], r.Hess[1][1] = -slope, second
	return r
}

// LogTweedieTail returns the log of the probability of a value at or below x, or with upper
// above it, for the sum of a Poisson number of gamma variables of rate 1. Their mean number
// is exp(logCount). With derivs, it has the derivatives in the three arguments, but those
// in x are left 0 at x = 0.
func LogTweedieTail(shape, logCount, x float64, upper, derivs bool) Jet {
	m := Exp(logCount)
	if !(shape > 0 && x >= 0 && m > 0) || math.IsInf(shape+m, 0) {
		return undefinedJet()
	}
	none := Jet{Value: -m} // the chance that the number is 0
	none.Grad[1], none.Hess[1][1] = -m, -m
	switch {
	case x == 0 && upper:
		some, slope := Jet{Value: Log1mExp(-m)}, m/Expm1(m)
		some.Grad[1], some.Hess[1][1] = slope, slope*(1-m-slope)
		return some
	case x == 0:
		return none
	case math.IsInf(x, 1) && upper:
		return Jet{Value: math.Inf(-1)}
	case math.IsInf(x, 1):
		return Jet{}
	}
	// The likeliest number, given a value in the tail, is that given x or the usual one.
	givenX := Exp((logCount + shape*(Log(x)-Log(shape))) / (1 + shape))
	peak, n := min(m, givenX), 0
	if upper {
		peak = max(m, givenX)
	}
	if derivs {
		n = 3
	}
	var t Jet
	r := sumCounts(n, peak, shape, func(count float64) *Jet {
		g, log := gammaTail(count*shape, x, upper, derivs), Log(count)
		stirling, _, _ := StirlingError(count)
		t.Value = g.Log - countDeviance(count, m, log-logCount) - stirling - log/2 - logSqrt2Pi
		t.Grad = [3]float64{count * g.A, count - m, g.X}
		t.Hess = [3][3]float64{{count * count * g.AA, 0, count * g.AX}, {1: -m}, {2: g.XX}}
		return &t
	})
	if !upper {
		sum, greater, lesser := jetSum{n: n}, &r, &none
		if none.Value > r.Value {
			greater, lesser = lesser, greater
		}
		sum.add(greater)
		sum.add(lesser)
		r = sum.log()
	}
	r.Value = min(r.Value, 0)
	return r
}
