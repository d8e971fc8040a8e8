package numeric

import (
	"math"
	"slices"
	"sort"

	"github.com/mle/mle/special"
)

const (
	// witnessSlack is how far the log of a smooth function may rise between two nodes.
	witnessSlack = 0.01
	// maxHearings bounds the rounds, each of which finds one more peak in every panel.
	maxHearings = 20
)

// IntegrateWitnessed is [Integrate], checked at many more points, such as all the data
// drawn from the function. Where it is higher at one of them than the quadrature took it
// to be, a peak was missed, and the work is done again with that point as a hint.
func IntegrateWitnessed(f LogFunc, lo, hi float64, hints, witnesses []float64) (*Integral, error) {
	in, err := Integrate(f, lo, hi, hints)
	if err != nil || len(witnesses) == 0 {
		return in, err
	}
	witnesses = slices.DeleteFunc(slices.Clone(witnesses), func(x float64) bool { return !(lo < x && x < hi) })
	values := make([]float64, len(witnesses))
	f(values, witnesses)
	for range maxHearings {
		missed := in.missed(witnesses, values)
		if len(missed) == 0 {
			return in, nil
		}
		hints = slices.Concat(hints, missed)
		if in, err = Integrate(f, lo, hi, hints); err != nil {
			return nil, err
		}
	}
	// Peaks keep coming, so every witness may have its own.
	return Integrate(f, lo, hi, slices.Concat(hints, witnesses))
}

// missed returns, for each panel, the point at which the function most exceeds what the
// panel allows, if it does at any.
func (in *Integral) missed(points, values []float64) (missed []float64) {
	type miss struct{ x, excess float64 }
	worst := map[int]miss{}
	for i, x := range points {
		at := sort.Search(len(in.panels), func(j int) bool { return in.panels[j].b >= x })
		excess := values[i] - in.ceiling(at, x)
		if excess > max(witnessSlack+1e3*epsilon*math.Abs(values[i]), worst[at].excess) {
			worst[at] = miss{x, excess}
		}
	}
	for _, m := range worst {
		missed = append(missed, m.x)
	}
	slices.Sort(missed)
	return missed
}

// ceiling returns the log of the most that the quadrature takes the function to be at x,
// given the first panel that does not end before x.
func (in *Integral) ceiling(at int, x float64) float64 {
	if at == len(in.panels) || x < in.panels[at].a {
		return math.Inf(-1)
	}
	p := &in.panels[at]
	// A function below this adds nothing that counts, even if it fills the panel.
	negligible := in.Log + special.Log(targetError/(p.b-p.a))
	switch {
	case p.law != nil:
		return max(p.law.logValue(x)+slack(0), negligible)
	case p.logs == nil:
		return max(p.logError-special.Log(p.b-p.a), negligible)
	}
	next, _ := slices.BinarySearch(p.nodes, x)
	return max(p.logs[max(next-1, 0)], p.logs[next], negligible)
}
