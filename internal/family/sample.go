package family

import (
	"cmp"
	"math"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// SampleRows rows give a start that Newton's method finishes in a few steps.
const SampleRows = 200

// A Sample stands for a line's values when starts are proposed. A censored row
// counts as its finite end, and a bin as its middle.
type Sample struct {
	Values, Weights []float64 // sorted by value
	Trials          float64   // their mean
	// Extremes returns the least and the greatest value of all rows.
	Extremes func() (least, greatest float64)
	inLogs   *Sample
}

func (s *Sample) mean() float64     { return stat.Mean(s.Values, s.Weights) }
func (s *Sample) variance() float64 { return stat.Moment(2, s.Values, s.Weights) }
func (s *Sample) sd() float64       { return math.Sqrt(s.variance()) }
func (s *Sample) skewness() float64 { return stat.Moment(3, s.Values, s.Weights) / math.Pow(s.sd(), 3) }

func (s *Sample) least() float64    { x, _ := s.Extremes(); return x }
func (s *Sample) greatest() float64 { _, x := s.Extremes(); return x }

// rate is the mean count, kept off 0, and share is that as a part of some trials.
func (s *Sample) rate() float64                { return max(s.mean(), 0.5/SampleRows) }
func (s *Sample) share(trials float64) float64 { return min(s.rate()/trials, 1-0.5/SampleRows) }

// Quantile returns a quantile.
func (s *Sample) Quantile(p float64) float64 {
	if len(s.Values) == 0 {
		return math.NaN()
	}
	return s.Values[s.Rank(p)]
}

func (s *Sample) Rank(p float64) int {
	rest := p * floats.Sum(s.Weights)
	for i, w := range s.Weights {
		rest -= w
		if rest <= 0 {
			return i
		}
	}
	return len(s.Weights) - 1
}

// width returns the distance between the quartiles or, if they tie, its like.
func (s *Sample) width() float64 { return cmp.Or(s.Quantile(0.75)-s.Quantile(0.25), s.sd()) }

func (s *Sample) mapped(f func(float64) float64) *Sample {
	m := &Sample{Values: make([]float64, len(s.Values)), Weights: s.Weights}
	for i, x := range s.Values {
		m.Values[i] = f(x)
	}
	return m
}

func (s *Sample) logs() *Sample {
	if s.inLogs == nil {
		s.inLogs = s.Part(sort.Search(len(s.Values), func(i int) bool { return s.Values[i] > 0 }), len(s.Values)).mapped(math.Log)
	}
	return s.inLogs
}

func (s *Sample) Part(from, to int) *Sample {
	return &Sample{Values: s.Values[from:to], Weights: s.Weights[from:to], Extremes: s.Extremes}
}

// Without returns the sample of the values other than x. If x is an extreme, the sample's own
// takes its place.
func (s *Sample) Without(x float64) *Sample {
	rest := &Sample{}
	for i, v := range s.Values {
		if v != x {
			rest.Values, rest.Weights = append(rest.Values, v), append(rest.Weights, s.Weights[i])
		}
	}
	rest.Extremes = func() (least, greatest float64) {
		least, greatest = s.Extremes()
		if least == x {
			least = rest.Quantile(0)
		}
		if greatest == x {
			greatest = rest.Quantile(1)
		}
		return least, greatest
	}
	return rest
}
