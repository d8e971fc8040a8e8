package search

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/local"
	"gonum.org/v1/gonum/floats"
)

// A verdict is what the verifier found at a point.
type verdict struct {
	status Status
	evidence
	origin []float64 // the point that was judged
	// smooth is the measured point with the rough parameters held.
	smooth *local.Point
	// valley, if set, is a standard error of one more parameter that smooth holds.
	valley []float64
	// better, if set, is a higher point: one to restart from or, on a runaway,
	// the furthest reached.
	better  []float64
	reached float64 // the value there, once the search has moved to it
	spike   bool
	// numb says that rounding has swallowed the data, so that no parameter matters.
	numb bool
}

// degenerate reports whether the point lies on or beside an edge where the
// likelihood is infinite, or where rounding makes peaks of its own.
func (v *verdict) degenerate() bool {
	return v.unbounded || v.spike || v.noisy || v.numb && v.status != NoMaximum
}

// plain reports whether the point is a maximum that needed no probe.
func (v *verdict) plain() bool { return v.status == Converged && len(v.rays) == 0 }

// wentFar reports whether a probe went far uphill.
func (v *verdict) wentFar() bool {
	return slices.ContainsFunc(v.rays, func(r ray) bool { return r[0].climbed || r[1].climbed })
}

// lost reports whether the probes could make out no top with a curvature.
func (v *verdict) lost() bool {
	return len(v.rays) > 0 && !v.degenerate() && (v.status != Converged || len(v.rough) > 0)
}

// asRunaway returns the verdict on a climb that ended where rounding hides the
// slope, with nothing more to gain.
func (v *verdict) asRunaway() *verdict {
	for i := range v.rays {
		for j, s := range v.rays[i] {
			if s.climbed {
				v.rays[i][j].outcome = rises
			}
		}
	}
	v.status, v.improvable, v.better = NoMaximum, false, nil
	return v
}

// verify judges p, which it measures but does not move. It reduces the problem
// to the tangent space of what is active, measures the curvature there, probes
// whatever is not a plain quadratic bowl, and decides. trusted says that the
// same maximum has been verified on a subsample.
func (f *field) verify(p *local.Point, trusted bool) *verdict {
	defer f.bill(&f.counts.Verifier)()
	v := &verdict{origin: p.X, smooth: p}
	f.examine(v, trusted)
	v.status = decide(v.evidence)
	return v
}

func (f *field) examine(v *verdict, trusted bool) {
	p := v.smooth
	if p.Noise() > mostNoise { // which may have been measured far from here
		p.MeasureNoise()
		p.State = local.Unmeasured
	}
	p.Measure(fine)
	grain, _ := p.Grain()
	collapsed := p.State == local.Stationary && grain > rowGrain*math.Sqrt(float64(f.rows()))
	if v.unbounded = (p.State == local.Unresolved || collapsed) && !trusted; v.unbounded {
		return
	}
	if grain > coarseGrain && p.Stretch() > narrowValley || p.Noise() > mostNoise {
		v.noisy = true
		return
	}
	v.stationary = (p.State == local.Stationary || p.State == local.Unresolved) && !p.Saddle()
	steady := p.Drift() < local.ExactDrift
	if v.stationary && trusted && steady && !p.Weak() {
		return
	}
	weak := misfits(p)
	v.numb = len(weak) > 0 && f.absorbs(p.X) && !slices.ContainsFunc(p.Directions(), func(d local.Direction) bool { return !d.Flat })
	if len(weak) == 0 && v.stationary && p.Stretch() > doubtfulStretch && !trusted {
		weak = longest(p)
	}
	if v.stationary && len(weak) == 0 && (steady || p.Exact == exactHessian) {
		return
	}
	if p.MeasureNoise() {
		p.State = local.Unmeasured
		f.examine(v, trusted)
		return
	}
	if v.noisy = p.Noise() > mostNoise || jagged(p); v.noisy {
		return
	}
	among := p.Free()
	if v.stationary && f.thrift() < 1 {
		among = carriers(p, weak)
	}
	if rough, pole := roughParams(p, among); len(rough) > 0 {
		f.examineRough(v, rough, pole)
		return
	}
	// A solver that stops well short has usually been held up by kinks nearby.
	if !v.stationary && p.Distance() > 1 && f.searchDirectly(v, stillGaining) {
		return
	}
	if !v.stationary && len(weak) == 0 && p.Distance() < nearlyStationary {
		v.improvable, v.better = true, p.X // a plain bowl: the solver has only to finish
		return
	}
	if !v.stationary && len(weak) == 0 {
		weak = []local.Direction{slices.MaxFunc(p.Directions(), func(a, b local.Direction) int {
			return int(math.Copysign(1, math.Abs(a.Slope)-math.Abs(b.Slope)))
		})}
	}
	f.probe(v, weak)
	if decide(v.evidence) == NotConverged && v.better == nil {
		f.searchDirectly(v, leastGain)
	}
}

