package problem

import (
	"slices"

	"github.com/mle/mle/model"
)

// A Fingerprint tells the rows of one fit from those of another. It has a hash of
// each column, of the weights and of each outcome's observations, all on every row.
type Fingerprint struct {
	Names     []string
	Columns   []uint64
	coding    model.Coding
	Weights   uint64
	Responses []uint64
}

func newFingerprint(b *model.Bound) *Fingerprint {
	rows := b.Rows
	f := &Fingerprint{Names: slices.Clone(rows.Names), coding: b.Coding, Weights: rows.WeightsHash()}
	for i := range rows.Columns {
		f.Columns = append(f.Columns, rows.Hash(i))
	}
	f.Responses = slices.Sorted(slices.Values(b.Hashes))
	return f
}

// Column returns the hash of the column that an outcome is, if it is one.
func (f *Fingerprint) Column(o *model.Outcome) (uint64, bool) {
	i := slices.IndexFunc(f.Names, func(name string) bool { return name == o.Name() || "`"+name+"`" == o.Name() })
	if i < 0 {
		return 0, false
	}
	return f.Columns[i], true
}

// DiffersIn reports whether two fits are known to have read other values in a column.
// A factor's codes say nothing of its numbers, nor of other codes if its levels are open.
func (f *Fingerprint) DiffersIn(name string, g *Fingerprint) bool {
	is := func(c model.Factor) bool { return c.Column == name }
	i, j := slices.IndexFunc(f.coding, is), slices.IndexFunc(g.coding, is)
	if (i < 0) != (j < 0) || i >= 0 && (f.coding[i].Open || g.coding[j].Open) {
		return false
	}
	differs := false
	for i, column := range f.Columns {
		for j, other := range g.Columns {
			if f.Names[i] == name && g.Names[j] == name {
				if column == other {
					return false
				}
				differs = true
			}
		}
	}
	return differs
}
