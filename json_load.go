package mle

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/inference"
	"github.com/mle/mle/internal/infer"
	"github.com/mle/mle/internal/panics"
	"github.com/mle/mle/model"
	"github.com/mle/mle/search"
	"gonum.org/v1/gonum/mat"
)

// A header says what a saved file holds. The version rises only when a program
// that reads the older one would misread the file; new keys may come at any time.
type header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

const (
	fitFormat     = "mle-fit"
	groupsFormat  = "mle-groups"
	formatVersion = 1
)

// ErrGroups is the error of [Load] for a file that [LoadGroups] reads.
var ErrGroups = errors.New("it holds the fits of groups, not one fit")

// ErrNotSaved is wrapped by the error of [Load] and [LoadGroups] for JSON of another kind.
var ErrNotSaved = errors.New("not a saved fit")

func (h header) check(format string) error {
	switch {
	case h.Format != fitFormat && h.Format != groupsFormat:
		return fmt.Errorf(`%w: it lacks "format": %q`, ErrNotSaved, format)
	case h.Version > formatVersion:
		return fmt.Errorf("its format is version %d, and this release of mle reads up to version %d; use a newer release", h.Version, formatVersion)
	case h.Version < 1:
		return damaged("it has no version")
	case h.Format == format:
		return nil
	case h.Format == groupsFormat:
		return ErrGroups
	}
	return errors.New("it holds one fit, not those of groups")
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("the saved fit is damaged: %w", fmt.Errorf(format, args...))
}

// decode reads a record. The header comes first, since a newer version may give the
// other keys other types.
func decode(r io.Reader, format string, record any) error {
	text, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	var h header
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, &h)); ok {
		return fmt.Errorf("not a saved fit, or one that is damaged: bad JSON at byte %d: %w", syntax.Offset, syntax)
	}
	if err := h.check(format); err != nil {
		return err
	}
	err = json.Unmarshal(text, record)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		// The path also names embedded structs, which are no keys of the file.
		path := strings.NewReplacer("estimateRecord.", "", "Omitted.", "").Replace(wrong.Field)
		return damaged("%s cannot hold this %s", path, wrong.Value)
	}
	return err
}

// Load reads a fit that was written as JSON, by json.Marshal or by the command.
// M is the model that was fitted; it may be nil unless that has Go functions.
//
// The result does all that the first did, except that [Compare] cannot check its rows.
func Load(r io.Reader, m model.Model) (*Result, error) {
	var record fitRecord
	if err := decode(r, fitFormat, &record); err != nil {
		return nil, err
	}
	return record.result(m)
}

