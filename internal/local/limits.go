package local

// The thresholds of local minimisation. Lengths are in basis units, which for
// a log-likelihood are standard errors.
const (
	// maxLogStep bounds one step in a log or logit coordinate. Beyond a factor
	// of 20 a quadratic model of an exponential says nothing.
	maxLogStep = 3.0
	// maxLogExtent bounds a direction in such a coordinate, so that a
	// difference step along it stays a few percent of the parameter.
	maxLogExtent = 30.0
	// maxStretch bounds a direction at this many of any one parameter's own
	// standard errors. Rounding along a longer one would pass for curvature, so
	// a direction that is still level at this length is flat.
	maxStretch = 1e9
	// maxGrowth bounds a direction at this many times a parameter's size, for
	// one that has no curvature of its own.
	maxGrowth = 1e10
	// maxExactStretch is where an exact Hessian, whose rounding error grows as
	// the square of the stretch, has four digits left. Differences of the
	// gradient take over there.
	maxExactStretch = 2e6

	// polished is a decrement not worth a last step: 3e-7 standard errors.
	polished = 1e-13
	// maxTolerance bounds how far noise may relax the decrement.
	maxTolerance = 0.1
	// ExactDrift is the change between two exact Hessians below which the last
	// step lay in a quadratic bowl. On the way to infinity it stays near 1.
	ExactDrift = 0.05
	// differencedDrift is the agreement asked of two differenced Hessians: it
	// leaves the standard errors good to about 0.02 %.
	differencedDrift = 4e-4
	// A subsample's Hessian is off by about chordShrink in each entry, and is not
	// believed past chordDrift. Steps by it go on until they are within chordReach.
	chordShrink = 0.005
	chordDrift  = 0.2
	chordReach  = 0.05
	// leastChorded parameters make a Hessian cost many gradients.
	leastChorded = 16
	// staleHessian bounds that error times the last step. The less a subsample's
	// Hessian is off, the more rows each parameter rests on and the less it can
	// change: this leaves the standard errors good to about 0.01 %.
	staleHessian = 1e-3
	// maxRetakes bounds the measurements that settle a basis and a Hessian.
	// Each may lengthen a direction 30 times, so that six span maxStretch.
	maxRetakes = 8
	// maxRejections bounds the trials of one step; they span 40 decades.
	maxRejections = 30
	// A descent has stalled when crawlSteps steps gain under crawlShare of what
	// its model promises.
	crawlSteps = 12
	crawlShare = 1e-4

	// maxRounds bounds the restarts of a wrapped method, and the rounds of
	// Lagrange and Direct; each has at most roundIterations for each parameter.
	maxRounds       = 30
	roundIterations = 60
	// maxWhitened is the most parameters for which a wrapped method's rounds
	// are whitened. Beyond it the Hessians would cost more than the method.
	maxWhitened = 40
	// From leastFactored parameters on, a Hessian whose condition number is below
	// plainBowl is factored in place of finding its eigenvectors.
	leastFactored = 12
	plainBowl     = 1e6
	// maxSimplex is the most parameters in which a simplex search is any use.
	maxSimplex = 12
	// maxSifted is the most constraints that are tried one by one to name a
	// contradiction.
	maxSifted = 50
	// firstPenalty is the curvature that a constraint's penalty starts with.
	firstPenalty = 10.0
	// anyCurvature, as a stencil's noise, stops it from shortening its steps:
	// a constraint has units of its own.
	anyCurvature = 1e300

	// A point is unresolved when one ulp of a parameter is a step of stalledGrain
	// and the descent has ended, or of unresolvedGrain and growing.
	stalledGrain    = 0.3
	unresolvedGrain = 1e3
	// extremeLog is a log coordinate, 1e±130, near where squares overflow, and
	// lastLog one near where the parameter itself does.
	extremeLog = 300.0
	lastLog    = 650.0

	// touch is how near a constraint counts as met exactly.
	touch = 1e-9
	// leastPush is the multiplier below which a face does not bind: releasing
	// it would gain less than the usual tolerance, and a ridge may start there.
	leastPush = 1e-5
	// dependent is the sine below which a face is implied by others. It is
	// above the error of a differenced normal.
	dependent = 1e-7
)
