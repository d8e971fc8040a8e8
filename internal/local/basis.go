package local

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/metric"
	"gonum.org/v1/gonum/floats"
)

// scale gives the point a first, diagonal basis if it has none.
func (p *Point) scale() { p.scaleBy(p.Exact) }

// scaleBy is scale, trusting exact derivatives up to the given order.
func (p *Point) scaleBy(trusted calculus.Order) {
	if p.basis != nil || len(p.free) == 0 {
		return
	}
	k := len(p.free)
	earlier := p.unit
	p.unit = make([]float64, k)
	for c, j := range p.free {
		p.unit[c] = calculus.FirstLength
		if x := math.Abs(p.X[j]); x > 0 && !p.Space.Domains[j].Transformed() {
			p.unit[c] = calculus.FirstShare * x
			if earlier != nil { // a value may be near 0 by chance
				p.unit[c] = max(p.unit[c], calculus.FirstShare*earlier[c])
			}
		}
	}
	p.basis = metric.Diagonal(p.unit)
	if !p.Possible() {
		return
	}
	exact := new(calculus.Jet)
	if trusted == calculus.Hessian {
		p.evalAlong(p.eval, exact, p.X, p.basis, calculus.Hessian)
	}
	first, smooth := slices.Clone(p.unit), exact.Hess != nil && exact.F < math.Inf(1)
	for c, j := range p.free {
		limit := calculus.Furthest * p.unit[c]
		if p.Space.Domains[j].Transformed() {
			limit = maxLogStep
		}
		if exact.Hess != nil {
			h, g := math.Abs(exact.Hess.At(c, c)), math.Abs(exact.Grad[c])
			if t := p.unit[c] / math.Sqrt(h); t > 0 && t < limit && g*g < maxPromise*h*(1+math.Abs(p.F)) {
				p.unit[c] = t
				continue
			}
		}
		smooth = false
		line := func(t float64) float64 { return p.Value(p.moved(p.X, j, t)) }
		p.unit[c] = min(limit, calculus.Unit(line, p.F, p.unit[c], limit))
	}
	p.basis = metric.Diagonal(p.unit)
	if smooth && p.exact() { // the same derivatives serve the first step
		exact.Stretch(floats.DivTo(first, p.unit, first), calculus.Hessian)
		if p.bend(exact) {
			p.jet, p.known = exact, calculus.Hessian
		}
	}
}

// Rescale forgets the basis and all else learnt of the function, for a point
// that has been moved far.
func (p *Point) Rescale() {
	p.forget()
	p.basis, p.measuredNoise, p.extrapolated, p.wide = nil, 0, false, false
}

// moved returns x with du added to parameter j's free coordinate, good until the next call.
func (p *Point) moved(x []float64, j int, du float64) []float64 {
	y := p.workspace().x
	copy(y, x)
	y[j] = p.Space.Domains[j].Step(x[j], du)
	return y
}

// Sharpness returns the reciprocal of parameter j's standard error, in its
// free coordinate, with all others held. It is 0 for a fixed parameter.
func (p *Point) Sharpness(j int) float64 {
	p.scale()
	if c := slices.Index(p.free, j); c >= 0 {
		return p.basis.Sharpness(c)
	}
	return 0
}

// Stretch is the largest ratio of a direction's extent in one coordinate to
// that coordinate's own scale: about the root of the condition number.
func (p *Point) Stretch() float64 {
	if p.basis == nil {
		return 0
	}
	return p.basis.Stretch()
}

// exact reports whether the function gives Hessians that keep their digits in the basis.
func (p *Point) exact() bool { return p.Exact == calculus.Hessian && p.Stretch() < maxExactStretch }

// UlpStep returns the grain: the longest step, in basis units, that one ulp of a
// parameter makes. It also returns that parameter.
func (p *Point) UlpStep() (grain float64, param int) {
	if p.basis == nil {
		return 0, 0
	}
	for c, j := range p.free {
		slope, _ := p.Space.Domains[j].Slope(p.X[j])
		if g := calculus.Ulp(p.X[j]) / slope * p.basis.Sharpness(c); g > grain && !p.onBound(j) {
			grain, param = g, j
		}
	}
	return grain, param
}

// ulps returns the length, in basis units, that spans n ulps of every parameter.
func (p *Point) ulps(n float64) float64 {
	grain, _ := p.UlpStep()
	return n * grain
}

// extents returns how far a direction may reach in each free coordinate, good
// until the next call.
func (p *Point) extents() []float64 {
	limits := p.workspace().row[:len(p.free)]
	for c, j := range p.free {
		d := p.Space.Domains[j]
		lo, _ := d.Lower()
		hi, _ := d.Upper()
		limit := min(maxGrowth*(math.Abs(p.X[j])+p.unit[c]), maxLogExtent*(hi-lo))
		if d.Transformed() {
			limit = maxLogExtent
		}
		limits[c] = min(limit, maxStretch/p.basis.Sharpness(c))
	}
	return limits
}

// room returns the factor by which a step in free coordinates can be lengthened
// within limits.
func room(step, limits []float64) float64 {
	room := math.Inf(1)
	for c, limit := range limits {
		if du := math.Abs(step[c]); du*room > limit {
			room = limit / du
		}
	}
	return room
}

// whiten makes the axes the new basis, each multiplied by its length.
func (p *Point) whiten(axes metric.Axes, lengths []float64) {
	p.forget()
	p.basis = axes.Whiten(nil, lengths)
}

// align turns the basis so that direction i alone moves free coordinate coords[i].
func (p *Point) align(coords []int) {
	if len(coords) == 0 {
		return
	}
	p.known, p.model, p.basis = calculus.Value, nil, p.basis.Align(coords)
	if p.basis == nil {
		p.last, p.basis = lastHessian{}, metric.Diagonal(p.unit).Align(coords)
	}
}

// coordinates returns the free coordinates of the parameters that pass keep.
func (p *Point) coordinates(keep func(j int) bool) []int {
	var coords []int
	for c, j := range p.free {
		if keep(j) {
			coords = append(coords, c)
		}
	}
	return coords
}

// onBound reports whether parameter j is on a closed bound.
func (p *Point) onBound(j int) bool { return p.Space.Domains[j].OnBound(p.X[j]) }

// Hold returns the same point with the given parameters no longer moving.
func (p *Point) Hold(params ...int) *Point {
	q := p.Clone()
	q.scale()
	q.forget()
	held := q.coordinates(func(j int) bool { return slices.Contains(params, j) })
	if len(held) == 0 {
		return q
	}
	basis, unit := q.basis, q.unit
	q.free, q.unit, q.basis = nil, nil, nil
	for c, j := range p.free {
		if !slices.Contains(held, c) {
			q.free, q.unit = append(q.free, j), append(q.unit, unit[c])
		}
	}
	if len(q.free) > 0 {
		q.basis = basis.Hold(held)
	}
	q.scale() // in case rounding has left it no basis
	return q
}

// Released returns the same point with no parameter held.
func (p *Point) Released() *Point {
	if len(p.movable()) == len(p.free) {
		return p.Clone()
	}
	q := NewPoint(p.Problem, p.X)
	q.Iterations = p.Iterations
	return q
}

// Axes returns the basis, each direction with a free coordinate for every
// parameter.
func (p *Point) Axes() [][]float64 {
	k := len(p.free)
	axes, z, du := make([][]float64, k), make([]float64, k), make([]float64, k)
	for i := range axes {
		z[i] = 1
		p.basis.Apply(du, z)
		axes[i], z[i] = p.spread(1, du), 0
	}
	return axes
}
