package local

import (
	"context"
	"math"
	"slices"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/metric"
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
	return func(p *Point, goal Goal) error {
		if len(p.Space.Constraints) > 0 {
			return Lagrange(Wrap(minimize))(p, goal)
		}
		err := p.restart(minimize, goal)
		p.State = Unmeasured
		return err
	}
}

// restart runs minimize in rounds, each from the end of the last.
func (p *Point) restart(minimize Minimizer, goal Goal) error {
	watch, watched := goal.Watch, true
	goal.Watch = func(x []float64, f float64) bool {
		watched = watch == nil || watch(x, f)
		return watched
	}
	for round := 0; round < maxRounds && !p.stopped(); round++ {
		from := p.nextStart(goal, round)
		if from == nil {
			break
		}
		before := p.F
		x, iterations, err := from.flatten(minimize, goal, 0)
		if err != nil {
			return err
		}
		p.Iterations += iterations
		p.improve(x)
		goal.Iterations -= iterations / (1 + len(p.free))
		if !watched || goal.Iterations <= 0 || round > 0 && !(before-p.F > p.Noise()) {
			break
		}
		if before-p.F > farGain {
			p.Rescale()
		}
	}
	return nil
}

// nextStart returns the point that a round starts from, or nil if none is needed.
func (p *Point) nextStart(goal Goal, round int) *Point {
	if !goal.Unscaled && len(p.free) <= maxWhitened {
		p.Measure(Goal{Decrement: goal.Decrement / 2})
		if p.State == Stationary && round > 0 || p.State == Unresolved {
			return nil
		}
	}
	if round > 0 && slices.ContainsFunc(p.free, p.onBound) {
		if held := p.bindingBounds(); len(held) > 0 {
			return p.Hold(held...)
		}
	}
	if round > 0 && goal.Unscaled {
		return nil
	}
	return p.Clone()
}

// bindingBounds returns the parameters that are on a bound with the slope against it.
func (p *Point) bindingBounds() (held []int) {
	p.scale()
	p.derive(new(calculus.Jet), calculus.Gradient, false)
	m := &model{faces: p.faces(p.X), grad: p.jet.Grad}
	p.findMultipliers(m)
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
		reach = min(1, reachMargin*p.Distance())
	}
	c := p.newChart(goal.Unscaled, step)
	ctx, cancel := context.WithCancel(p.Ctx)
	defer cancel()
	if !goal.Unscaled {
		goal.Iterations = min(goal.Iterations, roundIterations)
	}
	z, err := minimize(Flat{
		Ctx: ctx, Start: slices.Clone(c.start), Noise: p.Noise(), Reach: reach, Func: c.value,
		Grad: func(dst, z []float64) { copy(dst, c.derive(z, calculus.Gradient).Grad) },
		Hess: func(dst *mat.SymDense, z []float64) { dst.CopySym(c.derive(z, calculus.Hessian).Hess) },
		Iterate: func(z []float64, f float64) bool {
			iterations++
			watched := goal.Watch == nil || goal.Watch(slices.Clone(c.at(z)), f)
			return watched && iterations < goal.Iterations*(k+1) && ctx.Err() == nil
		},
	})
	if err != nil || len(z) != k {
		return p.X, iterations, err
	}
	return c.at(z), iterations, nil
}

// A chart gives a minimizer coordinates z round a point: it is at start, and a
// change of units[i] in z[i] moves it along direction i of axes.
type chart struct {
	*Point
	axes         metric.Metric
	start, units []float64
	lo, hi       []float64 // how far each direction can go before it meets a closed bound
	step         float64

	x, dz, factors []float64 // of the latest z: the point, the step to it, and ∂dz/∂z
	jet            calculus.Jet
	valued         []float64 // the z whose value is in jet, since a gradient usually follows
}

// newChart whitens the basis, and gives each closed bound a direction of its own
// for projection to clamp.
func (p *Point) newChart(unscaled bool, step float64) *chart {
	p.scale()
	if m := p.model; m != nil {
		p.whiten(m.full.axes, p.lengths(&m.full, differencedGrowth, steepSlope))
	}
	boxed := p.coordinates(func(j int) bool {
		_, lo := p.Space.Domains[j].Lower()
		_, hi := p.Space.Domains[j].Upper()
		return lo || hi
	})
	p.align(boxed)
	filled := func(v float64) []float64 { return slices.Repeat([]float64{v}, len(p.free)) }
	c := &chart{Point: p, axes: p.basis, start: filled(0), units: filled(1), lo: filled(math.Inf(-1)), hi: filled(math.Inf(1)),
		step: step, x: make([]float64, len(p.X)), dz: filled(0), factors: filled(1)}
	if unscaled {
		for n, j := range p.free {
			c.start[n], c.units[n] = p.Space.Domains[j].ToFree(p.X[j]), 1/p.basis.Sharpness(n)
		}
		c.axes = metric.Diagonal(c.units)
	}
	row, signs := filled(0), filled(1)
	for _, n := range boxed {
		c.axes.Row(row, n)
		i := max(0, slices.IndexFunc(row, func(v float64) bool { return v != 0 }))
		d, x := p.Space.Domains[p.free[n]], p.X[p.free[n]]
		a, _ := d.Lower()
		b, _ := d.Upper()
		a, b = (d.ToFree(a)-d.ToFree(x))/row[i], (d.ToFree(b)-d.ToFree(x))/row[i]
		if max(a, b) < -min(a, b) && !unscaled { // methods tend to look forward first, so that is inward
			a, b, signs[i] = -a, -b, -1
		}
		c.lo[i], c.hi[i] = min(a, b), max(a, b)
	}
	c.axes = c.axes.Scale(signs)
	return c
}

// at returns the point that z stands for, good until the next call.
func (c *chart) at(z []float64) []float64 {
	const past = 1e-12 // of the way to a bound takes a step beyond it, so that Clamp lands on it
	for i := range z {
		dz := (z[i] - c.start[i]) / c.units[i]
		c.dz[i], c.factors[i] = dz, 1/c.units[i]
		if dz < c.lo[i] || dz > c.hi[i] {
			limit := max(c.lo[i], min(c.hi[i], dz))
			c.dz[i], c.factors[i] = limit+math.Copysign(past*limit, dz), 0
		}
	}
	c.shift(c.x, c.X, c.dz, c.axes)
	for _, j := range c.free {
		c.x[j] = c.Space.Domains[j].Clamp(c.x[j])
	}
	return c.x
}

func (c *chart) value(z []float64) float64 {
	c.eval(&c.jet, c.at(z), nil, calculus.Value)
	c.valued = append(c.valued[:0], z...)
	return c.jet.F
}

func (c *chart) derive(z []float64, order calculus.Order) *calculus.Jet {
	c.deriveAt(&c.jet, slices.Equal(z, c.valued), c.at(z), c.axes, order, c.step)
	c.valued = append(c.valued[:0], z...)
	c.jet.Stretch(c.factors, order)
	return &c.jet
}
