package local

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/calculus"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

var fine = Goal{Decrement: 1e-12, Polish: true, Iterations: 500}

func near(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	for i := range want {
		if !(math.Abs(got[i]-want[i]) <= tolerance*math.Abs(want[i])) {
			t.Errorf("%s is %v, want %v", what, got, want)
			return
		}
	}
}

func run(t *testing.T, method Method, p *Point) *Point {
	t.Helper()
	if err := method(p, fine); err != nil {
		t.Fatal(err)
	}
	p.Measure(fine)
	return p
}

func fromValues(t *testing.T, space *constraint.Space, f func(x []float64) float64) *Problem {
	eval, exact := calculus.FromAxes(f, nil, nil)
	return &Problem{Ctx: t.Context(), Eval: eval, Exact: exact, Space: space}
}

// normal is the negative log-likelihood of n values with the given mean and
// deviation, which are its minimum. The variances there are sd²/n and sd²/2n.
func normal(t *testing.T, exact calculus.Order, n, mean, sd float64) *Problem {
	squares := func(x []float64) float64 { return n * (sd*sd + (x[0]-mean)*(x[0]-mean)) / (x[1] * x[1]) }
	eval, _ := calculus.FromAxes(
		func(x []float64) float64 { return n*math.Log(x[1]) + squares(x)/2 },
		func(dst, x []float64) { dst[0], dst[1] = n*(x[0]-mean)/(x[1]*x[1]), (n-squares(x))/x[1] },
		func(dst *mat.SymDense, x []float64) {
			v := x[1] * x[1]
			dst.SetSym(0, 0, n/v)
			dst.SetSym(0, 1, -2*n*(x[0]-mean)/(v*x[1]))
			dst.SetSym(1, 1, (3*squares(x)-n)/v)
		})
	return &Problem{Ctx: t.Context(), Eval: eval, Exact: exact, Space: constraint.Box(constraint.Real, constraint.Positive)}
}

// chain is Σ (x[i] - x[i-1] - 1)²/2 with x[-1] = 0: a random walk with drift. Its
// minimum is x[i] = i+1, where the covariance is min(i, j)+1.
func chain(t *testing.T, k int) *Problem {
	residual := func(x []float64, i int) float64 {
		switch i {
		case 0:
			return x[0] - 1
		case k:
			return 0
		}
		return x[i] - x[i-1] - 1
	}
	eval, exact := calculus.FromAxes(func(x []float64) (f float64) {
		for i := range x {
			f += residual(x, i) * residual(x, i) / 2
		}
		return f
	}, func(dst, x []float64) {
		for i := range x {
			dst[i] = residual(x, i) - residual(x, i+1)
		}
	}, func(dst *mat.SymDense, _ []float64) {
		for i := range k - 1 {
			dst.SetSym(i, i, 2)
			dst.SetSym(i, i+1, -1)
		}
		dst.SetSym(k-1, k-1, 1)
	})
	return &Problem{Ctx: t.Context(), Eval: eval, Exact: exact, Space: constraint.Vector(k, constraint.Real)}
}

func variances(p *Point) []float64 {
	root, v := p.Root(), make([]float64, len(p.X))
	for j := range v {
		v[j] = floats.Dot(root.RawRowView(j), root.RawRowView(j))
	}
	return v
}

func TestEveryMethodFindsANormalInAnyUnits(t *testing.T) {
	methods := map[string]Method{"Newton": Newton, "Projection": Projection, "Auto": Auto,
		"BFGS": Wrap(BFGS), "LBFGS": Wrap(LBFGS), "NelderMead": Wrap(NelderMead)}
	for name, method := range methods {
		for exact := range calculus.Hessian + 1 {
			for _, unit := range []float64{1e-9, 1, 1e9} {
				p := run(t, method, NewPoint(normal(t, exact, 50, 7*unit, 2*unit), []float64{unit, 9 * unit}))
				near(t, name+"'s minimum", p.X, []float64{7 * unit, 2 * unit}, 1e-5)
				near(t, name+"'s variances", variances(p), []float64{0.08 * unit * unit, 0.04 * unit * unit}, 1e-3)
			}
		}
	}
}

func TestHoldAndNearbyWithManyParameters(t *testing.T) {
	const k = 80
	p := run(t, Newton, NewPoint(chain(t, k), make([]float64, k)))
	want := floats.Span(make([]float64, k), 1, k)
	near(t, "the minimum", p.X, want, 1e-10)
	near(t, "the variances", variances(p), want, 1e-10)

	// With its end held, the walk is a bridge.
	q, x := p.Hold(k-1), slices.Clone(p.X)
	x[k-1] = 2 * k
	q.MoveTo(x)
	if err := Nearby(q, fine); err != nil || q.State != Stationary || q.model != nil {
		t.Fatalf("steps without a Hessian ended in state %v with the error %v", q.State, err)
	}
	near(t, "the bridge", q.X, floats.Span(make([]float64, k), 2, 2*k), 1e-10)
	for j, i := range want {
		want[j] = i * (k - i) / k
	}
	q.State = Unmeasured
	q.Measure(fine)
	near(t, "the bridge's variances", variances(q), want, 1e-10)
}

