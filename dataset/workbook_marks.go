package dataset

import (
	"archive/zip"
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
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
	var totals []area
	if !keepTotals {
		if totals, err = declaredTotals(archive, name); err != nil {
			return nil, err
		}
	}
	var (
		marks        []mark
		styles       = styleMeanings(book)
		uncalculated = awaitsCalculation(book)
		arrays       []area // each is filled by the formula in its first cell
		line, column int
		kind         string
		style        int
		formula      bool
		value, zero  bool
	)
	here := func(a area) bool { return a.has(column, line) }
	for decoder := xml.NewDecoder(watched{ctx, part}); ; {
		token, err := decoder.Token()
		if err == io.EOF {
			return marks, nil
		} else if err != nil {
			return nil, err
		}
		switch e := token.(type) {
		case xml.StartElement:
			switch e.Name.Local {
			case "row":
				line, column = line+1, 0
				if n, err := strconv.Atoi(attribute(e, "r")); err == nil {
					if n < line {
						return nil, errors.New("its rows are out of order")
					}
					line = n
				}
				arrays = slices.DeleteFunc(arrays, func(a area) bool { return a.bottom < line })
			case "c":
				column++
				if n, _, err := excelize.CellNameToCoordinates(attribute(e, "r")); err == nil {
					column = n
				}
				if column > excelize.MaxColumns || line > excelize.TotalRows {
					return nil, errors.New("it has more rows or columns than a sheet may")
				}
				if style, err = strconv.Atoi(cmp.Or(attribute(e, "s"), "0")); err != nil {
					return nil, fmt.Errorf("line %d: a cell's style is no number", line)
				}
				kind, formula, value, zero = attribute(e, "t"), false, false, false
			case "f":
				formula = true
				if uncalculated && attribute(e, "t") == "array" {
					if a, err := parseArea(attribute(e, "ref")); err == nil {
						arrays = append(arrays, a)
					}
				}
			case "v":
				if token, err = decoder.Token(); err != nil {
					return nil, err
				}
				var text xml.CharData
				text, value = token.(xml.CharData)
				zero = string(text) == "0"
				if value && kind == "s" && book.SharedStrings != nil {
					if i, err := strconv.Atoi(strings.TrimSpace(string(text))); err != nil || i < 0 || i >= len(book.SharedStrings.SI) {
						return nil, fmt.Errorf("line %d: a cell's text is not in the file", line)
					}
				}
			}
		case xml.EndElement:
			if e.Name.Local != "c" || column == 0 {
				continue
			}
			m, number := plain, kind == "" || kind == "n"
			switch {
			case slices.ContainsFunc(totals, here):
				m = declaredTotal
			case formula && !value && (number || uncalculated && kind == "str"),
				uncalculated && number && zero && (formula || slices.ContainsFunc(arrays, here)):
				m = unevaluated
			case number && value:
				m = styles[style]
			}
			if m != plain {
				marks = append(marks, mark{int32(line), int16(column - 1), m})
			}
		}
	}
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

// formatLiterals matches the parts of a number format that stand for no digit or date.
var formatLiterals = regexp.MustCompile(`"[^"]*"|\[[^\]]*\]|[\\_*].|(?i)general`)

// elapsedFormat matches a format with a unit that does not wrap round, as in [h]:mm,
// or with minutes and seconds alone.
var elapsedFormat = regexp.MustCompile(`(?i)\[(h+|m+|s+)\]|^mm?:ss(\.0+)?(;@)?$`)

// styleMeanings returns the styles that show a number as a date, a time or a duration.
func styleMeanings(book *excelize.File) map[int]meaning {
	date := date1900
	if p, err := book.GetWorkbookProps(); err == nil && p.Date1904 != nil && *p.Date1904 {
		date = date1904
	}
	if book.Styles == nil || book.Styles.CellXfs == nil {
		return nil
	}
	custom := make(map[int]meaning)
	if book.Styles.NumFmts != nil {
		for _, f := range book.Styles.NumFmts.NumFmt {
			switch {
			case elapsedFormat.MatchString(f.FormatCode):
				custom[f.NumFmtID] = elapsed
			case strings.ContainsAny(formatLiterals.ReplaceAllString(f.FormatCode, ""), "ymdhsYMDHS"):
				custom[f.NumFmtID] = date
			default:
				custom[f.NumFmtID] = plain
			}
		}
	}
	meanings := make(map[int]meaning)
	for style, xf := range book.Styles.CellXfs.Xf {
		if xf.NumFmtID == nil {
			continue
		}
		id := *xf.NumFmtID
		// The built-in formats are those of ECMA-376, part 1, 18.8.30.
		switch m, isCustom := custom[id]; {
		case isCustom:
			meanings[style] = m
		case 45 <= id && id <= 47:
			meanings[style] = elapsed
		case 14 <= id && id <= 22 || 27 <= id && id <= 36 || 50 <= id && id <= 58:
			meanings[style] = date
		}
	}
	return meanings
}
