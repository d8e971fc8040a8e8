package local

// The thresholds of local minimisation. Lengths are in basis units, which for
// a log-likelihood are standard errors, and gains are in units of the function.

// The basis.
const (
	maxLogStep   = 3.0  // in a log coordinate; past a factor of 20 a quadratic says nothing of an exponential
	maxLogExtent = 30.0 // of a direction there, so that a difference step stays a few percent of the parameter
	// maxStretch bounds a direction at this many of one parameter's own standard
	// errors. Rounding along a longer one would pass for curvature.
	maxStretch = 6e9
	maxGrowth  = 1e10 // times its size bounds the direction of a parameter with no curvature of its own
	// At maxExactStretch an exact Hessian, whose rounding error grows as the square
	// of the stretch, has four digits left. Differences of the gradient take over.
	maxExactStretch = 2e6
	maxPromise      = 100  // times the whole value is more than a sound Newton step promises
	leastCurvature  = 1e-4 // is assumed of the strongest axis, so that a level function grows a basis slowly
	// One whitening lengthens a direction no more than its Hessian can be believed.
	exactGrowth, differencedGrowth, dampedGrowth = 1e3, 30.0, 2.0
	// A basis suited a Hessian if whitening would change no length by more than this.
	exactMismatch, differencedMismatch = 100.0, 4.0
	steepSlope                         = 10.0 // an axis is not lengthened past this slope, which is already felt
)

// When to stop.
const (
	noiseMargin  = 4.0   // times the noise is a change that rounding can explain
	clearOfNoise = 10.0  // times the noise is a change that it cannot
	negligible   = 0.01  // of a tolerance, or of a promised gain, is as good as none
	polished     = 1e-13 // is a decrement not worth a last step: 3e-7 standard errors
	maxTolerance = 0.1   // bounds how far noise may relax the decrement
	realGain     = 1e-3  // takes a point out of the neighbourhood where it was last checked
	// ExactDrift is the change between two exact Hessians below which the last
	// step lay in a quadratic bowl. On the way to infinity it stays near 1.
	ExactDrift       = 0.05
	differencedDrift = 4e-4 // between differenced Hessians leaves standard errors good to 0.02 %
	finalDrift       = 1e-5 // may be left for an exact Hessian to change on the way to the minimum
	slowApproach     = 0.3  // of the distance left by a Newton step shows that more steps will not help
	quietNoise       = 1e-6 // is the most at which extrapolating differences gains digits
	maxMeasurements  = 8    // measurements settle a basis: six of differencedGrowth span maxStretch
	// A descent has stalled when crawlSteps steps gain under crawlShare of what
	// its model promises.
	crawlSteps, crawlShare = 12, 1e-4
	// A point is unresolved when one ulp of a parameter is a step of stalledGrain and
	// the descent has ended, or of unresolvedGrain after growing by grainGrowth.
	stalledGrain, unresolvedGrain, grainGrowth = 0.3, 1e3, 1e6
	// Squares overflow near a log coordinate of extremeLog, and the parameter near lastLog.
	extremeLog, lastLog = 300.0, 650.0
)

// The trust region.
const (
	poorRatio, goodRatio   = 0.25, 0.75 // of gain to promise shrink and widen it (Nocedal and Wright)
	wideRadius             = 10.0       // times a step that nothing held back leaves the next one free
	dampedRadius           = 3.0        // times a good step that the region held back
	firstShrink, maxShrink = 4.0, 64.0  // divide it after a rejection, more each time
	maxRejections          = 30         // trials of one step span 40 decades
	radiusSlack, logSlack  = 1.05, 1.1  // a step may overshoot it, and maxLogStep, by this, to save iterations
	maxSecular             = 50         // iterations find the damping; a few are usual
	levelCurvature         = 1e-12      // stands in for none, so that Newton's step is finite
	// A step is doubled while it pays if its gain beat the promise by exceededRatio,
	// or met metRatio of it though damped, up to maxLogOvershoot times maxLogStep.
	exceededRatio, metRatio, maxLogOvershoot = 1.15, 0.9, 16.0
	leastExtension                           = 0.1 // is a gain worth leaving the modelled step for
)

