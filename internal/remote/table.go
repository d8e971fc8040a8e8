package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/sqltext"
	"gonum.org/v1/gonum/floats"
)

// Options choose a table's rows, and say how many may be fetched.
type Options struct {
	Where       *bind.Condition
	DropMissing bool
	// MostCells bounds the rows times the columns of a table that is fetched whole.
	MostCells int
}

const (
	// alwaysFetched rows cost less to fetch than to scan several times.
	alwaysFetched = 50_000
	// mostDistinct bounds the distinct rows that are fetched with their counts.
	mostDistinct = 100_000
)

// A Table is the rows and columns of a reader's statement that some models read. It is
// safe for concurrent use.
type Table struct {
	*Reader
	Options
	Source *frame.Source
	// tested are the condition's columns.
	columns, tested []*column
	// statement selects the kept rows, and whole is what the census found of them.
	statement string
	whole     tally
	// unfit says why no model can be summed on the table, or is nil.
	unfit error

	mu sync.Mutex
	// Each of these is nil until it is needed. distinct stays so if there are too many.
	sample, distinct, fetched *frame.Data
	sampleCounts              []float64
	// checks and histories hold what earlier scans have found, by the text that asked for it.
	checks    map[string]*Check
	histories map[string]*history
}

// Read takes the census of the columns that some models use.
func (s *Reader) Read(ctx context.Context, uses []frame.Use, o Options) (t *Table, err error) {
	t = &Table{Reader: s, Options: o, checks: map[string]*Check{}, histories: map[string]*history{}}
	t.Source = &frame.Source{File: s.title, Header: s.names(), Levels: map[string][]string{}, Unordered: true}
	if t.columns, err = s.findColumns(uses); err != nil {
		return nil, err
	}
	if len(t.columns) == 0 {
		return nil, fmt.Errorf("%s: the model reads no column", s.title)
	}
	if o.Where != nil && len(o.Where.Uses()) > 0 {
		if t.tested, err = s.findColumns(o.Where.Uses()); err != nil {
			return nil, err
		}
	}
	for _, c := range t.columns {
		if c.inDays {
			t.Source.Durations = append(t.Source.Durations, c.Name)
		}
	}
	if err := t.takeCensus(ctx); err != nil {
		return nil, err
	}
	for _, c := range t.columns {
		if c.Needs != nil && c.OtherEnd == "" && c.gaps > 0 && o.DropMissing {
			t.unfit = fmt.Errorf("it reads %s in only some rows, and rows that lack it are to be dropped", c.Name)
		}
	}
	return t, nil
}

// Data returns the rows if they are few, and else a table that stands for them.
func (t *Table) Data(ctx context.Context) (*frame.Data, error) {
	if t.whole.rows <= alwaysFetched && t.fetchable() {
		return t.Fetch(ctx, nil)
	}
	return frame.Remote(t.Source, t), nil
}

// Identity returns a text that tables share if they have the same rows.
func (t *Table) Identity() string {
	return fmt.Sprintf("%q %p %d %d %d", t.from, t.Where, t.Source.Rows, t.Source.Excluded, t.Source.Dropped)
}

func (t *Table) fetchable() bool { return t.whole.rows*len(t.columns) <= t.MostCells }

// ErrTooLarge is wrapped by the error for rows that would have to be fetched, and are too many.
var ErrTooLarge = errors.New("too many rows to fetch")

// A Refusal says why a database cannot sum a model.
type Refusal struct{ Reason error }

func (r *Refusal) Error() string { return "the database cannot sum this model: " + r.Reason.Error() }

// Fetch returns all rows. If they are too many, the error gives the need for them, unless that is nil.
func (t *Table) Fetch(ctx context.Context, need error) (*frame.Data, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.fetched != nil {
		return t.fetched, nil
	}
	if !t.fetchable() {
		err := fmt.Errorf("%w: %d rows of %d columns are past the limit of %d cells", ErrTooLarge, t.whole.rows, len(t.columns), t.MostCells)
		if need != nil {
			err = fmt.Errorf("%v; and there are %w", need, err)
		}
		return nil, fmt.Errorf("%s: %w", t.title, err)
	}
	r := t.keptRows()
	data, _, err := t.fetchRows(ctx, "fetching the rows", r, sqltext.Select{Limit: t.whole.rows + 1})
	if err != nil {
		return nil, err
	}
	if data.Columns[0].Len() != t.whole.rows {
		return nil, t.changed()
	}
	t.fetched = t.withoutLacking(data)
	return t.fetched, nil
}

