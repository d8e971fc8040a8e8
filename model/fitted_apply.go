package model

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/panics"
)

// Applied is a model at given parameters, on rows that may lack its response.
type Applied struct {
	// Names has one entry for each parameter.
	Names []string
	// Rows has every row, with no weights or clusters, for [Outcome.AtRow].
	Rows     *Rows
	Outcomes []*Outcome
	// Missing names the model's columns that the data lacks. They are 0 in Rows.
	Missing []string

	formula *Formula
	theta   []float64
	hints   []float64
}

// Apply joins the model at theta to new rows, which need only the covariates of
// its distributions. A model with factors or text must come from [Formula.WithCoding].
func (f *Formula) Apply(data *Data, theta []float64) (*Applied, error) {
	if f.draft {
		return nil, errors.New("the model needs the levels of its fit; see Formula.WithCoding")
	}
	b, err := newBound(f.params, nil, nil, nil)
	if err != nil {
		return nil, err
	}
	if err := checkPoint(b.Names, b.Space, theta); err != nil {
		return nil, err
	}
	if _, err := data.length(); err != nil {
		return nil, err
	}
	a, names := &Applied{Names: b.Names, formula: f, theta: slices.Clone(theta)}, data.Names()
	for _, use := range f.rowUses() {
		if !slices.Contains(names, use.Name) {
			a.Missing = append(a.Missing, use.Name)
		}
	}
	if a.Rows, err = f.plainRows(data, a.Missing); err != nil {
		return nil, err
	}
	if err := f.checkLevels(a.Rows); err != nil {
		return nil, err
	}
	for _, n := range f.lines {
		o := &Outcome{formula: f, line: n, names: b.Names, space: b.Space}
		for _, name := range o.Covariates() {
			if slices.Contains(a.Missing, name) {
				return nil, data.errorf("there is no column %s, which the distribution depends on; the columns are %s", name, strings.Join(names, ", "))
			}
		}
		if a.has(f.graph.Columns(n.ends[:]...)) {
			o.hints = n.sample(a.Rows.Select(numeric.Spread(a.Rows.Len, sampleRows), nil), a.Rows).hints()
		}
		a.Outcomes, a.hints = append(a.Outcomes, o), append(a.hints, o.hints...)
	}
	return a, nil
}

// has reports whether the data has all the given columns.
func (a *Applied) has(columns []int) bool {
	return !slices.ContainsFunc(columns, func(c int) bool { return slices.Contains(a.Missing, a.formula.columns[c]) })
}

func (a *Applied) byRow(ctx context.Context, total *expr.Total) (_ []float64, err error) {
	defer panics.Catch[*PanicError](&err)
	if turn := a.formula.turn(); turn != nil {
		turn.Lock()
		defer turn.Unlock()
	}
	if a.formula.opaque {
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

// Values returns a column for each named value that needs no missing column,
// apart from loglik.
func (a *Applied) Values(ctx context.Context) ([]Column, error) {
	var columns []Column
	b := a.formula.builder
	for _, d := range b.values {
		if d.text == "loglik" || !a.has(a.formula.graph.Columns(d.e)) {
			continue
		}
		b.mu.Lock()
		total := expr.NewTotal(b.g, b.size, expr.Term{Where: b.g.Const(1), Value: d.e})
		b.mu.Unlock()
		values, err := a.byRow(ctx, total)
		if err != nil {
			return nil, err
		}
		columns = append(columns, Numbers(d.text, values))
	}
	return columns, nil
}

// LogDensity returns each row's unweighted log-likelihood, or nil if a column that
// it needs is missing. A value outside its family's support is an error.
func (a *Applied) LogDensity(ctx context.Context) ([]float64, error) {
	f := a.formula
	for _, term := range f.builder.terms {
		if !a.has(f.graph.Columns(term.Where, term.Value)) {
			return nil, nil
		}
	}
	for _, n := range f.lines {
		if _, _, err := n.check(f.graph, a.Rows); err != nil {
			return nil, err
		}
	}
	return a.byRow(ctx, f.likelihood)
}
