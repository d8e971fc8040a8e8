package problem

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/objective"
	"github.com/mle/mle/search"
)

// plainPoint returns a point inside the domains, as close to what the user gave
// as they allow.
func (p *Problem) plainPoint(plan *search.Settings) []float64 {
	theta := make([]float64, len(p.Names))
	for i, d := range p.Space.Domains {
		fixed, isFixed := plan.Fixed[i]
		switch {
		case isFixed:
			theta[i] = fixed
		case len(plan.Starts) > 0 && d.Contains(plan.Starts[0][i]):
			theta[i] = plan.Starts[0][i]
		case d.Contains(1) && !d.OnBound(1):
			theta[i] = 1
		default:
			lo, _ := d.Lower()
			hi, _ := d.Upper()
			theta[i] = constraint.Open(lo, hi).FromFree(0)
		}
	}
	return theta
}

// RelaxedStart returns a start for a formula that was impossible at every point tried:
// the top of [bind.Relaxed]. It is nil if there is none, or if evaluations are rationed.
func (p *Problem) RelaxedStart(ctx context.Context, plan *search.Settings) []float64 {
	const enough = 2000 // evaluations, for what is mostly least squares
	b, ok := p.Likelihood.(bound)
	if !ok || plan.Effort == search.Bare || plan.MaxEvaluations > 0 {
		return nil
	}
	relaxed := bind.Relaxed(b.Bound)
	if relaxed == nil {
		return nil
	}
	strain, err := objective.New(ctx, relaxed, 1)
	if err != nil {
		return nil
	}
	found, err := search.Minimize(ctx, strain, p.Space, &search.Settings{
		Starts: [][]float64{p.plainPoint(plan)}, Fixed: plan.Fixed, Effort: search.Bare, MaxEvaluations: enough,
	})
	if err != nil {
		return nil
	}
	return found.X
}

// ExplainImpossible adds to a search's error the rows that make a plain point impossible,
// since the usual cause is a value outside the model's support.
func (p *Problem) ExplainImpossible(err error, nll objective.Objective, plan *search.Settings) error {
	theta := p.plainPoint(plan)
	units, ok := nll.(objective.ByUnit)
	inFile := err // where no row can be named
	if p.Data.Source != nil {
		inFile = fmt.Errorf("%s: %w", p.Data.Source.File, err)
	}
	if !ok || !p.Space.Contains(theta) {
		return inFile
	}
	if breach := p.breachAt(theta); breach != "" {
		return fmt.Errorf("%w: at %s, %s", inFile, bind.Describe(p.Fitted.Names, theta), breach)
	}
	terms := make([]float64, units.Units())
	if units.Terms(terms, theta) != nil {
		return inFile
	}
	first := slices.Index(terms, math.Inf(1))
	impossible := len(terms) - len(slices.DeleteFunc(terms, func(v float64) bool { return !numeric.Finite(v) }))
	switch {
	case impossible == 0:
		return inFile
	case impossible == len(terms):
		return fmt.Errorf("%w: at %s, the log-density of every row is NaN or infinite", inFile, bind.Describe(p.Fitted.Names, theta))
	}
	return fmt.Errorf("%s: %w: at %s, the log-density is NaN or infinite in %d of %d rows, of which this is the first",
		p.Where(first), err, bind.Describe(p.Fitted.Names, theta), impossible, len(terms))
}
