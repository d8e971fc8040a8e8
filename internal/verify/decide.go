package verify

import "slices"

// Status is the verdict on a point.
type Status int

// The verdicts, which package search describes.
const (
	NotConverged Status = iota
	Converged
	NoMaximum
	NotIdentified
)

// String returns the status as it is written in reports, such as no_maximum.
func (s Status) String() string {
	return [...]string{"not_converged", "converged", "no_maximum", "not_identified"}[s]
}

// evidence is all that the verdict rests on.
type evidence struct {
	// unbounded: the likelihood sharpens, or gains undiminished, until float64 cannot follow.
	unbounded bool
	// noisy: the noise in the likelihood, from rounding or its own, is too large to judge by.
	noisy bool
	// ownNoise: the function is noisy everywhere, so no other point would be clearer.
	ownNoise bool
	// dataLost: rounding has swallowed the data, so that no parameter matters.
	dataLost bool
	// extremeData: the data's squares nearly overflow, which can pass for a runaway.
	extremeData bool
	// stationary: no Newton step would gain, in the parameters that are smooth.
	stationary bool
	// improvable: a probe or a direct search found a higher point.
	improvable bool
	// spike: the point rests on a few close rows, beside an infinite likelihood.
	spike bool
	// unsearched: the search had to end while higher maxima were likely. It could not
	// finish its scans of the parameters in unscanned.
	unsearched bool
	unscanned  []int
	// rough lists the parameters in which the top is a kink or an edge.
	rough []int
	// walls lists those of them whose edge is float64's, and not the model's.
	walls []int
	// probes follow the directions that are not a quadratic bowl.
	probes []probe
	// climbs led from a lower point to this height, while the parameters grew by factors.
	climbs []side
}

// A probe follows one direction, both ways.
type probe [2]side

// A side is what a probe met on its way out from a point.
type side struct {
	outcome outcome
	// It went from one point to the furthest that was no lower.
	from, end []float64
	climbed   bool // it was still gaining far out
}

type outcome int

const (
	unknown outcome = iota
	// falls: the likelihood drops, at once or by a gradual tail.
	falls
	// stays: it is level as far as the probe went, or up to an abrupt end.
	stays
	// rises: it gains, less and less, and never drops.
	rises
	// blocked: a closed bound or a constraint is in the way.
	blocked
)

// runaway returns the side toward which the likelihood keeps rising, or nil. A
// level side counts if the other falls gradually: the rest of the rise is then
// too small to see.
func (p probe) runaway() *side {
	for i := range p {
		if p[i].outcome == rises || p[i].outcome == stays && p[1-i].outcome == falls {
			return &p[i]
		}
	}
	return nil
}

func (p probe) has(o outcome) bool { return p[0].outcome == o || p[1].outcome == o }

// decide gives the status. Nothing else does.
func decide(e evidence) Status {
	status := e.shape()
	if len(e.climbs) > 0 && e.mayHideRise() {
		status = NoMaximum
	}
	if e.unsearched || e.extremeData && status != Converged {
		return NotConverged
	}
	return status
}

// shape classes the likelihood round the point. A maximum falls on both sides of
// every probe, a ridge on neither side of one, and a runaway on one side only.
func (e evidence) shape() Status {
	switch {
	case e.unbounded:
		return NoMaximum
	case e.noisy || e.improvable || len(e.walls) > 0:
		return NotConverged
	case slices.ContainsFunc(e.probes, func(p probe) bool { return p.runaway() != nil }):
		return NoMaximum
	case slices.ContainsFunc(e.probes, func(p probe) bool { return p.has(stays) && !p.has(unknown) }):
		return NotIdentified
	case !e.stationary || slices.ContainsFunc(e.probes, func(p probe) bool { return p.has(unknown) }):
		return NotConverged
	}
	return Converged
}

// degenerate reports whether the point lies on or beside an edge where the
// likelihood is infinite, or where rounding makes peaks of its own.
func (e evidence) degenerate() bool {
	return e.unbounded || e.spike || e.noisy && !e.ownNoise || e.dataLost && e.shape() != NoMaximum
}

// mayHideRise reports whether rounding may hide the end of a runaway: the probes could
// make out no top with a curvature, or it has swallowed the data.
func (e evidence) mayHideRise() bool {
	return len(e.probes) > 0 && !e.degenerate() && (e.shape() != Converged || len(e.rough) > 0) || e.dataLost && e.noisy && !e.ownNoise
}
