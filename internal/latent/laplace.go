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
	summit
	*memory
	roots, sums expr.Buffers
	root        [][]float64 // of each row's variables' covariance, or nil
	contracted  expr.Contraction
}

func (l *laplace) integrate(batch int) (logs []float64, noise float64) {
	l.layOut(batch)
	l.root, l.logs = nil, calculus.Zeros(l.logs, l.unitCount)
	left := l.fromLastMode()
	if !(left < 1e-4) || !l.factorized {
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
	noise = math.Sqrt(left)
	if l.Opaque {
		noise += calculus.Roundoff / (axisStep * axisStep) * math.Sqrt(float64(l.count))
	}
	return l.logs, noise
}

// fromLastMode climbs to the mode. The last one is a better start than 0, and its matrix gives
// cheap steps, unless the parameters have gone far.
func (l *laplace) fromLastMode() (left float64) {
	const enough = 1e-16
	l.mode = calculus.Zeros(l.mode, l.size())
	if l.modes == nil {
		return l.climb(enough, false)
	}
	l.put(l.mode)
	cold := vec.Sum(l.values())
	l.put(l.modes)
	if !(vec.Sum(l.values()) > cold) {
		return l.climb(enough, false)
	}
	copy(l.mode, l.modes)
	return l.climb(enough, l.factorized)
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
		g := l.groupingOf(axis)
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
