package trials

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A curve is a mean that is linear in its first parameters, given the rest.
type curve struct {
	formula string
	linear  int
	// basis sets what each linear parameter multiplies in a row.
	basis func(dst []float64, row int, rest []float64)
	// grid covers the rest.
	grid grid
}

// mean returns the function that gives a row's mean at theta.
func (c curve) mean(theta []float64) func(row int) float64 {
	basis := make([]float64, c.linear)
	return func(row int) float64 {
		c.basis(basis, row, theta[c.linear:])
		return floats.Dot(basis, theta[:c.linear])
	}
}

// regress simulates y about a curve whose parameters are declared, and fits it.
func (d *draw) regress(u unit, c curve) {
	mean := c.mean(d.reference.truth)
	d.fitCurve(u, c, d.each(func(i int) float64 { return mean(i) + d.rng.NormFloat64() }))
}

// fitCurve makes the reference least squares at every node of the curve's grid.
func (d *draw) fitCurve(u unit, c curve, y []float64) {
	r := d.reference
	truth := slices.Clone(r.truth[c.linear:])
	d.normalErrors(u, c.formula, c.mean, y)
	columns, basis := make([][]float64, c.linear), make([]float64, c.linear)
	for j := range columns {
		columns[j] = make([]float64, d.n)
	}
	r.explore = func() []point {
		return r.scan(c.grid, truth, func(rest []float64) []float64 {
			for i := range d.n {
				c.basis(basis, i, rest)
				for j, column := range columns {
					column[i] = basis[j]
				}
			}
			coefficients, sd := leastSquares(columns, slices.Clone(y))
			return slices.Concat(coefficients, rest, []float64{sd})
		})
	}
}

// normalErrors declares the last parameter, sd, whose standard value is 1, and states
// that y is Normal about a mean.
func (d *draw) normalErrors(u unit, formula string, mean func(theta []float64) func(row int) float64, y []float64) {
	d.positive("sd", 1, u.span())
	d.measured("y", u, y)
	d.body += fmt.Sprintf("y ~ normal(%s, sd)", formula)
	d.reference.logLik = func(theta []float64) float64 {
		at, sd := mean(theta), theta[len(theta)-1]
		return d.sum(func(i int) float64 { return logStandard((y[i] - at(i)) / sd) }) - float64(d.n)*math.Log(sd)
	}
}

// logStandard is the log-density of the standard Normal.
func logStandard(z float64) float64 {
	const logRootTwoPi = 0.91893853320467274178
	return -z*z/2 - logRootTwoPi
}

// effect returns the size of a feature whose shape has the given sum of squares, such
// that it raises the log-likelihood by some 12 to 300: from just clear to plain.
func (d *draw) effect(squares float64) float64 { return math.Sqrt(2 * d.logUniform(12, 300) / squares) }

func (d *draw) sign() float64 { return math.Copysign(1, d.rng.NormFloat64()) }

// times returns rising times from start to start + n, which are even or uneven.
func (d *draw) times(start float64, even bool) []float64 {
	t := d.each(func(i int) float64 {
		if even {
			return start + float64(i)
		}
		return start + d.uniform(0, float64(d.n))
	})
	slices.Sort(t)
	return t
}

// anyTimes returns times from 0 to n.
func (d *draw) anyTimes() []float64 { return d.times(0, d.rng.IntN(2) == 0) }

// epoch returns a first time that is 0, or up to 100 times the record's length. It
// stands in for a unit's origin where that would change more than one parameter.
func (d *draw) epoch() float64 {
	return indicator(d.rng.IntN(2) == 0) * math.Round(float64(d.n)*d.logUniform(0.1, 100))
}

// cut returns a value between two of x, with a share from lo to hi of them below it.
func (d *draw) cut(x []float64, lo, hi float64) float64 {
	nodes := splits(x).nodes
	return nodes[int(d.uniform(lo, hi)*float64(len(nodes)))][0]
}

// outer reports whether at most one distinct value of x is on one side of a place.
func outer(x []float64, place float64) bool {
	const rounding = 1e-6
	sorted := slices.Compact(slices.Sorted(slices.Values(x)))
	return place < sorted[1]+rounding || place > sorted[len(sorted)-2]-rounding
}
