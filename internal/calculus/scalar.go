package calculus

import "math"

// Differences of a function of one number, whose scale and noise are unknown. Five points give two
// derivatives, and their fourth difference shows both truncation and noise.
const (
	// firstStep is a share of the guessed scale, at which a smooth function passes at once.
	firstStep = 1e-3
	// stepRatio is the factor from one step tried to the next.
	stepRatio = 16
	// shorterSteps reach a scale that is 1e-9 of the guess, as beside a pole.
	shorterSteps = 8
	// longerSteps reach from an argument of 1e-19 to a scale of 1.
	longerSteps = 16
	// The fourth difference may be this share of the second, or of the first for a slope alone.
	bendTolerance, slopeTolerance = 1e-4, 1e-7
	// fourthRounding is what rounding may leave in a fourth difference, as a share of the values.
	fourthRounding = 8 * Epsilon
	// A larger share than mostNoise means that the step has passed over a feature.
	mostNoise = 1e-3
)

// Derivatives are the first two of a function of one number.
type Derivatives struct {
	Slope, Bend float64
	// Step is the one that gave them. If only one side could be used, it points there.
	Step float64

	misfit float64 // the error over its tolerance
	// rounded says that the error is that of rounding, and coarse that it is too large for noise.
	rounded, coarse bool
}

// Differentiate returns the derivatives at 0 of line(t) = f(x + t), where its value is f0. They are
// accurate up to order, and NaN if f is finite on neither side. No point has another sign than x.
func Differentiate(line func(t float64) float64, x, f0 float64, order Order) Derivatives {
	size := math.Abs(x)
	// The scale lies between the size of x and 1 for most functions.
	first, widest := firstStep*min(size, math.Sqrt(size)), max(1, size)
	if size < 1/safeSquare {
		first = firstStep
	}
	try := func(h float64) Derivatives { return withStep(line, x, f0, (size+h)-size, widest, order) }
	start := try(first)
	best := start
	// Longer steps come first, since noise can make a shorter one pass by chance.
	h := first * stepRatio
	for n := 0; n < longerSteps && !start.coarse && best.misfit > 1 && h <= widest/stepRatio; n++ {
		if d := try(h); d.misfit < best.misfit {
			best = d
		}
		h *= stepRatio
	}
	if start.rounded || best.misfit < start.misfit/stepRatio {
		return best
	}
	h = first / stepRatio
	for n := 0; n < shorterSteps && best.misfit > 1 && size+h > size; n++ {
		d := try(h)
		if d.misfit < best.misfit {
			best = d
		}
		if d.rounded {
			break
		}
		h /= stepRatio
	}
	return best
}

// KeepsSign reports whether x has room for two steps of h toward 0.
func KeepsSign(x, h float64) bool { return 2*math.Abs(h) < math.Abs(x) }

// withStep differences with one length of step: to both sides if it can, or else to one.
func withStep(line func(t float64) float64, x, f0, h, widest float64, order Order) Derivatives {
	if x < 0 {
		h = -h // away from 0
	}
	var p differences
	ok := KeepsSign(x, h) && p.take(line, f0, h, true) || p.take(line, f0, h, false)
	if !ok && KeepsSign(x, 2*h) {
		h = -h
		ok = p.take(line, f0, h, false)
	}
	if !ok {
		return Derivatives{Slope: math.NaN(), Bend: math.NaN(), Step: h, misfit: math.MaxFloat64}
	}
	rounding := fourthRounding*p.size + math.SmallestNonzeroFloat64
	allowed := slopeTolerance * math.Abs(p.slope)
	if order == Hessian { // a bend matters little where it hardly turns the slope
		allowed = bendTolerance * (math.Abs(p.bend) + math.Abs(p.slope*h)/widest)
	}
	return Derivatives{
		Slope: p.slope / h, Bend: p.bend / h / h, Step: h,
		misfit:  min(math.MaxFloat64/2, max(math.Abs(p.fourth), rounding)/allowed),
		rounded: math.Abs(p.fourth) <= rounding, coarse: math.Abs(p.fourth) > mostNoise*p.size,
	}
}

// Bend returns the second derivative at 0 of a line whose value there is f0, from steps of 1.
// They are forward, and also backward if central is set and the line allows it.
func Bend(line func(t float64) float64, f0 float64, central bool) float64 {
	var p differences
	if central && p.take(line, f0, 1, true) || p.take(line, f0, 1, false) {
		return p.bend
	}
	return math.NaN()
}

// differences describe the quartic through five points, in units of their step.
type differences struct{ slope, bend, fourth, size float64 }

// take uses the points round 0, or from 0 on. It reports false if a value is not finite.
func (p *differences) take(line func(t float64) float64, f0, h float64, central bool) bool {
	var v [5]float64
	origin := 0
	if central {
		origin = 2
	}
	p.size = math.Abs(f0)
	for i := range v {
		if i == origin {
			continue
		}
		f := line(float64(i-origin) * h)
		if f-f != 0 {
			return false
		}
		v[i], p.size = f-f0, max(p.size, math.Abs(f))
	}
	p.fourth = (v[0] + v[4]) - 4*(v[1]+v[3]) + 6*v[2]
	if central {
		p.slope, p.bend = (8*(v[3]-v[1])-(v[4]-v[0]))/12, (v[1]+v[3])-p.fourth/12
	} else {
		p.slope, p.bend = (48*v[1]-36*v[2]+16*v[3]-3*v[4])/12, (-104*v[1]+114*v[2]-56*v[3]+11*v[4])/12
	}
	return true
}
