package objective

import (
	"math"

	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/model"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A penalized kernel adds a multiple of the model's penalty to another.
type penalized struct {
	kernel
	penalty kernel
	times   float64
	jet     Jet
}

// penalize returns k with the model's penalty, if it has one, added so many times.
func (e env) penalize(k kernel, times float64) kernel {
	if e.penalty == nil || times == 0 {
		return k
	}
	once := *e.bound
	once.Rows, e.bound = &model.Rows{Len: 1, N: 1}, &once
	p := &penalized{kernel: k, times: times}
	switch form := e.penalty.(type) {
	case bind.Compiled:
		p.penalty = newFormulaKernel(e, form.Total, once.Rows)
	case *bind.WholeSample:
		p.penalty = newSampleKernel(e, form, "the penalty")
	}
	return p
}

func (p *penalized) exact() Order { return min(p.kernel.exact(), p.penalty.exact()) }

func (p *penalized) eval(dst *Jet, theta []float64, basis *mat.Dense, order Order, onBound bool) error {
	jet := &p.jet
	jet.Reset(len(dst.Grad), order)
	if err := p.penalty.eval(jet, theta, basis, order, onBound); err != nil {
		return err
	}
	if math.IsInf(jet.F, 0) || math.IsNaN(jet.F) && !onBound {
		dst.F = math.Inf(1)
		return nil
	}
	if err := p.kernel.eval(dst, theta, basis, order, onBound); err != nil {
		return err
	}
	jet.F, jet.Noise = p.times*jet.F, p.times*jet.Noise
	if order >= Gradient {
		floats.Scale(p.times, jet.Grad)
	}
	if order == Hessian && len(jet.Grad) > 0 {
		jet.Hess.ScaleSym(p.times, jet.Hess)
	}
	add(dst, jet, order)
	return nil
}
