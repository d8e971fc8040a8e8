package verify

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/local"
	"gonum.org/v1/gonum/floats"
)

// roughTolerance returns the least gain that counts where there are kinks.
func roughTolerance(p *local.Point) float64 {
	grain, _ := p.UlpStep()
	return max(LeastGain, noiseFactor*max(p.Noise(), grain))
}

// searchRough runs a direct search, since derivatives say nothing at a kink or an
// edge, and reports whether the point must give way to its end. It always does for
// the default solver, whose last stage that search is.
func (e *examination) searchRough() bool {
	q := e.Smooth.Clone()
	settled := local.Direct(q, Fine)
	if e.Direct {
		if settled {
			finishSmooth(q)
		}
		e.Searched = settled
		e.propose(q)
		return true
	}
	e.improvable = !settled || q.F < e.Smooth.F-roughTolerance(q)
	if !e.improvable {
		e.searched = true
		e.probes = append(e.probes, levelLines(q)...)
	}
	return e.improvable
}

// finishSmooth minimises over the parameters that are smooth at p.
func finishSmooth(p *local.Point) {
	rough, pole := roughParams(p, p.Free())
	if pole || len(rough) == 0 {
		return
	}
	smooth := p.Hold(rough...)
	smooth.Rescale()
	if local.Newton(smooth, Fine) == nil && smooth.F <= p.F+roughTolerance(p) {
		p.MoveTo(smooth.X)
	}
}

// hold records rough parameters, and leaves the others to be judged with them held.
func (e *examination) hold(rough []int) {
	tolerance := roughTolerance(e.Smooth)
	e.rough = append(e.rough, rough...)
	e.walls = append(e.walls, e.findWalls(rough)...)
	e.probes = append(e.probes, levelRay(e.Smooth, rough)...)
	e.Smooth = e.Smooth.Hold(rough...)
	e.Smooth.Rescale()
	e.Smooth.Measure(local.Goal{Decrement: 2 * tolerance, Polish: true})
}

// levelLines returns the axes of a widened basis along which the function is
// level both ways: ridges through a rough top.
func levelLines(p *local.Point) (probes []probe) {
	const (
		// level is the change, where a unit step should bring about 1, that shows a
		// ridge. It allows for rounding at the far end of the longest direction.
		level = 1e-3
		// A ridge must move some parameter by leastRidge of its size, since edges may
		// have left an axis so short that anything is level along it.
		leastRidge = 0.05
	)
	if len(p.Space.Constraints) > 0 {
		return nil
	}
	for _, du := range p.Axes() {
		share := 0.0
		for j, d := range p.Space.Domains {
			if d.Transformed() {
				share = max(share, math.Abs(du[j]))
			} else if du[j] != 0 {
				share = max(share, math.Abs(du[j]/p.X[j]))
			}
		}
		t := max(1, leastRidge/share)
		a, b := p.Shifted(du, t), p.Shifted(du, -t)
		if math.Abs(p.Value(a)-p.F)+math.Abs(p.Value(b)-p.F) < level {
			probes = append(probes, probe{{outcome: stays, from: p.X, end: a}, {outcome: stays, from: p.X, end: b}})
		}
	}
	return probes
}

// levelRay returns the line from the origin through several rough parameters, if the
// function is level along it without end. Far out on a runaway, each parameter alone
// has a flat top.
func levelRay(p *local.Point, rough []int) []probe {
	const nearOrigin = 1e-4
	du := make([]float64, len(p.X))
	for _, j := range rough {
		du[j] = p.Space.Domains[j].ToFree(p.X[j])
	}
	leaves := func(t float64) bool {
		return !(math.Abs(p.Value(p.Shifted(du, t))-p.F) <= max(levelGap, noiseFactor*p.Noise()))
	}
	if len(rough) < 2 || len(p.Space.Constraints) > 0 || floats.Norm(du, 2) == 0 || slices.ContainsFunc([]float64{1, 10, realTravel}, leaves) {
		return nil
	}
	out, in := side{outcome: stays, from: p.X, end: p.Shifted(du, realTravel)}, side{outcome: stays, from: p.X, end: p.X}
	if leaves(nearOrigin - 1) {
		in.outcome = falls
	}
	return []probe{{out, in}}
}
