package render

import (
	"fmt"
	"strings"

	"github.com/mle/mle/inference"
	"github.com/mle/mle/internal/saved"
	"github.com/mle/mle/internal/terminal"
)

// Groups returns a table for a person: the estimates of the groups that have a verified
// maximum, and then the reason for each of the others.
func Groups(gs *saved.Groups) string {
	var b, table, failed, others, approximate strings.Builder
	w, reasons, rivals, methods := inColumns(&table), inColumns(&failed), inColumns(&others), inColumns(&approximate)
	converged := 0
	var fits []*saved.Fit
	for _, g := range gs.Groups {
		fits = append(fits, g.Fit)
		name := terminal.Printable(strings.Join(g.Key, ", "))
		if !g.Converged() {
			fmt.Fprintf(reasons, "%s\t%s\n", name, verdictText(g.Verdict))
			continue
		}
		converged++
		if converged == 1 {
			fmt.Fprintf(w, "%s\tn\tlog-likelihood\t\testimate\tstd. error\t", terminal.Printable(strings.Join(gs.By, ", ")))
			if g.Fit.Parameters[0].ZTest != nil {
				fmt.Fprint(w, "z\tp\t")
			}
			if g.Fit.Interval != inference.None {
				fmt.Fprint(w, intervalTitle(g.Fit))
			}
			fmt.Fprintln(w, "\t")
		}
		for _, other := range g.Fit.Others {
			fmt.Fprintf(rivals, "%s\t%s\n", name, otherText(g.Fit, other))
		}
		if text := approximation(g.Fit); text != "" {
			fmt.Fprintf(methods, "%s\t%s\n", name, text)
		}
		lead := fmt.Sprintf("%s\t%.12g\t%s\t", name, g.Fit.N.Float(), total(g.Fit.LogLik, 3))
		for _, e := range estimates(g.Fit) {
			fmt.Fprint(w, lead)
			e.write(w, g.Fit, true)
			lead = "\t\t\t"
		}
	}
	w.Flush()
	reasons.Flush()
	rivals.Flush()
	methods.Flush()
	fmt.Fprintf(&b, "%d of %s converged\n%s", converged, terminal.Count(len(gs.Groups), "group"), dataLines(gs.Omitted, gs.OpenEnded, fits...))
	if converged > 0 {
		fmt.Fprint(&b, "\n", table.String())
	}
	if approximate.Len() > 0 {
		fmt.Fprint(&b, "\nApproximate:\n", approximate.String())
	}
	if others.Len() > 0 {
		fmt.Fprint(&b, "\nOther maxima:\n", others.String())
	}
	if converged < len(gs.Groups) {
		fmt.Fprint(&b, "\nNo verified maximum:\n", failed.String())
	}
	return trimLines(b.String())
}
