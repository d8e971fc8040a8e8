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
	v.valley = newWalk(v.Smooth, across.Clone(), held, steps[0]).valley()
	if v.valley != nil {
		v.Smooth = across
	}
	return v.valley != nil
}

// valley returns the change in the declared parameters over one standard error
// along the walk, from the profile's own curvature, or nil if the profile is not
// quadratic. It serves where a valley bends too sharply for straight differences.
func (w *walk) valley() []float64 {
	const (
		// A profile is quadratic if its curvatures over step standard errors and over
		// twice that agree within tolerance, and the rise is clear times the noise.
		step, tolerance, clear = 0.05, 0.03, 1e4
		// A few rounds, each at most growth times as long, find that step.
		rounds, growth = 3, 30
	)
	stops := w.start()
	across := func(t float64) (curvature float64, slope []float64) {
		a, b := w.at(stops, t), w.at(stops, -t)
		if math.IsInf(a.gap, 1) || math.IsInf(b.gap, 1) {
			return math.NaN(), nil
		}
		stops = append(stops, a, b)
		slope = floats.SubTo(make([]float64, len(a.X)), a.X, b.X)
		floats.Scale(1/(2*t), slope)
		return (a.F + b.F - 2*w.Base.F) / (t * t), slope
	}
	t, _, _ := w.span()
	for range rounds {
		curvature, _ := across(t)
		if !(curvature > 0) {
			return nil
		}
		t = min(growth*t, step/math.Sqrt(curvature))
	}
	near, slope := across(t)
	far, wide := across(2 * t)
	if !(math.Abs(far/near-1) < tolerance) || near*t*t < clear*w.origin.Noise() {
		return nil
	}
	// Richardson's step removes the error in t².
	floats.AddScaled(slope, 1.0/3, floats.SubTo(wide, slope, wide))
	floats.Scale(1/math.Sqrt(near+(near-far)/3), slope)
	return slope
}
