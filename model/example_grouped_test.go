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
)

// heavyTailedChanges simulates a GARCH series whose shocks follow Laplace's distribution.
func heavyTailedChanges(n int) []float64 {
	rng, changes, h := rand.New(rand.NewPCG(1, 2)), make([]float64, n), 1.0
	for t := range changes {
		changes[t] = math.Sqrt(h/2) * (rng.ExpFloat64() - rng.ExpFloat64())
		h = 0.1 + 0.15*changes[t]*changes[t] + 0.75*h
	}
	return changes
}

// A GARCH(1, 1) model with normal shocks, fitted to a series with heavier tails. The estimates
// still hold, but only the sandwich's standard errors do (Bollerslev and Wooldridge, 1992).
func ExampleGrouped() {
	garch := &model.Grouped{
		Params: []model.Param{
			{Name: "omega", Domain: constraint.Positive},
			{Name: "alpha", Domain: constraint.Closed(0, 1)},
			{Name: "beta", Domain: constraint.Closed(0, 1)},
		},
		Columns: []string{"change"},
		Terms: func(dst, theta []float64, columns [][]float64) {
			omega, alpha, beta := theta[0], theta[1], theta[2]
			h := 1.0
			for t, e := range columns[0] {
				dst[t] = -(math.Log(2*math.Pi*h) + e*e/h) / 2
				h = omega + alpha*e*e + beta*h
			}
		},
	}
	data := model.Table(model.Numbers("change", heavyTailedChanges(2000)))
	for _, covariance := range []mle.Covariance{mle.Observed, mle.Sandwich} {
		fit, err := mle.Fit(context.Background(), garch, data, &mle.Settings{Covariance: covariance})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%v: %.3f ± %.3f\n", covariance, fit.Estimates, fit.StdErrs)
	}
	// Output:
	// observed: [0.098 0.114 0.773] ± [0.019 0.017 0.031]
	// sandwich: [0.098 0.114 0.773] ± [0.024 0.022 0.041]
}
