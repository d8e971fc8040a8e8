package objective

import (
	"math"
	"sync"

	"github.com/mle/mle/internal/calculus"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"
)

// Problem returns the objective in the form that gonum's optimize.Minimize
// takes, with a gradient and a Hessian, by differences where they are not
// exact. An impossible point has the value +Inf and derivatives of 0. An error
// in an evaluation ends the run, and Minimize returns it.
//
// gonum knows nothing of domains and has absolute tolerances; package solver
// takes care of both.
func Problem(o Objective) optimize.Problem {
	var (
		mu  sync.Mutex // gonum calls from several goroutines
		s   = sticky{o: o}
		jet Jet
	)
	at := func(x []float64, order Order) {
		calculus.Along(s.eval, o.Exact(), &jet, x, nil, order)
		if math.IsInf(jet.F, 1) {
			jet.Reset(len(x), order)
			jet.F = math.Inf(1)
		}
	}
	return optimize.Problem{
		Func: func(x []float64) float64 {
			mu.Lock()
			defer mu.Unlock()
			at(x, Value)
			return jet.F
		},
		Grad: func(dst, x []float64) {
			mu.Lock()
			defer mu.Unlock()
			at(x, Gradient)
			copy(dst, jet.Grad)
		},
		Hess: func(dst *mat.SymDense, x []float64) {
			mu.Lock()
			defer mu.Unlock()
			at(x, Hessian)
			dst.CopySym(jet.Hess)
		},
		Status: func() (optimize.Status, error) {
			mu.Lock()
			defer mu.Unlock()
			if s.err != nil {
				return optimize.Failure, s.err
			}
			return optimize.NotTerminated, nil
		},
	}
}
