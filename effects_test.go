package mle_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/inference"
	"github.com/mle/mle/model"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// litters returns 48 rows whose 8 groups g take turns. Each has two parts, and is crossed with h.
func litters() *model.Data {
	rng := rand.New(rand.NewPCG(3, 4))
	var g []string
	var part, h, x, y, count, hit []float64
	for row := range 48 {
		u := 1.5 * math.Sin(float64(3*(row%8)))
		g, part, h = append(g, fmt.Sprint("g", row%8)), append(part, float64(row/24)), append(h, float64(row%3))
		x = append(x, rng.NormFloat64())
		y = append(y, 2+u+x[row]*math.Cos(float64(row%8))+0.5*rng.NormFloat64())
		count = append(count, distuv.Poisson{Lambda: math.Exp(u), Src: rng}.Rand())
		hit = append(hit, min(count[row], 1))
	}
	return model.Table(model.Text("g", g), model.Numbers("part", part), model.Numbers("h", h),
		model.Numbers("x", x), model.Numbers("y", y), model.Numbers("count", count), model.Numbers("hit", hit))
}

// held fits a model whose parameters are all fixed, and loads it again from its JSON.
func held(t *testing.T, source string, values map[string]float64) *mle.Result {
	t.Helper()
	fit := fitSource(t, source, litters(), &mle.Settings{Fixed: values})
	return orPanic(mle.Load(bytes.NewReader(marshalled(t, fit)), nil))
}

// newRow has a row of litters' group g1 and one of a new group.
func newRow(columns ...model.Column) *model.Data {
	return model.Table(append(columns, model.Text("g", []string{"g1", "other"}))...)
}

func twice(name string, v float64) model.Column { return model.Numbers(name, []float64{v, v}) }

func wantWithin(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance*math.Abs(want)) {
		t.Errorf("%s = %v, want %v to a relative %v", what, got, want, tolerance)
	}
}

// A normalCase is a linear normal model, in which every answer follows from the covariance of
// the rows that is due to the effects.
type normalCase struct {
	name, source string
	covariance   func(a, b litterRow) float64
	tolerance    float64 // of a known group's quantile
}

type litterRow struct {
	g          string
	part, h, x float64
}

func same[T comparable](a, b T) float64 {
	if a == b {
		return 1
	}
	return 0
}

// given returns the mean and the variance of a row's mu given all the rows, whose noise has an sd of 0.5.
func (c normalCase) given(at litterRow) (mean, variance float64) {
	data := litters()
	y, rows := numbersIn(data, "y"), []litterRow(nil)
	for i, g := range orPanic(data.Column("g")).Text {
		rows = append(rows, litterRow{g, numbersIn(data, "part")[i], numbersIn(data, "h")[i], numbersIn(data, "x")[i]})
	}
	all, cross := mat.NewDense(len(y), len(y), nil), mat.NewVecDense(len(y), nil)
	for i, a := range rows {
		cross.SetVec(i, c.covariance(a, at))
		for j, b := range rows {
			all.Set(i, j, c.covariance(a, b)+0.25*same(i, j))
		}
	}
	var weights mat.VecDense
	orPanic(0, weights.SolveVec(all, cross))
	return mat.Dot(&weights, mat.NewVecDense(len(y), y)), c.covariance(at, at) - mat.Dot(&weights, cross)
}

