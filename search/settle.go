package search

import (
	"cmp"
	"math"

	"github.com/mle/mle/internal/local"
	"github.com/mle/mle/internal/verify"
	"github.com/mle/mle/objective"
)

// settle finishes a candidate and verifies it, restarting the solver from any
// better point that the verifier finds.
func (s *stage) settle(c *candidate) {
	const mostRestarts = 6
	defer s.bill(&s.counts.Verifier)()
	before := c.F
	var climb *verify.Verdict // the last whose probe went far uphill
	for restarts := 0; ; restarts++ {
		s.finishAndJudge(c)
		v := c.verdict
		if v.Status() == NotConverged && v.Climbed() {
			climb = v
		} else if climb != nil {
			v.AddClimb(climb)
		}
		if v.Better == nil || s.Effort == Bare || s.stopped() {
			break
		}
		c.Point = c.Clone()
		c.MoveTo(v.Better.X)
		if v.Status() != NotConverged || restarts == mostRestarts {
			break
		}
		c.Rescale()
		if s.auto && restarts > 0 { // Newton's method keeps stopping short
			local.Direct(c.Point, verify.Fine)
			c.Rescale()
		}
	}
	s.verifier.FindGrowth(c.verdict, c.start)
	if !c.verdict.Degenerate() {
		s.noteRegular(c, before)
	}
	s.shareHits(c)
}

// finishAndJudge runs the solver to its end, and sets the verdict there.
func (s *stage) finishAndJudge(c *candidate) {
	if costly, ok := s.units.(objective.Costly); ok {
		// A point that stays well below the winner needs no accurate values.
		if below := func() bool { return s.winner != nil && s.winner.converged() && c.F > s.winner.F+1 }; below() {
			end := s.skim()
			s.finish(c)
			end()
			if below() {
				return
			}
		}
		costly.Refocus()
	}
	s.finish(c)
}

func (s *stage) finish(c *candidate) {
	goal := verify.Fine
	if s.auto && len(s.verifier.Cycles) > 0 { // the verifier's profile gets round a winding valley sooner
		goal.Iterations = verify.Coarse.Iterations / 4
	}
	if len(s.knotted()) > 0 {
		c.Point = c.Released()
		s.climbSteps(c.Point)
	}
	p := c.Clone()
	goal.Whitened = s.auto && p.Adopt(cmp.Or(c.Frame(), s.earlier))
	if c.State != local.Unresolved && s.Effort != Bare && s.solveOnSteps(p, goal) == nil && p.Possible() {
		c.Point = p
	}
	c.verdict = s.verifier.Judge(c.Point)
	if c.verdict.Searched {
		c.verdict = s.verifier.JudgeSearched(c.verdict.Better)
	}
	c.Point = c.verdict.Point
}

// noteRegular records what follows from a verdict that is not degenerate. The
// candidate's value was before until it was settled.
func (s *stage) noteRegular(c *candidate, before float64) {
	if len(c.verdict.Rough()) == 0 && c.State == local.Stationary {
		s.climbed = max(s.climbed, before-c.F)
	}
	if len(s.candidates) > 1 && !s.grouped() && !s.concave {
		s.verifier.FindSpike(c.verdict)
	}
}

// shareHits counts together the starts of candidates that have turned out the same.
func (s *stage) shareHits(c *candidate) {
	own := c.hits
	for _, other := range s.candidates { // which have shared theirs already
		if other != c && other.verdict != nil && other.verdict.Status() == c.verdict.Status() && math.Abs(other.F-c.F) < sameHeight {
			other.hits += own
			c.hits = other.hits
		}
	}
}

// nearTop is close enough to a level top for a probe to reach it, and far enough
// for the rise to be seen.
const nearTop = 0.03

// approach looks for a climb to an indistinct winner, from where runs first come
// near its height.
func (s *stage) approach(c *candidate) {
	defer s.bill(&s.counts.Verifier)()
	from := [][]float64{s.source.First}
	for _, other := range s.candidates {
		// Of equally high points, the one that says most wins.
		if v := other.verdict; v != nil && !v.Degenerate() && other.F < c.F+sameHeight {
			if v.Status() == NoMaximum {
				s.winner = other
				return
			}
			if v.Status() == NotIdentified && c.verdict.Status() == NotConverged {
				s.winner, c = other, other
			}
		}
		if other.F < c.F+nearTop && len(from) <= 2*mostUnfinished {
			from = append(from, other.start)
		}
	}
	for _, start := range from {
		if p := s.stopShort(start, c.F); p != nil {
			c.verdict.AddClimb(s.verifier.Judge(p))
		}
		if c.verdict.Status() == NoMaximum {
			return
		}
	}
}

// stopShort returns where a run from start comes near a height and is still
// measurably below it, or nil.
func (s *stage) stopShort(start []float64, height float64) *local.Point {
	const measurably = 10 * verify.LeastGain
	if start == nil {
		return nil
	}
	p, goal := local.NewPoint(s.Problem, start), verify.Coarse
	goal.Watch = func(_ []float64, f float64) bool { return f > height+nearTop }
	if !p.Possible() || s.solve(p, goal) != nil || p.F > height+nearTop || p.F < height+measurably {
		return nil
	}
	return p
}
