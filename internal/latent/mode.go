package latent

import (
	"math"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/vec"
)

// A climber takes Newton's steps toward the mode of each unit's variables, and halves those that lose.
type climber struct {
	// height is each unit's value at its last good point, and share the part of Newton's step
	// that is being tried from there. A unit that is finished has a share of 0.
	height, share []float64
	// promised is the square of that step, in standard deviations.
	promised []float64
}

// mostClimbs steps find a mode from any start that has not overflowed.
const mostClimbs = 150

func (c *climber) reset(units int) {
	c.height, c.share, c.promised = calculus.Zeros(c.height, units), calculus.Zeros(c.share, units), calculus.Zeros(c.promised, units)
	vec.Fill(c.height, math.Inf(-1))
	vec.Fill(c.share, 1)
}

// accepts reports whether a unit's trial point is good, and otherwise shortens its step.
func (c *climber) accepts(unit int, height float64) bool {
	const rounding, shortest = 1e-13, 1e-12
	if c.share[unit] > 0 && numeric.Finite(height) && !(height < c.height[unit]-rounding*(1+math.Abs(height))) {
		// A step up a parabola gains half of its square. One down the side of an exponential
		// gains more, and moves its exponent by only 1, so the next is longer.
		const steep, more = 100, 0.6
		if promised := c.promised[unit]; c.share[unit] >= 1 && promised > steep && height-c.height[unit] > more*promised {
			c.share[unit] *= 2
		} else {
			c.share[unit] = min(1, 4*c.share[unit])
		}
		c.height[unit] = height
		return true
	}
	c.share[unit] /= 4
	if c.share[unit] < shortest || math.IsInf(c.height[unit], -1) {
		c.share[unit] = 0
	}
	return false
}

// factorize overwrites the lower half of a matrix, from the row first on, with its Cholesky
// factor in reverse order: the last variable is eliminated first. The rows before are left
// with their Schur complement. It does the same to a right-hand side. A pivot that is not
// positive is replaced, so that a step goes uphill.
func factorize(a, rhs []float64, first, n int) {
	const leastPivot = 1e-8
	for i := n - 1; i >= first; i-- {
		row := a[triangle(i):][:i+1]
		if !(row[i] > leastPivot) {
			row[i] = max(1, -row[i])
		}
		root := math.Sqrt(row[i])
		row[i], rhs[i] = root, rhs[i]/root
		for j := range i {
			row[j] /= root
			rhs[j] -= row[j] * rhs[i]
			for k, v := range row[:j+1] {
				a[triangle(j)+k] -= row[j] * v
			}
		}
	}
}

// substitute solves for the variables from first on, given those before in x.
func substitute(x, a, rhs []float64, first, n int) {
	for i := first; i < n; i++ {
		row, sum := a[triangle(i):][:i+1], rhs[i]
		for j, v := range row[:i] {
			sum -= v * x[j]
		}
		x[i] = sum / row[i]
	}
}

// A centring puts the nodes of nested variables about their mode. On each row, the variables
// are centre + root·x for a node x, in the engine's order of axes.
type centring struct {
	centre, root [][]float64
	// volume has the log of the Jacobian for each of the finest groups.
	volume   []float64
	atCliffs bool
	storage  expr.Buffers
}

// A tier is the Newton system of one factor's groups. Each group's record has its own axes
// and those of the groups that hold it: the point, a step, a gradient and minus the Hessian.
type tier struct {
	first, end           int // its own axes
	point, step          []float64
	gradient, curvature  []float64
	kept, root           []float64 // the factorised curvature at the last good point, and its inverse
	parent, unit, leaves []int32   // leaves has the first of the finest groups in each
}

// A modeFinder finds the joint mode of nested variables.
type modeFinder struct {
	*rows
	climber
	tiers         []tier
	heights, left []float64 // of each unit: its value, and the square of Newton's step
	accepted      []bool
	sums, mixed   expr.Buffers
	trial         []float64
	// arrived is 1 for a unit whose last step is exact, and is to be taken untried.
	arrived []float64
}

// layOut relates the batch's groups to one another.
func (m *modeFinder) layOut() {
	if m.tiers == nil {
		m.tiers = make([]tier, len(m.factors))
	}
	end, finest := 0, &m.groupings[len(m.factors)-1]
	for n := range m.tiers {
		t := &m.tiers[n]
		t.first, t.end = end, end+len(m.factors[n].axes)
		t.parent, t.unit, t.leaves, end = t.parent[:0], t.unit[:0], t.leaves[:0], t.end
		for _, row := range m.groupings[n].heads {
			t.unit, t.leaves = append(t.unit, m.unitOf[row]), append(t.leaves, finest.of[row])
			if n > 0 {
				t.parent = append(t.parent, m.groupings[n-1].of[row])
			}
		}
	}
}

