package bind

import (
	"fmt"
	"math"
	"slices"

	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/syntax"
	"github.com/mle/mle/internal/vec"
)

// A measurement says how each row's value was seen: as low, if that equals high,
// and else between them; or beyond it, where left or right is true.
type measurement struct {
	name                   string
	low, high, left, right expr.Expr
}

// A line joins a law to what was seen of it.
type line struct {
	*law
	response string
	at       syntax.Pos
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

// A fault is a way for a row to be bad data.
type fault struct {
	where  expr.Expr
	values []expr.Expr
	words  func(values []any) string
}

func (b *builder) addLine(l *law, seen measurement, at syntax.Pos) {
	n := b.newLine(l, seen, at)
	b.lines, b.terms = append(b.lines, n), append(b.terms, n.terms...)
	if b.g.Len() > maxOperations {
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
	hashed := b.toHash(n, seen, exact)
	n.allChecks = b.checker(n.faults, exact, hashed)
	if column, ok := g.ColumnIndex(x); ok && seen.high == x {
		if b.isTrue(exact) {
			n.column = column
		}
		low, fixedLow := g.Constant(l.low)
		high, fixedHigh := g.Constant(l.high)
		if fixedLow && fixedHigh && !l.gaps {
			rest := slices.Clip(n.faults[:besideValue])
			if l.discrete {
				low = math.Nextafter(low+1, low)
				rest = append(rest, fault{where: b.and(exact, g.Apply(expr.NotEqual, x, b.floor(x)))})
			}
			n.recorded, n.inside = column, [2]float64{low, high}
			if len(rest) > 0 || !b.isTrue(exact) {
				n.fewChecks = b.checker(rest, exact, hashed)
			}
		}
	}
	return n
}

// From largeCount on, the quick form of a count's density has an error above 1e-8.
const largeCount = 1e7

// exactTerms returns the terms for the rows whose value x was seen.
func (b *builder) exactTerms(l *law, where, x expr.Expr) []expr.Term {
	quick := l.logProb(x, false)
	if l.discrete {
		b.precise = true
		precise, large := l.logProb(x, false), b.atMost(b.g.Const(largeCount), x)
		b.precise = false
		if precise != quick {
			small := b.below(x, b.g.Const(largeCount))
			return []expr.Term{{Where: b.and(where, small), Value: quick}, {Where: b.and(where, large), Value: precise}}
		}
	}
	return []expr.Term{{Where: where, Value: quick}}
}

// toHash sets a line's anchorColumn, and returns what its checks must give for hashing.
func (b *builder) toHash(n *line, seen measurement, exact expr.Expr) []expr.Expr {
	g := b.g
	anchor, extent := seen.low, b.choose(seen.right, b.plusInf(), b.choose(seen.left, b.minusInf(), g.Const(0)))
	if seen.low != seen.high {
		openBelow := g.Apply(expr.Equal, n.ends[0], b.minusInf())
		anchor = b.choose(openBelow, n.ends[1], n.ends[0])
		extent = b.choose(exact, g.Const(0), b.choose(openBelow, b.minusInf(), b.minus(n.ends[1], n.ends[0])))
	}
	column, ok := g.ColumnIndex(anchor)
	if !ok {
		n.anchorColumn = -1
		return []expr.Expr{extent, anchor}
	}
	n.anchorColumn = column
	if b.isTrue(exact) {
		return nil
	}
	return []expr.Expr{extent}
}

func (b *builder) checker(faults []fault, exact expr.Expr, hashed []expr.Expr) *expr.Reader {
	bad := b.g.Const(0)
	for _, f := range faults {
		bad = b.or(bad, f.where)
	}
	return expr.NewReader(b.g, append([]expr.Expr{bad, b.not(exact)}, hashed...)...)
}

func outsideRange(name string, l *law, v []any) string {
	bracket := "["
	if l.discrete {
		bracket = "("
	}
	return fmt.Sprintf("%s is %v, outside the truncated range %s%v, %v]", name, v[0], bracket, v[1], v[2])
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
	columns := b.g.Columns(l.logProb(x, false), l.contains(x))
	return slices.DeleteFunc(columns, func(column int) bool { return column < 0 })
}

// check returns an error for the first row that is bad data, and else the
// number of observations that are not exact, and a hash of all observations.
func (n *line) check(g *expr.Graph, rows *frame.Rows) (censored float64, hash uint64, err error) {
	var hashes [2]uint64 // of the extents and of the anchors
	if n.anchorColumn >= 0 {
		hashes[1] = rows.Hash(n.anchorColumn)
	}
	checks, bad := n.allChecks, -1
	if n.recorded >= 0 {
		if least, greatest := rows.Range(n.recorded); n.inside[0] < least && greatest < n.inside[1] {
			checks = n.fewChecks
		}
	}
	if checks == nil {
		return 0, hashes[1], nil
	}
	checks.Read(rows.Columns, rows.Len, func(first int, v [][]float64) {
		if bad < 0 && vec.Sum(v[0]) > 0 {
			bad = first + slices.Index(v[0], 1)
		}
		for i, values := range v[2:] {
			hashes[i] += frame.Hash(values, first)
		}
		if rows.Weights == nil || rows.Sampling {
			censored += vec.Sum(v[1])
		} else if n.column < 0 {
			censored += vec.Dot(v[1], rows.Weights[first:])
		}
	})
	if bad < 0 && censored == 0 { // as if the line could have no extents
		return 0, hashes[1], nil
	}
	if bad < 0 {
		return censored, 3*hashes[0] + hashes[1], nil
	}
	row := frame.Load(rows, make([]float64, len(rows.Columns)), bad)
	value := func(e expr.Expr) float64 { return expr.NewScalar(g, 0, e).Stage(nil)(row) }
	i := slices.IndexFunc(n.faults, func(f fault) bool { return value(f.where) != 0 })
	if i < 0 { // kernels may round otherwise
		return math.NaN(), 0, fmt.Errorf("%s: %s is too close to the end of its range", rows.Where(bad), n.response)
	}
	refusal := &frame.ValueError{Where: rows.Where(bad), Words: n.faults[i].words}
	for _, e := range n.faults[i].values {
		refusal.Values = append(refusal.Values, value(e))
	}
	return math.NaN(), 0, refusal
}
