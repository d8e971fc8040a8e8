package mle

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/mle/mle/inference"
	"github.com/mle/mle/internal/render"
	"github.com/mle/mle/internal/saved"
	"github.com/mle/mle/model"
)

// WriteCSV writes a table with a header. Numbers round-trip a float64, and NaN is an
// empty cell. Text that a spreadsheet would run as a formula gets a ' before it, which
// package dataset removes, and a column whose name is taken gets a _ after it.
func WriteCSV(w io.Writer, table *model.Data) error { return render.CSV(w, table.Columns) }

// String returns a summary for a person: the verdict first, then the estimates,
// then the evidence.
func (r *Result) String() string { return render.Fit(r.summary()) }

// Table returns a row for each parameter and report, with the columns name, estimate,
// std_err, lower, upper and interval, and the fit's status, n, loglik, aic and bic.
// The last, message, is empty for a verified maximum.
func (r *Result) Table() *model.Data { return render.FitTable(r.summary()) }

// MarshalJSON writes the result, for [Load], in the form that docs/json.md describes.
// The zero Result is null.
func (r Result) MarshalJSON() ([]byte, error) {
	if r.fitted == nil {
		return []byte("null"), nil
	}
	return saved.Marshal(r.record())
}

// A recorder is [Result.record] for JSON, and the cheaper [Result.summary] for text and
// tables. Both give nil for nil.
type recorder func(*Result) *saved.Fit

// record returns all that is saved of the result.
func (r *Result) record() *saved.Fit {
	if r == nil {
		return nil
	}
	f := r.summary()
	f.Model = r.absent
	if f.Model == nil {
		f.Model = new(r.fitted.Save())
	}
	if levels := r.spread.Found().Levels; levels != nil {
		f.SetLevels(levels)
	} else {
		f.Covariance, f.Correlation = saved.MatrixOf(r.Covariance()), saved.MatrixOf(r.Correlation())
	}
	f.Root = saved.MatrixOf(r.spread.Found().Root)
	if r.Sandwich {
		f.ObservedRoot = saved.MatrixOf(r.found.Root)
	}
	return f
}

// summary returns the record without its model and its matrices.
func (r *Result) summary() *saved.Fit {
	if r == nil {
		return nil
	}
	f := &saved.Fit{
		Header: saved.FitHeader, Verdict: verdict(r, nil),
		N: saved.Of(r.N), Rows: r.Rows, Skipped: r.Skipped, Omitted: saved.Omitted(r.Omitted), Durations: r.Durations,
		Clusters: r.Clusters, Groups: r.Groups, Series: r.Series, EffectiveClusters: r.problem.Data.EffectiveClusters, Censored: r.Censored, OpenEnded: r.OpenEnded,
		LogLik: saved.Of(r.LogLik), Penalized: r.Penalized, Raised: r.Raised, PassedHigher: r.PassedHigher,
		Integration: saved.IntegrationOf(r.Integration), Random: r.Random,
		Free: r.Free, AIC: saved.Of(r.AIC), BIC: saved.Of(r.BIC), NoCriteria: r.NoCriteria,
		Interval: r.Interval, Level: r.Level, Sides: r.Sides, Bootstrap: (*saved.Bootstrap)(r.Bootstrap),
		Reports: []saved.Quantity{}, Constraints: []saved.Constraint{}, CovarianceMethod: saved.Observed,
		Distance: saved.Of(r.Distance), Starts: r.Starts, Agreed: r.Agreed, Seed: r.plan.Seed,
		Solver: r.Solver, Iterations: r.Iterations, Evaluations: r.Evaluations.Total(),
	}
	if r.Weighted {
		f.Weights = saved.Frequency
	} else if r.SamplingWeighted {
		f.Weights = saved.Sampling
	}
	if r.Sandwich {
		f.CovarianceMethod = saved.Sandwich
	}
	for i := range r.Names {
		q := r.parameter(i).record(r.Sides)
		f.Parameters = append(f.Parameters, saved.Parameter{Quantity: q, AtBound: r.AtBound[i], Fixed: r.Fixed[i], Rough: r.isRough(i)})
	}
	for _, report := range r.Reports {
		f.Reports = append(f.Reports, report.record(r.Sides))
	}
	if r.showsZ {
		for i, t := range r.ZTests() {
			test := &saved.ZTest{Z: saved.Of(t.Z), P: saved.Of(t.P)}
			if i < len(f.Parameters) {
				f.Parameters[i].ZTest = test
			} else {
				f.Reports[i-len(f.Parameters)].ZTest = test
			}
		}
	}
	for i, active := range r.found.Active {
		if active {
			c := r.Active[len(f.Constraints)]
			f.Constraints = append(f.Constraints, saved.Constraint{Name: c.Name, Multiplier: saved.Of(c.Multiplier), Index: i})
		}
	}
	for _, other := range r.Others {
		f.Others = append(f.Others, saved.Maximum{
			LogLik: saved.Of(other.LogLik), Estimates: saved.VectorOf(other.Estimates), Reports: saved.VectorOf(other.Reports), Twin: other.Twin,
		})
	}
	return f
}

