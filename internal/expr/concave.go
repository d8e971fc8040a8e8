package expr

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/vec"
)

// A Lemma tells what the form of Value does not show: that it is concave in Args or, without
// any, that it is another way to compute Equal.
type Lemma struct {
	Value, Equal Expr
	Args         []Expr
}

// A GroupSum says that the input Value is the sum over some rows of Of or, if Exp, of its exponential.
type GroupSum struct {
	Value, Of Expr
	Exp       bool
}

// A Proof shows that a sum is concave in some coordinates, so that any maximum is the
// highest. In them, a box of the parameters is still convex.
type Proof struct {
	// Plain says that they are the parameters themselves, so linear constraints keep that too.
	Plain bool
	// It assumes that some columns, and other expressions of data, are nowhere negative.
	columns []int
	others  *Reader
}

// ProveConcave returns a proof for the sum of the terms over any rows, or nil. It uses the
// rules of composition in curvature.go, in each of the coordinates of chart.go.
func ProveConcave(g *Graph, terms []Expr, lemmas []Lemma, sums []GroupSum) *Proof {
	for _, c := range g.charts() {
		p := &prover{g: g, chart: c, lemmas: lemmas, sums: sums}
		if slices.ContainsFunc(terms, func(e Expr) bool { return !p.isConcave(e) }) {
			continue
		}
		proof := &Proof{Plain: c.scale == none && c.logged == nil}
		var others []Expr
		for _, e := range p.assumed {
			if column, ok := g.ColumnIndex(e); ok {
				proof.columns = append(proof.columns, column)
			} else {
				others = append(others, e)
			}
		}
		if others != nil {
			proof.others = NewReader(g, others...)
		}
		return proof
	}
	return nil
}

// Holds reports whether the data meet the proof's assumptions.
func (p *Proof) Holds(d Data) bool {
	for _, column := range p.columns {
		if least, _ := d.Range(column); !(least >= 0) {
			return false
		}
	}
	holds := true
	if p.others != nil {
		p.others.Read(d.Columns, d.Rows, func(_ int, values [][]float64) {
			for _, v := range values {
				least, _, _ := vec.Range(v)
				holds = holds && least >= 0
			}
		})
	}
	return holds
}

// A prover finds the forms of expressions in one chart.
type prover struct {
	g *Graph
	chart
	lemmas      []Lemma
	sums        []GroupSum
	forms, logs table[*form]
	assumed     []Expr // of data, taken not to be negative
}

// isConcave reports whether a sum is concave, term by term or but for gamma integrals.
func (p *prover) isConcave(e Expr) bool {
	var added, taken []Expr
	const mostParts = 1000 // shared sums could unfold without end
	var split func(e Expr, plus, minus *[]Expr, sign curvature)
	split = func(e Expr, plus, minus *[]Expr, sign curvature) {
		switch n := p.g.nodes[e]; {
		case p.curvature(e).is(sign):
		case n.op == Neg:
			split(n.args[0], minus, plus, sign.negated())
		case n.op != Add && n.op != Sub || len(added)+len(taken) > mostParts:
			*plus = append(*plus, e)
		case n.op == Add:
			split(n.args[0], plus, minus, sign)
			split(n.args[1], plus, minus, sign)
		default:
			split(n.args[0], plus, minus, sign)
			split(n.args[1], minus, plus, sign.negated())
		}
	}
	split(e, &added, &taken, concave)
	if len(added) != 1 || len(taken) != 0 {
		return len(added)+len(taken) == 0
	}
	return p.isGammaIntegral(added[0], e)
}

// isGammaIntegral reports whether term is a·log(b), and the sum takes lgamma(a) from it.
// The two are concave together, as the constant of an exponential family is.
func (p *prover) isGammaIntegral(term, sum Expr) bool {
	a, log, ok := p.g.match(term, Mul)
	if !ok {
		return false
	}
	if p.g.nodes[a].op == opLog {
		a, log = log, a
	}
	b, _, ok := p.g.match(log, opLog)
	return ok && p.g.is(a, positive) && p.curvature(a).is(linear) && p.curvature(b).is(concave) && p.takesLogGamma(sum, a, false, new(table[uint8]))
}

// takesLogGamma reports whether -lgamma(a) is a term of e, or of -e if negated.
func (p *prover) takesLogGamma(e, a Expr, negated bool, seen *table[uint8]) bool {
	mark := uint8(1)
	if negated {
		mark = 2
	}
	if seen.get(e)&mark != 0 {
		return false
	}
	seen.set(e, seen.get(e)|mark)
	switch n := p.g.nodes[e]; n.op {
	case opLogGamma:
		return negated && n.args[0] == a
	case Neg:
		return p.takesLogGamma(n.args[0], a, !negated, seen)
	case Add, Sub:
		return p.takesLogGamma(n.args[0], a, negated, seen) || p.takesLogGamma(n.args[1], a, negated != (n.op == Sub), seen)
	}
	return false
}

// weighted returns the curvature of c times an expression that is constant in the chart.
func (p *prover) weighted(c curvature, by Expr) curvature {
	if c.is(linear) || c == unknown {
		return c
	}
	switch n := p.g.nodes[by]; {
	case n.sign&nonNegative != 0:
		return c
	case n.op == opConst && !math.IsNaN(n.value):
		return c.negated()
	case n.op == Neg:
		return p.weighted(c.negated(), n.args[0])
	case n.op == Mul || n.op == Div:
		return p.weighted(p.weighted(c, n.args[0]), n.args[1])
	case n.dep != onRows:
		return unknown
	}
	if !slices.Contains(p.assumed, by) {
		p.assumed = append(p.assumed, by)
	}
	return c
}
