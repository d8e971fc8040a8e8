package bind

import (
	"fmt"
	"slices"

	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/syntax"
)

// A measurement says how each row's value was seen: as low, if that equals high,
// and else between them; or beyond it, where left or right is true.
type measurement struct {
	name                   string
	low, high, left, right expr.Expr
	list                   []expr.Expr // all the values of a joint law
}

// A line joins a law to what was seen of it.
type line struct {
	*law
	response string
	at       syntax.Pos
	only     *selection // the rows that it is for, or nil for all
	// marginalOf makes the marginal law, if the model has hidden variables.
	marginalOf func() *law
	marginal   *law
	// Each row's value is above ends[0] and at most ends[1], or equals both. It
	// was seen only for lying between ends[2] and ends[3].
	ends [4]expr.Expr
	// interval is set if the first two were given apart, as by between.
	interval bool
	// column holds the values if they are all exact and lie in one, or is -1.
	column int
	// An observation is hashed as an anchor, which is its value or its finite end, and
	// as its extent from there: 0 if it is exact. The anchors are mostly a column, whose
	// hash is known; if not, anchorColumn is -1.
	anchorColumn int

	terms  []expr.Term
	faults []fault
	exact  expr.Expr // 1 in a row that was seen exactly
	// allChecks gives 1 for a row that has a fault, and for one that is not exact. Unless
	// column is set, it then gives the extent, and the anchor if that is no column.
	allChecks, reader *expr.Reader
	// Few faults are left for values strictly inside a range that all rows share.
	// If the column recorded lies there, fewChecks takes its place; it is nil
	// if nothing is left to check.
	recorded  int
	inside    [2]float64
	fewChecks *expr.Reader
}

func (b *builder) addLine(l *law, seen measurement, at syntax.Pos) {
	n := b.newLine(l, seen, at)
	b.lines, b.terms = append(b.lines, n), append(b.terms, n.terms...)
	if b.g.Len()-b.levelParams > maxOperations {
		at.Failf("the model has more than the limit of %d operations", maxOperations)
	}
}

// newLine returns the terms and the checks for a law and how it was seen. A
// truncation of the whole becomes terms of its own.
func (b *builder) newLine(l *law, seen measurement, at syntax.Pos) *line {
	g, always := b.g, b.g.Const(1)
	n := &line{law: l, response: seen.name, at: at, interval: seen.low != seen.high, column: -1, recorded: -1}
	base, from, to := l, b.minusInf(), b.plusInf()
	if l.base != nil {
		base, from, to = l.base, l.cut[0], l.cut[1]
	}
	refuse := func(where expr.Expr, words func(v []any) string, values ...expr.Expr) {
		if !b.isFalse(where) {
			n.faults = append(n.faults, fault{where, values, words})
		}
	}
	for _, need := range l.requirements {
		if g.UsesParams(need.holds) {
			n.terms = append(n.terms, expr.Term{Where: always, Value: b.choose(need.holds, g.Const(0), b.minusInf())})
			continue
		}
		refuse(b.not(need.holds), func(v []any) string {
			return fmt.Sprintf("%s is %v, want %s", need.what, v[0], need.want)
		}, need.value)
	}
	for _, c := range []*expr.Expr{&seen.left, &seen.right} {
		if !b.isFalse(*c) {
			if _, plain := g.ColumnIndex(*c); !plain && g.IsTrue(*c) != *c {
				refuse(g.Apply(expr.NotEqual, *c, *c), func([]any) string { return "a condition of censoring is NaN" })
			}
			*c = g.IsTrue(*c)
		}
	}
	refuse(b.and(seen.left, seen.right), func([]any) string { return "the row is censored both left and right" })
	if l.joint != nil {
		b.carryJoint(n, seen.list)
	}

	besideValue, ofValue := len(n.faults), len(n.terms) // where the faults and the terms of the value begin
	x, exact := seen.low, b.not(b.or(seen.left, seen.right))
	// beyond adds the terms for the rows seen to lie from low to high.
	beyond := func(where, low, high, inRange expr.Expr) {
		if b.isFalse(where) {
			return
		}
		s := b.interval(base, b.greater(low, from), b.lesser(high, to))
		refuse(b.and(where, b.not(inRange)), func(v []any) string { return outsideRange(seen.name, l, v) }, x, from, to)
		refuse(b.and(where, s.empty), func(v []any) string {
			return fmt.Sprintf("%s is above %v and at most %v, but %s has no such value: want %s", seen.name, v[0], v[1], l.name, l.want)
		}, low, high)
		b.addInterval(n, base, where, s, 1)
	}
	if seen.low != seen.high {
		exact = g.Apply(expr.Equal, seen.low, seen.high)
		refuse(b.not(b.atMost(seen.low, seen.high)), func(v []any) string {
			return fmt.Sprintf("the ends of the interval are %v and %v, want the low one first", v[0], v[1])
		}, seen.low, seen.high)
		beyond(b.not(exact), seen.low, seen.high, always)
	}
	// A value censored from past an edge would count for nothing, and is likely a slip.
	astray := b.or(b.and(seen.right, b.below(x, base.low)), b.and(seen.left, b.below(base.high, x)))
	refuse(b.or(astray, b.and(exact, b.not(base.contains(x)))), func(v []any) string {
		return fmt.Sprintf("%s is %v, want %s for %s", seen.name, v[0], base.want, base.name)
	}, x)
	n.terms = append(n.terms, b.exactTerms(base, exact, x)...)
	inside := always
	if l.base != nil {
		inside = b.and(b.atMost(from, x), b.atMost(x, to))
		refuse(b.and(exact, b.not(l.contains(x))), func(v []any) string { return outsideRange(seen.name, l, v) }, x, from, to)
	}
	beyond(seen.right, x, b.plusInf(), inside)
	beyond(seen.left, b.minusInf(), x, inside)
	if base.logHazard != nil && !b.isFalse(seen.right) && b.isFalse(seen.left) && to == b.plusInf() {
		// All rows share the survival function, so they need not be parted.
		value := b.plus(b.choose(exact, base.logHazard(x), g.Const(0)), base.logTail(x, true))
		n.terms = append(n.terms[:ofValue], expr.Term{Where: always, Value: value})
	}
	if l.base != nil {
		b.addInterval(n, base, always, b.interval(base, from, to), -1)
	}

	n.ends = [4]expr.Expr{b.choose(seen.left, b.minusInf(), seen.low), b.choose(seen.right, b.plusInf(), seen.high), from, to}
	n.reader = expr.NewReader(g, n.ends[:]...)
	b.addChecks(n, seen, exact, besideValue)
	return n
}

