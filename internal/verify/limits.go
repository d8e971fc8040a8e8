package verify

import (
	"github.com/mle/mle/internal/local"
	"github.com/mle/mle/internal/profile"
)

// Lengths are in standard errors and heights in units of log-likelihood, so no
// threshold depends on the data's units. One that a single test uses stands there.

// What a solver is asked for.
var (
	// Coarse ranks a start: 0.01 standard errors, well within the same height as the top.
	Coarse = local.Goal{Decrement: 1e-4, Iterations: 100}
	// Fine is the reported point: 1e-4 standard errors, and then one more step.
	Fine = local.Goal{Decrement: 1e-8, Polish: true, Iterations: 2000, Warm: true}
)

const (
	// LeastGain is the least by which a point counts as higher.
	LeastGain = 1e-6
	// stillGaining is a last step's gain that leaves a probe's outcome open.
	stillGaining = 1e-3
	// levelGap is the largest gap that a probe takes for none.
	levelGap = 1e-7
	// mostNoise in the log-likelihood would move an estimate by half an error.
	mostNoise   = 0.1
	noiseFactor = profile.NoiseFactor
	// mostOwnNoise in a function lets a probe see a drop of stillGaining.
	mostOwnNoise = stillGaining / (noiseFactor * noiseFactor)
	// nearlyStationary is accepted where probes fall on every side.
	nearlyStationary = 1e-2
	// realTravel times a real parameter's size is as far as a probe goes.
	realTravel = 1e4
	// ownErrors, with the others held, stand for the size of a parameter that is 0.
	ownErrors = 10.0
)
