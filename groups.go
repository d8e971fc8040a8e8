package mle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/mle/mle/internal/groups"
	"github.com/mle/mle/internal/infer"
	"github.com/mle/mle/internal/parallel"
	"github.com/mle/mle/model"
)

// GroupSettings control [FitBy].
type GroupSettings struct {
	// By names the columns whose values make a group.
	By []string
	// Fit is for each group, but for Threads, which limits all together, and Trace,
	// which is not called.
	Fit Settings
	// Intervals, if set, is passed to [Result.Intervals] for each verified maximum,
	// without its Threads and Progress. Its Censoring counts rows within a group, and
	// must be safe for concurrent use.
	Intervals *IntervalSettings
	// Progress, if set, hears of each group that is done, from one goroutine at a time.
	Progress func(done, total int)
}

// Uses lists the columns that the model and the grouping read, for a reader of files.
func (s *GroupSettings) Uses(m model.Model) []model.Use { return groups.WithKeys(m.Uses(), s.By) }

// Groups holds one model's fit to each group of rows.
type Groups struct {
	By []string
	// Groups are in the order of their keys: numbers by value, then text by code point.
	Groups []Group
	Omitted
}

// A Group is the rows that share a value in each column of [Groups.By].
type Group struct {
	Key []string
	// Fit and Err are as from [Fit]: the first is nil if the group's data is bad.
	Fit *Result
	Err error
}

// Name returns the key as one string.
func (g Group) Name() string { return strings.Join(g.Key, ", ") }

// largeGroup rows are worth sharing among the processors, since the other groups
// may end long before.
const largeGroup = 100_000

// FitBy fits a model to each group of rows, on all processors. Each fit is the one
// that [Fit] gives for those rows alone, or the twin of it that is most like the other
// groups' fits. One that fails spoils no other: see [Groups.Err].
// There is an error only if no group could be fitted at all.
func FitBy(ctx context.Context, m model.Model, data *model.Data, settings *GroupSettings) (*Groups, error) {
	if m == nil {
		return nil, errors.New("there is no model")
	}
	s := *cmp.Or(settings, new(GroupSettings))
	if err := cmp.Or(checkThreads(s.Fit.Threads), cmp.Or(s.Intervals, new(IntervalSettings)).Check()); err != nil {
		return nil, err
	}
	parts, err := groups.Split(data, s.By)
	if err != nil {
		return nil, err
	}
	if m, err = compiled(m); err != nil {
		return nil, err
	}
	all, rest := &Groups{By: slices.Clone(s.By), Omitted: omitted(data.Source)}, groups.WithoutKeys(data, s.By, m.Uses())
	s.Intervals = s.Intervals.shared()
	few := len(parts) < cmp.Or(s.Fit.Threads, runtime.GOMAXPROCS(0))
	tick := infer.Ticker(s.Progress, len(parts))
	fit := func(i int, s GroupSettings) Group {
		threads := 1
		if s.Fit.Threads == 0 && (few || len(parts[i].Rows) >= largeGroup) {
			threads = 0
		}
		g := Group{Key: parts[i].Key}
		g.Fit, g.Err = s.fit(ctx, m, rest.Select(parts[i].Rows), threads)
		return g
	}
	all.Groups, err = parallel.Map(ctx, len(parts), s.Fit.Threads, func(i int) (Group, error) {
		defer tick()
		return fit(i, s), nil
	})
	if err != nil {
		return nil, err
	}
	if err := all.keepToOneBranch(ctx, s, fit); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(all.Groups, func(g Group) bool { return g.Fit != nil }) {
		return nil, fmt.Errorf("no group could be fitted; in %s: %w", groups.Describe(all.By, all.Groups[0].Key), all.Groups[0].Err)
	}
	return all, nil
}

