package mle

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mle/mle/internal/parallel"
	"github.com/mle/mle/model"
)

// PredictUses lists the columns that [Groups.Predict] reads, for a reader of files.
func (gs *Groups) PredictUses() []model.Use { return gs.uses((*Result).PredictUses) }

func (gs *Groups) uses(of func(*Result) []model.Use) []model.Use {
	i := slices.IndexFunc(gs.Groups, func(g Group) bool { return g.Fit != nil })
	if i < 0 {
		return withKeys([]model.Use{}, gs.By)
	}
	// A key must be read as it was for the fit: as a number, if the model took it so.
	uses := of(gs.Groups[i].Fit)
	for _, u := range gs.Groups[i].Fit.Model().Uses() {
		if slices.Contains(gs.By, u.Name) && !isUsed(uses, u.Name) {
			uses = append(uses, u)
		}
	}
	return withKeys(uses, gs.By)
}

// Predict is [Result.Predict] with each row's own group's fit. The table begins with
// the columns of By. A row of a group that has no verified maximum is an error.
func (gs *Groups) Predict(ctx context.Context, data *model.Data, probabilities ...float64) (*model.Data, error) {
	return gs.each(ctx, data, 1, func(i int, rows *model.Data) (*model.Data, error) {
		return gs.Groups[i].Fit.Predict(ctx, rows, probabilities...)
	})
}

// keys returns a table with the columns of By, and a row for each group.
func (gs *Groups) keys() *model.Data {
	columns := make([]model.Column, len(gs.By))
	for j, name := range gs.By {
		columns[j].Name = name
		for _, g := range gs.Groups {
			columns[j].Text = append(columns[j].Text, g.Key[j])
		}
	}
	return model.Table(columns...)
}

// each joins, in the data's order, the tables that work makes for each group, which
// have n rows for each of the data's.
func (gs *Groups) each(ctx context.Context, data *model.Data, n int, work func(group int, rows *model.Data) (*model.Data, error)) (*model.Data, error) {
	parts, err := split(data, gs.By)
	if err != nil {
		return nil, err
	}
	places := make(map[string]int, len(gs.Groups))
	for i, g := range gs.Groups {
		places[gs.describe(g.Key)] = i
	}
	tables, err := parallel.Map(ctx, len(parts), 0, func(j int) (*model.Data, error) {
		name, rows := gs.describe(parts[j].key), parts[j].rows
		i, known := places[name]
		switch {
		case !known:
			return nil, fmt.Errorf("%s: %s was not in the fitted data", data.Where(rows[0]), name)
		case gs.Groups[i].Err != nil:
			return nil, fmt.Errorf("%s has no verified maximum: %w", name, gs.Groups[i].Err)
		}
		table, err := work(i, data.Select(rows))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		var keys []model.Column
		for k, by := range gs.By {
			keys = append(keys, model.Text(by, slices.Repeat(parts[j].key[k:k+1], n*len(rows))))
		}
		isKey := func(c model.Column) bool {
			return slices.Contains(gs.By, c.Name) && isUsed(gs.Groups[i].Fit.SimulateUses(), c.Name)
		}
		return model.Table(append(keys, slices.DeleteFunc(table.Columns, isKey)...)...), nil
	})
	if err != nil {
		return nil, err
	}
	size, all := n*data.Columns[0].Len(), slices.Clone(tables[0].Columns)
	for k, c := range all {
		if len(c.Text) > 0 {
			all[k].Text = make([]string, size)
		} else {
			all[k].Numbers = make([]float64, size)
		}
	}
	alike := func(a, b model.Column) bool { return a.Name == b.Name && (len(a.Text) > 0) == (len(b.Text) > 0) }
	for j, table := range tables {
		if !slices.EqualFunc(all, table.Columns, alike) {
			return nil, errors.New(gs.describe(parts[j].key) + " gives other columns than " + gs.describe(parts[0].key))
		}
		for k, c := range table.Columns {
			scatter(all[k].Text, c.Text, parts[j].rows, n)
			scatter(all[k].Numbers, c.Numbers, parts[j].rows, n)
		}
	}
	return model.Table(all...), nil
}

// scatter copies each run of n values to the place of its row.
func scatter[T any](dst, values []T, rows []int, n int) {
	for i := range len(values) / n {
		copy(dst[rows[i]*n:], values[i*n:][:n])
	}
}
