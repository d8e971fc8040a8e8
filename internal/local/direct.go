package local

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mle/mle/internal/calculus"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Auto is [Smooth], by way of [Lagrange] if the start cannot be made feasible,
// and followed by [Direct] if it stalls.
func Auto(p *Point, goal Goal) error {
	if err := SmoothFromAnywhere(p, goal); err != nil || p.State != Stalled {
		return err
	}
	Direct(p, goal)
	return nil
}

// SmoothFromAnywhere is [Smooth] from any start with a finite value. If that fails,
// as it may where the start breaks a constraint, it starts again under [Lagrange].
func SmoothFromAnywhere(p *Point, goal Goal) error {
	start := p.Clone()
	if err := Smooth(p, goal); err == nil && p.Possible() {
		return nil
	}
	*p = *start
	return Lagrange(Smooth)(p, goal)
}

// Direct minimises without trusting curvature, for kinks and edges. Each round
// calls [Point.WhitenWidely], and then runs BFGS, which follows kinks well, and a
// simplex search, which slides along edges.
// It reports whether a whole round gained nothing.
func Direct(p *Point, goal Goal) (settled bool) {
	if len(p.free) == 0 {
		return true
	}
	q := p.unconstrained()
	if !q.Possible() { // it has no basis to search along
		return false
	}
	rng := rand.New(rand.NewPCG(1, uint64(len(p.free))))
	goal.Unscaled, goal.Iterations = false, roundIterations
	quiet := 0
	for round := 0; round < maxRounds && quiet < 2 && !p.stopped(); round++ {
		before := q.F
		q.WhitenWidely()
		run := func(from *Point, minimize Minimizer, step float64) {
			x, iterations, _ := from.flatten(minimize, goal, step)
			q.improve(x)
			p.Iterations += iterations
		}
		grain := q.ulps(1)
		run(q.Clone(), BFGS, q.fineStep())
		// A simplex that has collapsed in one orientation may not in another.
		if len(q.free) <= maxSimplex {
			turned := q.Clone()
			turned.rotate(rng, []float64{largeSimplex, smallSimplex}[round%2])
			run(turned, NelderMead, 0)
		}
		q.sweep()
		q.followEdges(goal)
		quiet++
		if before-q.F > max(goal.Decrement, clearOfNoise*max(q.Noise(), grain)) {
			quiet = 0
		}
	}
	end := p.Clone()
	end.MoveTo(q.X)
	if end.Restore() == nil && end.F <= p.F+p.Noise() {
		*p = *end
	}
	if len(p.Space.Constraints) == 0 {
		p.basis, p.unit, p.measuredNoise, p.wide = q.basis, q.unit, q.measuredNoise, true
	}
	p.WhitenWidely()
	return quiet == 2
}

// unconstrained returns the point in a problem with no constraints, whose
// function is that at the nearest feasible point plus the distance to it.
func (p *Point) unconstrained() *Point {
	if len(p.Space.Constraints) == 0 {
		return p.Clone()
	}
	anchor, space := p.Clone(), *p.Space
	anchor.WhitenWidely()
	space.Constraints = nil
	return anchor.On(&Problem{Ctx: p.Ctx, Space: &space, Eval: func(dst *calculus.Jet, x []float64, _ *mat.Dense, _ calculus.Order) {
		y, ok := anchor.restore(x, nil, 1, nearTries)
		if !ok {
			dst.F = math.Inf(1)
			return
		}
		anchor.eval(dst, y, nil, calculus.Value)
		away := anchor.between(y, x)
		dst.F += floats.Dot(away, away)
	}}, 1)
}

// fineStep is a difference step short enough to fall between kinks.
func (p *Point) fineStep() float64 {
	return max(leastFine, fineNoise*math.Sqrt(p.Noise()), p.ulps(fineUlps))
}

// WhitenWidely whitens the basis by how the gradient varies a whole unit away,
// which needs no smoothness. Every gradient is orthogonal to a ridge, and nearly so
// to a narrow valley, so their singular vectors find both.
func (p *Point) WhitenWidely() {
	k := len(p.free)
	if k == 0 || !p.Possible() {
		return
	}
	if !p.wide {
		p.Rescale()
		p.scaleBy(calculus.Value)
	}
	p.forget()
	p.wide = true
	var jet calculus.Jet
	x, z := make([]float64, len(p.X)), make([]float64, k)
	for range maxMeasurements {
		p.MeasureNoise()
		step := min(maxWideStep, wideSteps*p.fineStep())
		var samples []float64
		growth := exactGrowth
		for i := range k {
			for _, z[i] = range []float64{1, -1} {
				p.deriveAt(&jet, false, p.shift(x, p.X, z, p.basis), p.basis, calculus.Gradient, step)
				if jet.F < math.Inf(1) {
					samples = append(samples, jet.Grad...)
				} else {
					growth = 1 // an edge hides how far the function is level
				}
			}
			z[i] = 0
		}
		n := len(samples) / k
		var svd mat.SVD
		if n < k || !calculus.Finite(samples) || !svd.Factorize(mat.NewDense(n, k, samples), mat.SVDFullV) {
			return
		}
		var v mat.Dense
		svd.VTo(&v)
		axes, lengths, limits := p.basis.Rotate(calculus.Transposed(&v)), svd.Values(nil), p.extents()
		for i, s := range lengths {
			lengths[i] = max(1/exactGrowth, min(1/math.Sqrt(s/math.Sqrt2), growth, room(axes.Step(i), limits)))
		}
		p.whiten(axes, lengths)
		if slices.Max(lengths) < 1+wideSettled && slices.Min(lengths) > 1-wideSettled {
			break
		}
	}
}

// rotate turns the basis at random and multiplies it by size.
func (p *Point) rotate(rng *rand.Rand, size float64) {
	k := len(p.free)
	random := mat.NewDense(k, k, nil)
	random.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, random)
	var qr mat.QR
	var q mat.Dense
	qr.Factorize(random)
	qr.QTo(&q)
	p.whiten(p.basis.Rotate(&q), slices.Repeat([]float64{size}, k))
}

// sweep tries each parameter alone at a wide range of distances, which finds the
// way over jumps, where there is no slope to follow.
func (p *Point) sweep() {
	for c, j := range p.free {
		from, unit := p.X, 1/p.basis.Sharpness(c)
		for t := sweepFrom; t < sweepTo; t *= sweepRatio {
			for _, side := range []float64{1, -1} {
				if x := p.moved(from, j, side*t*unit); p.Value(x) < p.F-p.Noise() {
					p.MoveTo(x)
				}
			}
		}
	}
}
