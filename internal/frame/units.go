package frame

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/vec"
)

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
	return numeric.Gather(values, u.Places)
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
