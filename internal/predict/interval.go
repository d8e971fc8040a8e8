package predict

import (
	"context"
	"errors"
	"math"

	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/model"
)

// A prediction interval joins two distances from the centre, as the sides of a right triangle: that of
// the fitted quantile, and that which the parameters' error may add (Zou and Donner, 2008). In a linear
// normal model this is the exact interval.

// intervals returns the ends of the prediction interval of each outcome that has amounts.
func (u *uncertainty) intervals(ctx context.Context) (columns []model.Column, err error) {
	for i, o := range u.applied.Outcomes {
		if bind.Categories(o) > 0 {
			continue
		}
		find := u.continuousEnds
		if o.Discrete() {
			find = u.countEnds
		}
		ends, err := find(ctx, i)
		if err != nil {
			return nil, err
		}
		limits, err := u.ask(i, question{of: lowestValue}, question{of: highestValue})(ctx, u.applied)
		if err != nil {
			return nil, err
		}
		for side, name := range []string{"prediction_lower", "prediction_upper"} {
			for row, x := range ends[side] {
				ends[side][row] = max(limits[0].Numbers[row], min(limits[1].Numbers[row], x))
			}
			columns = mergeColumn(columns, model.Numbers(qualified(o, len(u.applied.Outcomes), name), ends[side]))
		}
	}
	if columns == nil {
		return nil, errors.New("a category has no prediction interval; its levels' probabilities have bands")
	}
	return columns, nil
}

func lowestValue(d *model.Distribution) float64 {
	lo, _ := bind.Ends(d)
	return lo
}

func highestValue(d *model.Distribution) float64 {
	_, hi := bind.Ends(d)
	return hi
}

// continuousEnds works on the scale on which the outcome's range has no ends.
func (u *uncertainty) continuousEnds(ctx context.Context, outcome int) (ends [2][]float64, err error) {
	tail, z := u.confidence.Tail(), u.confidence.Z()
	quantiles, err := u.measure(ctx, u.quantiles(outcome, []float64{tail, 1 - tail}))
	if err != nil {
		return ends, err
	}
	medians, err := u.quantiles(outcome, []float64{0.5}).Columns(ctx, u.applied)
	if err != nil {
		return ends, err
	}
	for side, q := range quantiles {
		ends[side] = u.repeated(math.NaN())
		for row, x := range q.values {
			median := medians[0].Numbers[row]
			if math.IsInf(x, 0) { // the event may never come
				ends[side][row] = x
				continue
			}
			if math.IsInf(median, 0) { // there is no distance to add an error to, so the band's end serves
				_, lower, upper := q.band(row, u.critical[row])
				ends[side][row] = [2]float64{lower, upper}[side]
				continue
			}
			scale := q.scale(row, x, median)
			slope, _ := scale.Slope(x)
			distance := math.Abs(scale.ToFree(x) - scale.ToFree(median))
			// Student's t has already allowed for the part of the error that is the spread's.
			se, ofSpread := q.errs[row]/slope, distance*u.spreadErrs[row]
			rest := math.Sqrt(max(0, se-ofSpread)) * math.Sqrt(se+ofSpread)
			half := math.Hypot(distance*u.noise[row]/z, rest*u.critical[row])
			ends[side][row] = scale.Step(median, float64(2*side-1)*half)
		}
	}
	return ends, nil
}

// countEnds takes the second distance from the band of the mean.
func (u *uncertainty) countEnds(ctx context.Context, outcome int) (ends [2][]float64, err error) {
	tail := u.confidence.Tail()
	centres, err := u.measure(ctx, u.centre(outcome))
	if err != nil {
		return ends, err
	}
	quantiles, err := u.ask(outcome, smoothQuantile(tail), smoothQuantile(1-tail))(ctx, u.applied)
	if err != nil {
		return ends, err
	}
	trials := bind.Trials(u.applied.Outcomes[outcome], u.applied.Rows)
	if trials == nil {
		trials = u.repeated(1)
	}
	ends = [2][]float64{quantiles[0].Numbers, quantiles[1].Numbers}
	for row, n := range trials {
		_, mean, _ := centres[0].band(row, 0)
		_, lower, upper := centres[0].band(row, u.critical[row])
		ends[0][row] = math.Round(widened(n*mean, ends[0][row], n*(mean-lower), -1)) + 0
		ends[1][row] = math.Round(widened(n*mean, ends[1][row], n*(upper-mean), 1)) + 0
	}
	return ends, nil
}

// widened returns a quantile on one side of a mean, moved out for an error of that mean.
func widened(mean, quantile, err, side float64) float64 {
	if !numeric.Finite(mean) { // as in a cure model
		return quantile
	}
	distance := max(0, side*(quantile-mean))
	return quantile + side*(math.Hypot(distance, err)-distance)
}

// smoothQuantile is that of a count that is spread evenly over the numbers which round to it.
func smoothQuantile(p float64) question {
	return question{of: func(d *model.Distribution) float64 {
		const inside = 1e-6 // so that it rounds to the count's own quantile
		k := d.Quantile(p)
		if math.IsInf(k, 0) {
			return k
		}
		return k + 0.5 - max(inside, min(1-inside, (d.CDF(k)-p)/d.Prob(k)))
	}}
}
