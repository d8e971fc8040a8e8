package expr

import (
	"math"
	"strings"
	"testing"

	"github.com/mle/mle/internal/calculus"
)

func TestIdentities(t *testing.T) {
	f := newFixture()
	a, s, x := f.param(0), f.param(positive), f.data(1)
	half := func(e Expr) Expr { return f.Apply(opLogGamma, f.div(e, f.Const(2))) }
	for _, tc := range []struct {
		e    Expr
		want string
	}{
		{f.mul(f.add(x, a), f.add(a, x)), "((θ0 + x0) * (θ0 + x0))"},
		{f.mul(one, f.add(a, zero)), "θ0"},
		{f.mul(zero, f.log(a)), "(0 * log(θ0))"}, // NaN where a < 0
		{f.sub(a, a), "(θ0 - θ0)"},
		{f.exp(f.log(a)), "exp(log(θ0))"},
		{f.square(f.Apply(opSqrt, a)), "square(sqrt(θ0))"},
		{f.square(f.Apply(opSqrt, s)), "θ1"},
		{f.log(f.exp(a)), "θ0"},
		{f.log(f.Apply(opLogistic, a)), "-softplus(-θ0)"},
		{f.log(f.sub(one, f.Apply(opLogistic, a))), "-softplus(θ0)"},
		{f.log(f.sub(one, f.Apply(opNormCDF, a))), "lognormcdf(-θ0)"},
		{f.log(f.add(f.exp(a), one)), "softplus(θ0)"},
		{f.log(f.sub(one, f.exp(a))), "log1mexp(θ0)"},
		{f.log(f.div(s, f.add(s, f.exp(a)))), "-log1p((exp(θ0) / θ1))"},
		{f.log(f.div(s, f.add(s, a))), "log((θ1 / (θ0 + θ1)))"},
		{f.Apply(Pow, a, f.Const(-3)), "(recip(θ0) * square(recip(θ0)))"},
		{f.sub(half(f.add(s, one)), half(s)), "lgammadiff((θ1 / 2), 0.5)"},
	} {
		if got := f.Format(tc.e); got != tc.want {
			t.Errorf("got %s, want %s", got, tc.want)
		}
	}
}

func TestSimplify(t *testing.T) {
	f := newFixture()
	a, b, s := f.param(0), f.param(0), f.param(positive)
	x, signed, stamp := f.data(1, 2), f.data(-1, 2), f.data(1e9, 1e9+1)
	for _, tc := range []struct {
		name string
		e    Expr
		want string
	}{
		{"a log splits where one sign is known", f.log(f.div(x, a)), "(log(x0) - log(θ0))"},
		{"and not otherwise", f.log(f.div(signed, a)), "log((x1 / θ0))"},
		{"nor where digits would go", f.log(f.div(stamp, s)), "log((x2 * (1 / θ2)))"},
		{"a division at an edge stays", f.Apply(LessEq, f.div(x, s), one), "((x0 / θ2) <= 1)"},
		{"scales leave a square", f.square(f.div(f.sub(x, a), s)), "(((1 / θ2) * (1 / θ2)) * square((x0 - θ0)))"},
		{"a predictor", f.exp(f.sub(f.sub(x, a), f.mul(b, signed))), "exp((η0 + x0))"},
		{"none where the sum collapses", f.add(f.mul(a, x), f.mul(b, signed)), "((θ1 * x1) + (θ0 * x0))"},
	} {
		if p := f.bind(tc.e, false).plan; p.Format(p.row) != tc.want {
			t.Errorf("%s: got %s, want %s", tc.name, p.Format(p.row), tc.want)
		}
	}
}

