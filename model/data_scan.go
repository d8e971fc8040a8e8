package model

import (
	"fmt"
	"math"
	"slices"
)

// OnThreads returns the same data, which models check on at most that many
// goroutines. By default, or with 0, they use one on each processor.
func (d *Data) OnThreads(threads int) *Data {
	if d == nil {
		return nil
	}
	with := *d
	with.threads = threads
	return &with
}

// scan returns numeric columns of n rows that are free of NaN, with a summary of each.
func (d *Data) scan(n int, names ...string) (columns [][]float64, found []summary, err error) {
	for _, name := range names {
		c, err := d.Column(name)
		if err != nil {
			return nil, nil, err
		}
		if len(c.Text) > 0 {
			return nil, nil, d.errorf("column %s holds text, want numbers", name)
		}
		columns = append(columns, c.Numbers)
	}
	found = d.summaries(n, columns...)
	for c, s := range found {
		if s.hasNaN {
			return nil, nil, fmt.Errorf("%s: %s is NaN, want a number", d.Where(slices.IndexFunc(columns[c], math.IsNaN)), names[c])
		}
	}
	return columns, found, nil
}
