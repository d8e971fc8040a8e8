package bind

import (
	"math"
	"slices"
	"sync"

	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/family"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/numeric"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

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
func (n *line) sample(some, all *frame.Rows) *family.Sample {
	s := &family.Sample{Values: make([]float64, 0, some.Len), Weights: make([]float64, 0, some.Len)}
	keep := func(first int, lows, highs []float64) {
		for i, low := range lows {
			if x := typical(low, highs[i]); !math.IsInf(x, 0) {
				s.Values, s.Weights = append(s.Values, x), append(s.Weights, some.Weight(first+i))
			}
		}
	}
	if n.column >= 0 {
		keep(0, some.Columns[n.column], some.Columns[n.column])
	} else {
		n.reader.Read(some.Columns, some.Len, func(first int, ends [][]float64) { keep(first, ends[0], ends[1]) })
	}
	if some.Weights == nil {
		slices.Sort(s.Values)
	} else {
		stat.SortWeighted(s.Values, s.Weights)
	}
	s.Extremes = sync.OnceValues(func() (least, greatest float64) {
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
			least -= margin
			if least <= 0 && below > 0 {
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

// hintSteps is the number of steps from the least hint to the greatest.
const hintSteps = 16

// hintsOf returns quantiles, which show an integral where the mass is.
func hintsOf(s *family.Sample) []float64 {
	if len(s.Values) == 0 {
		return nil
	}
	hints := make([]float64, 0, hintSteps+1)
	for i := range hintSteps + 1 {
		hints = append(hints, s.Quantile(float64(i)/hintSteps))
	}
	return slices.Compact(hints)
}

// witnessRows is the most rows that an integral is checked against. More would cost more than it does.
const witnessRows = 2000

// hints returns values of the line in order, given a sample of them. A line with an integral gets many.
func (n *line) hints(s *family.Sample, all *frame.Rows) []float64 {
	if !n.hasIntegral() {
		return hintsOf(s)
	}
	return slices.Compact(n.sample(all.Select(numeric.Spread(all.Len, witnessRows), nil), all).Values)
}

// A proposal is a start in the making.
type proposal struct {
	g     *expr.Graph
	rows  *frame.Rows
	theta []float64
	// A mixture gives its components rising parts of the sample, or falling ones,
	// or the whole. It sets mixed.
	variant int
	mixed   bool
	// state is the value of a discrete random variable whose part is being proposed.
	state int
}

const (
	rising = iota
	falling
	whole
	divisions
)

func (p *proposal) aim(e expr.Expr, target float64) { p.g.Aim(e, target, p.theta, p.state) }

// mean returns an expression's mean over the rows. It is NaN if that needs a parameter with no start yet.
func (p *proposal) mean(e expr.Expr) (mean float64) {
	value, row := expr.NewScalar(p.g, len(p.theta), e).Stage(p.theta), make([]float64, len(p.rows.Columns))
	total := 0.0
	for i := range p.rows.Len {
		total += p.rows.Weight(i)
	}
	for i := range p.rows.Len {
		mean += value(frame.Load(p.rows, row, i)) * p.rows.Weight(i) / total
	}
	return mean
}

// divide shares a sample out among a mixture's components.
func (p *proposal) divide(l *law, s *family.Sample) {
	s, weight := p.proposeMasses(l, s)
	var spread []int
	for i, c := range l.components {
		if !c.isPoint {
			spread = append(spread, i)
		}
	}
	for place, i := range spread {
		p.aim(l.args[i], weight/float64(len(spread)))
		part := s
		if len(spread) > 1 {
			part = p.part(s, place, len(spread))
		}
		l.components[i].propose(p, part)
	}
}

// part returns the share of a sample that falls to component i of k.
func (p *proposal) part(s *family.Sample, i, k int) *family.Sample {
	p.mixed = true
	place := float64(i)
	if p.variant == falling {
		place = float64(k - 1 - i)
	}
	switch {
	case p.variant != whole:
		return s.Part(s.Rank(place/float64(k)), s.Rank((place+1)/float64(k))+1)
	case i < k-1: // ever wider parts about the middle
		half := (place + 1) / float64(2*k)
		return s.Part(s.Rank(0.5-half), s.Rank(0.5+half)+1)
	}
	return s
}

// proposeFor has a line propose from its sample, or from a part of it for each of so many states.
func (p *proposal) proposeFor(n *line, s *family.Sample, states int) {
	if states == 0 {
		n.propose(p, s)
	}
	for p.state = 1; p.state <= states; p.state++ {
		n.propose(p, p.part(s, p.state-1, states))
	}
	p.state = 0
}

// propose returns the starts that the lines suggest. The user's hints come first.
func (prog *program) propose(b *Bound, sampled []*frame.Rows, samples []*family.Sample) (starts [][]float64) {
	for variant := range divisions {
		p := &proposal{g: prog.graph, theta: slices.Clone(b.Start), variant: variant}
		for i, n := range prog.lines {
			if len(samples[i].Values) > 0 {
				p.rows = sampled[i]
				p.proposeFor(n, samples[i], prog.states)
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
