package local

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/calculus"
	"gonum.org/v1/gonum/floats"
)

// ErrInfeasible is wrapped by the error for constraints that cannot be met.
var ErrInfeasible = errors.New("found no point that meets the constraints")

// normalised returns f with a normal of unit length.
func (f face) normalised() face {
	f.norm = calculus.Length(f.normal)
	if f.norm > 0 {
		floats.Scale(1/f.norm, f.normal)
		f.slack /= f.norm
	}
	return f
}

// bounds returns the closed bounds as faces at x.
func (p *Point) bounds(x []float64) []face {
	var faces []face
	for c, j := range p.free {
		d := p.Space.Domains[j]
		add := func(bound, side float64) {
			normal := make([]float64, len(p.free))
			p.basis.Row(normal, c)
			floats.Scale(side, normal)
			faces = append(faces, face{normal: normal, slack: side * (d.ToFree(bound) - d.ToFree(x[j])), constraint: -1, param: j, bound: bound}.normalised())
		}
		if lo, closed := d.Lower(); closed {
			add(lo, -1)
		}
		if hi, closed := d.Upper(); closed {
			add(hi, 1)
		}
	}
	return faces
}

// faces linearises the closed bounds, and then the constraints, at x.
func (p *Point) faces(x []float64) []face {
	faces := p.bounds(x)
	for i, c := range p.Space.Constraints {
		jet := p.deriveConstraint(c, x, calculus.Gradient)
		faces = append(faces, face{normal: jet.Grad, slack: -jet.F, equality: c.Equality, constraint: i}.normalised())
	}
	return faces
}

// touching returns how near, in basis units, a constraint counts as met exactly.
func (p *Point) touching() float64 { return max(touch, p.ulps(noiseMargin)) }

// land returns x moved by step, exactly on each bound that has a weight and
// past none.
func (p *Point) land(x, step []float64, faces []face, weights []float64) []float64 {
	y := p.shift(make([]float64, len(x)), x, step, p.basis)
	for i, f := range faces {
		if f.constraint < 0 && (weights != nil && weights[i] != 0 || f.equality || f.slack-floats.Dot(f.normal, step) < clearOfNoise*rounding*(1+f.slack)) {
			y[f.param] = f.bound
		}
	}
	for _, j := range p.free {
		y[j] = p.Space.Domains[j].Clamp(y[j])
	}
	return y
}

// restore projects x onto the constraints by Gauss-Newton steps, keeping on
// the faces listed in keep, and reports whether it got there. Each step goes at
// most the given share of the way to a bound.
func (p *Point) restore(x []float64, keep []int, share float64, tries int) (y []float64, ok bool) {
	if len(p.Space.Constraints) == 0 {
		return x, true
	}
	previous, tolerance := math.Inf(1), p.touching()
	for try := 0; ; try++ {
		faces := p.faces(x)
		for _, i := range keep {
			faces[i].equality = true
		}
		distance := 0.0
		for i, f := range faces {
			if f.constraint < 0 {
				faces[i].slack *= share
			} else if f.equality || !(f.slack >= 0) {
				distance = max(distance, math.Abs(f.slack))
			}
		}
		ok = distance <= tolerance && !p.plainlyBreaks(x)
		if ok && (distance < rounding || distance > previous/2) || try == tries || !(distance < math.Inf(1)) {
			return x, ok
		}
		step, weights, solved := nearest(make([]float64, len(p.free)), faces)
		if !solved {
			return x, ok
		}
		if excess := p.logExcess(step); excess > 1 || share < 1 {
			floats.Scale(1/max(1, excess), step)
			clear(weights)
		}
		x, previous = p.land(x, step, faces, weights), distance
	}
}

// plainlyBreaks reports whether x breaks an inequality by more than the last digits of its
// parameters explain. A distance in basis units cannot tell: where the function is level,
// the basis is so long that any breach looks small. An equality is left to the distance, since
// a profile holds one right up to a ratio's pole, where its value means little.
func (p *Point) plainlyBreaks(x []float64) bool {
	const (
		negligible = 1e-6 // a breach that is left to the distance, since parameters at 0 have no digits to judge by
		lastDigits = 1e-9 // as a share of a parameter
	)
	for _, c := range p.Space.Constraints {
		if c.Equality {
			continue
		}
		value := c.Func(x)
		if value <= negligible {
			continue
		}
		y, explained := slices.Clone(x), 0.0
		for _, j := range p.free {
			y[j] *= 1 - lastDigits
			if !p.Space.Domains[j].Contains(y[j]) {
				y[j] = x[j] * (1 + lastDigits)
			}
			if p.Space.Contains(y) {
				explained += math.Abs(c.Func(y) - value)
			}
			y[j] = x[j]
		}
		if value > explained {
			return true
		}
	}
	return false
}

// logExcess returns how many times too far a step goes in a log coordinate.
func (p *Point) logExcess(step []float64) float64 {
	excess, du := 0.0, p.workspace().du[:len(step)]
	p.basis.Apply(du, step)
	for c, j := range p.free {
		if p.Space.Domains[j].Transformed() {
			excess = max(excess, math.Abs(du[c])/maxLogStep)
		}
	}
	return excess
}

// Restore moves the point to a near one that meets the constraints, which may
// be impossible. The error wraps [ErrInfeasible] and names the constraints.
func (p *Point) Restore() error {
	if len(p.Space.Constraints) == 0 {
		return nil
	}
	p.scale()
	x := p.feasible()
	if x == nil {
		return p.contradiction()
	}
	// The last few digits are not worth the derivatives that a move would lose.
	if !slices.Equal(x, p.X) && (p.known == calculus.Value || !(p.DistanceTo(x) < min(touch, p.ulps(noiseMargin)))) {
		p.MoveTo(x)
	}
	return nil
}

// feasible returns a near point that meets the constraints, or nil.
func (p *Point) feasible() []float64 {
	if len(p.free) == 0 {
		for _, c := range p.Space.Constraints {
			if v := c.Func(p.X); !(v <= touch) || c.Equality && v < -touch {
				return nil
			}
		}
		return p.X
	}
	// A constraint may be level at the point itself, as a sphere is at its centre.
	nudge := make([]float64, len(p.free))
	for c := range nudge {
		nudge[c] = oblique(c) / 2
	}
	for _, from := range [][]float64{p.X, p.land(p.X, nudge, nil, nil)} {
		for _, share := range []float64{insideShare, 1} {
			if x, ok := p.restore(from, nil, share, farTries); ok {
				return p.land(x, make([]float64, len(p.free)), p.bounds(x), nil)
			}
		}
	}
	return nil
}

// contradiction returns the error that names constraints which cannot be met
// together, leaving out each one without which the rest still cannot.
func (p *Point) contradiction() error {
	q, space, problem := p.Clone(), *p.Space, *p.Problem
	q.Problem, problem.Space = &problem, &space
	var names []string
	var needed []constraint.Constraint
	for i, c := range p.Space.Constraints {
		space.Constraints = slices.Concat(needed, p.Space.Constraints[i+1:])
		if len(p.Space.Constraints) <= maxSifted && q.feasible() == nil {
			continue
		}
		needed = append(needed, c)
		if c.Name != "" {
			names = append(names, fmt.Sprintf("%q", c.Name))
		} else {
			names = append(names, fmt.Sprint("number ", i+1))
		}
	}
	bounds := ""
	if slices.ContainsFunc(space.Domains, func(d constraint.Domain) bool { return d != constraint.Real }) {
		bounds = ", within the parameters' bounds"
	}
	return fmt.Errorf("%w: %s%s", ErrInfeasible, strings.Join(names, " and "), bounds)
}
