package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mle/mle/internal/numeric"
	"gonum.org/v1/plot"
)

func (a Axis) takes(x float64) bool { return numeric.Finite(a.forward(x)) }

func (a Axis) forward(x float64) float64 {
	if a.Log {
		return math.Log10(cmp.Or(x, a.Zero))
	}
	return x
}

func (a Axis) back(u float64) float64 {
	if a.Log {
		return math.Pow(10, u)
	}
	return u
}

// place returns how far along the axis x is, from 0 to 1 if it is in view.
func (a Axis) place(x float64) float64 {
	lo := a.forward(a.Min)
	return max(-1e3, min(1e3, (a.forward(x)-lo)/(a.forward(a.Max)-lo)))
}

// spaced returns the ends of n equal steps along the axis.
func (a Axis) spaced(n int) []float64 {
	xs, lo, hi := make([]float64, n+1), a.forward(a.Min), a.forward(a.Max)
	for i := range xs {
		xs[i] = a.back(lo + (hi-lo)*float64(i)/float64(n))
	}
	xs[0], xs[n] = a.Min, a.Max
	return xs
}

// around gives an axis without a range one that holds the values.
func (a Axis) around(values []float64) Axis {
	if a.Min < a.Max {
		return a
	}
	lo, hi := math.Inf(1), math.Inf(-1)
	for _, v := range values {
		if u := a.forward(v); numeric.Finite(u) {
			lo, hi = min(lo, u), max(hi, u)
		}
	}
	if lo > hi {
		lo, hi = 0, 1
	}
	pad := cmp.Or((hi-lo)/25, math.Abs(lo)/10, 1)
	a.Min, a.Max = a.back(lo-pad), min(a.back(hi+pad), math.MaxFloat64)
	return a
}

func (a Axis) setUp(axis *plot.Axis) {
	ticks, origin := a.ticks()
	label := printable(a.Label, 44)
	if origin != 0 {
		label += fmt.Sprintf(" (add %s)", strconv.FormatFloat(origin, 'g', 15, 64))
	}
	axis.Min, axis.Max, axis.Padding, axis.Tick.Length = 0, 1, 2, 4
	axis.Label.Text, axis.Label.TextStyle.Font, axis.Label.Padding = label, lettering(9).Font, 3
	axis.Tick.Marker, axis.Tick.Label.Font = plot.ConstantTicks(ticks), lettering(8).Font
}

// ticks returns round values, counted from an origin if they would share many digits.
func (a Axis) ticks() (ticks []plot.Tick, origin float64) {
	add := func(x, shown float64) {
		const besideZero = 0.08 // of the axis
		if u := a.place(x); u > -1e-9 && u < 1+1e-9 && (a.Zero == 0 || x == 0 || u > a.place(0)+besideZero) {
			label := strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e-").Replace(fmt.Sprintf("%.6g", shown+0))
			ticks = append(ticks, plot.Tick{Value: max(0, min(1, u)), Label: label})
		}
	}
	if a.Zero > 0 {
		add(0, 0)
	}
	switch decades := math.Log10(a.Max) - math.Log10(a.Min); {
	case a.Names != nil || a.Ticks != nil:
		ticks = a.statedTicks()
	case a.Dates:
		ticks = a.dateTicks()
	case a.Log && decades > 1:
		step := math.Ceil(decades / 7)
		for e := step * math.Floor(math.Log10(a.Min)/step); e <= math.Log10(a.Max); e += step {
			x := math.Pow(10, e)
			add(x, x)
			if decades < 3 {
				add(3*x, 3*x)
			}
		}
	default:
		step := roundStep((a.Max - a.Min) / 6.5)
		if a.Whole {
			step = max(step, 1)
		}
		if math.Abs(a.Min) > 1e4*step {
			unit := math.Pow(10, math.Ceil(math.Log10(step))+1)
			origin = unit * math.Round(a.Min/unit)
		}
		for i := range 8 {
			shown := (math.Ceil((a.Min-origin)/step) + float64(i)) * step
			add(origin+shown, shown)
		}
	}
	return ticks, origin
}

// statedTicks returns those of Ticks and Names that are in view.
func (a Axis) statedTicks() (ticks []plot.Tick) {
	stated := slices.Clone(a.Ticks)
	for i, name := range a.Names {
		stated = append(stated, Tick{float64(i), name})
	}
	for _, t := range stated {
		if u := a.place(t.At); 0 <= u && u <= 1 {
			ticks = append(ticks, plot.Tick{Value: u, Label: printable(t.Label, 20)})
		}
	}
	return ticks
}

// roundStep returns the least of 1, 2 and 5 times a power of ten that reaches x.
func roundStep(x float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(x)))
	for _, m := range []float64{1, 2, 5} {
		if m*unit >= x {
			return m * unit
		}
	}
	return 10 * unit
}
