package expr

import (
	"math"
	"slices"
	"testing"

	"github.com/mle/mle/internal/calculus"
)

func TestAbsoluteDistancesNeedNoPass(t *testing.T) {
	rng := seeded(1)
	for name, value := range map[string]func() float64{
		"normal":   rng.NormFloat64,
		"far":      func() float64 { return 1e12 + rng.NormFloat64() },
		"heavy":    func() float64 { return math.Pow(rng.Float64(), -5) },
		"ties":     func() float64 { return math.Floor(rng.ExpFloat64()) },
		"constant": func() float64 { return 3 },
	} {
		f := newFixture()
		values := draw(3000, value)
		c, s, x := f.param(0), f.param(0), f.data(slices.Clone(values)...)
		for form, e := range []Expr{
			f.div(f.Apply(opAbs, f.sub(x, c)), s),
			f.Apply(opAbs, f.div(f.sub(c, x), s)),
			f.Apply(opAbs, f.add(x, f.neg(c))),
		} {
			quick, byRow := f.bind(e, false), f.bind(e, true)
			if !quick.Collapsed() {
				t.Errorf("form %d passes over the rows", form)
			}
			for i := range 20 {
				theta := []float64{values[i] + float64(i%3-1)*rng.Float64(), -2}
				got, want := flatten(eval(t, quick, theta, nil, calculus.Hessian)), flatten(eval(t, byRow, theta, nil, calculus.Hessian))
				if !slices.EqualFunc(got, want, func(a, b float64) bool { return near(a, b, 1e-13, 0) }) {
					t.Errorf("%s, form %d, at %v: got %v, want %v", name, form, theta, got, want)
				}
				if fresh := eval(t, f.bind(e, false), theta, nil, calculus.Value).F; fresh != got[0] {
					t.Errorf("%s, form %d: %v after other points, and %v before", name, form, got[0], fresh)
				}
			}
		}
		if !slices.Equal(values, f.columns[0]) {
			t.Errorf("%s: the column has changed", name)
		}
	}
}

func TestStatedEdgesAreTold(t *testing.T) {
	f := newFixture()
	a, b, x := f.param(0), f.param(0), f.data(1, 2, 3)
	within := f.And(f.Apply(LessEq, a, x), f.Apply(Less, x, f.exp(b)))
	e := f.bind(f.Apply(opIf, within, f.neg(a), f.Const(math.Inf(-1))), false)
	for _, tc := range []struct {
		a, b               float64
		possible, excluded bool
	}{{1, 2, true, false}, {1.1, 2, false, true}, {1, 0, false, false}} {
		jet := eval(t, e, []float64{tc.a, tc.b}, nil, calculus.Value)
		if math.IsInf(jet.F, 0) == tc.possible || jet.Excluded != tc.excluded {
			t.Errorf("%+v: got %v, %v", tc, jet.F, jet.Excluded)
		}
	}
}
