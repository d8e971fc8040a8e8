package dataset

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"

	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/model"
)

// FileColumn is the column in which [Stack] says which file a row is from.
const FileColumn = "file"

// Stack reads several files, as [Load] does, into one table. It matches their columns by
// name, and a file that lacks a column has missing cells there.
//
// Unless a file has one, the column [FileColumn] holds each file's name, without its
// directory and its extension. Where that would not tell them apart, it holds their paths.
func Stack(ctx context.Context, paths []string, uses []model.Use, options *Options) (*model.Data, error) {
	if options == nil {
		options = new(Options)
	}
	if uses == nil {
		uses = []model.Use{{}}
	}
	if err := options.Check(); err != nil {
		return nil, err
	}
	if err := checkPaths(paths); err != nil {
		return nil, err
	}
	tables := make([]*table, len(paths))
	for i, path := range paths {
		var err error
		if tables[i], err = gather(ctx, path, newRequest(uses, options)); err != nil {
			return nil, err
		}
	}
	s := newStack(tables, paths)
	parts := make([]*model.Data, len(paths))
	for i, t := range tables {
		err := s.complete(t, i)
		if err == nil {
			parts[i], err = t.data(title(paths[i]))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", title(paths[i]), err)
		}
	}
	if len(parts) == 1 {
		return parts[0], nil
	}
	return s.join(parts, uses, options.DropMissing)
}

func checkPaths(paths []string) error {
	if len(paths) == 0 {
		return errors.New("there is no file to read")
	}
	for i, path := range paths {
		if slices.ContainsFunc(paths[:i], func(earlier string) bool { return filepath.Clean(earlier) == filepath.Clean(path) }) {
			return fmt.Errorf("%s is given twice", title(path))
		}
	}
	return nil
}

// title is what errors call a path.
func title(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

// gather reads a file's cells, and leaves them to be judged.
func gather(ctx context.Context, path string, q *request) (*table, error) {
	f := os.Stdin
	if path != "-" {
		var err error
		if f, err = os.Open(path); err != nil {
			return nil, err
		}
		defer f.Close()
	}
	t, err := readCells(ctx, f, q)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", title(path), err)
	}
	return t, nil
}

// A stack is what one file must know of the others.
type stack struct {
	labels []string
	header []string            // the names of all columns
	words  map[string][]string // of each column that is compared with text
	// labelled is set if no file has a FileColumn of its own.
	labelled bool
}

func newStack(tables []*table, paths []string) *stack {
	s := &stack{words: map[string][]string{}}
	for i, t := range tables {
		name := strings.TrimSuffix(filepath.Base(paths[i]), ".gz")
		s.labels = append(s.labels, strings.TrimSuffix(name, filepath.Ext(name)))
		for _, name := range t.header.cells {
			if !slices.Contains(s.header, name) {
				s.header = append(s.header, name)
			}
		}
		for _, c := range t.columns {
			if c.Kind == model.AsText && len(tables) > 1 {
				s.words[c.Name] = append(s.words[c.Name], c.words...)
			}
		}
	}
	if slices.Contains(s.labels, "") || len(slices.Compact(slices.Sorted(slices.Values(s.labels)))) < len(paths) {
		s.labels = paths
	}
	s.labelled = !slices.Contains(s.header, FileColumn) && slices.Contains(tables[0].names, FileColumn)
	if s.labelled {
		s.header, s.words[FileColumn] = append(s.header, FileColumn), s.labels
	}
	return s
}

// complete gives a table the wanted columns that only other files have, and its label.
func (s *stack) complete(t *table, file int) error {
	t.stacked, t.elsewhere = len(s.labels) > 1, s.words
	own := t.header.cells
	lacked := func(uses []model.Use) (columns []column, err error) {
		for _, use := range uses {
			c, cell := column{Use: use, field: -1}, ""
			switch {
			case slices.Contains(own, use.Name) || !slices.Contains(s.header, use.Name):
				continue
			case use.Name == FileColumn && s.labelled:
				cell, c.verbatim = s.labels[file], true
			case use.Needs == nil:
				return nil, fmt.Errorf("there is no column %s, which every row needs; the columns are %s", use.Name, strings.Join(own, ", "))
			}
			c.add(cell, t.notation)
			c.values = slices.Repeat(c.values, t.lines.rows)
			columns = append(columns, c)
		}
		return columns, nil
	}
	used, err := lacked(t.uses)
	if err != nil {
		return err
	}
	tested, err := lacked(t.tested)
	t.columns = slices.Concat(t.columns[:t.firstTested], used, t.columns[t.firstTested:], tested)
	t.firstTested, t.added = t.firstTested+len(used), slices.DeleteFunc(slices.Clone(s.header), func(name string) bool { return slices.Contains(own, name) })
	return err
}

