package latent

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/span"
	"github.com/mle/mle/internal/vec"
	"gonum.org/v1/gonum/floats"
)

// laplace is the [method] that takes the integrand for a Normal one, with the observed
// curvature at the joint mode.
type laplace struct {
	*rows
	*memory
	bordered
	climber
	// laidOut is the batch, plus 1, that places and slots are for. By axis in the engine's order,
	// they give each row's place in a vector and, in the border, among those that its block meets.
	laidOut       int
	places, slots [][]int32
	entries       [][]int32 // by pair of axes, each row's place in the array that holds that pair
	factorized    bool

	mode, step, trial, gradient, logs []float64
	roots, sums                       expr.Buffers
	root                              [][]float64 // of each row's variables' covariance, or nil
	contracted                        expr.Contraction
}

// layOut finds the shape of the batch's matrix.
func (l *laplace) layOut(batch int) {
	if l.laidOut == batch+1 {
		return
	}
	l.laidOut, l.places, l.slots, l.entries, l.factorized = batch+1, nil, nil, nil, false
	last, next := len(l.factors)-1, 0
	for n, f := range l.factors {
		l.border = next
		for a := range f.axes {
			places := make([]int32, l.count)
			for row, g := range l.groupings[n].of {
				places[row] = int32(next+a) + g*int32(len(f.axes))
			}
			l.places = append(l.places, places)
		}
		next += len(f.axes) * l.groupings[n].size()
	}
	largest := &l.groupings[last]
	l.bordered.width, l.blocks = len(l.factors[last].axes), largest.size()
	outer := l.places[:len(l.places)-l.bordered.width]
	met := make([][]int32, l.blocks)
	for _, places := range outer {
		for row, g := range largest.of {
			met[g] = append(met[g], places[row])
		}
	}
	l.meets, l.from = l.meets[:0], append(l.from[:0], 0)
	for g := range met {
		slices.Sort(met[g])
		met[g] = slices.Compact(met[g])
		l.meets = append(l.meets, met[g]...)
		l.from = append(l.from, int32(len(l.meets)))
	}
	for _, places := range outer {
		slots := make([]int32, l.count)
		for row, g := range largest.of {
			at, _ := slices.BinarySearch(met[g], places[row])
			slots[row] = int32(at)
		}
		l.slots = append(l.slots, slots)
	}
	for a := range l.order {
		for b := range a + 1 {
			l.entries = append(l.entries, l.entriesOf(a, b))
		}
	}
}

// put puts a vector in the axes' columns.
func (l *laplace) put(z []float64) {
	for a, axis := range l.order {
		spread(l.axes[axis], z, l.places[a])
	}
}

// entriesOf returns each row's place, for a pair of axes a ≥ b, in the array that holds that pair.
func (l *laplace) entriesOf(a, b int) []int32 {
	outer, w, entries := len(l.slots), int32(l.bordered.width), make([]int32, l.count)
	for row, g := range l.groupings[len(l.factors)-1].of {
		switch {
		case b >= outer:
			entries[row] = (g*w+int32(a-outer))*w + int32(b-outer)
		case a >= outer:
			entries[row] = w*l.from[g] + int32(a-outer)*(l.from[g+1]-l.from[g]) + l.slots[b][row]
		default:
			entries[row] = l.places[b][row]*int32(l.border) + l.places[a][row]
		}
	}
	return entries
}

// holder returns the one of a matrix's arrays that holds a pair of axes a ≥ b.
func (l *laplace) holder(a, b int, diagonal, edge, corner []float64) []float64 {
	switch outer := len(l.slots); {
	case b >= outer:
		return diagonal
	case a >= outer:
		return edge
	}
	return corner
}

// slope makes the gradient from the rows' derivatives.
func (l *laplace) slope(out [][]float64) {
	l.gradient = calculus.Zeros(l.gradient, l.size())
	for a, axis := range l.order {
		addInto(l.gradient, out[1+axis], l.places[a])
	}
}

