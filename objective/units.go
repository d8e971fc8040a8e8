package objective

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/latent"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/span"
	"github.com/mle/mle/internal/vec"
	"github.com/mle/mle/model"
	"gonum.org/v1/gonum/mat"
)

// A unitKernel sums a likelihood whose rows belong together. No unit is split between workers,
// but for a long series that forgets its start.
type unitKernel struct {
	env
	engine  span.Engine
	units   *frame.Units
	pass    *pass
	workers []span.Worker
	sums    span.Sums
	// canCut says that some series may be cut into pieces, and cutting that the pass in progress does so.
	canCut, cutting bool

	// The pass in progress is for an order or, if terms is set, stores each row's term there.
	theta []float64
	order Order
	terms []float64
}

func newUnitKernel(e env, engine span.Engine, u *frame.Units) *unitKernel {
	threads, canCut := e.threads, false
	for unit := 0; unit < u.Count() && u.Ordered && !canCut; unit++ {
		canCut = isLong(u, unit)
	}
	canCut = canCut && span.CanCut(engine)
	if len(e.turns) > 0 || u.Coupled || u.Count() == 1 && !canCut {
		threads = 1
	}
	k := &unitKernel{env: e, engine: engine, units: u, canCut: canCut, pass: newPass(e.ctx, u.Len, chunkStep, chunkStep, threads)}
	k.workers = engine.Workers(u, k.pass.workers())
	return k
}

// isLong reports whether a unit has enough pieces to repay their leads.
func isLong(u *frame.Units, unit int) bool { return u.Starts[unit+1]-u.Starts[unit] >= 2*chunkStep }

func (k *unitKernel) exact() Order { return k.engine.Exact() }

func (k *unitKernel) run(theta []float64, basis *mat.Dense, directions int, order Order, pastNaN bool) error {
	k.turns.Lock()
	defer k.turns.Unlock()
	k.theta, k.order = theta, order
	for k.cutting = k.canCut; ; k.cutting = false {
		for _, w := range k.workers {
			w.Set(theta, basis, directions)
		}
		k.sums = calculus.Zeros(k.sums, span.SumsLen(directions, order))
		err := k.pass.run(k.sums, k, pastNaN)
		if !k.cutting || !k.mustRunWhole(err) {
			return err
		}
	}
}

// mustRunWhole reports whether a pass in pieces has failed. Only whole series can show that a point is impossible.
func (k *unitKernel) mustRunWhole(err error) bool {
	if err != nil {
		return errors.Is(err, span.ErrRemembers)
	}
	return !numeric.Finite(k.sums[0]) || !span.Seamless(k.workers)
}

// sum implements job, for the units that begin from lo up to hi.
func (k *unitKernel) sum(worker, lo, hi int, dst []float64) (err error) {
	lo, hi = k.boundary(lo), k.boundary(hi)
	if lo == hi {
		return nil
	}
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *model.PanicError:
			err = cause
		default:
			err = &model.PanicError{Point: bind.Describe(k.bound.Names, k.theta), Cause: cause}
		}
	}()
	if k.terms != nil {
		return k.workers[worker].Terms(k.terms[lo:hi], lo, hi)
	}
	return k.workers[worker].Sum(dst, lo, hi, k.order)
}

// boundary returns the first row, from the given one on, before which the rows can be parted.
func (k *unitKernel) boundary(row int) int {
	if k.units.Coupled && row > 0 {
		return k.units.Len
	}
	unit, found := slices.BinarySearch(k.units.Starts, row)
	if k.cutting && !found && isLong(k.units, unit-1) {
		return row
	}
	return k.units.Starts[unit]
}

func (k *unitKernel) eval(dst *Jet, theta []float64, basis *mat.Dense, order Order, onBound bool) error {
	n := len(dst.Grad)
	if order == Value {
		n = 0
	}
	fromInside := onBound && order > Value && k.engine.NeedsInterior()
	if fromInside {
		order = Value
		vec.Fill(dst.Grad, math.NaN())
	}
	if err := k.run(theta, basis, n, order, onBound); err != nil {
		return err
	}
	dst.F, dst.Noise = -k.sums[0], calculus.Roundoff*k.sums[1]
	if math.IsInf(dst.F, -1) { // the pass has stopped
		dst.F = math.Inf(1)
	}
	if w, ok := k.workers[0].(latent.Thrifty); ok && !numeric.Finite(dst.F) {
		dst.Overflow = w.GaveUp()
	}
	if order == Value || !numeric.Finite(dst.F) {
		return nil
	}
	grad, hess := k.sums.Derivatives(n)
	vec.Neg(dst.Grad, grad)
	for i := 0; i < n && order == Hessian; i++ {
		for j := i; j < n; j++ {
			dst.Hess.SetSym(i, j, -hess[i*n+j])
		}
	}
	return nil
}

