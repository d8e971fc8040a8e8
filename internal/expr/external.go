package expr

import (
	"math"
	"slices"
	"sync"

	"github.com/mle/mle/internal/calculus"
)

// An External is a user's function of numbers.
type External struct {
	Name string
	Func func(x []float64) float64
	// Grad and Hess may be nil, and are then taken by differences. Hess stores a square, by rows.
	Grad, Hess func(dst, x []float64)
	// Turn, if set, is held during every call.
	Turn *sync.Mutex
	// Explain returns what a panic of the function goes on as.
	Explain func(args []float64, cause any) error
}

// Routine returns the function with its two derivatives.
func (f External) Routine() *Routine {
	return &Routine{Name: f.Name, Exact: calculus.Hessian, New: func([]float64) func(*Call) {
		return (&externalCaller{External: f}).call
	}}
}

// An externalCaller calls an External for one goroutine. It keeps nothing from one call to
// the next but storage, so that a row's bits do not depend on the rows before.
type externalCaller struct {
	External
	x, slopes, steps []float64
}

func (e *externalCaller) call(c *Call) {
	clear(c.grad)
	clear(c.hess)
	c.Value = math.NaN()
	if slices.ContainsFunc(c.Args, math.IsNaN) {
		return
	}
	if e.Turn != nil {
		e.Turn.Lock()
		defer e.Turn.Unlock()
	}
	defer func() {
		if cause := recover(); cause != nil {
			panic(e.Explain(c.Args, cause))
		}
	}()
	c.Value = e.Func(e.load(c))
	switch {
	case c.order == calculus.Value || c.Value-c.Value != 0:
	case e.Grad == nil:
		e.fromValues(c)
	default:
		e.Grad(c.grad, e.load(c))
		if c.order == calculus.Hessian && e.Hess != nil {
			e.Hess(c.hess, e.load(c))
		} else if c.order == calculus.Hessian {
			e.fromGradients(c)
		}
	}
}

// load returns a copy of the arguments, which the function may overwrite.
func (e *externalCaller) load(c *Call) []float64 {
	e.x = append(e.x[:0], c.Args...)
	return e.x
}

// fromValues differences the function itself.
func (e *externalCaller) fromValues(c *Call) {
	k := len(c.Args)
	e.steps = calculus.Zeros(e.steps, k)
	for n, i := range c.wanted {
		d := calculus.Differentiate(func(t float64) float64 {
			e.load(c)[i] += t
			return e.valueNearby()
		}, c.Args[i], c.Value, c.order)
		c.grad[i], c.hess[i*k+i], e.steps[i] = d.Slope, d.Bend, d.Step
		if c.order == calculus.Hessian {
			for _, j := range c.wanted[:n] {
				c.hess[j*k+i] = e.mixed(c, j, i)
			}
		}
	}
}

// mixed returns a mixed derivative, from the bend along the diagonal of its arguments' steps.
func (e *externalCaller) mixed(c *Call, i, j int) float64 {
	k, a, b := len(c.Args), e.steps[i], e.steps[j]
	line := func(t float64) float64 {
		x := e.load(c)
		x[i], x[j] = x[i]+t*a, x[j]+t*b
		return e.valueNearby()
	}
	bend := calculus.Bend(line, c.Value, calculus.KeepsSign(c.Args[i], a) && calculus.KeepsSign(c.Args[j], b))
	return (bend - a*a*c.hess[i*k+i] - b*b*c.hess[j*k+j]) / (2 * a * b)
}

// fromGradients differences the user's gradient.
func (e *externalCaller) fromGradients(c *Call) {
	for n, i := range c.wanted {
		for _, j := range c.wanted[n:] {
			c.hess[i*len(c.Args)+j] = calculus.Differentiate(func(t float64) float64 {
				e.load(c)[j] += t
				return e.slopeNearby(i)
			}, c.Args[j], c.grad[i], calculus.Gradient).Slope
		}
	}
}

// valueNearby returns the value at e.x. That point is ours and not the model's, so a panic
// there only marks the end of the function's domain.
func (e *externalCaller) valueNearby() (value float64) {
	defer panicAsNaN(&value)
	return e.Func(e.x)
}

// slopeNearby is the same for a derivative.
func (e *externalCaller) slopeNearby(i int) (slope float64) {
	defer panicAsNaN(&slope)
	e.slopes = calculus.Zeros(e.slopes, len(e.x))
	e.Grad(e.slopes, e.x)
	return e.slopes[i]
}

func panicAsNaN(value *float64) {
	if recover() != nil {
		*value = math.NaN()
	}
}
