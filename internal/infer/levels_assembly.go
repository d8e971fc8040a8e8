package infer

import (
	"cmp"
	"math"
	"slices"

	"github.com/mle/mle/inference"
	"github.com/mle/mle/internal/latent"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/objective"
	"github.com/mle/mle/search"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A flank gives the distance along one side of a profile, in standard errors, at which the root
// of twice the drop is r: r + square·r² + cube·r³.
type flank struct{ square, cube float64 }

// flankThrough fits one to the drops at half a distance and at the whole.
func flankThrough(distance, atHalf, atWhole float64) flank {
	r1, r2 := math.Sqrt(2*atHalf), math.Sqrt(2*atWhole)
	e1, e2 := (distance/2-r1)/(r1*r1), (distance-r2)/(r2*r2)
	cube := (e2 - e1) / (r2 - r1)
	return flank{e1 - cube*r1, cube}
}

func (f flank) at(r float64) float64    { return r * (1 + r*(f.square+r*f.cube)) }
func (f flank) slope(r float64) float64 { return 1 + r*(2*f.square+3*r*f.cube) }

// furthest returns how far a sum of independent parts, each with its error and its flank, can
// go for a total root of z, and the first part's distance there in its own errors.
func furthest(errors [3]float64, flanks [3]flank, z float64) (sum, first float64) {
	const rounds = 6
	var roots, gains [3]float64
	for range rounds { // each part's share of the root is in proportion to what it gains by it
		for i, f := range flanks {
			gains[i] = errors[i] * f.slope(roots[i])
		}
		floats.ScaleTo(roots[:], z/floats.Norm(gains[:], 2), gains[:])
	}
	for i, f := range flanks {
		sum += errors[i] * f.at(roots[i])
	}
	return sum, flanks[0].at(roots[0])
}

// An assembly puts the ends of levels together in a few passes over the rows. A level's error has
// three independent parts: its own rows', that of the one direction in which the other parameters
// move all levels alike, and a rest that is taken for Normal.
type assembly struct {
	*Top
	survey *latent.Survey
	z      float64
	// steps has each level's own error, and direction is a mix of the root's columns, or nil.
	steps, direction []float64
	shared           [2]flank
	// For each level, bend is the furthest that an end is from Wald's, and rest the share of the third part.
	bend, rest []float64
}

// assemble sets the intervals of each factor's levels, and returns those of each to check.
func (t *Top) assemble(all []Interval, qs []Quantity, byFactor [][]int, c Confidence) (doubtful [][]int, err error) {
	levels := slices.Concat(byFactor...)
	if levels == nil {
		return byFactor, nil
	}
	small, _, err := t.reduce()
	if err != nil {
		return nil, err
	}
	a := &assembly{Top: t, survey: small.nll.(*reduced).survey(small.found.X, nil), z: c.Z(), bend: make([]float64, len(t.found.X)), rest: make([]float64, len(t.found.X))}
	if a.survey == nil {
		return nil, search.ErrImpossible
	}
	if a.direction, a.shared, err = t.sharedFlanks(small, a.survey, a.z); err != nil {
		return nil, err
	}
	a.steps = ownSteps(a.survey, t.problem.Space)
	for _, i := range levels {
		all[i] = whole(qs[i].Domain, inference.Profile)
	}
	for side, sign := range []float64{-1, 1} {
		if c.wants(side == 1) {
			ends := a.ends(sign)
			for _, i := range levels {
				all[i].Ends[side] = search.End{Value: ends[qs[i].Param]}
			}
		}
	}
	for _, levels := range byFactor {
		var own []int
		for _, by := range [][]float64{a.bend, a.rest} {
			if len(levels) > 0 {
				own = append(own, slices.MaxFunc(levels, func(i, j int) int { return cmp.Compare(by[qs[i].Param], by[qs[j].Param]) }))
			}
		}
		doubtful = append(doubtful, slices.Compact(own))
	}
	return doubtful, nil
}

// ends returns each level's end on one side.
func (a *assembly) ends(sign float64) []float64 {
	s, space := a.survey, a.problem.Space
	ends, distances := make([]float64, len(a.steps)), slices.Repeat([]float64{a.z}, len(a.steps))
	for range 2 { // the second round looks where the first has pointed
		half := shifted(s, space, a.steps, func(j int) float64 { return sign * distances[j] / 2 })
		drops := s.Drops(half, shifted(s, space, a.steps, func(j int) float64 { return sign * distances[j] }))
		for j, d := range space.Domains {
			if !s.Free[j] {
				continue
			}
			slope, _ := d.Slope(s.Theta[j])
			se, along := a.found.StdErrs[j]/slope, 0.0
			if a.direction != nil {
				along = sign * floats.Dot(a.found.Root.RawRowView(j), a.direction) / slope
			}
			rest, shared := math.Sqrt(max(0, se*se-a.steps[j]*a.steps[j]-along*along)), a.shared[0]
			if along > 0 {
				shared = a.shared[1]
			}
			var reach float64
			reach, distances[j] = furthest([3]float64{a.steps[j], math.Abs(along), rest}, [3]flank{flankThrough(distances[j], drops[0][j], drops[1][j]), shared}, a.z)
			ends[j], a.bend[j], a.rest[j] = d.Step(s.Theta[j], sign*reach), max(a.bend[j], math.Abs(reach/se-a.z)), rest/se
		}
	}
	return ends
}

// sharedFlanks returns the mix of the root's columns that moves the levels most on average, or
// nil, and the likelihood's flanks along it. Small is the top of the other parameters.
func (t *Top) sharedFlanks(small *Top, s *latent.Survey, z float64) (direction []float64, flanks [2]flank, err error) {
	if t.found.Root == nil {
		return nil, flanks, nil
	}
	_, k := t.found.Root.Dims()
	direction = make([]float64, k)
	for i, free := range s.Free {
		if free {
			floats.AddScaled(direction, 1/t.found.StdErrs[i], t.found.Root.RawRowView(i))
		}
	}
	floats.Scale(1/floats.Norm(direction, 2), direction)
	if !numeric.Finite(direction[0]) {
		return nil, flanks, nil
	}
	var step mat.VecDense
	step.MulVec(small.found.Root, mat.NewVecDense(k, direction))
	for side, sign := range []float64{-1, 1} {
		var drops [2]float64
		for n, distance := range []float64{z / 2, z} {
			x := small.along(small.found.X, step.RawVector().Data, sign*distance)
			var jet objective.Jet
			if err := small.nll.Eval(&jet, x, nil, objective.Value); err != nil {
				return nil, flanks, err
			}
			drops[n] = jet.F - small.found.F
		}
		flanks[side] = flankThrough(z, drops[0], drops[1])
	}
	return direction, flanks, nil
}
