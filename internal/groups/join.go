package groups

import (
	"errors"
	"slices"

	"github.com/mle/mle/model"
)

// Join puts the parts' tables together in the order of the rows that were split. Each
// table has n rows for each of its part's.
func Join(by []string, parts []Part, tables []*model.Data, rows, n int) (*model.Data, error) {
	size, all := n*rows, slices.Clone(tables[0].Columns)
	for k, c := range all {
		if len(c.Text) > 0 {
			all[k].Text = make([]string, size)
		} else {
			all[k].Numbers = make([]float64, size)
		}
	}
	alike := func(a, b model.Column) bool { return a.Name == b.Name && (len(a.Text) > 0) == (len(b.Text) > 0) }
	for j, table := range tables {
		if !slices.EqualFunc(all, table.Columns, alike) {
			return nil, errors.New(Describe(by, parts[j].Key) + " gives other columns than " + Describe(by, parts[0].Key))
		}
		for k, c := range table.Columns {
			scatter(all[k].Text, c.Text, parts[j].Rows, n)
			scatter(all[k].Numbers, c.Numbers, parts[j].Rows, n)
		}
	}
	return model.Table(all...), nil
}

// scatter copies each run of n values to the place of its row.
func scatter[T any](dst, values []T, rows []int, n int) {
	for i := range len(values) / n {
		copy(dst[rows[i]*n:], values[i*n:][:n])
	}
}