func TestPredictionsOfLinearMixedModels(t *testing.T) {
	for _, c := range []normalCase{
		{"large effects", "random u by g ~ normal(0, 40)\nmu = u", func(a, b litterRow) float64 { return 1600 * same(a.g, b.g) }, 1e-7},
		{"slopes", "random [u, v] by g ~ multinormal([0, 0], [2, 1], 0.4)\nmu = u + v*x",
			func(a, b litterRow) float64 { return same(a.g, b.g) * (4 + 0.8*(a.x+b.x) + a.x*b.x) }, 1e-7},
		{"nested", "random u by g ~ normal(0, 2)\nrandom v by g, part ~ normal(u, 1)\nmu = v",
			func(a, b litterRow) float64 { return same(a.g, b.g) * (4 + same(a.part, b.part)) }, 1e-7},
		// The covariance between crossed factors is left out.
		{"crossed", "random u by g ~ normal(0, 2)\nrandom v by h ~ normal(0, 0.2)\nmu = u + v",
			func(a, b litterRow) float64 { return 4*same(a.g, b.g) + 0.04*same(a.h, b.h) }, 0.02},
	} {
		t.Run(c.name, func(t *testing.T) {
			fit := held(t, "param s > 0\n"+c.source+"\ny ~ normal(mu, s)", map[string]float64{"s": 0.5})
			if i := fit.Integration; i.Method != "exact" || i.Approximate() || fit.Random[0].Groups != 8 {
				t.Errorf("the integration is %+v, of %+v", i, fit.Random)
			}
			for _, part := range []float64{1, 7} { // the second is new, in a known group
				data := newRow(twice("part", part), twice("h", 2), twice("x", 1.5), twice("y", 3))
				table := orPanic(fit.Predict(t.Context(), data, 0.9))
				for row, g := range []string{"g1", "other"} {
					mean, variance := c.given(litterRow{g, part, 2, 1.5})
					want := distuv.Normal{Mu: mean, Sigma: math.Sqrt(variance + 0.25)}
					wantWithin(t, g+": 1 + mu", 1+numbersIn(table, "mu")[row], 1+mean, 1e-7)
					wantWithin(t, g+": the quantile", numbersIn(table, "q0.9")[row], want.Quantile(0.9), c.tolerance)
					wantWithin(t, g+": loglik", numbersIn(table, "loglik")[row], want.LogProb(3), 5*c.tolerance)
				}
				if got := orPanic(table.Column("effects by g")).Text; !slices.Equal(got, []string{"known", "new"}) {
					t.Errorf("the rows' effects are %q", got)
				}
			}
			if c.name != "slopes" {
				return
			}
			u := orPanic(fit.Effects(t.Context(), litters()))[0]
			for i, group := range u.Groups {
				mean, variance := c.given(litterRow{g: group[0]})
				wantWithin(t, "the mean of u", u.Mean[i], mean, 1e-7)
				wantWithin(t, "the sd of u", u.SD[i], math.Sqrt(variance), 1e-7)
			}
		})
	}
}

// ofGroup returns a column's values in litters' group g1.
func ofGroup(name string) (values []float64) {
	for row := 1; row < 48; row += 8 {
		values = append(values, numbersIn(litters(), name)[row])
	}
	return values
}

// A gamma effect on a Poisson rate is conjugate, and gives negative binomial counts.
func TestGammaEffects(t *testing.T) {
	fit := held(t, "param k > 0\nrandom w by g ~ gamma(k, k)\ncount ~ poisson(w)\nreport none = cdf(0)", map[string]float64{"k": 2})
	shape, rate := 2+6*stat.Mean(ofGroup("count"), nil), 8.0
	w := orPanic(fit.Effects(t.Context(), litters()))[0]
	wantWithin(t, "the mean", w.Mean[1], shape/rate, 1e-4)
	wantWithin(t, "the sd", w.SD[1], math.Sqrt(shape)/rate, 1e-3)
	if w.Least != 0 || w.Groups[1][0] != "g1" {
		t.Errorf("group 2 is %v, with a least value of %v", w.Groups[1], w.Least)
	}
	data := newRow(twice("count", 0))
	known := orPanic(fit.Predict(t.Context(), data))
	wantWithin(t, "a known group's rate", numbersIn(known, "w")[0], shape/rate, 2e-3)
	wantWithin(t, "its chance of 0", numbersIn(known, "loglik")[0], shape*math.Log(rate/(rate+1)), 2e-3)
	wantWithin(t, "a new group's", numbersIn(known, "loglik")[1], math.Log(4.0/9), 1e-8)
	wantWithin(t, "the population's", numbersIn(orPanic(fit.PredictFor(t.Context(), data, mle.Population)), "loglik")[0], math.Log(4.0/9), 1e-8)
	wantWithin(t, "with no column of groups", numbersIn(orPanic(fit.Predict(t.Context(), model.Table(twice("count", 0)))), "loglik")[0], math.Log(4.0/9), 1e-8)
	wantWithin(t, "the report", fit.Reports[0].Estimate, 4.0/9, 1e-8)
	wantWithin(t, "the typical rate", numbersIn(orPanic(fit.PredictFor(t.Context(), data, mle.Typical)), "w")[0], distuv.Gamma{Alpha: 2, Beta: 2}.Quantile(0.5), 1e-8)
	d := orPanic(fit.Distribution(nil))
	wantWithin(t, "a far tail", d.LogProb(60), math.Log(61*4.0/9)-60*math.Log(3), 1e-8)
	if q := d.Quantile(0.9); q != 3 { // the CDF is 8/9 at 2
		t.Errorf("the quantile is %v, want 3", q)
	}
}

