// Package bind joins the tree of a model to a table. It gives the tree's names their
// meaning, and returns the parameters, their space, the starts, and the log-likelihood
// as an expression graph or a Go function.
//
// Package model gives several of these types their public names, and documents them.
// What users are not to call is therefore a function here, and not a method.
package bind

// The files, in the order in which a model passes through them. First it is compiled:
//
//	formula, condition      what is compiled, and the draft that awaits the data's levels
//	builder, *_statement    one method for each statement
//	expression*, logic      expressions, and their calls of functions
//	block, lists, shapes    vectors and matrices, of parameters and of expressions
//	levels, many_levels     factors, and those that are too large for a search to see
//	linear*, spline         a linear predictor, its interactions, and its splines
//	function*, externals    Go functions as models, and those of numbers that a text calls
//	law*, categories        a distribution as expressions: families, mixtures, point masses, transforms, categories
//	joint*, cholesky        the law of a list of values, and its margins as lines
//	line*, open_ends        how a law's values were seen, and which rows are bad data
//	where, gaps             the rows that a line is for, and the cells that a row may lack
//	once                    terms that are for no row
//	keys, spans             which rows belong together, and what they take from each other
//	random, latents         hidden chains and random effects
//	ranges                  the bounds that the ranges of its arguments put on parameters
//
// Then the model meets its rows:
//
//	program, inputs*        the compiled model, and the columns that it reads
//	bound, form, guard      the model on its rows, as package objective evaluates it
//	confined                Go functions, kept inside their blocks
//	starts*, relaxed        starts, and a stand-in that leads to one where none is possible
//	breaks, concave         what else a search is told
//	shared                  the parameters of several models that are fitted jointly
//	sql                     the same columns in SQL, for rows that stay in a database
//
// And after its fit:
//
//	report                  derived quantities
//	outcome, traits         what has a distribution, and its mean and spread
//	distribution*           one row's distribution; simulate draws replicates
//	fitted*                 the model without its rows: saved, applied to new rows, and drawn from
//	absent                  stands in for the Go functions of a saved fit
//	given*                  the same for rows that belong together, and for random effects
//	posterior, integration  each group's effects given the data, and how well they were integrated out
