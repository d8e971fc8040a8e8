package expr

import (
	"slices"

	"github.com/mle/mle/internal/vec"
)

// blockRows rows of a dozen registers fit in the nearest cache, and are enough
// to hide the cost of calling a kernel.
const blockRows = 256

// A machine is what the workers of a pass share. They write only to their own
// rows of stored.
type machine struct {
	program *program
	count   int // of the rows
	slots   []float64
	columns [][]float64
	stored  [][]float64
	// variables holds the predictors' coefficients, and centres their columns'.
	variables, centres []float64
	// directions holds the change in the variables along each direction, for scores.
	directions []float64
}

// A worker runs a machine's program on some of the rows.
type worker struct {
	*machine
	row    int // the first of the block
	rows   int // in the block
	reg    [][]float64
	sums   []float64
	ranges [][2]float64

	memory  []float64 // a block of ones, then the buffers
	list    [][]float64
	gram    vec.Gram
	callers callers
	_       [64]byte // keeps workers off each other's cache lines
}

// run adds the program's sums over the rows from lo up to hi to sums.
func (w *worker) run(lo, hi int, sums []float64) {
	p := w.program
	if size := (1 + p.buffers) * blockRows; len(w.memory) < size {
		w.memory = make([]float64, size)
		vec.Fill(w.memory[:blockRows], 1)
	}
	w.reg = slices.Grow(w.reg[:0], p.buffers+len(p.columns))[:p.buffers+len(p.columns)]
	w.sums = sums
	for w.row = lo; w.row < hi; w.row += blockRows {
		n := min(blockRows, hi-w.row)
		w.rows = n
		if w.row == lo || n < blockRows {
			for i := range p.buffers {
				w.reg[i] = w.memory[(1+i)*blockRows:][:n]
			}
		}
		for i, column := range p.columns {
			switch {
			case column >= 0:
				w.reg[p.buffers+i] = w.columns[column][w.row:][:n]
			case column == onesColumn:
				w.reg[p.buffers+i] = w.memory[:n]
			default:
				w.reg[p.buffers+i] = w.stored[storedColumn-column][w.row:][:n]
			}
		}
		for i := range p.steps {
			s := &p.steps[i]
			s.do(w, s)
		}
	}
	for i := 1; i < p.checked; i++ {
		sums[0] += sums[i]
	}
}