// join puts the files' rows one after another, and judges the cells that only some rows need.
func (s *stack) join(parts []*model.Data, uses []model.Use, dropMissing bool) (*model.Data, error) {
	data := &model.Data{Source: s.source(parts)}
	if data.Source.Rows == 0 {
		return nil, fmt.Errorf("%s: no row is left", data.Source.File)
	}
	for _, name := range s.header {
		if !slices.ContainsFunc(parts, func(p *model.Data) bool { _, err := p.Column(name); return err == nil }) {
			continue
		}
		asLevels := slices.ContainsFunc(uses, func(u model.Use) bool { return u.Name == name && u.Kind == model.AsLevels })
		c, err := joinColumn(parts, name, asLevels)
		if err != nil {
			return nil, err
		}
		data.Columns = append(data.Columns, c)
	}
	gaps := frame.Lacking(data, uses)
	switch {
	case len(gaps) == 0:
		return data, nil
	case !dropMissing:
		var use model.Use
		if i := slices.IndexFunc(uses, func(u model.Use) bool { return u.Name == gaps[0].Column }); i >= 0 {
			use = uses[i]
		}
		return nil, optionErrorf("%s: %s is missing; %v", data.Where(gaps[0].Row), gaps[0].Column, missingAdvice(use))
	}
	var kept []int
	for row := range data.Source.Rows {
		if _, lacks := slices.BinarySearchFunc(gaps, row, func(g model.Gap, row int) int { return g.Row - row }); !lacks {
			kept = append(kept, row)
		}
	}
	if kept == nil {
		return nil, fmt.Errorf("%s: every row has a missing value, so none is left", data.Source.File)
	}
	data.Source.Dropped += data.Source.Rows - len(kept)
	return data.Select(kept), nil
}

// source returns the source of all the files' rows.
func (s *stack) source(parts []*model.Data) *model.Source {
	all := &model.Source{Header: s.header, Levels: map[string][]string{}}
	var files []string
	var firsts []int
	for _, p := range parts {
		files, firsts = append(files, p.Source.File), append(firsts, all.Rows)
		all.Rows, all.Dropped, all.Excluded = all.Rows+p.Source.Rows, all.Dropped+p.Source.Dropped, all.Excluded+p.Source.Excluded
		all.Durations = slices.Compact(slices.Sorted(slices.Values(append(all.Durations, p.Source.Durations...))))
		for _, name := range slices.Sorted(maps.Keys(p.Source.Levels)) {
			all.Levels[name] = append(all.Levels[name], p.Source.Levels[name]...)
		}
	}
	var lines []func(int) int
	for _, p := range parts {
		lines = append(lines, p.Source.Line)
	}
	partOf := func(row int) int { return sort.SearchInts(firsts, row+1) - 1 }
	all.File = strings.Join(files, " + ")
	all.FileOf = func(row int) string { return files[partOf(row)] }
	all.Line = func(row int) int { return lines[partOf(row)](row - firsts[partOf(row)]) }
	return all
}

// joinColumn stacks one column. Labels become text if any file's are, or are padded with zeros.
func joinColumn(parts []*model.Data, name string, asLevels bool) (model.Column, error) {
	joined, columns := model.Column{Name: name}, make([]model.Column, len(parts))
	textIn := "" // a file that has text
	for i, p := range parts {
		c, err := p.Column(name)
		if err != nil {
			return joined, err
		}
		columns[i] = c
		if len(c.Text) > 0 || len(frame.Padded(p, name)) > 0 {
			textIn = p.Source.File
		}
	}
	for i, c := range columns {
		if textIn == "" {
			joined.Numbers = append(joined.Numbers, c.Numbers...)
			continue
		}
		joined.Text = append(joined.Text, c.Text...)
		for _, x := range c.Numbers {
			label, padded := frame.Padded(parts[i], name)[x]
			switch {
			case math.IsNaN(x) || padded:
			case !asLevels:
				return joined, fmt.Errorf("%s holds numbers in %s, and text in %s", name, parts[i].Source.File, textIn)
			default:
				label = frame.LevelName(x)
			}
			joined.Text = append(joined.Text, label)
		}
	}
	return joined, nil
}