// From largeCount on, the quick form of a count's density has an error above 1e-8.
const largeCount = 1e7

// exactTerms returns the terms for the rows whose value x was seen.
func (b *builder) exactTerms(l *law, where, x expr.Expr) []expr.Term {
	if l.joint != nil {
		return nil // see carryJoint
	}
	quick := l.logProb(x, false)
	if l.discrete {
		b.precise = true
		precise, large := l.logProb(x, false), b.atMost(b.g.Const(largeCount), x)
		b.precise = false
		if precise != quick {
			b.lemmas = append(b.lemmas, expr.Lemma{Value: precise, Equal: quick})
			small := b.below(x, b.g.Const(largeCount))
			return []expr.Term{{Where: b.and(where, small), Value: quick}, {Where: b.and(where, large), Value: precise}}
		}
	}
	return []expr.Term{{Where: where, Value: quick}}
}

// addInterval adds sign times the log mass of s, with a term for each kind of interval.
func (b *builder) addInterval(n *line, l *law, where expr.Expr, s interval, sign float64) {
	g := b.g
	add := func(kind expr.Expr, value func() expr.Expr) {
		if where := b.and(where, kind); !b.isFalse(where) {
			n.terms = append(n.terms, expr.Term{Where: where, Value: g.Apply(expr.Mul, g.Const(sign), value())})
		}
	}
	add(b.and(s.openBelow, b.not(s.openAbove)), func() expr.Expr { return l.logTail(s.to, false) })
	add(b.and(b.not(s.openBelow), s.openAbove), func() expr.Expr { return l.logTail(s.from, true) })

	closed, width := b.not(b.or(s.openBelow, s.openAbove)), b.minus(s.to, s.from)
	if l.discrete {
		single := b.atMost(width, g.Const(1))
		add(b.and(closed, single), func() expr.Expr { return l.logProb(s.to, false) })
		add(b.and(closed, b.not(single)), func() expr.Expr { return l.logBetween(s.from, s.to, false) })
		return
	}
	// The care for a narrow bin is spent where it may be needed, or is free.
	narrow := g.Const(1)
	if g.UsesRows(width) {
		narrow = b.below(width, g.Apply(expr.Mul, g.Const(1e-3), b.plus(g.Const(0.1), g.Builtin("abs", s.to))))
	}
	add(b.and(closed, narrow), func() expr.Expr { return l.logBetween(s.from, s.to, true) })
	add(b.and(closed, b.not(narrow)), func() expr.Expr { return l.logBetween(s.from, s.to, false) })
}

// covariates lists the columns that a law depends on.
func (b *builder) covariates(l *law) []int {
	x := b.g.Local(0)
	reads := []expr.Expr{l.logProb(x, false), l.contains(x)}
	if l.joint != nil {
		reads = append(reads, l.joint.args...)
	}
	columns := b.g.Columns(reads...)
	return slices.DeleteFunc(columns, func(column int) bool { return column < 0 })
}
