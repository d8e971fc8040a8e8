package latent

import (
	"fmt"
	"math"
	"slices"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/frame"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// mostBorder variables make a dense matrix that takes about a second to invert.
const mostBorder = 2000

// checkBorder refuses a unit whose factors, but for the largest, have too many variables.
func (e *Engine) checkBorder(u *frame.Units) error {
	for unit := range u.Count() {
		size, lo, hi := 0, u.Starts[unit], u.Starts[unit+1]
		for _, f := range e.factors[:len(e.factors)-1] {
			codes := u.Columns[f.key][lo:hi]
			size += len(f.axes) * int(1+slices.Max(codes)-codes[0])
		}
		if size > mostBorder {
			return fmt.Errorf("the factors beside the largest have %d effects between them, past the limit of %d", size, mostBorder)
		}
	}
	return nil
}

// A bordered matrix is block diagonal in the largest factor's variables, with a dense border
// for all the others. A vector has the border's entries first.
type bordered struct {
	border, width, blocks int // sizes: of the border, of a block, and their number
	// Block g meets the border in the entries meets[from[g]:from[g+1]], which rise.
	meets, from []int32

	// corner is the border's own part, in its upper half. Each block has width×width entries in
	// diagonal, and width for each place where it meets the border in edge.
	corner         *mat.SymDense
	diagonal, edge []float64
	// Factorising inverts the blocks, and leaves solved = block⁻¹·edge.
	solved, logDets []float64
	schur           mat.Cholesky
	small           []float64
}

func (b *bordered) size() int { return b.border + b.width*b.blocks }

func (b *bordered) clear() {
	b.diagonal, b.edge = calculus.Zeros(b.diagonal, b.blocks*b.width*b.width), calculus.Zeros(b.edge, b.width*len(b.meets))
	if b.border > 0 && (b.corner == nil || b.corner.SymmetricDim() != b.border) {
		b.corner = mat.NewSymDense(b.border, nil)
	} else if b.border > 0 {
		b.corner.Zero()
	}
}

// parts returns where a block meets the border, and its share of an array like edge, by rows.
func (b *bordered) parts(g int, like []float64) (meets []int32, part []float64) {
	meets = b.meets[b.from[g]:b.from[g+1]]
	return meets, like[b.width*int(b.from[g]):][:b.width*len(meets)]
}

func (b *bordered) block(g int) []float64 { return b.diagonal[g*b.width*b.width:][:b.width*b.width] }

func (b *bordered) cornerData() []float64 {
	if b.border == 0 {
		return nil
	}
	return b.corner.RawSymmetric().Data
}

// damp raises the diagonal of an n×n matrix until works reports that it is positive definite, and
// reports whether that was so at once. Each entry rises in proportion to its size plus its floor.
func damp(a []float64, n int, floors []float64, works func() bool) bool {
	const first, most = 0.5, 1e30
	factor := first
	for ; !works(); factor *= 4 {
		if factor > most { // it holds a NaN
			clear(a)
			floors = slices.Repeat([]float64{1}, n)
		}
		for i := range n {
			a[i*n+i] += factor * max(math.Abs(a[i*n+i])+floors[i], tiny)
		}
	}
	return factor == first
}

// tiny stands in for the curvature of a variable that has no effect.
const tiny = 1e-200

// factorize factorises the matrix, damping any part that is not positive definite. It reports whether none was.
func (b *bordered) factorize(floors []float64) (definite bool) {
	// This much of the border's own diagonal lets through factors that say the same thing.
	const ridge = 1e-12
	w, corner := b.width, b.cornerData()
	b.solved, b.logDets = calculus.Zeros(b.solved, len(b.edge)), calculus.Zeros(b.logDets, b.blocks)
	for i := range b.border {
		corner[i*b.border+i] *= 1 + ridge
	}
	definite = true
	for g := range b.blocks {
		inverse := b.block(g)
		b.small = append(b.small[:0], inverse...)
		definite = damp(b.small, w, floors[b.border+g*w:], func() bool {
			copy(inverse, b.small)
			b.logDets[g] = invertSmall(inverse, w)
			return !math.IsNaN(b.logDets[g])
		}) && definite
		meets, edge := b.parts(g, b.edge)
		_, solved := b.parts(g, b.solved)
		m := len(meets)
		for a := 0; a < w && m > 0; a++ {
			for c := range w {
				floats.AddScaled(solved[a*m:][:m], inverse[a*w+c], edge[c*m:][:m])
			}
			own := solved[a*m:][:m]
			for i, v := range edge[a*m:][:m] {
				row := corner[int(meets[i])*b.border:][:b.border]
				rest := own[i:]
				for j, at := range meets[i:][:len(rest)] {
					row[at] -= v * rest[j]
				}
			}
		}
	}
	return (b.border == 0 || damp(corner, b.border, floors, func() bool { return b.schur.Factorize(b.corner) })) && definite
}

// invertSmall inverts a symmetric n×n matrix by sweeping. It returns the log of
// the determinant, or NaN if the matrix is not positive definite.
func invertSmall(a []float64, n int) (logDet float64) {
	for k := range n {
		pivot := a[k*n+k]
		if !(pivot >= tiny) {
			return math.NaN()
		}
		logDet += math.Log(pivot)
		a[k*n+k] = 1
		floats.Scale(1/pivot, a[k*n:][:n])
		for i := range n {
			if factor := a[i*n+k]; i != k {
				a[i*n+k] = 0
				floats.AddScaled(a[i*n:][:n], -factor, a[k*n:][:n])
			}
		}
	}
	return logDet
}

// solver returns a copy of a factorised matrix that can only solve.
func (b *bordered) solver() bordered {
	c := bordered{border: b.border, width: b.width, blocks: b.blocks, meets: slices.Clone(b.meets), from: slices.Clone(b.from),
		diagonal: slices.Clone(b.diagonal), solved: slices.Clone(b.solved)}
	if b.border > 0 {
		c.schur.Clone(&b.schur)
	}
	return c
}

// solve stores in x the solution for a right-hand side.
func (b *bordered) solve(x, rhs []float64) {
	w := b.width
	copy(x, rhs[:b.border])
	for g := range b.blocks {
		meets, solved := b.parts(g, b.solved)
		for a, v := range rhs[b.border+g*w:][:w] {
			for i, at := range meets {
				x[at] -= solved[a*len(meets)+i] * v
			}
		}
	}
	if b.border > 0 {
		border := mat.NewVecDense(b.border, x[:b.border])
		_ = b.schur.SolveVecTo(border, border) // an ill-conditioned step is still a step
	}
	for g := range b.blocks {
		meets, solved := b.parts(g, b.solved)
		for a := range w {
			sum := floats.Dot(b.block(g)[a*w:][:w], rhs[b.border+g*w:][:w])
			for i, at := range meets {
				sum -= solved[a*len(meets)+i] * x[at]
			}
			x[b.border+g*w+a] = sum
		}
	}
}

// invert replaces a factorised matrix's entries by those of its inverse in the same places.
// The corner is then filled on both sides. It can still solve.
func (b *bordered) invert() (diagonal, edge, corner []float64) {
	w, n := b.width, b.border
	b.small = append(b.small[:0], b.diagonal...)
	if n == 0 {
		return b.small, nil, nil
	}
	_ = b.schur.InverseTo(b.corner) // as in solve
	corner = b.corner.RawSymmetric().Data
	for i := range n {
		for j := range i {
			corner[i*n+j] = corner[j*n+i]
		}
	}
	for g := range b.blocks {
		meets, solved := b.parts(g, b.solved)
		_, cross := b.parts(g, b.edge)
		m := len(meets)
		for a := range w {
			own := solved[a*m:][:m]
			for i, at := range meets {
				row, sum := corner[int(at)*n:][:n], 0.0
				for j, other := range meets {
					sum += row[other] * own[j]
				}
				cross[a*m+i] = -sum
			}
			for c := range w {
				b.small[(g*w+a)*w+c] -= floats.Dot(cross[a*m:][:m], solved[c*m:][:m])
			}
		}
	}
	return b.small, b.edge, corner
}
