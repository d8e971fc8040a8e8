package report

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/numeric"
)

const (
	curveSteps = 120
	mostPooled = 20_000 // rows behind the shares in bins
)

// A chart is the panel of a regression's data and curve, in the making.
type chart struct {
	*regression
	Panel
	// levels are the values of a factor on the horizontal axis, which stand at 0, 1, 2 and so on.
	levels []float64
	trials []float64
	// pooled says that a row tells too little to be a dot, so that rows are pooled in bins.
	pooled             bool
	bands, dots, lines []Series
	// censored and adjusted say whether any dot is.
	censored, adjusted bool
}

// curve draws the data, the fitted centre and its band against x.
func (r *regression) curve(ctx context.Context) (Panel, error) {
	c := &chart{regression: r, trials: bind.Trials(r.outcome, r.rows)}
	if bind.Categories(r.outcome) > 0 && r.colour != nil { // the categories take the colours
		c.regression = new(*r)
		c.colour = nil
	}
	strata, err := c.strata(c.colour)
	if err = cmp.Or(err, c.setAcross()); err != nil {
		return Panel{}, err
	}
	c.pooled = c.needsPooling()
	for i, s := range strata {
		if err := cmp.Or(c.addFit(ctx, s, i, len(strata)), c.addData(ctx, s, i, len(strata))); err != nil {
			return Panel{}, err
		}
	}
	c.setUp()
	c.setWords()
	c.Series = slices.Concat(c.bands, c.dots, c.lines)
	return c.Panel, nil
}

// hasFit reports whether any of a curve can be seen, as none of an infinite median can.
func (p Panel) hasFit() bool {
	return slices.ContainsFunc(p.Series, func(s Series) bool {
		return (s.Mark == Line || s.Mark == Range) && slices.ContainsFunc(s.Y, numeric.Finite)
	})
}

// setAcross sets the horizontal axis.
func (c *chart) setAcross() error {
	c.X = Axis{Label: c.x.Column, Whole: c.x.Whole}
	if isFactor(c.x) {
		c.levels = distinct(c.x, mostAsked)
		if c.levels == nil {
			return fmt.Errorf("%s has more than the %d levels that an axis has room for", c.x.Column, mostAsked)
		}
		const letters = 56 // across a panel
		c.X.Min, c.X.Max = -0.6, float64(len(c.levels))-0.4
		for _, x := range c.levels {
			c.X.Names = append(c.X.Names, printable(valueName(c.x, x), max(2, letters/len(c.levels))))
		}
		return nil
	}
	ends := []float64{slices.Min(c.x.Values), slices.Max(c.x.Values)}
	if least, spaced := bind.LogSpaced(c.x.Values); spaced {
		const gap = 0.15 // of the range, between a control and the least dose
		c.X.Log = true
		if ends[0] == 0 {
			c.X.Zero = least * math.Pow(least/ends[1], gap)
		}
	}
	c.X = c.X.around(ends)
	return nil
}

// needsPooling reports whether most rows hold only a category, or one event or none.
func (c *chart) needsPooling() bool {
	const fewTrials = 4
	few := 0
	for row, v := range c.seen {
		if c.trials != nil && c.trials[row] <= fewTrials || c.trials == nil && c.outcome.Discrete() && v.High <= 1 {
			few++
		}
	}
	return bind.Categories(c.outcome) > 0 || few > 3*len(c.seen)/4
}

// given returns the values of x, and that of a stratum, for as many rows.
func (c *chart) given(s stratum, xs []float64) map[*bind.Variable][]float64 {
	given := map[*bind.Variable][]float64{c.x: xs}
	if c.colour != nil {
		given[c.colour] = slices.Repeat([]float64{s.value}, len(xs))
	}
	return given
}

// slot returns the middle and the half-width of the room that colour i of n has at a factor's level.
func (c *chart) slot(x float64, i, n int) (middle, half float64) {
	const filled = 0.8
	level, _ := slices.BinarySearch(c.levels, x)
	width := filled / float64(n)
	return float64(level) + width*(float64(i)-float64(n-1)/2), filled * width / 2
}

