package mle_test

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/model"
	"github.com/mle/mle/objective"
	"github.com/mle/mle/search"
	"gonum.org/v1/gonum/mat"
)

// concaveData has a real x and z, a positive t, a share u, a flag y, a count k of n, and a group g.
func concaveData() *model.Data {
	rng, c := rand.New(rand.NewPCG(1, 2)), map[string][]float64{}
	for i := range 120 {
		x := rng.NormFloat64()
		row := map[string]float64{"x": x, "z": x + rng.NormFloat64(), "t": math.Exp(x/3) * rng.ExpFloat64(), "u": rng.Float64()}
		row["y"], row["k"], row["n"], row["g"] = float64(rng.IntN(2)), float64(rng.IntN(6)), float64(5+rng.IntN(3)), float64(i/4)
		row["chosen"], row["h"] = float64(1-min(1, i%4)), float64(i%3)
		for name, v := range row {
			c[name] = append(c[name], v)
		}
	}
	var columns []model.Column
	for _, name := range []string{"x", "z", "t", "u", "y", "k", "n", "g", "h", "chosen"} {
		columns = append(columns, model.Numbers(name, c[name]))
	}
	return model.Table(columns...)
}

func isConcave(t *testing.T, text string, data *model.Data) (model.Model, bool) {
	t.Helper()
	m, err := model.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	bound, err := m.Bind(data)
	if err != nil {
		t.Fatal(err)
	}
	nll, err := objective.New(context.Background(), bound, 1)
	if err != nil {
		t.Fatal(err)
	}
	return m, nll.(objective.Shaped).Concave()
}

func TestConcaveModelsTakeOneStart(t *testing.T) {
	const line, scaled, shaped = "param a, b\n", "param a, b\nparam s > 0\n", "param a, b > 0\n"
	data := concaveData()
	for _, text := range []string{
		line + "y ~ bernoulli(logistic(a + b*x))",
		line + "y ~ bernoulli(normcdf(a + b*x))",
		line + "k ~ binomial(n, logistic(a + b*x))",
		line + "k ~ poisson(t*exp(a + b*x))",
		line + "t ~ exponential(exp(a + b*x))",
		line + "loglik = y*(a + b*x) - log(1 + exp(a + b*x))",
		line + "k ~ poisson(exp(a + b*x))\npenalize by b^2",
		line + "loglik = k*(a + b*x) - log(1 + exp(a + b*x) + exp(7*(a + b*x)))",
		"param a[h]\nparam b\nk ~ poisson(exp(a[h] + b*x))",
		"param b\nloglik = chosen*(b*x - log(sum(exp(b*x) by g)))",
		"param b\nloglik = chosen*(b*x - logsumexp(b*x by g))",
		scaled + "z ~ normal(a + b*x, s)",
		scaled + "z ~ normal(a + b*x, sqrt(s))",
		scaled + "z ~ logistic(a + b*x, s)",
		scaled + "z ~ gumbel(a + b*x, s)",
		scaled + "t ~ weibull(s, exp(a + b*x))",
		scaled + "t ~ weibull(s, exp(a + b*x)) censored right if y",
		scaled + "t ~ lognormal(a + b*x, s) censored right if y",
		scaled + "loglik = -log(s) - (z - a - b*x)^2/(2*s^2)",
		scaled + "w = s*(log(t) - a - b*x)\nloglik = y*(log(s) + w) - exp(w)",
		"param a, b\nz ~ normal(a, exp(b))",
		shaped + "t ~ gamma(a, b)",
		shaped + "t ~ weibull(a, b)",
		shaped + "t ~ loglogistic(a, b)",
		shaped + "u ~ beta(a, b)",
		shaped + "loglik = (a - 1)*log(t) - lgamma(a) - b*t + log(b)*a",
	} {
		t.Run(text, func(t *testing.T) {
			m, concave := isConcave(t, text, data)
			if !concave {
				t.Fatal("it is not known to be concave")
			}
			fit, err := mle.Fit(context.Background(), m, data, nil)
			if err != nil {
				t.Fatal(err)
			}
			wide, err := mle.Fit(context.Background(), m, data, &mle.Settings{Effort: search.Thorough})
			if err != nil {
				t.Fatal(err)
			}
			if fit.Starts != 1 || math.Abs(fit.LogLik-wide.LogLik) > 1e-8 {
				t.Errorf("%d starts reach %v, and a thorough search %v", fit.Starts, fit.LogLik, wide.LogLik)
			}
		})
	}
}

// A bowl is (x - 1)², and says that it is one.
type bowl struct{}

func (bowl) Exact() objective.Order { return objective.Value }
func (bowl) Concave() bool          { return true }

func (bowl) Eval(dst *objective.Jet, x []float64, _ *mat.Dense, _ objective.Order) error {
	dst.F = (x[0] - 1) * (x[0] - 1)
	return nil
}

func TestAnObjectiveMaySayThatItIsConcave(t *testing.T) {
	fit, err := mle.Fit(context.Background(), mle.FromObjective(bowl{}, []model.Param{{Name: "x"}}), nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	if fit.Starts != 1 || math.Abs(fit.Estimates[0]-1) > 1e-6 {
		t.Errorf("%d starts reach %v, want one that reaches 1", fit.Starts, fit.Estimates[0])
	}
}

func TestOtherModelsAreNotCalledConcave(t *testing.T) {
	const line, scaled = "param a, b\n", "param a, b\nparam s > 0\n"
	data := concaveData()
	for _, text := range []string{
		line + "y ~ bernoulli(logistic(a*(x - b)))",
		line + "y ~ bernoulli(logistic(a + b^2*x))",
		line + "loglik = -x*exp(a) - b^2",
		line + "loglik = -(k - 2)*exp(a) - b^2",
		line + "loglik = -(z - a)^2 - lgamma(b)",
		line + "loglik = -(z - a)^2 - min(b^2, (b - 3)^2)",
		line + "loglik = -(z - a)^2 - b^2 + log(a*b)",
		line + "loglik = -(z - a)^2 - b^2 + log(b^2)",
		line + "k ~ poisson(exp(a + b*x))\npenalize by sqrt(abs(b))",
		line + "k ~ poisson(exp(a + b*x))\nconstraint a^2 + b^2 >= 1",
		scaled + "z ~ cauchy(a + b*x, s)",
		scaled + "z ~ normal(a + exp(b*x), s)",
		scaled + "z ~ normal(a + b*x, s)\npenalize by b^2",
		scaled + "z ~ normal(a + b*x + s^2, s)",
		scaled + "z ~ normal(a, s*exp(b*x))",
		scaled + "loglik = log(s) - (z - a - b*x)^2/s^2",
		"param a\nparam s, r > 0\nz ~ normal(a, s)\nx ~ normal(a, r)",
		"param a, b > 0\nloglik = a*log(b) + lgamma(a) - b*t",
		"param a, b > 0\nloglik = a*log(b) + a*log(b) - lgamma(a) - b*t",
	} {
		t.Run(text, func(t *testing.T) {
			if _, concave := isConcave(t, text, data); concave {
				t.Error("it is called concave")
			}
		})
	}
}
