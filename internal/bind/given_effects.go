package bind

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/latent"
	"github.com/mle/mle/internal/panics"
	"github.com/mle/mle/internal/span"
	"github.com/mle/mle/special"
)

// A variable is one random variable of an effect.
type variable struct {
	latent.Variable
	effect *effect
	name   string
	// value is what the name stands for, and reads lists the columns of its distribution.
	value expr.Expr
	reads []int
}

// listVariables is for when all effects are declared.
func (b *builder) listVariables() {
	for _, e := range b.effects {
		for i, v := range e.variables {
			reads := slices.DeleteFunc(b.g.Columns(v.Prior), func(c int) bool { return c < 0 || c == v.Column })
			b.variables = append(b.variables, variable{v, e, e.names[i], e.values[i], reads})
		}
	}
}

// classes returns the number of values of a categorical variable, or else 0.
func (v variable) classes() int {
	if l := v.effect.law; l != nil && l.categories != nil {
		return l.categories.count
	}
	return 0
}

func (prog *program) isEffect(column int) bool {
	return slices.ContainsFunc(prog.variables, func(v variable) bool { return v.Column == column })
}

// readsEffects reports whether an expression that the model was compiled with does.
func (prog *program) readsEffects(e expr.Expr) bool {
	return prog.variables != nil && slices.ContainsFunc(prog.graph.Columns(e), prog.isEffect)
}

// withoutEffects returns the columns on which a mean over random effects depends, if the
// value that is averaged reads the given ones.
func (prog *program) withoutEffects(columns []int) []int {
	for _, v := range slices.Backward(prog.variables) {
		if i := slices.Index(columns, v.Column); i >= 0 {
			columns = slices.Compact(slices.Sorted(slices.Values(slices.Concat(columns[:i], columns[i+1:], v.reads))))
		}
	}
	return columns
}

// Audience is documented in package mle.
type Audience string

// The audiences.
const (
	Known      Audience = "known"
	Population Audience = "population"
	Typical    Audience = "typical"
)

// givenGroups says which effects new rows have. Each factor's key then holds the place of the
// row's group among the known ones, or -1.
type givenGroups struct {
	Audience
	factors []knownFactor
}

func (g *givenGroups) isTypical() bool { return g != nil && g.Audience == Typical }

// withAbsentGroups puts all rows in one group of each factor that the data has no column for,
// unless a sum needs the groups.
func (prog *program) withAbsentGroups(data *frame.Data, size int) *frame.Data {
	for _, e := range prog.effects {
		summed := slices.ContainsFunc(prog.builder.allLinks(), func(l span.Link) bool { return l.Kind != span.Previous && l.Group == e.key })
		for _, name := range e.by {
			if !summed && !slices.Contains(data.Names(), name) && !slices.Contains(prog.series.names, name) {
				data = frame.With(data, frame.Column{Name: name, Numbers: make([]float64, size)})
			}
		}
	}
	return data
}

// giveGroups says whom a fit's predictions for the data are for.
func (a *Applied) giveGroups(data *frame.Data, audience Audience, known []KnownGroups) (err error) {
	switch {
	case !slices.Contains([]Audience{Known, Population, Typical}, audience):
		return fmt.Errorf("the prediction is for %q, want known, population or typical", audience)
	case a.program.effects == nil && audience != Known:
		return errors.New("the model has no random effects, so there are no groups or population to choose between")
	case a.program.effects == nil:
		return nil
	}
	a.given = &givenGroups{Audience: audience}
	if audience == Known {
		if a.given.factors, err = a.program.knownFactors(known); err != nil {
			return err
		}
	}
	for _, f := range a.given.factors {
		frame.SetColumn(a.Rows, f.key, f.groupsOf(data, a.Rows))
	}
	a.Outcomes = slices.Clone(a.Outcomes)
	for i, o := range a.Outcomes {
		a.Outcomes[i] = o.copy()
		a.Outcomes[i].given = a.given
	}
	return nil
}

// Audiences returns a column for each factor, which says whose effects each row was given.
func Audiences(a *Applied) (columns []frame.Column) {
	if a.given == nil {
		return nil
	}
	for _, f := range a.program.randomFactors() {
		by, key := strings.Join(f[0].by, " and "), f[0].key
		if key < 0 {
			by = "row"
		}
		text := slices.Repeat([]string{string(a.given.Audience)}, a.Rows.Len)
		for row := 0; a.given.Audience == Known && row < len(text); row++ {
			if key < 0 || a.Rows.Columns[key][row] < 0 {
				text[row] = "new"
			}
		}
		columns = append(columns, frame.Column{Name: "effects by " + by, Text: text})
	}
	return columns
}

