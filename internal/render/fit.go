package render

import (
	"fmt"
	"io"
	"math"
	"regexp"
	"strings"

	"github.com/mle/mle/inference"
	"github.com/mle/mle/internal/saved"
	"github.com/mle/mle/internal/terminal"
)

// Fit returns a summary for a person: the verdict first, then the estimates,
// then the evidence.
func Fit(f *saved.Fit) string {
	var b strings.Builder
	fmt.Fprintln(&b, fitVerdict(f))
	w := inColumns(&b)
	writeTotals(w, f)
	fmt.Fprint(w, dataLines(f.Omitted, f.OpenEnded, f))
	fmt.Fprintln(w)
	writeEstimates(w, f)
	fmt.Fprintln(w)
	writeEvidence(w, f)
	w.Flush()
	return trimLines(b.String())
}

func writeTotals(w io.Writer, f *saved.Fit) {
	if !math.IsNaN(f.N.Float()) {
		fmt.Fprint(w, terminal.Count(f.N.Float(), "observation"))
		if f.Weights == saved.Frequency {
			fmt.Fprintf(w, " in %s", terminal.Count(f.Rows, "weighted row"))
		}
		if f.Weights == saved.Sampling {
			fmt.Fprint(w, " with sampling weights")
		}
		if f.Skipped > 0 {
			fmt.Fprintf(w, " (%d more of weight 0)", f.Skipped)
		}
		if f.Groups > 0 && len(f.Random) <= 1 { // several factors have their own counts
			fmt.Fprintf(w, " in %s", terminal.Count(f.Groups, "group"))
		}
		if f.Series > 0 {
			fmt.Fprintf(w, " in %d series", f.Series)
		}
		if f.Censored > 0 {
			fmt.Fprintf(w, ", %.12g censored", f.Censored)
		}
		if f.Clusters > 0 {
			fmt.Fprintf(w, ", in %s", terminal.Count(f.Clusters, "cluster"))
		}
		fmt.Fprint(w, "\t")
	}
	if f.Penalized {
		fmt.Fprint(w, "penalised ")
	}
	fmt.Fprintf(w, "log-likelihood %s", total(f.LogLik, 3))
	if !math.IsNaN(f.AIC.Float()) {
		fmt.Fprintf(w, "\tAIC %s", total(f.AIC, 2))
	}
	if !math.IsNaN(f.BIC.Float()) {
		fmt.Fprintf(w, "\tBIC %s", total(f.BIC, 2))
	}
	fmt.Fprintln(w)
}

// ownSum matches the name of a simplex's own constraint, which no user wrote.
var ownSum = regexp.MustCompile(`: sum( of row \d+)? == 1$`)

func writeEvidence(w io.Writer, f *saved.Fit) {
	writeRandom(w, f)
	if f.NoCriteria != "" {
		fmt.Fprintf(w, "AIC, BIC\tnone: %s\n", f.NoCriteria)
	}
	if f.CovarianceMethod == saved.Sandwich && f.Converged() {
		writeSandwich(w, f)
	}
	if f.Bootstrap != nil {
		writeBootstrap(w, f)
	}
	if f.PassedHigher {
		fmt.Fprintln(w, "profile\tpassed a higher point, which leads to no regular maximum")
	}
	for _, c := range f.Constraints {
		if !ownSum.MatchString(c.Name) {
			fmt.Fprintf(w, "constraint\t%s is active, with multiplier %.6g\n", terminal.Printable(c.Name), c.Multiplier.Float())
		}
	}
	if f.Converged() && f.Starts == 1 {
		fmt.Fprintln(w, "search\t1 start")
	} else if f.Converged() {
		fmt.Fprintf(w, "search\t%d of %s ended here\n", f.Agreed, terminal.Count(f.Starts, "start"))
	}
	for _, other := range f.Others {
		fmt.Fprintf(w, "other maximum\t%s\n", otherText(f, other))
	}
	fmt.Fprintf(w, "solver\t%s, %s; %s in all\n", f.Solver,
		terminal.Count(f.Iterations, "iteration"), terminal.Count(f.Evaluations, "evaluation"))
}

func writeSandwich(w io.Writer, f *saved.Fit) {
	fmt.Fprint(w, "std. errors\tsandwich")
	if f.EffectiveClusters > 1 && f.Interval != inference.None {
		unit := "cluster"
		if f.Clusters == 0 {
			unit = "group"
		}
		fmt.Fprintf(w, ", by %s; intervals use Student's t with %s of freedom", unit, terminal.Count(math.Round(10*(f.EffectiveClusters-1))/10, "degree"))
	}
	fmt.Fprintln(w)
}

func writeBootstrap(w io.Writer, f *saved.Fit) {
	b := f.Bootstrap
	from := "resampled by rows"
	if b.Parametric {
		from = "drawn from the model"
	} else if f.Clusters > 0 {
		from = "resampled by clusters"
	} else if f.Series > 0 {
		from = "resampled by series"
	} else if f.Groups > 0 {
		from = "resampled by groups"
	}
	fmt.Fprintf(w, "bootstrap\t%d replicates %s; %d failed", b.Replicates, from, b.Failed.Total())
	if len(b.Failed) > 0 {
		fmt.Fprintf(w, " (%v)", b.Failed)
	}
	fmt.Fprintln(w)
}

// otherText describes another maximum by its height, and by the estimates and reports
// that would be printed differently there.
func otherText(f *saved.Fit, other saved.Maximum) string {
	height := "log-likelihood " + total(other.LogLik, 3)
	if other.Twin {
		height = "equally high"
	}
	var changed []string
	values, all := append(other.Estimates.Floats(), other.Reports.Floats()...), estimates(f)
	for i, e := range all[:min(len(all), len(values))] {
		if text := fmt.Sprintf("%.5g", values[i]); text != fmt.Sprintf("%.5g", e.Estimate.Float()) {
			changed = append(changed, terminal.Printable(e.Name)+" = "+text)
		}
	}
	if len(changed) == 0 {
		return height
	}
	return height + ", at " + strings.Join(changed, ", ")
}
