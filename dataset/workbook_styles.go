package dataset

import (
	"regexp"
	"strings"

	"github.com/xuri/excelize/v2"
)

// formatLiterals matches the parts of a number format that stand for no digit or date.
var formatLiterals = regexp.MustCompile(`"[^"]*"|\[[^\]]*\]|[\\_*].|(?i)general`)

// elapsedFormat matches a format with a unit that does not wrap round, as in [h]:mm,
// or with minutes and seconds alone.
var elapsedFormat = regexp.MustCompile(`(?i)\[(h+|m+|s+)\]|^mm?:ss(\.0+)?(;@)?$`)

// styleMeanings says which styles show a number as a date, a time or a duration.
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
		m, isCustom := custom[*xf.NumFmtID]
		if !isCustom {
			m = builtInMeaning(*xf.NumFmtID, date)
		}
		meanings[style] = m
	}
	return meanings
}

// builtInMeaning returns that of a format of ECMA-376, part 1, 18.8.30.
func builtInMeaning(id int, date meaning) meaning {
	switch {
	case 45 <= id && id <= 47:
		return elapsed
	case 14 <= id && id <= 22 || 27 <= id && id <= 36 || 50 <= id && id <= 58:
		return date
	}
	return plain
}
