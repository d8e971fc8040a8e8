package mle_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/mle/mle"
	"github.com/mle/mle/constraint"
	"github.com/mle/mle/model"
)

func ExampleResult_Estimate() {
	type call struct {
		Class int
		Wait  float64
	}
	data, err := model.FromStructs([]call{{0, 1}, {0, 3}, {1, 2}, {2, 2}, {0, 1}, {0, 4}, {1, 1}, {2, 2}})
	if err != nil {
		log.Fatal(err)
	}

	var ps model.Params
	w := ps.AddBlock("w", constraint.Simplex(3))
	rate := ps.Add("rate", constraint.Positive)
	m := model.New(func(theta, row []float64) float64 {
		class, wait := int(row[0]), row[1]
		return math.Log(w.Of(theta)[class]*theta[rate]) - theta[rate]*wait
	}, ps...)

	fit, err := mle.Fit(context.Background(), m, data, nil)
	if err != nil {
		log.Fatal(err)
	}
	e, err := fit.Estimate("rate")
	if err != nil {
		log.Fatal(err)
	}
	shares, err := fit.Block("w")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(e)
	fmt.Printf("%.2f\n", shares.Values())
	// Output:
	// rate = 0.500 ± 0.177 [0.250, 1.000]
	// [0.50 0.25 0.25]
}

func ExampleFit_goFunctionInAFormula() {
	m, err := model.Parse(`
		param height, k, noise > 0
		y ~ normal(height*j0(k*r), noise)`,
		model.NewFunction("j0", math.J0))
	if err != nil {
		log.Fatal(err)
	}
	// The height of a drum's skin, by the distance from its centre.
	data := model.Table(
		model.Numbers("r", []float64{0, 0.2, 0.5, 0.7, 1.1, 1.3, 1.6, 2.0, 2.3, 2.9}),
		model.Numbers("y", []float64{2.04, 1.79, 1.05, 0.31, -0.72, -0.78, -0.45, 0.27, 0.62, 0.01}))

	fit, err := mle.Fit(context.Background(), m, data, nil)
	if err != nil {
		log.Fatal(err)
	}
	k, _ := fit.Estimate("k")
	fmt.Printf("%.1f\n", k.Value)
	// Output: 3.0
}