// rowTerms stores in dst each row's weighted part of the log-likelihood.
func (k *unitKernel) rowTerms(dst, theta []float64) error {
	defer func() { k.terms = nil }()
	return k.extended(dst, theta, func(dst, theta []float64) error {
		if !k.bound.Space.Contains(theta) {
			vec.Fill(dst, math.Inf(-1))
			return nil
		}
		k.values.Add(1)
		k.terms = dst
		return k.run(theta, nil, 0, Value, true)
	})
}

// A unitSum is a likelihood whose units are groups of rows, or series.
type unitSum struct {
	likelihood
	// total may take equal units once.
	byUnit, total *unitKernel
	once          float64
}

func newUnitSum(e env, engine span.Engine, u *frame.Units, once float64) *unitSum {
	k := newUnitKernel(e, engine, u)
	s := &unitSum{byUnit: k, total: k, once: once}
	if integrals, ok := engine.(*latent.Engine); ok {
		s.total = newUnitKernel(e, engine, integrals.Merged(u))
	}
	s.likelihood = likelihood{env: e, kernel: e.penalize(s.total, once)}
	return s
}

func (s *unitSum) Units() int { return s.byUnit.units.Count() }

func (s *unitSum) Rows() int { return s.byUnit.units.Len }

func (s *unitSum) Weight(unit int) float64 { return s.byUnit.units.Factor(unit) }

func (s *unitSum) Select(units []int, factors []float64, once float64) ByUnit {
	if levels, ok := s.byUnit.engine.(*latent.Engine); ok {
		if anchor := levels.Anchor(s.byUnit.units); anchor >= 0 && !slices.Contains(units, anchor) {
			units = append(slices.Clip(units), anchor)
			if factors != nil {
				factors = append(slices.Clip(factors), 1)
			}
		}
	}
	return newUnitSum(s.env, s.byUnit.engine, s.byUnit.units.Pick(units, factors), once*s.once)
}

func (s *unitSum) Head(share float64) ByUnit {
	u := s.byUnit.units
	switch integrals, ok := s.byUnit.engine.(*latent.Engine); {
	case ok && integrals.Crossed():
		u = integrals.Corner(u, share)
	case u.Ordered && !u.Grouped():
		u = u.Head(share)
	default:
		return nil
	}
	return newUnitSum(s.env, s.byUnit.engine, u, share*s.once)
}

func (s *unitSum) Rough() ByUnit {
	if integrals, ok := s.byUnit.engine.(*latent.Engine); ok && integrals.Rough() != nil {
		return newUnitSum(s.env, integrals.Rough(), s.byUnit.units, s.once)
	}
	return nil
}

func (s *unitSum) Skim(on bool) {
	if w, ok := s.total.workers[0].(latent.Thrifty); ok {
		w.Skim(on)
	}
}

func (s *unitSum) Refocus() {
	for _, k := range []*unitKernel{s.total, s.byUnit} {
		if w, ok := k.workers[0].(latent.Thrifty); ok {
			w.Refocus()
		}
	}
}

func (s *unitSum) Terms(dst, theta []float64) error {
	u := s.byUnit.units
	if _, err := s.directions(theta, nil); err != nil {
		return err
	}
	if len(dst) != u.Count() {
		return fmt.Errorf("objective: there is room for %d terms, want %d", len(dst), u.Count())
	}
	vec.Fill(dst, math.Inf(1))
	if !s.bound.Space.Contains(theta) {
		return nil
	}
	rows := make([]float64, u.Len)
	if err := s.byUnit.rowTerms(rows, theta); err != nil {
		return err
	}
	for unit := range dst {
		if sum := vec.Sum(rows[u.Starts[unit]:u.Starts[unit+1]]); numeric.Finite(sum) {
			dst[unit] = -sum
		}
	}
	return nil
}

// variation returns that of the scores, which it takes by differences. They are summed over
// each cluster, or else each unit, but each step of a series has its own.
func (s *unitSum) variation(theta []float64, basis *mat.Dense) (*Variation, error) {
	u := s.byUnit.units
	steps := firstSteps(u.Rows, theta, basis)
	sets, counts := u.Independent()
	v := &Variation{Products: mat.NewSymDense(len(steps), nil), Units: vec.Sum(counts)}
	scores, byRow, below := make([][]float64, len(steps)), make([]float64, u.Len), make([]float64, u.Len)
	for c, step := range steps {
		if err := differenceTerms(byRow, below, theta, mat.Col(nil, c, basis), step, s.byUnit.rowTerms, u.Rows); err != nil {
			return nil, err
		}
		scores[c] = make([]float64, len(counts))
		for row, set := range sets {
			scores[c][set] += byRow[row] / counts[set]
		}
		v.Unclustered += vec.Dot(byRow, byRow)
	}
	new(vec.Gram).Add(v.Products.RawSymmetric().Data, nil, scores, make([]float64, len(steps)), counts, nil)
	if u.Clusters == nil {
		v.Unclustered = mat.Trace(v.Products)
	}
	v.Calls = s.Calls()
	return v, nil
}
