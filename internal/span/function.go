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
	// Terms gets its own copies of theta and of the unit's first Columns columns.
	Terms   func(dst, theta []float64, columns [][]float64)
	Columns int
}

// Exact implements [Engine].
func (Function) Exact() calculus.Order { return calculus.Value }

// Worker implements [Engine].
func (f Function) Worker(u *frame.Units) Worker { return &caller{Function: f, units: u} }

// A caller calls a function on one unit after another.
type caller struct {
	Function
	units          *frame.Units
	theta, own, to []float64
	columns        expr.Buffers
}

func (c *caller) Set(theta []float64, _ *mat.Dense, _ int) { c.theta = append(c.theta[:0], theta...) }

func (c *caller) Terms(dst []float64, lo, hi int) error {
	u := c.units
	clear(dst)
	unit, _ := slices.BinarySearch(u.Starts, lo)
	for from := lo; from < hi; unit++ {
		to := u.Starts[unit+1]
		if u.Coupled {
			to = hi
		}
		columns := c.columns.Get(c.Columns, to-from)
		for i, column := range columns {
			copy(column, u.Columns[i][from:to])
			columns[i] = slices.Clip(column)
		}
		c.own = append(c.own[:0], c.theta...)
		c.Function.Terms(slices.Clip(dst[from-lo:to-lo]), c.own, columns)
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
	return Function{Columns: p.columns, Terms: func(dst, theta []float64, columns [][]float64) {
		w := workers.Get().(*worker)
		defer workers.Put(w)
		if !slices.Equal(theta, w.Theta()) {
			w.Set(theta, nil, 0)
		}
		w.units.Columns = columns
		w.terms(dst, 0, len(dst))
	}}
}
