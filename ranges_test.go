package mle_test

import (
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/constraint"
	"github.com/mle/mle/model"
	"gonum.org/v1/gonum/stat/distuv"
)

// rowsOf returns n rows of the columns x and y.
func rowsOf(n int, row func(i int) (x, y float64)) *model.Data {
	xs, ys := make([]float64, n), make([]float64, n)
	for i := range n {
		xs[i], ys[i] = row(i)
	}
	return &model.Data{Columns: []model.Column{{Name: "x", Numbers: xs}, {Name: "y", Numbers: ys}}}
}

// evenCounts are less varied than a Poisson's where x is 0, and more where it is 1.
func evenCounts() *model.Data {
	return rowsOf(24, func(i int) (x, y float64) { return float64(i % 2), []float64{2, 0, 3, 0, 4, 9}[i%6] })
}

func TestRangeNarrowsDomain(t *testing.T) {
	for law, want := range map[string]constraint.Domain{
		"normal(0, k)":                              constraint.Positive,
		"normal(0, 1/k)":                            constraint.Positive,
		"normal(0, -2/k)":                           constraint.Below(0),
		"normal(0, sqrt(k))":                        constraint.Positive,
		"normal(0, (k - 1)^1.5)":                    constraint.Above(1),
		"normal(0, log(k))":                         constraint.Above(1),
		"normal(0, 1/k - 2)":                        constraint.Open(0, 0.5),
		"normal(0, k[x])":                           constraint.Positive,
		"poisson(3 - k)":                            constraint.AtMost(3),
		"binomial(9, 1 - k/2)":                      constraint.Closed(0, 2),
		"binomial(9, exp(-k))":                      constraint.NonNegative,
		"geometric(1/(1 + k))":                      constraint.NonNegative,
		"mixture(k, poisson(1), 1 - k, poisson(4))": constraint.Unit,
		"normal(1/k, 1)":                            constraint.Real,
		"normal(0, k^2)":                            constraint.Real,
		"normal(0, k*x + 1)":                        constraint.Real,
		"normal(0, if(x > 5, k, 1))":                constraint.Real,
		"gompertz(k, 1)":                            constraint.Real,
	} {
		declaration := "param k\n"
		if strings.Contains(law, "[x]") {
			declaration = "param k[x]\n"
		}
		for _, got := range orPanic(formulaOf(t, declaration+"y ~ "+law).Bind(evenCounts())).Space.Domains {
			if got.String() != want.String() {
				t.Errorf("%s: k lies in %v, want %v", law, got, want)
			}
		}
	}
}

func TestVerdictNamesRange(t *testing.T) {
	zeros := rowsOf(12, func(i int) (x, y float64) { return float64(i % 3), float64(i % 3 / 2 * 4) })
	for _, tc := range []struct {
		source string
		data   *model.Data
		status mle.Status
		words  string
	}{
		{"param m > 0\nparam k[x]\ny ~ negative_binomial(m, 1/k[x])", evenCounts(), mle.NoMaximum, "range for the size of negative_binomial"},
		{"param m > 0\nparam a, b\ny ~ negative_binomial(m, 1/(a + b*x))", evenCounts(), mle.NoMaximum, "the size of negative_binomial meets the end"},
		{"param p start 7\n0*y ~ binomial(3, 1 - p)", zeros, mle.Converged, "bound of p (the end of the range for the p of binomial)"},
		{"param a, b\ny ~ poisson(a + b*x)", zeros, mle.Converged, "the mean of poisson meets the end"},
	} {
		fit, err := mle.Fit(t.Context(), formulaOf(t, tc.source), tc.data, nil)
		if fit == nil || fit.Status != tc.status || !strings.Contains(fit.Message, tc.words) {
			t.Errorf("%s: got %v and %v, want %v with %q", tc.source, fit, err, tc.status, tc.words)
		}
	}
	_, err := mle.Fit(t.Context(), formulaOf(t, "param s < 0\ny ~ normal(0, s)"), zeros, nil)
	if err == nil || !strings.Contains(err.Error(), "the sd of normal is -1") {
		t.Errorf("a range that no value meets gives %v", err)
	}
}

// 1 - p rounds to 1 just below p = 0, where a fit that knew no bound could end.
func TestSavedEstimateJustPastRange(t *testing.T) {
	data := rowsOf(5, func(int) (x, y float64) { return 3, 3 })
	text := orPanic(json.Marshal(mustFit(t, formulaOf(t, "param p\ny ~ binomial(x, 1 - p)"), data, nil)))
	past := regexp.MustCompile(`"estimate": ?0`).ReplaceAll(text, []byte(`"estimate":-5e-17`))
	if fit, err := mle.Load(bytes.NewReader(past), nil); err != nil || bytes.Equal(past, text) || fit.Estimates[0] != 0 {
		t.Errorf("got %v and %v, want p = 0", fit, err)
	}
}

