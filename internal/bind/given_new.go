package bind

import (
	"context"
	"math"
	"slices"

	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/span"
)

// newTogether is new rows that belong together, whose series may end in rows that have
// no response yet.
type newTogether struct {
	*filling
	// ahead counts the steps that each row lies past the last response of its series.
	ahead []int
}

// openEnded returns the names of the responses, if the rows are series.
func (prog *program) openEnded() (names []string) {
	for _, c := range prog.responseColumns() {
		if prog.grouping.Ordered && !slices.Contains(names, prog.columns[c]) {
			names = append(names, prog.columns[c])
		}
	}
	return names
}

// anyGaps lets a reader keep every missing cell, which is judged once the rows are in order.
type anyGaps struct{}

func (anyGaps) Lacking(*frame.Data) []frame.Gap { return nil }

// newUses adds to the columns of a row all that new rows need where they belong together.
func (prog *program) newUses(uses []frame.Use) []frame.Use {
	if name := prog.groupWeight(); name != "" {
		all := prog.uses()
		if i := slices.IndexFunc(all, func(u frame.Use) bool { return u.Name == name }); i >= 0 && !slices.Contains(prog.columns, name) {
			uses = append(uses, all[i])
		}
	}
	return prog.togetherUses(uses)
}

// togetherUses adds the columns that arrange rows, and lets a series' response be missing.
func (prog *program) togetherUses(uses []frame.Use) []frame.Use {
	uses = prog.keyUses(uses)
	for i, use := range uses {
		if slices.Contains(prog.openEnded(), use.Name) {
			uses[i].Needs = anyGaps{}
		}
	}
	return uses
}

// groupWeight names the frequency weight, if sums by group count by it.
func (prog *program) groupWeight() string {
	if prog.grouping.Grouped() && (prog.effects == nil || prog.builder.hasCounts) {
		return prog.design.Weight
	}
	return ""
}

// frequencies returns the weights of all the rows of a table.
func (prog *program) frequencies(rows *frame.Rows) ([]float64, error) {
	for _, c := range prog.designColumns {
		if c.name == prog.design.Weight && c.value != nil {
			return c.values(rows), nil
		}
	}
	c, err := frame.Complete(frame.TableOf(rows), prog.design.Weight)
	return c.Numbers, err
}

// arrangeNew returns new rows with their computed columns filled. The columns in absent are 0.
// A sum by group counts rows by their frequency if they are for predicting, and not for draws.
func (prog *program) arrangeNew(data *frame.Data, absent []string, theta, totals []float64, predicting bool) (*newTogether, error) {
	size, err := frame.Len(data)
	if err != nil {
		return nil, err
	}
	open, needed := prog.openRows(data, size)
	patched := data
	if predicting {
		patched = prog.withAbsentGroups(data, size)
	}
	for _, c := range needed {
		patched = frame.With(patched, frame.Patched(c))
	}
	rows, err := prog.newRows(patched, absent)
	if err != nil {
		return nil, err
	}
	if predicting && prog.groupWeight() != "" {
		if rows.Weights, err = prog.frequencies(rows); err != nil {
			return nil, err
		}
	}
	t := &newTogether{}
	if t.ahead, err = prog.stepsAhead(rows, open); err != nil {
		return nil, err
	}
	if err := prog.checkSeen(data, absent, t.ahead, totals != nil, predicting); err != nil {
		return nil, err
	}
	unseen := make([]float64, size)
	for row, steps := range t.ahead {
		unseen[row] = float64(min(steps, 1))
		if i := slices.IndexFunc(needed, func(c frame.Column) bool { return frame.Missing(c, row) }); i >= 0 && steps == 0 {
			return nil, frame.GapError(data, frame.Gap{Row: row, Column: needed[i].Name})
		}
	}
	if t.filling, err = prog.fill(rows, theta, totals, unseen); err != nil {
		return nil, err
	}
	t.Weights = nil
	return t, nil
}

