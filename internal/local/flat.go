package local

import (
	"context"
	"math"
	"slices"

	"github.com/mle/mle/internal/calculus"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A Flat is a problem with no bounds or constraints, as an ordinary optimiser
// wants it. Func is +Inf, never NaN, at an impossible point.
type Flat struct {
	Ctx   context.Context
	Start []float64
	Func  func(z []float64) float64
	Grad  func(dst, z []float64)
	Hess  func(dst *mat.SymDense, z []float64)
	// Iterate is to be called after each iteration, and says whether to go on.
	Iterate func(z []float64, f float64) bool
	// Noise is the rounding error of Func.
	Noise float64
	// Reach is about how far away the minimum is, up to 1.
	Reach float64
}

// A Minimizer returns the best point that it finds of a flat problem.
type Minimizer func(Flat) ([]float64, error)

// Wrap makes a method of a minimizer. It runs it in whitened free coordinates,
// keeps it within closed bounds by projection, and runs it again from its end
// point, rescaled, for as long as that gains. Constraints go to [Lagrange].
func Wrap(minimize Minimizer) Method {
	bounded := func(p *Point, goal Goal) error {
		for round := 0; round < maxRounds && !p.stopped(); round++ {
			var held []int
			if !goal.Unscaled && len(p.free) <= maxWhitened {
				if p.Measure(Goal{Decrement: goal.Decrement / 2}); p.State == Stationary && round > 0 || p.State == Unresolved {
					break
				}
			}
			if round > 0 {
				if held = p.pressed(); goal.Unscaled && len(held) == 0 {
					break
				}
			}
			before, watched := p.F, true
			inner := goal
			inner.Watch = func(x []float64, f float64) bool {
				watched = goal.Watch == nil || goal.Watch(x, f)
				return watched
			}
			from := p.Clone()
			if len(held) > 0 {
				from = p.Hold(held...)
			}
			x, iterations, err := from.flatten(minimize, inner, 0)
			if err != nil {
				return err
			}
			p.Iterations += iterations
			p.improve(x)
			if goal.Iterations -= iterations / (1 + len(p.free)); !watched || goal.Iterations <= 0 || round > 0 && !(before-p.F > p.Noise()) {
				break
			}
			if before-p.F > 100 {
				p.Rescale()
			}
		}
		p.State = Unmeasured
		return nil
	}
	return func(p *Point, goal Goal) error {
		if len(p.Space.Constraints) > 0 {
			return Lagrange(bounded)(p, goal)
		}
		return bounded(p, goal)
	}
}

// improve moves the point to x, unless that is higher.
func (p *Point) improve(x []float64) {
	if slices.Equal(x, p.X) {
		return
	}
	next := p.Clone()
	if next.MoveTo(x); next.F <= p.F+p.Noise() {
		*p = *next
	}
}

// pressed returns the parameters that are on a bound with the slope against it.
func (p *Point) pressed() []int {
	var held []int
	if len(p.coordinates(func(j int) bool { return p.Space.Domains[j].OnBound(p.X[j]) })) == 0 {
		return nil
	}
	p.scale()
	p.derive(calculus.Gradient, false)
	m := &model{faces: p.faces(p.X), grad: p.jet.Grad}
	p.weigh(m)
	for _, i := range m.binding {
		held = append(held, m.faces[i].param)
	}
	return held
}

// flatten runs minimize on the function along the basis, projected onto the
// closed bounds, and returns its end point. step is the difference step, or 0
// for the usual one. It changes the basis of p.
func (p *Point) flatten(minimize Minimizer, goal Goal, step float64) (x []float64, iterations int, err error) {
	k := len(p.free)
	if k == 0 {
		return p.X, 0, nil
	}
	reach := 1.0
	if p.model != nil && p.State == Moving && !p.Weak() {
		reach = min(1, 3*p.Distance())
	}
	if p.scale(); p.model != nil {
		p.whiten(&p.model.full, p.model.full.lengths(30, 10))
	}
	// Each closed bound gets an axis of its own, which projection then clamps.
	boxed := p.coordinates(func(j int) bool {
		_, lo := p.Space.Domains[j].Lower()
		_, hi := p.Space.Domains[j].Upper()
		return lo || hi
	})
	p.align(boxed)
	start, units := make([]float64, k), slices.Repeat([]float64{1}, k)
	axes := mat.DenseCopyOf(p.basis)
	if goal.Unscaled {
		axes = mat.NewDense(k, k, nil)
		for c, j := range p.free {
			start[c], units[c] = p.Space.Domains[j].ToFree(p.X[j]), 1/p.sharpness(c)
			axes.Set(c, c, units[c])
		}
	}
	lo, hi := p.box(axes, boxed)
	for i := range k { // methods tend to look forward first, so that is inward
		if hi[i] < -lo[i] && !goal.Unscaled {
			floats.Scale(-1, axes.RawRowView(i))
			lo[i], hi[i] = -hi[i], -lo[i]
		}
	}
	at := func(z []float64) (x []float64, clamped []bool) {
		x, clamped, dz := make([]float64, len(p.X)), make([]bool, k), make([]float64, k)
		for i := range dz {
			dz[i] = (z[i] - start[i]) / units[i]
			if clamped[i] = dz[i] < lo[i] || dz[i] > hi[i]; clamped[i] {
				dz[i] = max(lo[i], min(hi[i], dz[i]))
				dz[i] += math.Copysign(1e-12*math.Abs(dz[i]), z[i]-start[i]) // so that Clamp lands on it
			}
		}
		p.shift(x, p.X, dz, axes)
		for _, j := range p.free {
			x[j] = p.Space.Domains[j].Clamp(x[j])
		}
		return x, clamped
	}
	var last calculus.Jet // of the latest Func, which a Grad usually follows
	var lastZ []float64
	derive := func(z []float64, order calculus.Order) (*calculus.Jet, []float64) {
		x, clamped := at(z)
		value := &last
		if !slices.Equal(z, lastZ) {
			value = nil
		}
		jet := p.deriveAt(x, value, axes, order, step)
		factors := make([]float64, k)
		for i := range factors {
			factors[i] = indicator(!clamped[i]) / units[i]
		}
		return jet, factors
	}
	ctx, cancel := context.WithCancel(p.Ctx)
	defer cancel()
	limit := min(goal.Iterations, roundIterations) * (k + 1)
	if goal.Unscaled {
		limit = goal.Iterations * (k + 1)
	}
	z, err := minimize(Flat{
		Ctx: ctx, Start: slices.Clone(start), Noise: p.Noise(), Reach: reach,
		Func: func(z []float64) float64 {
			x, _ := at(z)
			p.eval(&last, x, nil, calculus.Value)
			lastZ = append(lastZ[:0], z...)
			return last.F
		},
		Grad: func(dst, z []float64) {
			jet, factors := derive(z, calculus.Gradient)
			floats.MulTo(dst, jet.Grad, factors)
		},
		Hess: func(dst *mat.SymDense, z []float64) {
			jet, factors := derive(z, calculus.Hessian)
			for i := range k {
				for j := range i + 1 {
					dst.SetSym(i, j, jet.Hess.At(i, j)*factors[i]*factors[j])
				}
			}
		},
		Iterate: func(z []float64, f float64) bool {
			iterations++
			if x, _ := at(z); goal.Watch != nil && !goal.Watch(x, f) {
				return false
			}
			return iterations < limit && ctx.Err() == nil
		},
	})
	if err != nil || len(z) != k {
		return p.X, iterations, err
	}
	x, _ = at(z)
	return x, iterations, nil
}

// box returns how far each of the axes can go before it meets a closed bound
// of one of the boxed coordinates, which it alone moves.
func (p *Point) box(axes *mat.Dense, boxed []int) (lo, hi []float64) {
	k := len(p.free)
	lo, hi = slices.Repeat([]float64{math.Inf(-1)}, k), slices.Repeat([]float64{math.Inf(1)}, k)
	for _, c := range boxed {
		d, x := p.Space.Domains[p.free[c]], p.X[p.free[c]]
		a, _ := d.Lower()
		b, _ := d.Upper()
		for i := range k {
			if v := axes.At(i, c); v != 0 {
				a, b := (d.ToFree(a)-d.ToFree(x))/v, (d.ToFree(b)-d.ToFree(x))/v
				lo[i], hi[i] = min(a, b), max(a, b)
			}
		}
	}
	return lo, hi
}
