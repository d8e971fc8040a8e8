package search

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/local"
)

// choose verifies candidates from the highest likelihood down, and sets the
// winner. The highest wins, unless it lies on or beside a degenerate edge: then
// the highest broad maximum does, if there is one.
func (f *field) choose() {
	for settled := 0; settled < mostSettled && !f.stopped(); settled++ {
		f.sort()
		c := f.pick()
		if c == nil || c.verdict != nil {
			// A run that was cut short, or stopped by a kink, might yet have won.
			if f.winner = c; !f.settleUnfinished() {
				return
			}
			continue
		}
		f.settle(c)
	}
	f.sort()
	f.candidates = slices.DeleteFunc(f.candidates, func(c *candidate) bool { return c.verdict == nil && !f.stopped() })
	f.winner = f.pick()
}

// pick returns the winner among sorted candidates, or the next to verify.
func (f *field) pick() *candidate {
	var fallback *candidate
	for _, c := range f.candidates {
		v := c.verdict
		switch {
		case v == nil && c.State == local.Unresolved && fallback != nil && !fallback.verdict.noisy:
		case v == nil:
			return c
		case v.degenerate():
			if fallback == nil || v.status == Converged && fallback.verdict.status != Converged || fallback.verdict.noisy && !v.noisy {
				fallback = c
			}
		case v.status == Converged || fallback == nil || v.status == NoMaximum && fallback.verdict.status != Converged:
			return c
		}
	}
	return fallback
}

// settleUnfinished settles the best unfinished candidate, if few have been and
// it is not hopeless.
func (f *field) settleUnfinished() bool {
	done := 0
	for _, c := range f.candidates {
		if c.verdict != nil {
			if c.verdict.degenerate() {
				continue
			}
			done++
		} else if c.State != local.Stationary && c.State != local.Unresolved && done < mostUnfinished {
			// Beside a plateau, a run that an edge has stopped may be the one maximum.
			converged := f.winner.verdict.status == Converged
			if (converged || c.State != local.Stalled) && f.slopesTo(c, f.winner) {
				continue
			}
			if converged && f.winner.hits >= leastStarts && c.F > f.winner.F+rivalMargin {
				return false
			}
			f.settle(c)
			return true
		}
	}
	return false
}

// settle finishes a candidate and verifies it, restarting the solver from any
// better point that the verifier finds.
func (f *field) settle(c *candidate) {
	before := c.F
	var climb *verdict // the last whose probe went far uphill
	for restarts := 0; ; restarts++ {
		if c.State != local.Unresolved && f.Effort != Bare {
			if p := c.Clone(); f.solve(p, fine) == nil && p.Possible() {
				c.Point = p
			}
		}
		c.verdict = f.verify(c.Point, false)
		if c.verdict.improvable && c.verdict.wentFar() {
			climb = c.verdict
		} else if climb != nil && climb.reached-c.F < stillGaining && c.verdict.lost() {
			c.verdict = climb.asRunaway()
		}
		better := c.verdict.better
		if better == nil || f.Effort == Bare || f.stopped() {
			break
		}
		c.MoveTo(better)
		c.verdict.reached = c.F
		if c.verdict.status != NotConverged || restarts == mostRestarts {
			break
		}
		if c.Rescale(); f.auto && restarts > 0 { // Newton's method keeps stopping short
			local.Direct(c.Point, fine)
			c.Rescale()
		}
	}
	if len(c.verdict.rough) == 0 && !c.verdict.degenerate() && c.State == local.Stationary {
		f.climbed = max(f.climbed, before-c.F)
	}
	if len(f.candidates) > 1 && !c.verdict.degenerate() {
		c.verdict.spike = f.isSpike(c.Point)
	}
	for _, other := range f.candidates {
		if other != c && other.verdict != nil && other.verdict.status == c.verdict.status && math.Abs(other.F-c.F) < sameHeight {
			total := other.hits + c.hits
			c.hits, other.hits = total, total
		}
	}
}

// others returns the lower maxima that came close to the winner.
func (f *field) others() []Maximum {
	var others []Maximum
	for _, c := range f.candidates {
		gap := c.F - f.winner.F
		// Where there are kinks, a run may come to rest on one that is no maximum.
		if c.sound() && (c.verdict != nil || len(f.winner.verdict.rough) == 0) && gap > leastRivalGap && gap < rivalMargin && len(others) < mostOthers {
			others = append(others, Maximum{X: c.X, F: c.F})
		}
	}
	return others
}

// slopesTo reports whether the straight way from c to the winner is all uphill
// in likelihood, in which case c is the same maximum, unfinished.
func (f *field) slopesTo(c, winner *candidate) bool {
	defer f.bill(&f.counts.Verifier)()
	du, height := f.moves(c.X, winner.X), c.F
	for _, t := range []float64{0.01, 0.1, 0.3, 0.5, 0.7, 0.9} {
		next := f.Value(c.Shifted(du, t))
		if !(next <= height+c.Noise()) {
			return false
		}
		height = next
	}
	return true
}

// approach judges a level top again from where runs first come near it. Far out
// on a runaway the rise is lost in rounding, and it looks like a ridge.
func (f *field) approach(c *candidate) {
	starts := [][]float64{f.first}
	for _, other := range f.candidates {
		if v := other.verdict; v != nil && !v.degenerate() && other.F < c.F+sameHeight {
			if v.status == NoMaximum {
				f.winner = other
				return
			}
			if v.status == NotIdentified && c.verdict.status == NotConverged {
				f.winner, c = other, other
			}
		}
		if other.F < c.F+nearTop && len(starts) <= 2*mostUnfinished {
			starts = append(starts, other.start)
		}
	}
	for _, start := range starts {
		if start == nil {
			continue
		}
		p, goal := local.NewPoint(f.Problem, start), coarse
		goal.Watch = func(_ []float64, height float64) bool { return height > c.F+nearTop }
		if !p.Possible() || f.solve(p, goal) != nil || p.F > c.F+nearTop || p.F < c.F+10*leastGain {
			continue
		}
		if v := f.verify(p, false); v.better != nil && v.wentFar() && f.Value(v.better) < c.F+sameHeight {
			p.MoveTo(v.better)
			c.Point, c.verdict = p, v.asRunaway()
			return
		}
	}
}
