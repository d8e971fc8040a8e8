package frame

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/mle/mle/internal/vec"
)

// computedMark begins the name of a column that a model computes. No header can hold it.
const computedMark = "\n"

// ComputedName returns the name of a model's computed column number n.
func ComputedName(n int) string { return fmt.Sprint(computedMark, n) }

// IsComputed reports whether a column is computed by its model, and is not in the table.
func IsComputed(name string) bool { return strings.HasPrefix(name, computedMark) }

// Unshared returns the same rows, whose columns may be replaced.
func Unshared(r *Rows) *Rows {
	own := *r
	own.Columns, own.summaries = slices.Clone(r.Columns), slices.Clone(r.summaries)
	return &own
}

// SetColumn replaces a column of rows that are not yet shared.
func SetColumn(r *Rows, column int, values []float64) {
	r.Columns[column] = values
	if column < len(r.summaries) {
		r.summaries[column] = summarize(values, 0)
	}
}

// MarkFilled notes that the computed columns hold their values at theta.
func MarkFilled(r *Rows, theta []float64) { r.filledAt = slices.Clone(theta) }

// FilledAt reports whether they do.
func FilledAt(r *Rows, theta []float64) bool { return slices.Equal(r.filledAt, theta) }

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
		return Column{Name: c.Name, Text: gather(c.Text, r.origin)}
	}
	return Column{Name: c.Name, Numbers: gather(c.Numbers, r.origin)}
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

// A Grouping says which rows belong together, by the places of computed columns.
type Grouping struct {
	// Groups have the codes of each way in which rows are grouped.
	Groups []int
	// Ordered says that the rows are series. Series then has their codes, and Time gives their
	// order, or is -1 if they are in order. First and Last mark each one's ends.
	Ordered                   bool
	Series, Time, First, Last int
	// Coupled says that every row's term depends on all the others, through a sum over them.
	Coupled bool
	// StartsOnly says that the groups serve only to give series their first values.
	StartsOnly bool
}

// Units are rows that are arranged so that those which belong together are adjacent, and
// each series is in order. Within a unit, each grouping's codes run on from its first row's.
type Units struct {
	*Rows
	Grouping
	// Starts has the first row of each unit, and then the number of rows.
	Starts []int
	// Places has each row's place among the rows that were arranged, or is nil if none moved.
	Places []int
	// Factors, unless nil, multiplies each row's term, as a resample does.
	Factors []float64
}

// Count returns the number of units.
func (u *Units) Count() int { return len(u.Starts) - 1 }

// Arrange returns the units of some rows. Two rows are in one unit if a chain of groups
// and series joins them.
func Arrange(r *Rows, g Grouping) *Units {
	keys := g.Groups
	if g.Ordered {
		keys = append([]int{g.Series}, keys...)
	}
	if u := g.arranged(r, keys); u != nil {
		return u
	}
	unit, count := joined(r, keys)
	u := &Units{Grouping: g, Starts: make([]int, count+1)}
	for _, c := range unit {
		u.Starts[c+1]++
	}
	for c := range count {
		u.Starts[c+1] += u.Starts[c]
	}
	order, next := make([]int, r.Len), slices.Clone(u.Starts)
	for row, c := range unit {
		order[next[c]] = row
		next[c]++
	}
	for c := 0; g.Ordered && c < count; c++ {
		g.sort(r, order[u.Starts[c]:u.Starts[c+1]])
	}
	if slices.IsSorted(order) {
		u.Rows = Unshared(r)
	} else {
		u.Rows, u.Places = r.Select(order, nil), order
	}
	u.renumber(keys)
	u.markEnds()
	return u
}

// arranged returns the units of rows that have one key and are in order already, or else nil.
func (g Grouping) arranged(r *Rows, keys []int) *Units {
	if len(keys) != 1 || r.Len == 0 || r.Columns[keys[0]][0] != 0 {
		return nil
	}
	codes := r.Columns[keys[0]]
	starts := make([]int, 1, 2+min(r.Len, int(max(0, codes[r.Len-1]))))
	for i := 1; i < len(codes); i++ {
		switch step := codes[i] - codes[i-1]; {
		case step == 1:
			starts = append(starts, i)
		case step != 0 || g.Ordered && g.Time >= 0 && r.Columns[g.Time][i] < r.Columns[g.Time][i-1]:
			return nil
		}
	}
	u := &Units{Rows: Unshared(r), Grouping: g, Starts: append(starts, r.Len)}
	u.markEnds()
	return u
}

