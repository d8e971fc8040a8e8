package expr

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/mle/mle/internal/sqltext"
)

// A database computes an expression in two steps. It is first lowered, at one value of the
// parameters, to the few operations that every engine has. Those are then spelled.

// A spelling is an operation in SQL, with $0, $1 and $2 for its arguments.
type spelling struct {
	ieee string
	// strict replaces that for an engine that raises errors. It still lets a product underflow
	// or overflow, since testing for that is slow; careful lets it only overflow.
	strict, careful string
}

func addSpellings() {
	test := func(condition string) string { return "CASE WHEN " + condition + " THEN ONE ELSE ZERO END" }
	finite := func(f string) spelling {
		return spelling{ieee: f + "($0)", strict: "CASE WHEN abs($0) < INF THEN " + f + "($0) ELSE NAN END"}
	}
	for op, s := range map[Op]spelling{
		Add: {ieee: "$0 + $1"},
		Sub: {ieee: "$0 - $1"},
		Neg: {ieee: "- $0"},
		Mul: {ieee: "$0 * $1",
			careful: "CASE WHEN least(abs($0), 1) * 1E150 * (least(abs($1), 1) * 1E150) < 1 THEN 0 * $0 * $1 ELSE $0 * $1 END"},
		Div: {ieee: "$0 / $1", strict: "CASE WHEN $1 = 0 THEN $0 * INF ELSE $0 / $1 END",
			careful: "CASE WHEN $1 = 0 THEN $0 * INF WHEN abs($0) < 1E-300 * greatest(abs($1), 1) THEN 0 * $0 ELSE $0 / $1 END"},
		Equal:  {ieee: test("$0 = $1"), strict: test("$0 = $1 AND $0 <> NAN")},
		Less:   {ieee: test("$0 < $1"), strict: test("$0 < $1 AND $1 <> NAN")},
		LessEq: {ieee: test("$0 <= $1"), strict: test("$0 <= $1 AND $1 <> NAN")},
		opIf:   {ieee: "CASE WHEN $0 = 0 THEN $2 ELSE $1 END"},
		opMax:  {ieee: "CASE WHEN $0 < $1 THEN $1 WHEN $1 <= $0 THEN $0 ELSE NAN END", strict: "greatest($0, $1)"},
		opAbs:  {ieee: "abs($0)"}, opFloor: {ieee: "floor($0)"}, opAtan: {ieee: "atan($0)"}, opTanh: {ieee: "tanh($0)"},
		opSin: finite("sin"), opCos: finite("cos"),
		opSqrt: {ieee: "sqrt($0)", strict: "CASE WHEN $0 < 0 THEN NAN ELSE sqrt($0) END"},
		opExp:  {ieee: "exp($0)", strict: "CASE WHEN $0 < -708 THEN 0 WHEN $0 > 709.78 THEN $0 * INF ELSE exp($0) END"},
		opLog:  {ieee: "ln($0)", strict: "CASE WHEN $0 > 0 THEN ln($0) WHEN $0 = 0 THEN -INF ELSE NAN END"},
	} {
		ops[op].sql = s
	}
}

// An UnspelledError names a function that a database cannot compute.
type UnspelledError struct{ Function string }

func (e *UnspelledError) Error() string { return "SQL has no form of the function " + e.Function }

// A Speller writes a graph's expressions as SQL, at one value of the parameters.
type Speller struct {
	lowering
	sql     *sqltext.Builder
	careful bool
	src     *Graph
	theta   []float64
	// given has the values of the lowered graph's columns, of which the first are the source's.
	given   []sqltext.Value
	lowered map[Expr]Expr
	spelled map[Expr]sqltext.Value
	err     error
}

// NewSpeller returns a speller for expressions of the given columns, and of theta if that is not
// nil. If careful, it guards against underflow too.
func NewSpeller(g *Graph, sql *sqltext.Builder, columns []sqltext.Value, theta []float64, careful bool) *Speller {
	return &Speller{
		lowering: lowering{NewGraph()}, sql: sql, careful: careful, src: g, theta: theta, given: columns[:len(columns):len(columns)],
		lowered: map[Expr]Expr{}, spelled: map[Expr]sqltext.Value{},
	}
}

