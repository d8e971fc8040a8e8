package calculus

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Roundoff is the relative error of one rounded operation.
const Roundoff = Epsilon / 2

// The lengths of differences, and where the search for a scale starts and ends.
const (
	Epsilon     = 0x1p-52 // the spacing of float64 values at 1
	LeastStep   = 1e-3    // in scaled coordinates; truncation there is already 1e-6
	StepUlps    = 2e4     // a step spans as many values of a parameter, to keep four digits
	FirstShare  = 0.01    // of a parameter's size is the first guess at its scale
	FirstLength = 0.1     // is the guess for one that has no size
	Furthest    = 1e30    // times the guess is as far as a scale is sought

	mostForUlps   = 0.1  // is the longest step that Along takes for the sake of StepUlps
	hugeStep      = 300  // roots of a huge value's ulp keep five digits of a second difference
	leastTarget   = 1e-6 // of the value is a change well above its rounding
	moderateSlope = 1e3  // counts as much as a curvature of 1
	// Unit scales from a change between these multiples of its target.
	leastChange, mostChange = 1e-4, 30
	// It takes up to maxProbes, each within maxLeap of the last and bracketMargin inside the bracket.
	maxProbes, maxLeap, bracketMargin = 40, 1e4, 1.3
)

// Ulp returns the spacing of float64 values at x.
func Ulp(x float64) float64 {
	x = math.Abs(x)
	return math.Nextafter(x, math.Inf(1)) - x
}

// StepFor returns the difference step, in scaled coordinates, that balances
// truncation against the noise of a function whose value is f. The second term
// serves far from the minimum, where f is huge and all lengths grow with it.
func StepFor(f, noise float64) float64 {
	return max(LeastStep, min(1, 2*math.Sqrt(math.Sqrt(noise))), hugeStep*math.Sqrt(Epsilon*math.Abs(f)))
}

// Unit returns the length along a line, through a point where the value is f,
// at which the curvature is 1. Where the line is straight, it is a length at
// which the slope is moderate. The search starts at guess and goes no further
// than limit; if the line is level that far, Unit returns guess.
func Unit(line func(t float64) float64, f, guess, limit float64) float64 {
	target := max(1, leastTarget*math.Abs(f))
	short, long, t := 0.0, math.Inf(1), guess
	for range maxProbes {
		up, down := line(t)-f, line(-t)-f
		change := max(math.Abs(up+down), math.Abs(up-down)/moderateSlope)
		if math.IsInf(up, 1) || math.IsInf(down, 1) {
			change = math.Abs(min(up, down))
		}
		switch {
		case change > mostChange*target:
			long = t
		case change >= leastChange*target:
			return t / math.Sqrt(change)
		case t >= limit:
			return guess
		default:
			short = t
		}
		if long < 2*short {
			return short
		}
		t = min(limit, t*max(1/maxLeap, min(maxLeap, math.Sqrt(target/change))))
		if t <= bracketMargin*short || t >= long/bracketMargin {
			t = min(limit, math.Sqrt(short)*math.Sqrt(long))
		}
	}
	return t
}

// A Func stores in dst a function's value at x and, up to order, its
// derivatives along the columns of basis.
type Func func(dst *Jet, x []float64, basis *mat.Dense, order Order)

// Along evaluates f to any order along the columns of basis, or along the axes
// if basis is nil. Orders above exact are differenced, each column at the scale
// that its own curvature sets.
func Along(f Func, exact Order, dst *Jet, x []float64, basis *mat.Dense, order Order) {
	if order <= exact {
		f(dst, x, basis, order)
		return
	}
	if basis == nil {
		basis = Identity(len(x))
	}
	f(dst, x, nil, Value)
	if math.IsInf(dst.F, 1) {
		return
	}
	_, k := basis.Dims()
	scaled, units := mat.DenseCopyOf(basis), make([]float64, k)
	stencil := Straight(f, exact, x, scaled)
	var trial Jet
	for i := range units {
		guess, z := math.Inf(1), make([]float64, k)
		for j, v := range x {
			if b := math.Abs(basis.At(j, i)); b > 0 && v != 0 {
				guess = min(guess, FirstShare*math.Abs(v)/b)
			}
		}
		if math.IsInf(guess, 1) {
			guess = FirstLength
		}
		units[i] = Unit(func(t float64) float64 {
			z[i] = t
			stencil.At(&trial, z, Value)
			return trial.F
		}, dst.F, guess, Furthest*guess)
	}
	scaled.Apply(func(_, i int, v float64) float64 { return v * units[i] }, scaled)
	f(dst, x, scaled, exact)
	stencil.Step = StepFor(dst.F, dst.Noise)
	for j, v := range x {
		if reach := mat.Norm(scaled.RowView(j), math.Inf(1)); reach > 0 {
			stencil.Step = max(stencil.Step, min(mostForUlps, StepUlps*Ulp(v)/reach))
		}
	}
	stencil.Derive(dst, k, order)
	for i, u := range units {
		units[i] = 1 / u
	}
	dst.Stretch(units, order)
}

// Straight returns a stencil, with no step yet, for z ↦ f(x + basis·z).
func Straight(f Func, exact Order, x []float64, basis *mat.Dense) *Stencil {
	y := make([]float64, len(x))
	return &Stencil{Exact: exact, At: func(dst *Jet, z []float64, order Order) {
		DotRows(y, basis, z)
		floats.Add(y, x)
		f(dst, y, basis, order)
	}}
}

// FromAxes returns the Func made of a value and, where they are not nil, a
// gradient and a Hessian along the axes, with the highest order it reaches. It
// treats a value that is not finite as impossible. Derivatives need a basis.
func FromAxes(value func(x []float64) float64, grad func(dst, x []float64), hess func(dst *mat.SymDense, x []float64)) (Func, Order) {
	exact := Value
	if grad != nil {
		exact = Gradient
		if hess != nil {
			exact = Hessian
		}
	}
	var axes Jet
	var directions mat.Dense
	return func(dst *Jet, x []float64, basis *mat.Dense, order Order) {
		f := value(x)
		if f-f != 0 {
			dst.F = math.Inf(1)
			return
		}
		if order > Value {
			axes.Reset(len(x), order)
			grad(axes.Grad, x)
			if order == Hessian {
				hess(axes.Hess, x)
			}
			dst.Project(&axes, Transpose(&directions, basis), order)
		}
		dst.F, dst.Noise = f, Epsilon*math.Abs(f)
	}, exact
}

// Project stores in j the derivatives of another jet, up to order, along the rows
// of directions.
func (j *Jet) Project(src *Jet, directions *mat.Dense, order Order) {
	k, _ := directions.Dims()
	j.Reset(k, order)
	j.F, j.Noise = src.F, src.Noise
	if order >= Gradient {
		DotRows(j.Grad, directions, src.Grad)
	}
	if order == Hessian {
		Congruent(j.Hess, directions, src.Hess)
	}
}

// Scatter estimates the rounding error in five or more values of a smooth
// function at even steps, from their fourth differences (after Moré and Wild,
// "Estimating computational noise", 2011). It overwrites the values.
func Scatter(values []float64) float64 {
	for range 4 {
		for i := range values[1:] {
			values[i] = values[i+1] - values[i]
		}
		values = values[:len(values)-1]
	}
	// A fourth difference of independent errors has 70 times their variance.
	return 2 * floats.Norm(values, 2) / math.Sqrt(70*float64(len(values)))
}
