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

// slide takes a maximum in which one scale is far narrower than the others, which
// therefore fit the bulk, and moves its location to where it gains most.
func (g generator) slide() []float64 {
	const narrower, least, most = 4, 2.0, 100.0 // than the next scale, before and after
	for _, i := range g.Rand.Perm(len(g.Rivals)) {
		p := g.Rivals[i]
		locations, scales := g.roles(p)
		if len(locations) < 2 || len(scales) < 2 {
			continue
		}
		slices.SortFunc(scales, func(a, b int) int { return cmp.Compare(p.X[a], p.X[b]) })
		at := slices.IndexFunc(locations, func(j int) bool { return scaleOf(p, j, scales) == scales[0] })
		if at < 0 || p.X[scales[0]] > p.X[scales[1]]/narrower {
			continue
		}
		x := slices.Clone(p.X)
		x[scales[0]] = p.X[scales[1]] / least * math.Pow(least/most, g.Rand.Float64())
		return g.bestPlace(x, locations[at])
	}
	return g.narrow()
}

// bestPlace returns x with parameter j at one of the few best peaks along the data.
func (s *Source) bestPlace(x []float64, j int) []float64 {
	// At so many places, a part overlaps the next down to 1 % of the data's width.
	const places, meanRank = 120, 1.5
	home, offset := s.home(j, x[j]), s.Rand.Float64()
	line := make([]trial, places)
	for i := range line {
		x[j] = home.at((float64(i) + offset) / places)
		line[i] = trial{x: slices.Clone(x), f: s.Value(x)}
	}
	var peaks []trial
	for i, t := range line {
		if t.f <= line[max(i-1, 0)].f && t.f <= line[min(i+1, len(line)-1)].f {
			peaks = append(peaks, t)
		}
	}
	slices.SortStableFunc(peaks, func(a, b trial) int { return cmp.Compare(a.f, b.f) })
	return peaks[min(len(peaks)-1, int(meanRank*s.Rand.ExpFloat64()))].x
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
