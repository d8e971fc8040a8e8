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

// IntervalSettings control [Result.Intervals]. Nil, or the zero value, is right
// for most fits.
type IntervalSettings struct {
	// Method is inference.Auto if empty.
	Method inference.Method
	// Level is 0.95 if 0, and Sides is inference.Both if empty.
	Level float64
	Sides inference.Sides
	// Reports are reported after the model's own. Their functions get a copy of the
	// parameters, and are called one at a time.
	Reports []model.Report

	// Replicates is the size of a bootstrap, or 1999 if 0.
	Replicates int
	// Parametric makes a bootstrap draw from the fitted model, not from the rows.
	// With censored or binned rows it needs Censoring, the rule that made them so.
	Parametric bool
	Censoring  model.Censoring
	// Seed sets a bootstrap's draws.
	Seed uint64

	// Threads limits the goroutines, or is 0 for one on each processor. It does
	// not change the result by one bit.
	Threads int
	// Progress, if set, hears of each end or replicate that is done, from one
	// goroutine at a time.
	Progress func(done, total int)
}

const defaultIntervalReplicates = 1999

func (s *IntervalSettings) confidence() infer.Confidence {
	return infer.Confidence{Level: cmp.Or(s.Level, defaultConfidence.Level), Sides: cmp.Or(s.Sides, defaultConfidence.Sides)}
}

// Check returns an error, which wraps [ErrSettings], if the settings suit no fit.
func (s *IntervalSettings) Check() error {
	c := s.confidence()
	if err := c.Check(); err != nil {
		return fmt.Errorf("%w: %w", ErrSettings, err)
	}
	switch s.Method {
	case "", inference.Auto, inference.Profile, inference.Wald, inference.None:
		if s.Parametric {
			return fmt.Errorf("%w: a parametric bootstrap needs the interval method bootstrap", ErrSettings)
		}
	case inference.Bootstrap:
		n, least := cmp.Or(s.Replicates, defaultIntervalReplicates), max(19, math.Round(1/c.Tail())-1)
		if float64(n) < least || n > infer.MostReplicates {
			return fmt.Errorf("%w: the number of replicates is %d, want at least %.0f at this level, and at most %d", ErrSettings, n, least, infer.MostReplicates)
		}
	default:
		return fmt.Errorf("%w: the interval method is %q, want auto, profile, wald, bootstrap or none", ErrSettings, s.Method)
	}
	return checkThreads(s.Threads)
}

// complete checks the settings against a fit, and returns a copy with the defaults
// filled in.
func (s *IntervalSettings) complete(r *Result) (*IntervalSettings, error) {
	full := *cmp.Or(s, new(IntervalSettings))
	if err := full.Check(); err != nil {
		return nil, err
	}
	c := full.confidence()
	full.Level, full.Sides = c.Level, c.Sides
	full.Method, full.Replicates = cmp.Or(full.Method, inference.Auto), cmp.Or(full.Replicates, defaultIntervalReplicates)
	switch design := r.design(); {
	case design != "" && full.Method == inference.Profile:
		return nil, fmt.Errorf("%w: with %s, a drop in log-likelihood is not chi-square, so there is no profile interval; use wald or bootstrap", ErrSettings, design)
	case design != "" && full.Parametric:
		return nil, fmt.Errorf("%w: a parametric bootstrap cannot simulate %s; use the bootstrap that resamples, which allows for them", ErrSettings, design)
	}

	names := slices.Clone(r.Names)
	for _, report := range r.fitted.Reports {
		names = append(names, report.Name)
	}
	full.Reports = inTurn(full.Reports)
	for i, report := range full.Reports {
		report, err := r.fitted.Resolve(report)
		switch {
		case err != nil:
			return nil, fmt.Errorf("%w: %w", ErrSettings, err)
		case report.Name == "" || report.Func == nil:
			return nil, fmt.Errorf("%w: report number %d needs a name and a function", ErrSettings, i+1)
		case slices.Contains(names, report.Name):
			return nil, fmt.Errorf("%w: the name of the report %s is taken", ErrSettings, report.Name)
		case report.Domain.Check() != nil:
			return nil, fmt.Errorf("%w: report %s: %w", ErrSettings, report.Name, report.Domain.Check())
		}
		names, full.Reports[i] = append(names, report.Name), r.fitted.Guarded(report)
	}
	return &full, nil
}

// shared returns settings whose reports take turns even between concurrent fits.
func (s *IntervalSettings) shared() *IntervalSettings {
	if s == nil {
		return nil
	}
	own := *s
	own.Reports = inTurn(s.Reports)
	return &own
}

// inTurn returns copies of the reports whose functions run one at a time.
func inTurn(reports []model.Report) []model.Report {
	var mu sync.Mutex
	reports = slices.Clone(reports)
	for i, r := range reports {
		if r.Func != nil {
			reports[i].Func = func(theta []float64) float64 {
				mu.Lock()
				defer mu.Unlock()
				return r.Func(theta)
			}
		}
		if r.Grad != nil {
			reports[i].Grad = func(dst, theta []float64) {
				mu.Lock()
				defer mu.Unlock()
				r.Grad(dst, theta)
			}
		}
	}
	return reports
}
