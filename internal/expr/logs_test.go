package expr

import (
	"math"
	"testing"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/numeric"
)

func wantJet(t *testing.T, what string, got, want []float64, tol float64) {
	t.Helper()
	size := 1.0
	for _, v := range want {
		size = max(size, math.Abs(v))
	}
	for i := range want {
		if !near(got[i], want[i], tol, size) {
			t.Fatalf("%s: got %v, want %v", what, got, want)
		}
	}
}

// term returns a random sum, product or power, of either sign.
func (g *generator) term(depth int) Expr {
	if depth == 0 {
		return g.pick([]Expr{g.any(1), g.positive(0), g.positive(1), g.exp(g.any(1)), g.Apply(Equal, g.real[4], zero)})
	}
	a, b := g.term(depth-1), g.term(g.rng.IntN(depth))
	switch k := g.rng.IntN(11); k {
	case 0:
		return g.Apply(Pow, a, g.pick([]Expr{g.real[4], g.any(0), g.Const(11), g.Const(2), g.Const(-0.5)}))
	case 1:
		return g.Apply(opIf, g.Apply(Less, g.any(0), g.any(0)), a, g.pick([]Expr{b, zero}))
	case 2:
		return g.Apply([]Op{opSqrt, opLogistic, opNormCDF, opExpm1}[g.rng.IntN(4)], a)
	case 3:
		return g.div(a, g.positive(2))
	default:
		return g.Apply([]Op{Add, Add, Add, Mul, Mul, Mul, Sub}[k-4], a, b)
	}
}

func TestLogOfKeepsValuesSupportAndDerivatives(t *testing.T) {
	possible, impossible := 0, 0
	for seed := range 1000 {
		g := newGenerator(seed, 1+seed%3, false)
		e := g.term(1 + seed%4)
		written, rewritten := g.log(e), g.LogOf(e)
		if seed%5 == 0 {
			rewritten = g.LogOfIntegrand(e)
		}
		want := flatten(eval(t, g.bind(written, true), g.theta, nil, calculus.Hessian))
		if math.Abs(want[0]) > 25 && numeric.Finite(want[0]) {
			continue // the written form has lost digits
		}
		what, scalars := g.Format(written), g.byRow(rewritten, g.theta)
		for i, w := range g.byRow(written, g.theta) {
			if numeric.Finite(w) && !near(scalars[i], w, 1e-8, 1) || !numeric.Finite(w) && math.Abs(scalars[i]) < 25 {
				t.Fatalf("seed %d, %s: row %d is %v, want %v", seed, what, i, scalars[i], w)
			}
		}
		for _, careful := range []bool{false, true} {
			got := flatten(eval(t, g.bind(rewritten, careful), g.theta, nil, calculus.Hessian))
			switch sum := sumOf(want); {
			case numeric.Finite(sum):
				possible++
				wantJet(t, what, got, want, 1e-7)
			case !numeric.Finite(want[0]):
				impossible++
				if math.Abs(got[0]) < 25 {
					t.Fatalf("seed %d, %s: got %v at an impossible point", seed, what, got[0])
				}
			}
		}
	}
	if possible < 500 || impossible < 100 {
		t.Errorf("%d points were possible and %d impossible, want many of each", possible, impossible)
	}
}

func sumOf(values []float64) (sum float64) {
	for _, v := range values {
		sum += v
	}
	return sum
}

