package mle

import (
	"fmt"
	"slices"

	"github.com/mle/mle/internal/groups"
	"github.com/mle/mle/internal/predict"
	"github.com/mle/mle/model"
)

// A Grid describes rows to predict for, in place of a table.
type Grid struct {
	// Column, unless empty, takes each of its levels, or evenly spaced numbers.
	Column string
	// From and To are the first and the last of those. If both are 0, they are about the range
	// that was fitted, and are spaced by their logs if the fitted values were.
	From, To float64
	// Points is how many there are, or 0 for 101. Log spaces them by equal ratios.
	Points int
	Log    bool
	// At gives other columns their numbers or text. The grid is repeated for each combination.
	// Any further column that predictions need is held at its rounded mean, or its commonest level.
	At map[string][]any
}

// Grid returns the rows of a grid, for [Result.PredictWith]. Its table has every column
// that predictions need, and so shows what the others are held at.
func (r *Result) Grid(g Grid) (*model.Data, error) {
	if err := r.usable(); err != nil {
		return nil, err
	}
	return predict.Grid(g).Rows(r.fitted)
}

// Grid is [Result.Grid] for each group that has a verified maximum, with that group's own range
// and typical values. The table begins with the columns of By.
func (gs *Groups) Grid(g Grid) (*model.Data, error) {
	var all *model.Data
	for _, group := range gs.Groups {
		if group.Err != nil {
			continue
		}
		table, err := group.Fit.Grid(g)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", groups.Describe(gs.By, group.Key), err)
		}
		for k, by := range slices.Backward(gs.By) {
			key, err := predict.AsUsed(model.Text(by, slices.Repeat(group.Key[k:k+1], table.Source.Rows)), gs.PredictUses())
			if err != nil {
				return nil, err
			}
			others := slices.DeleteFunc(table.Columns, func(c model.Column) bool { return c.Name == by })
			table.Columns = slices.Insert(others, 0, key)
		}
		if all == nil {
			all = model.Table(table.Columns...)
			continue
		}
		for i, c := range table.Columns {
			all.Columns[i].Numbers, all.Columns[i].Text = append(all.Columns[i].Numbers, c.Numbers...), append(all.Columns[i].Text, c.Text...)
		}
	}
	if all == nil {
		return nil, gs.Err()
	}
	return all, nil
}
