package expr

import (
	"slices"

	"github.com/mle/mle/internal/vec"
)

// sweepPoints is the length of a sweep's registers, of which it has one for each slot.
const sweepPoints = 64

// A sweep computes a Scalar that uses no column at many values of its last parameter,
// with the kernels that serve blocks of rows. It is for one goroutine.
type sweep struct {
	frame *Frame
	// steps are the instructions that depend on that parameter, and fixed the other slots
	// that they or the outputs read.
	steps  []step
	fixed  []int32
	worker worker
	// pointwise is set if some of those instructions have no kernel, as a routine has not.
	pointwise bool
}

func newSweep(s *Scalar, hints []float64) *sweep {
	w := &sweep{frame: s.Frame(hints)}
	varies := make([]bool, len(s.initial))
	varies[s.params-1] = true
	read := slices.Clone(s.outputs)
	for _, c := range s.early {
		if c.f == nil {
			w.pointwise = true
			break
		}
		o := &ops[c.op]
		if in := c.in[:o.arity]; slices.ContainsFunc(in, func(slot int32) bool { return varies[slot] }) {
			next := step{do: o.kernel, dst: c.dst}
			if next.do == nil {
				next.do = rowByRow(o)
			}
			copy(next.in[:], in)
			w.steps, read, varies[c.dst] = append(w.steps, next), append(read, in...), true
		}
	}
	w.fixed = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(read))), func(slot int32) bool { return varies[slot] })
	w.worker.reg = make([][]float64, len(varies))
	for i := range w.worker.reg {
		w.worker.reg[i] = make([]float64, sweepPoints)
	}
	return w
}

// run computes the outputs at theta, with each of the points as its last entry. After every
// batch of n points from first on it calls use, which reads them with output.
func (w *sweep) run(theta, points []float64, use func(first, n int)) {
	last, reg := len(theta)-1, w.worker.reg
	if w.pointwise {
		for first, x := range points {
			theta[last] = x
			w.frame.Set(theta)
			for _, slot := range w.frame.s.outputs {
				reg[slot][0] = w.frame.slots[slot]
			}
			use(first, 1)
		}
		return
	}
	w.frame.Set(theta)
	for _, slot := range w.fixed {
		vec.Fill(reg[slot], w.frame.slots[slot])
	}
	for first := 0; first < len(points); first += sweepPoints {
		n := copy(reg[last], points[first:])
		vec.Fill(reg[last][n:], points[first])
		for i := range w.steps {
			w.steps[i].do(&w.worker, &w.steps[i])
		}
		use(first, n)
	}
}

// output returns the values of expression i in the present batch.
func (w *sweep) output(i int) []float64 { return w.worker.reg[w.frame.s.outputs[i]] }
