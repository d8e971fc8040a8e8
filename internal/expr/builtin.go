package expr

import (
	"math"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/special"
)

// Builtin applies one of the functions that the catalogue's formulas use beside
// those of the language: any operation or routine by its name, or a form that
// suits itself to its arguments.
func (g *Graph) Builtin(name string, args ...Expr) Expr {
	switch name {
	case "gammap", "gammaq": // as exponentials, so that their logs keep the far tails
		return g.Apply(opExp, g.Builtin("log"+name, args...))
	case "betai":
		return g.Apply(opExp, g.Builtin("logbetai", args[0], args[1], args[2], g.not(args[2])))
	case "xlog": // k·log(p), and 0 where k is
		if k, p := args[0], args[1]; g.is(p, positive) {
			return g.mul(k, g.Apply(opLog, p))
		}
		return g.Apply(opXlogy, args...)
	case "xlog1m": // k·log(1 - p), likewise
		if k, p := args[0], args[1]; g.isLink(p) {
			return g.mul(k, g.Apply(opLog, g.not(p)))
		}
		return g.Apply(opXlog1py, args[0], g.neg(args[1]))
	case "logchance": // log(p) where x is 1, and log(1 - p) where it is 0
		x, p := args[0], args[1]
		if n := g.nodes[p]; g.isLink(p) && g.UsesRows(p) {
			return g.Apply(opLog, g.Apply(n.op, g.mul(g.sub(g.add(x, x), one), n.args[0])))
		}
		return g.add(g.Builtin("xlog", x, p), g.Builtin("xlog1m", g.not(x), p))
	case "over": // a/b, where b is often a/c
		if a, c, ok := g.match(args[1], Div); ok && a == args[0] {
			return c
		}
		return g.div(args[0], args[1])
	case "expm1over": // a·expm1(s·x)/s, which is a·x at s = 0
		a, s, x := args[0], args[1], args[2]
		if g.is(s, positive) {
			return g.mul(g.div(a, s), g.Apply(opExpm1, g.mul(s, x)))
		}
		return g.mul(a, g.Call(expm1Over, s, x))
	case "log1mexpexp": // log(1 - exp(-exp(w))), which is w long before exp(w) underflows
		w, far := args[0], g.Const(-40)
		return g.Apply(opIf, g.Apply(Less, w, far), w, g.Apply(opLog1mExp, g.neg(g.Apply(opExp, g.Apply(opMax, w, far)))))
	}
	for i := range ops {
		if ops[i].name == name {
			return g.Apply(Op(i), args...)
		}
	}
	for _, r := range routines {
		if r.Name == name {
			return g.Call(r, args...)
		}
	}
	panic("expr: no function " + name)
}

// PublicBuiltins has the number of arguments of each function of [Graph.Builtin] that
// is no operation, and that any formula may call.
var PublicBuiltins = map[string]int{"gammap": 2, "gammaq": 2, "betai": 3}

// isLink reports whether p is a symmetric distribution function of something.
func (g *Graph) isLink(p Expr) bool { return g.nodes[p].op == opLogistic || g.nodes[p].op == opNormCDF }

var routines = []*Routine{
	oneShapeTail("loggammap", special.LogGammaP, special.LogGammaPDerivs, 0),
	oneShapeTail("loggammaq", special.LogGammaQ, special.LogGammaQDerivs, 0),
	oneShapeTail("logskewnormcdf", special.LogSkewNormCDF, special.LogSkewNormCDFDerivs, math.Inf(-1)),
	oneShapeTail("logstudentcdf", special.LogStudentCDF, special.LogStudentCDFDerivs, math.Inf(-1)),
	oneShapeTail("loggengammacdf", special.LogGenGammaCDF, special.LogGenGammaCDFDerivs, math.Inf(-1)),
	oneShapeTail("loggengammapdf", func(q, w float64) float64 { return special.LogGenGammaPDF(q, w).Log }, special.LogGenGammaPDF, math.Inf(-1)),
	// The arguments are a, b, x and 1 - x.
	stateless("logbetai", 1<<3, 1<<2|1<<3, func(c *Call) {
		a, b, x, y := c.Args[0], c.Args[1], c.Args[2], c.Args[3]
		if c.order == calculus.Value {
			c.Value = special.LogBetaI(a, b, x, y)
			return
		}
		t := special.LogBetaIDerivs(a, b, x, y)
		if x == 0 || y == 0 {
			t.X = math.NaN() // see oneShapeTail
		}
		c.Value = t.Log
		copy(c.grad, []float64{t.A, t.B, t.X})
		copy(c.hess, []float64{t.AA, t.AB, t.AX, 0, 0, t.BB, t.BX, 0, 0, 0, t.XX})
	}),
	tweedieSeries, tweedieTail("logtweediecdf", false), tweedieTail("logtweediesurvival", true),
	withLowering(curve("stirling", special.StirlingError), lowerStirling),
	curve("logi0scaled", func(x float64) (_, _, _ float64) {
		return special.LogI0Scaled(x), special.BesselRatio(x) - 1, special.BesselRatioSlope(x)
	}),
	curve("normquantile", func(logP float64) (_, _, _ float64) {
		x := special.NormQuantileLog(logP)
		slope := 1 / special.InvMills(x)
		return x, slope, slope * (1 + x*slope)
	}),
}

func stateless(name string, passive, point uint, f func(*Call)) *Routine {
	return &Routine{Name: name, Exact: calculus.Hessian, passive: passive, point: point, New: func([]float64) func(*Call) { return f }}
}

// curve returns the routine for a function that gives its two derivatives.
func curve(name string, f func(float64) (value, slope, bend float64)) *Routine {
	return stateless(name, 0, 0, func(c *Call) {
		value, slope, bend := f(c.Args[0])
		c.Value = value
		if c.order > calculus.Value {
			c.grad[0], c.hess[0] = slope, bend
		}
	})
}

// oneShapeTail returns the routine for a tail whose support begins at edge.
func oneShapeTail(name string, value func(a, x float64) float64, derivs func(a, x float64) special.Tail, edge float64) *Routine {
	return stateless(name, 0, 1<<1, func(c *Call) {
		a, x := c.Args[0], c.Args[1]
		if c.order == calculus.Value {
			c.Value = value(a, x)
			return
		}
		t := derivs(a, x)
		if x == edge {
			t.X = math.NaN() // which on a closed bound asks for the limit from inside
		}
		c.Value = t.Log
		copy(c.grad, []float64{t.A, t.X})
		copy(c.hess, []float64{t.AA, t.AX, 0, t.XX})
	})
}