// meanByRow returns each row's mean of an expression over its hidden variables. The
// expression is built under the builder's lock. With inLogs, it and the means are logs.
func (a *Applied) meanByRow(ctx context.Context, build func(*builder) expr.Expr, inLogs bool) (_ []float64, err error) {
	b := a.program.builder
	b.mu.Lock()
	e := build(b)
	if !slices.ContainsFunc(b.g.Columns(e), b.isEffect) {
		total := expr.NewTotal(b.g, b.size, expr.Term{Where: b.g.Const(1), Value: b.expected(e)})
		b.mu.Unlock()
		return a.byRow(ctx, total)
	}
	f := expr.NewScalar(b.g, b.size, e).Frame(a.hints)
	b.mu.Unlock()

	defer panics.Catch[*PanicError](&err)
	a.program.turns.Lock()
	defer a.program.turns.Unlock()
	if a.program.callsGo {
		defer explainPanic("", a.Names, a.theta)
	}
	f.Set(a.theta)
	row, means := make([]float64, len(b.columns)+2), make([]float64, a.Rows.Len)
	over := a.program.newAverager(a.given, a.theta, row)
	for i := 0; i < len(means) && ctx.Err() == nil; i++ {
		frame.Load(a.Rows, row[:len(b.columns)], i)
		means[i] = over.average(func() float64 { return f.At(row) }, inLogs)
	}
	return means, ctx.Err()
}

// ClassChances returns a column with each row's probability of each value of a categorical
// random variable, as its group has them.
func ClassChances(ctx context.Context, a *Applied) (columns []frame.Column, err error) {
	for _, v := range a.program.variables {
		for class := 1; class <= v.classes() && a.has([]int{v.Column}); class++ {
			isClass := func(b *builder) expr.Expr { return b.g.Apply(expr.Equal, v.value, b.g.Const(float64(class))) }
			chances, err := a.meanByRow(ctx, isClass, false)
			if err != nil {
				return nil, err
			}
			columns = append(columns, frame.Column{Name: ChanceName(v.name, class), Numbers: chances})
		}
	}
	return columns, nil
}

// drawEffects gives the row of a walk its groups' effects, which it draws when it first meets each.
func (w *walk) drawEffects() {
	for i, v := range w.variables {
		if v.Key < 0 {
			w.effects.drawOne(i, w.rng)
			continue
		}
		group := [2]int{i, int(w.row[v.Key])}
		if _, met := w.drawnEffects[group]; !met {
			w.effects.drawOne(i, w.rng)
			w.drawnEffects[group] = w.row[v.Column]
		}
		w.row[v.Column] = w.drawnEffects[group]
	}
}

// GivenDrawnEffects returns some of a bound model's filled rows, each with one draw of its
// random effects given the data, and the outcomes whose distributions are given that draw.
// If the model is right, a row's value is then a draw from its distribution (Waagepetersen, 2006).
// Without random effects, the rows and the outcomes are the model's own.
func GivenDrawnEffects(b *Bound, theta []float64, rows *frame.Rows, seed uint64) (*frame.Rows, []*Outcome) {
	engine, together := b.integral()
	// One draw cannot serve a row that stands for many, each with its own. Those are independent anyway.
	if engine == nil || b.Rows.Weights != nil && !together.Units.Grouped() {
		return rows, b.Outcomes
	}
	prog, heads := b.program, headsOf(together.Units, -1)
	t := &tally{variables: prog.variables, cases: make([][]float64, len(heads))}
	b.visitPosterior(theta, []groupVisitor{{heads, t.add}})
	t.finish()
	cases := make(map[int][]float64, len(heads)) // by the row's place in the table
	for _, row := range heads {
		cases[frame.Place(together.Units.Rows, row)] = t.cases[row]
	}
	n, scoreOf := len(prog.variables), prog.groupScores(rows, seed)
	known, scores, places, drawn := newKnownRow(n), make([]float64, n), make([]int, n), make([][]float64, n)
	for i := range n {
		places[i], drawn[i] = i, slices.Repeat([]float64{math.NaN()}, rows.Len)
	}
	for row := range rows.Len {
		known.setCases(cases[frame.Place(rows, row)], places)
		share := 0.0 // of the cases, which the first discrete variable's score chooses between
		for i, v := range slices.Backward(prog.variables) {
			scores[i] = scoreOf(i, row)
			if v.Discrete {
				share = special.NormCDF(scores[i])
			}
		}
		known.chooseAt(share)
		for i := range n {
			drawn[i][row] = known.value(i, scores)
		}
	}
	rows = frame.Unshared(rows)
	for i, v := range prog.variables {
		frame.SetColumn(rows, v.Column, drawn[i])
	}
	outcomes := make([]*Outcome, len(b.Outcomes))
	for i, o := range b.Outcomes {
		outcomes[i] = o.copy()
		outcomes[i].effectsHeld = true
	}
	return rows, outcomes
}

// groupScores returns a function that gives a variable a random Normal score on a row, the same
// on all the rows of its group.
func (prog *program) groupScores(rows *frame.Rows, seed uint64) func(variable, row int) float64 {
	rng, drawn := rand.New(rand.NewPCG(seed, 2)), map[[2]int]float64{}
	return func(variable, row int) float64 {
		key := prog.variables[variable].Key
		if key < 0 {
			return rng.NormFloat64()
		}
		group := [2]int{variable, int(rows.Columns[key][row])}
		if _, met := drawn[group]; !met {
			drawn[group] = rng.NormFloat64()
		}
		return drawn[group]
	}
}
