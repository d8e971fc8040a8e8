package mle_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/benchmarks"
	"github.com/mle/mle/constraint"
	"github.com/mle/mle/model"
	"github.com/mle/mle/search"
	"github.com/mle/mle/solver"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"
)

// steepest is a user's own solver: gradient descent that halves its step. It
// claims success wherever it stops.
type steepest struct{ iterations int }

func (steepest) String() string { return "steepest" }

func (s steepest) Minimize(ctx context.Context, p solver.Problem, start []float64) (*solver.Result, error) {
	r := &solver.Result{X: start, F: p.Func(start), Converged: true}
	grad := make([]float64, len(start))
	for step := 1.0; r.Iterations < s.iterations && step > 1e-12 && ctx.Err() == nil; step /= 2 {
		p.Grad(grad, r.X)
		x := floats.AddScaledTo(make([]float64, len(start)), r.X, -step, grad)
		if f := p.Func(x); f < r.F {
			r.X, r.F, r.Iterations, step = x, f, r.Iterations+1, 2
			p.Trace(solver.Step{X: x, F: f})
		}
	}
	return r, ctx.Err()
}

// eachPlugged is eachRoute, and also a user's solver and one of gonum's methods.
func eachPlugged(t *testing.T, name string, test func(t *testing.T, analytic bool, settings *mle.Settings)) {
	eachRoute(t, name, test)
	for _, s := range []solver.Solver{
		steepest{200},
		solver.Gonum("gonum-newton", func() optimize.Method { return new(optimize.Newton) }),
	} {
		t.Run(fmt.Sprint(name, "/", s), func(t *testing.T) { test(t, true, &mle.Settings{Solver: s}) })
	}
}

// fence makes the model fail the test if it is called outside its space, and
// drops its score unless analytic.
func fence(t *testing.T, m *model.Func, data *model.Data, analytic bool) *model.Func {
	bound, err := m.Bind(data)
	if err != nil {
		t.Fatal(err)
	}
	check := func(theta []float64) []float64 {
		if !bound.Space.Contains(theta) {
			t.Errorf("called outside the space, at %v", theta)
		}
		return theta
	}
	fenced := &model.Func{Params: m.Params, Constraints: m.Constraints, Weight: m.Weight,
		LogProb: func(theta []float64) func([]float64) float64 { return m.LogProb(check(theta)) }}
	if analytic {
		fenced.Score = func(theta []float64) func(dst, row []float64) { return m.Score(check(theta)) }
	}
	return fenced
}

// fourRowMeans is a Normal with unit variances, and four rows whose mean is
// given. So minus the log-likelihood is 2·|theta − mean|² plus a constant.
func fourRowMeans(t *testing.T, analytic bool, space *constraint.Space, mean ...float64) (*model.Func, *model.Data) {
	data := new(model.Data)
	for j, m := range mean {
		data.Columns = append(data.Columns, model.Numbers(fmt.Sprint("x", j), []float64{m - 1, m, m, m + 1}))
	}
	return fence(t, &model.Func{
		Params: []model.Param{{Name: "m", Block: space}},
		LogProb: func(theta []float64) func([]float64) float64 {
			return func(row []float64) float64 { return -math.Pow(floats.Distance(row, theta, 2), 2) / 2 }
		},
		Score: func(theta []float64) func(dst, row []float64) {
			return func(dst, row []float64) { floats.SubTo(dst, row, theta) }
		},
	}, data, analytic), data
}

func countedClasses(t *testing.T, analytic bool, counts ...float64) (*model.Func, *model.Data) {
	classes := floats.Span(make([]float64, len(counts)), 0, float64(len(counts)-1))
	data := model.Table(model.Numbers("class", classes), model.Numbers("count", counts))
	return fence(t, &model.Func{
		Params: []model.Param{{Name: "w", Block: constraint.Simplex(len(counts))}},
		Weight: "count",
		LogProb: func(w []float64) func([]float64) float64 {
			return func(row []float64) float64 { return math.Log(w[int(row[0])]) }
		},
		Score: func(w []float64) func(dst, row []float64) {
			return func(dst, row []float64) { dst[int(row[0])] = 1 / w[int(row[0])] }
		},
	}, data, analytic), data
}

func sumIs(name string, total float64) constraint.Constraint {
	return constraint.Equal(name, func(x []float64) float64 { return floats.Sum(x) - total })
}

func reals(n int, constraints ...constraint.Constraint) *constraint.Space {
	return constraint.Vector(n, constraint.Real).With(constraints...)
}

var inUnitDisc = constraint.LessEqual("disc", func(x []float64) float64 { return floats.Dot(x, x) - 1 })

