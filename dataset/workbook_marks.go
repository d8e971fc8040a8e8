package dataset

import (
	"archive/zip"
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
)

// The row iterator of excelize gives a date as a bare serial number and a formula
// without a value or a damaged cell as an empty one, and it ends quietly at malformed
// XML. Asking it about single cells would load the whole sheet, so this file makes
// one light pass over the sheet for those things.

// noValue is the cell of a formula that was never worked out.
const noValue = "\x00formula"

// A mark is a cell whose stored value does not mean what it says.
type mark struct {
	line    int32
	field   int16
	meaning meaning
}

type meaning uint8

const (
	plain meaning = iota
	date1900
	date1904
	elapsed // a length of time, in days
	unevaluated
	declaredTotal
)

// text returns a marked cell as a CSV file would hold it.
func (m meaning) text(stored string) string {
	switch m {
	case unevaluated:
		return noValue
	case declaredTotal:
		return ""
	case elapsed:
		return stored + " days"
	}
	serial, err := strconv.ParseFloat(stored, 64)
	if err != nil {
		return stored
	}
	when, err := excelize.ExcelDateToTime(serial, m == date1904)
	switch {
	case err != nil:
		return stored
	case serial < 1:
		return when.Format(time.TimeOnly)
	}
	return formatTime(when)
}

func formatTime(t time.Time) string {
	return strings.TrimSuffix(t.UTC().Format("2006-01-02 15:04:05.999999999"), " 00:00:00")
}

// findMarks returns the marks of the sheet in a part, in order.
func findMarks(ctx context.Context, archive *zip.Reader, book *excelize.File, name string, keepTotals bool) ([]mark, error) {
	part, err := archive.Open(name)
	if err != nil {
		return nil, err
	}
	defer part.Close()
	s := &markScanner{book: book, styles: styleMeanings(book), uncalculated: awaitsCalculation(book)}
	if !keepTotals {
		if s.totals, err = declaredTotals(archive, name); err != nil {
			return nil, err
		}
	}
	var marks []mark
	for decoder := xml.NewDecoder(watched{ctx, part}); ; {
		token, err := decoder.Token()
		if err == io.EOF {
			return marks, nil
		} else if err != nil {
			return nil, err
		}
		switch e := token.(type) {
		case xml.StartElement:
			if err := s.start(e, decoder); err != nil {
				return nil, err
			}
		case xml.EndElement:
			if e.Name.Local != "c" || s.column == 0 {
				continue
			}
			if m := s.meaning(); m != plain {
				marks = append(marks, mark{int32(s.line), int16(s.column - 1), m})
			}
		}
	}
}

// A markScanner follows a sheet's XML from cell to cell.
type markScanner struct {
	book         *excelize.File
	styles       map[int]meaning
	uncalculated bool
	totals       []area
	arrays       []area // each is filled by the formula in its first cell

	// The rest describes the current cell.
	line, column         int
	kind                 string
	style                int
	formula, value, zero bool
}

func (s *markScanner) start(e xml.StartElement, decoder *xml.Decoder) error {
	switch e.Name.Local {
	case "row":
		return s.startRow(e)
	case "c":
		return s.startCell(e)
	case "v":
		return s.readValue(decoder)
	case "f":
		s.formula = true
		if s.uncalculated && attribute(e, "t") == "array" {
			if a, err := parseArea(attribute(e, "ref")); err == nil {
				s.arrays = append(s.arrays, a)
			}
		}
	}
	return nil
}

func (s *markScanner) startRow(e xml.StartElement) error {
	s.line, s.column = s.line+1, 0
	if n, err := strconv.Atoi(attribute(e, "r")); err == nil {
		if n < s.line {
			return errors.New("its rows are out of order")
		}
		s.line = n
	}
	s.arrays = slices.DeleteFunc(s.arrays, func(a area) bool { return a.bottom < s.line })
	return nil
}

func (s *markScanner) startCell(e xml.StartElement) (err error) {
	s.column++
	if n, _, err := excelize.CellNameToCoordinates(attribute(e, "r")); err == nil {
		s.column = n
	}
	if s.column > excelize.MaxColumns || s.line > excelize.TotalRows {
		return errors.New("it has more rows or columns than a sheet may")
	}
	if s.style, err = strconv.Atoi(cmp.Or(attribute(e, "s"), "0")); err != nil {
		return fmt.Errorf("line %d: a cell's style is no number", s.line)
	}
	s.kind, s.formula, s.value, s.zero = attribute(e, "t"), false, false, false
	return nil
}

func (s *markScanner) readValue(decoder *xml.Decoder) error {
	token, err := decoder.Token()
	if err != nil {
		return err
	}
	text, isText := token.(xml.CharData)
	s.value, s.zero = isText, string(text) == "0"
	if shared := s.book.SharedStrings; isText && s.kind == "s" && shared != nil {
		if i, err := strconv.Atoi(strings.TrimSpace(string(text))); err != nil || i < 0 || i >= len(shared.SI) {
			return fmt.Errorf("line %d: a cell's text is not in the file", s.line)
		}
	}
	return nil
}

// meaning returns that of the cell which has just ended.
func (s *markScanner) meaning() meaning {
	here := func(a area) bool { return a.has(s.column, s.line) }
	switch number := s.kind == "" || s.kind == "n"; {
	case slices.ContainsFunc(s.totals, here):
		return declaredTotal
	case s.formula && !s.value && (number || s.uncalculated && s.kind == "str"),
		s.uncalculated && number && s.zero && (s.formula || slices.ContainsFunc(s.arrays, here)):
		return unevaluated
	case number && s.value:
		return s.styles[s.style]
	}
	return plain
}

func attribute(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// awaitsCalculation reports whether a workbook says that its formulas' values are not
// to be trusted. XlsxWriter, which pandas and polars use, says so and stores 0 for each.
func awaitsCalculation(book *excelize.File) bool {
	c := book.WorkBook.CalcPr
	return c != nil && (c.FullCalcOnLoad != nil && *c.FullCalcOnLoad || c.CalcOnSave != nil && !*c.CalcOnSave)
}
