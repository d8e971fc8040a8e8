package objective

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/vec"
	"github.com/mle/mle/model"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	// funcSpan rows' terms are summed at a time.
	funcSpan = 256
	// funcGrain rows of a cheap function take as long as waking a thread.
	funcGrain = 4096
	// pollRows is how often cancellation is noticed: a function that takes
	// 10 ms a row stops within a third of a second.
	pollRows = 32
	// cacheLine values of padding keep callers off each other's cache lines.
	cacheLine = 8
)

// A funcKernel sums a Go function over rows.
type funcKernel struct {
	env
	model   *bind.Function
	rows    *model.Rows
	pass    *pass
	callers []*caller
	sums    []float64 // the log-likelihood, its terms' magnitudes, its gradient

	// The evaluation in progress.
	theta    []float64
	termsDst []float64
	overflow atomic.Bool // some rows sum to +Inf
}

func newFuncKernel(e env, m *bind.Function, rows *model.Rows) *funcKernel {
	threads, n := e.threads, len(e.bound.Names)
	if len(e.turns) > 0 {
		threads = 1
	}
	k := &funcKernel{env: e, model: m, rows: rows, sums: make([]float64, 2+n)}
	k.pass = newPass(e.ctx, rows.Len, funcSpan, funcGrain, threads)
	own := func(n int) []float64 { return make([]float64, n+cacheLine)[:n:n] }
	for range k.pass.workers() {
		k.callers = append(k.callers, &caller{
			funcKernel: k, ownTheta: own(n), scoreTheta: own(n), slopes: own(n), row: own(len(rows.Columns)),
		})
	}
	return k
}

func (k *funcKernel) on(rows *model.Rows) rowKernel {
	return newFuncKernel(k.env, k.model, rows)
}

func (k *funcKernel) exact() Order {
	if k.model.Score != nil {
		return Gradient
	}
	return Value
}

func (k *funcKernel) eval(dst *Jet, theta []float64, basis *mat.Dense, order Order, onBound bool) error {
	sums := k.sums
	if order == Value {
		sums = sums[:2]
	}
	if err := k.run(sums, theta, nil, onBound); err != nil {
		return err
	}
	dst.F, dst.Noise, dst.Overflow = -sums[0], calculus.Roundoff*sums[1], k.overflow.Load()
	if order >= Gradient {
		project(dst.Grad, sums[2:], basis)
		floats.Scale(-1, dst.Grad)
	}
	return nil
}

func (k *funcKernel) terms(dst, theta []float64) error { return k.run(k.sums[:1], theta, dst, false) }

func (k *funcKernel) run(sums, theta, terms []float64, pastNaN bool) error {
	k.turns.Lock()
	defer k.turns.Unlock()
	k.theta, k.termsDst = theta, terms
	k.overflow.Store(false)
	for _, c := range k.callers {
		c.staged, c.logProb, c.score = false, nil, nil
	}
	return k.pass.run(sums, k, pastNaN)
}

// sum implements job.
func (k *funcKernel) sum(worker, lo, hi int, dst []float64) (err error) {
	c := k.callers[worker]
	defer c.catch(&err)
	if !c.staged {
		c.stage()
	}
	terms := c.logs[:hi-lo]
	for i := 0; i < len(terms); i += pollRows {
		if err := k.pass.cancelled(); err != nil {
			return err
		}
		c.fill(terms[i:min(i+pollRows, len(terms))], lo+i)
	}
	if k.termsDst != nil {
		floats.ScaleTo(k.termsDst[lo:hi], -1, terms)
		return nil
	}
	if k.rows.Weights == nil {
		dst[0], dst[1] = vec.SumAbs(terms)
	} else {
		dst[0], dst[1] = vec.DotAbs(terms, k.rows.Weights[lo:hi])
	}
	if math.IsInf(dst[0], 1) {
		k.overflow.Store(true)
	}
	if math.IsNaN(dst[0]) && slices.ContainsFunc(terms, func(v float64) bool { return math.IsInf(v, 0) }) {
		dst[0] = math.Inf(-1) // no limit can mend this span
	}
	if len(dst) > 2 && numeric.Finite(dst[0]) {
		return c.addScores(dst[2:], lo, hi)
	}
	return nil
}

