// Package dataset reads the columns that a model uses from delimited text (CSV,
// TSV), an xlsx workbook or a Parquet file, which it tells apart by content. Any
// of them may be compressed by gzip.
//
// A file as people save it, with a title, semicolons or decimal commas, gives
// the same data as a clean one. Whatever is ambiguous or bad is an error that
// names the file, the line and the cause: no number is guessed, and no row is
// dropped unasked. Columns that are not used may hold anything. An error that a
// field of [Options] would settle is an [OptionError], which names the field.
package dataset

// The files:
//
//	dataset, options, stack    the front door, for one file or several
//	errors, advice             errors that name the option which would settle them
//	gzip, text, scan, plain    delimited text, with a quick path for the usual rows
//	workbook*, parquet*        the other two formats
//	layout, header             where the table is in a file, and how it is written
//	table, column, memory*     the used cells, as they are gathered
//	number, decimal, duration  one cell as a number
//	cell*, levels              whether a column is numbers or text, and what is wrong with a cell
//	rows, gaps, ends           which rows are kept, and which missing cells are allowed
//	summaries, labels, totals  rows that only sum up others

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/mle/mle/model"
)

// Load reads the file at path, as [Read] does. The path "-" is standard input.
func Load(ctx context.Context, path string, uses []model.Use, options *Options) (*model.Data, error) {
	if path == "-" {
		return Read(ctx, os.Stdin, "standard input", uses, options)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return Read(ctx, f, path, uses, options)
}

// Read reads a table, which errors call by the given name. Options may be nil.
//
// It keeps the columns in uses, which comes from a model's Uses method, or all of
// them, as numbers, if that is nil. They stay in the file's order, and one that it
// lacks is left for the model to report. The data's Source gives each row's line.
//
// Cancelling ctx stops the reading. It also interrupts a wait for input, if r
// takes a deadline.
func Read(ctx context.Context, r io.Reader, name string, uses []model.Use, options *Options) (*model.Data, error) {
	if options == nil {
		options = new(Options)
	}
	if err := options.Check(); err != nil {
		return nil, err
	}
	if uses == nil {
		uses = []model.Use{{}}
	}
	var data *model.Data
	t, err := readCells(ctx, r, newRequest(uses, options))
	if err == nil {
		data, err = t.data(name)
	}
	if ctx.Err() != nil {
		err = ctx.Err()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return data, nil
}

// readCells is read, which the end of ctx interrupts.
func readCells(ctx context.Context, r io.Reader, q *request) (*table, error) {
	if d, ok := r.(interface{ SetReadDeadline(time.Time) error }); ok {
		defer context.AfterFunc(ctx, func() { d.SetReadDeadline(time.Now()) })()
	}
	t, err := read(ctx, r, q)
	return t, cmp.Or(ctx.Err(), err)
}

// read picks the reader by the first bytes.
func read(ctx context.Context, r io.Reader, q *request) (*table, error) {
	whole := section(r)
	buffered := bufio.NewReaderSize(r, 64<<10)
	start, err := buffered.Peek(8)
	if err != nil && err != io.EOF {
		return nil, err
	}
	begins := func(magic string) bool { return strings.HasPrefix(string(start), magic) }
	var binary func(context.Context, *io.SectionReader, *request) (*table, error)
	switch {
	case begins("PK\x03\x04"):
		binary = readWorkbook
	case begins("\xd0\xcf\x11\xe0"):
		return nil, errors.New("this is an old .xls workbook, or one with a password; save it as plain xlsx or CSV")
	case begins("\x1f\x8b"):
		if _, again := r.(*unpacker); again {
			return nil, errors.New("the file is compressed twice; unpack it first")
		}
		unpacked, err := newUnpacker(buffered)
		if err != nil {
			return nil, err
		}
		return read(ctx, unpacked, q)
	case begins("\x28\xb5\x2f\xfd"), begins("\xfd7zXZ"), begins("BZh91AY"):
		return nil, errors.New("the file is compressed, and not by gzip; unpack it first")
	case q.Sheet != "":
		return nil, optionErrorf("%v is given, but the file is not an xlsx workbook", Setting{Field: "Sheet"})
	case begins("PAR1\x15"): // a CSV's first column may be called PAR1
		binary = readParquet
	case whole != nil:
		return readText(ctx, buffered, whole.Size(), q)
	default:
		return readText(ctx, buffered, 0, q)
	}
	if q.Delimiter != 0 || q.Decimal == ',' || q.Encoding != "" {
		return nil, optionErrorf("%v, %v and %v apply to text files only", Setting{Field: "Delimiter"}, Setting{"Decimal", ','}, Setting{Field: "Encoding"})
	}
	if whole == nil {
		all, err := io.ReadAll(io.LimitReader(buffered, maxUnpacked+1))
		if err != nil {
			return nil, err
		}
		if len(all) > maxUnpacked {
			return nil, fmt.Errorf("a piped xlsx or Parquet file may have at most %d MiB; give its path", maxUnpacked>>20)
		}
		whole = io.NewSectionReader(bytes.NewReader(all), 0, int64(len(all)))
	}
	var t *table
	err = guarded(func() (err error) {
		t, err = binary(ctx, whole, q)
		return err
	})
	return t, err
}

// guarded turns a panic into an error, since the libraries for binary
// formats trust the offsets and counts that they find in a file.
func guarded(read func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the file is damaged: %v", cause)
		}
	}()
	return read()
}

// section returns what is left of a regular file, or nil for any other reader.
func section(r io.Reader) *io.SectionReader {
	f, ok := r.(*os.File)
	if !ok {
		return nil
	}
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	at, err := f.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil
	}
	return io.NewSectionReader(f, at, info.Size()-at)
}
