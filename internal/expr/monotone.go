package expr

import (
	"math"
	"slices"
)

// A Monotone is a function of one variable that is a chain of invertible steps. Powers, roots,
// reciprocals and logarithms take only positive values, so it is monotone wherever it is defined.
// Small odd powers take any.
type Monotone struct {
	g     *Graph
	Steps []Step // in the order in which they are applied
}

// A Step is one link of a [Monotone].
type Step struct {
	Kind StepKind
	// By is the other operand, which is free of the variable, or the constant 0.
	By Expr
	// The step takes values strictly between Low and High.
	Low, High float64

	apply, logSlope func(v Expr) Expr
	// invert gives an end of the step's domain for a value beyond its range.
	invert func(w Expr) Expr
	rises  Expr // 1 or 0
}

// A StepKind says what a step does with its other operand.
type StepKind int

// The kinds of step.
const (
	Fixed StepKind = iota // it has none
	Adds
	Multiplies
	Divides
	Raises
)

// Monotone returns e as a function of x, or false unless the form of e shows it to be monotone.
func (g *Graph) Monotone(e, x Expr) (*Monotone, bool) {
	varies := make([]bool, max(e, x)+1)
	varies[x] = true
	for i := x + 1; i <= e; i++ {
		varies[i] = slices.ContainsFunc(g.nodes[i].operands(), func(a Expr) bool { return varies[a] })
	}
	steps, ok := (&unchainer{g, x, varies}).chain(e)
	return &Monotone{g, steps}, ok && varies[e]
}

// An unchainer takes an expression apart into steps.
type unchainer struct {
	*Graph
	x      Expr
	varies []bool // with x
}

func (u *unchainer) chain(e Expr) ([]Step, bool) {
	if e == u.x {
		return nil, true
	}
	if inner, last := u.last(e); last != nil {
		if steps, ok := u.chain(inner); ok {
			return append(steps, last...), true
		}
	}
	if inner := u.antilogs.get(e); inner != zero { // a logarithm that was rewritten
		steps, ok := u.chain(inner)
		return append(steps, u.unary(opLog)...), ok
	}
	return nil, false
}

// last returns the steps that make e of an inner expression, or none.
func (u *unchainer) last(e Expr) (inner Expr, steps []Step) {
	n := u.nodes[e]
	a, b := n.args[0], n.args[1]
	if ops[n.op].arity == 1 {
		return a, u.unary(n.op)
	}
	if base, ok := u.boxCoxOf(n); ok {
		return base, append(u.unary(opLog), u.boxCox(b))
	}
	for k := 3.0; n.op == Mul && u.varies[a] && k <= maxUnrolledPower; k += 2 {
		if b == u.wholePower(a, u.Const(k-1)) {
			return a, []Step{u.oddPower(k)}
		}
	}
	switch {
	case ops[n.op].arity != 2:
	case !u.varies[b]:
		return a, u.withRight(n.op, b)
	case !u.varies[a]:
		return b, u.withLeft(n.op, a)
	case n.op == Div && b == u.not(a):
		return a, []Step{u.odds()}
	}
	return none, nil
}

// boxCoxOf returns v if n is (v^c - 1)/c.
func (u *unchainer) boxCoxOf(n node) (Expr, bool) {
	power, unity, isDifference := u.match(n.args[0], Sub)
	base, c, isPower := u.match(power, Pow)
	return base, n.op == Div && isDifference && unity == one && isPower && c == n.args[1] && !u.varies[c]
}

// boxCox takes a logarithm l to expm1(c·l)/c, which is smooth through c = 0.
func (g *Graph) boxCox(c Expr) Step {
	s := g.step(Raises, c, one, func(l Expr) Expr { return g.Call(expm1Over, c, l) })
	s.logSlope = func(l Expr) Expr { return g.mul(c, l) }
	s.invert = func(w Expr) Expr {
		return g.If(g.Apply(Less, minusOne, g.mul(c, w)), g.Apply(opLog1pOver, w, c), g.mul(w, g.Const(math.Inf(1))))
	}
	return s
}

func (g *Graph) oddPower(k float64) Step {
	s := g.step(Fixed, zero, one, func(v Expr) Expr { return g.Apply(Pow, v, g.Const(k)) })
	s.logSlope = func(v Expr) Expr {
		return g.add(g.Const(math.Log(k)), g.mul(g.Const((k-1)/2), g.Apply(opLog, g.Apply(opSquare, v))))
	}
	s.invert = func(w Expr) Expr { return g.mul(g.Apply(opSign, w), g.Apply(Pow, g.Apply(opAbs, w), g.Const(1/k))) }
	return s
}

func (g *Graph) odds() Step {
	s := g.step(Fixed, zero, one, func(v Expr) Expr { return g.div(v, g.not(v)) })
	s.Low, s.High = 0, 1
	s.logSlope = func(v Expr) Expr { return g.mul(g.Const(-2), g.Apply(opLog1p, g.neg(v))) }
	s.invert = func(w Expr) Expr { return g.Apply(opLogistic, g.Apply(opLog, g.atLeast(w, 0))) }
	return s
}

// step returns a step that takes any value, and whose slope is 1 in size.
func (g *Graph) step(kind StepKind, by, rises Expr, apply func(Expr) Expr) Step {
	return Step{Kind: kind, By: by, Low: math.Inf(-1), High: math.Inf(1), rises: rises, apply: apply, logSlope: func(Expr) Expr { return zero }}
}

