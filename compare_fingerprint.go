package mle

import (
	"fmt"
	"slices"

	"github.com/mle/mle/internal/render"
	"github.com/mle/mle/model"
)

// A fingerprint tells the rows of one fit from those of another. It has a hash of
// each column, of the weights and of each outcome's observations, all on every row.
type fingerprint struct {
	names     []string
	columns   []uint64
	coding    model.Coding
	weights   uint64
	responses []uint64
}

func newFingerprint(b *model.Bound) fingerprint {
	rows := b.Rows
	f := fingerprint{names: slices.Clone(rows.Names), coding: b.Coding, weights: rows.WeightsHash()}
	for i := range rows.Columns {
		f.columns = append(f.columns, rows.Hash(i))
	}
	f.responses = slices.Sorted(slices.Values(b.Hashes))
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
				if differs = column != other; !differs {
					return false
				}
			}
		}
	}
	return differs
}

// mismatch says why two fits' likelihoods are not of the same thing, or is empty.
func mismatch(a, b *Result) string {
	p, q := &a.print, &b.print
	switch {
	case a.Rows == 0 || b.Rows == 0: // a function that holds its own data
		return ""
	case a.loaded || b.loaded:
		return "one was loaded, so its rows cannot be checked; fit it again, with Settings.From"
	case a.Rows != b.Rows:
		return fmt.Sprintf("one has %s and the other %d", render.Count(a.Rows, "row"), b.Rows)
	case a.N != b.N || p.weights != q.weights:
		return "their rows have different weights"
	}
	for _, name := range p.names {
		if p.differsIn(name, q) {
			return "the column " + name + " has other values, or another order"
		}
	}
	if len(a.outcomes) > 0 && len(b.outcomes) > 0 {
		return responseMismatch(a, b)
	}
	for _, pair := range [][2]*Result{{a, b}, {b, a}} {
		for _, o := range pair[0].outcomes {
			if column, plain := pair[0].print.column(o); plain && !slices.Contains(pair[1].print.columns, column) {
				return "one is of " + o.Name() + ", which the other does not read"
			}
		}
	}
	if len(p.columns) > 0 && len(q.columns) > 0 && !slices.ContainsFunc(p.columns, func(c uint64) bool { return slices.Contains(q.columns, c) }) {
		return "they have no column in common"
	}
	return ""
}

// responseMismatch is [mismatch] for two models that state their distributions.
func responseMismatch(a, b *Result) string {
	if a.Censored != b.Censored {
		return fmt.Sprintf("one has %s and the other %.12g", render.Count(a.Censored, "censored or binned observation"), b.Censored)
	}
	// An expression is not its column, even where it changes no row, as min(x, 100) may not.
	same := func(x, y *model.Outcome) bool {
		p, plainX := a.print.column(x)
		q, plainY := b.print.column(y)
		return plainX == plainY && p == q
	}
	const other = "they are of different responses, or one transforms it (in place of log(x) ~ normal, write x ~ lognormal)"
	if !slices.Equal(a.print.responses, b.print.responses) {
		return other
	}
	for _, x := range a.outcomes {
		if !slices.ContainsFunc(b.outcomes, func(y *model.Outcome) bool { return same(x, y) }) {
			return other
		}
		// A bin has a probability under either kind of law.
		binned := a.Censored == a.N*float64(len(a.outcomes))
		if !binned && !slices.ContainsFunc(b.outcomes, func(y *model.Outcome) bool { return same(x, y) && x.Discrete() == y.Discrete() }) {
			return "one gives probabilities of counts and the other a density"
		}
	}
	return ""
}