func (e Report) record(sides inference.Sides) saved.Quantity {
	q := saved.Quantity{
		Name: e.Name, Estimate: saved.Of(e.Estimate), StdErr: saved.Of(e.StdErr),
		Lower: saved.Of(e.Lower), Upper: saved.Of(e.Upper), Interval: e.Ends.Method, Gap: e.Ends.Gap, Domain: e.Ends.domain,
	}
	q.Kinds[0], q.Kinds[1] = e.Ends.Lower, e.Ends.Upper
	if e.Ends.Method != inference.None && sides != inference.Upper {
		q.LowerKind = e.Ends.Lower.String()
	}
	if e.Ends.Method != inference.None && sides != inference.Lower {
		q.UpperKind = e.Ends.Upper.String()
	}
	return q
}

func verdict(fit *Result, err error) saved.Verdict {
	if fit == nil {
		return saved.Verdict{Status: "error", Message: err.Error()}
	}
	return saved.Verdict{Status: fit.Status.String(), Message: fit.Message}
}

// String returns a table for a person: the estimates of the groups that have a verified
// maximum, and then the reason for each of the others.
func (gs *Groups) String() string { return render.Groups(gs.record((*Result).summary)) }

// Table returns the columns of By, and then those of [Result.Table]. A group that has no
// fit has one row, with its status and message.
func (gs *Groups) Table() *model.Data { return render.GroupsTable(gs.record((*Result).summary)) }

// MarshalJSON writes the groups, for [LoadGroups], in the form that docs/json.md describes.
// The zero Groups is null.
func (gs Groups) MarshalJSON() ([]byte, error) {
	if gs.By == nil && gs.Groups == nil {
		return []byte("null"), nil
	}
	record := gs.record((*Result).record)
	for i, g := range gs.Groups {
		if e, ok := errors.AsType[quotingError](g.Err); ok {
			record.Groups[i].Message = strings.Replace(record.Groups[i].Message, e.Error(), e.Redacted(), 1)
		}
	}
	return saved.Marshal(record)
}

// A quotingError quotes a row's values, which a saved file must not hold.
type quotingError interface {
	error
	Redacted() string
}

func (gs *Groups) record(of recorder) *saved.Groups {
	record := &saved.Groups{Header: saved.GroupsHeader, By: gs.By, Omitted: saved.Omitted(gs.Omitted)}
	for _, g := range gs.Groups {
		record.Groups = append(record.Groups, saved.Group{Key: g.Key, Verdict: verdict(g.Fit, g.Err), Fit: of(g.Fit)})
		if g.Fit != nil {
			record.OpenEnded += g.Fit.OpenEnded
		}
	}
	return record
}

// String returns a table for a person, then the failures and those left out.
func (r *Ranking) String() string { return render.Ranking(r.record((*Result).summary)) }

