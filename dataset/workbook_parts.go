package dataset

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

// The parts of a workbook may have any names. Each lists those that it refers to.

// A relationship leads from one part to another.
type relationship struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`   // just its last word, such as worksheet
	Target string `xml:"Target,attr"` // from the archive's root
}

// relationships returns those of a part or, for "", of the whole archive.
func relationships(archive *zip.Reader, part string) ([]relationship, error) {
	folder, name := path.Split(part)
	var list struct{ Relationship []relationship }
	err := decodePart(archive, path.Join(folder, "_rels", name+".rels"), &list)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for i := range list.Relationship {
		r := &list.Relationship[i]
		target, rooted := strings.CutPrefix(strings.ReplaceAll(r.Target, `\`, "/"), "/")
		if !rooted {
			target = path.Join(folder, target)
		}
		r.Type, r.Target = path.Base(r.Type), target
	}
	return list.Relationship, nil
}

func decodePart(archive *zip.Reader, part string, into any) error {
	text, err := fs.ReadFile(archive, part)
	if err != nil {
		return err
	}
	return xml.Unmarshal(text, into)
}

// target returns the first part of a type, or "".
func target(parts []relationship, partType string) string {
	if i := slices.IndexFunc(parts, func(r relationship) bool { return r.Type == partType }); i >= 0 {
		return parts[i].Target
	}
	return ""
}

// workbookParts returns the relationships of the main part: its sheets, text and styles.
func workbookParts(archive *zip.Reader) ([]relationship, error) {
	parts, err := relationships(archive, "")
	if err == nil {
		parts, err = relationships(archive, target(parts, "officeDocument"))
	}
	if err != nil {
		return nil, fmt.Errorf("the file is damaged: %w", err)
	}
	// An xlsb file has the same relationships, to binary parts.
	if sheet := target(parts, "worksheet"); sheet == "" || path.Ext(sheet) == ".bin" {
		return nil, errors.New("the file is a zip archive but not an xlsx workbook; save the table as xlsx or CSV")
	}
	return parts, nil
}

// The names by which excelize looks for two parts, whatever the relationships say.
const (
	usualSharedText = "xl/sharedStrings.xml"
	usualStyles     = "xl/styles.xml"
)

// useUsualNames gives excelize the shared text and the styles where it looks for them.
func useUsualNames(book *excelize.File, parts []relationship) error {
	if text, ok := book.Pkg.Load(target(parts, "sharedStrings")); ok {
		book.Pkg.Store(usualSharedText, text)
	}
	name := target(parts, "styles")
	styles, ok := book.Pkg.Load(name)
	if !ok || name == usualStyles {
		return nil
	}
	book.Pkg.Store(usualStyles, styles)
	book.Styles = nil
	_, err := book.GetStyle(0) // which decodes them again
	return err
}

// sheetPart returns the name of the part that holds a sheet, or "".
func sheetPart(book *excelize.File, parts []relationship, sheet string) string {
	for _, s := range book.WorkBook.Sheets.Sheet {
		if s.Name != sheet {
			continue
		}
		if i := slices.IndexFunc(parts, func(r relationship) bool { return r.ID == s.ID }); i >= 0 {
			return parts[i].Target
		}
	}
	return ""
}

// An area is a rectangle of cells. Its bounds count from 1, and are part of it.
type area struct{ left, top, right, bottom int }

// parseArea reads a reference such as B2:D9 or B2.
func parseArea(reference string) (a area, err error) {
	from, to, isRange := strings.Cut(reference, ":")
	if !isRange {
		to = from
	}
	if a.left, a.top, err = excelize.CellNameToCoordinates(from); err != nil {
		return a, err
	}
	a.right, a.bottom, err = excelize.CellNameToCoordinates(to)
	return a, err
}

func (a area) has(column, line int) bool {
	return a.left <= column && column <= a.right && a.top <= line && line <= a.bottom
}

// declaredTotals returns the cells that a sheet's tables declare to be their totals.
func declaredTotals(archive *zip.Reader, sheetPart string) (totals []area, err error) {
	parts, err := relationships(archive, sheetPart)
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for _, part := range parts {
		if part.Type != "table" || seen[part.Target] {
			continue
		}
		seen[part.Target] = true
		var declared struct {
			Cells  string `xml:"ref,attr"`
			Totals int    `xml:"totalsRowCount,attr"`
		}
		if err := decodePart(archive, part.Target, &declared); err != nil {
			return nil, err
		}
		if declared.Totals <= 0 {
			continue
		}
		a, err := parseArea(declared.Cells)
		if err != nil {
			return nil, err
		}
		a.top = a.bottom - declared.Totals + 1
		totals = append(totals, a)
	}
	return totals, nil
}