// searchDirectly reports whether a direct search, if the solver may use one,
// gains more than least.
func (f *field) searchDirectly(v *verdict, least float64) bool {
	if !f.auto {
		return false
	}
	p := v.smooth
	q := p.Clone()
	if local.Direct(q, fine); q.F < p.F-max(least, 10*p.Noise()) {
		v.improvable, v.better = true, q.X
	}
	return v.better != nil
}

// absorbs reports whether some parameter is so large that a column would be lost
// in a sum with it.
func (r *run) absorbs(x []float64) bool {
	return slices.ContainsFunc(r.pools, func(p pool) bool { return floats.Norm(x, math.Inf(1)) > absorbing*p.spread() })
}

// isBowl reports whether a candidate is a maximum that would need no probe.
func (f *field) isBowl(c *candidate) bool {
	defer f.bill(&f.counts.Verifier)()
	return c.sound() && len(misfits(c.Point)) == 0
}

// misfits returns the directions along which the function's own values do not
// bear out its quadratic model. Of many, several are tried at once first.
func misfits(p *local.Point) []local.Direction {
	// Several difference steps, since a stencil always agrees with itself.
	t := max(checkStep, min(1, 4*p.Step()))
	fits := func(directions ...local.Direction) bool {
		d := local.Together(directions)
		for _, t := range []float64{t, -t} {
			ratio := math.NaN()
			if !d.Flat {
				ratio = (p.Rise(d, t) - d.Slope*t) / (t * t / 2)
			}
			// A bound in the way excuses one direction, but must not hide others.
			if d.Flat || math.IsNaN(ratio) && len(directions) > 1 || math.Abs(ratio-float64(len(directions))) > checkTolerance+8*p.Noise()/(t*t) {
				return false
			}
		}
		return true
	}
	var weak []local.Direction
	all := p.Directions()
	for group := range slices.Chunk(all, checkedTogether) {
		if len(all) <= checkedTogether || !fits(group...) {
			weak = append(weak, slices.DeleteFunc(group, func(d local.Direction) bool { return fits(d) })...)
		}
	}
	return weak
}

// longest returns the direction that moves some parameter by the most of that
// parameter's own standard errors, if any direction is free.
func longest(p *local.Point) (found []local.Direction) {
	most := 0.0
	for _, d := range p.Directions() {
		for j, du := range d.Step {
			if length := math.Abs(du) * p.Sharpness(j); length > most {
				found, most = []local.Direction{d}, length
			}
		}
	}
	return found
}

// carriers returns the parameters that have a fair share in some of the directions.
func carriers(p *local.Point, directions []local.Direction) (params []int) {
	shares := make([]float64, len(p.X))
	for _, d := range directions {
		for j, du := range d.Step {
			shares[j] = math.Abs(du) * p.Sharpness(j)
		}
		most := slices.Max(shares)
		for j, share := range shares {
			if share > most/10 && !slices.Contains(params, j) {
				params = append(params, j)
			}
		}
	}
	return params
}
