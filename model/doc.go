// Package model states what is to be fitted: named parameters, where they may
// lie, and the log-density of a row of [Data].
//
// There are three ways to state a [Model]:
//
//   - Any Go function is one: see [New] for the short form, [Func] for the full one,
//     [Grouped] for rows in groups or series, and [Sample] for a likelihood that is not a sum over rows.
//   - [Parse] reads a formula, which brings exact derivatives and vector kernels.
//   - A [Law] is a distribution: one of the [Families], such as [Weibull], a [Mixture], a
//     [Density] or a Go function with a [Response]. [Observed] adds censoring, bins and
//     truncation to any of them.
//
// A [Func] and an [Observed] may declare random effects and other latent variables, in their field Random.
//
// [Values] and [Table] make the data. A [Report] adds a quantity that is derived from
// the parameters, such as a [Quantile]. A fitted law is a [Distribution].
//
// A fit changes neither its model nor its data, so both may be shared between
// concurrent fits.
//
// Stating and fitting a model needs none of the rest. [Use], [Source] and [Condition] are
// for a reader of files, such as package dataset. A [Bound], with its [Rows], [Coding] and
// each [Outcome], is for a program that uses packages objective or inference without a fit.
package model
