// Package metric holds curvature as an operator, so that local minimisation
// need not know how it is stored.
//
// A [Metric] is a basis in which the curvature is about 1. A [Curvature] is a
// Hessian measured in that basis. Its [Axes] tell the weak directions from the
// strong, and give the next metric. The only form so far is dense.
//
// A step is called z in the basis and du in the coordinates. Values never change
// unless passed as reuse, which gives their storage away; reuse may be nil.
package metric

import (
	"github.com/mle/mle/internal/calculus"
	"gonum.org/v1/gonum/mat"
)

// A Metric is an invertible matrix B with a direction in each column. BBᵀ
// estimates the inverse of the Hessian.
type Metric interface {
	Apply(du, z []float64)        // du = Bz
	Solve(z, du []float64)        // z = B⁻¹du
	ApplyT(slope, grad []float64) // slope = Bᵀgrad
	SolveT(grad, slope []float64) // grad = B⁻ᵀslope
	// Row stores row c of B, whose length is coordinate c's marginal scale.
	Row(dst []float64, c int)
	// Sharpness is the reciprocal of coordinate c's scale with the others held.
	Sharpness(c int) float64
	// Stretch is the largest move of one coordinate along one direction, times its
	// sharpness: about the root of the condition number.
	Stretch() float64
	// Scale multiplies each direction by its factor.
	Scale(factors []float64) Metric
	// Align turns the basis so that direction i alone moves coords[i]. Those
	// directions are conjugate to the rest. It is nil if rounding forbids that.
	Align(coords []int) Metric
	// Hold returns the metric of the other coordinates, in order, or nil likewise.
	Hold(coords []int) Metric
	// Rotate returns the orthonormal rows as axes, with no curvature.
	Rotate(rows *mat.Dense) Axes
}

// A Curvature is a symmetric matrix H, in the basis of some metric.
type Curvature interface {
	Along(z []float64) float64      // zᵀHz
	Plus(h *mat.SymDense) Curvature // H + h, which may take the storage of h
	// Decompose returns the axes on the span of the orthonormal rows of tangent,
	// or on the whole space if that is nil.
	Decompose(reuse Axes, m Metric, tangent *mat.Dense) Axes
}

// Axes are steps z of unit length, conjugate under a curvature. Unless that is
// plainly positive definite they are its eigenvectors, the weakest first.
type Axes interface {
	Curvatures() []float64        // along each axis
	Combine(z, weights []float64) // z = Σ weights[i]·axis i
	Project(weights, z []float64) // weights[i] = axis i·z
	Step(i int) []float64         // axis i as du, good until the next call
	// Drift returns the largest relative change from a curvature that was diagonal
	// in the basis of earlier, over the axes whose curvature is above their floor.
	Drift(earlier Metric, diagonal, floors []float64) float64
	// Restate stores in dst the derivatives src along the axes.
	Restate(dst, src *calculus.Jet, order calculus.Order)
	// Whiten returns the metric whose directions are the axes times their lengths.
	// The axes must span the whole space.
	Whiten(reuse Metric, lengths []float64) Metric
}
