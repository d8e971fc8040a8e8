package latent

import (
	"math"

	"github.com/mle/mle/internal/frame"
)

// Accuracy returns how the log-likelihood at theta is integrated, and an estimate of how far
// it is from the true marginal.
func (e *Engine) Accuracy(u *frame.Units, theta []float64) (Method, float64) {
	if e.normal {
		return Exact, 0
	}
	w, total, allExact := e.newWorker(u, newMemory(u)), 0.0, true
	w.Set(theta, nil, 0)
	// Of many independent units, a sample shows the error of all.
	const enough = 20_000 // rows
	skip, seen, batches := u.Len/enough+1, 0, 0
	w.each(0, u.Len, func(first int) bool {
		batches++
		if (batches-1)%skip != 0 {
			return true
		}
		w.integrate(first)
		logs, exact := w.method.(integral).shortfall()
		for i, log := range logs {
			total += w.copies(first+i) * log
		}
		seen, allExact = seen+w.count, allExact && exact
		return true
	})
	total = math.Abs(total) * float64(u.Len) / float64(seen)
	switch {
	case allExact:
		return Exact, total
	case e.Laplace:
		return Laplace, total
	}
	return Quadrature, total
}

// Posterior calls visit for some rows at a time, from the row first on, with their columns at
// a point of the variables and each row's weight there. Summed over the points, the weights
// give means under the variables' distribution given the data. Under Laplace's approximation,
// that is a Normal one.
func (e *Engine) Posterior(u *frame.Units, theta []float64, visit func(first int, columns [][]float64, weights []float64)) {
	w := e.newWorker(u, newMemory(u))
	w.Set(theta, nil, 0)
	w.each(0, u.Len, func(first int) bool {
		w.integrate(first)
		w.method.(integral).posterior(func(weights []float64) { visit(u.Starts[first], w.columns[:w.Plan.columns], weights) })
		return true
	})
}
