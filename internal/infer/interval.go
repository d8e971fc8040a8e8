package infer

import (
	"fmt"
	"math"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/inference"
	"github.com/mle/mle/search"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"
)

// A Confidence is the chance that an interval holds the truth, and on which
// sides it may miss.
type Confidence struct {
	Level float64
	Sides inference.Sides
}

// Check returns an error unless the level and the sides make an interval that
// holds its estimate.
func (c Confidence) Check() error {
	switch {
	case c.Sides != inference.Both && c.Sides != inference.Lower && c.Sides != inference.Upper:
		return fmt.Errorf("the sides are %q, want both, lower or upper", c.Sides)
	case !(c.Level > 0 && c.Level < 1):
		return fmt.Errorf("the level is %v, want a number between 0 and 1, such as 0.95", c.Level)
	case c.Sides != inference.Both && c.Level <= 0.5:
		return fmt.Errorf("the level is %v, want more than 0.5 for a one-sided interval", c.Level)
	}
	return nil
}

// Tail returns the chance of a miss beyond each end that is wanted.
func (c Confidence) Tail() float64 {
	if c.Sides == inference.Both {
		return (1 - c.Level) / 2
	}
	return 1 - c.Level
}

// Z returns the Normal quantile that leaves that chance above it.
func (c Confidence) Z() float64 { return -mathext.NormalQuantile(c.Tail()) }

func (c Confidence) wants(upper bool) bool {
	return c.Sides == inference.Both || upper == (c.Sides == inference.Upper)
}

// An Interval has the lower and the upper end, and the method that gave them,
// which is never Auto.
type Interval struct {
	Ends   [2]search.End
	Method inference.Method
	// Gap says that the likelihood rules out some values between the ends.
	Gap bool
}

// whole returns the interval that is all of a range.
func whole(d constraint.Domain, method inference.Method) Interval {
	in := Interval{Method: method}
	for i, end := range []func() (float64, bool){d.Lower, d.Upper} {
		value, closed := end()
		in.Ends[i] = search.End{Value: value, Kind: search.Unreached}
		if closed {
			in.Ends[i].Kind = search.OnBound
		}
	}
	return in
}

// critical returns how many standard errors a Wald or bootstrap end is from the
// estimate. The spread of G clusters is too small by a factor of (G − 1)/G, and is
// known only to G − 1 degrees of freedom; a normal quantile would ignore both.
func (t *Top) critical(c Confidence) float64 {
	g := t.problem.Data.EffectiveClusters
	if g <= 1 {
		return c.Z()
	}
	return -distuv.StudentsT{Sigma: 1, Nu: g - 1}.Quantile(c.Tail()) * math.Sqrt(g/(g-1))
}

// WaldP returns the chance of an estimate z or more standard errors from the truth, either way.
func (t *Top) WaldP(z float64) float64 {
	g := t.problem.Data.EffectiveClusters
	if g <= 1 {
		return chiSquareTail(1, z*z)
	}
	return mathext.RegIncBeta((g-1)/2, 0.5, g/(g+z*z))
}

// Shift returns x moved by dx to first order, along a straight line in the free coordinate of a
// scale. It takes an estimate to the end of a Wald interval, which so stays inside the scale.
func Shift(scale constraint.Domain, x, dx float64) float64 {
	slope, _ := scale.Slope(x)
	return scale.Step(x, dx/slope)
}

// Wald returns q's Wald interval. The ends that are wanted are NaN if q has no
// standard error.
func (t *Top) Wald(q Quantity, c Confidence) Interval {
	in, x := whole(q.Domain, inference.Wald), q.At(t.found.X)
	if t.isPinned(q) {
		return Interval{Method: inference.None, Ends: [2]search.End{{Value: x}, {Value: x}}}
	}
	half := t.critical(c) * t.StdErr(q)
	for i, dx := range []float64{-half, half} {
		if !c.wants(i == 1) {
			continue
		}
		in.Ends[i] = search.End{Value: Shift(q.Scale(), x, dx)}
		if math.IsNaN(in.Ends[i].Value) {
			in.Ends[i].Kind = search.Lost
		}
	}
	// A step may round past the estimate.
	in.Ends[0].Value, in.Ends[1].Value = min(in.Ends[0].Value, x), max(in.Ends[1].Value, x)
	return in
}

// ClusterCritical returns how many standard errors a Wald end is from its estimate, if the
// fit's clusters decide that.
func (t *Top) ClusterCritical(c Confidence) (critical float64, clustered bool) {
	return t.critical(c), t.problem.Data.EffectiveClusters > 1
}