// compiled returns a model that is not compiled again each time it is bound.
func compiled(m model.Model) (model.Model, error) {
	switch m := m.(type) {
	case *model.Func:
	case model.Law:
		return model.Observed{Law: m}.Compile()
	case model.Observed:
		return m.Compile()
	case *model.Observed:
		return m.Compile()
	}
	return m, nil
}

func (s *GroupSettings) fit(ctx context.Context, m model.Model, data *model.Data, threads int) (*Result, error) {
	settings := s.Fit
	settings.Threads, settings.Trace = threads, nil
	fit, err := Fit(ctx, m, data, &settings)
	if err != nil || s.Intervals == nil {
		return fit, err
	}
	intervals := *s.Intervals
	intervals.Threads, intervals.Progress = threads, nil
	return fit.Intervals(ctx, data, &intervals)
}

// Err is nil if every group has a verified maximum, and else wraps the first one's error.
func (gs *Groups) Err() error {
	for _, g := range gs.Groups {
		if g.Err != nil {
			return fmt.Errorf("%s: %w", groups.Describe(gs.By, g.Key), g.Err)
		}
	}
	return nil
}

// PredictUses lists the columns that [Groups.Predict] reads, for a reader of files.
func (gs *Groups) PredictUses() []model.Use { return gs.uses((*Result).PredictUses) }

func (gs *Groups) uses(of func(*Result) []model.Use) []model.Use {
	i := slices.IndexFunc(gs.Groups, func(g Group) bool { return g.Fit != nil })
	if i < 0 {
		return groups.WithKeys([]model.Use{}, gs.By)
	}
	// A key must be read as it was for the fit: as a number, if the model took it so.
	uses := of(gs.Groups[i].Fit)
	for _, u := range gs.Groups[i].Fit.Model().Uses() {
		if slices.Contains(gs.By, u.Name) && !groups.IsUsed(uses, u.Name) {
			uses = append(uses, u)
		}
	}
	return groups.WithKeys(uses, gs.By)
}

// Predict is [Result.Predict] with each row's own group's fit. The table begins with
// the columns of By. A row of a group that has no verified maximum is an error.
func (gs *Groups) Predict(ctx context.Context, data *model.Data, probabilities ...float64) (*model.Data, error) {
	return gs.PredictFor(ctx, data, Known, probabilities...)
}

// PredictFor is the same for [Result.PredictFor].
func (gs *Groups) PredictFor(ctx context.Context, data *model.Data, audience Audience, probabilities ...float64) (*model.Data, error) {
	return gs.PredictWith(ctx, data, &PredictSettings{For: audience, Quantiles: probabilities})
}

// PredictWith is the same for [Result.PredictWith]. The functions of any Values must be safe for concurrent use.
func (gs *Groups) PredictWith(ctx context.Context, data *model.Data, settings *PredictSettings) (*model.Data, error) {
	return gs.each(ctx, data, 1, func(i int, rows *model.Data) (*model.Data, error) {
		return gs.Groups[i].Fit.PredictWith(ctx, rows, settings)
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
	parts, err := groups.Split(data, gs.By)
	if err != nil {
		return nil, err
	}
	places := make(map[string]int, len(gs.Groups))
	for i, g := range gs.Groups {
		places[groups.Describe(gs.By, g.Key)] = i
	}
	tables, err := parallel.Map(ctx, len(parts), 0, func(j int) (*model.Data, error) {
		name, rows := groups.Describe(gs.By, parts[j].Key), parts[j].Rows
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
			keys = append(keys, model.Text(by, slices.Repeat(parts[j].Key[k:k+1], n*len(rows))))
		}
		isKey := func(c model.Column) bool {
			return slices.Contains(gs.By, c.Name) && groups.IsUsed(gs.Groups[i].Fit.SimulateUses(), c.Name)
		}
		return model.Table(append(keys, slices.DeleteFunc(table.Columns, isKey)...)...), nil
	})
	if err != nil {
		return nil, err
	}
	return groups.Join(gs.By, parts, tables, data.Columns[0].Len(), n)
}