func TestSumsCollapse(t *testing.T) {
	f := newFixture()
	mu, k, s := f.param(0), f.param(positive), f.param(positive)
	x, seen := f.data(1, 2, 4), f.data(0, 1, 1)
	for _, weights := range [][]float64{nil, {1, 2, 3}} {
		f.weights = weights
		for name, e := range map[string]Expr{
			"gamma":     f.sub(f.mul(f.sub(k, one), f.log(f.div(x, s))), f.div(x, s)),
			"lognormal": f.square(f.div(f.sub(f.log(x), mu), s)),
			"censored":  f.sub(f.Apply(opIf, f.Apply(Equal, seen, one), f.log(f.div(k, x)), zero), f.mul(k, x)),
			"counts":    f.sub(f.Apply(opXlogy, x, k), k),
		} {
			if steps := f.bind(e, false).plan.program(calculus.Hessian).String(); steps != "" {
				t.Errorf("%s still passes over the rows:\n%s", name, steps)
			}
		}
	}
}

func TestProgramsShareWork(t *testing.T) {
	f := newFixture()
	a, b, s := f.param(0), f.param(0), f.param(positive)
	x, y := f.data(1, -2), f.data(0, 1)
	eta := f.add(a, f.mul(b, x))
	bell := func(mu Expr) Expr { return f.neg(f.square(f.div(f.sub(x, mu), s))) }
	for _, tc := range []struct {
		name string
		e    Expr
		once []string
	}{
		{"logistic", f.sub(f.mul(y, eta), f.Apply(opSoftplus, eta)), []string{"predict", "decay", "log1p", "gram"}},
		{"mixture", f.Apply(opLogAddExp, bell(a), bell(b)), []string{"decay", "log1p"}},
		{"cauchy", f.Apply(opLog1p, f.neg(bell(a))), []string{"log1p", "recip"}},
	} {
		p := f.bind(tc.e, false).plan.program(calculus.Hessian)
		for _, name := range tc.once {
			if strings.Count(p.String(), name) != 1 {
				t.Errorf("%s: want one %s in\n%s", tc.name, name, p)
			}
		}
		if p.buffers > 12 {
			t.Errorf("%s: %d buffers outgrow the nearest cache", tc.name, p.buffers)
		}
	}
}

func TestDerivativesAtHardPoints(t *testing.T) {
	inf := math.Inf(1)
	for _, tc := range []struct {
		name  string
		build func(f *fixture, a Expr) Expr
		at    float64
		want  [3]float64 // the log-likelihood and its two derivatives
	}{
		{"NaN in the branch not taken", func(f *fixture, a Expr) Expr {
			x := f.data(-1, 4)
			return f.Apply(opIf, f.Apply(Less, zero, x), f.Apply(opSqrt, f.mul(a, x)), f.square(a))
		}, 1, [3]float64{3, 3, 1.5}},
		{"NaN in a branch that no row takes", func(f *fixture, a Expr) Expr {
			return f.Apply(opIf, f.data(0, 0), f.Apply(opSqrt, f.neg(a)), a)
		}, 1, [3]float64{2, 2, 0}},
		{"xlogy of 0", func(f *fixture, a Expr) Expr {
			return f.Apply(opXlogy, f.data(0, 0, 3), f.mul(a, f.data(0, -1, 1)))
		}, 1, [3]float64{0, 3, -3}},
		{"0 to a power", func(f *fixture, a Expr) Expr {
			return f.Apply(Pow, f.data(0, math.E), a)
		}, 0.5, [3]float64{math.SqrtE, math.SqrtE, math.SqrtE}},
		{"a root of 0 times a parameter", func(f *fixture, a Expr) Expr {
			return f.Apply(Pow, f.mul(f.data(0, 4), a), f.Const(0.5))
		}, 1, [3]float64{2, 1, -0.5}},
		{"an infinite end", func(f *fixture, a Expr) Expr {
			return f.exp(f.neg(f.div(f.data(inf, 1), a)))
		}, 1, [3]float64{1 / math.E, 1 / math.E, -1 / math.E}},
		{"the log of a tiny density", func(f *fixture, a Expr) Expr {
			e := f.exp(f.mul(a, f.data(-500)))
			return f.log(f.add(e, f.mul(e, f.data(0))))
		}, 1, [3]float64{-500, -500, 0}},
		{"softplus", func(f *fixture, a Expr) Expr {
			return f.Apply(opSoftplus, f.mul(a, f.data(1e4, -1e4)))
		}, 1, [3]float64{1e4, 1e4, 0}},
		{"logistic", func(f *fixture, a Expr) Expr {
			return f.Apply(opLogistic, f.mul(a, f.data(1e4, -1e4)))
		}, 1, [3]float64{1, 0, 0}},
		{"tanh", func(f *fixture, a Expr) Expr {
			return f.Apply(opTanh, f.add(a, f.data(29, -1e4)))
		}, 1, [3]float64{0, 4 * math.Exp(-60), -8 * math.Exp(-60)}},
		{"logaddexp of -inf", func(f *fixture, a Expr) Expr {
			nothing := f.add(a, f.data(-inf))
			return f.Apply(opLogAddExp, f.Apply(opLogAddExp, nothing, f.add(nothing, a)), f.square(a))
		}, 3, [3]float64{9, 6, 2}},
		{"lognormcdf", func(f *fixture, a Expr) Expr {
			return f.Apply(opLogNormCDF, f.add(a, f.data(-1e9, 1e9)))
		}, 0, [3]float64{-5e17, 1e9, -1}},
	} {
		f := newFixture()
		root := tc.build(f, f.param(0))
		for i, got := range flatten(eval(t, f.bind(root, false), []float64{tc.at}, nil, calculus.Hessian)) {
			floor := 0.0
			if tc.want[i] == 0 {
				floor = 1e4
			}
			if !near(-got, tc.want[i], 1e-13, floor) {
				t.Errorf("%s: derivative %d is %v, want %v", tc.name, i, -got, tc.want[i])
			}
		}
	}
}

