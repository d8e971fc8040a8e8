package problem

import (
	"context"

	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/distance"
	"github.com/mle/mle/model"
)

// A Response is an outcome with what was observed of it.
type Response struct {
	*model.Outcome
	rows  *model.Rows
	bound *model.Bound
}

// Seen returns a new slice of the observations, and Weight the weight of one.
func (r Response) Seen() []model.Observation { return r.Observations(r.rows) }
func (r Response) Weight(i int) float64      { return r.rows.Weight(i) }

// N returns the number of observations.
func (r Response) N() float64 { return r.rows.N }

// Empirical returns the distribution of the observations.
func (r Response) Empirical() *distance.Empirical { return distance.NewEmpirical(r.Outcome, r.rows) }

// Distances returns how far the observations are from their distributions at theta.
func (r Response) Distances(ctx context.Context, theta []float64) (distance.Distances, error) {
	if !bind.Conditional(r.Outcome) {
		return distance.Measure(ctx, r.Outcome, theta, r.rows)
	}
	rows, err := r.bound.RowsAt(theta)
	if err != nil {
		return distance.None(), err
	}
	return distance.Measure(ctx, r.Outcome, theta, r.Rows(rows))
}
