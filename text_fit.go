package mle

import (
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/mle/mle/inference"
	"github.com/mle/mle/internal/terminal"
)

// String returns a summary for a person: the verdict first, then the estimates,
// then the evidence.
func (r *Result) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%v: %s\n", r.Status, terminal.Printable(r.Message))
	w := inColumns(&b)
	r.writeTotals(w)
	fmt.Fprint(w, r.Omitted.line(), openEndedLine(r.OpenEnded), durationsLine(r))
	fmt.Fprintln(w)
	r.writeEstimates(w)
	fmt.Fprintln(w)
	r.writeEvidence(w)
	w.Flush()
	return trimLines(b.String())
}

func (r *Result) writeTotals(w io.Writer) {
	if !math.IsNaN(r.N) {
		fmt.Fprint(w, count(r.N, "observation"))
		if r.Weighted {
			fmt.Fprintf(w, " in %s", count(float64(r.Rows), "weighted row"))
		}
		if r.SamplingWeighted {
			fmt.Fprint(w, " with sampling weights")
		}
		if r.Skipped > 0 {
			fmt.Fprintf(w, " (%d more of weight 0)", r.Skipped)
		}
		if r.Censored > 0 {
			fmt.Fprintf(w, ", %.12g censored", r.Censored)
		}
		if r.Clusters > 0 {
			fmt.Fprintf(w, ", in %s", count(float64(r.Clusters), "cluster"))
		}
		fmt.Fprint(w, "\t")
	}
	if r.Penalized {
		fmt.Fprint(w, "penalised ")
	}
	fmt.Fprintf(w, "log-likelihood %s", total(r.LogLik, 3))
	if !math.IsNaN(r.AIC) {
		fmt.Fprintf(w, "\tAIC %s", total(r.AIC, 2))
	}
	if !math.IsNaN(r.BIC) {
		fmt.Fprintf(w, "\tBIC %s", total(r.BIC, 2))
	}
	fmt.Fprintln(w)
}

func (r *Result) writeEvidence(w io.Writer) {
	if r.NoCriteria != "" {
		fmt.Fprintf(w, "AIC, BIC\tnone: %s\n", r.NoCriteria)
	}
	if r.Sandwich && r.Status == Converged {
		fmt.Fprint(w, "std. errors\tsandwich")
		if r.Clusters > 1 && r.Interval != inference.None {
			fmt.Fprintf(w, ", by cluster; intervals use Student's t with %s of freedom", count(math.Round(10*(r.spread.Clusters-1))/10, "degree"))
		}
		fmt.Fprintln(w)
	}
	if b := r.Bootstrap; b != nil {
		from := "resampled by rows"
		if b.Parametric {
			from = "drawn from the model"
		} else if r.Clusters > 0 {
			from = "resampled by clusters"
		}
		fmt.Fprintf(w, "bootstrap\t%d replicates %s; %d failed", b.Replicates, from, b.Failed.Total())
		if len(b.Failed) > 0 {
			fmt.Fprintf(w, " (%v)", b.Failed)
		}
		fmt.Fprintln(w)
	}
	if r.PassedHigher {
		fmt.Fprintln(w, "profile\tpassed a higher point, which leads to no regular maximum")
	}
	for _, c := range r.Active {
		fmt.Fprintf(w, "constraint\t%s is active, with multiplier %.6g\n", terminal.Printable(c.Name), c.Multiplier)
	}
	if r.Status == Converged {
		fmt.Fprintf(w, "search\t%d of %s ended here\n", r.Agreed, count(float64(r.Starts), "start"))
	}
	for _, other := range r.Others {
		fmt.Fprintf(w, "other maximum\tlog-likelihood %s\n", total(other.LogLik, 3))
	}
	fmt.Fprintf(w, "solver\t%s, %s; %s in all\n", r.Solver,
		count(float64(r.Iterations), "iteration"), count(float64(r.Evaluations.Total()), "evaluation"))
}
