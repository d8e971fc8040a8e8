package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/frame"
)

// errNoColumn is wrapped by the error for a column that the settings name and an outcome does not depend on.
var errNoColumn = errors.New("no fitted curve varies with the column")

// choose takes the columns that the settings name, and otherwise those that move the centre most.
func (r *regression) choose(ctx context.Context, s *Settings) error {
	var names []string
	for _, v := range r.own {
		names = append(names, v.Column)
	}
	for _, choice := range []struct {
		name string
		dst  **bind.Variable
	}{{s.Against, &r.x}, {s.Colour, &r.colour}} {
		if i := slices.Index(names, choice.name); i >= 0 {
			*choice.dst = r.own[i]
		} else if choice.name != "" {
			return fmt.Errorf("%w %s%s", errNoColumn, choice.name, frame.Offer(choice.name, names))
		}
	}
	ranked, err := r.ranked(ctx)
	for _, v := range ranked {
		if r.x == nil && v != r.colour {
			r.x = v
		} else if r.colour == nil && v != r.x && isFactor(v) && distinct(v, mostColours) != nil {
			r.colour = v
		}
	}
	if r.x == nil {
		r.x, r.colour = r.colour, nil
	}
	return err
}

// The kinds of covariate, from the least fit for an axis.
const (
	exposure = iota // an offset of a count
	factor
	offset // a number that moves the centre by no estimate of its own
	measurement
)

// ranked returns the variables that move the centre, from the best for an axis.
func (r *regression) ranked(ctx context.Context) (ranked []*bind.Variable, err error) {
	const probes = 7
	kinds, moves := map[*bind.Variable]int{}, map[*bind.Variable]float64{}
	for _, v := range r.own {
		values := distinct(v, mostAcross)
		if !isFactor(v) {
			values = thin(sorted(v), probes)
		}
		if values == nil {
			continue
		}
		centres, err := r.centres(ctx, r.table(len(values), map[*bind.Variable][]float64{v: values}), false)
		if err != nil {
			return nil, err
		}
		for _, c := range centres {
			moves[v] += slices.Max(c.values) - slices.Min(c.values)
			if math.IsInf(slices.Min(c.values), 1) { // most are cured, so only survival curves can show its effect
				moves[v] = math.SmallestNonzeroFloat64
			}
		}
		if !(moves[v] > 0) {
			continue
		}
		ranked, kinds[v] = append(ranked, v), factor
		if !isFactor(v) {
			kinds[v] = measurement
		}
	}
	order := func(a, b *bind.Variable) int { return cmp.Or(kinds[b]-kinds[a], cmp.Compare(moves[b], moves[a])) }
	slices.SortStableFunc(ranked, order)
	for len(ranked) > 1 && kinds[ranked[0]] == measurement && r.isOffset(ctx, ranked[0]) {
		kinds[ranked[0]] = offset
		if r.outcome.Discrete() {
			kinds[ranked[0]] = exposure
		}
		slices.SortStableFunc(ranked, order)
	}
	return ranked, nil
}

// isOffset reports whether a variable leaves the centre's error, or its relative error, as it is.
func (r *regression) isOffset(ctx context.Context, v *bind.Variable) bool {
	const probes, rounding = 4, 1e-5
	values := thin(sorted(v), probes)
	centres, err := r.centres(ctx, r.table(len(values), map[*bind.Variable][]float64{v: values}), true)
	if err != nil || centres[0].errs == nil {
		return false
	}
	errs, relative := centres[0].errs, []float64(nil)
	for i, x := range centres[0].values {
		relative = append(relative, math.Abs(errs[i]/x))
	}
	level := func(xs []float64) bool { return slices.Max(xs) < (1+rounding)*slices.Min(xs) }
	return level(errs) || level(relative)
}
