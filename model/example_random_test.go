package model_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"github.com/mle/mle"
	"github.com/mle/mle/constraint"
	"github.com/mle/mle/model"
	"gonum.org/v1/gonum/stat/distuv"
)

// ticks simulates counts on five birds in each of 40 nests, which differ by a factor of exp(0.7·z).
func ticks() *model.Data {
	rng := rand.New(rand.NewPCG(1, 2))
	var nest, age, count []float64
	for i := range 40 {
		u := 0.7 * rng.NormFloat64()
		for days := range 5 {
			nest, age = append(nest, float64(i)), append(age, float64(days))
			count = append(count, distuv.Poisson{Lambda: math.Exp(0.5 + 0.2*float64(days) + u), Src: rng}.Rand())
		}
	}
	return model.Table(model.Numbers("nest", nest), model.Numbers("age", age), model.Numbers("count", count))
}

// Poisson regression with a random intercept. The function is the log-density of a row
// given its nest's effect, which the fit integrates out.
func ExampleFunc_random() {
	m := &model.Func{
		Params:     []model.Param{{Name: "tau", Domain: constraint.NonNegative}},
		Columns:    []string{"count"},
		Predictors: []model.Predictor{model.Linear("b", "age")},
		Random:     []string{"u by nest ~ normal(0, tau)"},
		LogDensity: func(_, row []float64) float64 {
			count, eta, u := row[0], row[1], row[2]
			return distuv.Poisson{Lambda: math.Exp(eta + u)}.LogProb(count)
		},
	}
	fit, err := mle.Fit(context.Background(), m, ticks(), nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v: %.3f ± %.3f\n", fit.Names, fit.Estimates, fit.StdErrs)
	// Output:
	// [tau b[intercept] b[age]]: [0.787 0.320 0.181] ± [0.113 0.156 0.031]
}

// The same model as that of the Func's example, from a family. It has exact derivatives.
func ExampleObserved_random() {
	m := model.Observed{
		Law:       model.Poisson(),
		Value:     "count",
		Params:    []model.Param{{Name: "tau", Domain: constraint.NonNegative}},
		Random:    []string{"u by nest ~ normal(0, tau)"},
		Arguments: map[string]string{"mean": "exp(linear(b, age) + u)"},
	}
	fit, err := mle.Fit(context.Background(), m, ticks(), nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v: %.3f ± %.3f\n", fit.Names, fit.Estimates, fit.StdErrs)
	// Output:
	// [tau b[intercept] b[age]]: [0.787 0.320 0.181] ± [0.113 0.156 0.031]
}