// assemble makes the factorised matrix from them, and reports whether it needed no ridge.
func (l *laplace) assemble(out [][]float64) (definite bool) {
	const firstRidge, mostRidge = 0.1, 1e30
	d, w := len(l.order), l.bordered.width
	for _, bends := range out[1+d:] {
		vec.Neg(bends, bends)
	}
	for ridge := 0.0; ridge < mostRidge; ridge = max(firstRidge, 10*ridge) {
		l.clear()
		var corner []float64
		if l.border > 0 {
			corner = l.corner.RawSymmetric().Data
		}
		for a, axis := range l.order {
			for b, other := range l.order[:a+1] {
				addInto(l.holder(a, b, l.diagonal, l.edge, corner), out[1+d+cell(axis, other)], l.entries[cell(a, b)])
			}
		}
		for g := 0; g < l.blocks && w > 1; g++ {
			for i, block := 0, l.block(g); i < w*w; i++ {
				block[i] = block[max(i/w, i%w)*w+min(i/w, i%w)]
			}
		}
		if l.factorize(ridge) {
			return ridge == 0
		}
	}
	vec.Fill(l.gradient, math.NaN())
	return false
}

func (l *laplace) integrate(batch int) (logs []float64, noise float64) {
	l.layOut(batch)
	l.root, l.logs = nil, calculus.Zeros(l.logs, l.unitCount)
	left := l.climb()
	if !(left < 1e-4) {
		vec.Fill(l.logs, math.NaN())
		return l.logs, 0
	}
	if l.units.Count() == 1 {
		l.modes = append(l.modes[:0], l.mode...)
	}
	l.logs[0] += float64(l.border) / 2 * math.Log(2*math.Pi)
	if l.border > 0 {
		l.logs[0] -= l.schur.LogDet() / 2
	}
	for g, row := range l.groupings[len(l.factors)-1].heads {
		l.logs[l.unitOf[row]] += (float64(l.bordered.width)*math.Log(2*math.Pi) - l.logDets[g]) / 2
	}
	// The determinant is off by about as much as the mode is, and by any error of differences.
	if noise = math.Sqrt(left); l.Opaque {
		noise += roundoff / (axisStep * axisStep) * math.Sqrt(float64(l.count))
	}
	return l.logs, noise
}

// climb finds the mode, and leaves each unit's value there in logs. It returns the square of the
// step that is left, in standard deviations, which is NaN if there is no mode.
func (l *laplace) climb() (left float64) {
	const closeEnough, near, slow = 1e-16, 1e-8, 0.01
	l.mode, l.step, l.trial = calculus.Zeros(l.mode, l.size()), calculus.Zeros(l.step, l.size()), calculus.Zeros(l.trial, l.size())
	// The last mode is a better start, and its matrix gives cheap steps, unless the parameters have gone far.
	stale := false
	if l.modes != nil {
		l.put(l.mode)
		cold := vec.Sum(l.values())
		if l.put(l.modes); vec.Sum(l.values()) > cold {
			copy(l.mode, l.modes)
			stale = l.factorized
		}
	}
	l.reset(1)
	left = math.NaN()
	for climb := 0; climb < mostClimbs && l.share[0] > 0; climb++ {
		l.put(floats.AddScaledTo(l.trial, l.mode, l.share[0], l.step))
		out := l.alongAxes()
		if !l.accepts(0, vec.Sum(out[0])) {
			stale = false
			continue
		}
		copy(l.mode, l.trial)
		l.slope(out)
		before := left
		if stale {
			left = l.newton()
			const staleSlow = 1e-3
			if stale = left > closeEnough && !(left > staleSlow*before); stale {
				continue
			}
			before = math.NaN()
		}
		l.factorized = l.assemble(out)
		if !numeric.Finite(vec.Sum(l.gradient)) {
			return math.NaN()
		}
		if left = l.newton(); !l.factorized {
			left = math.NaN()
		}
		l.promised[0] = left
		if left < closeEnough || left < near && left > slow*before || climb == mostClimbs-1 {
			clear(l.logs)
			addInto(l.logs, out[0], l.unitOf)
			return left
		}
		stale = left < near && l.border > 0
	}
	return math.NaN()
}

// newton finds the step, and returns its square in standard deviations.
func (l *laplace) newton() float64 {
	l.solve(l.step, l.gradient)
	return floats.Dot(l.step, l.gradient)
}

// findRoots finds a lower triangular root of the covariance of each row's variables.
func (l *laplace) findRoots() {
	if l.root != nil {
		return
	}
	d := len(l.order)
	l.root = l.roots.Get(triangle(d), l.count)
	diagonal, edge, corner := l.invert()
	for a := range d {
		for b := range a + 1 {
			entries := l.root[cell(a, b)]
			spread(entries, l.holder(a, b, diagonal, edge, corner), l.entries[cell(a, b)])
			for c := range b {
				vec.NegMulAdd(entries, l.root[cell(a, c)], l.root[cell(b, c)], entries)
			}
			if b < a {
				vec.Div(entries, entries, l.root[cell(b, b)])
			} else {
				vec.Sqrt(entries, entries)
			}
		}
	}
}

