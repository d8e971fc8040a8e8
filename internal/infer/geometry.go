package infer

import (
	"math"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/search"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A geometry is the shape of the parameter space about a point, as a null sees it.
type geometry struct {
	// df counts the directions that the null takes away.
	df int
	// boundaries counts the independent bounds and inequalities that are met, among
	// those that the null's values alone decide.
	boundaries int
	// nuisance describes one of the others that is met, or is empty.
	nuisance string
}

// geometryAt works with ranks, so that the weights 0 and 1 in a simplex of two are
// one boundary.
func (t *Top) geometryAt(found *search.Result, null Null) (c geometry) {
	x, space := found.X, t.problem.Space
	var equalities, tested, boundaries [][]float64
	for i := range x {
		if _, fixed := t.plan.Fixed[i]; fixed {
			equalities = append(equalities, axis(len(x), i))
		} else if _, held := null[i]; held {
			tested = append(tested, axis(len(x), i))
		}
	}
	for _, tie := range space.Constraints {
		if tie.Equality {
			equalities = append(equalities, normal(tie, space, x))
		}
	}
	held := rank(equalities, tested)
	meet := func(boundary []float64, words string) {
		if rank(equalities, tested, [][]float64{boundary}) == held {
			boundaries = append(boundaries, boundary)
		} else if c.nuisance == "" {
			c.nuisance = words
		}
	}
	for i, d := range space.Domains {
		if d.OnBound(x[i]) {
			meet(axis(len(x), i), t.problem.Names[i]+", which is not tested, is on its bound")
		}
	}
	for j, tie := range space.Constraints {
		if tie.Equality {
			continue
		}
		// A boundary that the null just touches need not be pressed against.
		boundary, size := normal(tie, space, x), 0.0
		for i, slope := range boundary {
			size += math.Abs(slope * x[i])
		}
		if j < len(found.Active) && found.Active[j] || tie.Func(x) >= -1e-9*size {
			meet(boundary, "the constraint "+tie.Name+" is active")
		}
	}
	base := rank(equalities)
	c.df, c.boundaries = held-base, rank(equalities, boundaries)-base
	return c
}

// pin clears the rounding errors of each parameter that the equalities leave no freedom: its
// standard error becomes 0, and its estimate the roundest number that meets them as well.
func pin(space *constraint.Space, found *search.Result) {
	const suspect, decimals = 1e-6, 1e12 // a share of the greatest error, and the digits that are sure
	var normals [][]float64
	for _, c := range space.Constraints {
		if c.Equality && found.Root != nil {
			normals = append(normals, normal(c, space, found.X))
		}
	}
	if normals == nil {
		return
	}
	violation := func(x []float64) (sum float64) {
		for _, c := range space.Constraints {
			if c.Equality {
				sum += math.Abs(c.Func(x))
			}
		}
		return sum
	}
	held, greatest := rank(normals), mat.Norm(found.Root, math.Inf(1))
	for i, se := range found.StdErrs {
		if !(se < suspect*greatest) || rank(normals, [][]float64{axis(len(found.X), i)}) > held {
			continue
		}
		found.StdErrs[i] = 0
		clear(found.Root.RawRowView(i))
		x := slices.Clone(found.X)
		x[i] = math.Round(x[i]*decimals)/decimals + 0
		if space.Contains(x) && violation(x) <= violation(found.X) {
			found.X[i] = x[i]
		}
	}
}

// normal returns a constraint's gradient. Differences stay inside the space.
func normal(c constraint.Constraint, space *constraint.Space, x []float64) []float64 {
	grad := make([]float64, len(x))
	if c.Grad != nil {
		c.Grad(grad, x)
		return grad
	}
	here := c.Func(x)
	for i := range x {
		for _, side := range []float64{1, -1} {
			if y := moved(x, i, side*1e-7*(math.Abs(x[i])+0.1)); space.Contains(y) {
				grad[i] = (c.Func(y) - here) / (y[i] - x[i])
				break
			}
		}
	}
	return grad
}

// rankTolerance is above the error of a differenced normal.
const rankTolerance = 1e-6

// rank counts the independent directions among groups of vectors.
func rank(groups ...[][]float64) int {
	var entries []float64
	rows := 0
	for _, v := range slices.Concat(groups...) {
		if size := floats.Norm(v, 2); size > 0 && size < math.Inf(1) {
			entries, rows = append(entries, floats.ScaleTo(make([]float64, len(v)), 1/size, v)...), rows+1
		}
	}
	var svd mat.SVD
	if rows == 0 || !svd.Factorize(mat.NewDense(rows, len(entries)/rows, entries), mat.SVDNone) {
		return rows
	}
	return svd.Rank(rankTolerance)
}

// isPinned reports whether q is a parameter that equalities alone hold still.
func (t *Top) isPinned(q Quantity) bool {
	return q.Func == nil && t.found.StdErrs[q.Param] == 0 && !t.isPressed() && len(t.plan.Fixed) == 0
}

// onBoundary reports whether a bound or an inequality is active. A profile may
// leave it, which the covariance does not foresee.
func (t *Top) onBoundary() bool {
	for i, c := range t.problem.Space.Constraints {
		if t.found.Active[i] && !c.Equality {
			return true
		}
	}
	return slices.Contains(t.found.AtBound, true)
}

// isRough reports whether the top is on a kink or an edge.
func (t *Top) isRough() bool { return slices.Contains(t.found.Rough, true) }

// isPressed reports whether the top is on a bound, an inequality, a kink or an edge.
func (t *Top) isPressed() bool { return t.onBoundary() || t.isRough() }
