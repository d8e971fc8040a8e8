package bind

import (
	"fmt"
	"slices"

	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/numeric"
)

// Saved is a model and what it took from its data, as a saved fit holds them.
type Saved struct {
	// Source is the model in the formula language, or empty if it has Go functions.
	Source string `json:"source,omitempty"`
	// Aliases gives the true name of a parameter that Source must call by another.
	Aliases map[string]string `json:"aliases,omitempty"`
	// Columns names the entries of a row, for a Go function that does not.
	Columns []string     `json:"columns,omitempty"`
	Coding  frame.Coding `json:"coding,omitempty"`
	// Landmarks has a list for each outcome, of the places where its integrals look
	// for the mass. They are rounded, and there are none if it has no integral.
	Landmarks [][]float64 `json:"landmarks,omitempty"`
	// Totals has the values that the sums over all rows had in the fit.
	Totals []float64 `json:"totals,omitempty"`
	// Groups has what the rows told of the groups of each factor of random effects.
	Groups []KnownGroups `json:"groups,omitempty"`
	// Covariates sums up the columns that predictions read.
	Covariates []Covariate `json:"covariates,omitempty"`
	// Laplace is as in [Spec].
	Laplace bool `json:"laplace,omitempty"`
}

// Parse compiles the source.
func (s Saved) Parse() (*Formula, error) {
	if s.Source == "" {
		return nil, ErrNoModel
	}
	f, err := Parse(s.Source, s.Aliases)
	if err == nil && s.Laplace {
		return f.WithLaplace()
	}
	return f, err
}

// Restore is the reverse of [Fitted.Save]. The model is the one that was fitted, or
// what [Saved.Parse] returns.
func (s Saved) Restore(m Model) (*Fitted, error) {
	if absent, ok := m.(*Absent); ok {
		return absent.fitted(), nil
	}
	b, err := m.Bind(frame.Saved(s.Columns, s.Coding))
	if err != nil {
		return nil, err
	}
	if len(s.Landmarks) != len(b.Outcomes) {
		return nil, fmt.Errorf("the fit has %d distributions, and the model %d", len(s.Landmarks), len(b.Outcomes))
	}
	for i, o := range b.Outcomes {
		o.landmarks = slices.Sorted(slices.Values(s.Landmarks[i]))
		o.hints = o.landmarks
	}
	f := NewFitted(b, m)
	f.totals, f.known, f.covariates = slices.Clone(s.Totals), s.Groups, slices.Clone(s.Covariates)
	if f.known != nil && f.program != nil {
		if _, err := f.program.knownFactors(f.known); err != nil {
			return nil, err
		}
	}
	return f, nil
}

// A Fitted is a model with the levels of its fit, and none of the rows.
type Fitted struct {
	// Bound has only its Names, Coding, Space, Outcomes and Reports.
	*Bound
	Model   Model
	columns []string  // as in Saved
	rows    int       // how many were fitted, or 0 for a fit that was restored
	totals  []float64 // as in Saved
	known   []KnownGroups
	// covariates is nil until [Fitted.At].
	covariates []Covariate
}

// NewFitted returns what outlives the rows of b, which m was bound to.
func NewFitted(b *Bound, m Model) *Fitted {
	f := &Fitted{Model: m, Bound: &Bound{
		Names: b.Names, Coding: b.Coding, Space: b.Space, Outcomes: b.Outcomes, Reports: b.Reports, program: b.program, compile: b.compile,
	}}
	if b.Rows != nil {
		f.rows = b.Rows.Len
	}
	if g, ok := b.terms.Rows.(*Function); ok && b.compile != nil && g.Columns == nil {
		f.columns = b.Rows.Names
	}
	return f
}

// compiled returns the model's program, with the fit's levels.
func (f *Fitted) compiled() (*program, error) {
	switch {
	case f.program != nil && f.program.grouped != nil:
		return nil, errGroupedFunction
	case f.program != nil:
		return f.program, nil
	case f.compile == nil:
		return nil, fmt.Errorf("a model of type %T has no formula for a row", f.Model)
	}
	formula, err := f.compile()
	if err != nil {
		return nil, err
	}
	return formula.stage.withCoding(nil)
}

// Save returns the form that is written as JSON.
func (f *Fitted) Save() Saved {
	s := Saved{Columns: slices.Clone(f.columns), Coding: frame.CloneCoding(f.Coding), Totals: slices.Clone(f.totals), Groups: f.known}
	if f.program != nil {
		s.Source, s.Aliases = f.program.spec.source()
		s.Laplace = f.program.spec.Laplace && f.program.integral != nil
		if f.rows > 0 {
			s.Coding = f.program.savedCoding(f.rows)
		}
	}
	s.Covariates = savedCovariates(f.covariates, s.Coding)
	for _, o := range f.Outcomes {
		s.Landmarks = append(s.Landmarks, append([]float64{}, o.landmarks...))
	}
	return s
}

// Uses lists the columns that [Fitted.Apply] reads if they are there.
func (f *Fitted) Uses() []frame.Use {
	prog, err := f.compiled()
	if err != nil {
		return []frame.Use{} // Apply reports it
	}
	return prog.newUses(prog.withNeeds(prog.rowUses(prog.kindByCoding), prog))
}

// Apply is [Formula.Apply] with the fit's levels and landmarks, so that a row's
// results do not depend on the rows beside it. Random effects are those of the audience.
func (f *Fitted) Apply(data *frame.Data, theta []float64, audience Audience) (*Applied, error) {
	prog, err := f.compiled()
	if err != nil {
		return nil, err
	}
	if err := f.checkTotals(prog); err != nil {
		return nil, err
	}
	a, err := prog.apply(data, theta, f.totals)
	if err != nil {
		return nil, err
	}
	a.Outcomes, a.hints = f.Outcomes, nil
	for _, o := range f.Outcomes {
		a.hints = append(a.hints, o.hints...)
	}
	return a, a.giveGroups(data, audience, f.known)
}

// At returns the fit with what it takes from the rows of b at theta: its covariates, its groups' effects, and
// the values of its sums over all rows, so that new rows are centred on the mean of the fitted ones.
func (f *Fitted) At(b *Bound, theta []float64) *Fitted {
	f = new(*f)
	f.covariates = covariatesOf(b)
	if engine, _ := b.integral(); engine != nil && checkPoint(b.Names, b.Space, theta) == nil {
		f.known = b.knownGroupsAt(theta)
	}
	if f.program == nil || f.program.builder.totalColumns() == nil {
		return f
	}
	rows, err := b.RowsAt(theta)
	if err != nil { // the fit found no point, and predicts nothing
		return f
	}
	at := *f
	at.totals = nil
	for _, column := range f.program.builder.totalColumns() {
		total := rows.Columns[column][0]
		if !numeric.Finite(total) {
			return f
		}
		at.totals = append(at.totals, total)
	}
	return &at
}

// checkTotals refuses a fit that lacks the values of its sums over all rows.
func (f *Fitted) checkTotals(prog *program) error {
	if want := len(prog.builder.totalColumns()); len(f.totals) != want {
		return fmt.Errorf("the fit holds %d values of sums over all rows, and its model needs %d", len(f.totals), want)
	}
	return nil
}
