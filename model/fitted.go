package model

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// Saved is a model and what it took from its data, as a saved fit holds them.
type Saved struct {
	// Source is the model in the formula language, or empty if it has Go functions.
	Source string `json:"source,omitempty"`
	// Aliases gives the true name of a parameter that Source must call by another.
	Aliases map[string]string `json:"aliases,omitempty"`
	// Columns names the entries of a row, for a Go function that does not.
	Columns []string `json:"columns,omitempty"`
	Coding  Coding   `json:"coding,omitempty"`
	// Landmarks has a list for each outcome, of the places where its integrals look
	// for the mass. They are rounded, and there are none if it has no integral.
	Landmarks [][]float64 `json:"landmarks,omitempty"`
}

// A Fitted is a model with the levels of its fit, and none of the rows.
type Fitted struct {
	// Bound has only its Names, Coding, Space, Outcomes and Reports.
	*Bound
	Model   Model
	columns []string
	rows    int // how many were fitted, or 0 for a fit that was restored
}

// Fitted returns what outlives the rows of b, which m was bound to.
func (b *Bound) Fitted(m Model) *Fitted {
	f := &Fitted{Model: m, Bound: &Bound{Names: b.Names, Coding: b.Coding, Space: b.Space, Outcomes: b.Outcomes, Reports: b.Reports}}
	if b.Rows != nil {
		f.rows = b.Rows.Len
	}
	if g, ok := m.(*Func); ok && g.Columns == nil && g.Response == nil {
		f.columns = b.Rows.Names
	}
	return f
}

// Origin returns the file that the rows were read from, or nil.
func (r *Rows) Origin() *Source {
	if r.data == nil {
		return nil
	}
	return r.data.Source
}

// formula returns the model as a formula with the fit's levels.
func (f *Fitted) formula() (formula *Formula, err error) {
	if len(f.Outcomes) > 0 {
		return f.Outcomes[0].formula, nil
	}
	if g, ok := f.Model.(*Func); ok && g.Columns == nil && g.Response == nil && g.check() == nil {
		return Observed{}.composed(func(c *composer) {
			args, size := g.arguments(c, "", f.columns, -1)
			c.declare(token{text: "loglik"}, c.g.Call(g.routine(g.staged(), size), args...))
		})
	}
	if formula, err = Compile(f.Model); err != nil {
		return nil, err
	}
	return formula.WithCoding(f.Coding)
}

// Save returns the form that is written as JSON.
func (f *Fitted) Save() Saved {
	s := Saved{Columns: slices.Clone(f.columns), Coding: f.Coding.clone()}
	if _, isGo := f.Model.(*Func); !isGo {
		if formula, err := f.formula(); err == nil {
			if f.rows > 0 {
				s.Coding = formula.savedCoding(f.rows)
			}
			s.Source, s.Aliases = formula.source()
			s.Aliases = maps.Clone(s.Aliases)
		}
	}
	for _, o := range f.Outcomes {
		s.Landmarks = append(s.Landmarks, append([]float64{}, o.landmarks...))
	}
	return s
}

// Parse compiles the source.
func (s Saved) Parse() (*Formula, error) {
	if s.Source == "" {
		return nil, errors.New("the model is Go code, which a file cannot hold; a Go program must supply it")
	}
	return parseAliased(s.Source, s.Aliases)
}

// Restore is the reverse of [Fitted.Save]. The model is the one that was fitted, or
// what [Saved.Parse] returns.
func (s Saved) Restore(m Model) (*Fitted, error) {
	f := &Fitted{Model: m, Bound: &Bound{Coding: s.Coding.clone()}, columns: slices.Clone(s.Columns)}
	if whole, ok := m.(*Sample); ok {
		b, err := newBound(whole.Params, whole.Constraints, nil, nil)
		if err != nil {
			return nil, err
		}
		b.guard(whole.turn.unless(whole.Concurrent))
		f.Bound = b
		return f, b.addReports(whole.Reports)
	}
	formula, err := f.formula()
	if err != nil {
		return nil, err
	}
	b, err := newBound(formula.params, slices.Clone(formula.constraints), nil, nil)
	if err != nil {
		return nil, err
	}
	if len(s.Landmarks) != len(formula.lines) {
		return nil, fmt.Errorf("the fit has %d distributions, and the model %d", len(s.Landmarks), len(formula.lines))
	}
	for i, n := range formula.lines {
		marks := slices.Sorted(slices.Values(s.Landmarks[i]))
		b.Outcomes = append(b.Outcomes, &Outcome{formula, n, b.Names, b.Space, marks, marks})
	}
	b.guard(formula.turn())
	for _, r := range formula.reportLines {
		b.Reports = append(b.Reports, r.on(b.Outcomes, false))
	}
	b.Coding, f.Bound = f.Coding, b
	return f, b.addReports(formula.reports)
}

// Uses lists the columns that [Fitted.Apply] reads if they are there.
func (f *Fitted) Uses() []Use {
	formula, err := f.formula()
	if err != nil {
		return []Use{} // Apply reports it
	}
	return formula.rowUses()
}

// Apply is [Formula.Apply] with the fit's levels and landmarks, so that a row's
// results do not depend on the rows beside it.
func (f *Fitted) Apply(data *Data, theta []float64) (*Applied, error) {
	formula, err := f.formula()
	if err != nil {
		return nil, err
	}
	a, err := formula.Apply(data, theta)
	if err != nil {
		return nil, err
	}
	a.Outcomes, a.hints = f.Outcomes, nil
	for _, o := range f.Outcomes {
		a.hints = append(a.hints, o.hints...)
	}
	return a, nil
}
