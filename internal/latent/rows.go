package latent

import (
	"math"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/vec"
	"gonum.org/v1/gonum/mat"
)

// rows computes terms on a batch of units, with the variables at whatever their columns hold.
type rows struct {
	*Engine
	units *frame.Units
	// code and run are the quick programs and their runner, or the careful ones.
	code    *programs
	run     *expr.RowRunner
	runners map[*programs]*expr.RowRunner
	basis   *mat.Dense

	count     int
	columns   [][]float64
	axes      [][]float64 // the continuous variables' columns
	groupings []grouping  // by factor
	unitOf    []int32     // for each row
	unitCount int
	weights   []float64 // of each unit
	steps     []float64 // along each axis, where the terms are differenced

	own, fixed, out, tangents, scratch expr.Buffers
	tangentsOf                         [][][]float64 // by variable of the programs
}

func (e *Engine) newRows(u *frame.Units) *rows {
	r := &rows{Engine: e, units: u, runners: map[*programs]*expr.RowRunner{}, columns: make([][]float64, e.width()), groupings: make([]grouping, len(e.factors))}
	r.use(e.quick)
	return r
}

func (r *rows) use(code *programs) {
	if r.runners[code] == nil {
		r.runners[code] = code.Runner(expr.Data{Columns: r.units.Columns, Range: r.units.Range, Hints: r.Hints})
	}
	r.code, r.run = code, r.runners[code]
}

// Set implements [span.Worker].
func (r *rows) Set(theta []float64, basis *mat.Dense, k int) {
	r.basis = basis
	r.use(r.quick)
	r.run.Set(theta, basis, k)
}

// takeCare turns to the careful programs for the rest of a batch, and reports whether that is a change.
func (r *rows) takeCare() bool {
	if r.code != r.quick {
		return false
	}
	quick := r.run
	r.use(r.careful())
	r.run.Set(quick.Theta(), r.basis, quick.K)
	r.fix()
	return true
}

// load points the columns at the units from first up to end.
func (r *rows) load(first, end int) {
	u := r.units
	lo, hi := u.Starts[first], u.Starts[end]
	r.use(r.quick)
	if r.count == u.Len { // the only batch is loaded already
		r.fix()
		return
	}
	r.count, r.unitCount, r.unitOf = hi-lo, end-first, r.unitOf[:0]
	for unit := first; unit < end; unit++ {
		for range u.Starts[unit+1] - u.Starts[unit] {
			r.unitOf = append(r.unitOf, int32(unit-first))
		}
	}
	for c := range r.Plan.columns {
		r.columns[c] = u.Columns[c][lo:hi]
	}
	own := r.own.Get(1+2*len(r.variables), r.count)
	own = own[copy(r.columns[r.Plan.columns:r.width()], own):]
	if weights := r.columns[r.Plan.columns]; u.Weights == nil || r.eachRow() {
		vec.Fill(weights, 1)
	} else {
		copy(weights, u.Weights[lo:])
	}
	r.axes = r.axes[:0]
	for i, v := range r.variables {
		r.columns[v.Column] = own[i]
		if !v.Discrete {
			r.axes = append(r.axes, own[i])
		}
	}
	for n, f := range r.factors {
		var codes []float64
		if f.key >= 0 {
			codes = r.columns[f.key]
		}
		r.groupings[n].set(codes, r.count)
		for _, i := range f.variables {
			heads := r.columns[r.Plan.columns+1+i]
			clear(heads)
			for _, row := range r.groupings[n].heads {
				heads[row] = 1
			}
		}
	}
	r.fix()
}

// fix computes the parts of the programs that depend on no variable.
func (r *rows) fix() {
	r.columns = append(r.columns[:r.width()], r.fixed.Get(r.code.fixed.Outputs, r.count)...)
	r.run.Run(r.columns[r.width():], r.code.fixed, r.columns, 0, r.count)
}

// compute returns a program's outputs on the batch, good until the next call.
func (r *rows) compute(p *expr.RowProgram) [][]float64 {
	out := r.out.Get(p.Outputs, r.count)
	r.run.Run(out, p, r.columns, 0, r.count)
	return out
}

// values returns each row's term.
func (r *rows) values() []float64 { return r.compute(r.code.value)[0] }