// Spell returns e as SQL. The result means nothing once Err is not nil.
func (s *Speller) Spell(e Expr) sqltext.Value { return s.spell(s.lower(e)) }

// Err returns an [UnspelledError] for the first function that had no spelling, or nil.
func (s *Speller) Err() error { return s.err }

// supply returns a new column of the lowered graph that holds v.
func (s *Speller) supply(v sqltext.Value) Expr {
	s.given = append(s.given, v)
	return s.g.Column(len(s.given) - 1)
}

func (s *Speller) lower(e Expr) Expr {
	low, ok := s.lowered[e]
	if !ok {
		low = s.lowerOnce(e)
		s.lowered[e] = low
	}
	return low
}

func (s *Speller) lowerOnce(e Expr) Expr {
	n := s.src.nodes[e]
	switch {
	case n.op == opConst:
		return s.k(n.value)
	case n.op == opColumn:
		return s.g.Column(s.src.index(e))
	case !s.src.UsesRows(e):
		return s.k(NewScalar(s.src, len(s.theta), e).Value(s.theta))
	case n.op == opCall && n.output.table != nil:
		return s.supply(s.lookUp(n.output.args[0], n.output.table))
	case n.op == opCall && n.output.lower != nil:
		return n.output.lower(s.lowering, s.lower(n.output.args[0]), n.output.order())
	case n.op == opCall:
		s.err = cmp.Or(s.err, error(&UnspelledError{n.output.Name}))
		return zero
	case ops[n.op].sql.ieee == "" && ops[n.op].lower == nil:
		s.err = cmp.Or(s.err, error(&UnspelledError{ops[n.op].name}))
		return zero
	}
	var args [3]Expr
	for i, a := range n.operands() {
		args[i] = s.lower(a)
	}
	return s.do(n.op, args[:]...)
}

// LookUp returns a table's entry for a key, or 0.
func (s *Speller) LookUp(key Expr, table map[int]float64) sqltext.Value {
	return s.lookUp(key, &lookupTable{entries: table})
}

func (s *Speller) lookUp(key Expr, t *lookupTable) sqltext.Value {
	keys, entries := []sqltext.Value{s.sql.Number(-1)}, []float64{t.otherwise} // so that there is one
	for _, k := range slices.Sorted(maps.Keys(t.entries)) {
		keys, entries = append(keys, s.sql.Number(float64(k))), append(entries, t.entries[k])
	}
	return s.sql.Of("coalesce($0, $1)", s.sql.Lookup(s.Spell(key), keys, entries), s.sql.Number(t.otherwise))
}

// spell writes an expression of the lowered graph.
func (s *Speller) spell(e Expr) sqltext.Value {
	v, ok := s.spelled[e]
	if ok {
		return v
	}
	switch n := s.g.nodes[e]; n.op {
	case opConst:
		v = s.sql.Number(n.value)
	case opColumn:
		v = s.given[s.g.index(e)]
	default:
		var args []sqltext.Value
		for _, a := range n.operands() {
			args = append(args, s.spell(a))
		}
		v = s.sql.Of(s.sql.Constants(s.form(n)), args...)
	}
	s.spelled[e] = v
	return v
}

// form chooses among the spellings of a node's operation.
func (s *Speller) form(n node) string {
	forms := ops[n.op].sql
	second, constant := s.g.Constant(n.args[1])
	plain := constant && second != 0 && !math.IsNaN(second) && (n.op == Div || n.op == Less || n.op == LessEq)
	switch {
	case !s.sql.Strict:
		return forms.ieee
	case s.careful && forms.careful != "":
		return forms.careful
	case plain:
		return forms.ieee
	}
	return cmp.Or(forms.strict, forms.ieee)
}
