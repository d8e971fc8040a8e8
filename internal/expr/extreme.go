package expr

import (
	"math"

	"github.com/mle/mle/internal/vec"
	"github.com/mle/mle/special"
)

// The extreme-value families need t = log(1 + s·z)/s, which tends to z at s = 0,
// and its derivatives in s, whose textbook forms cancel there. Blocks of rows
// take the textbook forms, and are mended where s is below smallShape.
var smallShape = [3]float64{1e-100, 1e-3, 1e-3} // by order; t itself does not cancel

// log1pOverReach is the size of s·z below which the series is used.
const log1pOverReach = 0.05

// log1pOverSeries has, for each order, the coefficients in -s·z. They come from
// t being the sum of z(-s·z)^n/(n+1) from n = 0.
var log1pOverSeries = func() (c [3][14]float64) {
	for i := range c[0] {
		n := float64(i)
		c[0][i], c[1][i], c[2][i] = 1/(n+1), -(n+1)/(n+2), (n+2)*(n+1)/(n+3)
	}
	return c
}()

// log1pOver returns the derivative of t in s of order 0, 1 or 2.
func log1pOver(order int, z, s float64) float64 {
	y := s * z
	if order == 0 && math.Abs(y) > 1e-20 {
		return special.Log1p(y) / s
	}
	if math.Abs(y) < log1pOverReach {
		c, sum := &log1pOverSeries[order], 0.0
		for n := len(c) - 1; n > 0 && y != 0; n-- {
			sum = (sum + c[n]) * -y
		}
		sum += c[0]
		return sum * z * [3]float64{1, z, z * z}[order]
	}
	v := z / (1 + y)
	slope := (v - special.Log1p(y)/s) / s
	if order == 1 {
		return slope
	}
	return -(v*v + 2*slope) / s
}

// log1pOverOp returns the operation for a derivative of t, given its textbook
// form times s.
func log1pOverOp(name string, order int, textbook rule, partials [3]rule) operation {
	return operation{name: name, arity: 2, costly: true, edges: 3, partials: partials,
		scalar: func(z, s, _ float64) float64 { return log1pOver(order, z, s) },
		expand: func(g *Graph, n, z, s Expr) Expr {
			return g.Apply(opMend+Op(order), g.mul(textbook(g, n, z, s), g.Apply(opRecip, s)), z, s)
		}}
}

// mendOp returns the operation that passes on a derivative's textbook value,
// its first argument, unless s is small.
func mendOp(order int) operation {
	return operation{name: "mend", arity: 3, kernel: ternary(func(dst, value, z, s []float64) {
		small := smallShape[order]
		if lo, hi, _ := vec.Range(s); lo > small || hi < -small {
			copy(dst, value)
			return
		}
		for i := range dst {
			if math.Abs(s[i]) <= small {
				dst[i] = log1pOver(order, z[i], s[i])
			} else {
				dst[i] = value[i]
			}
		}
	})}
}

func addLog1pOver() {
	w := func(g *Graph, _, z, s Expr) Expr { return g.Apply(opRecip, g.add(one, g.mul(s, z))) }
	v := func(g *Graph, z, s Expr) Expr { return g.mul(z, w(g, none, z, s)) }
	next := func(op Op) rule { return func(g *Graph, _, z, s Expr) Expr { return g.Apply(op, z, s) } }
	ops[opLog1pOver] = log1pOverOp("log1pover", 0,
		func(g *Graph, _, z, s Expr) Expr { return g.Apply(opLog1p, g.mul(s, z)) },
		[3]rule{w, next(opLog1pOverSlope)})
	ops[opLog1pOverSlope] = log1pOverOp("log1poverslope", 1,
		func(g *Graph, _, z, s Expr) Expr { return g.sub(v(g, z, s), g.Apply(opLog1pOver, z, s)) },
		[3]rule{func(g *Graph, n, z, s Expr) Expr { return g.neg(g.mul(v(g, z, s), w(g, n, z, s))) }, next(opLog1pOverBend)})
	ops[opLog1pOverBend] = log1pOverOp("log1poverbend", 2, func(g *Graph, _, z, s Expr) Expr {
		return g.sub(g.mul(g.Const(-2), g.Apply(opLog1pOverSlope, z, s)), g.Apply(opSquare, v(g, z, s)))
	}, [3]rule{})
	for order := range 3 {
		ops[opMend+Op(order)] = mendOp(order)
	}
}
