package profile

import "github.com/mle/mle/internal/local"

// Lengths are in standard errors and heights in units of log-likelihood, so no
// threshold depends on the data's units.

// What the search and the verifier share with profiles.
const (
	// SameHeight is the difference below which two end points are equally high.
	SameHeight = 2e-4
	// RivalMargin is the gap at which a lower maximum is no rival. Sampling
	// would reverse it with a chance of about 1 in 300.
	RivalMargin = 15.0
	// A walk goes a factor of e^LogTravel past 1; further out, rounding takes over.
	// In a log coordinate it strides by LogStride at most, so as not to step over the
	// only range in which the parameter matters.
	LogTravel = 30.0
	LogStride = 4.0
	// A step grows by Growth after a success, and shrinks by Shrinkage after a failure.
	Growth    = 2.5
	Shrinkage = 4.0
	// NoiseFactor times the noise is the least change that is believed.
	NoiseFactor = 10.0
)

var (
	// ProbeGoal is precise enough to tell a level stretch from a slope.
	ProbeGoal = local.Goal{Decrement: 1e-9, Iterations: 60}
	// stationGoal moves an end by 1e-5 standard errors.
	stationGoal = local.Goal{Decrement: 2e-5, Iterations: 200, Warm: true}
)

const (
	// endError is about how far off an end may be. Where a path can go no further,
	// lastError is accepted.
	endError  = 3e-4
	lastError = 10 * endError
	// nearMinimum is close enough for a station whose other parameters are running away.
	nearMinimum = 0.03
	// goodPrediction is the rise that a step to a usual end brings.
	goodPrediction = 4.0
	// slopeStep differences a quantity.
	slopeStep = 1e-3
	// finestStep, as a share of the way so far, locates an edge.
	finestStep = 1e-6
	// A profile jumps if it passes an end within jumpWidth of the way so far.
	jumpWidth = endError / 10
	// leastRestart, as a share of the way from the top, is the shortest first step of a branch.
	leastRestart = 0.05
	// mostRefusals shrink a first step until it is nothing beside an error.
	mostRefusals = 14
	mostStations = 120
	// After mostSecants steps, every other one bisects.
	mostSecants = 6
	// A path has levelled out when some parameter has moved by a factor of
	// e^farTravel, and two more steps have made up under levelShare of what is missing.
	farTravel  = 7.0
	levelShare = 1e-2
)
