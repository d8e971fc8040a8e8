package problem

import (
	"fmt"
	"slices"

	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/terminal"
	"github.com/mle/mle/model"
	"gonum.org/v1/gonum/floats/scalar"
)

// A fingerprint tells the rows of one fit from those of another. It has a hash of
// each column, of the weights and of each outcome's observations, all on every row.
type fingerprint struct {
	names     []string
	columns   []uint64
	coding    model.Coding
	weights   uint64
	responses uint64
	// once is that of the values counted once, of which bare says that some are not known.
	once uint64
	bare bool
	// parts takes the place of all that in a joint problem.
	parts []*Problem
	// masses lists the values seen of outcomes that are no counts, and yet give them a probability.
	masses []float64
}

func newFingerprint(b *model.Bound) *fingerprint {
	rows := b.Rows
	f := &fingerprint{coding: b.Coding, weights: rows.WeightsHash()}
	for i := range rows.Columns {
		if !frame.IsComputed(rows.Names[i]) {
			f.names, f.columns = append(f.names, rows.Names[i]), append(f.columns, rows.Hash(i))
		}
	}
	for _, o := range b.Outcomes {
		for _, mass := range bind.Masses(o) {
			if slices.ContainsFunc(o.Observations(o.Rows(rows)), func(x model.Observation) bool { return x.Exact() && x.Low == mass }) {
				f.masses = append(f.masses, mass)
			}
		}
	}
	for _, hash := range b.Hashes { // a sum is the same however lines share the rows out
		f.responses += hash
	}
	for _, term := range bind.TermsOf(b).Once {
		f.once, f.bare = f.once+term.Hash, f.bare || term.Bare
	}
	return f
}

// column returns the hash of the column that an outcome is, if it is one.
func (f *fingerprint) column(o *model.Outcome) (uint64, bool) {
	i := slices.IndexFunc(f.names, func(name string) bool { return name == o.Name() || "`"+name+"`" == o.Name() })
	if i < 0 {
		return 0, false
	}
	return f.columns[i], true
}

// differsIn reports whether two fits are known to have read other values in a column.
// A factor's codes say nothing of its numbers, nor of other codes if its levels are open.
func (f *fingerprint) differsIn(name string, g *fingerprint) bool {
	is := func(c model.Factor) bool { return c.Column == name }
	i, j := slices.IndexFunc(f.coding, is), slices.IndexFunc(g.coding, is)
	if (i < 0) != (j < 0) || i >= 0 && (f.coding[i].Open || g.coding[j].Open) {
		return false
	}
	differs := false
	for i, column := range f.columns {
		for j, other := range g.columns {
			if f.names[i] == name && g.names[j] == name {
				if column == other {
					return false
				}
				differs = true
			}
		}
	}
	return differs
}

// Mismatch says why two problems' likelihoods are not of the same thing, or is empty.
func Mismatch(a, b *Problem) string {
	p, q := a.Data.fingerprint, b.Data.fingerprint
	switch {
	case a.Data.Rows == 0 || b.Data.Rows == 0 || p == nil || q == nil: // a function or an objective that holds its own data
		return ""
	case p.parts != nil || q.parts != nil:
		return partsMismatch(p.parts, q.parts)
	case a.Data.Rows != b.Data.Rows:
		return fmt.Sprintf("one has %s and the other %d", terminal.Count(a.Data.Rows, "row"), b.Data.Rows)
	case !sameCount(a.Data.N, b.Data.N) || p.weights != q.weights:
		return "their rows have different weights"
	}
	stated := len(a.Fitted.Outcomes) > 0 && len(b.Fitted.Outcomes) > 0
	if p.once != q.once && !p.bare && !q.bare || stated && a.CountsOnce != b.CountsOnce {
		return "their terms counted once are not of the same values"
	}
	for _, name := range p.names {
		if p.differsIn(name, q) {
			return "the column " + name + " has other values, or another order"
		}
	}
	if stated {
		return responseMismatch(a, b)
	}
	return columnMismatch(a, b)
}

// sameCount allows for a database, which adds weights in any order.
func sameCount(a, b float64) bool { return scalar.EqualWithinRel(a, b, 1e-11) }

// responseMismatch is [Mismatch] for two models that state their distributions.
func responseMismatch(a, b *Problem) string {
	if !sameCount(a.Data.Censored, b.Data.Censored) {
		return fmt.Sprintf("one has %s and the other %.12g", terminal.Count(a.Data.Censored, "censored or binned observation"), b.Data.Censored)
	}
	// An expression is not its column, even where it changes no row, as min(x, 100) may not.
	same := func(x, y *model.Outcome) bool {
		p, plainX := a.Data.fingerprint.column(x)
		q, plainY := b.Data.fingerprint.column(y)
		return plainX == plainY && p == q
	}
	const other = "they are of different responses, or one transforms it (in place of log(x) ~ normal, write x ~ transformed(log(x), normal(…)), which has the Jacobian)"
	if a.Data.fingerprint.responses != b.Data.fingerprint.responses {
		return other
	}
	for _, x := range a.Fitted.Outcomes {
		if !slices.ContainsFunc(b.Fitted.Outcomes, func(y *model.Outcome) bool { return same(x, y) }) {
			return other
		}
		// A bin has a probability under either kind of law.
		binned := a.Data.Censored == a.Data.N*float64(len(a.Fitted.Outcomes))
		if !binned && !slices.ContainsFunc(b.Fitted.Outcomes, func(y *model.Outcome) bool { return same(x, y) && x.Discrete() == y.Discrete() }) {
			return "one gives probabilities of counts and the other a density"
		}
	}
	if slices.ContainsFunc(a.Fitted.Outcomes, bind.GivenTotal) != slices.ContainsFunc(b.Fitted.Outcomes, bind.GivenTotal) {
		return "one takes the total of its values as given, and the other does not"
	}
	return massMismatch(a.Data.fingerprint.masses, b.Data.fingerprint.masses)
}

// massMismatch is [Mismatch] for the values that each of two models gives a probability.
func massMismatch(p, q []float64) string {
	for _, mass := range slices.Concat(p, q) {
		switch {
		case slices.Contains(p, mass) == slices.Contains(q, mass):
		case mass == 0:
			return "one gives the zeros a probability and the other a density"
		default:
			return fmt.Sprintf("one gives the value %v a probability and the other a density", mass)
		}
	}
	return ""
}

// columnMismatch is [Mismatch] where a model is a bare log-likelihood, of which only
// the columns are known.
func columnMismatch(a, b *Problem) string {
	for _, pair := range [][2]*Problem{{a, b}, {b, a}} {
		for _, o := range pair[0].Fitted.Outcomes {
			if column, plain := pair[0].Data.fingerprint.column(o); plain && !slices.Contains(pair[1].Data.fingerprint.columns, column) {
				return "one is of " + o.Name() + ", which the other does not read"
			}
		}
	}
	p, q := a.Data.fingerprint.columns, b.Data.fingerprint.columns
	if len(p) > 0 && len(q) > 0 && !slices.ContainsFunc(p, func(c uint64) bool { return slices.Contains(q, c) }) {
		return "they have no column in common"
	}
	return ""
}
