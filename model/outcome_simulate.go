package model

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mle/mle/internal/panics"
)

// A Censoring says what would have been seen of the value x of an outcome in a
// row, both counted from 0: the ends of an interval, or x twice.
type Censoring func(outcome, row int, x float64) (low, high float64)

// maxSimulated bounds the rows that frequency weights are spelled out into.
const maxSimulated = 20_000_000

// Simulate returns the same model, bound to values drawn from it at theta. Each
// row keeps its covariates and truncation, and one with a frequency weight
// becomes that many rows, unless the data is a table of many like counts, which
// becomes another such table. The new values are the outcomes' Observations. If any
// row is censored or binned, it needs the rule that did that. The penalty, the
// reports, sampling weights and clusters stay, but all draws are independent.
func (b *Bound) Simulate(ctx context.Context, theta []float64, rng *rand.Rand, rule Censoring) (_ *Bound, err error) {
	defer panics.Catch[*PanicError](&err)
	if len(b.Outcomes) == 0 {
		return nil, ErrNoDistribution
	}
	if b.Censored > 0 && rule == nil {
		return nil, errors.New("some rows are censored or binned, so a simulation needs the rule that censors them")
	}
	var rows *Rows
	var origin func(int) int
	var tallied []float64
	if rule == nil {
		rows, tallied = b.tally(theta, rng)
	}
	if rows == nil {
		if rows, origin, err = b.Rows.spelledOut(); err != nil {
			return nil, err
		}
	}
	f := b.Outcomes[0].formula.simulated()
	own := len(f.columns) - 2*len(f.lines)
	rows.Names, rows.Columns, rows.summaries = f.columns, slices.Clip(rows.Columns[:own]), rows.summaries[:min(own, len(rows.summaries))]
	for i, o := range b.Outcomes {
		low := tallied
		if low == nil {
			if low, err = o.draw(ctx, theta, rows, rng); err != nil {
				return nil, err
			}
		}
		high := low
		if rule != nil {
			high = make([]float64, rows.Len)
			for row, x := range low {
				low[row], high[row] = rule(i, origin(row), x)
			}
		}
		rows.Columns = append(rows.Columns, low, high)
	}
	_, opaque := b.Form.(*Func)
	return f.bindRows(rows, opaque)
}

// spelledOut returns a copy of r in which each row stands for one observation,
// and the place in r of each.
func (r *Rows) spelledOut() (*Rows, func(int) int, error) {
	if r.Weights == nil || r.Sampling {
		same := *r
		return &same, func(row int) int { return row }, nil
	}
	if r.N > maxSimulated {
		return nil, nil, fmt.Errorf("the weights stand for %g observations, past the limit of %d for a simulation", r.N, maxSimulated)
	}
	places := make([]int, 0, int(r.N))
	for row, w := range r.Weights {
		if w != math.Floor(w) {
			return nil, nil, fmt.Errorf("%s: the weight is %v, and a simulation needs whole numbers", r.Where(row), w)
		}
		for range int(w) {
			places = append(places, row)
		}
	}
	s := r.Select(places, nil)
	s.Weights, s.N = nil, float64(s.Len)
	return s, func(row int) int { return places[row] }, nil
}

// simulated returns the formula that reads each line's ends from two further columns.
func (f *Formula) simulated() *Formula {
	b := f.builder
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.twin == nil {
		twin := *b.Formula
		twin.columns, twin.lines = slices.Clip(twin.columns), nil
		terms := b.terms[:0:0]
		for i, n := range b.lines {
			at := len(twin.columns)
			twin.coded = append(slices.Clip(twin.coded), false, false)
			twin.columns = append(twin.columns, fmt.Sprintf("(low %d)", i+1), fmt.Sprintf("(high %d)", i+1))
			seen := sighting{n.response, b.g.Column(at), b.g.Column(at + 1), b.g.Const(0), b.g.Const(0)}
			twin.lines = append(twin.lines, b.newLine(n.law, seen, n.at))
			terms = append(terms, twin.lines[i].terms...)
		}
		b.compile(&twin, terms)
		b.twin = &twin
	}
	return b.twin
}
