package infer

import (
	"math"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/confine"
	"github.com/mle/mle/objective"
	"github.com/mle/mle/search"
)

// Multipliers returns those of the constraints. A search sees a Go function as level across a
// simplex, so the multiplier of that sum is measured here, by the least step that shows it.
func (t *Top) Multipliers() []float64 {
	all := slices.Clone(t.found.Multipliers)
	if !t.problem.Confined {
		return all
	}
	for _, run := range t.problem.Space.Runs {
		if c := run.Constraint; run.Kind == constraint.SumsToOne && c < len(all) && t.found.Active[c] {
			all[c] = math.NaN()
			if t.found.Status != search.NotConverged {
				all[c] = t.sumMultiplier(run)
			}
		}
	}
	return all
}

// sumMultiplier is NaN if the function refuses the steps, or is too noisy for them.
func (t *Top) sumMultiplier(run constraint.Run) float64 {
	const agreement = 0.01
	x := confine.Move(t.problem.Space, t.found.X)
	top, noise := t.lagrangian(x, run.Constraint)
	var slopes [len(confine.Shortfalls)]float64
	for n, shortfall := range confine.Shortfalls {
		y, free, moved := slices.Clone(x), 0.0, 0.0
		for i := run.From; i < run.To; i++ {
			if _, fixed := t.plan.Fixed[i]; !fixed {
				free += x[i]
			}
		}
		for i := run.From; i < run.To; i++ {
			if _, fixed := t.plan.Fixed[i]; !fixed {
				y[i] -= shortfall * x[i] / free
				moved += x[i] - y[i]
			}
		}
		below, _ := t.lagrangian(y, run.Constraint)
		slopes[n] = (below - top) / moved
	}
	switch rounding := 8 * noise / confine.Shortfalls[1]; {
	case math.Abs(slopes[0]) <= rounding: // the function divides by the sum itself
		return 0
	case math.Abs(slopes[1]-slopes[0]) <= agreement*math.Abs(slopes[0]):
		return slopes[0]
	}
	return math.NaN()
}

// lagrangian returns the objective plus the pull of every active constraint but one, or NaN.
func (t *Top) lagrangian(x []float64, except int) (f, noise float64) {
	var jet objective.Jet
	if t.nll.Eval(&jet, x, nil, objective.Value) != nil || math.IsInf(jet.F, 0) {
		return math.NaN(), 0
	}
	for i, c := range t.problem.Space.Constraints {
		if t.found.Active[i] && i != except {
			jet.F += t.found.Multipliers[i] * c.Func(x)
		}
	}
	return jet.F, jet.Noise
}
