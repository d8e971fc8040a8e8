package expr

import (
	"math"
	"sync"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/special"
	"gonum.org/v1/gonum/mat"
)

// Engines have no gamma function and no Normal tail in logs, and SQL has no loops. These forms
// take a fixed number of steps, and are good to about 13 digits.

// gammaShift is where Stirling's series is good, and the steps by which a lower argument is raised.
const gammaShift = 8

// The series in 1/y² of the remainders of log Γ(y), of ψ(y) and of ψ'(y), from Bernoulli's numbers.
var (
	logGammaSeries = []float64{1. / 12, -1. / 360, 1. / 1260, -1. / 1680, 1. / 1188, -691. / 360360, 1. / 156}
	digammaSeries  = []float64{1. / 12, -1. / 120, 1. / 252, -1. / 240, 1. / 132, -691. / 32760, 1. / 12}
	trigammaSeries = []float64{1. / 6, -1. / 30, 1. / 42, -1. / 30, 5. / 66, -691. / 2730, 7. / 6}
)

// remainder returns a series at y, divided by a power of y.
func (l lowering) remainder(y Expr, power int, series []float64) Expr {
	r := l.div(one, y)
	sum := l.polynomial(l.mul(r, r), series...)
	for range power {
		sum = l.mul(sum, r)
	}
	return sum
}

// raise returns x, raised by gammaShift where least is below that. There, steps is
// op over step at x, x + 1 and so on, and elsewhere op's identity. A least of 0 or less gives NaN.
func (l lowering) raise(x, least Expr, op Op, step func(x Expr) Expr) (y, steps Expr) {
	terms, identity := make([]Expr, gammaShift), zero
	for i := range terms {
		terms[i] = step(l.add(x, l.k(float64(i))))
	}
	if op == Mul {
		identity = one
	}
	low, negative := l.below(least, gammaShift), l.below(least, 0)
	return l.when(low, l.when(negative, l.k(math.NaN()), l.add(x, l.k(gammaShift))), x), l.when(low, l.fold(op, terms), identity)
}

func lowerLogGamma(l lowering, x, _ Expr) Expr {
	y, product := l.raise(x, x, Mul, func(x Expr) Expr { return x })
	stirling := l.mul(l.sub(y, l.k(0.5)), l.sub(l.log(y), one))
	return l.sub(l.add(stirling, l.k(math.Log(2*math.Pi)/2-0.5), l.remainder(y, 1, logGammaSeries)), l.log(product))
}

func lowerDigamma(l lowering, x, _ Expr) Expr {
	y, sum := l.raise(x, x, Add, func(x Expr) Expr { return l.div(one, x) })
	return l.sub(l.log(y), l.add(l.div(l.k(0.5), y), l.remainder(y, 2, digammaSeries), sum))
}

func lowerTrigamma(l lowering, x, _ Expr) Expr {
	y, sum := l.raise(x, x, Add, func(x Expr) Expr { return l.div(one, l.mul(x, x)) })
	return l.add(l.remainder(y, 1, []float64{1}), l.remainder(y, 2, []float64{0.5}), l.remainder(y, 3, trigammaSeries), sum)
}

func withLowering(r *Routine, lower func(lowering, Expr, calculus.Order) Expr) *Routine {
	r.lower = lower
	return r
}

// lowerStirling is what Stirling's formula leaves of log Γ(x), or a derivative of that.
func lowerStirling(l lowering, x Expr, order calculus.Order) Expr {
	low, half := l.below(x, gammaShift), l.div(l.k(0.5), x)
	switch order {
	case calculus.Value:
		formula := l.add(l.mul(l.sub(x, l.k(0.5)), l.log(x)), l.sub(l.k(math.Log(2*math.Pi)/2), x))
		return l.when(low, l.sub(l.do(opLogGamma, x), formula), l.remainder(x, 1, logGammaSeries))
	case calculus.Gradient:
		return l.when(low, l.add(l.sub(l.do(opDigamma, x), l.log(x)), half), l.neg(l.remainder(x, 2, digammaSeries)))
	}
	return l.when(low, l.sub(l.do(opTrigamma, x), l.div(l.add(one, half), x)), l.remainder(x, 3, trigammaSeries))
}

// The differences f(a + b) − f(a) take b out of the leading terms, which would cancel where a is large.

