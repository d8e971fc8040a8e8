package numeric

import "math"

// Spread returns up to size of the rows below n, spread evenly. They go round
// by the golden ratio, which no period in the data can keep step with.
func Spread(n, size int) []int {
	rows := make([]int, min(n, size))
	for i := range rows {
		rows[i] = i
		if n > size {
			_, share := math.Modf(float64(i) * math.Phi)
			rows[i] = int(share * float64(n))
		}
	}
	return rows
}