// find centres the nodes. Inner runs through the values of the discrete variables that are
// summed out within each of the finest groups.
func (m *modeFinder) find(c *centring, inner func(visit func())) {
	// These are squares of a step, in standard deviations. One step up a parabola is exact,
	// unless it is so long that its rounding matters.
	const closeEnough, exactStep = 1e-7, 1e12
	const aside = 1e-6 // the first point lies so far from 0, where a formula may be 0/0
	for n := range m.tiers {
		t := &m.tiers[n]
		size := len(t.unit) * t.end
		t.point, t.step = calculus.Zeros(t.point, size), calculus.Zeros(t.step, size)
		t.kept = calculus.Zeros(t.kept, len(t.unit)*triangle(t.end))
		for i := range t.step {
			t.step[i] = aside * float64(1+i%t.end)
		}
	}
	untried := 0.0 // even a short step may cross a cliff
	if m.normal {
		untried = 1
	}
	m.reset(m.unitCount)
	m.arrived = calculus.Zeros(m.arrived, m.unitCount)
	for climb := 0; climb < mostClimbs && vec.Sum(m.share) > 0 && len(m.axes) > 0; climb++ {
		m.place()
		m.gather(m.measure(inner))
		m.eliminate()
		m.advance()
		for unit, left := range m.left {
			if m.accepted[unit] {
				m.promised[unit] = left
			}
			if m.accepted[unit] && (left < closeEnough || m.normal && left < exactStep) {
				m.share[unit], m.arrived[unit] = 0, untried
			}
		}
	}
	m.describe(c)
	for g, unit := range m.tiers[len(m.tiers)-1].unit {
		if m.share[unit] > 0 && len(m.axes) > 0 { // its integrand rises without end, so no sum can be trusted
			c.volume[g] = math.NaN()
		}
	}
}

// place puts the trial point in the axes' columns.
func (m *modeFinder) place() {
	t := &m.tiers[len(m.tiers)-1]
	m.trial = calculus.Zeros(m.trial, len(t.unit))
	for a, axis := range m.order {
		for g, unit := range t.unit {
			m.trial[g] = t.point[g*t.end+a] + m.share[unit]*t.step[g*t.end+a]
		}
		spread(m.axes[axis], m.trial, m.groupings[len(m.tiers)-1].of)
	}
}

// measure returns the value, the gradient and the curvature of each of the finest groups.
func (m *modeFinder) measure(inner func(visit func())) (sums [][]float64) {
	finest, d, seen := &m.groupings[len(m.tiers)-1], len(m.axes), 0
	inner(func() {
		out := m.alongAxes()
		into := &m.sums
		seen++
		if seen > 1 {
			into = &m.mixed
		}
		own := into.Get(len(out), finest.size())
		for i := range out {
			finest.sum(own[i], out[i])
		}
		if seen == 1 {
			sums = own
			return
		}
		for g := range finest.size() {
			mix(sums, own, g, d)
		}
	})
	return sums
}

// mix makes one group's value and derivatives in a those of log(exp(a) + exp(b)).
func mix(a, b [][]float64, g, d int) {
	if !(b[0][g] > math.Inf(-1)) {
		return
	}
	if !(a[0][g] > b[0][g]-40) {
		for i := range a {
			a[i][g] = b[i][g]
		}
		return
	}
	share := 1 / (1 + math.Exp(a[0][g]-b[0][g]))
	if share == 0 {
		return
	}
	for i := range d {
		for j := range i + 1 {
			at := 1 + d + cell(i, j)
			a[at][g] += share*(b[at][g]-a[at][g]) + share*(1-share)*(b[1+i][g]-a[1+i][g])*(b[1+j][g]-a[1+j][g])
		}
	}
	for i := range d {
		a[1+i][g] += share * (b[1+i][g] - a[1+i][g])
	}
	a[0][g] = max(a[0][g], b[0][g]) + math.Log1p(math.Exp(-math.Abs(a[0][g]-b[0][g])))
}

