package search

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/objective"
)

// A ripple is a wave in the likelihood that is too low and too fine to matter. Exact derivatives
// see nothing else, so it must be treated as noise, which only differences can do.

// hasRipple reports whether the likelihood goes up and down by little along some parameter,
// over a stretch in which its exact curvature would have it fall far.
func (r *run) hasRipple(res *Result) bool {
	const (
		mostParams         = 20
		steps, stride      = 16, 0.731 // in errors, and out of tune with any period
		leastTurns, height = 4, 0.5
		clearOfNoise       = 100
	)
	if r.obj.Exact() < objective.Hessian || len(res.X) > mostParams || r.Effort >= OneStart || res.Status == Converged && !res.Rugged {
		return false
	}
	var top, jet objective.Jet
	if !r.spend(func() error { return r.obj.Eval(&top, res.X, nil, objective.Hessian) }) || math.IsInf(top.F, 0) {
		return false
	}
	for j := range res.X {
		x, turns := slices.Clone(res.X), numeric.Turns{Height: top.F}
		for step := 0; step < steps && math.Abs(turns.Height-top.F) < height; step++ {
			x[j] += stride / math.Sqrt(math.Abs(top.Hess.At(j, j)))
			if !r.space.Contains(x) || !r.spend(func() error { return r.obj.Eval(&jet, x, nil, objective.Value) }) {
				break
			}
			turns.Add(jet.F, clearOfNoise*max(jet.Noise, top.Noise))
			if turns.Count >= leastTurns {
				return true
			}
		}
	}
	return false
}

// valuesOnly hides an objective's derivatives, and all else that it knows of its form.
type valuesOnly struct{ objective.Objective }

func (valuesOnly) Exact() objective.Order { return objective.Value }
