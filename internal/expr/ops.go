package expr

import (
	"maps"
	"math"
	"slices"

	"github.com/mle/mle/internal/vec"
	"github.com/mle/mle/special"
)

// An Op is an operation. Those that formulas call by name come from [Function].
type Op uint8

// The operators. A comparison gives 1 or 0.
const (
	Add Op = iota
	Sub
	Mul
	Div
	Neg
	Pow
	Equal
	NotEqual
	Less
	LessEq

	// Leaves, and the sum over rows.
	opConst
	opParam
	opColumn
	opPredictor
	opSum
	// The extremes of a column.
	opLeast
	opGreatest
	// The parameter that a row's level chooses. A plan makes it part of a predictor.
	opPick
	// An output of a Routine.
	opCall

	// Functions of the language.
	opIf
	opExp
	opExpm1
	opLog
	opLog1p
	opSqrt
	opAbs
	opSin
	opCos
	opAtan
	opTanh
	opMin
	opMax
	opLogGamma
	opLogBeta
	opLogistic
	opSoftplus
	opLogAddExp
	opXlogy
	opNormCDF
	opLogNormCDF

	// Made by rewrites and derivative rules.
	opSquare
	opRecip
	opSign
	opTimes
	opChain
	opDecay
	opLogisticOf
	opLog1mExp
	opDigamma
	opTrigamma
	opLogGammaDiff
	opDigammaDiff
	opTrigammaDiff
	opInvMills
	opInvMillsSlope

	// Made by LogOf.
	opLogSize
	opRescale
	opLarger
	opCommon
	opHeadroom
	opCapped
	opSignPower
	opLogPower
	opParity

	// Used by the catalogue.
	opFloor
	opXlog1py
	opDeviance
	opVersine
	opLog1pOver
	opLog1pOverSlope
	opLog1pOverBend
	opMend // one for each of the three above
	_
	_

	opCount
)

// A rule builds an expression from a node n and its arguments a and b.
type rule func(g *Graph, n, a, b Expr) Expr

// An operation is all that the stages know about an Op.
type operation struct {
	name     string
	arity    int
	public   bool // formulas call it by name
	variadic bool // formulas may fold it over more than two arguments
	commutes bool
	costly   bool // worth a column of its own when it depends on data alone
	sign     Sign // of every result
	// edges has bit i set if the result can stop being finite when argument i
	// moves, unless that argument is known not to be negative.
	edges uint8

	// scalar is nil for the leaves, the sum, and what only expand makes.
	scalar func(a, b, c float64) float64
	// kernel works on a block of rows. Without it, scalar runs on each.
	kernel kernel
	// right and left replace kernel when that argument is the same in all rows.
	right, left kernel
	// expand, if set, replaces kernel by steps that related nodes can share.
	expand rule
	// partials holds the derivative in each argument; nil stands for 0. The
	// operations that only second derivatives use have none.
	partials [3]rule

	// A database computes it by its spelling, or else as lower writes it. With neither, it cannot.
	sql   spelling
	lower lowerRule
}

var ops [opCount]operation

// Function returns the operation that formulas call by name, and how many
// arguments it takes. A variadic one folds over any greater number.
func Function(name string) (op Op, arity int, variadic, ok bool) {
	for i := range ops {
		if o := &ops[i]; o.public && o.name == name {
			return Op(i), o.arity, o.variadic, true
		}
	}
	return 0, 0, false, false
}

// Functions lists the names that [Function] knows, and the [PublicBuiltins].
func Functions() []string {
	names := slices.Sorted(maps.Keys(PublicBuiltins))
	for i := range ops {
		if ops[i].public {
			names = append(names, ops[i].name)
		}
	}
	return names
}

func truth(ok bool) float64 {
	if ok {
		return 1
	}
	return 0
}

// times is a·b, and 0 where a is 0 whatever b is.
func times(a, b float64) float64 {
	if a == 0 {
		return 0
	}
	return a * b
}

