package span

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/vec"
)

// A worker evaluates a plan on a stretch of whole units at a time.
type worker struct {
	*expr.RowRunner
	plan  *Plan
	units *frame.Units

	// columns are the stretch's: views of the data, and the plan's own.
	columns [][]float64
	rows    int
	own     expr.Buffers
	stages  []stageWork
	derivatives
}

// A stageWork is a worker's storage for one stage.
type stageWork struct {
	groups
	recursion
	coupling, tangents expr.Buffers
	frame              *expr.Frame
	list               [][]float64
}

func (p *Plan) newWorker(u *frame.Units) *worker {
	runner := p.Runner(expr.Data{Columns: u.Columns, Range: u.Range, Hints: p.hints})
	w := &worker{RowRunner: runner, plan: p, units: u, columns: make([][]float64, p.width), stages: make([]stageWork, len(p.stages))}
	w.sums = expr.Contraction{RowRunner: runner, TangentsOf: w.tangentsOf}
	return w
}

// load points the columns at the rows from lo up to hi.
func (w *worker) load(lo, hi int) {
	p := w.plan
	w.rows = hi - lo
	for c := range p.columns {
		w.columns[c] = w.units.Columns[c][lo:hi]
	}
	links := 0
	for _, s := range p.stages {
		links += 2 * len(s.links)
	}
	own := w.own.Get(p.width-p.columns+links, w.rows)
	own = own[copy(w.columns[p.columns:], own):]
	for _, s := range p.stages {
		for _, l := range s.links {
			w.columns[l.Column], own = own[0], own[1:]
			if s.Kind == SumExp {
				w.columns[l.Scale], own = own[0], own[1:]
			}
		}
	}
	if weights := w.columns[p.weight]; w.units.Weights == nil {
		vec.Fill(weights, 1)
	} else {
		copy(weights, w.units.Weights[lo:])
	}
}

// pick returns some columns, in storage that belongs to a stage.
func (w *worker) pick(work *stageWork, count int, column func(i int) int) [][]float64 {
	work.list = work.list[:0]
	for i := range count {
		work.list = append(work.list, w.columns[column(i)])
	}
	return work.list
}

// fill computes the links.
func (w *worker) fill() {
	for i, s := range w.plan.stages {
		work := &w.stages[i]
		filled := w.pick(work, len(s.links), func(i int) int { return s.links[i].Column })
		switch l := s.links[0]; {
		case s.Kind == Sum || s.Kind == SumExp:
			work.set(w.columns[l.Group])
			if s.Kind == SumExp {
				w.Run(w.columns[l.Scale:l.Scale+1], s.probes, w.columns, 0, w.rows)
				work.greatest(w.columns[l.Scale])
			}
			w.Run(filled, s.values, w.columns, 0, w.rows)
			work.sum(filled[0])
		case s.Kind == same:
			vec.Fill(filled[0], 0)
			w.eachEnd(func(lo, hi int) { w.Run([][]float64{filled[0][lo:hi]}, s.values, w.columns, lo, hi) })
		case s.Kind == forward:
			w.filter(s, filled)
		case s.byRow != nil:
			w.stepThrough(s, work, filled)
		default:
			w.fillAffine(s, work, filled)
		}
	}
}

// eachEnd calls f on the blocks of rows in which a series ends.
func (w *worker) eachEnd(f func(lo, hi int)) {
	for lo := 0; lo < w.rows; lo += expr.BlockRows {
		if hi := min(w.rows, lo+expr.BlockRows); !expr.AllZero(w.columns[w.plan.Last][lo:hi]) {
			f(lo, hi)
		}
	}
}

// couple computes the matrices of a stage's recursion.
func (w *worker) couple(s *stage, work *stageWork) {
	work.cells, work.a = s.coupling, work.coupling.Get(len(s.coupling), w.rows)
	work.first, work.last = w.columns[w.plan.First], w.columns[w.plan.Last]
	w.Run(work.a, s.couple, w.columns, 0, w.rows)
}

// fillAffine fills a recursion that is affine. Its values with the links at 0 are the b of the linear one.
func (w *worker) fillAffine(s *stage, work *stageWork, filled [][]float64) {
	for lo := 0; lo < w.rows; lo += expr.BlockRows {
		hi := min(w.rows, lo+expr.BlockRows)
		for _, column := range filled {
			clear(column[lo:hi])
		}
		for i, b := range w.Block(s.values, w.columns, lo, hi) {
			copy(filled[i][lo:], b)
		}
	}
	w.couple(s, work)
	work.forward(filled)
}

