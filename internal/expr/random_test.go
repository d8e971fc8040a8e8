package expr

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/numeric"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// differentiable lists the operations that a formula's value can hold.
func differentiable() []Op {
	list := []Op{Add, Sub, Mul, Div, Neg, Pow, opSquare, opRecip, opLog1mExp, opLogGammaDiff}
	for op := range opCount {
		if ops[op].public {
			list = append(list, op)
		}
	}
	return list
}

// A generator makes a random formula, with shared parts, and a point for it.
type generator struct {
	*fixture
	rng             *rand.Rand
	theta           []float64
	real, positives []Expr // leaves, parameters first
	made            []Expr
	// wild lets arguments leave their functions' domains.
	wild bool
}

func newGenerator(seed, rows int, wild bool) *generator {
	g := &generator{fixture: newFixture(), rng: seeded(seed), wild: wild}
	signed := func() float64 { return 2*g.rng.Float64() - 1 }
	above := func() float64 { return 0.5 + g.rng.Float64() }
	for range 3 {
		g.real, g.theta = append(g.real, g.param(0)), append(g.theta, signed())
	}
	for range 2 {
		g.positives, g.theta = append(g.positives, g.param(positive)), append(g.theta, above())
	}
	whole := func() float64 { return float64(g.rng.IntN(3)) }
	g.real = append(g.real, g.data(draw(rows, signed)...), g.data(draw(rows, whole)...), g.Const(signed()))
	g.positives = append(g.positives, g.data(draw(rows, above)...), g.data(draw(rows, func() float64 { return 1 + above() })...), g.Const(above()))
	if seed%3 == 0 {
		g.weights = draw(rows, above)
	}
	return g
}

func (g *generator) pick(from []Expr) Expr { return from[g.rng.IntN(len(from))] }

func (g *generator) positive(depth int) Expr {
	switch k := g.rng.IntN(6); {
	case g.wild && k < 2:
		return g.any(depth)
	case depth <= 0:
		return g.pick(g.positives)
	case k < 4:
		return g.Apply([]Op{Add, Mul, Div, Div}[k], g.positive(depth-1), g.positive(depth-2))
	}
	return g.Apply([]Op{opExp, opLogistic, opNormCDF, opSoftplus}[g.rng.IntN(4)], g.Apply(opSin, g.any(depth-1)))
}

func (g *generator) any(depth int) Expr {
	switch k := g.rng.IntN(12); {
	case depth <= 0:
		return g.pick(slices.Concat(g.real, g.positives))
	case k == 0:
		return g.pick(append(g.made, g.any(0)))
	case k == 1: // a linear predictor
		e := g.any(0)
		for range 1 + g.rng.IntN(3) {
			e = g.Apply(Op(g.rng.IntN(2)), e, g.mul(g.pick(g.real[:3]), g.pick(slices.Concat(g.real[3:], g.positives[2:]))))
		}
		return g.keep(e)
	case k == 2:
		return g.square(g.sub(g.any(0), g.any(0)))
	case k < 7:
		return g.apply([]Op{Add, Sub, Mul, Mul}[k-3], depth)
	}
	all := differentiable()
	return g.apply(all[g.rng.IntN(len(all))], depth)
}

func (g *generator) keep(e Expr) Expr {
	g.made = append(g.made, e)
	return e
}

func (g *generator) apply(op Op, depth int) Expr {
	args := make([]Expr, ops[op].arity)
	for i := range args {
		switch {
		case op == opIf && i == 0:
			args[i] = g.Apply(Less, g.any(0), g.any(0))
		case op == opLog1mExp:
			args[i] = g.neg(g.positive(depth - 1))
		case ops[op].edges>>i&1 != 0, op == Div && i == 1, op == opRecip, op == opLogGamma, op == opLogGammaDiff:
			args[i] = g.positive(depth - 1)
		default:
			args[i] = g.any(depth - 1)
		}
	}
	if op == opIf && g.wild && g.rng.IntN(2) == 0 {
		args[1+g.rng.IntN(2)] = g.Const(math.Inf(-1))
	}
	return g.keep(g.Apply(op, args...))
}

