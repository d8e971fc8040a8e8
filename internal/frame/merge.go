package frame

import (
	"math"
	"math/bits"
	"slices"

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
	if !r.repeats() {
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

// repeats reports whether a sample of the rows has enough equal ones. Rows that differ
// in their first columns need no more compared.
func (r *Rows) repeats() bool {
	var hashes [repeatSample]uint64
	rows := numeric.Spread(r.Len, repeatSample)
	for j, column := range r.Columns {
		for i, row := range rows {
			hashes[i] = mix(hashes[i], math.Float64bits(column[row]))
		}
		if isPowerOfTwo := j&(j+1) == 0; isPowerOfTwo || j == len(r.Columns)-1 {
			sorted := hashes
			slices.Sort(sorted[:])
			if len(slices.Compact(sorted[:])) > repeatSample-leastRepeats {
				return false
			}
		}
	}
	return true
}

func mix(hash, cell uint64) uint64 {
	hash = (hash ^ cell ^ cell>>32) * 0x9e3779b97f4a7c15
	return hash ^ hash>>29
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
			hash = mix(hash, key[j])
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
