package problem

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/model"
	"github.com/mle/mle/objective"
	"gonum.org/v1/gonum/mat"
)

// A Part is one model of a joint fit, with its data.
type Part struct {
	Model model.Model
	Data  *model.Data
}

// Joint returns the model whose parts share the parameters that have the same name.
func Joint(parts []Part) model.Model { return &jointModel{slices.Clone(parts)} }

type jointModel struct{ parts []Part }

func (*jointModel) Uses() []model.Use { return []model.Use{} }

// Bind returns the parameters and their space. Only a problem can evaluate the likelihood.
func (m *jointModel) Bind(data *model.Data) (*model.Bound, error) {
	_, b, err := m.pose(data, 0)
	return b, err
}

func (m *jointModel) pose(data *model.Data, threads int) (*Problem, *model.Bound, error) {
	if _, saved := frame.SavedLevels(data); data != nil && !saved {
		return nil, nil, errors.New("a joint model holds its own data, so the data must be nil")
	}
	if len(m.parts) == 0 {
		return nil, nil, errors.New("the joint model has no parts")
	}
	var j joint
	var shared bind.Shared
	for i, part := range m.parts {
		if part.Model == nil {
			return nil, nil, inPart(i, errors.New("there is no model"))
		}
		p, err := inMemory(part.Model, part.Data, threads)
		if err != nil {
			return nil, nil, inPart(i, err)
		}
		places, err := shared.Add(p.Fitted.Bound, p.Hints.Start)
		if err != nil {
			return nil, nil, inPart(i, err)
		}
		j.parts, j.places = append(j.parts, p), append(j.places, places)
	}
	summary, err := j.summary()
	if err != nil {
		return nil, nil, err
	}
	b, err := shared.Bind(summary.Rows, j.logLik)
	if err != nil {
		return nil, nil, err
	}
	j.whole = b
	p := j.problem(summary)
	p.Model, p.Fitted = m, bind.NewFitted(b, m)
	return p, b, nil
}

func inPart(i int, err error) error { return fmt.Errorf("part %d: %w", i+1, err) }

// A joint is the likelihood of independent tables.
type joint struct {
	parts  []*Problem
	places [][]int      // of each part's parameters among all
	whole  *model.Bound // which declares them all
}

func (j joint) part(i int, nll objective.Objective) partObjective {
	return partObjective{Objective: nll, Places: j.places[i]}
}

func (j joint) problem(summary Summary) *Problem {
	b := j.whole
	p := &Problem{Likelihood: j, Names: b.Names, Space: b.Space, Data: summary, Hints: Hints{Start: b.Start}}
	p.Data.fingerprint = new(fingerprint)
	variants := 0
	for _, part := range j.parts {
		p.Penalized, p.Serial, p.UserGradient = p.Penalized || part.Penalized, p.Serial || part.Serial, p.UserGradient || part.UserGradient
		p.Confined, p.Remembers = p.Confined || part.Confined, p.Remembers || part.Remembers
		p.CountsOnce, variants = p.CountsOnce || part.CountsOnce, max(variants, len(part.Hints.Starts))
		p.Hints.Quantiles = append(p.Hints.Quantiles, part.Hints.Quantiles...)
		p.Data.fingerprint.parts = append(p.Data.fingerprint.parts, part.WithoutData())
	}
	for v := range variants { // an earlier part has the first say
		start := slices.Clone(b.Start)
		for i, part := range j.parts {
			for k, place := range j.places[i] {
				if own := part.Hints.Starts; len(own) > 0 && math.IsNaN(start[place]) && b.Space.Domains[place].Contains(own[min(v, len(own)-1)][k]) {
					start[place] = own[min(v, len(own)-1)][k]
				}
			}
		}
		p.Hints.Starts = append(p.Hints.Starts, start)
	}
	return p
}

// summary adds up those of the parts. The part with the fewest clusters says how much they tell.
func (j joint) summary() (all Summary, err error) {
	for _, p := range j.parts {
		d := p.Data
		all.N, all.Censored, all.Rows = all.N+d.N, all.Censored+d.Censored, all.Rows+d.Rows
		all.Skipped, all.OpenEnded, all.Clusters = all.Skipped+d.Skipped, all.OpenEnded+d.OpenEnded, all.Clusters+d.Clusters
		all.Weighted, all.Sampling = all.Weighted || d.Weighted, all.Sampling || d.Sampling
		all.Random = append(all.Random, d.Random...)
		if d.Clusters > 0 {
			all.EffectiveClusters = min(cmp.Or(all.EffectiveClusters, d.EffectiveClusters), d.EffectiveClusters)
		}
	}
	if slices.ContainsFunc(j.parts, func(p *Problem) bool { return p.Data.Rows == 0 }) {
		all.N, all.Rows = 0, 0 // they cannot be counted
	}
	if all.Weighted && all.Sampling {
		return all, frame.ErrTwoWeights
	}
	return all, nil
}

func (j joint) logLik(theta []float64) float64 {
	var jet objective.Jet
	nll, err := j.Objective(context.Background(), 1)
	if err == nil {
		err = nll.Eval(&jet, theta, nil, objective.Value)
	}
	if err != nil {
		panic(err) // a function's only way to fail
	}
	return -jet.F
}

