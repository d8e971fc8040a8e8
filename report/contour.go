package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mle/mle"
	"github.com/mle/mle/inference"
	"github.com/mle/mle/search"
)

// Contours draws joint confidence regions: a panel for each pair of names, with all its levels.
// A region is shaded, and has a line only where the likelihood ends it, and not at a bound or a cut.
func Contours(contours ...*mle.Contour) *Figure {
	f := &Figure{Title: "Joint confidence regions"}
	for rest := slices.Clone(contours); len(rest) > 0; {
		x, y := rest[0].X.Name, rest[0].Y.Name
		same := func(c *mle.Contour) bool { return c.X.Name == x && c.Y.Name == y }
		f.Panels = append(f.Panels, contourPanel(slices.DeleteFunc(slices.Clone(rest), func(c *mle.Contour) bool { return !same(c) })))
		rest = slices.DeleteFunc(rest, same)
	}
	return f
}

func contourPanel(levels []*mle.Contour) Panel {
	slices.SortStableFunc(levels, func(a, b *mle.Contour) int { return cmp.Compare(b.Level, a.Level) })
	widest := levels[0]
	p := Panel{Title: contourTitle(levels)}
	var lines []Series
	var all Series
	for i, c := range levels {
		name := fmt.Sprintf("%.6g%%", 100*c.Level)
		for n, loop := range c.Loops {
			shade := Series{Mark: Band, Colour: i + 1}
			for _, v := range loop {
				shade.add(v.X, v.Y)
				all.add(v.X, v.Y)
			}
			p.Series = append(p.Series, shade)
			others := new(mle.Contour)
			if c.Doubt == "" { // or else two parts may share a stretch of the contour
				others.Loops = slices.Concat(c.Loops[:n], c.Loops[n+1:])
			}
			for _, line := range arcs(loop, others) {
				line.Name, line.Colour = name, i+1
				lines, name = append(lines, line), ""
			}
		}
	}
	p.Series = append(append(p.Series, lines...), Series{Name: "estimate", Mark: Points, X: []float64{widest.X.Estimate}, Y: []float64{widest.Y.Estimate}})
	p.X, p.Y = contourAxis(widest.X, all.X), contourAxis(widest.Y, all.Y)
	if widest.X.Ends.Upper != search.Unreached { // room for the legend
		p.X.Max = p.X.back(1.15*p.X.forward(p.X.Max) - 0.15*p.X.forward(p.X.Min))
	}
	return p
}

func contourTitle(levels []*mle.Contour) string {
	title := "Profile likelihood"
	if levels[0].Method == inference.Wald {
		title = "Wald"
	}
	if levels[0].Open {
		title += "; open at the edge"
	}
	if slices.ContainsFunc(levels, func(c *mle.Contour) bool { return c.Doubt != "" }) {
		title += "; may be incomplete"
	}
	return title
}

// contourAxis shows the values, and leaves no margin on a side where the region is open.
func contourAxis(r mle.Report, values []float64) Axis {
	const wideRatio = 300 // of positive ends, which calls for a log scale
	if len(values) == 0 {
		return Axis{Label: r.Name}
	}
	least, greatest := slices.Min(values), slices.Max(values)
	a := Axis{Label: r.Name, Log: r.Lower >= 0 && least > 0 && greatest > wideRatio*least}.around(values)
	if r.Ends.Lower == search.Unreached {
		a.Min = least
	}
	if r.Ends.Upper == search.Unreached {
		a.Max = greatest
	}
	return a
}

// arcs returns the stretches of an outline that lie on the contour itself, and in no other part.
func arcs(loop []mle.ContourPoint, others *mle.Contour) (lines []Series) {
	first := max(0, slices.IndexFunc(loop, func(v mle.ContourPoint) bool { return v.Kind != search.Reached }))
	joined := false
	for i := range loop {
		a, b := loop[(first+i)%len(loop)], loop[(first+i+1)%len(loop)]
		// An edge from the contour to a bound or a cut is the contour's, unless it runs along that.
		along := a.X == b.X || a.Y == b.Y
		if a.Kind != search.Reached && b.Kind != search.Reached || a.Kind != b.Kind && along || others.Contains(a.X, a.Y) && others.Contains(b.X, b.Y) {
			joined = false
			continue
		}
		if !joined {
			lines, joined = append(lines, Series{X: []float64{a.X}, Y: []float64{a.Y}}), true
		}
		lines[len(lines)-1].add(b.X, b.Y)
	}
	return lines
}
