package remote

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/objective"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// A scan gives the Taylor polynomial of all rows at its point, to the second order. What is left at
// a point nearby is small, and the sample estimates it, as in a survey's difference estimator.
// Independent parts of the sample give that estimate's error. A point is scanned unless the
// error is negligible, and always if it seems to be higher than every scan.
const (
	parts = 8
	// errorBars standard errors bound an estimate's error.
	errorBars = 3
	// tolerance is the share of a point's distance below the best scan that its value may be off by.
	tolerance = 0.01
	// leastGain over the best scan must be shown by another. It is a step of 0.014 standard errors.
	leastGain = 1e-4
	// Where the curvature adds under nearRise, the cubic term is negligible. An error bar up to
	// mostRounding is then taken for the sample's rounding, which its weights magnify.
	nearRise, mostRounding = 0.01, 0.1
	// leastBar, as a share of what the curvature adds, leaves a bar to widen where the sample shows no error.
	leastBar = 1e-9
	// After so many scans for one search or one set of intervals, rows that can be fetched are. Others
	// get mostScans, which keeps a hard model from running for hours.
	scansBeforeFetching, mostScans = 15, 100
)

// A history has the scans of one model.
type history struct {
	careful atomic.Bool

	mu sync.Mutex
	// scans has the latest last.
	scans []*scan
	best  *scan
	// doubt widens the error bars, once a scan has fallen outside them.
	doubt float64
	// rounding is the widest bar that only rounding has made.
	rounding float64
}

// An Objective is the negative log-likelihood of all rows.
type Objective struct {
	*Model
	ctx     context.Context
	threads int
	sample  objective.ByUnit
	// certain has the rows that stand for themselves, and withOnce adds the terms that are for no row.
	certain, withOnce objective.Objective
	drawn             []objective.Objective
	// fetched takes the place of all those, once scans have become dearer than fetching.
	fetched objective.Objective
	// trusting says that no estimate is to be checked.
	searching, trusting bool
	budget, scanned     int
	calls               objective.Calls
}

// Objective returns a new one.
func (m *Model) Objective(ctx context.Context, threads int) (*Objective, error) {
	o := &Objective{ctx: ctx, threads: threads, budget: mostScans}
	if m.Table.fetchable() {
		o.budget = scansBeforeFetching
	}
	return o, o.use(m)
}

// use makes the objective that of a model.
func (o *Objective) use(m *Model) error {
	nll, err := objective.New(o.ctx, m.Sample, o.threads)
	if err != nil {
		return err
	}
	o.Model, o.sample, o.drawn = m, nll.(objective.ByUnit), nil
	certain, drawn := []int{0}, make([][]int, parts) // no selection may be empty
	for row, n := 1, 0; row < o.sample.Units(); row++ {
		if frame.Count(m.Sample.Rows, row) == 1 {
			certain = append(certain, row)
		} else {
			drawn[n%parts], n = append(drawn[n%parts], row), n+1
		}
	}
	o.certain, o.withOnce = o.sample.Select(certain, nil, 0), o.sample.Select(certain, nil, 1)
	for _, rows := range drawn {
		if rows != nil {
			o.drawn = append(o.drawn, o.sample.Select(rows, nil, 0))
		}
	}
	return nil
}

// Exact implements [objective.Objective].
func (o *Objective) Exact() objective.Order { return o.withOnce.Exact() }

// Concave implements [objective.Shaped].
func (o *Objective) Concave() bool { return o.sample.(objective.Shaped).Concave() }

// Calls implements [objective.Counted].
func (o *Objective) Calls() objective.Calls { return o.calls }

// Eval implements [objective.Objective].
func (o *Objective) Eval(dst *objective.Jet, theta []float64, basis *mat.Dense, order objective.Order) error {
	o.calls.Values++
	if order > objective.Value {
		o.calls.Gradients++
	}
	if o.fetched == nil {
		err := o.evalByScans(dst, theta, basis, order)
		if _, refused := errors.AsType[*Refusal](err); !refused || o.searching { // a search begins again on all rows
			return err
		}
		if err := o.fetch(err); err != nil {
			return err
		}
	}
	return o.fetched.Eval(dst, theta, basis, order)
}

