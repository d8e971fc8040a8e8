package objective

import (
	"math"

	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/model"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A penalized kernel adds to another a multiple of a term that is for no row.
type penalized struct {
	kernel
	penalty kernel
	times   float64
	jet     Jet
}

// penalize returns k with the model's terms counted once and its penalty, added so many times.
func (e env) penalize(k kernel, times float64) kernel {
	if times == 0 {
		return k
	}
	for _, term := range bind.TermsOf(e.bound).Once {
		k = &penalized{kernel: k, penalty: e.onRow(term.Form, term.Row, "the term counted once"), times: times}
	}
	if e.penalty != nil {
		k = &penalized{kernel: k, penalty: e.onRow(e.penalty, &model.Rows{Len: 1, N: 1}, "the penalty"), times: times}
	}
	return k
}

// onRow returns the kernel of a form on one row of its own. Place is that of a panic.
func (e env) onRow(form bind.Form, row *model.Rows, place string) kernel {
	once := *e.bound
	once.Rows, e.bound = row, &once
	if compiled, ok := form.(bind.Compiled); ok {
		return newFormulaKernel(e, compiled.Total, row)
	}
	return newSampleKernel(e, form.(*bind.WholeSample), place)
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
	dst.Add(jet, order)
	return nil
}
