package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mle/mle"
	"github.com/mle/mle/internal/numeric"
)

// mostCaterpillar groups are as many as a panel can part.
const mostCaterpillar = 120

// Effects draws a caterpillar plot of each random variable: the groups in the order of their
// means, each with two standard deviations on either side. A categorical variable has its
// classes' probabilities instead.
func Effects(effects mle.Effects) *Figure {
	f := &Figure{Title: "Random effects, given the data"}
	for _, e := range effects {
		if e.Probabilities != nil {
			f.Panels = append(f.Panels, classes(e))
		} else {
			f.Panels = append(f.Panels, caterpillar(e))
		}
	}
	return f
}

// groupPanel returns an empty panel whose groups rise by some values, the groups that it shows,
// and the height of each.
func groupPanel(e mle.Effect, what string, values []float64) (p Panel, shown []int, heights []float64) {
	order := numeric.Indices(len(values))
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(values[i], values[j]) })
	by := cmp.Or(strings.Join(e.By, ", "), "row")
	p.Title = fmt.Sprintf("%s by %s: %s", e.Name, by, what)
	p.Y = Axis{Label: by + ", by rank", Whole: true, Min: 0.5, Max: float64(len(order)) + 0.5}
	if len(order) <= mostNamed {
		p.Y = Axis{Label: by, Min: -0.5, Max: float64(len(order)) - 0.5}
		for rank, group := range order {
			p.Y.Names, heights = append(p.Y.Names, strings.Join(e.Groups[group], ", ")), append(heights, float64(rank))
		}
		return p, order, heights
	}
	ranks := numeric.Spread(len(order), mostCaterpillar)
	ranks[0], ranks[len(ranks)-1] = 0, len(order)-1
	for _, rank := range ranks {
		shown, heights = append(shown, order[rank]), append(heights, float64(rank+1))
	}
	if len(shown) < len(order) {
		p.Y.Label += fmt.Sprintf(" (%d of %d shown)", len(shown), len(order))
	}
	return p, shown, heights
}

func caterpillar(e mle.Effect) Panel {
	p, shown, heights := groupPanel(e, "mean ± 2 sd", e.Mean)
	dots := Series{Mark: Points}
	var ends []float64
	for i, group := range shown {
		low, high := max(e.Least, e.Mean[group]-2*e.SD[group]), min(e.Greatest, e.Mean[group]+2*e.SD[group])
		ends = append(ends, low, high)
		p.Series = append(p.Series, Series{Mark: Trace, Colour: 1, X: []float64{low, high}, Y: []float64{heights[i], heights[i]}})
		dots.add(e.Mean[group], heights[i])
	}
	p.X, p.Series = Axis{Label: e.Name}.around(ends), append(p.Series, dots)
	return p
}

func classes(e mle.Effect) Panel {
	meanClass := make([]float64, len(e.Groups))
	for class, chances := range e.Probabilities {
		for group, chance := range chances {
			meanClass[group] += float64(class) * chance
		}
	}
	p, shown, heights := groupPanel(e, "the classes' probabilities", meanClass)
	p.X = Axis{Label: "probability", Min: -0.03, Max: 1.03}
	for class, chances := range e.Probabilities {
		s := Series{Name: fmt.Sprintf("%s = %d", e.Name, class+1), Mark: Points, Colour: class + 1}
		for i, group := range shown {
			s.add(chances[group], heights[i])
		}
		p.Series = append(p.Series, s)
	}
	if len(p.Series) == 2 { // one is the other's mirror image
		p.X.Label += " of " + p.Series[1].Name
		p.Series[1].Name = ""
		p.Series = p.Series[1:]
	}
	return p
}
