package mle

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/mle/mle/internal/panics"
	"github.com/mle/mle/internal/parallel"
	"github.com/mle/mle/internal/problem"
	"github.com/mle/mle/model"
)

// A boundCandidate is a candidate joined to the data.
type boundCandidate struct {
	Candidate
	family   *model.Family // nil for any other law
	trials   bool          // it takes the number of trials
	formula  *model.Formula
	problem  *problem.Problem
	unsuited error // why it could not be bound
}

// Uses lists the columns that a ranking reads, as a model's method does.
func (s *RankSettings) Uses() []model.Use {
	uses := []model.Use{}
	for _, c := range s.given() {
		if c, err := s.compile(c); err == nil {
			uses = append(uses, slices.DeleteFunc(slices.Clone(c.formula.Uses()), func(u model.Use) bool { return slices.Contains(uses, u) })...)
		}
	}
	return uses
}

// given returns the candidates, or else families that read what the catalogue does.
func (s *RankSettings) given() []Candidate {
	switch {
	case len(s.Candidates) > 0:
		return s.Candidates
	case s.Observed.Trials != "":
		return []Candidate{{Law: model.Binomial()}}
	}
	return []Candidate{{Law: model.Normal()}}
}

// choose picks the laws to fit, of which there is at least one, and begins the
// ranking with its kind and with those left out.
func (s *RankSettings) choose(ctx context.Context, data *model.Data) (*Ranking, []*boundCandidate, error) {
	if s.Observed.Law != nil {
		return nil, nil, fmt.Errorf("%w: the laws to rank belong in Candidates, not in Observed", ErrSettings)
	}
	if err := checkThreads(s.Threads); err != nil {
		return nil, nil, err
	}
	all, err := s.bindAll(ctx, s.given(), data)
	if err != nil {
		return nil, nil, err
	}
	// An error that they all share is the data's.
	first := slices.IndexFunc(all, (*boundCandidate).suits)
	if first < 0 {
		return nil, nil, all[0].unsuited
	}
	seen := all[first].response().Seen()

	r := &Ranking{Kind: s.Kind, Omitted: omitted(data.Source)}
	if len(s.Candidates) > 0 || s.Observed.Trials != "" {
		if r.Kind, err = s.sharedKind(all, all[first]); err != nil {
			return nil, nil, err
		}
	} else if r.Kind == AnyKind {
		r.Kind = kindOf(areCounts(seen))
	}
	if len(s.Candidates) == 0 {
		if all, err = s.bindAll(ctx, s.catalogue(r), data); err != nil {
			return nil, nil, err
		}
	}

	var chosen []*boundCandidate
	for _, c := range all {
		if c.suits() {
			chosen = append(chosen, c)
		} else {
			r.LeftOut = append(r.LeftOut, LeftOut{c.Name, c.reason(seen)})
		}
	}
	if len(chosen) == 0 {
		return nil, nil, all[len(all)-1].unsuited
	}
	return r, chosen, nil
}

// catalogue returns the families of the ranking's kind, and notes those that lack trials.
func (s *RankSettings) catalogue(r *Ranking) (candidates []Candidate) {
	for _, f := range model.Families() {
		switch {
		case kindOf(f.Discrete()) != r.Kind || f.Circular():
		case f.HasTrials() && s.Observed.Trials == "":
			r.LeftOut = append(r.LeftOut, LeftOut{f.Name(), "the number of trials is not given"})
		default:
			candidates = append(candidates, Candidate{Law: f})
		}
	}
	return candidates
}

func (s *RankSettings) bindAll(ctx context.Context, candidates []Candidate, data *model.Data) ([]*boundCandidate, error) {
	return parallel.Map(ctx, len(candidates), s.Threads, func(i int) (c *boundCandidate, err error) {
		defer panics.Catch[*model.PanicError](&err)
		c, err = s.compile(candidates[i])
		if err == nil {
			c.problem, c.unsuited = problem.New(c.formula, data, s.Threads)
		}
		return c, err
	})
}

func (s *RankSettings) compile(candidate Candidate) (_ *boundCandidate, err error) {
	c := &boundCandidate{Candidate: candidate}
	c.family, _ = c.Law.(*model.Family)
	if c.Name == "" && c.family != nil {
		c.Name = c.family.Name()
	}
	if c.Name == "" {
		return nil, fmt.Errorf("%w: a candidate that is not a family of the catalogue needs a name", ErrSettings)
	}
	o := s.Observed
	o.Law, o.Trials = c.Law, ""
	// Only compiling tells whether a mixture or a truncated law takes trials.
	c.formula, err = o.Compile()
	if err != nil && s.Observed.Trials != "" {
		o.Trials, c.trials = s.Observed.Trials, true
		c.formula, err = o.Compile()
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrSettings, err)
	}
	return c, nil
}

// sharedKind returns the kind of the first that suits the data, or an error if
// the others cannot be ranked with it.
func (s *RankSettings) sharedKind(all []*boundCandidate, first *boundCandidate) (Kind, error) {
	kind := first.kind()
	if s.Kind != AnyKind && s.Kind != kind {
		return 0, fmt.Errorf("%w: the kind is %v, but that of %s is %v", ErrSettings, s.Kind, first.Name, kind)
	}
	if s.Observed.Trials != "" && !slices.ContainsFunc(all, func(c *boundCandidate) bool { return c.trials }) {
		return 0, fmt.Errorf("%w: none of the distributions takes a number of trials", ErrSettings)
	}
	for i, c := range all {
		switch {
		case slices.ContainsFunc(all[:i], func(other *boundCandidate) bool { return other.Name == c.Name }):
			return 0, fmt.Errorf("%w: %s is given twice", ErrSettings, c.Name)
		case c.kind() != kind && c.kind() != AnyKind:
			return 0, fmt.Errorf("%w: %s and %s cannot be ranked together: one is for counts, and the other continuous", ErrSettings, first.Name, c.Name)
		case c.suits() && (c.response().Name() != first.response().Name() || c.problem.Data.N != first.problem.Data.N):
			return 0, fmt.Errorf("%w: %s and %s are not laws of the same column with the same weights", ErrSettings, first.Name, c.Name)
		}
	}
	return kind, nil
}

func (c *boundCandidate) suits() bool { return c.unsuited == nil }

func (c *boundCandidate) response() problem.Response { return c.problem.Responses()[0] }

func (c *boundCandidate) kind() Kind {
	switch {
	case c.family != nil:
		return kindOf(c.family.Discrete())
	case c.suits():
		return kindOf(c.response().Discrete())
	}
	return AnyKind
}

// reason says why c does not suit the data, in words that families share.
func (c *boundCandidate) reason(seen []model.Observation) string {
	if c.family != nil && slices.ContainsFunc(seen, func(x model.Observation) bool { return x.Exact() && !c.family.Holds(x.High) }) {
		return "not every value is " + c.family.Support()
	}
	return c.unsuited.Error()
}

func kindOf(discrete bool) Kind {
	if discrete {
		return Counts
	}
	return Continuous
}

// areCounts guesses the kind. Whole edges of bins are no sign of counts.
func areCounts(seen []model.Observation) bool {
	return slices.ContainsFunc(seen, model.Observation.Exact) && !slices.ContainsFunc(seen, func(x model.Observation) bool {
		return x.High < 0 || x.Low != math.Floor(x.Low) || x.High != math.Floor(x.High)
	})
}
