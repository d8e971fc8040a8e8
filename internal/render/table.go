package render

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mle/mle/internal/saved"
	"github.com/mle/mle/model"
)

// A table grows a row at a time.
type table []model.Column

// newTable takes the names of the columns, separated by spaces.
func newTable(names string) (t table) {
	for name := range strings.FieldsSeq(names) {
		t = append(t, model.Column{Name: name})
	}
	return t
}

// add takes a string or a *saved.Number for each column.
func (t table) add(cells ...any) {
	for i, cell := range cells {
		if text, ok := cell.(string); ok {
			t[i].Text = append(t[i].Text, text)
		} else {
			t[i].Numbers = append(t[i].Numbers, cell.(*saved.Number).Float())
		}
	}
}

// failure returns the message, unless the fit is a verified maximum.
func failure(v saved.Verdict) string {
	if v.Converged() {
		return ""
	}
	return v.Message
}

// FitTable returns a row for each parameter and report.
func FitTable(f *saved.Fit) *model.Data {
	return GroupsTable(&saved.Groups{Groups: []saved.Group{{Verdict: f.Verdict, Fit: f}}})
}

// GroupsTable returns each group's key beside the rows of its [FitTable], or beside one
// row of missing values if it has no fit.
func GroupsTable(gs *saved.Groups) *model.Data {
	var keys table
	for _, name := range gs.By {
		keys = append(keys, model.Column{Name: name})
	}
	t := newTable("name estimate std_err lower upper interval status n loglik aic bic message")
	tests, tested := newTable("z p_value"), false
	noFit := &saved.Fit{Parameters: make([]saved.Parameter, 1)}
	for _, g := range gs.Groups {
		f := cmp.Or(g.Fit, noFit)
		for _, e := range estimates(f) {
			for j, key := range g.Key {
				keys[j].Text = append(keys[j].Text, key)
			}
			t.add(e.Name, e.Estimate, e.StdErr, e.Lower, e.Upper, string(e.Interval), g.Status, f.N, f.LogLik, f.AIC, f.BIC, failure(g.Verdict))
			test := cmp.Or(e.ZTest, new(saved.ZTest))
			tests.add(test.Z, test.P)
			tested = tested || e.ZTest != nil
		}
	}
	if tested {
		t = slices.Insert(t, 3, tests...) // after the standard error
	}
	return model.Table(append(keys, t...)...)
}

// RankingTable returns a row for each entry.
func RankingTable(r *saved.Ranking) *model.Data {
	t := newTable("name status loglik aic delta_aic bic ks ad message")
	for _, e := range r.Entries {
		f := e.Fit
		if !e.Converged() {
			f = new(saved.Fit)
		}
		t.add(e.Name, e.Status, f.LogLik, f.AIC, e.DeltaAIC, f.BIC, e.KS, e.AD, failure(e.Verdict))
	}
	return model.Table(t...)
}

// ComparisonTable returns a row for each model.
func ComparisonTable(c *saved.Comparison) *model.Data {
	t := newTable("name status loglik free_parameters aic delta_aic weight aicc delta_aicc bic delta_bic message")
	tests := newTable("smaller ratio df p_value reference reason")
	for _, m := range c.Models {
		t.add(m.Name, m.Fit.Status, m.Fit.LogLik, saved.Of(float64(m.Fit.Free)),
			m.AIC.Value, m.AIC.Delta, m.AIC.Weight, m.AICc.Value, m.AICc.Delta, m.BIC.Value, m.BIC.Delta, cmp.Or(m.Reason, approximation(m.Fit)))
		test, df := cmp.Or(m.Nested, new(saved.NestedTest)), (*saved.Number)(nil)
		if test.DF > 0 {
			df = saved.Of(float64(test.DF))
		}
		tests.add(test.Smaller, test.Statistic, df, test.P, string(test.Reference), test.Reason)
	}
	if slices.ContainsFunc(c.Models, func(m saved.Compared) bool { return m.Nested != nil }) {
		t = append(t, tests...)
	}
	return model.Table(t...)
}
