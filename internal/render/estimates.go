package render

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/inference"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/saved"
	"github.com/mle/mle/internal/terminal"
	"github.com/mle/mle/search"
	"gonum.org/v1/gonum/mat"
)

// An estimate is a parameter or a report, as one row of a table.
type estimate struct {
	saved.Parameter
	isReport bool
}

// estimates returns the parameters and then the reports.
func estimates(f *saved.Fit) (all []estimate) {
	for _, p := range f.Parameters {
		all = append(all, estimate{p, false})
	}
	for _, q := range f.Reports {
		all = append(all, estimate{saved.Parameter{Quantity: q}, true})
	}
	return all
}

// writeEstimates writes the table of parameters and reports.
func writeEstimates(w io.Writer, f *saved.Fit) {
	rows := estimates(f)
	var methods []string
	for _, e := range rows {
		if name := methodName(e.Interval); e.Interval != inference.None && !slices.Contains(methods, name) {
			methods = append(methods, name)
		}
	}
	title, spread := intervalTitle(f), "std. error"
	if rows[0].ZTest != nil {
		spread += "\tz\tp"
	}
	switch {
	case !f.Converged():
		fmt.Fprintln(w, "\tbest point found\t")
	case len(methods) == 0:
		fmt.Fprintf(w, "\testimate\t%s\t\t\n", spread)
	case len(methods) == 1:
		fmt.Fprintf(w, "\testimate\t%s\t%s (%s)\t\n", spread, title, methods[0])
	default:
		fmt.Fprintf(w, "\testimate\t%s\t%s\t\n", spread, title)
	}
	for len(rows) > 0 {
		run := likeFirst(rows)
		shown := run
		if len(f.Parameters) > manyParameters && run > longVector {
			shown = fewEntries
		}
		for _, e := range rows[:shown] {
			e.write(w, f, len(methods) > 1)
		}
		if shown < run {
			fmt.Fprintf(w, "… and %d more\t\t\t\t%s\n", run-shown, strings.Repeat("\t", strings.Count(spread, "\t")))
		}
		rows = rows[run:]
	}
}

// Among more than manyParameters, a vector of more than longVector shows only fewEntries.
const manyParameters, longVector, fewEntries = 100, 20, 5

// likeFirst counts the first rows that are entries of one vector, or of one factor in it.
func likeFirst(rows []estimate) int {
	stem := func(e estimate) string {
		if factor, _, found := strings.Cut(e.Name, "="); found {
			return factor
		}
		vector, _, _ := strings.Cut(e.Name, "[")
		return vector
	}
	if n := slices.IndexFunc(rows, func(e estimate) bool { return e.isReport || stem(e) != stem(rows[0]) }); n >= 0 {
		return max(n, 1)
	}
	return len(rows)
}

func intervalTitle(f *saved.Fit) string {
	title := fmt.Sprintf("%.10g%% interval", 100*f.Level)
	if f.Sides != inference.Both {
		title = "one-sided " + title
	}
	return title
}

func (e estimate) write(w io.Writer, f *saved.Fit, withMethod bool) {
	x, se := e.Estimate.Float(), e.StdErr.Float()
	fmt.Fprintf(w, "%s\t%s\t", terminal.Printable(e.Name), rounded(x, se))
	pinned := se == 0 && !e.isReport && !e.AtBound && len(f.Constraints) > 0
	if !math.IsNaN(se) && !pinned {
		fmt.Fprint(w, rounded(se, se))
	}
	if e.ZTest != nil && f.Converged() {
		fmt.Fprint(w, zCells(e.ZTest))
	}
	switch {
	case e.Fixed:
		fmt.Fprint(w, "\tfixed\t")
	case pinned:
		fmt.Fprint(w, "\tset by a constraint\t")
	case !f.Converged():
	case e.hasInterval(f.Sides):
		fmt.Fprintf(w, "\t%s\t%s", e.interval(), strings.Join(e.remarks(f.Sides, withMethod), ", "))
	default:
		fmt.Fprintf(w, "\t%s\t", e.whyNoInterval(f))
	}
	fmt.Fprintln(w)
}

