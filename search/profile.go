package search

import (
	"context"
	"errors"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/local"
	"github.com/mle/mle/internal/profile"
	"github.com/mle/mle/objective"
)

type (
	// A Quantity is the parameter with the index Param or, if Func is set, a smooth
	// function of all the parameters, whose Grad and Domain are optional.
	Quantity = profile.Quantity
	// A Path is one side of one branch of a quantity's profile.
	Path = profile.Path
	// An End has the Value at which a profile has dropped by a given amount, and its Kind.
	End = profile.End
	// EndKind says what ended a profile.
	EndKind = profile.EndKind
)

// The kinds of end.
const (
	// Reached means that the likelihood has dropped by the amount asked for.
	Reached = profile.Reached
	// OnBound means that a closed bound, a constraint or the edge of the support
	// came first.
	OnBound = profile.OnBound
	// Unreached means that the likelihood never drops so far. The value is the
	// open bound, infinity or the limit that the quantity tends to.
	Unreached = profile.Unreached
	// Lost means that the profile could not be followed. The value is NaN.
	Lost = profile.Lost
)

// A Profile follows the likelihood away from a maximum, with one quantity held
// and all else re-minimised. It is not safe for concurrent use.
//
// Path(q, upward) returns one side of a quantity's profile, whose End(z) is the
// nearest place at which the log-likelihood has dropped by z²/2. PathFrom does the same
// for a branch that starts at another point.
type Profile struct {
	*profile.Top
	run *run
}

// NewProfile returns the profile of obj about its minimum x, at which rough
// marks the parameters that are on a kink or an edge. Of the settings, which may
// be nil, only Fixed matters. Close releases it.
func NewProfile(ctx context.Context, obj objective.Objective, space *constraint.Space, settings *Settings, x []float64, rough []bool) (*Profile, error) {
	var own Settings
	if settings != nil {
		own.Fixed = settings.Fixed
	}
	r, err := newRun(ctx, obj, space, &own)
	if err != nil {
		return nil, err
	}
	p := &Profile{run: r}
	if top := local.NewPoint(r.problem(obj), x); top.Possible() {
		p.Top = profile.NewTop(top, rough)
	} else {
		r.stop(errors.New("the likelihood is not finite at the estimates"))
	}
	if err := context.Cause(r.ctx); err != nil {
		return nil, err
	}
	return p, nil
}

// Close releases the profile's context.
func (p *Profile) Close() { p.run.stop(nil) }

// Climb returns the point that one start leads to, or nil, and whether that is regular: on or
// beside no edge where the likelihood is infinite. The settings' starts and effort do not matter.
func Climb(ctx context.Context, obj objective.Objective, space *constraint.Space, settings Settings, start []float64) (_ *Result, regular bool, _ error) {
	settings.Starts, settings.Effort = [][]float64{start}, OneStart
	r, err := newRun(ctx, obj, space, &settings)
	if err != nil {
		return nil, false, err
	}
	defer r.stop(nil)
	s := r.searchInStages()
	if err := context.Cause(r.ctx); err != nil || s.winner == nil {
		return nil, false, err
	}
	s.verifier.FindSpike(s.winner.verdict)
	return s.result(), !s.winner.verdict.Degenerate(), context.Cause(r.ctx)
}
