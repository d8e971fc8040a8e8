package numeric

import (
	"cmp"
	"math"

	"github.com/mle/mle/internal/vec"
	"github.com/mle/mle/special"
)

// A panel is a piece of the range, with what is known of the integral over it.
type panel struct {
	a, b float64
	// origin is the nearest anchor. A panel that spans several scales of distance
	// from it is integrated in the log of that distance.
	origin            float64
	logMass, logError float64
	// nodes and weights, which sum to 1, are nil until the panel is evaluated.
	nodes, weights []float64
	// logs holds the function at the nodes.
	logs []float64
	// settled says that splitting the panel would not reduce its error.
	settled bool
	// parentError is the relative error of the panel that this is the left half of.
	parentError float64
	// law, if not nil, stands for the function.
	law *powerLaw
}

func byError(p, q panel) int { return cmp.Compare(p.logError, q.logError) }

// monotonePanel bounds a panel by the values at its ends, so that it is never
// evaluated if it is negligible.
func monotonePanel(a, b point, origin float64) panel {
	logWidth := special.Log(b.x - a.x)
	return panel{a: a.x, b: b.x, origin: origin, logMass: min(a.y, b.y) + logWidth, logError: max(a.y, b.y) + logWidth}
}

// part returns the piece of p from a to b.
func (p *panel) part(a, b float64) panel {
	switch {
	case a == p.a && b == p.b:
		return *p
	case p.law != nil && p.law.spans(a, b):
		return p.law.panel(a, b)
	}
	return panel{a: a, b: b, origin: p.origin, logMass: math.Inf(-1), logError: math.Inf(1)}
}

// logRatio returns the log of the ratio of the ends' distances from the origin,
// or 0 if the panel is to be integrated on a linear scale.
func (p *panel) logRatio() float64 {
	if r := (p.b - p.origin) / (p.a - p.origin); (r > 3 || r < 1./3) && r > 0 && !math.IsInf(r, 1) {
		return special.Log(r)
	}
	return 0
}

// at maps t from [0, 1] to the panel, given its logRatio.
func (p *panel) at(t, logRatio float64) float64 {
	if logRatio == 0 {
		return p.a + t*(p.b-p.a)
	}
	return p.origin + (p.a-p.origin)*special.Exp(t*logRatio)
}

func (p *panel) split() (left, right panel) {
	middle := p.at(0.5, p.logRatio())
	left, right = p.part(p.a, middle), p.part(middle, p.b)
	left.parentError = p.relativeError()
	return left, right
}

func (p *panel) relativeError() float64 { return special.Exp(p.logError - p.logMass) }

// evaluate integrates over the given panels, with one call of the function.
func (in *Integral) evaluate(batch []int) error {
	n := len(batch) * ruleSize
	buffer := make([]float64, 3*n)
	u, values, logs := buffer[:n], buffer[n:2*n], buffer[2*n:]
	for k, i := range batch {
		p := &in.panels[i]
		p.nodes, p.weights = u[k*ruleSize:][:ruleSize], values[k*ruleSize:][:ruleSize]
		p.logs = logs[k*ruleSize:][:ruleSize]
		logRatio := p.logRatio()
		for j, t := range &clenshawCurtis().nodes {
			p.nodes[j] = min(max(p.at(t, logRatio), p.a), p.b)
		}
		p.nodes[0], p.nodes[ruleSize-1] = p.a, p.b
	}
	in.f(values, u)
	copy(logs, values)
	for i, v := range values {
		if isBad(v) {
			return &badPoint{u[i], v}
		}
	}
	for _, i := range batch {
		in.panels[i].integrate()
	}
	// A small error that splitting leaves in both halves is noise in the function.
	const noisy = 1e-5
	for _, i := range batch {
		if left := &in.panels[i]; left.parentError > 0 && left.parentError < noisy {
			right := &in.panels[i+1]
			if l, r := left.relativeError(), right.relativeError(); min(l, r) > left.parentError/4 && max(l, r) < noisy {
				left.settled, right.settled = true, true
			}
		}
	}
	return nil
}

// integrate turns the logs of the function, which are in weights, into the
// panel's mass, error and weights.
func (p *panel) integrate() {
	y := (*[ruleSize]float64)(p.weights)
	_, peak, _ := vec.Range(y[:])
	if math.IsInf(peak, -1) {
		p.logMass, p.logError, p.settled, p.weights = peak, peak, true, nil
		return
	}
	vec.AddScalar(y[:], y[:], -peak)
	vec.Exp(y[:], y[:])
	logRatio, scale := p.logRatio(), p.b-p.a
	finest := scale // the least rate at which the position changes with t
	if logRatio != 0 {
		finest = min(math.Abs(p.a-p.origin), math.Abs(p.b-p.origin))
		for j, u := range p.nodes {
			y[j] *= math.Abs((u - p.origin) / scale * logRatio)
		}
	}
	r := clenshawCurtis()
	// Far from 0, rounding moves the nodes by a part of the panel that matters.
	reach := math.Abs(p.origin)
	if logRatio == 0 {
		reach = max(math.Abs(p.a), math.Abs(p.b))
	}
	if shift := epsilon * reach / finest; shift > 1e-13 && shift < r.nodes[1]/2 {
		var actual [ruleSize]float64
		for j, u := range p.nodes {
			actual[j] = (u - p.a) / scale
			if logRatio != 0 {
				actual[j] = special.Log((u-p.origin)/(p.a-p.origin)) / logRatio
			}
		}
		r = r.moved(&actual)
	}
	err := 0.0
	for i := range r.tests {
		err = max(err, math.Abs(vec.Dot(r.tests[i][:], y[:])))
	}
	vec.Mul(y[:], y[:], r.weights[:])
	mass := vec.Sum(y[:])
	vec.MulScalar(y[:], y[:], 1/mass)
	logScale := peak + special.Log(scale)
	p.logMass, p.logError = logScale+special.Log(mass), logScale+special.Log(err)
	// In a panel a few ulps wide, every float64 is a node already.
	ulp := max(epsilon*max(math.Abs(p.a), math.Abs(p.b)), math.SmallestNonzeroFloat64)
	p.settled = err <= 4*epsilon*(1+math.Abs(peak))*mass || scale <= 8*ulp
}
