package starts

import (
	"cmp"
	"math"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/local"
)

// narrow looks for a small, tight group of rows: it shrinks a scale, moves its
// location, and redraws any proportions, often toward an end.
func (g generator) narrow() []float64 {
	const least, most = 3, 15 // times narrower
	locations, scales := g.roles(g.Leader)
	if len(scales) == 0 || len(locations) == 0 {
		return g.relocate()
	}
	x, j := slices.Clone(g.Leader.X), pick(g.Source, locations)
	for _, k := range g.Leader.Free() {
		if k == j || !slices.Contains(locations, k) && !slices.Contains(scales, k) {
			x[k] = g.draw(k, x[k])
		}
	}
	x[scaleOf(g.Leader, j, scales)] /= least + (most-least)*g.Rand.Float64()
	return g.towardLeader(x)
}

// Slide looks for a tight group of rows anywhere in the data. It takes a rival with a
// narrow part and, for each of several widths, returns the places where that part gains most.
func (s *Source) Slide(rivals []*local.Point) (starts [][]float64) {
	// Each width is a rung narrower than the last, and has placesEach places to a width
	// of the bulk, so that a part overlaps the one beside it.
	const rung, placesEach, leastPlaces = 3.0, 4, 60
	part := s.narrowPart(rivals)
	// With more places than rows, a part would hold one row at most.
	for ratio := rung; part != nil && ratio < float64(s.Rows); ratio *= rung {
		x := slices.Clone(part.X)
		x[part.scale] = part.X[part.bulk] / ratio
		starts = append(starts, s.bestPlaces(x, part.location, max(leastPlaces, int(placesEach*ratio)))...)
	}
	return starts
}

// A part is a location whose scale is far narrower than the next, that of the bulk.
type part struct {
	*local.Point
	location, scale, bulk int
}

// narrowPart returns the widest such part among the rivals, or nil. A narrower one has
// less weight, and would be drawn to pairs of close rows.
func (s *Source) narrowPart(rivals []*local.Point) (widest *part) {
	const narrower = 4
	for _, p := range rivals {
		locations, scales := s.roles(p)
		if len(locations) < 2 || len(scales) < 2 {
			continue
		}
		slices.SortFunc(scales, func(a, b int) int { return cmp.Compare(p.X[a], p.X[b]) })
		width := p.X[scales[0]]
		if width > p.X[scales[1]]/narrower || widest != nil && width < widest.X[widest.scale] {
			continue
		}
		if at := slices.IndexFunc(locations, func(j int) bool { return scaleOf(p, j, scales) == scales[0] }); at >= 0 {
			widest = &part{p, locations[at], scales[0], scales[1]}
		}
	}
	return widest
}

// bestPlaces returns x with parameter j at each of the few best peaks along the data.
func (s *Source) bestPlaces(x []float64, j, places int) (best [][]float64) {
	const few = 4
	home, offset := s.home(j, x[j]), s.Rand.Float64()
	line := make([]trial, places)
	for i := range line {
		x[j] = home.at((float64(i) + offset) / float64(places))
		line[i] = trial{x: slices.Clone(x), f: s.Value(x)}
	}
	var peaks []trial
	for i, t := range line {
		if t.f <= line[max(i-1, 0)].f && t.f <= line[min(i+1, len(line)-1)].f {
			peaks = append(peaks, t)
		}
	}
	slices.SortStableFunc(peaks, func(a, b trial) int { return cmp.Compare(a.f, b.f) })
	for _, t := range peaks[:min(few, len(peaks))] {
		best = append(best, t.x)
	}
	return best
}

// roles returns the parameters that look like locations in the data, and like scales.
func (s *Source) roles(p *local.Point) (locations, scales []int) {
	for _, j := range p.Free() {
		switch d := s.Space.Domains[j]; {
		case d == constraint.Positive:
			scales = append(scales, j)
		case !d.Transformed() && s.home(j, p.X[j]) != nil:
			locations = append(locations, j)
		}
	}
	return locations, scales
}

// scaleOf returns the scale that sets how sharply location j is determined.
func scaleOf(p *local.Point, j int, scales []int) int {
	const shrink = 0.8
	scale, most := scales[0], math.Inf(-1)
	du := make([]float64, len(p.X))
	du[j] = 1 / p.Sharpness(j)
	for _, k := range scales {
		q, y := p.Clone(), slices.Clone(p.X)
		y[k] *= shrink
		q.MoveTo(y)
		if bend := q.Value(q.Shifted(du, 1)) + q.Value(q.Shifted(du, -1)) - 2*q.F; bend > most {
			scale, most = k, bend
		}
	}
	return scale
}
