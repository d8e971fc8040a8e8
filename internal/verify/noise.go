package verify

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/local"
	"gonum.org/v1/gonum/floats"
)

// findNoise reports whether rounding errors are too large to judge by.
func (e *examination) findNoise() bool {
	e.noisy = e.Smooth.Noise() > mostNoise || sawtooth(e.Smooth)
	return e.noisy
}

// collapsed reports whether the top has sharpened past what float64 can resolve.
func collapsed(p *local.Point, rows int) bool {
	// Where one ulp of a parameter is this share of one row's spread, that spread is
	// only the rounding of equal values.
	const rowGrain = 0.02
	grain, _ := p.UlpStep()
	return p.State == local.Unresolved || p.State == local.Stationary && grain > rowGrain*math.Sqrt(float64(rows))
}

// floorIsRounding reports whether the point is in a valley so narrow, beside one
// ulp of its parameters, that its floor is all rounding.
func floorIsRounding(p *local.Point) bool {
	const coarseGrain, narrowValley = 1e-3, 1e4 // an ulp in errors, and length over width
	grain, _ := p.UlpStep()
	return grain > coarseGrain && p.Stretch() > narrowValley
}

// swallowsData reports whether every direction is flat while some parameter is so
// large that a column would be lost in a sum with it.
func swallowsData(p *local.Point, spread float64) bool {
	const absorbing = 1e12 // times a column's spread leaves it a few digits at most
	return floats.Norm(p.X, math.Inf(1)) > absorbing*spread && !slices.ContainsFunc(p.Directions(), func(d local.Direction) bool { return !d.Flat })
}

// sawtooth reports whether the function goes up and down as some parameter moves
// toward 1. Where a formula cancels almost wholly, its rounding errors form such
// teeth, each smooth enough to pass for a maximum.
func sawtooth(p *local.Point) bool {
	const (
		cancelling   = 1e9          // is far enough from 1 to have cancelled against it
		small, large = 1.0137, 1.47 // steps, out of tune with powers of 2
		leastTurns   = 3
	)
	for _, j := range p.Free() {
		size := math.Abs(p.X[j])
		if size > 1/cancelling && size < cancelling || size == 0 {
			continue
		}
		for _, factor := range []float64{small, large} {
			if size > 1 {
				factor = 1 / factor
			}
			if turns(p, j, factor) >= leastTurns {
				return true
			}
		}
	}
	return false
}

// turns counts how often the function changes direction as parameter j is
// multiplied by factor again and again.
func turns(p *local.Point, j int, factor float64) (n int) {
	const steps = 14
	x, height, slope := slices.Clone(p.X), p.F, 0.0
	for range steps {
		x[j] *= factor
		next := p.Value(x)
		if change := next - height; math.Abs(change) > stillGaining && next < math.Inf(1) {
			if change*slope < 0 {
				n++
			}
			height, slope = next, change
		}
	}
	return n
}
