package problem

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/objective"
	"github.com/mle/mle/search"
)

// BoundReasons returns [search.Settings.BoundReasons] for the bounds that the ranges of
// families' arguments set.
func (p *Problem) BoundReasons() (reasons [][2]string) {
	b, ok := p.Likelihood.(bound)
	if !ok || !bind.HasRanges(b.Bound) {
		return nil
	}
	reasons = make([][2]string, len(p.Names))
	for i := range reasons {
		for side, what := range bind.BoundedBy(b.Bound, i) {
			if what != "" {
				reasons[i][side] = "the end of the range for " + what
			}
		}
	}
	return reasons
}

// NameRange restates a result that stopped where an argument meets the end of its range,
// and no bound on one parameter could say so. The search saw only an edge there. If the
// range leaves that end out, the top is not attained.
func (p *Problem) NameRange(nll objective.Objective, found *search.Result, fixed map[int]float64) {
	b, ok := p.Likelihood.(bound)
	if !ok || found.Status != search.Converged && found.Status != search.NotConverged || !bind.HasRanges(b.Bound) {
		return
	}
	var first *bind.Breach
	var against, others []string
	for j, rough := range found.Rough {
		if _, isFixed := fixed[j]; isFixed || !rough && found.Status == search.Converged {
			continue
		}
		breach := b.rangeBeside(nll, found, j)
		if breach == nil {
			others = append(others, p.Names[j])
			continue
		}
		against = append(against, p.Names[j])
		if first == nil {
			first = breach
		}
	}
	if first == nil {
		return
	}
	place := first.What + " meets the end of its range"
	if first.Row >= 0 {
		place += " (" + p.Where(first.Row) + ")"
	}
	switch {
	case found.Status == search.NotConverged:
		found.Message += " At that point " + place + "."
	case first.Open:
		found.Status, found.Root = search.NoMaximum, nil
		found.StdErrs = slices.Repeat([]float64{math.NaN()}, len(found.X))
		found.Message = fmt.Sprintf("The likelihood keeps rising until %s, so no estimate exists: it must be %s. Use the simpler model at that limit, or a form that stays in the range.", place, first.Want)
	default:
		found.Message = fmt.Sprintf("Found a maximum where %s, so the usual standard error has no meaning for %s", place, strings.Join(against, " or "))
		if others != nil {
			found.Message += ", nor at the kink or edge in " + strings.Join(others, " or ")
		}
		found.Message += "."
	}
}

// rangeBeside returns the breach that moving parameter j leads to before the
// log-likelihood has changed by a noticeable amount, or nil.
func (b bound) rangeBeside(nll objective.Objective, found *search.Result, j int) *bind.Breach {
	const noticeable, growth, mostSteps = 1e-4, 16, 40
	// The first step is a rounding of the parameter, but does not vanish at 0.
	least := max(0x1p-52*math.Abs(found.X[j]), 0x1p-104)
	x := slices.Clone(found.X)
	for _, side := range []float64{-1, 1} {
		for n, step := 0, least; n < mostSteps; n, step = n+1, step*growth {
			x[j] = found.X[j] + side*step
			var jet objective.Jet
			if !b.Space.Contains(x) || nll.Eval(&jet, x, nil, objective.Value) != nil {
				break
			}
			if math.IsInf(jet.F, 1) {
				// A NaN comes from an edge within the argument, and not from its range.
				if breach := bind.BreachAt(b.Bound, x); breach != nil && !math.IsNaN(breach.Value) {
					return breach
				}
			}
			if math.Abs(jet.F-found.F) > noticeable {
				break
			}
		}
	}
	return nil
}

// breachAt returns the words for an argument that theta puts outside its range, if any.
func (p *Problem) breachAt(theta []float64) string {
	b, ok := p.Likelihood.(bound)
	if !ok {
		return ""
	}
	breach := bind.BreachAt(b.Bound, theta)
	if breach == nil {
		return ""
	}
	words := fmt.Sprintf("%s is %v, want %s", breach.What, breach.Value, breach.Want)
	if breach.Row >= 0 {
		words += " (" + p.Where(breach.Row) + ")"
	}
	return words
}
