package dataset

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mle/mle/model"
	"golang.org/x/text/encoding/htmlindex"
)

// Limits, which docs/limits.md states.
const (
	maxLine         = 4 << 20 // bytes in one row of a text file
	maxColumns      = 100_000
	maxUnpacked     = 256 << 20 // bytes in a workbook, unzipped
	maxWorkbookPart = 64 << 20  // the same for one part, other than a sheet
	maxElements     = 4_000_000 // of XML in such a part, each of which excelize keeps in memory
	// A few bytes of Parquet or gzip can stand for any amount of data. Past maxExpanded
	// bytes, the columns used may be at most maxExpansion times the file's size.
	maxExpanded  = 768 << 20
	maxExpansion = 200
)

// Options select rows, and settle what a file leaves open. The zero value suits
// most files.
type Options struct {
	// Where keeps only the rows for which it holds. The others may hold anything
	// in the columns that it does not read.
	Where *model.Condition
	// DropMissing drops the rows that lack a used value, which is otherwise an
	// error. The data's Source counts them.
	DropMissing bool
	// Verbatim names columns of text in which only an empty cell is missing, so that
	// NA may stand for Namibia.
	Verbatim []string
	// Skip lists lines to ignore, counted from 1: a title, units or totals.
	Skip []int
	// KeepTotals takes every row as data, even one that looks like a total, a mean or
	// another summary.
	KeepTotals bool
	// Sheet names a workbook's sheet. By default it is the one with the columns used.
	Sheet string
	// Delimiter parts the cells of a text file; ' ' stands for any run of spaces
	// and tabs. By default it is the one of , ; tab | and space that fits.
	Delimiter rune
	// Decimal is the decimal mark, '.' or ','; the other may then group thousands.
	// By default the file's numbers must show which it is.
	Decimal rune
	// Encoding names a text file's encoding, such as "windows-1252". By default it
	// is UTF-8, or UTF-16 with a byte-order mark.
	Encoding string
}

// Check reports options that no file could be read with.
func (o *Options) Check() error {
	switch {
	case o.Decimal != 0 && o.Decimal != '.' && o.Decimal != ',':
		return fmt.Errorf("the decimal mark is %q, want a point or a comma", o.Decimal)
	case o.Delimiter < 0 || o.Delimiter > '~' || strings.ContainsRune("\"\r\n.+-0123456789", o.Delimiter):
		return fmt.Errorf("%q cannot be the delimiter", o.Delimiter)
	case slices.ContainsFunc(o.Skip, func(line int) bool { return line < 1 }):
		return errors.New("the lines to skip are counted from 1")
	}
	if o.Encoding != "" {
		if _, err := htmlindex.Get(o.Encoding); err != nil {
			return fmt.Errorf("there is no encoding %q; try windows-1252, utf-16le or shift_jis", o.Encoding)
		}
	}
	return nil
}

// A request is what the caller wants of a file.
type request struct {
	Options
	uses, tested []model.Use // the columns of the model, and of Where
	names        []string    // of both, each once
}

func newRequest(uses []model.Use, o *Options) *request {
	q := &request{Options: *o, uses: uses}
	q.Skip = slices.Sorted(slices.Values(o.Skip))
	if o.Where != nil {
		q.tested = o.Where.Uses()
	}
	for _, use := range slices.Concat(q.uses, q.tested) {
		if use.Name != "" {
			q.names = append(q.names, use.Name)
		}
	}
	slices.Sort(q.names)
	q.names = slices.Compact(q.names)
	return q
}

// wants reports whether a column is asked for by this name, in any letter case.
func (q *request) wants(name string) bool {
	return slices.ContainsFunc(q.names, func(wanted string) bool { return strings.EqualFold(wanted, name) })
}

func (q *request) skips(line int) bool {
	if len(q.Skip) == 0 {
		return false
	}
	_, found := slices.BinarySearch(q.Skip, line)
	return found
}
