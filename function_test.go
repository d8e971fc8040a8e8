package mle_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/constraint"
	"github.com/mle/mle/inference"
	"github.com/mle/mle/model"
	"github.com/mle/mle/objective"
)

func parseCalling(t testing.TB, source string, functions ...model.Function) *model.Formula {
	t.Helper()
	m, err := model.Parse(source, functions...)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// risingRows has y = 2·x^0.7 with noise, in groups g.
func risingRows(n int) *model.Data {
	rng := rand.New(rand.NewPCG(4, 2))
	x, y, g := make([]float64, n), make([]float64, n), make([]float64, n)
	for i := range n {
		x[i], g[i] = 0.2+3*rng.Float64(), float64(i%6)
		y[i] = 2*math.Pow(x[i], 0.7) + 0.3*math.Sin(2*g[i]) + 0.3*rng.NormFloat64()
	}
	return model.Table(model.Numbers("x", x), model.Numbers("y", y), model.Numbers("g", g))
}

// Each formula is fitted with Go functions, and with the language's own in their place.
func TestGoFunctionsInAFormulaGiveTheExactFit(t *testing.T) {
	var running atomic.Int32
	slope := func(dst, x []float64) { dst[0] = math.Exp(x[0]) }
	functions := []model.Function{
		model.NewFunction("go_tanh", math.Tanh),
		model.NewFunction("go_log", func(x float64) float64 {
			if running.Add(1) > 1 {
				t.Error("two calls run at once")
			}
			defer running.Add(-1)
			return math.Log(x)
		}),
		model.NewFunction("go_logaddexp", func(a, b float64) float64 { return max(a, b) + math.Log1p(math.Exp(-math.Abs(a-b))) }),
		{Name: "go_exp", Args: 1, Func: func(x []float64) float64 { x[0] = math.Exp(x[0]); return x[0] }, Grad: slope, Concurrent: true},
		{Name: "go_expm1", Args: 1, Func: func(x []float64) float64 { return math.Expm1(x[0]) }, Grad: slope, Hess: slope},
	}
	data := risingRows(90)
	for _, source := range []string{
		"param a, b\nparam s > 0\ny ~ normal(a*go_exp(b*go_log(x)), s)\nreport r = go_log(s)",
		"param a, b, s > 0\ny ~ normal(a*go_tanh(b*x), s)\nconstraint go_log(a) <= 1.5",
		"param a, b, c\nparam s > 0\ny ~ normal(c + go_logaddexp(a*log(x), b), s)",
		"param a, b\nparam s > 0\nloglik = -go_log(s) - (y - a - go_expm1(b*x))^2/(2*s^2)\npenalize by go_exp(a)",
		"param a, b, s, tau > 0\nrandom u by g ~ normal(0, tau)\ny ~ normal(a*go_exp(b*log(x) + u), s)",
		"param a, b, c\nparam s > 0\ny ~ normal(a + b*x + go_tanh(c*previous(y, 0)), s)",
	} {
		var fits [2]*mle.Result
		for i, m := range []model.Model{parseCalling(t, strings.ReplaceAll(source, "go_", "")), parseCalling(t, source, functions...)} {
			fit, err := mle.Fit(t.Context(), m, data, nil)
			if err == nil {
				fits[i], err = fit.Intervals(t.Context(), data, nil)
			}
			if err != nil {
				t.Fatalf("%s\nform %d: %v", source, i, err)
			}
		}
		want, got := fits[0], fits[1]
		for i, se := range want.StdErrs {
			if !(math.Abs(got.LogLik-want.LogLik) < 1e-7 && math.Abs(got.Estimates[i]-want.Estimates[i]) <= 1e-4*se+1e-9 && math.Abs(got.StdErrs[i]-se) <= 1e-4*se+1e-9 && math.Abs(got.Lower[i]-want.Lower[i]) <= 1e-2*se+1e-9) {
				t.Fatalf("%s\n%v\nwant\n%v", source, got, want)
			}
		}
	}
}

func TestAFormulaWithAGoFunctionIsSavedAndUsed(t *testing.T) {
	m := parseCalling(t, "param a, b, s > 0\nmu = a*power(x, b)\ny ~ normal(mu, s)", model.NewFunction("power", math.Pow))
	data := risingRows(20_000)
	fit, err := mle.Fit(t.Context(), m, data, &mle.Settings{Covariance: mle.Sandwich})
	if err != nil {
		t.Fatal(err)
	}
	text, _ := json.Marshal(fit)
	if _, err := mle.Load(bytes.NewReader(text), nil); !errors.Is(err, mle.ErrNoModel) {
		t.Errorf("loading without the model: %v", err)
	}
	loaded, err := mle.Load(bytes.NewReader(text), m)
	if err != nil {
		t.Fatal(err)
	}
	d, err := loaded.Distribution(model.Covariates{"x": 2})
	if want := fit.Estimates[0] * math.Pow(2, fit.Estimates[1]); err != nil || math.Abs(d.Quantile(0.5)/want-1) > 1e-12 {
		t.Errorf("the median is not %v: %v", want, err)
	}
	power := model.NewFunction("power", math.Pow)
	power.Concurrent = true
	again, err := mle.Fit(t.Context(), parseCalling(t, m.String(), power), data, &mle.Settings{Threads: 3, Covariance: mle.Sandwich})
	if err != nil || !slices.Equal(again.Estimates, fit.Estimates) || !slices.Equal(again.StdErrs, fit.StdErrs) {
		t.Errorf("on three threads: %v\n%v\nwant\n%v", err, again, fit)
	}
}

func TestFaultsOfAGoFunctionInAFormula(t *testing.T) {
	data, broken := risingRows(10_000), errors.New("broken")
	var failing atomic.Bool
	f := model.NewFunction("f", func(x float64) float64 {
		if failing.Load() {
			panic(broken)
		}
		return math.Atan(x)
	})
	f.Concurrent = true
	for _, rest := range []string{"(a*f(x), s)", "(f(a)*3*x, s)", "(3*f(a*x), s)", "(a*f(previous(x, 1)), s)", "(a*x, s)\nreport r = f(a)", "(a*x, s)\nconstraint f(a) <= 2"} {
		m := parseCalling(t, "param a, s > 0\ny ~ normal"+rest, f)
		failing.Store(false)
		fit, err := mle.Fit(t.Context(), m, data, nil)
		if err != nil {
			t.Fatal(rest, err)
		}
		failing.Store(true)
		errs := make([]error, 2)
		_, errs[0] = mle.Fit(t.Context(), m, data, &mle.Settings{Threads: 2})
		_, errs[1] = fit.Intervals(t.Context(), data, &mle.IntervalSettings{Method: inference.Profile})
		if !strings.Contains(rest, "\n") {
			_, predictErr := fit.Predict(t.Context(), data, 0.5)
			_, simulateErr := fit.Simulate(t.Context(), data, 1, 1)
			_, goodnessErr := fit.TestFit(t.Context(), data, nil)
			_, nullErr := fit.TestNull(t.Context(), data, map[string]float64{"s": 1}, nil)
			errs = append(errs, predictErr, simulateErr, goodnessErr, nullErr)
		}
		for i, err := range errs {
			if _, ok := errors.AsType[*model.PanicError](err); !ok || !errors.Is(err, broken) || !strings.Contains(err.Error(), "at f(") {
				t.Errorf("%s: use %d gives %v", rest, i, err)
			}
		}
	}

	wrong := model.Function{Name: "f", Args: 1, Func: func(x []float64) float64 { return math.Atan(x[0]) }, Grad: func(dst, x []float64) { dst[0] = 2 / (1 + x[0]*x[0]) }}
	if _, err := mle.Fit(t.Context(), parseCalling(t, "param a, s > 0\ny ~ normal(3*f(a*x), s)", wrong), risingRows(50), nil); !errors.Is(err, objective.ErrWrongScore) {
		t.Errorf("a wrong gradient: %v", err)
	}
	for want, functions := range map[string][]model.Function{
		"f takes 2 arguments, not 1": {model.NewFunction("f", math.Pow)},
		"two functions":              {f, f},
		"word of the language":       {model.NewFunction("sum", math.Abs)},
		"has no Func":                {model.NewFunction[func(float64) float64]("f", nil)},
		"want a letter":              {model.NewFunction("f g", math.Abs)},
	} {
		if _, err := model.Parse("param a\nloglik = f(a*x)", functions...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}

// The mean is the error function of a linear predictor.
func BenchmarkSpecialFunction(b *testing.B) {
	const n = 20_000
	rng, data := rand.New(rand.NewPCG(1, 1)), model.Table()
	for _, name := range []string{"y", "x1", "x2", "x3", "x4"} {
		data.Columns = append(data.Columns, model.Numbers(name, make([]float64, n)))
	}
	for i := range n {
		eta := -1.0
		for _, c := range data.Columns[1:] {
			c.Numbers[i] = rng.Float64()
			eta += 0.6 * c.Numbers[i]
		}
		data.Columns[0].Numbers[i] = 2*math.Erf(eta) + 0.2*rng.NormFloat64()
	}
	plain := model.New(func(t, row []float64) float64 {
		z := (row[0] - t[0]*math.Erf(t[2]+t[3]*row[1]+t[4]*row[2]+t[5]*row[3]+t[6]*row[4])) / t[1]
		return -math.Log(t[1]) - z*z/2
	}, model.Param{Name: "a", Domain: constraint.Positive}, model.Param{Name: "s", Domain: constraint.Positive}, model.Param{Name: "b", Block: constraint.Vector(5, constraint.Real)})
	formula := parseCalling(b, "param a, s > 0\ny ~ normal(a*erf(linear(b, x1, x2, x3, x4)), s)", model.NewFunction("erf", math.Erf))
	for name, m := range map[string]model.Model{"plain": plain, "formula": formula} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				fit, err := mle.Fit(b.Context(), m, data, nil)
				if err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(fit.Estimates[0], "a")
				b.ReportMetric(float64(fit.Evaluations.Total()), "passes")
			}
		})
	}
}
