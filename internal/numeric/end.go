package numeric

import (
	"fmt"
	"math"
	"slices"

	"github.com/mle/mle/special"
)

// closeEnd deals with one end of the stretch, whose samples start at that end.
// It drops those that panels are not to reach, and returns the power law, if
// any, that stands for the function beyond the rest.
func (s *stretch) closeEnd(end float64) ([]panel, error) {
	if first := s.samples[0]; first.x == end && len(s.samples) > 1 {
		if !math.IsInf(first.y, 0) && first.y > s.samples[1].y-slack(first.y) {
			s.mergeFlatStart()
			return nil, nil
		}
		s.samples = s.samples[1:]
	}
	i := slices.IndexFunc(s.samples, sample.positive)
	if i < 0 {
		return nil, nil
	}
	origin := end
	if math.IsInf(end, 0) {
		origin = s.origin(s.samples[i].x)
	}
	// At an extreme distance, a value of 0 or NaN is put down to overflow.
	distance := math.Abs(s.samples[i].x - origin)
	extreme := i == 0 || distance >= 1<<denseRungs && math.IsInf(end, 0) || distance <= 1.0/(1<<denseRungs)
	if !extreme && s.samples[i-1].zero() {
		s.samples = s.samples[i-1:]
		return nil, nil
	}
	if math.IsInf(s.samples[i].y, 1) {
		return nil, fmt.Errorf("%w: the function is +Inf at %v", ErrDiverges, s.samples[i].x)
	}
	best, ok := s.fitEnd(s.samples[i:], origin, end)
	switch {
	case !ok && !extreme:
		return nil, fmt.Errorf("the function is NaN beyond %v", s.samples[0].x)
	case !ok:
		return nil, fmt.Errorf("%w toward %v", ErrDiverges, end)
	case !extreme: // NaN is passed over only where the function is negligible
		best.logError = max(best.logError, best.logMass)
	}
	return []panel{best}, nil
}

// mergeFlatStart lets one panel do for as far as a function that is bounded at the end is flat.
func (s *stretch) mergeFlatStart() {
	first := s.samples[0].y
	for i := 1; i < len(s.samples) && math.Abs(s.samples[i].y-first) < slack(first); i++ {
		if s.samples[i].role == rung {
			s.samples[i].role = probe
		}
	}
}

// fitEnd returns the power law that best fits the outermost samples, and keeps those from its start inward.
func (s *stretch) fitEnd(outermost []sample, origin, end float64) (panel, bool) {
	best, ok := fitPowerLaw(outermost, origin, end)
	s.samples = outermost
	// Beside an end other than 0, the function's argument has few digits of its
	// distance, and the law may show more clearly a little further in.
	risk := func(p panel) float64 {
		return max(p.logError, p.logMass+special.Log(epsilon*math.Abs(end/(p.law.start-end))))
	}
	for j := 4; j < len(outermost) && end == origin && math.Abs(outermost[j].x-end) < 0x1p-18*math.Abs(end); j += 4 {
		p, fits := fitPowerLaw(outermost[j:], origin, end)
		if fits && (!ok || risk(p) < risk(best)) && math.Abs(p.law.logValue(outermost[0].x)-outermost[0].y) < 2*slack(0) {
			best, ok, s.samples = p, true, outermost[j:]
		}
	}
	return best, ok
}

// slack is how far a log value near y may move and still count as level.
func slack(y float64) float64 { return 0.1 + 1e-12*math.Abs(y) }