func wantActive(t *testing.T, fit *mle.Result, free int, multipliers ...float64) {
	t.Helper()
	if fit.Free != free || !slices.EqualFunc(fit.Active, multipliers, func(c mle.ActiveConstraint, want float64) bool {
		return math.Abs(c.Multiplier/want-1) <= 1e-3
	}) {
		t.Errorf("%d free, with active constraints %v; want %d, with multipliers %v", fit.Free, fit.Active, free, multipliers)
	}
	wantClose(t, "AIC", fit.AIC, 2*float64(free)-2*fit.LogLik, 1e-9)
}

func wantOnBound(t *testing.T, fit *mle.Result, i int, bound float64) {
	t.Helper()
	if fit.Estimates[i] != bound || !fit.AtBound[i] || !math.IsNaN(fit.StdErrs[i]) {
		t.Errorf("want %s exactly on its bound of %v, with no standard error:\n%v", fit.Names[i], bound, fit)
	}
}

func TestSimplexWithAnEmptyClass(t *testing.T) {
	for _, n := range []float64{10, 1e6} {
		eachPlugged(t, fmt.Sprint(n), func(t *testing.T, analytic bool, settings *mle.Settings) {
			m, data := countedClasses(t, analytic, 0.5*n, 0, 0.3*n, 0.2*n)
			settings.Start = map[string]float64{"w[1]": 0.9, "w[2]": 0.9, "w[3]": 0.9, "w[4]": 0.9}
			settings.Effort = search.OneStart
			fit := mustFit(t, m, data, settings)
			wantOnBound(t, fit, 1, 0)
			for i, p := range map[int]float64{0: 0.5, 2: 0.3, 3: 0.2} {
				wantEstimate(t, fit, i, p, math.Sqrt(p*(1-p)/n))
			}
			wantClose(t, "n times the covariance", n*fit.Covariance().At(0, 2), -0.5*0.3, 1e-4)
			wantActive(t, fit, 3, n)
		})
	}
}

func TestFixedWeightOnASimplex(t *testing.T) {
	eachPlugged(t, "", func(t *testing.T, analytic bool, settings *mle.Settings) {
		m, data := countedClasses(t, analytic, 5, 30, 10)
		settings.Fixed = map[string]float64{"w[1]": 0.2}
		fit := mustFit(t, m, data, settings)
		if fit.Estimates[0] != 0.2 || !fit.Fixed[0] || !math.IsNaN(fit.StdErrs[0]) {
			t.Errorf("want w[1] held at 0.2, with no standard error:\n%v", fit)
		}
		// The rest is 0.8 times a binomial share of 40.
		wantEstimate(t, fit, 1, 0.6, 0.8*math.Sqrt(0.75*0.25/40))
		wantActive(t, fit, 1, 40/0.8)
	})
}

func TestBoxHoldsOnlyWhatPressesOnIt(t *testing.T) {
	eachPlugged(t, "", func(t *testing.T, analytic bool, settings *mle.Settings) {
		m, data := fourRowMeans(t, analytic, constraint.Box(constraint.Unit, constraint.Unit, constraint.Positive), -1, 2, 3)
		fit := mustFit(t, m, data, settings)
		wantOnBound(t, fit, 0, 0)
		wantOnBound(t, fit, 1, 1)
		wantEstimate(t, fit, 2, 3, 0.5)
		wantActive(t, fit, 3)
	})
}

func TestOrderedMeansPool(t *testing.T) {
	eachPlugged(t, "", func(t *testing.T, analytic bool, settings *mle.Settings) {
		m, data := fourRowMeans(t, analytic, constraint.Ordered(4, constraint.Real), 1, 5, 4, 0)
		fit := mustFit(t, m, data, settings)
		wantEstimate(t, fit, 0, 1, 0.5)
		for i := 1; i < 4; i++ {
			wantEstimate(t, fit, i, 3, 1/math.Sqrt(12))
		}
		wantActive(t, fit, 4, 8, 12)
	})
}

// The Lagrangian's curvature along the circle is 4 + 2λ = 20, not the
// likelihood's 4.
func TestErrorsOnACurvedConstraint(t *testing.T) {
	eachPlugged(t, "", func(t *testing.T, analytic bool, settings *mle.Settings) {
		slack := constraint.LessEqual("slack", func(x []float64) float64 { return x[0] - 5 })
		m, data := fourRowMeans(t, analytic, reals(2, slack, inUnitDisc), 3, 4)
		fit := mustFit(t, m, data, settings)
		wantEstimate(t, fit, 0, 0.6, 0.8/math.Sqrt(20))
		wantEstimate(t, fit, 1, 0.8, 0.6/math.Sqrt(20))
		wantActive(t, fit, 2, 8)
	})
}

