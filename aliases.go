package mle

import "github.com/mle/mle/search"

// These are the names of package search that a fit's settings and results use.

// Effort says how widely to search for the maximum. The end point is verified under each.
type Effort = search.Effort

// The efforts.
const (
	// DefaultEffort tries a few starts, and many more if they disagree.
	DefaultEffort = search.Default
	// Thorough always tries several times as many starts as the default's most.
	Thorough = search.Thorough
	// OneStart runs from the first start only.
	OneStart = search.OneStart
	// Bare runs the solver once, with no rescaling and no finishing step, so that solvers can be compared.
	Bare = search.Bare
)

// EndKind says what ended an interval.
type EndKind = search.EndKind

// The kinds of end.
const (
	// Reached means that the likelihood has dropped by the amount asked for.
	Reached = search.Reached
	// OnBound means that a closed bound, a constraint or the edge of the support came first.
	OnBound = search.OnBound
	// Unreached means that the likelihood never drops so far.
	Unreached = search.Unreached
	// Lost means that the end could not be found.
	Lost = search.Lost
)

// Evaluations counts the passes of a log-likelihood. Its method Total has them all.
type Evaluations = search.Evaluations

// ErrImpossible is wrapped by the error for a likelihood that is finite at no point tried.
var ErrImpossible = search.ErrImpossible