func TestDiscreteEffects(t *testing.T) {
	classes := held(t, "param p[2] in (0, 1)\nrandom c by g ~ categorical([1, 3])\nhit ~ bernoulli(p[c])", map[string]float64{"p[1]": 0.3, "p[2]": 0.8})
	hits := 6 * stat.Mean(ofGroup("hit"), nil)
	first := 1 / (1 + 3*math.Pow(0.8/0.3, hits)*math.Pow(0.2/0.7, 6-hits))
	table := orPanic(classes.Effects(t.Context(), litters())).Table()
	wantWithin(t, "the chance of class 1", numbersIn(table, "mean")[2], first, 1e-10)
	table = orPanic(classes.Predict(t.Context(), newRow(twice("hit", 1))))
	for row, p := range []float64{first, 0.25} {
		wantWithin(t, "P(c=1)", numbersIn(table, "P(c=1)")[row], p, 1e-10)
		wantWithin(t, "loglik", numbersIn(table, "loglik")[row], math.Log(0.3*p+0.8*(1-p)), 1e-10)
	}

	// A share of a Poisson number is Poisson, with no upper limit.
	counts := held(t, "param p in (0, 1)\nrandom n by g ~ poisson(8)\ncount ~ binomial(n, p)", map[string]float64{"p": 0.25})
	table = orPanic(counts.PredictFor(t.Context(), newRow(twice("count", 30)), mle.Population, 1-1e-9))
	seen := distuv.Poisson{Lambda: 2}
	wantWithin(t, "loglik", numbersIn(table, "loglik")[0], seen.LogProb(30), 1e-9)
	if q := numbersIn(table, "q0.999999999")[0]; seen.Survival(q) > 1e-9 || seen.Survival(q-1) < 1e-9 {
		t.Errorf("the quantile is %v", q)
	}
}

// The mean of a product of independent effects takes two directions.
func TestEffectsThatAreNoSum(t *testing.T) {
	fit := held(t, "param s > 0\nrandom u by g ~ normal(1, 0.5)\nrandom v by g ~ normal(0, 0.4)\nmu = u*exp(v)\ny ~ normal(mu, s)", map[string]float64{"s": 1})
	wantWithin(t, "mu", numbersIn(orPanic(fit.Predict(t.Context(), newRow())), "mu")[1], math.Exp(0.08), 1e-8)
}

func TestSimulationDrawsEachGroupsEffects(t *testing.T) {
	fit := held(t, "param s > 0\nrandom w by g ~ gamma(4, 2)\nrandom e ~ normal(0, s)\ny ~ normal(w + e, s)", map[string]float64{"s": 0.5})
	const n = 4000
	y := numbersIn(orPanic(fit.Simulate(t.Context(), model.Table(model.Text("g", []string{"g1", "g1", "g2"})), n, 1)), "y")
	wantWithin(t, "the mean", stat.Mean(y, nil), 2, 0.03)
	wantWithin(t, "the variance", stat.Variance(y, nil), 1.5, 0.08)
	wantWithin(t, "the covariance in a group", stat.Covariance(y[:n], y[n:2*n], nil), 1, 0.12)
	wantWithin(t, "1 + that between groups", 1+stat.Covariance(y[:n], y[2*n:], nil), 1, 0.08)
}

