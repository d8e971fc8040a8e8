package search

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/local"
	"github.com/mle/mle/internal/verify"
	"github.com/mle/mle/objective"
)

// mostPaired knots are few enough to be moved two at a time.
const mostPaired = 4

// knotted returns the breaks that are steps or kinks.
func (s *stage) knotted() []objective.Break {
	return slices.DeleteFunc(slices.Clone(s.breaks), func(b objective.Break) bool { return b.Periodic })
}

// gapAt returns the middle of the gap that lies a share of the way through a break's
// knots, or else the parameter's value in x.
func (s *stage) gapAt(b objective.Break, x []float64, share float64) float64 {
	knots := slices.DeleteFunc(slices.Clone(b.Places(x)), func(k float64) bool { return !s.space.Domains[b.Param].Contains(k) })
	if len(knots) < 2 {
		return x[b.Param]
	}
	at := int(share * float64(len(knots)-1))
	return knots[at]/2 + knots[at+1]/2
}

// placeKnots runs starts with every knot among the rows, in rising and in falling order.
// From outside the rows, the parameters on one side of a knot have no effect.
func (s *stage) placeKnots() {
	knotted := s.knotted()
	var params []int
	for _, b := range knotted {
		params = append(params, b.Param)
	}
	for range min(2, len(knotted)) {
		if s.source.First == nil {
			return
		}
		x := slices.Clone(s.source.First)
		for range min(2, len(knotted)) { // one's knots may depend on another
			for i, b := range knotted {
				x[b.Param] = s.gapAt(b, x, float64(i+1)/float64(len(knotted)+1))
			}
		}
		s.try(s.source.Wake(x, params), verify.Coarse)
		slices.Reverse(knotted)
	}
}

// eachPair calls visit with every two breaks that have knots, in both orders.
func (s *stage) eachPair(visit func(a, b objective.Break)) {
	knotted := s.knotted()
	for _, a := range knotted {
		for _, b := range knotted {
			if a.Param != b.Param && len(knotted) <= 2*mostPaired && !s.stopped() {
				visit(a, b)
			}
		}
	}
}

// scanPairs moves two knots at once, which scans of one at a time cannot. It scans each with
// the other in its place and in a few more, and then the other from the best that this gives.
func (s *stage) scanPairs() {
	shares := []float64{0.04, 0.15, 0.35, 0.5, 0.65, 0.85}
	if len(s.breaks) > mostPaired || s.Rows() > wideRows {
		shares = nil
	}
	s.eachPair(func(a, b objective.Break) {
		x := slices.Clone(s.leader().X)
		places := []float64{x[a.Param]}
		for _, share := range shares {
			places = append(places, s.gapAt(b, x, share))
		}
		for _, x[b.Param] = range places {
			if !s.space.Domains[b.Param].Contains(x[b.Param]) {
				continue
			}
			if peaks := s.scanBreak(a, x, false); len(peaks) > 0 {
				s.scanBreak(b, peaks[0].X, false)
			}
		}
	})
}

// scanDiagonals moves one end of a window and keeps the other, where each end depends on
// two parameters, such as a centre and a width.
func (s *stage) scanDiagonals() {
	const nudge, still = 1e-3, 1e-3
	s.eachPair(func(a, b objective.Break) {
		x := s.leader().X
		y := slices.Clone(x)
		y[b.Param] += nudge * (s.gapAt(b, x, 0.75) - s.gapAt(b, x, 0.25))
		knots, moved := a.Places(x), a.Places(y)
		if len(knots) < 2 || len(moved) < 2 || y[b.Param] == x[b.Param] {
			return
		}
		// The outermost knots belong to different ends, and show how each moves with b.
		db := y[b.Param] - x[b.Param]
		slopes := [2]float64{(moved[0] - knots[0]) / db, (moved[len(moved)-1] - knots[len(knots)-1]) / db}
		for i, kept := range slopes {
			rate := 1 - slopes[1-i]/kept // at which the other end moves through its knots
			line := s.newLine(a.Param, x, x[a.Param])
			if math.Abs(kept) < still || !(rate > still) || line == nil {
				continue
			}
			places := make([]float64, len(knots))
			for n, k := range knots {
				places[n] = x[a.Param] + (k-x[a.Param])/rate
			}
			line.Carry(b.Param, 1/kept)
			line.Knots(places, coarseSkeleton)
			s.tryPeaks(a.Param, line)
			s.stations = append(s.stations, line.Stations...)
		}
	})
}

// steps returns the parameters in which p lies on a level step between two knots.
func (s *stage) steps(p *local.Point) (params []int) {
	for _, b := range s.knotted() {
		if knots, at := s.gapOf(b, p.X); at > 0 && s.level(p, b.Param, knots[at-1], knots[at]) {
			params = append(params, b.Param)
		}
	}
	return params
}

// gapOf returns a break's knots within its domain, and the index of the first above x.
// The index is 0 if x lies outside them.
func (s *stage) gapOf(b objective.Break, x []float64) (knots []float64, above int) {
	lo, _ := s.space.Domains[b.Param].Lower()
	hi, _ := s.space.Domains[b.Param].Upper()
	for _, k := range b.Places(x) {
		knots = append(knots, max(lo, min(hi, k)))
	}
	knots = slices.Compact(knots)
	above, _ = slices.BinarySearch(knots, x[b.Param])
	return knots, above % max(1, len(knots))
}

// level reports whether the function is the same as at p with parameter j across a gap.
func (s *stage) level(p *local.Point, j int, lo, hi float64) bool {
	x := slices.Clone(p.X)
	return !slices.ContainsFunc([]float64{0.2, 0.8}, func(share float64) bool {
		x[j] = lo + share*(hi-lo)
		return !(math.Abs(s.Value(x)-p.F) <= 4*p.Noise())
	})
}

// climbSteps moves p to the middle of its steps, and from there to any higher one beside them.
func (s *stage) climbSteps(p *local.Point) {
	steps := s.steps(p)
	for _, b := range s.knotted() {
		knots, at := s.gapOf(b, p.X)
		if !slices.Contains(steps, b.Param) || at == 0 {
			continue
		}
		try := func(gap int, gain float64) bool {
			if gap < 1 || gap >= len(knots) {
				return false
			}
			x := slices.Clone(p.X)
			x[b.Param] = knots[gap-1]/2 + knots[gap]/2
			if !(s.Value(x) < p.F-gain) {
				return false
			}
			p.MoveTo(x)
			at = gap
			return true
		}
		try(at, -verify.LeastGain)
		for try(at+1, verify.LeastGain) || try(at-1, verify.LeastGain) {
		}
	}
}

// solveOnSteps runs the solver with the parameters held that lie on level steps, since they
// have no slope to follow and no curvature to give them a scale.
func (s *stage) solveOnSteps(p *local.Point, goal local.Goal) error {
	steps := s.steps(p)
	if len(steps) == 0 {
		return s.solve(p, goal)
	}
	held := p.Hold(steps...)
	err := s.solve(held, goal)
	*p = *held
	return err
}
