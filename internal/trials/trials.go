// Package trials looks for wrong verdicts. A trial draws a model, true
// parameters, units, origins and a sample size, simulates, and compares the
// default fit with one started at the truth, and with the default fit of the
// same data in other units and another order. A rugged kind is compared with a
// reference of its own, which tries every split or a dense grid.
package trials

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/mle/mle"
	"github.com/mle/mle/model"
	"github.com/mle/mle/search"
)

// An Outcome classes a trial.
type Outcome string

// The outcomes.
const (
	// Right: the fits agree, or the default found something higher.
	Right Outcome = "right"
	// Higher: a default fit converged above the reference's top, and the reference's
	// own likelihood bears it out.
	Higher Outcome = "higher maximum"
	// Spike: the fits differ by a maximum whose narrowest component holds under
	// five rows' worth of probability. Such a trial is set aside.
	Spike Outcome = "spike"
	// HigherLimit: the default says that there is no maximum, and shows a
	// finite limit above the local maximum found from the truth.
	HigherLimit Outcome = "higher limit"
	// Unsure: a default fit is not_converged.
	Unsure Outcome = "not converged"
	// Lower: a default fit converged below what another fit reached.
	Lower Outcome = "lower maximum"
	// Wrong: any other false verdict, or an error.
	Wrong Outcome = "wrong"
)

// Outcomes lists them all, best first.
var Outcomes = []Outcome{Right, Higher, Spike, HigherLimit, Unsure, Lower, Wrong}

func worse(a, b Outcome) Outcome {
	return Outcomes[max(slices.Index(Outcomes, a), slices.Index(Outcomes, b))]
}

const (
	// tolerance is how far two log-likelihoods may differ and be the same.
	tolerance = 1e-3
	// spikeRows is the least probability, in rows, that a regular component holds.
	spikeRows = 5
)

// Options say how to make a trial.
type Options struct {
	// Opaque fits the model as a plain Go function.
	Opaque bool
	// Properties checks those too, at the cost of some six more fits a parameter.
	Properties bool
}

// A Trial is the result for one seed.
type Trial struct {
	Seed    uint64
	Kind    string
	Outcome Outcome
	Detail  string
	// Evaluations is the cost of the first default fit.
	Evaluations int
	// Breaches has at most one for each property.
	Breaches []Breach
}

// Failed reports whether a fit was unsure or false, or broke a property.
func (t Trial) Failed() bool { return worse(t.Outcome, Unsure) == t.Outcome || len(t.Breaches) > 0 }

// A fit is a result with its height above the truth, which no change of units
// alters.
type fit struct {
	*mle.Result
	height float64
	spike  bool
}

func (f fit) String() string { return fmt.Sprintf("%v at %+.4f", f.Status, f.height) }

// unbounded reports whether the fit ran into an infinite likelihood.
func (f fit) unbounded() bool {
	return f.Status == mle.NoMaximum && strings.Contains(f.Message, "without limit")
}

// A Set is kinds of model, which seeds take in turn.
type Set struct{ kinds []kind }

// The sets.
var (
	Regular    = Set{kinds}
	Rugged     = Set{ruggedRounds}
	Structured = Set{structuredKinds}
	Dependent  = Set{dependentKinds}
	Mixed      = Set{mixedKinds}
)

func (set Set) kindOf(seed uint64) kind { return set.kinds[seed%uint64(len(set.kinds))] }

// Seeds returns n seeds, from first on, that draw the kind of that name, or else the kinds
// whose names hold it. It returns nil if there is no such kind.
func (set Set) Seeds(name string, first uint64, n int) (seeds []uint64) {
	wanted := func(k kind) bool { return k.name == name }
	if !slices.ContainsFunc(set.kinds, wanted) {
		wanted = func(k kind) bool { return strings.Contains(k.name, name) }
	}
	if !slices.ContainsFunc(set.kinds, wanted) {
		return nil
	}
	for seed := first; len(seeds) < n; seed++ {
		if wanted(set.kindOf(seed)) {
			seeds = append(seeds, seed)
		}
	}
	return seeds
}

// A sample is a model with its true parameters and its rows.
type sample struct {
	Source  string
	Truth   map[string]float64
	Columns []model.Column
	// Shares names a mixture's parameters that each give one component its share of
	// the weight that is left. The last component has the rest.
	Shares []string

	// symmetric says that each maximum has equals, as with a mixture's labels swapped.
	symmetric bool
	// reference is nil unless the kind is rugged.
	reference *reference
	// marginal is nil unless the kind is mixed.
	marginal marginal
}

func (s sample) data() *model.Data { return &model.Data{Columns: s.Columns} }

func (s sample) rows() int { return s.Columns[0].Len() }

// leastWeight returns the weight of a mixture's lightest component.
func (s sample) leastWeight(fit *mle.Result) float64 {
	least, rest := 1.0, 1.0
	for _, name := range s.Shares {
		weight := rest * fit.Estimates[slices.Index(fit.Names, name)]
		least, rest = min(least, weight), rest-weight
	}
	return min(least, rest)
}

