package local

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/calculus"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"
)

const (
	lbfgsPairs    = 15        // of steps and gradients; more cost time and save few steps
	armijo, wolfe = 1e-4, 0.9 // the usual conditions on a step's gain and slope
	// A line search gives up after maxBacktracks, and settles for its best step
	// after maxTrials or once the bracket is narrowBracket of it.
	maxBacktracks, maxTrials, narrowBracket = 40, 50, 1e-3
	maxIdle                                 = 2 // steps in a row may gain no more than noise
	// gonum's methods may go patience iterations, and as many again for each two
	// parameters, or idleEvaluations for each parameter, without a gain.
	patience, idleEvaluations = 30, 1000
	finiteCeiling             = 1e6 // times the start's value stands for +Inf, from which some line searches never return
)

// BFGS is gonum's BFGS.
func BFGS(f Flat) ([]float64, error) { return lineSearch(f, &optimize.BFGS{}), nil }

// LBFGS is gonum's limited-memory BFGS.
func LBFGS(f Flat) ([]float64, error) { return lineSearch(f, &optimize.LBFGS{Store: lbfgsPairs}), nil }

// lineSearch drives one of gonum's direction rules on the caller's goroutine,
// until steps stop gaining. gonum's own stop flags and errors say nothing of
// whether a minimum was reached, so they only end the run.
func lineSearch(f Flat, rule optimize.NextDirectioner) []float64 {
	loc := &optimize.Location{X: slices.Clone(f.Start), Gradient: make([]float64, len(f.Start))}
	loc.F = f.Func(loc.X)
	f.Grad(loc.Gradient, loc.X)
	best, lowest, idle := f.Start, loc.F, 0
	if !(calculus.Length(loc.Gradient) > 0) {
		return best
	}
	method := optimize.LinesearchMethod{NextDirectioner: rule, Linesearcher: &weakWolfe{noise: f.Noise}}
	op, err := method.Init(loc)
	for ; err == nil && f.Ctx.Err() == nil && calculus.Finite(loc.X); op, err = method.Iterate(loc) {
		if op&optimize.FuncEvaluation != 0 {
			loc.F = f.Func(loc.X)
		}
		if op&optimize.GradEvaluation != 0 {
			f.Grad(loc.Gradient, loc.X)
		}
		if op != optimize.MajorIteration {
			continue
		}
		idle++
		if lowest-loc.F > f.Noise {
			idle = 0
		}
		best, lowest = slices.Clone(loc.X), loc.F
		if !f.Iterate(best, lowest) || idle > maxIdle || !(calculus.Length(loc.Gradient) > 0) {
			break
		}
	}
	return best
}

// weakWolfe is the bracketing line search of Lewis and Overton (2013). Unlike
// gonum's it ends at a kink or an impossible point, which lets BFGS follow them.
type weakWolfe struct {
	noise          float64
	f0, g0         float64
	lo, hi, step   float64
	trials         int
	wantsGradient  bool
	acceptsAnyStep bool
}

func (w *weakWolfe) Init(f, g, step float64) optimize.Operation {
	*w = weakWolfe{noise: w.noise, f0: f, g0: g, hi: math.Inf(1), step: step}
	return optimize.FuncEvaluation
}

func (w *weakWolfe) Iterate(f, g float64) (optimize.Operation, float64, error) {
	switch {
	case w.acceptsAnyStep, w.wantsGradient && g >= wolfe*w.g0:
		return optimize.MajorIteration, w.step, nil
	case w.wantsGradient:
		w.lo, w.wantsGradient = w.step, false
	case f <= w.f0+armijo*w.step*w.g0+w.noise:
		w.wantsGradient = true
		return optimize.GradEvaluation, w.step, nil
	default:
		w.hi = w.step
	}
	w.trials++
	switch {
	case w.lo == 0 && (w.trials > maxBacktracks || -w.hi*w.g0 < w.noise):
		return optimize.NoOperation, w.step, optimize.ErrLinesearcherFailure
	case w.lo > 0 && (w.trials > maxTrials || w.hi-w.lo < narrowBracket*w.lo):
		w.step, w.acceptsAnyStep = w.lo, true
	case w.lo == 0:
		w.step /= float64(1 + w.trials)
	default:
		w.step = min(3*w.lo, (w.lo+w.hi)/2)
	}
	return optimize.FuncEvaluation, w.step, nil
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
