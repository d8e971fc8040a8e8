package mle_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/mle/mle/model"
	"gonum.org/v1/gonum/stat"
)

// The exact derivatives of this formula are all but wholly the ripple's.
func TestARippleInAFormulaIsTakenForNoise(t *testing.T) {
	rng, x := rand.New(rand.NewPCG(4, 9)), make([]float64, 100)
	for i := range x {
		x[i] = rng.NormFloat64()
	}
	fit := fitSource(t, "param m\nparam sd > 0\nloglik = -log(sd) - ((x - m)/sd)^2/2 + 1e-7*sin(1e9*m + 7e8*sd)", model.Values(x), nil)
	mean, sd := stat.PopMeanStdDev(x, nil)
	se := sd / math.Sqrt(float64(len(x)))
	wantWithin(t, "the mean, in errors, plus 1", 1+(fit.Estimates[0]-mean)/se, 1, 0.02)
	wantWithin(t, "its error", fit.StdErrs[0], se, 0.02)
}
