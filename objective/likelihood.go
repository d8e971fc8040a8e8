// Package objective evaluates the negative log-likelihood of a model on its
// data, with its gradient and Hessian. It works alone: [New] gives a function
// that can be evaluated at any point, and [Problem] hands it to gonum.
//
// Rows are summed in fixed chunks, with compensation, so a result has the same
// bits on any number of threads.
//
// An [Objective] is one small interface, so package search also takes one of your own.
// With [ByUnit] it can be subsampled and resampled. [CheckScore] tests a gradient, and
// [ScoreVariation] gives the middle of a sandwich.
package objective

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"

	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/confine"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/vec"
	"github.com/mle/mle/model"
	"gonum.org/v1/gonum/mat"
)

// New returns the negative log-likelihood of a model bound to its data, plus any
// penalty. It is a [ByUnit] unless the model is a [model.Sample]. It uses up to the
// given number of threads, or all if that is 0, and fails once ctx is cancelled.
//
// Its Eval accepts any theta and any order. A point outside the model's domains
// is impossible, and derivatives above Exact are taken by differences.
func New(ctx context.Context, b *model.Bound, threads int) (Objective, error) {
	if threads <= 0 {
		threads = runtime.GOMAXPROCS(0)
	}
	terms := bind.TermsOf(b)
	if terms.Serial {
		threads = 1
	}
	e := env{ctx: ctx, bound: b, penalty: terms.Penalty, turns: terms.Turns, threads: threads, tally: new(tally)}
	switch form := terms.Rows.(type) {
	case *bind.WholeSample:
		return &likelihood{env: e, kernel: e.penalize(newSampleKernel(e, form, ""), 1)}, nil
	case bind.Compiled:
		return newRowSum(e, b.Rows, newFormulaKernel(e, form.Total, b.Rows), 1), nil
	case bind.Together:
		return newUnitSum(e, form.Engine, form.Units, 1), nil
	case *bind.Function:
		return newRowSum(e, b.Rows, newFuncKernel(e, form, b.Rows), 1), nil
	}
	return nil, errors.New("objective: the model is not bound to any rows")
}

// An env is what all the objectives of one fit share.
type env struct {
	ctx     context.Context
	bound   *model.Bound
	penalty bind.Form
	turns   bind.Turns
	threads int
	*tally
}

// A kernel evaluates one form of model, at points inside its space.
type kernel interface {
	exact() Order
	// eval is Objective.Eval up to the exact order, into a dst that is already
	// reset. An F that is not finite makes the point impossible. But if onBound
	// is set, an F of NaN asks for the limit from inside.
	eval(dst *Jet, theta []float64, basis *mat.Dense, order Order, onBound bool) error
}

// A rowKernel is a kernel that sums over rows.
type rowKernel interface {
	kernel
	// terms stores each row's negative log-likelihood in dst, NaN included.
	terms(dst, theta []float64) error
	// scores adds to dst[j] the derivative of the unweighted log-likelihood of each
	// of some rows along column j of the basis, or reports false if it has no exact
	// one. It may be called concurrently.
	scores(dst [][]float64, rows *model.Rows, theta []float64, basis *mat.Dense) (bool, error)
	// on returns an independent kernel for other rows.
	on(rows *model.Rows) rowKernel
}

// A likelihood gives a kernel the rules that all forms of model share.
type likelihood struct {
	env
	kernel kernel
	inside []float64 // a point near a closed bound
}

func (l *likelihood) Exact() Order { return l.kernel.exact() }

func (l *likelihood) Breaks() []Break { return bind.Breaks(l.bound, l.bound.Rows) }

func (l *likelihood) Locations() []Location { return bind.TermsOf(l.bound).Locations }

func (l *likelihood) Concave() bool { return bind.Concave(l.bound) }

func (l *likelihood) Columns() [][]float64 { return l.bound.Rows.Columns }

func (l *likelihood) Eval(dst *Jet, theta []float64, basis *mat.Dense, order Order) error {
	k, err := l.directions(theta, basis)
	if err != nil {
		return err
	}
	if order > l.Exact() {
		return l.difference(dst, theta, basis, order)
	}
	dst.Reset(k, order)
	if !l.bound.Space.Contains(theta) {
		dst.F = math.Inf(1)
		return nil
	}
	if terms := l.extend(theta); terms != nil {
		err = confine.Jet(dst, k, order, terms, func(dst *Jet, x []float64) error { return l.evalInside(dst, x, basis, k, order) })
	} else {
		err = l.evalInside(dst, theta, basis, k, order)
	}
	if !numeric.Finite(dst.F) {
		dst.F = math.Inf(1)
	}
	return err
}

