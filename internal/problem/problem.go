// Package problem stands between a likelihood and all that is done with one. Fits,
// intervals and tests see a [Problem], and never rows or a formula. A new kind of
// likelihood reaches them all by implementing [Likelihood], and whichever of the
// optional interfaces it can.
package problem

// The files:
//
//	problem             the Problem, and the interfaces of a likelihood
//	bound, remote       a model on its rows, in memory or in a database
//	own, guard          a user's own objective
//	joint*              a problem made of others
//	response            observations beside their distribution
//	resample, once      resampled units, and terms counted once
//	effective           how many equal clusters the rows are worth
//	derivatives         the check of those that a user wrote
//	impossible, ranges  what to say of impossible data, and of a range that is met
//	fingerprint         whether two fits are of the same rows

import (
	"context"
	"errors"
	"math/rand/v2"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/model"
	"github.com/mle/mle/objective"
	"gonum.org/v1/gonum/mat"
)

// A Problem is a likelihood to be maximised, with what is known of it in plain
// numbers. Nothing changes it once it is made.
type Problem struct {
	Likelihood
	Names []string
	Space *constraint.Space
	Hints Hints
	Data  Summary
	// Penalized says that the objective includes a penalty, Serial that its
	// evaluations take turns, and UserGradient that a user wrote any exact derivatives.
	Penalized, Serial, UserGradient bool
	// Confined says that Go functions see only the inside of the space's runs.
	Confined bool
	// Remembers says that an objective learns from each evaluation, so that the last digits of
	// a value depend on those before it.
	Remembers bool
	// CountsOnce says that the likelihood has terms that are for no row.
	CountsOnce bool
	// Correlations lists, for a scale of random effects, the parameters that drop out where it is 0.
	Correlations map[int][]int
	// Model is what the user stated, and Fitted is what predicts from it and saves it.
	Model  model.Model
	Fitted *bind.Fitted
}

// Hints tell a search where to look.
type Hints struct {
	// Start has the user's value for each parameter, and Starts the points that the
	// model proposes, best first. NaN stands for no hint.
	Start  []float64
	Starts [][]float64
	// Quantiles has those of each column, at even steps from its least value to its greatest.
	Quantiles [][]float64
}

// A Summary describes the data and how they were drawn.
type Summary struct {
	// N counts the observations, and Censored those that were not seen exactly.
	N, Censored float64
	// Rows is 0 if they cannot be counted. Skipped rows had a weight of 0, and
	// OpenEnded ones lacked an end of their interval.
	Rows, Skipped, OpenEnded int
	// Weighted rows have frequency weights, and Sampling ones sampling weights.
	Weighted, Sampling bool
	// Clusters is 0 if all rows are independent. Otherwise they tell as much as
	// EffectiveClusters of equal size would, which is at least 2.
	Clusters          int
	EffectiveClusters float64
	// EffectiveUnits is the same for the groups or series that a likelihood ties together, or 0.
	EffectiveUnits float64
	// Groups and Series count those that the rows make, if any.
	Groups, Series int
	// Random has the factors of any random effects.
	Random []bind.RandomFactor
	// Source is the file, and fingerprint identifies the rows. Either may be nil.
	Source      *model.Source
	fingerprint *fingerprint
}

// A Likelihood holds the data, and makes objectives of them. A search takes
// subsamples of an objective that is an [objective.ByUnit].
type Likelihood interface {
	// Objective returns a new negative log-likelihood, which keeps the promises of
	// [objective.New] and is [objective.Counted].
	Objective(ctx context.Context, threads int) (objective.Objective, error)
	// Where names one of the objective's units for a message.
	Where(unit int) string
	// Tidy changes theta to the usual one among the points that mean the same.
	Tidy(theta []float64)
}

// A Scorer is a Likelihood whose independent units each have a score, for a sandwich.
type Scorer interface {
	ScoreVariation(ctx context.Context, threads int, theta []float64, basis *mat.Dense) (*objective.Variation, error)
}

// A Resampler is a Likelihood whose independent units can be drawn with replacement.
type Resampler interface {
	// Resampling returns a function that draws one resample, and may be called concurrently.
	Resampling(ctx context.Context) (func(*rand.Rand) objective.Objective, error)
}

// A Simulator is a Likelihood that can draw new data at theta.
type Simulator interface {
	Simulate(ctx context.Context, theta []float64, rng *rand.Rand, rule model.Censoring) (*Problem, error)
}

// An Observer is a Likelihood that can set its observations beside their distributions.
type Observer interface {
	Responses() []Response
}

// An Integrator is a Likelihood that may have random effects. Without any, it returns nil.
type Integrator interface {
	IntegrationAt(theta []float64) *bind.Integration
}

// ErrSettings is wrapped by the error for settings that do not suit a problem.
var ErrSettings = errors.New("bad settings")

var errNoUnits = errors.New("a likelihood of the whole sample has no rows to resample")

// ScoreVariation is that of a [Scorer], or else [objective.ErrNoRows].
func (p *Problem) ScoreVariation(ctx context.Context, threads int, theta []float64, basis *mat.Dense) (*objective.Variation, error) {
	if s, ok := p.Likelihood.(Scorer); ok {
		return s.ScoreVariation(ctx, threads, theta, basis)
	}
	return nil, objective.ErrNoRows
}

// Resampling is that of a [Resampler], or else an error.
func (p *Problem) Resampling(ctx context.Context) (func(*rand.Rand) objective.Objective, error) {
	if r, ok := p.Likelihood.(Resampler); ok {
		return r.Resampling(ctx)
	}
	return nil, errNoUnits
}

// Simulate is that of a [Simulator], or else [model.ErrNoDistribution].
func (p *Problem) Simulate(ctx context.Context, theta []float64, rng *rand.Rand, rule model.Censoring) (*Problem, error) {
	if s, ok := p.Likelihood.(Simulator); ok {
		return s.Simulate(ctx, theta, rng, rule)
	}
	return nil, model.ErrNoDistribution
}

// Responses are those of an [Observer], or else none.
func (p *Problem) Responses() []Response {
	if o, ok := p.Likelihood.(Observer); ok {
		return o.Responses()
	}
	return nil
}

// IntegrationAt is that of an [Integrator], or else nil.
func (p *Problem) IntegrationAt(theta []float64) *bind.Integration {
	if i, ok := p.Likelihood.(Integrator); ok && p.Space.Contains(theta) {
		return i.IntegrationAt(theta)
	}
	return nil
}

// WithoutData returns what a result keeps of the problem, which has no Likelihood.
func (p Problem) WithoutData() *Problem {
	p.Likelihood, p.Data.Source = nil, nil
	return &p
}