// Fetched returns all rows if they have been fetched, and else nil.
func (t *Table) Fetched() *frame.Data {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.fetched
}

// fetchRows returns the cells of the selected rows, and the column of the selection's own output, if it has one.
func (t *Table) fetchRows(ctx context.Context, purpose string, r relation, s sqltext.Select) (data *frame.Data, own []float64, err error) {
	s.Outputs = slices.Concat(r.cells, s.Outputs)
	for i := 0; i < len(r.cells) && s.Limit > 0 && s.Limit <= 1+mostDistinct; i++ { // so that a fit gives the same bits each time
		s.Descending = append(s.Descending, i)
	}
	if data, err = t.fetch(ctx, purpose, r.Write(s)); err != nil {
		return nil, nil, err
	}
	own, data.Columns, data.Source = data.Columns[len(s.Outputs)-1].Numbers, data.Columns[:len(t.columns)], t.Source
	for i, c := range t.columns {
		got := &data.Columns[i]
		if got.Name = c.Name; c.isText && got.Text == nil { // they were all NULL
			got.Text, got.Numbers = make([]string, got.Len()), nil
		}
	}
	return data, own, nil
}

// withoutLacking drops, if it is asked to, the rows that read a missing cell which other rows may lack.
func (t *Table) withoutLacking(data *frame.Data) *frame.Data {
	if !t.DropMissing {
		return data
	}
	var uses []frame.Use
	for _, c := range t.columns {
		if c.gaps > 0 {
			uses = append(uses, c.Use)
		}
	}
	gaps, rows := frame.Lacking(data, uses), []int{}
	if len(gaps) == 0 {
		return data
	}
	for row := range t.whole.rows {
		if _, lacks := slices.BinarySearchFunc(gaps, row, func(g frame.Gap, row int) int { return cmp.Compare(g.Row, row) }); !lacks {
			rows = append(rows, row)
		}
	}
	data = data.Select(rows)
	data.Source.Dropped += t.whole.rows - len(rows)
	return data
}

// Distinct returns each distinct row with its count, or nil if they are many. The sample must be drawn.
func (t *Table) Distinct() *frame.Data {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.distinct
}

// fetchDistinct fetches the distinct rows if the sample suggests that they are few.
func (t *Table) fetchDistinct(ctx context.Context) error {
	const repeats = 2 // of each row in the sample, on average
	seen := map[string]bool{}
	for row := range t.sampleCounts {
		seen[fmt.Sprintf("%#v", rowOf(t.sample, row))] = true
	}
	if len(seen)*repeats > len(t.sampleCounts) {
		return nil
	}
	r := t.keptRows()
	most := min(mostDistinct, t.whole.rows/repeats)
	data, counts, err := t.fetchRows(ctx, "counting equal rows", r, sqltext.Select{Outputs: []sqltext.Value{r.Of("count(*)")}, Groups: [][]sqltext.Value{r.cells}, Limit: most + 1})
	if err != nil || len(counts) > most {
		return err
	}
	if floats.Sum(counts) != float64(t.whole.rows) {
		return t.changed()
	}
	t.distinct = frame.WithCounts(data, counts)
	return nil
}

// rowOf returns a row's cells, with nil for a missing number.
func rowOf(data *frame.Data, row int) (cells []any) {
	for _, c := range data.Columns {
		switch {
		case c.Text != nil:
			cells = append(cells, c.Text[row])
		case math.IsNaN(c.Numbers[row]):
			cells = append(cells, nil)
		default:
			cells = append(cells, c.Numbers[row])
		}
	}
	return cells
}
