// Package candidates chooses the laws that a ranking fits: those of one kind that suit
// the data.
package candidates

import (
	"context"
	"fmt"
	"slices"

	"github.com/mle/mle/internal/panics"
	"github.com/mle/mle/internal/parallel"
	"github.com/mle/mle/internal/problem"
	"github.com/mle/mle/model"
)

// Kind says whether values are counts or measurements.
type Kind int

// The kinds.
const (
	AnyKind Kind = iota
	Counts
	Continuous
)

// String returns "any", "counts" or "continuous".
func (k Kind) String() string {
	switch k {
	case Counts:
		return "counts"
	case Continuous:
		return "continuous"
	}
	return "any"
}

// A Request says what to rank. Its fields are those of mle.RankSettings.
type Request struct {
	Observed   model.Observed
	Candidates []Candidate
	Kind       Kind
	Threads    int
}

// A Choice holds the candidates that suit the data, of which there is at least one.
type Choice struct {
	Kind    Kind
	Guess   string // as in mle.Ranking
	Chosen  []*Candidate
	LeftOut []LeftOut
}

// A LeftOut is a candidate that is not to be fitted.
type LeftOut struct{ Name, Reason string }

// A Candidate is a law. [Request.Choose] joins it to the data.
type Candidate struct {
	Name    string
	Law     model.Law
	Problem *problem.Problem

	family   *model.Family // nil for any other law
	trials   bool          // it takes the number of trials
	formula  *model.Formula
	unsuited error // why it could not be bound
}

// Uses lists the columns that a ranking reads, as a model's method does.
func (q *Request) Uses() []model.Use {
	uses := []model.Use{}
	for _, c := range q.given() {
		if c, err := q.compile(c); err == nil {
			uses = append(uses, slices.DeleteFunc(slices.Clone(c.formula.Uses()), func(u model.Use) bool { return slices.Contains(uses, u) })...)
		}
	}
	return uses
}

// given returns the candidates, or else families that read what the catalogue does.
func (q *Request) given() []Candidate {
	switch {
	case len(q.Candidates) > 0:
		return q.Candidates
	case q.Observed.Trials != "":
		return []Candidate{{Law: model.Binomial()}}
	}
	return []Candidate{{Law: model.Normal()}}
}

// Choose picks the laws to fit.
func (q *Request) Choose(ctx context.Context, data *model.Data) (*Choice, error) {
	if q.Observed.Law != nil {
		return nil, fmt.Errorf("%w: the laws to rank belong in Candidates, not in Observed", problem.ErrSettings)
	}
	q.Observed = q.Observed.For(data)
	all, err := q.bindAll(ctx, q.given(), data)
	if err != nil {
		return nil, err
	}
	// An error that they all share is the data's.
	first := slices.IndexFunc(all, (*Candidate).suits)
	if first < 0 {
		return nil, all[0].unsuited
	}
	seen := all[first].Response().Seen()

	choice := &Choice{Kind: q.Kind}
	if len(q.Candidates) > 0 || q.Observed.Trials != "" {
		if choice.Kind, err = q.sharedKind(all, all[first]); err != nil {
			return nil, err
		}
	} else if choice.Kind == AnyKind {
		choice.Kind, choice.Guess = guessKind(all[first].Response(), seen)
	}
	if len(q.Candidates) == 0 {
		if all, err = q.bindAll(ctx, q.catalogue(choice), data); err != nil {
			return nil, err
		}
	}

	for _, c := range all {
		if c.suits() {
			choice.Chosen = append(choice.Chosen, c)
		} else {
			choice.LeftOut = append(choice.LeftOut, LeftOut{c.Name, c.reason(seen)})
		}
	}
	if len(choice.Chosen) == 0 {
		return nil, all[len(all)-1].unsuited
	}
	return choice, nil
}

