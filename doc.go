// Package mle fits any log-density to data by maximum likelihood. It needs no
// start values and no derivatives, and it verifies the maximum that it reports,
// or says why it could not.
//
// State a model with package [model], as a Go function, a formula or a family, and
// call [Fit]. Nil settings are right for most fits, here and everywhere below. The
// error is nil only for a verified maximum.
//
// A [Result] has the estimates and their standard errors, and leads to the rest:
//
//   - [Result.Estimate] and [Result.Block] find them by name.
//   - [Result.Intervals] gives profile and bootstrap intervals.
//   - [Result.TestNull] tests values of the parameters, and [Result.TestFit] the model.
//   - [Result.Distribution], [Result.Predict] and [Result.Simulate] put the fit to use.
//   - String writes it for a person, [Result.Table] for [WriteCSV], and json.Marshal
//     for [Load].
//
// For several fits at once, [Rank] tries many distributions, [Compare] weighs models of
// the same rows, and [FitBy] fits each group of rows.
//
// Package dataset reads files, and package report draws plots. Packages objective,
// constraint, solver and search are the parts of a fit, and each works alone.
package mle

// The files hold the public types, check settings and call the packages below:
//
//	fit, settings  Fit; internal/problem poses the likelihood, and search maximises it
//	joint          the model of several tables
//	result         Result, and joining it to its data again
//	estimates      its reports, the ends of its intervals, and its covariance
//	named, ztest   its estimates by name, and Wald's test of each
//	aliases        the names of package search that settings and results use
//	intervals*     intervals and profiles, from internal/infer
//	contour        joint regions, from the same
//	hypothesis     tests of a null and of the fit; nested has that of a smaller model
//	predict, grid  the fitted distribution, and new rows, from internal/predict
//	effects        each group's random effects
//	simulate       draws from a fit
//	rank           Rank, of the laws that internal/candidates chooses
//	compare        Compare
//	groups*        FitBy, of the rows that internal/groups splits
//	output         each type's record in internal/saved, which is its JSON; internal/render makes text and tables of it
//	load           a saved record, back into a Result
