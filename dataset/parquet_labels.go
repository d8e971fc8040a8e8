package dataset

import (
	"context"

	"github.com/parquet-go/parquet-go"
)

// noteParquetLabels looks for the labels of summary rows. Since it must read columns that
// nothing else needs, it keeps to the likeliest: the first columns of text and the last, where
// pandas puts its index. In a long file, it reads only their first and last rows.
func (t *table) noteParquetLabels(ctx context.Context, f *parquet.File) {
	const mostColumns, longFile, endRows = 4, 100_000, 100
	var fields []int
	for field, c := range f.Root().Columns() {
		if c.Leaf() && !c.Repeated() && c.Type().Kind() == parquet.ByteArray {
			fields = append(fields[:min(len(fields), mostColumns-1)], field)
		}
	}
	spans := [][2]int64{{0, f.NumRows()}}
	if f.NumRows() > longFile {
		spans = [][2]int64{{0, endRows}, {f.NumRows() - endRows, f.NumRows()}}
	}
	for _, field := range fields {
		for _, span := range spans {
			t.noteParquetSpan(ctx, f, field, span[0], span[1])
		}
	}
}

// noteParquetSpan reads the rows from one up to another. It passes over what it cannot
// read, since a column that is not used may hold anything.
func (t *table) noteParquetSpan(ctx context.Context, f *parquet.File, field int, from, to int64) {
	leaf, values := f.Root().Columns()[field].Index(), make([]parquet.Value, 128)
	var start, end int64 // of the group's rows
	for i, group := range f.RowGroups() {
		start, end = end, end+group.NumRows()
		row, stop := max(from, start), min(to, end)
		if row >= stop || f.Metadata().RowGroups[i].Columns[leaf].MetaData.TotalUncompressedSize > maxExpanded {
			continue
		}
		reader := parquet.NewColumnChunkValueReader(group.ColumnChunks()[leaf])
		var err error
		if row > start {
			err = reader.SeekToRow(row - start)
		}
		for err == nil && row < stop && ctx.Err() == nil {
			var n int
			n, err = reader.ReadValues(values[:min(int64(len(values)), stop-row)])
			for _, v := range values[:n] {
				row++
				t.noteLabel(trim(view(v.ByteArray())), int(row), field)
			}
		}
		reader.Close()
	}
}
