package dataset

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// DuckDB takes the differences of 32-bit integers in 64 bits, so that one may need
// 33. The library's 32-bit decoder then gives wrong values and no error. The encoding
// is the same for both widths, so this file has such a chunk decoded as 64-bit
// integers. Their low halves are right whichever way the differences were taken.

// openChunk returns the pages of one column in one row group. Narrow says that their
// values are 64-bit integers, of which only the low halves count.
func openChunk(f *parquet.File, group int, field *parquet.Column) (pages parquet.Pages, narrow bool, err error) {
	chunk := f.Metadata().RowGroups[group].Columns[field.Index()].MetaData
	if chunk.Type != format.Int32 || !onlyDeltas(chunk.Encoding) {
		return f.RowGroups()[group].ColumnChunks()[field.Index()].Pages(), false, nil
	}
	wide, err := asInt64(f, chunk, field.Optional())
	if err != nil {
		return nil, false, err
	}
	return wide.RowGroups()[0].ColumnChunks()[0].Pages(), true, nil
}

// onlyDeltas reports whether all of a chunk's values are stored as differences. The
// other two encodings are those of its nulls.
func onlyDeltas(encodings []format.Encoding) bool {
	other := func(e format.Encoding) bool {
		return e != format.DeltaBinaryPacked && e != format.RLE && e != format.BitPacked
	}
	return slices.Contains(encodings, format.DeltaBinaryPacked) && !slices.ContainsFunc(encodings, other)
}

// asInt64 returns a file that holds just the chunk's pages, and calls them 64-bit integers.
func asInt64(f *parquet.File, chunk format.ColumnMetaData, optional bool) (*parquet.File, error) {
	const magic = "PAR1"
	file := bytes.NewBufferString(magic)
	if _, err := file.ReadFrom(io.NewSectionReader(f, chunk.DataPageOffset, chunk.TotalCompressedSize)); err != nil {
		return nil, err
	}
	repetition := format.Required
	if optional {
		repetition = format.Optional
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &format.FileMetaData{
		Version: 2,
		NumRows: chunk.NumValues,
		Schema: []format.SchemaElement{
			{Name: "root", NumChildren: thrift.New[int32](1)},
			{Name: "x", Type: thrift.New(format.Int64), RepetitionType: thrift.New(repetition)},
		},
		RowGroups: []format.RowGroup{{NumRows: chunk.NumValues, Columns: []format.ColumnChunk{{MetaData: format.ColumnMetaData{
			Type: format.Int64, PathInSchema: []string{"x"}, DataPageOffset: int64(len(magic)),
			Encoding: chunk.Encoding, Codec: chunk.Codec, NumValues: chunk.NumValues,
			TotalCompressedSize: chunk.TotalCompressedSize, TotalUncompressedSize: chunk.TotalUncompressedSize,
		}}}}},
	})
	if err != nil {
		return nil, err
	}
	file.Write(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))))
	file.WriteString(magic)
	return parquet.OpenFile(bytes.NewReader(file.Bytes()), int64(file.Len()), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
}
