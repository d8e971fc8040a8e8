package problem

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/model"
	"github.com/mle/mle/objective"
)

// resampling draws the rows of nll with replacement. Clusters are drawn whole, and a
// row with a frequency weight counts as the rows that it stands for.
func resampling(nll objective.Objective, rows *model.Rows) (func(*rand.Rand) objective.Objective, error) {
	whole, ok := nll.(objective.ByUnit)
	if !ok {
		return nil, errNoUnits
	}
	if rows.N < 2 {
		return nil, fmt.Errorf("a resample needs at least 2 observations, not %v", rows.N)
	}
	return func(rng *rand.Rand) objective.Objective {
		factors := resample(rows, rng)
		picked, kept := make([]int, rows.Len), 0
		for row, factor := range factors {
			// Writing every row spares a branch that no processor can predict.
			picked[kept], factors[kept] = row, factor
			if factor > 0 {
				kept++
			}
		}
		return whole.Select(picked[:kept], factors[:kept], 1)
	}, nil
}

// unitResampling draws whole groups or series, or the clusters that hold them.
func unitResampling(nll objective.Objective, u *frame.Units) (func(*rand.Rand) objective.Objective, error) {
	const leastSeries = 10
	if u.Ordered && u.Count() < leastSeries {
		return nil, fmt.Errorf("resampling rows would break up a series, and whole ones can be drawn only from %d or more; use the parametric bootstrap or the sandwich", leastSeries)
	}
	if len(u.Groups) > 1 && u.Count() == 1 {
		return nil, errors.New("the factors are crossed, so there are no independent groups to resample; use the parametric bootstrap")
	}
	// Each unit stands as one row. One that is a single row keeps its frequency.
	each := u.Select(u.Starts[:u.Count()], nil)
	if u.Ordered || u.Grouped() {
		each.Weights, each.N = nil, float64(each.Len)
	}
	return resampling(nll, each)
}

// resample returns the factor by which one resample multiplies each row's weight.
func resample(rows *model.Rows, rng *rand.Rand) []float64 {
	if rows.Clusters != nil {
		counts, factors := drawEqual(rows.ClusterCount, rng), make([]float64, rows.Len)
		for row, cluster := range rows.Clusters {
			factors[row] = counts[cluster]
		}
		return factors
	}
	if rows.Weights == nil || rows.Sampling {
		return drawEqual(rows.Len, rng)
	}
	// A multinomial draw is a binomial one for each row, out of what is left.
	factors, sum := make([]float64, rows.Len), 0.0
	for row, w := range rows.Weights {
		sum += w
		factors[row] = w / sum
	}
	left := math.Round(rows.N)
	each := rows.N / left
	for row := rows.Len - 1; row >= 0; row-- {
		count := numeric.Binomial(left, factors[row], rng)
		factors[row], left = count*each/rows.Weights[row], left-count
	}
	return factors
}

// drawEqual returns how often each of n things comes up in n draws.
func drawEqual(n int, rng *rand.Rand) []float64 {
	counts := make([]float64, n)
	for range n {
		counts[rng.IntN(n)]++
	}
	return counts
}
