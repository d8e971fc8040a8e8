package latent

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/frame"
)

// A memory is what the evaluations of some units have learnt. Each batch's part is used by one
// worker at a time, whichever that is, so the number of threads changes no bit.
type memory struct {
	// batches is indexed by a batch's first unit.
	batches []*record
	// best is the highest log-likelihood so far.
	best float64
	// modes are those of crossed factors at the last point.
	modes []float64
}

// A record is what is known of one batch.
type record struct {
	// last is its weighted log-likelihood in the latest pass, and atBest that at the best point.
	last, atBest float64
	// The rules of a rung and a span were found to have this error at theta, where the
	// log-likelihood was value.
	rung, span   int
	error, value float64
	theta        []float64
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
			r.last = math.NaN()
		}
	}
}

// covers reports whether the rules that were last checked should do as well at theta.
func (r *record) covers(theta []float64) bool {
	const share = 0.05
	return slices.EqualFunc(r.theta, theta, func(a, b float64) bool { return math.Abs(a-b) <= share*math.Abs(a) })
}
