package span

import (
	"errors"
	"math"
	"slices"

	"github.com/mle/mle/internal/expr"
)

// Most recursions forget how they began, to the last bit, within a few hundred rows. So a long
// series can be cut into pieces, which fit in the cache and run on any thread. Each is begun
// afresh some rows early, on a lead whose terms do not count. Nothing is taken on trust: the
// lead must be seen to forget, and to end on the values that the piece before it ended on.

// ErrRemembers says that at these parameters a series must be evaluated whole.
var ErrRemembers = errors.New("the series does not forget its start")

// leads are the lengths that are tried.
var leads = [...]int{128, 384, 1152, 3456}

const (
	// forgotten is so far below rounding that second derivatives, which fade more slowly by the
	// square of the lead, are forgotten too.
	forgotten = 1e-22
	// seamRounding is how far rounding alone parts two runs of a recursion, beside the greatest of its
	// last seamRows values.
	seamRounding, seamRows = 1e-13, 16
	// A smaller coefficient counts as leastCoupling, since its derivative need not be small.
	leastCoupling = 1e-3
)

// CanCut reports whether an engine's workers take rows that begin or end within a series. A pass
// that does so stands only if no worker gives [ErrRemembers], and [Seamless] then holds.
func CanCut(e Engine) bool {
	p, ok := e.(*Plan)
	return ok && p.Ordered && p.looksBack() && len(p.hess) > 0
}

// looksBack reports whether each row depends only on those before it.
func (p *Plan) looksBack() bool {
	return !slices.ContainsFunc(p.stages, func(s *stage) bool { return s.Kind == Sum || s.Kind == SumExp })
}

// leadTo returns how many rows must lead up to a row.
func (w *worker) leadTo(row int) (int, error) {
	if !w.plan.Ordered || !w.plan.looksBack() {
		return 0, nil
	}
	first := w.units.Columns[w.plan.First]
	if first[row] != 0 {
		return 0, nil
	}
	for _, lead := range leads {
		lead = min(lead, row)
		if !expr.AllZero(first[row-lead : row]) {
			return lead, nil
		}
		w.load(lead, row, row)
		w.fill()
		if w.forgets() {
			return lead, nil
		}
	}
	return 0, ErrRemembers
}

// forgets reports whether every recursion forgets its start over the rows that are filled.
func (w *worker) forgets() bool {
	for i, s := range w.plan.stages {
		if len(s.coupling) == 0 {
			continue
		}
		work := &w.stages[i]
		if s.Kind == forward || s.byRow != nil {
			w.couple(s, work)
		}
		if s.Kind == forward && !work.mixes() || s.Kind != forward && !work.fades() {
			return false
		}
	}
	return true
}

// product returns that of the matrices on the rows after lo and before hi. Entry i·size + j is
// the effect of link j on link i.
func (work *stageWork) product(lo, hi int) []float64 {
	n := work.size
	b := work.tangents.Get(n*n, hi-lo)
	for _, column := range b {
		clear(column)
	}
	for i := range n {
		b[i*n+i][0] = 1
	}
	state := work.atRest(n * n)
	work.forward(b, lo, state)
	return state
}

// fades reports whether a change on the first row is lost by the last. It spoils the matrices.
func (work *stageWork) fades() bool {
	for _, a := range work.a {
		for t, v := range a {
			if math.Abs(v) < leastCoupling {
				a[t] = leastCoupling
			}
		}
	}
	return !slices.ContainsFunc(work.product(0, len(work.first)), func(v float64) bool { return !(math.Abs(v) < forgotten) })
}

// mixes reports whether a chain comes to the same probabilities from every state. Rounding hides
// a difference as small as forgotten, so each half of the rows must achieve its square root.
func (work *stageWork) mixes() bool {
	n, rows := work.size, len(work.first)
	for _, lo := range []int{0, rows / 2} {
		m, totals := work.product(lo, lo+rows/2), make([]float64, n)
		for entry, v := range m {
			totals[entry%n] += v
		}
		for entry, v := range m {
			p, q := v/totals[entry%n], m[entry-entry%n]/totals[0]
			if !(math.Abs(p-q) <= math.Sqrt(forgotten)*q) {
				return false
			}
		}
	}
	return true
}

// discountLead takes the lead's terms out of the derivatives. A chain has those of all its rows
// on its last, so those of the lead are subtracted on the lead's last.
func (w *worker) discountLead() {
	if w.lead == 0 {
		return
	}
	weights := w.columns[w.plan.weight]
	clear(weights[:w.lead])
	if w.plan.chain >= 0 {
		weights[w.lead-1], w.columns[w.plan.ends][w.lead-1] = -weights[w.lead], 1
	}
}

// A seam is the links on the row before a cut, as one of the two pieces there has them.
type seam struct {
	cut           int
	values, sizes []float64
}

// seams appends those of the filled rows from lo up to hi.
func (w *worker) seams(seams []seam, lo, hi int) []seam {
	for _, cut := range [...]int{lo, hi} {
		if !w.plan.Ordered || !w.plan.looksBack() || cut == w.units.Len || w.units.Columns[w.plan.First][cut] != 0 {
			continue
		}
		s, end := seam{cut: cut}, cut-lo+w.lead
		for _, stage := range w.plan.stages {
			for i := 0; i < len(stage.links) && stage.Kind != same; i++ {
				recent := w.columns[stage.links[i].Column][max(0, end-seamRows):end]
				s.values, s.sizes = append(s.values, recent[len(recent)-1]), append(s.sizes, max(slices.Max(recent), -slices.Min(recent)))
			}
		}
		seams = append(seams, s)
	}
	return seams
}

// Seamless reports whether the pieces that some workers have evaluated since they were last set
// agree wherever they meet.
func Seamless(workers []Worker) bool {
	seen := map[int]seam{}
	for _, w := range workers {
		for _, s := range w.(*fallback).seams {
			for i, v := range seen[s.cut].values {
				if !(math.Abs(v-s.values[i]) <= seamRounding*min(s.sizes[i], seen[s.cut].sizes[i])) {
					return false
				}
			}
			seen[s.cut] = s
		}
	}
	return true
}
