package bind

import (
	"fmt"

	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/syntax"
)

// correlations returns the correlation matrix of n values. For two, x may be one number.
func (b *builder) correlations(x *syntax.Node, n int) [][]expr.Expr {
	one := b.g.Const(1)
	if n == 2 && !b.isList(x) {
		rho := b.expression(x)
		return [][]expr.Expr{{one, rho}, {rho, one}}
	}
	want := fmt.Sprintf(`want a %d×%[1]d correlation matrix, as "param R[%[1]d] in correlation" declares`, n)
	if !b.isMatrix(x) {
		x.Begins().Failf("%s", want)
	}
	r := b.matrix(x)
	if len(r) != n {
		x.Begins().Failf("%s, not one of %d rows", want, len(r))
	}
	for i, row := range r {
		switch {
		case len(row) != n:
			x.Begins().Failf("%s, not a row of %d entries", want, len(row))
		case row[i] != one:
			x.Begins().Failf("a correlation matrix has 1 all along its diagonal, and entry [%d,%[1]d] is not 1", i+1)
		}
		for j := range i {
			if row[j] != r[j][i] {
				x.Begins().Failf("a correlation matrix is symmetric; write entries [%d,%d] and [%[2]d,%[1]d] alike", j+1, i+1)
			}
		}
	}
	return r
}

// cholesky returns the lower triangle L, by rows, for which L·Lᵀ is the covariance with the
// given sds and correlations. It divides by no sd and not by the last pivot, so an sd may
// be 0, and the correlation of two values may be ±1. Pivot i is the share of value i's variance
// that those before it leave. The correlations are positive definite if all pivots are above 0.
func (b *builder) cholesky(sds []expr.Expr, r [][]expr.Expr) (lower [][]expr.Expr, pivots []expr.Expr) {
	g, one := b.g, b.g.Const(1)
	unit := make([][]expr.Expr, len(r)) // the factor of r itself
	for i := range r {
		pivot := one
		for j := range i {
			rest := r[i][j]
			for k := range j {
				rest = b.minus(rest, g.Apply(expr.Mul, unit[i][k], unit[j][k]))
			}
			entry := g.Apply(expr.Div, rest, unit[j][j])
			unit[i] = append(unit[i], entry)
			if j == 0 { // this form keeps its digits near ±1
				pivot = g.Apply(expr.Mul, b.minus(one, entry), b.plus(one, entry))
			} else {
				pivot = b.minus(pivot, g.Builtin("square", entry))
			}
		}
		unit[i], pivots = append(unit[i], g.Builtin("sqrt", pivot)), append(pivots, pivot)
		row := make([]expr.Expr, i+1)
		for j := range row {
			row[j] = g.Apply(expr.Mul, sds[i], unit[i][j])
		}
		lower = append(lower, row)
	}
	return lower, pivots
}
