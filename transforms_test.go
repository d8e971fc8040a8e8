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
	"github.com/mle/mle/internal/reftest"
	"github.com/mle/mle/model"
)

// shiftedLifetimes has values x above 10, in bins from low to high, with a third of them flagged.
// The columns fall, p, share, amount and count are made of them.
func shiftedLifetimes() *model.Data {
	const rows = 150
	rng := rand.New(rand.NewPCG(3, 4))
	columns := map[string][]float64{}
	for row := range rows {
		x := 10 + 5*math.Pow(rng.ExpFloat64(), 1/2.5)
		seen := float64(min(rng.IntN(4), 1))
		for name, v := range map[string]float64{
			"x": x, "fall": 30 - x, "low": math.Floor(x), "high": math.Floor(x) + 1, "flag": float64(row % 3 / 2), "z": rng.NormFloat64(), "p": (x - 10) / 20,
			"share": min(1, seen*(x-10)/7), "amount": seen * (x - 10), "count": seen * math.Floor(x-11.5+math.Abs(x-11.5)),
		} {
			columns[name] = append(columns[name], v)
		}
	}
	data := model.Table()
	for name, values := range columns {
		data.Columns = append(data.Columns, model.Numbers(name, values))
	}
	return data
}

func wantRelative(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if reftest.Error(got, want, 1e-3) > tolerance {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

// Each law is fitted beside the same one written another way.
func TestTransformsAndMassesMatchTheirLikelihoods(t *testing.T) {
	const weibull = "log(k/s) + (k - 1)*log(t/s) - (t/s)^k"
	const normal = " - log(s) - log(2*pi)/2 - ((t - m)/s)^2/2"
	data := shiftedLifetimes()
	for _, tc := range [][3]string{
		{"m; param k, s > 0", "x - m ~ weibull(k, s)", "t = x - m; loglik = " + weibull},
		{"m; param k, s > 0", "x - m ~ weibull(k, s) truncated (10.1, inf) censored right if flag",
			"t = x - m; loglik = if(flag, -(max(t, 0)/s)^k, " + weibull + ") + (max(10.1 - m, 0)/s)^k"},
		{"m; param k, s > 0", "m - fall ~ weibull(k, s) censored right if flag", "t = m - fall; loglik = if(flag, log(1 - exp(-(t/s)^k)), " + weibull + ")"},
		{"m; param k, s > 0", "between(low - m, high - m) ~ weibull(k, s)", "loglik = log(exp(-(max(low - m, 0)/s)^k) - exp(-((high - m)/s)^k))"},
		{"m, b; param k, s > 0", "x ~ transformed(x - m - b*z, weibull(k, s))", "t = x - m - b*z; loglik = " + weibull},
		{"m, c; param s > 0", "(p^c - 1)/c ~ normal(m, s)", "t = (p^c - 1)/c; loglik = (c - 1)*log(p)" + normal},
		{"m; param s > 0", "x ~ transformed(log(x), normal(m, s)) censored left if flag", "x ~ lognormal(m, s) censored left if flag"},
		{"m; param s > 0", "p ~ transformed(log(p/(1 - p)), normal(m, s))", "t = log(p/(1 - p)); loglik = -log(p*(1 - p))" + normal},
		{"m; param s > 0", "z ~ transformed(z^3, normal(m, s))", "t = z^3; loglik = log(3*z^2)" + normal},
		{"m; param s > 0", "z ~ transformed(logistic(2^z), normal(m, s))", "t = logistic(2^z); loglik = log(t*(1 - t)*2^z*log(2))" + normal},
		{"m; param s > 0", "p ~ transformed(softplus(expm1(sqrt(log1p(p)))), normal(m, s))",
			"r = sqrt(log1p(p)); t = softplus(expm1(r)); loglik = log(logistic(expm1(r))*exp(r)/(2*r*(1 + p)))" + normal},
		{"m, c; param s > 0", "log(x - c) ~ normal(m, s)", "x - c ~ lognormal(m, s)"},
		{"k, s > 0", "p ~ transformed(s/p, gamma(k, 1)) censored right if flag",
			"loglik = if(flag, log(gammap(k, s/p)), k*log(s/p) - s/p - lgamma(k) - log(p))"},
		{"k, s > 0", "x ~ gamma(k, s) censored right if flag", "loglik = if(flag, log(gammaq(k, s*x)), k*log(s*x) - s*x - lgamma(k) - log(x))"},
		{"a, b > 0", "between(low/30, high/30) ~ beta(a, b)", "loglik = log(betai(a, b, high/30) - betai(a, b, low/30))"},
		{"w in [0, 1]; param m > 0", "count ~ mixture(w, point(0), 1 - w, poisson(m))", "count ~ mixture(w, poisson(0), 1 - w, poisson(m))"},
		{"w in [0, 1]; param m > 0", "amount ~ mixture(w, point(0), 1 - w, exponential(m))", "loglik = if(amount == 0, log(w), log((1 - w)*m) - m*amount)"},
		{"w in [0, 1]; param m; param s > 0", "amount ~ mixture(1 - w, normal(m, s), w, point(0))", "t = amount; loglik = if(t == 0, log(w), log(1 - w)" + normal + ")"},
		{"w[3] in simplex; param a, b > 0", "share ~ mixture(w[1], point(0), w[2], point(1), w[3], beta(a, b))",
			"loglik = if(share == 0, log(w[1]), if(share == 1, log(w[2]), log(w[3]) + (a - 1)*log(share) + (b - 1)*log(1 - share) - lbeta(a, b)))"},
		{"w in [0, 1]; param k, s > 0", "x ~ mixture(w, point(inf), 1 - w, weibull(k, s)) censored right if x > 17",
			"t = x; loglik = if(x > 17, log(w + (1 - w)*exp(-(t/s)^k)), log(1 - w) + " + weibull + ")"},
	} {
		t.Run(tc[1], func(t *testing.T) {
			lines := func(text string) string { return strings.ReplaceAll("param "+tc[0]+"; "+text, "; ", "\n") }
			got := mustFit(t, formulaOf(t, lines(tc[1])), data, nil)
			want := mustFit(t, formulaOf(t, lines(tc[2])), data, &mle.Settings{From: got})
			wantRelative(t, "the log-likelihood", got.LogLik, want.LogLik, 1e-9)
			for i, name := range got.Names {
				wantRelative(t, name, got.Estimates[i], want.Estimates[i], 1e-4)
				wantRelative(t, "the error of "+name, got.StdErrs[i], want.StdErrs[i], 1e-3)
			}
		})
	}
}

func TestTransformedAndInflatedDistributions(t *testing.T) {
	inf := math.Inf(1)
	for law, quantiles := range map[string][][2]float64{
		"transformed(x - a, exponential(1))":                                 {{0, 2}, {0.5, 2 + math.Ln2}, {1, inf}},
		"transformed(a - x, exponential(1))":                                 {{0, -inf}, {0.25, 2 - 2*math.Ln2}, {1, 2}},
		"transformed((x - a)^3, uniform(-8, 8))":                             {{0, 0}, {7. / 16, 1}, {1, 4}},
		"transformed(logistic(x/a), uniform(0, 1))":                          {{0, -inf}, {0.75, 2 * math.Log(3)}},
		"transformed(softplus(expm1(sqrt(log1p(x/a)))), uniform(1, 3))":      {{0.5, 2 * math.Expm1(math.Pow(math.Log1p(math.Log(math.Expm1(2))), 2))}},
		"transformed(a/x, exponential(1))":                                   {{0, 0}, {0.25, 1 / math.Ln2}, {1, inf}},
		"transformed((x^a - 1)/a, uniform(-0.4, 8.4))":                       {{0.5, 3}},
		"transformed(x - a, exponential(1)) truncated (2.25, inf)":           {{0.5, 2.25 + math.Ln2}},
		"mixture(1, transformed(x - a, uniform(0, 1)), 1, uniform(0, 1))":    {{0.25, 0.5}, {0.75, 2.5}},
		"mixture(1, point(0), 1, uniform(-a, 6))":                            {{0.0625, -1}, {0.13, 0}, {0.62, 0}, {0.75, 2}},
		"mixture(1, point(0), 1, point(6), a, uniform(0, 6))":                {{0, 0}, {0.2, 0}, {0.5, 3}, {0.8, 6}, {1, 6}},
		"mixture(1, point(inf), 1, exponential(a))":                          {{0.25, math.Ln2 / 2}, {0.51, inf}},
		"mixture(1, point(0), 1, exponential(a)) truncated (0, inf)":         {{0.5, math.Ln2 / 2}},
		"mixture(1, point(0), 1, tweedie(a, 1, 1.5), 1, exponential(1/100))": {{0.34, 0}},
	} {
		b := orPanic(formulaOf(t, "param a\nx ~ "+law).Bind(model.Values([]float64{2.5})))
		d := orPanic(b.Outcomes[0].At([]float64{2}, nil))
		d.Src = rand.NewPCG(1, 2)
		xs := make([]float64, 2000)
		for i := range xs {
			xs[i] = d.Rand()
		}
		slices.Sort(xs)
		for _, q := range quantiles {
			wantRelative(t, law+": a quantile", d.Quantile(q[0]), q[1], 1e-9)
			count, _ := slices.BinarySearch(xs, math.Nextafter(q[1], inf))
			if q[1] < inf && !reftest.Plausible(count, len(xs), d.CDF(q[1])) {
				t.Errorf("%s: %d draws are at most %v, where the CDF is %v", law, count, q[1], d.CDF(q[1]))
			}
		}
	}
}

func TestTransformsAndMassesFromGo(t *testing.T) {
	data := shiftedLifetimes()
	for source, m := range map[string]model.Observed{
		"param loc\nparam k, s > 0\nx - loc ~ weibull(k, s)": {Law: model.Weibull(), Transform: "x - loc", Params: []model.Param{{Name: "loc"}}},
		"param w[2] in simplex\nparam m > 0\ncount ~ mixture(w[1], point(0), w[2], poisson(m))": {
			Law: model.Mixture(model.Point(0), model.Poisson()), Value: "count"},
		"param k, s > 0\nx ~ weibull(k, s) truncated (10, 30)\nweight by 2": {Law: model.Weibull(), Entry: "10", Exit: "30", Weight: "2"},
	} {
		got, want := mustFit(t, m, data, nil), mustFit(t, formulaOf(t, source), data, nil)
		loaded := orPanic(mle.Load(bytes.NewReader(orPanic(json.Marshal(got))), nil))
		wantRelative(t, source, loaded.LogLik, want.LogLik, 1e-10)
		wantRelative(t, source+": the median", orPanic(loaded.Distribution(nil)).Quantile(0.5), orPanic(want.Distribution(nil)).Quantile(0.5), 1e-5)
	}
}

func TestTransformsAndMassesAreRefusedByName(t *testing.T) {
	for line, want := range map[string]string{
		"abs(x - m) ~ exponential(1)":                              "not seen to be monotone in x",
		"x*(x - m) ~ normal(0, 1)":                                 "not seen to be monotone in x",
		"x - m*z ~ normal(0, 1)":                                   "reads both x and z",
		"m ~ normal(x, 1)":                                         "unless it is a function of a column",
		"count - m ~ poisson(1)":                                   "is for counts",
		"x - m ~ von_mises(0, 1)":                                  "is for angles",
		"x - m ~ tweedie(1, 1, 1.5)":                               "has a point mass",
		"x - m ~ density(u in [0, inf), exp(-u))":                  "cannot take a density",
		"between(low - m, high) ~ normal(0, 1)":                    "the same function",
		"x ~ transformed(log(z), normal(m, 1))":                    "an expression of it",
		"z ~ transformed(log(z), normal(m, 1))":                    "want a value that the transform takes",
		"amount ~ transformed(amount^m, normal(0, 1))":             "amount is 0",
		"x ~ point(m)":                                             "only in a mixture",
		"x ~ mixture(1, point(m), 1, normal(0, 1))":                "must be a number",
		"count ~ mixture(1, point(0.5), 1, poisson(m))":            "want a whole number",
		"z ~ mixture(1, point(inf), 1, weibull(m, 1))":             "want a finite number > 0",
		"z ~ mixture(1, point(0), 1, weibull(m, 1))":               "one of its components",
		"loglik = gammap(m)":                                       "takes 2 arguments",
		"x ~ normal(m, 1)\n4.2 - m ~ normal(0, 1) once":            "counted once",
		"random u ~ transformed(u, normal(0, 1))\nx ~ normal(u,m)": "a column alone",
	} {
		m, err := model.Parse("param m\n" + line)
		if err == nil {
			_, err = m.Bind(shiftedLifetimes())
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: the error is %v, want one with %q", line, err, want)
		}
	}
}

func TestCureModelHasAPredictionInterval(t *testing.T) {
	data := shiftedLifetimes()
	m := formulaOf(t, "param w in [0, 1]\nparam k, s > 0\nx ~ mixture(w, point(inf), 1 - w, weibull(k, s)) censored right if x > 17 or z > -0.5")
	fit := mustFit(t, m, data, &mle.Settings{Fixed: map[string]float64{"w": 0.6}})
	table := orPanic(fit.PredictWith(t.Context(), data.Select([]int{0}), &mle.PredictSettings{Interval: true, Bands: true, Quantiles: []float64{0.025}}))
	lower := orPanic(table.Column("prediction_lower")).Numbers[0]
	wantRelative(t, "the lower end", lower, orPanic(table.Column("q0.025_lower")).Numbers[0], 1e-9)
	if plain := orPanic(fit.Distribution(nil)).Quantile(0.025); !(lower < plain) {
		t.Errorf("the lower end is %v, which does not allow for the error of the quantile %v", lower, plain)
	}
	wantRelative(t, "the upper end", orPanic(table.Column("prediction_upper")).Numbers[0], math.Inf(1), 0)
}
