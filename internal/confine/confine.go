// Package confine lets a function that is defined only on a simplex, or only on ordered values, be
// evaluated where solvers and differences go: just outside. It extends the function smoothly
// from its values inside, so that the function itself never sees such a point.
//
// Off a simplex, the function is that of the weights divided by their sum: see [Move].
// Past a tie, it is the parabola through three points inside: see [Extend].
package confine

import (
	"math"
	"slices"
	"sort"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/vec"
	"github.com/mle/mle/special"
	"gonum.org/v1/gonum/floats"
)

// Move returns a copy of x in which weights are divided by their sum and ordered values are
// sorted. Weights that are all 0 become equal.
func Move(s *constraint.Space, x []float64) []float64 {
	x = slices.Clone(x)
	for _, run := range s.Runs {
		part := x[run.From:run.To]
		switch run.Kind {
		case constraint.NeverFalls:
			slices.Sort(part)
		case constraint.SumsToOne:
			normalize(part)
		}
	}
	return x
}

// Shortfalls are the amounts by which weights may sum to less than 1 and yet be left as they
// are. The multiplier of their sum is measured there, to about five digits.
var Shortfalls = [2]float64{0x1p-34, 0x1p-35}

func normalize(weights []float64) {
	sum := floats.Sum(weights)
	rounding := float64(len(weights)) * calculus.Epsilon
	if slices.ContainsFunc(Shortfalls[:], func(short float64) bool { return math.Abs(1-short-sum) <= rounding }) {
		return
	}
	for i := range weights {
		if sum == 0 {
			weights[i] = 1 / float64(len(weights))
		} else {
			weights[i] /= sum
		}
	}
}

// Moves reports whether [Move] may change a point of the space, which may be nil.
func Moves(s *constraint.Space) bool {
	return s != nil && slices.ContainsFunc(s.Runs, func(r constraint.Run) bool { return r.Kind != constraint.Definite })
}

// PullBack turns the gradient of f at Move(x) into that of f∘Move at x.
func PullBack(s *constraint.Space, grad, x []float64) {
	for _, run := range s.Runs {
		g, w := grad[run.From:run.To], x[run.From:run.To]
		sum, radial := floats.Sum(w), 0.0
		if run.Kind != constraint.SumsToOne || sum == 0 {
			continue
		}
		for i := range w {
			if w[i] != 0 { // the slope of a weight of 0 may be infinite
				radial += w[i] / sum * g[i]
			}
		}
		for i := range g {
			g[i] = (g[i] - radial) / sum
		}
	}
}

// A Term is a point of the space, with its weight in a function's value at a point outside.
type Term struct {
	Weight float64
	X      []float64
}

// Extend returns the terms that stand for x, or nil if its ordered values are in order. The
// first is the nearest. If the function is not finite at another, the first alone stands for x.
//
// A mirror image would do for the value, but would put a kink at each tie, where a maximum
// may well lie. A parabola keeps two derivatives.
func Extend(s *constraint.Space, x []float64) []Term {
	var far []float64
	for _, run := range s.Runs {
		part := x[run.From:run.To]
		if run.Kind != constraint.NeverFalls || slices.IsSorted(part) {
			continue
		}
		if far == nil {
			far = slices.Clone(x)
		}
		inside := func(y []float64) bool { return (&constraint.Space{Domains: s.Domains[run.From:run.To]}).Contains(y) }
		if y := far[run.From:run.To]; !inside(spread(y, part, true)) && !inside(spread(y, part, false)) {
			return []Term{{1, Move(s, x)}}
		}
	}
	if far == nil {
		return nil
	}
	terms := []Term{{3, slices.Clone(x)}, {-3, slices.Clone(x)}, {1, far}}
	for i := range x {
		step := (far[i] - x[i]) / 3
		terms[0].X[i] += step
		terms[1].X[i] += 2 * step
	}
	return terms
}

// spread stores x in dst with values pushed up, or else down, until each gap that was negative
// is positive and twice as wide. So a third of the way there, all are in order.
func spread(dst, x []float64, up bool) []float64 {
	copy(dst, x)
	for i := 1; i < len(x) && up; i++ {
		dst[i] = max(x[i], dst[i-1]+2*max(0, x[i-1]-x[i]))
	}
	for i := len(x) - 2; i >= 0 && !up; i-- {
		dst[i] = min(x[i], dst[i+1]-2*max(0, x[i]-x[i+1]))
	}
	return dst
}

