package bind

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/panics"
)

// Censoring is documented in package model.
type Censoring func(outcome, row int, x float64) (low, high float64)

// Simulate returns the same model, bound to values drawn from it at theta. Each
// row keeps its covariates and truncation, and one with a frequency weight
// becomes that many rows, unless the data is a table of many like counts, which
// becomes another such table. The new values are the outcomes' Observations. If any
// row is censored or binned, it needs the rule that did that. The penalty, the
// reports, sampling weights and clusters stay, but all draws are independent.
// Terms counted once are drawn too, and with sum(1) so is the number of rows.
func (b *Bound) Simulate(ctx context.Context, theta []float64, rng *rand.Rand, rule Censoring) (_ *Bound, err error) {
	defer panics.Catch[*PanicError](&err)
	if len(b.Outcomes) == 0 {
		return nil, ErrNoDistribution
	}
	if b.Censored > 0 && rule == nil {
		return nil, errors.New("some rows are censored or binned, so a simulation needs the rule that censors them")
	}
	if b.program.once.ofRows != nil {
		return nil, ErrBareOnce
	}
	remeasured, count, err := Remeasured(ctx, b, theta, rng)
	if err != nil {
		return nil, err
	}
	var drawn *Bound
	switch together := b.Outcomes[0].program.together(); {
	case together && slices.ContainsFunc(b.program.once.slots, func(s slot) bool { return s.isCount }):
		return nil, errors.New("the number of rows cannot be drawn anew where rows belong together")
	case together:
		drawn, err = b.simulateTogether(ctx, theta, rng, rule)
	default:
		drawn, err = b.simulateRows(ctx, theta, count, rng, rule)
	}
	if err == nil {
		drawn.terms.Once = remeasured.terms.Once
	}
	return drawn, err
}

// simulateRows is Simulate for so many independent observations.
func (b *Bound) simulateRows(ctx context.Context, theta []float64, count float64, rng *rand.Rand, rule Censoring) (_ *Bound, err error) {
	var rows *frame.Rows
	var origin func(int) int
	var tallied []float64
	if rule == nil {
		rows, tallied = b.tally(theta, count, rng)
	}
	if rows == nil {
		if rows, origin, err = frame.Expand(b.Rows); err != nil {
			return nil, err
		}
		if rows, origin, err = recounted(rows, origin, count, rng); err != nil {
			return nil, err
		}
	}
	f := b.Outcomes[0].program.simulated()
	own := len(f.columns) - 2*len(f.lines)
	frame.KeepColumns(rows, own)
	rows.Names = f.columns
	held := jointDraws{}
	for i, o := range b.Outcomes {
		if o.line.joint != nil && rule != nil {
			return nil, fmt.Errorf("the values of %s cannot be censored", o.line.name)
		}
		low := tallied
		if low == nil {
			if low, err = o.drawOwn(rows, func(own *frame.Rows) ([]float64, error) { return held.draw(ctx, o, theta, own, rng) }); err != nil {
				return nil, err
			}
		}
		if err := o.checkFinite(low); err != nil && rule == nil {
			return nil, err
		}
		high := low
		if rule != nil {
			high = make([]float64, rows.Len)
			for _, row := range o.line.places(rows) {
				low[row], high[row] = rule(i, origin(row), low[row])
			}
		}
		if o.line.only != nil {
			low, high = frame.Patched(frame.Column{Numbers: low}).Numbers, frame.Patched(frame.Column{Numbers: high}).Numbers
		}
		rows.Columns = append(rows.Columns, low, high)
	}
	_, opaque := b.terms.Rows.(*Function)
	return f.bindRows(rows, opaque)
}

// simulated returns the program that reads each line's ends from two further columns.
func (prog *program) simulated() *program {
	b := prog.builder
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.simulation == nil {
		drawn := *b.program
		drawn.columns, drawn.lines = slices.Clip(drawn.columns), nil
		terms := b.terms[:0:0]
		for i, n := range b.lines {
			at := len(drawn.columns)
			drawn.coded = append(slices.Clip(drawn.coded), false, false)
			drawn.columns = append(drawn.columns, fmt.Sprintf("(low %d)", i+1), fmt.Sprintf("(high %d)", i+1))
			seen := measurement{name: n.response, low: b.g.Column(at), high: b.g.Column(at + 1), left: b.g.Const(0), right: b.g.Const(0)}
			if n.joint != nil { // its lines are adjacent, and its values exact
				first := at - 2*slices.Index(n.joint.margins, n.law)
				seen.high = seen.low
				for k := range n.joint.margins {
					seen.list = append(seen.list, b.g.Column(first+2*k))
				}
			}
			drawn.lines = append(drawn.lines, b.restrict(b.newLine(n.law, seen, n.at), n.only))
			terms = append(terms, drawn.lines[i].terms...)
		}
		b.compile(&drawn, terms)
		b.simulation = &drawn
	}
	return b.simulation
}

const (
	// Finding how often one value comes up takes as long as tallyCost single draws.
	tallyCost = 100
	// mostTallied bounds the width of the bulk of a table.
	mostTallied = 10_000
)

// tally draws a table of counts with frequency weights, at a cost that goes by its
// distinct values. It returns a weighted row for each, or nil if the data is no
// such table or single draws are quicker.
func (b *Bound) tally(theta []float64, count float64, rng *rand.Rand) (*frame.Rows, []float64) {
	o, r := b.Outcomes[0], b.Rows
	if len(b.Outcomes) > 1 || o.line.only != nil || !o.Discrete() || r.Weights == nil || r.Sampling || r.Clusters != nil || r.N < tallyCost ||
		!o.Shared() || slices.ContainsFunc(r.Weights, func(w float64) bool { return w != math.Floor(w) }) {
		return nil, nil
	}
	d, err := o.AtRow(theta, r, 0)
	if err != nil || !(d.InverseSurvival(1/r.N)-d.Quantile(1/r.N)+1 < min(r.N/tallyCost, mostTallied)) {
		return nil, nil
	}
	var values, weights []float64
	// share divides n draws, whose CDFs lie between two probabilities, among the
	// value in the middle and those on either side.
	var share func(n, from, to float64) bool
	share = func(n, from, to float64) bool {
		if n == 0 {
			return true
		}
		middle := (from + to) / 2
		x := d.Quantile(middle)
		below, through := max(from, min(d.CDF(x-1), middle)), min(to, max(d.CDF(x), middle))
		if !(from < middle && middle < to) || math.IsNaN(below+through) || math.IsInf(x, 0) {
			return false
		}
		left := numeric.Binomial(n, (below-from)/(to-from), rng)
		own := numeric.Binomial(n-left, (through-below)/(to-below), rng)
		if own > 0 {
			values, weights = append(values, x), append(weights, own)
		}
		return share(left, from, below) && share(n-left-own, through, to)
	}
	if !share(count, 0, 1) {
		return nil, nil
	}
	rows := r.Select(make([]int, len(values)), nil)
	rows.Weights, rows.N = weights, count
	return rows, values
}
