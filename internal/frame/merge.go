package frame

import (
	"math"
	"math/bits"

	"github.com/mle/mle/internal/numeric"
)

const (
	// A sample of repeatSample rows with leastRepeats among them suggests a few
	// thousand distinct rows at most.
	repeatSample = 256
	leastRepeats = 8
	// Merging is given up unless it leaves under one row in mergeRatio.
	mergeRatio = 4
	mostMerged = 1 << 16
)

// Merged returns each distinct row once, weighted by all that it stands for, or
// nil if that would not be much shorter. Counts and flags often repeat.
func (r *Rows) Merged() *Rows {
	if r.Len < repeatSample || len(r.Columns) == 0 {
		return nil
	}
	if few, _ := r.Select(numeric.Spread(r.Len, repeatSample), nil).distinct(repeatSample - leastRepeats); few == nil {
		return nil
	}
	firsts, weights := r.distinct(min(r.Len/mergeRatio, mostMerged))
	if firsts == nil {
		return nil
	}
	merged := r.Select(firsts, nil)
	merged.Weights, merged.N, merged.Clusters = weights, r.N, nil
	return merged
}

// distinct returns the first of each set of equal rows and the set's weight, or
// nil if there are more sets than limit.
func (r *Rows) distinct(limit int) (firsts []int, weights []float64) {
	shift := 64 - bits.Len(uint(2*limit))
	table := make([]int32, 1<<(64-shift)) // open addressing; holds each set's number plus 1
	var keys []uint64                     // each set's cells, side by side
	key := make([]uint64, len(r.Columns))
	for row := range r.Len {
		var hash uint64
		for j, column := range r.Columns {
			key[j] = math.Float64bits(column[row])
			hash = (hash ^ key[j] ^ key[j]>>32) * 0x9e3779b97f4a7c15
			hash ^= hash >> 29
		}
	probe:
		for slot := hash * 0x9e3779b97f4a7c15 >> shift; ; slot = (slot + 1) & uint64(len(table)-1) {
			if table[slot] == 0 {
				if len(firsts) == limit {
					return nil, nil
				}
				firsts, weights, keys = append(firsts, row), append(weights, 0), append(keys, key...)
				table[slot] = int32(len(firsts))
			}
			set := int(table[slot] - 1)
			for j, cell := range keys[set*len(key):][:len(key)] {
				if cell != key[j] {
					continue probe
				}
			}
			weights[set] += r.Weight(row)
			break
		}
	}
	return firsts, weights
}
