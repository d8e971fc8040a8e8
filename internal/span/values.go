package span

import (
	"math"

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
	lead    int // so many of them only lead up to a piece of a series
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
	carry              []float64 // a recursion's tangents, from one window to the next
}

func (p *Plan) newWorker(u *frame.Units) *worker {
	runner := p.Runner(expr.Data{Columns: u.Columns, Range: u.Range, Hints: p.hints})
	w := &worker{RowRunner: runner, plan: p, units: u, columns: make([][]float64, p.width), stages: make([]stageWork, len(p.stages))}
	w.sums = expr.Contraction{RowRunner: runner, TangentsOf: w.tangentsOf}
	return w
}

// load points the columns at the rows from lo up to hi, and at so many before them, on
// which a series is taken to begin.
func (w *worker) load(lead, lo, hi int) {
	p := w.plan
	lo -= lead
	w.lead, w.rows = lead, hi-lo
	for c := range p.columns {
		w.columns[c] = w.units.Columns[c][lo:hi]
	}
	links := 1 // for First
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
	if lead > 0 {
		copy(own[0], w.columns[p.First])
		own[0][0], w.columns[p.First] = 1, own[0]
	}
	if p.chain >= 0 {
		copy(w.columns[p.ends], w.columns[p.Last])
		w.columns[p.ends][w.rows-1] = 1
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
		if hi := min(w.rows, lo+expr.BlockRows); !expr.AllZero(w.columns[w.plan.ends][lo:hi]) {
			f(lo, hi)
		}
	}
}

// couple computes the matrices of a stage's recursion.
func (w *worker) couple(s *stage, work *stageWork) {
	work.size, work.cells, work.a = len(s.links), s.coupling, work.coupling.Get(len(s.coupling), w.rows)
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
	work.fromRest(filled)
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

func (w *worker) terms(dst []float64, lead, lo, hi int) {
	w.load(lead, lo, hi)
	w.fill()
	w.Run([][]float64{dst}, w.plan.term, w.columns, lead, w.rows)
	vec.Mul(dst, dst, w.columns[w.plan.weight][lead:])
}

func (w *worker) sum(sums Sums, lead, lo, hi int, order calculus.Order) {
	w.load(lead, lo, hi)
	weights := w.columns[w.plan.weight]
	if w.units.Factors != nil {
		vec.Mul(weights, weights, w.units.Factors[lo-lead:hi])
	}
	w.discountLead()
	w.fill()
	var low float64 // what the sum has rounded away
	for from := lead; from < w.rows; from += expr.BlockRows {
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
	w.load(0, 0, u.Len)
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
