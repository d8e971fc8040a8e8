package bind

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/family"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/numeric"
)

// A saved fit is passed around more freely than its data. This file makes
// the two things that it takes from the rows too coarse to give their values away.

const (
	// A landmark is rounded to a cell as wide as blurValues different values span.
	blurValues = 5
	// A column with more than mostListed values is more likely names than categories.
	mostListed = 12
	// Up to fewLevels values are categories, however few the rows.
	fewLevels = 3
)

// hasIntegral reports whether the law, or a part of it, is found by integrating or summing.
func (l *law) hasIntegral() bool {
	return l.has(func(part *law) bool { return part.integrates })
}

// landmarksOf returns rounded quantiles, one for every few values. The rounding follows
// the spacing of the values, so that a narrow peak keeps a landmark near it.
func landmarksOf(s *family.Sample) []float64 {
	values := slices.Compact(slices.Clone(s.Values))
	if len(values) == 0 {
		return nil
	}
	var marks []float64
	steps := min(max(len(values)/blurValues, 1), hintSteps)
	for i := range steps + 1 {
		at, _ := slices.BinarySearch(values, s.Quantile(float64(i)/float64(steps)))
		cell := math.Exp2(math.Ceil(math.Log2(spanAround(values, at))))
		if middle := (math.Floor(values[at]/cell) + 0.5) * cell; numeric.Finite(middle) {
			marks = append(marks, middle)
		}
	}
	slices.Sort(marks)
	return slices.Compact(marks)
}

// spanAround returns the width of the narrowest run of blurValues sorted values that
// includes values[at]. Where there are too few, it is at least their size.
func spanAround(values []float64, at int) float64 {
	if len(values) < blurValues {
		return max(values[len(values)-1]-values[0], math.Abs(values[at]))
	}
	span := math.Inf(1)
	for first := max(0, at-blurValues+1); first <= min(at, len(values)-blurValues); first++ {
		span = min(span, values[first+blurValues-1]-values[first])
	}
	return span
}

// savedCoding returns the coding of a fit to so many rows. A column that is only
// compared with text lists its other values just to catch a misspelling in new data,
// so they are left out if they may identify rows.
func (in *inputs) savedCoding(rows int) frame.Coding {
	most := min(max(rows/2, fewLevels), mostListed)
	coding := frame.CloneCoding(in.coding)
	for i, factor := range coding {
		r := in.usages[factor.Column]
		if r.compared() && !r.factor && !r.term && len(factor.Levels) > most {
			coding[i].Levels = slices.DeleteFunc(factor.Levels, func(level string) bool { return r.place(level) == frame.AbsentCode })
			coding[i].Open = true
		}
	}
	return coding
}
