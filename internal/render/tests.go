package render

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/mle/mle/inference"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/saved"
	"github.com/mle/mle/internal/terminal"
)

type namedTest struct {
	name string
	saved.Test
}

// testTable gives a line to each test, and then what went wrong in replicates.
func testTable(tests []namedTest) string {
	var b strings.Builder
	w := inColumns(&b)
	for _, t := range tests {
		fmt.Fprintf(w, "%s\t%s\t%s\n", t.name, statistic(t.Statistic, 4), t.verdict())
	}
	w.Flush()
	if i := slices.IndexFunc(tests, func(t namedTest) bool { return t.Failures.Total() > 0 }); i >= 0 {
		fmt.Fprintf(&b, "Replicates with no verified maximum: %v.", tests[i].Failures)
	}
	return trimLines(b.String())
}

func (t namedTest) verdict() string {
	value := t.P.Float()
	if math.IsNaN(value) {
		return "no p-value: " + t.Reason
	}
	p, source := fmt.Sprintf("p = %.3g", value), fmt.Sprintf("%s, %d df", t.Reference, t.DF)
	switch {
	case t.Reference == inference.Impossible:
		source = "the null could not have given these data"
	case t.Reference == inference.Simulated:
		source = fmt.Sprintf("%s, %s", t.Reference, terminal.Count(t.Replicates, "replicate"))
		if value == 1/float64(1+t.Replicates) {
			source += ", none as extreme"
		}
	case value < 1e-300:
		p = "p < 1e-300"
	case t.Reference == inference.ChiBarSquare:
		source = fmt.Sprintf("%s, %d and %d df", t.Reference, t.DF-1, t.DF)
	}
	if t.Reason != "" {
		source += ": " + t.Reason
	}
	return p + " (" + source + ")"
}

// zCells returns z and p, each after a tab.
func zCells(t *saved.ZTest) string {
	switch p := t.P.Float(); {
	case math.IsNaN(p):
		return "\t\t"
	case p < 1e-300:
		return fmt.Sprintf("\t%.2f\t<1e-300", t.Z.Float())
	default:
		return fmt.Sprintf("\t%.2f\t%.3g", t.Z.Float(), p)
	}
}

// nestedTests returns a paragraph for each model that a smaller one was tested against.
func nestedTests(models []saved.Compared) (text string) {
	models = slices.DeleteFunc(slices.Clone(models), func(m saved.Compared) bool { return m.Nested == nil })
	slices.SortStableFunc(models, func(a, b saved.Compared) int { return a.Fit.Free - b.Fit.Free })
	for _, m := range models {
		const mostNamed = 4
		var values []string
		for _, name := range slices.Sorted(maps.Keys(m.Nested.Null)) {
			values = append(values, terminal.Printable(name)+" = "+m.Nested.Null[name])
		}
		text += fmt.Sprintf("\nTest of %s within %s", m.Nested.Smaller, m.Name)
		if len(values) > 0 && len(values) <= mostNamed {
			text += ", at " + strings.Join(values, ", ")
		}
		text += "\n" + testTable([]namedTest{{"likelihood ratio", m.Nested.Test}}) + "\n"
	}
	return text
}

// Null writes a hypothesis, as in "a = 0, b = 1".
func Null(null map[string]float64) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(null)) {
		parts = append(parts, fmt.Sprint(name, " = ", null[name]))
	}
	return strings.Join(parts, ", ")
}

// NullTest returns the test for a person.
func NullTest(t *saved.NullTest) string {
	text := "Test of " + Null(t.Null)
	if numeric.Finite(t.LogLik.Float()) {
		text += ", under which the log-likelihood is " + total(t.LogLik, 3)
	}
	tests := []namedTest{{"likelihood ratio", t.Test}}
	if t.Wald != nil {
		tests = append(tests, namedTest{"robust Wald", *t.Wald})
	}
	text += "\n" + testTable(tests)
	if t.Higher != nil {
		text += "\nThe null led to a higher maximum than the first, with log-likelihood " + total(t.Higher.LogLik, 3) + ". The test is against that one."
	}
	return text
}

// Goodness returns the tests for a person, and the cells that were compared.
// Counts says that the values are counts, and any levels name those from 1 on.
func Goodness(g *inference.Goodness, counts bool, levels []string) string {
	if math.IsNaN(g.KS.Statistic) && g.KS.Reason == g.Pearson.Reason {
		return "No test of fit: " + g.KS.Reason
	}
	tests := []namedTest{{"Kolmogorov-Smirnov", saved.TestOf(g.KS)}, {"Anderson-Darling", saved.TestOf(g.AD)}}
	if counts || math.IsNaN(g.KS.Statistic) {
		tests = append(tests, namedTest{"Pearson chi-square", saved.TestOf(g.Pearson)})
	}
	var b strings.Builder
	fmt.Fprintln(&b, "Goodness of fit (a small p speaks against the model)")
	fmt.Fprintln(&b, testTable(tests))
	if g.Tied {
		fmt.Fprintln(&b, "Many values are tied, which alone lowers these p-values. If they were rounded, fit them as bins.")
	}
	w := inColumns(&b)
	if len(g.Cells) > 0 {
		fmt.Fprintln(w, "\ncell\tobserved\texpected")
	}
	for _, c := range g.Cells {
		fmt.Fprintf(w, "%s\t%.12g\t%.2f\n", cellLabel(c, counts, levels), c.Observed, c.Expected)
	}
	w.Flush()
	return trimLines(b.String())
}

func cellLabel(c inference.Cell, counts bool, levels []string) string {
	switch {
	case levels != nil:
		return strings.Join(levels[int(max(c.Low, 0)):int(min(c.High, float64(len(levels))))], ", ")
	case !numeric.Finite(c.Low) && !numeric.Finite(c.High):
		return "all"
	case !numeric.Finite(c.Low):
		return fmt.Sprintf("up to %.12g", c.High)
	case !numeric.Finite(c.High):
		return fmt.Sprintf("above %.12g", c.Low)
	case !counts:
		return fmt.Sprintf("(%.12g, %.12g]", c.Low, c.High)
	case c.High == c.Low+1:
		return fmt.Sprintf("%.12g", c.High)
	}
	return fmt.Sprintf("%.12g to %.12g", c.Low+1, c.High)
}