// sort puts some rows in the order of their series, and then of their times.
func (g Grouping) sort(r *Rows, rows []int) {
	series := r.Columns[g.Series]
	compare := func(a, b int) int { return cmp.Compare(series[a], series[b]) }
	if g.Time >= 0 {
		times := r.Columns[g.Time]
		compare = func(a, b int) int { return cmp.Or(cmp.Compare(series[a], series[b]), cmp.Compare(times[a], times[b])) }
	}
	if !slices.IsSortedFunc(rows, compare) {
		slices.SortStableFunc(rows, compare)
	}
}

// joined numbers the sets of rows that the codes in some columns join. With no column, each
// row is a set.
func joined(r *Rows, keys []int) (sets []int32, count int) {
	root := make([]int32, r.Len) // an earlier row of the set, or the row itself
	for i := range root {
		root[i] = int32(i)
	}
	find := func(i int32) int32 {
		for root[i] != i {
			root[i], i = root[root[i]], root[i]
		}
		return i
	}
	for _, key := range keys {
		first := codeTable(r.Columns[key])
		for i, code := range r.Columns[key] {
			if first[int(code)] == 0 {
				first[int(code)] = int32(i) + 1
			}
			a, b := find(first[int(code)]-1), find(int32(i))
			root[max(a, b)] = min(a, b)
		}
	}
	sets = make([]int32, r.Len)
	for i := range sets {
		if first := find(int32(i)); int(first) < i {
			sets[i] = sets[first]
		} else {
			sets[i] = int32(count)
			count++
		}
	}
	return sets, count
}

// codeTable returns a place for each code.
func codeTable(codes []float64) []int32 {
	_, most, _ := vec.Range(codes)
	return make([]int32, int(max(most, 0))+1)
}

// renumber gives codes in the order of the rows.
func (u *Units) renumber(keys []int) {
	for _, key := range keys {
		codes, known, count := make([]float64, u.Len), codeTable(u.Columns[key]), int32(0)
		for i, old := range u.Columns[key] {
			if known[int(old)] == 0 {
				count++
				known[int(old)] = count
			}
			codes[i] = float64(known[int(old)] - 1)
		}
		SetColumn(u.Rows, key, codes)
	}
}

// markEnds marks the first and the last row of each series.
func (u *Units) markEnds() {
	if !u.Ordered || u.Len == 0 {
		return
	}
	series, first, last := u.Columns[u.Series], make([]float64, u.Len), make([]float64, u.Len)
	first[0], last[u.Len-1] = 1, 1
	vec.NotEqual(first[1:], series[1:], series[:u.Len-1])
	copy(last, first[1:])
	SetColumn(u.Rows, u.First, first)
	SetColumn(u.Rows, u.Last, last)
}

// Varies returns the first row whose value is not that of an earlier row with its code, or -1.
func Varies(values, codes []float64) int {
	first := codeTable(codes)
	for row, code := range codes {
		if first[int(code)] == 0 {
			first[int(code)] = int32(row) + 1
		}
		if values[row] != values[first[int(code)]-1] {
			return row
		}
	}
	return -1
}

// Grouped reports whether rows are grouped other than by series.
func (g Grouping) Grouped() bool { return len(g.Groups) > 0 }

// GapAdvice says how a model of a series can do without some cells of a column.
func GapAdvice(column string) string {
	return fmt.Sprintf(`end the line with "where known(%s)", and give previous a stand-in, as in "if(known(%[1]s), %[1]s, guess)"`, column)
}

// CheckSeries refuses series whose order or gaps would be a guess. Order names the column of
// their times, and several says that the model has a column of series.
func (u *Units) CheckSeries(order string, several bool) error {
	if !u.Ordered {
		return nil
	}
	switch source := SourceOf(u.Rows); {
	case source != nil && source.Dropped > 0:
		return Errorf(u.data, "dropping rows with missing cells would close gaps in the series; keep them, %s", GapAdvice("x"))
	case u.Skipped > 0 || u.Weights != nil && !u.Sampling:
		return Errorf(u.data, `a step of a series happens once, and so has no frequency weight or weight of 0; "where" leaves a row's term out`)
	}
	for i := 1; u.Time >= 0 && i < u.Len; i++ {
		if times := u.Columns[u.Time]; times[i] == times[i-1] && u.Columns[u.First][i] == 0 {
			hint := `; if they are of different series, add "series by" and the column that says which`
			if several {
				hint = ""
			}
			return fmt.Errorf("%s: %s is the same as at %s, so the order of the two rows is unknown%s", u.Where(i), order, u.Where(i-1), hint)
		}
	}
	return nil
}

