package vec

import (
	"math"

	"github.com/mle/mle/special"
)

// Decay sets dst to e^-|a|, from which a softplus and both logistic weights
// follow. It gives 1 where a is NaN, as the difference of equal infinities is.
func Decay(dst, a []float64) {
	a = a[:len(dst)]
	if useAVX2 {
		decayAVX2(dst, a)
		return
	}
	for i, x := range a {
		dst[i] = 1
		if !math.IsNaN(x) {
			dst[i] = special.Exp(-math.Abs(x))
		}
	}
}

// LogisticOf sets dst to 1/(1 + e^-a), given the [Decay] of a.
func LogisticOf(dst, a, decay []float64) {
	a, decay = a[:len(dst)], decay[:len(dst)]
	if useAVX2 {
		logisticOfAVX2(dst, a, decay)
		return
	}
	for i, x := range a {
		if d := decay[i]; math.IsNaN(x) {
			dst[i] = x
		} else {
			dst[i] = pick(x < 0, d, 1) / (1 + d)
		}
	}
}

// SumLog1p returns the sum of log(1 + a), where no a is negative. It overwrites
// scratch, which is as long as a and apart from it.
//
// It takes a sixteenth of the logarithms: (1 + x)(1 + y) is 1 + (x + y + xy),
// in which nothing cancels, so tiny terms keep their digits.
func SumLog1p(scratch, a []float64) float64 {
	const folds = 4
	n := len(a) >> folds << folds
	if n > 0 {
		from := a[:n]
		for range folds {
			half := len(from) / 2
			compound(scratch[:half], from[:half], from[half:])
			from = scratch[:half]
		}
		from = append(from, a[n:]...)
		Log1p(from, from)
		if sum := Sum(from); sum <= math.MaxFloat64 {
			return sum
		}
	}
	Log1p(scratch[:len(a)], a) // a product may have overflowed
	return Sum(scratch[:len(a)])
}

// SumLog returns the sum of log a.
// It overwrites scratch, as [SumLog1p] does, and takes the logs of products of eight.
func SumLog(scratch, a []float64) float64 {
	const folds = 3
	from := a
	// Values that are all near 1 have tiny logs, whose digits a product would round away.
	if lo, hi, _ := Range(a); len(a)%(1<<folds) == 0 && lo > 1e-38 && hi < 1e38 && (lo < 0.5 || hi > 2) {
		for range folds {
			half := len(from) / 2
			Mul(scratch[:half], from[:half], from[half:])
			from = scratch[:half]
		}
	}
	Log(scratch[:len(from)], from)
	return Sum(scratch[:len(from)])
}

func compound(dst, a, b []float64) {
	a, b = a[:len(dst)], b[:len(dst)]
	if useAVX2 {
		compoundAVX2(dst, a, b)
		return
	}
	for i := range dst {
		dst[i] = a[i]*b[i] + (a[i] + b[i])
	}
}

// Dot4 adds to sums the dot products of x with a, b, c and d.
func Dot4(sums *[4]float64, x, a, b, c, d []float64) {
	a, b, c, d = a[:len(x)], b[:len(x)], c[:len(x)], d[:len(x)]
	i := vectorRows(len(x)) &^ 15
	if i > 0 {
		dot4AVX2(sums, x[:i], a, b, c, d)
	}
	if i == len(x) {
		return
	}
	var s0, s1, s2, s3 float64
	for ; i < len(x); i++ {
		s0, s1, s2, s3 = s0+x[i]*a[i], s1+x[i]*b[i], s2+x[i]*c[i], s3+x[i]*d[i]
	}
	sums[0], sums[1], sums[2], sums[3] = sums[0]+s0, sums[1]+s1, sums[2]+s2, sums[3]+s3
}
