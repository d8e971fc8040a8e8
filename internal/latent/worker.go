package latent

import (
	"slices"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/span"
	"github.com/mle/mle/internal/vec"
	"gonum.org/v1/gonum/mat"
)

// batchRows rows of whole units are integrated together. That hides the cost of calling a
// kernel, and keeps their nodes in the cache.
const batchRows = 512

// A method integrates the batch of units that its rows have loaded. A batch is known by its first unit.
type method interface {
	// integrate returns the log-likelihood of each unit, and the noise in their sum.
	integrate(batch int) (logs []float64, noise float64)
	// derive adds the derivatives of what was last integrated, each unit times its weight.
	derive(sums span.Sums, order calculus.Order)
}

// An integral is a method whose variables are random.
type integral interface {
	// posterior calls visit with the variables' columns at some points, and each row's weight there.
	posterior(visit func(weights []float64))
	// shortfall estimates the true log-likelihood of each unit less the one that was last returned.
	shortfall() (logs []float64, exact bool)
}

// A worker is a [span.Worker].
type worker struct {
	*rows
	*memory
	method
	own []float64
	// leads is set in the one worker that tells the memory of a new pass.
	leads bool
}

func (w *worker) Set(theta []float64, basis *mat.Dense, k int) {
	w.rows.Set(theta, basis, k)
	if w.leads {
		w.beginPass()
		if w.maximized() && w.levels == nil {
			w.levels = slices.Clone(theta)
		}
	}
}

// each loads the units from row lo up to row hi, a batch at a time, until visit returns false.
func (w *worker) each(lo, hi int, visit func(first int) bool) {
	starts := w.units.Starts
	first, _ := slices.BinarySearch(starts, lo)
	for starts[first] < hi {
		end := first + 1
		for starts[end] < hi && starts[end+1]-starts[first] <= batchRows && (!w.Laplace || len(w.factors) == 1) {
			end++
		}
		w.load(first, end)
		w.weights = w.weights[:0]
		for unit := first; unit < end; unit++ {
			w.weights = append(w.weights, w.copies(unit)*w.units.Factor(unit))
		}
		if !visit(first) {
			return
		}
		first = end
	}
}

// copies returns how many units one stands for, apart from a resample's factor.
func (w *worker) copies(unit int) float64 {
	if w.eachRow() {
		return w.units.Weight(w.units.Starts[unit])
	}
	return 1
}

// Terms puts each unit's log-likelihood on its first row.
func (w *worker) Terms(dst []float64, lo, hi int) error {
	clear(dst)
	w.each(lo, hi, func(first int) bool {
		logs, _ := w.integrate(first)
		for i, log := range logs {
			dst[w.units.Starts[first+i]-lo] = w.copies(first+i) * log
		}
		return true
	})
	return nil
}

func (w *worker) Sum(sums span.Sums, lo, hi int, order calculus.Order) error {
	w.each(lo, hi, func(first int) bool {
		logs, noise := w.integrate(first)
		sum, size := vec.DotAbs(logs, w.weights)
		sums[0], sums[1] = sums[0]+sum, sums[1]+size+noise*slices.Max(w.weights)/calculus.Roundoff
		if order > calculus.Value && numeric.Finite(sum) {
			w.addDerivatives(sums, order)
		}
		return numeric.Finite(sum)
	})
	return nil
}

// addDerivatives takes them again with care if the quick ones are not finite.
func (w *worker) addDerivatives(sums span.Sums, order calculus.Order) {
	w.own = calculus.Zeros(w.own, len(sums))
	w.derive(w.own, order)
	if !numeric.Finite(vec.Sum(w.own)) && w.takeCare() {
		clear(w.own)
		w.derive(w.own, order)
	}
	vec.Add(sums[2:], sums[2:], w.own[2:])
}