func (k *funcKernel) scores(dst [][]float64, rows *model.Rows, theta []float64, basis *mat.Dense) (ok bool, err error) {
	if k.model.Score == nil {
		return false, nil
	}
	k.turns.Lock()
	defer k.turns.Unlock()
	c := newFuncKernel(k.env, k.model, rows).callers[0]
	c.theta, c.at = theta, -1
	defer c.catch(&err)
	score, along := k.model.Score(slices.Clone(theta)), make([]float64, len(dst))
	for row := range rows.Len {
		if err := c.pass.cancelled(); err != nil {
			return false, err
		}
		c.load(row)
		clear(c.slopes)
		score(c.slopes, c.row)
		project(along, c.slopes, basis)
		for j, s := range along {
			dst[j][row] += s
		}
	}
	return true, nil
}

// A caller calls the user's functions for one worker, on its own copies of
// theta and of the row.
type caller struct {
	*funcKernel
	ownTheta, scoreTheta []float64
	row, slopes          []float64
	logs                 [funcSpan]float64
	at                   int // the row in progress, or -1

	staged  bool
	logProb func(row []float64) float64
	score   func(dst, row []float64)
	// overwrites is set once the log-density has been seen to write to theta.
	overwrites bool
}

// catch, when deferred, stores a panic of the user's functions in err.
func (c *caller) catch(err *error) {
	if cause := recover(); cause != nil {
		place := ""
		if c.at >= 0 {
			place = c.rows.Where(c.at)
		}
		*err = &model.PanicError{Place: place, Point: bind.Describe(c.bound.Names, c.theta), Cause: cause}
	}
}

// stage runs the part of the log-density that depends on theta alone.
func (c *caller) stage() {
	c.staged, c.at = true, -1
	copy(c.ownTheta, c.theta)
	if c.model.LogProb != nil {
		c.logProb = c.model.LogProb(c.ownTheta)
	}
}

func (c *caller) load(row int) {
	c.at = row
	for j, column := range c.rows.Columns {
		c.row[j] = column[row]
	}
}

// fill stores the log-densities of the rows from lo on. These loops are where
// a fit spends its time, so one column has loops of its own.
func (c *caller) fill(dst []float64, lo int) {
	row, theta := c.row, c.ownTheta
	staged, short := c.logProb, c.model.LogDensity
	switch {
	case short == nil && len(row) == 1:
		for i, x := range c.rows.Columns[0][lo:][:len(dst)] {
			c.at, row[0] = lo+i, x
			dst[i] = staged(row)
		}
	case short == nil:
		for i := range dst {
			c.load(lo + i)
			dst[i] = staged(row)
		}
	case c.overwrites || lo == 0:
		// The first rows are always watched one by one, since writes that undo
		// each other would slip past the check below.
		for i := range dst {
			c.load(lo + i)
			dst[i] = short(theta, row)
			c.restore()
		}
	case len(row) == 1:
		for i, x := range c.rows.Columns[0][lo:][:len(dst)] {
			c.at, row[0] = lo+i, x
			dst[i] = short(theta, row)
		}
	default:
		for i := range dst {
			c.load(lo + i)
			dst[i] = short(theta, row)
		}
	}
	if short != nil && c.restore() {
		c.fill(dst, lo)
	}
}

// restore undoes any write to theta, and reports whether there was one.
func (c *caller) restore() bool {
	if slices.Equal(c.ownTheta, c.theta) {
		return false
	}
	copy(c.ownTheta, c.theta)
	c.overwrites = true
	return true
}

// addScores adds the weighted scores of the rows from lo up to hi to dst.
func (c *caller) addScores(dst []float64, lo, hi int) error {
	if c.score == nil {
		c.at = -1
		copy(c.scoreTheta, c.theta)
		c.score = c.model.Score(c.scoreTheta)
	}
	slopes := c.slopes[:len(dst)]
	clear(slopes)
	for row := lo; row < hi; row++ {
		if row%pollRows == 0 {
			if err := c.pass.cancelled(); err != nil {
				return err
			}
		}
		c.load(row)
		c.score(slopes, c.row)
		weight := c.rows.Weight(row)
		for j, s := range slopes {
			dst[j] += weight * s
			slopes[j] = 0
		}
	}
	return nil
}
