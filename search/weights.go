package search

import (
	"math"
	"slices"

	"github.com/mle/mle/objective"
	"github.com/mle/mle/solver"
	"gonum.org/v1/gonum/floats"
)

// The total weights outside which rows are reweighed. At the upper one, rounding is
// still far too small to move an estimate. Rows are light if they weigh under lightRow each.
const lightWeight, heavyWeight, lightRow = 100.0, 1e11, 0.1

// reweigh multiplies the objective if its units weigh so little that it would look
// level, or so much that its rounding would hide its shape. It returns the factor.
func (r *run) reweigh() float64 {
	units, ok := r.obj.(objective.ByUnit)
	if !ok {
		return 1
	}
	n := units.Units()
	factorBy := func(step int) float64 {
		total := 0.0
		for i := 0; i < n; i += step {
			total += units.Weight(i) * float64(step)
		}
		if total < min(lightWeight, lightRow*float64(n)) {
			return float64(n) / total
		}
		return min(1, heavyWeight/total)
	}
	if factorBy(1+n/firstSample) == 1 {
		return 1
	}
	factor, all := factorBy(1), make([]int, n)
	if !(factor > 0 && factor < math.Inf(1)) {
		return 1
	}
	for i := range all {
		all[i] = i
	}
	r.obj = units.Select(all, slices.Repeat([]float64{factor}, n), factor)
	if trace := r.Trace; trace != nil {
		r.Trace = func(s solver.Step) {
			s.F /= factor
			trace(s)
		}
	}
	return factor
}

// restate undoes that factor in a result, which may be nil.
func (res *Result) restate(factor float64) {
	if res == nil {
		return
	}
	root := math.Sqrt(factor)
	res.F, res.Distance = res.F/factor, res.Distance/root
	floats.Scale(root, res.StdErrs)
	floats.Scale(1/factor, res.Multipliers)
	if res.Root != nil {
		res.Root.Scale(root, res.Root)
	}
	for _, maxima := range [][]Maximum{res.Others, res.Near} {
		for i := range maxima {
			maxima[i].F /= factor
		}
	}
}
