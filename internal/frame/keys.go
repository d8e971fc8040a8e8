package frame

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/mle/mle/internal/numeric"
)

// Describe names a table's row by its values in some columns, as in "mare 3".
func Describe(d *Data, row int, names []string) string {
	var parts []string
	for _, name := range names {
		if c, err := d.Column(name); err == nil && len(c.Text) > 0 {
			parts = append(parts, name+" "+c.Text[row])
		} else if err == nil {
			parts = append(parts, name+" "+LevelName(c.Numbers[row]))
		}
	}
	return strings.Join(parts, ", ")
}

// Codes numbers the rows' combinations of values in some columns of their table, in the
// order in which they first appear. What says what the columns are for.
func Codes(r *Rows, what string, names ...string) ([]float64, error) {
	var codes []int32
	for _, name := range names {
		c, err := r.data.Column(name)
		if err != nil {
			return nil, err
		}
		if codes, ok := risingCodes(r.inOrder(c).Numbers); ok && len(names) == 1 {
			return codes, nil
		}
		var own []int32
		missing := -1
		if len(c.Text) > 0 {
			own, _ = encode(c.Text, r.origin)
			missing = slices.Index(r.inOrder(c).Text, "")
		} else if missing = slices.IndexFunc(r.inOrder(c).Numbers, math.IsNaN); missing < 0 {
			own, _ = encode(c.Numbers, r.origin)
		}
		if missing >= 0 {
			return nil, fmt.Errorf("%s: %s is missing, and every row needs %s", r.Where(missing), name, what)
		}
		if codes != nil {
			pairs := make([]int64, len(own))
			for i := range pairs {
				pairs[i] = int64(codes[i])<<32 | int64(own[i])
			}
			own, _ = encode(pairs, nil)
		}
		codes = own
	}
	values := make([]float64, r.Len)
	for i, code := range codes {
		values[i] = float64(code)
	}
	return values, nil
}

// risingCodes numbers values that never fall, as those of most files' groups do. It needs no table.
func risingCodes(values []float64) (codes []float64, ok bool) {
	codes = make([]float64, len(values))
	for i, code := 1, 0; i < len(values); i++ {
		if !(values[i] >= values[i-1]) {
			return nil, false
		}
		if values[i] > values[i-1] {
			code++
		}
		codes[i] = float64(code)
	}
	return codes, len(values) > 1
}

// inOrder returns a column of the table on the rows.
func (r *Rows) inOrder(c Column) Column {
	switch {
	case r.origin == nil:
		return c
	case len(c.Text) > 0:
		return Column{Name: c.Name, Text: numeric.Gather(c.Text, r.origin)}
	}
	return Column{Name: c.Name, Numbers: numeric.Gather(c.Numbers, r.origin)}
}

// dateLayouts put the year first, so that none can be read in two ways.
var dateLayouts = []string{time.DateOnly, time.RFC3339Nano, "2006-01-02T15:04:05.999999999", "2006-01-02 15:04:05.999999999Z07:00",
	"2006-01-02 15:04:05.999999999Z07", "2006-01-02 15:04:05.999999999", "2006-01-02T15:04", "2006-01-02 15:04", "2006/1/2", "2006-01"}

// Times returns the rows' values in a column of numbers or of dates, the latter in days since 1970.
func Times(r *Rows, name string) ([]float64, error) {
	c, err := r.data.Column(name)
	if err != nil {
		return nil, err
	}
	c = r.inOrder(c)
	times, layout := slices.Clone(c.Numbers), 0
	for row, text := range c.Text {
		t, err := time.Parse(dateLayouts[layout], text)
		for i := 0; err != nil && i < len(dateLayouts); i++ {
			layout = i
			t, err = time.Parse(dateLayouts[layout], text)
		}
		if err != nil {
			return nil, &ValueError{r.Where(row), []any{text}, func(v []any) string {
				return fmt.Sprintf("%s is %q, want a number or a date with its year first, as in 2024-03-31", name, v[0])
			}}
		}
		times = append(times, (float64(t.Unix())+float64(t.Nanosecond())/1e9)/(24*60*60))
	}
	if row := slices.IndexFunc(times, math.IsNaN); row >= 0 {
		return nil, fmt.Errorf("%s: %s is missing, and every row needs its place in the order", r.Where(row), name)
	}
	return times, nil
}
