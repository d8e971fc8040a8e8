package mle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/mle/mle/internal/infer"
	"github.com/mle/mle/internal/numeric"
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
func (s *GroupSettings) Uses(m model.Model) []model.Use { return withKeys(m.Uses(), s.By) }

// withKeys adds columns as text, which keeps 007 from 7 and long identifiers apart.
func withKeys(uses []model.Use, by []string) []model.Use {
	uses = slices.Clone(uses)
	if uses == nil {
		uses = []model.Use{{}}
	}
	for _, name := range by {
		if !isUsed(uses, name) {
			uses = append(uses, model.Use{Name: name, Kind: model.AsText})
		}
	}
	return uses
}

func isUsed(uses []model.Use, name string) bool {
	return slices.ContainsFunc(uses, func(u model.Use) bool { return u.Name == name })
}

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
// that [Fit] gives for those rows alone, and one that fails spoils no other: see
// [Groups.Err]. There is an error only if no group could be fitted at all.
func FitBy(ctx context.Context, m model.Model, data *model.Data, settings *GroupSettings) (*Groups, error) {
	if m == nil {
		return nil, errors.New("there is no model")
	}
	s := *cmp.Or(settings, new(GroupSettings))
	if err := cmp.Or(checkThreads(s.Fit.Threads), cmp.Or(s.Intervals, new(IntervalSettings)).Check()); err != nil {
		return nil, err
	}
	parts, err := split(data, s.By)
	if err != nil {
		return nil, err
	}
	if m, err = compiled(m); err != nil {
		return nil, err
	}
	all, rest := &Groups{By: slices.Clone(s.By), Omitted: omitted(data.Source)}, withoutKeys(data, s.By, m.Uses())
	s.Intervals = s.Intervals.shared()
	few := len(parts) < cmp.Or(s.Fit.Threads, runtime.GOMAXPROCS(0))
	tick := infer.Ticker(s.Progress, len(parts))
	all.Groups, err = parallel.Map(ctx, len(parts), s.Fit.Threads, func(i int) (Group, error) {
		threads := 1
		if s.Fit.Threads == 0 && (few || len(parts[i].rows) >= largeGroup) {
			threads = 0
		}
		g := Group{Key: parts[i].key}
		g.Fit, g.Err = s.fit(ctx, m, rest.Select(parts[i].rows), threads)
		tick()
		return g, nil
	})
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(all.Groups, func(g Group) bool { return g.Fit != nil }) {
		return nil, fmt.Errorf("no group could be fitted; in %s: %w", all.describe(all.Groups[0].Key), all.Groups[0].Err)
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
			return fmt.Errorf("%s: %w", gs.describe(g.Key), g.Err)
		}
	}
	return nil
}

func (gs *Groups) describe(key []string) string {
	parts := make([]string, len(key))
	for i := range key {
		parts[i] = fmt.Sprintf("%s = %q", gs.By[i], key[i])
	}
	return "the group " + strings.Join(parts, ", ")
}

// withoutKeys returns the data without the columns that only make groups, and without
// the counts of omitted rows, which belong to no group.
func withoutKeys(data *model.Data, by []string, uses []model.Use) *model.Data {
	rest := *data
	rest.Columns = slices.DeleteFunc(slices.Clone(data.Columns), func(c model.Column) bool {
		return slices.Contains(by, c.Name) && !isUsed(uses, c.Name)
	})
	if len(rest.Columns) == 0 && data.Source == nil {
		return data // nothing else counts the rows
	}
	if data.Source != nil {
		rest.Source = new(*data.Source)
		rest.Source.Dropped, rest.Source.Excluded = 0, 0
	}
	return &rest
}

// A part is the rows of one group.
type part struct {
	key  []string
	rows []int
}

// split returns the groups in order.
func split(data *model.Data, by []string) ([]part, error) {
	switch {
	case len(by) == 0:
		return nil, fmt.Errorf("%w: there is no column to group by", ErrSettings)
	case len(slices.Compact(slices.Sorted(slices.Values(by)))) < len(by):
		return nil, fmt.Errorf("%w: a column to group by is named twice", ErrSettings)
	case data == nil:
		return nil, errors.New("there is no data")
	}
	var parts []part
	for _, name := range by {
		i := slices.IndexFunc(data.Columns, func(c model.Column) bool { return c.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no column %s to group by; the columns are %s", name, strings.Join(data.Names(), ", "))
		}
		c := data.Columns[i]
		if c.Len() == 0 || slices.ContainsFunc(data.Columns, func(other model.Column) bool { return other.Len() != c.Len() }) {
			return nil, errors.New("the data has no rows, or its columns differ in length")
		}
		if parts == nil {
			parts = []part{{rows: numeric.Spread(c.Len(), c.Len())}}
		}
		missing := max(slices.Index(c.Text, ""), slices.IndexFunc(c.Numbers, math.IsNaN))
		if missing >= 0 {
			return nil, fmt.Errorf("%s: %s is missing, so the row has no group", data.Where(missing), name)
		}
		if len(c.Text) > 0 {
			parts = divide(parts, c.Text, func(text string) string { return text })
		} else {
			parts = divide(parts, c.Numbers, func(x float64) string { return strconv.FormatFloat(x+0, 'f', -1, 64) })
		}
		if parts == nil {
			return nil, fmt.Errorf("column %s makes more than the limit of %d groups; does it identify rows, or hold a measurement?", name, maxGroups)
		}
	}
	return parts, nil
}

// maxGroups bounds the fits that are held at once.
const maxGroups = 100_000

// divide splits each part by one more column. It returns nil past maxGroups.
func divide[T comparable](parts []part, column []T, spell func(T) string) (finer []part) {
	type child struct {
		part
		text   string
		number float64 // +Inf for a word
	}
	for _, p := range parts {
		var children []child
		places := map[T]int{}
		for _, row := range p.rows {
			i, seen := places[column[row]]
			if !seen {
				if len(finer)+len(children) == maxGroups {
					return nil
				}
				c := child{text: spell(column[row]), number: math.Inf(1)}
				if x, err := strconv.ParseFloat(c.text, 64); err == nil && finite(x) {
					c.number = x
				}
				c.key = append(slices.Clone(p.key), c.text)
				i, places[column[row]], children = len(children), len(children), append(children, c)
			}
			children[i].rows = append(children[i].rows, row)
		}
		slices.SortFunc(children, func(a, b child) int { return cmp.Or(cmp.Compare(a.number, b.number), cmp.Compare(a.text, b.text)) })
		for _, c := range children {
			finer = append(finer, c.part)
		}
	}
	return finer
}
