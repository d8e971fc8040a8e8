// Network fits a small neural classifier by L-BFGS, with backpropagation as the
// score. On noisy labels the likelihood has a maximum. On clean ones it has
// none, since larger weights always fit better, and the status says so.
package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"github.com/mle/mle"
	"github.com/mle/mle/constraint"
	"github.com/mle/mle/model"
	"github.com/mle/mle/solver"
	"github.com/mle/mle/special"
)

// The weights are the output's bias, then a bias, an input weight and an output
// weight for each of two hidden units.
const weights = 7

// logit is the network's log-odds that x has the label 1.
func logit(w []float64, x float64) float64 {
	sum := w[0]
	for j := 1; j < weights; j += 3 {
		sum += w[j+2] * math.Tanh(w[j]+w[j+1]*x)
	}
	return sum
}

func network() *model.Func {
	m := model.New(func(w, row []float64) float64 {
		return -special.Softplus((1 - 2*row[1]) * logit(w, row[0]))
	}, model.Param{
		Name:  "w",
		Block: constraint.Vector(weights, constraint.Real),
		Start: []float64{0, 1, 1, 1, -1, 1, -1},
	})
	m.Score = func(w []float64) func(dst, row []float64) {
		return func(dst, row []float64) {
			x, y := row[0], row[1]
			dst[0] = y - special.Logistic(logit(w, x))
			for j := 1; j < weights; j += 3 {
				hidden := math.Tanh(w[j] + w[j+1]*x)
				back := dst[0] * w[j+2] * (1 - hidden*hidden)
				dst[j], dst[j+1], dst[j+2] = back, back*x, dst[0]*hidden
			}
		}
	}
	return m
}

// train fits labels that are 1 between about −2 and 2, blurred by noise.
func train(noise float64) (*mle.Result, error) {
	rng := rand.New(rand.NewPCG(1, 2))
	xs, ys := make([]float64, 400), make([]float64, 400)
	for i := range xs {
		xs[i] = 10*rng.Float64() - 5
		if math.Tanh(xs[i]+2)-math.Tanh(xs[i]-2)+noise*rng.NormFloat64() > 1 {
			ys[i] = 1
		}
	}
	data := model.Table(model.Numbers("x", xs), model.Numbers("y", ys))
	return mle.Fit(context.Background(), network(), data, &mle.Settings{Solver: solver.LBFGS, Effort: mle.OneStart})
}

func main() {
	for _, noise := range []float64{0.8, 0} {
		fit, err := train(noise)
		if fit == nil {
			log.Fatal(err)
		}
		fmt.Printf("noise %g: cross-entropy %.3f, %v\n", noise, math.Abs(fit.LogLik)/fit.N, fit.Status)
	}
}
