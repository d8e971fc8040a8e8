package distance

import "math"

// A path follows the empirical distribution function G of u = CDF(x), which is
// made of straight lines, and measures its distances from the diagonal.
type path struct {
	n         float64 // observations in all
	z, u, gap float64 // where it is: the log-odds of u, u, and G − u
	ks, ad    float64
}

func newPath(n float64) *path { return &path{n: n, z: math.Inf(-1)} }

// shortStep in log-odds leaves Simpson's rule a relative error below 1e-9.
const shortStep = 1e-4

// lineTo goes to the log-odds z, at or below which lie count observations.
func (p *path) lineTo(z, count float64) { p.lineToKnown(z, probability(z), count) }

// lineToKnown is lineTo for a caller that has the probability u already.
func (p *path) lineToKnown(z, u, count float64) {
	if z <= p.z { // a jump, or rounding in the CDF
		p.setGap(count/p.n - p.u)
		return
	}
	from, to := p.gap, count/p.n-u
	if step := z - p.z; step < shortStep { // du/(u(1 − u)) is dz
		middle := from + (to-from)*(0.5-step*(1-u-p.u)/8)
		p.ad += step * (from*from + 4*middle*middle + to*to) * (1. / 6)
	} else { // 1/(u(1 − u)) is 1/u + 1/(1 − u)
		p.ad += squareOverU(from, to, logProbability(z)-logProbability(p.z))
		p.ad += squareOverU(to, from, logProbability(-p.z)-logProbability(-z))
	}
	p.z, p.u = z, u
	p.setGap(to)
}

func (p *path) setGap(gap float64) {
	p.gap = gap
	if !(math.Abs(gap) <= p.ks) { // which is rare, and quicker than max
		p.ks = max(p.ks, math.Abs(gap))
	}
}

func (p *path) finish() Distances {
	p.lineTo(math.Inf(1), p.n)
	return Distances{KS: p.ks, AD: p.n * p.ad}
}

// squareOverU returns ∫ g²/u du from a to b, where g is the line between the
// given values and logRatio is log(b/a).
func squareOverU(from, to, logRatio float64) float64 {
	// With u = a(1 + qt), m1 and m2 are the integrals of t and t² times du/u.
	var m1, m2 float64
	switch q := math.Expm1(logRatio); {
	case math.IsInf(q, 1):
		m1, m2 = 1, 0.5
	case q < 0.01: // the closed form cancels
		for k := 10.0; k >= 3; k-- {
			m2 = q * (1/k - m2)
		}
		m1 = q * (0.5 - m2)
	default:
		m1 = 1 - logRatio/q
		m2 = 0.5 - m1/q
	}
	rise := to - from
	if from == 0 { // logRatio may be infinite
		return rise * rise * m2
	}
	return from*from*logRatio + 2*from*rise*m1 + rise*rise*m2
}

// A span is a weight that is spread evenly over the probabilities between two
// log-odds, or sits at one.
type span struct{ from, to, weight float64 }

// A knot is a corner of a path.
type knot struct{ z, count float64 }

// addSpans returns the path of one or more spans. It adds halves, since a running
// sum of slopes would lose its digits to one narrow span.
func addSpans(spans []span) []knot {
	if len(spans) == 1 {
		return []knot{{spans[0].from, 0}, {spans[0].to, spans[0].weight}}
	}
	a, b := addSpans(spans[:len(spans)/2]), addSpans(spans[len(spans)/2:])
	sum := make([]knot, 0, len(a)+len(b))
	for i, j := 0, 0; i < len(a) || j < len(b); {
		var k knot
		if j == len(b) || i < len(a) && a[i].z <= b[j].z {
			k, i = knot{a[i].z, a[i].count + countAt(b, j, a[i].z)}, i+1
		} else {
			k, j = knot{b[j].z, b[j].count + countAt(a, i, b[j].z)}, j+1
		}
		if len(sum) == 0 || k != sum[len(sum)-1] {
			sum = append(sum, k)
		}
	}
	return sum
}

// countAt returns the height of a path at z, which lies just before knots[next].
func countAt(knots []knot, next int, z float64) float64 {
	if next == 0 {
		return 0
	}
	a := knots[next-1]
	if next == len(knots) || z == a.z {
		return a.count
	}
	b := knots[next]
	if z == b.z {
		return b.count
	}
	if z > 0 { // the upper tail has the digits
		return b.count - (b.count-a.count)*share(-b.z, -z, -a.z)
	}
	return a.count + (b.count-a.count)*share(a.z, z, b.z)
}

// share returns (u − a)/(b − a), given the log-odds of each.
func share(a, u, b float64) float64 {
	a, u, b = logProbability(a), logProbability(u), logProbability(b)
	if a == b {
		return 0
	}
	return math.Exp(u-b) * math.Expm1(a-u) / math.Expm1(a-b)
}
