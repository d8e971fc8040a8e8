package objective

import (
	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/calculus"
	"gonum.org/v1/gonum/mat"
)

// Order says how many derivatives to take.
type Order = calculus.Order

// The orders. Each includes those before it.
const (
	Value    = calculus.Value
	Gradient = calculus.Gradient
	Hessian  = calculus.Hessian
)

// A Jet receives an evaluation: the value F, which is +Inf at an impossible
// point, its rounding error Noise, the gradient Grad and the Hessian Hess.
// Its method Reset(k, order) sizes it for k directions.
type Jet = calculus.Jet

// An Objective is a negative log-likelihood as a function of the declared
// parameters. It need not be safe for concurrent use.
type Objective interface {
	// Exact returns the highest order that is computed without differences.
	Exact() Order
	// Eval stores in dst the value at theta and, up to order, the derivatives
	// of f(theta + basis·z) in z. The basis has a row for each parameter and
	// any number of columns; nil stands for the identity. An impossible point
	// is not an error. Callers in this module never ask for more than Exact.
	Eval(dst *Jet, theta []float64, basis *mat.Dense, order Order) error
}

// ByUnit is an Objective that is a sum over independent units, such as rows,
// plus terms counted once, such as a penalty.
type ByUnit interface {
	Objective
	// Units returns the number of units.
	Units() int
	// Weight returns a unit's frequency or sampling weight. It is above 0.
	Weight(unit int) float64
	// Terms stores in dst each unit's negative log-likelihood, unweighted and
	// +Inf where theta is impossible for it.
	Terms(dst, theta []float64) error
	// Select returns the sum over the given units, with the weight of units[i]
	// multiplied by factors[i], or by 1 if factors is nil. A unit may repeat.
	// Terms counted once are multiplied by once. The result may be used at the
	// same time as the original.
	Select(units []int, factors []float64, once float64) ByUnit
}

// Grouped is a ByUnit whose units may each hold many rows: groups, or series.
type Grouped interface {
	ByUnit
	// Rows returns the number of rows in all units.
	Rows() int
	// Head returns the likelihood of the first share of each series, or of crossed groups.
	// It is nil if the units cannot be cut.
	Head(share float64) ByUnit
}

// Costly is implemented by an objective that may save time on points that matter little, such as
// those far below the highest that it has seen. It then counts its error as noise.
type Costly interface {
	// Rough returns a far cheaper approximation, or nil. A search uses it only to choose where to start.
	Rough() ByUnit
	// Skim limits the work of an evaluation, which is enough to rank starts, or lifts that limit.
	Skim(on bool)
	// Refocus forgets the highest point, so that those near the next one get full accuracy.
	Refocus()
}

// Summarized is implemented by an objective that may have reduced its units to a
// few sums.
type Summarized interface {
	// Summarized reports whether Eval takes no longer for more units.
	Summarized() bool
}

// Hinted is implemented by an objective that can tell a search where it may have a great
// many maxima.
type Hinted interface {
	// Breaks lists the parameters that are known to make steps, kinks or cycles.
	Breaks() []Break
	// Locations lists the parameters that are known to be places among the rows.
	Locations() []Location
	// Columns returns the data, in which a search looks for breaks that are not known.
	// It must not change them.
	Columns() [][]float64
}

// Shaped is implemented by an objective that may know that it has one minimum at most.
type Shaped interface {
	// Concave reports whether the log-likelihood is concave, and its space convex, in the
	// parameters or in other coordinates for them. A search then ends at its first maximum.
	Concave() bool
}

// A Break names, by its index Param, a parameter along which an objective may have a
// great many maxima. Places(theta) returns values of it, given the other parameters.
// If Periodic, it is a frequency or a period, and they are a grid that misses no peak,
// slowest cycle first; Joint ones turn the same angle. Otherwise they are where the objective steps or bends, in
// ascending order. A search does not change them.
type Break = bind.Break

// A Location says that the parameter Param is a place along a Column, such as a peak's
// centre. Unless Scale is -1, that parameter is its width to the given Power. Covariate
// says that the column is not the response, so that the model is a nonlinear regression.
type Location = bind.Location
