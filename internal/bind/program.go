package bind

import (
	"errors"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/family"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/latent"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/span"
	"github.com/mle/mle/internal/syntax"
)

// A program is a model that is compiled for known levels, if it has any.
type program struct {
	inputs
	spec  *Spec
	draft *draft // which it was made from, or nil

	params      []Param
	constraints []constraint.Constraint
	likelihood  *expr.Total
	// manyLevels is nil unless a factor has so many that a search should not see them.
	manyLevels *ManyLevels
	// plan takes its place if rows belong together. dataPlan fills the links of data alone.
	plan, dataPlan *span.Plan
	// fitGrouping is the part of the grouping that plan needs.
	fitGrouping frame.Grouping
	// integral takes it if there are random effects.
	integral  *latent.Plan
	effects   []*effect
	variables []variable // of them all
	// grouped takes it for a Go function of several rows.
	grouped   span.Engine
	breaks    []*expr.Break
	locations []expr.Location
	concavity *expr.Proof // or nil
	angles    []int
	states    int // of a random variable that chooses entries, or 0
	splines   []spline
	narrowed  map[int]narrowing // by the parameter's index

	// The penalty and the reports of a text, and those that are Go functions.
	penalty      *expr.Total // negated
	penaltyValue *expr.Scalar
	reportLines  []*reportLine
	penalties    []penalty
	reports      []Report

	// bareAt has the place of each line with loglik, and selections each where.
	bareAt     []syntax.Pos
	selections []*selection

	once  onceTerms
	lines []*line
	graph *expr.Graph // which holds their expressions
	// builder compiles their distributions when those are asked for.
	builder *builder
	// callsGo is set if the graph calls Go functions, some of which may take turns.
	callsGo bool
	turns   Turns
}

func (prog *program) stated() *Spec { return prog.spec }

func (prog *program) uses() []frame.Use {
	return prog.withDesignUses(prog.withNeeds(prog.rowUses(prog.kindByCoding), prog))
}

func (prog *program) join(data *frame.Data) (*program, *frame.Rows, error) {
	if err := prog.checkColumns(data); err != nil {
		return nil, nil, err
	}
	rows, err := prog.rows(data)
	if err != nil {
		return nil, nil, err
	}
	return prog, rows, prog.checkLevels(rows, nil)
}

func (prog *program) withCoding(c frame.Coding) (*program, error) {
	switch {
	case prog.draft != nil:
		return prog.draft.withCoding(c)
	case len(c) > 0:
		return nil, errors.New("there are levels for a model that has no factor or text")
	}
	return prog, nil
}

// newBound returns the parts of a Bound that need no rows. With opaque, the
// constraints and the reports of a text lose their gradients.
func (prog *program) newBound(opaque bool) (*Bound, error) {
	constraints := slices.Clone(prog.constraints)
	for i := range constraints {
		if opaque && !prog.callsGo {
			constraints[i].Grad = nil
		}
	}
	b, err := Declare(prog.params, constraints)
	if err != nil {
		return nil, err
	}
	prog.applyRanges(b)
	b.terms.noteExternals(prog.spec.Externals)
	b.Coding, b.angles, b.program = frame.CloneCoding(prog.coding), prog.angles, prog
	for _, n := range prog.lines {
		b.Outcomes = append(b.Outcomes, &Outcome{program: prog, line: n, names: b.Names, space: b.Space})
	}
	if opaque {
		b.guard(prog.turns)
	}
	for _, r := range prog.reportLines {
		b.Reports = append(b.Reports, r.on(b.Outcomes, opaque))
	}
	return b, b.addReports(prog.reports)
}