// stepThrough fills any recursion, one row after another.
func (w *worker) stepThrough(s *stage, work *stageWork, filled [][]float64) {
	if work.frame == nil {
		work.frame = s.byRow.Frame(w.plan.hints)
	}
	work.frame.Set(w.Theta())
	row := make([]float64, len(w.columns))
	for t, first := range w.columns[w.plan.First] {
		for i, column := range filled {
			column[t] = 0
			if first == 0 {
				column[t] = work.frame.Output(i)
			}
		}
		for _, c := range s.reads {
			row[c] = w.columns[c][t]
		}
		work.frame.At(row)
	}
}

// filter runs a chain's forward algorithm.
func (w *worker) filter(s *stage, filled [][]float64) {
	states := len(filled)
	now, next := make([]float64, states), make([]float64, states)
	for lo := 0; lo < w.rows; lo += expr.BlockRows {
		hi := min(w.rows, lo+expr.BlockRows)
		out := w.Block(s.probes, w.columns, lo, hi)
		densities, initial, steps := out[:states], out[states:2*states], out[2*states:]
		scale, totals := w.columns[s.links[0].Scale][lo:hi], w.columns[s.multipliers[0]][lo:hi]
		relativeTo(scale, densities)
		for t, first := range w.columns[w.plan.First][lo:hi] {
			if first != 0 {
				clear(now)
			}
			total := 0.0
			for j := range next {
				p := first * initial[j][t]
				if first == 0 {
					p = 0
					for i, from := range now {
						p += from * steps[i*states+j][t]
					}
				}
				filled[j][lo+t], next[j] = now[j], p*densities[j][t]
				total += next[j]
			}
			if total < leastTotal {
				scale[t], total = w.stepInLogs(s, lo+t, now, next)
			}
			totals[t], total = total, 1/total
			for j, p := range next {
				now[j] = p * total
			}
		}
		vec.Log(totals, totals)
		vec.Add(scale, scale, totals)
	}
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

func (w *worker) terms(dst []float64, lo, hi int) {
	w.load(lo, hi)
	w.fill()
	w.Run([][]float64{dst}, w.plan.term, w.columns, 0, w.rows)
	vec.Mul(dst, dst, w.columns[w.plan.weight])
}

func (w *worker) sum(sums Sums, lo, hi int, order calculus.Order) {
	w.load(lo, hi)
	weights := w.columns[w.plan.weight]
	if w.units.Factors != nil {
		vec.Mul(weights, weights, w.units.Factors[lo:hi])
	}
	w.fill()
	var low float64 // what the sum has rounded away
	for from := 0; from < w.rows; from += expr.BlockRows {
		to := min(w.rows, from+expr.BlockRows)
		sum, size := vec.DotAbs(w.Block(w.plan.term, w.columns, from, to)[0], weights[from:to])
		next := sums[0] + sum
		if math.IsNaN(next - next) {
			sums[0] = next
			return
		}
		part := next - sums[0]
		low += sums[0] - (next - part) + (sum - part)
		sums[0], sums[1] = next, sums[1]+size
	}
	sums[0] += low
	if order > calculus.Value {
		w.derive(sums, order)
	}
}

// Fill returns the units' columns with every link filled in at theta. For a chain it also
// returns each state's probability on each row, given the rows before and given all.
func (p *Plan) Fill(u *frame.Units, theta []float64) (columns, predicted, smoothed [][]float64) {
	p = p.carefully()
	w := p.newWorker(u)
	w.Set(theta, nil, 0)
	w.load(0, u.Len)
	w.fill()
	if p.chain >= 0 {
		predicted, smoothed = w.states(p.stages[p.chain], &w.stages[p.chain])
	}
	return w.columns[:p.columns], predicted, smoothed
}

// Filled lists the model's columns that its links fill.
func (p *Plan) Filled() (columns []int) {
	for _, s := range p.stages {
		for _, l := range s.links {
			if s.Kind == SumExp {
				columns = append(columns, l.Scale)
			}
			if l.Column < p.columns {
				columns = append(columns, l.Column)
			}
		}
	}
	return columns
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
