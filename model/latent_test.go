package model_test

import (
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/constraint"
	"github.com/mle/mle/model"
	"gonum.org/v1/gonum/stat/distuv"
)

// pupils has 8 schools of 3 classes of 5 rows, which 4 raters cross.
func pupils() *model.Data {
	rng := rand.New(rand.NewPCG(5, 6))
	normals := func(n int) (z []float64) {
		for range n {
			z = append(z, rng.NormFloat64())
		}
		return z
	}
	const n = 120
	bySchool, slopes, byClass, byRater, x := normals(8), normals(8), normals(24), normals(4), normals(n)
	var school, class, rater, y, count, grade []float64
	for i := range n {
		eta := bySchool[i/15] + 0.7*(slopes[i/15]*x[i]+byClass[i/5]+byRater[i%4])
		school, class, rater = append(school, float64(i/15)), append(class, float64(i/5%3)), append(rater, float64(i%4))
		y = append(y, eta+0.5*rng.NormFloat64())
		count = append(count, distuv.Poisson{Lambda: math.Exp(eta / 2), Src: rng}.Rand())
		grade = append(grade, max(1, min(3, math.Round(2+eta+rng.NormFloat64()))))
	}
	return model.Table(numbers("school", school...), numbers("class", class...), numbers("rater", rater...),
		numbers("x", x...), numbers("y", y...), numbers("count", count...), numbers("grade", grade...))
}

func scales(names ...string) (params []model.Param) {
	for _, name := range names {
		params = append(params, model.Param{Name: name, Domain: constraint.NonNegative})
	}
	return params
}

// aboutTheirSum is the model in which y is normal about the sum of the latent values.
func aboutTheirSum(params []model.Param, random ...string) *model.Func {
	return &model.Func{
		Params: append([]model.Param{aboveZero("sigma")}, params...), Columns: []string{"y"}, Random: random,
		LogDensity: func(theta, row []float64) float64 {
			e := row[0]
			for _, u := range row[1:] {
				e -= u
			}
			return distuv.Normal{Sigma: theta[0]}.LogProb(e)
		},
	}
}

func countsTimes(params []model.Param, laplace bool, random string) *model.Func {
	return &model.Func{
		Params: params, Columns: []string{"count"}, Random: []string{random}, Laplace: laplace,
		LogDensity: func(_, row []float64) float64 { return distuv.Poisson{Lambda: row[1]}.LogProb(row[0]) },
	}
}

func TestLatentsFromGoFitAsTheirFormulasDo(t *testing.T) {
	data := pupils()
	slope := aboutTheirSum(append(scales("ta", "tb"), model.Param{Name: "R", Block: constraint.Correlation(2)}), "[a, b] by school ~ multinormal([0, 0], [ta, tb], R)")
	slope.Columns = []string{"y", "x"}
	slope.LogDensity = func(theta, row []float64) float64 {
		return distuv.Normal{Mu: row[2] + row[3]*row[1], Sigma: theta[0]}.LogProb(row[0])
	}
	classes := &model.Func{
		Params:  []model.Param{{Name: "m", Block: constraint.Ordered(2, constraint.Real)}, {Name: "share", Block: constraint.Simplex(2)}},
		Columns: []string{"y"}, Random: []string{"c by school, class ~ categorical(share)"},
		LogDensity: func(theta, row []float64) float64 {
			return distuv.Normal{Mu: theta[int(row[1])-1], Sigma: 1}.LogProb(row[0])
		},
	}
	withResponse := aboutTheirSum(scales("tau"), "u by school ~ normal(0, tau)")
	withResponse.Response = &model.Response{}
	for _, tc := range []struct {
		name   string
		m      model.Model
		source string
	}{
		{"nested", aboutTheirSum(scales("s", "c"), "u by school ~ normal(0, s)", "v by school, class ~ normal(0, c)"),
			"param sigma > 0\nparam s, c >= 0\nrandom u by school ~ normal(0, s)\nrandom v by school, class ~ normal(u, c)\ny ~ normal(v, sigma)"},
		{"crossed", aboutTheirSum(scales("s", "r"), "u by school ~ normal(0, s)", "v by rater ~ normal(0, r)"),
			"param sigma > 0\nparam s, r >= 0\nrandom u by school ~ normal(0, s)\nrandom v by rater ~ normal(0, r)\ny ~ normal(u + v, sigma)"},
		{"correlated", slope,
			"param sigma > 0\nparam ta, tb >= 0\nparam R[2] in correlation\nrandom [a, b] by school ~ multinormal([0, 0], [ta, tb], R)\ny ~ normal(a + b*x, sigma)"},
		{"classes", classes,
			"param m[2] in increasing\nparam share[2] in simplex\nrandom c by school, class ~ categorical(share)\ny ~ normal(m[c], 1)"},
		{"gamma for each row", countsTimes([]model.Param{aboveZero("k")}, false, "w ~ gamma(k, k/exp(linear(b, x)))"),
			"param k > 0\ncount ~ negative_binomial(exp(linear(b, x)), k)"},
		{"a response", withResponse,
			"param sigma > 0\nparam tau >= 0\nrandom u by school ~ normal(0, tau)\ny ~ normal(u, sigma)"},
		{"a family", model.Observed{
			Law: model.Normal(), Value: "y", CensoredRight: "y > 1", Params: scales("y"),
			Random: []string{"u by school ~ normal(0, y)"}, Arguments: map[string]string{"mean": "u"}},
			"param tau >= 0\nparam sd > 0\nrandom u by school ~ normal(0, tau)\ny ~ normal(u, sd) censored right if y > 1"},
		{"grades", model.Observed{
			Law: model.OrderedLogit(3, "x"), Value: "grade", Params: scales("tau"),
			Random: []string{"u by school ~ normal(0, tau)"}, Arguments: map[string]string{"eta": "u"}},
			"param tau >= 0\nrandom u by school ~ normal(0, tau)\nparam cut[2] in increasing\ngrade ~ ordered_logit(slopes(b, x) + u, cut)"},
		{"latent trials", model.Observed{
			Law: model.Binomial(), Value: "count", Params: []model.Param{aboveZero("lambda")},
			Random: []string{"n ~ poisson(lambda)"}, Arguments: map[string]string{"trials": "n", "p": "0.5"}},
			"param lambda > 0\ncount ~ poisson(lambda/2)"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			got, want := mustConverge(t, tc.m, data), mustConverge(t, mustParse(t, tc.source), data)
			wantNear(t, "the log-likelihoods' difference", got.LogLik-want.LogLik, 0, 1e-4, 1)
			for i, name := range want.Names {
				wantNear(t, name+" in standard errors", (got.Estimates[i]-want.Estimates[i])/want.StdErrs[i], 0, 2e-3, 1)
				wantNear(t, "error of "+name, got.StdErrs[i], want.StdErrs[i], 2e-3, 0)
			}
			if _, composed := tc.m.(model.Observed); !composed {
				return
			}
			text, err := json.Marshal(got)
			if err != nil {
				t.Fatal(err)
			}
			again, err := mle.Load(bytes.NewReader(text), nil)
			if err != nil {
				t.Fatal(err)
			}
			if _, err := again.Intervals(t.Context(), data, nil); err != nil {
				t.Errorf("the saved fit gives no intervals: %v", err)
			}
		})
	}
}

