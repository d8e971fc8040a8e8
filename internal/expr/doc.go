// Package expr turns a formula for one row into programs that give its sum
// over many rows, with exact first and second derivatives.
//
// The stages, in order:
//
//	graph.go, identities.go  a hash-consed [Graph], built through exact identities
//	sign.go                  what is known of each value's sign
//	predictor.go             linear predictors become single variables
//	factor.go, picks.go      parameters chosen by level, as part of those
//	simplify.go, product.go  factors free of the rows move out of products
//	hoist.go                 the sum moves inward, leaving sums of data alone
//	support.go               a support that a column's extremes decide
//	distances.go             a sum of absolute distances, from a partial sort
//	derive.go                gradient and Hessian, on the same graph
//	tape.go                  scalar steps
//	compile.go, sums.go      calls of those in kernels.go, on blocks of rows
//	registers.go             their buffers
//	plan.go                  the programs for one kind of data
//	machine.go, evaluator.go run them
//	change.go                derivatives go to the caller's basis
//
// Beside them:
//
//	pushed*.go               the sums of a pass, for a database to take
//	sql.go                   operations in SQL, after sql_lower.go and sql_special.go
//	total.go, reader.go      terms that apply to some rows only
//	reads.go                 the rows in which a column is read
//	rowwise.go, rowrunner.go values and derivatives on each row, for rows that belong together
//	scores.go                each row's own derivatives
//	call.go                  routines, which supply their own derivatives
//	external.go              a Go function of numbers, as a routine
//	lookup.go, tweedie.go    further routines, as in expm1over.go
//	tailtable.go             a costly tail, interpolated among many rows
//	integral.go              integrals and sums, as routines
//	sweep.go                 an integrand at many points at once
//	landmarks.go             where an integrand's form shows a narrow feature
//	builtin.go, extreme.go   the functions of the catalogue's formulas
//	breaks.go                where a parameter makes steps, kinks or cycles
//	locations.go             where it is a place among the rows
//	concave.go               proofs that a sum is concave, by curvature.go and chart.go
//	monotone.go              chains of invertible steps, with their slopes and inverses
//	link.go, preimage.go     a value on the scale of its link, and the bounds that its range implies
//	rewrite.go               substitution
//	aim.go, strain.go        start values, and how far a point is from being possible
//	logs.go, logs_ops.go     logs of sums, products and powers, without overflow
//
// The table in ops.go drives every stage, so a new function is one entry
// there. [Likelihood] ties the stages together.
//
// Textbook forms that would lose their digits are computed in others: log(logistic(x)),
// 1 - logistic(x), the same of normcdf, log(1 + x), log(exp(x)), 1 - exp(x) and, for positive
// values, log(a/(a + b)) and lgamma(a + b) - lgamma(a). What feeds a comparison, or a logarithm
// or root whose argument may be negative, is rounded as written, so x/top <= 1 holds at top = x.
// Where a derivative meets NaN or an infinity, as in a branch not taken, a slower program that
// can discard it passes over the rows again.
//
// No stage changes where a formula is finite, since that is a model's support,
// except that a rewrite may avoid an overflow or underflow.
package expr
