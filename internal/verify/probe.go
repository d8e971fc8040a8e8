package verify

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/local"
	"gonum.org/v1/gonum/floats"
)

// mostProbes of each kind bound the cost of probing.
const mostProbes = 8

// probe follows each weak direction both ways, holding the parameter that
// carries it and minimising over the others, as a profile does.
func (e *examination) probe(weak []local.Direction) {
	pivots, steps := pivot(e.Smooth, weak)
	if len(pivots) == 0 {
		return
	}
	// With every weak direction held, the rest is a regular problem.
	for i, du := range steps[:min(len(steps), mostProbes)] {
		if e.follow(pivots, du) {
			e.findOtherRunaways(pivots, steps[i+1:])
			return
		}
	}
	if len(pivots) > 1 && e.probeJointly(pivots, steps) {
		return
	}
	if (evidence{stationary: true, probes: e.probes}).shape() == Converged {
		e.measureWeakTop(weak)
	}
}

// follow makes one probe, and reports whether that settles the verdict.
func (e *examination) follow(held []int, du []float64) bool {
	w := newWalk(e.Smooth, e.Smooth.Hold(held...), held, du)
	p := w.both()
	e.probes = append(e.probes, p)
	if gain := e.Smooth.F - w.best.F; gain > max(LeastGain, noiseFactor*e.Smooth.Noise()) {
		e.Better = w.best
		e.improvable = !p.has(rises) || gain > stillGaining
	}
	return e.improvable || p.runaway() != nil
}

// findOtherRunaways follows the remaining steps once one has run away. They cannot
// change the verdict, but the user must deal with each.
func (e *examination) findOtherRunaways(held []int, steps [][]float64) {
	const most = 4 * mostProbes
	if e.improvable {
		return
	}
	for _, du := range steps[:min(len(steps), most)] {
		if p := newWalk(e.Smooth, e.Smooth.Hold(held...), held, du).both(); p.runaway() != nil {
			e.probes = append(e.probes, p)
		}
	}
}

// probeJointly tries the ways in which several pivots may move together, and
// reports whether that settles the verdict.
func (e *examination) probeJointly(pivots []int, steps [][]float64) bool {
	// Runaways fill a cone, which may hold none of the axes but does hold the line
	// from the origin.
	p := e.Smooth
	radial := make([]float64, len(p.X))
	for i, j := range pivots {
		floats.AddScaled(radial, p.Space.Domains[j].ToFree(p.X[j])/steps[i][j], steps[i])
	}
	if floats.Norm(radial, 2) > 0 && e.follow(pivots, radial) {
		return true
	}
	// On a ridge, the other pivots must be free to follow.
	for i, j := range pivots[:min(len(pivots), mostProbes)] {
		if e.shape() == NotIdentified || e.follow([]int{j}, steps[i]) {
			return true
		}
	}
	return false
}

// measureWeakTop finds what errors it can at a top that falls on every side but is
// no quadratic bowl.
func (e *examination) measureWeakTop(weak []local.Direction) {
	p := e.Smooth
	if !e.stationary && p.Distance() < nearlyStationary { // what is left of the slope is an artefact
		e.stationary = true
		p.State = local.Unmeasured
		p.Measure(local.Goal{Decrement: math.Pow(2*nearlyStationary, 2), Polish: true})
	}
	if !e.stationary {
		return
	}
	// Differences that the values did not bear out are no ground for an error.
	differenced := p.Exact != calculus.Hessian
	unsteady := differenced && p.Drift() > local.ExactDrift
	flat := slices.DeleteFunc(slices.Clone(weak), func(d local.Direction) bool { return !d.Flat && !unsteady })
	if (len(flat) > 0 || differenced) && e.measureValley(longest(p)) {
		return
	}
	if held, _ := pivot(p, flat); len(held) > 0 { // no curvature to give an error
		e.rough = append(e.rough, held...)
		e.Smooth = p.Hold(held...)
		e.Smooth.Measure(Fine)
	}
}

// pivot picks for each direction a parameter that carries it, by Gaussian
// elimination, and returns steps that each move one pivot and no other.
func pivot(p *local.Point, directions []local.Direction) (pivots []int, steps [][]float64) {
	for _, d := range directions {
		steps = append(steps, slices.Clone(d.Step))
	}
	sharpness := make([]float64, len(p.X))
	for _, j := range p.Free() {
		sharpness[j] = p.Sharpness(j)
		if p.Space.Domains[j].Transformed() {
			sharpness[j] *= 2 // a walk in logs covers any range in a few steps
		}
	}
	for i := range steps {
		row, column, most := -1, -1, 0.0
		for n := i; n < len(steps); n++ {
			for j, du := range steps[n] {
				if share := math.Abs(du) * sharpness[j]; share > most && !slices.Contains(pivots, j) {
					row, column, most = n, j, share
				}
			}
		}
		if row < 0 {
			return pivots, steps[:i]
		}
		steps[i], steps[row] = steps[row], steps[i]
		pivots = append(pivots, column)
		for n, step := range steps {
			if n != i {
				floats.AddScaled(step, -step[column]/steps[i][column], steps[i])
				step[column] = 0
			}
		}
	}
	return pivots, steps
}
