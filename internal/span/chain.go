package span

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/vec"
)

// A filter is a chain's forward algorithm on a block of rows.
type filter struct {
	// Each state's density is relative to the row's greatest.
	densities, initial, steps [][]float64
	first                     []float64
	// It stores each state's probability on the row before in filled, and each row's density in totals.
	filled    [][]float64
	totals    []float64
	now, next []float64
}

// noRows stand for the states that a small chain lacks. They are never written.
var noRows [expr.BlockRows]float64

// filter runs a chain's forward algorithm.
func (w *worker) filter(s *stage, filled [][]float64) {
	states := len(filled)
	f := filter{now: make([]float64, states), next: make([]float64, states), filled: make([][]float64, states)}
	for lo := 0; lo < w.rows; lo += expr.BlockRows {
		hi := min(w.rows, lo+expr.BlockRows)
		out, scale := w.Block(s.probes, w.columns, lo, hi), w.columns[s.links[0].Scale][lo:hi]
		f.densities, f.initial, f.steps = out[:states], out[states:2*states], out[2*states:]
		f.first, f.totals = w.columns[w.plan.First][lo:hi], w.columns[s.multipliers[0]][lo:hi]
		for j := range filled {
			f.filled[j] = filled[j][lo:hi]
		}
		relativeTo(scale, f.densities)
		for t := f.plainSteps(0); t < hi-lo; t = f.plainSteps(t + 1) {
			total := f.step(t)
			if total < leastTotal {
				scale[t], total = w.stepInLogs(s, lo+t, f.now, f.next)
			}
			f.totals[t], total = total, 1/total
			for j, p := range f.next {
				f.now[j] = p * total
			}
		}
		vec.Log(f.totals, f.totals)
		vec.Add(scale, scale, f.totals)
	}
}

// step stores in next each state's probability times its density on a row, and returns their sum.
func (f *filter) step(t int) (total float64) {
	states, first := len(f.now), f.first[t] != 0
	if first {
		clear(f.now)
	}
	for j := range f.next {
		p := 0.0
		if first {
			p = f.initial[j][t]
		} else {
			for i, from := range f.now {
				p += from * f.steps[i*states+j][t]
			}
		}
		f.filled[j][t], f.next[j] = f.now[j], p*f.densities[j][t]
		total += f.next[j]
	}
	return total
}

// plainSteps takes the steps of a small chain from row t on, with its state in registers. It
// returns the first row that it leaves: one that begins a series, or may have underflowed.
func (f *filter) plainSteps(t int) int {
	states, n := len(f.now), len(f.first)
	if states > inRegisters {
		return t
	}
	step := func(i, j int) []float64 {
		if max(i, j) >= states {
			return noRows[:]
		}
		return f.steps[i*states+j]
	}
	t00, t01, t02, t10, t11, t12, t20, t21, t22 := step(0, 0)[:n], step(0, 1)[:n], step(0, 2)[:n], step(1, 0)[:n], step(1, 1)[:n], step(1, 2)[:n], step(2, 0)[:n], step(2, 1)[:n], step(2, 2)[:n]
	d0, d1, d2, totals := f.densities[0][:n], f.densities[1][:n], noRows[:n], f.totals[:n]
	x, y, z := f.filled[0][:n], f.filled[1][:n], totals // which then overwrite a third state's 0
	u, v, w := f.now[0], f.now[1], 0.0
	if states == inRegisters {
		d2, z, w = f.densities[2][:n], f.filled[2][:n], f.now[2]
	}
	// The state is its probabilities divided by share. So no row waits for a division.
	const leastSum = 1e-8
	share := 1.0
	for ; t < n && f.first[t] == 0; t++ {
		p, q, r := (u*t00[t]+v*t10[t]+w*t20[t])*d0[t], (u*t01[t]+v*t11[t]+w*t21[t])*d1[t], (u*t02[t]+v*t12[t]+w*t22[t])*d2[t]
		sum := p + q + r
		if sum < leastTotal {
			break
		}
		x[t], y[t], z[t] = u*share, v*share, w*share
		totals[t] = sum * share
		u, v, w, share = p, q, r, 1/sum
		if sum < leastSum {
			u, v, w, share = u*share, v*share, w*share, 1
		}
	}
	copy(f.now, []float64{u * share, v * share, w * share})
	return t
}

// Below leastTotal, a row's densities may have underflowed beside that of a state which the chain cannot be in.
const leastTotal = 1e-200

// stepInLogs stores in next each state's probability times its density on a row, relative
// to the greatest of those products. It returns the log of that, and the sum of next.
func (w *worker) stepInLogs(s *stage, row int, now, next []float64) (top, total float64) {
	states, out := len(next), new(expr.Buffers).Get(s.probes.Outputs, 1)
	w.Run(out, s.probes, w.columns, row, row+1)
	for j := range next {
		p := out[states+j][0]
		if w.columns[w.plan.First][row] == 0 {
			p = 0
			for i, from := range now {
				p += from * out[(2+i)*states+j][0]
			}
		}
		next[j] = math.Log(p) + out[j][0]
	}
	top = slices.Max(next)
	for j, l := range next {
		next[j] = math.Exp(l - top)
	}
	return top, vec.Sum(next)
}

// relativeTo stores in top the greatest of some logs on each row, and replaces each by exp(log - top).
func relativeTo(top []float64, logs [][]float64) {
	copy(top, logs[0])
	for _, l := range logs[1:] {
		vec.Max(top, top, l)
	}
	for _, l := range logs {
		vec.Sub(l, l, top)
		vec.Exp(l, l)
	}
}

// states returns a filled chain's probabilities.
func (w *worker) states(s *stage, work *stageWork) (predicted, smoothed [][]float64) {
	states, first, last := len(s.links), w.columns[w.plan.First], w.columns[w.plan.Last]
	probes := new(expr.Buffers).Get(s.probes.Outputs, w.rows)
	w.Run(probes, s.probes, w.columns, 0, w.rows)
	smoothed = new(expr.Buffers).Get(states, w.rows)
	w.Run(smoothed, s.values, w.columns, 0, w.rows)
	w.couple(s, work)
	// Baum's backward probabilities are the multipliers of the total on the last row.
	backward := new(expr.Buffers).Get(states, w.rows)
	for j := range states {
		clear(backward[j])
		predicted = append(predicted, make([]float64, w.rows))
		for i, l := range s.links {
			vec.MulAdd(predicted[j], w.columns[l.Column], probes[(2+i)*states+j], predicted[j])
		}
		vec.Select(predicted[j], first, probes[states+j], predicted[j])
	}
	for n, cell := range s.coupling {
		vec.MulAdd(backward[cell.J], work.a[n], last, backward[cell.J])
	}
	work.backward(backward)
	for j, b := range backward {
		vec.Add(b, b, last)
		vec.Mul(smoothed[j], smoothed[j], b)
	}
	return predicted, slices.Clone(smoothed)
}
