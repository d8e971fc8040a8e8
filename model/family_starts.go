package model

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"sync"

	"github.com/mle/mle/internal/expr"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// sampleRows rows give a start that Newton's method finishes in a few steps.
const sampleRows = 200

// A sample stands for a line's values when starts are proposed. A censored row
// counts as its finite end, and a bin as its middle.
type sample struct {
	values, weights []float64 // sorted by value
	trials          float64   // their mean
	// extremes returns the least and the greatest value of all rows.
	extremes func() (least, greatest float64)
	inLogs   *sample
}

// typical returns a value for a row that lies between two ends, or one that is
// not finite.
func typical(low, high float64) float64 {
	switch {
	case math.IsInf(low, -1):
		return high
	case math.IsInf(high, 1) || low == high:
		return low
	}
	return low/2 + high/2
}

// sample summarises the line's values, given some of the rows and all of them.
func (n *line) sample(some, all *Rows) *sample {
	points := make([][2]float64, 0, some.Len)
	n.reader.Read(some.Columns, some.Len, func(first int, ends [][]float64) {
		for i, low := range ends[0] {
			if x := typical(low, ends[1][i]); !math.IsInf(x, 0) {
				points = append(points, [2]float64{x, some.Weight(first + i)})
			}
		}
	})
	slices.SortFunc(points, func(a, b [2]float64) int { return cmp.Compare(a[0], b[0]) })
	s := &sample{values: make([]float64, len(points)), weights: make([]float64, len(points))}
	for i, p := range points {
		s.values[i], s.weights[i] = p[0], p[1]
	}
	s.extremes = sync.OnceValues(func() (least, greatest float64) {
		if n.column >= 0 {
			return all.Range(n.column)
		}
		least, greatest = math.Inf(1), math.Inf(-1)
		below, above := math.Inf(1), math.Inf(-1) // the furthest that rows are known to lie beyond
		n.reader.Read(all.Columns, all.Len, func(_ int, ends [][]float64) {
			for i, low := range ends[0] {
				if x := typical(low, ends[1][i]); !math.IsInf(x, 0) {
					least, greatest = min(least, x), max(greatest, x)
				}
				if high := ends[1][i]; low < high {
					below, above = min(below, high), max(above, low)
				}
			}
		})
		// A support that ended on such a limit would make its row impossible.
		margin := (greatest - least) / 20
		if below <= least {
			if least -= margin; least <= 0 && below > 0 {
				least = below * 0.9
			}
		}
		if above >= greatest {
			greatest += margin
		}
		return least, greatest
	})
	return s
}

func (s *sample) mean() float64     { return stat.Mean(s.values, s.weights) }
func (s *sample) variance() float64 { return stat.Moment(2, s.values, s.weights) }
func (s *sample) sd() float64       { return math.Sqrt(s.variance()) }
func (s *sample) skewness() float64 { return stat.Moment(3, s.values, s.weights) / math.Pow(s.sd(), 3) }

func (s *sample) least() float64    { x, _ := s.extremes(); return x }
func (s *sample) greatest() float64 { _, x := s.extremes(); return x }

// rate is the mean count, kept off 0, and share is that as a part of some trials.
func (s *sample) rate() float64                { return max(s.mean(), 0.5/sampleRows) }
func (s *sample) share(trials float64) float64 { return min(s.rate()/trials, 1-0.5/sampleRows) }

// at returns a quantile.
func (s *sample) at(p float64) float64 {
	if len(s.values) == 0 {
		return math.NaN()
	}
	return s.values[s.rank(p)]
}

func (s *sample) rank(p float64) int {
	rest := p * floats.Sum(s.weights)
	for i, w := range s.weights {
		if rest -= w; rest <= 0 {
			return i
		}
	}
	return len(s.weights) - 1
}

// width returns the distance between the quartiles or, if they tie, its like.
func (s *sample) width() float64 { return cmp.Or(s.at(0.75)-s.at(0.25), s.sd()) }

func (s *sample) mapped(f func(float64) float64) *sample {
	m := &sample{values: make([]float64, len(s.values)), weights: s.weights}
	for i, x := range s.values {
		m.values[i] = f(x)
	}
	return m
}

func (s *sample) logs() *sample {
	if s.inLogs == nil {
		s.inLogs = s.part(sort.Search(len(s.values), func(i int) bool { return s.values[i] > 0 }), len(s.values)).mapped(math.Log)
	}
	return s.inLogs
}

func (s *sample) part(from, to int) *sample {
	return &sample{values: s.values[from:to], weights: s.weights[from:to], extremes: s.extremes}
}

// hintSteps is the number of steps from the least hint to the greatest.
const hintSteps = 16

// hints returns quantiles, which show an integral where the mass is.
func (s *sample) hints() []float64 {
	var hints []float64
	for i := 0; i <= hintSteps && len(s.values) > 0; i++ {
		hints = append(hints, s.at(float64(i)/hintSteps))
	}
	return slices.Compact(hints)
}

// A proposal is a start in the making.
type proposal struct {
	g     *expr.Graph
	rows  *Rows
	theta []float64
	// A mixture gives its components rising parts of the sample, or falling ones,
	// or the whole. It sets mixed.
	variant int
	mixed   bool
}

const (
	rising = iota
	falling
	whole
	divisions
)

func (p *proposal) aim(e expr.Expr, target float64) { p.g.Aim(e, target, p.theta) }

// mean returns the mean of an expression of the data.
func (p *proposal) mean(e expr.Expr) (mean float64) {
	value, row := expr.NewScalar(p.g, 0, e).Stage(nil), make([]float64, len(p.rows.Columns))
	total := 0.0
	for i := range p.rows.Len {
		total += p.rows.Weight(i)
	}
	for i := range p.rows.Len {
		mean += value(p.rows.load(row, i)) * p.rows.Weight(i) / total
	}
	return mean
}

// divide shares a sample out among a mixture's components.
func (p *proposal) divide(l *law, s *sample) {
	p.mixed = true
	k := len(l.components)
	for i, c := range l.components {
		p.aim(l.args[i], 1/float64(k))
		place, part := float64(i), s
		if p.variant == falling {
			place = float64(k - 1 - i)
		}
		if p.variant != whole {
			part = s.part(s.rank(place/float64(k)), s.rank((place+1)/float64(k))+1)
		} else if i < k-1 { // ever wider parts about the middle
			half := (place + 1) / float64(2*k)
			part = s.part(s.rank(0.5-half), s.rank(0.5+half)+1)
		}
		c.propose(p, part)
	}
}

// propose returns the starts that the lines suggest. The user's hints come first.
func (f *Formula) propose(b *Bound, some *Rows, samples []*sample) (starts [][]float64) {
	for variant := range divisions {
		p := &proposal{g: f.graph, rows: some, theta: slices.Clone(b.Start), variant: variant}
		for i, n := range f.lines {
			if len(samples[i].values) > 0 {
				n.propose(p, samples[i])
			}
		}
		for i, d := range b.Space.Domains {
			if !d.Contains(p.theta[i]) {
				p.theta[i] = math.NaN()
			}
		}
		same := func(start []float64) bool { return floats.Same(start, p.theta) }
		if !same(b.Start) && !slices.ContainsFunc(starts, same) {
			starts = append(starts, p.theta)
		}
		if !p.mixed {
			break
		}
	}
	return starts
}
