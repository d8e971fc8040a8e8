package problem

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/model"
	"github.com/mle/mle/objective"
	"gonum.org/v1/gonum/mat"
)

// A guarded gives a user's objective the rules that [objective.New] promises.
type guarded struct {
	ctx   context.Context
	nll   objective.Objective
	bound *model.Bound
	turn  sync.Locker
	*counts
}

// The counts of passes are shared by an objective and its selections.
type counts struct{ values, gradients atomic.Int64 }

func (c *counts) Calls() objective.Calls {
	return objective.Calls{Values: int(c.values.Load()), Gradients: int(c.gradients.Load())}
}

// call makes one pass, on a copy of theta and in the objective's turn.
func (g guarded) call(theta []float64, pass func(theta []float64) error) (err error) {
	g.turn.Lock()
	defer g.turn.Unlock()
	defer func() {
		if cause := recover(); cause != nil {
			err = &model.PanicError{Point: bind.Describe(g.bound.Names, theta), Cause: cause}
		}
	}()
	g.values.Add(1)
	return cmp.Or(pass(slices.Clone(theta)), g.ctx.Err())
}

func (g guarded) Concave() bool {
	shaped, ok := g.nll.(objective.Shaped)
	return ok && shaped.Concave()
}

func (g guarded) Exact() objective.Order { return g.nll.Exact() }

func (g guarded) Summarized() bool {
	s, ok := g.nll.(objective.Summarized)
	return ok && s.Summarized()
}

func (g guarded) Eval(dst *objective.Jet, theta []float64, basis *mat.Dense, order objective.Order) (err error) {
	if order > g.Exact() {
		calculus.Along(func(dst *objective.Jet, x []float64, basis *mat.Dense, order objective.Order) {
			err = cmp.Or(err, g.Eval(dst, x, basis, order))
		}, g.Exact(), dst, theta, basis, order)
		return err
	}
	k := len(theta)
	if basis != nil {
		_, k = basis.Dims()
	}
	dst.Reset(k, order)
	inside := g.bound.Space.Contains(theta)
	if inside {
		err = g.call(theta, func(x []float64) error { return g.nll.Eval(dst, x, basis, order) })
	}
	if !inside || err != nil || !numeric.Finite(dst.F) {
		dst.F = math.Inf(1)
		return err
	}
	if order >= objective.Gradient {
		g.gradients.Add(1)
	}
	if dst.Noise == 0 { // that of an uncompensated sum
		units := 0
		if sum, ok := g.nll.(objective.ByUnit); ok {
			units = sum.Units()
		}
		dst.Noise = 0x1p-53 * math.Abs(dst.F) * math.Sqrt(1+float64(units))
	}
	return nil
}

type guardedUnits struct {
	guarded
	units objective.ByUnit
}

func (g guardedUnits) Units() int              { return g.units.Units() }
func (g guardedUnits) Weight(unit int) float64 { return g.units.Weight(unit) }

func (g guardedUnits) Terms(dst, theta []float64) error {
	if !g.bound.Space.Contains(theta) {
		copy(dst, slices.Repeat([]float64{math.Inf(1)}, len(dst)))
		return nil
	}
	return g.call(theta, func(x []float64) error { return g.units.Terms(dst, x) })
}

// Select gives the selection a turn of its own, since it may run beside the original.
func (g guardedUnits) Select(units []int, factors []float64, once float64) objective.ByUnit {
	g.turn.Lock()
	defer g.turn.Unlock()
	selection := g.units.Select(units, factors, once)
	return guardedUnits{guarded{g.ctx, selection, g.bound, new(sync.Mutex), g.counts}, selection}
}
