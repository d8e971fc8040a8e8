package mle

import (
	"fmt"
	"strings"

	"github.com/mle/mle/inference"
	"github.com/mle/mle/internal/terminal"
)

// String returns a table for a person: the estimates of the groups that have a verified
// maximum, and then the reason for each of the others.
func (gs *Groups) String() string {
	var b, table, failed strings.Builder
	w, reasons := inColumns(&table), inColumns(&failed)
	converged := 0
	var fits []*Result
	for _, g := range gs.Groups {
		fits = append(fits, g.Fit)
		if g.Err != nil {
			status, message := verdict(g.Fit, g.Err)
			fmt.Fprintf(reasons, "%s\t%s: %s\n", terminal.Printable(g.Name()), status, terminal.Printable(message))
			continue
		}
		if converged++; converged == 1 {
			fmt.Fprintf(w, "%s\tn\tlog-likelihood\t\testimate\tstd. error\t", terminal.Printable(strings.Join(gs.By, ", ")))
			if g.Fit.Interval != inference.None {
				fmt.Fprint(w, g.Fit.intervalTitle())
			}
			fmt.Fprintln(w, "\t")
		}
		lead := fmt.Sprintf("%s\t%.12g\t%s\t", terminal.Printable(g.Name()), g.Fit.N, total(g.Fit.LogLik, 3))
		for i, e := range g.Fit.estimates() {
			fmt.Fprint(w, lead)
			g.Fit.writeEstimate(w, i, e, true)
			lead = "\t\t\t"
		}
	}
	w.Flush()
	reasons.Flush()
	fmt.Fprintf(&b, "%d of %s converged\n%s", converged, count(float64(len(gs.Groups)), "group"), gs.Omitted.line()+openEndedLine(gs.openEnded()))
	fmt.Fprint(&b, durationsLine(fits...))
	if converged > 0 {
		fmt.Fprint(&b, "\n", table.String())
	}
	if converged < len(gs.Groups) {
		fmt.Fprint(&b, "\nNo verified maximum:\n", failed.String())
	}
	return trimLines(b.String())
}
