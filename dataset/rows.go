package dataset

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/mle/mle/model"
)

// data selects the rows, judges their cells and hands them over.
func (t *table) data(file string) (*model.Data, error) {
	for i := range t.columns {
		c := &t.columns[i]
		c.join()
		// Beside other words, or rows that may be summaries, labels are judged as text.
		if c.Kind == model.AsLevels && len(c.words)+len(t.mentions.list) > 0 {
			c.spellLabels()
		}
	}
	t.trimEmptyLines()
	if t.lines.rows == 0 {
		return nil, errors.New("the file has a header but no rows")
	}
	t.summaries = t.findSummaries()
	source := &model.Source{File: file, Header: slices.Concat(t.header.cells, t.added), Levels: map[string][]string{}, Padded: map[string]map[float64]string{}}
	if t.Where != nil {
		if err := t.selectRows(source); err != nil {
			return nil, err
		}
	}
	columns, err := t.convert(t.columns, source)
	if err != nil {
		return nil, err
	}
	if err := t.refuseSummaries(); err != nil {
		return nil, err
	}
	if err := t.checkTotals(columns); err != nil {
		return nil, err
	}
	source.Rows, source.Line = t.lines.rows, t.lines.of
	return &model.Data{Columns: columns, Source: source}, nil
}

// trimEmptyLines removes the empty lines of a one-column file that are not between values.
func (t *table) trimEmptyLines() {
	if !t.single || len(t.columns) == 0 {
		return
	}
	empty := func(row int) bool {
		word, _ := t.columns[0].word(row)
		return word == emptyLine
	}
	from, to := 0, t.lines.rows
	for from < to && empty(from) {
		from++
	}
	for from < to && empty(to-1) {
		to--
	}
	if to-from < t.lines.rows {
		drop := slices.Repeat([]bool{true}, t.lines.rows)
		clear(drop[from:to])
		t.remove(drop)
	}
}

// selectRows keeps the rows for which Where holds, and then forgets its columns.
func (t *table) selectRows(source *model.Source) error {
	where := Setting{Field: "Where"}
	for i := t.firstTested; i < len(t.columns); i++ {
		if err := t.checkSought(&t.columns[i]); err != nil {
			return err
		}
	}
	if err := t.checkTestedEnds(); err != nil {
		return err
	}
	tested, err := t.convert(t.columns[t.firstTested:], source)
	if err != nil {
		return err
	}
	for _, use := range t.tested {
		if !slices.Contains(source.Header, use.Name) {
			return optionErrorf("%v: there is no column %s; the columns are %s", where, use.Name, strings.Join(source.Header, ", "))
		}
	}
	if t.lines.rows == 0 { // other files may have rows
		t.columns = t.columns[:t.firstTested]
		return nil
	}
	kept, err := t.Where.Rows(&model.Data{Columns: tested, Source: &model.Source{File: "the file", Rows: t.lines.rows, Line: t.lines.of, Levels: source.Levels}})
	if err != nil {
		return optionErrorf("%v: %v", where, err)
	}
	drop := slices.Repeat([]bool{true}, t.lines.rows)
	for _, row := range kept {
		drop[row] = false
	}
	t.columns = slices.Delete(t.columns, t.firstTested, len(t.columns))
	source.Excluded = t.remove(drop)
	if t.lines.rows == 0 && !t.stacked {
		return optionErrorf("%v holds for none of the %d rows", where, source.Excluded)
	}
	return nil
}

// convert returns some of t's columns as a model takes them. It first drops the
// rows in which they lack a value, if that is allowed.
func (t *table) convert(columns []column, source *model.Source) ([]model.Column, error) {
	var (
		readings = make([]reading, len(columns))
		drop     []bool
		badRow   = t.lines.rows
		bad      error // the first in the file
	)
	for i := range columns {
		c := &columns[i]
		readings[i] = t.interpret(c)
		for row := 0; row < badRow && len(c.words) > 0; row++ {
			switch verdict := readings[i].verdict(c.values[row]); {
			case verdict == good:
			case verdict == missing && (c.Needs != nil || c.isOpenEnd(columns, row)):
			case verdict == missing && t.DropMissing:
				if drop == nil {
					drop = make([]bool, t.lines.rows)
				}
				drop[row] = true
			default:
				badRow, bad = row, t.cellError(c, row, verdict)
			}
		}
	}
	if bad != nil {
		return nil, t.badCell(badRow, bad)
	}
	if err := t.dropMissing(drop, source); err != nil {
		return nil, err
	}
	if err := t.judgeGaps(columns, readings, source); err != nil {
		return nil, err
	}
	converted := make([]model.Column, len(columns))
	for i := range columns {
		converted[i] = readings[i].apply(&columns[i])
		readings[i].describe(&columns[i], source)
		if others := t.elsewhere[columns[i].Name]; others != nil {
			source.Levels[columns[i].Name] = slices.Concat(source.Levels[columns[i].Name], others)
		}
	}
	return converted, nil
}

// badCell returns the error about a row's cell, unless the row is a summary: a gap or a
// word is not what is wrong with that.
func (t *table) badCell(row int, err error) error {
	if slices.ContainsFunc(t.summaries, func(m mention) bool { return m.line == t.lines.of(row) }) {
		return cmp.Or(t.refuseSummaries(), err)
	}
	return err
}

// dropMissing removes the marked rows, if there are any, and counts them as dropped.
func (t *table) dropMissing(drop []bool, source *model.Source) error {
	if drop != nil {
		source.Dropped += t.remove(drop)
	}
	if t.lines.rows == 0 && !t.stacked {
		return errors.New("every row has a missing value, so none is left")
	}
	return nil
}

// remove removes the marked rows, and returns their number.
func (t *table) remove(drop []bool) int {
	for i := range t.columns {
		c := &t.columns[i]
		kept := c.values[:0]
		for row, value := range c.values {
			if !drop[row] {
				kept = append(kept, value)
			}
		}
		c.values = kept
	}
	var kept lines
	for row, dropped := range drop {
		if !dropped {
			kept.add(t.lines.of(row))
		}
	}
	t.lines = kept
	return len(drop) - kept.rows
}
