package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/local"
	"github.com/mle/mle/internal/scan"
	"github.com/mle/mle/internal/verify"
	"github.com/mle/mle/objective"
)

const (
	// A line may have leastStations, or as many as make mostRowVisits: some ten seconds.
	// Differences cost about differencedCost times as much.
	leastStations, mostRowVisits, differencedCost = 2000, 4e8, 20
	// The best fewPeaks of a line become starts, and up to manyPeaks that are rivals.
	fewPeaks, manyPeaks = 4, 16
	// A line along knots begins with fineSkeleton stations, or coarseSkeleton where they
	// are costly or one of many lines.
	fineSkeleton, coarseSkeleton = 128, 32
	// A leader that has gained realGain is in new country, which is worth another look.
	realGain = 1.0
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
	// walkedF is that of the last point from which each parameter was walked.
	walkedF float64
	// stations are those along knots, for intervals.
	stations []scan.Station
	// cutOff lists the parameters whose scans ran out of stations.
	cutOff []int
}

// scanBreaks scans each break from the leader, and again for as long as that gains. It
// reports whether it made any scan.
func (s *stage) scanBreaks() (scanned bool) {
	const mostRounds = 10
	for round := 0; round < mostRounds && len(s.breaks) > 0 && s.Effort < OneStart && !s.stopped(); round++ {
		if !s.scanned {
			s.placeKnots()
		}
		lead := s.leader()
		if lead == nil || lead.F > s.scannedF-sameHeight {
			break
		}
		scanned, s.scanned, s.rugged = true, true, true
		if lead.F < s.scannedF-realGain {
			s.scanPairs()
			s.scanJointCycles()
		}
		s.scannedF, s.stations, s.cutOff = s.leader().F, nil, nil
		s.scanDiagonals()
		for _, b := range s.breaks {
			s.scanBreak(b, s.leader().X, s.Rows() <= firstSample && len(s.breaks) <= 2)
		}
		if len(s.breaks) == 1 && s.breaks[0].Periodic { // its grid owes nothing to the leader
			s.scannedF = s.leader().F
		}
	}
	return scanned
}

// scanJointCycles scans the whole plane of two rates that turn one angle, once, if it is
// small enough. Their peak is a slanting ridge, which scans of one at a time seldom meet.
func (s *stage) scanJointCycles() {
	const mostPlane = 40_000
	joint := slices.DeleteFunc(slices.Clone(s.breaks), func(b objective.Break) bool { return !b.Joint })
	if len(joint) != 2 || !math.IsInf(s.scannedF, 1) {
		return
	}
	x := slices.Clone(s.leader().X)
	across := joint[1].Places(x)
	if len(across)*len(joint[0].Places(x)) > min(mostPlane, s.mostStations()) {
		return
	}
	for _, x[joint[1].Param] = range across {
		s.scanBreak(joint[0], x, false)
	}
}

// scanBreak scans one break, with the others held as they are in x, and returns its peaks.
func (s *stage) scanBreak(b objective.Break, x []float64, fine bool) []scan.Station {
	places := b.Places(x)
	if len(places) == 0 {
		return nil
	}
	line := s.newLine(b.Param, x, s.gapAt(b, x, 0.5))
	if line == nil {
		return nil
	}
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
	return line.Peaks()
}

// newLine returns a line along a parameter through x, which holds the other breaks. In case
// x has run away, it also draws on the first start. In both, every other parameter is made
// to matter with this one at a typical place.
func (s *stage) newLine(param int, x []float64, typical float64) *scan.Line {
	var held []int
	for _, b := range s.breaks {
		held = append(held, b.Param)
	}
	var bases []*local.Point
	for _, from := range [][]float64{x, s.source.First} {
		if from == nil {
			continue
		}
		from = slices.Clone(from)
		for _, j := range held {
			from[j] = x[j]
		}
		from[param] = typical
		from = s.source.Wake(from, append(held, param))
		if len(bases) == 0 { // a line sets out from its first base
			from[param] = x[param]
		}
		if p := local.NewPoint(s.Problem, from); p.Possible() {
			bases = append(bases, p)
		}
	}
	if bases == nil {
		return nil
	}
	return scan.NewLine(param, held, s.mostStations(), bases...)
}

func (s *stage) mostStations() int {
	visits := mostRowVisits
	if s.Exact < calculus.Hessian {
		visits /= differencedCost
	}
	return max(leastStations, int(visits)/s.Rows())
}

// farBelow reports whether a peak on a scan of breaks is too low to become a rival.
func (s *stage) farBelow(peak scan.Station) bool {
	lead := s.leader()
	return len(s.breaks) > 1 && lead != nil && peak.F > lead.F+2*rivalMargin
}

// tryPeaks runs the solver from a line's best peaks.
func (s *stage) tryPeaks(param int, line *scan.Line) {
	if line.Unfinished {
		s.cutOff = append(s.cutOff, param)
	}
	peaks := line.Peaks()
	for i, peak := range peaks {
		if i >= manyPeaks || i >= fewPeaks && peak.F > peaks[0].F+rivalMargin || i > 0 && s.farBelow(peak) {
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
