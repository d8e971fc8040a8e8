package infer

import (
	"cmp"
	"math"
	"slices"

	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/profile"
	"github.com/mle/mle/search"
)

// A strip is a part of a region, as sections across one branch of a quantity's profile.
type strip struct {
	*outliner
	along    int // which quantity that is
	origin   float64
	paths    [2]*search.Path // downward and upward from there
	ends     [2]search.End
	sections []section // in rising order
	// lost says that some section, or an end, could not be found.
	lost bool
}

// A section has its place on the strip, from 0 to 1.
type section struct {
	profile.Section
	place float64
	// hidden says that it lies outside the window, to whose edge it has been moved.
	hidden bool
}

func (s section) width() float64 { return s.Ends[1].Value - s.Ends[0].Value }

// A strip begins with firstSteps between its sections. A step is halved, up to mostHalvings times,
// while a straight edge misses by more than straightEnough of the width there.
const (
	firstSteps     = 16
	mostHalvings   = 5
	straightEnough = 0.01
)

// newStrip returns the strip through x, with its first sections.
func (o *outliner) newStrip(x []float64, along int) (*strip, error) {
	s := &strip{outliner: o, along: along, origin: o.qs[along].At(x)}
	for side := range s.paths {
		s.paths[side] = o.path(x, o.qs[along], side == 1)
		end, err := s.paths[side].End(o.z)
		if end.Kind == search.Lost && err == nil {
			end, err = o.searchAlong(s.paths[side], o.qs[along], o.z)
		}
		if err != nil {
			return nil, err
		}
		s.ends[side] = o.inWindow(along, side, end)
		s.lost = s.lost || s.ends[side].Kind == search.Lost
	}
	var places []float64
	for i := range firstSteps + 1 {
		places = append(places, float64(i)/firstSteps)
	}
	// Outward, so that each step is short.
	slices.SortFunc(places, func(a, b float64) int {
		return cmp.Compare(math.Abs(s.valueAt(a)-s.origin), math.Abs(s.valueAt(b)-s.origin))
	})
	for _, place := range places {
		s.add(place)
	}
	return s, nil
}

// inWindow returns an end of quantity i on one side, cut where the region is open.
func (o *outliner) inWindow(i, side int, end search.End) search.End {
	if end.Kind == search.Lost {
		return search.End{Value: o.window[i][side].Value, Kind: search.Lost}
	}
	if end.Kind == search.Unreached && !numeric.Finite(end.Value) {
		end.Value = o.window[i][side].Value
	}
	if low := o.window[i][0]; low.Kind == search.Unreached && end.Value < low.Value {
		return low
	}
	if high := o.window[i][1]; high.Kind == search.Unreached && end.Value > high.Value {
		return high
	}
	return end
}

// valueAt spaces places as even angles do on an ellipse, on the quantity's own scale.
func (s *strip) valueAt(place float64) float64 {
	low, high, share := s.ends[0].Value, s.ends[1].Value, (1-math.Cos(math.Pi*place))/2
	switch scale := s.qs[s.along].Scale(); {
	case place == 0:
		return low
	case place == 1:
		return high
	case scale.Contains(low) && scale.Contains(high):
		return scale.Step(low, share*(scale.ToFree(high)-scale.ToFree(low)))
	}
	return low + share*(high-low)
}

// add finds the section at a place, and reports whether it could.
func (s *strip) add(place float64) (section, bool) {
	value, path := s.valueAt(place), s.paths[0]
	if value > s.origin {
		path = s.paths[1]
	}
	found, ok := path.Across(value, s.qs[1-s.along], s.z)
	if !ok || found.Ends[0].Kind == search.Lost || found.Ends[1].Kind == search.Lost {
		s.lost = true
		return section{}, false
	}
	next := section{Section: found, place: place}
	for side, end := range found.Ends {
		next.Ends[side] = s.inWindow(1-s.along, side, end)
	}
	next.Best = min(max(next.Best, next.Ends[0].Value), next.Ends[1].Value)
	next.hidden = next.width() == 0 && next.Ends[0].Kind == search.Unreached
	n, _ := slices.BinarySearchFunc(s.sections, place, func(a section, place float64) int { return cmp.Compare(a.place, place) })
	s.sections = slices.Insert(s.sections, n, next)
	return next, true
}

