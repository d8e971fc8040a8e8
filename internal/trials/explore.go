package trials

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"
)

// A grid is values of the parameters in which a likelihood is rugged. Its steps are
// their spacing, or nil if the grid has every distinct value, as for a change point.
type grid struct {
	nodes [][]float64
	steps []float64
}

// axis is the grid inside (lo, hi).
func axis(lo, hi, step float64) grid {
	g := grid{steps: []float64{step}}
	for x := lo + step/2; x < hi; x += step {
		g.nodes = append(g.nodes, []float64{x})
	}
	return g
}

// doublings is a coarse grid for a width.
func doublings(lo, hi float64) grid {
	g := grid{steps: []float64{lo}}
	for x := lo; x < hi; x *= 2 {
		g.nodes = append(g.nodes, []float64{x})
	}
	return g
}

// splits has a value between each two neighbours of x.
func splits(x []float64) (g grid) {
	sorted := slices.Compact(slices.Sorted(slices.Values(x)))
	for i := range len(sorted) - 1 {
		g.nodes = append(g.nodes, []float64{(sorted[i] + sorted[i+1]) / 2})
	}
	return g
}

// stretches has the ends of every run of neighbours in x.
func stretches(x []float64) grid {
	return splits(append([]float64{slices.Min(x) - 1, slices.Max(x) + 1}, x...)).pairs()
}

func (g grid) times(h grid) grid {
	product := grid{steps: slices.Concat(g.steps, h.steps)}
	for _, a := range g.nodes {
		for _, b := range h.nodes {
			product.nodes = append(product.nodes, slices.Concat(a, b))
		}
	}
	return product
}

// pairs has every two values of one axis, in rising order.
func (g grid) pairs() grid {
	square := g.times(g)
	square.nodes = slices.DeleteFunc(square.nodes, func(x []float64) bool { return x[0] >= x[1] })
	return square
}

// near reports whether two nodes are likely to be on one peak.
func (g grid) near(a, b []float64) bool {
	for i, step := range g.steps {
		if math.Abs(a[i]-b[i]) > 2.5*step {
			return false
		}
	}
	return true
}

// scan visits the true values and every node of a grid, and polishes the truth and the
// highest peaks. Complete returns all the parameters, with the others at their best.
func (r *reference) scan(g grid, truth []float64, complete func(node []float64) []float64) []point {
	const polished = 8
	at := func(node []float64) point { return r.at(complete(node)) }
	points, depths := []point{at(truth)}, make([]float64, len(g.nodes))
	for i, node := range g.nodes {
		points = append(points, at(node))
		depths[i] = -points[i+1].logLik
	}
	if g.steps == nil {
		return points
	}
	order, peaks := make([]int, len(depths)), [][]float64{truth}
	floats.Argsort(depths, order)
	for _, i := range order {
		if !slices.ContainsFunc(peaks, func(peak []float64) bool { return g.near(peak, g.nodes[i]) }) {
			peaks = append(peaks, g.nodes[i])
		}
		if len(peaks) == polished {
			break
		}
	}
	for _, peak := range peaks {
		points = append(points, polish(at, peak, g.steps))
	}
	return points
}

// polish climbs from a node by gonum's Nelder-Mead, and again with a smaller simplex.
func polish(at func(node []float64) point, node, steps []float64) point {
	best := at(node)
	depth := func(u []float64) float64 {
		x := floats.MulTo(make([]float64, len(u)), u, steps)
		floats.Add(x, node)
		p := at(x)
		if p.logLik > best.logLik {
			best = p
		}
		return min(-p.logLik, math.MaxFloat64)
	}
	u := make([]float64, len(node))
	for _, size := range []float64{0.5, 0.05} {
		settings := &optimize.Settings{
			FuncEvaluations: 300 * len(u),
			Converger:       &optimize.FunctionConverge{Absolute: 1e-8, Iterations: 12 * len(u)},
		}
		result, err := optimize.Minimize(optimize.Problem{Func: depth}, u, settings, &optimize.NelderMead{SimplexSize: size})
		if err != nil {
			break
		}
		u = result.X
	}
	return best
}

// leastSquares returns the coefficients of the columns and the residuals' root mean
// square, by modified Gram-Schmidt. It overwrites the columns and y. A column that adds
// nothing to those before it gets 0, which a grid's ends call for.
func leastSquares(columns [][]float64, y []float64) (coefficients []float64, rms float64) {
	const dependent = 1e-20 // of the column's sum of squares
	k := len(columns)
	coefficients = make([]float64, k)
	squares, upper := make([]float64, k), make([]float64, k*k)
	for j, column := range columns {
		whole := floats.Dot(column, column)
		for i, before := range columns[:j] {
			if squares[i] > 0 {
				upper[i*k+j] = floats.Dot(before, column) / squares[i]
				floats.AddScaled(column, -upper[i*k+j], before)
			}
		}
		if left := floats.Dot(column, column); left > dependent*whole {
			squares[j], coefficients[j] = left, floats.Dot(column, y)/left
			floats.AddScaled(y, -coefficients[j], column)
		}
	}
	for i := k - 1; i >= 0; i-- {
		coefficients[i] -= floats.Dot(upper[i*k+i+1:(i+1)*k], coefficients[i+1:])
	}
	return coefficients, math.Sqrt(floats.Dot(y, y) / float64(len(y)))
}

// A blend is a mixture of two components, as EM needs it. The first parameter is the
// first component's weight.
type blend struct {
	// densities returns the function that gives both components' log-densities of a row.
	densities func(theta []float64) func(row int) (first, second float64)
	// maximise returns the other parameters, given each row's share in each component.
	maximise func(first, second []float64) []float64
}

// expect returns the log-likelihood, and each row's share in each component.
func (b blend) expect(theta []float64, n int) (logLik float64, first, second []float64) {
	first, second = make([]float64, n), make([]float64, n)
	densities, logFirst, logSecond := b.densities(theta), math.Log(theta[0]), math.Log1p(-theta[0])
	for i := range n {
		p, q := densities(i)
		p, q = p+logFirst, q+logSecond
		odds := math.Exp(-math.Abs(p - q))
		logLik += max(p, q) + math.Log1p(odds)
		first[i], second[i] = 1/(1+odds), odds/(1+odds)
		if p < q {
			first[i], second[i] = second[i], first[i]
		}
	}
	return logLik, first, second
}

// climb takes steps of EM until they gain nothing.
func (b blend) climb(theta []float64, n, steps int) []float64 {
	const still = 1e-9
	last := math.Inf(-1)
	for range steps {
		logLik, first, second := b.expect(theta, n)
		if !(logLik > last+still) {
			break
		}
		last, theta = logLik, append([]float64{floats.Sum(first) / float64(n)}, b.maximise(first, second)...)
	}
	return theta
}

// blended makes the reference a short run of EM from the truth and from each start, and
// a long one from the best few.
func (d *draw) blended(b blend, starts [][]float64) {
	const short, long, finalists = 25, 3000, 3
	r := d.reference
	r.logLik = func(theta []float64) float64 {
		logLik, _, _ := b.expect(theta, d.n)
		return logLik
	}
	r.explore = func() (points []point) {
		for _, start := range append(starts, r.truth) {
			if p := r.at(b.climb(start, d.n, short)); !r.isSpike(p.theta) {
				points = append(points, p)
			}
		}
		slices.SortFunc(points, highestFirst)
		for _, p := range points[:min(finalists, len(points))] {
			points = append(points, r.at(b.climb(p.theta, d.n, long)))
		}
		return points
	}
}
