package mle

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/mle/mle/inference"
	"github.com/mle/mle/internal/infer"
	"github.com/mle/mle/model"
)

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
