package problem

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/confine"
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

// call makes one pass, on a copy of theta that is inside its blocks, and in the objective's turn.
func (g guarded) call(theta []float64, pass func(theta []float64) error) (err error) {
	g.turn.Lock()
	defer g.turn.Unlock()
	defer func() {
		if cause := recover(); cause != nil {
			err = &model.PanicError{Point: bind.Describe(g.bound.Names, theta), Cause: cause}
		}
	}()
	g.values.Add(1)
	return cmp.Or(pass(confine.Move(g.bound.Space, theta)), g.ctx.Err())
}

func (g guarded) Concave() bool {
	shaped, ok := g.nll.(objective.Shaped)
	return ok && shaped.Concave()
}

// Exact leaves the Hessian to differences where weights are divided by their sum.
func (g guarded) Exact() objective.Order {
	if g.hasSimplex() {
		return min(g.nll.Exact(), objective.Gradient)
	}
	return g.nll.Exact()
}

func (g guarded) hasSimplex() bool {
	return slices.ContainsFunc(g.bound.Space.Runs, func(r constraint.Run) bool { return r.Kind == constraint.SumsToOne })
}

// evalInside is Eval up to the exact order, at a point whose ordered values are in order.
func (g guarded) evalInside(dst *objective.Jet, theta []float64, basis *mat.Dense, order objective.Order) error {
	if order == objective.Value || !g.hasSimplex() {
		return g.call(theta, func(x []float64) error { return g.nll.Eval(dst, x, basis, order) })
	}
	var axes objective.Jet
	axes.Reset(len(theta), order)
	err := g.call(theta, func(x []float64) error { return g.nll.Eval(&axes, x, calculus.Identity(len(x)), order) })
	dst.F, dst.Noise, dst.Overflow, dst.Excluded = axes.F, axes.Noise, axes.Overflow, axes.Excluded
	if err != nil || !numeric.Finite(axes.F) {
		return err
	}
	confine.PullBack(g.bound.Space, axes.Grad, theta)
	if basis == nil {
		copy(dst.Grad, axes.Grad)
	} else {
		calculus.SumRows(dst.Grad, basis, axes.Grad)
	}
	return nil
}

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
	if terms := confine.Extend(g.bound.Space, theta); inside && terms != nil {
		err = confine.Jet(dst, k, order, terms, func(dst *objective.Jet, x []float64) error { return g.evalInside(dst, x, basis, order) })
	} else if inside {
		err = g.evalInside(dst, theta, basis, order)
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
	inside := func(dst, theta []float64) error {
		return g.call(theta, func(x []float64) error { return g.units.Terms(dst, x) })
	}
	if terms := confine.Extend(g.bound.Space, theta); terms != nil {
		return confine.Values(dst, terms, inside)
	}
	return inside(dst, theta)
}

// Select gives the selection a turn of its own, since it may run beside the original.
func (g guardedUnits) Select(units []int, factors []float64, once float64) objective.ByUnit {
	g.turn.Lock()
	defer g.turn.Unlock()
	selection := g.units.Select(units, factors, once)
	return guardedUnits{guarded{g.ctx, selection, g.bound, new(sync.Mutex), g.counts}, selection}
}
