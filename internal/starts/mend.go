package starts

import (
	"math"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/calculus"
)

const decade = 10.0

// mend improves the given parameters one at a time, by orders of magnitude, where
// that gains more than margin.
func (s *Source) mend(best trial, params []int, margin float64) trial {
	const (
		// Two sweeps settle a location and a scale; the third is for what depends on
		// both. A start that is still impossible gets more.
		mostSweeps, mostIfImpossible = 3, 12
		// More parameters than this cost more to try than one Hessian does.
		hessianCost = 12
	)
	if best.lost == 0 && len(params) > hessianCost && s.Exact == calculus.Hessian {
		params = s.suspects(best.x, params, margin)
	}
	for sweep, stale := 0, 0; sweep < mostSweeps || best.lost > 0 && sweep < mostIfImpossible; sweep++ {
		for _, j := range params {
			if stale >= len(params) || s.Ctx.Err() != nil {
				return best
			}
			stale++
			m := mending{Source: s, j: j, domain: s.Space.Domains[j], best: best, margin: margin}
			m.leavePlateau()
			m.tryAll()
			if m.best.x[j] != best.x[j] {
				best, stale = m.best, 1
			}
		}
	}
	return best
}

// suspects leaves out the unbounded parameters that, by their slope and curvature
// at x, have far less than margin to gain alone.
func (s *Source) suspects(x []float64, params []int, margin float64) []int {
	var jet calculus.Jet
	s.Eval(&jet, x, nil, calculus.Hessian)
	if math.IsInf(jet.F, 1) {
		return params
	}
	return slices.DeleteFunc(slices.Clone(params), func(j int) bool {
		return s.Space.Domains[j] == constraint.Real && jet.Grad[j]*jet.Grad[j] < margin*jet.Hess.At(j, j)/2
	})
}

// A mending tries other values for parameter j of a start.
type mending struct {
	*Source
	j      int
	domain constraint.Domain
	best   trial
	margin float64
}

func (m *mending) at(v float64, guided bool) trial {
	x := slices.Clone(m.best.x)
	x[m.j] = v
	return m.assess(x, guided)
}

func (m *mending) try(v float64) bool { return m.tryFor(v, m.margin) }

// tryFor reports whether v gains more than gain, and if so keeps it.
func (m *mending) tryFor(v, gain float64) bool {
	if !m.domain.Contains(v) || m.domain.OnBound(v) || v == m.best.x[m.j] {
		return false
	}
	t := m.at(v, m.best.lost > 0)
	if !t.beats(m.best, gain) || t.lost == 0 && !m.steady(t, m.margin) {
		return false
	}
	m.best = t
	return true
}

// steady reports whether t's value survives a nudge of the parameter. Far from 1, a
// formula that cancels can make a false peak of its rounding errors.
func (m *mending) steady(t trial, margin float64) bool {
	const far, nudge, precision = 1e8, 1e-15, 1e-6
	if size := math.Abs(t.x[m.j]); size < far && size > 1/far {
		return true
	}
	x := slices.Clone(t.x)
	x[m.j] *= 1 + nudge
	return math.Abs(m.Value(x)-t.f) < margin/decade+precision*math.Abs(t.f)
}

func (m *mending) tryAll() {
	wasImpossible, end := m.best.lost > 0, onlyEnd(m.domain)
	if !math.IsNaN(end) && !m.tryFactors(end, decade) {
		m.tryFactors(end, 1/decade)
	}
	for _, c := range m.Columns[:min(len(m.Columns), mostColumns)] {
		m.tryColumn(c, end, wasImpossible)
	}
	if size := math.Abs(m.best.x[m.j]); m.domain == constraint.Real && size != 0 {
		// A shape that was taken for a location is better off small, if that is no worse.
		const large, small = 1e3, 0.1
		gain := math.Copysign(m.margin, large-size)
		if !m.tryFor(0, gain) {
			m.tryFor(small, gain)
		}
	}
	// Any size may be the one that makes the start possible.
	const mostDecades, spacing, between = 40, 1.3, 3
	for power := 0.0; m.best.lost > 0 && power < mostDecades; power = 1 + spacing*power {
		for _, size := range []float64{math.Pow(decade, -power), math.Pow(decade, power)} {
			m.try(place(m.domain, size, size, size/(1+size)))
			m.try(place(m.domain, -size, between*size, size/(between+size)))
		}
	}
}

// tryFactors multiplies the distance from a half-line's end, ever faster while that
// gains, and reports whether it did.
func (m *mending) tryFactors(end, factor float64) (moved bool) {
	for stride := factor; ; {
		switch {
		case m.try(end + (m.best.x[m.j]-end)*stride):
			stride *= stride
			moved = true
		case stride == factor:
			return moved
		default:
			stride = factor
		}
	}
}

// tryColumn tries the places and sizes that a column suggests.
func (m *mending) tryColumn(c Column, end float64, outside bool) {
	// A plateau hides far sizes from tryFactors; nearer ones it has seen.
	for _, size := range []float64{c.Spread(), 1 / c.Size()} {
		if v := place(m.domain, 0, size, 0); farApart(v-end, m.best.x[m.j]-end) {
			m.try(v)
		}
	}
	if math.IsNaN(end) || c.offset() {
		m.try(c.middle())
	}
	if outside {
		below, above := c.outside()
		m.try(below)
		m.try(above)
	}
}

// leavePlateau moves a parameter on a half-line, if a factor of 10 makes no
// difference to it, to the edge of that plateau, where a solver can feel it.
func (m *mending) leavePlateau() {
	const mostDecades = 32
	from, end := m.best, onlyEnd(m.domain)
	if from.lost > 0 || math.IsNaN(end) || from.x[m.j] == end {
		return
	}
	at := func(decades float64) trial { return m.at(end+(from.x[m.j]-end)*math.Pow(decade, decades), false) }
	differs := func(t trial) bool { return !(math.Abs(t.f-from.f) < 1) }
	if differs(at(1)) || differs(at(-1)) {
		return
	}
	for reach := 2.0; reach <= mostDecades; reach *= 2 {
		for _, far := range []float64{-reach, reach} {
			if edge := at(far); differs(edge) && m.settleAtEdge(at, differs, far, edge) {
				return
			}
		}
	}
}

// settleAtEdge finds within a decade where a plateau ends, between far/2 and far,
// and reports whether either side of that place will serve.
func (m *mending) settleAtEdge(at func(float64) trial, differs func(trial) bool, far float64, edge trial) bool {
	near, inner := far/2, at(far/2)
	for math.Abs(far-near) > 1 {
		if middle := at((near + far) / 2); differs(middle) {
			far, edge = (near+far)/2, middle
		} else {
			near, inner = (near+far)/2, middle
		}
	}
	switch {
	case edge.f < m.best.f+m.margin && m.steady(edge, 1):
		m.best = edge
	case edge.lost == 0 && m.steady(inner, 1):
		m.best = inner
	default:
		return false
	}
	return true
}
