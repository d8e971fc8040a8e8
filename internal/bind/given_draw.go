package bind

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/span"
)

// A walk draws rows that belong together, one after another. Each row gets the previous
// values, then its hidden variables, and then its responses. Sums keep their values.
type walk struct {
	*program
	rng   *rand.Rand
	steps []walkStep
	// carried computes the argument of each link in previous. Inputs gives the weights of a
	// chain's first state and its transitions, and selected each step's condition.
	previous                  []span.Link
	carried, inputs, selected *expr.Frame
	// effects draws random effects, which drawnEffects keeps by variable and group.
	effects      *averager
	drawnEffects map[[2]int]float64
	// row holds the columns of the row that is being drawn, and one is a view of it.
	row []float64
	one *frame.Rows
}

// A walkStep draws one line, or all those of a joint law.
type walkStep struct {
	outcomes []*Outcome
	given    *Distribution // of the first, given the hidden variables
	values   []float64
}

func newWalk(outcomes []*Outcome, theta []float64, rng *rand.Rand) (*walk, error) {
	prog := outcomes[0].program
	room := make([]float64, len(prog.columns)+2)
	w := &walk{program: prog, rng: rng, row: room[:len(prog.columns)], one: &frame.Rows{Len: 1}, effects: prog.newAverager(nil, theta, room)}
	for c := range w.row {
		w.one.Columns = append(w.one.Columns, w.row[c:c+1])
	}
	if err := w.addSteps(outcomes, theta); err != nil {
		return nil, err
	}
	b := prog.builder
	b.mu.Lock()
	defer b.mu.Unlock()
	frameOf := func(es []expr.Expr) *expr.Frame {
		f := expr.NewScalar(b.g, b.size, append(es, b.g.Const(0))...).Frame(outcomes[0].hints)
		f.Set(theta)
		return f
	}
	var carried, conditions []expr.Expr
	for _, l := range b.allLinks() {
		if l.Kind == span.Previous {
			w.previous, carried = append(w.previous, l), append(carried, l.Of)
		}
	}
	for _, s := range w.steps {
		conditions = append(conditions, b.conditionOf(s.outcomes[0].line))
	}
	w.carried, w.selected = frameOf(carried), frameOf(conditions)
	if b.chain != nil {
		w.inputs = frameOf(b.chainRoots())
	}
	return w, nil
}

// addSteps puts each line after those whose values it reads on its own row.
func (w *walk) addSteps(outcomes []*Outcome, theta []float64) error {
	for waiting := slices.Clone(outcomes); len(waiting) > 0; {
		i := slices.IndexFunc(waiting, func(o *Outcome) bool {
			return !slices.ContainsFunc(waiting, func(other *Outcome) bool {
				apart := other != o && (o.line.joint == nil || o.line.joint != other.line.joint)
				return apart && slices.ContainsFunc(w.drawnColumns(other.line), func(c int) bool { return slices.Contains(w.drawnFrom(o.line), c) })
			})
		})
		if i < 0 {
			return errors.New("no line with ~ can be drawn before the others, on whose values it depends")
		}
		o := waiting[i]
		together := func(other *Outcome) bool {
			return other == o || o.line.joint != nil && other.line.joint == o.line.joint
		}
		s := walkStep{outcomes: slices.DeleteFunc(slices.Clone(waiting), func(other *Outcome) bool { return !together(other) })}
		var err error
		if s.given, err = o.distributionOf(o.line.law, theta); err != nil {
			return err
		}
		if err := cmp.Or(checkSelection(o), o.checkDrawable()); err != nil {
			return err
		}
		s.values = make([]float64, len(s.outcomes))
		w.steps, waiting = append(w.steps, s), slices.DeleteFunc(waiting, together)
	}
	return nil
}

