package render

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/mle/mle/internal/saved"
	"github.com/mle/mle/internal/terminal"
)

// Ranking returns a table for a person, then the failures and those left out.
func Ranking(r *saved.Ranking) string {
	var b strings.Builder
	fmt.Fprint(&b, terminal.Count(r.N, "observation"))
	if r.Censored > 0 {
		fmt.Fprintf(&b, ", %.12g censored", r.Censored)
	}
	fmt.Fprintf(&b, ", taken as %v\n", r.Kind)
	fits := make([]*saved.Fit, len(r.Entries))
	for i, e := range r.Entries {
		fits[i] = e.Fit
	}
	fmt.Fprint(&b, dataLines(r.Omitted, r.OpenEnded, fits...))

	w := inColumns(&b)
	ranked := len(r.Entries)
	if i := slices.IndexFunc(r.Entries, func(e saved.Entry) bool { return !e.Converged() }); i >= 0 {
		ranked = i
	}
	if ranked > 0 {
		fmt.Fprintln(w, "\n\tAIC\tΔAIC\tBIC\tKS\tAD\testimates")
		for _, e := range r.Entries[:ranked] {
			writeEntry(w, e)
		}
	}
	if ranked < len(r.Entries) {
		fmt.Fprintln(w, "\nNot ranked:")
		for _, e := range r.Entries[ranked:] {
			fmt.Fprintf(w, "%s\t%s\n", e.Name, verdictText(e.Verdict))
		}
	}
	writeLeftOut(w, r.LeftOut)
	w.Flush()
	return trimLines(b.String())
}

func writeEntry(w io.Writer, e saved.Entry) {
	estimates := make([]string, len(e.Fit.Parameters))
	for i, p := range e.Fit.Parameters {
		estimates[i] = p.Name + " " + rounded(p.Estimate.Float(), p.StdErr.Float())
	}
	fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\t%s\t%s\n", e.Name, total(e.Fit.AIC, 2), total(e.DeltaAIC, 2), total(e.Fit.BIC, 2),
		statistic(e.KS, 4), statistic(e.AD, 3), strings.Join(estimates, ", "))
}

// writeLeftOut gives one line to each reason.
func writeLeftOut(w io.Writer, leftOut []saved.LeftOut) {
	var reasons []string
	names := map[string][]string{}
	for _, l := range leftOut {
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

// Comparison returns a table for a person in order of AIC, and then the fits that have
// no criteria.
func Comparison(c *saved.Comparison) string {
	var b strings.Builder
	if !math.IsNaN(c.N.Float()) {
		fmt.Fprintln(&b, terminal.Count(c.N.Float(), "observation"))
	}
	first := c.Models[0].Fit
	fmt.Fprint(&b, dataLines(first.Omitted, first.OpenEnded, first))
	w := inColumns(&b)
	ranked := slices.DeleteFunc(slices.Clone(c.Models), func(m saved.Compared) bool { return m.Reason != "" })
	slices.SortStableFunc(ranked, func(a, b saved.Compared) int { return cmp.Compare(a.AIC.Value.Float(), b.AIC.Value.Float()) })
	if len(ranked) > 0 {
		fmt.Fprintln(w, "\n\tlog-likelihood\tk\tAIC\tΔAIC\tweight\tAICc\tΔAICc\tBIC\tΔBIC")
	}
	for _, m := range ranked {
		fmt.Fprintf(w, "%s\t%s\t%d\t%s\t%s\t%.3f\t%s\t%s\t%s\t%s\n", m.Name, total(m.Fit.LogLik, 3), m.Fit.Free,
			total(m.AIC.Value, 2), total(m.AIC.Delta, 2), m.AIC.Weight.Float(),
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
	for _, m := range ranked {
		if text := approximation(m.Fit); text != "" {
			fmt.Fprintf(&b, "\n%s is by %s.\nIts criteria may be off by twice that.\n", m.Name, text)
		}
	}
	fmt.Fprint(&b, nestedTests(c.Models))
	if c.Unchecked && len(ranked) > 1 {
		fmt.Fprintln(&b, "\nThis holds only if each log-likelihood is of the same response and keeps its constants.")
	}
	return trimLines(b.String())
}
