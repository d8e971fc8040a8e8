package bind

import (
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/span"
	"github.com/mle/mle/internal/syntax"
)

// maxStates keeps a chain's derivatives, which grow as the fourth power, within reach.
const maxStates = 12

// A randomVariable is one that is not observed.
type randomVariable struct {
	*declaration
	column int
	// states counts the values, from 1 up, of one that may choose a vector's entry.
	states   int
	discrete bool
}

// addRandom gives a line with random its meaning.
func (b *builder) addRandom(s *syntax.Statement) {
	if s.Value.Form != syntax.Call || !s.Value.Is("markov") {
		b.addEffect(s)
		return
	}
	b.addChain(s)
}

// addChain declares a hidden state for each row.
func (b *builder) addChain(s *syntax.Statement) {
	x := s.Value
	switch {
	case b.chain != nil:
		s.At.Failf("a model has one Markov chain at most; make one of the pairs of states")
	case len(s.Names) != 1 || len(s.Clauses) > 0:
		s.At.Failf(`want "random name ~ markov(…)"; "series by" gives each group a chain of its own`)
	case len(x.Parts) < 1 || len(x.Parts) > 2:
		x.At.Failf("want markov(transitions) or markov(transitions, first)")
	}
	steps := b.matrix(x.Parts[0])
	if n := len(steps); n < 2 || n > maxStates || len(steps[0]) != n {
		x.Parts[0].Begins().Failf("want a square matrix of transitions, for 2 to %d states", maxStates)
	}
	b.needSeries(x.At)
	for i, row := range steps {
		if k := b.blockOf(x.Parts[0]); k == nil || k.domain != constraint.Unit { // else they are shares already
			steps[i] = b.shares(row, x.Parts[0])
		}
	}
	c := &span.Chain{State: b.computedColumn(s.At), Transitions: steps}
	if len(x.Parts) == 1 {
		c.Initial = b.stationary(steps)
	} else if c.Initial = b.shares(b.list(x.Parts[1]), x.Parts[1]); len(c.Initial) != len(steps) {
		x.Parts[1].Begins().Failf("want a weight for each of the %d states, not %d", len(steps), len(c.Initial))
	}
	b.chain, b.chainName = c, s.Names[0].Text
	b.latents = append(b.latents, randomVariable{b.declare(s.Names[0].Token, b.g.Input(c.State, 0)), c.State, len(steps), true})
}

// shares returns weights divided by their sum. A negative one makes the likelihood 0.
func (b *builder) shares(weights []expr.Expr, x *syntax.Node) (shares []expr.Expr) {
	sum := b.g.Const(0)
	for _, w := range weights {
		if v, ok := b.g.Constant(w); ok && !(v >= 0) {
			x.Begins().Failf("a probability is %v, want one that is not negative", v)
		} else if !b.g.Known(w, expr.SignOf(0, 2)) {
			b.terms = append(b.terms, expr.Term{Where: b.g.Const(1), Value: b.choose(b.atMost(b.g.Const(0), w), b.g.Const(0), b.minusInf())})
		}
		sum = b.plus(sum, w)
	}
	for _, w := range weights {
		shares = append(shares, b.g.Apply(expr.Div, w, sum))
	}
	return shares
}

// stationary returns the distribution that a step leaves as it is. It eliminates one state
// after another with no subtraction, and so no loss of digits (Grassmann, Taksar and Heyman, 1985).
func (b *builder) stationary(steps [][]expr.Expr) []expr.Expr {
	g, n := b.g, len(steps)
	var p [][]expr.Expr
	for _, row := range steps {
		p = append(p, slices.Clone(row))
	}
	leaving := make([]expr.Expr, n)
	for last := n - 1; last > 0; last-- {
		leaving[last] = g.Const(0)
		for j := range last {
			leaving[last] = b.plus(leaving[last], p[last][j])
		}
		for i := range last {
			for j := range last {
				p[i][j] = b.plus(p[i][j], g.Apply(expr.Mul, p[i][last], g.Apply(expr.Div, p[last][j], leaving[last])))
			}
		}
	}
	weights, sum := []expr.Expr{g.Const(1)}, g.Const(1)
	for j := 1; j < n; j++ {
		entering := g.Const(0)
		for i, w := range weights {
			entering = b.plus(entering, g.Apply(expr.Mul, w, p[i][j]))
		}
		weights = append(weights, g.Apply(expr.Div, entering, leaving[j]))
		sum = b.plus(sum, weights[j])
	}
	for j, w := range weights {
		weights[j] = g.Apply(expr.Div, w, sum)
	}
	return weights
}

// entryByState returns the entry of a vector that a discrete random variable chooses, if the
// label names one.
func (b *builder) entryByState(x *syntax.Node, k *block) (e expr.Expr, ok bool) {
	label := x.Parts[0]
	i := slices.IndexFunc(b.latents, func(v randomVariable) bool { return label.IsName() && v.Text == label.Text })
	if i < 0 {
		return 0, false
	}
	v := b.latents[i]
	if v.states == 0 {
		label.At.Failf("only a categorical variable or a Markov chain can choose an entry")
	} else if v.states != len(k.entries) && !k.open {
		label.At.Failf("%s has %d values, and %s has %d entries", syntax.Spell(v.Text), v.states, syntax.Spell(x.Text), len(k.entries))
	}
	v.used, b.states = true, v.states
	b.mentionAll(x, k)
	e = k.entries[len(k.entries)-1]
	for j := len(k.entries) - 2; j >= 0; j-- {
		e = b.choose(b.g.Apply(expr.Equal, v.e, b.g.Const(float64(j+1))), k.entries[j], e)
	}
	return e, true
}