// extend returns the points that stand for theta, or nil if a Go function may see it.
func (e env) extend(theta []float64) []confine.Term {
	if !bind.TermsOf(e.bound).Confined {
		return nil
	}
	return confine.Extend(e.bound.Space, theta)
}

// extended stores in dst the terms that f gives at theta, or their extension there.
func (e env) extended(dst, theta []float64, f func(dst, theta []float64) error) error {
	if terms := e.extend(theta); terms != nil {
		return confine.Values(dst, terms, f)
	}
	return f(dst, theta)
}

// evalInside is Eval up to the exact order, at a point of the space.
func (l *likelihood) evalInside(dst *Jet, theta []float64, basis *mat.Dense, k int, order Order) error {
	onBound := l.onBound(theta)
	if err := l.evalKernel(dst, theta, basis, order, onBound); err != nil {
		return err
	}
	if onBound && hasNaN(dst, order) {
		return l.evalLimit(dst, theta, basis, k, order)
	}
	return nil
}

// directions checks the sizes of a point and a basis, and returns the number
// of directions.
func (l *likelihood) directions(theta []float64, basis *mat.Dense) (int, error) {
	n := len(l.bound.Names)
	if len(theta) != n {
		return 0, fmt.Errorf("objective: the point has %d values, want %d", len(theta), n)
	}
	if basis == nil {
		return n, nil
	}
	rows, k := basis.Dims()
	if rows != n {
		return 0, fmt.Errorf("objective: the basis has %d rows, want %d", rows, n)
	}
	return k, nil
}

// A rowSum is a likelihood whose units are rows. Its total visits equal rows once.
type rowSum struct {
	likelihood
	rows  *model.Rows
	byRow rowKernel
	once  float64

	summarized bool
}

func newRowSum(e env, rows *model.Rows, k rowKernel, once float64) *rowSum {
	formula, ok := k.(*formulaKernel)
	whole, summarized := k, ok && formula.collapsed()
	if !summarized {
		if merged := rows.Merged(); merged != nil {
			whole, summarized = k.on(merged), merged.Len < rows.Len/fewDistinct
		}
	}
	return &rowSum{likelihood: likelihood{env: e, kernel: e.penalize(whole, once)}, rows: rows, byRow: k, once: once, summarized: summarized}
}

// With one row in fewDistinct, a pass costs less than drawing a subsample.
const fewDistinct = 200

func (s *rowSum) Summarized() bool { return s.summarized }

func (s *rowSum) Breaks() []Break { return bind.Breaks(s.bound, s.rows) }

func (s *rowSum) Columns() [][]float64 { return s.rows.Columns }

func (s *rowSum) Units() int { return s.rows.Len }

func (s *rowSum) Weight(unit int) float64 { return s.rows.Weight(unit) }

func (s *rowSum) Select(units []int, factors []float64, once float64) ByUnit {
	rows := s.rows.Select(units, factors)
	return newRowSum(s.env, rows, s.byRow.on(rows), once*s.once)
}

func (s *rowSum) Terms(dst, theta []float64) error {
	if _, err := s.directions(theta, nil); err != nil {
		return err
	}
	if len(dst) != s.rows.Len {
		return fmt.Errorf("objective: there is room for %d terms, want %d", len(dst), s.rows.Len)
	}
	inside := s.bound.Space.Contains(theta)
	if inside {
		s.values.Add(1)
		if err := s.extended(dst, theta, s.byRow.terms); err != nil {
			return err
		}
		if s.onBound(theta) {
			if err := s.termLimits(dst, theta); err != nil {
				return err
			}
		}
	}
	if inside && numeric.Finite(vec.Sum(dst)) {
		return nil
	}
	for i, v := range dst {
		if !inside || !numeric.Finite(v) {
			dst[i] = math.Inf(1)
		}
	}
	return nil
}

// project stores in dst the derivatives along the basis, given the gradient.
func project(dst, grad []float64, basis *mat.Dense) {
	if basis == nil {
		copy(dst, grad)
		return
	}
	clear(dst)
	for i, g := range grad {
		for j, b := range basis.RawRowView(i) {
			if b != 0 { // a parameter that is held still may have an infinite slope
				dst[j] += b * g
			}
		}
	}
}
