package frame

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/mle/mle/internal/parallel"
	"github.com/mle/mle/internal/vec"
)

// OnThreads returns the same data, which models check on at most that many
// goroutines. By default, or with 0, they use one on each processor.
func OnThreads(d *Data, threads int) *Data {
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
			return nil, nil, Errorf(d, "column %s holds text, want numbers", name)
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

// scanCells values take as long to scan as waking a thread does.
const scanCells = 1 << 18

// A summary is what one pass over a column, or a piece of it, finds. The pass waits
// on memory, so the hash adds little to it.
type summary struct {
	least, greatest float64
	hasNaN          bool
	hash            uint64
}

// summarize scans a column's values from the row first on.
func summarize(values []float64, first int) (s summary) {
	s.least, s.greatest, s.hasNaN, s.hash = vec.RangeHash(values, first)
	return s
}

func (s summary) join(t summary) summary {
	return summary{min(s.least, t.least), max(s.greatest, t.greatest), s.hasNaN || t.hasNaN, s.hash + t.hash}
}

// summaries scans columns of n rows, on as many threads as pay.
func (d *Data) summaries(n int, columns ...[]float64) []summary {
	pieces, threads := 1+n/scanCells, 1
	if n*len(columns) >= 2*scanCells && d != nil {
		threads = d.threads
	}
	found, _ := parallel.Map(context.Background(), pieces*len(columns), threads, func(job int) (summary, error) {
		c, piece := job/pieces, job%pieces
		lo, hi := piece*n/pieces, (piece+1)*n/pieces
		return summarize(columns[c][lo:hi], lo), nil
	})
	joined := make([]summary, len(columns))
	for c := range joined {
		joined[c] = found[c*pieces]
		for _, piece := range found[c*pieces+1 : (c+1)*pieces] {
			joined[c] = joined[c].join(piece)
		}
	}
	return joined
}

// Hash returns a hash of all the values of a column, in their order. Like the other
// hashes of rows, it is for comparing within one process, and not for saving.
func (r *Rows) Hash(column int) uint64 {
	if column < len(r.summaries) {
		return r.summaries[column].hash
	}
	return r.data.summaries(r.Len, r.Columns[column])[0].hash
}

// WeightsHash returns a hash of the weights, or 0 if every row weighs 1.
func (r *Rows) WeightsHash() uint64 {
	if r.Weights == nil {
		return 0
	}
	s := r.data.summaries(r.Len, r.Weights)[0]
	if s.least == 1 && s.greatest == 1 {
		return 0
	}
	return s.hash
}

// Hash returns the part of a column's hash that its values from the row first on make up.
func Hash(values []float64, first int) uint64 { return summarize(values, first).hash }
