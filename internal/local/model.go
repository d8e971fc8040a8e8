package local

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/metric"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A model is the quadratic approximation of the Lagrangian at a point, reduced
// to the tangent space of the faces that hold the point back.
type model struct {
	faces   []face
	weights []float64 // each face's multiplier, for its unit normal
	active  []int     // the faces that the point is on
	binding []int     // those of them that are equalities or push back

	grad []float64        // of the Lagrangian
	hess metric.Curvature // of the Lagrangian
	full spectrum         // of hess
	spectrum
	decrement float64 // gᵀH⁻¹g on the tangent space
	drift     float64
}

// reduce builds m, whose storage it reuses, from the objective's derivatives. A
// guess stands in for the Hessian unless it is nil.
func (p *Point) reduce(m *model, guess metric.Curvature) *model {
	k := len(p.free)
	*m = model{full: m.full, faces: p.faces(p.X), grad: p.jet.Grad, hess: guess, drift: math.Inf(1)}
	if guess == nil {
		m.hess = metric.Dense{SymDense: p.jet.Hess}
	}
	if len(m.faces) > 0 {
		p.findMultipliers(m)
	}
	p.decompose(&m.full, m, nil)
	for _, i := range m.binding {
		if m.faces[i].constraint >= 0 {
			cosines := p.workspace().row[:k]
			m.full.axes.Project(cosines, m.faces[i].normal)
			for a, cosine := range cosines {
				m.full.across[a] = min(1, m.full.across[a]+cosine*cosine)
			}
		}
	}
	m.spectrum = p.restrict(m, m.binding)
	for i, g := range m.slope {
		m.decrement += g * g / max(math.Abs(m.curvature[i]), m.floor[i])
	}
	if p.last.basis != nil && m.decrement < 1 {
		m.drift = 0
		if m.axes != nil {
			m.drift = m.axes.Drift(p.last.basis, p.last.diagonal, m.floor)
		}
	}
	return m
}

// restrict returns the spectrum of the model along the given faces.
func (p *Point) restrict(m *model, faces []int) (s spectrum) {
	if len(faces) == 0 {
		return m.full
	}
	switch span := independent(m.faces, faces); {
	case len(span.faces) == 0:
		return m.full
	case len(span.faces) < len(p.free):
		p.decompose(&s, m, span.tangent(len(p.free)))
	}
	return s
}

func (m *model) binds(face int) bool { return slices.Contains(m.binding, face) }

// findMultipliers finds the active faces and their multipliers, and makes the model that
// of the Lagrangian.
func (p *Point) findMultipliers(m *model) {
	m.weights = make([]float64, len(m.faces))
	var cone []face
	touching := p.touching()
	for i, f := range m.faces {
		if f.equality || f.slack <= 0 || f.constraint >= 0 && f.slack <= touching {
			f.slack = 0
			m.active, cone = append(m.active, i), append(cone, f)
		}
	}
	downhill := floats.ScaleTo(p.workspace().z[:len(m.grad)], -1, m.grad)
	grad, weights, _ := nearest(downhill, cone)
	floats.Scale(-1, grad)
	m.grad = grad
	least := leastPush
	if p.Exact < calculus.Gradient {
		least = differencedPush
	}
	for n, i := range m.active {
		f, w := m.faces[i], weights[n]
		m.weights[i] = w
		if f.equality || w > least {
			m.binding = append(m.binding, i)
		}
		if f.constraint >= 0 && w != 0 && !p.Space.Constraints[f.constraint].Linear {
			curved := p.deriveConstraint(p.Space.Constraints[f.constraint], p.X, calculus.Hessian).Hess
			curved.ScaleSym(w/f.norm, curved)
			m.hess = m.hess.Plus(curved)
		}
	}
}

// A Direction is a principal axis of the Lagrangian on the tangent space.
type Direction struct {
	// Step is one standard error along it, or the longest step that can be
	// measured if it is Flat. It has a free coordinate for every parameter.
	Step []float64
	// Slope is the change in the function over Step, to first order.
	Slope float64
	// Flat reports that the curvature is not measurably positive.
	Flat bool

	z []float64
}

