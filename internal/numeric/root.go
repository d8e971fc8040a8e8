package numeric

import (
	"errors"
	"fmt"
	"math"
)

// ErrNoRoot means that a function has the same sign wherever it was tried.
var ErrNoRoot = errors.New("no change of sign")

// RootFrom returns a point where the increasing f changes sign, to within tol or the
// last bits of the result. The range from lo to hi may be infinite, and so may f, but
// not NaN. It brackets the root by ever longer steps from start, the first of length step.
func RootFrom(f func(float64) float64, start, step, lo, hi, tol float64) (float64, error) {
	if !(step > 0 && lo <= start && start <= hi) || math.IsInf(start, 0) {
		return 0, fmt.Errorf("cannot search [%v, %v] from %v in steps of %v", lo, hi, start, step)
	}
	lo, hi = max(lo, -math.MaxFloat64), min(hi, math.MaxFloat64)
	near := point{start, f(start)}
	far := near
	step = math.Copysign(step, -near.y)
	for growth := 2.0; sameSign(near.y, far.y) && (step > 0 && far.x < hi || step < 0 && far.x > lo); growth *= 2 {
		x := min(max(far.x+step, lo), hi)
		near, far = far, point{x, f(x)}
		step *= growth
	}
	return closeIn(f, near, far, tol)
}

// Bisect narrows a bracket to neighbouring numbers, or to a 2⁸⁰th of it. Inside holds at in, and not at out.
func Bisect(in, out float64, inside func(float64) bool) (_, _ float64) {
	const mostHalvings = 80
	for range mostHalvings {
		middle := in + (out-in)/2
		switch {
		case middle == in || middle == out:
			return in, out
		case inside(middle):
			in = middle
		default:
			out = middle
		}
	}
	return in, out
}

type point struct{ x, y float64 }

func sameSign(a, b float64) bool { return a > 0 && b > 0 || a < 0 && b < 0 }

// closeIn is Chandrupatla's method (1997): inverse quadratic interpolation
// where the last three points make that safe, else bisection.
func closeIn(f func(float64) float64, a, b point, tol float64) (float64, error) {
	if sameSign(a.y, b.y) {
		return 0, fmt.Errorf("%w: the function is %v at %v and %v at %v", ErrNoRoot, a.y, a.x, b.y, b.x)
	}
	c := a // a is the newest point, b is across the root, and c was dropped last
	for i := 0; ; i++ {
		for _, p := range [...]point{a, b} {
			if math.IsNaN(p.y) || math.IsNaN(p.x) {
				return 0, fmt.Errorf("the function is NaN at %v", p.x)
			}
		}
		best := a
		if math.Abs(b.y) < math.Abs(a.y) {
			best = b
		}
		lo, hi := min(a.x, b.x), max(a.x, b.x)
		margin := max(tol/2, epsilon*math.Abs(best.x), math.SmallestNonzeroFloat64)
		if best.y == 0 || hi-lo <= 2*margin {
			return best.x, nil
		}
		x := lo/2 + hi/2
		xi, phi := (a.x-b.x)/(c.x-b.x), (a.y-b.y)/(c.y-b.y)
		switch {
		case i > patience && i%2 == 0 || math.IsInf(hi-lo, 0):
			x = middleFloat(lo, hi)
		case phi*phi < xi && (1-phi)*(1-phi) < 1-xi:
			t := a.y/(b.y-a.y)*c.y/(b.y-c.y) + (c.x-a.x)/(b.x-a.x)*a.y/(c.y-a.y)*b.y/(c.y-b.y)
			if guess := a.x + t*(b.x-a.x); !math.IsNaN(guess) {
				x = min(max(guess, lo+margin), hi-margin)
			}
		}
		next := point{x, f(x)}
		if sameSign(next.y, a.y) {
			a, c = next, a
		} else {
			a, b, c = next, a, b
		}
	}
}

const epsilon = 0x1p-52

// After patience steps, every other one halves the count of floats in the
// bracket, so that no root takes more than 128 further steps.
const patience = 12

// middleFloat returns the float64 that has as many between it and a as between it and b.
func middleFloat(a, b float64) float64 {
	rank := func(x float64) int64 {
		r := int64(math.Float64bits(math.Abs(x)))
		if x < 0 {
			return -r
		}
		return r
	}
	r := rank(a)>>1 + rank(b)>>1
	return math.Copysign(math.Float64frombits(uint64(max(r, -r))), float64(r))
}
