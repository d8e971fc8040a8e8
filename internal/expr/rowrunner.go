package expr

import (
	"slices"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/vec"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// BlockRows is the number of rows that suits one call of [RowRunner.Block].
const BlockRows = blockRows

// A RowRunner runs the programs of a [Rowwise] for one goroutine.
type RowRunner struct {
	*Rowwise
	worker
	change change

	theta, point []float64 // the parameters, and the predictors' coefficients
	// K directions are the columns of basis, which has a row for each parameter.
	// along has the change in the coefficients over each, one after another.
	K            int
	basis, along []float64

	// A program's slots are set up if its stamp is the runner's.
	slotsOf   [][]float64
	stamps    []int
	stamp     int
	outputs   Buffers
	projected []float64 // by coefficient
}

// Runner returns a new runner. It centres predictors on the ranges of the data.
func (r *Rowwise) Runner(d Data) *RowRunner {
	p := r.plan
	m := &RowRunner{Rowwise: r, worker: worker{machine: &machine{centres: make([]float64, p.variables)}},
		point: make([]float64, p.variables), slotsOf: make([][]float64, r.programs), stamps: make([]int, r.programs)}
	m.callers.hints = d.Hints
	for i, pr := range p.predictors {
		for j, t := range pr.slopes {
			if t.column >= 0 && t.column < len(d.Columns) {
				m.centres[p.first[i]+1+j] = centre(d.Range(t.column))
			}
		}
	}
	m.change = newChange(p, m.centres)
	return m
}

// Set sets the parameters, and k directions for derivatives. A nil basis is the identity.
func (m *RowRunner) Set(theta []float64, basis *mat.Dense, k int) {
	m.theta, m.K = append(m.theta[:0], theta...), k
	m.stamp++
	m.change.point(m.point, theta)
	m.basis, m.along = calculus.Zeros(m.basis, len(theta)*k), calculus.Zeros(m.along, k*len(m.point))
	for i := 0; i < len(theta) && k > 0; i++ {
		if basis == nil {
			m.basis[i*k+i] = 1
		} else {
			copy(m.Direction(i), basis.RawRowView(i))
		}
	}
	for _, l := range m.change.links {
		for j, b := range m.Direction(l.param) {
			m.along[j*len(m.point)+l.variable] += l.weight * b
		}
	}
}

// Theta returns the parameters.
func (m *RowRunner) Theta() []float64 { return m.theta }

// IsParam reports whether a variable is a parameter.
func (m *RowRunner) IsParam(variable int) bool { return variable < m.plan.params }

// Direction returns the change in a parameter along each direction.
func (m *RowRunner) Direction(param int) []float64 { return m.basis[param*m.K:][:m.K] }

// Run stores in dst a program's outputs on the rows from lo up to hi. Each begins at 0, and
// none may be a column that the program reads.
func (m *RowRunner) Run(dst [][]float64, p *RowProgram, columns [][]float64, lo, hi int) {
	m.runWith(m.point, dst, p, columns, lo, hi)
}

// Block is Run into storage that is good until its next call.
func (m *RowRunner) Block(p *RowProgram, columns [][]float64, lo, hi int) [][]float64 {
	dst := m.outputs.Get(p.Outputs, hi-lo)
	m.Run(dst, p, columns, lo, hi)
	return dst
}

func (m *RowRunner) runWith(coefficients []float64, dst [][]float64, p *RowProgram, columns [][]float64, lo, hi int) {
	slots := &m.slotsOf[p.id]
	if *slots == nil {
		*slots = slices.Clone(p.initial)
	}
	if m.stamps[p.id] != m.stamp {
		copy(*slots, m.theta)
		run(p.early, *slots, &m.callers)
		m.stamps[p.id] = m.stamp
	}
	m.program, m.slots, m.stored, m.variables = p.program, *slots, dst, coefficients
	m.columns = slices.Grow(m.columns[:0], len(columns))[:len(columns)]
	for _, c := range p.columns {
		if c >= 0 {
			m.columns[c] = columns[c][lo:hi]
		}
	}
	m.run(0, hi-lo, m.projected)
}

// Tangents stores in dst the change in a predictor along each direction, on the rows from
// lo up to hi.
func (m *RowRunner) Tangents(dst [][]float64, variable int, columns [][]float64, lo, hi int) {
	for j := range dst {
		m.runWith(m.along[j*len(m.point):][:len(m.point)], dst[j:j+1], m.predictors[variable-m.plan.params], columns, lo, hi)
	}
}

// Project adds to grad the sum of one column of values times a predictor's change along each
// direction, on the rows from lo on. It needs no tangents, or else reports false.
func (m *RowRunner) Project(grad []float64, variable int, values [][]float64, columns [][]float64, lo int) bool {
	p := m.projections[variable-m.plan.params]
	if p == nil {
		return false
	}
	m.projected = calculus.Zeros(m.projected, len(m.point))
	m.Run(values, p, columns, lo, lo+len(values[0]))
	for j := range grad {
		grad[j] += floats.Dot(m.along[j*len(m.point):][:len(m.point)], m.projected)
	}
	return true
}

// Buffers are columns of equal length, whose storage is used again.
type Buffers struct {
	memory []float64
	views  [][]float64
}

// Get returns count columns of so many rows, with any contents.
func (b *Buffers) Get(count, rows int) [][]float64 {
	stride := rows + 8 // keeps columns of a round length off one set of the cache
	if len(b.memory) < count*stride {
		b.memory = make([]float64, count*stride)
	}
	b.views = b.views[:0]
	for i := range count {
		b.views = append(b.views, b.memory[i*stride:][:rows])
	}
	return b.views
}

// A Contraction sums derivatives in the variables over rows, and takes them to a runner's
// directions.
type Contraction struct {
	*RowRunner
	// TangentsOf returns the change along each direction in a variable that is no
	// parameter, on the rows that are being added.
	TangentsOf func(variable int) [][]float64

	grad, hess []float64 // the caller's sums
	params     []int
	// byParam has, for each of those, the sum of its first derivative, and then the sums of
	// its mixed second ones along each direction. half is added to hess with its transpose.
	byParam, half, zeros []float64
	gram                 vec.Gram
	scratch              Buffers
	// mixed has the values of derivatives in some parameters and one other variable, until all are there.
	mixed, mixedSums [][]float64
}

// Begin starts sums that Finish adds to a gradient, and to the upper half of a Hessian.
func (c *Contraction) Begin(grad, hess []float64) {
	c.grad, c.hess = grad, hess
	if c.params == nil {
		c.params = c.direct()
	}
	c.byParam, c.zeros = calculus.Zeros(c.byParam, len(c.params)*(1+c.K)), calculus.Zeros(c.zeros, c.K)
	c.half = calculus.Zeros(c.half, len(hess))
}

func (c *Contraction) sumsOf(param int) []float64 {
	i, _ := slices.BinarySearch(c.params, param)
	return c.byParam[i*(1+c.K):][:1+c.K]
}

// direct lists in order the parameters that the expressions hold outside their predictors. A
// factor may have a million others.
func (r *Rowwise) direct() []int {
	params := []int{}
	for e := range Expr(r.Len()) {
		if param, ok := r.ParamIndex(e); ok {
			params = append(params, param)
		}
	}
	slices.Sort(params)
	return params
}

// Add adds the values of some derivatives on a block of rows.
func (c *Contraction) Add(ds []Derivative, values [][]float64) {
	k := c.K
	for n, d := range ds {
		switch v := values[n]; {
		case d.I < 0 && c.IsParam(d.J):
			c.sumsOf(d.J)[0] += vec.Sum(v)
		case !c.IsParam(d.J) && AllZero(v):
		case d.I < 0:
			vec.Project(c.grad, c.TangentsOf(d.J), c.zeros, v)
		case c.IsParam(d.J):
			sum := vec.Sum(v)
			if d.I == d.J {
				sum /= 2
			}
			addScaled(c.sumsOf(d.I)[1:], sum, c.Direction(d.J))
		case c.IsParam(d.I):
			c.mixed, c.mixedSums = append(c.mixed, v), append(c.mixedSums, c.sumsOf(d.I)[1:])
		case d.I == d.J:
			c.gram.Add(c.hess, nil, c.TangentsOf(d.J), c.zeros, v, nil)
		default:
			scratch, right := c.scratch.Get(1, len(v))[0], c.TangentsOf(d.J)
			for i, left := range c.TangentsOf(d.I) {
				vec.Mul(scratch, v, left)
				vec.Project(c.half[i*k:][:k], right, c.zeros, scratch)
			}
		}
		if len(c.mixed) > 0 && (n+1 == len(ds) || ds[n+1].J != d.J) {
			c.gram.Cross(c.mixedSums, c.mixed, c.TangentsOf(d.J))
			c.mixed, c.mixedSums = c.mixed[:0], c.mixedSums[:0]
		}
	}
}

// AllZero reports whether every value is 0, as are those of a term that few rows have.
func AllZero(values []float64) bool {
	if values[len(values)/2] != 0 {
		return false
	}
	_, size := vec.SumAbs(values)
	return size == 0
}

// Finish completes the sums.
func (c *Contraction) Finish() {
	k := c.K
	for _, param := range c.params {
		sums := c.sumsOf(param)
		addScaled(c.grad, sums[0], c.Direction(param))
		if len(c.hess) == 0 || floats.Norm(sums[1:], 1) == 0 {
			continue
		}
		for i, b := range c.Direction(param) {
			if b != 0 {
				floats.AddScaled(c.half[i*k:][:k], b, sums[1:])
			}
		}
	}
	for i := 0; i < k && len(c.hess) > 0; i++ {
		for j := i; j < k; j++ {
			c.hess[i*k+j] += c.half[i*k+j] + c.half[j*k+i]
		}
	}
}

// addScaled adds s times a direction. A parameter that is held still may have an infinite slope.
func addScaled(dst []float64, s float64, direction []float64) {
	for j, b := range direction {
		if b != 0 {
			dst[j] += s * b
		}
	}
}
