package local

import (
	"math"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/metric"
	"gonum.org/v1/gonum/floats"
)

// Step returns the difference step, in basis units.
func (p *Point) Step() float64 { return max(calculus.StepFor(p.F, p.Noise()), p.leastStep()) }

// leastStep is the shortest difference step that the parameters' ulps allow.
func (p *Point) leastStep() float64 { return min(maxDifference, p.ulps(calculus.StepUlps)) }

// evalAlong evaluates f at x, with derivatives up to order along basis. A function
// takes the basis as columns in the declared parameters.
func (p *Point) evalAlong(f calculus.Func, dst *calculus.Jet, x []float64, basis metric.Metric, order calculus.Order) {
	if order == calculus.Value {
		f(dst, x, nil, order)
		return
	}
	declared := calculus.Resize(&p.workspace().declared, len(x), len(p.free))
	for c, j := range p.free {
		slope, _ := p.Space.Domains[j].Slope(x[j])
		basis.Row(declared.RawRowView(j), c)
		floats.Scale(slope, declared.RawRowView(j))
	}
	f(dst, x, declared, order)
}

// stencil returns a stencil for f round x along basis, good until the next call.
func (p *Point) stencil(f calculus.Func, exact calculus.Order, x []float64, basis metric.Metric, step float64) *calculus.Stencil {
	w := p.workspace()
	s := &w.stencil
	s.Exact, s.Step, s.Coarse, s.Forward = exact, step, false, false
	s.At = func(dst *calculus.Jet, z []float64, order calculus.Order) {
		if p.stopped() { // thousands of points may be left, each with a basis to build
			dst.Reset(len(z), order)
			return
		}
		p.evalAlong(f, dst, p.shift(w.x, x, z, basis), basis, order)
	}
	return s
}

// bend adds to an exact Hessian at X the curvature of the transforms, and
// reports whether the derivatives are finite.
func (p *Point) bend(jet *calculus.Jet) bool {
	w, k := p.workspace(), len(p.free)
	grad, row := w.du[:k], w.row[:k]
	p.basis.SolveT(grad, jet.Grad)
	for c, j := range p.free {
		if _, bend := p.Space.Domains[j].Slope(p.X[j]); bend != 0 {
			p.basis.Row(row, c)
			calculus.AddOuter(jet.Hess, bend*grad[c], row)
		}
	}
	return finite(jet, calculus.Hessian)
}

// finite reports whether a gradient, and at that order a Hessian, is finite.
func finite(jet *calculus.Jet, order calculus.Order) bool {
	return calculus.Finite(jet.Grad) && (order < calculus.Hessian || calculus.Finite(jet.Hess.RawSymmetric().Data))
}

// derive takes the objective's derivatives at X up to order, into a jet that the
// point keeps. Where exact ones overflow, or lose their digits to a stretched basis,
// it differences the order below, at about half the cost and with fewer digits if coarse.
func (p *Point) derive(jet *calculus.Jet, order calculus.Order, coarse bool) {
	if p.known < order && order == calculus.Hessian && p.exact() {
		p.visit(p.X, jet)
	}
	if p.known >= order {
		return
	}
	p.align(p.coordinates(p.onBound)) // differences must not cross a bound
	exact := calculus.Value
	if p.Exact >= calculus.Gradient {
		p.evalAlong(p.eval, jet, p.X, p.basis, calculus.Gradient)
		if jet.F < math.Inf(1) && calculus.Finite(jet.Grad) {
			exact = calculus.Gradient
		}
	}
	jet.F, jet.Noise = p.F, p.Noise()
	p.stencils++
	s, k := p.stencil(p.eval, exact, p.X, p.basis, p.Step()*(1+alternation*float64(p.stencils%2))), len(p.free)
	s.Coarse = coarse
	s.Forward = coarse && (p.costlyHessian() || p.byGradients()) && !p.noisy && !p.extrapolated
	s.Derive(jet, k, order)
	if p.extrapolated && order == calculus.Hessian {
		wide := calculus.Jet{F: jet.F, Noise: jet.Noise, Grad: slices.Clone(jet.Grad)}
		s.Step *= 2
		s.Derive(&wide, k, order)
		extrapolate(jet.Grad, wide.Grad)
		extrapolate(jet.Hess.RawSymmetric().Data, wide.Hess.RawSymmetric().Data)
	}
	if !finite(jet, order) {
		jet.Reset(k, order)
	}
	p.jet, p.known = jet, order
}

// extrapolate removes from near the error term in the square of the step,
// given the same differences at twice the step (Richardson).
func extrapolate(near, wide []float64) {
	for i, w := range wide {
		near[i] += (near[i] - w) / 3
	}
}

// deriveConstraint returns the derivatives of c at x along the basis.
func (p *Point) deriveConstraint(c constraint.Constraint, x []float64, order calculus.Order) *calculus.Jet {
	if c.Linear && c.Grad != nil && order == calculus.Gradient {
		f, _ := calculus.FromAxes(c.Func, c.Grad, nil)
		jet := new(calculus.Jet)
		p.evalAlong(f, jet, x, p.basis, order)
		if calculus.Finite(jet.Grad) && jet.F < math.Inf(1) {
			return jet
		}
	}
	// The objective's basis may be far longer than the constraint is straight.
	k, short := len(p.free), p.basis
	factors, row := slices.Repeat([]float64{1}, k), p.workspace().row[:k]
	for n := range k {
		p.basis.Row(row, n)
		straight := straightShare * p.size(x, n)
		for i, du := range row {
			factors[i] = min(factors[i], straight/math.Abs(du))
		}
	}
	if slices.Min(factors) < 1 {
		short = p.basis.Scale(factors)
	}
	f, exact := calculus.FromAxes(c.Func, c.Grad, nil)
	jet := new(calculus.Jet)
	p.evalAlong(f, jet, x, short, exact)
	jet.Noise = anyCurvature
	p.complete(jet, p.stencil(f, exact, x, short, max(calculus.LeastStep, p.leastStep())), order)
	for i := range factors {
		factors[i] = 1 / factors[i]
	}
	jet.Stretch(factors, order)
	return jet
}

// complete takes a jet that holds the centre of s up to order. At an impossible
// point the derivatives are zero.
func (p *Point) complete(jet *calculus.Jet, s *calculus.Stencil, order calculus.Order) {
	if math.IsInf(jet.F, 1) {
		jet.Reset(len(p.free), order)
		jet.F = math.Inf(1)
		return
	}
	if !calculus.Finite(jet.Grad) {
		s.Exact = calculus.Value
	}
	s.Derive(jet, len(p.free), order)
}

// size returns the magnitude of free coordinate c at x, which is never 0.
func (p *Point) size(x []float64, c int) float64 {
	if p.Space.Domains[p.free[c]].Transformed() {
		return 1
	}
	return math.Abs(x[p.free[c]]) + p.unit[c]
}

// deriveAt stores in jet the derivatives at x along basis, from the exact gradient
// if there is one. valued says that it already holds the function at x. A step
// of 0 stands for the usual one.
func (p *Point) deriveAt(jet *calculus.Jet, valued bool, x []float64, basis metric.Metric, order calculus.Order, step float64) {
	exact := min(p.Exact, calculus.Gradient)
	if !valued || exact == calculus.Gradient {
		p.evalAlong(p.eval, jet, x, basis, exact)
	}
	if step == 0 {
		step = max(p.Step(), calculus.StepFor(jet.F, jet.Noise))
	}
	p.complete(jet, p.stencil(p.eval, exact, x, basis, step), order)
}
