package vec

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestRangeHashOfParts(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(8, 8))
		for n := 1; n < 60; n++ {
			for _, edge := range edges {
				a := uniform(rng, n, -50, 50)
				a[rng.IntN(n)] = edge
				var want uint64
				for i := range a { // a single row never runs in assembly
					_, _, _, hash := RangeHash(a[i:i+1], n+i)
					want += hash
				}
				wantLo, wantHi, wantNaN := Range(a)
				if lo, hi, nan, hash := RangeHash(a, n); lo != wantLo || hi != wantHi || nan != wantNaN || hash != want {
					t.Fatalf("RangeHash(%v) = %v, %v, %v, %x, want the hash %x", a, lo, hi, nan, hash, want)
				}
			}
		}
	})
}

// Columns of flags differ in few bits and mostly in their order, which is the hardest case.
func TestHashTellsAllFlagsApart(t *testing.T) {
	const rows = 18
	seen, a := map[uint64]int{}, make([]float64, rows)
	for pattern := range 1 << rows {
		for i := range a {
			a[i] = float64(pattern >> i & 1)
		}
		_, _, _, hash := RangeHash(a, 0)
		if other, ok := seen[hash]; ok {
			t.Fatalf("%b and %b have one hash", other, pattern)
		}
		seen[hash] = pattern
	}
	clear(a)
	a[3], a[rows-1] = math.Copysign(0, -1), math.Copysign(0, -1)
	_, _, _, hash := RangeHash(a, 0)
	if pattern, ok := seen[hash]; !ok || pattern != 0 {
		t.Error("-0 is not hashed as 0")
	}
}
