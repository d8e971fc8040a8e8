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

import (
	"context"
	"math"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/calculus"
	"gonum.org/v1/gonum/mat"
)

// A Problem is a function on a space.
type Problem struct {
	// Ctx stops every method when it ends. An Eval that fails, or runs out of
	// budget, cancels it.
	Ctx   context.Context
	Eval  calculus.Func
	Exact calculus.Order
	// Space fixes a parameter by giving it a domain of one value.
	Space *constraint.Space
}

// eval calls the function, unless x lies outside the space.
func (pr *Problem) eval(dst *calculus.Jet, x []float64, basis *mat.Dense, order calculus.Order) {
	if !pr.Space.Contains(x) {
		dst.F = math.Inf(1)
		return
	}
	pr.Eval(dst, x, basis, order)
}

// Value returns the function at x, or +Inf where x is impossible.
func (pr *Problem) Value(x []float64) float64 {
	var j calculus.Jet
	pr.eval(&j, x, nil, calculus.Value)
	return j.F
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
	// Concave is the lowest F at which a descent has met downward curvature
	// since the point was made, or +Inf.
	Concave float64

	free  []int      // the parameters that move
	basis *mat.Dense // row i is direction i, in the free coordinates of free
	dual  *mat.Dense // the inverse of basis
	unit  []float64  // each free coordinate's first scale

	wide bool // the basis comes from Widen

	noise, measuredNoise float64
	careful              bool // differences are extrapolated
	stencils             int  // taken so far; their step alternates

	jet   calculus.Jet // the objective's derivatives at X, in basis
	known calculus.Order
	prior *mat.SymDense // the Lagrangian's Hessian as last measured, in basis
	model *model
}

// NewPoint returns the point of pr at x. Its F is +Inf if x is impossible.
func NewPoint(pr *Problem, x []float64) *Point {
	p := &Point{Problem: pr, Concave: math.Inf(1)}
	for j, d := range pr.Space.Domains {
		lo, _ := d.Lower()
		if hi, _ := d.Upper(); lo < hi {
			p.free = append(p.free, j)
		}
	}
	p.MoveTo(x)
	return p
}

// MoveTo puts the point at x, keeping its basis.
func (p *Point) MoveTo(x []float64) {
	var j calculus.Jet
	p.eval(&j, x, nil, calculus.Value)
	p.place(slices.Clone(x), &j, calculus.Value)
}

// place takes ownership of x and of j, which holds derivatives up to order.
func (p *Point) place(x []float64, j *calculus.Jet, order calculus.Order) {
	p.X, p.F, p.noise = x, j.F, j.Noise
	p.jet, p.known, p.State = *j, order, Unmeasured
}

// Clone returns a copy that can be moved without moving p.
func (p *Point) Clone() *Point {
	q := *p // slices and matrices are replaced, never changed in place
	return &q
}

// On returns the point at the same position in another problem on the same
// parameters, whose curvature is about ratio times that of p's.
func (p *Point) On(pr *Problem, ratio float64) *Point {
	q := p.Clone()
	q.Problem, q.model, q.prior = pr, nil, nil
	q.measuredNoise *= ratio
	q.known = calculus.Value
	if q.basis == nil {
		q.MoveTo(p.X)
		return q
	}
	var basis, dual mat.Dense
	basis.Scale(1/math.Sqrt(ratio), p.basis)
	dual.Scale(math.Sqrt(ratio), p.dual)
	q.basis, q.dual = &basis, &dual
	q.visit(p.X, true)
	return q
}

// visit moves the point to x. If eager, it takes exact derivatives in the same
// pass as the value.
func (p *Point) visit(x []float64, eager bool) {
	order, basis := calculus.Value, (*mat.Dense)(nil)
	if eager && p.Exact == calculus.Hessian && p.Stretch() < maxExactStretch {
		order, basis = calculus.Hessian, p.declared(x, p.basis)
	}
	var j calculus.Jet
	p.eval(&j, x, basis, order)
	if order == calculus.Hessian && (math.IsInf(j.F, 1) || !p.bend(&j, x)) {
		order = calculus.Value
	}
	p.place(x, &j, order)
}

// Free returns the indices of the parameters that move.
func (p *Point) Free() []int { return p.free }

// Possible reports whether the function is finite at the point.
func (p *Point) Possible() bool { return p.F < math.Inf(1) }

// Noise returns the uncertainty of F: its rounding error, as reported or as
// measured.
func (p *Point) Noise() float64 { return max(p.noise, p.measuredNoise) }

// Shifted returns X moved by t·du, where du has a free coordinate for every
// parameter.
func (p *Point) Shifted(du []float64, t float64) []float64 {
	x := slices.Clone(p.X)
	for j, d := range p.Space.Domains {
		x[j] = d.Step(x[j], t*du[j])
	}
	return x
}

// shift stores in dst the point x moved by z along the rows of directions.
func (p *Point) shift(dst, x, z []float64, directions *mat.Dense) {
	copy(dst, x)
	raw := directions.RawMatrix()
	for c, j := range p.free {
		du := 0.0
		for i, v := range z {
			du += v * raw.Data[i*raw.Stride+c]
		}
		dst[j] = p.Space.Domains[j].Step(x[j], du)
	}
}

// declared returns the rows of directions as columns in the declared
// parameters at x, which is how a Problem takes a basis.
func (p *Point) declared(x []float64, directions *mat.Dense) *mat.Dense {
	k, _ := directions.Dims()
	b := mat.NewDense(len(x), k, nil)
	for c, j := range p.free {
		slope, _ := p.Space.Domains[j].Slope(x[j])
		row := b.RawRowView(j)
		for i := range row {
			row[i] = slope * directions.At(i, c)
		}
	}
	return b
}

// spread returns a direction in basis coordinates as a free coordinate for
// every parameter.
func (p *Point) spread(z []float64) []float64 {
	du := make([]float64, len(p.X))
	for i, v := range z {
		for c, b := range p.basis.RawRowView(i) {
			du[p.free[c]] += v * b
		}
	}
	return du
}
