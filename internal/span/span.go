// Package span evaluates a likelihood whose rows belong together: through sums by group,
// the previous row of a series, or a hidden Markov chain.
//
// Each of these is a [Link]: a column c = L·f, where f is an expression of one row and L is a
// linear map across rows. A logsumexp and a chain are made linear by scaling with values that
// are then held constant. So one rule gives all derivatives. Multipliers λ go backward through
// the transpose of L, and the gradient is that of Σ(term + λ·f) with the links held still.
// The Hessian is that of the same sum, taken row by row along tangents that go forward through L.
//
// span.go states a model, and plan.go compiles it. values.go, chain.go and derivatives.go run it.
// groups.go and recursion.go hold the maps L, and pieces.go cuts a long series. fallback.go
// chooses between the quick plan and the careful one, and function.go runs a Go function of a group.
package span

import (
	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/frame"
	"gonum.org/v1/gonum/mat"
)

// A Kind says how a link takes values from other rows.
type Kind uint8

// The kinds of link.
const (
	// Sum gives each row the sum over its group.
	Sum Kind = iota
	// SumExp gives it the sum of exp(x - m), and puts m, the group's greatest x, in the column Scale.
	SumExp
	// Previous gives it the value on the row before, or 0 on a series' first.
	Previous
	// forward is Previous for a chain's probabilities.
	forward
	// same takes a row's own value, which makes one variable of it.
	same
)

// A Link fills a column from an expression on other rows.
type Link struct {
	Kind   Kind
	Column int
	Of     expr.Expr
	// A sum is over the rows with one code in the column Group, each times its Count.
	Group, Scale int
	Count        expr.Expr
}

// A Chain is a hidden state for each row. The column State stands for it in a model's term.
type Chain struct {
	State int
	// Initial has the probability of each state on a series' first row, and Transitions[i][j]
	// that of the step from i into j.
	Initial     []expr.Expr
	Transitions [][]expr.Expr
}

// A Model is the log-likelihood of a row, with the links that it reads.
type Model struct {
	Graph           *expr.Graph
	Params, Columns int
	Term            expr.Expr
	Links           []Link
	Chain           *Chain
	frame.Grouping
}

// An Engine evaluates a likelihood on whole units.
type Engine interface {
	Exact() calculus.Order
	// NeedsInterior reports whether derivatives on a closed bound must be taken from just inside it.
	NeedsInterior() bool
	// Workers returns what each of n goroutines needs for some units.
	Workers(u *frame.Units, n int) []Worker
}

// A Worker evaluates the units whose rows run from lo up to hi.
type Worker interface {
	// Set sets the parameters, and k directions for derivatives. A nil basis is the identity.
	Set(theta []float64, basis *mat.Dense, k int)
	// Terms stores each row's part of the log-likelihood, without its unit's factor. Only in
	// a series need a row's own part mean anything.
	Terms(dst []float64, lo, hi int) error
	// Sum stores the log-likelihood in sums, which arrive zeroed, up to an order of derivative.
	Sum(sums Sums, lo, hi int, order calculus.Order) error
}

// Sums are a log-likelihood, the size of its terms and, as far as there is room, its
// gradient and the upper half of its Hessian.
type Sums []float64

// SumsLen returns the length of the sums for k directions.
func SumsLen(k int, order calculus.Order) int {
	return [...]int{2, 2 + k, 2 + k + k*k}[order-calculus.Value]
}

// Derivatives returns the gradient and the Hessian, which may be empty.
func (s Sums) Derivatives(k int) (grad, hess []float64) { return s[2 : 2+k], s[2+k:] }
