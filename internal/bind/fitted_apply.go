package bind

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/panics"
)

// Applied is documented in package model.
type Applied struct {
	Names    []string
	Rows     *frame.Rows
	Outcomes []*Outcome
	Missing  []string

	program *program
	theta   []float64
	hints   []float64
	// together is nil unless rows belong together. holdsTotals says that the sums over
	// all rows are those of a fit.
	together    *newTogether
	holdsTotals bool
	// given is nil unless the rows have a fit's random effects.
	given *givenGroups
}

// apply joins the model at theta to new rows, which need only the covariates of
// its distributions. Totals, unless nil, are the values of its sums over all rows.
func (prog *program) apply(data *frame.Data, theta, totals []float64) (*Applied, error) {
	b, err := prog.newBound(false)
	if err != nil {
		return nil, err
	}
	if err := checkPoint(b.Names, b.Space, theta); err != nil {
		return nil, err
	}
	if _, err := frame.Len(data); err != nil {
		return nil, err
	}
	a, names := &Applied{Names: b.Names, Outcomes: b.Outcomes, program: prog, theta: slices.Clone(theta)}, data.Names()
	for _, use := range prog.rowUses(prog.kindByCoding) {
		if !slices.Contains(names, use.Name) {
			a.Missing = append(a.Missing, use.Name)
		}
	}
	if err := a.setRows(data, totals); err != nil {
		return nil, err
	}
	for _, o := range a.Outcomes {
		for _, name := range o.Covariates() {
			if slices.Contains(a.Missing, name) && !a.isIdle(o.line) {
				return nil, errNoCovariate(data, name)
			}
		}
		if a.has(prog.graph.Columns(o.line.ends[:]...)) {
			own := o.line.own(a.Rows)
			o.hints = o.line.hints(o.line.sample(someRows(own), own), own)
		}
		a.hints = append(a.hints, o.hints...)
	}
	return a, nil
}

func errNoCovariate(data *frame.Data, name string) error {
	return frame.Errorf(data, "there is no column %s, which the distribution depends on; the columns are %s", name, strings.Join(data.Names(), ", "))
}

func (a *Applied) setRows(data *frame.Data, totals []float64) (err error) {
	if !a.program.together() {
		a.Rows, err = a.program.newRows(data, a.Missing)
		return err
	}
	if a.together, err = a.program.arrangeNew(data, a.Missing, a.theta, totals, true); err == nil {
		a.Rows, a.holdsTotals = a.together.Rows, totals != nil
	}
	return err
}

// isIdle reports whether a line is known to be for none of the rows.
func (a *Applied) isIdle(n *line) bool {
	return n.only != nil && a.has(a.program.conditionColumns(n)) && len(Predictable(a, &Outcome{program: a.program, line: n})) == 0
}

// has reports whether the data has all the given columns, and those that they are computed from.
func (a *Applied) has(columns []int) bool {
	return !slices.ContainsFunc(a.program.behind(columns, !a.holdsTotals), func(c int) bool { return slices.Contains(a.Missing, a.program.columns[c]) })
}

func (a *Applied) byRow(ctx context.Context, total *expr.Total) (_ []float64, err error) {
	defer panics.Catch[*PanicError](&err)
	a.program.turns.Lock()
	defer a.program.turns.Unlock()
	if a.program.callsGo {
		defer explainPanic("", a.Names, a.theta)
	}
	// A row may cost an integral, so ctx is heard between blocks.
	const block = 4096
	all := make([]float64, a.Rows.Len)
	total = total.WithHints(a.hints)
	for lo := 0; lo < len(all); lo += block {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		d := expr.Data{Rows: min(block, len(all)-lo), Range: a.Rows.Range}
		for _, column := range a.Rows.Columns {
			d.Columns = append(d.Columns, column[lo:lo+d.Rows])
		}
		values, err := total.Values(d, a.theta)
		if err != nil {
			return nil, err
		}
		copy(all[lo:], values)
	}
	return all, nil
}

// Values returns a column for each random effect and named value that needs no missing column,
// apart from loglik and classes. It is NaN in a row where it reads a missing cell.
func (a *Applied) Values(ctx context.Context) ([]frame.Column, error) {
	var columns []frame.Column
	for _, d := range a.named() {
		values, err := a.valueByRow(ctx, d.e)
		if err != nil {
			return nil, err
		}
		columns = append(columns, frame.Column{Name: d.Text, Numbers: values})
	}
	return columns, nil
}

// named returns what Values has a column for.
func (a *Applied) named() (named []*declaration) {
	for _, v := range a.program.variables {
		if v.classes() == 0 {
			named = append(named, a.program.builder.declared[v.name])
		}
	}
	return slices.DeleteFunc(append(named, a.program.builder.values...), func(d *declaration) bool {
		return d.Text == "loglik" || !a.has(a.program.graph.Columns(d.e))
	})
}

// valueByRow returns each row's value of a part of the model.
func (a *Applied) valueByRow(ctx context.Context, e expr.Expr) ([]float64, error) {
	values, err := a.meanByRow(ctx, func(*builder) expr.Expr { return e }, false)
	if err != nil {
		return nil, err
	}
	for _, row := range append(a.unforeseen(a.program.graph.Columns(e)), a.program.unknownRows(a.Rows, expr.Term{Where: expr.Always, Value: e})...) {
		values[row] = math.NaN()
	}
	return values, nil
}

// LogDensity returns each row's unweighted log-likelihood, or nil if a column that
// it needs is missing. A value outside its family's support is an error.
func (a *Applied) LogDensity(ctx context.Context) ([]float64, error) {
	f := a.program
	for _, term := range f.builder.terms {
		if !a.has(f.graph.Columns(term.Where, term.Value)) {
			return nil, nil
		}
	}
	for _, n := range f.lines {
		if _, _, err := n.checkOwn(f.graph, a.Rows); err != nil {
			return nil, err
		}
	}
	if a.together != nil {
		return a.termsTogether(ctx)
	}
	return a.byRow(ctx, f.likelihood)
}
