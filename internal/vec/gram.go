package vec

const (
	// gramRows is how many rows are packed at a time.
	gramRows = 256
	// gramStride is a packed column's length, padded by a cache line so that
	// columns do not compete for the same cache sets.
	gramStride = gramRows + 8
)

// A Gram accumulates products of centred columns. It holds only scratch space:
// the zero value is ready for use, by one goroutine at a time, and stops
// allocating once it has seen its widest matrix.
type Gram struct {
	// packed holds a panel of four columns of [r, WX], then all the columns of
	// X, then two spare ones. The panel stays in the nearest cache while X
	// streams past it, three columns at a time.
	packed []float64
}

// Add adds XᵀWX to h and Xᵀr to g, where column j of X is cols[j] - center[j]
// and W is the diagonal matrix of w. With k columns, h is k×k and row-major,
// and only its upper triangle is touched. The rows number len(w). If g is nil,
// r is not used. For an intercept, pass a column of ones with a centre of 0.
func (m *Gram) Add(h, g []float64, cols [][]float64, center, w, r []float64) {
	if size := (4 + len(cols) + 2) * gramStride; len(m.packed) < size {
		m.packed = make([]float64, size)
	}
	for from := 0; from < len(w); from += gramRows {
		m.addRows(h, g, cols, center, w, r, from, min(from+gramRows, len(w)))
	}
}

func (m *Gram) addRows(h, g []float64, cols [][]float64, center, w, r []float64, from, to int) {
	k, n := len(cols), to-from
	padded := (n + 7) &^ 7
	panel, x := m.packed[:4*gramStride], m.packed[4*gramStride:]
	if n < padded {
		for j := range 4 + k {
			clear(m.packed[j*gramStride:][n:padded])
		}
	}
	for j, col := range cols {
		AddScalar(x[j*gramStride:][:n], col[from:to], -center[j])
	}
	first, tiles := 0, 0
	if g != nil {
		first = -1 // r takes the place of a column before the first
	}
	for p := first; p < k; p += 4 {
		var sums [4][]float64 // where the products of each column of the panel go
		for i := range min(4, k-p) {
			if dst, j := panel[i*gramStride:][:n], p+i; j < 0 {
				copy(dst, r[from:to])
				sums[i] = g[:k]
			} else {
				Mul(dst, x[j*gramStride:], w[from:to])
				sums[i] = h[j*k:][:k]
			}
		}
		for q := max(p, 0); q < k; q += 3 {
			var out [3][4]float64
			tile(&out, panel, x[q*gramStride:], padded, cols[min(tiles, k-1)][from:to])
			tiles++
			for i, sum := range &sums {
				for j := max(q, p+i); j < min(q+3, len(sum)); j++ {
					sum[j] += out[j-q][i]
				}
			}
		}
	}
}

// Cross adds to sums[i][j] the dot product of left[i] and right[j], which are all as long.
func (m *Gram) Cross(sums, left, right [][]float64) {
	// Fewer columns would not repay their packing.
	const leastLeft, leastRight = 3, 6
	n := len(left[0])
	if len(left) < leastLeft || len(right) < leastRight || n > gramRows {
		for i, l := range left {
			for j, r := range right {
				sums[i][j] += Dot(l, r)
			}
		}
		return
	}
	if size := (len(left) + 2 + 4) * gramStride; len(m.packed) < size {
		m.packed = make([]float64, size)
	}
	padded := (n + 7) &^ 7
	pack := func(dst []float64, columns [][]float64) {
		for j, column := range columns {
			copy(dst[j*gramStride:], column)
			clear(dst[j*gramStride:][n:padded])
		}
	}
	panel, x := m.packed[:4*gramStride], m.packed[4*gramStride:]
	pack(x, left)
	for p := 0; p < len(right); p += 4 {
		four := right[p:min(p+4, len(right))]
		pack(panel, four)
		for q := 0; q < len(left); q += 3 {
			var out [3][4]float64
			tile(&out, panel, x[q*gramStride:], padded, right[min(p+4+q/3, len(right)-1)])
			for i, sum := range sums[q:min(q+3, len(left))] {
				for j := range four {
					sum[p+j] += out[i][j]
				}
			}
		}
	}
}

// tile sets out[q][p] to the dot product of packed column q of three and p of
// four, over n rows. What follows ahead in memory will be wanted soon.
func tile(out *[3][4]float64, four, three []float64, n int, ahead []float64) {
	if useAVX2 {
		tileAVX2(out, four, three, gramStride, n, ahead)
		return
	}
	x := (*[3 * gramStride]float64)(three)
	for p := 0; p < 4; p += 2 {
		y := (*[2 * gramStride]float64)(four[p*gramStride:])
		var s00, s01, s10, s11, s20, s21 float64
		for i := range min(n, gramRows) {
			y0, y1 := y[i], y[gramStride+i]
			s00, s01 = s00+x[i]*y0, s01+x[i]*y1
			s10, s11 = s10+x[gramStride+i]*y0, s11+x[gramStride+i]*y1
			s20, s21 = s20+x[2*gramStride+i]*y0, s21+x[2*gramStride+i]*y1
		}
		out[0][p], out[1][p], out[2][p] = s00, s10, s20
		out[0][p+1], out[1][p+1], out[2][p+1] = s01, s11, s21
	}
}
