package saved

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/inference"
	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/infer"
	"github.com/mle/mle/model"
	"github.com/mle/mle/search"
	"gonum.org/v1/gonum/mat"
)

// Restored is what a saved fit needs beside its record to be a result again.
type Restored struct {
	Model *bind.Fitted
	// Found is the maximum with the covariance in use. Observed is the same with the
	// observed information, from which profiles and replicates take their steps.
	Found, Observed *search.Result
}

// Restore checks a record that was read, and completes its quantities. M is the model
// that was fitted, or nil for the one in the record.
func (f *Fit) Restore(m model.Model) (r Restored, err error) {
	if err := f.Header.check(FitHeader); err != nil {
		return r, err
	}
	if f.Model == nil {
		return r, damaged("it has no model")
	}
	if m == nil {
		if m, err = f.Model.Parse(); err != nil {
			return r, err
		}
	}
	if r.Model, err = f.Model.Restore(m); err != nil {
		return r, fmt.Errorf("the model does not suit the saved fit: %w", err)
	}
	if err := (infer.Confidence{Level: f.Level, Sides: f.Sides}).Check(); err != nil {
		return r, damaged("%w", err)
	}
	status, known := named(f.Status, search.NotConverged, search.Converged, search.NoMaximum, search.NotIdentified)
	switch {
	case !known:
		return r, damaged("the status is %q", f.Status)
	case f.Converged() && f.LogLik == nil:
		return r, damaged("it has no log-likelihood")
	}
	if err := f.completeQuantities(r.Model); err != nil {
		return r, err
	}
	if r.Found, err = f.maximum(status, len(r.Model.Space.Constraints)); err != nil {
		return r, err
	}
	r.Observed, err = f.observed(r.Found)
	return r, err
}

// StandIn returns a model for [Fit.Restore] that has the fit's names and nothing more, if
// its own is Go code. Otherwise it returns nil.
func (f *Fit) StandIn() model.Model {
	// No model has so many constraints, so a damaged index cannot exhaust the memory.
	const mostConstraints = 1 << 20
	if f.Model == nil || f.Model.Source != "" {
		return nil
	}
	a := new(bind.Absent)
	for _, p := range f.Parameters {
		a.Names = append(a.Names, p.Name)
	}
	for _, c := range f.Constraints {
		if 0 <= c.Index && c.Index < mostConstraints {
			a.Constraints = append(a.Constraints, make([]string, max(0, c.Index+1-len(a.Constraints)))...)
			a.Constraints[c.Index] = c.Name
		}
	}
	return a
}

// completeQuantities checks the parameters and reports against the model.
func (f *Fit) completeQuantities(m *bind.Fitted) error {
	var names []string
	for _, p := range f.Parameters {
		names = append(names, p.Name)
	}
	if !slices.Equal(names, m.Names) {
		return fmt.Errorf("the saved fit has the parameters (%s), but its model has (%s)", strings.Join(names, ", "), strings.Join(m.Names, ", "))
	}
	for i, d := range m.Space.Domains {
		p := &f.Parameters[i]
		if err := p.complete(d); err != nil {
			return err
		}
		if p.Estimate != nil {
			p.Estimate = Of(m.OntoRange(i, p.Estimate.Float()))
		}
		if f.Converged() && (p.Estimate == nil || !d.Contains(p.Estimate.Float())) {
			return damaged("%s is %v, want a number in %v", p.Name, p.Estimate.Float(), d)
		}
	}
	for i, q := range f.Reports {
		domain := constraint.Real
		if j := slices.IndexFunc(m.Reports, func(r model.Report) bool { return r.Name == q.Name }); j >= 0 {
			domain = m.Reports[j].Domain
		}
		if err := f.Reports[i].complete(domain); err != nil {
			return err
		}
	}
	return nil
}

