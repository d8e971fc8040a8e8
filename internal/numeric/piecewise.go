package numeric

import (
	"math"
	"sync"
)

const (
	// A piece is a quarter of a binary order of magnitude. That keeps it so far
	// from a singularity at 0 that pieceNodes points give every digit.
	pieceShift = 50
	pieceNodes = 12
	// A piece is used if the last terms of each series are below this share of the
	// output's size there.
	pieceTolerance = 2e-13
	// One that is not is quartered, down to finestShift.
	finestShift = 46
	// Pieces whose numbers agree modulo keptPieces share a place.
	keptPieces = 256
)

// A Piecewise stands in for a costly smooth function of one variable, with several
// outputs, by Chebyshev series on short pieces. It fits each when it is first
// needed. What it gives at a point does not depend on earlier calls.
type Piecewise struct {
	f      func(dst []float64, x float64)
	pieces [2 * keptPieces]*piece
	epoch  int
}

type piece struct {
	number         uint64
	epoch          int
	smooth         bool
	middle, inHalf float64
	series         [][pieceNodes]float64 // of each output, in powers of t
	quarters       [4]*piece
}

// NewPiecewise returns the stand-in for f, which stores its outputs in dst.
func NewPiecewise(f func(dst []float64, x float64)) *Piecewise { return &Piecewise{f: f} }

// Reset forgets the pieces, for when the function has changed.
func (p *Piecewise) Reset() { p.epoch++ }

// At stores the outputs at x in dst, whose length is the same at every call. It
// returns false, with dst spoilt, where the function itself must be called.
func (p *Piecewise) At(dst []float64, x float64) bool {
	if size := math.Abs(x); !(size > 0x1p-24 && size < 0x1p40) { // the orders that have a place each
		return false
	}
	number := math.Float64bits(x) >> pieceShift
	place := &p.pieces[number%keptPieces+number>>(63-pieceShift)*keptPieces]
	var c *piece
	for shift := uint(pieceShift); ; shift -= 2 {
		if *place == nil {
			*place = &piece{series: make([][pieceNodes]float64, len(dst))}
		}
		c = *place
		if c.number != number || c.epoch != p.epoch {
			c.number, c.epoch = number, p.epoch
			c.smooth = c.fit(p.f, dst, shift)
		}
		if c.smooth {
			break
		}
		if shift == finestShift {
			return false
		}
		number = math.Float64bits(x) >> (shift - 2)
		place = &c.quarters[number%4]
	}
	t := (x - c.middle) * c.inHalf
	t2 := t * t
	t4 := t2 * t2
	for i := range dst {
		s := &c.series[i]
		dst[i] = s[0] + (t*s[1] + t2*(s[2]+t*s[3]) +
			t4*((s[4]+t*s[5])+t2*(s[6]+t*s[7])+t4*((s[8]+t*s[9])+t2*(s[10]+t*s[11]))))
	}
	return true
}

// fit reports whether the series settle.
func (c *piece) fit(f func(dst []float64, x float64), scratch []float64, shift uint) bool {
	a, b := math.Float64frombits(c.number<<shift), math.Float64frombits((c.number+1)<<shift)
	c.middle, c.inHalf = (a+b)/2, 2/(b-a)
	basis := chebyshev()
	for node, t := range basis.at[1] {
		f(scratch, c.middle+t*(b-a)/2)
		for i, y := range scratch {
			c.series[i][node] = y
		}
	}
	for i, values := range c.series {
		// Working from one of the values keeps rounding in proportion to their spread.
		level, size := values[pieceNodes/2], 0.0
		for _, y := range values {
			size = max(size, math.Abs(y))
		}
		var powers [pieceNodes]float64
		for k := pieceNodes - 1; k >= 0; k-- {
			term := 0.0
			for node, y := range values {
				term += (y - level) * basis.at[k][node]
			}
			term /= pieceNodes
			if k > 0 {
				term *= 2
			}
			if math.IsInf(size, 0) || k == pieceNodes-1 && !(math.Abs(term) <= pieceTolerance*size) ||
				k == pieceNodes-2 && !(math.Abs(term) <= 20*pieceTolerance*size) {
				return false
			}
			for j, share := range basis.powers[k] {
				powers[j] += term * share
			}
		}
		powers[0] += level
		c.series[i] = powers
	}
	return true
}

// A chebyshevBasis has each polynomial's values at the nodes, and its coefficients.
type chebyshevBasis struct {
	at, powers [pieceNodes][pieceNodes]float64
}

var chebyshev = sync.OnceValue(func() *chebyshevBasis {
	b := new(chebyshevBasis)
	b.powers[0][0], b.powers[1][1] = 1, 1
	for k := range pieceNodes {
		for j := range pieceNodes {
			b.at[k][j] = math.Cos(math.Pi * float64(k*(2*j+1)%(4*pieceNodes)) / (2 * pieceNodes))
			if k > 1 {
				b.powers[k][j] = -b.powers[k-2][j]
				if j > 0 {
					b.powers[k][j] += 2 * b.powers[k-1][j-1]
				}
			}
		}
	}
	return b
})