// addFit adds the curves and bands of stratum i of n. Each spans its own rows.
func (c *chart) addFit(ctx context.Context, s stratum, i, n int) error {
	xs := c.levels
	if xs == nil {
		span := c.X
		span.Min, span.Max = math.Inf(1), math.Inf(-1)
		for _, row := range s.rows {
			span.Min, span.Max = min(span.Min, c.x.Values[row]), max(span.Max, c.x.Values[row])
		}
		xs = span.spaced(curveSteps)
	}
	centres, err := c.centres(ctx, c.table(len(xs), c.given(s, xs)), true)
	for k, f := range centres {
		name, colour, i, n := s.name, s.colour, i, n
		if len(centres) > 1 {
			name, colour, i, n = f.name, c.colourOf(f.name), k, len(centres)
		}
		if c.levels == nil {
			c.lines, c.bands = append(c.lines, Series{Name: name, Colour: colour, X: xs, Y: f.values}), append(c.bands, band(colour, xs, f.lower, f.upper))
			continue
		}
		for j, x := range xs {
			middle, half := c.slot(x, i, n)
			ends, twice := []float64{middle - half, middle + half}, func(ys []float64) []float64 { return []float64{ys[j], ys[j]} }
			c.lines, name = append(c.lines, Series{Name: name, Mark: Range, Colour: colour, X: ends, Y: twice(f.values)}), ""
			if f.lower != nil {
				c.bands = append(c.bands, band(colour, ends, twice(f.lower), twice(f.upper)))
			}
		}
	}
	return err
}

// band returns the area between two curves, where both exist.
func band(colour int, xs, lower, upper []float64) Series {
	s, back := Series{Mark: Band, Colour: colour}, Series{}
	for i := range lower {
		if !math.IsNaN(lower[i] + upper[i]) {
			s.add(xs[i], lower[i])
			back.add(xs[i], min(upper[i], math.MaxFloat64))
		}
	}
	for i := range slices.Backward(back.X) {
		s.add(back.X[i], back.Y[i])
	}
	return s
}

// setUp sets the vertical axis. It holds the dots and the curves, and the bands unless those are far wider.
func (c *chart) setUp() {
	const overhang = 0.3
	heights := func(series ...[]Series) (ys []float64) {
		for _, s := range slices.Concat(series...) {
			ys = append(ys, s.Y...)
		}
		return ys
	}
	c.Y = Axis{Label: label(c.outcome)}
	if lo, _ := c.scale().Lower(); lo == 0 && !c.outcome.Discrete() && !c.outcome.MassAtZero() {
		_, c.Y.Log = bind.LogSpaced(heights(c.dots))
	}
	inView := heights(c.dots, c.lines)
	near := c.Y.around(inView)
	for _, y := range heights(c.bands) {
		if u := near.place(y); -overhang < u && u < 1+overhang {
			inView = append(inView, y)
		}
	}
	c.Y = c.Y.around(inView)
}

func (c *chart) setWords() {
	centre := "mean"
	switch {
	case bind.Categories(c.outcome) > 0:
		centre, c.Y.Label = "probabilities", "share of each "+c.Y.Label
	case c.trials != nil:
		centre, c.Y.Label = "probability", c.Y.Label+", as a share"
	case bind.FamilyName(c.outcome) == "bernoulli":
		centre = "probability"
	case bind.CentreName(c.outcome) == "median("+label(c.outcome)+")":
		centre = "median"
	}
	c.Title = "Fitted " + centre + c.whose()
	if slices.ContainsFunc(c.bands, func(s Series) bool { return s.X != nil }) {
		c.Title += fmt.Sprintf(", with %.6g%% band", 100*c.fit.Level)
	}
	if c.pooled {
		c.Note = "Dots are means of several rows. "
	} else if c.rows.Len > mostScattered {
		c.Note = "The dots are a sample of the rows. "
	}
	if c.censored {
		c.Note += "Rings are censored. "
	}
	var held []string
	for _, v := range c.own {
		if v != c.x && v != c.colour && !slices.Equal(v.Values, c.trials) {
			held = append(held, v.Column+" = "+valueName(v, v.Held))
		}
	}
	if c.adjusted && held != nil {
		c.Note += "Fit and dots are adjusted to " + strings.Join(held, ", ") + "."
	}
}
