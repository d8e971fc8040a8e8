package mle

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mle/mle/inference"
	"github.com/mle/mle/internal/infer"
	"github.com/mle/mle/internal/panics"
	"github.com/mle/mle/model"
	"github.com/mle/mle/search"
)

// Intervals returns a new result with the intervals that the settings ask for,
// for every parameter and report. Nil settings give profile-likelihood intervals
// at 95 %, or Wald's where those are shown to be as good, or with a sandwich.
//
// The fit must be a verified maximum, and data what it was fitted to; Wald
// intervals do not read them. If a profile leads to a higher maximum, the result
// is the fit there, and its Raised is above 0.
func (r *Result) Intervals(ctx context.Context, data *model.Data, settings *IntervalSettings) (_ *Result, err error) {
	if err := r.Err(); err != nil {
		return nil, err
	}
	s, err := settings.complete(r)
	if err != nil {
		return nil, err
	}
	defer panics.Catch[*model.PanicError](&err)
	if s.Method == inference.Wald || s.Method == inference.None || s.Method == inference.Auto && r.Sandwich {
		next := r.clone()
		next.setWald(s)
		return next, nil
	}
	top, err := r.top(ctx, data, s.Threads)
	if err != nil {
		return nil, err
	}
	if top, err = r.surveyed(ctx, top); err != nil {
		return nil, err
	}
	if s.Method == inference.Bootstrap {
		return r.bootstrap(ctx, top, s)
	}
	return r.profile(ctx, top, s)
}

// begin clears the intervals, and returns the quantities that are to get one.
func (r *Result) begin(s *IntervalSettings) (qs []infer.Quantity, places []int) {
	r.Interval, r.Level, r.Sides = s.Method, s.Level, s.Sides
	r.Bootstrap, r.PassedHigher = nil, false
	return r.setEstimates(slices.Concat(r.fitted.Reports, s.Reports))
}

// setWald sets Wald intervals, unless the settings want none.
func (r *Result) setWald(s *IntervalSettings) {
	qs, places := r.begin(s)
	if s.Method == inference.None {
		return
	}
	for i, q := range qs {
		r.setInterval(places[i], q, r.spread.Wald(q, s.confidence()))
	}
}

// mostClimbs limits how often profiles may lead to a higher maximum.
const mostClimbs = 10

func (r *Result) profile(ctx context.Context, top *infer.Top, s *IntervalSettings) (*Result, error) {
	next := r.clone()
	for climbs := 0; ; climbs++ {
		qs, places := next.begin(s)
		all, higher, err := top.Intervals(ctx, qs, s.confidence(), s.Method, s.Progress)
		if err != nil {
			return nil, err
		}
		for i, in := range all {
			next.setInterval(places[i], qs[i], in)
		}
		next.PassedHigher = len(higher) > 0
		if !next.PassedHigher || climbs == mostClimbs {
			return next, nil
		}
		// With the top among the starts, the search's own rule keeps a spike or a
		// degenerate edge from displacing it.
		climbed, err := top.Climb(ctx, append([][]float64{top.Found().X}, higher...)...)
		if err != nil {
			return nil, err
		}
		if found := climbed.Found(); found.Status != Converged || found.F > top.Found().F-leastRise {
			return next, nil
		}
		top = climbed
		if next, err = newResult(ctx, top, r.plan, r.Sandwich); err != nil {
			return nil, err
		}
		next.Raised = r.Raised + next.LogLik - r.LogLik
		next.Message += fmt.Sprintf(" A profile led to it from a maximum that is lower by %.3g.", next.Raised)
	}
}

// leastRise in log-likelihood tells another maximum from the same one found again.
const leastRise = 1e-4

// A Bootstrap says what replicates gave a result's intervals.
type Bootstrap struct {
	Parametric bool `json:"parametric"`
	Replicates int  `json:"replicates"`
	// Failed counts those without a verified maximum, by status.
	Failed inference.Failures `json:"failed"`
	Seed   uint64             `json:"seed"`
}

func (r *Result) bootstrap(ctx context.Context, top *infer.Top, s *IntervalSettings) (_ *Result, err error) {
	draw := top.Simulation(s.Censoring)
	if !s.Parametric {
		top.Problem().Data.UnitsAsClusters()
		if draw, err = top.Resampling(ctx); err != nil {
			return nil, err
		}
	} else if top.Problem().Data.Censored > 0 && s.Censoring == nil {
		return nil, errors.New("a parametric bootstrap of censored or binned rows needs the rule that censors them; a bootstrap by rows does not")
	}
	next := r.clone()
	qs, places := next.begin(s)
	all, failed, err := top.Bootstrap(ctx, qs, s.confidence(), infer.Replicates{Count: s.Replicates, Seed: s.Seed, Progress: s.Progress}, draw)
	if err != nil {
		return nil, err
	}
	next.Bootstrap = &Bootstrap{s.Parametric, s.Replicates, failed, s.Seed}
	for i, in := range all {
		// The bootstrap is not valid on a bound or an edge, where a profile may be.
		onBound := places[i] < len(r.Names) && r.AtBound[places[i]]
		if (onBound || in.Ends[0].Kind == search.Lost || in.Ends[1].Kind == search.Lost) && r.design() == "" {
			profiled, higher, err := top.Intervals(ctx, qs[i:i+1], s.confidence(), inference.Profile, nil)
			if err != nil {
				return nil, err
			}
			in, next.PassedHigher = profiled[0], next.PassedHigher || len(higher) > 0
		}
		next.setInterval(places[i], qs[i], in)
	}
	return next, nil
}

// Profiles returns the profile likelihood of each named parameter or report, to a
// little past the ends of its interval. The fit must be a verified maximum, and data
// what it was fitted to. Of the settings, which may be nil, only Level, Sides,
// Reports and Threads matter.
func (r *Result) Profiles(ctx context.Context, data *model.Data, names []string, settings *IntervalSettings) (_ []inference.Curve, err error) {
	s, err := settings.complete(r)
	if err != nil {
		return nil, err
	}
	defer panics.Catch[*model.PanicError](&err)
	top, err := r.top(ctx, data, s.Threads)
	if err != nil {
		return nil, err
	}
	reports, known := slices.Concat(r.fitted.Reports, s.Reports), slices.Clone(r.Names)
	for _, report := range reports {
		known = append(known, report.Name)
	}
	qs, places := r.clone().setEstimates(reports)
	var chosen []int
	for _, name := range names {
		i := slices.Index(known, name)
		if i < 0 || i < len(r.Fixed) && r.Fixed[i] {
			return nil, fmt.Errorf("%w: %s is neither a free parameter nor a report", ErrSettings, name)
		}
		if !slices.Contains(places, i) { // a report that has no finite estimate
			qs, places = append(qs, r.quantities(reports)[i]), append(places, i)
		}
		chosen = append(chosen, slices.Index(places, i))
	}
	if top, err = r.surveyed(ctx, top); err != nil {
		return nil, err
	}
	return top.Curves(ctx, qs, chosen, s.confidence())
}

// surveyed returns the top with the points that come near it, which a saved fit does not keep.
func (r *Result) surveyed(ctx context.Context, top *infer.Top) (*infer.Top, error) {
	if !r.loaded {
		return top, nil
	}
	return top.Survey(ctx)
}
