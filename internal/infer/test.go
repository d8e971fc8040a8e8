package infer

import (
	"fmt"
	"math"

	"github.com/mle/mle/inference"
	"gonum.org/v1/gonum/mathext"
)

// NoTest returns a test that could not be made, for the given reason.
func NoTest(reason string) inference.Test {
	return inference.Test{Statistic: math.NaN(), P: math.NaN(), Reason: reason}
}

const (
	// tieTolerance covers a fit's rounding, so that a replicate that ties with the
	// data, as counts often do, is not taken for a better one.
	tieTolerance = 1e-6
	// mostLost is the share of replicates that may lack a statistic.
	mostLost = 0.2
)

// setSimulated sets a test's p-value from the replicates' statistics, as (1 + b)/(1 + B)
// (Phipson and Smyth, 2010). A replicate whose statistic is NaN counts against
// rejection, so a failed fit can only raise the p-value.
func setSimulated(t *inference.Test, statistics []float64, failures inference.Failures) {
	beyond, lost := 0, 0
	for _, s := range statistics {
		if math.IsNaN(s) {
			lost++
		}
		if !(s < t.Statistic*(1-tieTolerance)-tieTolerance) {
			beyond++
		}
	}
	t.Replicates, t.Failures = len(statistics), failures
	if float64(lost) > mostLost*float64(len(statistics)) {
		t.P, t.Reason = math.NaN(), fmt.Sprintf("%d of %d simulated samples could not be fitted", lost, len(statistics))
		return
	}
	t.P, t.Reference = float64(1+beyond)/float64(1+len(statistics)), inference.Simulated
}

// chiSquareTail returns the probability that a chi-square is x or more.
func chiSquareTail(df int, x float64) float64 {
	switch {
	case x <= 0:
		return 1
	case df == 0:
		return 0
	}
	return mathext.GammaIncRegComp(float64(df)/2, x/2)
}

// chiBarSquareTail is the same for a null on one bound, which takes a degree of freedom away half the time.
func chiBarSquareTail(df int, x float64) float64 {
	return (chiSquareTail(df-1, x) + chiSquareTail(df, x)) / 2
}

// dependence says why the rows' likelihood is not that of the sample, or is empty.
func (t *Top) dependence() string {
	switch {
	case t.problem.Data.Sampling:
		return "with sampling weights, the model does not say how the sample arose"
	case t.problem.Data.Clusters > 0:
		return "with clusters, the model does not say how the rows depend on each other"
	}
	return ""
}
