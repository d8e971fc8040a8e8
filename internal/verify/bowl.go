package verify

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/local"
)

// IsBowl reports whether the function's own values bear out the quadratic model
// of a measured point, so that it would need no probe.
func IsBowl(p *local.Point) bool { return len(misfits(p)) == 0 }

// misfits returns the directions along which the values do not bear out the
// model. Of many, several are tried at once first.
func misfits(p *local.Point) (weak []local.Direction) {
	const together = 12 // directions make a step that is still short enough
	all := p.Directions()
	for group := range slices.Chunk(all, together) {
		if len(all) <= together || !fits(p, group...) {
			weak = append(weak, slices.DeleteFunc(group, func(d local.Direction) bool { return fits(p, d) })...)
		}
	}
	return weak
}

// fits reports whether the model holds both ways along the sum of the directions.
func fits(p *local.Point, directions ...local.Direction) bool {
	const (
		// The curvature over checkStep must be the model's within tolerance. A runaway
		// that looks stationary fails by far: its own changes by a factor of e within 1e-4.
		checkStep, tolerance = 0.01, 0.3
		// A stencil always agrees with itself, so the step spans several of its own.
		stencils = 4
		// Each of two values may be off by twice the noise, and the ratio doubles that.
		noiseInRatio = 8
		// Noise lengthens the step, and over a whole error a likelihood may be this skew.
		skew = 0.3
	)
	d := local.Together(directions)
	if d.Flat {
		return false
	}
	step := max(checkStep, min(1, stencils*p.Step()))
	slack := tolerance + noiseInRatio*p.Noise()/(step*step)
	if p.Noisy() {
		slack += skew * step
	}
	for _, t := range []float64{step, -step} {
		ratio := (p.Rise(d, t) - d.Slope*t) / (t * t / 2)
		// A bound in the way excuses one direction, but must not hide others.
		if math.IsNaN(ratio) && len(directions) > 1 || math.Abs(ratio-float64(len(directions))) > slack {
			return false
		}
	}
	return true
}

// doubtful returns the longest direction if the bowl is so long that it may be a
// valley that bends. Only a probe tells those apart.
func doubtful(p *local.Point) []local.Direction {
	const doubtfulStretch = 1e7 // the root of a condition number
	if p.Stretch() > doubtfulStretch {
		return longest(p)
	}
	return nil
}

// shares returns how far a step moves each parameter, in its standard errors with
// the others held.
func shares(p *local.Point, step []float64) []float64 {
	shares := make([]float64, len(step))
	for j, du := range step {
		shares[j] = math.Abs(du) * p.Sharpness(j)
	}
	return shares
}

// longest returns the direction with the largest share, if any direction is free.
func longest(p *local.Point) (found []local.Direction) {
	most := 0.0
	for _, d := range p.Directions() {
		if length := slices.Max(shares(p, d.Step)); length > most {
			found, most = []local.Direction{d}, length
		}
	}
	return found
}

// carriers returns the parameters that have a fair share in some of the directions.
func carriers(p *local.Point, directions []local.Direction) (params []int) {
	const fairShare = 0.1 // of the largest
	for _, d := range directions {
		all := shares(p, d.Step)
		most := slices.Max(all)
		for j, share := range all {
			if share > fairShare*most && !slices.Contains(params, j) {
				params = append(params, j)
			}
		}
	}
	return params
}
