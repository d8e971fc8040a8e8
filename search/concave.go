package search

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/verify"
)

// endsAtFirst reports whether concavity makes further starts needless, and then has chosen
// the winner. They can still help a run that has not reached a bowl, unless they are very slow.
func (s *stage) endsAtFirst() bool {
	if slow := s.concave && s.Effort == Default && s.verifier.ManyParams; !slow && !s.hasFirstMaximum() && !s.mayEndAtCorner() {
		return false
	}
	s.choose()
	if s.winner == nil || s.stopped() {
		return false
	}
	if !s.soleMaximum() && (!s.verifier.ManyParams || s.winner.verdict.Status() == NotConverged) {
		return false
	}
	s.rugged = false
	return true
}

// hasFirstMaximum reports whether a run seems to have reached the one maximum that there can be.
func (s *stage) hasFirstMaximum() bool {
	lead := s.leader()
	return s.concave && s.Effort == Default && lead != nil && lead.sound()
}

// mayEndAtCorner reports whether it is worth verifying a first run that has found no bowl.
func (s *stage) mayEndAtCorner() bool {
	return s.concave && s.Effort == Default && s.summarized() && s.leader() != nil
}

// soleMaximum reports whether the winner is known to be the only maximum.
func (s *stage) soleMaximum() bool {
	return s.concave && s.winner != nil && s.winner.converged() && (s.winner.verdict.Bowl() || s.isSimpleCorner(s.winner))
}

// isSimpleCorner reports whether a verified point is rough only at ends of the support and in
// one more parameter. Kinks in two could hide a ridge that rises between their axes.
func (s *stage) isSimpleCorner(c *candidate) bool {
	defer s.bill(&s.counts.Verifier)()
	rough, kinks := c.verdict.Rough(), 0
	for _, j := range rough {
		excluded := func(towards float64) bool {
			x := slices.Clone(c.X)
			x[j] = math.Nextafter(x[j], towards)
			return s.Excludes(x)
		}
		if !excluded(math.Inf(1)) && !excluded(math.Inf(-1)) {
			kinks++
		}
	}
	return len(rough) > 0 && kinks <= 1 && !c.verdict.Degenerate()
}

// runsStraight reports whether Newton's method soon finds the top of a concave likelihood from
// a start that has had little care. If not, that run is forgotten.
func (s *stage) runsStraight(hint []float64) bool {
	const soon = 15 // iterations, which cost about what that care does
	if !s.concave || s.Effort != Default || !s.auto || s.Exact < calculus.Hessian || s.verifier.ManyParams || len(s.candidates) > 0 {
		return false
	}
	x, goal := s.source.Fill(hint), verify.Coarse
	goal.Iterations = soon
	before := s.starts
	s.try(x, goal)
	if s.hasFirstMaximum() {
		s.source.First = x
		return true
	}
	s.candidates, s.starts = nil, before
	return false
}
