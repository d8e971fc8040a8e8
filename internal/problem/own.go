package problem

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/model"
	"github.com/mle/mle/objective"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// FromObjective returns the model whose negative log-likelihood is a user's own objective.
func FromObjective(nll objective.Objective, params []model.Param, constraints []constraint.Constraint) model.Model {
	// The Sample declares the space, and stands in wherever only a model will do.
	return &ownModel{nll, &model.Sample{Params: params, Constraints: constraints, LogLik: func(theta []float64, _ [][]float64) float64 {
		var jet objective.Jet
		if err := nll.Eval(&jet, theta, nil, objective.Value); err != nil {
			panic(err) // a Sample's only way to fail
		}
		return -jet.F
	}}}
}

type ownModel struct {
	nll objective.Objective
	*model.Sample
}

func (m *ownModel) Bind(data *model.Data) (*model.Bound, error) {
	switch {
	case m.nll == nil:
		return nil, errors.New("there is no objective")
	case data != nil:
		return nil, errors.New("an objective holds its own data, so the data must be nil")
	}
	return m.Sample.Bind(nil)
}

// Declared returns m as package model knows it.
func Declared(m model.Model) model.Model {
	if own, ok := m.(*ownModel); ok {
		return own.Sample
	}
	return m
}

// problem returns the problem of the objective, in the space that b declares.
func (m *ownModel) problem(b *model.Bound) (*Problem, error) {
	p, own := fromBound(b), own{m.nll, b}
	p.Likelihood, p.Model, p.Fitted = own, m, bind.NewFitted(b, m.Sample)
	units, ok := m.nll.(objective.ByUnit)
	if !ok {
		return p, nil
	}
	bind.TermsOf(b).Turns.Lock()
	defer bind.TermsOf(b).Turns.Unlock()
	weights := make([]float64, max(0, units.Units()))
	for i := range weights {
		weights[i] = units.Weight(i)
		if !(weights[i] > 0 && weights[i] < math.Inf(1)) {
			return nil, fmt.Errorf("%s: the weight is %v, want a finite number above 0", own.Where(i), weights[i])
		}
	}
	rows, err := FromTerms(b.Space.Domains, weights, nil)
	if err != nil {
		return nil, fmt.Errorf("the objective has %d units: %w", units.Units(), err)
	}
	p.Likelihood, p.Data = ownUnits{own, weights, rows.Likelihood.(bound)}, rows.Data
	p.Data.fingerprint = nil // the table says nothing of the units' values
	return p, nil
}

// An own is the likelihood of a user's objective.
type own struct {
	nll objective.Objective
	*model.Bound
}

// Tidy has nothing to do: only a family knows that a parameter is an angle.
func (own) Tidy([]float64) {}

func (o own) Where(unit int) string { return fmt.Sprint("unit ", unit) }

func (o own) Objective(ctx context.Context, _ int) (objective.Objective, error) {
	g := guarded{ctx, o.nll, o.Bound, bind.TermsOf(o.Bound).Turns, new(counts)}
	if units, ok := o.nll.(objective.ByUnit); ok {
		return guardedUnits{g, units}, nil
	}
	return g, nil
}

// An ownUnits is an own that is a sum over units, each of which has a row in table.
type ownUnits struct {
	own
	weights []float64
	table   bound
}

func (o ownUnits) Resampling(ctx context.Context) (func(*rand.Rand) objective.Objective, error) {
	nll, _ := o.Objective(ctx, 1)
	return resampling(nll, o.table.Rows)
}

func (o ownUnits) ScoreVariation(ctx context.Context, _ int, theta []float64, basis *mat.Dense) (*objective.Variation, error) {
	nll, _ := o.Objective(ctx, 1)
	var failure error
	rows, err := FromTerms(o.Space.Domains, o.weights, func(x []float64) []float64 {
		terms := make([]float64, len(o.weights))
		failure = cmp.Or(failure, nll.(objective.ByUnit).Terms(terms, x))
		floats.Scale(-1, terms)
		return terms
	})
	if err != nil {
		return nil, err
	}
	v, err := rows.ScoreVariation(ctx, 1, theta, basis)
	if err = cmp.Or(failure, err); err != nil {
		return nil, err
	}
	v.Calls = nll.(objective.Counted).Calls()
	return v, nil
}

// FromTerms returns the problem whose rows have the given frequency weights, and the
// log-densities that logs returns, or nil at an impossible point. It keeps every result
// of logs, so it is for the few points of a limit or a score, and not for a search.
func FromTerms(domains []constraint.Domain, weights []float64, logs func(theta []float64) []float64) (*Problem, error) {
	known := map[string][]float64{}
	m := &model.Func{Columns: []string{"place"}, LogProb: func(theta []float64) func([]float64) float64 {
		key := fmt.Sprint(theta)
		if known[key] == nil {
			known[key] = logs(theta)
		}
		values := known[key]
		if values == nil {
			return func([]float64) float64 { return math.NaN() }
		}
		return func(row []float64) float64 { return values[int(row[0])] }
	}}
	for i, d := range domains {
		m.Params = append(m.Params, model.Param{Name: fmt.Sprint("p", i), Domain: d})
	}
	places := make([]float64, len(weights))
	for i, w := range weights {
		places[i] = float64(i)
		if w != 1 {
			m.Weight = "weight"
		}
	}
	return inMemory(m, model.Table(model.Numbers("place", places), model.Numbers("weight", weights)), 1)
}
