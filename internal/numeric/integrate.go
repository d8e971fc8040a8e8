package numeric

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mle/mle/special"
)

// A LogFunc sets each dst[i] to the logarithm of a function at u[i]. It must
// not change or keep u. It is tried from 1e-100 to 1e100 away from the ends of
// the range, and may be NaN far out, where the function has long been negligible.
type LogFunc func(dst, u []float64)

var (
	// ErrDiverges means that the function does not fall fast enough at an end of
	// its range or beside a pole.
	ErrDiverges = errors.New("the integral is infinite")
	// ErrInaccurate means that the integral could not be found to six digits.
	ErrInaccurate = errors.New("the integral does not settle")
)

const (
	// The estimated relative error that is aimed at, and the most that is accepted.
	targetError   = 1e-12
	acceptedError = 1e-6

	maxSplits = 2000 // of panels, in one integral
	maxPoles  = 6    // inside the range
)

// An Integral is the integral of a function over a range. It is never changed,
// so its methods, which call the function again, are as safe for concurrent use
// as that is.
type Integral struct {
	// Log is the logarithm of the integral.
	Log float64
	// Error estimates the absolute error of Log, generously for a smooth function.
	Error float64

	f      LogFunc
	lo, hi float64
	panels []panel // in order; the function is 0 in any gap between them
}

// Integrate integrates exp(f) from lo to hi, either of which may be infinite.
// Hints are points on or near the function's peaks, such as quantiles of data
// drawn from it; those outside the range are ignored.
func Integrate(f LogFunc, lo, hi float64, hints []float64) (*Integral, error) {
	if !(lo < hi) {
		return nil, fmt.Errorf("the range from %v to %v is empty", lo, hi)
	}
	in, err := integrate(f, lo, hi, hints)
	if err == nil && math.IsInf(in.Log, -1) {
		return nil, errors.New("the function is 0 wherever it was tried")
	}
	return in, err
}

func integrate(f LogFunc, lo, hi float64, hints []float64) (*Integral, error) {
	// Anchors are the points that the function may have a pole at, or take its scale from.
	anchors := []float64{lo, hi}
	if lo < 0 && hi > 0 {
		anchors = []float64{lo, 0, hi}
	}
	for poles := 0; ; poles++ {
		in := &Integral{f: f, lo: lo, hi: hi}
		err := in.survey(anchors, hints)
		if err == nil {
			err = in.refine()
		}
		if bad := (*badPoint)(nil); errors.As(err, &bad) && poles < maxPoles {
			if i, known := slices.BinarySearch(anchors, bad.x); !known {
				anchors = slices.Insert(anchors, i, bad.x)
				continue
			}
		}
		if err != nil {
			return nil, err
		}
		return in, nil
	}
}

// A badPoint is a point where the function is +Inf or NaN.
type badPoint point

func (p *badPoint) Error() string { return fmt.Sprintf("the function is %v at %v", p.y, p.x) }

func isBad(logValue float64) bool { return !(logValue < math.Inf(1)) }

// refine evaluates and splits panels, a batch at a time, until the sum is accurate.
func (in *Integral) refine() error {
	for splits := 0; ; {
		logError, improvable, worst := in.total()
		if !(improvable > in.Log+math.Log(targetError)) || splits > maxSplits {
			// A far tail's logarithm can be so large that its last bit exceeds acceptedError.
			in.Error = special.Exp(logError - in.Log)
			if math.IsInf(logError, -1) {
				in.Error = 0
			}
			if !(in.Error <= max(acceptedError, 1e3*epsilon*math.Abs(in.Log))) || isBad(in.Error) || isBad(in.Log) {
				p := slices.MaxFunc(in.panels, byError)
				return fmt.Errorf("%w between %v and %v", ErrInaccurate, p.a, p.b)
			}
			return nil
		}
		// Panels far better than the worst can wait: the sum may yet grow.
		limit := min(worst, max(worst-30, in.Log+math.Log(targetError/float64(len(in.panels)))))
		batch, added := in.choose(limit)
		splits += added
		if err := in.evaluate(batch); err != nil {
			return err
		}
	}
}

// choose returns the panels to evaluate next: those with an error of at least
// exp(limit), or their halves if they have been evaluated before.
func (in *Integral) choose(limit float64) (batch []int, splits int) {
	wanted := func(p *panel) bool { return !p.settled && p.logError >= limit }
	for i := range in.panels {
		if p := &in.panels[i]; wanted(p) && p.nodes != nil {
			splits++
		}
	}
	// Work from the back, so that each panel moves once.
	n := len(in.panels)
	in.panels = slices.Grow(in.panels, splits)[:n+splits]
	for from, to := n-1, n+splits-1; from >= 0; from, to = from-1, to-1 {
		p := in.panels[from]
		in.panels[to] = p
		if !wanted(&p) {
			continue
		}
		batch = append(batch, to)
		if p.nodes != nil {
			to--
			in.panels[to], in.panels[to+1] = p.split()
			batch = append(batch, to)
		}
	}
	return batch, splits
}

// total sets Log. It returns the logs of the error, of the part of it that
// more work could remove, and of the largest panel's share of that.
func (in *Integral) total() (logError, improvable, worst float64) {
	var mass, settled, open logSum
	for i := range in.panels {
		p := &in.panels[i]
		mass.add(p.logMass)
		if p.settled {
			settled.add(p.logError)
		} else {
			open.add(p.logError)
		}
	}
	in.Log = mass.log()
	return special.LogAddExp(settled.log(), open.log()), open.log(), open.peak
}

// A logSum adds numbers that are given by their logarithms.
type logSum struct{ peak, sum float64 }

func (s *logSum) add(l float64) {
	switch {
	case math.IsInf(l, -1):
	case s.sum == 0:
		s.peak, s.sum = l, 1
	case l > s.peak:
		s.peak, s.sum = l, 1+s.sum*special.Exp(s.peak-l)
	case l > s.peak-50:
		s.sum += special.Exp(l - s.peak)
	}
}

func (s *logSum) log() float64 { return s.peak + special.Log(s.sum) }

// Rule appends the nodes and weights of the quadrature to the given slices.
// The weights sum to 1: the sum of weight * g(node) is the mean of a smooth g
// under the normalised function. A few may be negative, since the mass beyond
// the outermost nodes is extrapolated; that is exact for a g that is quadratic in
// the log of the distance, as the derivatives of a power are.
func (in *Integral) Rule(nodes, weights []float64) (_, _ []float64) {
	const negligible = 1e-20 // at such a node, g may not even be finite
	for i := range in.panels {
		p := &in.panels[i]
		share := special.Exp(p.logMass - in.Log)
		for j, w := range p.weights {
			w *= share
			if math.Abs(w) > negligible {
				nodes, weights = append(nodes, p.nodes[j]), append(weights, w)
			}
		}
	}
	return nodes, weights
}
