package objective

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/numeric"
)

// ErrWrongScore is wrapped by the error for supplied derivatives that do not
// belong to the log-likelihood.
var ErrWrongScore = errors.New("the supplied score is wrong")

const (
	// scoreTolerance is the relative error from which a slope is wrong.
	scoreTolerance = 1e-3
	// scoreOffset is how many standard errors from theta slopes are compared.
	// At a maximum, any multiple of the true score would pass for right. The
	// value is not round, so as to miss kinks at round numbers.
	scoreOffset = 0.6180339887
)

// CheckScore compares an objective's exact gradient with differences of its
// value, near theta, which is best a maximum. Names has one entry for each
// parameter. A slope is called wrong only where differences with three steps
// agree with each other far better than with it, so noise and kinks raise no
// alarm.
func CheckScore(o Objective, names []string, theta []float64) error {
	if o.Exact() < Gradient {
		return nil
	}
	s := sticky{o: o}
	var jet Jet
	s.eval(&jet, theta, nil, Value)
	if math.IsInf(jet.F, 1) {
		return s.err
	}
	f, x := jet.F, slices.Clone(theta)
	for i, name := range names {
		along := func(v float64, order Order) *Jet {
			x[i] = v
			s.eval(&jet, x, nil, order)
			return &jet
		}
		guess := 0.01 * math.Abs(theta[i])
		if guess == 0 {
			guess = 0.1
		}
		unit := calculus.Unit(func(t float64) float64 { return along(theta[i]+t, Value).F }, f, guess, 1e30*guess)
		// Near an edge, there may be room on one side only, or only close by.
		for _, offset := range []float64{1, -1, 0.1, -0.1, 1e-3, -1e-3} {
			reach := scoreOffset * offset * unit
			at := theta[i] + reach
			if math.IsInf(along(at+reach/8, Value).F, 1) || math.IsInf(along(at, Gradient).F, 1) {
				continue
			}
			slope, noise := jet.Grad[i], jet.Noise
			value := func(v float64) float64 { return along(v, Value).F }
			if want, wrong := compareSlope(value, at, reach, slope, noise); wrong && s.err == nil {
				return fmt.Errorf("%w in %s: at %s = %.10g it sums to %.6g, but the log-likelihood has the slope %.6g",
					ErrWrongScore, name, name, at, -slope, -want)
			}
			break
		}
		x[i] = theta[i]
	}
	return s.err
}

// compareSlope returns the slope of f at x by differences over a small part of
// reach, and whether it refutes the given slope.
func compareSlope(f func(float64) float64, x, reach, slope, noise float64) (want float64, wrong bool) {
	var found [3]float64
	for i := range found {
		step := math.Abs(reach) / float64(int(16)<<(2*i))
		above, below := x+step, x-step
		want = (f(above) - f(below)) / (above - below)
		slack := scoreTolerance*max(math.Abs(want), 0.1/math.Abs(reach)) + 4*noise/step
		if !numeric.Finite(want) || math.Abs(want-slope) <= slack {
			return want, false
		}
		found[i] = want
	}
	gap := math.Abs(want - slope)
	if !numeric.Finite(slope) {
		gap = math.Abs(want)
	}
	return want, slices.Max(found[:])-slices.Min(found[:]) <= 0.05*gap
}
