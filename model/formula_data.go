package model

import (
	"fmt"
	"slices"
)

// join returns the formula for the data's levels, and the rows that it reads.
func (f *Formula) join(data *Data) (*Formula, *Rows, error) {
	if err := f.checkColumns(data); err != nil {
		return nil, nil, err
	}
	variant := f
	if f.draft {
		coding, err := f.codingOf(data)
		if err == nil {
			variant, err = f.variants.with(coding)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	rows, err := variant.plainRows(data, nil)
	if err == nil {
		rows, err = variant.designed(rows)
	}
	if err != nil {
		return nil, nil, err
	}
	if f.draft && len(variant.coding) > 0 && rows.Skipped > 0 {
		// A level that only rows of weight 0 have would be a parameter with no data.
		variant, kept, err := f.join(data.Select(rows.origin))
		if err == nil {
			kept.Skipped = rows.Skipped
		}
		return variant, kept, err
	}
	return variant, rows, variant.checkLevels(rows)
}

// plainRows returns every row of the formula's columns, with zeros in those that
// are absent.
func (f *Formula) plainRows(data *Data, absent []string) (*Rows, error) {
	r, err := data.rows(nil, design{})
	if err != nil {
		return nil, err
	}
	r.Names, r.Columns, r.summaries = f.columns, make([][]float64, len(f.columns)), make([]summary, len(f.columns))
	var plain []string
	var places []int
	for i, name := range f.columns {
		switch {
		case slices.Contains(absent, name):
			r.Columns[i] = make([]float64, r.Len)
		case f.coded[i]:
			var c Column
			if c, err = data.filled(name); err == nil {
				r.Columns[i] = f.coding.find(name).codes(c)
				r.summaries[i] = summarize(r.Columns[i], 0)
				err = f.coding.find(name).checkWritten(data, r.Columns[i])
			}
		default:
			plain, places = append(plain, name), append(places, i)
		}
		if err != nil {
			return nil, err
		}
	}
	if data, err = f.withOpenEnds(data); err != nil {
		return nil, err
	}
	columns, summaries, err := data.scan(r.Len, plain...)
	if err != nil {
		return nil, err
	}
	for n, i := range places {
		r.Columns[i], r.summaries[i] = columns[n], summaries[n]
	}
	return r, nil
}

// checkLevels returns an error for a row whose level the coding lacks.
func (f *Formula) checkLevels(rows *Rows) error {
	for i, name := range f.columns {
		if !f.coded[i] {
			continue
		}
		if least, _ := rows.Range(i); least != unseenCode {
			continue
		}
		row := slices.Index(rows.Columns[i], unseenCode)
		if rows.origin != nil {
			row = rows.origin[row]
		}
		c, _ := rows.data.Column(name)
		var level string
		if len(c.Text) > 0 {
			level = c.Text[row]
		} else {
			level = levelName(c.Numbers[row])
		}
		return fmt.Errorf("%s: %w", rows.data.Where(row), f.coding.find(name).unseen(level))
	}
	return nil
}

// checkColumns checks that the data has rows, and the formula's columns.
func (f *Formula) checkColumns(data *Data) error {
	// Without text there is nothing for an error to point at.
	if data != nil && f.sourceText != "" {
		names := data.Names()
		for i, name := range f.columns {
			if !slices.Contains(names, name) {
				return f.missing(name, f.columnAt[i], data)
			}
		}
		for _, c := range f.designColumns {
			if c.value == nil && !slices.Contains(names, c.name) {
				return f.missing(c.name, c.at, data)
			}
		}
	}
	_, err := data.length()
	return err
}

func (f *Formula) missing(name string, at int, data *Data) error {
	names := data.Names()
	hint := suggest(name, slices.Concat(names, f.paramNames(), f.valueNames, []string{"pi", "inf"}))
	if hint == "" {
		const most = 12
		separator := ", which has "
		for _, n := range names[:min(most, len(names))] {
			hint, separator = hint+separator+spell(n), ", "
		}
		if len(names) > most {
			hint += ", …"
		}
	}
	return f.errorf(at, "%s is not declared in the model, and is not a column of %s%s", spell(name), data.title(), hint)
}