func TestLaplaceIsNamedAndSaved(t *testing.T) {
	formula, settings := formulaOf(t, "param tau >= 0\nrandom u by g ~ normal(0, tau)\nhit ~ bernoulli(logistic(u))"), &mle.Settings{Fixed: map[string]float64{"tau": 2}}
	exact, laplace := mustFit(t, formula, litters(), settings), mustFit(t, orPanic(formula.WithLaplace()), litters(), settings)
	wantWithin(t, "the estimated error", laplace.Integration.Error, math.Abs(exact.LogLik-laplace.LogLik), 0.01)
	loaded := orPanic(mle.Load(bytes.NewReader(marshalled(t, laplace)), nil))
	if first, _, _ := strings.Cut(loaded.String(), "\n"); !strings.Contains(first, "Laplace's approximation, with an error of about") || *loaded.Integration != *laplace.Integration {
		t.Errorf("the first line is %q, and the integration %+v", first, loaded.Integration)
	}
	if _, err := loaded.Effects(t.Context(), litters()); err != nil { // which needs the same log-likelihood again
		t.Error(err)
	}
	wantShown(t, exact, "converged: ", "u for 8 groups by g", "quadrature")
	if text := orPanic(mle.Compare(exact, laplace)).String(); !strings.Contains(text, "model 2 is by Laplace's") || strings.Contains(text, "model 1 is by") {
		t.Errorf("the comparison is\n%s", text)
	}
}

func TestNullThatRemovesACorrelation(t *testing.T) {
	const both = "param m\nparam s > 0\nparam tau, omega >= 0\nparam rho in [-1, 1]\nrandom [u, v] by g ~ multinormal([m, 0], [tau, omega], rho)\ny ~ normal(u + v*x, s)"
	fit := fitSource(t, both, litters(), nil)
	one := fitSource(t, "param m\nparam s > 0\nparam tau >= 0\nrandom u by g ~ normal(m, tau)\ny ~ normal(u, s)", litters(), nil)
	test := orPanic(fit.TestNull(t.Context(), litters(), map[string]float64{"omega": 0}, nil))
	ratio := 2 * (fit.LogLik - one.LogLik)
	wantWithin(t, "p", test.P, (math.Erfc(math.Sqrt(ratio/2))+math.Exp(-ratio/2))/2, 1e-4)
	if test.Reference != inference.ChiBarSquare || test.DF != 2 {
		t.Errorf("the test is %+v", test.Test)
	}
}

func TestRefusalsWithRandomEffects(t *testing.T) {
	const crossed = "param s > 0\nrandom u by g ~ normal(2, 1)\nrandom v by h ~ normal(0, 1)\ny ~ normal(u + v, s)"
	ctx, data := t.Context(), litters()
	fit, plain := fitSource(t, crossed, data, nil), fitSource(t, "param m\ny ~ normal(m, 1)", data, nil)
	damaged := bytes.Replace(marshalled(t, fit), []byte(`"moments":[[1,`), []byte(`"moments":[[`), 1)
	for want, err := range map[string]error{
		"crossed factors leave only one":    second(mle.Fit(ctx, formulaOf(t, crossed), data, &mle.Settings{Covariance: mle.Sandwich})),
		"use the parametric bootstrap":      second(fit.Intervals(ctx, data, &mle.IntervalSettings{Method: inference.Bootstrap})),
		"want known, population or typical": second(fit.PredictFor(ctx, data, "all")),
		"has no random effects":             second(plain.PredictFor(ctx, data, mle.Population)),
		"groups are incomplete":             second(mle.Load(bytes.NewReader(damaged), nil)),
		"not the data that were fitted":     second(fit.Effects(ctx, data.Select([]int{0, 1, 2}))),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
	if _, err := plain.Effects(ctx, data); !errors.Is(err, mle.ErrNoEffects) {
		t.Errorf("the error is %v", err)
	}
}

func TestEffectsOfAGoFunction(t *testing.T) {
	m := &model.Func{
		Params: []model.Param{{Name: "m"}}, Columns: []string{"y"}, Random: []string{"u by g ~ normal(0, 1)"},
		LogDensity: func(theta, row []float64) float64 {
			return distuv.Normal{Mu: theta[0] + row[1], Sigma: 1}.LogProb(row[0])
		},
	}
	fit := orPanic(mle.Load(bytes.NewReader(marshalled(t, mustFit(t, m, litters(), nil))), m))
	u := (stat.Mean(ofGroup("y"), nil) - fit.Estimates[0]) * 6 / 7
	wantWithin(t, "the effect", orPanic(fit.Effects(t.Context(), litters()))[0].Mean[1], u, 1e-5)
	want := distuv.Normal{Mu: fit.Estimates[0] + u, Sigma: math.Sqrt(8.0 / 7)}
	wantWithin(t, "loglik", numbersIn(orPanic(fit.Predict(t.Context(), newRow(twice("y", 3)))), "loglik")[0], want.LogProb(3), 1e-5)
}
