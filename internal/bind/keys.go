package bind

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/span"
	"github.com/mle/mle/internal/syntax"
	"github.com/mle/mle/internal/vec"
)

// keys are the columns that say which rows belong together, and in what order.
type keys struct {
	grouping frame.Grouping
	// groups has each way in which rows are grouped. One with no names is all the rows.
	groups        []key
	series, order key
	// counts is the computed column of frequencies, if hasCounts.
	counts    int
	hasCounts bool
}

// A key is some columns of the table, and the computed column of their codes.
type key struct {
	names  []string
	at     syntax.Pos
	column int
}

func (k *keys) all() []key { return append(slices.Clip(k.groups), k.series, k.order) }

func (k *keys) tiesRows() bool { return len(k.groups) > 0 || k.grouping.Ordered }

// keyUses adds the keys' columns to those that a model reads, and notes that a series can lose no row.
func (k *keys) keyUses(uses []frame.Use) []frame.Use {
	for i := 0; i < len(uses) && k.grouping.Ordered; i++ {
		uses[i].IfMissing = "a series cannot drop the row, so " + frame.GapAdvice(syntax.Spell(uses[i].Name))
	}
	for _, key := range k.all() {
		for _, name := range key.names {
			i := slices.IndexFunc(uses, func(u frame.Use) bool { return u.Name == name })
			if i < 0 {
				i, uses = len(uses), append(uses, frame.Use{Name: name, Kind: frame.AsLevels})
			}
			if k.grouping.Ordered {
				uses[i].IfMissing = "fill it in, since every row of a series needs its place"
			}
		}
	}
	return uses
}

func (b *builder) keyOf(columns []*syntax.Node) (k key) {
	for _, c := range columns {
		if !b.isColumn(c) {
			c.Begins().Failf("want the name of a column after by")
		}
		k.names, k.at = append(k.names, c.Text), c.At
	}
	return k
}

// groupKey returns the column of codes for some columns.
func (b *builder) groupKey(columns []*syntax.Node) int {
	k := b.keyOf(columns)
	if i := slices.IndexFunc(b.groups, func(g key) bool { return slices.Equal(g.names, k.names) }); i >= 0 {
		return b.groups[i].column
	}
	k.column = b.computedColumn(k.at)
	b.groups = append(b.groups, k)
	if len(k.names) > 0 {
		b.grouping.Groups = append(b.grouping.Groups, k.column)
	}
	return k.column
}

func (b *builder) countColumn() int {
	if !b.hasCounts {
		b.counts, b.hasCounts = b.computedColumn(b.start), true
	}
	return b.counts
}

// needSeries takes the rows for series.
func (b *builder) needSeries(at syntax.Pos) {
	if g := &b.grouping; !g.Ordered {
		g.Ordered, g.Time, b.seriesAt = true, -1, at
		g.Series, g.First, g.Last = b.computedColumn(at), b.computedColumn(at), b.computedColumn(at)
	}
}

// addSeriesKey gives "series by" or "order by" its meaning.
func (b *builder) addSeriesKey(s *syntax.Statement) {
	k, what := &b.series, "series"
	if s.Kind == syntax.OrderStatement {
		k, what = &b.order, "order"
	}
	switch {
	case k.names != nil:
		s.At.Failf("the %s is already given on line %d", what, k.at.Line())
	case k == &b.order && len(s.Names) > 1:
		s.Names[1].At.Failf("order by takes one column, of numbers or dates")
	}
	*k = b.keyOf(s.Names)
	b.needSeries(s.At)
	if k == &b.order {
		b.grouping.Time = b.computedColumn(s.At)
	}
}

// arrange returns the rows with their keys and their links of data alone, and those in
// units. The units are nil if no rows belong together.
func (prog *program) arrange(rows *frame.Rows) (*frame.Rows, *frame.Units, error) {
	if len(prog.groups) == 0 && !prog.grouping.Ordered && len(prog.effects) == 0 {
		return rows, nil, nil
	}
	if source := frame.SourceOf(rows); source != nil && source.Unordered && prog.grouping.Ordered && prog.order.names == nil {
		return nil, nil, fmt.Errorf("%s: the rows have no order of their own, so a series needs order by", source.File)
	}
	rows = frame.Unshared(rows)
	if err := prog.fillKeys(rows); err != nil {
		return nil, nil, err
	}
	u := frame.Arrange(rows, prog.grouping)
	if err := prog.checkUnits(u); err != nil {
		return nil, nil, err
	}
	var filled []int
	if prog.grouping.Ordered {
		filled = []int{prog.grouping.First, prog.grouping.Last}
	}
	if prog.dataPlan != nil {
		columns, _, _ := prog.dataPlan.Fill(u, nil)
		for _, column := range prog.dataPlan.Filled() {
			frame.SetColumn(u.Rows, column, columns[column])
			filled = append(filled, column)
		}
	}
	for _, column := range filled {
		frame.SetColumn(rows, column, u.Unarranged(u.Columns[column]))
	}
	return rows, u, nil
}

// fitUnits returns the units of a fit, given what arrange returned.
func (prog *program) fitUnits(rows *frame.Rows, u *frame.Units) *frame.Units {
	switch {
	case prog.integral != nil && (u.Ordered || len(prog.effectGrouping().Groups) < len(u.Groups)):
		return frame.Arrange(rows, prog.effectGrouping())
	case prog.plan == nil:
		return u
	case len(prog.fitGrouping.Groups) < len(u.Groups) || prog.fitGrouping.Ordered != u.Ordered:
		return frame.Arrange(rows, prog.fitGrouping)
	}
	same := *u
	same.Grouping = prog.fitGrouping
	return &same
}

func (k *keys) fillKeys(rows *frame.Rows) error {
	fill := func(key key, column int, what string) error {
		codes, err := frame.Codes(rows, what, key.names...)
		if err == nil {
			frame.SetColumn(rows, column, codes)
		}
		return err
	}
	for _, g := range k.groups {
		if err := fill(g, g.column, "a group"); err != nil {
			return err
		}
	}
	if k.hasCounts {
		counts := rows.Weights
		if counts == nil || rows.Sampling {
			counts = make([]float64, rows.Len)
			vec.Fill(counts, 1)
		}
		frame.SetColumn(rows, k.counts, counts)
	}
	if k.order.names != nil {
		times, err := frame.Times(rows, k.order.names[0])
		if err != nil {
			return err
		}
		frame.SetColumn(rows, k.grouping.Time, times)
	}
	if k.series.names == nil {
		return nil
	}
	return fill(k.series, k.grouping.Series, "a series")
}

// checkUnits refuses rows whose order or gaps would be a guess.
func (prog *program) checkUnits(u *frame.Units) error {
	if err := u.CheckSeries(strings.Join(prog.order.names, ""), prog.series.names != nil); err != nil {
		return err
	}
	for row := 1; prog.builder.chain != nil && u.Weights != nil && row < u.Len; row++ {
		if u.Weights[row] != u.Weights[row-1] && u.Columns[u.First][row] == 0 {
			return fmt.Errorf("%s: the weight differs from that of the step before; with a hidden state, a sampling weight is for a whole series", u.Where(row))
		}
	}
	if row := u.SplitByCluster(); row >= 0 {
		return fmt.Errorf("%s: the row is in another cluster than one that it belongs with; a cluster must hold whole groups", u.Where(row))
	}
	return nil
}

// Together is the [Form] of a likelihood whose rows belong together.
type Together struct {
	span.Engine
	Units *frame.Units
}

func (Together) isForm() {}
