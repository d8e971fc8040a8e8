package render

import (
	"fmt"
	"io"
	"strings"

	"github.com/mle/mle/internal/latent"
	"github.com/mle/mle/internal/saved"
	"github.com/mle/mle/internal/terminal"
	"github.com/mle/mle/search"
)

// approximation says how a fit's log-likelihood falls short of the true marginal, or is empty.
func approximation(f *saved.Fit) string {
	i := f.Integration.Restore()
	if !i.Approximate() {
		return ""
	}
	method := "a quadrature that could not reach its usual accuracy"
	if i.Method == string(latent.Laplace) {
		method = "Laplace's approximation"
	}
	if !(i.Error >= 0) {
		return method + ", whose error could not be measured"
	}
	return fmt.Sprintf("%s, with an error of about %.2g in the log-likelihood", method, i.Error)
}

// fitVerdict is the first line of a summary.
func fitVerdict(f *saved.Fit) string {
	if text := approximation(f); text != "" && f.Status != search.NoMaximum.String() {
		return fmt.Sprintf("%s by %s: %s", f.Status, text, terminal.Printable(f.Message))
	}
	return verdictText(f.Verdict)
}

func writeRandom(w io.Writer, f *saved.Fit) {
	for _, factor := range f.Random {
		groups := "each row"
		if len(factor.By) > 0 {
			groups = terminal.Count(factor.Groups, "group") + " by " + strings.Join(factor.By, ", ")
		}
		fmt.Fprintf(w, "random\t%s\n", terminal.Printable(strings.Join(factor.Names, ", ")+" for "+groups))
	}
	switch i := f.Integration; {
	case i == nil || i.Restore().Approximate():
	case i.Method == string(latent.Exact):
		fmt.Fprintln(w, "integration\texact")
	default:
		fmt.Fprintf(w, "integration\t%s, with an error of about %.1g in the log-likelihood\n", terminal.Printable(i.Method), i.Error.Float())
	}
}
