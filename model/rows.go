package model

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/mle/mle/internal/parallel"
	"github.com/mle/mle/internal/vec"
)

// Rows is the part of the data that a model reads: numeric columns of equal
// length, without the rows of weight 0. It must not be changed.
type Rows struct {
	Names   []string
	Columns [][]float64
	// Weights has a weight above 0 for each row, or is nil.
	Weights []float64
	// Sampling says that Weights are sampling weights: a row is one observation,
	// whatever it weighs. Otherwise they are frequencies.
	Sampling bool
	// Clusters has each row's cluster, from 0 up to ClusterCount, or is nil if all
	// rows are independent. A selection keeps both, so it may lack some clusters.
	Clusters     []int32
	ClusterCount int
	// Len is the number of rows.
	Len int
	// N is the number of observations: Len, or the sum of the frequencies.
	N float64
	// Skipped counts the data's rows of weight 0.
	Skipped int

	data      *Data
	summaries []summary // of the first columns, if the search for NaN found them
	origin    []int     // each row's place in data; nil if it is the same
}

// rows checks the named columns and those of the design, and returns them.
func (d *Data) rows(names []string, drawn design) (*Rows, error) {
	n, err := d.length()
	if err != nil {
		return nil, err
	}
	r := &Rows{Names: names, Len: n, N: float64(n), data: d}
	if r.Columns, r.summaries, err = d.scan(n, names...); err != nil {
		return nil, err
	}
	return drawn.apply(r)
}

// weighted returns the unweighted rows r with the given weights,
// which errors call by name.
func (r *Rows) weighted(name string, weights []float64) (*Rows, error) {
	w := *r
	w.Weights = weights
	least, most, hasNaN := vec.Range(weights)
	if hasNaN || least < 0 || math.IsInf(most, 1) {
		row := slices.IndexFunc(weights, func(v float64) bool { return !(v >= 0) || math.IsInf(v, 1) })
		return nil, &valueError{r.Where(row), []any{weights[row]}, func(v []any) string {
			return fmt.Sprintf("the weight %s is %v, want a finite number that is not negative", name, v[0])
		}}
	}
	switch w.N = vec.Sum(weights); {
	case w.N == 0:
		return nil, r.data.errorf("every row has weight 0")
	case math.IsInf(w.N, 0):
		return nil, r.data.errorf("the sum of the weights %s overflows", name)
	case least > 0:
		return &w, nil
	}
	kept := make([]int, 0, w.Len)
	for i, v := range weights {
		if v > 0 {
			kept = append(kept, i)
		}
	}
	w.Skipped += w.Len - len(kept)
	return w.Select(kept, nil), nil
}

// Select returns a copy of the given rows, with the weight of rows[i]
// multiplied by factors[i], or by 1 if factors is nil. A row may repeat.
func (r *Rows) Select(rows []int, factors []float64) *Rows {
	s := &Rows{Names: r.Names, Len: len(rows), N: float64(len(rows)), Skipped: r.Skipped, data: r.data}
	threads := 1
	if len(rows)*len(r.Columns) > scanCells && r.data != nil {
		threads = r.data.threads
	}
	s.Columns, _ = parallel.Map(context.Background(), len(r.Columns), threads, func(j int) ([]float64, error) { return gather(r.Columns[j], rows), nil })
	if s.origin = append([]int{}, rows...); r.origin != nil {
		s.origin = gather(r.origin, rows)
	}
	if s.Sampling = r.Sampling; r.Clusters != nil {
		s.Clusters, s.ClusterCount = gather(r.Clusters, rows), r.ClusterCount
	}
	if r.Weights == nil && factors == nil {
		return s
	}
	s.Weights = make([]float64, len(rows))
	for i, row := range rows {
		s.Weights[i] = r.Weight(row)
	}
	if factors != nil {
		vec.Mul(s.Weights, s.Weights, factors)
	}
	if !s.Sampling {
		s.N = vec.Sum(s.Weights)
	}
	return s
}

func gather[T any](values []T, at []int) []T {
	picked := make([]T, len(at))
	for i, j := range at {
		picked[i] = values[j]
	}
	return picked
}

// load stores a row's first columns in dst, and returns it.
func (r *Rows) load(dst []float64, row int) []float64 {
	for j := range dst {
		dst[j] = r.Columns[j][row]
	}
	return dst
}

// Weight returns a row's frequency or sampling weight.
func (r *Rows) Weight(row int) float64 {
	if r.Weights == nil {
		return 1
	}
	return r.Weights[row]
}

// Range returns the least and the greatest value in a column.
func (r *Rows) Range(column int) (least, greatest float64) {
	if column < len(r.summaries) {
		return r.summaries[column].least, r.summaries[column].greatest
	}
	least, greatest, _ = vec.Range(r.Columns[column])
	return least, greatest
}

// Where names a row by its place in the data, as [Data.Where] does.
func (r *Rows) Where(row int) string {
	if r.origin != nil {
		row = r.origin[row]
	}
	return r.data.Where(row)
}