// SplitByCluster returns a row whose cluster is not that of its unit's first, or -1.
func (u *Units) SplitByCluster() int {
	for unit := 0; u.Clusters != nil && u.Grouped() && unit < u.Count(); unit++ {
		for row := u.Starts[unit]; row < u.Starts[unit+1]; row++ {
			if u.Clusters[row] != u.Clusters[u.Starts[unit]] {
				return row
			}
		}
	}
	return -1
}

// Independent numbers the sets of rows whose scores are uncorrelated: the clusters, the
// groups, or else the rows. Each set stands for a count of equal ones.
func (u *Units) Independent() (sets []int32, counts []float64) {
	sets, count := make([]int32, u.Len), u.Len
	// Sums by unit are always right, but the noisier the fewer they are. So a few long series
	// are taken step by step, where a step is a group, unless that only gives the start.
	fewAndLong := u.Ordered && u.Count() < u.Len/u.Count()
	switch {
	case u.Clusters != nil:
		sets, count = encode(u.Clusters, nil)
	case u.Grouped() && !fewAndLong:
		count = u.Count()
		for unit := range count {
			for row := u.Starts[unit]; row < u.Starts[unit+1]; row++ {
				sets[row] = int32(unit)
			}
		}
	case u.Grouped() && !u.StartsOnly:
		sets, count = joined(u.Rows, u.Groups)
	default:
		for row := range sets {
			sets[row] = int32(row)
		}
		if u.Weights != nil && !u.Sampling {
			return sets, u.Weights
		}
	}
	return sets, slices.Repeat([]float64{1}, count)
}

// Unarranged returns values on the units' rows in the order that the rows had before.
func (u *Units) Unarranged(values []float64) []float64 {
	if u.Places == nil {
		return values
	}
	back := make([]float64, len(values))
	for i, place := range u.Places {
		back[place] = values[i]
	}
	return back
}

// Arranged is the reverse of Unarranged.
func (u *Units) Arranged(values []float64) []float64 {
	if u.Places == nil {
		return values
	}
	return gather(values, u.Places)
}

// Place returns where one of the units' rows was before they were arranged.
func (u *Units) Place(row int) int {
	if u.Places == nil {
		return row
	}
	return u.Places[row]
}

// Factor returns what a unit's terms are multiplied by.
func (u *Units) Factor(unit int) float64 {
	if u.Factors == nil {
		return 1
	}
	return u.Factors[u.Starts[unit]]
}

// Pick returns some whole units, each multiplied by its factor, or by 1 if factors is nil.
// One that repeats is taken once, with the sum of its factors.
func (u *Units) Pick(units []int, factors []float64) *Units {
	total := make([]float64, u.Count())
	for i, unit := range units {
		if factors == nil {
			total[unit]++
		} else {
			total[unit] += factors[i]
		}
	}
	var rows []int
	var each []float64
	for unit, factor := range total {
		for row := u.Starts[unit]; factor > 0 && row < u.Starts[unit+1]; row++ {
			rows, each = append(rows, row), append(each, factor*u.Factor(unit))
		}
	}
	return u.part(rows, each)
}

// Head returns the first share of each series. It is for units that have no groups.
func (u *Units) Head(share float64) *Units {
	var rows []int
	var each []float64
	for unit := range u.Count() {
		from := u.Starts[unit]
		for i := range int(math.Ceil(share * float64(u.Starts[unit+1]-from))) {
			rows, each = append(rows, from+i), append(each, u.Factor(unit))
		}
	}
	return u.part(rows, each)
}

// Filter returns the units that the rows which pass a test make.
func (u *Units) Filter(keep func(row int) bool) *Units {
	var rows []int
	var each []float64
	for unit := range u.Count() {
		for row := u.Starts[unit]; row < u.Starts[unit+1]; row++ {
			if keep(row) {
				rows, each = append(rows, row), append(each, u.Factor(unit))
			}
		}
	}
	return u.part(rows, each)
}

// part returns some rows, which are in order, with their factors.
func (u *Units) part(rows []int, factors []float64) *Units {
	p := Arrange(u.Select(rows, nil), u.Grouping)
	if slices.ContainsFunc(factors, func(f float64) bool { return f != 1 }) {
		p.Factors = factors
	}
	return p
}