// A descent builds in place, and must do so only in storage of its own.
func TestACloneIsIndependent(t *testing.T) {
	for exact := range calculus.Hessian + 1 {
		p := run(t, Newton, NewPoint(normal(t, exact, 50, 7, 2), []float64{1, 9}))
		describe := func() []float64 {
			d := p.Directions()[0]
			return slices.Concat(p.X, variances(p), p.jet.Grad, p.jet.Hess.RawSymmetric().Data, p.last.diagonal,
				p.Axes()[0], d.Step, []float64{d.Slope, p.Rise(d, 1), p.Sharpness(1)})
		}
		before := describe()
		for _, method := range []Method{Newton, Projection, Wrap(BFGS)} {
			q := p.Clone()
			run(t, method, q)
			q.MoveTo([]float64{-30, 0.5})
			Direct(run(t, method, q), fine)
		}
		near(t, "the original", describe(), before, 0)
	}
}

func TestABoundAndAConstraintThatBind(t *testing.T) {
	// The point of the unit sphere with x[2] ≥ 0 that is nearest to (3, 4, -1).
	// There x - target + 2λx = 0 in the first two coordinates, so λ = 2.
	space := constraint.Box(constraint.Real, constraint.Real, constraint.AtLeast(0)).With(
		constraint.Equal("sphere", func(x []float64) float64 { return floats.Dot(x, x) - 1 }))
	pr := fromValues(t, space, func(x []float64) float64 { return math.Pow(floats.Distance(x, []float64{3, 4, -1}, 2), 2) / 2 })
	for _, method := range []Method{Newton, Lagrange(Smooth), Wrap(BFGS)} {
		p := run(t, method, NewPoint(pr, []float64{1, 1, 1}))
		near(t, "the minimum", p.X, []float64{0.6, 0.8, 0}, 1e-6)
		_, multipliers := p.Multipliers()
		near(t, "the multiplier", multipliers, []float64{2}, 1e-5)
		// The Lagrangian has the curvature 1 + 2λ along the tangent (0.8, -0.6, 0).
		near(t, "the variances", variances(p), []float64{0.64 / 5, 0.36 / 5, 0}, 1e-4)
	}
}

func TestRestoreNamesOnlyTheConstraintsThatConflict(t *testing.T) {
	space := constraint.Vector(2, constraint.Real).With(
		constraint.LessEqual("low", func(x []float64) float64 { return x[0] }),
		constraint.LessEqual("harmless", func(x []float64) float64 { return x[1] }),
		constraint.LessEqual("high", func(x []float64) float64 { return 1 - x[0] }))
	err := NewPoint(fromValues(t, space, floats.Sum), []float64{2, 2}).Restore()
	if !errors.Is(err, ErrInfeasible) || !strings.HasSuffix(err.Error(), `: "low" and "high"`) {
		t.Errorf("the error is %v", err)
	}
}

func TestNearestDropsAFaceThatStopsBinding(t *testing.T) {
	// From (2, 2), x+y ≤ 0 is the most violated, but x ≤ -0.5 and y ≤ -0.5 imply it.
	step, weights, ok := nearest([]float64{2, 2}, []face{
		face{normal: []float64{1, 1}}.normalised(), {normal: []float64{1, 0}, slack: -0.5}, {normal: []float64{0, 1}, slack: -0.5}})
	if !ok {
		t.Fatal("no step was found")
	}
	near(t, "the step and its weights", slices.Concat(step, weights), []float64{-0.5, -0.5, 0, 2.5, 2.5}, 1e-14)
}

func TestASaddleIsSeenAndLeft(t *testing.T) {
	p := NewPoint(fromValues(t, constraint.Vector(2, constraint.Real), func(x []float64) float64 {
		return x[0]*x[0] + math.Pow(x[1]*x[1]-4, 2)
	}), []float64{0, 0})
	p.Measure(fine)
	if !p.Saddle() || !slices.Equal(p.X, []float64{0, 0}) {
		t.Errorf("measuring gave the point %v and Saddle %v", p.X, p.Saddle())
	}
	run(t, Newton, p)
	near(t, "the minimum", []float64{math.Abs(p.X[1])}, []float64{2}, 1e-6)
}

