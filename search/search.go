// Package search finds the minimum of a negative log-likelihood with no help
// from the user, and says what it has found.
//
// It generates starts, runs a solver from each, and hands the best end point
// to a verifier, which alone gives the [Status]. Large data is searched on a
// subsample, but the verdict always uses every unit. It sees only an objective
// and a space, never a formula or a family.
//
// No local method proves a global maximum: a [Result] says how many starts
// agreed, and lists the other maxima that came close.
//
// A [Profile] follows the likelihood away from a maximum. Package mle makes its
// intervals with one.
package search

// One search, in the order of its files:
//
//	minimize.go   the run: its solver, its counts and its limit
//	weights.go    weights far from 1 are rescaled
//	refit.go      an earlier result that still holds spares the wide search
//	subsample.go  large data is searched in stages, on more and more rows
//	sample.go     the rows of one stage, as a local problem
//	stage.go      one stage runs the starts that internal/starts makes
//	concave.go    where there can be only one maximum, the first ends the search
//	breaks.go     the parameters that step, bend or cycle, as stated or as found
//	scans.go      it scans steps, kinks and cycles with internal/scan
//	knots.go      it places, pairs and climbs steps and kinks
//	parts.go      it builds a sum of peaks, one after another
//	walks.go      it walks along the other parameters
//	misfits.go    what a subsample may have lost is tried on all rows
//	choose.go     the best end points go to internal/verify, and one wins
//	settle.go     a point is finished, and restarted from any that is higher
//	flips.go      a rival is sought at the other sign of each parameter
//	twins.go      equally high maxima are found, and one is preferred
//	twins_list.go those that are no mere relabellings are listed
//	others.go     the lower maxima are verified, and given the winner's labels
//	ripple.go     a fine wave in a formula has the search made again, without derivatives
//	result.go the winner, as a Result
//
// profile.go is the public face of internal/profile.

import (
	"errors"
	"math"

	"github.com/mle/mle/internal/local"
	"github.com/mle/mle/internal/verify"
	"github.com/mle/mle/solver"
	"gonum.org/v1/gonum/mat"
)

// Status is the verifier's verdict on the best point. It prints as it is written in
// reports, such as no_maximum.
type Status = verify.Status

// The verdicts.
const (
	// NotConverged means that nothing else could be shown.
	NotConverged = verify.NotConverged
	// Converged is a verified maximum of the likelihood. It may sit on a
	// closed bound, a constraint, a kink or the edge of the support.
	Converged = verify.Converged
	// NoMaximum means that the likelihood keeps rising toward an open bound or
	// infinity.
	NoMaximum = verify.NoMaximum
	// NotIdentified means that the top is reached, but is a ridge.
	NotIdentified = verify.NotIdentified
)

// Effort says how widely to search.
type Effort int

// The efforts. The end point is verified under each.
const (
	// Default tries a few starts, and many more if they disagree.
	Default Effort = iota
	// Thorough always tries several times as many starts as Default's most.
	Thorough
	// OneStart runs from the first start only. The solver is still rescaled,
	// and restarted if the verifier finds a better point.
	OneStart
	// Bare runs the solver once from the first start, on every unit and in the
	// declared units, and reports the solver's own end point, so that solvers can
	// be compared fairly.
	Bare
)

// Settings control a search. The zero value is right for most problems.
type Settings struct {
	// Names are the parameters' names, for messages.
	Names []string
	// BoundReasons, if set, says for messages why each parameter has its lower and its
	// upper bound. An empty one needs no reason.
	BoundReasons [][2]string
	// Starts are points to try first, best first. NaN, or a value outside the
	// domain, leaves that parameter to the search.
	Starts [][]float64
	// UserStart says that the first of them was chosen by a person. It is then judged on
	// every unit, and not on a subsample alone.
	UserStart bool
	// Earlier is the result of a search of the same model, perhaps on other data. If that
	// found one smooth maximum, and this one is nearly the same in place and height, the wide
	// search is not made again. The point is verified either way.
	Earlier *Result
	// Branch is a point such as an earlier fit's. Of equally high maxima, the nearest to
	// it wins. If it is nil, the user's start serves.
	Branch []float64
	// Reports are functions of the parameters. A relabelling that changes one is a twin.
	Reports []func(x []float64) float64
	// Fixed holds parameters, by index, at the given values.
	Fixed map[int]float64
	// Samples has, for each column of the data, a few dozen of its quantiles
	// at even steps from its least value to its greatest. They suggest the
	// locations and scales at which to look.
	Samples [][]float64
	// Solver is solver.Auto if nil. Any other runs every start and produces
	// the reported point.
	Solver solver.Solver
	Effort Effort
	// Seed sets every random choice.
	Seed uint64
	// MaxEvaluations, if above 0, ends the search as NotConverged after that
	// many evaluations.
	MaxEvaluations int
	// Trace, if set, is called after each iteration of the solver. F is on a
	// subsample in the early stages of a large fit.
	Trace func(solver.Step)
}