// bindRows checks the rows against the lines. With opaque, the log-likelihood,
// the constraints, the penalty and the reports become Go functions.
func (prog *program) bindRows(rows *frame.Rows, opaque bool) (*Bound, error) {
	b, err := prog.newBound(opaque)
	if err != nil {
		return nil, err
	}
	rows, units, err := prog.arrange(rows)
	if err != nil {
		return nil, err
	}
	b.Rows, b.units, b.opaque = rows, units, opaque
	if err := prog.checkSelections(rows); err != nil {
		return nil, err
	}
	hints, err := prog.observe(b, opaque == prog.callsGo)
	if err != nil {
		return nil, err
	}
	if b.terms.Rows, err = prog.form(prog.fitUnits(rows, units), hints, opaque); err != nil {
		return nil, err
	}
	if f, ok := b.terms.Rows.(*Function); ok && !prog.callsGo {
		b.terms.Rows = f.confinedTo(b.Space)
	}
	b.terms.ManyLevels = prog.manyLevels.with(hints, opaque)
	if !opaque {
		b.terms.breaks, b.terms.concavity = prog.breaks, prog.concavity
		for _, l := range prog.locations {
			b.terms.Locations = append(b.terms.Locations, Location{l.Param, l.Column, l.Scale, l.Power, prog.isCovariate(l.Column)})
		}
	}
	if err := prog.bindOnce(b, opaque && !prog.callsGo); err != nil {
		return nil, err
	}
	switch {
	case prog.penalty == nil:
		return b.penalized(prog.penalties...)
	case opaque:
		return b.penalized(penalty{value: prog.penaltyValue.Value, size: len(b.Names)})
	}
	b.terms.Penalty, b.Penalized = Compiled{prog.penalty}, true
	return b, nil
}

// form returns the log-likelihood of the rows.
func (prog *program) form(units *frame.Units, hints []float64, opaque bool) (Form, error) {
	switch {
	case prog.integral != nil:
		engine, err := prog.integrator(units, hints, opaque)
		return Together{engine, units}, err
	case prog.grouped != nil:
		return Together{prog.grouped, units}, nil
	case prog.plan != nil && opaque:
		return Together{prog.plan.WithHints(hints).AsFunction(), units}, nil
	case prog.plan != nil:
		return Together{prog.plan.WithHints(hints), units}, nil
	case opaque:
		return &Function{LogProb: prog.likelihood.WithHints(hints).Stage}, nil
	}
	return Compiled{prog.likelihood.WithHints(hints)}, nil
}

// isCovariate reports whether a column is known to be no response.
func (prog *program) isCovariate(column int) bool {
	return len(prog.lines) > 0 && !frame.IsComputed(prog.columns[column]) &&
		!slices.ContainsFunc(prog.lines, func(n *line) bool { return slices.Contains(prog.graph.Columns(n.ends[0]), column) })
}

// observe checks each outcome's values, and gives b what follows from them, the starts
// too if it is to propose them. It returns the hints of all outcomes.
func (prog *program) observe(b *Bound, propose bool) (hints []float64, err error) {
	if len(b.Outcomes) == 0 {
		return nil, nil
	}
	var samples []*family.Sample
	var sampled []*frame.Rows
	var censoring []*line
	for _, o := range b.Outcomes {
		censored, hash, err := o.line.checkOwn(prog.graph, b.Rows)
		if err != nil {
			return nil, err
		}
		if censored > 0 {
			b.Censored, censoring = censored, append(censoring, o.line)
		}
		b.Hashes = append(b.Hashes, hash)
		own := o.line.own(b.Rows)
		some := someRows(own)
		s := o.line.sample(some, own)
		o.hints, sampled = o.line.hints(s, own), append(sampled, some)
		if o.line.hasIntegral() {
			o.landmarks = landmarksOf(s)
		}
		samples, hints = append(samples, s), append(hints, o.hints...)
	}
	if len(censoring) > 1 {
		b.Censored = censoredInAny(censoring, b.Rows)
	}
	if propose {
		b.Starts = prog.propose(b, sampled, samples)
	}
	return hints, nil
}

// someRows returns the rows that stand for all where starts and hints are found.
func someRows(all *frame.Rows) *frame.Rows {
	if all.Len <= family.SampleRows {
		return all
	}
	return all.Select(numeric.Spread(all.Len, family.SampleRows), nil)
}
