package problem

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"math/rand/v2"

	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/remote"
	"github.com/mle/mle/model"
	"github.com/mle/mle/objective"
	"gonum.org/v1/gonum/mat"
)

// onTable joins a model to rows that stay in a database: to the distinct ones with their counts if
// those are few, or else to the database's sums, or else to all rows if they can be fetched.
func onTable(ctx context.Context, m model.Model, t *remote.Table, threads int) (*Problem, error) {
	p, err := unfetched(ctx, m, t, threads)
	if _, refused := errors.AsType[*remote.Refusal](err); refused {
		return fetched(ctx, m, t, threads, err)
	} else if err != nil {
		return nil, err
	}
	p.Data.fingerprint.byName(p, t)
	return p, nil
}

var errFetched = &remote.Refusal{Reason: errors.New("its rows are in memory")}

func unfetched(ctx context.Context, m model.Model, t *remote.Table, threads int) (*Problem, error) {
	if _, joint := m.(*jointModel); joint {
		return nil, &remote.Refusal{Reason: errors.New("it is a joint fit")}
	}
	if t.Fetched() != nil {
		return nil, errFetched
	}
	// Such a model may fault a sample for what the whole table does not have.
	if bind.TiesRows(m) {
		return nil, &remote.Refusal{Reason: bind.ErrTied}
	}
	if _, err := t.Sample(ctx); err != nil {
		return nil, err
	}
	if distinct := t.Distinct(); distinct != nil {
		p, err := inMemory(m, distinct, threads)
		if err != nil {
			return nil, err
		}
		if b, ok := p.Likelihood.(bound); ok && bind.Mergeable(b.Bound) {
			p.Data.countAll(b.Bound)
			return p, nil
		}
	}
	pushed, err := t.Push(ctx, m)
	if err != nil {
		return nil, err
	}
	p := describe(m, pushed.Sample)
	p.Likelihood = summed{pushed}
	d := &p.Data
	d.N, d.Rows, d.Skipped, d.Censored, d.OpenEnded = pushed.Observations(), pushed.Rows, pushed.Skipped, pushed.Censored, pushed.OpenEnded
	d.Weighted, d.Clusters, d.EffectiveClusters = frame.HasFrequencies(pushed.Sample.Rows), pushed.Clusters, pushed.EffectiveClusters
	return p, nil
}

// countAll restates the summary of distinct rows for all that they stand for.
func (s *Summary) countAll(b *model.Bound) {
	s.Rows, s.Weighted = 0, frame.HasFrequencies(b.Rows)
	for row := range b.Rows.Len {
		s.Rows += int(frame.Count(b.Rows, row))
	}
	s.Skipped = s.Source.Rows - s.Rows
}

func fetched(ctx context.Context, m model.Model, t *remote.Table, threads int, need error) (*Problem, error) {
	data, err := t.Fetch(ctx, need)
	if err != nil {
		return nil, err
	}
	p, err := inMemory(m, data, threads)
	if err == nil && p.Data.fingerprint != nil {
		p.Data.fingerprint.byName(p, t)
	}
	return p, err
}

// byName makes a fingerprint stand for a database's rows, of which fits may hold different samples.
// A column is then known by its name and the rows that it is in.
func (f *fingerprint) byName(p *Problem, t *remote.Table) {
	hash := func(name string) uint64 { return maphash.String(nameSeed, t.Identity()+name) }
	for i, name := range f.names {
		f.columns[i] = hash(name)
	}
	f.weights, f.responses = 0, 0
	responses := map[string]bool{} // several lines may share one
	for _, o := range p.Fitted.Outcomes {
		responses[o.Name()] = true
	}
	for name := range responses {
		f.responses += hash(name)
	}
}

var nameSeed = maphash.MakeSeed()

// Fetched returns the same problem on fetched rows, if cause says that a database could not sum
// it. Otherwise it returns cause.
func (p *Problem) Fetched(ctx context.Context, threads int, cause error) (*Problem, error) {
	s, ok := p.Likelihood.(summed)
	if refusal, refused := errors.AsType[*remote.Refusal](cause); ok && refused {
		return fetched(ctx, p.Model, s.Table, threads, refusal)
	}
	return nil, cause
}

// DatabaseFailed reports whether an error lies with a database, and not with the model or the rows.
func DatabaseFailed(err error) bool {
	return errors.Is(err, remote.ErrDatabase) || errors.Is(err, remote.ErrChanged)
}

// Sampled reports whether the problem's responses are only a sample of its rows.
func (p *Problem) Sampled() bool {
	_, ok := p.Likelihood.(summed)
	return ok
}

// A summed is a likelihood that a database sums.
type summed struct{ *remote.Model }

func (s summed) Objective(ctx context.Context, threads int) (objective.Objective, error) {
	return s.Model.Objective(ctx, threads)
}

func (s summed) Where(unit int) string { return s.Sample.Rows.Where(unit) }
func (s summed) Tidy(theta []float64)  { bind.Tidy(s.Sample, theta) }
func (s summed) Responses() []Response { return bound{s.Sample}.Responses() }

func (s summed) ScoreVariation(ctx context.Context, _ int, theta []float64, basis *mat.Dense) (*objective.Variation, error) {
	v, err := s.Model.ScoreVariation(ctx, theta, basis)
	if err != nil {
		return nil, err
	}
	return v, bound{s.Sample}.addOnceVariation(ctx, v, theta, basis)
}

func (s summed) Resampling(context.Context) (func(*rand.Rand) objective.Objective, error) {
	return nil, fmt.Errorf("a bootstrap: %w", frame.ErrRemote)
}

func (s summed) Simulate(context.Context, []float64, *rand.Rand, model.Censoring) (*Problem, error) {
	return nil, fmt.Errorf("a simulation: %w", frame.ErrRemote)
}
