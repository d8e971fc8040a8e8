package bind

import (
	"fmt"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/syntax"
)

// A shape is what a block of parameters is declared to be, as in "in simplex".
type shape struct {
	noun string
	// domain is that of each entry. If it is the real line, the declaration may bound them.
	domain constraint.Domain
	space  func(k *block) *constraint.Space
	// fill gives a matrix of n rows its entries, in the order of its space. It is nil for a vector.
	fill func(b *builder, k *block, n int, at syntax.Pos)
	// start, if set, gives the default start of a matrix of n rows.
	start func(n int) []float64
}

// shapes has one for each of syntax.Shapes, and under "" the plain vector.
var shapes = map[string]shape{
	"": {space: func(k *block) *constraint.Space { return constraint.Vector(len(k.entries), k.domain) }},
	"simplex": {
		noun: "a simplex", domain: constraint.Unit,
		space: func(k *block) *constraint.Space { return constraint.Simplex(len(k.entries)) },
	},
	"increasing": {
		noun:  "an increasing order",
		space: func(k *block) *constraint.Space { return constraint.Ordered(len(k.entries), k.domain) },
	},
	"correlation": {
		noun: "a correlation matrix", domain: constraint.Open(-1, 1), fill: (*builder).fillCorrelation,
		space: func(k *block) *constraint.Space { return constraint.Correlation(len(k.rows)) },
	},
	"transitions": {
		noun: "a matrix of transitions", domain: constraint.Unit, fill: (*builder).fillSquare, start: persistent,
		space: func(k *block) *constraint.Space { return constraint.Transitions(len(k.rows)) },
	},
}

func isShape(c syntax.Clause) bool { return c.Word.Is("in") && c.Value.Form == syntax.Leaf }

// shapeOf returns the shape that a declaration's clauses state, or "".
func shapeOf(clauses []syntax.Clause) (name string) {
	for _, c := range clauses {
		if !isShape(c) {
			continue
		}
		if name != "" {
			c.Word.At.Failf("the line is already in %s", name)
		}
		name = c.Value.Text
	}
	return name
}

func cellLabel(row, column int) string { return fmt.Sprintf("%d,%d", row+1, column+1) }

func (b *builder) fillSquare(k *block, n int, at syntax.Pos) {
	b.checkRoom(at, n*n)
	k.rows = make([][]expr.Expr, n)
	for i := range n {
		for j := range n {
			k.rows[i] = append(k.rows[i], b.grow(k, cellLabel(i, j)))
		}
	}
}

func (b *builder) fillCorrelation(k *block, n int, at syntax.Pos) {
	if n < 2 {
		at.Failf("a correlation matrix needs 2 rows or more")
	}
	b.checkRoom(at, n*(n-1)/2)
	for range n {
		k.rows = append(k.rows, slices.Repeat([]expr.Expr{b.g.Const(1)}, n))
	}
	for i := range n {
		for j := i + 1; j < n; j++ {
			k.rows[i][j] = b.grow(k, cellLabel(i, j))
			k.rows[j][i] = k.rows[i][j]
		}
	}
}

// persistent returns the transitions of a chain of n states that mostly stays where it is.
// Equal rows would leave a hidden state no memory, and so little to tell states apart by.
func persistent(n int) []float64 {
	const redrawn = 0.25 // the chance that a step draws its state afresh; exact in binary
	start := slices.Repeat([]float64{redrawn / float64(n)}, n*n)
	for i := range n {
		start[i*n+i] += 1 - redrawn
	}
	return start
}

// cell returns the entry of a matrix that a label such as 2,1 names.
func (k *block) cell(label *syntax.Node) (expr.Expr, bool) {
	text := bare(label.Text)
	for i, row := range k.rows {
		for j, e := range row {
			if cellLabel(i, j) == text {
				return e, true
			}
		}
	}
	return 0, false
}
