// Package numeric integrates and inverts functions of one variable, draws
// binomial and Poisson counts of any size, and picks a sample of rows.
//
// [Integrate] works on the logarithm of a positive function, so that neither
// its height nor the depth of a tail matters. It finds the function's scale by
// itself, and returns an error, not a number, if the integral is infinite or
// out of its reach. Like any quadrature, it cannot know of a narrow peak that
// leaves no trace at the points it tries: hints tell it where to look, and
// [IntegrateWitnessed] checks the result against data.
package numeric