func TestRedundantConstraintsCountOnce(t *testing.T) {
	eachPlugged(t, "", func(t *testing.T, analytic bool, settings *mle.Settings) {
		m, data := fourRowMeans(t, analytic, reals(3, sumIs("once", 3), sumIs("twice", 3)), 1, 2, 6)
		fit := mustFit(t, m, data, settings)
		for i, want := range []float64{-1, 0, 4} {
			wantEstimate(t, fit, i, want, math.Sqrt(1.0/6))
		}
		if fit.Free != 2 || len(fit.Active) != 2 {
			t.Fatalf("%d free, with active constraints %v; want 2 and both", fit.Free, fit.Active)
		}
		wantClose(t, "the multipliers' sum", fit.Active[0].Multiplier+fit.Active[1].Multiplier, 8, 1e-3)
	})
}

func TestContradictionsInAFitAreNamed(t *testing.T) {
	eachPlugged(t, "", func(t *testing.T, analytic bool, settings *mle.Settings) {
		refused := func(space *constraint.Space, names ...string) {
			m, data := fourRowMeans(t, analytic, space, 3, 4)
			fit, err := mle.Fit(t.Context(), m, data, settings)
			if fit != nil || !errors.Is(err, solver.ErrInfeasible) ||
				slices.ContainsFunc(names, func(name string) bool { return !strings.Contains(err.Error(), name) }) {
				t.Errorf("the error is %v, want ErrInfeasible naming %v", err, names)
			}
		}
		refused(reals(2, sumIs("small", 1), sumIs("large", 2)), "small", "large")
		if fmt.Sprint(settings.Solver) != "auto" {
			return // giving up is slow, and package solver tests more kinds on each
		}
		refused(reals(2, inUnitDisc, sumIs("far line", 9)), "disc", "far line")
		settings.Fixed = map[string]float64{"m[1]": 2}
		refused(reals(2, inUnitDisc), "disc")
	})
}

func TestFullCovarianceAtEveryScale(t *testing.T) {
	problems := benchmarks.Problems()
	normal := problems[slices.IndexFunc(problems, func(p benchmarks.Problem) bool { return p.Name == "mvnormal" })]
	for _, scale := range []float64{1e-6, 1, 1e6} {
		eachRoute(t, fmt.Sprint(scale), func(t *testing.T, analytic bool, settings *mle.Settings) {
			c := normal.Draw(rand.New(rand.NewPCG(1, 2)), 20, scale)
			settings.Effort = search.OneStart
			fit := mustFit(t, fence(t, c.Model, c.Data, analytic), c.Data, settings)
			for i := range c.Want {
				wantEstimate(t, fit, i, c.Want[i], c.StdErrs[i])
			}
			wantActive(t, fit, 9)
		})
	}
}

func TestConstraintLinesHaveSignedMultipliers(t *testing.T) {
	for line, multiplier := range map[string]float64{
		"a + b == 3": 8, "3 == a + b": -8, "a + b <= 3": 8, "3 >= a + b": 8,
	} {
		formula, err := model.Parse("param a, b\nloglik = -((x0 - a)^2 + (x1 - b)^2)/2\nconstraint " + line)
		if err != nil {
			t.Fatal(err)
		}
		eachRoute(t, line, func(t *testing.T, analytic bool, settings *mle.Settings) {
			_, data := fourRowMeans(t, analytic, reals(2), 3, 4)
			fit := mustFit(t, map[bool]model.Model{true: formula, false: formula.Opaque()}[analytic], data, settings)
			wantEstimate(t, fit, 0, 1, math.Sqrt(1.0/8))
			wantActive(t, fit, 2-strings.Count(line, "=="), multiplier)
		})
	}
}

func TestASolversOwnClaimIsNotBelieved(t *testing.T) {
	m, data := fourRowMeans(t, true, reals(2), 3, 4)
	start := map[string]float64{"m[1]": 1, "m[2]": 1}
	fit, err := mle.Fit(t.Context(), m, data, &mle.Settings{Solver: steepest{0}, Start: start, Effort: search.Bare})
	if !errors.Is(err, mle.ErrNotConverged) || !slices.Equal(fit.Estimates, []float64{1, 1}) || fit.Solver != "steepest" {
		t.Errorf("want the start, not converged, from a solver that never moves; got error %v and\n%v", err, fit)
	}
}

// A witness notes the Hessian of each problem that it is given.
type witness struct {
	steepest
	curvatures []float64
}

func (w *witness) Minimize(ctx context.Context, p solver.Problem, start []float64) (*solver.Result, error) {
	hess := mat.NewSymDense(len(start), nil)
	p.Hess(hess, start)
	w.curvatures = append(w.curvatures, hess.At(0, 0))
	return w.steepest.Minimize(ctx, p, start)
}

