package dataset

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

// readWorkbook reads one sheet of an xlsx file. A row's line is its number there.
func readWorkbook(ctx context.Context, file *io.SectionReader, q *request) (*table, error) {
	archive, err := zip.NewReader(file, file.Size())
	if err != nil {
		return nil, fmt.Errorf("the file is damaged: %w", err)
	}
	if err := checkArchive(ctx, archive); err != nil {
		return nil, err
	}
	parts, err := workbookParts(archive)
	if err != nil {
		return nil, err
	}
	// With equal limits, nothing is unzipped to a temporary file.
	book, err := excelize.OpenReader(file, excelize.Options{UnzipSizeLimit: maxUnpacked, UnzipXMLSizeLimit: maxUnpacked})
	if err != nil {
		return nil, fmt.Errorf("the workbook is damaged: %w", err)
	}
	defer book.Close()
	if err := useUsualNames(book, parts); err != nil {
		return nil, fmt.Errorf("the workbook is damaged: %w", err)
	}
	decodeSharedText(ctx, book)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	sheet, err := chooseSheet(ctx, book, q)
	if err != nil {
		return nil, err
	}
	marks, err := findMarks(ctx, archive, book, sheetPart(book, parts, sheet), q.KeepTotals)
	if err != nil {
		return nil, fmt.Errorf("sheet %s is damaged: %w", sheet, err)
	}

	sample, err := firstSheetRows(ctx, book, sheet, marks, q)
	if err != nil {
		return nil, err
	}
	at, merit := findHeader(sample, q, true)
	l, err := newLayout(sample, at, merit.named, q)
	if err != nil {
		return nil, err
	}
	t, err := newTable(l, q)
	if err != nil {
		return nil, err
	}
	// A sheet's table need not begin in column A.
	width := len(l.header.cells)
	filled, _ := l.header.count()
	t.single = filled == 1 && !slices.ContainsFunc(l.sample, func(r record) bool { n, _ := r.count(); return n > 1 })
	cells := make([]string, width)
	var addErr error
	err = eachRow(ctx, book, sheet, marks, func(r record) bool {
		if r.line >= l.bodyLine {
			clear(cells[copy(cells, r.cells):]) // notes to the right of the table are no part of it
			r.cells = cells
			if r.blank() {
				r.cells = nil
			}
			addErr = t.add(r)
		}
		return addErr == nil
	})
	return t, errors.Join(err, addErr)
}

// checkArchive refuses a file that is too large. Package zip holds
// each part to the size that it declares.
func checkArchive(ctx context.Context, archive *zip.Reader) error {
	var total uint64
	for _, part := range archive.File {
		size := min(part.UncompressedSize64, maxUnpacked+1)
		total += size
		if total > maxUnpacked || size > maxWorkbookPart && !strings.Contains(part.Name, "worksheets/") {
			return fmt.Errorf("unzipped, the file passes the limit of %d MiB, or %d MiB for a part that is no sheet; save the table as CSV", maxUnpacked>>20, maxWorkbookPart>>20)
		}
	}
	for _, part := range archive.File {
		if part.UncompressedSize64 < uint64(len("<a/>"))*maxElements || strings.Contains(part.Name, "worksheets/") {
			continue
		}
		r, err := part.Open()
		if err != nil {
			return fmt.Errorf("the file is damaged: %w", err)
		}
		text, err := io.ReadAll(watched{ctx, r})
		r.Close()
		if err != nil {
			return fmt.Errorf("the file is damaged: %w", err)
		}
		if bytes.Count(text, []byte("<"))-bytes.Count(text, []byte("</")) > maxElements {
			return fmt.Errorf("its part %s passes the limit of %d XML elements; save the table as CSV", part.Name, maxElements)
		}
	}
	return nil
}

// decodeSharedText does what excelize would at the first row, where it takes seconds
// that nothing can cut short. A dialect or damage is left for excelize to judge.
func decodeSharedText(ctx context.Context, book *excelize.File) {
	part, _ := book.Pkg.Load(usualSharedText)
	text, _ := part.([]byte)
	if xml.NewDecoder(watched{ctx, bytes.NewReader(text)}).Decode(&book.SharedStrings) != nil {
		book.SharedStrings = nil
	}
}

// A watched reader fails once its context ends.
type watched struct {
	ctx context.Context
	io.Reader
}

func (w watched) Read(p []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	return w.Reader.Read(p)
}

// chooseSheet returns the sheet that is named, or else the visible one that has
// more of the columns wanted than any other.
func chooseSheet(ctx context.Context, book *excelize.File, q *request) (string, error) {
	sheets, name := book.GetSheetList(), q.Sheet
	if name != "" {
		if i := slices.IndexFunc(sheets, func(s string) bool { return strings.EqualFold(s, name) }); i >= 0 {
			return sheets[i], nil
		}
		return "", fmt.Errorf("there is no sheet %q; the sheets are %s", name, strings.Join(sheets, ", "))
	}
	var suited []string
	most := 0
	for _, sheet := range sheets {
		if visible, _ := book.GetSheetVisible(sheet); !visible {
			continue
		}
		rows, err := firstSheetRows(ctx, book, sheet, nil, q)
		if err != nil {
			return "", err
		}
		_, merit := findHeader(rows, q, true)
		if merit.named > most {
			suited, most = nil, merit.named
		}
		if len(rows) > 0 && merit.named == most {
			suited = append(suited, sheet)
		}
	}
	switch len(suited) {
	case 0:
		return "", errors.New("the workbook is empty")
	case 1:
		return suited[0], nil
	}
	return "", optionErrorf("several sheets could hold the data; choose one with %v: %s", Setting{Field: "Sheet"}, strings.Join(suited, ", "))
}

// firstSheetRows returns enough rows to find the header, without the blank and the skipped.
func firstSheetRows(ctx context.Context, book *excelize.File, sheet string, marks []mark, q *request) (rows []record, err error) {
	err = eachRow(ctx, book, sheet, marks, func(r record) bool {
		if !r.blank() && !q.skips(r.line) {
			rows = append(rows, r)
		}
		return len(rows) < maxTitle+2
	})
	return rows, err
}

// eachRow calls visit with each row's stored values, not those shown, until it returns false.
func eachRow(ctx context.Context, book *excelize.File, sheet string, marks []mark, visit func(record) bool) error {
	rows, err := book.Rows(sheet)
	if err != nil {
		return err
	}
	defer rows.Close()
	for line := 1; rows.Next() && ctx.Err() == nil; line++ {
		cells, err := rows.Columns(excelize.Options{RawCellValue: true})
		if err != nil {
			return fmt.Errorf("line %d: %w", line, err)
		}
		hasTotals := false
		for ; len(marks) > 0 && int(marks[0].line) <= line; marks = marks[1:] {
			if m := marks[0]; int(m.line) == line && int(m.field) < len(cells) {
				cells[m.field] = m.meaning.text(cells[m.field])
				hasTotals = hasTotals || m.meaning == declaredTotal
			}
		}
		r := record{cells: cells, line: line}
		if hasTotals && r.blank() {
			continue
		}
		if !visit(r) {
			break
		}
	}
	return errors.Join(ctx.Err(), rows.Error())
}
