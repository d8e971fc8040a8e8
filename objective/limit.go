package objective

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/numeric"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// On a closed bound, NaN stands for the limit from inside. One tiny step would
// find it for 0·log(p), but would take (exp(a·t) − 1)/a to be 0. So the limit
// is approached down a ladder of ever smaller steps, until the values settle
// or cancellation begins to spoil them.
const (
	// firstRung is the largest step, as a share of the domain's scale.
	firstRung = 0x1p-4
	// rungRatio is the factor from one step to the next.
	rungRatio = 64
	// lastRung leaves room to square a step's reciprocal.
	lastRung = 1e-100
	// settled is the relative change below which a limit counts as finite. A
	// logarithm changes by 4 at every rung.
	settled = 1e-6
	// mostChange caps that change, for totals so large that 4 is within it.
	mostChange = 1e-2
)

// An approach follows a function's values down the ladder.
type approach struct {
	seen         int     // finite values in a row
	last, guess  float64 // the last value, and its extrapolation to the bound
	change       float64 // the last change of guess
	slowed, done bool
}

// add takes the next value, and reports whether it improved the limit.
func (a *approach) add(f float64) bool {
	if a.done || !numeric.Finite(f) {
		a.done = a.done || a.slowed && a.found()
		if !a.done {
			*a = approach{}
		}
		return false
	}
	guess := f
	if a.seen > 0 {
		guess += (f - a.last) / (rungRatio - 1)
	}
	change := math.Abs(guess - a.guess)
	if a.slowed && a.found() && change >= a.change {
		a.done = true
		return false
	}
	a.seen++
	// Until its changes shrink, a function may only be flat far from the bound.
	a.slowed = a.slowed || a.seen >= 3 && change < a.change
	a.last, a.guess, a.change = f, guess, change
	a.done = a.slowed && a.found() && change <= 8*calculus.Roundoff*(1+math.Abs(f))
	return true
}

func (a *approach) found() bool {
	return a.seen >= 3 && a.change <= min(mostChange, settled*(1+math.Abs(a.guess)))
}

// limit returns the limit, or +Inf if there is no finite one.
func (a *approach) limit() float64 {
	if !a.found() {
		return math.Inf(1)
	}
	return a.guess
}

func (l *likelihood) onBound(theta []float64) bool {
	for i, d := range l.bound.Space.Domains {
		if d.OnBound(theta[i]) {
			return true
		}
	}
	return false
}

// stepInside sets l.inside to theta, moved off its closed bounds by the given
// step. It reports false if the step is too small to take.
func (l *likelihood) stepInside(theta []float64, step float64) bool {
	l.inside = append(l.inside[:0], theta...)
	for i, d := range l.bound.Space.Domains {
		lo, _ := d.Lower()
		hi, _ := d.Upper()
		if !d.OnBound(theta[i]) || lo == hi {
			continue
		}
		move := step * min(hi-lo, max(1, math.Abs(theta[i])))
		if theta[i] == hi {
			move = -move
		}
		l.inside[i] += move
		if l.inside[i] == theta[i] {
			return false
		}
	}
	return step >= lastRung
}

// hasNaN reports whether the value, or a derivative of a finite value, is NaN.
func hasNaN(j *Jet, order Order) bool {
	if !numeric.Finite(j.F) {
		return math.IsNaN(j.F)
	}
	return order >= Gradient && floats.HasNaN(j.Grad) ||
		order >= Hessian && len(j.Grad) > 0 && floats.HasNaN(j.Hess.RawSymmetric().Data)
}

// evalLimit replaces a jet that holds NaN by its limit from inside.
func (l *likelihood) evalLimit(dst *Jet, theta []float64, basis *mat.Dense, k int, order Order) error {
	var a approach
	onBound, best := dst.F, firstRung
	for step := firstRung; !a.done && l.stepInside(theta, step); step /= rungRatio {
		dst.F = math.Inf(1)
		if l.bound.Space.Contains(l.inside) {
			dst.Reset(k, Value)
			if err := l.evalKernel(dst, l.inside, basis, Value, false); err != nil {
				return err
			}
		}
		if a.add(dst.F) {
			best = step
		}
	}
	if a.found() {
		l.stepInside(theta, best)
		dst.Reset(k, order)
		if err := l.evalKernel(dst, l.inside, basis, order, false); err != nil {
			return err
		}
	}
	dst.F = onBound
	if math.IsNaN(onBound) {
		dst.F = a.limit()
		dst.Noise += a.change
	}
	return nil
}

// termLimits replaces each term that is NaN by its limit from inside.
func (s *rowSum) termLimits(dst, theta []float64) error {
	var units []int
	for i, v := range dst {
		if math.IsNaN(v) {
			units = append(units, i)
		}
	}
	if units == nil {
		return nil
	}
	k := s.byRow.on(s.rows.Select(units, nil))
	terms, approaches := make([]float64, len(units)), make([]approach, len(units))
	open := func(a approach) bool { return !a.done }
	for step := firstRung; slices.ContainsFunc(approaches, open) && s.stepInside(theta, step); step /= rungRatio {
		if !s.bound.Space.Contains(s.inside) {
			continue
		}
		s.values.Add(1)
		if err := k.terms(terms, s.inside); err != nil {
			return err
		}
		for i, v := range terms {
			approaches[i].add(v)
		}
	}
	for i, unit := range units {
		dst[unit] = approaches[i].limit()
	}
	return nil
}