// hasInterval reports whether an end that was asked for was found, or searched for.
func (e estimate) hasInterval(sides inference.Sides) bool {
	lower := !math.IsNaN(e.Lower.Float()) && sides != inference.Upper
	upper := !math.IsNaN(e.Upper.Float()) && sides != inference.Lower
	return lower || upper || e.Interval == inference.Profile || e.Interval == inference.Bootstrap
}

// whyNoInterval is empty if none was asked for.
func (e estimate) whyNoInterval(f *saved.Fit) string {
	switch {
	case e.AtBound:
		return "on its bound"
	case e.Rough:
		return "none at a kink, an edge or a flat top"
	case !numeric.Finite(e.Estimate.Float()):
		return "not defined at the estimates"
	case !math.IsNaN(e.StdErr.Float()):
		return ""
	case e.isReport:
		return "none: it is not smooth here, or needs a parameter that has no error"
	case f.CovarianceMethod == saved.Sandwich:
		return "none: it rests on too few clusters or rows"
	}
	return "no standard error"
}

// interval writes the ends, with a round bracket at one that is never reached.
func (e estimate) interval() string {
	lower, upper, scale := e.Lower.Float(), e.Upper.Float(), e.StdErr.Float()
	if math.IsNaN(scale) {
		scale = (upper - lower) / 4
	}
	end := func(x float64) string {
		distance := math.Abs(x - e.Estimate.Float())
		switch {
		case math.IsNaN(x):
			return "?"
		case math.IsInf(x, 0):
			return strings.TrimPrefix(strings.ToLower(fmt.Sprint(x)), "+")
		case !numeric.Finite(scale):
			return rounded(x, distance/2)
		}
		return rounded(x, max(scale, distance/10))
	}
	left, right := "[", "]"
	if e.Kinds[0] == search.Unreached {
		left = "("
	}
	if e.Kinds[1] == search.Unreached {
		right = ")"
	}
	return left + end(lower) + ", " + end(upper) + right
}

func methodName(m inference.Method) string {
	if m == inference.Wald {
		return "Wald"
	}
	return string(m)
}

// remarks returns what a reader should know of an interval beyond its ends.
func (e estimate) remarks(sides inference.Sides, withMethod bool) (remarks []string) {
	if withMethod {
		remarks = append(remarks, methodName(e.Interval))
	}
	if scale := waldScale(e.Domain); e.Interval == inference.Wald && scale != "" {
		remarks = append(remarks, scale)
	}
	kinds := map[search.EndKind]string{search.OnBound: "on a bound", search.Unreached: "never reached", search.Lost: "not found"}
	if kind, ok := kinds[e.Kinds[0]]; ok && sides != inference.Upper {
		remarks = append(remarks, "lower end "+kind)
	}
	if kind, ok := kinds[e.Kinds[1]]; ok && sides != inference.Lower {
		remarks = append(remarks, "upper end "+kind)
	}
	if e.Gap {
		remarks = append(remarks, "with a gap")
	}
	return remarks
}

// waldScale names the scale on which a Wald interval is symmetric, unless it is the quantity's own.
func waldScale(d constraint.Domain) string {
	lo, _ := d.Lower()
	hi, _ := d.Upper()
	switch {
	case math.IsInf(lo, 0) && math.IsInf(hi, 0):
		return ""
	case math.IsInf(lo, 0) || math.IsInf(hi, 0):
		return "log scale"
	}
	return "logit scale"
}

// Correlation returns the lower triangle of the named parameters' correlations.
func Correlation(names []string, correlation mat.Matrix) string {
	var b strings.Builder
	w := inColumns(&b)
	fmt.Fprint(w, "correlation")
	for _, name := range names {
		fmt.Fprint(w, "\t", terminal.Printable(name))
	}
	for i, name := range names {
		fmt.Fprint(w, "\n", terminal.Printable(name))
		for j := range i + 1 {
			if c := correlation.At(i, j); math.IsNaN(c) {
				fmt.Fprint(w, "\t -")
			} else {
				fmt.Fprintf(w, "\t% .3f", c)
			}
		}
		fmt.Fprint(w, strings.Repeat("\t", len(names)-1-i))
	}
	w.Flush()
	return trimLines(b.String())
}
