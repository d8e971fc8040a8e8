package render

import (
	"bufio"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mle/mle/internal/cell"
	"github.com/mle/mle/model"
)

// CSV writes columns with a header, as mle.WriteCSV describes.
func CSV(w io.Writer, columns []model.Column) error {
	if len(columns) == 0 || slices.ContainsFunc(columns, func(c model.Column) bool { return c.Len() != columns[0].Len() }) {
		return errors.New("the table has no columns, or they differ in length")
	}
	var line []byte
	taken := map[string]bool{}
	for _, c := range columns {
		for taken[c.Name] {
			c.Name += "_"
		}
		taken[c.Name] = true
		line = append(appendText(line, c.Name), ',')
	}
	// encoding/csv would make a string of every number.
	out := bufio.NewWriterSize(w, 1<<16)
	for row := 0; ; row++ {
		line[len(line)-1] = '\n'
		if _, err := out.Write(line); err != nil {
			return err
		}
		line = line[:0]
		if row == columns[0].Len() {
			return out.Flush()
		}
		for _, c := range columns {
			if len(c.Text) > 0 {
				line = appendText(line, c.Text[row])
			} else {
				line = appendNumber(line, c.Numbers[row])
			}
			line = append(line, ',')
		}
	}
}

func appendNumber(dst []byte, x float64) []byte {
	switch size := math.Abs(x); {
	case math.IsNaN(x):
		return dst
	case math.IsInf(x, 1):
		return append(dst, "Inf"...)
	case size < 1e15 && x == math.Trunc(x):
		return strconv.AppendInt(dst, int64(x), 10)
	}
	return strconv.AppendFloat(dst, x, 'g', -1, 64)
}

func appendText(dst []byte, text string) []byte {
	text = cell.Escape(text)
	// Many spreadsheets also part cells at a semicolon or a tab.
	if !strings.ContainsAny(text, ",;\"\t\r\n") {
		return append(dst, text...)
	}
	return append(dst, `"`+strings.ReplaceAll(text, `"`, `""`)+`"`...)
}