// refine adds sections until the edges between them are straight.
func (s *strip) refine() {
	first := slices.Clone(s.sections)
	for i := 1; i < len(first); i++ {
		s.halve(first[i-1], first[i], mostHalvings)
	}
}

func (s *strip) halve(a, b section, halvings int) {
	if halvings == 0 || a.hidden && b.hidden || a.At == b.At || s.ctx.Err() != nil {
		return
	}
	middle, ok := s.add((a.place + b.place) / 2)
	if !ok {
		return
	}
	straight, miss := between(a, b, middle.At), 0.0
	for side, end := range middle.Ends {
		miss = max(miss, math.Abs(end.Value-straight[side]))
	}
	if miss > straightEnough*max(a.width(), middle.width(), b.width()) {
		s.halve(a, middle, halvings-1)
		s.halve(middle, b, halvings-1)
	}
}

// between returns where the straight edges from one section to another are at a value.
func between(a, b section, value float64) (ends [2]float64) {
	share := 0.0
	if b.At > a.At {
		share = min(1, max(0, (value-a.At)/(b.At-a.At)))
	}
	for side := range ends {
		ends[side] = a.Ends[side].Value + share*(b.Ends[side].Value-a.Ends[side].Value)
	}
	return ends
}

// holds reports whether a pair of values is in the strip, or nearly so.
func (s *strip) holds(point [2]float64) bool {
	const slack = 0.005 // of its extent each way
	low, high := math.Inf(1), math.Inf(-1)
	for _, c := range s.sections {
		low, high = min(low, c.Ends[0].Value), max(high, c.Ends[1].Value)
	}
	at, across := point[s.along], point[1-s.along]
	slackAt, slackAcross := slack*(s.ends[1].Value-s.ends[0].Value), slack*(high-low)
	for i := 1; i < len(s.sections); i++ {
		a, b := s.sections[i-1], s.sections[i]
		if at+slackAt < a.At || at-slackAt > b.At {
			continue
		}
		before, after := between(a, b, at-slackAt), between(a, b, at+slackAt)
		if min(before[0], after[0])-slackAcross <= across && across <= max(before[1], after[1])+slackAcross {
			return true
		}
	}
	return false
}

// isWithin reports whether some others hold the strip's outline between them.
func (s *strip) isWithin(others ...*strip) bool {
	return !slices.ContainsFunc(s.outline(), func(v Vertex) bool {
		return !slices.ContainsFunc(others, func(other *strip) bool { return other.holds([2]float64{v.X, v.Y}) })
	})
}

// outline returns the vertices, anticlockwise. Where the strip ends in a section that has a
// width, a vertex on that says why.
func (s *strip) outline() (loop []Vertex) {
	shown := slices.DeleteFunc(slices.Clone(s.sections), func(c section) bool { return c.hidden })
	for side := 0; side < 2 && len(shown) > 0; side++ {
		for _, c := range shown {
			loop = append(loop, Vertex{c.At, c.Ends[side].Value, c.Ends[side].Kind})
		}
		if last := shown[len(shown)-1]; last.width() > 0 {
			loop = append(loop, Vertex{last.At, last.Ends[0].Value + last.width()/2, s.ends[1-side].Kind})
		}
		slices.Reverse(shown)
	}
	loop = slices.Compact(loop)
	if len(loop) > 1 && loop[0] == loop[len(loop)-1] {
		loop = loop[1:]
	}
	if s.along == 1 {
		for i, v := range loop {
			loop[i].X, loop[i].Y = v.Y, v.X
		}
		slices.Reverse(loop)
	}
	return loop
}