func TestHoistingKeepsDigits(t *testing.T) {
	const offset, rows = 1e9, 1000
	rng := seeded(1)
	f := newFixture()
	mu, s := f.param(0), f.param(positive)
	x := f.data(draw(rows, func() float64 { return offset + rng.NormFloat64() })...)
	some := f.data(draw(rows, func() float64 { return float64(rng.IntN(2)) })...)
	z := f.div(f.sub(x, mu), s)
	theta := []float64{offset + 0.3, 1.5}
	for _, f.weights = range [][]float64{nil, draw(rows, rng.ExpFloat64)} {
		for _, e := range []Expr{z, f.square(z), f.mul(some, f.square(f.sub(mu, x))), f.Apply(opIf, some, f.square(z), z)} {
			hoisted := f.bind(e, false)
			if len(hoisted.plan.program(calculus.Hessian).steps) > 0 {
				t.Errorf("%s was not hoisted", f.Format(e))
			}
			jet := eval(t, hoisted, theta, nil, calculus.Hessian)
			want := flatten(eval(t, f.bind(e, true), theta, nil, calculus.Hessian))
			for i, got := range flatten(jet) {
				if !near(got, want[i], 1e-13, 0) {
					t.Errorf("%s: entry %d is %v, want %v", f.Format(e), i, got, want[i])
				}
			}
			if jet.Noise < calculus.Roundoff*math.Abs(jet.F) || jet.Noise > 1e-12 {
				t.Errorf("%s: the noise is %v beside a value of %v", f.Format(e), jet.Noise, jet.F)
			}
		}
	}
}

func TestNoiseCountsTermsThatCancel(t *testing.T) {
	f := newFixture()
	mu, x := f.param(positive), f.data(1e9, 1e9)
	poisson := f.sub(f.sub(f.mul(x, f.log(mu)), mu), f.Apply(opLogGamma, f.add(x, one)))
	// The value is near 23, from terms of 4e10.
	if jet := eval(t, f.bind(poisson, false), []float64{1e9}, nil, calculus.Value); jet.Noise < 4e-6 || jet.Noise > 4e-5 {
		t.Errorf("the noise is %v, want about 1e-5", jet.Noise)
	}
}
