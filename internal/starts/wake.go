package starts

import (
	"math"
	"slices"

	"github.com/mle/mle/constraint"
	"gonum.org/v1/gonum/floats"
)

// Wake returns x with each parameter made to matter a little, but for those that are kept.
// An amplitude of 1 leaves a solver no slope to follow beside data in the billions, and
// swamps all else beside data in the billionths.
func (s *Source) Wake(x []float64, kept []int) []float64 {
	x = slices.Clone(x)
	f := s.Value(x)
	for _, resize := range []func([]float64, float64, int) (float64, bool){s.tame, s.wake} {
		for j, d := range s.Space.Domains {
			if lo, hi := ends(d); slices.Contains(kept, j) || !math.IsInf(hi-lo, 1) || !(f < math.Inf(1)) {
				continue
			}
			if v, ok := resize(x, f, j); ok {
				x[j] = v
				f = s.Value(x)
			}
		}
	}
	return x
}

// A parameter is felt if it changes the function by this, and is gross if by that.
const felt, gross = 0.01, 3.0

// tame returns a smaller value of parameter j, if its own makes the function grossly worse than f.
func (s *Source) tame(x []float64, f float64, j int) (v float64, ok bool) {
	const factor = 30
	d, y := s.Space.Domains[j], slices.Clone(x)
	lo, hi := ends(d)
	for size := min(math.Abs(x[j]), x[j]-lo, hi-x[j]) / factor; size > 0; size /= factor {
		y[j] = place(d, math.Copysign(size, x[j]), size, 0)
		next := s.Value(y)
		if !(next < f-gross-grossError*float64(s.Rows)) {
			break
		}
		v, ok, f = y[j], true, next
	}
	return v, ok
}

// wake returns a value of parameter j that changes the function a little from f, unless one
// near its own does. It grows the parameter by factors, with either sign.
func (s *Source) wake(x []float64, f float64, j int) (v float64, ok bool) {
	const (
		// The factor squares itself, up to mostFactor, so that any size takes a few steps.
		firstFactor, mostFactor, mostSize = 10.0, 1e4, 1e100
		mostHalvings                      = 12
	)
	d, y := s.Space.Domains[j], slices.Clone(x)
	lo, hi := ends(d)
	change := func(size float64) float64 {
		y[j] = place(d, size, math.Abs(size), 0)
		return math.Abs(s.Value(y) - f)
	}
	own := min(math.Abs(x[j]), x[j]-lo, hi-x[j])
	if own == 0 {
		own = 1
	}
	signs := []float64{1}
	if d == constraint.Real {
		signs = append(signs, -1)
	}
	if !(change(math.Copysign(firstFactor*own, x[j])) < felt) {
		return 0, false
	}
	for _, sign := range signs {
		small, large := own, firstFactor*own
		for factor := firstFactor; large < mostSize && change(sign*large) < felt; factor = min(factor*factor, mostFactor) {
			small, large = large, large*factor
		}
		for i := 0; i < mostHalvings && large < mostSize; i++ {
			middle := math.Sqrt(small * large)
			switch c := change(sign * middle); {
			case c < felt:
				small = middle
			case c < gross:
				return y[j], true
			default:
				large = middle
			}
		}
	}
	return 0, false
}

// Beside returns the column among or beside whose values a real parameter's value v lies,
// or nil. Of several it takes the narrowest, which is the least likely to hold v by chance.
func (s *Source) Beside(j int, v float64) (found Column) {
	if s.Space.Domains[j].Transformed() {
		return nil
	}
	narrowest := math.Inf(1)
	for _, c := range s.Columns[:min(len(s.Columns), 2*mostColumns)] {
		lo, hi := c[0], c[len(c)-1]
		if width := hi - lo; c.distinct() > 2 && width < narrowest && lo-width/2 < v && v < hi+width/2 {
			found, narrowest = c, width
		}
	}
	return found
}

// Tours returns lists of places at which parameter j might matter: through each column, and
// more coarsely through its logs, its reciprocals and their logs.
func (s *Source) Tours(j int) (tours [][]float64) {
	const fine, coarse = 48, 8
	for _, c := range s.Columns[:min(len(s.Columns), mostColumns)] {
		forms := c.forms()
		tours = append(tours, c.places(fine))
		if forms[1] != nil {
			logRates := forms[1].places(coarse)
			floats.Scale(-1, logRates)
			tours = append(tours, forms[1].places(coarse), forms[2].places(coarse), logRates)
		}
	}
	return slices.DeleteFunc(tours, func(places []float64) bool { return !s.Space.Domains[j].Contains(places[len(places)/2]) })
}