// Directions returns the principal axes at a measured point.
func (p *Point) Directions() []Direction {
	m := p.model
	if m == nil {
		return nil
	}
	directions := make([]Direction, len(m.curvature))
	weights := make([]float64, len(m.curvature))
	k := len(p.free)
	all := make([]float64, k*len(directions))
	for i, c := range m.curvature {
		length := 1 / math.Sqrt(max(math.Abs(c), m.floor[i]))
		z := all[i*k:][:k:k]
		weights[i] = length
		m.axes.Combine(z, weights)
		weights[i] = 0
		directions[i] = Direction{Step: p.spread(length, m.axes.Step(i)), Slope: m.slope[i] * length, Flat: c <= m.floor[i], z: z}
	}
	return directions
}

// Together returns the sum of several directions.
func Together(directions []Direction) Direction {
	if len(directions) == 1 {
		return directions[0]
	}
	sum := Direction{Step: make([]float64, len(directions[0].Step)), z: make([]float64, len(directions[0].z))}
	for _, d := range directions {
		floats.Add(sum.Step, d.Step)
		floats.Add(sum.z, d.z)
		sum.Slope, sum.Flat = sum.Slope+d.Slope, sum.Flat || d.Flat
	}
	return sum
}

// Rise returns the change in the function over t steps of d, following the
// binding constraints. It is NaN where a bound or a constraint is in the way.
func (p *Point) Rise(d Direction, t float64) float64 {
	z := floats.ScaleTo(p.workspace().step[:len(d.z)], t, d.z)
	m := p.model
	for i, f := range m.faces {
		if floats.Dot(f.normal, z) > f.slack+touch*math.Abs(t) && !m.binds(i) {
			return math.NaN()
		}
	}
	x, _ := p.trial(z)
	if x == nil {
		return math.NaN()
	}
	return p.Value(x) - p.F
}

// Modelled returns how much higher than the point its curvature makes the function at x.
func (p *Point) Modelled(x []float64) float64 {
	if p.model == nil || len(p.model.active) > 0 || p.Exact == calculus.Hessian {
		d := p.DistanceTo(x)
		return d * d / 2
	}
	// Quasi-Newton steps leave a basis that is only roughly whitened.
	return p.model.hess.Along(p.between(p.X, x)) / 2
}

// Distance returns how far a measured point is from the minimum of its model,
// in standard errors.
func (p *Point) Distance() float64 {
	if p.model == nil {
		return 0
	}
	return math.Sqrt(p.model.decrement)
}

// Drift returns the largest relative difference between the last two Hessians, less
// what the function's own noise explains.
// It is small only where the function is quadratic over the last step and over
// the differences' stencil.
func (p *Point) Drift() float64 {
	if p.model == nil {
		return 0
	}
	return max(0, p.model.drift-p.curvatureNoise())
}

// Multipliers returns, at a measured point, which constraints are active and
// each one's multiplier.
func (p *Point) Multipliers() (active []bool, multipliers []float64) {
	n := len(p.Space.Constraints)
	active, multipliers = make([]bool, n), make([]float64, n)
	for i, c := range p.Space.Constraints {
		active[i] = c.Equality
	}
	if m := p.model; m != nil {
		for _, i := range m.active {
			if f := m.faces[i]; f.constraint >= 0 && f.norm > 0 {
				active[f.constraint], multipliers[f.constraint] = true, m.weights[i]/f.norm
			}
		}
	}
	return active, multipliers
}

// Dimension returns the number of moving parameters less the independent
// equalities.
func (p *Point) Dimension() int {
	if len(p.free) == 0 || len(p.Space.Constraints) == 0 {
		return len(p.free)
	}
	p.scale()
	faces := p.faces(p.X)
	var equalities []int
	for i, f := range faces {
		if f.equality {
			equalities = append(equalities, i)
		}
	}
	return len(p.free) - len(independent(faces, equalities).faces)
}

// Root returns, at a measured point, a square root of the covariance of the
// declared parameters, counting every active face as an equality. It is nil if
// no direction is free.
func (p *Point) Root() *mat.Dense {
	m := p.model
	if m == nil {
		return nil
	}
	s := m.spectrum
	if len(m.active) > len(m.binding) {
		s = p.restrict(m, m.active)
	}
	if s.axes == nil {
		return nil
	}
	root := mat.NewDense(len(p.X), len(s.curvature), nil)
	for i, curvature := range s.curvature {
		length := 1 / math.Sqrt(curvature)
		for c, du := range s.axes.Step(i) {
			if j := p.free[c]; !p.onBound(j) {
				slope, _ := p.Space.Domains[j].Slope(p.X[j])
				root.Set(j, i, slope*(length*du))
			}
		}
	}
	return root
}
