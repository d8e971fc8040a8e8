package verify

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/local"
	"github.com/mle/mle/internal/numeric"
	"gonum.org/v1/gonum/floats"
)

// TooNoisy reports whether the function's own noise is too large for any verdict near p.
func TooNoisy(p *local.Point) bool { return p.Noisy() && p.Noise() > mostNoise }

// findNoise reports whether the noise is too large to judge a top that is no bowl.
func (e *examination) findNoise() bool {
	p, most := e.Smooth, mostNoise
	if p.Noisy() {
		most = mostOwnNoise
	}
	e.noisy = p.Noise() > most || sawtooth(p)
	return e.noisy
}

// findRoundingNoise reports whether what looks like a kink, an edge or a pole is a peak of rounding.
func (e *examination) findRoundingNoise() bool {
	e.roundingNoise = e.Smooth.RoundingNoise()
	// Either the tests assumed less noise, or they had to look a whole error away.
	e.noisy = e.roundingNoise > max(roughRise, noiseFactor*e.Smooth.Noise()) || clearNoise*e.roundingNoise > 1
	return e.noisy
}

// bridgeJumps reports whether the point has caught on a small jump in what is otherwise
// a bowl. Such jumps count as noise from then on, and the bowl's top is proposed.
func (e *examination) bridgeJumps() bool {
	p := e.Smooth
	if p.Exact == calculus.Hessian || e.ManyParams || len(e.rough) > 0 {
		return false
	}
	height := jumpBeside(p)
	if height <= max(LeastGain, p.Noise()) || height > mostNoise {
		return false
	}
	q := p.WithJumps(height)
	if local.Smooth(q, Fine) != nil || q.State != local.Stationary || q.F > p.F+noiseFactor*height || !IsBowl(q) {
		return false
	}
	p.AllowJumps(height)
	e.propose(q)
	return true
}

// jumpBeside returns the height of the highest jump that p presses against. A change
// point has none, since the function is level between its jumps.
func jumpBeside(p *local.Point) (height float64) {
	const sudden = 10 // times the change over a like step on either side of it
	for _, j := range p.Free() {
		for _, share := range []float64{1e-7, -1e-7, 1e-5, -1e-5} {
			rise := func(steps float64) float64 {
				x := slices.Clone(p.X)
				x[j] *= 1 + steps*share
				return p.Value(x) - p.F
			}
			if behind, over := rise(-1), rise(1); behind != 0 && over > sudden*math.Abs(behind) && over > sudden*math.Abs(rise(2)-over) {
				height = max(height, over)
			}
		}
	}
	return height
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
func turns(p *local.Point, j int, factor float64) int {
	const steps = 14
	x, seen := slices.Clone(p.X), numeric.Turns{Height: p.F}
	for range steps {
		x[j] *= factor
		if next := p.Value(x); next < math.Inf(1) {
			seen.Add(next, stillGaining)
		}
	}
	return seen.Count
}
