package reftest

import "gonum.org/v1/gonum/mathext"

// Plausible reports whether an event of probability p may well come count times in
// n draws: each tail of the binomial has at least one chance in 100,000.
func Plausible(count, n int, p float64) bool {
	const least = 1e-5
	atLeast := func(k int, p float64) float64 {
		if k == 0 {
			return 1
		}
		return mathext.RegIncBeta(float64(k), float64(n-k+1), p)
	}
	return atLeast(count, p) >= least && atLeast(n-count, 1-p) >= least
}
