package verify

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/local"
	"github.com/mle/mle/internal/profile"
	"gonum.org/v1/gonum/floats"
)

// leastTravel, in factors of e, is further than a parameter goes unless it runs away.
const leastTravel = 10

// boundless is a log-likelihood that no sum over rows has at a top.
const boundless = 1e25

// FindGrowth adds to a verdict whether the likelihood grew without limit on the way from
// start. Such a run ends where float64 does, and its last point shows only rounding. So
// this looks at the profile part of the way there, which must gain undiminished.
func (vf *Verifier) FindGrowth(v *Verdict, start []float64) {
	p := v.Point
	if v.unbounded || v.ownNoise || v.Status() == Converged {
		return
	}
	origin := make([]float64, len(p.X)) // serves where the start was already far out
	for j, d := range p.Space.Domains {
		origin[j] = d.Step(p.X[j], -d.ToFree(p.X[j]))
	}
	for _, from := range [][]float64{start, origin} {
		if from != nil && grows(p, travel(p, from)) {
			v.unbounded, v.grewFrom = true, from
			return
		}
	}
}

// grows reports whether the profile gains undiminished along the way that led to p.
func grows(p *local.Point, way []float64) bool {
	const undiminished = 0.9 // of the gain over one stretch, in the next
	furthest := floats.Norm(way, math.Inf(1))
	pivot := slices.IndexFunc(way, func(w float64) bool { return math.Abs(w) == furthest })
	if pivot < 0 || furthest < leastTravel && -p.F < boundless {
		return false
	}
	at := func(share float64) *local.Point { return profileOnWay(p, way, pivot, share) }
	late := at(0.75)
	if !(late.F-p.F > 1) { // as on the way to a finite limit
		return false
	}
	early, middle := at(0.25), at(0.5)
	first, second := early.F-middle.F, middle.F-late.F
	if !(first > 1 && second > undiminished*first && late.F-p.F > first/2) || middle.RoundingNoise() > mostNoise {
		return false
	}
	// A start in the wrong units gains in the same way, but then passes a top.
	beyond := at(1 + 1/furthest)
	return -p.F > boundless || beyond.F < p.F+noiseFactor*max(p.Noise(), p.RoundingNoise(), beyond.RoundingNoise())
}

// travel returns how far each parameter has come from start, in factors of e and with
// the sign of its move. A real parameter counts only as it grows.
func travel(p *local.Point, start []float64) []float64 {
	way := profile.Displacement(p.Problem, start, p.X)
	for j, d := range p.Space.Domains {
		if !d.Transformed() && way[j] != 0 {
			way[j] = math.Copysign(max(0, math.Log(math.Abs(p.X[j]))-math.Log(1+math.Abs(start[j]))), p.X[j])
		}
	}
	return way
}

// profileOnWay returns the minimum with the pivot held at a share of its way to p.
func profileOnWay(p *local.Point, way []float64, pivot int, share float64) *local.Point {
	x := slices.Clone(p.X)
	for j, d := range p.Space.Domains {
		switch {
		case runsAway(way, j) && d.Transformed():
			x[j] = d.Step(x[j], (share-1)*math.Copysign(way[pivot], way[j]))
		case runsAway(way, j):
			x[j] = d.Clamp(x[j] * math.Exp((share-1)*math.Abs(way[j])))
		}
	}
	q := p.Hold(pivot)
	q.MoveTo(x)
	q.Rescale()
	if q.Possible() && local.Smooth(q, Coarse) != nil {
		q.F = math.Inf(1)
	}
	return q
}

// runsAway reports whether parameter j has come far, and a fair share of the furthest way.
func runsAway(way []float64, j int) bool {
	const fairShare = 0.25
	return math.Abs(way[j]) >= fairShare*floats.Norm(way, math.Inf(1))
}

// hasRunAway reports whether a real parameter is so far out that more of it changes nothing,
// though the likelihood needs it. A probe finds only a plateau there.
func hasRunAway(p *local.Point, j int) bool {
	rise := func(factor float64) float64 {
		x := slices.Clone(p.X)
		x[j] *= factor
		return p.Value(x) - p.F
	}
	return !p.Space.Domains[j].Transformed() && math.Abs(rise(realTravel)) < LeastGain && rise(0) > stillGaining
}
