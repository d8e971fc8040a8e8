package infer

import (
	"context"
	"math"
	"slices"

	"github.com/mle/mle/inference"
	"github.com/mle/mle/internal/panics"
	"github.com/mle/mle/model"
	"github.com/mle/mle/search"
)

// Goodness tests the model at the top against its data.
func (t *Top) Goodness(ctx context.Context, plan Replicates) (_ *inference.Goodness, err error) {
	defer panics.Catch[*model.PanicError](&err)
	none := func(reason string) *inference.Goodness {
		return &inference.Goodness{KS: NoTest(reason), AD: NoTest(reason), Pearson: NoTest(reason)}
	}
	outcome, err := model.Only(t.Bound.Outcomes)
	switch {
	case err != nil:
		return none(err.Error()), nil
	case t.dependence() != "":
		return none(t.dependence()), nil
	case t.Bound.Censored > 0:
		g := none("some values are censored or binned")
		g.Pearson, g.Cells, err = t.testBins(outcome)
		return g, err
	}

	g, shared := none("the distribution function could not be computed"), len(outcome.Covariates()) == 0
	var edges []float64
	switch {
	case !outcome.Discrete():
		g.Pearson.Reason, g.Tied = "the values are neither counts nor bins", shared && inference.NewEmpirical(outcome, t.Bound.Rows).Tied()
	case !shared:
		g.Pearson.Reason = differentRows
	default:
		d, err := outcome.At(t.Found.X, nil)
		if err != nil {
			return nil, err
		}
		edges = countEdges(d, t.Bound.Rows.N)
		if g.Cells = tally(d, edges, outcome, t.Bound.Rows); len(edges) == 0 {
			g.Pearson.Reason, g.Cells = tooFewCells, nil
		}
	}
	// measure returns KS, AD and Pearson's statistic, or NaN for each that is missing.
	measure := func(b *model.Bound, theta []float64) ([3]float64, error) {
		far, err := inference.Measure(ctx, b.Outcomes[0], theta, b.Rows)
		all := [3]float64{far.KS, far.AD, math.NaN()}
		if err != nil || len(edges) == 0 {
			return all, err
		}
		d, err := b.Outcomes[0].At(theta, nil)
		if err == nil {
			all[2] = pearson(tally(d, edges, b.Outcomes[0], b.Rows))
		}
		return all, err
	}
	seen, err := measure(t.Bound, t.Found.X)
	if err != nil || math.IsNaN(seen[0]) {
		return g, err
	}
	tests, obstacle := [3]*inference.Test{&g.KS, &g.AD, &g.Pearson}, t.noSimulation(ctx, nil)
	for i, test := range tests {
		if !math.IsNaN(seen[i]) {
			test.Statistic, test.Reason = seen[i], obstacle
		}
	}
	if obstacle != "" {
		return g, nil
	}

	// A fit that runs off toward a limit is measured there, as close as it came.
	all, failures, err := repeat(ctx, t, plan, t.Simulation(nil), func(r *replicate) ([3]float64, search.Status, error) {
		found, err := t.refit(ctx, r)
		if err != nil || found.X == nil {
			return [3]float64{math.NaN(), math.NaN(), math.NaN()}, search.NotConverged, err
		}
		statistics, err := measure(r.Bound, found.X)
		return statistics, found.Status, err
	})
	if err != nil {
		return nil, err
	}
	for i, test := range tests {
		statistics := make([]float64, len(all))
		for j := range all {
			statistics[j] = all[j][i]
		}
		switch {
		case math.IsNaN(seen[i]):
		case math.IsInf(seen[i], 1): // one value rounded to the edge would reject any model
			test.Reason = "the fit puts a value on the edge of the support"
		case seen[0] < tieTolerance && slices.IndexFunc(all, func(s [3]float64) bool { return s[0] >= tieTolerance }) < 0:
			test.Reason = "the model fits any such data exactly"
		default:
			setSimulated(test, statistics, failures)
		}
	}
	return g, nil
}
