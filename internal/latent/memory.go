package latent

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/frame"
)

// Thrifty is implemented by an engine's workers, each for all that were made with it.
type Thrifty interface {
	Skim(on bool)
	Refocus()
	GaveUp() bool
}

// A memory is what the evaluations of some units have learnt. Each batch's part is used by one
// worker at a time, whichever that is, so the number of threads changes no bit.
type memory struct {
	// batches is indexed by a batch's first unit.
	batches []*record
	// best is the highest log-likelihood so far.
	best float64
	// skimming forbids the largest rules.
	skimming bool
	// modes are those of crossed factors at the last point.
	modes []float64
	// levels has the last value of each parameter that is maximised over, by its index.
	levels []float64
}

// A record is what is known of one batch.
type record struct {
	// last is its weighted log-likelihood in the latest pass, and atBest that at the best point.
	last, atBest float64
	checked      setting
	gaveUp       bool // no rule came near in the latest pass
}

// A setting is a point at which some rules' error was measured.
type setting struct {
	// value is the log-likelihood by one node, and volume the log of the nodes' spread.
	value, volume float64
	rung, span    int
	error         float64
	finest        bool // no finer rule was to be had
	strict        bool // no slack was used
	skimming      bool
	reused        bool
}

// like reports whether the integrands of so many units have about the same shape in both settings.
func (s setting) like(t setting, units int) bool {
	const share, moved, ofValue = 0.05, 1, 1e-3
	return !(s.finest && s.skimming && !t.skimming) && math.Abs(t.volume-s.volume) <= share*min(math.Abs(s.volume), float64(units)) &&
		math.Abs(t.value-s.value) < moved+ofValue*math.Abs(s.value)
}

func newMemory(u *frame.Units) *memory {
	return &memory{batches: make([]*record, u.Count()), best: math.Inf(-1)}
}

func (m *memory) of(batch int) *record {
	if m.batches[batch] == nil {
		m.batches[batch] = &record{last: math.NaN(), atBest: math.NaN()}
	}
	return m.batches[batch]
}

// GaveUp reports whether the latest pass failed for want of a rule, where the model may be sound.
func (m *memory) GaveUp() bool {
	return slices.ContainsFunc(m.batches, func(r *record) bool { return r != nil && r.gaveUp })
}

// Skim forbids the largest rules, or allows them again.
func (m *memory) Skim(on bool) { m.skimming = on }

// Refocus forgets the best point.
func (m *memory) Refocus() {
	m.best = math.Inf(-1)
	for _, r := range m.batches {
		if r != nil {
			r.last, r.atBest, r.checked = math.NaN(), math.NaN(), setting{}
		}
	}
}

// beginPass keeps the last pass if it was the best so far.
func (m *memory) beginPass() {
	total := 0.0
	for _, r := range m.batches {
		if r != nil {
			total += r.last
		}
	}
	better := total > m.best && m.batches[0] != nil
	if better {
		m.best = total
	}
	for _, r := range m.batches {
		if r != nil && better {
			r.atBest = r.last
		}
		if r != nil {
			r.last, r.gaveUp = math.NaN(), false
		}
	}
}
