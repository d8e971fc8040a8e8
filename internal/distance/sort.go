package distance

import (
	"cmp"
	"math"
	"slices"
)

type weighted struct{ x, weight float64 }

// sortByValue returns values that are not NaN in rising order, and spoils its
// argument. A radix sort on the leading bits leaves little for comparisons to do.
func sortByValue(all []weighted) []weighted {
	const digit, digits = 11, 3
	const rest = 64 - digit*digits
	byValue := func(a, b weighted) int { return cmp.Compare(a.x, b.x) }
	if len(all) < 1<<digit/4 {
		slices.SortFunc(all, byValue)
		return all
	}
	spare := make([]weighted, len(all))
	for shift := uint(rest); shift < 64; shift += digit {
		var places [1 << digit]int
		for _, v := range all {
			places[ordinal(v.x)>>shift%(1<<digit)]++
		}
		before := 0
		for i, count := range places {
			places[i], before = before, before+count
		}
		for _, v := range all {
			place := &places[ordinal(v.x)>>shift%(1<<digit)]
			spare[*place] = v
			*place++
		}
		all, spare = spare, all
	}
	for from, to := 0, 1; to <= len(all); to++ {
		if to == len(all) || ordinal(all[to].x)>>rest != ordinal(all[from].x)>>rest {
			if to-from > 1 {
				slices.SortFunc(all[from:to], byValue)
			}
			from = to
		}
	}
	return all
}

// ordinal returns an integer that rises with x.
func ordinal(x float64) uint64 {
	bits := math.Float64bits(x)
	return bits ^ (uint64(int64(bits)>>63) | 1<<63)
}
