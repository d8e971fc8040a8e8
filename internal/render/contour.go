package render

import (
	"fmt"
	"strings"

	"github.com/mle/mle/inference"
	"github.com/mle/mle/internal/saved"
	"github.com/mle/mle/internal/terminal"
	"github.com/mle/mle/model"
)

// Contour says how far a joint region reaches, for a person.
func Contour(c *saved.Contour) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%.10g%% joint region (%s)", 100*c.Level, methodName(c.Method))
	if len(c.Loops) > 1 {
		fmt.Fprintf(&b, ", in %d parts that may overlap", len(c.Loops))
	}
	fmt.Fprintln(&b)
	w := inColumns(&b)
	for _, q := range []saved.Quantity{c.X, c.Y} {
		e := estimate{Parameter: saved.Parameter{Quantity: q}}
		fmt.Fprintf(w, "%s\tspans %s\t%s\n", terminal.Printable(q.Name), e.interval(), strings.Join(e.remarks(inference.Both, false), ", "))
	}
	w.Flush()
	if c.Open {
		fmt.Fprintln(&b, "The region is open: the data do not limit it on every side, so its outline is cut.")
	}
	if c.Doubt != "" {
		fmt.Fprintf(&b, "A part of the region may be missing: %s.\n", c.Doubt)
	}
	return trimLines(b.String())
}

// ContourTable returns a row for each point.
func ContourTable(contours []*saved.Contour) *model.Data {
	t := newTable("x_name y_name level loop x y kind")
	for _, c := range contours {
		for n, loop := range c.Loops {
			for i, kind := range loop.Kinds {
				t.add(c.X.Name, c.Y.Name, saved.Of(c.Level), saved.Of(float64(n+1)), loop.X[i], loop.Y[i], kind)
			}
		}
	}
	return model.Table(t...)
}