// draw returns a seed's sample. Variant 1 is variant 0 in other units and
// another order.
func (k kind) draw(seed uint64, variant int) sample {
	d := &draw{rng: rand.New(rand.NewPCG(seed, 0)), units: rand.New(rand.NewPCG(seed, uint64(1+variant))), truth: map[string]float64{}}
	d.n = int(d.logUniform(20, 1000))
	if d.rng.IntN(40) == 0 {
		d.n *= 30 // enough to be searched on a subsample
	}
	k.make(d)
	if variant > 0 {
		d.shuffle()
	}
	return sample{strings.Join(d.params, "\n") + "\n" + d.body + "\n", d.truth, d.columns, d.shares, d.symmetric, d.reference, d.marginal}
}

// maximise returns a fit without its height.
func (s sample) maximise(ctx context.Context, opaque bool, settings *mle.Settings) (fit, error) {
	formula, err := model.Parse(s.Source)
	if err != nil {
		return fit{}, err
	}
	m := model.Model(formula)
	if opaque {
		m = formula.Opaque()
	}
	result, err := mle.Fit(ctx, m, s.data(), settings)
	if result == nil {
		return fit{}, err
	}
	f := fit{Result: result}
	f.spike = s.Shares != nil && result.Status == mle.Converged && s.leastWeight(result)*float64(s.rows()) < spikeRows
	if s.reference != nil {
		f.spike = s.reference.isSpike(s.reference.standard(result))
	}
	return f, nil
}

func (s sample) fit(ctx context.Context, opaque bool, settings *mle.Settings) (fit, error) {
	truth, err := s.maximise(ctx, opaque, &mle.Settings{Fixed: s.Truth})
	if err != nil {
		return fit{}, fmt.Errorf("at the truth: %w", err)
	}
	f, err := s.maximise(ctx, opaque, settings)
	if err != nil {
		return fit{}, err
	}
	f.height = f.LogLik - truth.LogLik
	return f, nil
}

// Run makes the trial of one seed.
func (set Set) Run(ctx context.Context, seed uint64, options Options) Trial {
	k := set.kindOf(seed)
	t := try(ctx, k.draw(seed, 0), k.draw(seed, 1), options)
	t.Seed, t.Kind = seed, k.name
	return t
}

// try makes the trial of a sample, and of the same in other units and another order.
func try(ctx context.Context, s, restated sample, options Options) Trial {
	if s.reference != nil {
		return tryRugged(ctx, s, restated, options)
	}
	t, opaque := Trial{Outcome: Wrong}, options.Opaque
	var fits [3]fit
	var err error
	for i, run := range []func() (fit, error){
		func() (fit, error) { return s.fit(ctx, opaque, nil) },
		func() (fit, error) { return restated.fit(ctx, opaque, nil) },
		func() (fit, error) { return s.fit(ctx, opaque, &mle.Settings{Start: s.Truth, Effort: search.OneStart}) },
	} {
		if fits[i], err = run(); err != nil {
			t.Detail = err.Error()
			return t
		}
	}
	t.Evaluations = fits[0].Evaluations.Total()
	t.Detail = fmt.Sprintf("n=%d default: %v; restated: %v; from the truth: %v", s.rows(), fits[0], fits[1], fits[2])
	t.Outcome = Right
	for _, pair := range [][2]int{{0, 2}, {1, 2}, {0, 1}, {1, 0}} {
		o := judge(fits[pair[0]], fits[pair[1]])
		if o == HigherLimit && pair[1] != 2 {
			o = Lower // the other default fit missed that limit
		}
		t.Outcome = worse(t.Outcome, o)
	}
	if s.marginal != nil && fits[0].Status == mle.Converged {
		if fault := s.marginal.refute(fits[0].Result); fault != "" {
			t.Outcome, t.Detail = Wrong, t.Detail+"; "+fault
		}
	}
	if options.Properties {
		t.Breaches = audit{sample: s, opaque: opaque, free: fits[0]}.breaches(ctx)
	}
	return t
}

// judge classes a default fit by what another fit showed.
func judge(f, other fit) Outcome {
	lower := f.height < other.height-tolerance
	switch {
	case f.Status == mle.NotConverged:
		return Unsure
	case f.Status == other.Status && (f.Status != mle.Converged || math.Abs(f.height-other.height) <= tolerance):
		return Right
	case f.spike || other.spike:
		return Spike
	case other.Status == mle.NotConverged:
		return Right
	case f.Status == mle.Converged && lower && !other.unbounded():
		return Lower
	case f.Status == mle.Converged:
		return Right
	case other.Status != mle.Converged:
		return Wrong // one says a ridge, and one a runaway
	case f.Status == mle.NoMaximum && !f.unbounded() && f.height > other.height:
		return HigherLimit
	}
	return Wrong
}
