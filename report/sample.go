package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/model"
)

// A sample is the values of one outcome, with the view that suits them.
type sample struct {
	*empirical
	rows         *model.Rows
	counts, bins bool
	view         Axis
	cropped      bool // the view leaves out far tails
}

// A law is a fitted distribution with its name in the legend.
type law struct {
	name string
	*model.Distribution
}

// label returns an outcome's name without a formula's quotes.
func label(o *model.Outcome) string { return bind.PlainName(o) }

// shared returns the distribution that all rows have but for their own truncation,
// within the widest of their windows. It is nil for a regression.
func shared(o *model.Outcome, theta []float64, rows *model.Rows, seen []model.Observation) (*model.Distribution, error) {
	if bind.Conditional(o) {
		return nil, nil
	}
	at := model.Covariates{}
	for _, name := range o.Covariates() {
		i := slices.Index(rows.Names, name)
		if i < 0 {
			return nil, nil
		}
		switch least, greatest := rows.Range(i); {
		case slices.EqualFunc(rows.Columns[i], seen, func(x float64, o model.Observation) bool { return x == o.Entry }):
			at[name] = least
		case slices.EqualFunc(rows.Columns[i], seen, func(x float64, o model.Observation) bool { return x == o.Exit }):
			at[name] = greatest
		default:
			return nil, nil
		}
	}
	return o.At(theta, at)
}

// newSample returns nil if the data place no value anywhere.
func newSample(o *model.Outcome, rows *model.Rows, seen []model.Observation) *sample {
	s := &sample{empirical: newEmpirical(seen, rows.Weight), rows: rows, counts: o.Discrete()}
	if len(s.x) == 0 {
		return nil
	}
	s.bins = !s.steps && len(s.x) > 1 && binned(seen, s.x)
	if s.bins {
		s.name = "data"
	}
	lo, hi, q1, median, q3 := s.x[0], s.last, s.quantile(0.25), s.quantile(0.5), s.quantile(0.75)
	s.view = Axis{Label: label(o), Whole: s.counts}
	if levels := o.Levels(); levels != nil {
		s.view.Names = append([]string{""}, levels...) // the values begin at 1
	}
	if reach := 8 * (q3 - q1); !s.counts && lo > 0 && (hi > 30*median && hi > 50*lo || q3 > 100*q1) {
		s.view.Log = true
	} else if !s.bins && reach > 0 && hi-lo > 4*reach {
		lo, hi, s.cropped = max(lo, q1-reach), min(hi, q3+reach), true
	}
	switch {
	case s.counts:
		s.view.Min, s.view.Max = lo-0.5, hi+0.5
	case lo == hi:
		s.view = s.view.around([]float64{lo})
	default:
		s.view.Min, s.view.Max = lo, hi
	}
	return s
}

// edges returns the ends of the histogram's bars.
func (s *sample) edges() []float64 {
	v := s.view
	n := math.Ceil(min(60, max(5, 2*math.Cbrt(s.rows.N))))
	if s.cropped {
		n = min(60, 2*n)
	}
	switch {
	case s.bins && s.counts:
		edges := slices.Clone(s.x)
		for i := range edges {
			edges[i] += 0.5
		}
		return edges
	case s.bins:
		return s.x
	case s.counts:
		width := math.Ceil((v.Max - v.Min) / 60)
		n = math.Ceil((v.Max - v.Min) / width)
		v.Max = v.Min + n*width
	case !v.Log:
		// Rounded values make a comb unless each bar spans equally many of them.
		grain := math.Inf(1)
		for i := 1; i < len(s.x); i++ {
			grain = min(grain, s.x[i]-s.x[i-1])
		}
		if span := v.Max - v.Min; s.steps && grain > span/1000 && grain < span/4 {
			width := grain * math.Ceil(span/n/grain)
			n = math.Ceil((span + grain) / width)
			v.Min -= grain / 2
			v.Max = v.Min + n*width
		}
	}
	return v.spaced(int(n))
}