// alongAxes returns each row's term, its slope along each axis, and the lower half of its curvature.
func (r *rows) alongAxes() [][]float64 {
	if r.Opaque {
		return r.differenced()
	}
	out := r.compute(r.code.inAxes)
	for _, d := range out[1:] {
		if !numeric.Finite(vec.Sum(d)) && r.lostWhereFinite(d, out[0]) && r.takeCare() {
			return r.compute(r.code.inAxes)
		}
	}
	return out
}

func (r *rows) lostWhereFinite(derivative, values []float64) bool {
	for i, d := range derivative {
		if math.IsNaN(d) && numeric.Finite(values[i]) {
			return true
		}
	}
	return false
}

// axisStep differences a row's term, whose scale along an axis is seldom far below 1, to about 8 digits.
const axisStep = 0x1p-11

// differenced is alongAxes for a term that has no derivatives.
func (r *rows) differenced() [][]float64 {
	const mostTries = 12
	d := len(r.axes)
	out := r.scratch.Get(3+d+triangle(d), r.count)
	out, saved := out[:len(out)-2], out[len(out)-2:]
	copy(out[0], r.values())
	r.steps = calculus.Zeros(r.steps, d)
	for a := range d {
		r.steps[a] = axisStep
		for try, bend := 0, out[1+d+cell(a, a)]; ; try++ {
			r.secondDifference(bend, out[1+a], out[0], saved, a, a)
			factor := r.stepFactor(bend, out[0])
			if factor == 1 || try == mostTries {
				break
			}
			r.steps[a] *= factor
		}
		vec.DivScalar(out[1+a], out[1+a], 2*r.steps[a])
	}
	for a := range d {
		for b := range a {
			bend := out[1+d+cell(a, b)]
			r.secondDifference(bend, nil, out[0], saved, a, b)
			vec.Sub(bend, bend, out[1+d+cell(a, a)])
			vec.Sub(bend, bend, out[1+d+cell(b, b)])
			vec.DivScalar(bend, bend, 2*r.steps[a]*r.steps[b])
		}
	}
	for a, step := range r.steps {
		vec.DivScalar(out[1+d+cell(a, a)], out[1+d+cell(a, a)], step*step)
	}
	return out
}

// secondDifference stores that of the terms, for a step along two axes or twice the same, and
// in first, unless it is nil, the difference between the two sides.
func (r *rows) secondDifference(dst, first, centre []float64, saved [][]float64, a, b int) {
	copy(saved[0], r.axes[a])
	copy(saved[1], r.axes[b])
	vec.MulScalar(dst, centre, -2)
	for _, side := range []float64{1, -1} {
		vec.AddScalar(r.axes[a], saved[0], side*r.steps[a])
		vec.AddScalar(r.axes[b], saved[1], side*r.steps[b])
		values := r.values()
		vec.Add(dst, dst, values)
		if side > 0 {
			copy(first, values)
		} else {
			vec.Sub(first, first, values)
		}
	}
	copy(r.axes[a], saved[0])
	copy(r.axes[b], saved[1])
}

// stepFactor returns what to multiply a step by, given its second differences. A random variable
// is standardised, but a level may have any units.
func (r *rows) stepFactor(differences, terms []float64) float64 {
	const least, most, factor = 1e-9, 1e-5, 16 // shares of the terms' size
	if !r.maximized() {
		return 1
	}
	_, change := vec.SumAbs(differences)
	switch _, size := vec.SumAbs(terms); {
	case change < least*size:
		return factor
	case change < most*size || !numeric.Finite(size):
		return 1
	}
	return 1.0 / factor
}

// findTangents computes the change in each predictor along the runner's directions.
func (r *rows) findTangents() {
	var predictors []int
	for _, d := range r.code.slopes {
		if !r.run.IsParam(d.J) {
			predictors = append(predictors, d.J)
		}
	}
	k := r.run.K
	all := r.tangents.Get(len(predictors)*k, r.count)
	if len(r.tangentsOf) < r.code.Variables() { // which may be a million, too many to clear for each batch
		r.tangentsOf = make([][][]float64, r.code.Variables())
	}
	for i, variable := range predictors {
		r.tangentsOf[variable] = all[i*k:][:k]
		r.run.Tangents(r.tangentsOf[variable], variable, r.columns, 0, r.count)
	}
}

// contraction returns one for the batch, whose tangents have been found.
func (r *rows) contraction(c *expr.Contraction) *expr.Contraction {
	c.RowRunner = r.run
	if c.TangentsOf == nil {
		c.TangentsOf = func(variable int) [][]float64 { return r.tangentsOf[variable] }
	}
	return c
}