// gather fills the finest tier's system, and judges each unit's trial point.
func (m *modeFinder) gather(sums [][]float64) {
	for n := range m.tiers {
		t := &m.tiers[n]
		t.gradient, t.curvature = calculus.Zeros(t.gradient, len(t.point)), calculus.Zeros(t.curvature, len(t.kept))
	}
	t, d := &m.tiers[len(m.tiers)-1], len(m.axes)
	for a, axis := range m.order {
		for g, v := range sums[1+axis] {
			t.gradient[g*d+a] = v
		}
		for b, other := range m.order[:a+1] {
			for g, v := range sums[1+d+cell(axis, other)] {
				t.curvature[g*triangle(d)+cell(a, b)] = -v
			}
		}
	}
	m.heights = calculus.Zeros(m.heights, m.unitCount)
	addInto(m.heights, sums[0], t.unit)
}

// eliminate factorises each group's own axes, from the finest tier up.
func (m *modeFinder) eliminate() {
	m.left = calculus.Zeros(m.left, m.unitCount)
	for n := len(m.tiers) - 1; n >= 0; n-- {
		t := &m.tiers[n]
		size := triangle(t.end)
		for g, unit := range t.unit {
			curvature, gradient := t.curvature[g*size:][:size], t.gradient[g*t.end:][:t.end]
			factorize(curvature, gradient, t.first, t.end)
			for _, v := range gradient[t.first:] {
				m.left[unit] += v * v
			}
			if t.first == 0 {
				continue
			}
			up, parent := &m.tiers[n-1], int(t.parent[g])
			for i, v := range gradient[:t.first] {
				up.gradient[parent*t.first+i] += v
			}
			for i, v := range curvature[:triangle(t.first)] {
				up.curvature[parent*triangle(t.first)+i] += v
			}
		}
	}
}

// advance moves each unit whose trial point is good, and gives it a new step.
func (m *modeFinder) advance() {
	m.trial, m.accepted = append(m.trial[:0], m.share...), m.accepted[:0]
	for unit, height := range m.heights {
		if !numeric.Finite(m.left[unit]) {
			height = math.NaN()
		}
		m.accepted = append(m.accepted, m.accepts(unit, height))
	}
	for n := range m.tiers {
		t := &m.tiers[n]
		size := triangle(t.end)
		for g, unit := range t.unit {
			if !m.accepted[unit] {
				continue
			}
			point, step, kept := t.point[g*t.end:][:t.end], t.step[g*t.end:][:t.end], t.kept[g*size:][:size]
			for i := range point {
				point[i] += m.trial[unit] * step[i]
			}
			if t.first > 0 {
				copy(step, m.tiers[n-1].step[int(t.parent[g])*t.first:][:t.first])
			}
			copy(kept, t.curvature[g*size:])
			substitute(step, kept, t.gradient[g*t.end:], t.first, t.end)
		}
	}
}

// describe stores the modes, and a root of the covariance about them.
func (m *modeFinder) describe(c *centring) {
	d, finest := len(m.axes), &m.groupings[len(m.tiers)-1]
	c.volume = calculus.Zeros(c.volume, finest.size())
	for n := range m.tiers {
		m.invert(n, c.volume)
	}
	t, all := &m.tiers[len(m.tiers)-1], c.storage.Get(d+triangle(d), m.count)
	c.centre, c.root = all[:d], all[d:]
	for row, g := range finest.of {
		for a := range d {
			c.centre[a][row] = t.point[int(g)*d+a] + m.arrived[t.unit[g]]*t.step[int(g)*d+a]
		}
		for i, v := range t.root[int(g)*triangle(d):][:triangle(d)] {
			c.root[i][row] = v
		}
	}
}

// invert finds the root for each group of a tier, and adds the log of its own part's determinant to volume.
func (m *modeFinder) invert(n int, volume []float64) {
	t := &m.tiers[n]
	size := triangle(t.end)
	t.root = calculus.Zeros(t.root, len(t.kept))
	for g := range t.unit {
		root, kept := t.root[g*size:][:size], t.kept[g*size:][:size]
		if t.first > 0 {
			copy(root, m.tiers[n-1].root[int(t.parent[g])*triangle(t.first):][:triangle(t.first)])
		}
		for i := t.first; i < t.end; i++ {
			row := kept[triangle(i):][:i+1]
			if row[i] == 0 { // no mode was found, so the nodes lie where the prior does
				row[i] = 1
			}
			for j := range i {
				for k := j; k < i; k++ {
					root[cell(i, j)] -= row[k] * root[cell(k, j)] / row[i]
				}
			}
			root[cell(i, i)] = 1 / row[i]
			volume[t.leaves[g]] -= math.Log(row[i])
		}
	}
}