func TestGompertzOfAnySign(t *testing.T) {
	const source = "param shape\nparam rate > 0\ny ~ gompertz(shape, rate) censored right if x == 0"
	rng := rand.New(rand.NewPCG(1, 2))
	data := rowsOf(200, func(int) (x, y float64) { // at shape -0.2 and rate 0.3
		if y = math.Log1p(-rng.ExpFloat64()*0.2/0.3) / -0.2; y < 12 {
			return 1, y
		}
		return 0, 12
	})
	fit := fitSource(t, source, data, nil)
	byHand := fitSource(t, "param shape\nparam rate > 0\nloglik = x*(log(rate) + shape*y) - rate/shape*expm1(shape*y)", data, nil)
	for i := range 2 {
		wantEstimate(t, fit, i, byHand.Estimates[i], byHand.StdErrs[i])
	}

	bound := orPanic(formulaOf(t, source).Bind(data))
	for _, shape := range []float64{-3, -0.2, -1e-9, 0, 1e-9, 0.4} {
		d := orPanic(bound.Outcomes[0].At([]float64{shape, 0.3}, nil))
		for _, x := range []float64{1e-12, 0.5, 2} {
			want := -0.3 * x
			if shape != 0 {
				want = -0.3 / shape * math.Expm1(shape*x)
			}
			wantClose(t, "log survival", d.LogSurvival(x)/want, 1, 1e-13)
			wantClose(t, "quantile", d.Quantile(-math.Expm1(want))/x, 1, 1e-11)
		}
	}
	d := orPanic(bound.Outcomes[0].At([]float64{-3, 0.3}, nil))
	wantClose(t, "the share with no event", d.Survival(math.MaxFloat64), math.Exp(-0.1), 1e-14)
	if q := d.Quantile(0.1); !math.IsInf(q, 1) {
		t.Errorf("a quantile past all events is %v", q)
	}
	censor := func(_, _ int, x float64) (low, high float64) {
		if x > 1e6 {
			return 1e6, math.Inf(1)
		}
		return x, x
	}
	drawn := orPanic(bound.Simulate(t.Context(), []float64{-0.3, 0.3}, rng, censor))
	if want := 200 / math.E; math.Abs(drawn.Censored-want) > 25 {
		t.Errorf("%v draws had no event, want about %v", drawn.Censored, want)
	}
	exact := orPanic(formulaOf(t, "param shape, rate\ny ~ gompertz(shape, rate)").Bind(data))
	if _, err := exact.Simulate(t.Context(), []float64{-3, 0.3}, rng, nil); err == nil || !strings.Contains(err.Error(), "gompertz is infinite") {
		t.Errorf("infinite draws with no censoring give %v", err)
	}
}

// Moving a covariate's origin moves the estimates, and leaves the likelihood as it is.
func TestStartFarFromZero(t *testing.T) {
	probit := model.New(func(cut, row []float64) float64 {
		ends, y := []float64{math.Inf(-1), cut[2], cut[0], cut[1], math.Inf(1)}, int(row[1])
		return math.Log(distuv.UnitNormal.CDF(ends[y+1]-row[0]/10) - distuv.UnitNormal.CDF(ends[y]-row[0]/10))
	}, model.Param{Name: "second"}, model.Param{Name: "third"}, model.Param{Name: "first"})
	probit.Columns = []string{"x", "y"}
	for name, m := range map[string]model.Model{
		"cut points in Go": probit,
		"cut points": formulaOf(t, "param c1, c2\ne = x/10\n"+
			"loglik = log(if(y == 0, normcdf(c1 - e), if(y == 1, normcdf(c2 - e) - normcdf(c1 - e), 1 - normcdf(c2 - e))))"),
		"a linear probability": formulaOf(t, "param a\n(y > 1) ~ bernoulli(a + x/200)"),
	} {
		fitAt := func(origin float64) float64 {
			rng := rand.New(rand.NewPCG(3, 4))
			fit, err := mle.Fit(t.Context(), m, rowsOf(60, func(int) (x, y float64) {
				z := rng.NormFloat64()
				return origin + 10*z, min(3, max(0, math.Floor(2+z+rng.NormFloat64())))
			}), nil)
			if err != nil {
				t.Fatalf("%s at %v: %v", name, origin, err)
			}
			return fit.LogLik
		}
		for _, origin := range []float64{2000, -1e6} {
			wantClose(t, name, fitAt(origin), fitAt(0), 1e-6)
		}
	}
}
