package infer

import (
	"context"
	"math"
	"slices"

	"github.com/mle/mle/inference"
	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/panics"
	"github.com/mle/mle/internal/problem"
	"github.com/mle/mle/model"
	"github.com/mle/mle/search"
)

// Goodness tests the model at the top against its data.
func (t *Top) Goodness(ctx context.Context, plan Replicates) (_ *inference.Goodness, err error) {
	defer panics.Catch[*model.PanicError](&err)
	none := func(reason string) *inference.Goodness {
		return &inference.Goodness{KS: NoTest(reason), AD: NoTest(reason), Pearson: NoTest(reason)}
	}
	if _, err := bind.Only(t.problem.Fitted.Outcomes); err != nil {
		return none(err.Error()), nil
	}
	responses := t.problem.Responses()
	switch {
	case len(responses) == 0 || t.problem.Sampled():
		return none("the observations are not at hand"), nil
	case bind.Uncheckable(responses[0].Outcome) != nil:
		return none(bind.Uncheckable(responses[0].Outcome).Error()), nil
	case t.dependence() != "":
		return none(t.dependence()), nil
	case t.problem.Data.Censored > 0:
		g := none("some values are censored or binned")
		g.Pearson, g.Cells, err = t.testBins(responses[0])
		return g, err
	}

	g, response := none("the distribution function could not be computed"), responses[0]
	var edges []float64
	switch shared := response.Shared(); {
	case !response.Discrete():
		g.Pearson.Reason, g.Tied = "the values are neither counts nor bins", shared && len(bind.Masses(response.Outcome)) == 0 && response.Empirical().Tied()
	case !shared:
		g.Pearson.Reason = differentRows
	default:
		d, err := response.At(t.found.X, nil)
		if err != nil {
			return nil, err
		}
		edges = countEdges(d, response.N())
		g.Cells = tally(d, edges, response, response.N())
		if len(edges) == 0 {
			g.Pearson.Reason, g.Cells = tooFewCells, nil
		}
	}
	return g, t.simulateGoodness(ctx, g, edges, plan)
}

// fitStatistics returns KS, AD and Pearson's statistic on the cells that the edges
// part, with NaN for each that is missing.
func fitStatistics(ctx context.Context, p *problem.Problem, theta, edges []float64) ([3]float64, error) {
	response := p.Responses()[0]
	far, err := response.Distances(ctx, theta)
	all := [3]float64{far.KS, far.AD, math.NaN()}
	if err != nil || len(edges) == 0 {
		return all, err
	}
	d, err := response.At(theta, nil)
	if err == nil {
		all[2] = pearson(tally(d, edges, response, response.N()))
	}
	return all, err
}

// simulateGoodness sets the statistics of g, and their p-values by a parametric bootstrap.
func (t *Top) simulateGoodness(ctx context.Context, g *inference.Goodness, edges []float64, plan Replicates) error {
	seen, err := fitStatistics(ctx, t.problem, t.found.X, edges)
	if err != nil || math.IsNaN(seen[0]) {
		return err
	}
	tests, obstacle := [3]*inference.Test{&g.KS, &g.AD, &g.Pearson}, t.noSimulation(ctx, nil)
	for i, test := range tests {
		if !math.IsNaN(seen[i]) {
			test.Statistic, test.Reason = seen[i], obstacle
		}
	}
	if obstacle != "" {
		return nil
	}

	// A fit that runs off toward a limit is measured there, as close as it came.
	all, failures, err := repeat(ctx, t, plan, t.Simulation(nil), func(r *replicate) ([3]float64, search.Status, error) {
		found, err := t.refit(ctx, r)
		if err != nil || found.X == nil {
			return [3]float64{math.NaN(), math.NaN(), math.NaN()}, search.NotConverged, err
		}
		statistics, err := fitStatistics(ctx, r.problem, found.X, edges)
		return statistics, found.Status, err
	})
	if err != nil {
		return err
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
	return nil
}
