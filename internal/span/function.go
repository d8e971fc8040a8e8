package span

import (
	"math"
	"slices"
	"sync"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/vec"
	"gonum.org/v1/gonum/mat"
)

// A Function is an [Engine] for a Go function that gives the terms of one unit's rows.
type Function struct {
	// terms gets its own copies of the first params parameters, and of width columns.
	terms         func(dst, theta []float64, columns [][]float64)
	params, width int
	// arguments computes those columns. If it is nil, they are the unit's first.
	arguments *expr.RowProgram
	rowwise   *expr.Rowwise
}

// NewFunction returns the engine for a function of a model's first few parameters, whose
// columns are expressions in the model's graph.
func NewFunction(terms func(dst, theta []float64, columns [][]float64), params int, m Model, columns []expr.Expr) Function {
	columns = slices.Clone(columns)
	roots := make([]*expr.Expr, len(columns))
	for i := range columns {
		roots[i] = &columns[i]
	}
	r := expr.NewRowwise(m.Graph, m.Params, m.Columns, true, roots...)
	return Function{terms: terms, params: params, width: len(columns), arguments: r.Compile(columns...), rowwise: r}
}

// Exact implements [Engine].
func (Function) Exact() calculus.Order { return calculus.Value }

// NeedsInterior implements [Engine].
func (Function) NeedsInterior() bool { return false }

// Workers implements [Engine].
func (f Function) Workers(u *frame.Units, n int) (workers []Worker) {
	for range n {
		workers = append(workers, f.worker(u))
	}
	return workers
}

func (f Function) worker(u *frame.Units) Worker {
	c := &caller{Function: f, units: u}
	if f.arguments != nil {
		c.runner = f.rowwise.Runner(expr.Data{Columns: u.Columns, Range: u.Range})
	}
	return c
}

// A caller calls a function on one unit after another.
type caller struct {
	Function
	units          *frame.Units
	runner         *expr.RowRunner
	theta, own, to []float64
	stretch        expr.Buffers
	unit           [][]float64
}

func (c *caller) Set(theta []float64, _ *mat.Dense, _ int) {
	c.theta = append(c.theta[:0], theta[:c.params]...)
	if c.runner != nil {
		c.runner.Set(theta, nil, 0)
	}
}

// load returns the function's columns on the rows from lo up to hi.
func (c *caller) load(lo, hi int) [][]float64 {
	columns := c.stretch.Get(c.width, hi-lo)
	if c.runner != nil {
		c.runner.Run(columns, c.arguments, c.units.Columns, lo, hi)
		return columns
	}
	for i, column := range columns {
		copy(column, c.units.Columns[i][lo:hi])
	}
	return columns
}

func (c *caller) Terms(dst []float64, lo, hi int) error {
	u, columns := c.units, c.load(lo, hi)
	clear(dst)
	unit, _ := slices.BinarySearch(u.Starts, lo)
	for from := 0; from < hi-lo; unit++ {
		to := u.Starts[unit+1] - lo
		if u.Coupled {
			to = hi - lo
		}
		c.unit = c.unit[:0]
		for _, column := range columns {
			c.unit = append(c.unit, column[from:to:to])
		}
		c.own = append(c.own[:0], c.theta...)
		c.terms(dst[from:to:to], c.own, c.unit)
		from = to
	}
	if u.Weights != nil {
		vec.Mul(dst, dst, u.Weights[lo:hi])
	}
	return nil
}

func (c *caller) Sum(sums Sums, lo, hi int, _ calculus.Order) error {
	c.to = slices.Grow(c.to[:0], hi-lo)[:hi-lo]
	if err := c.Terms(c.to, lo, hi); err != nil {
		return err
	}
	if c.units.Factors != nil {
		vec.Mul(c.to, c.to, c.units.Factors[lo:hi])
	}
	sum, size := vec.SumAbs(c.to)
	// A recursion carries each row's rounding into the next ones.
	sums[0], sums[1] = sums[0]+sum, sums[1]+size*math.Log(2+float64(hi-lo))
	return nil
}

// AsFunction returns the plan as a plain function with no derivatives, which may be called concurrently.
func (p *Plan) AsFunction() Function {
	workers := sync.Pool{New: func() any { return p.carefully().newWorker(&frame.Units{Rows: new(frame.Rows)}) }}
	return Function{params: p.Params(), width: p.columns, terms: func(dst, theta []float64, columns [][]float64) {
		w := workers.Get().(*worker)
		defer workers.Put(w)
		if !slices.Equal(theta, w.Theta()) {
			w.Set(theta, nil, 0)
		}
		w.units.Columns = columns
		w.terms(dst, 0, 0, len(dst))
	}}
}
