package problem

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/remote"
	"github.com/mle/mle/model"
	"github.com/mle/mle/objective"
	"gonum.org/v1/gonum/mat"
)

// New joins a model to its data, on up to the given number of threads.
func New(ctx context.Context, m model.Model, data *model.Data, threads int) (*Problem, error) {
	if t, ok := frame.RemoteOf(data).(*remote.Table); ok {
		return onTable(ctx, m, t, threads)
	}
	return inMemory(m, data, threads)
}

func inMemory(m model.Model, data *model.Data, threads int) (*Problem, error) {
	if joint, ok := m.(*jointModel); ok {
		p, _, err := joint.pose(data, threads)
		return p, err
	}
	b, err := m.Bind(frame.OnThreads(data, threads))
	if err != nil {
		return nil, err
	}
	if own, ok := m.(*ownModel); ok {
		return own.problem(b)
	}
	return describe(m, b), nil
}

// describe returns the problem of a model that is bound to its rows.
func describe(m model.Model, b *model.Bound) *Problem {
	p := fromBound(b)
	p.Model, p.Fitted, p.Correlations = m, bind.NewFitted(b, m), bind.Correlations(b)
	p.Hints.Quantiles, p.Data.fingerprint = quantiles(b.Rows), newFingerprint(b)
	return p
}

// fromBound returns as much of a problem as a replicate needs.
func fromBound(b *model.Bound) *Problem {
	rows := b.Rows
	p := &Problem{
		Likelihood: bound{b}, Names: b.Names, Space: b.Space, Hints: Hints{Start: b.Start, Starts: b.Starts},
		Penalized: b.Penalized, Serial: len(bind.TermsOf(b).Turns) > 0 || bind.TermsOf(b).Serial, UserGradient: bind.TermsOf(b).UserGradient,
		Confined: bind.TermsOf(b).Confined,
		Data: Summary{
			N: rows.N, Censored: b.Censored, Rows: rows.Len, Skipped: rows.Skipped, OpenEnded: b.OpenEnded,
			Weighted: rows.Weights != nil && !rows.Sampling, Sampling: rows.Sampling,
			Clusters: rows.ClusterCount, EffectiveClusters: effectiveClusters(rows), Source: frame.SourceOf(rows),
		},
	}
	p.Data.Groups, p.Data.Series = bind.Counts(b)
	p.Data.EffectiveUnits, p.Data.Random = effectiveUnits(b), bind.RandomFactors(b)
	p.Remembers = p.Data.Random != nil
	for _, term := range bind.TermsOf(b).Once {
		_, inGo := term.Form.(*bind.WholeSample)
		p.CountsOnce, p.UserGradient = true, p.UserGradient || inGo
	}
	switch bind.TermsOf(b).Rows.(type) {
	case *bind.Function, *bind.WholeSample:
		p.UserGradient = true
	}
	return p
}

// A bound is the likelihood of a model on rows in memory.
type bound struct{ *model.Bound }

func (b bound) Objective(ctx context.Context, threads int) (objective.Objective, error) {
	return objective.New(ctx, b.Bound, threads)
}

func (b bound) Tidy(theta []float64) { bind.Tidy(b.Bound, theta) }

func (b bound) IntegrationAt(theta []float64) *bind.Integration {
	return bind.IntegrationAt(b.Bound, theta)
}

func (b bound) Where(row int) string { return b.Rows.Where(row) }

func (b bound) ScoreVariation(ctx context.Context, threads int, theta []float64, basis *mat.Dense) (*objective.Variation, error) {
	v, err := objective.ScoreVariation(ctx, b.Bound, threads, theta, basis)
	if err != nil {
		return nil, err
	}
	return v, b.addOnceVariation(ctx, v, theta, basis)
}

func (b bound) Resampling(ctx context.Context) (func(*rand.Rand) objective.Objective, error) {
	nll, err := b.Objective(ctx, 1)
	if err != nil {
		return nil, err
	}
	if together, ok := bind.TermsOf(b.Bound).Rows.(bind.Together); ok {
		return unitResampling(nll, together.Units)
	}
	return resampling(nll, b.Rows)
}

func (b bound) Simulate(ctx context.Context, theta []float64, rng *rand.Rand, rule model.Censoring) (*Problem, error) {
	drawn, err := b.Bound.Simulate(ctx, theta, rng, rule)
	if err != nil {
		return nil, err
	}
	return fromBound(drawn), nil
}

func (b bound) Responses() (all []Response) {
	for _, o := range b.Outcomes {
		all = append(all, Response{o, o.Rows(b.Rows), b.Bound})
	}
	return all
}

// FittedAt returns what predicts from the problem's model at theta, and saves it.
func (p *Problem) FittedAt(theta []float64) *bind.Fitted {
	switch l := p.Likelihood.(type) {
	case bound:
		return p.Fitted.At(l.Bound, theta)
	case summed:
		return p.Fitted.At(l.Sample, theta)
	}
	return p.Fitted
}

// EffectsAt returns each group's random effects at theta.
func (p *Problem) EffectsAt(theta []float64) ([]bind.Effect, error) {
	if b, ok := p.Likelihood.(bound); ok {
		return bind.EffectsAt(b.Bound, theta)
	} else if p.Data.Random != nil {
		return nil, errors.New("a joint fit gives no random effects; fit one part with its parameters fixed at the estimates")
	}
	return nil, bind.ErrNoEffects
}

const (
	// hintRows rows place a column's quantiles well enough to suggest starts.
	hintRows = 256
	// hintSteps is the number of steps from the least quantile to the greatest.
	hintSteps = 32
)

// quantiles returns evenly spaced quantiles of each column's finite values.
// They come from a sample, but the first and last are the true extremes.
func quantiles(rows *model.Rows) [][]float64 {
	var all [][]float64
	// Of many columns, most are covariates, whose quantiles matter less.
	picked := numeric.Spread(rows.Len, max(hintSteps+1, min(hintRows, 2*hintRows/max(1, len(rows.Columns)))))
	sample := make([]float64, 0, len(picked)+2)
	for i, column := range rows.Columns {
		if frame.IsComputed(rows.Names[i]) {
			continue
		}
		sample = sample[:0]
		for _, row := range picked {
			sample = append(sample, column[row])
		}
		if len(picked) < rows.Len {
			least, greatest := rows.Range(i)
			sample = append(sample, least, greatest)
		}
		sample = slices.DeleteFunc(sample, func(v float64) bool { return !numeric.Finite(v) })
		if len(sample) == 0 {
			continue
		}
		slices.Sort(sample)
		steps := make([]float64, hintSteps+1)
		for j := range steps {
			steps[j] = sample[(j*(len(sample)-1)+hintSteps/2)/hintSteps]
		}
		all = append(all, steps)
	}
	return all
}
