package local

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/calculus"
)

// Noisy reports whether the function has noise of its own, far above float64's
// rounding, as a simulation has. The problem's first descent finds that out.
func (pr *Problem) Noisy() bool { return pr.noisy }

// surveyNoise measures the noise before anything is differenced: once for a problem,
// and every time for one that is noisy.
func (p *Point) surveyNoise() {
	if p.Exact == calculus.Hessian || p.surveyed && !p.noisy {
		return
	}
	if p.MeasureNoise() && p.measuredNoise > max(ownNoise*math.Abs(p.F), p.ulps(ownNoiseUlps)) {
		p.noisy = true
	}
	p.surveyed = true
}

// curvatureNoise returns how much of a curvature may be the function's own noise.
func (p *Point) curvatureNoise() float64 {
	if !p.noisy || p.Exact > calculus.Value {
		return 0
	}
	h := p.Step()
	return noiseMargin * p.Noise() / (h * h)
}

// MeasureNoise estimates the noise of F from a few close values, and reports whether
// it is well above what was assumed. The values lie to one side, so that a kink at
// the point does not count.
func (p *Point) MeasureNoise() bool {
	if len(p.free) == 0 {
		return false
	}
	p.scale()
	du := make([]float64, len(p.X))
	for c, j := range p.free {
		if !p.onBound(j) {
			du[j] = oblique(c) * min(1/p.basis.Sharpness(c), p.size(p.X, c))
		}
	}
	suspect, noise := clearOfNoise*p.Noise(), p.scatterAlong(du, 1)
	if noise > suspect { // noise is alike on both sides, but a steep wall is on one only
		noise = min(noise, p.scatterAlong(du, -1))
	}
	if noise < math.Inf(1) {
		p.measuredNoise = noise
	}
	return p.measuredNoise > suspect
}

// oblique returns coordinate c of a direction that no symmetry favours.
func oblique(c int) float64 { return math.Cos(float64(2*c + 1)) }

// scatterAlong returns the noise on one side of the point, or +Inf if the
// function changes too fast there to tell.
func (p *Point) scatterAlong(du []float64, side float64) float64 {
	least := max(leastSpacing, p.ulps(noiseUlps))
	for spacing := max(noiseSpacing, least, calculus.LeastStep*math.Sqrt(calculus.Epsilon*math.Abs(p.F))); spacing >= least && spacing < math.Inf(1); spacing /= noiseShrink {
		t := p.tabulate(du, side*spacing)
		if math.IsInf(t.change, 1) {
			break
		}
		// Lower precision makes stairs, whose height shows only at a wider spacing.
		for wider := stairGrowth * spacing; t.repeats && wider < mostSpacing && (p.noisy || !p.surveyed); wider *= stairGrowth {
			if wide := p.tabulate(du, side*wider); !wide.repeats && wide.change < math.Inf(1) {
				return wide.scatter
			}
		}
		reach := (noiseOffset + noiseValues - 1) * spacing * float64(len(du)) // a whitened bowl rises by less than its square
		// Over a large change, scatter may be the function's own shape.
		if t.shapeless() || t.change < realGain+relativeChange*math.Abs(p.F)+reach*reach {
			return t.scatter
		}
	}
	return math.Inf(1)
}

// RoundingNoise returns the noise among the last bits of the parameters, or 0 if the function
// has a shape there. It needs no basis, which on a peak of rounding has shrunk to fit it.
func (p *Point) RoundingNoise() (noise float64) {
	du := make([]float64, len(p.X))
	for c, j := range p.free {
		if slope, _ := p.Space.Domains[j].Slope(p.X[j]); !p.onBound(j) {
			du[j] = oblique(c) * calculus.Ulp(p.X[j]) / slope
		}
	}
	for _, side := range []float64{1, -1} {
		switch t := p.tabulate(du, side*gritUlps); {
		case t.shapeless() && !t.repeats:
			noise = max(noise, t.scatter)
		case math.IsInf(t.change, 1) && p.ragged(du, side*gritUlps):
			noise = max(noise, 1)
		}
	}
	return noise
}

// ragged reports whether possible points lie beyond impossible ones along a line, as
// where rounding decides whether a matrix is positive definite.
func (p *Point) ragged(du []float64, spacing float64) bool {
	ended := false
	for i := range noisyValues {
		possible := p.Value(p.Shifted(du, spacing*float64(i+1))) < math.Inf(1)
		if possible && ended {
			return true
		}
		ended = ended || !possible
	}
	return false
}

// WithJumps returns the point in a copy of its problem that takes jumps of the given
// height for noise.
func (p *Point) WithJumps(height float64) *Point {
	pr := *p.Problem
	pr.AllowJumps(height)
	q := p.Clone()
	q.Rescale()
	return q.On(&pr, 1)
}

// AllowJumps takes jumps of the given height for noise from now on. A function that
// adapts its steps is smooth between them, so no table of close values shows them.
func (pr *Problem) AllowJumps(height float64) {
	pr.surveyed, pr.noisy, pr.jumps = true, true, max(pr.jumps, height)
}

// A table sums up the values at close steps along a line, after Moré and Wild.
type table struct {
	change  float64 // the furthest from F, or +Inf if some are impossible
	scatter float64
	repeats bool // most values equal the one before
}

func (t table) shapeless() bool { return t.change < noiseDominates*t.scatter }

func (p *Point) tabulate(du []float64, spacing float64) (t table) {
	n := noiseValues
	if p.noisy {
		n = noisyValues
	}
	values := make([]float64, n)
	for i := range values {
		values[i] = p.Value(p.Shifted(du, spacing*node(i)))
		t.change = max(t.change, math.Abs(values[i]-p.F))
		if math.IsInf(t.change, 1) {
			return t
		}
	}
	t.repeats = 2*len(slices.Compact(slices.Clone(values))) <= len(values)
	t.scatter = unevenScatter(values)
	return t
}

// node returns the place of a table's value i, in spacings. Even steps could keep
// time with a ripple, which would then look smooth.
func node(i int) float64 {
	const unevenness = 0.3
	return float64(i+noiseOffset) + unevenness*oblique(i*i)
}

// unevenScatter is [calculus.Scatter] for values at the nodes. It takes fourth divided
// differences, each scaled to the variance of one value.
func unevenScatter(values []float64) float64 {
	const span = 5
	differences := make([]float64, len(values)-span+1)
	for first := range differences {
		var weights [span]float64
		for i := range weights {
			weights[i] = 1
			for j := range span {
				if j != i {
					weights[i] /= node(first+i) - node(first+j)
				}
			}
			differences[first] += weights[i] * (values[first+i] - values[first])
		}
		differences[first] /= calculus.Length(weights[:])
	}
	return 2 * calculus.Length(differences) / math.Sqrt(float64(len(differences)))
}
