package mle_test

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

var waitingHours = []float64{0.8, 1.1, 1.3, 1.6, 1.9, 2.0, 2.4, 2.9, 6.8, 7.3, 7.9, 8.4, 8.8, 9.6}

func printEstimates(m model.Model, data *model.Data) {
	fit, err := mle.Fit(context.Background(), m, data, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v %.3g\n", fit.Names, fit.Estimates)
}

func Example_family() {
	m := model.Gamma()
	printEstimates(m, model.Values(waitingHours))
	// Output:
	// [shape rate] [1.67 0.372]
}

func Example_censoredAndBinned() {
	lives := model.Table(
		model.Numbers("time", []float64{9, 13, 13, 18, 23, 28, 31, 34, 45, 48}),
		model.Numbers("died", []float64{1, 1, 0, 1, 1, 0, 1, 1, 0, 1}),
		model.Numbers("joined", []float64{0, 0, 2, 5, 0, 0, 12, 0, 20, 0}))
	bins := model.Table(
		model.Numbers("low", []float64{math.Inf(-1), 10, 20, 30}),
		model.Numbers("high", []float64{10, 20, 30, math.Inf(1)}),
		model.Numbers("count", []float64{7, 19, 24, 11}))

	censored := model.Observed{Law: model.Weibull(), Value: "time", Entry: "joined", CensoredRight: "died == 0"}
	binned := model.Observed{Law: model.Normal(), Low: "low", High: "high", Weight: "count"}
	noZeros := model.Truncated(model.Poisson(), 0, math.Inf(1))

	printEstimates(censored, lives)
	printEstimates(binned, bins)
	printEstimates(noZeros, model.Values([]float64{1, 1, 1, 2, 2, 3, 4}))
	// Output:
	// [shape scale] [1.93 33.5]
	// [mean sd] [21.5 9.42]
	// [mean] [1.59]
}

func Example_mixture() {
	m := model.Mixture(model.Gamma(), model.Normal())
	printEstimates(m, model.Values(waitingHours))
	// Output:
	// [w[1] w[2] shape[1] rate[1] mean[2] sd[2]] [0.571 0.429 6.86 3.92 8.13 0.93]
}

func Example_transform() {
	m := model.Observed{Law: model.Weibull(), Value: "hours", Transform: "hours - loc", Params: []model.Param{{Name: "loc"}}}
	printEstimates(m, model.Table(model.Numbers("hours", []float64{111, 118, 122, 125, 128, 131, 133, 136, 139, 142, 146, 151, 157, 168})))
	// Output:
	// [loc shape scale] [106 2.08 33.9]
}

func Example_density() {
	m := model.Density(func(theta []float64, x float64) float64 {
		return theta[0]*math.Log(x) - math.Pow(x/theta[1], 2) // the log of the density
	}, 0, math.Inf(1), model.Param{Name: "a"}, model.Param{Name: "s", Domain: constraint.Positive})
	printEstimates(m, model.Values(waitingHours))
	// Output:
	// [a s] [0.152 7.3]
}

func Example_gonum() {
	m := model.Gonum(func(theta []float64) distuv.ChiSquared {
		return distuv.ChiSquared{K: theta[0]}
	}, constraint.Positive, model.Param{Name: "df", Domain: constraint.Positive})
	printEstimates(m, model.Values(waitingHours))
	// Output:
	// [df] [4.18]
}

func Example_response() {
	m := model.New(func(theta, row []float64) float64 {
		return math.Log(row[0]/theta[0]) - row[0]*row[0]/(2*theta[0]) // Rayleigh's density
	}, model.Param{Name: "variance", Domain: constraint.Positive})
	m.Response = &model.Response{Range: constraint.Positive}
	printEstimates(m, model.Values(waitingHours))
	// Output:
	// [variance] [15.4]
}

func ExampleResult_Distribution() {
	fit, err := mle.Fit(context.Background(), model.Exponential(), model.Values(waitingHours), nil)
	if err != nil {
		log.Fatal(err)
	}
	d, err := fit.Distribution(nil) // or model.Covariates{"age": 60}
	if err != nil {
		log.Fatal(err)
	}
	d.Src = rand.NewPCG(1, 2)
	fmt.Printf("%.3f %.3f %.3f\n", d.Quantile(0.5), d.Survival(10), d.Rand())
	// Output:
	// 3.109 0.108 2.661
}

func Example_grades() {
	survey := model.Table(
		model.Text("rating", []string{"low", "mid", "low", "high", "mid", "high", "low", "high", "mid", "mid"}),
		model.Numbers("age", []float64{21, 25, 38, 33, 47, 60, 29, 52, 58, 36}),
		model.Text("sex", []string{"f", "m", "m", "f", "f", "m", "f", "m", "m", "f"}))
	m := model.Observed{Law: model.OrderedLogit(3, "age", "sex"), Value: "rating", Levels: []string{"low", "mid", "high"}}
	printEstimates(m, survey)
	// Output:
	// [cut[1] cut[2] b[age] b[sex=m]] [2.65 4.93 0.0924 0.119]
}
