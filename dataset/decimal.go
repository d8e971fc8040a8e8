package dataset

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// This file reads the usual decimals quickly, and finds where they end as it does so.
// It declines whatever it cannot round for certain, which is then left to strconv.

// Within these powers of ten, mostDigits digits neither overflow nor underflow.
const leastPower, mostPower, mostDigits = -300, 280, 19

// exactDigits make a whole number that a float64 holds exactly.
const exactDigits = 15

// A power is a power of ten, as its first 64 bits times 2^exponent. It is never rounded up.
type power struct {
	bits     uint64
	exponent int
}

// powers holds the powers of ten from leastPower on. They are worked out in 128 bits, so
// that the errors of the steps stay far below the last bit that is kept.
var powers = func() (table [mostPower - leastPower + 1]power) {
	hi, lo, exponent := uint64(1<<63), uint64(0), -63
	for i := -leastPower; i < len(table); i++ {
		table[i] = power{hi, exponent}
		carry, low := bits.Mul64(lo, 10)
		top, middle := bits.Mul64(hi, 10)
		middle, carry = bits.Add64(middle, carry, 0)
		top += carry
		n := bits.Len64(top)
		hi, lo, exponent = top<<(64-n)|middle>>n, middle<<(64-n)|low>>n, exponent+n
	}
	hi, lo, exponent = 1<<63, 0, -63
	for i := -leastPower; i >= 0; i-- {
		table[i] = power{hi, exponent}
		top, rest := bits.Div64(0, hi, 10)
		middle, rest := bits.Div64(rest, lo, 10)
		low, _ := bits.Div64(rest, 0, 10)
		n := bits.LeadingZeros64(top)
		hi, lo, exponent = top<<n|middle>>(64-n), middle<<n|low>>(64-n), exponent-n
	}
	return table
}()

var tens = [mostDigits + 1]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19}

// eachByte times a byte is a word that holds it eight times.
const eachByte = 0x0101010101010101

// decimalAt reads the number, such as -12.5e3, that starts at text[at], and returns where
// it ends. It returns NaN and at if there is none, or if it declines. The text must end in a newline.
func decimalAt(text []byte, at int, mark byte) (x float64, end int) {
	negative := count(text[at] == '-')
	first := at + negative
	var digits uint64
	for end = first; text[end]-'0' <= 9; end++ {
		digits = 10*digits + uint64(text[end]-'0')
	}
	if end == first || end-first > mostDigits {
		return math.NaN(), at
	}
	exponent := 0
	if text[end] == mark {
		end++
		point := end
		for {
			word := wordAt(text, end) ^ '0'*eachByte
			others := (word + (0x80-10)*eachByte | word) & (0x80 * eachByte) // the bytes that are no digits
			if others == 0 && digits < tens[mostDigits-8] {
				digits, end = digits*tens[8]+eightDigits(word), end+8
				continue
			}
			n := bits.TrailingZeros64(others) >> 3
			if digits >= tens[mostDigits-n] {
				return math.NaN(), at
			}
			digits, end = digits*tens[n]+eightDigits(word<<uint(64-8*n)), end+n
			break
		}
		exponent = point - end
	}
	if text[end]|0x20 == 'e' {
		var written int
		written, end = exponentAt(text, end)
		exponent += written
	}
	// One division of exact operands rounds correctly (Clinger, 1990). The length, unlike the
	// value, seldom changes from row to row, so the processor predicts it.
	if end-first <= exactDigits && uint(-exponent) <= mostDigits-1 {
		x = float64(int64(digits)) / float64(int64(tens[-exponent]))
		return math.Float64frombits(math.Float64bits(x) | uint64(negative)<<63), end
	}
	magnitude, ok := nearestFloat(digits, exponent)
	if !ok {
		return math.NaN(), at
	}
	return math.Float64frombits(magnitude | uint64(negative)<<63), end
}

// wordAt returns the eight bytes from text[at] on, the first lowest, and zeros past the end.
func wordAt(text []byte, at int) uint64 {
	if at+8 <= len(text) {
		return binary.LittleEndian.Uint64(text[at : at+8])
	}
	var padded [8]byte
	copy(padded[:], text[at:])
	return binary.LittleEndian.Uint64(padded[:])
}

// eightDigits returns the number whose digits are a word's bytes. It joins them in pairs, then in fours.
func eightDigits(word uint64) uint64 {
	word = word * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	word = word * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return word * (10000<<32 + 1) >> 32
}

// exponentAt reads up to three digits, with their sign, after the e at text[at].
// If there are none, it ends before the e.
func exponentAt(text []byte, at int) (exponent, end int) {
	negative := count(text[at+1] == '-')
	first := at + 1 + negative + count(text[at+1] == '+')
	for end = first; text[end]-'0' <= 9 && end < first+3; end++ {
		exponent = 10*exponent + int(text[end]-'0')
	}
	if end == first {
		return 0, at
	}
	return exponent * (1 - 2*negative), end
}

// nearestFloat returns the bits of the float64 nearest to digits × 10^exponent, by the first
// step of Eisel and Lemire's method (Lemire, 2021). It declines near a tie.
func nearestFloat(digits uint64, exponent int) (magnitude uint64, ok bool) {
	if digits == 0 || exponent < leastPower || exponent > mostPower {
		return 0, digits == 0
	}
	p, zeros := powers[exponent-leastPower], bits.LeadingZeros64(digits)
	product, _ := bits.Mul64(digits<<(zeros&63), p.bits)
	short := int(^product >> 63)
	product <<= short
	// The power and the product were each cut by up to a unit, which the shift may double.
	const spare, half, slack = 11, 1 << 10, 5
	if (half-product)&(1<<spare-1) <= slack {
		return 0, false
	}
	const bias = 1023 + 52 - 1 // less the mantissa's leading bit, which adds to the exponent
	mantissa := (product>>(spare-1) + 1) >> 1
	return uint64(p.exponent+64+spare-zeros-short+bias)<<52 + mantissa, true
}
