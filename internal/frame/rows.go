package frame

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/parallel"
	"github.com/mle/mle/internal/vec"
)

// SourceOf returns the file that the rows were read from, or nil.
func SourceOf(r *Rows) *Source {
	if r.data == nil {
		return nil
	}
	return r.data.Source
}

// MaxSimulated bounds the rows that frequency weights are spelled out into.
const MaxSimulated = 20_000_000

// Expand returns a copy of r in which each row stands for one observation,
// and the place in r of each.
func Expand(r *Rows) (*Rows, func(int) int, error) {
	if r.Weights == nil || r.Sampling {
		same := *r
		return &same, func(row int) int { return row }, nil
	}
	if r.N > MaxSimulated {
		return nil, nil, fmt.Errorf("the weights stand for %g observations, past the limit of %d for a simulation", r.N, MaxSimulated)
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

	filledAt  []float64 // the parameters at which the computed columns were filled, if they were
	data      *Data
	summaries []summary // of the first columns, if the search for NaN found them
	origin    []int     // each row's place in data; nil if it is the same
}

// NewRows checks the named columns and those of the design, and returns them.
func NewRows(d *Data, names []string, drawn Design) (*Rows, error) {
	if _, saved := SavedLevels(d); saved {
		return &Rows{Names: names}, nil
	}
	n, err := Len(d)
	if err != nil {
		return nil, err
	}
	r := &Rows{Names: names, Len: n, N: float64(n), data: d}
	if r.Columns, r.summaries, err = d.scan(n, names...); err != nil {
		return nil, err
	}
	return drawn.Apply(r)
}

// weighted returns the unweighted rows r with the given weights,
// which errors call by name.
func (r *Rows) weighted(name string, weights []float64) (*Rows, error) {
	w := *r
	w.Weights = weights
	least, most, hasNaN := vec.Range(weights)
	if hasNaN || least < 0 || math.IsInf(most, 1) {
		row := slices.IndexFunc(weights, func(v float64) bool { return !(v >= 0) || math.IsInf(v, 1) })
		return nil, &ValueError{r.Where(row), []any{weights[row]}, func(v []any) string {
			return fmt.Sprintf("the weight %s is %v, want a finite number that is not negative", name, v[0])
		}}
	}
	w.N = vec.Sum(weights)
	switch {
	case w.N == 0:
		return nil, Errorf(r.data, "every row has weight 0")
	case math.IsInf(w.N, 0):
		return nil, Errorf(r.data, "the sum of the weights %s overflows", name)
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
	s := &Rows{Names: r.Names, Len: len(rows), N: float64(len(rows)), Skipped: r.Skipped, data: r.data, filledAt: r.filledAt}
	threads := 1
	if len(rows)*len(r.Columns) > scanCells && r.data != nil {
		threads = r.data.threads
	}
	s.Columns, _ = parallel.Map(context.Background(), len(r.Columns), threads, func(j int) ([]float64, error) { return numeric.Gather(r.Columns[j], rows), nil })
	s.origin = append([]int{}, rows...)
	if r.origin != nil {
		s.origin = numeric.Gather(r.origin, rows)
	}
	s.Sampling = r.Sampling
	if r.Clusters != nil {
		s.Clusters, s.ClusterCount = numeric.Gather(r.Clusters, rows), r.ClusterCount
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

// Load stores a row's first columns in dst, and returns it.
func Load(r *Rows, dst []float64, row int) []float64 {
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
func (r *Rows) Where(row int) string { return r.data.Where(Place(r, row)) }

// Place returns where a row stands in the table that [TableOf] returns.
func Place(r *Rows, row int) int {
	if r.origin == nil {
		return row
	}
	return r.origin[row]
}

// TableOf returns the table that the rows were taken from.
func TableOf(r *Rows) *Data { return r.data }

// Remaining returns that table without the rows that were left out. There must be some.
func Remaining(r *Rows) *Data { return r.data.Select(r.origin) }

// AddToTable gives the rows a copy of their table with one more column, for a [Design] to name.
func AddToTable(r *Rows, c Column) {
	r.data = new(*r.data)
	r.data.Columns = append(slices.Clip(r.data.Columns), c)
}

// KeepColumns drops all but the first n columns.
func KeepColumns(r *Rows, n int) {
	r.Columns, r.summaries = slices.Clip(r.Columns[:n]), r.summaries[:min(n, len(r.summaries))]
}

// Encode returns every row of the named columns. One that has a factor holds the codes
// of its levels, and one that is absent holds zeros. All are read from filled,
// which is d with any missing values that have a meaning put in.
func Encode(d, filled *Data, names []string, factors []*Factor, absent []string) (*Rows, error) {
	r, err := NewRows(d, nil, Design{})
	if err != nil {
		return nil, err
	}
	r.Names, r.Columns, r.summaries = names, make([][]float64, len(names)), make([]summary, len(names))
	zeros := sync.OnceValue(func() []float64 { return make([]float64, r.Len) })
	plain, places := make([]string, 0, len(names)), make([]int, 0, len(names))
	for i, name := range names {
		switch {
		case slices.Contains(absent, name) || IsComputed(name):
			r.Columns[i] = zeros()
			if !IsComputed(name) { // a simulation writes in one that is absent
				r.Columns[i] = make([]float64, r.Len)
			}
		case factors[i] != nil:
			if r.Columns[i], err = factors[i].codes(filled); err != nil {
				return nil, err
			}
			r.summaries[i] = summarize(r.Columns[i], 0)
		default:
			plain, places = append(plain, name), append(places, i)
		}
	}
	columns, summaries, err := filled.scan(r.Len, plain...)
	if err != nil {
		return nil, err
	}
	for n, i := range places {
		r.Columns[i], r.summaries[i] = columns[n], summaries[n]
	}
	return r, nil
}

// CheckLevels returns an error for a row whose level its column's factor lacks.
func CheckLevels(r *Rows, factors []*Factor) error {
	for i, f := range factors {
		if f == nil {
			continue
		}
		if least, _ := r.Range(i); least != unseenCode {
			continue
		}
		row := Place(r, slices.Index(r.Columns[i], unseenCode))
		c, _ := r.data.Column(f.Column)
		if len(c.Text) > 0 {
			return fmt.Errorf("%s: %w", r.data.Where(row), UnseenLevel(f, c.Text[row]))
		}
		return fmt.Errorf("%s: %w", r.data.Where(row), UnseenLevel(f, LevelName(c.Numbers[row])))
	}
	return nil
}

// A ValueError refuses a row, and quotes its values.
type ValueError struct {
	Where  string
	Values []any
	Words  func(values []any) string
}

func (e *ValueError) Error() string { return e.Where + ": " + e.Words(e.Values) }

// Redacted is the message without the values, for a saved file.
func (e *ValueError) Redacted() string {
	blanks := make([]any, len(e.Values))
	for i := range blanks {
		blanks[i] = "…"
	}
	return e.Where + ": " + e.Words(blanks)
}