// Each textbook form overflows or underflows on a row, and is compared with one worked into logs by hand.
func TestLogOfFarRows(t *testing.T) {
	f := newFixture()
	p, a, b, x := f.param(unit), f.param(positive), f.param(positive), f.data(0, 1, 3, 900)
	theta := []float64{0.3, 2, 5}
	pow := func(a, b Expr) Expr { return f.Apply(Pow, a, b) }
	mix := func(u, v Expr) Expr { return f.add(f.mul(p, u), f.mul(f.not(p), v)) }
	logMix := func(u, v Expr) Expr { return f.Apply(opLogAddExp, f.add(f.log(p), u), f.add(f.log(f.not(p)), v)) }
	logFactorial := f.Apply(opLogGamma, f.add(x, one))
	poisson := func(m Expr) Expr { return f.div(f.mul(f.exp(f.neg(m)), pow(m, x)), f.exp(logFactorial)) }
	logPoisson := func(m Expr) Expr { return f.sub(f.sub(f.mul(x, f.log(m)), m), logFactorial) }
	bell := func(m Expr) Expr { return f.neg(f.square(f.sub(x, m))) }
	tail := func(m Expr) Expr { return f.not(f.Apply(opNormCDF, f.sub(x, m))) }
	isZero, base := f.Apply(Equal, x, zero), f.sub(a, x)
	product, logProduct := one, zero
	for i := range 200 {
		factor := f.div(p, f.add(x, f.Const(float64(i+1))))
		product, logProduct = f.mul(product, factor), f.add(logProduct, f.log(factor))
	}
	for name, tc := range map[string][2]Expr{
		"normals":       {mix(f.exp(bell(a)), f.exp(bell(b))), logMix(bell(a), bell(b))},
		"Poissons":      {mix(poisson(a), poisson(b)), logMix(logPoisson(a), logPoisson(b))},
		"extra zeros":   {mix(isZero, poisson(a)), logMix(f.log(isZero), logPoisson(a))},
		"a branch":      {mix(f.Apply(opIf, isZero, one, zero), poisson(a)), logMix(f.log(isZero), logPoisson(a))},
		"tails":         {mix(tail(a), tail(b)), logMix(f.log(tail(a)), f.log(tail(b)))},
		"a root":        {f.Apply(opSqrt, poisson(a)), f.mul(f.Const(0.5), logPoisson(a))},
		"an even power": {pow(f.add(base, p), f.Const(400)), f.mul(f.Const(200), f.log(f.square(f.add(base, p))))},
		"expm1":         {f.sub(f.exp(f.mul(a, f.Const(500))), one), f.mul(a, f.Const(500))},
		"a rare event":  {f.not(f.exp(f.neg(f.exp(f.sub(bell(a), f.Const(50)))))), f.sub(bell(a), f.Const(50))},
		"a product":     {product, logProduct},
	} {
		t.Run(name, func(t *testing.T) {
			root, want := f.LogOf(tc[0]), flatten(eval(t, f.bind(tc[1], true), theta, nil, calculus.Hessian))
			for _, careful := range []bool{false, true} {
				wantJet(t, "the jet", flatten(eval(t, f.bind(root, careful), theta, nil, calculus.Hessian)), want, 1e-9)
			}
			wantJet(t, "the rows", f.byRow(root, theta), f.byRow(tc[1], theta), 1e-12)
		})
	}
}

func TestLogOfWhereATermIsZero(t *testing.T) {
	// With p = 0, -log(p·e^(-x) + (1 - p)·e^(-x - 1)) is x + 1, with slope 1 - e and curvature (e - 1)².
	f := newFixture()
	p, x := f.param(unit), f.data(2000)
	root := f.LogOf(f.add(f.mul(p, f.exp(f.neg(x))), f.mul(f.not(p), f.exp(f.sub(minusOne, x)))))
	e := f.bind(root, false)
	wantJet(t, "p = 0", flatten(eval(t, e, []float64{0}, nil, calculus.Hessian)), []float64{2001, 1 - math.E, (math.E - 1) * (math.E - 1)}, 1e-14)
	if e.careful != nil {
		t.Error("a weight of 0 needed the careful program")
	}

	// At a = 0, -log(1 + a^1 + a^2) is 0, with slope -1 and curvature -1.
	f = newFixture()
	a, first, second := f.param(0), f.data(1), f.data(2)
	root = f.LogOf(f.add(f.add(one, f.Apply(Pow, a, first)), f.Apply(Pow, a, second)))
	wantJet(t, "a = 0", flatten(eval(t, f.bind(root, false), []float64{0}, nil, calculus.Hessian)), []float64{0, -1, -1}, 1e-14)
}

func TestLogOfAProductCollapses(t *testing.T) {
	f := newFixture()
	rate, shape, x := f.param(positive), f.param(positive), f.data(1, 2, 5)
	kernel := f.mul(f.Apply(Pow, f.mul(rate, x), f.sub(shape, one)), f.exp(f.neg(f.mul(rate, x))))
	if !f.bind(f.LogOf(f.div(f.mul(rate, kernel), f.exp(f.Apply(opLogGamma, shape)))), false).Collapsed() {
		t.Error("a gamma density under log still visits the rows")
	}
}

func TestFailedQuadratureOverflows(t *testing.T) {
	f := newFixture()
	a, u := f.param(0), f.Local(positive)
	logIntegral := func(e Expr, divides bool) float64 {
		root := f.LogIntegral(u, f.LogOfIntegrand(e), false, divides)(zero, one, zero, one)
		return NewScalar(f.Graph, 1, root).Value([]float64{1e7})
	}
	ripple := f.add(f.Const(2), f.Apply(opSin, f.mul(a, u)))
	if got := logIntegral(ripple, true); !math.IsInf(got, -1) {
		t.Errorf("a constant that cannot be found is %v, want -Inf", got)
	}
	if got := logIntegral(ripple, false); !math.IsNaN(got) {
		t.Errorf("a tail that cannot be found is %v, want NaN", got)
	}
	if got := logIntegral(f.div(a, u), true); !math.IsNaN(got) {
		t.Errorf("an infinite constant is %v, want NaN", got)
	}
}
