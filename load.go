package mle

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/groups"
	"github.com/mle/mle/internal/infer"
	"github.com/mle/mle/internal/panics"
	"github.com/mle/mle/internal/problem"
	"github.com/mle/mle/internal/saved"
	"github.com/mle/mle/model"
	"github.com/mle/mle/search"
)

// ErrGroups is the error of [Load] for a file that [LoadGroups] reads.
var ErrGroups = saved.ErrGroups

// ErrNotSaved is wrapped by the error of [Load] and [LoadGroups] for JSON of another kind.
var ErrNotSaved = saved.ErrNotSaved

// ErrNoModel is wrapped by the error for using a saved fit without its model, which has Go
// functions. Pass that model to [Load].
var ErrNoModel = bind.ErrNoModel

// Load reads a fit that was written as JSON, by json.Marshal or by the command.
// M is the model that was fitted; it may be nil unless that has Go functions.
//
// The result does all that the first did, except that [Compare] cannot check its rows.
func Load(r io.Reader, m model.Model) (*Result, error) {
	f, err := saved.ReadFit(r)
	if err != nil {
		return nil, err
	}
	return restore(f, m)
}

// LoadGroups is [Load] for what [FitBy] returned.
func LoadGroups(r io.Reader, m model.Model) (*Groups, error) {
	record, err := saved.ReadGroups(r)
	if err != nil {
		return nil, err
	}
	if m, err = compiled(m); err != nil {
		return nil, err
	}
	return restoreGroups(record, m, restore)
}

// UnmarshalJSON is [Load] with no model, so that a Result may be a part of other JSON.
//
// The fit of a model with Go functions then has its numbers, and can be printed, saved again
// and given as Settings.From. What needs the model itself fails with [ErrNoModel].
func (r *Result) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		return nil
	}
	f, err := saved.ReadFit(bytes.NewReader(text))
	if err != nil {
		return err
	}
	fit, err := restoreAny(f, nil)
	if err == nil {
		*r = *fit
	}
	return err
}

// UnmarshalJSON is [Result.UnmarshalJSON] for what [FitBy] returned.
func (gs *Groups) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		return nil
	}
	record, err := saved.ReadGroups(bytes.NewReader(text))
	if err != nil {
		return err
	}
	all, err := restoreGroups(record, nil, restoreAny)
	if err == nil {
		*gs = *all
	}
	return err
}

// restoreAny is [restore], with a stand-in for a model that is Go code.
func restoreAny(f *saved.Fit, m model.Model) (*Result, error) {
	standIn := f.StandIn()
	if standIn == nil {
		return restore(f, m)
	}
	r, err := restore(f, standIn)
	if err == nil {
		r.absent = f.Model
	}
	return r, err
}

func restoreGroups(record *saved.Groups, m model.Model, restore func(*saved.Fit, model.Model) (*Result, error)) (*Groups, error) {
	gs := &Groups{By: record.By, Omitted: Omitted(record.Omitted)}
	models := map[string]model.Model{"": m} // by their text, so that each is compiled once
	for _, g := range record.Groups {
		if g.Fit == nil {
			gs.Groups = append(gs.Groups, Group{Key: g.Key, Err: errors.New(g.Message)})
			continue
		}
		text := ""
		if m == nil && g.Fit.Model != nil {
			text = fmt.Sprintf("%q%q", g.Fit.Model.Source, g.Fit.Model.Aliases)
		}
		fit, err := restore(g.Fit, models[text])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", groups.Describe(gs.By, g.Key), err)
		}
		models[text] = fit.Model()
		gs.Groups = append(gs.Groups, Group{g.Key, fit, fit.Err()})
	}
	return gs, nil
}

// restore is the reverse of [Result.record].
func restore(f *saved.Fit, m model.Model) (_ *Result, err error) {
	defer panics.Catch[*model.PanicError](&err)
	restored, err := f.Restore(problem.Declared(m))
	if err != nil {
		return nil, err
	}
	fitted, found := restored.Model, restored.Found
	p := &problem.Problem{Names: fitted.Names, Space: fitted.Space, Model: cmp.Or(m, fitted.Model), Fitted: fitted}
	p.Data.EffectiveClusters = f.EffectiveClusters
	r := &Result{
		Status: found.Status, Message: f.Message,
		N: f.N.Float(), Rows: f.Rows, Skipped: f.Skipped, Omitted: Omitted(f.Omitted), Durations: f.Durations,
		Weighted: f.Weights == saved.Frequency, SamplingWeighted: f.Weights == saved.Sampling,
		Clusters: f.Clusters, Groups: f.Groups, Series: f.Series, Censored: f.Censored, OpenEnded: f.OpenEnded,
		LogLik: f.LogLik.Float(), Penalized: f.Penalized, Raised: f.Raised, PassedHigher: f.PassedHigher,
		Integration: f.Integration.Restore(), Random: f.Random,
		Free: f.Free, AIC: f.AIC.Float(), BIC: f.BIC.Float(), NoCriteria: f.NoCriteria,
		Names: slices.Clone(fitted.Names), Estimates: slices.Clone(found.X), AtBound: slices.Clone(found.AtBound),
		StdErrs: slices.Clone(found.StdErrs), Sandwich: f.CovarianceMethod == saved.Sandwich,
		Interval: f.Interval, Level: f.Level, Sides: f.Sides, Bootstrap: (*Bootstrap)(f.Bootstrap),
		Distance: f.Distance.Float(), Starts: f.Starts, Agreed: f.Agreed,
		Solver: f.Solver, Iterations: f.Iterations, Evaluations: search.Evaluations{Search: f.Evaluations},
		problem: p, fitted: fitted, outcomes: fitted.Outcomes, loaded: true, found: restored.Observed,
		plan: &search.Settings{Names: fitted.Names, Fixed: map[int]float64{}, Seed: f.Seed},
	}
	for i, p := range f.Parameters {
		e := restoreReport(p.Quantity)
		r.Lower, r.Upper, r.Ends = append(r.Lower, e.Lower), append(r.Upper, e.Upper), append(r.Ends, e.Ends)
		r.Fixed = append(r.Fixed, p.Fixed)
		if p.Fixed {
			r.plan.Fixed[i] = e.Estimate
		}
	}
	r.spread = infer.Detached(p, r.plan, found, restored.Observed)
	for _, q := range f.Reports {
		r.Reports = append(r.Reports, restoreReport(q))
	}
	for _, c := range f.Constraints {
		r.Active = append(r.Active, ActiveConstraint{c.Name, c.Multiplier.Float()})
	}
	for _, other := range f.Others {
		r.Others = append(r.Others, Maximum{other.LogLik.Float(), other.Estimates.Floats(), other.Reports.Floats(), other.Twin})
	}
	return r, nil
}

func restoreReport(q saved.Quantity) Report {
	return Report{q.Name, q.Estimate.Float(), q.StdErr.Float(), q.Lower.Float(), q.Upper.Float(), Ends{q.Interval, q.Kinds[0], q.Kinds[1], q.Gap, q.Domain}}
}
