package trials

import (
	"context"
	"fmt"
	"math"
	"slices"
)

// ruggedKinds are the models with many maxima, or beyond float64. Each has a reference.
var ruggedKinds = []kind{
	{"frequency-even", func(d *draw) { frequency(d, true, math.Pi) }},
	{"frequency-uneven", func(d *draw) { frequency(d, false, 10) }},
	{"period", period},
	{"two-frequencies", twoFrequencies},
	{"chirp", chirp},
	{"damped-oscillation", dampedOscillation},
	{"time-delay", timeDelay},
	{"change-mean", changeInMean},
	{"change-rate", changeInRate},
	{"threshold-regression", thresholdRegression},
	{"threshold-autoregression", thresholdAutoregression},
	{"two-changes", twoChanges},
	{"epidemic", epidemic},
	{"transit", transit},
	{"broken-stick", brokenStick},
	{"hockey-stick", hockeyStick},
	{"sharp-transition", sharpTransition},
	{"gaussian-peaks", gaussianPeaks},
	{"lorentzian", lorentzian},
	{"cauchy-rivals", cauchyRivals},
	{"narrow-line", narrowLine},
	{"one-compartment", oneCompartment},
	{"range-only", rangeOnly},
	{"noisy", noisy},
	{"narrow-regression", narrowRegression},
	{"von-mises-mixture", vonMisesMixture},
	{"underflow-normals", underflowNormals},
	{"underflow-zeros", underflowZeros},
	{"overflow-counts", overflowCounts},
	{"rare-component", rareComponent},
}

// ruggedRounds is four turns of each kind, but one of the last, which is costly.
var ruggedRounds = slices.Concat(ruggedKinds, slices.Repeat(ruggedKinds[:len(ruggedKinds)-1], 3))

// tryRugged compares the default fits of a sample and of its restatement with the top that
// the reference finds.
func tryRugged(ctx context.Context, s, restated sample, options Options) Trial {
	t, accepted := Trial{Outcome: Right}, s.reference.confidenceSet()
	var fits [2]fit
	var details [2]string
	for i, variant := range []sample{s, restated} {
		var err error
		if fits[i], err = variant.maximise(ctx, options.Opaque, nil); err != nil {
			return Trial{Outcome: Wrong, Detail: err.Error()}
		}
		var outcome Outcome
		outcome, details[i] = variant.reference.judge(fits[i], accepted[0])
		t.Outcome = worse(t.Outcome, outcome)
	}
	t.Evaluations = fits[0].Evaluations.Total()
	t.Detail = fmt.Sprintf("n=%d default: %s; restated: %s", s.rows(), details[0], details[1])
	if options.Properties {
		t.Breaches = audit{s, options.Opaque, fits[0], accepted}.breaches(ctx)
	}
	return t
}