// Steps that take no Hessian of their own.
const (
	leastUpdated = 6 // parameters make a differenced Hessian cost several BFGS steps
	// With an exact gradient, leastForward parameters make one-sided differences worth their lost
	// digits, and near the minimum a Hessian then serves leastPeriod steps or more.
	leastForward, leastPeriod = 3, 8
	leastChorded              = 16 // parameters make an exact Hessian cost many gradients
	// A subsample's Hessian is off by about chordShrink in each entry, and is not
	// believed past chordDrift. Steps by it go on until they are within chordReach.
	chordShrink, chordDrift, chordReach = 0.005, 0.2, 0.05
	staleHessian                        = 1e-3 // bounds that error times the last step: standard errors keep 0.01 %
	closingRounds, closingSteps         = 2, 8 // of Newton's steps are plenty from a subsample's answer
	chordMargin                         = 10.0 // allows for a curvature or a stretch that has changed since
)

// Differences and noise.
const (
	maxDifference = 0.5   // is the longest step over which a bowl is still quadratic
	alternation   = 0.4   // lengthens every other step, so that Hessians agree only if neither depends on it
	straightShare = 0.1   // of a parameter's size is as far as a constraint is taken to be straight
	anyCurvature  = 1e300 // as a stencil's noise stops it shortening steps: a constraint has units of its own
	// Noise is read from noiseValues values, the first noiseOffset spacings away. The spacing starts
	// at noiseSpacing, and falls by noiseShrink down to leastSpacing or noiseUlps ulps.
	noiseValues, noiseOffset                           = 8, 4
	noiseSpacing, noiseShrink, leastSpacing, noiseUlps = 1e-6, 300.0, 1e-15, 20.0
	noiseDominates                                     = 30.0 // times the scatter is a change with no shape in it
	// Where values repeat, the spacing rises by stairGrowth up to mostSpacing.
	stairGrowth, mostSpacing = 30.0, 1e-3
	// Noise is the function's own above ownNoise of its value, and what ownNoiseUlps ulps of a
	// parameter make. Every test then rests on it, so it is read from noisyValues values.
	ownNoise, ownNoiseUlps, noisyValues = 1e-11, 1e4, 20
	noisyGrowth                         = 2.0  // lengthens an axis whose curvature is lost in that noise
	gritUlps                            = 1e3  // change every rounding in a function, and little else
	relativeChange                      = 1e-9 // of a huge value is still a small change
)

// Bounds and constraints.
const (
	touch     = 1e-9  // is how near a constraint counts as met exactly
	rounding  = 1e-14 // is the relative error of a projection
	leastPush = 1e-5  // a face with a smaller multiplier does not bind, so a ridge may start there
	dependent = 1e-7  // is the sine below which a face is implied by others; differenced normals err less
	// differencedPush replaces leastPush where slopes are differences, which are one-sided at a
	// bound and, along a ridge, far shorter than the basis.
	differencedPush = 1e-3
	// Gauss-Newton steps reach the constraints in nearTries from a step along them, farTries from anywhere.
	nearTries, farTries = 12, 60
	insideShare         = 0.9 // of the way to a bound keeps clear of an infinity on it
	maxSifted           = 50  // constraints are tried one by one to name a contradiction
	// A constraint's penalty starts a little stiffer than the function, and grows
	// by as much after each round that fails to cut the violation by leastProgress.
	penaltyFactor, leastProgress = 10.0, 4.0
	nearlyFeasible               = 1e-3 // is a violation from which Newton's method finishes
	runaway                      = 1e6  // is a violation that shows a penalty to be too soft
)

// Wrapped methods and the direct search.
const (
	maxRounds       = 30    // of a wrapped method or of Direct
	roundIterations = 60    // for each parameter, in one round
	maxWhitened     = 40    // parameters; with more, whitening would cost more than a wrapped method
	maxSimplex      = 12    // parameters; with more, a simplex search is no use
	reachMargin     = 3.0   // times the modelled distance holds the minimum
	farGain         = 100.0 // takes a point to where its old scales mean nothing
	// A step that falls between kinks is at least leastFine, fineNoise roots of the noise and fineUlps ulps.
	leastFine, fineNoise, fineUlps = 1e-9, 0.03, 100.0
	// WhitenWidely differences over wideSteps of those, up to maxWideStep, and stops when no length changes by wideSettled.
	wideSteps, maxWideStep, wideSettled = 100.0, 0.1, 0.5
	largeSimplex, smallSimplex          = 0.3, 0.01 // alternate, to step over kinks and to fit between them
	// A sweep tries distances from sweepFrom to sweepTo, each sweepRatio times the last.
	sweepFrom, sweepTo, sweepRatio = 0.3, 100.0, 1.3
	edgeReach                      = 6         // quadruplings of a step look for an edge that has moved
	edgeRetreat, edgeNudge         = 0.1, 1e-3 // shares of a step: well off an edge, and barely over one
)