func (o *Objective) fetch(need error) error {
	data, err := o.Table.Fetch(o.ctx, need)
	if err != nil {
		return err
	}
	b, err := o.stated.Bind(data)
	if err != nil {
		return err
	}
	o.fetched, err = objective.New(o.ctx, b, o.threads)
	return err
}

func (o *Objective) evalByScans(dst *objective.Jet, theta []float64, basis *mat.Dense, order objective.Order) (err error) {
	h := o.history
	h.mu.Lock()
	defer h.mu.Unlock()
	if i := slices.IndexFunc(h.scans, func(s *scan) bool { return slices.Equal(s.theta, theta) }); i >= 0 {
		_, err := o.estimate(dst, h.scans[i], theta, basis, order)
		return err
	}
	guess, bar := math.NaN(), 0.0
	for _, s := range h.anchors() {
		if bar, err = o.estimate(dst, s, theta, basis, order); err != nil {
			return err
		}
		rise := dst.F - h.best.height
		precise := h.doubt*bar <= tolerance*(math.Abs(rise)+leastGain)+dst.Noise+2*h.rounding
		if o.trusting || !numeric.Finite(dst.F) || precise && rise > -leastGain-dst.Noise {
			return nil
		}
		guess = dst.F
	}
	s, err := o.scan(dst, theta)
	if s == nil {
		return err
	}
	_, err = o.estimate(dst, s, theta, basis, order)
	if miss := math.Abs(dst.F - guess); numeric.Finite(miss) && bar > 0 && miss > leastGain+10*dst.Noise {
		h.doubt = max(h.doubt, miss/bar)
	}
	return err
}

// best returns the scan of the highest point so far, or nil.
func (o *Objective) best() *scan {
	o.history.mu.Lock()
	defer o.history.mu.Unlock()
	return o.history.best
}

// anchors returns the scans that an estimate may be made from.
func (h *history) anchors() []*scan {
	if h.best == nil {
		return nil
	}
	if last := h.scans[len(h.scans)-1]; last != h.best && last.sums != nil {
		return []*scan{h.best, last}
	}
	return []*scan{h.best}
}

// hasOnce reports whether the model has a penalty or a term that is for no row.
func (m *Model) hasOnce() bool { return m.Sample.Penalized || len(bind.TermsOf(m.Sample).Once) > 0 }

// scan sums all rows at theta. If the sample shows that point to be impossible, it says so in dst and returns nil.
func (o *Objective) scan(dst *objective.Jet, theta []float64) (*scan, error) {
	if err := o.sample.Eval(dst, theta, nil, objective.Value); err != nil || !numeric.Finite(dst.F) {
		return nil, err
	}
	if o.scanned++; o.scanned > o.budget {
		return nil, &Refusal{fmt.Errorf("its likelihood is too irregular to settle in %d scans", o.budget)}
	}
	s, err := o.scanAt(o.ctx, theta, dst.F)
	if err != nil {
		return nil, err
	}
	if _, err := o.estimate(dst, s, theta, nil, objective.Value); err != nil {
		return nil, err
	}
	h := o.history
	s.height, h.scans = dst.F, append(h.scans, s)
	if s.sums != nil && (h.best == nil || s.height < h.best.height) {
		h.best = s
	}
	return s, nil
}

