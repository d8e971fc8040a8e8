package bind

import (
	"cmp"
	"math"
	"slices"

	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/family"
	"github.com/mle/mle/internal/frame"
)

// A transformStart proposes the parameters of a transform, so that it takes the whole sample
// to values that the other law allows. That law then proposes its own from those.
type transformStart struct {
	steps  []expr.Step
	column int
	// values has what each step gets from the column, and then the function's value.
	values   []expr.Expr
	possible expr.Expr
	of       *law
}

func (t *transformer) proposer(column int) func(*proposal, *family.Sample) {
	x := t.g.Column(column)
	start := &transformStart{steps: t.m.Steps, column: column, possible: t.possible(x), of: t.of}
	for i := range len(t.m.Steps) + 1 {
		start.values = append(start.values, t.m.Prefix(i).At(x))
	}
	return start.propose
}

// function returns e as a function of the column. The first row stands for the others.
func (t *transformStart) function(p *proposal, e expr.Expr) func(x float64) float64 {
	value := expr.NewScalar(p.g, len(p.theta), e).Stage(p.theta)
	row := frame.Load(p.rows, make([]float64, len(p.rows.Columns)), 0)
	return func(x float64) float64 {
		row[t.column] = x
		return value(row)
	}
}

// mapped returns the sample of e.
func (t *transformStart) mapped(p *proposal, e expr.Expr, s *family.Sample) *family.Sample {
	f := t.function(p, e)
	least, greatest := s.Extremes()
	least, greatest = f(least), f(greatest)
	m := &family.Sample{Weights: slices.Clone(s.Weights), Extremes: func() (_, _ float64) { return min(least, greatest), max(least, greatest) }}
	for _, x := range s.Values {
		m.Values = append(m.Values, f(x))
	}
	if greatest < least {
		slices.Reverse(m.Values)
		slices.Reverse(m.Weights)
	}
	return m
}

func (t *transformStart) propose(p *proposal, s *family.Sample) {
	budget := 50 // of tries, each of which compiles a few small programs
	if !t.settle(p, s, 0, &budget) {
		for _, step := range t.steps { // a censored value need not be possible
			if step.Kind == expr.Adds {
				p.aim(step.By, 0)
			} else {
				p.aim(step.By, 1)
			}
		}
	}
	t.of.propose(p, t.mapped(p, t.values[len(t.steps)], s))
}

// settle tries operands for the steps from i on, and reports whether some make both extremes possible.
func (t *transformStart) settle(p *proposal, s *family.Sample, i int, budget *int) bool {
	for i < len(t.steps) && !p.g.UsesParams(t.steps[i].By) {
		i++
	}
	if i == len(t.steps) {
		possible := t.function(p, t.possible)
		least, greatest := s.Extremes()
		return possible(least) != 0 && possible(greatest) != 0
	}
	before := slices.Clone(p.theta)
	for _, operand := range operandsFor(t.steps[i].Kind, t.mapped(p, t.values[i], s)) {
		*budget--
		p.aim(t.steps[i].By, operand)
		if *budget > 0 && t.settle(p, s, i+1, budget) {
			return true
		}
		copy(p.theta, before)
	}
	return false
}

// operandsFor lists the operands to try in a step that gets the given values.
func operandsFor(kind expr.StepKind, s *family.Sample) []float64 {
	least, greatest := s.Extremes()
	beyond := 1.1 * max(math.Abs(least), math.Abs(greatest))
	switch kind {
	case expr.Adds: // a threshold lies a little outside the values, by the width of their nearest quarter
		spread := cmp.Or((greatest-least)/10, 1)
		below, above := cmp.Or(s.Quantile(0.25)-least, spread)/2, cmp.Or(greatest-s.Quantile(0.75), spread)/2
		return []float64{below - least, -greatest - above}
	case expr.Multiplies:
		return []float64{1, 1 / beyond}
	case expr.Divides:
		return []float64{1, beyond}
	}
	return []float64{0.5}
}
