// Package local is the machinery of local minimisation, shared by the solvers,
// the verifier and the profiles.
//
// A [Point] carries a position, a basis and a quadratic model. The basis lives
// in free coordinates, where open bounds lie at infinity, and is kept whitened:
// the curvature along each direction is about 1. For a log-likelihood a unit
// step is then one standard error, whatever the units and origins of the data,
// and every length and tolerance here is stated in such steps.
//
// A [Method] moves a point downhill.
package local

// The files:
//
//	point, workspace      a problem, a point, and their shared storage
//	basis, frame          the basis, and a curvature that is kept for another run
//	derive, noise         derivatives along it, and the function's own noise
//	model, spectrum       the quadratic model, and its principal axes
//	feasible, nearest     bounds and constraints; edge has the edges of the support
//	method                what a method is given, and the smooth ones
//	newton, step, refine  the trust-region iteration, its step, and a cheap finish on more rows
//	direct, lagrange      the default method, direct search, and the augmented Lagrangian
//	flat, gonum           an ordinary optimiser as a method
//	limits                the thresholds

import (
	"context"
	"math"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/metric"
	"gonum.org/v1/gonum/mat"
)

// A Problem is a function on a space. It and its points serve one goroutine.
type Problem struct {
	// Ctx stops every method when it ends. An Eval that fails, or runs out of
	// budget, cancels it.
	Ctx   context.Context
	Eval  calculus.Func
	Exact calculus.Order
	// Space fixes a parameter by giving it a domain of one value.
	Space *constraint.Space

	work            *workspace
	surveyed, noisy bool    // its noise has been measured, and is its own
	jumps           float64 // the least noise that it has anywhere
}

// eval calls the function, unless x lies outside the space.
func (pr *Problem) eval(dst *calculus.Jet, x []float64, basis *mat.Dense, order calculus.Order) {
	dst.Noise, dst.Overflow, dst.Excluded = 0, false, false
	if !pr.Space.Contains(x) {
		dst.F = math.Inf(1)
		return
	}
	pr.Eval(dst, x, basis, order)
}

// Value returns the function at x, or +Inf where x is impossible.
func (pr *Problem) Value(x []float64) float64 { return pr.value(x).F }

// Overflows reports whether x is impossible because the function overflows to -Inf there.
func (pr *Problem) Overflows(x []float64) bool { return pr.value(x).Overflow }

// Excludes reports whether x is impossible because the model says so, with no rounding to blame.
func (pr *Problem) Excludes(x []float64) bool { return pr.value(x).Excluded }

// value is Value with its noise, good until the next call.
func (pr *Problem) value(x []float64) *calculus.Jet {
	jet := &pr.workspace().value
	pr.eval(jet, x, nil, calculus.Value)
	return jet
}

func (pr *Problem) stopped() bool { return pr.Ctx.Err() != nil }

// State says how the last method or measurement left a point.
type State int

// The states.
const (
	// Unmeasured: the point has moved since its derivatives were taken.
	Unmeasured State = iota
	// Moving: a Newton step would still gain.
	Moving
	// Stationary: no Newton step would gain more than the tolerance.
	Stationary
	// Stalled: a step should gain, but none does.
	Stalled
	// Unresolved: the function has sharpened past what float64 can resolve, as it
	// does on the way to an infinite likelihood.
	Unresolved
)

// A Point is a position in a problem, with what is known of the function
// round it.
type Point struct {
	*Problem
	X          []float64
	F          float64
	State      State
	Iterations int
	// LowestConcaveF is the lowest F at which a descent has met downward
	// curvature since the point was made, or +Inf.
	LowestConcaveF float64

	free  []int         // the parameters that move
	basis metric.Metric // of their free coordinates
	unit  []float64     // each free coordinate's first scale
	wide  bool          // the basis comes from WhitenWidely

	noise, measuredNoise float64
	extrapolated         bool // differences are extrapolated
	stencils             int  // taken so far; their step alternates

	jet   *calculus.Jet // the objective's derivatives at X, in basis, up to known
	known calculus.Order
	last  lastHessian
	model *model
}

// A lastHessian is the Lagrangian's last Hessian, in the basis that made it diagonal.
type lastHessian struct {
	basis    metric.Metric // nil if there is none
	diagonal []float64
}

// NewPoint returns the point of pr at x. Its F is +Inf if x is impossible.
func NewPoint(pr *Problem, x []float64) *Point {
	p := &Point{Problem: pr, LowestConcaveF: math.Inf(1), free: pr.movable()}
	p.MoveTo(x)
	return p
}

