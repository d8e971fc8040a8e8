package infer

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/numeric"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// deltaStep, in standard errors, differences a function to about 8 digits.
const deltaStep = 1e-3

// slopes returns the change in q at x along each column of the covariance's root,
// or nil if q has no standard error.
func (t *Top) slopes(q Quantity, x []float64) []float64 {
	root := t.found.Root
	if q.Func == nil {
		if math.IsNaN(t.found.StdErrs[q.Param]) || root == nil {
			return nil
		}
		return root.RawRowView(q.Param)
	}
	if root == nil || t.dependsOnRough(q) {
		return nil
	}
	_, k := root.Dims()
	slopes := make([]float64, k)
	if q.Grad != nil {
		grad := make([]float64, len(x))
		q.Grad(grad, x)
		mat.NewVecDense(k, slopes).MulVec(root.T(), mat.NewVecDense(len(x), grad))
		if numeric.Finite(floats.Sum(slopes)) {
			return slopes
		}
	}
	for i := range slopes {
		column := mat.Col(nil, i, root)
		at := func(by float64) []float64 { return floats.AddScaledTo(make([]float64, len(x)), x, by, column) }
		step := t.stepAlong(x, column)
		if step == 0 {
			return nil
		}
		across := func(by float64) float64 { return q.Func(at(by)) - q.Func(at(-by)) }
		slopes[i] = (8*across(step) - across(2*step)) / (12 * step)
	}
	return slopes
}

// stepAlong returns the step for differences along a column of the covariance's root, or 0 if
// the space has no room for two on each side.
func (t *Top) stepAlong(x, column []float64) float64 {
	step := deltaStep
	for j, d := range column { // an error may be only a few ulps of its estimate
		if size := t.found.StdErrs[j]; d != 0 && size > 0 {
			step = max(step, min(0.3, 1e-10*math.Abs(x[j])/size))
		}
	}
	allowed := func(by float64) bool {
		return t.problem.Space.Contains(floats.AddScaledTo(make([]float64, len(x)), x, by, column))
	}
	for ; !allowed(2*step) || !allowed(-2*step); step /= 8 {
		if step < 1e-12 {
			return 0
		}
	}
	return step
}

// dependsOnRough reports whether q changes with a parameter that is on a kink or an
// edge, whose uncertainty the covariance leaves out.
func (t *Top) dependsOnRough(q Quantity) bool {
	changes := func(y []float64) bool { return q.Func(y) != q.Func(t.found.X) }
	for j, rough := range t.found.Rough {
		if rough && slices.ContainsFunc(t.nudged(j), changes) {
			return true
		}
	}
	return false
}

// nudged returns the top with parameter j, which need have no standard error, moved a
// little to each side that the space allows.
func (t *Top) nudged(j int) (points [][]float64) {
	x := t.found.X
	for _, side := range []float64{1, -1} {
		if y := moved(x, j, side*deltaStep*(math.Abs(x[j])+deltaStep)); t.problem.Space.Contains(y) {
			points = append(points, y)
		}
	}
	return points
}

// StdErr returns q's standard error by the delta method. It is NaN where there
// is none: on a bound, a kink or an edge.
func (t *Top) StdErr(q Quantity) float64 {
	if t.isLevel(q) {
		return t.found.StdErrs[q.Param]
	}
	if se := math.Hypot(floats.Norm(t.slopes(q, t.found.X), 2), math.Sqrt(t.withinLevels(q))); se > 0 && se < math.Inf(1) && (q.Func == nil || !t.isSilent(q, se)) {
		return se
	}
	return math.NaN()
}

// Covariance returns that of some parameters, each divided by its unit.
func (t *Top) Covariance(params []int, units []float64) *mat.SymDense {
	cov := mat.NewSymDense(len(params), nil)
	if root := t.found.Root; root != nil {
		_, k := root.Dims()
		rows := mat.NewDense(len(params), k, nil)
		rows.Apply(func(a, j int, _ float64) float64 { return root.At(params[a], j) / units[a] }, rows)
		cov.SymOuterK(1, rows)
	}
	for a, i := range params {
		if !t.isLevel(t.Parameter(i)) {
			continue
		}
		column := t.withinOf(i)
		for b, j := range params[:a+1] {
			cov.SetSym(a, b, cov.At(a, b)+column[j]/units[a]/units[b])
		}
	}
	return cov
}

// ridge returns the change in the parameters that raises q by one standard error
// at the least cost in likelihood, or nil.
func (t *Top) ridge(q Quantity) []float64 {
	se := t.StdErr(q)
	if math.IsNaN(se) || t.withinLevels(q) != 0 {
		return nil
	}
	slopes, step := t.slopes(q, t.found.X), make([]float64, len(t.found.X))
	mat.NewVecDense(len(step), step).MulVec(t.found.Root, mat.NewVecDense(len(slopes), slopes))
	floats.Scale(1/se, step)
	return step
}

// moved returns a copy of x with step added to x[i].
func moved(x []float64, i int, step float64) []float64 {
	y := slices.Clone(x)
	y[i] += step
	return y
}

// axis returns the unit vector along coordinate i of n.
func axis(n, i int) []float64 { return moved(make([]float64, n), i, 1) }

// isLevel reports whether q is a level that the search did not see.
func (t *Top) isLevel(q Quantity) bool {
	return t.found.Levels != nil && q.Func == nil && t.found.Levels.Variances[q.Param] > 0
}

// levelSlopes returns q's slope in each such level, or nil if it has none.
func (t *Top) levelSlopes(q Quantity) []float64 {
	x, levels := t.found.X, t.found.Levels
	if levels == nil || q.Func == nil {
		return nil
	}
	slopes := make([]float64, len(x))
	if q.Grad != nil {
		q.Grad(slopes, x)
	}
	for i, variance := range levels.Variances {
		if variance == 0 {
			slopes[i] = 0
		} else if step := deltaStep * math.Sqrt(variance); q.Grad == nil {
			slopes[i] = (q.Func(moved(x, i, step)) - q.Func(moved(x, i, -step))) / (2 * step)
		}
	}
	if floats.Norm(slopes, 1) == 0 {
		return nil
	}
	return slopes
}

// withinLevels returns the variance that q has from the levels, with the other parameters held.
func (t *Top) withinLevels(q Quantity) float64 {
	if t.isLevel(q) {
		return t.found.Levels.Variances[q.Param]
	}
	if slopes := t.levelSlopes(q); slopes != nil {
		return floats.Dot(slopes, t.found.Levels.Times(slopes))
	}
	return 0
}

// withinOf returns a level's covariance with each parameter, with the other parameters held.
func (t *Top) withinOf(level int) []float64 {
	column := t.found.Levels.Times(axis(len(t.found.X), level))
	column[level] = t.found.Levels.Variances[level]
	return column
}
