// Package bind joins the tree of a model to a table. It gives the tree's names their
// meaning, and returns the parameters, their space, the starts, and the log-likelihood
// as an expression graph or a Go function.
//
// Package model gives several of these types their public names, and documents them.
// What users are not to call is therefore a function here, and not a method.
package bind

// The files, in the order in which a model passes through them:
//
//	formula, condition    what is compiled, and the draft that awaits the data's levels
//	builder               one method for each statement; with it *_statement, block,
//	                      expression, levels and function
//	externals             Go functions of numbers that a text calls
//	lists, shapes         vectors and matrices, of expressions and of parameters
//	law, line             a distribution as expressions, and how its values were seen
//	law_mixture, law_point  mixtures, and their point masses
//	law_transformed       the law of a value, given that of a monotone function of it
//	law_categories        the categorical and ordered laws, and the names of their values
//	where, gaps           the rows that a line is for, and the cells that a row may lack
//	joint, cholesky       the law of a list of values, and its margins as lines
//	linear, linear_cells  a linear predictor, and the coefficients of its factors and their interactions
//	spline                a term of linear whose knots, like levels, come from the data
//	once_statement, once  terms that are for no row
//	ranges                the bounds that the ranges of its arguments put on parameters
//	program, inputs       the compiled model, and the columns that it reads
//	bound, form, guard    the model on its rows, as package objective evaluates it
//	confined              Go functions, kept inside their blocks; absent stands in for those of a saved fit
//	starts, breaks, report  what else a Bound holds
//	relaxed               a stand-in that leads to a start, where none is possible
//	outcome, distribution a bound model's distributions; simulate draws replicates
//	given                 rows that belong together, after a fit: their computed columns at a theta;
//	                      given_marginal sums out hidden variables, given_new takes new rows,
//	                      and given_draw draws row after row
//	given_effects         the same for random effects: given_average takes means over them, and
//	                      given_known is what a fit keeps of its groups
//	posterior, integration  each group's effects given the data, and how well they were integrated out
//	fitted                a model after its fit: saved, and applied to new rows