func TestBareRunsOnceInTheDeclaredUnits(t *testing.T) {
	m, data := fourRowMeans(t, true, reals(2), 3, 4)
	w := &witness{steepest: steepest{200}}
	fit := mustFit(t, m, data, &mle.Settings{Solver: w, Start: map[string]float64{"m[1]": 100, "m[2]": 0}, Effort: search.Bare})
	if fit.Starts != 1 || !floats.EqualApprox(w.curvatures, []float64{4}, 1e-4) {
		t.Errorf("%d starts saw the curvatures %v, want one that sees 4", fit.Starts, w.curvatures)
	}
}

// eachSteered runs a test on a multinomial, from a start far from its maximum.
func eachSteered(t *testing.T, test func(t *testing.T, m *model.Func, data *model.Data, settings *mle.Settings)) {
	eachPlugged(t, "", func(t *testing.T, analytic bool, settings *mle.Settings) {
		m, data := countedClasses(t, analytic, 5, 30, 10)
		settings.Start = map[string]float64{"w[1]": 0.9, "w[2]": 0.01, "w[3]": 0.09}
		test(t, m, data, settings)
	})
}

// onEachPoint calls hook whenever the model's density is set up at a point.
func onEachPoint(m *model.Func, hook func()) {
	logProb := m.LogProb
	m.LogProb = func(theta []float64) func([]float64) float64 {
		hook()
		return logProb(theta)
	}
}

func TestTraceOfABareFit(t *testing.T) {
	eachSteered(t, func(t *testing.T, m *model.Func, data *model.Data, settings *mle.Settings) {
		var steps []solver.Step
		settings.Effort, settings.Trace = search.Bare, func(s solver.Step) { steps = append(steps, s) }
		fit, err := mle.Fit(t.Context(), m, data, settings)
		if fit == nil || len(steps) < 2 {
			t.Fatalf("%d steps, and error %v", len(steps), err)
		}
		for i, s := range steps {
			// Off the simplex, the function gets the weights divided by their sum.
			want := -5*math.Log(s.X[0]) - 30*math.Log(s.X[1]) - 10*math.Log(s.X[2]) + 45*math.Log(floats.Sum(s.X))
			if !(math.Abs(s.F-want) <= 1e-9*want) || s.Evaluations < steps[max(i-1, 0)].Evaluations || s.Evaluations > fit.Evaluations.Total() {
				t.Fatalf("step %d is %+v, want F = %v and a count that rises to at most %d", i, s, want, fit.Evaluations.Total())
			}
		}
	})
}

func TestEvaluationLimitOfAFit(t *testing.T) {
	eachSteered(t, func(t *testing.T, m *model.Func, data *model.Data, settings *mle.Settings) {
		for _, settings.MaxEvaluations = range []int{1, 5, 20} {
			fit, err := mle.Fit(t.Context(), m, data, settings)
			if !errors.Is(err, mle.ErrNotConverged) || fit.Evaluations.Total() > settings.MaxEvaluations {
				t.Errorf("limit %d: error %v, and\n%v", settings.MaxEvaluations, err, fit)
			}
		}
	})
}

func TestCancellationWithinASolver(t *testing.T) {
	eachSteered(t, func(t *testing.T, m *model.Func, data *model.Data, settings *mle.Settings) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		settings.Trace = func(solver.Step) { cancel() }
		onEachPoint(m, func() {
			if ctx.Err() != nil {
				t.Error("the density was called after the context ended")
			}
		})
		if fit, err := mle.Fit(ctx, m, data, settings); fit != nil && fit.Status != mle.NotConverged || !errors.Is(err, context.Canceled) {
			t.Errorf("the error is %v, want the context's", err)
		}
	})
}

func TestAPanicWithinASolverIsAnError(t *testing.T) {
	for _, place := range []string{"density", "constraint"} {
		t.Run(place, func(t *testing.T) {
			eachSteered(t, func(t *testing.T, m *model.Func, data *model.Data, settings *mle.Settings) {
				running := false
				settings.Trace = func(solver.Step) { running = true }
				fail := func(here string) {
					if running && here == place {
						panic("oops")
					}
				}
				onEachPoint(m, func() { fail("density") })
				m.Constraints = append(m.Constraints, constraint.LessEqual("slack", func(w []float64) float64 { fail("constraint"); return w[0] - 2 }))
				_, err := mle.Fit(t.Context(), m, data, settings)
				if cause, ok := errors.AsType[*model.PanicError](err); !ok || cause.Cause != "oops" {
					t.Errorf("the error is %v, want the panic", err)
				}
			})
		})
	}
}
