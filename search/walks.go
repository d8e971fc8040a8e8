package search

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/local"
	"github.com/mle/mle/internal/profile"
	"github.com/mle/mle/internal/scan"
	"github.com/mle/mle/internal/verify"
	"github.com/mle/mle/objective"
)

// walk follows each parameter's profile outward from a candidate, and tries the peaks that
// it meets. That finds a higher limit behind a dip, a narrower part, a part that belongs
// elsewhere in the data, and the cycles of a function whose form is unknown.
func (s *stage) walk(top *candidate) {
	// At lossEach for every row, a profile is past any hope. Rows show about turnsEach turns each
	// before their cycles repeat.
	const lossEach, leastLoss, turnsEach, strides = 1.5, 50, 4, 24
	if top == nil || len(top.Free()) > mostScanned || top.verdict != nil && top.verdict.Degenerate() || math.Abs(top.F-s.walkedF) < leastGap {
		return
	}
	s.walkedF = top.F
	defer s.skim()()
	// A top that most starts reach is no peak among many. Only a shallow dip could hide a higher one.
	const consensus, shallow = 0.6, 2 * rivalMargin
	agreed := top.verdict != nil && top.verdict.Bowl() && float64(top.hits) > consensus*float64(s.starts)
	cycled := false
	for _, j := range top.Free() {
		if s.stopped() || slices.ContainsFunc(s.breaks, func(b objective.Break) bool { return b.Param == j }) {
			continue
		}
		route := scan.Route{Step: firstStep(top.Point, j), Ceiling: top.F + leastLoss + lossEach*float64(s.Rows()), Turns: turnsEach * s.allRows}
		route.Noise, route.Height = top.Noise(), s.heightBeside
		typical := top.X[j]
		if agreed {
			route.Ceiling = top.F + shallow
		} else if c := s.source.Beside(j, typical); c != nil {
			route.Low, route.High = min(typical, c[0]), max(typical, c[len(c)-1])
			route.Stride, typical = (route.High-route.Low)/strides, c[len(c)/2]
		}
		line := s.newLine(j, top.X, typical)
		if line == nil {
			continue
		}
		if line.Walk(route) && !slices.Contains(s.verifier.Cycles, j) {
			s.scanned, s.verifier.Cycles = true, append(s.verifier.Cycles, j)
			cycled = true
		}
		s.tryPeaks(j, line)
	}
	if cycled {
		s.forgetVerdicts()
	}
}

// heightBeside returns the value at the maximum that a run from x comes to.
func (s *stage) heightBeside(x []float64) float64 {
	p := local.NewPoint(s.Problem, x)
	if local.Smooth(p, profile.ProbeGoal) != nil {
		return math.Inf(1)
	}
	return p.F
}

// firstStep returns about a standard error of parameter j, in its free coordinate.
func firstStep(p *local.Point, j int) float64 {
	const mostInflation = 1e6
	own, sum := 1/p.Sharpness(j), 0.0
	for _, d := range p.Directions() {
		if !d.Flat {
			sum += d.Step[j] * d.Step[j]
		}
	}
	return max(own, min(math.Sqrt(sum), mostInflation*own))
}

// revive carries each parameter that has no effect at the winner across the data. A peak or
// an event that lies far from every row leaves no slope to follow. It reports whether that
// led higher.
func (s *stage) revive() (higher bool) {
	top := s.winner
	if len(top.Free()) > mostScanned {
		return false
	}
	for _, j := range top.Free() {
		if !s.isIdle(top, j) {
			continue
		}
		for _, places := range s.source.Tours(j) {
			line := s.newLine(j, top.X, places[len(places)/2])
			if line == nil {
				continue
			}
			line.Grid(places)
			if peaks := line.Peaks(); len(peaks) > 0 && peaks[0].F < top.F-realGain {
				s.tryPeaks(j, line)
				higher, s.rugged = true, true
			}
		}
	}
	return higher
}

// isIdle reports whether parameter j has no effect at a candidate. One side will do, since a
// parameter that has run away may stand beside an overflow.
func (s *stage) isIdle(c *candidate, j int) bool {
	const nudge = 0.01
	x := slices.Clone(c.X)
	for _, side := range []float64{1, -1} {
		x[j] = c.X[j] + side*nudge*max(1, math.Abs(c.X[j]))
		if f := s.Value(x); f < math.Inf(1) {
			return math.Abs(f-c.F) <= max(c.Noise(), verify.LeastGain)
		}
	}
	return false
}
