package search

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/local"
	"github.com/mle/mle/internal/scan"
	"github.com/mle/mle/internal/verify"
	"github.com/mle/mle/objective"
	"gonum.org/v1/gonum/floats"
)

// locations returns those that the objective states, and that may move.
func (s sample) locations() []objective.Location {
	hints := s.hints()
	if hints == nil || s.Effort >= OneStart {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(hints.Locations()), func(l objective.Location) bool {
		_, fixed := s.Fixed[l.Param]
		return fixed
	})
}

// placeParts builds a start for a sum of peaks, one peak after another. Each is tried all
// along its column at several widths, while those still to come lie far from the rows. From
// a poor start, one of them would grow to be the background, or die away.
func (s *stage) placeParts() {
	const mostParts = 8
	parts := slices.DeleteFunc(s.locations(), func(l objective.Location) bool { return l.Scale < 0 })
	if len(parts) == 0 || len(parts) > mostParts || s.source.First == nil {
		return
	}
	const away, narrow = 3, 0.01 // times the column's range
	x := slices.Clone(s.source.First)
	var waiting []int
	for _, l := range parts {
		lo, hi := s.rangeOf(l.Column)
		s.set(x, l.Param, hi+away*(hi-lo))
		s.set(x, l.Scale, math.Pow(narrow*(hi-lo), l.Power))
		waiting = append(waiting, l.Param, l.Scale)
	}
	for i, l := range parts {
		// What the parts so far leave unexplained sets the size of the next.
		if p := local.NewPoint(s.Problem, x).Hold(waiting[2*i:]...); p.Possible() && local.Smooth(p, verify.Coarse) == nil {
			x = p.X
		}
		x = s.placePart(x, l, waiting[2*i:])
	}
	s.try(x, verify.Coarse)
}

// placePart returns x with one part where it gains most.
func (s *stage) placePart(x []float64, l objective.Location, held []int) []float64 {
	lo, hi := s.rangeOf(l.Column)
	best := scan.Station{X: x, F: math.Inf(1)}
	for _, places := range []int{8, 24, 72} { // each a width from the next
		y := slices.Clone(x)
		s.set(y, l.Scale, math.Pow((hi-lo)/float64(places), l.Power))
		s.set(y, l.Param, lo/2+hi/2)
		base := local.NewPoint(s.Problem, s.source.Wake(y, held))
		if !base.Possible() {
			continue
		}
		line := scan.NewLine(l.Param, held, leastStations, base)
		line.Grid(floats.Span(make([]float64, places+1), lo, hi))
		if peaks := line.Peaks(); len(peaks) > 0 && peaks[0].F < best.F {
			best = peaks[0]
		}
	}
	return best.X
}

func (s *stage) rangeOf(column int) (lo, hi float64) {
	values := slices.DeleteFunc(slices.Clone(s.hints().Columns()[column]), func(v float64) bool { return math.IsNaN(v - v) })
	if len(values) == 0 {
		return 0, 0
	}
	return slices.Min(values), slices.Max(values)
}

// set gives parameter j a value in x, if its domain allows.
func (s *stage) set(x []float64, j int, v float64) {
	if d := s.space.Domains[j]; d.Contains(d.Clamp(v)) {
		x[j] = d.Clamp(v)
	}
}
