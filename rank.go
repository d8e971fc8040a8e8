package mle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/mle/mle/inference"
	"github.com/mle/mle/internal/candidates"
	"github.com/mle/mle/internal/distance"
	"github.com/mle/mle/internal/parallel"
	"github.com/mle/mle/internal/problem"
	"github.com/mle/mle/model"
)

// RankSettings control a ranking. Nil ranks the catalogue on the column x.
type RankSettings struct {
	// Observed names the column, and says how its values were seen. Its Law must
	// be nil. Its Trials go to the laws that take them.
	Observed model.Observed
	// Candidates are the laws to rank. By default they are the catalogue's families
	// of the right Kind but von Mises, whose density is on the circle.
	Candidates []Candidate
	Kind       Kind
	// Threads and Seed are as in [Settings].
	Threads int
	Seed    uint64
}

// Uses lists the columns that a ranking reads, as a model's method does.
func (s *RankSettings) Uses() []model.Use { return s.request().Uses() }

func (s *RankSettings) request() *candidates.Request {
	q := &candidates.Request{Observed: s.Observed, Kind: s.Kind, Threads: s.Threads}
	for _, c := range s.Candidates {
		q.Candidates = append(q.Candidates, candidates.Candidate{Name: c.Name, Law: c.Law})
	}
	return q
}

// A Candidate is a law to be ranked. A family of the catalogue needs no Name.
type Candidate struct {
	Name string
	Law  model.Law
}

// Kind says whether values are counts or measurements. A probability cannot be
// compared with a density, so one ranking never holds both.
type Kind = candidates.Kind

const (
	// AnyKind follows the candidates, if they are given. Otherwise the values are
	// Counts if they have trials. They are also Counts if they are all whole, not negative and not all
	// binned, unless they look like amounts: multiples of a coarser step, or mostly 100 or more, with
	// a variance far from their mean.
	AnyKind    = candidates.AnyKind
	Counts     = candidates.Counts
	Continuous = candidates.Continuous
)

// A Ranking is the fits of several distributions to the same values.
type Ranking struct {
	Omitted
	// Kind is Counts or Continuous.
	Kind Kind
	// Guess says why, if the values are whole numbers whose kind was not given.
	Guess string
	// N is the number of observations, of which Censored were censored or binned.
	N, Censored float64
	// OpenEnded is as in a [Result].
	OpenEnded int
	// Entries has the verified maxima in order of AIC, and then the failures.
	Entries []Entry
	// LeftOut has the candidates that do not suit the data.
	LeftOut []LeftOut
}

// An Entry is one candidate's place in a [Ranking].
type Entry struct {
	Name string
	// Fit and Err are what [Fit] returned. With an error, the numbers below are NaN.
	Fit *Result
	Err error
	// DeltaAIC is the fit's AIC less the best one.
	DeltaAIC float64
	// Distances are also NaN for angles, where they would depend on the origin, and for rows
	// that stay in a database.
	inference.Distances
}

// A LeftOut is a candidate that was not fitted.
type LeftOut struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// Rank fits every candidate that suits the data, and orders them by AIC. It runs
// on all cores, and gives the same bits on any number of them.
//
// If no fit is a verified maximum, the ranking comes with an error that wraps
// [ErrNotConverged]. With any other error, such as bad data or the end of ctx,
// the ranking is nil.
func Rank(ctx context.Context, data *model.Data, settings *RankSettings) (*Ranking, error) {
	if settings == nil {
		settings = new(RankSettings)
	}
	if err := checkThreads(settings.Threads); err != nil {
		return nil, err
	}
	choice, err := settings.request().Choose(ctx, data)
	if err != nil {
		return nil, err
	}
	chosen, first := choice.Chosen, choice.Chosen[0].Problem.Data
	ranking := &Ranking{Kind: choice.Kind, Guess: choice.Guess, Omitted: omitted(data.Source), N: first.N, Censored: first.Censored, OpenEnded: first.OpenEnded}
	for _, l := range choice.LeftOut {
		ranking.LeftOut = append(ranking.LeftOut, LeftOut(l))
	}
	sorted := sync.OnceValue(chosen[0].Response().Empirical)
	// Without a limit, the last slow fit may have every core.
	each := &Settings{Threads: min(settings.Threads, 1), Seed: settings.Seed}
	ranking.Entries, err = parallel.Map(ctx, len(chosen), settings.Threads, func(i int) (Entry, error) {
		return enter(ctx, chosen[i], each, sorted)
	})
	if err != nil {
		return nil, err
	}

	slices.SortStableFunc(ranking.Entries, func(a, b Entry) int { return cmp.Compare(a.aic(), b.aic()) })
	best := ranking.Entries[0]
	if best.Err != nil {
		return ranking, fmt.Errorf("%w: no distribution has a verified maximum", ErrNotConverged)
	}
	for i, e := range ranking.Entries {
		if e.Err == nil {
			ranking.Entries[i].DeltaAIC = e.aic() - best.aic()
		}
	}
	return ranking, nil
}

// aic puts failures last.
func (e Entry) aic() float64 {
	if e.Err != nil {
		return math.Inf(1)
	}
	return e.Fit.AIC
}

// enter fits a candidate and measures it. A failed fit is an entry, not an error.
func enter(ctx context.Context, c *candidates.Candidate, settings *Settings, sorted func() *distance.Empirical) (e Entry, err error) {
	e = Entry{Name: c.Name, DeltaAIC: math.NaN()}
	far := distance.None()
	e.Fit, e.Err = fitProblem(ctx, c.Problem, settings)
	switch response := c.Response(); {
	case problem.DatabaseFailed(e.Err):
		err = e.Err
	case e.Fit != nil && e.Fit.NoCriteria != "":
		err = errors.New("there is no AIC to rank by: " + e.Fit.NoCriteria)
	case e.Err != nil, c.Problem.Data.Censored > 0, c.Circular(), c.Problem.Sampled():
	case response.Shared():
		far, err = sorted().Measure(ctx, response.Outcome, e.Fit.Estimates)
	default:
		far, err = response.Distances(ctx, e.Fit.Estimates)
	}
	if err != nil {
		return e, fmt.Errorf("%s: %w", c.Name, err)
	}
	e.Distances = inference.Distances(far)
	return e, nil
}
