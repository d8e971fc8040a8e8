package objective

import (
	"math"

	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/model"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A sampleKernel evaluates one function of the whole sample.
type sampleKernel struct {
	env
	model       *bind.WholeSample
	place       string // of a panic
	theta, grad []float64
	// The function gets copies of the columns, renewed for every call, in a
	// slice of slices that it may overwrite too.
	copies, columns [][]float64
}

func newSampleKernel(e env, m *bind.WholeSample, place string) *sampleKernel {
	n, rows := len(e.bound.Names), e.bound.Rows
	k := &sampleKernel{env: e, model: m, place: place, theta: make([]float64, n), grad: make([]float64, n)}
	for range rows.Columns {
		k.copies = append(k.copies, make([]float64, rows.Len))
	}
	k.columns = make([][]float64, len(k.copies))
	return k
}

func (k *sampleKernel) exact() Order {
	if k.model.Grad != nil {
		return Gradient
	}
	return Value
}

func (k *sampleKernel) eval(dst *Jet, theta []float64, basis *mat.Dense, order Order, _ bool) (err error) {
	k.turns.Lock()
	defer k.turns.Unlock()
	if err := k.ctx.Err(); err != nil {
		return err
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = &model.PanicError{Place: k.place, Point: bind.Describe(k.bound.Names, theta), Cause: cause}
		}
	}()
	k.renew(theta)
	dst.F = -k.model.LogLik(k.theta, k.columns)
	dst.Overflow = math.IsInf(dst.F, -1)
	// The function's own sum is unlikely to be compensated.
	dst.Noise = calculus.Roundoff * math.Abs(dst.F) * math.Sqrt(1+float64(k.bound.Rows.Len))
	if order >= Gradient && numeric.Finite(dst.F) {
		k.renew(theta)
		clear(k.grad)
		k.model.Grad(k.grad, k.theta, k.columns)
		project(dst.Grad, k.grad, basis)
		floats.Scale(-1, dst.Grad)
	}
	return nil
}

func (k *sampleKernel) renew(theta []float64) {
	copy(k.theta, theta)
	copy(k.columns, k.copies)
	for i, column := range k.bound.Rows.Columns {
		copy(k.columns[i], column)
	}
}
