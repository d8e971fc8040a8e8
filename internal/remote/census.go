package remote

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/sqltext"
)

// mostLevels bounds those of all columns together that a census lists.
const mostLevels = 5000

// ErrMissing is wrapped by the error for a missing value.
var ErrMissing = errors.New("a value is missing")

// A census is one scan that groups the rows by their fate, and by each column of levels.
type census struct {
	*Table
	sqltext.Select
	// totals reads a row for one fate, and byLevel one for a level.
	totals  []func(fate int, r record)
	byLevel []func(fate int, r record) bool
	fates   [undecided + 1]int
	// lackers names the columns that lack values, and sought the condition's text that no row holds.
	lackers []string
	sought  [][2]string
}

// add adds an output, and returns its place.
func (c *census) add(v sqltext.Value) int {
	c.Outputs = append(c.Outputs, v)
	return len(c.Outputs) - 1
}

// takeCensus counts the table's rows, and describes its columns.
func (t *Table) takeCensus(ctx context.Context) error {
	r, tested, fate, err := t.allRows()
	if err != nil {
		return err
	}
	c := &census{Table: t, Select: sqltext.Select{Outputs: []sqltext.Value{fate, r.Of("count(*)"), r.asText(r.checksum())}, Groups: [][]sqltext.Value{{fate}}}}
	for i, column := range t.columns {
		c.describe(r, column, r.cells[i])
	}
	for i, column := range t.tested {
		c.seek(r, column, tested.cells[i])
	}
	records := 0
	c.Limit = mostLevels + 1
	err = t.each(ctx, "counting the rows", r.Write(c.Select), func(row record) {
		records++
		fate := int(row.number(0))
		if slices.ContainsFunc(c.byLevel, func(read func(int, record) bool) bool { return read(fate, row) }) {
			return
		}
		if c.fates[fate] = int(row.number(1)); fate == kept {
			t.whole = tally{c.fates[kept], wrapped(row.text(2))}
		}
		for _, read := range c.totals {
			read(fate, row)
		}
	})
	if err != nil {
		return err
	}
	if records > mostLevels {
		t.unfit = fmt.Errorf("its columns have more than %d levels", mostLevels)
	}
	t.Source.Rows, t.Source.Excluded, t.Source.Dropped = c.fates[kept], c.fates[excluded], c.fates[lacking]
	rows := sqltext.Select{Outputs: r.cells}
	if c.fates[excluded]+c.fates[lacking] > 0 {
		rows.Where = []sqltext.Value{r.Of(fmt.Sprint("$0 = ", kept), fate)}
	}
	t.statement = r.Write(rows)
	return c.judge()
}

// describe asks for what is to be known of a column that the model reads.
func (c *census) describe(r relation, column *column, cell sqltext.Value) {
	c.countGaps(r, column, cell)
	if column.hasLevels() {
		level, absent := c.add(cell), c.add(r.Of("grouping($0)", cell))
		c.Groups, c.Descending = append(c.Groups, []sqltext.Value{c.Outputs[0], cell}), append(c.Descending, absent)
		column.levels = map[string]float64{}
		c.byLevel = append(c.byLevel, func(fate int, row record) bool {
			if row.number(absent) == 0 && row[level] != nil {
				c.noteLevel(column, fate, row, level)
			}
			return row.number(absent) == 0
		})
	}
	if column.isText {
		return
	}
	// Moments are of the values whose squares can be summed.
	moderate := r.Of("CASE WHEN abs($0) < 1E-140 THEN 0 WHEN abs($0) < 1E140 THEN $0 END", cell)
	least, greatest := c.add(r.Of("min($0)", cell)), c.add(r.Of("max($0)", cell))
	mean, std := c.add(r.Of("avg($0)", moderate)), c.add(r.Of("stddev_pop($0)", moderate))
	c.totals = append(c.totals, func(fate int, row record) {
		if fate == kept {
			column.least, column.greatest, column.mean, column.std = row.number(least), row.number(greatest), row.number(mean), row.number(std)
		}
	})
}

func (c *census) noteLevel(column *column, fate int, row record, place int) {
	name := frame.LevelName(row.number(place))
	if column.isText {
		name = row.text(place)
		c.Source.Levels[column.Name] = append(c.Source.Levels[column.Name], name)
	}
	if fate == kept {
		column.levels[name] += row.number(1)
	}
}

func (c *census) countGaps(r relation, column *column, cell sqltext.Value) {
	known := c.add(r.Of("count($0)", cell))
	c.totals = append(c.totals, func(fate int, row record) {
		switch gaps := int(row.number(1) - row.number(known)); {
		case fate == kept:
			column.gaps = gaps
		case fate == lacking && gaps > 0 && !slices.Contains(c.lackers, column.Name):
			c.lackers = append(c.lackers, column.Name)
		}
	})
}

// seek asks whether a column holds each text that the condition compares it with.
func (c *census) seek(r relation, column *column, cell sqltext.Value) {
	c.countGaps(r, column, cell)
	for _, text := range bind.Quoted(c.Options.Where, column.Name) {
		pair, found := [2]string{column.Name, text}, c.add(r.Of("count(CASE WHEN $0 = $1 THEN 1 END)", cell, r.Text(text)))
		c.sought = append(c.sought, pair)
		c.totals = append(c.totals, func(_ int, row record) {
			c.sought = slices.DeleteFunc(c.sought, func(p [2]string) bool { return p == pair && row.number(found) > 0 })
		})
	}
}

// judge returns an error for what a file would be refused for.
func (c *census) judge() error {
	const exactInteger = 1 << 53
	for _, column := range c.columns {
		if column.hasLevels() && max(-column.least, column.greatest) >= exactInteger && !math.IsInf(column.greatest-column.least, 0) {
			return fmt.Errorf("%s: column %s has labels too long to keep apart as numbers; a query can convert it to text", c.title, column.Name)
		}
	}
	switch total := c.fates[kept] + c.fates[excluded] + c.fates[lacking] + c.fates[undecided]; {
	case total == 0:
		return fmt.Errorf("%s: there are no rows", c.title)
	case len(c.sought) > 0:
		return fmt.Errorf("%s: %s is never %q", c.title, c.sought[0][0], c.sought[0][1])
	case c.fates[undecided] > 0:
		return fmt.Errorf("%s: the condition is NaN in %d of %d rows", c.title, c.fates[undecided], total)
	case c.fates[lacking] > 0:
		return c.judgeGaps(total)
	case c.fates[kept] == 0:
		return fmt.Errorf("%s: none of the %d rows meets the condition", c.title, total)
	}
	return nil
}

func (c *census) judgeGaps(total int) error {
	gaps := fmt.Sprintf("%s is NULL, NaN or empty in %d of %d rows", strings.Join(c.lackers, " or "), c.fates[lacking], total)
	for _, column := range c.columns {
		if column.IfMissing != "" && slices.Contains(c.lackers, column.Name) {
			return fmt.Errorf("%s: %s; %s", c.title, gaps, column.IfMissing)
		}
	}
	switch {
	case c.fates[kept] == 0:
		return fmt.Errorf("%s: %s, and no row is left", c.title, gaps)
	case !c.DropMissing:
		return fmt.Errorf("%s: %w: %s", c.title, ErrMissing, gaps)
	}
	return nil
}