// shift puts in the axes' columns the mode plus t times one column of each row's root.
func (l *laplace) shift(column int, t float64) {
	l.put(l.mode)
	for a := column; a < len(l.order); a++ {
		axis := l.axes[l.order[a]]
		vec.ScaleAdd(axis, l.root[cell(a, column)], t, axis)
	}
}

// derive adds the gradient. That of the determinant needs a row's third derivatives, but only
// as summed against its variables' covariance. They are second differences of its exact first
// derivatives, along the columns of a root.
func (l *laplace) derive(sums span.Sums, _ calculus.Order) {
	const across, along = 0x1p-7, 0x1p-14 // steps: in standard deviations, and in a variable
	d := len(l.order)
	l.findRoots()
	total := l.sums.Get(l.code.first.Outputs, l.count)
	add := func(factor float64) {
		for i, slope := range l.compute(l.code.first) {
			vec.ScaleAdd(total[i], slope, factor, total[i])
		}
	}
	for _, t := range total {
		clear(t)
	}
	l.put(l.mode)
	add(1 - float64(d)/(across*across))
	for column := range d {
		for _, t := range []float64{across, -across} {
			l.shift(column, t)
			add(0.5 / (across * across))
		}
	}
	// The mode moves with the parameters, and the determinant with the mode.
	clear(l.gradient)
	for a, axis := range l.order {
		addInto(l.gradient, total[axis], l.places[a])
	}
	l.solve(l.step, l.gradient)
	if longest := floats.Norm(l.step, math.Inf(1)); longest != 0 {
		for _, t := range []float64{along / longest, -along / longest} {
			l.put(floats.AddScaledTo(l.trial, l.mode, t, l.step))
			add(0.5 / t)
		}
	}
	spread(total[0], l.weights, l.unitOf)
	for _, slope := range total[d:] {
		vec.Mul(slope, slope, total[0])
	}
	l.findTangents()
	c := l.contraction(&l.contracted)
	c.Begin(sums.Derivatives(l.run.K))
	c.Add(l.code.slopes, total[d:])
	c.Finish()
}

// posterior visits points that have the Normal's mean and covariance, on each row.
func (l *laplace) posterior(visit func(weights []float64)) {
	d := float64(len(l.order))
	weights := slices.Repeat([]float64{1 / (2 * d)}, l.count)
	if !numeric.Finite(l.logs[0]) {
		return
	}
	l.findRoots()
	for column := range l.order {
		for _, t := range []float64{math.Sqrt(d), -math.Sqrt(d)} {
			l.shift(column, t)
			visit(weights)
		}
	}
}

// shortfall integrates each variable by quadrature, with the others held at the mode, and adds up
// how much that differs from a Normal. These are the leading terms that the approximation leaves out.
func (l *laplace) shortfall() (logs []float64, exact bool) {
	const rung, rounding = 7, 1e-9
	r, d, logs := ladder()[rung], len(l.order), make([]float64, l.unitCount)
	size := 0.0
	for a, axis := range l.order {
		n := slices.IndexFunc(l.factors, func(f factor) bool { return slices.Contains(f.axes, axis) })
		g := &l.groupings[n]
		l.put(l.mode)
		out, work := l.alongAxes(), new(expr.Buffers).Get(4, g.size())
		top, sd, total, height := work[0], work[1], work[2], work[3]
		g.sum(top, out[0])
		g.sum(sd, out[1+d+cell(axis, axis)])
		vec.ScalarDiv(sd, -1, sd)
		vec.Sqrt(sd, sd)
		for i, x := range r.nodes {
			for row, at := range g.of {
				l.axes[axis][row] = l.mode[l.places[a][row]] + x*sd[at]
			}
			g.sum(height, l.values())
			for at, h := range height {
				if !math.IsNaN(h) {
					total[at] += math.Exp(h - top[at] + r.logWeights[i])
				}
			}
		}
		for at, row := range g.heads {
			log := math.Log(total[at] / math.Sqrt(2*math.Pi))
			logs[l.unitOf[row]], size = logs[l.unitOf[row]]+log, size+math.Abs(log)
		}
	}
	return logs, size < rounding*float64(l.count)
}
