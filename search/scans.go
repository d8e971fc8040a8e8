package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/local"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/scan"
	"github.com/mle/mle/internal/verify"
	"github.com/mle/mle/objective"
)

const (
	// A line may have leastStations, or as many as make mostRowVisits: some ten seconds.
	// Differences cost about differencedCost times as much.
	leastStations, mostRowVisits, differencedCost = 2000, 4e8, 8
	// The best fewPeaks of a line become starts, and up to manyPeaks that are rivals.
	fewPeaks, manyPeaks = 4, 16
	// A line along knots begins with fineSkeleton stations, or coarseSkeleton where they
	// are costly or one of many lines.
	fineSkeleton, coarseSkeleton = 128, 32
	// mostScanned parameters are each worth a walk.
	mostScanned = 20
)

// A survey is what the scans of one stage have shown.
type survey struct {
	breaks []objective.Break
	// scanned says that they have been scanned, or that a walk has followed a cycle.
	scanned bool
	// scannedF is the leader's value after the last scan of them.
	scannedF float64
	// stations are those along knots, for intervals.
	stations []scan.Station
	// cutOff lists the parameters whose scans ran out of stations.
	cutOff []int
}

func (s sample) hints() objective.Hinted {
	if s.units != nil {
		hints, _ := s.units.(objective.Hinted)
		return hints
	}
	hints, _ := s.obj.(objective.Hinted)
	return hints
}

func (s sample) moves(param int) bool {
	_, fixed := s.Fixed[param]
	return !fixed
}

// knownBreaks returns those that the objective states, and those that findBreaks has found.
func (s sample) knownBreaks() (breaks []objective.Break) {
	hints := s.hints()
	if hints == nil || s.Effort >= OneStart {
		return nil
	}
	for _, c := range s.compared {
		breaks = append(breaks, objective.Break{Param: c.param, Places: func([]float64) []float64 {
			return distinct(hints.Columns()[c.column])
		}})
	}
	return slices.DeleteFunc(append(breaks, hints.Breaks()...), func(b objective.Break) bool { return !s.moves(b.Param) })
}

// A comparison is a parameter that the likelihood has been seen to compare with a column.
type comparison struct{ param, column int }

func distinct(column []float64) []float64 {
	values := slices.DeleteFunc(slices.Clone(column), func(v float64) bool { return !numeric.Finite(v) })
	slices.Sort(values)
	return slices.Compact(values)
}

// findBreaks looks for steps and kinks in a function whose form is unknown.
func (s *stage) findBreaks() {
	const mostColumns = 12
	hints := s.hints()
	if hints == nil || s.Exact == calculus.Hessian || len(s.compared) > 0 || len(s.winner.Free()) > mostScanned {
		return
	}
	columns := hints.Columns()
	for c, column := range columns[:min(len(columns), mostColumns)] {
		values := distinct(column)
		for _, j := range s.winner.Free() {
			if slices.ContainsFunc(s.probePoints(), func(p *local.Point) bool { return scan.BreaksAt(p, j, values) }) {
				s.compared = append(s.compared, comparison{j, c})
			}
		}
	}
	s.breaks, s.scannedF = s.knownBreaks(), math.Inf(1)
}

// probePoints returns the winner and, unless it is a maximum, the next best point too.
func (s *stage) probePoints() []*local.Point {
	points := []*local.Point{s.winner.Point}
	if i := slices.IndexFunc(s.candidates, func(c *candidate) bool { return c != s.winner }); i >= 0 && !s.winner.converged() {
		points = append(points, s.candidates[i].Point)
	}
	return points
}

// scanBreaks scans each break from the leader, and again for as long as that gains. It
// reports whether it made any scan.
func (s *stage) scanBreaks() (scanned bool) {
	const mostRounds = 6
	for round := 0; round < mostRounds && len(s.breaks) > 0 && !s.stopped(); round++ {
		lead := s.leader()
		if lead == nil || lead.F > s.scannedF-sameHeight {
			break
		}
		scanned, s.scanned, s.rugged = true, true, true
		s.scannedF, s.stations, s.cutOff = lead.F, nil, nil
		if round == 0 {
			s.scanPairs()
		}
		for _, b := range s.breaks {
			s.scanBreak(b, s.leader().X, s.Rows() <= firstSample && len(s.breaks) <= 2)
		}
		if len(s.breaks) == 1 && s.breaks[0].Periodic { // its grid owes nothing to the leader
			s.scannedF = s.leader().F
		}
	}
	return scanned
}

