package objective

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/panics"
	"github.com/mle/mle/model"
	"gonum.org/v1/gonum/mat"
)

// formulaGrain rows of a typical formula take as long as waking a thread.
const formulaGrain = 4 * chunkStep

// A formulaKernel sums a compiled formula over rows, one part after another.
type formulaKernel struct {
	env
	form  *expr.Total
	parts []*formulaPart
	jet   Jet // of one part
}

// A formulaPart sums one term over the rows that it applies to.
type formulaPart struct {
	expr.Part
	own  *expr.Evaluator
	pass *pass
	// running is the evaluator whose pass is in progress.
	running *expr.Evaluator
}

func newFormulaKernel(e env, form *expr.Total, rows *model.Rows) *formulaKernel {
	k := &formulaKernel{env: e, form: form}
	for _, part := range form.Split(expr.Data{Rows: rows.Len, Columns: rows.Columns, Weights: rows.Weights, Range: rows.Range}) {
		p := &formulaPart{Part: part, pass: newPass(e.ctx, part.Rows, chunkStep, formulaGrain, e.threads)}
		p.own = part.Bind(part.Data, p)
		k.parts = append(k.parts, p)
	}
	return k
}

func (k *formulaKernel) on(rows *model.Rows) rowKernel {
	return newFormulaKernel(k.env, k.form, rows)
}

func (k *formulaKernel) collapsed() bool {
	return !slices.ContainsFunc(k.parts, func(p *formulaPart) bool { return !p.own.Collapsed() })
}

func (k *formulaKernel) exact() Order {
	order := Hessian
	for _, p := range k.parts {
		order = min(order, p.own.Exact())
	}
	return order
}

func (k *formulaKernel) eval(dst *Jet, theta []float64, basis *mat.Dense, order Order, onBound bool) (err error) {
	defer panics.Catch[*model.PanicError](&err)
	for i, p := range k.parts {
		// A formula that has collapsed to a few sums makes no pass to notice this.
		if err := p.pass.cancelled(); err != nil {
			return err
		}
		jet := dst
		if i > 0 {
			jet = &k.jet
			jet.Reset(len(dst.Grad), order)
		}
		if err := p.own.Eval(jet, theta, basis, order, onBound); err != nil {
			return err
		}
		if i > 0 {
			dst.Add(jet, order)
		}
		// On a bound, infinities of both signs may yet make a NaN that has a limit.
		if !numeric.Finite(dst.F) && !onBound {
			dst.F = math.Inf(1)
			break
		}
	}
	return nil
}

func (k *formulaKernel) terms(dst, theta []float64) (err error) {
	defer panics.Catch[*model.PanicError](&err)
	if len(k.parts) == 1 && k.parts[0].Rows == len(dst) {
		return k.parts[0].own.Terms(dst, theta)
	}
	clear(dst)
	own := make([]float64, len(dst))
	for _, p := range k.parts {
		if err := p.own.Terms(own[:p.Rows], theta); err != nil {
			return err
		}
		p.AddTo(dst, own[:p.Rows])
	}
	return nil
}

func (k *formulaKernel) scores(dst [][]float64, rows *model.Rows, theta []float64, basis *mat.Dense) (_ bool, err error) {
	defer panics.Catch[*model.PanicError](&err)
	for _, p := range k.form.Split(expr.Data{Rows: rows.Len, Columns: rows.Columns, Range: rows.Range}) {
		own := dst
		if p.Rows < rows.Len {
			own = make([][]float64, len(dst))
			for j := range own {
				own[j] = make([]float64, p.Rows)
			}
		}
		if ok, err := p.Scores(own, p.Data, theta, basis); !ok || err != nil {
			return false, err
		}
		for j := 0; j < len(dst) && p.Rows < rows.Len; j++ {
			p.AddTo(dst[j], own[j])
		}
	}
	return true, nil
}

// Workers implements expr.Runner.
func (p *formulaPart) Workers() int { return p.pass.workers() }

// Run implements expr.Runner.
func (p *formulaPart) Run(dst []float64, e *expr.Evaluator, pastNaN bool) error {
	p.running = e
	return p.pass.run(dst, p, pastNaN)
}

// sum implements job.
func (p *formulaPart) sum(worker, lo, hi int, dst []float64) (err error) {
	defer panics.Catch[*model.PanicError](&err)
	p.running.Sum(worker, lo, hi, dst)
	return nil
}
