package bind

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/syntax"
	"gonum.org/v1/gonum/floats"
)

// onceTerms are the part of a likelihood that is for no row.
type onceTerms struct {
	at    []syntax.Pos // of each statement
	slots []slot
	lines []*line
	terms []expr.Term
	total *expr.Total // of those
	// ofRows are the sums that became terms of the rows.
	ofRows []expr.Term
	// functions are terms in Go.
	functions []penalty
	// bare is set if a term has no distribution, and readsRows if one has a sum or a mean.
	bare, readsRows bool
}

// A slot is a number that terms counted once read: a given value, or a function of all rows.
type slot struct {
	value    float64
	function string // sum, mean or logsumexp
	of       *expr.Reader
	isCount  bool // it is sum(1)
	at       syntax.Pos
}

// A OnceTerm is a part of the log-likelihood that is counted once. Its form reads one row.
type OnceTerm struct {
	Form Form
	Row  *frame.Rows
	// Bare says that the term has no distribution, so that nothing tells how it would vary.
	Bare bool
	// Hash is that of the values which it gives distributions of.
	Hash uint64
}

// ErrBareOnce is the error for needing to know how a bare term counted once would vary.
var ErrBareOnce = errors.New("a term counted once has no distribution, so nothing says how it would vary; state it with ~, or among the Measured of a Go model")

// on returns the slot's value for the rows, each counted by its frequency.
func (s slot) on(rows *frame.Rows) float64 {
	if s.of == nil {
		return s.value
	}
	values := make([]float64, 0, rows.Len)
	s.of.Read(rows.Columns, rows.Len, func(_ int, v [][]float64) { values = append(values, v[0]...) })
	if s.function == "logsumexp" {
		for i := range values {
			values[i] += math.Log(rows.Weight(i))
		}
		return floats.LogSumExp(values)
	}
	if rows.Weights != nil {
		floats.Mul(values, rows.Weights)
	}
	if s.function == "mean" {
		return floats.SumCompensated(values) / rows.N
	}
	return floats.SumCompensated(values)
}

// bindOnce gives b its terms counted once. With opaque, they have no derivatives.
func (prog *program) bindOnce(b *Bound, opaque bool) error {
	o := &prog.once
	if o.readsRows && b.Rows.Sampling {
		return errors.New("a term counted once cannot sum rows that have sampling weights")
	}
	if o.total != nil {
		values := make([]float64, len(o.slots))
		for i, s := range o.slots {
			values[i] = s.on(b.Rows)
			if s.of != nil && !numeric.Finite(values[i]) {
				return s.at.Errorf("the %s over the rows is %v, want a finite number", s.function, values[i])
			}
		}
		term, err := prog.onceTerm(values, opaque)
		if err != nil {
			return err
		}
		b.terms.Once = append(b.terms.Once, term)
	}
	return b.addOnceFunctions(o.functions...)
}

// addOnceFunctions adds those of the Go terms that have a function.
func (b *Bound) addOnceFunctions(functions ...penalty) error {
	if slices.ContainsFunc(functions, func(p penalty) bool { return p.value == nil && p.grad != nil }) {
		return errors.New("the model has a OnceGrad but no Once")
	}
	if form := sumOfFunctions(1, functions); form != nil {
		b.terms.Once = append(b.terms.Once, OnceTerm{Form: b.confined(form), Row: &frame.Rows{Len: 1, N: 1}, Bare: true})
	}
	return nil
}

// onceTerm returns the compiled terms, with the given values in their slots.
func (prog *program) onceTerm(values []float64, opaque bool) (OnceTerm, error) {
	o, table := &prog.once, &frame.Data{Source: &frame.Source{Rows: 1}}
	for i, v := range values {
		table.Columns = append(table.Columns, frame.Column{Name: strconv.Itoa(i), Numbers: []float64{v}})
	}
	row, err := frame.NewRows(table, table.Names(), frame.Design{})
	if err != nil {
		return OnceTerm{}, errors.New("a value that is counted once is NaN")
	}
	term := OnceTerm{Row: row, Bare: o.bare}
	var hints []float64
	for _, n := range o.lines {
		_, hash, err := n.check(prog.graph, row)
		if refusal, ok := errors.AsType[*frame.ValueError](err); ok {
			err = n.at.Errorf("%s", refusal.Words(refusal.Values))
		}
		if err != nil {
			return OnceTerm{}, err
		}
		term.Hash, hints = term.Hash+hash, append(hints, n.sample(row, row).Values...)
	}
	total := o.total.WithHints(hints)
	term.Form = Compiled{total}
	if opaque {
		term.Form = &WholeSample{LogLik: func(theta []float64, _ [][]float64) float64 { return total.Stage(theta)(slices.Clone(values)) }}
	}
	return term, nil
}