func TestDerivativesMatchDifferences(t *testing.T) {
	const rounds, step = 60, 1e-5
	for _, op := range differentiable() {
		checked := 0
		for round := range rounds {
			g := newGenerator(1000*int(op)+round, 5, false)
			root := g.apply(op, 1+round%3)
			if round%2 == 0 {
				root = g.Apply(Op(round/2%3), root, g.any(3))
			}
			for _, careful := range []bool{false, true} {
				e := g.bind(root, careful)
				jet := eval(t, e, g.theta, nil, calculus.Hessian)
				size := floats.Norm(flatten(jet), math.Inf(1)) + 1
				if size > 1e4 { // too steep for differences
					continue
				}
				checked++
				for i := range g.theta {
					at := func(h float64) *calculus.Jet {
						x := slices.Clone(g.theta)
						x[i] += h
						return eval(t, e, x, nil, calculus.Gradient)
					}
					up, down := at(step), at(-step)
					if want := (up.F - down.F) / (2 * step); !near(jet.Grad[i], want, 1e-6, size) {
						t.Fatalf("%s, careful %v: slope %d is %v, want %v", g.Format(root), careful, i, jet.Grad[i], want)
					}
					for j := range g.theta {
						if want := (up.Grad[j] - down.Grad[j]) / (2 * step); !near(jet.Hess.At(i, j), want, 1e-5, size) {
							t.Fatalf("%s, careful %v: curvature %d,%d is %v, want %v", g.Format(root), careful, i, j, jet.Hess.At(i, j), want)
						}
					}
				}
				if e.careful != nil && !careful {
					t.Fatalf("%s: the fast program gave a derivative that is not finite", g.Format(root))
				}
			}
		}
		if checked < 3*rounds/2 {
			t.Errorf("%s: only %d of %d formulas were checked", ops[op].name, checked, 2*rounds)
		}
	}
}

// The scalar interpreter takes the formula as written, so this also shows that
// no rewrite moves the support.
func TestBlocksMatchScalars(t *testing.T) {
	possible, impossible := 0, 0
	for seed := range 3000 {
		rows := []int{1, 3, 7, blockRows + 9}[seed/2%4]
		g := newGenerator(seed, rows, seed%2 == 1)
		root := g.any(2 + seed%3)
		e, terms := g.bind(root, false), make([]float64, rows)
		if err := e.Terms(terms, g.theta); err != nil {
			t.Fatal(err)
		}
		var total, size float64
		for i, want := range g.byRow(root, g.theta) {
			if numeric.Finite(want) != numeric.Finite(terms[i]) || numeric.Finite(want) && !near(terms[i], want, 1e-9, 1) {
				t.Fatalf("seed %d, %s: row %d is %v, want %v", seed, g.Format(root), i, terms[i], want)
			}
			if g.weights != nil {
				want *= g.weights[i]
			}
			total, size = total+want, size+math.Abs(want)+1
		}
		got := eval(t, e, g.theta, nil, calculus.Value).F
		if numeric.Finite(got) != numeric.Finite(total) || numeric.Finite(total) && !near(got, total, 1e-9, size) {
			t.Fatalf("seed %d, %s: the sum is %v, want %v", seed, g.Format(root), got, total)
		}
		if !numeric.Finite(total) {
			impossible++
			continue
		}
		possible++
		for _, order := range []calculus.Order{calculus.Gradient, calculus.Hessian} {
			if f := eval(t, e, g.theta, nil, order).F; f != got {
				t.Fatalf("seed %d, %s: the value is %v at order %d, but %v alone", seed, g.Format(root), f, order, got)
			}
		}
	}
	if possible < 1000 || impossible < 50 {
		t.Errorf("%d points were possible and %d impossible, want many of each", possible, impossible)
	}
}

func TestBasis(t *testing.T) {
	for seed := range 200 {
		g := newGenerator(seed, 9, false)
		e := g.bind(g.any(4), false)
		n, k := len(g.theta), 1+seed%7
		basis := mat.NewDense(n, k, draw(n*k, g.rng.NormFloat64))
		plain, got := eval(t, e, g.theta, nil, calculus.Hessian), eval(t, e, g.theta, basis, calculus.Hessian)
		var grad mat.VecDense
		var hess mat.Dense
		grad.MulVec(basis.T(), mat.NewVecDense(n, plain.Grad))
		hess.Product(basis.T(), plain.Hess, basis)
		tol := 1e-11 * (1 + floats.Norm(flatten(plain), 1))
		if !floats.EqualApprox(got.Grad, grad.RawVector().Data, tol) || !mat.EqualApprox(got.Hess, &hess, tol) {
			t.Fatalf("seed %d: got %v, want %v and %v", seed, flatten(got), grad.RawVector().Data, hess.RawMatrix().Data)
		}
	}
}
