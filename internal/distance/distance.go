// Package distance measures how far data are from a distribution.
package distance

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"slices"

	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/panics"
	"github.com/mle/mle/internal/vec"
	"github.com/mle/mle/model"
)

// Distances are the Kolmogorov-Smirnov and Anderson-Darling statistics, as package
// inference defines them.
type Distances struct{ KS, AD float64 }

// None returns the distances that do not exist.
func None() Distances { return Distances{math.NaN(), math.NaN()} }

// Measure returns the distances of rows from an outcome's distribution at theta.
// Each row has its own covariates and truncation, and counts as often as its
// frequency weight says.
func Measure(ctx context.Context, o *model.Outcome, theta []float64, rows *model.Rows) (_ Distances, err error) {
	defer panics.Catch[*model.PanicError](&err)
	if o.Shared() {
		if e := NewEmpirical(o, rows); !e.wraps(o, theta) {
			return e.Measure(ctx, o, theta)
		}
	}
	seen := o.Observations(rows)
	if !allExact(seen) {
		return None(), nil
	}
	d, err := o.AtRow(theta, rows, 0)
	if err != nil {
		return None(), err
	}
	var spans []span
	// Counts repeat, and their CDF may be a long sum, so equal rows share a span.
	places, key := map[string]int{}, []byte(nil)
	for row, x := range seen {
		if d.Discrete() {
			key = appendRow(key[:0], rows, row)
			if i, ok := places[string(key)]; ok {
				spans[i].weight += rows.Weight(row)
				continue
			}
			if len(places) < maxRemembered {
				places[string(key)] = len(spans)
			}
		}
		if err := cmp.Or(ctx.Err(), d.MoveTo(rows, row)); err != nil {
			return None(), err
		}
		z := logOdds(d, x.High)
		s := span{z, z, rows.Weight(row)}
		if d.Discrete() {
			s.from = min(z, logOdds(d, x.High-1))
		} else if bind.HasMass(o, x.High) {
			s.from = min(z, logOdds(d, justBelow(x.High)))
		}
		if math.IsNaN(s.from) {
			return None(), nil
		}
		spans = append(spans, s)
	}
	// In order, fewer of the spans that are added together overlap.
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.to, b.to) })
	knots := addSpans(spans)
	p := newPath(knots[len(knots)-1].count)
	for _, k := range knots {
		p.lineTo(k.z, k.count)
	}
	return p.finish(), nil
}

func justBelow(x float64) float64 { return math.Nextafter(x, math.Inf(-1)) }

// maxRemembered bounds the memory spent on rows that may never repeat.
const maxRemembered = 1 << 18

// appendRow appends bytes that only equal rows share.
func appendRow(key []byte, rows *model.Rows, row int) []byte {
	for _, column := range rows.Columns {
		key = binary.LittleEndian.AppendUint64(key, math.Float64bits(column[row]))
	}
	return key
}

// An Empirical is an outcome's values in order. It spares sorting them again for
// each distribution that they are measured against, and is safe for concurrent use.
type Empirical struct {
	values []float64 // distinct and rising; nil if some were not seen exactly
	counts []float64 // the observations at or below each
}

// NewEmpirical sorts the values of an outcome in the given rows.
func NewEmpirical(o *model.Outcome, rows *model.Rows) *Empirical {
	seen := o.Observations(rows)
	if !allExact(seen) {
		return &Empirical{}
	}
	all := make([]weighted, len(seen))
	for row, x := range seen {
		all[row] = weighted{x.High, rows.Weight(row)}
	}
	all = sortByValue(all)
	e, count := &Empirical{make([]float64, 0, len(all)), make([]float64, 0, len(all))}, 0.0
	for i, v := range all {
		count += v.weight
		if i+1 == len(all) || all[i+1].x != v.x {
			e.values, e.counts = append(e.values, v.x), append(e.counts, count)
		}
	}
	return e
}

// wraps reports whether some values lie past the ends of the distribution function,
// as angles may. It starts over there, so their order is not its own.
func (e *Empirical) wraps(o *model.Outcome, theta []float64) bool {
	d, err := o.At(theta, nil)
	return err == nil && e.values != nil && !d.Discrete() && len(bind.Masses(o)) == 0 && (e.values[0] <= d.Quantile(0) || e.values[len(e.values)-1] > d.Quantile(1))
}

// Measure is [Measure] for an outcome that has no covariates, and is not an angle.
func (e *Empirical) Measure(ctx context.Context, o *model.Outcome, theta []float64) (_ Distances, err error) {
	defer panics.Catch[*model.PanicError](&err)
	d, err := o.At(theta, nil)
	if err != nil || e.values == nil {
		return None(), err
	}
	p, below := newPath(e.counts[len(e.counts)-1]), 0.0
	var buffer, us [blockSize]float64
	for first := 0; first < len(e.values); first += blockSize {
		if err := ctx.Err(); err != nil {
			return None(), err
		}
		xs := e.values[first:min(first+blockSize, len(e.values))]
		zs := buffer[:len(xs)]
		fillLogOdds(zs, d, xs, !d.Discrete() && len(bind.Masses(o)) == 0 && len(e.values) > exactValues)
		vec.Logistic(us[:len(zs)], zs)
		for i, z := range zs {
			switch at := first + i; {
			case bind.HasMass(o, xs[i]): // the path climbs that step as it does a count's
				p.lineTo(logOdds(d, justBelow(xs[i])), below)
			case !d.Discrete():
				p.lineToKnown(z, us[i], below)
			case at == 0 || e.values[at-1] < xs[i]-1:
				p.lineTo(logOdds(d, xs[i]-1), below)
			}
			below = e.counts[first+i]
			p.lineToKnown(z, us[i], below)
		}
	}
	return p.finish(), nil
}

// allExact reports whether there are values, and each was seen itself.
func allExact(seen []model.Observation) bool {
	return len(seen) > 0 && !slices.ContainsFunc(seen, func(x model.Observation) bool { return !x.Exact() })
}

// Tied reports whether one value's step in the empirical distribution function is
// above 0.5/√n, which adds a quarter of a critical KS distance.
func (e *Empirical) Tied() bool {
	if e.values == nil {
		return false
	}
	below, n := 0.0, e.counts[len(e.counts)-1]
	for _, count := range e.counts {
		if count-below > max(3, 0.5*math.Sqrt(n)) {
			return true
		}
		below = count
	}
	return false
}
