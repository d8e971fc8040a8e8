package expr

import (
	"math"

	"github.com/mle/mle/internal/vec"
	"github.com/mle/mle/special"
)

// The operations that wide numbers are made of; see logs.go.

const (
	// maxLogSize is a logarithm whose exponential, and that of its negative, are normal numbers.
	maxLogSize = 700
	// maxExponent keeps a common exponent finite, so that it can be taken from an infinite one.
	maxExponent = 1e300
	// zeroHeadroom caps the log of what a mantissa of 0 is multiplied by. That is the
	// derivative in the mantissa, and a second derivative holds its square.
	zeroHeadroom = 300
)

// logSize is log|m|, kept within ±maxLogSize unless m is 0.
func logSize(m float64) float64 {
	if m == 0 {
		return math.Inf(-1)
	}
	return min(max(special.Log(math.Abs(m)), -maxLogSize), maxLogSize)
}

func logSizeKernel(dst, m []float64) {
	vec.Abs(dst, m)
	vec.Log(dst, dst)
	if lo, hi, _ := vec.Range(dst); lo >= -maxLogSize && hi <= maxLogSize {
		return
	}
	for i, l := range dst {
		if l > maxLogSize {
			dst[i] = maxLogSize
		} else if l < -maxLogSize && l >= -math.MaxFloat64 {
			dst[i] = -maxLogSize
		}
	}
}

func commonKernel(dst, a, b []float64) {
	vec.Max(dst, a, b)
	if lo, hi, _ := vec.Range(dst); lo >= -maxExponent && hi <= maxExponent {
		return
	}
	for i, l := range dst {
		dst[i] = min(max(l, -maxExponent), maxExponent)
	}
}

func headroom(m float64) float64 {
	if m == 0 {
		return zeroHeadroom
	}
	return math.Inf(1)
}

// parity is the sign of a^b, and 1 where a is 0.
func parity(a, b float64) float64 {
	if a < 0 {
		return math.Pow(-1, b)
	}
	return 1
}

func addWideOps() {
	type num = float64
	isZero := func(g *Graph, a Expr) Expr { return g.Apply(Equal, a, zero) }
	orOne := func(g *Graph, a Expr) Expr { return g.Apply(opIf, isZero(g, a), one, a) }

	// These only choose how a number is split, so they have no derivatives.
	ops[opLogSize] = operation{name: "logsize", arity: 1, costly: true,
		scalar: func(m, _, _ num) num { return logSize(m) }, kernel: unary(logSizeKernel)}
	ops[opRescale] = operation{name: "rescale", arity: 1, costly: true,
		scalar: func(m, _, _ num) num { return times(truth(m != 0), logSize(m)) }}
	ops[opLarger] = operation{name: "larger", arity: 2,
		scalar: func(a, b, _ num) num { return max(a, b) }, kernel: binary(vec.Max)}
	ops[opCommon] = operation{name: "common", arity: 2,
		scalar: func(a, b, _ num) num { return min(max(a, b, -maxExponent), maxExponent) }, kernel: binary(commonKernel)}
	ops[opHeadroom] = operation{name: "headroom", arity: 1,
		scalar: func(m, _, _ num) num { return headroom(m) },
		kernel: unary(func(dst, m []num) {
			for i := range dst {
				dst[i] = headroom(m[i])
			}
		})}
	ops[opCapped] = operation{name: "capped", arity: 2,
		scalar: func(a, b, _ num) num { return min(a, b) }, kernel: binary(vec.Min),
		partials: [3]rule{func(*Graph, Expr, Expr, Expr) Expr { return one }}}

	// a^b is signpower·exp(logpower). Where a is 0 the first is all of it, derivatives included.
	ops[opSignPower] = operation{name: "signpower", arity: 2,
		scalar: func(a, b, _ num) num {
			if a == 0 {
				return math.Pow(a, b)
			}
			return parity(a, b)
		},
		partials: [3]rule{func(g *Graph, _, a, b Expr) Expr {
			return g.Apply(opIf, isZero(g, a), g.Apply(opTimes, b, g.Apply(Pow, a, g.sub(b, one))), zero)
		}}}
	ops[opLogPower] = operation{name: "logpower", arity: 2, costly: true,
		scalar: func(a, b, _ num) num { return times(truth(a != 0), times(b, special.Log(math.Abs(a)))) },
		partials: [3]rule{
			func(g *Graph, _, a, b Expr) Expr {
				return g.Apply(opIf, isZero(g, a), zero, g.Apply(opTimes, b, g.Apply(opRecip, a)))
			},
			func(g *Graph, _, a, _ Expr) Expr { return g.Apply(opLog, g.Apply(opAbs, orOne(g, a))) }}}
	ops[opParity] = operation{name: "parity", arity: 2,
		scalar: func(a, b, _ num) num { return parity(a, b) },
		kernel: binary(func(dst, a, b []num) {
			for i := range dst {
				dst[i] = parity(a[i], b[i])
			}
		})}
}

// wideIdentity is the part of identity for these operations.
func (g *Graph) wideIdentity(op Op, a, b Expr) Expr {
	switch {
	case op == opSignPower && g.is(a, positive), op == opParity && g.is(a, nonNegative):
		return one
	case op == opLogPower && g.is(a, positive):
		return g.mul(b, g.Apply(opLog, a))
	}
	return none
}

// quickPower returns one of the two parts of a^b, with a base of 0 left to the exponent.
// That is cheaper over rows. A derivative there is NaN, which calls in the careful program.
func (s *simplifier) quickPower(op Op, a, b Expr) Expr {
	if op == opSignPower {
		return s.Apply(opParity, a, b)
	}
	if s.is(a, positive) {
		if log := s.splitLog(a, 8); log != none {
			return s.mul(b, log)
		}
	}
	return s.Builtin("xlog", b, s.Apply(opAbs, a))
}
