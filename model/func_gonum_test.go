package model_test

import (
	"math"
	"testing"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/model"
	"gonum.org/v1/gonum/stat/distuv"
)

// wrap returns the law of a type with two positive parameters.
func wrap[D distuv.LogProber](values constraint.Domain, at func(a, b float64) D) *model.Func {
	return model.Gonum(func(theta []float64) D { return at(theta[0], theta[1]) }, values, aboveZero("a"), aboveZero("b"))
}

func asCounts(f *model.Func) *model.Func {
	f.Response.Discrete = true
	return f
}

// A bare has a density and no CDF.
type bare func(x float64) float64

func (b bare) LogProb(x float64) float64 { return b(x) }

func TestRightDensitiesOfWrappedTypesPass(t *testing.T) {
	line, positive, whole := constraint.Real, constraint.Positive, constraint.AtLeast(0)
	for i, f := range []*model.Func{
		wrap(positive, func(a, b float64) distuv.Beta { return distuv.Beta{Alpha: a, Beta: b} }),
		wrap(positive, func(a, _ float64) distuv.Chi { return distuv.Chi{K: a} }),
		wrap(positive, func(a, _ float64) distuv.ChiSquared { return distuv.ChiSquared{K: a} }),
		wrap(positive, func(a, _ float64) distuv.Exponential { return distuv.Exponential{Rate: a} }),
		wrap(positive, func(a, b float64) distuv.F { return distuv.F{D1: a, D2: b} }),
		wrap(positive, func(a, b float64) distuv.Gamma { return distuv.Gamma{Alpha: a, Beta: b} }),
		wrap(line, func(a, b float64) distuv.GumbelRight { return distuv.GumbelRight{Mu: a, Beta: b} }),
		wrap(positive, func(a, b float64) distuv.InverseGamma { return distuv.InverseGamma{Alpha: a, Beta: b} }),
		wrap(line, func(a, b float64) distuv.Laplace { return distuv.Laplace{Mu: a, Scale: b} }),
		wrap(positive, func(a, b float64) distuv.LogNormal { return distuv.LogNormal{Mu: a, Sigma: b} }),
		wrap(line, func(a, b float64) distuv.Normal { return distuv.Normal{Mu: 1e6 + a, Sigma: b / 1e3} }),
		wrap(positive, func(a, b float64) distuv.Pareto { return distuv.Pareto{Xm: a, Alpha: b} }),
		wrap(line, func(a, b float64) distuv.StudentsT { return distuv.StudentsT{Sigma: a, Nu: b} }),
		wrap(line, func(a, b float64) distuv.Triangle { return distuv.NewTriangle(0, a, b, nil) }),
		wrap(line, func(a, b float64) distuv.Uniform { return distuv.Uniform{Min: b, Max: a} }),
		wrap(positive, func(a, b float64) distuv.Weibull { return distuv.Weibull{K: a, Lambda: b} }),
		asCounts(wrap(whole, func(a, b float64) distuv.Bernoulli { return distuv.Bernoulli{P: a / (a + b)} })),
		asCounts(wrap(whole, func(a, b float64) distuv.Binomial { return distuv.Binomial{N: 9, P: a / (a + b)} })),
		asCounts(wrap(whole, func(a, _ float64) distuv.Poisson { return distuv.Poisson{Lambda: a} })),
		asCounts(wrap(whole, func(a, _ float64) bare { return distuv.Poisson{Lambda: a}.LogProb })),
		wrap(line, func(a, b float64) bare { return distuv.Normal{Mu: a, Sigma: b}.LogProb }),
	} {
		if _, err := f.Bind(model.Values([]float64{1})); err != nil {
			t.Errorf("law %d: %v", i, err)
		}
	}
}

func TestWrongDensitiesOfWrappedTypesAreRefused(t *testing.T) {
	logistic := wrap(constraint.Real, func(a, b float64) distuv.Logistic { return distuv.Logistic{Mu: a, S: b} })
	for _, tc := range []struct {
		model model.Model
		want  string
	}{
		{logistic, "the LogProb of distuv.Logistic has the mass"},
		{model.Observed{Law: logistic, CensoredRight: "x > 3"}, "where its CDF has 0.5"},
		{wrap(constraint.Positive, func(a, _ float64) bare { return func(x float64) float64 { return math.Log(2*a) - a*x } }), "has the mass 2 on"},
	} {
		_, err := tc.model.Bind(model.Values([]float64{1}))
		wantError(t, err, tc.want)
	}
}