// catalogue returns the families of the chosen kind, and notes those that lack trials.
func (q *Request) catalogue(choice *Choice) (candidates []Candidate) {
	for _, f := range model.Families() {
		switch {
		case kindOf(f.Discrete()) != choice.Kind || f.Circular() || f.MassAtZero():
		case f.HasTrials() && q.Observed.Trials == "":
			choice.LeftOut = append(choice.LeftOut, LeftOut{f.Name(), "the number of trials is not given"})
		default:
			candidates = append(candidates, Candidate{Law: f})
		}
	}
	return candidates
}

func (q *Request) bindAll(ctx context.Context, candidates []Candidate, data *model.Data) ([]*Candidate, error) {
	return parallel.Map(ctx, len(candidates), q.Threads, func(i int) (c *Candidate, err error) {
		defer panics.Catch[*model.PanicError](&err)
		c, err = q.compile(candidates[i])
		if err != nil {
			return nil, err
		}
		c.Problem, c.unsuited = problem.New(ctx, c.formula, data, q.Threads)
		if problem.DatabaseFailed(c.unsuited) {
			return nil, c.unsuited
		}
		return c, ctx.Err()
	})
}

func (q *Request) compile(candidate Candidate) (_ *Candidate, err error) {
	c := &candidate
	c.family, _ = c.Law.(*model.Family)
	if c.Name == "" && c.family != nil {
		c.Name = c.family.Name()
	}
	if c.Name == "" {
		return nil, fmt.Errorf("%w: a candidate that is not a family of the catalogue needs a name", problem.ErrSettings)
	}
	o := q.Observed
	o.Law, o.Trials = c.Law, ""
	// Only compiling tells whether a mixture or a truncated law takes trials.
	c.formula, err = o.Compile()
	if err != nil && q.Observed.Trials != "" {
		o.Trials, c.trials = q.Observed.Trials, true
		c.formula, err = o.Compile()
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", problem.ErrSettings, err)
	}
	return c, nil
}

// sharedKind returns the kind of the first that suits the data, or an error if
// the others cannot be ranked with it.
func (q *Request) sharedKind(all []*Candidate, first *Candidate) (Kind, error) {
	kind := first.kind()
	if q.Kind != AnyKind && q.Kind != kind {
		return 0, fmt.Errorf("%w: the kind is %v, but that of %s is %v", problem.ErrSettings, q.Kind, first.Name, kind)
	}
	if q.Observed.Trials != "" && !slices.ContainsFunc(all, func(c *Candidate) bool { return c.trials }) {
		return 0, fmt.Errorf("%w: none of the distributions takes a number of trials", problem.ErrSettings)
	}
	for i, c := range all {
		switch {
		case slices.ContainsFunc(all[:i], func(other *Candidate) bool { return other.Name == c.Name }):
			return 0, fmt.Errorf("%w: %s is given twice", problem.ErrSettings, c.Name)
		case c.kind() != kind && c.kind() != AnyKind:
			return 0, fmt.Errorf("%w: %s and %s cannot be ranked together: one is for counts, and the other continuous", problem.ErrSettings, first.Name, c.Name)
		case c.suits() && (c.Response().Name() != first.Response().Name() || c.Problem.Data.N != first.Problem.Data.N):
			return 0, fmt.Errorf("%w: %s and %s are not laws of the same column with the same weights", problem.ErrSettings, first.Name, c.Name)
		}
	}
	return kind, nil
}

func (c *Candidate) suits() bool { return c.unsuited == nil }

// Circular reports whether the law is one of angles.
func (c *Candidate) Circular() bool { return c.family != nil && c.family.Circular() }

// Response returns the values, with the law.
func (c *Candidate) Response() problem.Response { return c.Problem.Responses()[0] }

func (c *Candidate) kind() Kind {
	switch {
	case c.family != nil:
		return kindOf(c.family.Discrete())
	case c.suits():
		return kindOf(c.Response().Discrete())
	}
	return AnyKind
}

// reason says why c does not suit the data, in words that families share.
func (c *Candidate) reason(seen []model.Observation) string {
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
