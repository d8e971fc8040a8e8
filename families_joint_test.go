package mle_test

import (
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/inference"
	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/problem"
	"github.com/mle/mle/model"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"
)

const ellipseParams = "param m[3]\nparam s[3] > 0\nparam R[3] in correlation\n"

func triple(a, b, c float64) *model.Data {
	return model.Table(model.Numbers("a", []float64{a}), model.Numbers("b", []float64{b}), model.Numbers("c", []float64{c}))
}

// Each density and margin is gonum's. Draws of both kinds must then lead a fit back to the truth.
func TestJointFamilies(t *testing.T) {
	means, shapes := []float64{1, -2, 30}, []float64{0.7, 2, 5}
	covariance := mat.NewSymDense(3, []float64{4, 0.6, -6, 0.6, 0.25, 0.5, -6, 0.5, 100})
	normal, _ := distmv.NewNormal(means, covariance, nil)
	student, _ := distmv.NewStudentsT(means, covariance, 4, nil)
	ellipse := []float64{1, -2, 30, 2, 0.5, 10, 0.6, -0.3, 0.1}
	for _, tc := range []struct {
		text         string
		theta, x     []float64
		logProb, cdf float64 // the cdf is the second value's
	}{
		{ellipseParams + "[a, b, c] ~ multinormal(m, s, R)", ellipse, []float64{0, -1, 7},
			normal.LogProb([]float64{0, -1, 7}), distuv.UnitNormal.CDF(2)},
		{ellipseParams + "param df > 0\n[a, b, c] ~ multi_t(m, s, R, df)", append(ellipse[:9:9], 4), []float64{0, -1, 7},
			student.LogProb([]float64{0, -1, 7}), distuv.StudentsT{Sigma: 1, Nu: 4}.CDF(2)},
		{"param u, v\n[a, b, c] ~ multinomial([1, exp(u), exp(v)])", []float64{math.Log(2), math.Log(5)}, []float64{0, 2, 3},
			math.Log(10 * 4 * 125 / math.Pow(8, 5)), distuv.Binomial{N: 5, P: 0.25}.CDF(2)},
		{"param k[3] > 0\n[a, b, c] ~ dirichlet(k)", shapes, []float64{0.1, 0.3, 0.6},
			distmv.NewDirichlet(shapes, nil).LogProb([]float64{0.1, 0.3, 0.6}), distuv.Beta{Alpha: 2, Beta: 5.7}.CDF(0.3)},
	} {
		m, row, rng := orPanic(model.Parse(tc.text)), triple(tc.x[0], tc.x[1], tc.x[2]), rand.New(rand.NewPCG(1, 2))
		applied := orPanic(m.Apply(row, tc.theta))
		if got := orPanic(applied.LogDensity(t.Context()))[0]; !(math.Abs(got/tc.logProb-1) < 1e-12) {
			t.Errorf("%s: the log-density is %v, want %v", tc.text, got, tc.logProb)
		}
		if got := orPanic(applied.Outcomes[1].AtRow(tc.theta, applied.Rows, 0)).CDF(tc.x[1]); !(math.Abs(got/tc.cdf-1) < 1e-12) {
			t.Errorf("%s: the marginal cdf is %v, want %v", tc.text, got, tc.cdf)
		}
		drawn := orPanic(bind.NewFitted(orPanic(m.Bind(row)), m).Draw(t.Context(), row, tc.theta, 1000, rng))
		bound := orPanic(m.Bind(drawn))
		replicate := orPanic(bound.Simulate(t.Context(), tc.theta, rng, nil))
		for _, source := range []model.Model{m, alreadyBound{replicate}} {
			fit := orPanic(mle.Fit(t.Context(), source, drawn, nil))
			for i, want := range tc.theta {
				if !(math.Abs(fit.Estimates[i]-want) < 4*fit.StdErrs[i]) {
					t.Errorf("%s: %s is %v ± %v, want %v", tc.text, fit.Names[i], fit.Estimates[i], fit.StdErrs[i], want)
				}
			}
		}
	}
}

type alreadyBound struct{ *model.Bound }

func (alreadyBound) Uses() []model.Use                        { return nil }
func (b alreadyBound) Bind(*model.Data) (*model.Bound, error) { return b.Bound, nil }

func TestJointFamiliesSplinesAndTweedieRefuse(t *testing.T) {
	data := model.Table(model.Numbers("a", []float64{0, 0, 0, 0, 0, 1, 2, 3}), model.Numbers("b", []float64{1, 2, 3, 4, 5, 6, 7, -8}))
	for line, want := range map[string]string{
		"[a, b] ~ normal(p, 1)":                                  "needs one of multinormal",
		"a ~ dirichlet([p, p])":                                  "is for a list of values",
		"[a, a] ~ dirichlet([p, p])":                             "twice",
		"[a, b] ~ dirichlet([p, p, p])":                          "each of its 2 values, not 3",
		"[a + 0.5, b] ~ dirichlet([p, p])":                       "sum to 1.5",
		"[a, b] ~ multinomial([1, p])":                           "count 2 of multinomial is -8",
		"[a, b] ~ multinomial([1, p]) censored left if a":        "cannot be censored",
		"[a, b] ~ multinomial([1, p]) truncated (0, 1)":          "cannot be truncated",
		"[a, b] ~ multinormal([p, p], [1, 1], 1)":                "a correlation of multinormal is 1",
		"[a, b] ~ multinormal([p, p], [1, 1], [[1, p], [0, 1]])": "symmetric",
		"[a, b] ~ multinormal([p, p], [1, 1], [[2, 0], [0, 1]])": "diagonal",
		"[a, b, a*b] ~ multinormal([p, p, p], [1, 1, 1], 0.5)":   "3×3",
		"b ~ normal(linear(k, spline(a, 4)), p)":                 "needs 5 different values of a, and there are 4",
		"b ~ normal(linear(k, spline(a, 2)), p)":                 "a is 0 so often",
		"b ~ normal(linear(k, spline(a, 1.5)), p)":               "a whole number",
		"b ~ normal(linear(k, spline(log(a), 2)), p)":            "log(a) is -Inf",
		"b ~ normal(spline(a, 2), p)":                            "only among the terms of linear",
		"b ~ tweedie(p, 1, 1.5)":                                 "b is -8",
		"a ~ tweedie(p, 1, 2)":                                   "the power of tweedie is 2",
		"a ~ tweedie(p, 1, 1.5) truncated (0, inf)":              "outside the truncated range",
	} {
		m, err := model.Parse("param p > 0\n" + line)
		if err == nil {
			_, err = m.Bind(data)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: the error is %v, want one with %q", line, err, want)
		}
	}
}

