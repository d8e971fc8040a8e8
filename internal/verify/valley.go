package verify

import (
	"math"

	"github.com/mle/mle/internal/local"
	"gonum.org/v1/gonum/floats"
)

// measureValley reports whether the top is a bent valley along one direction and a
// plain bowl across it, and if so keeps the curvature of each.
func (v *Verdict) measureValley(along []local.Direction) bool {
	held, steps := pivot(v.Smooth, along)
	if len(held) != 1 {
		return false
	}
	across := v.Smooth.Hold(held...)
	if local.Smooth(across, Fine) != nil || across.State != local.Stationary || !IsBowl(across) {
		return false
	}
	fit := newWalk(v.Smooth, across.Clone(), held, steps[0]).parabola()
	if fit != nil {
		v.Smooth, v.valley = across, fit.oneError
	}
	return fit != nil
}

// A parabola is a profile near its top, in the steps of a walk.
type parabola struct {
	vertex, curvature float64
	// oneError is the change in the declared parameters over one standard error.
	oneError []float64
}

// parabola fits one to the walk's profile, or returns nil if that is not quadratic. It
// serves where a valley bends too sharply for straight differences.
func (w *walk) parabola() *parabola {
	const (
		// A profile is quadratic if its curvatures over step standard errors and over
		// twice that agree within tolerance, and the rise is clear times the noise.
		step, tolerance, clear = 0.05, 0.03, 1e4
		// A few rounds, each at most growth times as long, find that step.
		rounds, growth = 3, 30
	)
	stops := w.start()
	across := func(t float64) (curvature, tilt float64, slope []float64) {
		a, b := w.at(stops, t), w.at(stops, -t)
		if math.IsInf(a.gap, 1) || math.IsInf(b.gap, 1) {
			return math.NaN(), 0, nil
		}
		stops = append(stops, a, b)
		slope = floats.SubTo(make([]float64, len(a.X)), a.X, b.X)
		floats.Scale(1/(2*t), slope)
		return (a.F + b.F - 2*w.Base.F) / (t * t), (a.F - b.F) / (2 * t), slope
	}
	t, _, _ := w.span()
	for range rounds {
		curvature, _, _ := across(t)
		if !(curvature > 0) {
			return nil
		}
		t = min(growth*t, step/math.Sqrt(curvature))
	}
	near, tilt, slope := across(t)
	far, wideTilt, wide := across(2 * t)
	if !(math.Abs(far/near-1) < tolerance) || near*t*t < clear*w.origin.Noise() {
		return nil
	}
	// Richardson's step removes the error in t².
	floats.AddScaled(slope, 1.0/3, floats.SubTo(wide, slope, wide))
	curvature := near + (near-far)/3
	floats.Scale(1/math.Sqrt(curvature), slope)
	return &parabola{-(tilt + (tilt-wideTilt)/3) / curvature, curvature, slope}
}