// OnceAlone returns the model with only its terms counted once, or nil if it has none.
func OnceAlone(b *Bound) *Bound {
	if b.terms.Once == nil {
		return nil
	}
	nothing := expr.NewTotal(expr.NewGraph(), len(b.Names), expr.Term{Where: expr.Always})
	terms := Terms{Rows: Compiled{nothing}, Once: b.terms.Once, Turns: b.terms.Turns, Serial: b.terms.Serial, Confined: b.terms.Confined}
	return &Bound{Names: b.Names, Space: b.Space, Start: b.Start, Rows: &frame.Rows{Len: 1, N: 1}, terms: terms}
}

// Varies returns an error unless the model says how its terms counted once would vary.
func Varies(b *Bound) error {
	if slices.ContainsFunc(b.terms.Once, func(t OnceTerm) bool { return t.Bare }) {
		return ErrBareOnce
	}
	return nil
}

// Remeasured returns the model with its terms counted once drawn anew at theta, and the
// number of observations that it then has. Its rows stay as they are.
func Remeasured(ctx context.Context, b *Bound, theta []float64, rng *rand.Rand) (_ *Bound, count float64, err error) {
	if err := Varies(b); err != nil || b.terms.Once == nil {
		return b, b.Rows.N, err
	}
	prog, old := b.program, b.terms.Once[0]
	values, held, count := frame.Load(old.Row, make([]float64, len(old.Row.Columns)), 0), jointDraws{}, b.Rows.N
	for _, n := range prog.once.lines {
		o := &Outcome{program: prog, line: n, names: b.Names, space: b.Space, hints: n.sample(old.Row, old.Row).Values}
		if n.column < 0 || prog.once.slots[n.column].of != nil && !(prog.once.slots[n.column].isCount && n.discrete) || len(prog.programsOf(n.law).covariates) > 0 {
			return nil, 0, n.at.Errorf("a term counted once can be drawn anew only if it is of an exact number or of sum(1), and its distribution does not read the rows")
		}
		if values[n.column], err = o.drawOnce(ctx, held, theta, b.Rows.Select([]int{0}, nil), rng); err != nil {
			return nil, 0, err
		}
		if prog.once.slots[n.column].isCount {
			count = values[n.column]
		}
	}
	_, opaque := old.Form.(*WholeSample)
	term, err := prog.onceTerm(values, opaque)
	with := *b
	with.terms.Once = []OnceTerm{term}
	return &with, count, err
}

// drawOnce returns a value for a line that is counted once. A count of the rows is
// above 0, since data with no rows would not have been fitted.
func (o *Outcome) drawOnce(ctx context.Context, held jointDraws, theta []float64, row *frame.Rows, rng *rand.Rand) (float64, error) {
	const tries = 1000
	for range tries {
		drawn, err := held.draw(ctx, o, theta, row, rng)
		if err != nil {
			return 0, err
		}
		if drawn[0] > 0 || !o.program.once.slots[o.line.column].isCount {
			return drawn[0], nil
		}
	}
	return 0, o.line.at.Errorf("nearly every draw has no rows")
}

// recounted returns count observations, drawn with replacement from rows that are one each,
// with their origins. The covariates of an extended fit are a sample, as its values are.
func recounted(rows *frame.Rows, origin func(int) int, count float64, rng *rand.Rand) (*frame.Rows, func(int) int, error) {
	if count == rows.N {
		return rows, origin, nil
	}
	if count > frame.MaxSimulated {
		return nil, nil, fmt.Errorf("a draw has %g observations, past the limit of %d for a simulation", count, frame.MaxSimulated)
	}
	places := make([]int, int(count))
	for i := range places {
		places[i] = rng.IntN(rows.Len)
	}
	return rows.Select(places, nil), func(row int) int { return origin(places[row]) }, nil
}
