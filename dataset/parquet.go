package dataset

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/parquet-go/parquet-go"
)

// readParquet reads the used columns of a Parquet file. A row's line is its number, from 1.
func readParquet(ctx context.Context, file *io.SectionReader, q *request) (*table, error) {
	f, err := parquet.OpenFile(file, file.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, fmt.Errorf("the Parquet file is damaged: %w", err)
	}
	fields := f.Root().Columns()
	if len(fields) > maxColumns {
		return nil, errColumns
	}
	l := &layout{notation: notation{mark: '.', grouped: q.Decimal != 0}}
	for _, field := range fields {
		l.header.cells = append(l.header.cells, trim(field.Name()))
	}
	t, err := newTable(l, q)
	if err != nil {
		return nil, err
	}
	rows := f.NumRows()
	expanded := 8 * float64(rows) * float64(max(1, len(t.columns)))
	for _, c := range t.columns {
		field := fields[c.field]
		if !field.Leaf() || field.Repeated() {
			return nil, fmt.Errorf("column %s is nested (a list, map or struct), want one value a row", c.Name)
		}
		for _, group := range f.Metadata().RowGroups {
			expanded = max(expanded, float64(group.Columns[field.Index()].MetaData.TotalUncompressedSize))
		}
	}
	if rows < 0 || expanded > max(maxExpanded, maxExpansion*float64(file.Size())) {
		return nil, fmt.Errorf("the columns would take %.0f MiB, past the limit of %d MiB or %d times the file's size", expanded/(1<<20), maxExpanded>>20, maxExpansion)
	}
	t.lines = lines{rows: int(rows), jumps: []jump{{0, 1}}}
	err = t.eachColumn(func(c *column) error {
		if err := guarded(func() error { return t.readColumn(ctx, c, f, fields[c.field]) }); err != nil {
			return fmt.Errorf("column %s: %w", c.Name, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	t.noteParquetLabels(ctx, f)
	if len(q.Skip) > 0 {
		drop := make([]bool, rows)
		for row := range drop {
			drop[row] = q.skips(row + 1)
		}
		t.remove(drop)
	}
	return t, nil
}

var errRowCount = errors.New("the file is damaged: the number of values is not that of rows")

func (t *table) readColumn(ctx context.Context, c *column, f *parquet.File, field *parquet.Column) error {
	decode, isDuration, err := durationDecoder(f, c.field)
	if err == nil && !isDuration {
		decode, err = parquetDecoder(field.Type())
	}
	if err != nil {
		return err
	}
	c.days = isDuration && c.numeric()
	// Parquet has nulls for what is missing, so its text is meant as it stands.
	c.verbatim = field.Type().Kind() == parquet.ByteArray
	c.values = t.room(t.lines.rows)
	r := &pageReader{column: c, decode: decode, notation: t.notation, rows: t.lines.rows}
	for group := range f.RowGroups() {
		pages, narrow, err := openChunk(f, group, field)
		if err != nil {
			return err
		}
		if err := r.readChunk(ctx, pages, narrow); err != nil {
			return err
		}
	}
	if len(c.values) != t.lines.rows {
		return errRowCount
	}
	return nil
}

// fromNumber returns the value that stands for a cell that a file holds as a number.
func (c *column) fromNumber(x float64) float64 {
	if c.numeric() && !math.IsNaN(x) {
		return x
	}
	return c.intern(strconv.FormatFloat(x, numberFormat(x), -1, 64))
}

// numberFormat writes out the numbers that may be compared as text, such as
// 1000000, but keeps a huge one from looking like an identifier.
func numberFormat(x float64) byte {
	if math.Abs(x) < 1<<53 {
		return 'f'
	}
	return 'e'
}
