package span

import (
	"math"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/vec"
	"gonum.org/v1/gonum/mat"
)

// A fallback is the [Worker] of a plan. It runs the careful plan where the quick one gives NaN.
type fallback struct {
	quick, careful *worker
	basis          *mat.Dense
	seams          []seam
}

// NeedsInterior implements [Engine].
func (p *Plan) NeedsInterior() bool { return false }

// Workers implements [Engine].
func (p *Plan) Workers(u *frame.Units, n int) (workers []Worker) {
	for range n {
		workers = append(workers, &fallback{quick: p.newWorker(u)})
	}
	return workers
}

func (p *Plan) carefully() *Plan { return p.careful().WithHints(p.hints) }

func (f *fallback) Set(theta []float64, basis *mat.Dense, k int) {
	f.basis, f.seams = basis, f.seams[:0]
	f.quick.Set(theta, basis, k)
}

func (f *fallback) again() *worker {
	if f.careful == nil {
		f.careful = f.quick.plan.carefully().newWorker(f.quick.units)
	}
	f.careful.Set(f.quick.Theta(), f.basis, f.quick.K)
	return f.careful
}

func (f *fallback) Terms(dst []float64, lo, hi int) error {
	w := f.quick
	lead, err := w.leadTo(lo)
	if err != nil {
		return err
	}
	w.terms(dst, lead, lo, hi)
	if math.IsNaN(vec.Sum(dst)) {
		w = f.again()
		w.terms(dst, lead, lo, hi)
	}
	f.seams = w.seams(f.seams, lo, hi)
	return nil
}

func (f *fallback) Sum(sums Sums, lo, hi int, order calculus.Order) error {
	w := f.quick
	lead, err := w.leadTo(lo)
	if err != nil {
		return err
	}
	w.sum(sums, lead, lo, hi, order)
	// A recursion that has gone wrong makes a requirement fail, and so the value -Inf.
	if value := sums[0]; !numeric.Finite(vec.Sum(sums)) && (!math.IsInf(value, -1) || w.lostRecursion()) {
		clear(sums)
		f.again().sum(sums, lead, lo, hi, order)
		if numeric.Finite(value) { // so that a value has the same bits with and without derivatives
			sums[0] = value
		} else {
			w = f.careful
		}
	}
	f.seams = w.seams(f.seams, lo, hi)
	return nil
}

// lostRecursion reports whether the matrix of some affine recursion holds NaN.
func (w *worker) lostRecursion() bool {
	for i, s := range w.plan.stages {
		for _, a := range w.stages[i].a {
			if s.Kind == Previous && s.byRow == nil && math.IsNaN(vec.Sum(a)) {
				return true
			}
		}
	}
	return false
}