// A Result is the best point found, and the verdict on it.
type Result struct {
	Status  Status
	Message string // one sentence for a person
	X       []float64
	F       float64 // the negative log-likelihood
	// Root is a square root of the covariance: Root·Rootᵀ is the inverse of
	// the Lagrangian's Hessian on the tangent space of the active bounds and
	// constraints. It has a row for each parameter, and is nil unless the
	// status is Converged and some direction is free.
	Root *mat.Dense
	// Levels is nil unless the search left a factor's many levels to the objective.
	Levels *Levels
	// StdErrs is NaN where the usual standard error has no meaning: for a
	// parameter that is fixed, on its bound or Rough, and unless Converged.
	StdErrs []float64
	AtBound []bool
	// Rough marks the parameters in which the top is a kink, an edge of the
	// support or flat. The others' errors are those with these held.
	Rough []bool
	// Active and Multipliers have an entry for each of the space's constraints.
	Active      []bool
	Multipliers []float64
	// Free counts the parameters less the fixed ones and the independent
	// equalities. Active bounds and inequalities do not reduce it.
	Free int
	// Distance is how far X is from the top, in standard errors, or NaN.
	Distance float64
	// Starts were tried, and Agreed of them ended at this maximum or its equal.
	Starts, Agreed int
	// Others are verified maxima: a few that are as high as X, unless they only relabel
	// the model's parts, and then lower ones that came close, best first.
	Others []Maximum
	// Rugged says that the likelihood has several maxima, or steps or kinks that may make
	// them. Near then has regular points that are nearly as high as X, best first: maxima,
	// and the stations of a scan. It leaves out twins and relabellings.
	Rugged      bool
	Near        []Maximum
	Iterations  int // of the solver, on the way to X
	Evaluations Evaluations

	// For a later search that has this result as its Earlier.
	memory *memory
	frame  *local.Frame
}

// Levels are the part of a covariance that is added to Root·Rootᵀ: that of a factor's many
// levels, with the other parameters held.
type Levels struct {
	// Variances is its diagonal, which is 0 for the other parameters.
	Variances []float64
	// Times multiplies a vector by it. Independent says that it is only its diagonal.
	Times       func(v []float64) []float64
	Independent bool
}

// UnknownCovariance returns levels of which nothing is known but which they are, and their variances.
func UnknownCovariance(variances []float64) *Levels {
	return &Levels{Variances: variances, Times: func(v []float64) []float64 {
		product := make([]float64, len(v))
		for i, variance := range variances {
			if variance > 0 {
				product[i] = math.NaN()
			}
		}
		return product
	}}
}

// A Maximum is a local maximum of the likelihood.
type Maximum struct {
	X []float64
	F float64
	// Twin says that it gives every unit the same likelihood as the result does.
	Twin bool
}

// Evaluations counts the calls of the objective, to any order and on any
// number of units, by who made them.
type Evaluations struct {
	Search, Solver, Verifier int
	// Other counts those of a fit that its search did not ask for: to take a limit
	// on a closed bound, to check a supplied score, and for a sandwich.
	Other int
	// Gradients counts the times that a fit took exact derivatives. For a model in
	// Go, those are the passes of its Score or Grad.
	Gradients int
}

// Total returns the number of evaluations of the likelihood, which leaves out Gradients.
func (e Evaluations) Total() int { return e.Search + e.Solver + e.Verifier + e.Other }

// ErrImpossible is wrapped by the error for a likelihood that is zero or
// undefined at every point tried.
var ErrImpossible = errors.New("the log-likelihood is not finite at any point tried")
