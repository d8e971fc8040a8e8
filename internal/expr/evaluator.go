package expr

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/numeric"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A Runner shares rows out among workers.
type Runner interface {
	// Workers returns their number.
	Workers() int
	// Run stores in dst the total of [Evaluator.Sum] over all rows. It may stop
	// and set dst[0] to +Inf once that is infinite or, unless pastNaN, NaN.
	Run(dst []float64, e *Evaluator, pastNaN bool) error
}

// An Evaluator is the negative of a likelihood on one set of rows. It is not
// safe for concurrent use, and soon stops allocating.
type Evaluator struct {
	machine
	source  *Likelihood
	data    Data
	plan    *plan
	runner  Runner
	workers []worker
	callers callers // of the tapes

	ready   bool
	stats   []float64
	ranges  map[int][2]float64 // of the columns that have extremes among the stats
	slotsOf [len(plan{}.programs)][]float64
	sums    []float64
	change  change
	// careful takes over where a derivative is not finite.
	careful *Evaluator
}

// Bind returns an evaluator for the given rows. It does not read them yet.
func (l *Likelihood) Bind(d Data, r Runner) *Evaluator { return l.bind(d, r, quick) }

func (l *Likelihood) bind(d Data, r Runner, m mode) *Evaluator {
	e := &Evaluator{source: l, data: d, plan: l.plan(d, m), runner: r, workers: make([]worker, r.Workers())}
	for i := range e.workers {
		e.workers[i].machine, e.workers[i].callers.hints = &e.machine, d.Hints
	}
	e.callers.hints, e.callers.columns, e.count = d.Hints, d.Columns, d.Rows
	return e
}

// Exact returns the highest order that Eval accepts.
func (e *Evaluator) Exact() calculus.Order { return e.plan.exact }

// Collapsed reports whether Eval needs only sums of the data, and visits no row.
func (e *Evaluator) Collapsed() bool { return !e.plan.passes }

// Sum adds to dst the sums of the pass in progress over the rows from lo up to
// hi. It is for the [Runner] to call, on one goroutine for each worker.
func (e *Evaluator) Sum(worker, lo, hi int, dst []float64) { e.workers[worker].run(lo, hi, dst) }

// pass runs the early stage of p and its pass over the rows, if it has one.
func (e *Evaluator) pass(p *program, slots []float64, pastNaN bool) error {
	copy(slots[e.plan.params:], e.stats)
	run(p.early, slots, &e.callers)
	e.program, e.slots = p, slots
	e.sums = calculus.Zeros(e.sums, p.width)
	if len(p.steps) == 0 {
		return nil
	}
	return e.runner.Run(e.sums, e, pastNaN)
}

// prepare does the work that depends on the data alone.
func (e *Evaluator) prepare() error {
	p, d := e.plan, e.data
	e.stats = make([]float64, len(p.stats))
	e.stats[0] = float64(d.Rows)
	if len(p.extremes) > 0 {
		e.ranges = map[int][2]float64{}
	}
	for _, x := range p.extremes {
		least, greatest := d.Range(x.column)
		e.stats[x.stat], e.ranges[x.column] = least, [2]float64{least, greatest}
		if x.greatest {
			e.stats[x.stat] = greatest
		}
	}
	e.stored = make([][]float64, len(p.stored))
	for i := range e.stored {
		e.stored[i] = make([]float64, d.Rows)
	}
	e.columns = slices.Concat(d.Columns, [][]float64{d.Weights}, e.stored)
	for i := range e.workers {
		e.workers[i].ranges = slices.Repeat([][2]float64{{math.Inf(1), math.Inf(-1)}}, p.variables)
	}
	for _, s := range p.setup {
		if err := e.pass(s.program, slices.Clone(s.initial), true); err != nil {
			return err
		}
		for i, stat := range s.stats {
			e.stats[stat] = e.sums[s.outputs[i]]
		}
	}
	e.variables, e.centres = make([]float64, p.variables), make([]float64, p.variables)
	for i, pr := range p.predictors {
		for j, t := range pr.slopes {
			v := p.first[i] + 1 + j
			e.centres[v] = centre(e.rangeOf(v, t))
		}
	}
	e.change = newChange(p, e.centres)
	e.ready = true
	return nil
}

// rangeOf returns the range of the data of t, which is variable v.
func (e *Evaluator) rangeOf(v int, t term) (lo, hi float64) {
	if t.column >= 0 {
		return e.data.Range(t.column)
	}
	lo, hi = math.Inf(1), math.Inf(-1)
	for i := range e.workers {
		r := e.workers[i].ranges[v]
		lo, hi = min(lo, r[0]), max(hi, r[1])
	}
	return lo, hi
}

// centre returns what to subtract from a predictor's column. One that comes
// near 0 is left alone: it is well conditioned already, and centring it would
// add rounding error to the rows where it is small.
func centre(lo, hi float64) float64 {
	if mid := lo/2 + hi/2; hi-lo < math.Abs(mid) {
		return mid
	}
	return 0
}

// start returns the program for an order and its slots, set up for theta.
func (e *Evaluator) start(theta []float64, order calculus.Order) (*program, []float64, error) {
	if !e.ready {
		if err := e.prepare(); err != nil {
			return nil, nil, err
		}
	}
	p, slots := e.plan.program(order), &e.slotsOf[order-perRow]
	if *slots == nil {
		*slots = slices.Clone(p.initial)
	}
	copy(*slots, theta)
	if len(e.plan.predictors) > 0 {
		e.change.point(e.variables, theta)
	}
	return p, *slots, nil
}

// Terms stores each row's unweighted term in dst.
func (e *Evaluator) Terms(dst, theta []float64) error {
	p, slots, err := e.start(theta, perRow)
	if err != nil {
		return err
	}
	e.stored = [][]float64{dst}
	err = e.pass(p, slots, true)
	e.stored = nil
	floats.Scale(-1, dst)
	return err
}

// Eval stores in dst, which is already reset, the value at theta and the
// derivatives along the basis. Nil stands for the identity.
//
// A derivative that is not finite is taken again with 0·∞ as 0. That is right
// where the 0 comes from an underflow or from a branch not taken, but not on a
// closed bound, as in exp(log(p)) at p = 0. So with onBound it is left as NaN,
// for the caller to approach from inside, as a value of NaN is.
func (e *Evaluator) Eval(dst *calculus.Jet, theta []float64, basis *mat.Dense, order calculus.Order, onBound bool) error {
	p, slots, err := e.start(theta, order)
	if err == nil {
		err = e.pass(p, slots, onBound)
	}
	if err != nil {
		return err
	}
	if !numeric.Finite(e.sums[0]) {
		dst.F, dst.Excluded = e.sums[0], e.excludes(theta)
		return nil
	}
	for i, a := range p.arrivals {
		slots[a.slot] = e.sums[p.sumOf[i]]
	}
	run(p.late, slots, &e.callers)
	f, noise := -slots[p.outputs[0]], calculus.Roundoff*slots[p.outputs[1]]
	if order > calculus.Value && numeric.Finite(f) {
		e.change.collect(p, slots, e.sums, order)
		if !e.change.apply(dst, basis, order) && !onBound && !e.plan.careful {
			if e.careful == nil {
				e.careful = e.source.bind(e.data, e.runner, cautious)
			}
			if order <= e.careful.Exact() {
				err = e.careful.Eval(dst, theta, basis, order, false)
			}
		}
	}
	dst.F, dst.Noise, dst.Excluded = f, noise, !numeric.Finite(f) && e.excludes(theta)
	return err
}
