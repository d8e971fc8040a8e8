package model

import (
	"fmt"
	"slices"
	"sync"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/numeric"
)

// A Formula is a model compiled from text by [Parse], or by [Observed.Compile].
// It has exact derivatives, and is safe for concurrent use.
type Formula struct {
	sourceText
	observed *Observed         // in place of the text, for a composed model
	aliases  map[string]string // as in Saved

	params      []Param
	constraints []constraint.Constraint
	likelihood  *expr.Total
	valueNames  []string
	condition   *expr.Reader // in place of all else, for a Condition

	columns  []string
	columnAt []int  // where each is first named
	coded    []bool // whether each holds the codes of levels
	readings map[string]reading
	openEnds []openEnd

	// A draft is a model whose parameters or comparisons await the data's levels.
	// It is never run: one of its variants is, which has a coding.
	draft    bool
	coding   Coding
	variants *variants

	design        design
	designColumns []designColumn

	// The penalty and the reports of a text, and those that are Go functions.
	penalty      *expr.Total // negated
	penaltyValue *expr.Scalar
	reportLines  []*reportLine
	penalties    []penalty
	reports      []Report

	lines []*line
	graph *expr.Graph // which holds their expressions
	// builder compiles their distributions when those are asked for.
	builder *builder
	// opaque is set if the lines call Go functions, some of which may take turns.
	opaque bool
	turns  turns
	angles []int
}

// String returns the text that the formula was parsed from, if any.
func (f *Formula) String() string { return string(f.sourceText) }

// Uses implements [Model].
func (f *Formula) Uses() []Use {
	return slices.DeleteFunc(f.design.uses(f.rowUses()), func(use Use) bool {
		return slices.ContainsFunc(f.designColumns, func(c designColumn) bool { return c.name == use.Name && c.value != nil })
	})
}

// rowUses is Uses without the columns that only give weights or clusters.
func (f *Formula) rowUses() []Use {
	uses := []Use{}
	for i, name := range f.columns {
		if slices.Contains(f.columns[:i], name) {
			continue
		}
		use := Use{Name: name, OtherEnd: f.otherEnd(i)}
		if f.draft {
			use.Kind = f.readings[name].kind()
		} else if factor := f.coding.find(name); factor != nil && !factor.Numeric {
			use.Kind = AsText
		} else if factor != nil && factor.Written != nil {
			use.Kind = AsLevels
		}
		uses = append(uses, use)
	}
	return uses
}

// Bind implements [Model].
func (f *Formula) Bind(data *Data) (*Bound, error) { return f.bind(data, f.opaque) }

func (f *Formula) bind(data *Data, opaque bool) (*Bound, error) {
	f, rows, err := f.join(data)
	if err != nil {
		return nil, err
	}
	b, err := f.bindRows(rows, opaque)
	if err != nil {
		return nil, err
	}
	b.OpenEnded = f.countOpenEnded(rows)
	return b, nil
}

// bindRows checks the rows against the lines. With opaque, the log-likelihood,
// the constraints, the penalty and the reports become Go functions.
func (f *Formula) bindRows(rows *Rows, opaque bool) (*Bound, error) {
	constraints := slices.Clone(f.constraints)
	for i := range constraints {
		if opaque && !f.opaque {
			constraints[i].Grad = nil
		}
	}
	b, err := newBound(f.params, constraints, rows, nil)
	if err != nil {
		return nil, err
	}
	b.Coding = f.coding.clone()
	var hints []float64
	if len(f.lines) > 0 {
		some, samples := rows.Select(numeric.Spread(rows.Len, sampleRows), nil), []*sample(nil)
		for i, n := range f.lines {
			censored, hash, err := n.check(f.graph, rows)
			if err != nil {
				return nil, err
			}
			b.Hashes = append(b.Hashes, hash)
			b.Censored, samples = b.Censored+censored, append(samples, n.sample(some, rows))
			b.Outcomes = append(b.Outcomes, &Outcome{formula: f, line: n, names: b.Names, space: b.Space, hints: samples[i].hints()})
			if n.hasIntegral() {
				b.Outcomes[i].landmarks = samples[i].landmarks()
			}
			hints = append(hints, b.Outcomes[i].hints...)
		}
		if opaque == f.opaque {
			b.Starts = f.propose(b, some, samples)
		}
	}
	total := f.likelihood.WithHints(hints)
	if b.Form, b.angles = total, f.angles; opaque {
		b.Form = &Func{LogProb: total.Stage, Concurrent: len(f.turns) == 0}
		b.guard(f.turn())
	}
	for _, r := range f.reportLines {
		b.Reports = append(b.Reports, r.on(b.Outcomes, opaque))
	}
	if f.penalty != nil {
		if opaque {
			return b.completed(nil, penalty{value: f.penaltyValue.Value, size: len(b.Names)})
		}
		b.Penalty, b.Penalized = f.penalty, true
	}
	return b.completed(f.reports, f.penalties...)
}

// turn returns what must be held during calls into the formula, or nil.
func (f *Formula) turn() sync.Locker {
	if len(f.turns) == 0 {
		return nil
	}
	return f.turns
}

func (f *Formula) paramNames() []string {
	names := make([]string, len(f.params))
	for i, p := range f.params {
		names[i] = p.Name
	}
	return names
}

// Opaque returns the same model as a [Func] would state it: the row's
// log-density, each constraint, the penalty and each report are Go functions with
// no derivatives. The bounds, start hints, weights, clusters and distributions
// stay; the starts that families propose do not. It shows what a fit of a Go
// function does on this problem.
func (f *Formula) Opaque() Model { return opaque{f} }

type opaque struct{ formula *Formula }

func (o opaque) Uses() []Use                     { return o.formula.Uses() }
func (o opaque) Bind(data *Data) (*Bound, error) { return o.formula.bind(data, true) }

// Compile returns any model but a [Sample] as a formula.
func Compile(m Model) (*Formula, error) {
	switch m := m.(type) {
	case *Formula:
		return m, nil
	case opaque:
		return m.formula, nil
	case Observed:
		return m.Compile()
	case *Observed:
		return m.Compile()
	case *Func:
		return m.compile()
	case Law:
		return Observed{Law: m}.Compile()
	}
	return nil, fmt.Errorf("a model of type %T has no formula for a row", m)
}
