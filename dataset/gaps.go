package dataset

import (
	"slices"

	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/model"
)

// lackingCells returns the missing cells, of the columns that only some rows need, which
// the model does read. It asks the model, and so comes after all other cells are judged.
func (t *table) lackingCells(columns []column, readings []reading, source *model.Source) []model.Gap {
	var gapped []model.Use
	for i, c := range columns {
		if c.Needs != nil && slices.Contains(readings[i].verdicts, missing) {
			gapped = append(gapped, c.Use)
		}
	}
	// Among stacked files, the model is asked about all their rows at once.
	if gapped == nil || t.stacked && !slices.Contains(t.tested, gapped[0]) {
		return nil
	}
	data := &model.Data{Source: &model.Source{File: source.File, Rows: t.lines.rows, Levels: source.Levels}}
	for i, c := range columns {
		c.values = slices.Clone(c.values) // converting overwrites the words
		data.Columns = append(data.Columns, readings[i].apply(&c))
		if readings[i].text {
			source.Levels[c.Name] = slices.Concat(readings[i].goodLevels(), t.elsewhere[c.Name])
		}
	}
	return frame.Lacking(data, gapped)
}

// judgeGaps refuses the first missing cell that the model reads, or drops all such rows.
func (t *table) judgeGaps(columns []column, readings []reading, source *model.Source) error {
	gaps := t.lackingCells(columns, readings, source)
	if len(gaps) == 0 {
		return nil
	}
	if !t.DropMissing {
		i := slices.IndexFunc(columns, func(c column) bool { return c.Name == gaps[0].Column })
		return t.badCell(gaps[0].Row, t.cellError(&columns[i], gaps[0].Row, missing))
	}
	drop := make([]bool, t.lines.rows)
	for _, gap := range gaps {
		drop[gap.Row] = true
	}
	return t.dropMissing(drop, source)
}
