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

// Indices returns 0, 1, … up to n - 1.
func Indices(n int) []int { return Spread(n, n) }

// Gather returns the values at some places, in that order.
func Gather[T any](values []T, places []int) []T {
	picked := make([]T, len(places))
	for i, place := range places {
		picked[i] = values[place]
	}
	return picked
}
