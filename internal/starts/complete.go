package starts

import (
	"math"
	"slices"
)

// grossError is the gain for each row that justifies moving one parameter of a
// start: about what a scale that is wrong by half costs. Finer moves, made one
// parameter at a time, would lead toward dead or collapsed parts of a model.
const grossError = 0.2

// Complete fills in a hint's NaNs. It keeps the hint's own values unless they are
// impossible, and with keep even then.
func (s *Source) Complete(hint []float64, keep bool) []float64 {
	f, all := s.fill(hint)
	best := s.mend(f.best, f.open, f.margin)
	if best.lost > 0 && !keep {
		best = s.mendOrRescue(best, all, f.margin)
	}
	if best.lost > 0 {
		return nil
	}
	if s.First == nil {
		s.First = best.x
	}
	return best.x
}

// Fill is Complete without mending, for a likelihood on which any start leads to the same place.
func (s *Source) Fill(hint []float64) []float64 {
	if f, _ := s.fill(hint); f.best.lost == 0 {
		return f.best.x
	}
	return nil
}

// fill returns the best filling of a hint, and the parameters that are not fixed.
func (s *Source) fill(hint []float64) (f filling, all []int) {
	var open []int
	all = make([]int, 0, len(hint))
	for j, d := range s.Space.Domains {
		if lo, hi := ends(d); lo < hi {
			all = append(all, j)
			if !d.Contains(hint[j]) {
				open = append(open, j)
			}
		}
	}
	f = filling{Source: s, hint: hint, open: open, margin: 1 + grossError*float64(s.Rows), best: noTrial}
	f.tryAll()
	return f, all
}

// mendOrRescue moves any of the parameters to make a start possible. Mending takes long
// strides, so a rescue begins again from where it did.
func (s *Source) mendOrRescue(from trial, params []int, margin float64) trial {
	if mended := s.mend(from, params, margin); mended.lost == 0 {
		return mended
	}
	return s.rescue(from, params)
}

// A filling sets the open parameters of a hint all at once, each kind of domain in
// the same way, and keeps the best of a few such tries.
type filling struct {
	*Source
	hint   []float64
	open   []int
	margin float64
	best   trial
	tried  [][]float64
}

// try gives real parameters the value real(q), where q rises with the index, so that
// no two are equal and cut points are in order. The rest are as in place.
func (f *filling) try(real func(q float64) float64, distance, fraction float64) {
	const offCentre = 0.57
	x := slices.Clone(f.hint)
	for j, d := range f.Space.Domains {
		if n := slices.Index(f.open, j); n >= 0 || !d.Contains(x[j]) {
			x[j] = place(d, real((float64(max(n, 0))+offCentre)/float64(max(len(f.open), 1))), distance, fraction)
		}
	}
	if slices.ContainsFunc(f.tried, func(y []float64) bool { return slices.Equal(x, y) }) {
		return
	}
	f.tried = append(f.tried, x)
	if t := f.assess(x, f.best.lost > 0); t.beats(f.best, f.margin) {
		f.best = t
	}
}

func ramp(size float64) func(float64) float64 { return func(q float64) float64 { return size * q } }

func (f *filling) tryAll() {
	const half, small = 0.5, 0.2
	// A shape of 0 is often impossible, and one just beside it is not.
	nearZero := func(sizes ...float64) {
		for _, size := range sizes {
			if f.best.lost > 0 {
				f.try(ramp(size), 1, half/float64(1+len(f.open)))
			}
		}
	}
	f.try(ramp(0), 1, half)
	if len(f.open) == 0 {
		return
	}
	nearZero(small, -small, 1e-3, -1e-3)
	for _, c := range f.Columns[:min(len(f.Columns), mostColumns)] {
		size := c.Size()
		f.try(c.at, c.Spread(), half)
		f.try(ramp(0), size, half)
		if farApart(size, 1) { // a variance is twice as far from 1
			f.try(ramp(0), size*size, half)
		}
		if f.best.lost > 0 || c.offset() {
			below, above := c.outside()
			f.try(func(float64) float64 { return below }, c.Spread(), half)
			f.try(func(float64) float64 { return above }, c.Spread(), half)
		}
		if f.best.lost > 0 {
			f.try(ramp(small), size, half)
			f.try(ramp(0), 1/size, half)
		}
	}
	nearZero(1e-7, 1e-14)
}

// farLog is the log of a factor, 20, past which two sizes are of different orders.
const farLog = 3

func farApart(a, b float64) bool { return math.Abs(math.Log(a/b)) > farLog }
