package frame

import (
	"errors"

	"github.com/mle/mle/internal/vec"
)

// ErrRemote is wrapped by the error for reading the rows of a table that stay in a database.
var ErrRemote = errors.New("this needs every row in memory, and they have stayed in the database")

// Remote returns a table whose rows stay in a database, and are reached through rows.
func Remote(source *Source, rows any) *Data { return &Data{Source: source, remote: rows} }

// RemoteOf returns those of a table that [Remote] made, or nil.
func RemoteOf(d *Data) any {
	if d == nil {
		return nil
	}
	return d.remote
}

// WithCounts returns a table in which each row stands for so many, above 0.
func WithCounts(d *Data, counts []float64) *Data {
	with := *d
	with.counts = counts
	return &with
}

// HasCounts reports whether a table's rows may each stand for several.
func HasCounts(d *Data) bool { return d.counts != nil }

// Count returns how many a row stands for, apart from its weight.
func Count(r *Rows, row int) float64 {
	if r.data.counts == nil {
		return 1
	}
	return r.data.counts[Place(r, row)]
}

// HasFrequencies reports whether the rows have frequency weights apart from any counts.
func HasFrequencies(r *Rows) bool {
	for row := range r.Len {
		if !r.Sampling && r.Weight(row) != Count(r, row) {
			return true
		}
	}
	return false
}

// counted returns the rows with their table's counts in their weights.
func (r *Rows) counted() *Rows {
	with := *r
	with.Weights = make([]float64, r.Len)
	for row := range r.Len {
		with.Weights[row] = r.Weight(row) * Count(r, row)
	}
	if !r.Sampling {
		with.N = vec.Sum(with.Weights)
	}
	return &with
}
