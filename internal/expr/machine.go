package expr

import (
	"slices"

	"github.com/mle/mle/internal/vec"
)

// blockRows rows of a dozen registers fit in the nearest cache, and are enough
// to hide the cost of calling a kernel.
const blockRows = 256

// ones is a block of them, which no kernel writes to.
var ones = slices.Repeat([]float64{1}, blockRows)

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

	memory  []float64 // the buffers
	list    [][]float64
	gram    vec.Gram
	callers callers
	_       [64]byte // keeps workers off each other's cache lines
}

// run adds the program's sums over the rows from lo up to hi to sums.
func (w *worker) run(lo, hi int, sums []float64) {
	p := w.program
	const line = 8 // numbers in a line of the cache
	stride := min(blockRows, (hi-lo+line-1)/line*line)
	if size := p.buffers * stride; len(w.memory) < size {
		w.memory = make([]float64, size)
	}
	w.reg = slices.Grow(w.reg[:0], p.buffers+len(p.columns))[:p.buffers+len(p.columns)]
	w.sums = sums
	for w.row = lo; w.row < hi; w.row += blockRows {
		n := min(blockRows, hi-w.row)
		w.rows = n
		if w.row == lo || n < blockRows {
			for i := range p.buffers {
				w.reg[i] = w.memory[i*stride:][:n]
			}
		}
		for i, column := range p.columns {
			switch {
			case column >= 0:
				w.reg[p.buffers+i] = w.columns[column][w.row:][:n]
			case column == onesColumn:
				w.reg[p.buffers+i] = ones[:n]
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
