package verify

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/local"
	"gonum.org/v1/gonum/mat"
)

// followCycles judges the frequencies by their profiles, and the other parameters with
// those held. It reports whether that settles the verdict, as it does if the rest is a
// bowl and each profile is a parabola.
func (e *examination) followCycles() bool {
	const atTop = 1e-3 // standard errors
	p := e.Smooth
	cycles := slices.DeleteFunc(slices.Clone(p.Free()), func(j int) bool { return !slices.Contains(e.Cycles, j) })
	if len(cycles) == 0 || len(p.Space.Constraints) > 0 {
		return false
	}
	p.Measure(Fine)
	if p.State == local.Stationary && IsBowl(p) {
		return false
	}
	across := p.Hold(cycles...)
	across.Rescale()
	if local.Smooth(across, Fine) != nil || across.State != local.Stationary || across.F < p.F-stillGaining && !e.Direct || !IsBowl(across) {
		return false
	}
	var along [][]float64
	for _, j := range cycles {
		du := make([]float64, len(p.X))
		du[j] = 1 / p.Sharpness(j)
		w := newWalk(across, across.Clone(), cycles, du)
		fit := w.parabola()
		if fit == nil {
			return false
		}
		if math.Abs(fit.vertex)*math.Sqrt(fit.curvature) > max(atTop, math.Sqrt(noiseFactor*across.Noise())) {
			vertex := w.at(w.start(), fit.vertex)
			if !(vertex.F < across.F) {
				return false
			}
			e.propose(vertex.Released())
			return true
		}
		along = append(along, fit.oneError)
	}
	whole := p.Clone()
	whole.MoveTo(across.X)
	whole.Rescale()
	whole.Measure(Fine)
	switch {
	case whole.Exact == calculus.Hessian && !whole.Weak() && (len(cycles) > 1 || agrees(whole, cycles[0], along[0])):
		e.Smooth = whole
	case len(cycles) == 1:
		e.Smooth, e.valley = across, along[0]
	default:
		return false
	}
	e.Point, e.stationary = whole, true
	return true
}

// agrees reports whether the Hessian gives parameter j the error that its profile does.
func agrees(p *local.Point, j int, oneError []float64) bool {
	const tolerance = 0.02
	return math.Abs(mat.Norm(p.Root().RowView(j), 2)/math.Abs(oneError[j])-1) < tolerance
}