// scanPairs moves two knots at once, which scans of one at a time cannot. It scans each
// with the other at the first one's place, and at a few more.
func (s *stage) scanPairs() {
	const places, mostBreaks = 7, 4
	for _, a := range s.breaks {
		for _, b := range s.breaks {
			if a.Param == b.Param || a.Periodic || b.Periodic {
				continue
			}
			x := slices.Clone(s.leader().X)
			others, knots := []float64{x[a.Param]}, b.Places(x)
			for i := 0; i < places && len(knots) > 1 && len(s.breaks) <= mostBreaks && s.Rows() <= wideRows; i++ {
				at := (2*i + 1) * (len(knots) - 1) / (2 * places)
				others = append(others, knots[at]/2+knots[at+1]/2)
			}
			for _, x[b.Param] = range others {
				if s.space.Domains[b.Param].Contains(x[b.Param]) {
					s.scanBreak(a, x, false)
				}
			}
		}
	}
}

// scanBreak scans one break, with the others held as they are in x.
func (s *stage) scanBreak(b objective.Break, x []float64, fine bool) {
	line := s.newLine(b.Param, x)
	if line == nil {
		return
	}
	places := b.Places(x)
	switch {
	case b.Periodic:
		line.Grid(places)
	case fine:
		line.Knots(places, fineSkeleton)
	default:
		line.Knots(places, coarseSkeleton)
	}
	s.tryPeaks(b.Param, line)
	if !b.Periodic {
		s.stations = append(s.stations, line.Stations...)
	}
}

// newLine returns a line along a parameter through x, which may also draw on the first
// start, in case x has run away. It holds the other breaks.
func (s *stage) newLine(param int, x []float64) *scan.Line {
	var held []int
	first := slices.Clone(s.source.First)
	for _, b := range s.breaks {
		held = append(held, b.Param)
		if first != nil {
			first[b.Param] = x[b.Param]
		}
	}
	var bases []*local.Point
	for _, from := range [][]float64{x, first} {
		if from == nil {
			continue
		}
		if p := local.NewPoint(s.Problem, from); p.Possible() {
			bases = append(bases, p)
		}
	}
	if bases == nil {
		return nil
	}
	visits := mostRowVisits
	if s.Exact < calculus.Hessian {
		visits /= differencedCost
	}
	return scan.NewLine(param, held, max(leastStations, int(visits)/s.Rows()), bases...)
}

// tryPeaks runs the solver from a line's best peaks.
func (s *stage) tryPeaks(param int, line *scan.Line) {
	if line.Unfinished {
		s.cutOff = append(s.cutOff, param)
	}
	peaks := line.Peaks()
	for i, peak := range peaks {
		if i >= manyPeaks || i >= fewPeaks && peak.F > peaks[0].F+rivalMargin {
			break
		}
		// One that is level with a judged point lies on its ridge, or further out on its runaway.
		known := func(c *candidate) bool {
			return slices.Equal(c.start, peak.X) || c.verdict != nil && math.Abs(c.F-peak.F) < sameHeight
		}
		if !slices.ContainsFunc(s.candidates, known) {
			s.try(peak.X, verify.Coarse)
		}
	}
}

// walk follows each parameter's profile outward from the winner, and tries the peaks that
// it meets. That finds a higher limit behind a dip, a narrower part, a part that belongs
// elsewhere in the data, and the cycles of a function whose form is unknown.
func (s *stage) walk() {
	// At lossEach for every row, a profile is past any hope. Rows show about turnsEach turns each
	// before their cycles repeat.
	const lossEach, leastLoss, turnsEach, strides = 1.5, 50, 4, 24
	top := s.winner
	if len(top.Free()) > mostScanned || top.verdict == nil || top.verdict.Degenerate() {
		return
	}
	for _, j := range top.Free() {
		line := s.newLine(j, top.X)
		if line == nil || s.stopped() || slices.ContainsFunc(s.breaks, func(b objective.Break) bool { return b.Param == j }) {
			continue
		}
		route := scan.Route{Step: firstStep(top.Point, j), Ceiling: top.F + leastLoss + lossEach*float64(s.Rows()), Turns: turnsEach * s.allRows}
		if home := s.source.Home(j, top.X[j]); home != nil && !s.space.Domains[j].Transformed() {
			route.Low, route.High = home[0], home[len(home)-1]
			route.Stride = (route.High - route.Low) / strides
		}
		if line.Walk(route) {
			s.scanned = true
		}
		s.tryPeaks(j, line)
	}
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

// near returns the regular points that come close to the winner, best first.
func (s *stage) near() []Maximum {
	const most = 400
	near := slices.DeleteFunc(s.others(), func(m Maximum) bool { return m.Twin })
	slices.SortStableFunc(s.stations, scan.ByHeight)
	for _, at := range s.stations {
		if at.Regular && at.F > s.winner.F-sameHeight && at.F < s.winner.F+rivalMargin && len(near) < most {
			near = append(near, Maximum{X: at.X, F: at.F})
		}
	}
	slices.SortStableFunc(near, func(a, b Maximum) int { return cmp.Compare(a.F, b.F) })
	return near
}
