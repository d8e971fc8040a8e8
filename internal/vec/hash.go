package vec

import "math"

// keyStride is 2⁶⁴ over the golden ratio, whose multiples are evenly spread.
const keyStride = 0x9e3779b97f4a7c15

// RangeHash is [Range], and in the same pass hashes a as the rows from first on of a
// column. The hashes of a column's parts add up to that of the whole. -0 counts as 0.
// It tells data apart that differ by accident, not by design.
func RangeHash(a []float64, first int) (lo, hi float64, hasNaN bool, hash uint64) {
	key := func(i int) uint64 { return uint64(first+i+1) * keyStride }
	n := vectorRows(len(a))
	lo, hi, hasNaN = Range(a[n:])
	if n > 0 {
		var keys [8]uint64
		for i := range keys {
			keys[i] = key(i)
		}
		least, greatest, nan, sum := rangeHashAVX2(a[:n], keys[:], keyStride)
		lo, hi, hasNaN, hash = min(lo, least), max(hi, greatest), hasNaN || nan != 0, sum
	}
	for i := n; i < len(a); i++ {
		// With one round, flags that moved by +1 and -1 rows would often cancel.
		hash += mix(mix(math.Float64bits(a[i]+0) + key(i)))
	}
	return lo, hi, hasNaN, hash
}

// mix adds the product of a word's halves, as the accumulator of XXH3 does.
func mix(h uint64) uint64 { return h + (h>>32)*(h&math.MaxUint32) }
