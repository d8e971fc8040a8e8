package expr

import (
	"slices"
)

// A Break is a way in which one parameter makes a likelihood rugged: it is compared with
// the rows, or multiplies them inside a sine.
type Break struct {
	Param int
	// Knots, for a step or a kink, gives the Count values of the parameter at which a row
	// changes its branch.
	Knots *Scalar
	Count int
	// Alone says that they depend on no other parameter.
	Alone bool
	// For a cycle, a row's angle is its Time multiplied by a rate, plus other terms.
	// FromRate gives the parameter for a rate, which it reads as column 0. FreePhase says
	// that the model can turn all the angles alike.
	Time, FromRate *Scalar
	FreePhase      bool
	// Joint says that another parameter turns the same angle, as in a chirp.
	Joint bool
}

// MayBreak reports whether e is a comparison, a kink or a cycle in both parameters and rows.
func (g *Graph) MayBreak(e Expr) bool {
	return g.isMixed(e) && slices.Contains([]Op{Less, LessEq, opMin, opMax, opAbs, opSin, opCos}, g.nodes[e].op)
}

// mostBreakParams in one comparison make it a regression's residual, and no threshold.
const mostBreakParams = 4

// FindBreaks returns the breaks that some nodes make in the terms. The nodes pass MayBreak.
func FindBreaks(src *Graph, params int, terms []Term, nodes []Expr) (breaks []*Break) {
	if len(nodes) == 0 {
		return nil
	}
	var used [][]int32
	for _, t := range terms {
		used = append(used, src.uses(t.Value))
	}
	nodes = slices.Compact(slices.Sorted(slices.Values(nodes)))
	f := breakFinder{Graph: NewGraph(), params: params}
	copies := map[Expr]Expr{}
	var angles []Expr
	for _, e := range nodes {
		if !slices.ContainsFunc(used, func(uses []int32) bool { return int(e) < len(uses) && uses[e] > 0 }) {
			continue
		}
		n := src.nodes[e]
		a, b := f.adopt(src, n.args[0], copies), zero
		if ops[n.op].arity > 1 {
			b = f.adopt(src, n.args[1], copies)
		}
		if n.op == opSin || n.op == opCos {
			angles = append(angles, a)
		} else {
			breaks = append(breaks, f.knots(f.sub(a, b))...)
		}
	}
	for i, angle := range angles {
		if slices.Index(angles, angle) == i { // a second is its sine beside its cosine
			breaks = append(breaks, f.cycles(angle, slices.Contains(angles[i+1:], angle))...)
		}
	}
	return breaks
}

// A breakFinder solves expressions for a parameter, in a graph of its own.
type breakFinder struct {
	*Graph
	params int
	// reaches marks the nodes that depend on that parameter.
	reaches []bool
}

// paramsOf returns the parameters in e, and whether one of them multiplies a column.
func (f *breakFinder) paramsOf(e Expr) (params []Expr, regression bool) {
	for i, uses := range f.uses(e) {
		n := &f.nodes[i]
		if uses > 0 && n.op == opParam {
			params = append(params, Expr(i))
		}
		if uses > 0 && n.dep == onBoth && (n.op == opPick || n.op == Mul && (f.isData(n.args[0]) || f.isData(n.args[1]))) {
			regression = true
		}
	}
	return params, regression
}

// follow sets reaches for the parameter p, up to e.
func (f *breakFinder) follow(p, e Expr) {
	f.reaches = make([]bool, e+1)
	for i := p; i <= e; i++ {
		f.reaches[i] = i == p || slices.ContainsFunc(f.nodes[i].operands(), func(a Expr) bool { return f.reaches[a] })
	}
}

// knots returns the breaks at which a difference passes 0.
func (f *breakFinder) knots(difference Expr) (breaks []*Break) {
	params, regression := f.paramsOf(difference)
	if regression && len(params) > 1 || f.hasInput(difference) || len(params) > mostBreakParams {
		return nil
	}
	for _, p := range params {
		f.follow(p, difference)
		if roots := f.solve(difference, zero); len(roots) > 0 {
			breaks = append(breaks, &Break{Param: f.index(p), Knots: NewScalar(f.Graph, f.params, roots...), Count: len(roots), Alone: len(params) == 1})
		}
	}
	return breaks
}

