package verify

import (
	"github.com/mle/mle/internal/local"
	"gonum.org/v1/gonum/mat"
)

// A Verdict is what the verifier found at a point.
type Verdict struct {
	evidence
	// Point is the one that was judged, with what was measured there.
	Point *local.Point
	// Smooth is that point with the rough parameters held.
	Smooth *local.Point
	// Better, if set, is a higher point: one to restart from or, on a runaway,
	// the furthest reached. Searched says that a direct search came to rest there,
	// so that it needs no solver, and only awaits [Verifier.JudgeSearched].
	Better   *local.Point
	Searched bool

	// valley, if set, is a standard error of one more parameter that Smooth holds.
	valley []float64
	// grewFrom, if set, is a point from which the likelihood has grown undiminished.
	grewFrom []float64
	// roundingNoise is the noise in the parameters' last bits, if that was measured.
	roundingNoise float64
}

// Status returns the status that the evidence supports.
func (v *Verdict) Status() Status { return decide(v.evidence) }

// Rough lists the parameters in which the top is a kink, an edge or flat.
func (v *Verdict) Rough() []int { return v.rough }

// Noisy reports whether rounding errors were too large to judge by.
func (v *Verdict) Noisy() bool { return v.noisy }

// Degenerate reports whether the point lies on or beside an edge where the
// likelihood is infinite, or where rounding makes peaks of its own.
func (v *Verdict) Degenerate() bool { return v.degenerate() }

// MayHideRise reports whether rounding may hide the end of a runaway at the point.
func (v *Verdict) MayHideRise() bool { return v.mayHideRise() }

// Bowl reports whether the point is a maximum that needed no probe.
func (v *Verdict) Bowl() bool { return v.Status() == Converged && len(v.probes) == 0 }

// Climbed reports whether a probe went far uphill, to Better.
func (v *Verdict) Climbed() bool { return v.Better != nil && len(v.farSides()) > 0 }

func (v *Verdict) farSides() (far []side) {
	for _, p := range v.probes {
		for _, s := range p {
			if s.climbed {
				far = append(far, s)
			}
		}
	}
	return far
}

// AddClimb adds the evidence of a verdict on a lower point, if its probes went far
// uphill to this height. Far out on a runaway the rise is lost in rounding, and
// the top alone looks like a ridge.
func (v *Verdict) AddClimb(lower *Verdict) {
	if lower.Climbed() && lower.Better.F-v.Point.F < stillGaining+noiseFactor*v.Point.Noise() {
		v.climbs = lower.farSides()
	}
}

// AddUnsearched adds that the search had to end while higher maxima were likely, with the
// parameters whose scans it could not finish.
func (v *Verdict) AddUnsearched(unscanned []int) { v.unsearched, v.unscanned = true, unscanned }

// Root returns a square root of the covariance, or nil if no direction is free.
func (v *Verdict) Root() *mat.Dense {
	root := v.Smooth.Root()
	if v.valley == nil {
		return root
	}
	column := mat.NewDense(len(v.valley), 1, v.valley)
	if root == nil {
		return column
	}
	var both mat.Dense
	both.Augment(root, column)
	return &both
}