// run returns the columns of some filled units with new responses, on the rows for which redraw
// is true. It also says, for each column, which rows got a draw.
func (w *walk) run(ctx context.Context, u *frame.Units, redraw func(row int) bool) (columns [][]float64, drawn map[int][]bool, err error) {
	columns, drawn = slices.Clone(u.Columns[:len(w.row)]), map[int][]bool{}
	for _, c := range w.responseColumns() {
		columns[c], drawn[c] = slices.Clone(columns[c]), make([]bool, u.Len)
	}
	state := -1
	w.drawnEffects = map[[2]int]float64{}
	for t := range u.Len {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		frame.Load(u.Rows, w.row, t)
		first := !u.Ordered || w.row[u.First] != 0
		for i := 0; !first && i < len(w.previous); i++ {
			w.row[w.previous[i].Column] = w.carried.Output(i)
		}
		if !redraw(t) {
			state = -1
			w.carried.At(w.row)
			continue
		}
		state = w.drawState(state, first)
		w.drawEffects()
		for i, s := range w.steps {
			w.selected.At(w.row)
			if w.selected.Output(i) == 0 {
				continue
			}
			if err := w.draw(s); err != nil {
				return nil, nil, fmt.Errorf("%s: %w", u.Where(t), err)
			}
			for _, o := range s.outcomes {
				for _, c := range o.recordedIn() {
					columns[c][t], drawn[c][t] = w.row[c], true
				}
			}
		}
		w.carried.At(w.row)
	}
	return columns, drawn, nil
}

// drawState draws a chain's state, counted from 0. That of the row before is -1 if that row
// was kept, and the predicted probabilities then say what is known.
func (w *walk) drawState(before int, first bool) (state int) {
	b := w.builder
	if b.chain == nil {
		return -1
	}
	w.inputs.At(w.row)
	least := math.Inf(1)
	for j, column := range b.predicted {
		p := w.row[column]
		if first {
			p = w.inputs.Output(j)
		} else if before >= 0 {
			p = w.inputs.Output((before+1)*len(b.predicted) + j)
		}
		if t := w.rng.ExpFloat64() / p; t < least { // a race of exponential clocks
			state, least = j, t
		}
	}
	w.row[b.chain.State] = float64(state + 1)
	return state
}

// draw puts a step's values in the row.
func (w *walk) draw(s walkStep) error {
	if err := s.given.moveToRow(w.row); err != nil {
		return err
	}
	if s.outcomes[0].line.joint != nil {
		s.given.drawJoint(w.rng, s.values)
	} else {
		s.values[0] = s.given.draw(w.rng)
	}
	for i, o := range s.outcomes {
		x, columns := s.values[i], o.recordedIn()
		switch {
		case !numeric.Finite(x):
			return fmt.Errorf("a draw of %s is %v; does the series explode?", o.Name(), x)
		case len(columns) == 1 && columns[0] == o.line.column && !w.coded[columns[0]]:
			w.row[columns[0]] = x
		case len(columns) == 0 || !o.record(s.values[i:i+1], w.one, columns):
			return fmt.Errorf("a draw cannot go to other rows, since the left of ~ on line %d cannot be solved for its column; put the column alone there", o.line.at.Line())
		}
	}
	return nil
}

// recordedIn returns the columns that record the outcome.
func (o *Outcome) recordedIn() []int {
	o.recordOnce.Do(func() { o.recordColumns = o.program.drawnColumns(o.line) })
	return o.recordColumns
}

// simulateTogether is [Bound.Simulate] for rows that belong together.
func (b *Bound) simulateTogether(ctx context.Context, theta []float64, rng *rand.Rand, rule Censoring) (*Bound, error) {
	if rule != nil {
		return nil, errors.New("draws of rows that belong together cannot be censored")
	}
	prog := b.program
	w, err := newWalk(b.Outcomes, theta, rng)
	if err != nil {
		return nil, err
	}
	rows, _, err := frame.Expand(b.Rows)
	if err != nil {
		return nil, err
	}
	f, err := prog.fill(rows, theta, nil, nil)
	if err != nil {
		return nil, err
	}
	columns, drawn, err := w.run(ctx, f.units, func(int) bool { return true })
	if err != nil {
		return nil, err
	}
	rows = frame.Unshared(rows)
	for c := range drawn {
		frame.SetColumn(rows, c, f.units.Unarranged(columns[c]))
	}
	return prog.bindRows(rows, b.opaque)
}

