package local

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/calculus"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"
)

const (
	lbfgsPairs    = 15        // of steps and gradients; more cost time and save few steps
	armijo, wolfe = 1e-4, 0.9 // the usual conditions on a step's gain and slope
	// A line search lengthens its step by maxExpansion at most, and settles for its
	// best after maxTrials, or once the bracket is narrowBracket of it.
	maxExpansion, maxTrials, narrowBracket = 3, 50, 1e-3
	maxIdle                                = 2 // steps in a row may gain no more than noise
	// gonum's methods may go patience iterations, and as many again for each two
	// parameters, or idleEvaluations for each parameter, without a gain.
	patience, idleEvaluations = 30, 1000
	finiteCeiling             = 1e6 // times the start's value stands for +Inf, from which some line searches never return
)

// BFGS is gonum's BFGS.
func BFGS(f Flat) ([]float64, error) { return lineSearch(f, &optimize.BFGS{}), nil }

// LBFGS is gonum's limited-memory BFGS.
func LBFGS(f Flat) ([]float64, error) { return lineSearch(f, &optimize.LBFGS{Store: lbfgsPairs}), nil }

// lineSearch follows one of gonum's direction rules on the caller's goroutine,
// until steps stop gaining.
func lineSearch(f Flat, rule optimize.NextDirectioner) []float64 {
	k := len(f.Start)
	at := &optimize.Location{X: f.Start, F: f.Func(f.Start), Gradient: make([]float64, k)}
	f.Grad(at.Gradient, at.X)
	direction, next := make([]float64, k), rule.InitDirection
	for idle := 0; idle <= maxIdle && calculus.Length(at.Gradient) > 0; next = rule.NextDirection {
		before := at.F
		if !weakWolfe(f, at, direction, next(at, direction)) || !f.Iterate(at.X, at.F) {
			break
		}
		idle++
		if before-at.F > f.Noise {
			idle = 0
		}
	}
	return at.X
}

// weakWolfe moves at along direction by the bracketing line search of Lewis and
// Overton (2013), and reports whether it could. Unlike gonum's it ends at a kink or
// an impossible point, which lets BFGS follow them.
func weakWolfe(f Flat, at *optimize.Location, direction []float64, step float64) bool {
	from, value, slope := at.X, at.F, floats.Dot(at.Gradient, direction)
	lo, hi, x := 0.0, math.Inf(1), make([]float64, len(from))
	for trials := 1; slope < 0 && f.Ctx.Err() == nil; trials++ {
		floats.AddScaledTo(x, from, step, direction)
		if floats.Equal(x, from) || !calculus.Finite(x) {
			break
		}
		if v := f.Func(x); v <= value+armijo*step*slope+f.Noise {
			lo, at.X, at.F = step, slices.Clone(x), v
			f.Grad(at.Gradient, x)
			if floats.Dot(at.Gradient, direction) >= wolfe*slope {
				break
			}
		} else {
			hi = step
		}
		if trials > maxTrials || hi-lo < narrowBracket*lo || lo == 0 && -hi*slope < f.Noise {
			break
		}
		if lo == 0 {
			step /= float64(1 + trials)
		} else {
			step = min(maxExpansion*lo, (lo+hi)/2)
		}
	}
	return lo > 0
}

// NelderMead is gonum's simplex search, from a simplex that should hold the minimum.
func NelderMead(f Flat) ([]float64, error) {
	return Gonum(func() optimize.Method { return &optimize.NelderMead{SimplexSize: f.Reach} })(f)
}

// Gonum returns the minimizer that runs a new method of gonum's each time.
func Gonum(newMethod func() optimize.Method) Minimizer {
	return func(f Flat) ([]float64, error) {
		// gonum evaluates on a goroutine of its own, where a panic would end the
		// process, so it is carried back to the caller's.
		var panicked any
		best, lowest := f.Start, f.Func(f.Start)
		guard := func(call func()) {
			defer func() {
				if r := recover(); r != nil {
					panicked = r
				}
			}()
			call()
		}
		watch := &recorder{Flat: f}
		ceiling := lowest + finiteCeiling*(1+math.Abs(lowest))
		evaluations, maxEvaluations := 0, idleEvaluations*(len(best)+1)
		_, _ = optimize.Minimize(optimize.Problem{ // its status and errors prove nothing
			Func: func(z []float64) float64 {
				v := math.Inf(1)
				guard(func() { v = f.Func(z) })
				evaluations++
				if v < lowest {
					best, lowest, evaluations = slices.Clone(z), v, 0
				}
				return min(v, ceiling)
			},
			Grad: func(dst, z []float64) { guard(func() { f.Grad(dst, z) }) },
			Hess: func(dst *mat.SymDense, z []float64) { guard(func() { f.Hess(dst, z) }) },
			Status: func() (optimize.Status, error) {
				if panicked != nil || watch.done || evaluations > maxEvaluations || f.Ctx.Err() != nil {
					return optimize.Failure, nil
				}
				return optimize.NotTerminated, nil
			},
		}, f.Start, &optimize.Settings{
			Converger: &optimize.FunctionConverge{Absolute: max(2*f.Noise, polished), Iterations: patience + patience*len(best)/2},
			Recorder:  watch,
		}, newMethod())
		if panicked != nil {
			panic(panicked)
		}
		return best, nil
	}
}

// A recorder passes gonum's iterations on to a flat problem.
type recorder struct {
	Flat
	done bool
}

func (*recorder) Init() error { return nil }

func (r *recorder) Record(loc *optimize.Location, op optimize.Operation, _ *optimize.Stats) error {
	if op == optimize.MajorIteration && !r.done {
		r.done = !r.Iterate(loc.X, loc.F)
	}
	return nil
}
