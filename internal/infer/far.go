package infer

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mle/mle/constraint"
	"gonum.org/v1/gonum/mat"
)

// FarPoints returns some allowed points that are very many standard errors from the top, in pairs
// of opposites. A value that stays within a range at all of them is taken to have that range.
func (t *Top) FarPoints() (points [][]float64) {
	const pairs = 4 // at each distance
	root, rng := t.found.Root, rand.New(rand.NewPCG(1, 1))
	if root == nil {
		return nil
	}
	n, k := root.Dims()
	scores, direction := mat.NewVecDense(k, nil), mat.NewVecDense(n, nil)
	for _, distance := range slices.Repeat([]float64{30, 1e3, 1e9}, pairs) {
		for i := range k {
			scores.SetVec(i, rng.NormFloat64())
		}
		direction.MulVec(root, scores)
		points = append(points, t.farAlong(direction.RawVector().Data, distance), t.farAlong(direction.RawVector().Data, -distance))
	}
	return points
}

// farAlong returns the point at a distance along a direction in the free coordinates, or a nearer one that is allowed.
func (t *Top) farAlong(direction []float64, distance float64) []float64 {
	const mostLog, slack = 12, 1e-6
	x, space := t.found.X, t.problem.Space
	y := make([]float64, len(x))
	broken := func(c constraint.Constraint) bool {
		excess := c.Func(y)
		return !(excess <= slack) || c.Equality && excess < -slack
	}
	for ; math.Abs(distance) > deltaStep; distance /= 2 {
		for j, d := range space.Domains {
			slope, _ := d.Slope(x[j])
			du := distance * direction[j] / cmp.Or(slope, 1)
			if d.Transformed() {
				du = max(-mostLog, min(mostLog, du))
			}
			y[j] = d.Clamp(d.Step(x[j], du))
		}
		if space.Contains(y) && !slices.ContainsFunc(space.Constraints, broken) {
			return y
		}
	}
	return x
}
