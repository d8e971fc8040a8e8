package dataset

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mle/mle/model"
)

var totalsFiles = flag.Int("files", 10_000, "the number of files for each setting of TestTotalsByChance")

func refusedAsTotals(values []float64) bool {
	t := &table{layout: &layout{}, request: &request{}, lines: lines{rows: len(values), jumps: []jump{{0, 1}}}, last: record{line: len(values)}}
	return t.checkTotals([]model.Column{model.Numbers("x", values)}) != nil
}

func TestTotalsByChance(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, kind := range []struct {
		name   string
		draw   func() float64
		caught int // the rows from which 90 % of true sums must be caught
	}{
		{"small counts", func() float64 { return math.Floor(2 * rng.ExpFloat64()) }, 100},
		{"counts", func() float64 { return math.Floor(40 * rng.ExpFloat64()) }, 30},
		{"round amounts", func() float64 { return 50 * math.Ceil(8*rng.ExpFloat64()) }, 100},
		{"normal", func() float64 { return math.Round(500+100*rng.NormFloat64()) / 10 }, 10},
		{"both signs", func() float64 { return math.Round(100*rng.NormFloat64()) / 100 }, math.MaxInt},
		{"lognormal", func() float64 { return math.Round(100*math.Exp(1.5*rng.NormFloat64())) / 100 }, 30},
		{"Pareto", func() float64 { return math.Floor(30 / rng.Float64()) }, 100},
		{"all digits", rng.NormFloat64, 4},
	} {
		for _, n := range []int{4, 6, 10, 30, 100} {
			values, refused, sorted, caught := make([]float64, n, n+1), 0, 0, 0
			files, sums := *totalsFiles*4/n, 200
			for file := range files {
				sum := 0.0
				for i := range values {
					values[i] = kind.draw()
					sum += values[i]
				}
				refused += count(refusedAsTotals(values))
				caught += count(file < sums && refusedAsTotals(append(values, sum)))
				slices.Sort(values)
				sorted += count(refusedAsTotals(values))
			}
			t.Logf("%s, %d rows: refused %d, and %d sorted, of %d; caught %d of %d", kind.name, n, refused, sorted, files, caught, sums)
			if expected := mostChance * float64(files); float64(max(refused, sorted)) > expected+3*math.Sqrt(expected)+1 || n >= kind.caught && caught < sums*90/100 {
				t.Errorf("%s, %d rows: too many refused, or too few caught", kind.name, n)
			}
		}
	}
}
