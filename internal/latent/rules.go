package latent

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/integrate/quad"
)

// mostNodes bounds the terms of one group's sum.
const mostNodes = 20_000

// mostValues of one discrete variable are summed.
const mostValues = 4096

// A rule integrates over one axis, in standard deviations from the mode.
type rule struct {
	nodes, logWeights []float64
	// The mean of each check under the posterior is near 0 if the rule is accurate. Given the sum
	// of their sizes, doubt estimates its error.
	checks [2][]float64
	doubt  func(size float64) float64
	// It also errs by about this share of its difference from the rung below.
	share float64
}

// leastRung has three nodes, which Louis's formula needs. The one below only checks it.
const leastRung = 1

// From cliffRung on, the nodes of one variable gather about any cliff.
const cliffRung = 10

// ladder lists ever finer rules. Gauss and Hermite's suit an integrand that is nearly Normal.
// The later ones also follow heavy tails, and a cliff beside the mode.
var ladder = sync.OnceValue(func() (rules []rule) {
	for _, n := range []int{1, 3, 5, 7, 10, 14, 20, 27} {
		rules = append(rules, hermite(n))
	}
	rules = append(rules, hyperbolic(24, 1.5, 30))
	for i := range 5 {
		rules = append(rules, hyperbolic(40<<i, math.Pow(6, -float64(i)), 100*math.Pow(6, float64(i))))
	}
	return rules
})

// hermite returns the rule of n nodes.
func hermite(n int) rule {
	// Whatever needs many nodes converges slowly, and may agree with the rung below by chance.
	const many, quickShare = 14, 0.15
	r := rule{nodes: make([]float64, n), logWeights: make([]float64, n), share: 1}
	if 3 < n && n <= many {
		r.share = quickShare
	}
	quad.Hermite{}.FixedLocations(r.nodes, r.logWeights, math.Inf(-1), math.Inf(1))
	for i, x := range r.nodes {
		r.nodes[i], r.logWeights[i] = math.Sqrt2*x, math.Log(math.Sqrt2*r.logWeights[i])+x*x
	}
	// The check is the mean. Far from 0, it shows that the mass runs on past the nodes.
	const offCentre, pastNodes = 1, 10
	r.checks[0], r.doubt = r.nodes, func(mean float64) float64 {
		switch {
		case mean > offCentre:
			return pastNodes * mean
		case n == 3: // these miss part of the effect of skewness, and for a Poisson count then agree with one
			return mean * mean
		}
		return 0
	}
	return r
}

// hyperbolic returns the trapezoid rule in t for x = finest·sinh(t), with so many nodes on
// each side out to reach. Its checks are the difference from the rule of twice the step, and the ends.
func hyperbolic(half int, finest, reach float64) rule {
	const endMatters = 1e3 // so that a weight there counts as itself, after the power
	r, step := rule{doubt: func(size float64) float64 { return size * math.Sqrt(size) }}, math.Asinh(reach/finest)/float64(half)
	for i := -half; i <= half; i++ {
		t, end := step*float64(i), 0.0
		if i == half || i == -half {
			end = endMatters
		}
		r.nodes, r.logWeights = append(r.nodes, finest*math.Sinh(t)), append(r.logWeights, math.Log(step*finest*math.Cosh(t)))
		r.checks[0], r.checks[1] = append(r.checks[0], float64(1-2*(i&1))), append(r.checks[1], end)
	}
	return r
}

// count returns how many of a discrete variable's values are summed over. Each span doubles them.
func (v Variable) count(span int) int {
	const fewest = 16
	return int(min(v.High-v.Low+1, float64(int(fewest)<<span), mostValues))
}

// summed returns the rule for a discrete variable. Its checks are its last values, unless they end its range.
func (v Variable) summed(span int) rule {
	const slowTail = 30 // times a last value's probability may lie beyond it
	n := v.count(span)
	r := rule{nodes: make([]float64, n), logWeights: make([]float64, n), checks: [2][]float64{make([]float64, n), make([]float64, n)}}
	r.doubt = func(size float64) float64 { return size }
	for i := range n {
		r.nodes[i] = v.Low + float64(i)
	}
	if r.nodes[n-1] < v.High {
		r.checks[0][n-1], r.checks[1][n-2] = slowTail, slowTail
	}
	return r
}