func (g *Graph) atLeast(e Expr, least float64) Expr { return g.Apply(opMax, e, g.Const(least)) }

func (g *Graph) isAboveZero(c Expr) Expr {
	if g.is(c, positive) {
		return one
	}
	return g.Apply(Less, zero, c)
}

// withRight returns the steps from v to op(v, c).
func (g *Graph) withRight(op Op, c Expr) []Step {
	s := g.step(Adds, c, one, func(v Expr) Expr { return g.Apply(op, v, c) })
	logSize := func() Expr { return g.Apply(opLog, g.Apply(opAbs, c)) }
	switch op {
	case Add:
		s.invert = func(w Expr) Expr { return g.sub(w, c) }
	case Sub:
		s.By, s.invert = g.neg(c), func(w Expr) Expr { return g.add(w, c) }
	case Mul:
		s.Kind, s.rises, s.invert = Multiplies, g.isAboveZero(c), func(w Expr) Expr { return g.div(w, c) }
		s.logSlope = func(Expr) Expr { return logSize() }
	case Div:
		s.Kind, s.rises, s.invert = Divides, g.isAboveZero(c), func(w Expr) Expr { return g.mul(w, c) }
		s.logSlope = func(Expr) Expr { return g.neg(logSize()) }
	case Pow:
		s.Kind, s.rises, s.Low = Raises, g.isAboveZero(c), 0
		s.invert = func(w Expr) Expr { return g.Apply(Pow, g.atLeast(w, 0), g.div(one, c)) }
		s.logSlope = func(v Expr) Expr { return g.add(logSize(), g.mul(g.sub(c, one), g.Apply(opLog, v))) }
	default:
		return nil
	}
	return []Step{s}
}

// withLeft returns the steps from v to op(c, v).
func (g *Graph) withLeft(op Op, c Expr) []Step {
	switch op {
	case Add, Mul:
		return g.withRight(op, c)
	case Sub:
		return append(g.unary(Neg), g.withRight(Add, c)...)
	case Div:
		return append(g.unary(opRecip), g.withRight(Mul, c)...)
	case Pow:
		return append(g.withRight(Mul, g.Apply(opLog, c)), g.unary(opExp)...)
	}
	return nil
}

// unary returns the steps from v to op(v).
func (g *Graph) unary(op Op) []Step {
	of := func(op Op) func(Expr) Expr { return func(v Expr) Expr { return g.Apply(op, v) } }
	s, log, softplus := g.step(Fixed, zero, one, of(op)), of(opLog), of(opSoftplus)
	same := func(v Expr) Expr { return v }
	switch op {
	case Neg:
		s.rises, s.invert = zero, g.neg
	case opRecip:
		return g.withRight(Pow, minusOne)
	case opSquare:
		return g.withRight(Pow, g.Const(2))
	case opSqrt:
		return g.withRight(Pow, g.Const(0.5))
	case opExp:
		s.logSlope, s.invert = same, func(w Expr) Expr { return log(g.atLeast(w, 0)) }
	case opExpm1:
		s.logSlope, s.invert = same, func(w Expr) Expr { return g.Apply(opLog1p, g.atLeast(w, -1)) }
	case opLog:
		s.Low, s.invert, s.logSlope = 0, of(opExp), func(v Expr) Expr { return g.neg(log(v)) }
	case opLog1p:
		s.Low, s.invert, s.logSlope = -1, of(opExpm1), func(v Expr) Expr { return g.neg(g.Apply(opLog1p, v)) }
	case opLogistic:
		s.logSlope = func(v Expr) Expr { return g.neg(g.add(softplus(v), softplus(g.neg(v)))) }
		s.invert = func(w Expr) Expr { return g.sub(log(g.atLeast(w, 0)), g.Apply(opLog1p, g.atLeast(g.neg(w), -1))) }
	case opSoftplus:
		s.logSlope = func(v Expr) Expr { return g.neg(softplus(g.neg(v))) }
		s.invert = func(w Expr) Expr { return g.add(w, g.Apply(opLog1mExp, g.neg(g.atLeast(w, 0)))) }
	default:
		return nil
	}
	return []Step{s}
}

// Prefix returns the function that the first n steps make.
func (m *Monotone) Prefix(n int) *Monotone { return &Monotone{m.g, m.Steps[:n]} }

// UsesParams reports whether the function depends on a parameter.
func (m *Monotone) UsesParams() bool {
	return slices.ContainsFunc(m.Steps, func(s Step) bool { return m.g.UsesParams(s.By) })
}

// At returns the function's value at x.
func (m *Monotone) At(x Expr) Expr {
	for _, s := range m.Steps {
		x = s.apply(x)
	}
	return x
}

// LogSlope returns the log of the size of the derivative at x.
func (m *Monotone) LogSlope(x Expr) Expr {
	sum := zero
	for _, s := range m.Steps {
		sum, x = m.g.add(sum, s.logSlope(x)), s.apply(x)
	}
	return sum
}

// Inverse returns where the function is w or, if it never is, the nearer end of its domain.
func (m *Monotone) Inverse(w Expr) Expr {
	for _, s := range slices.Backward(m.Steps) {
		w = s.invert(w)
	}
	return w
}

// Rises returns 1 if the function rises, and 0 if it falls.
func (m *Monotone) Rises() Expr {
	rises := one
	for _, s := range m.Steps {
		if s.rises != one {
			rises = m.g.Apply(Equal, rises, s.rises)
		}
	}
	return rises
}
