package infer

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/objective"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	// waldSlack is how far, as a share of the width, a Wald end may be from where
	// one step puts the profile's. Half of the 2 % promised is left for that step.
	waldSlack = 0.01
	// mostSkew is how far the root of twice the drop may be from z, as a share,
	// for one step to be believed.
	mostSkew = 0.05
	// mostRegained is the share of the drop on a ridge's tangent that re-maximising
	// the other parameters may win back, for one Newton step to be believed.
	mostRegained = 0.02
	// mostCurvature limits a function's second derivative times z, in standard errors.
	// At 1, its level sets curl as tightly as the likelihood's.
	mostCurvature = 0.25
	// hessianProbes Hessians, in random directions, must each show a third derivative
	// under mostThirdDerivative along a quantity's ridge. Ends move by 2 % of the width at 25
	// times that, which three probes would all miss about once in 30,000.
	hessianProbes       = 3
	mostThirdDerivative = 0.005
)

// waldAdequate reports for each quantity whether its Wald ends have been shown to
// be the profile's, by the likelihood's value and slope on the quantity's ridge.
func (t *Top) waldAdequate(qs []Quantity, c Confidence) ([]bool, error) {
	adequate := make([]bool, len(qs))
	if t.isPressed() {
		return adequate, nil
	}
	ridges := make([][]float64, len(qs))
	for i, q := range qs {
		ridges[i] = t.ridge(q)
	}
	quadratic, err := t.quadraticAlong(ridges, c.Z())
	if err != nil {
		return nil, err
	}
	for i, q := range qs {
		adequate[i] = ridges[i] != nil && !t.isCurved(q, c.Z())
		wald, centre, z := t.Wald(q, c), q.At(t.found.X), c.Z()
		for side := 0; side < 2 && adequate[i]; side++ {
			by := z * float64(2*side-1)
			x := floats.AddScaledTo(make([]float64, len(ridges[i])), t.found.X, by, ridges[i])
			if !t.allows(x) {
				adequate[i] = false
				break
			}
			root, err := t.rootDevianceAt(q, x, z, quadratic[i])
			if err != nil {
				return nil, err
			}
			// Both sides must be nearly quadratic, also if only one is wanted.
			adequate[i] = math.Abs(root/z-1) < mostSkew && (!c.wants(side == 1) ||
				math.Abs(centre+(q.At(x)-centre)*z/root-wald.Ends[side].Value) < waldSlack*2*z*t.StdErr(q))
		}
	}
	return adequate, nil
}

// straight reports whether every active constraint is linear, so that its tangents stay on it.
func (t *Top) straight() bool {
	for i, c := range t.problem.Space.Constraints {
		if t.found.Active[i] && !c.Linear {
			return false
		}
	}
	return true
}

// allows reports whether x meets the bounds and the inequalities, and all but
// meets the equalities.
func (t *Top) allows(x []float64) bool {
	if !t.problem.Space.Contains(x) {
		return false
	}
	for _, c := range t.problem.Space.Constraints {
		if v := c.Func(x); !(v <= 0) && !c.Equality || c.Equality && !(math.Abs(v) <= t.equalityTolerance(c)) {
			return false
		}
	}
	return true
}

// equalityTolerance returns the most that a constraint changes when one parameter moves by
// deltaStep standard errors.
func (t *Top) equalityTolerance(c constraint.Constraint) (most float64) {
	centre := c.Func(t.found.X)
	for j, se := range t.found.StdErrs {
		if x := moved(t.found.X, j, deltaStep*se); t.problem.Space.Contains(x) {
			most = max(most, math.Abs(c.Func(x)-centre))
		}
	}
	return most
}

// rootDevianceAt returns the root of twice the profile's drop at q's value at x, which is z
// standard errors along its ridge. That is the drop at x less what a Newton step
// along q's level set wins back, or NaN if the step is long.
func (t *Top) rootDevianceAt(q Quantity, x []float64, z float64, quadratic bool) (_ float64, err error) {
	normal := t.slopes(q, x)
	if normal == nil {
		return math.NaN(), nil
	}
	var drop, regained float64
	if quadratic {
		cos := floats.Dot(normal, t.slopes(q, t.found.X)) / floats.Norm(normal, 2) / t.StdErr(q)
		drop, regained = z*z/2, z*z/2*(1-cos*cos)
	} else {
		var grad []float64
		drop, grad, err = t.dropAt(x, t.across(normal))
		regained = floats.Dot(grad, grad) / 2
	}
	if !(regained < mostRegained*drop) {
		return math.NaN(), err
	}
	return math.Sqrt(2 * (drop - regained)), err
}