func (c *fitRecord) result(m model.Model) (_ *Result, err error) {
	defer panics.Catch[*model.PanicError](&err)
	if err := c.header.check(fitFormat); err != nil {
		return nil, err
	}
	if c.Model == nil {
		return nil, damaged("it has no model")
	}
	if m == nil {
		if m, err = c.Model.Parse(); err != nil {
			return nil, err
		}
	}
	fitted, err := c.Model.Restore(m)
	if err != nil {
		return nil, fmt.Errorf("the model does not suit the saved fit: %w", err)
	}
	status, known := named(c.Status, NotConverged, Converged, NoMaximum, NotIdentified)
	switch err := (infer.Confidence{Level: c.Level, Sides: c.Sides}).Check(); {
	case err != nil:
		return nil, damaged("%w", err)
	case !known:
		return nil, damaged("the status is %q", c.Status)
	case status == Converged && c.LogLik == nil:
		return nil, damaged("it has no log-likelihood")
	}
	r := &Result{
		Status: status, Message: c.Message, N: value(c.N), Rows: c.Rows, Skipped: c.Skipped, Omitted: c.Omitted,
		Durations: c.Durations,
		Weighted:  c.Weights == "frequency", SamplingWeighted: c.Weights == "sampling", Clusters: c.Clusters, Censored: c.Censored, OpenEnded: c.OpenEnded,
		LogLik: value(c.LogLik), Penalized: c.Penalized, Raised: c.Raised, PassedHigher: c.PassedHigher,
		Free: c.Free, AIC: value(c.AIC), BIC: value(c.BIC), NoCriteria: c.NoCriteria, Sandwich: c.CovarianceMethod == Sandwich,
		Interval: c.Interval, Level: c.Level, Sides: c.Sides, Bootstrap: c.Bootstrap,
		Distance: value(c.Distance), Starts: c.Starts, Agreed: c.Agreed, Solver: c.Solver, Iterations: c.Iterations,
		Evaluations: search.Evaluations{Search: c.Evaluations},
		fitted:      fitted, outcomes: fitted.Outcomes, loaded: true,
		plan: &search.Settings{Names: fitted.Names, Fixed: map[int]float64{}, Seed: c.Seed},
	}
	if err := r.restoreEstimates(c); err != nil {
		return nil, err
	}
	for _, other := range c.Others {
		r.Others = append(r.Others, Maximum{value(other.LogLik), values(other.Estimates)})
	}
	if err := r.restoreTop(c); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *Result) restoreEstimates(c *fitRecord) error {
	b := r.fitted.Bound
	for _, p := range c.Parameters {
		r.Names = append(r.Names, p.Name)
	}
	if !slices.Equal(r.Names, b.Names) {
		return fmt.Errorf("the saved fit has the parameters (%s), but its model has (%s)", strings.Join(r.Names, ", "), strings.Join(b.Names, ", "))
	}
	for i, p := range c.Parameters {
		d := b.Space.Domains[i]
		e, err := p.report(d)
		if err != nil {
			return err
		}
		if r.Status == Converged && !(finite(e.Estimate) && d.Contains(e.Estimate)) {
			return damaged("%s is %v, want a number in %v", p.Name, e.Estimate, d)
		}
		r.Estimates, r.StdErrs, r.Lower, r.Upper = append(r.Estimates, e.Estimate), append(r.StdErrs, e.StdErr), append(r.Lower, e.Lower), append(r.Upper, e.Upper)
		r.Ends, r.AtBound, r.Fixed = append(r.Ends, e.Ends), append(r.AtBound, p.AtBound), append(r.Fixed, p.Fixed)
		if p.Fixed {
			r.plan.Fixed[i] = e.Estimate
		}
	}
	for _, saved := range c.Reports {
		domain := constraint.Real
		if i := slices.IndexFunc(b.Reports, func(q model.Report) bool { return q.Name == saved.Name }); i >= 0 {
			domain = b.Reports[i].Domain
		}
		e, err := saved.report(domain)
		if err != nil {
			return err
		}
		r.Reports = append(r.Reports, e)
	}
	return nil
}

// report is the reverse of [Report.record].
func (e estimateRecord) report(d constraint.Domain) (Report, error) {
	var ends [2]search.End
	for i, x := range []*float64{e.Lower, e.Upper} {
		name, end := []string{e.LowerKind, e.UpperKind}[i], &ends[i]
		kind, known := named(name, search.Reached, search.OnBound, search.Unreached, search.Lost)
		switch _, closed := []func() (float64, bool){d.Lower, d.Upper}[i](); {
		case !known && name != "":
			return Report{}, damaged("an end of the interval of %s is of the kind %q", e.Name, name)
		case e.Interval == inference.None:
			kind = search.Lost
		case !known && closed: // the end that was not asked for is that of the range
			kind = search.OnBound
		case !known:
			kind = search.Unreached
		}
		if end.Kind, end.Value = kind, value(x); x == nil && kind != search.Lost {
			end.Value = math.Inf(2*i - 1)
		}
	}
	return Report{e.Name, value(e.Estimate), value(e.StdErr), ends[0].Value, ends[1].Value, Ends{e.Interval, ends[0].Kind, ends[1].Kind, d}}, nil
}

