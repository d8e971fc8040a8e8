package starts

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Wake returns x with each parameter made large enough to matter, but for those that are
// kept. An amplitude of 1 beside data in the billions leaves a solver no slope to follow.
func (s *Source) Wake(x []float64, kept []int) []float64 {
	// A parameter matters if a hundred times its size changes the function by felt.
	const factor, felt, mostSteps = 100, 1e-2, 20
	x = slices.Clone(x)
	f := s.Value(x)
	for j, d := range s.Space.Domains {
		lo, hi := ends(d)
		if slices.Contains(kept, j) || !math.IsInf(hi-lo, 1) || !(f < math.Inf(1)) {
			continue
		}
		y := slices.Clone(x)
		size := max(1, min(math.Abs(x[j]), x[j]-lo, hi-x[j]))
		for step := range mostSteps {
			last := y[j]
			size *= factor
			y[j] = place(d, size, size, 0)
			if change := math.Abs(s.Value(y) - f); !(change < felt) {
				if step > 0 && change < math.Inf(1) {
					x[j] = last
					f = s.Value(x)
				}
				break
			}
		}
	}
	return x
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
