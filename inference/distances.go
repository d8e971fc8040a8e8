package inference

import (
	"context"

	"github.com/mle/mle/internal/distance"
	"github.com/mle/mle/model"
)

// Distances say how far data is from a distribution. With G the empirical
// distribution function of u = CDF(x) among n observations,
//
//	KS = max |G(u) − u|
//	AD = n ∫ (G(u) − u)² / (u(1 − u)) du
//
// A count x is spread evenly from CDF(x − 1) to CDF(x), which leaves KS the
// usual statistic for counts. Both are NaN if a row is censored or binned, or
// the CDF cannot be computed. AD is +Inf if a value sits on an edge of the support.
type Distances struct {
	KS float64 // Kolmogorov-Smirnov
	AD float64 // Anderson-Darling
}

// Measure returns the distances of rows from an outcome's distribution at theta.
// Each row has its own covariates and truncation, and counts as often as its
// frequency weight says.
func Measure(ctx context.Context, o *model.Outcome, theta []float64, rows *model.Rows) (Distances, error) {
	d, err := distance.Measure(ctx, o, theta, rows)
	return Distances(d), err
}