func TestARidgeIsOneFlatDirection(t *testing.T) {
	p := run(t, Newton, NewPoint(fromValues(t, constraint.Vector(2, constraint.Real), func(x []float64) float64 {
		return math.Pow(x[0]+2*x[1]-3, 2)
	}), []float64{5, 5}))
	d := p.Directions()
	if !p.Weak() || !d[0].Flat || d[1].Flat {
		t.Fatalf("the directions are %v", d)
	}
	near(t, "the ridge's slope", []float64{d[0].Step[0] / d[0].Step[1]}, []float64{-2}, 1e-6)
}

func TestAnUnboundedLikelihoodIsUnresolved(t *testing.T) {
	if p := run(t, Newton, NewPoint(normal(t, calculus.Hessian, 50, 7, 0), []float64{1, 9})); p.State != Unresolved {
		t.Errorf("the state at %v is %v", p.X, p.State)
	}
}

func TestDirectFindsAKinkAndAnEdge(t *testing.T) {
	// A Laplace location, whose minimum is the median, and the end of a uniform support.
	values := []float64{0.3, 1.1, 2.9, 4.2, 9.5}
	p := NewPoint(fromValues(t, constraint.Box(constraint.Real, constraint.Positive), func(x []float64) (f float64) {
		for _, v := range values {
			if v > x[1] {
				return math.Inf(1)
			}
			f += math.Abs(v-x[0]) + math.Log(x[1])
		}
		return f
	}), []float64{7, 20})
	if !Direct(p, fine) {
		t.Error("the search did not settle")
	}
	near(t, "the median", p.X[:1], []float64{2.9}, 1e-8)
	near(t, "the edge", p.X[1:], []float64{9.5}, 0)
}

func TestRefineCarriesAMinimumToMoreRows(t *testing.T) {
	for exact := range calculus.Hessian + 1 {
		p := run(t, Newton, NewPoint(normal(t, exact, 1e4, 7.02, 2.01), []float64{1, 9}))
		all := normal(t, exact, 1e6, 7, 2)
		q, before := p.Refine(all, 100, fine)
		if q.State != Stationary || before != all.Value(p.X) {
			t.Fatalf("the state is %v and the first value %v, want %v", q.State, before, all.Value(p.X))
		}
		near(t, "the minimum", q.X, []float64{7, 2}, 1e-6)
		near(t, "the variances", variances(q), []float64{4e-6, 2e-6}, 1e-3)
	}
}

func TestRefineKeepsToAnEquality(t *testing.T) {
	// Multinomial counts. The shares are their maximum, with the multiplier n.
	counts := func(n float64, shares ...float64) *Problem {
		eval, exact := calculus.FromAxes(
			func(x []float64) float64 {
				return -n * (shares[0]*math.Log(x[0]) + shares[1]*math.Log(x[1]) + shares[2]*math.Log(x[2]))
			},
			func(dst, x []float64) { floats.Scale(-n, floats.DivTo(dst, shares, x)) },
			func(dst *mat.SymDense, x []float64) {
				for i, share := range shares {
					dst.SetSym(i, i, n*share/(x[i]*x[i]))
				}
			})
		return &Problem{Ctx: t.Context(), Eval: eval, Exact: exact, Space: constraint.Simplex(3)}
	}
	p := run(t, Newton, NewPoint(counts(1e4, 0.21, 0.295, 0.495), []float64{0.3, 0.3, 0.4}))
	q, _ := p.Refine(counts(1e6, 0.2, 0.3, 0.5), 100, fine)
	if q.State != Stationary {
		t.Fatalf("the state is %v", q.State)
	}
	_, multipliers := q.Multipliers()
	near(t, "the minimum", q.X, []float64{0.2, 0.3, 0.5}, 1e-7)
	near(t, "the multiplier", multipliers, []float64{1e6}, 1e-7)
	near(t, "the variances", variances(q), []float64{0.16e-6, 0.21e-6, 0.25e-6}, 1e-3)
}

func TestMeasureNoise(t *testing.T) {
	const sd = 1e-5
	rng := rand.New(rand.NewPCG(1, 2))
	p := NewPoint(fromValues(t, constraint.Vector(1, constraint.Real), func(x []float64) float64 {
		return x[0]*x[0]/2 + sd*rng.NormFloat64()
	}), []float64{0})
	// The estimate is twice the deviation, from four correlated differences.
	if !p.MeasureNoise() || p.Noise() < sd/3 || p.Noise() > 6*sd {
		t.Errorf("the noise is %v, want about %v", p.Noise(), 2*sd)
	}
	if NewPoint(normal(t, calculus.Value, 50, 7, 2), []float64{7, 2}).MeasureNoise() {
		t.Error("a smooth function was called noisy")
	}
}