// across returns steps of one standard error, at right angles to each other and to
// the normal, or nil if there are none. A Householder reflection makes them.
func (t *Top) across(normal []float64) *mat.Dense {
	p, k := t.found.Root.Dims()
	if k == 1 {
		return nil
	}
	v := mat.NewVecDense(k, nil)
	v.ScaleVec(1/floats.Norm(normal, 2), mat.NewVecDense(k, normal))
	v.SetVec(0, v.AtVec(0)+math.Copysign(1, v.AtVec(0)))
	var image mat.VecDense
	var reflected mat.Dense
	image.MulVec(t.found.Root, v)
	reflected.RankOne(t.found.Root, -2/mat.Dot(v, v), &image, v)
	return mat.DenseCopyOf(reflected.Slice(0, p, 1, k))
}

// dropAt returns the drop in log-likelihood at x, and its slope along each column
// of basis. X lies on the tangent of the equalities, and is taken as if it had
// been moved onto them.
func (t *Top) dropAt(x []float64, basis *mat.Dense) (drop float64, grad []float64, err error) {
	var jet objective.Jet
	if basis != nil && t.nll.Exact() >= objective.Gradient && t.straight() {
		err = t.nll.Eval(&jet, x, basis, objective.Gradient)
		return jet.F - t.found.F, jet.Grad, err
	}
	at := func(x []float64) float64 {
		if err == nil {
			err = t.nll.Eval(&jet, x, nil, objective.Value)
		}
		for i, c := range t.problem.Space.Constraints {
			if c.Equality && jet.F < math.Inf(1) {
				jet.F += t.found.Multipliers[i] * c.Func(x)
			}
		}
		return jet.F - t.found.F
	}
	drop = at(x)
	for j := 0; basis != nil && j < basis.RawMatrix().Cols; j++ {
		const h = 0.02 // one side is enough, since the curvature is known to be near 1
		grad = append(grad, (at(floats.AddScaledTo(make([]float64, len(x)), x, h, mat.Col(nil, j, basis)))-drop)/h-h/2)
	}
	return drop, grad, err
}

// isCurved reports whether a function curves, away from its ridge, so much that its
// extremes may lie elsewhere, as those of a + b² do where b is near 0.
func (t *Top) isCurved(q Quantity, z float64) bool {
	if q.Func == nil {
		return false
	}
	x, root := t.found.X, t.found.Root
	centre, most := q.Func(x), mostCurvature*z*t.StdErr(q)
	_, k := root.Dims()
	for i := range k {
		for j := range i + 1 {
			up, down, length := slices.Clone(x), slices.Clone(x), z/math.Sqrt2
			if i == j {
				length = z / 2
			}
			for n := range x {
				step := length * (root.At(n, i) + root.At(n, j))
				up[n], down[n] = x[n]+step, x[n]-step
			}
			if !t.problem.Space.Contains(up) || !t.problem.Space.Contains(down) || !(math.Abs(q.Func(up)+q.Func(down)-2*centre) < most) {
				return true
			}
		}
	}
	return false
}

// quadraticAlong reports for each ridge whether the likelihood is quadratic along it
// out to z. With many rows and many ridges, a few Hessians show that for less
// than two values on each.
func (t *Top) quadraticAlong(ridges [][]float64, z float64) ([]bool, error) {
	quadratic, root := make([]bool, len(ridges)), t.found.Root
	if t.nll.Exact() < objective.Hessian || root == nil || !t.straight() ||
		t.problem.Data.Rows < manyRows || len(ridges) < 2*hessianProbes {
		return quadratic, nil
	}
	p, k := root.Dims()
	basis := mat.NewDense(p, len(ridges), nil)
	for i, ridge := range ridges {
		if ridge != nil {
			quadratic[i] = true
			basis.SetCol(i, ridge)
		}
	}
	rng := rand.New(rand.NewPCG(1, uint64(k)))
	for range hessianProbes {
		u, x := mat.NewVecDense(k, nil), mat.NewVecDense(p, nil)
		for i := range k {
			u.SetVec(i, z*rng.NormFloat64())
		}
		x.MulVec(root, u)
		floats.Add(x.RawVector().Data, t.found.X)
		var jet objective.Jet
		if err := t.nll.Eval(&jet, x.RawVector().Data, basis, objective.Hessian); err != nil {
			return nil, err
		}
		for i := range quadratic { // the curvature along a ridge is 1 at the top
			quadratic[i] = quadratic[i] && jet.F < math.Inf(1) && math.Abs(jet.Hess.At(i, i)-1) < z*mostThirdDerivative
		}
	}
	return quadratic, nil
}
