// Package profile follows a function away from a point, with something held and
// all else minimised again.
//
// A [Stepper] takes each step, for the verifier's probes and for intervals alike.
// A [Path] drives one to where the likelihood has dropped by a given amount. It starts
// from a [Top], or from any other point for a further branch of the profile.
package profile

import (
	"cmp"
	"math"
	"slices"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/local"
)

// A Stepper continues a minimum along a line of held parameters, by predicting
// from the nearest stations and then minimising.
type Stepper struct {
	// Base is the point at 0, in which the Held parameters do not move.
	Base *local.Point
	Held []int
	// Tangent is the change in every free coordinate for a step of 1. It is exact
	// for the held parameters, and a first guess for the rest.
	Tangent []float64
	Goal    local.Goal
	// Rough says that there are kinks or edges, so that a step only predicts.
	Rough bool
	// Good is how far above the nearest station a prediction may be and still need
	// no alternative. At 0, all are tried.
	Good float64
}

// A Station is the lowest point found at T on a stepper's line.
type Station struct {
	*local.Point
	T float64
	// Failed says that no minimisation could be made, or that it ran off toward an
	// infinite likelihood. Otherwise the point's State says whether it finished.
	Failed bool
}

// At returns the station at t, given at least one that is known.
func (s *Stepper) At(known []Station, t float64) Station {
	near := nearest(known, t)
	var p *local.Point
	for _, x := range s.predictions(near, t) {
		q := s.enter(near[0].Point, x)
		if p == nil || q.F < p.F {
			p = q
		}
		if s.Good > 0 && p.F < near[0].F+s.Good {
			break
		}
	}
	if !p.Possible() || s.Rough {
		return Station{p, t, !p.Possible()}
	}
	q := p.Clone()
	if local.Nearby(q, s.Goal) != nil || !q.Possible() {
		return Station{p, t, true}
	}
	return Station{q, t, q.State == local.Unresolved}
}

// enter returns a feasible point near x, or an impossible one.
func (s *Stepper) enter(from *local.Point, x []float64) *local.Point {
	p := from.Clone()
	p.MoveTo(x)
	if s.Rough {
		p.Enter()
	}
	if p.Possible() && p.Restore() != nil {
		p.F = math.Inf(1)
	}
	return p
}

// nearest returns the one or two stations nearest to t.
func nearest(known []Station, t float64) []Station {
	near := slices.Clone(known)
	slices.SortStableFunc(near, func(a, b Station) int { return cmp.Compare(math.Abs(a.T-t), math.Abs(b.T-t)) })
	return near[:min(2, len(near))]
}

// velocity returns how fast the free coordinates move between two stations, or
// from the only one.
func (s *Stepper) velocity(near []Station) []float64 {
	if len(near) == 1 {
		return s.Tangent
	}
	du := Displacement(s.Base.Problem, near[0].X, near[1].X)
	for j := range du {
		du[j] /= near[1].T - near[0].T
		if math.IsNaN(du[j]) {
			du[j] = 0
		}
	}
	return du
}

// predictions returns guesses at the minimum at t, the likeliest first.
func (s *Stepper) predictions(near []Station, t float64) [][]float64 {
	from, domains := near[0], s.Base.Space.Domains
	target := s.Base.Shifted(s.Tangent, t)
	secant := from.Shifted(s.velocity(near), t-from.T)
	guesses := [][]float64{secant, slices.Clone(from.X)}
	if len(near) > 1 && len(s.Held) > 0 {
		// A real parameter may follow a scale and not its log, or grow by factors.
		before, j := near[1], s.Held[0]
		along := (target[j] - from.X[j]) / (from.X[j] - before.X[j])
		ratio := (t - from.T) / (from.T - before.T)
		linear, geometric := slices.Clone(secant), slices.Clone(secant)
		for i, d := range domains {
			if !d.Transformed() {
				linear[i] = from.X[i] + along*(from.X[i]-before.X[i])
				geometric[i] = from.X[i] * math.Pow(from.X[i]/before.X[i], ratio)
			}
		}
		guesses = append(guesses, slices.DeleteFunc([][]float64{linear, geometric}, func(x []float64) bool { return !calculus.Finite(x) })...)
	}
	for _, x := range guesses {
		for _, j := range s.Held {
			x[j] = target[j]
		}
		for j, d := range domains {
			x[j] = d.Clamp(x[j])
		}
	}
	return guesses
}

// Displacement returns the change in each free coordinate from x to y.
func Displacement(pr *local.Problem, x, y []float64) []float64 {
	du := make([]float64, len(x))
	for j, d := range pr.Space.Domains {
		if x[j] != y[j] {
			du[j] = d.ToFree(y[j]) - d.ToFree(x[j])
		}
	}
	return du
}