// The table is filled here because its rules refer back to it.
func init() {
	type (
		num = float64
		d   = [3]rule
	)
	plus := func(*Graph, Expr, Expr, Expr) Expr { return one }
	minus := func(*Graph, Expr, Expr, Expr) Expr { return minusOne }
	first := func(_ *Graph, _, a, _ Expr) Expr { return a }
	second := func(_ *Graph, _, _, b Expr) Expr { return b }
	call := func(op Op) rule { return func(g *Graph, _, a, _ Expr) Expr { return g.Apply(op, a) } }

	ops = [opCount]operation{
		opConst:     {name: "const"},
		opParam:     {name: "θ"},
		opColumn:    {name: "x"},
		opPredictor: {name: "η"},
		opPick:      {name: "pick", arity: 1},
		opCall:      {name: "call", costly: true},
		opLeast:     {name: "least"},
		opGreatest:  {name: "greatest"},
		opSum:       {name: "Σ", arity: 1, partials: d{plus}},

		Add: {name: "+", arity: 2, commutes: true,
			scalar: func(a, b, _ num) num { return a + b },
			kernel: binary(vec.Add), right: withScalar(vec.AddScalar),
			partials: d{plus, plus}},
		Sub: {name: "-", arity: 2,
			scalar: func(a, b, _ num) num { return a - b },
			kernel: binary(vec.Sub), left: scalarWith(vec.ScalarSub),
			right:    withScalar(func(dst, a []num, s num) { vec.AddScalar(dst, a, -s) }),
			partials: d{plus, minus}},
		Mul: {name: "*", arity: 2, commutes: true,
			scalar: func(a, b, _ num) num { return a * b },
			kernel: binary(vec.Mul), right: withScalar(vec.MulScalar),
			partials: d{second, first}},
		Div: {name: "/", arity: 2,
			scalar: func(a, b, _ num) num { return a / b },
			kernel: binary(vec.Div), right: withScalar(vec.DivScalar), left: scalarWith(vec.ScalarDiv),
			partials: d{
				func(g *Graph, _, _, b Expr) Expr { return g.Apply(opRecip, b) },
				func(g *Graph, n, _, b Expr) Expr { return g.neg(g.mul(n, g.Apply(opRecip, b))) }}},
		Neg: {name: "-", arity: 1,
			scalar: func(a, _, _ num) num { return -a }, kernel: unary(vec.Neg), partials: d{minus}},
		Pow: {name: "^", arity: 2, costly: true, edges: 1,
			scalar: func(a, b, _ num) num { return math.Pow(a, b) },
			kernel: binary(vec.Pow), right: withScalar(vec.PowScalar),
			partials: d{powerRule, func(g *Graph, n, a, _ Expr) Expr {
				if g.careful {
					return g.Apply(opXlogy, n, a)
				}
				return g.mul(n, g.Apply(opLog, a))
			}}},
		opSquare: {name: "square", arity: 1, sign: nonNegative,
			scalar: func(a, _, _ num) num { return a * a }, kernel: unary(vec.Square),
			partials: d{func(g *Graph, _, a, _ Expr) Expr { return g.mul(g.Const(2), a) }}},
		opRecip: {name: "recip", arity: 1,
			scalar: func(a, _, _ num) num { return 1 / a }, kernel: unary(vec.Recip),
			partials: d{func(g *Graph, n, _, _ Expr) Expr { return g.neg(g.mul(n, n)) }}},
		opSqrt: {name: "sqrt", arity: 1, public: true, sign: nonNegative, edges: 1,
			scalar: func(a, _, _ num) num { return math.Sqrt(a) }, kernel: unary(vec.Sqrt),
			partials: d{func(g *Graph, n, _, _ Expr) Expr { return g.mul(g.Const(0.5), g.Apply(opRecip, n)) }}},
		opTimes: {name: "times", arity: 2,
			scalar: func(a, b, _ num) num { return times(a, b) }, kernel: binary(timesKernel),
			partials: d{second, first}},
		// The product of the careful chain rule: 0 if either factor is.
		opChain: {name: "chain", arity: 2, commutes: true,
			scalar: func(a, b, _ num) num { return chain(a, b) }, kernel: binary(chainKernel), right: withScalar(chainScalar)},

		Equal: {name: "==", arity: 2, commutes: true, sign: unit,
			scalar: func(a, b, _ num) num { return truth(a == b) }, kernel: binary(vec.Equal)},
		NotEqual: {name: "!=", arity: 2, commutes: true, sign: unit,
			scalar: func(a, b, _ num) num { return truth(a != b) }, kernel: binary(vec.NotEqual)},
		Less: {name: "<", arity: 2, sign: unit,
			scalar: func(a, b, _ num) num { return truth(a < b) }, kernel: binary(vec.Less)},
		LessEq: {name: "<=", arity: 2, sign: unit,
			scalar: func(a, b, _ num) num { return truth(a <= b) }, kernel: binary(vec.LessEq)},
		// Apply makes the condition of opIf 0 or 1.
		opIf: {name: "if", arity: 3, public: true,
			scalar: func(c, a, b num) num {
				if c != 0 {
					return a
				}
				return b
			},
			kernel:   ternary(vec.Select),
			partials: d{nil, first, func(g *Graph, _, c, _ Expr) Expr { return g.not(c) }}},
		opAbs: {name: "abs", arity: 1, public: true, sign: nonNegative,
			scalar: func(a, _, _ num) num { return math.Abs(a) }, kernel: unary(vec.Abs), partials: d{call(opSign)}},
		opSign: {name: "sign", arity: 1, kernel: unary(vec.Sign),
			scalar: func(a, _, _ num) num {
				if a == 0 || math.IsNaN(a) {
					return a
				}
				return math.Copysign(1, a)
			}},
		opMin: {name: "min", arity: 2, public: true, variadic: true,
			scalar: func(a, b, _ num) num { return min(a, b) }, kernel: binary(vec.Min),
			partials: d{
				func(g *Graph, _, a, b Expr) Expr { return g.Apply(LessEq, a, b) },
				func(g *Graph, _, a, b Expr) Expr { return g.Apply(Less, b, a) }}},
		opMax: {name: "max", arity: 2, public: true, variadic: true,
			scalar: func(a, b, _ num) num { return max(a, b) }, kernel: binary(vec.Max),
			partials: d{
				func(g *Graph, _, a, b Expr) Expr { return g.Apply(LessEq, b, a) },
				func(g *Graph, _, a, b Expr) Expr { return g.Apply(Less, a, b) }}},

		opExp: {name: "exp", arity: 1, public: true, costly: true, sign: positive,
			scalar: func(a, _, _ num) num { return special.Exp(a) }, kernel: unary(vec.Exp),
			partials: d{func(_ *Graph, n, _, _ Expr) Expr { return n }}},
		opExpm1: {name: "expm1", arity: 1, public: true, costly: true,
			scalar: func(a, _, _ num) num { return special.Expm1(a) }, kernel: unary(vec.Expm1), partials: d{call(opExp)}},
		opLog: {name: "log", arity: 1, public: true, costly: true, edges: 1,
			scalar: func(a, _, _ num) num { return special.Log(a) }, kernel: unary(vec.Log), partials: d{call(opRecip)}},
		opLog1p: {name: "log1p", arity: 1, public: true, costly: true, edges: 1,
			scalar: func(a, _, _ num) num { return special.Log1p(a) }, kernel: unary(vec.Log1p),
			partials: d{func(g *Graph, _, a, _ Expr) Expr { return g.Apply(opRecip, g.add(one, a)) }}},
		opLog1mExp: {name: "log1mexp", arity: 1, costly: true, edges: 1,
			scalar: func(a, _, _ num) num { return special.Log1mExp(a) }, kernel: unary(vec.Log1mExp),
			partials: d{func(g *Graph, _, a, _ Expr) Expr {
				return g.mul(g.Apply(opExp, a), g.Apply(opRecip, g.Apply(opExpm1, a)))
			}}},
		opXlogy: {name: "xlogy", arity: 2, public: true, costly: true, edges: 2,
			scalar: func(a, b, _ num) num { return times(a, special.Log(b)) },
			expand: func(g *Graph, _, a, b Expr) Expr { return g.Apply(opTimes, a, g.Apply(opLog, b)) },
			partials: d{
				func(g *Graph, _, _, b Expr) Expr { return g.Apply(opLog, b) },
				func(g *Graph, _, a, b Expr) Expr {
					// Dividing by 1 where a is 0 keeps the second derivative finite too.
					if !g.UsesParams(a) {
						return g.mul(a, g.Apply(opRecip, g.Apply(opIf, a, b, one)))
					}
					return g.Apply(opTimes, a, g.Apply(opRecip, b))
				}}},

		opSin: {name: "sin", arity: 1, public: true, costly: true,
			scalar: func(a, _, _ num) num { return math.Sin(a) }, kernel: unary(vec.Sin), partials: d{call(opCos)}},
		opCos: {name: "cos", arity: 1, public: true, costly: true,
			scalar: func(a, _, _ num) num { return math.Cos(a) }, kernel: unary(vec.Cos),
			partials: d{func(g *Graph, _, a, _ Expr) Expr { return g.neg(g.Apply(opSin, a)) }}},
		opAtan: {name: "atan", arity: 1, public: true, costly: true,
			scalar: func(a, _, _ num) num { return math.Atan(a) }, kernel: unary(vec.Atan),
			partials: d{func(g *Graph, _, a, _ Expr) Expr { return g.Apply(opRecip, g.add(one, g.Apply(opSquare, a))) }}},
		opTanh: {name: "tanh", arity: 1, public: true, costly: true,
			scalar: func(a, _, _ num) num { return math.Tanh(a) }, kernel: unary(vec.Tanh),
			partials: d{func(g *Graph, _, a, _ Expr) Expr { return g.mul(g.Const(4), g.logisticSlope(g.mul(g.Const(2), a))) }}},

		// Over rows, these three share one exponential, opDecay.
		opLogistic: {name: "logistic", arity: 1, public: true, costly: true, sign: positive | unit,
			scalar:   func(a, _, _ num) num { return special.Logistic(a) },
			expand:   func(g *Graph, _, a, _ Expr) Expr { return g.Apply(opLogisticOf, a, g.decay(a)) },
			partials: d{func(g *Graph, _, a, _ Expr) Expr { return g.logisticSlope(a) }}},
		opSoftplus: {name: "softplus", arity: 1, public: true, costly: true, sign: positive,
			scalar:   func(a, _, _ num) num { return special.Softplus(a) },
			expand:   func(g *Graph, n, a, _ Expr) Expr { return expandLogAddExp(g, n, a, zero) },
			partials: d{call(opLogistic)}},
		opLogAddExp: {name: "logaddexp", arity: 2, public: true, variadic: true, costly: true,
			scalar: func(a, b, _ num) num { return special.LogAddExp(a, b) }, expand: expandLogAddExp,
			partials: d{
				func(g *Graph, _, a, b Expr) Expr { return g.Apply(opLogistic, g.sub(a, b)) },
				func(g *Graph, _, a, b Expr) Expr { return g.Apply(opLogistic, g.neg(g.sub(a, b))) }}},
		opDecay:      {name: "decay", arity: 1, sign: unit, kernel: unary(vec.Decay)},
		opLogisticOf: {name: "logisticof", arity: 2, kernel: binary(vec.LogisticOf)},

		opLogGamma: {name: "lgamma", arity: 1, public: true, costly: true,
			scalar: func(a, _, _ num) num { return special.LogGamma(a) }, kernel: unary(vec.LogGamma),
			partials: d{call(opDigamma)}},
		opDigamma: {name: "digamma", arity: 1, costly: true,
			scalar: func(a, _, _ num) num { return special.Digamma(a) }, kernel: unary(vec.Digamma),
			partials: d{call(opTrigamma)}},
		opTrigamma: {name: "trigamma", arity: 1, costly: true,
			scalar: func(a, _, _ num) num { return special.Trigamma(a) }, kernel: unary(vec.Trigamma)},
		opLogBeta: {name: "lbeta", arity: 2, public: true, costly: true, edges: 3,
			scalar: func(a, b, _ num) num { return special.LogBeta(a, b) },
			partials: d{
				func(g *Graph, _, a, b Expr) Expr { return g.neg(g.Apply(opDigammaDiff, a, b)) },
				func(g *Graph, _, a, b Expr) Expr { return g.neg(g.Apply(opDigammaDiff, b, a)) }}},
		// Each difference is f(a + b) - f(a).
		opLogGammaDiff: {name: "lgammadiff", arity: 2, costly: true,
			scalar: func(a, b, _ num) num { return special.LogGammaDiff(a, b) }, kernel: binary(vec.LogGammaDiff),
			partials: d{
				func(g *Graph, _, a, b Expr) Expr { return g.Apply(opDigammaDiff, a, b) },
				func(g *Graph, _, a, b Expr) Expr { return g.Apply(opDigamma, g.add(a, b)) }}},
		opDigammaDiff: {name: "digammadiff", arity: 2, costly: true,
			scalar: func(a, b, _ num) num { return special.DigammaDiff(a, b) }, kernel: binary(vec.DigammaDiff),
			partials: d{
				func(g *Graph, _, a, b Expr) Expr { return g.Apply(opTrigammaDiff, a, b) },
				func(g *Graph, _, a, b Expr) Expr { return g.Apply(opTrigamma, g.add(a, b)) }}},
		opTrigammaDiff: {name: "trigammadiff", arity: 2, costly: true,
			scalar: func(a, b, _ num) num { return special.TrigammaDiff(a, b) }, kernel: binary(vec.TrigammaDiff)},

		opNormCDF: {name: "normcdf", arity: 1, public: true, costly: true, sign: positive | unit,
			scalar: func(a, _, _ num) num { return special.NormCDF(a) }, kernel: unary(vec.NormCDF),
			partials: d{func(g *Graph, _, a, _ Expr) Expr {
				return g.mul(g.Const(1/(math.Sqrt2*math.SqrtPi)), g.Apply(opExp, g.mul(g.Const(-0.5), g.Apply(opSquare, a))))
			}}},
		opLogNormCDF: {name: "lognormcdf", arity: 1, public: true, costly: true,
			scalar: func(a, _, _ num) num { return special.LogNormCDF(a) }, kernel: unary(vec.LogNormCDF),
			partials: d{call(opInvMills)}},
		opInvMills: {name: "invmills", arity: 1, costly: true,
			scalar: func(a, _, _ num) num { return special.InvMills(a) }, kernel: unary(vec.InvMills),
			partials: d{call(opInvMillsSlope)}},
		opInvMillsSlope: {name: "invmillsslope", arity: 1, costly: true,
			scalar: func(a, _, _ num) num { return special.InvMillsSlope(a) }, kernel: unary(vec.InvMillsSlope),
			partials: d{func(g *Graph, n, a, _ Expr) Expr {
				m := g.Apply(opInvMills, a)
				return g.neg(g.add(m, g.mul(n, g.add(a, g.add(m, m)))))
			}}},

		opFloor: {name: "floor", arity: 1, scalar: func(a, _, _ num) num { return math.Floor(a) }, kernel: unary(vec.Floor)},
		// As xlogy(a, 1 + b).
		opXlog1py: {name: "xlog1py", arity: 2, costly: true, edges: 2,
			scalar: func(a, b, _ num) num { return times(a, special.Log1p(b)) },
			expand: func(g *Graph, _, a, b Expr) Expr { return g.Apply(opTimes, a, g.Apply(opLog1p, b)) },
			partials: d{func(g *Graph, _, _, b Expr) Expr { return g.Apply(opLog1p, b) }, func(g *Graph, _, a, b Expr) Expr {
				return g.mul(a, g.Apply(opRecip, g.Apply(opIf, a, g.add(one, b), one)))
			}}},
		// r - 1 - log(r) for r = a/b. Taken whole, it keeps its digits near r = 1.
		opDeviance: {name: "deviance", arity: 2, costly: true,
			scalar: func(a, b, _ num) num { return a/b - 1 - special.Log(a/b) },
			expand: func(g *Graph, _, a, b Expr) Expr {
				r := g.mul(a, g.Apply(opRecip, b))
				return g.sub(g.node(Sub, [3]Expr{r, one}), g.Apply(opLog, r))
			},
			partials: d{func(g *Graph, _, a, b Expr) Expr { return g.div(g.div(g.sub(a, b), b), a) }, func(g *Graph, _, a, b Expr) Expr {
				r := g.Apply(opRecip, b)
				return g.mul(g.mul(g.sub(b, a), r), r)
			}}},
		// 1 - cos(a), with all its digits near 0.
		opVersine: {name: "versine", arity: 1, costly: true, sign: nonNegative,
			scalar: func(a, _, _ num) num { s := math.Sin(a / 2); return 2 * s * s },
			expand: func(g *Graph, _, a, _ Expr) Expr {
				return g.mul(g.Const(2), g.Apply(opSquare, g.Apply(opSin, g.mul(a, g.Const(0.5)))))
			},
			partials: d{call(opSin)}},
	}
	addLog1pOver()
	addWideOps()
	addSpellings()
	addLowerRules()
}

// powerRule is the derivative of n = a^b in a. Dividing n by a saves a power,
// but gives NaN at a = 0.
func powerRule(g *Graph, n, a, b Expr) Expr {
	if g.careful {
		return g.Apply(opTimes, b, g.Apply(Pow, a, g.sub(b, one)))
	}
	return g.mul(b, g.mul(n, g.Apply(opRecip, a)))
}

// logisticSlope is p(1 - p) for p = logistic(a), accurate in both tails.
func (g *Graph) logisticSlope(a Expr) Expr {
	return g.mul(g.Apply(opLogistic, a), g.Apply(opLogistic, g.neg(a)))
}

// decay returns exp(-|a|), the same node for a and -a.
func (g *Graph) decay(a Expr) Expr {
	if x, _, ok := g.match(a, Neg); ok {
		a = x
	}
	return g.Apply(opDecay, a)
}

// expandLogAddExp writes log(e^a + e^b) as max(a, b) + log1p(exp(-|a - b|)).
func expandLogAddExp(g *Graph, _, a, b Expr) Expr {
	return g.add(g.Apply(opMax, a, b), g.Apply(opLog1p, g.decay(g.sub(a, b))))
}
