package scan

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/local"
	"github.com/mle/mle/internal/numeric"
)

const (
	// NearMargin holds the stations that an interval at 99.9 % would.
	NearMargin = 6.0
	// mostNear stations are spent on gaps that are near the top but cannot beat it.
	mostNear = 400
)

// Knots visits the gaps between the places at which the function steps or bends. It begins
// with a skeleton of so many, and then halves every stretch that could hold the top, or
// come within NearMargin of it.
func (l *Line) Knots(knots []float64, skeleton int) {
	d := l.bases[0].Space.Domains[l.param]
	lo, _ := d.Lower()
	hi, _ := d.Upper()
	var edges []float64
	for _, k := range knots {
		edges = append(edges, max(lo, min(hi, k)))
	}
	edges = slices.Compact(edges)
	if len(edges) < 2 {
		return
	}
	k := knotScan{Line: l, edges: edges}
	k.add(skeletonOf(len(edges)-1, skeleton))
	for k.refine(0) {
	}
	finished, left := !l.Unfinished, l.Left
	l.Left = min(l.Left, mostNear)
	for k.refine(NearMargin) {
	}
	l.Left, l.Unfinished = left, !finished
	k.tryEdges()
}

// skeletonOf returns about count of so many gaps: at even steps, and closer toward the
// ends, where a few rows can make a peak.
func skeletonOf(gaps, count int) []int {
	var some []int
	for i := range count {
		some = append(some, i*gaps/count)
	}
	for i := 0; i*count < gaps; i = 2*i + 1 {
		some = append(some, i, gaps-1-i)
	}
	slices.Sort(some)
	return slices.Compact(some)
}

// A knotScan is a line whose station i lies in the gap gaps[i], between two edges.
type knotScan struct {
	*Line
	edges []float64
	gaps  []int
}

// add visits the middle of more gaps.
func (k *knotScan) add(gaps []int) {
	for _, gap := range gaps {
		if !k.open() {
			return
		}
		at, _ := slices.BinarySearch(k.gaps, gap)
		k.Stations = slices.Insert(k.Stations, at, k.visit(k.edges[gap]/2+k.edges[gap+1]/2))
		k.gaps = slices.Insert(k.gaps, at, gap)
	}
}

// refine halves the stretches that could come within margin of the best station, and
// reports whether there were any.
func (k *knotScan) refine(margin float64) bool {
	// A profile wanders between two stations by about as much as it does from one to
	// the next, which the neighbours on each side show.
	const neighbours, safety = 3, 1.5
	best := math.Inf(1)
	for _, s := range k.Stations {
		if s.Regular {
			best = min(best, s.F)
		}
	}
	if math.IsInf(best, 1) {
		return false
	}
	var middles []int
	for i := 1; i < len(k.gaps); i++ {
		width, wander := k.gaps[i]-k.gaps[i-1], 0.0
		for n := max(1, i-neighbours); n <= min(len(k.gaps)-1, i+neighbours); n++ {
			change := math.Abs(k.Stations[n].F - k.Stations[n-1].F)
			if numeric.Finite(change) {
				wander = max(wander, change*math.Sqrt(float64(width)/float64(k.gaps[n]-k.gaps[n-1])))
			}
		}
		if width > 1 && min(k.Stations[i-1].F, k.Stations[i].F)-safety*wander < best+margin {
			middles = append(middles, k.gaps[i-1]+width/2)
		}
	}
	k.add(middles)
	return len(middles) > 0 && k.open()
}

// tryEdges moves each of the best stations to an end of its gap, if that is higher. A
// parameter that both steps and slopes has its top there.
func (k *knotScan) tryEdges() {
	const few, inside, gain = 8, 1e-7, 1e-3
	ranked := slices.SortedFunc(slices.Values(k.Stations), ByHeight)
	for i, s := range k.Stations {
		if s.F > ranked[min(few, len(ranked)-1)].F || !s.Regular {
			continue
		}
		p := k.bases[0].Clone()
		p.MoveTo(s.X)
		lo, hi := k.edges[k.gaps[i]], k.edges[k.gaps[i]+1]
		for _, place := range []float64{lo + inside*(hi-lo), hi - inside*(hi-lo)} {
			if math.Abs(p.Value(k.moved(s.X, place))-s.F) < gain { // the gap is level
				continue
			}
			k.last = p
			if edge := k.visit(place); edge.Regular && edge.F < k.Stations[i].F-gain {
				k.Stations[i] = edge
			}
		}
	}
}

// BreaksAt reports whether the function steps or bends where parameter j passes the values
// of a column, which are distinct and in order. The other parameters are those of p. With
// stepsOnly, a bend does not count.
func BreaksAt(p *local.Point, j int, values []float64, stepsOnly bool) bool {
	// Over this share of a gap, a kink bends the function far more than its curvature does.
	const share, clearly, rounding = 0.02, 5, 1e-14
	// bend returns a second difference, and never less than its rounding error.
	bend := func(at, h float64) float64 {
		x, sum, size := slices.Clone(p.X), 0.0, 0.0
		for i, weight := range []float64{1, -2, 1} {
			x[j] = at + float64(i-1)*h
			term := weight * p.Value(x)
			sum, size = sum+term, size+math.Abs(term)
		}
		return max(math.Abs(sum), rounding*size, 4*p.Noise())
	}
	d := p.Space.Domains[j]
	values = slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return !d.Contains(v) })
	if len(values) < 4 {
		return false
	}
	// A parameter that some rows are compared with may lie anywhere among them.
	nearest, _ := slices.BinarySearch(values, p.X[j])
	found := 0
	for n, i := range []int{nearest, len(values) / 3, 2 * len(values) / 3, nearest - 2, nearest + 2} {
		if found > 1 || n > 2 && found == 0 {
			break
		}
		i = max(1, min(len(values)-2, i))
		gap := min(values[i+1]-values[i], values[i]-values[i-1])
		across := bend(values[i], share*gap)
		// Only a step is as large over a shorter stretch.
		if across > clearly*bend(values[i]+gap/2, share*gap) && (!stepsOnly || bend(values[i], share*share*gap) > across/2) {
			found++
		}
	}
	return found > 1
}