// density draws each law over a histogram of the empirical distribution, and so
// allows for weights, censoring and truncation.
func (s *sample) density(laws []law) Panel {
	edges := s.edges()
	p := Panel{Title: "Density", X: s.view, Y: Axis{Label: "density"}}
	p.X.Min, p.X.Max = 0, 0
	p.X = p.X.around(edges)
	bars := Series{Name: s.name, Mark: Bars, X: edges}
	below := s.below(edges[0])
	if !s.steps {
		below = s.at(edges[0])
	}
	outside := below + s.p[len(s.p)-1] - s.at(edges[len(edges)-1])
	for i, x := range edges[1:] {
		upTo := s.at(x)
		if s.counts {
			upTo = s.at(math.Floor(x))
		}
		bars.Y, below = append(bars.Y, (upTo-below)/(p.X.forward(x)-p.X.forward(edges[i]))), upTo
	}
	if s.counts {
		p.Title, p.Y.Label = "Probabilities", "probability of each count"
	} else if p.X.Log {
		p.Y.Label = "probability per factor of 10"
	}
	if s.cropped {
		p.Title += fmt.Sprintf(" (%.2g%% of the data lie out of view)", 100*outside)
	}
	p.Series = []Series{bars}
	tallest := slices.Max(bars.Y)
	p.Y.Max = tallest
	for i, l := range laws {
		curve := Series{Name: l.name, Colour: i + 1}
		if s.counts {
			if len(laws) == 1 {
				curve.Mark = Points
			}
			for j, x := range edges[1:] {
				curve.add((edges[j]+x)/2, (l.CDF(math.Floor(x))-l.CDF(math.Floor(edges[j])))/(x-edges[j]))
			}
		} else {
			for _, x := range p.X.spaced(300) {
				if p.X.Log {
					curve.add(x, math.Exp(l.LogProb(x)+math.Log(x))*math.Ln10)
				} else {
					curve.add(x, l.Prob(x))
				}
			}
		}
		for _, y := range curve.Y {
			if y > p.Y.Max {
				p.Y.Max = min(y, 2*tallest) // a pole would flatten the bars
			}
		}
		p.Series = append(p.Series, curve)
	}
	p.Y.Max *= 1.1
	return p
}

const cumulativeTitle = "Distribution function"

func (s *sample) cumulative(laws []law) Panel {
	p := Panel{Title: cumulativeTitle, X: s.view, Y: Axis{Label: "cumulative probability"}}
	p.X.Min, p.X.Max = 0, 0
	p.X = p.X.around([]float64{s.view.Min, s.view.Max})
	data := Series{Name: s.name}
	if s.steps {
		data.add(p.X.Min, s.at(p.X.Min))
	} else {
		data.Mark = Points
	}
	places := ranks(len(s.x))
	for _, i := range places {
		if s.steps && s.x[i] > p.X.Min {
			data.add(s.x[i], s.below(s.x[i]))
		}
		if s.x[i] > p.X.Min {
			data.add(s.x[i], s.p[i])
		}
	}
	if s.steps {
		data.add(s.last, s.at(s.last))
	}
	p.Series = []Series{data}
	for i, l := range laws {
		curve := Series{Name: l.name, Colour: i + 1}
		for _, x := range p.X.spaced(400) {
			if s.counts {
				curve.add(x, l.CDF(math.Floor(x)))
			} else {
				curve.add(x, l.CDF(x))
			}
		}
		p.Series = append(p.Series, curve)
	}
	return p
}

func (s *sample) quantiles(laws []law) Panel {
	p := Panel{Title: "Q-Q plot", X: Axis{Label: "fitted quantile", Log: s.view.Log}, Y: Axis{Label: s.view.Label, Log: s.view.Log}}
	p.Series = []Series{{Mark: Guide, X: []float64{s.x[0], s.x[len(s.x)-1]}, Y: []float64{s.x[0], s.x[len(s.x)-1]}}}
	for i, l := range laws {
		dots := Series{Mark: Points, Colour: i + 1}
		if len(laws) > 1 {
			dots.Name = l.name
		}
		for _, j := range ranks(len(s.x)) {
			u := s.plotted(j)
			if u > 1e-9 && u < 1-1e-9 {
				dots.add(l.Quantile(u), s.x[j])
			}
		}
		p.Series = append(p.Series, dots)
	}
	return p
}