// restoreTop rebuilds the maximum as package inference takes it.
func (r *Result) restoreTop(c *fitRecord) error {
	found := &search.Result{
		Status: r.Status, Message: r.Message, X: slices.Clone(r.Estimates), F: -r.LogLik, Free: r.Free,
		StdErrs: slices.Clone(r.StdErrs), AtBound: slices.Clone(r.AtBound),
	}
	for _, p := range c.Parameters {
		found.Rough = append(found.Rough, p.Rough)
	}
	n := len(r.fitted.Space.Constraints)
	found.Active, found.Multipliers = make([]bool, n), make([]float64, n)
	for _, active := range c.Constraints {
		if active.Index < 0 || active.Index >= n {
			return damaged("the model has no constraint %q", active.Name)
		}
		found.Active[active.Index], found.Multipliers[active.Index] = true, value(active.Multiplier)
		r.Active = append(r.Active, ActiveConstraint{active.Name, value(active.Multiplier)})
	}
	root, err := matrix(c.Root, len(r.Names))
	if err != nil {
		return err
	}
	if root == nil && slices.ContainsFunc(r.StdErrs, func(se float64) bool { return se > 0 }) {
		return damaged("it has standard errors, but no covariance_root")
	}
	found.Root, r.found = root, found
	r.spread = &infer.Top{Bound: r.fitted.Bound, Found: found, Clusters: c.EffectiveClusters}
	if !r.Sandwich {
		return nil
	}
	// Profiles and replicates take their steps from the observed information.
	r.found = new(*found)
	r.found.StdErrs = slices.Clone(r.StdErrs)
	if r.found.Root, err = matrix(c.ObservedRoot, len(r.Names)); err != nil {
		return err
	}
	for i, p := range c.Parameters {
		if r.found.Root != nil && !p.Fixed && !p.AtBound && !p.Rough {
			r.found.StdErrs[i] = mat.Norm(r.found.Root.RowView(i), 2)
		} else if r.found.Root == nil && r.StdErrs[i] > 0 {
			return damaged("it has a sandwich, but no observed_root")
		}
	}
	return nil
}

// matrix is the reverse of [rowsOf], for a matrix that must have n rows.
func matrix(rows [][]*float64, n int) (*mat.Dense, error) {
	if len(rows) == 0 {
		return nil, nil
	}
	k := len(rows[0])
	if len(rows) != n || k == 0 || slices.ContainsFunc(rows, func(row []*float64) bool { return len(row) != k }) {
		return nil, damaged("a root of the covariance must have %d rows of one length", n)
	}
	return mat.NewDense(n, k, values(slices.Concat(rows...))), nil
}

// named returns the choice that is written as name.
func named[T fmt.Stringer](name string, choices ...T) (T, bool) {
	i := slices.IndexFunc(choices, func(c T) bool { return c.String() == name })
	return choices[max(0, i)], i >= 0
}

// value is the reverse of [number].
func value(x *float64) float64 { return *cmp.Or(x, new(math.NaN())) }

func values(xs []*float64) (all []float64) {
	for _, x := range xs {
		all = append(all, value(x))
	}
	return all
}

// LoadGroups is [Load] for what [FitBy] returned.
func LoadGroups(r io.Reader, m model.Model) (*Groups, error) {
	var record groupsRecord
	if err := decode(r, groupsFormat, &record); err != nil {
		return nil, err
	}
	if len(record.By) == 0 || len(record.Groups) == 0 {
		return nil, damaged("it has no groups")
	}
	m, err := compiled(m)
	if err != nil {
		return nil, err
	}
	gs, seen := &Groups{By: record.By, Omitted: record.Omitted}, map[string]bool{}
	models := map[string]model.Model{} // so that each text is compiled once
	for i, saved := range record.Groups {
		if len(saved.Key) != len(gs.By) || seen[gs.describe(saved.Key)] {
			return nil, damaged("the key of group %d is incomplete or repeated", i+1)
		}
		name, g := gs.describe(saved.Key), Group{Key: saved.Key, Err: errors.New(saved.Message)}
		if seen[name] = true; saved.Fit != nil {
			var text string
			if saved.Fit.Model != nil && m == nil {
				text = fmt.Sprintf("%q%q", saved.Fit.Model.Source, saved.Fit.Model.Aliases)
			} else {
				models[text] = m
			}
			if g.Fit, err = saved.Fit.result(models[text]); err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			models[text], g.Err = g.Fit.Model(), g.Fit.Err()
		}
		gs.Groups = append(gs.Groups, g)
	}
	return gs, nil
}