// branch returns the one operand of e that reaches the parameter, with its place and the
// other operand. It returns none if several do.
func (f *breakFinder) branch(e Expr) (inner Expr, first bool, other Expr) {
	n := f.nodes[e]
	switch arity := len(n.operands()); {
	case n.output != nil || arity == 0 || arity > 2:
		return none, false, none
	case arity == 1 || !f.reaches[n.args[1]]:
		return n.args[0], true, n.args[1]
	case !f.reaches[n.args[0]]:
		return n.args[1], false, n.args[0]
	}
	return none, false, none
}

// solve returns the values of the parameter at which e equals target, or nil if the form
// of e does not show them.
func (f *breakFinder) solve(e, target Expr) (roots []Expr) {
	if f.nodes[e].op == opParam {
		return []Expr{target}
	}
	const mostRoots = 8
	inner, first, other := f.branch(e)
	if inner == none {
		return nil
	}
	for _, t := range f.undo(f.nodes[e].op, target, other, first) {
		if len(roots) < mostRoots {
			roots = append(roots, f.solve(inner, t)...)
		}
	}
	return roots
}

// undo returns the values of op's first or second operand that give t, given the other.
func (g *Graph) undo(op Op, t, other Expr, first bool) []Expr {
	choose := func(ifFirst, otherwise Expr) []Expr {
		if first {
			return []Expr{ifFirst}
		}
		return []Expr{otherwise}
	}
	log := func(e Expr) Expr { return g.Apply(opLog, e) }
	switch op {
	case Add:
		return []Expr{g.sub(t, other)}
	case Sub:
		return choose(g.add(t, other), g.sub(other, t))
	case Mul:
		return []Expr{g.div(t, other)}
	case Div:
		return choose(g.mul(t, other), g.div(other, t))
	case Pow:
		return choose(g.Apply(Pow, t, g.div(one, other)), g.div(log(t), log(other)))
	case Neg, opRecip:
		return []Expr{g.Apply(op, t)}
	case opExp:
		return []Expr{log(t)}
	case opLog:
		return []Expr{g.Apply(opExp, t)}
	case opSqrt:
		return []Expr{g.Apply(opSquare, t)}
	case opLogistic:
		return []Expr{log(g.div(t, g.not(t)))}
	case opSquare:
		return g.undo(opAbs, g.Apply(opSqrt, t), other, first)
	case opAbs:
		return []Expr{t, g.neg(t)}
	}
	return nil
}

// cycles returns a break for each parameter that sets how fast an angle turns with the rows.
func (f *breakFinder) cycles(angle Expr, paired bool) (breaks []*Break) {
	params, _ := f.paramsOf(angle)
	if len(params) > mostBreakParams || f.hasInput(angle) {
		return nil
	}
	for _, p := range params {
		f.follow(p, angle)
		time, rate, reciprocal := f.factor(angle)
		if rate == none || !f.UsesRows(time) {
			paired = paired || rate != none // this one is a phase
			continue
		}
		target := f.Column(0)
		if reciprocal {
			target = f.div(one, target)
		}
		if roots := f.solve(rate, target); len(roots) > 0 {
			breaks = append(breaks, &Break{Param: f.index(p), Time: NewScalar(f.Graph, f.params, time), FromRate: NewScalar(f.Graph, f.params, roots[0])})
		}
	}
	for _, b := range breaks {
		b.FreePhase, b.Joint = paired, len(breaks) > 1
	}
	return breaks
}

// factor writes the part of e that reaches the parameter as time multiplied by rate, or
// divided by it, where the rate is the same for all rows. The rate is none if it cannot.
func (f *breakFinder) factor(e Expr) (time, rate Expr, reciprocal bool) {
	for time = one; f.UsesRows(e); {
		inner, first, other := f.branch(e)
		switch op := f.nodes[e].op; {
		case inner == none:
			return time, none, false
		case op == Mul:
			time = f.mul(time, other)
		case op == Div && first:
			time = f.div(time, other)
		case op == Div && !f.UsesRows(inner):
			return f.mul(time, other), inner, true
		case op != Add && op != Sub && op != Neg:
			return time, none, false
		}
		e = inner
	}
	return time, e, false
}
