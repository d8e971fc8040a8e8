// Package groups splits rows by the values of some columns, their keys, and joins the
// tables that are made of each group.
package groups

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/problem"
	"github.com/mle/mle/model"
)

// Describe names a group for a message.
func Describe(by, key []string) string {
	parts := make([]string, len(key))
	for i := range key {
		parts[i] = fmt.Sprintf("%s = %q", by[i], key[i])
	}
	return "the group " + strings.Join(parts, ", ")
}

// WithKeys adds columns as text, which keeps 007 from 7 and long identifiers apart.
func WithKeys(uses []model.Use, by []string) []model.Use {
	uses = slices.Clone(uses)
	if uses == nil {
		uses = []model.Use{{}}
	}
	for _, name := range by {
		if !IsUsed(uses, name) {
			uses = append(uses, model.Use{Name: name, Kind: model.AsText})
		}
	}
	return uses
}

// IsUsed reports whether a column is among the uses.
func IsUsed(uses []model.Use, name string) bool {
	return slices.ContainsFunc(uses, func(u model.Use) bool { return u.Name == name })
}

// WithoutKeys returns the data without the columns that only make groups, and without
// the counts of omitted rows, which belong to no group.
func WithoutKeys(data *model.Data, by []string, uses []model.Use) *model.Data {
	rest := *data
	rest.Columns = slices.DeleteFunc(slices.Clone(data.Columns), func(c model.Column) bool {
		return slices.Contains(by, c.Name) && !IsUsed(uses, c.Name)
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

// A Part is the rows of one group.
type Part struct {
	Key  []string
	Rows []int
}

// Split returns the groups in order.
func Split(data *model.Data, by []string) ([]Part, error) {
	switch {
	case len(by) == 0:
		return nil, fmt.Errorf("%w: there is no column to group by", problem.ErrSettings)
	case len(slices.Compact(slices.Sorted(slices.Values(by)))) < len(by):
		return nil, fmt.Errorf("%w: a column to group by is named twice", problem.ErrSettings)
	case data == nil:
		return nil, errors.New("there is no data")
	}
	var parts []Part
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
			parts = []Part{{Rows: numeric.Spread(c.Len(), c.Len())}}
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
func divide[T comparable](parts []Part, column []T, spell func(T) string) (finer []Part) {
	type child struct {
		Part
		text   string
		number float64 // +Inf for a word
	}
	for _, p := range parts {
		var children []child
		places := map[T]int{}
		for _, row := range p.Rows {
			i, seen := places[column[row]]
			if !seen {
				if len(finer)+len(children) == maxGroups {
					return nil
				}
				c := child{text: spell(column[row]), number: math.Inf(1)}
				if x, err := strconv.ParseFloat(c.text, 64); err == nil && numeric.Finite(x) {
					c.number = x
				}
				c.Key = append(slices.Clone(p.Key), c.text)
				i = len(children)
				places[column[row]] = i
				children = append(children, c)
			}
			children[i].Rows = append(children[i].Rows, row)
		}
		slices.SortFunc(children, func(a, b child) int { return cmp.Or(cmp.Compare(a.number, b.number), cmp.Compare(a.text, b.text)) })
		for _, c := range children {
			finer = append(finer, c.Part)
		}
	}
	return finer
}
