package bind

import (
	"github.com/mle/mle/internal/frame"
)

// A Timeline is the course of a bound model's series at some theta.
type Timeline struct {
	// Rows are filled, with each series adjacent and in order. Starts has the first row of
	// each series, and then the number of rows.
	Rows   *frame.Rows
	Starts []int
	// Names has each series' name, if the model has a column of them.
	Names []string
	// Times are the values in the column Order, or count a series' rows if that is empty.
	// Dates says that they are days since 1970.
	Times []float64
	Order string
	Dates bool
	// States has each hidden state's probability on each row, given all rows.
	States []frame.Column
}

// TimelineOf returns the course of a model's series, or nil if it has none in a formula.
func TimelineOf(b *Bound, theta []float64) (*Timeline, error) {
	prog := b.program
	if prog == nil || !prog.grouping.Ordered || prog.grouped != nil {
		return nil, nil
	}
	f, err := b.filled(theta)
	if err != nil {
		return nil, err
	}
	u, table := f.units, frame.TableOf(b.Rows)
	t := &Timeline{Rows: u.Rows, States: f.states(prog)}
	for row, first := range u.Columns[u.First] {
		if first != 0 {
			t.Starts = append(t.Starts, row)
			t.Names = append(t.Names, frame.Describe(table, frame.Place(u.Rows, row), prog.series.names))
		}
		t.Times = append(t.Times, float64(row-t.Starts[len(t.Starts)-1]+1))
	}
	t.Starts = append(t.Starts, u.Len)
	if u.Time >= 0 {
		t.Times, t.Order = u.Columns[u.Time], prog.order.names[0]
		c, _ := table.Column(t.Order) // its times were read above
		t.Dates = len(c.Text) > 0
	}
	for i, c := range t.States {
		t.States[i].Numbers = u.Arranged(c.Numbers)
	}
	return t, nil
}

// states returns a column with each row's smoothed probability of each state.
func (f *filling) states(prog *program) (columns []frame.Column) {
	for j, p := range f.smoothed {
		columns = append(columns, frame.Column{Name: ChanceName(prog.builder.chainName, j+1), Numbers: p})
	}
	return columns
}
