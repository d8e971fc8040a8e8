// Package scan follows one parameter across all the places where it could have a
// maximum, and minimises over the others at each.
//
// A change point or a frequency has hundreds of maxima, of which random starts find the
// highest only by luck. A [Line] visits the gaps between knots (knots.go) or a grid, if
// those are known, and otherwise walks outward with a step that it tunes as it goes
// (walk.go). It proposes starts, and leaves their verdicts to others.
package scan

import (
	"cmp"
	"math"
	"slices"

	"github.com/mle/mle/internal/local"
	"github.com/mle/mle/internal/profile"
)

// A Station is the best point found with the scanned parameter at one place.
type Station struct {
	X []float64
	F float64 // +Inf if none is possible
	// Regular says that the other parameters came to rest.
	Regular bool
}

// A Line is one parameter's scan.
type Line struct {
	param int
	// bases lend their other parameters to a station, as does the last one.
	bases []*local.Point
	last  *local.Point
	// The held parameter carried moves by slope for each unit of the scanned one.
	carried int
	slope   float64
	// Stations are in the order of their places, once a scan is made.
	Stations []Station
	// Left is how many more may be visited. Unfinished says that more were needed.
	Left       int
	Unfinished bool
}

// NewLine returns a line along a parameter, through one or more possible points. The
// held parameters stay as they are there.
func NewLine(param int, held []int, most int, bases ...*local.Point) *Line {
	l := &Line{param: param, Left: most}
	for _, p := range bases {
		l.bases = append(l.bases, p.Hold(append(held[:len(held):len(held)], param)...))
	}
	return l
}

// Carry makes a held parameter move with the scanned one, from where the first base has both.
func (l *Line) Carry(param int, slope float64) { l.carried, l.slope = param, slope }

// moved returns x with the scanned parameter at a place.
func (l *Line) moved(x []float64, place float64) []float64 {
	x, base := slices.Clone(x), l.bases[0].X
	if l.slope != 0 {
		x[l.carried] = base[l.carried] + l.slope*(place-base[l.param])
	}
	x[l.param] = place
	return x
}

// goal ranks places to a hundredth of a unit of log-likelihood. It gives up a run from the
// value f that creeps along far below the first base.
func (l *Line) goal(f float64, gaveUp *bool) local.Goal {
	const patience, hopeless = 4, 20 // steps, and times a step's gain
	const nearlyThere = 0.1
	steps := 0
	return local.Goal{Decrement: 0.02, Iterations: 12, Watch: func(_ []float64, next float64) bool {
		gain := f - next
		f = next
		steps++
		*gaveUp = steps >= patience && next-l.bases[0].F > profile.RivalMargin+hopeless*gain && gain > nearlyThere
		return !*gaveUp
	}}
}

// open reports whether another station may be visited, and otherwise notes that one was wanted.
func (l *Line) open() bool {
	l.Unfinished = l.Unfinished || l.Left <= 0
	return l.Left > 0 && l.bases[0].Ctx.Err() == nil
}

// visit returns the station at a place. It starts from whichever known point is best there.
func (l *Line) visit(place float64) Station {
	l.Left--
	var p, source *local.Point
	for _, from := range append(l.bases[:len(l.bases):len(l.bases)], l.last) {
		if from == nil {
			continue
		}
		q := from.Clone()
		q.MoveTo(l.moved(from.X, place))
		if p == nil || q.F < p.F {
			p, source = q, from
		}
	}
	if source != l.last { // its scales may be from a place where some parameter has no effect
		p.Rescale()
	}
	gaveUp := false
	goal := l.goal(p.F, &gaveUp)
	goal.Whitened = source == l.last
	l.last = nil
	if !p.Possible() || local.Nearby(p, goal) != nil {
		return Station{X: p.X, F: math.Inf(1)}
	}
	s := Station{X: p.X, F: p.F, Regular: p.State == local.Stationary || p.State == local.Unmeasured && !gaveUp}
	if s.Regular && !l.strayed(p) {
		l.last = p
	}
	return s
}

// strayed reports whether some scale or proportion is of another order than at every base.
// A part of a model that has died away would stay dead at every later station.
func (l *Line) strayed(p *local.Point) bool {
	const farLog = 2.5
	return !slices.ContainsFunc(l.bases, func(base *local.Point) bool {
		return !slices.ContainsFunc(p.Free(), func(j int) bool {
			d := p.Space.Domains[j]
			return d.Transformed() && math.Abs(d.ToFree(p.X[j])-d.ToFree(base.X[j])) > farLog
		})
	})
}

// Grid visits the places in turn.
func (l *Line) Grid(places []float64) {
	for _, place := range places {
		if !l.open() {
			break
		}
		l.Stations = append(l.Stations, l.visit(place))
	}
}

// Peaks returns the stations that are no lower in likelihood than their neighbours, best first.
func (l *Line) Peaks() (peaks []Station) {
	all := l.Stations
	for i, s := range all {
		if s.F < math.Inf(1) && (i == 0 || s.F < all[i-1].F) && s.F <= all[min(i+1, len(all)-1)].F {
			peaks = append(peaks, s)
		}
	}
	slices.SortStableFunc(peaks, ByHeight)
	return peaks
}

// ByHeight orders stations, best first.
func ByHeight(a, b Station) int { return cmp.Compare(a.F, b.F) }