// sum returns the joint objective of what each part gives.
func (j joint) sum(of func(i int, p *Problem) (objective.Objective, error)) (objective.Objective, error) {
	var parts []partObjective
	for i, p := range j.parts {
		nll, err := of(i, p)
		if err != nil {
			return nil, inPart(i, err)
		}
		if nll != nil {
			parts = append(parts, j.part(i, nll))
		}
	}
	return sumOf(parts...), nil
}

func (j joint) Objective(ctx context.Context, threads int) (objective.Objective, error) {
	return j.sum(func(_ int, p *Problem) (objective.Objective, error) { return p.Objective(ctx, threads) })
}

func (j joint) Where(unit int) string {
	i := 0
	for ; i < len(j.parts)-1 && unit >= j.parts[i].Data.Rows; i++ {
		unit -= j.parts[i].Data.Rows
	}
	return fmt.Sprintf("part %d: %s", i+1, j.parts[i].Where(unit))
}

// Tidy takes a part's word for the parameters that are its alone.
func (j joint) Tidy(theta []float64) {
	for i, p := range j.parts {
		own, others := j.part(i, nil).Own(theta), slices.Concat(slices.Delete(slices.Clone(j.places), i, i+1)...)
		p.Tidy(own)
		for k, place := range j.places[i] {
			if !slices.Contains(others, place) {
				theta[place] = own[k]
			}
		}
	}
}

func (j joint) IntegrationAt(theta []float64) (all *bind.Integration) {
	for i, p := range j.parts {
		all = bind.JoinIntegrations(all, p.IntegrationAt(j.part(i, nil).Own(theta)))
	}
	return all
}

func (j joint) ScoreVariation(ctx context.Context, threads int, theta []float64, basis *mat.Dense) (*objective.Variation, error) {
	_, k := basis.Dims()
	all := &objective.Variation{Products: mat.NewSymDense(k, nil)}
	for i, p := range j.parts {
		own, columns := j.part(i, nil).Along(basis)
		if columns == nil {
			continue
		}
		v, err := p.ScoreVariation(ctx, threads, j.part(i, nil).Own(theta), own)
		if err != nil {
			return nil, inPart(i, err)
		}
		for a, row := range columns {
			for b, column := range columns[:a+1] {
				all.Products.SetSym(row, column, all.Products.At(row, column)+v.Products.At(a, b))
			}
		}
		all.Unclustered, all.Units = all.Unclustered+v.Unclustered, all.Units+v.Units
		all.Calls = objective.Calls{Values: all.Calls.Values + v.Calls.Values, Gradients: all.Calls.Gradients + v.Calls.Gradients}
	}
	return all, nil
}

// Resampling draws within each table, which keeps its size.
func (j joint) Resampling(ctx context.Context) (func(*rand.Rand) objective.Objective, error) {
	draws := make([]func(*rand.Rand) objective.Objective, len(j.parts))
	for i, p := range j.parts {
		var err error
		if draws[i], err = p.Resampling(ctx); err != nil {
			return nil, inPart(i, err)
		}
	}
	return func(rng *rand.Rand) objective.Objective {
		nll, _ := j.sum(func(i int, _ *Problem) (objective.Objective, error) { return draws[i](rng), nil })
		return nll
	}, nil
}

func (j joint) OnceAlone(ctx context.Context) (objective.Objective, error) {
	return j.sum(func(_ int, p *Problem) (objective.Objective, error) {
		if r, ok := p.Likelihood.(Remeasurer); ok {
			return r.OnceAlone(ctx)
		}
		return nil, nil
	})
}

func (j joint) ResampleAt(ctx context.Context, theta []float64, rng *rand.Rand) (objective.Objective, error) {
	return j.sum(func(i int, p *Problem) (objective.Objective, error) {
		if r, ok := p.Likelihood.(Remeasurer); ok {
			return r.ResampleAt(ctx, j.part(i, nil).Own(theta), rng)
		}
		draw, err := p.Resampling(ctx)
		if err != nil {
			return nil, err
		}
		return draw(rng), nil
	})
}

// Simulate draws each table. A rule of censoring counts the outcomes of one part after another.
func (j joint) Simulate(ctx context.Context, theta []float64, rng *rand.Rand, rule model.Censoring) (*Problem, error) {
	drawn, before := joint{places: j.places, whole: j.whole}, 0
	for i, p := range j.parts {
		own, first := rule, before
		if rule != nil {
			own = func(outcome, row int, x float64) (low, high float64) { return rule(first+outcome, row, x) }
		}
		part, err := p.Simulate(ctx, j.part(i, nil).Own(theta), rng, own)
		if err != nil {
			return nil, inPart(i, err)
		}
		drawn.parts, before = append(drawn.parts, part), before+len(p.Fitted.Outcomes)
	}
	summary, err := drawn.summary()
	return drawn.problem(summary), err
}

// partsMismatch is [Mismatch] where either problem is joint.
func partsMismatch(a, b []*Problem) string {
	if len(a) != len(b) {
		return "they are not of the same number of tables"
	}
	for i := range a {
		if reason := Mismatch(a[i], b[i]); reason != "" {
			return fmt.Sprintf("in part %d, %s", i+1, reason)
		}
	}
	return ""
}