// shrink returns the terms that stand for x, or nil unless it has a matrix that is not positive
// definite. They lie on the line to the matrix's diagonal.
func shrink(s *constraint.Space, x []float64) []Term {
	// The shares of that way that are tried are evenly spaced in their logit, up to this size.
	const reach = 16
	if s.Regions == nil || s.Contains(x) {
		return nil
	}
	at := func(share float64) []float64 {
		y := slices.Clone(x)
		for _, run := range s.Runs {
			for i := run.From; i < run.To && run.Kind == constraint.Definite; i++ {
				if s.Domains[i].Contains(0) {
					y[i] *= 1 - share
				}
			}
		}
		return y
	}
	share := func(n int) float64 { return special.Logistic(float64(n - reach)) }
	n := sort.Search(2*reach, func(n int) bool { return s.Contains(at(share(n))) })
	first := share(n)
	step := min(first, (1-first)/2)
	u := first / step // Lagrange's weights follow, for the point u steps before the first
	return []Term{{(u + 1) * (u + 2) / 2, at(first)}, {-u * (u + 2), at(first + step)}, {u * (u + 1) / 2, at(first + 2*step)}}
}

// Values stores in dst the extension of a function with many values, at a point that has terms.
func Values(dst []float64, terms []Term, f func(dst, x []float64) error) error {
	if err := f(dst, terms[0].X); err != nil {
		return err
	}
	change, other := make([]float64, len(dst)), make([]float64, len(dst))
	for _, term := range terms[1:] {
		if err := f(other, term.X); err != nil {
			return err
		}
		floats.Sub(other, dst)
		floats.AddScaled(change, term.Weight, other)
	}
	for i, c := range change {
		if c-c == 0 {
			dst[i] += c
		}
	}
	return nil
}

// Jet is [Values] for a function with its derivatives along k directions. Dst is reset first.
func Jet(dst *calculus.Jet, k int, order calculus.Order, terms []Term, f func(dst *calculus.Jet, x []float64) error) error {
	jets := make([]calculus.Jet, len(terms))
	dst.Reset(k, order)
	if err := f(dst, terms[0].X); err != nil || dst.F-dst.F != 0 {
		return err
	}
	for i := 1; i < len(terms); i++ {
		jets[i].Reset(k, order)
		if err := f(&jets[i], terms[i].X); err != nil || jets[i].F-jets[i].F != 0 {
			return err
		}
	}
	// Each number v becomes v + Σ weight·(other − v), which rounds less than Σ weight·other.
	mix := func(v float64, of func(*calculus.Jet) float64) float64 {
		change := 0.0
		for i := 1; i < len(terms); i++ {
			change += terms[i].Weight * (of(&jets[i]) - v)
		}
		return v + change
	}
	dst.F = mix(dst.F, func(j *calculus.Jet) float64 { return j.F })
	dst.Noise *= math.Abs(terms[0].Weight)
	for a := 0; a < k && order >= calculus.Gradient; a++ {
		dst.Grad[a] = mix(dst.Grad[a], func(j *calculus.Jet) float64 { return j.Grad[a] })
		for b := a; b < k && order == calculus.Hessian; b++ {
			dst.Hess.SetSym(a, b, mix(dst.Hess.At(a, b), func(j *calculus.Jet) float64 { return j.Hess.At(a, b) }))
		}
	}
	return nil
}

// through returns f, extended by the terms that find gives for a point outside.
func through(find func(*constraint.Space, []float64) []Term, s *constraint.Space, f func(dst, x []float64) error) func(dst, x []float64) error {
	return func(dst, x []float64) error {
		if terms := find(s, x); terms != nil {
			return Values(dst, terms, f)
		}
		return f(dst, x)
	}
}

// Scalar returns the extension of a constraint or a report, and of its optional gradient. A solver
// needs those also at matrices that are not positive definite, to find its way. They are NaN
// outside the domains and any other region.
func Scalar(s *constraint.Space, f func([]float64) float64, grad func(dst, x []float64)) (extended func([]float64) float64, extendedGrad func(dst, x []float64)) {
	extend := func(dst, x []float64, g func(dst, x []float64)) {
		inside := func(dst, x []float64) error {
			if s.Contains(x) {
				g(dst, x)
			} else {
				vec.Fill(dst, math.NaN())
			}
			return nil
		}
		_ = through(shrink, s, through(Extend, s, inside))(dst, x) // inside never fails
	}
	if grad != nil {
		extendedGrad = func(dst, x []float64) {
			extend(dst, x, func(dst, x []float64) {
				grad(dst, Move(s, x))
				PullBack(s, dst, x)
			})
		}
	}
	return func(x []float64) float64 {
		var value [1]float64
		extend(value[:], x, func(dst, x []float64) { dst[0] = f(Move(s, x)) })
		return value[0]
	}, extendedGrad
}
