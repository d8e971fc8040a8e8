package search

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/local"
	"github.com/mle/mle/objective"
)

// A sample is the objective on some of its units, or on all of them.
type sample struct {
	*run
	*local.Problem
	units objective.ByUnit // nil if the objective has none
	share float64          // of all units
	whole bool
}

func (r *run) allUnits() sample {
	units, _ := r.obj.(objective.ByUnit)
	return sample{run: r, Problem: r.problem(r.obj), units: units, share: 1, whole: true}
}

// Rows implements [verify.Units], as do Terms, Weight and Select.
func (s sample) Rows() int {
	const middling = 100
	if s.units == nil {
		return middling
	}
	if grouped, ok := s.units.(objective.Grouped); ok {
		return grouped.Rows()
	}
	return s.units.Units()
}

// rough returns the sample's cheap approximation, or else the sample.
func (s sample) rough() sample {
	if costly, ok := s.units.(objective.Costly); ok {
		if units := costly.Rough(); units != nil {
			s.Problem, s.units = s.problem(units), units
		}
	}
	return s
}

// skim limits the work of each evaluation, until the function that it returns is called.
func (s *stage) skim() (end func()) {
	costly, ok := s.units.(objective.Costly)
	if !ok || s.skimming || s.Effort == Bare {
		return func() {}
	}
	s.skimming = true
	costly.Skim(true)
	return func() {
		s.skimming = false
		costly.Skim(false)
	}
}

// summarized reports whether an evaluation takes no longer for more units.
func (s sample) summarized() bool {
	summed, ok := s.units.(objective.Summarized)
	return ok && summed.Summarized()
}

// grouped reports whether some units hold several rows.
func (s sample) grouped() bool { return s.units != nil && s.Rows() > s.units.Units() }

// A subsample has leastUnits whole groups or series, or leastSteps rows of each series.
const leastUnits, leastSteps = 100, 250

// leastRows returns the fewest rows that a subsample may have.
func (s sample) leastRows() int {
	if !s.grouped() {
		return 0
	}
	least := leastUnits * s.Rows() / s.units.Units()
	if stretches := leastSteps * s.units.Units(); stretches < least && s.units.(objective.Grouped).Head(1/float64(s.Rows())) != nil {
		return stretches
	}
	return least
}

func (s sample) Terms(x []float64) []float64 {
	if s.units == nil || !s.space.Contains(x) {
		return nil
	}
	terms := make([]float64, s.units.Units())
	if !s.spend(func() error { return s.units.Terms(terms, x) }) {
		return nil
	}
	return terms
}

func (s sample) Weight(unit int) float64 { return s.units.Weight(unit) }

func (s sample) Select(units []int, factors []float64) *local.Problem {
	return s.problem(s.units.Select(units, factors, 1))
}

// draw returns a sample of about m rows in whole units, one run drawn from each of equal
// strata, so that neither sorted nor periodic data misleads it. The special
// units are added at their true share of the weight or, if tilted, at their whole weight.
func (s sample) draw(m int, special []int, tilted bool) sample {
	const large, longRun = 8 * firstSample, 32 // a few cache lines of each column
	n, run := s.units.Units(), 1
	if s.grouped() {
		share := float64(m) / float64(s.Rows())
		m = int(math.Ceil(share * float64(n)))
		if m < leastUnits {
			if head := s.units.(objective.Grouped).Head(share); head != nil {
				return sample{run: s.run, Problem: s.problem(head), units: head, share: share}
			}
		}
	}
	if m > large {
		run = longRun
	}
	strata := m / run
	share := float64(strata*run) / float64(n)
	units := make([]int, 0, m+len(special))
	for stratum := range strata {
		from, to := stratum*n/strata, (stratum+1)*n/strata
		first := from + s.rng.IntN(to-from)
		for i := range run {
			if first+i == to {
				first -= to - from
			}
			if _, taken := slices.BinarySearch(special, first+i); !taken {
				units = append(units, first+i)
			}
		}
	}
	var factors []float64
	if len(special) > 0 && !tilted {
		factors = slices.Concat(slices.Repeat([]float64{1}, len(units)), slices.Repeat([]float64{share}, len(special)))
	}
	units = append(units, special...)
	part := s.units.Select(units, factors, share)
	return sample{run: s.run, Problem: s.problem(part), units: part, share: share}
}
