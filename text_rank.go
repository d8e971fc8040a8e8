package mle

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/mle/mle/internal/terminal"
)

// String returns a table for a person, then the failures and those left out.
func (r *Ranking) String() string {
	var b strings.Builder
	fmt.Fprint(&b, count(r.N, "observation"))
	if r.Censored > 0 {
		fmt.Fprintf(&b, ", %.12g censored", r.Censored)
	}
	fmt.Fprintf(&b, ", taken as %v\n", r.Kind)
	fits := make([]*Result, len(r.Entries))
	for i, e := range r.Entries {
		fits[i] = e.Fit
	}
	fmt.Fprint(&b, r.Omitted.line(), openEndedLine(r.OpenEnded), durationsLine(fits...))

	w := inColumns(&b)
	ranked := len(r.Entries)
	if i := slices.IndexFunc(r.Entries, func(e Entry) bool { return e.Err != nil }); i >= 0 {
		ranked = i
	}
	if ranked > 0 {
		fmt.Fprintln(w, "\n\tAIC\tΔAIC\tBIC\tKS\tAD\testimates")
		for _, e := range r.Entries[:ranked] {
			e.writeRow(w)
		}
	}
	if ranked < len(r.Entries) {
		fmt.Fprintln(w, "\nNot ranked:")
		for _, e := range r.Entries[ranked:] {
			status, message := verdict(e.Fit, e.Err)
			fmt.Fprintf(w, "%s\t%s: %s\n", e.Name, status, terminal.Printable(message))
		}
	}
	r.writeLeftOut(w)
	w.Flush()
	return trimLines(b.String())
}

func (e Entry) writeRow(w io.Writer) {
	estimates := make([]string, len(e.Fit.Names))
	for i, name := range e.Fit.Names {
		estimates[i] = name + " " + rounded(e.Fit.Estimates[i], e.Fit.StdErrs[i])
	}
	fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\t%s\t%s\n", e.Name, total(e.Fit.AIC, 2), total(e.DeltaAIC, 2), total(e.Fit.BIC, 2),
		statistic(e.KS, 4), statistic(e.AD, 3), strings.Join(estimates, ", "))
}

// writeLeftOut gives one line to each reason.
func (r *Ranking) writeLeftOut(w io.Writer) {
	var reasons []string
	names := map[string][]string{}
	for _, l := range r.LeftOut {
		if names[l.Reason] == nil {
			reasons = append(reasons, l.Reason)
		}
		names[l.Reason] = append(names[l.Reason], l.Name)
	}
	if len(reasons) > 0 {
		fmt.Fprintln(w, "\nLeft out:")
	}
	for _, reason := range reasons {
		fmt.Fprintf(w, "%s: %s\n", strings.Join(names[reason], ", "), reason)
	}
}

// String returns a table for a person in order of AIC, and then the fits that have
// no criteria.
func (c *Comparison) String() string {
	var b strings.Builder
	if !math.IsNaN(c.N) {
		fmt.Fprintln(&b, count(c.N, "observation"))
	}
	fmt.Fprint(&b, c.Models[0].Fit.Omitted.line(), openEndedLine(c.Models[0].Fit.OpenEnded), durationsLine(c.Models[0].Fit))
	w := inColumns(&b)
	ranked := slices.DeleteFunc(slices.Clone(c.Models), func(m Compared) bool { return m.Reason != "" })
	slices.SortStableFunc(ranked, func(a, b Compared) int { return cmp.Compare(a.AIC.Value, b.AIC.Value) })
	if len(ranked) > 0 {
		fmt.Fprintln(w, "\n\tlog-likelihood\tk\tAIC\tΔAIC\tweight\tAICc\tΔAICc\tBIC\tΔBIC")
	}
	for _, m := range ranked {
		fmt.Fprintf(w, "%s\t%s\t%d\t%s\t%s\t%.3f\t%s\t%s\t%s\t%s\n", m.Name, total(m.Fit.LogLik, 3), m.Fit.Free,
			total(m.AIC.Value, 2), total(m.AIC.Delta, 2), m.AIC.Weight,
			statistic(m.AICc.Value, 2), statistic(m.AICc.Delta, 2), statistic(m.BIC.Value, 2), statistic(m.BIC.Delta, 2))
	}
	if len(ranked) < len(c.Models) {
		fmt.Fprintln(w, "\nNot compared:")
	}
	for _, m := range c.Models {
		if m.Reason != "" {
			fmt.Fprintf(w, "%s\t%s\n", m.Name, terminal.Printable(m.Reason))
		}
	}
	w.Flush()
	if c.Unchecked && len(ranked) > 1 {
		fmt.Fprintln(&b, "\nThis holds only if each log-likelihood is of the same response and keeps its constants.")
	}
	return trimLines(b.String())
}