func TestLaplaceFromGo(t *testing.T) {
	const random = "w by school, class ~ lognormal(0, tau)"
	data, exact := pupils(), mustParse(t, "param tau >= 0\nrandom "+random+"\ncount ~ poisson(w)")
	approximate, err := exact.WithLaplace()
	if err != nil {
		t.Fatal(err)
	}
	want := logLik(t, approximate, data, 1.5)
	if gap := want - logLik(t, exact, data, 1.5); math.Abs(gap) < 0.01 {
		t.Fatalf("the approximation errs by %v, which is too little to tell it by", gap)
	}
	composed := model.Observed{Law: model.Poisson(), Value: "count", Params: scales("tau"), Random: []string{random}, Arguments: map[string]string{"mean": "w"}, Laplace: true}
	wantNear(t, "a function's", logLik(t, countsTimes(scales("tau"), true, random), data, 1.5), want, 1e-7, 0)
	wantNear(t, "a law's", logLik(t, composed, data, 1.5), want, 1e-12, 0)
}

func TestBadLatentsFromGo(t *testing.T) {
	law := func(arguments map[string]string, params ...model.Param) model.Observed {
		return model.Observed{Law: model.Normal(), Value: "y", Params: params, Random: []string{"u by school ~ normal(0, 1)"}, Arguments: arguments}
	}
	part := aboutTheirSum(nil, "u by school ~ normal(0, 1)")
	part.Response = &model.Response{}
	for want, m := range map[string]model.Model{
		"want one line":             aboutTheirSum(nil, "u ~ normal(0, 1)\nparam a"),
		"tau":                       aboutTheirSum(scales("tua"), "u by school ~ normal(0, tau)"),
		"herd":                      aboutTheirSum(nil, "u by herd ~ normal(0, 1)"),
		"sigma is already declared": aboutTheirSum(nil, "sigma by school ~ normal(0, 1)"),
		"x differs":                 aboutTheirSum(nil, "u by school ~ normal(x, 1)"),
		"must name its Columns":     &model.Func{Params: scales("s"), LogDensity: unitNormal, Random: []string{"u ~ normal(0, s)"}},
		"no Random of its own":      model.Mixture(part, model.Normal()),
		"nothing uses u":            law(nil),
		"mu, which normal does not": law(map[string]string{"mu": "u"}),
		"no expression for mean":    law(map[string]string{"mean": ""}),
		"takes single parameters":   law(map[string]string{"mean": "u"}, model.Param{Name: "w", Block: constraint.Simplex(2)}),
	} {
		_, err := m.Bind(pupils())
		wantError(t, err, want)
	}
}
