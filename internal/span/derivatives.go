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
	// The rows from lo up to hi are a block of the window, whose own run from from up to to.
	from, to, lo, hi int
	// tangents has, by column, a link's change along each direction on the window.
	tangents [][][]float64
	// predictors has the same for each variable that is one, once it has been asked for.
	predictors []predictorTangents
	views      [][][]float64 // of each variable's on the block

	// Scratch for the slopes of one link in the parameters.
	inParams     []int
	slopes       [][]float64
	zeros, along []float64
}

type predictorTangents struct {
	columns [][]float64 // or nil
	storage expr.Buffers
}

// derive adds the derivatives on a stretch whose links are filled.
func (w *worker) derive(sums Sums, order calculus.Order) {
	p := w.plan
	if w.tangents == nil {
		w.tangents, w.zeros = make([][][]float64, p.width), make([]float64, p.Params())
		w.predictors, w.views = make([]predictorTangents, p.Variables()), make([][][]float64, p.Variables())
	}
	for i, s := range slices.Backward(p.stages) {
		if s.Kind == forward || s.byRow != nil {
			w.couple(s, &w.stages[i])
		}
		w.pullMultipliers(s, &w.stages[i])
	}
	// A recursion looks only back, so its tangents need never leave the cache.
	window := w.rows
	if p.looksBack() {
		window = expr.BlockRows
	}
	w.sums.Begin(sums.Derivatives(w.K))
	for w.from = 0; w.from < w.rows; w.from = w.to {
		w.to = min(w.rows, w.from+window)
		for i := range w.predictors {
			w.predictors[i].columns = nil
		}
		for i := 0; i < len(p.stages) && order == calculus.Hessian; i++ {
			w.pushTangents(p.stages[i], &w.stages[i])
		}
		for w.begin(w.from); w.lo < w.to; w.begin(w.hi) {
			out := w.Block(p.final[order-calculus.Gradient], w.columns, w.lo, w.hi)
			w.addGradient(sums, out)
			if order == calculus.Hessian {
				w.sums.Add(p.hess, out[len(p.grad):])
			}
		}
	}
	w.sums.Finish()
}

// addGradient adds the values of the gradient's entries on the block.
func (w *worker) addGradient(sums Sums, values [][]float64) {
	grad, _ := sums.Derivatives(w.K)
	for n, d := range w.plan.grad {
		if w.IsParam(d.J) || !w.Project(grad, d.J, values[n:n+1], w.columns, w.lo) {
			w.sums.Add(w.plan.grad[n:n+1], values[n:n+1])
		}
	}
}

// begin moves to the block of rows from lo.
func (w *worker) begin(lo int) { w.lo, w.hi = lo, min(w.rows, lo+expr.BlockRows) }

// tangentsOf returns the tangents of a predictor or a link on the block.
func (w *worker) tangentsOf(variable int) [][]float64 {
	t := &w.predictors[variable]
	if column := w.InputOf(variable); column >= 0 {
		t.columns = w.tangents[column]
	} else if t.columns == nil {
		t.columns = t.storage.Get(w.K, w.to-w.from)
		w.Tangents(t.columns, variable, w.columns, w.from, w.to)
	}
	views := w.views[variable][:0]
	for _, column := range t.columns {
		views = append(views, column[w.lo-w.from:w.hi-w.from])
	}
	w.views[variable] = views
	return views
}

// pushTangents computes the tangents of a stage's links on the window: those of f, carried across rows.
func (w *worker) pushTangents(s *stage, work *stageWork) {
	k := w.K
	all := work.tangents.Get(len(s.links)*k, w.to-w.from)
	for i, l := range s.links {
		w.tangents[l.Column] = all[i*k:][:k]
	}
	for w.begin(w.from); w.lo < w.to; w.begin(w.hi) {
		if s.Kind == same && expr.AllZero(w.columns[w.plan.ends][w.lo:w.hi]) {
			for _, t := range all {
				clear(t[w.lo-w.from : w.hi-w.from])
			}
			continue
		}
		slopes := w.Block(s.jacobian, w.columns, w.lo, w.hi)
		for i := range s.links {
			w.chainRule(all[i*k:][:k], s, i, slopes)
		}
	}
	switch s.Kind {
	case Sum, SumExp:
		work.sumEach(all)
	case Previous, forward:
		if w.from == 0 {
			work.carry = append(work.carry[:0], make([]float64, len(all))...)
		}
		if k > 0 {
			work.forward(all, w.from, work.carry)
		}
	}
}

// chainRule stores the tangents of one link's f on the block, given the values of its stage's slopes.
func (w *worker) chainRule(tangents [][]float64, s *stage, link int, slopes [][]float64) {
	lo, hi := w.lo-w.from, w.hi-w.from
	w.inParams = w.inParams[:0]
	for n, d := range s.slopes {
		if d.I == link && w.IsParam(d.J) {
			w.inParams = append(w.inParams, n)
		}
	}
	for j, t := range tangents {
		w.slopes, w.along = w.slopes[:0], w.along[:0]
		for _, n := range w.inParams {
			// A parameter that is held still may have an infinite slope.
			if b := w.Direction(s.slopes[n].J)[j]; b != 0 {
				w.slopes, w.along = append(w.slopes, slopes[n]), append(w.along, b)
			}
		}
		if len(w.slopes) == 0 {
			clear(t[lo:hi])
		} else {
			vec.Combine(t[lo:hi], 0, w.slopes, w.zeros, w.along)
		}
	}
	for n, d := range s.slopes {
		if d.I == link && !w.IsParam(d.J) && !expr.AllZero(slopes[n]) {
			for j, inner := range w.tangentsOf(d.J) {
				t := tangents[j][lo:hi]
				vec.MulAdd(t, slopes[n], inner, t)
			}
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
