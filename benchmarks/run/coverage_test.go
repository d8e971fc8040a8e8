package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/mle/mle"
	"github.com/mle/mle/constraint"
	"github.com/mle/mle/model"
	"gonum.org/v1/gonum/stat/distuv"
)

func TestCoverage(t *testing.T) {
	const samples = 60
	for _, s := range scenarios() {
		all, err := s.cover(t.Context(), samples, 1, nil)
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range all { // 95 % gives fewer than 50 once in 5,000 times
			if c.Held < 50 || c.Failed > 0 || c.Held+c.TooLow+c.TooHigh != samples {
				t.Errorf("got %+v", c)
			}
		}
	}
}

// logisticRows returns a logistic model and n rows of its k covariates.
func logisticRows(n, k int, rng *rand.Rand) (string, *model.Data) {
	params, predictor, y := "param b0", "b0", make([]float64, n)
	data := model.Table(model.Numbers("y", y))
	for j := 1; j <= k; j++ {
		x := drawn(n, rng.NormFloat64)
		data.Columns = append(data.Columns, model.Numbers(fmt.Sprint("x", j), x))
		params, predictor = fmt.Sprintf("%s, b%d", params, j), fmt.Sprintf("%s + b%d*x%d", predictor, j, j)
		for i := range y {
			y[i] += x[i] / float64(j+1)
		}
	}
	for i, eta := range y {
		y[i] = distuv.Bernoulli{P: 1 / (1 + math.Exp(1-eta)), Src: rng}.Rand()
	}
	return params + "\ny ~ bernoulli(logistic(" + predictor + "))", data
}

// BenchmarkIntervals reports the cost of all default intervals as a number of fits.
func BenchmarkIntervals(b *testing.B) {
	for _, n := range []int{1000, 1_000_000} {
		rng := rand.New(rand.NewPCG(1, 2))
		run := func(name string, m model.Model, data *model.Data) {
			b.Run(fmt.Sprintf("%s/%d", name, n), func(b *testing.B) {
				var fitting, intervals time.Duration
				for b.Loop() {
					began := time.Now()
					fit, err := mle.Fit(b.Context(), m, data, nil)
					if err != nil {
						b.Fatal(err)
					}
					fitted := time.Now()
					if _, err := fit.Intervals(b.Context(), data, nil); err != nil {
						b.Fatal(err)
					}
					fitting, intervals = fitting+fitted.Sub(began), intervals+time.Since(fitted)
				}
				b.ReportMetric(intervals.Seconds()/fitting.Seconds(), "fits")
			})
		}
		parsed := func(source string) model.Model {
			m, err := model.Parse(source)
			if err != nil {
				b.Fatal(err)
			}
			return m
		}
		positive := model.Values(drawn(n, distuv.Gamma{Alpha: 2, Beta: 0.5, Src: rng}.Rand))
		run("gamma", model.Gamma(), positive)
		run("weibull-function", model.New(func(theta, row []float64) float64 {
			z := theta[0] * math.Log(row[0]/theta[1])
			return math.Log(theta[0]/row[0]) + z - math.Exp(z)
		}, model.Param{Name: "shape", Domain: constraint.Positive}, model.Param{Name: "scale", Domain: constraint.Positive}), positive)
		run("gev-report", parsed("param location, shape\nparam scale > 0\nx ~ gev(location, scale, shape)\nreport level100 = quantile(0.99)"),
			model.Values(drawn(n, func() float64 { return gevValue(rng.ExpFloat64()) })))
		for _, k := range []int{4, 20} {
			source, data := logisticRows(n, k, rng)
			run(fmt.Sprint("logistic-", k), parsed(source), data)
		}
	}
}