// drawTogether is [Fitted.Draw] for rows that belong together. If some series end in rows
// with no response it draws those, and otherwise all rows.
func (f *Fitted) drawTogether(ctx context.Context, data *frame.Data, theta []float64, n int, rng *rand.Rand) (*frame.Data, error) {
	prog := f.Outcomes[0].program
	w, err := newWalk(f.Outcomes, theta, rng)
	if err == nil {
		err = f.checkTotals(prog)
	}
	if err != nil {
		return nil, err
	}
	table, err := f.repeated(data, n)
	if err != nil {
		return nil, err
	}
	size, _ := frame.Len(table) // which repeated has checked
	if data == nil {            // one series of n rows
		n = 1
		for _, name := range prog.order.names {
			table = frame.With(table, frame.Column{Name: name, Numbers: counting(size, size)})
		}
	}
	firsts := make([]int, size/n)
	for i := range firsts {
		firsts[i] = i * n
	}
	given := table.Select(firsts)
	absent, err := prog.absentToDraw(given)
	if err != nil {
		return nil, err
	}
	t, err := prog.arrangeNew(given, absent, theta, f.totals, false)
	if err != nil {
		return nil, err
	}
	if table, err = w.fillTable(ctx, table, t, n); err != nil {
		return nil, err
	}
	if n > 1 {
		table.Columns = slices.Insert(table.Columns, 0, frame.Column{Name: frame.FreeName(table, "draw"), Numbers: counting(size, n)})
	}
	return prog.finishDraws(table, size), nil
}

// counting returns size numbers, which count from 1 to n again and again.
func counting(size, n int) []float64 {
	values := make([]float64, size)
	for i := range values {
		values[i] = float64(i%n + 1)
	}
	return values
}

// absentToDraw returns the model's columns that a table lacks, or an error if draws need one.
func (prog *program) absentToDraw(data *frame.Data) (absent []string, err error) {
	needed := prog.covariatesToDraw()
	for _, name := range prog.columns {
		switch {
		case frame.IsComputed(name) || slices.ContainsFunc(data.Columns, func(c frame.Column) bool { return c.Name == name }):
		case slices.Contains(needed, name):
			return nil, errNoCovariate(data, name)
		default:
			absent = append(absent, name)
		}
	}
	return absent, nil
}

// fillTable puts n sets of draws in a table that has each of t's rows n times.
func (w *walk) fillTable(ctx context.Context, table *frame.Data, t *newTogether, n int) (*frame.Data, error) {
	u, responses := t.units, w.responseColumns()
	continues := slices.Max(t.ahead) > 0
	redraw := func(row int) bool { return !continues || t.ahead[u.Place(row)] > 0 }
	for _, c := range responses { // a draw is known
		if flag, ok := w.flags[w.columns[c]]; ok {
			u.Columns[flag] = slices.Clone(u.Columns[flag])
			for row := range u.Len {
				if redraw(row) {
					u.Columns[flag][row] = 1
				}
			}
		}
	}
	values, known := map[int][]float64{}, map[int][]bool{}
	for _, c := range responses {
		values[c], known[c] = make([]float64, n*u.Len), make([]bool, n*u.Len)
	}
	for k := range n {
		columns, drawn, err := w.run(ctx, u, redraw)
		if err != nil {
			return nil, err
		}
		for _, c := range responses {
			old, lacks := table.Column(w.columns[c])
			for row, is := range drawn[c] {
				at := u.Place(row)*n + k
				values[c][at], known[c][at] = columns[c][row], is || lacks == nil && !frame.Missing(old, at)
				if !known[c][at] && (lacks != nil && w.isCarried(c) || !w.isOptional(w.columns[c])) {
					return nil, fmt.Errorf("%s: no line draws %s on this row, and other rows need it; give it in the data", u.Where(row), w.columns[c])
				}
			}
		}
	}
	for _, c := range responses {
		table = frame.With(table, w.decoded(c, values[c], known[c]))
	}
	return table, nil
}

// isCarried reports whether previous takes a column to another row.
func (w *walk) isCarried(column int) bool {
	return slices.ContainsFunc(w.previous, func(l span.Link) bool { return slices.Contains(w.graph.Columns(l.Of), column) })
}
