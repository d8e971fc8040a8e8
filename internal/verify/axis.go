package verify

import (
	"math"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/local"
)

const (
	// roughRise is the change over which a parameter is tested for a kink: small
	// enough to fall between the kinks of a million rows.
	roughRise = 1e-5
	// A second difference is read only if it is clearNoise times the noise, over at
	// least leastUlps of the parameter.
	clearNoise = 300
	leastUlps  = 64
)

// roughParams returns those of the given parameters in which the function has a kink, an edge
// or a flat top at p, and whether it is infinite at one of the edges.
func roughParams(p *local.Point, among []int) (rough []int, pole bool) {
	for _, j := range among {
		if isRough, isPole := newAxis(p, j).examine(); isRough {
			rough = append(rough, j)
			pole = pole || isPole
		}
	}
	return rough, pole
}

// An axis is the line through a point along one parameter, in its standard errors.
type axis struct {
	*local.Point
	param  int
	du     []float64
	ulp    float64
	target float64 // the change over which it is tested
}

func newAxis(p *local.Point, j int) axis {
	du := make([]float64, len(p.X))
	du[j] = 1 / p.Sharpness(j)
	slope, _ := p.Space.Domains[j].Slope(p.X[j])
	return axis{p, j, du, calculus.Ulp(p.X[j]) / slope / du[j], max(roughRise, clearNoise*p.Noise())}
}

// rise returns the change in the function at t, which is NaN outside the
// parameter's domain and +Inf at any other impossible point.
func (a axis) rise(t float64) float64 {
	x := a.Shifted(a.du, t)
	if !a.Space.Domains[a.param].Contains(x[a.param]) {
		return math.NaN()
	}
	return a.Value(x) - a.F
}

// reach returns the distance on one side at which the function has changed by
// the target or become impossible, or +Inf.
func (a axis) reach(side float64) float64 {
	const first, last, stride, precision, mostTries = 1e-3, 1e12, 16, 1.05, 30
	changed := func(t float64) bool { return math.Abs(a.rise(side*t)) > a.target }
	lo, hi := 0.0, first
	for ; !changed(hi); lo, hi = hi, stride*hi {
		if hi > last {
			return math.Inf(1)
		}
	}
	for try := 0; hi > precision*lo && try < mostTries; try++ {
		middle := max(math.Sqrt(lo*hi), hi/stride)
		if changed(middle) {
			hi = middle
		} else {
			lo = middle
		}
	}
	return hi
}

func (a axis) examine() (rough, pole bool) {
	if least := min(a.rise(2*a.ulp), a.rise(-2*a.ulp)); least > 1 && least < math.Inf(1) {
		return true, true // a peak narrower than float64 can resolve
	}
	up, down := a.reach(1), a.reach(-1)
	below, above := a.onEdge(1, up), a.onEdge(-1, down)
	if below || above {
		return true, below && a.isPole(1) || above && a.isPole(-1)
	}
	return (a.isFlat(up, down) || a.isKink(up, down)) && !a.levelWhereAllowed(up, down), false
}

// levelWhereAllowed reports whether the function changes only past inequalities that leave the
// parameter some room. What it does there is no feature of the top, so this is left to a probe.
func (a axis) levelWhereAllowed(up, down float64) bool {
	const halvings, level, leastRoom = 30, 1e-6, 1e-3 // the last two are of the target and of the reach
	allowed := func(t float64) bool {
		x := a.Shifted(a.du, t)
		return a.Space.Contains(x) && !slices.ContainsFunc(a.Space.Constraints, func(c constraint.Constraint) bool { return !c.Equality && c.Func(x) > 0 })
	}
	hasRoom := false
	for _, reach := range []float64{up, -down} {
		if math.IsInf(reach, 0) {
			continue
		}
		if !a.Space.Contains(a.Shifted(a.du, reach)) || allowed(reach) {
			return false
		}
		in, out := 0.0, reach
		for range halvings {
			if middle := (in + out) / 2; allowed(middle) {
				in = middle
			} else {
				out = middle
			}
		}
		if !(math.Abs(a.rise(in)) <= noiseFactor*a.Noise()+level*a.target) {
			return false
		}
		hasRoom = hasRoom || in/reach > leastRoom
	}
	return hasRoom
}

// onEdge reports whether the function is impossible behind the point, and presses
// against that from the given side, where it changes within reach.
func (a axis) onEdge(side, reach float64) bool {
	const linear = 6 // over a step 4 times as long, a line rises 4 times as far and a parabola 16
	t := side * max(reach, leastUlps*a.ulp)
	if math.IsInf(t, 0) || !math.IsInf(a.rise(-t), 1) {
		return false
	}
	near, far := a.rise(t/4), a.rise(t)
	return near > 0 && far < linear*near || math.IsInf(far, 1)
}

// isPole reports whether the function gains about as much in one decade of the
// way to an edge as in the next, as a log does.
func (a axis) isPole(side float64) bool {
	const ulps, leastRise, mostRatio = 1e3, 1e-2, 30 // a line's ratio would be ulps
	near, far := a.rise(side*ulps*a.ulp), a.rise(side*ulps*ulps*a.ulp)
	return near > leastRise && far < mostRatio*near
}

// isFlat reports whether the function is level for most of the way to where it
// changes, as it is between two kinks or jumps. A level stretch that only the growing
// rounding errors end has no end, and is left to a probe.
func (a axis) isFlat(up, down float64) bool {
	const most, level = 0.8, 1e-6 // of the reach, and of the target
	wide := math.Copysign(max(up, down), up-down)
	if math.IsInf(wide, 0) {
		return false
	}
	inside := a.Clone()
	inside.MoveTo(a.Shifted(a.du, most*wide))
	if !inside.Possible() || math.Abs(inside.F-a.F) > noiseFactor*a.Noise()+level*a.target {
		return false
	}
	inside.MeasureNoise()
	return noiseFactor*inside.Noise() < a.target
}

// isKink reports whether the second difference shrinks as the step does, and not
// as its square.
func (a axis) isKink(up, down float64) bool {
	// Over a step 4 times as long it is 4 times as large on a kink, 16 times on a
	// parabola, and far more just beside a kink.
	const onKink, besideKink = 8, 28
	// It must be a fair share of the change, of which a multiplier's slope may be most.
	const fairShare, constrainedShare = 0.1, 1e-3
	t := max(min(up, down), leastUlps*a.ulp)
	near, far := a.rise(t/4)+a.rise(-t/4), a.rise(t)+a.rise(-t)
	if math.IsInf(far, 1) {
		return false
	}
	if len(a.Space.Constraints) > 0 && far > max(constrainedShare*a.target, clearNoise*a.Noise()) {
		return far < onKink*near || far > besideKink*near && max(up, down) < math.Inf(1) // a runaway's tail is as sudden
	}
	return far > fairShare*a.target && far < onKink*near
}
