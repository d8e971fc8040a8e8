package starts

import (
	"slices"

	"github.com/mle/mle/constraint"
)

const (
	// LeastStarts must agree before a search in which none disagrees may stop. Few rows
	// are both cheap and prone to several maxima, so under smallSample/LeastStarts rows
	// up to smallFactor times as many must.
	LeastStarts = 4
	smallSample = 1200
	smallFactor = 3
	// Once starts disagree, the budget is startsPerParameter for each parameter, up to
	// mostStarts. It is smallFactor times that while rivals keep turning up, and
	// thoroughFactor times on request.
	startsPerParameter = 8
	mostStarts         = 80
	thoroughFactor     = 5
	// The share of starts that ended at a rival which no other start reached is the chance
	// that one more finds a new rival (Good, 1953; Finch, Mendell and Thode, 1989). The search
	// goes on above smallChance. If it must end above largeChance, it has shown nothing.
	smallChance, largeChance = 0.02, 0.2
	// From plentyRows on, chance makes few maxima. A leader with no rival then stands once
	// it has had manyAgreeing starts, and half of all.
	plentyRows, manyAgreeing = 1000, 16
	// Past manyRows, subsamples have done the wide search, and the budget shrinks.
	manyRows = 20_000
	// mostEvaluations end what goes beyond the plain budget. Only differences in many
	// parameters take so many.
	mostEvaluations = 100_000
	// Past manyParams, each iteration is so slow that the budget and the reach of
	// generated starts shrink.
	manyParams = 30.0
)

// BudgetShare is 1, or less where there are many parameters.
func BudgetShare(space *constraint.Space) float64 {
	return min(1, manyParams/float64(len(space.Domains)))
}

// ExpectRivals reports whether a proportion could weigh two sets of other parameters
// against each other. A few starts can then agree on the wrong assignment.
func ExpectRivals(space *constraint.Space) bool {
	others := len(slices.DeleteFunc(slices.Clone(space.Domains), isProportion))
	return others >= 2 && others < len(space.Domains)
}

// A Budget is the rule for when to stop generating starts.
type Budget struct {
	// agreeing starts suffice where none disagrees, and plain ones where some do.
	agreeing, plain  int
	plenty, thorough bool
}

// Budget returns the rule for the source's objective.
func (s *Source) Budget(thorough bool) Budget {
	b := Budget{plenty: s.Rows >= plentyRows, thorough: thorough}
	b.agreeing = max(LeastStarts, min(smallFactor*LeastStarts, smallSample/s.Rows))
	b.plain = int(BudgetShare(s.Space) * float64(min(mostStarts, startsPerParameter*(len(s.Space.Domains)+1))))
	if thorough {
		b.plain *= thoroughFactor
	} else {
		b.plain = max(2*b.agreeing, min(b.plain, b.plain*manyRows/s.Rows))
	}
	return b
}

// A Tally is what a search has seen so far.
type Tally struct {
	// Generated starts belong to this round. Starts ended in all, and Agreed of them at the leader.
	Generated, Starts, Agreed int
	// Rivals are the maxima nearly as high as the leader, itself included. Singles are those
	// of them that only one start has reached.
	Rivals, Singles int
	Evaluations     int
	// Rugged says that starts have come to rest at different places, or might.
	Rugged bool
	// Scanned says that a complete scan accounts for that.
	Scanned bool
	// Infeasible says that no start has met the constraints, though each tried several ways.
	Infeasible bool
}

func (t Tally) chance() float64 { return float64(t.Singles) / float64(max(1, t.Starts)) }

// Inconclusive reports whether the leader may well be the best of only a few of many maxima.
func (t Tally) Inconclusive() bool {
	return !t.Scanned && t.Agreed == 1 && t.Singles > LeastStarts && t.chance() > largeChance
}

// Spent reports whether the search may stop.
func (b Budget) Spent(t Tally) bool {
	most := b.plain
	switch {
	case t.Infeasible:
		most = 2 * LeastStarts
	case t.Scanned && !b.thorough:
		most = min(most, 2*b.agreeing)
	case t.chance() > smallChance:
		most *= smallFactor
	}
	switch {
	case t.Generated >= most:
		return true
	case b.thorough:
		return false
	case b.plenty && t.Rivals == 1 && t.Agreed >= manyAgreeing && 2*t.Agreed >= t.Starts:
		return true
	}
	return !t.Rugged && t.Agreed >= b.agreeing || t.Starts >= b.plain && t.Generated >= b.agreeing && t.Evaluations > mostEvaluations
}