func lowerLogGammaDiff(l lowering, a, b Expr) Expr {
	y, product := l.raise(a, l.do(opMin, a, l.add(a, b)), Mul, func(x Expr) Expr { return l.div(l.add(x, b), x) })
	z := l.add(y, b)
	leading := l.add(l.mul(l.sub(y, l.k(0.5)), l.do(opLog1p, l.div(b, y))), l.mul(b, l.sub(l.log(z), one)))
	return l.sub(l.add(leading, l.sub(l.remainder(z, 1, logGammaSeries), l.remainder(y, 1, logGammaSeries))), l.log(product))
}

// closer returns 1/x − 1/(x + b), and closerSquared the same for the squares.
func (l lowering) closer(x, b Expr) Expr { return l.div(l.div(b, x), l.add(x, b)) }

func (l lowering) closerSquared(x, b Expr) Expr {
	return l.mul(l.closer(x, b), l.add(l.div(one, x), l.div(one, l.add(x, b))))
}

func lowerDigammaDiff(l lowering, a, b Expr) Expr {
	y, sum := l.raise(a, l.do(opMin, a, l.add(a, b)), Add, func(x Expr) Expr { return l.closer(x, b) })
	rest := l.sub(l.remainder(y, 2, digammaSeries), l.remainder(l.add(y, b), 2, digammaSeries))
	return l.add(l.do(opLog1p, l.div(b, y)), l.mul(l.k(0.5), l.closer(y, b)), rest, sum)
}

func lowerTrigammaDiff(l lowering, a, b Expr) Expr {
	y, sum := l.raise(a, l.do(opMin, a, l.add(a, b)), Add, func(x Expr) Expr { return l.closerSquared(x, b) })
	rest := l.sub(l.remainder(y, 3, trigammaSeries), l.remainder(l.add(y, b), 3, trigammaSeries))
	return l.neg(l.add(l.closer(y, b), l.mul(l.k(0.5), l.closerSquared(y, b)), rest, sum))
}

// The inverse of Mills's ratio at −t is t + e(t), where the excess e falls from 0.8 like 1/t.
// So (t + millsScale)·e(t) is nearly level, and a polynomial in u = (t − millsScale)/(t + millsScale).
const millsScale, millsTerms = 4, 22

// millsSeries has its coefficients, which interpolate package special at Chebyshev's points.
var millsSeries = sync.OnceValue(func() []float64 {
	powers, heights := mat.NewDense(millsTerms, millsTerms, nil), mat.NewVecDense(millsTerms, nil)
	for i := range millsTerms {
		u := math.Cos(math.Pi * (float64(i) + 0.5) / millsTerms)
		t := millsScale * (1 + u) / (1 - u)
		heights.SetVec(i, -special.InvMillsSlope(-t)/special.InvMills(-t)*(t+millsScale))
		for j := range millsTerms {
			powers.Set(i, j, math.Pow(u, float64(j)))
		}
	}
	var series mat.VecDense
	if err := series.SolveVec(powers, heights); err != nil {
		panic(err) // the points are fixed, and well apart
	}
	return series.RawVector().Data
})

// normalTail returns, for t = |a|, that excess, the log of the density, and the tail beyond t.
func (l lowering) normalTail(a Expr) (excess, logDensity, tail Expr) {
	t := l.abs(a)
	r := l.div(one, l.add(t, l.k(millsScale)))
	excess = l.mul(r, l.polynomial(l.sub(one, l.mul(l.k(2*millsScale), r)), millsSeries()...))
	logDensity = l.sub(l.mul(l.k(-0.5), t, t), l.k(math.Log(2*math.Pi)/2))
	return excess, logDensity, l.div(l.exp(logDensity), l.add(t, excess))
}

func lowerNormCDF(l lowering, a, _ Expr) Expr {
	_, _, tail := l.normalTail(a)
	return l.when(l.below(a, 0), tail, l.sub(one, tail))
}

func lowerLogNormCDF(l lowering, a, _ Expr) Expr {
	excess, logDensity, tail := l.normalTail(a)
	return l.when(l.below(a, 0), l.sub(logDensity, l.log(l.sub(excess, a))), l.do(opLog1p, l.neg(tail)))
}

func lowerInvMills(l lowering, a, _ Expr) Expr {
	excess, logDensity, tail := l.normalTail(a)
	return l.when(l.below(a, 0), l.sub(excess, a), l.div(l.exp(logDensity), l.sub(one, tail)))
}

func lowerInvMillsSlope(l lowering, a, _ Expr) Expr {
	excess, _, _ := l.normalTail(a)
	m := l.do(opInvMills, a)
	return l.neg(l.do(opTimes, m, l.when(l.below(a, 0), excess, l.add(a, m))))
}