// Table returns a row for each entry.
func (r *Ranking) Table() *model.Data { return render.RankingTable(r.record((*Result).summary)) }

// MarshalJSON writes the ranking in the form that docs/json.md describes.
func (r *Ranking) MarshalJSON() ([]byte, error) { return saved.Marshal(r.record((*Result).record)) }

func (r *Ranking) record(of recorder) *saved.Ranking {
	record := &saved.Ranking{
		Kind: r.Kind.String(), N: r.N, Censored: r.Censored, OpenEnded: r.OpenEnded,
		Omitted: saved.Omitted(r.Omitted), LeftOut: []saved.LeftOut{},
	}
	for _, e := range r.Entries {
		entry := saved.Entry{
			Name: e.Name, Verdict: verdict(e.Fit, e.Err), Fit: of(e.Fit),
			DeltaAIC: saved.Of(e.DeltaAIC), KS: saved.Of(e.KS), AD: saved.Of(e.AD),
		}
		if e.Fit != nil {
			entry.AIC, entry.BIC = entry.Fit.AIC, entry.Fit.BIC
		}
		record.Entries = append(record.Entries, entry)
	}
	for _, l := range r.LeftOut {
		record.LeftOut = append(record.LeftOut, saved.LeftOut(l))
	}
	return record
}

// String returns a table for a person in order of AIC, and then the fits that have
// no criteria.
func (c *Comparison) String() string { return render.Comparison(c.record((*Result).summary)) }

// Table returns a row for each model.
func (c *Comparison) Table() *model.Data { return render.ComparisonTable(c.record((*Result).summary)) }

// MarshalJSON writes the comparison in the form that docs/json.md describes.
func (c *Comparison) MarshalJSON() ([]byte, error) { return saved.Marshal(c.record((*Result).record)) }

func (c *Comparison) record(of recorder) *saved.Comparison {
	record := &saved.Comparison{N: saved.Of(c.N), Unchecked: c.Unchecked}
	for _, m := range c.Models {
		record.Models = append(record.Models, saved.Compared{
			Name: m.Name, AIC: m.AIC.record(), AICc: m.AICc.record(), BIC: m.BIC.record(), Reason: m.Reason, Fit: of(m.Fit),
		})
		if t := m.Nested; t != nil {
			nested := &saved.NestedTest{Smaller: m.Smaller, Test: saved.TestOf(t.Test), Null: map[string]string{}}
			for name, v := range t.Null {
				nested.Null[name] = strings.ToLower(strings.TrimPrefix(fmt.Sprint(v), "+"))
			}
			record.Models[len(record.Models)-1].Nested = nested
		}
	}
	return record
}

func (c Criterion) record() saved.Criterion {
	return saved.Criterion{Value: saved.Of(c.Value), Delta: saved.Of(c.Delta), Weight: saved.Of(c.Weight)}
}

// String returns the test for a person.
func (t *NullTest) String() string { return render.NullTest(t.record((*Result).summary)) }

// MarshalJSON writes the test in the form that docs/json.md describes.
func (t *NullTest) MarshalJSON() ([]byte, error) { return saved.Marshal(t.record((*Result).record)) }

func (t *NullTest) record(of recorder) *saved.NullTest {
	record := &saved.NullTest{Null: t.Null, Test: saved.TestOf(t.Test), LogLik: saved.Of(t.LogLik), Higher: of(t.Higher)}
	if t.Wald != nil {
		record.Wald = new(saved.TestOf(*t.Wald))
	}
	return record
}

// String returns the tests for a person, and the cells that were compared.
func (g *Goodness) String() string { return render.Goodness(&g.Goodness, g.counts, g.levels) }

// MarshalJSON writes the tests in the form that docs/json.md describes.
func (g *Goodness) MarshalJSON() ([]byte, error) { return saved.Marshal(saved.GoodnessOf(&g.Goodness)) }