// movable lists the parameters that are not fixed.
func (pr *Problem) movable() []int {
	free := make([]int, 0, len(pr.Space.Domains))
	for j, d := range pr.Space.Domains {
		lo, _ := d.Lower()
		if hi, _ := d.Upper(); lo < hi {
			free = append(free, j)
		}
	}
	return free
}

// MoveTo puts the point at x, keeping its basis.
func (p *Point) MoveTo(x []float64) { p.visit(slices.Clone(x), nil) }

// forget drops the derivatives and all that was made of them.
func (p *Point) forget() {
	p.jet, p.known, p.last, p.model, p.State = nil, calculus.Value, lastHessian{}, nil, Unmeasured
}

// Clone returns a copy that can be moved without moving p.
func (p *Point) Clone() *Point {
	q := *p // a method changes in place only what it has made itself
	return &q
}

// On returns the point at the same position in another problem on the same
// parameters, whose curvature is about ratio times that of p's.
func (p *Point) On(pr *Problem, ratio float64) *Point {
	q := p.Clone()
	q.forget()
	q.Problem = pr
	q.measuredNoise *= ratio
	// An exact gradient takes no differences of values, so it is enough that these were quiet.
	pr.surveyed = pr.surveyed || pr.Exact == calculus.Gradient && p.surveyed && !p.noisy
	if q.basis == nil {
		q.MoveTo(p.X)
		return q
	}
	if ratio != 1 {
		q.basis = p.basis.Scale(slices.Repeat([]float64{1 / math.Sqrt(ratio)}, len(p.free)))
	}
	q.visit(p.X, new(calculus.Jet))
	return q
}

// visit moves the point to x, which it keeps. Given a jet to keep too, it takes
// exact derivatives in the same pass as the value, if it can.
func (p *Point) visit(x []float64, jet *calculus.Jet) {
	p.X, p.jet, p.known, p.State = x, nil, calculus.Value, Unmeasured
	if jet == nil || !p.exact() {
		jet = p.value(x)
	} else {
		p.evalAlong(p.eval, jet, x, p.basis, calculus.Hessian)
		if jet.F < math.Inf(1) && p.bend(jet) {
			p.jet, p.known = jet, calculus.Hessian
		}
	}
	p.F, p.noise = jet.F, jet.Noise
}

// improve moves the point to x, unless that is higher.
func (p *Point) improve(x []float64) {
	if slices.Equal(x, p.X) {
		return
	}
	next := *p
	next.MoveTo(x)
	if next.F <= p.F+p.Noise() {
		*p = next
	}
}

// Free returns the indices of the parameters that move.
func (p *Point) Free() []int { return p.free }

// Possible reports whether the function is finite at the point.
func (p *Point) Possible() bool { return p.F < math.Inf(1) }

// Noise returns the uncertainty of F: its rounding error, as reported or as
// measured.
func (p *Point) Noise() float64 { return max(p.noise, p.measuredNoise, p.jumps) }

// Shifted returns X moved by t·du, where du has a free coordinate for every
// parameter.
func (p *Point) Shifted(du []float64, t float64) []float64 {
	x := slices.Clone(p.X)
	for j, d := range p.Space.Domains {
		x[j] = d.Step(x[j], t*du[j])
	}
	return x
}

// shift stores in dst the point x moved by z along basis, and returns it.
func (p *Point) shift(dst, x, z []float64, basis metric.Metric) []float64 {
	copy(dst, x)
	du := p.workspace().du[:len(z)]
	basis.Apply(du, z)
	for c, j := range p.free {
		dst[j] = p.Space.Domains[j].Step(x[j], du[c])
	}
	return dst
}

// between returns the step from x to y in the basis, good until the next call.
func (p *Point) between(x, y []float64) []float64 {
	w, k := p.workspace(), len(p.free)
	for c, j := range p.free {
		d := p.Space.Domains[j]
		w.du[c] = d.ToFree(y[j]) - d.ToFree(x[j])
	}
	p.basis.Solve(w.z[:k], w.du[:k])
	return w.z[:k]
}

// DistanceTo returns the length, in basis units, of the step to x.
func (p *Point) DistanceTo(x []float64) float64 {
	if len(p.free) == 0 {
		return 0
	}
	p.scale()
	return calculus.Length(p.between(p.X, x))
}

// spread returns scale·du with a free coordinate for every parameter.
func (p *Point) spread(scale float64, du []float64) []float64 {
	all := make([]float64, len(p.X))
	for c, j := range p.free {
		all[j] = scale * du[c]
	}
	return all
}
