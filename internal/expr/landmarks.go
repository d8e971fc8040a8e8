package expr

import "slices"

// flankLevels are values of an exponent at the middle, the shoulder and the foot of a peak or a step.
var flankLevels = []float64{0, 1, -1, 32, -32}

// maxLandmarks bounds the work on an integrand with very many parts.
const maxLandmarks = 2000

// A landmarker finds where an integrand may have a narrow feature, by solving its parts
// for the variable.
type landmarker struct {
	breakFinder
	places  []Expr
	flanked map[Expr]bool
}

// landmarks returns expressions, free of the parameter u, for the values of u at which the
// form of e shows a peak, a step, a kink or a pole, and for their flanks. One that turns out
// NaN has no such place.
func (g *Graph) landmarks(u, e Expr) []Expr {
	m := landmarker{breakFinder: breakFinder{Graph: g}, flanked: map[Expr]bool{}}
	m.follow(u, max(u, e))
	for i, uses := range g.uses(e) {
		if uses > 0 && m.reaches[i] && len(m.places) < maxLandmarks {
			m.visit(Expr(i))
		}
	}
	return m.places
}

func (m *landmarker) visit(e Expr) {
	n := m.nodes[e]
	switch n.op {
	case Add, Sub:
		m.mark(e, zero)
		// In z² + c, as under a Lorentzian, the shoulder is where the two are equal.
		if inner, _, other := m.branch(e); inner != none && n.op == Add && m.is(inner, nonNegative) && m.nodes[inner].op != opParam {
			m.mark(inner, other)
		}
	case Equal, NotEqual, Less, LessEq, opMin, opMax, opLogAddExp:
		if inner, _, other := m.branch(e); inner != none {
			m.mark(inner, other)
		}
	case opExp, opExpm1, opLogistic, opSoftplus, opNormCDF, opLogNormCDF, opTanh, opAtan:
		m.flanks(n.args[0])
	}
}

// flanks marks where each term of an exponent passes the levels.
func (m *landmarker) flanks(e Expr) {
	if !m.reaches[e] || m.flanked[e] {
		return
	}
	m.flanked[e] = true
	switch n := m.nodes[e]; n.op {
	case Add, Sub:
		m.flanks(n.args[0])
		m.flanks(n.args[1])
	case Neg, opCapped:
		m.flanks(n.args[0])
	default:
		for _, level := range flankLevels {
			m.mark(e, m.Const(level))
		}
	}
}

func (m *landmarker) mark(e, target Expr) {
	for _, place := range m.solve(e, target) {
		if !slices.Contains(m.places, place) {
			m.places = append(m.places, place)
		}
	}
}