// openRows says which rows of a series lack every response. It also returns the responses
// that have gaps, although the model allows none.
func (prog *program) openRows(data *frame.Data, size int) (open []bool, needed []frame.Column) {
	responses := prog.openEnded()
	open = slices.Repeat([]bool{responses != nil}, size)
	for _, name := range responses {
		c, err := data.Column(name)
		if err != nil {
			continue
		}
		for row := range open {
			open[row] = open[row] && frame.Missing(c, row)
		}
		if !prog.isOptional(name) && frame.HasGaps(c) {
			needed = append(needed, c)
		}
	}
	return open, needed
}

// checkSeen refuses rows whose states or sums would rest on values that the data lacks.
func (prog *program) checkSeen(data *frame.Data, absent []string, ahead []int, holdsTotals, predicting bool) error {
	b := prog.builder
	if b.chain != nil && absent != nil && slices.Contains(ahead, 0) {
		return frame.Errorf(data, "there is no column %s, which the hidden state depends on", absent[0])
	}
	for _, l := range b.allLinks() {
		if l.Kind == span.Previous || holdsTotals && b.isTotal(l) || slices.Max(ahead) == 0 {
			continue
		}
		for _, c := range prog.behind([]int{l.Column}, !holdsTotals) {
			// A prediction leaves out whatever needs an absent column.
			name := prog.columns[c]
			if slices.Contains(absent, name) && !predicting || !slices.Contains(absent, name) && prog.isAwaited(c) {
				return frame.Errorf(data, "a sum over rows needs %s on all of them, and the data lacks some", name)
			}
		}
	}
	return nil
}

// isAwaited reports whether a column is a response for whose gaps the model has no rule.
func (prog *program) isAwaited(column int) bool {
	return prog.isResponse(column) && !prog.isOptional(prog.columns[column])
}

// stepsAhead numbers the open rows at the end of each series from 1. The others get 0.
func (prog *program) stepsAhead(rows *frame.Rows, open []bool) ([]int, error) {
	ahead := make([]int, rows.Len)
	if !slices.Contains(open, true) {
		return ahead, nil
	}
	rows = frame.Unshared(rows)
	if err := prog.fillKeys(rows); err != nil {
		return nil, err
	}
	u, from := frame.Arrange(rows, prog.grouping), 0
	for row, last := range u.Columns[u.Last] {
		if !open[u.Place(row)] {
			from = row + 1
		}
		if last == 0 {
			continue
		}
		for i := from; i <= row; i++ {
			ahead[u.Place(i)] = i - from + 1
		}
		from = row + 1
	}
	return ahead, nil
}

// unforeseen returns the rows on which some columns need a response that is yet to come.
func (a *Applied) unforeseen(columns []int) (rows []int) {
	if a.together == nil {
		return nil
	}
	prog := a.program
	var carried []int
	known := math.MaxInt // how many steps ahead
	for _, c := range columns {
		if prog.isAwaited(c) {
			known = 0
		} else {
			carried = append(carried, c)
		}
	}
	if slices.ContainsFunc(prog.behind(carried, !a.holdsTotals), prog.isAwaited) {
		known = min(known, 1)
	}
	for row, steps := range a.together.ahead {
		if steps > known {
			rows = append(rows, row)
		}
	}
	return rows
}

// termsTogether returns each row's part of the log-likelihood, or NaN past the last response.
// With random effects, it is the log of the row's own density, averaged over them.
func (a *Applied) termsTogether(ctx context.Context) (terms []float64, err error) {
	if a.program.effects != nil {
		terms, err = a.meanByRow(ctx, func(b *builder) expr.Expr { return b.sumOf(b.terms) }, true)
	} else {
		terms, err = a.together.terms(a.theta, a.hints)
	}
	if err != nil {
		return nil, err
	}
	for row, steps := range a.together.ahead {
		if steps > 0 {
			terms[row] = math.NaN()
		}
	}
	return terms, nil
}

// States returns a column with each row's probability of each hidden state, given all rows.
func States(a *Applied) []frame.Column {
	if a.together == nil || a.program.builder.chain == nil {
		return nil
	}
	columns := a.together.states(a.program)
	for _, row := range a.unforeseen([]int{a.program.builder.chain.State}) {
		for _, c := range columns {
			c.Numbers[row] = math.NaN()
		}
	}
	return columns
}

// Dependent reports whether a row's results depend on the rows beside it.
func Dependent(a *Applied) bool { return a.together != nil }
