// Package infer computes what follows from a verified maximum, a [Top]: standard
// errors and the sandwich, Wald, profile and bootstrap intervals, and tests of a null
// and of the fit. Every further fit goes back through package search.
//
// Its answers are the types of package inference, and package mle is its front door.
package infer

// The files:
//
//	top, search           a maximum, and the one way in to package search
//	delta, rows           standard errors by the delta method, of one quantity and of a value on each row
//	far                   points at which a value shows its range
//	sandwich              the covariance that allows for a wrong model, or for clusters
//	geometry, multipliers the bounds and constraints that a point meets, and their pull
//	interval, adequate    Wald's intervals, and whether they are the profile's
//	profile, reach        profile intervals: the confidence set, and how far one quantity goes over it
//	regular, plateaus     which points belong to that set; the same where the likelihood steps
//	curve, contour*       whole profiles, and joint regions
//	refit, bootstrap      replicates, and the intervals that they give
//	test, ratio, nested   p-values; the test of a null, and of a smaller model
//	goodness, cells       tests of the fit
//	reduced, levels*      the same for a factor of many levels, which the objective maximises over