// complete sets what a file leaves out: the domain, the kinds, and infinite ends.
func (q *Quantity) complete(d constraint.Domain) error {
	q.Domain = d
	_, closedBelow := d.Lower()
	_, closedAbove := d.Upper()
	closed := [2]bool{closedBelow, closedAbove}
	for i, name := range []string{q.LowerKind, q.UpperKind} {
		kind, known := named(name, search.Reached, search.OnBound, search.Unreached, search.Lost)
		switch {
		case !known && name != "":
			return damaged("an end of the interval of %s is of the kind %q", q.Name, name)
		case q.Interval == inference.None:
			kind = search.Lost
		case !known && closed[i]: // the end that was not asked for is that of the range
			kind = search.OnBound
		case !known:
			kind = search.Unreached
		}
		q.Kinds[i] = kind
	}
	if q.Lower == nil && q.Kinds[0] != search.Lost {
		q.Lower = Of(math.Inf(-1))
	}
	if q.Upper == nil && q.Kinds[1] != search.Lost {
		q.Upper = Of(math.Inf(1))
	}
	return nil
}

// maximum rebuilds the search's result, for a model with so many constraints.
func (f *Fit) maximum(status search.Status, constraints int) (_ *search.Result, err error) {
	found := &search.Result{
		Status: status, Message: f.Message, F: -f.LogLik.Float(), Free: f.Free,
		Active: make([]bool, constraints), Multipliers: make([]float64, constraints),
	}
	for _, p := range f.Parameters {
		found.X = append(found.X, p.Estimate.Float())
		found.StdErrs = append(found.StdErrs, p.StdErr.Float())
		found.AtBound = append(found.AtBound, p.AtBound)
		found.Rough = append(found.Rough, p.Rough)
	}
	for _, c := range f.Constraints {
		if c.Index < 0 || c.Index >= constraints {
			return nil, damaged("the model has no constraint %q", c.Name)
		}
		found.Active[c.Index], found.Multipliers[c.Index] = true, c.Multiplier.Float()
		if c.Multiplier == nil && f.Converged() { // of a simplex, across which the search saw no slope
			found.Multipliers[c.Index] = 0
		}
	}
	found.Levels = f.Levels.restore()
	if f.Levels != nil && len(f.Levels.Variances) != len(f.Parameters) {
		return nil, damaged("its levels must have %d variances", len(f.Parameters))
	}
	found.Root, err = f.root(f.Root, "it has standard errors, but no covariance_root")
	return found, err
}

// observed returns the maximum with the observed information in place of a sandwich.
func (f *Fit) observed(found *search.Result) (_ *search.Result, err error) {
	if f.CovarianceMethod != Sandwich {
		return found, nil
	}
	observed := *found
	if observed.Root, err = f.root(f.ObservedRoot, "it has a sandwich, but no observed_root"); err != nil {
		return nil, err
	}
	observed.StdErrs = slices.Clone(found.StdErrs)
	for i, p := range f.Parameters {
		if observed.Root != nil && !p.Fixed && !p.AtBound && !p.Rough {
			observed.StdErrs[i] = mat.Norm(observed.Root.RowView(i), 2)
		}
		if found.Levels != nil {
			observed.StdErrs[i] = math.Hypot(observed.StdErrs[i], math.Sqrt(found.Levels.Variances[i]))
		}
	}
	return &observed, nil
}

// root checks a root of the covariance. Only a fit with no standard error may lack one.
func (f *Fit) root(rows Matrix, ifMissing string) (*mat.Dense, error) {
	if len(rows) == 0 {
		if f.Levels == nil && slices.ContainsFunc(f.Parameters, func(p Parameter) bool { return p.StdErr.Float() > 0 }) {
			return nil, damaged("%s", ifMissing)
		}
		return nil, nil
	}
	n, k := len(f.Parameters), len(rows[0])
	if len(rows) != n || k == 0 || slices.ContainsFunc(rows, func(row Vector) bool { return len(row) != k }) {
		return nil, damaged("a root of the covariance must have %d rows of one length", n)
	}
	return mat.NewDense(n, k, slices.Concat(rows...).Floats()), nil
}

// named returns the choice that is written as name.
func named[T fmt.Stringer](name string, choices ...T) (T, bool) {
	i := slices.IndexFunc(choices, func(c T) bool { return c.String() == name })
	return choices[max(0, i)], i >= 0
}