// The predictions are R's, from lm(y ~ splines::ns(x, df = 3)) with each row repeated n times.
func TestSplineKeepsItsKnots(t *testing.T) {
	data := model.Table(model.Numbers("x", []float64{1, 2, 4, 5, 7, 11, 12, 20}), model.Numbers("y", []float64{3, 1, 4, 1, 5, 9, 2, 6}),
		model.Numbers("n", []float64{1, 3, 1, 0, 2, 1, 2, 1}))
	m := orPanic(model.Parse("param s > 0\nmu = linear(b, spline(x, 3))\ny ~ normal(mu, s)\nweight by n\nreport rise = b[spline(x)3]\nreport at6 = mu at x = 6"))
	fit := orPanic(mle.Fit(t.Context(), m, data, nil))
	loaded := orPanic(mle.Load(bytes.NewReader(orPanic(json.Marshal(fit))), nil))
	for _, f := range []*mle.Result{fit, loaded} {
		got := orPanic(f.Predict(t.Context(), model.Table(model.Numbers("x", []float64{-5, 1, 6, 20, 40})))).Columns[0].Numbers
		for i, want := range []float64{-6.48208096265, 0.854112545751, 4.45641086768, 5.6025564114, 9.12392059208} {
			if !(math.Abs(got[i]/want-1) < 1e-7) {
				t.Errorf("prediction %d is %v, want %v", i, got[i], want)
			}
		}
		if rise := f.Estimates[4]; !(math.Abs(rise-(got[3]-got[1])) < 1e-10) {
			t.Errorf("the last coefficient is %v, want the rise between the ends, %v", rise, got[3]-got[1])
		}
	}
}

// Half of the values are 0. Taken as points of a density, they would be 0.5 from the law.
func TestTweedieZerosAreAStep(t *testing.T) {
	theta := []float64{1, 3, 1.5}
	d := orPanic(orPanic(model.Tweedie().Bind(model.Values([]float64{1}))).Outcomes[0].At(theta, nil))
	xs := make([]float64, 200)
	for i := range xs {
		xs[i] = d.Quantile((float64(i) + 0.5) / 200)
	}
	data := model.Table(model.Numbers("x", xs), model.Numbers("one", slices.Repeat([]float64{1}, len(xs))))
	for _, m := range []model.Model{model.Tweedie(), orPanic(model.Parse("param m, d, p\nx ~ tweedie(m*one, d, p)"))} {
		b := orPanic(m.Bind(data))
		if far := orPanic(inference.Measure(t.Context(), b.Outcomes[0], theta, b.Rows)); !(far.KS < 0.0026) {
			t.Errorf("the distance is %v, want half a step of 1/200", far.KS)
		}
	}
}

func TestMassesAndTotalsMustMatchToCompare(t *testing.T) {
	data := model.Table(model.Numbers("a", []float64{0, 2, 0, 5, 1}), model.Numbers("b", []float64{3, 1, 4, 1, 5}))
	for want, lines := range map[string][2]string{
		"zeros": {"a ~ tweedie(p, 2, 1.5)", "a ~ exponential(p)"},
		"total": {"[a, b] ~ multinomial([1, p])", "a ~ poisson(p)\nb ~ poisson(p)"},
	} {
		pose := func(line string) *problem.Problem {
			return orPanic(problem.New(t.Context(), orPanic(model.Parse("param p > 0\n"+line)), data, 1))
		}
		if got := problem.Mismatch(pose(lines[0]), pose(lines[1])); !strings.Contains(got, want) {
			t.Errorf("%q: the mismatch is %q, want one about the %s", lines, got, want)
		}
	}
}

func TestSplineTakesKnotsFromTheRowsThatReadIt(t *testing.T) {
	data := model.Table(model.Numbers("x", []float64{1, 2, 9, math.NaN(), 100}), model.Numbers("y", []float64{3, 1, 4, 0, 0}))
	for _, line := range []string{"y ~ normal(curve, 1) where y > 0", "loglik = -(y - if(y > 0, curve, 0))^2"} {
		b := orPanic(orPanic(model.Parse("curve = linear(b, spline(x, 2))\n" + line)).Bind(data))
		if got, want := b.Coding[0].Knots, []float64{1, 2, 9}; !slices.Equal(got, want) {
			t.Errorf("%s: the knots are %v, want %v", line, got, want)
		}
	}
}
