package span

import (
	"slices"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/vec"
)

// derivatives is a worker's storage for them.
type derivatives struct {
	sums expr.Contraction
	// tangents has, by column, a link's change along each direction on the whole stretch.
	tangents map[int][][]float64
	// block has each variable's on the rows from lo up to hi, once they have been asked for.
	block  []blockTangents
	lo, hi int
	across [][]float64
}

type blockTangents struct {
	known   bool
	views   [][]float64
	storage expr.Buffers
}

// derive adds the derivatives on a stretch whose links are filled.
func (w *worker) derive(sums Sums, order calculus.Order) {
	p := w.plan
	if w.tangents == nil {
		w.tangents, w.block = map[int][][]float64{}, make([]blockTangents, p.Variables())
	}
	for i, s := range p.stages {
		if s.Kind == forward || s.byRow != nil {
			w.couple(s, &w.stages[i])
		}
		w.pushTangents(s, &w.stages[i])
	}
	final := p.final[0]
	if order == calculus.Hessian {
		final = p.final[1]
		for i, s := range slices.Backward(p.stages) {
			w.pullMultipliers(s, &w.stages[i])
		}
	}
	w.sums.Begin(sums.Derivatives(w.K))
	for w.begin(0); w.lo < w.rows; w.begin(w.hi) {
		out := w.Block(final, w.columns, w.lo, w.hi)
		w.sums.Add(p.grad, out)
		if order == calculus.Hessian {
			w.sums.Add(p.hess, out[len(p.grad):])
		}
	}
	w.sums.Finish()
}

// begin moves to the block of rows from lo.
func (w *worker) begin(lo int) {
	w.lo, w.hi = lo, min(w.rows, lo+expr.BlockRows)
	for i := range w.block {
		w.block[i].known = false
	}
}

// tangentsOf returns the tangents of a predictor or a link on the block.
func (w *worker) tangentsOf(variable int) [][]float64 {
	t := &w.block[variable]
	if t.known {
		return t.views
	}
	t.known, t.views = true, t.views[:0]
	if column := w.InputOf(variable); column >= 0 {
		for _, whole := range w.tangents[column] {
			t.views = append(t.views, whole[w.lo:w.hi])
		}
		return t.views
	}
	t.views = append(t.views, t.storage.Get(w.K, w.hi-w.lo)...)
	w.Tangents(t.views, variable, w.columns, w.lo, w.hi)
	return t.views
}

// pushTangents computes the tangents of a stage's links: those of f, carried across rows.
func (w *worker) pushTangents(s *stage, work *stageWork) {
	k := w.K
	all := work.tangents.Get(len(s.links)*k, w.rows)
	for w.begin(0); w.lo < w.rows; w.begin(w.hi) {
		for _, t := range all {
			clear(t[w.lo:w.hi])
		}
		if s.Kind == same && expr.AllZero(w.columns[w.plan.Last][w.lo:w.hi]) {
			continue
		}
		for n, slope := range w.Block(s.jacobian, w.columns, w.lo, w.hi) {
			d := s.slopes[n]
			if expr.AllZero(slope) {
				continue
			}
			for j, t := range all[d.I*k:][:k] {
				t = t[w.lo:w.hi]
				if !w.IsParam(d.J) {
					vec.MulAdd(t, slope, w.tangentsOf(d.J)[j], t)
				} else if b := w.Direction(d.J)[j]; b != 0 {
					vec.ScaleAdd(t, slope, b, t)
				}
			}
		}
	}
	for i, l := range s.links {
		w.tangents[l.Column] = all[i*k:][:k]
	}
	for j := 0; j < k && s.Kind != same; j++ {
		w.across = w.across[:0]
		for i := range s.links {
			w.across = append(w.across, all[i*k+j])
		}
		if s.Kind == Sum || s.Kind == SumExp {
			work.sum(w.across[0])
		} else {
			work.forward(w.across)
		}
	}
}

// pullMultipliers computes a stage's λ, given those of the later stages.
func (w *worker) pullMultipliers(s *stage, work *stageWork) {
	multipliers := w.pick(work, len(s.links), func(i int) int { return s.multipliers[i] })
	w.Run(multipliers, s.pulls, w.columns, 0, w.rows)
	if s.Kind == Sum || s.Kind == SumExp {
		work.sum(multipliers[0])
	} else if s.Kind != same {
		work.backward(multipliers)
	}
}