// estimate stores in dst the value and the derivatives at theta that follow from a scan, and
// returns a bound on the value's error. At the scan's own point they are exact.
func (o *Objective) estimate(dst *objective.Jet, s *scan, theta []float64, basis *mat.Dense, order objective.Order) (bar float64, err error) {
	if err := o.withOnce.Eval(dst, theta, basis, order); err != nil || !numeric.Finite(dst.F) {
		return 0, err
	}
	if s.sums == nil {
		dst.F = math.Inf(1)
		return 0, nil
	}
	along := extended(s.theta, theta, basis, order)
	var all, there, rest objective.Jet
	if err := o.certain.Eval(&there, s.theta, along, objective.Hessian); err != nil {
		return 0, err
	}
	s.sums.Along(&all, along)
	all.F = -s.f
	addTaylor(dst, -1, &there, order)
	addTaylor(dst, -1, &all, order)
	rest.Reset(len(dst.Grad), order)
	if bar, err = o.remainder(&rest, s, theta, basis, along, order); err != nil {
		return 0, err
	}
	h := o.history
	switch {
	case math.IsInf(rest.F, 1):
		dst.F, dst.Excluded, dst.Overflow = rest.F, rest.Excluded, rest.Overflow
	case math.IsNaN(dst.F + rest.F): // some row has no derivative at the scan
		dst.F, bar = s.f, math.Inf(1)
	case math.Abs(all.Hess.At(0, 0))/2 < nearRise && bar < mostRounding && math.Abs(rest.F) <= 2*bar:
		h.rounding, bar = max(h.rounding, bar), 0
	default:
		dst.Add(&rest, order)
		bar += leastBar * math.Abs(all.Hess.At(0, 0))
	}
	dst.Noise += s.noise + h.rounding*math.Sqrt(o.Table.share())/errorBars
	return bar, nil
}

// remainder adds to dst what the drawn rows' Taylor polynomial at a scan leaves of their sum at
// theta, and returns a bound on its error.
func (o *Objective) remainder(dst *objective.Jet, s *scan, theta []float64, basis, along *mat.Dense, order objective.Order) (bar float64, err error) {
	var here, there objective.Jet
	var remainders []float64
	for _, part := range o.drawn {
		if err := part.Eval(&here, theta, basis, order); err != nil || !numeric.Finite(here.F) {
			dst.F, dst.Excluded, dst.Overflow = here.F, here.Excluded, here.Overflow
			return 0, err
		}
		if err := part.Eval(&there, s.theta, along, objective.Hessian); err != nil {
			return 0, err
		}
		addTaylor(&here, -1, &there, order)
		dst.Add(&here, order)
		remainders = append(remainders, here.F)
	}
	if len(remainders) < 2 {
		return 0, nil
	}
	return errorBars * stat.StdDev(remainders, nil) * math.Sqrt(float64(len(remainders))), nil
}

// extended returns the step from one point to another, and beside it the basis if derivatives are wanted.
func extended(from, to []float64, basis *mat.Dense, order objective.Order) *mat.Dense {
	p, k := len(from), 0
	if order > objective.Value {
		k = p
		if basis != nil {
			_, k = basis.Dims()
		}
	}
	along := mat.NewDense(p, 1+k, nil)
	for i := range p {
		row := along.RawRowView(i)
		row[0] = to[i] - from[i]
		if k > 0 && basis != nil {
			copy(row[1:], basis.RawRowView(i))
		} else if k > 0 {
			row[1+i] = 1
		}
	}
	return along
}

// addTaylor adds to dst a multiple of the polynomial of a jet along an extended basis, at the end of the step.
func addTaylor(dst *objective.Jet, sign float64, jet *objective.Jet, order objective.Order) {
	dst.F += sign * (jet.F + jet.Grad[0] + jet.Hess.At(0, 0)/2)
	for i := 0; order > objective.Value && i < len(dst.Grad); i++ {
		dst.Grad[i] += sign * (jet.Grad[1+i] + jet.Hess.At(0, 1+i))
		for j := 0; order == objective.Hessian && j <= i; j++ {
			dst.Hess.SetSym(j, i, dst.Hess.At(j, i)+sign*jet.Hess.At(1+j, 1+i))
		}
	}
}
