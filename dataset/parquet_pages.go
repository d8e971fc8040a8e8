package dataset

import (
	"context"
	"io"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
)

// A pageReader appends the pages of a Parquet column to a column.
type pageReader struct {
	*column
	decode   decoder
	notation notation
	rows     int // that the file claims

	narrow  bool      // the chunk's 64-bit integers stand for their low halves
	entries []float64 // the cells of the chunk's dictionary, or unread
	batch   [256]parquet.Value
}

// unread stands for an entry of a dictionary that no row has used yet. It is no word's NaN.
const unread = math.MaxUint64

// readChunk appends the pages of one row group, and closes them.
func (r *pageReader) readChunk(ctx context.Context, pages parquet.Pages, narrow bool) error {
	defer pages.Close()
	r.narrow, r.entries = narrow, r.entries[:0]
	for ctx.Err() == nil {
		page, err := pages.ReadPage()
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return err
		}
		err = r.readPage(page)
		parquet.Release(page)
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (r *pageReader) readPage(page parquet.Page) error {
	start := len(r.values)
	if page.NumValues() > int64(r.rows-start) {
		return errRowCount
	}
	switch {
	case page.Dictionary() != nil:
		r.appendEntries(page)
	case r.bare():
		r.values = r.appendNumbers(r.values, page.Data())
	default:
		return r.appendValues(page)
	}
	if int64(len(r.values)-start) != page.NumValues()-page.NumNulls() {
		return errRowCount
	}
	if page.NumNulls() > 0 {
		r.spread(start, page.DefinitionLevels())
	}
	return nil
}

// bare reports whether the cells are just the numbers that are stored.
func (r *pageReader) bare() bool { return r.decode.bare && r.numeric() && !r.narrow }

// appendNumbers appends the cells of a bare column.
func (r *pageReader) appendNumbers(cells []float64, data encoding.Values) []float64 {
	start := len(cells)
	switch data.Kind() {
	case encoding.Int32:
		return appendConverted(cells, data.Int32())
	case encoding.Int64:
		return appendConverted(cells, data.Int64())
	case encoding.Float:
		cells = appendConverted(cells, data.Float())
	default:
		cells = append(cells, data.Double()...)
	}
	for i, x := range cells[start:] {
		if math.IsNaN(x) {
			cells[start+i] = r.fromNumber(x)
		}
	}
	return cells
}

func appendConverted[T int32 | int64 | float32](cells []float64, numbers []T) []float64 {
	start := len(cells)
	cells = slices.Grow(cells, len(numbers))[:start+len(numbers)]
	for i, x := range numbers {
		cells[start+i] = float64(x)
	}
	return cells
}

// appendEntries appends the cells of a page that points into a dictionary. Each entry is decoded once.
func (r *pageReader) appendEntries(page parquet.Page) {
	dictionary, data := page.Dictionary(), page.Data()
	switch {
	case len(r.entries) > 0:
	case r.bare():
		r.entries = r.appendNumbers(r.entries, dictionary.Page().Data())
	default:
		r.entries = slices.Repeat([]float64{math.Float64frombits(unread)}, dictionary.Len())
	}
	values, entries := r.values, r.entries
	for _, i := range data.Int32() {
		if math.Float64bits(entries[i]) == unread {
			entries[i] = r.cell(dictionary.Index(i))
		}
		values = append(values, entries[i])
	}
	r.values = values
}

// appendValues appends a page's cells one by one, nulls included.
func (r *pageReader) appendValues(page parquet.Page) error {
	for values := page.Values(); ; {
		n, err := values.ReadValues(r.batch[:])
		for _, v := range r.batch[:n] {
			r.values = append(r.values, r.cell(v))
		}
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func (r *pageReader) cell(v parquet.Value) float64 {
	if v.IsNull() {
		return r.intern("")
	}
	if r.narrow {
		v = parquet.Int32Value(int32(v.Int64()))
	}
	if r.decode.text != nil && (r.decode.number == nil || !r.numeric()) {
		return r.fromText(trim(r.decode.text(v)), r.notation)
	}
	return r.fromNumber(r.decode.number(v))
}

// spread moves the cells from start on to the rows that are defined, and makes the others empty.
func (r *pageReader) spread(start int, defined []byte) {
	empty, from := r.intern(""), len(r.values)-start
	r.values = slices.Grow(r.values, len(defined)-from)[:start+len(defined)]
	cells := r.values[start:]
	for row, level := range slices.Backward(defined) {
		if level == 0 {
			cells[row] = empty
		} else {
			from--
			cells[row] = cells[from]
		}
	}
}
