package mle

import (
	"context"
	"math"
	"slices"

	"github.com/mle/mle/internal/parallel"
	"github.com/mle/mle/internal/symmetry"
)

// keepToOneBranch fits again, from a twin, each group that has one which is more like
// the other groups' estimates than its own are.
func (gs *Groups) keepToOneBranch(ctx context.Context, s GroupSettings, fit func(group int, s GroupSettings) Group) error {
	var twinned []int
	for i, g := range gs.Groups {
		if g.Err == nil && slices.ContainsFunc(g.Fit.Others, func(m Maximum) bool { return m.Twin }) {
			twinned = append(twinned, i)
		}
	}
	if len(twinned) == 0 {
		return nil
	}
	unlike := func(lead *Result) []int {
		return slices.DeleteFunc(slices.Clone(twinned), func(i int) bool { return gs.Groups[i].Fit.twinLike(lead) == nil })
	}
	lead := gs.Groups[twinned[0]].Fit
	strays := unlike(lead)
	if 2*len(strays) > len(twinned) { // the first group is itself in the minority
		lead = gs.Groups[strays[0]].Fit
		strays = unlike(lead)
	}
	again, err := parallel.Map(ctx, len(strays), s.Fit.Threads, func(k int) (Group, error) {
		from, stray := s, gs.Groups[strays[k]].Fit
		from.Fit.Start = map[string]float64{}
		for j, v := range stray.twinLike(lead) {
			from.Fit.Start[stray.Names[j]] = v
		}
		return fit(strays[k], from), nil
	})
	if err != nil {
		return err
	}
	for k, g := range again {
		if g.Err == nil {
			gs.Groups[strays[k]] = g
		}
	}
	return nil
}

// twinLike returns the twin that is nearest to lead's estimates, or nil if r's own are nearer.
func (r *Result) twinLike(lead *Result) (twin []float64) {
	at := symmetry.NewPoint(r.problem.Space.Domains, r.Estimates, r.found.StdErrs)
	target := slices.Repeat([]float64{math.NaN()}, len(r.Names))
	for j, name := range r.Names {
		if k := slices.Index(lead.Names, name); k >= 0 {
			target[j] = lead.Estimates[k]
		}
	}
	for _, other := range r.Others {
		if other.Twin && at.Nearer(other.Estimates, target) > 0 {
			at, twin = at.At(other.Estimates), other.Estimates
		}
	}
	return twin
}
