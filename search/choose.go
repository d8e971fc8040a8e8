package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/mle/mle/internal/local"
	"github.com/mle/mle/internal/profile"
	"github.com/mle/mle/internal/starts"
	"github.com/mle/mle/internal/verify"
)

// mostSettled bounds the candidates verified, and mostUnfinished those that are
// verified in case they had further to go.
const mostSettled, mostUnfinished = 16, 3

// A candidate is an end point, standing for all that were as high.
type candidate struct {
	*local.Point
	start   []float64
	hits    int
	equals  [][]float64     // end points elsewhere that were as high
	images  []*local.Point  // those of them that are stationary
	verdict *verify.Verdict // nil until it is settled
}

func (c *candidate) converged() bool { return c.verdict != nil && c.verdict.Status() == Converged }

// sound reports whether the candidate is a maximum, as far as is known.
func (c *candidate) sound() bool {
	return c.converged() || c.verdict == nil && c.State == local.Stationary && !c.Weak()
}

// height is the ranking rule: lower is better. An unverified point must win by
// more than its own noise.
func (c *candidate) height() float64 {
	const noises = 5
	if c.converged() {
		return c.F
	}
	return c.F + noises*c.Noise() + verify.LeastGain
}

func (s *stage) sort() {
	slices.SortStableFunc(s.candidates, func(a, b *candidate) int { return cmp.Compare(a.height(), b.height()) })
}

// leader returns the best candidate so far that is not on a degenerate edge,
// or nil.
func (s *stage) leader() *candidate {
	var best *candidate
	for _, c := range s.candidates {
		if c.State != local.Unresolved && (c.verdict == nil || !c.verdict.Degenerate()) && (best == nil || c.height() < best.height()) {
			best = c
		}
	}
	return best
}

// rivals returns the end points that look like maxima nearly as high as lead.
func (s *stage) rivals(lead *candidate) (rivals []*local.Point) {
	for _, c := range s.candidates {
		if c.sound() && c.F <= lead.F+rivalMargin {
			rivals = append(rivals, c.Point)
		}
	}
	return rivals
}

// choose verifies candidates from the highest likelihood down, and sets the
// winner. The highest wins, unless it lies on or beside a degenerate edge: then
// the highest broad maximum does, if there is one.
func (s *stage) choose() {
	for settled := 0; settled < mostSettled && !s.stopped(); settled++ {
		s.sort()
		c := s.pick()
		if c == nil || c.verdict != nil {
			s.winner = c
			c = s.unfinished()
			if c == nil {
				return
			}
		}
		s.settle(c)
	}
	s.sort()
	s.candidates = slices.DeleteFunc(s.candidates, func(c *candidate) bool { return c.verdict == nil && !s.stopped() })
	s.winner = s.pick()
}

// pick returns the winner among sorted candidates, or the next to verify.
func (s *stage) pick() *candidate {
	var fallback *candidate
	for _, c := range s.candidates {
		switch v := c.verdict; {
		case v == nil && c.State == local.Unresolved && fallback != nil && !fallback.verdict.Noisy():
		case v == nil:
			return c
		case v.Degenerate():
			if fallback == nil || c.converged() && !fallback.converged() || fallback.verdict.Noisy() && !v.Noisy() {
				fallback = c
			}
		case c.converged() || fallback == nil || v.Status() == NoMaximum && !fallback.converged():
			return c
		}
	}
	return fallback
}

// unfinished returns the best run that was cut short or stopped by a kink, if it
// might yet win and few such have been settled.
func (s *stage) unfinished() *candidate {
	settled := 0
	for _, c := range s.candidates {
		if c.verdict != nil && !c.verdict.Degenerate() {
			settled++
		}
		if c.verdict != nil || atRest(c.Point) || settled >= mostUnfinished {
			continue
		}
		// Beside a plateau, a run that an edge has stopped may be the one maximum.
		if (s.winner.converged() || c.State != local.Stalled) && s.slopesTo(c, s.winner) {
			continue
		}
		if s.winner.converged() && s.winner.hits >= starts.LeastStarts && c.F > s.winner.F+rivalMargin {
			return nil
		}
		return c
	}
	return nil
}

// slopesTo reports whether the straight way from c to the winner, or to an end point that was
// as high, is all uphill in likelihood. Then c is the same maximum, unfinished.
func (s *stage) slopesTo(c, winner *candidate) bool {
	defer s.bill(&s.counts.Verifier)()
	return s.risesTo(c, winner.X) || winner.converged() && slices.ContainsFunc(winner.equals, func(x []float64) bool { return s.risesTo(c, x) })
}

func (s *stage) risesTo(c *candidate, x []float64) bool {
	du, height := profile.Displacement(s.Problem, c.X, x), c.F
	for _, t := range []float64{0.01, 0.1, 0.3, 0.5, 0.7, 0.9} {
		next := s.Value(c.Shifted(du, t))
		if !(next <= height+c.Noise()) {
			return false
		}
		height = next
	}
	return true
}

// leastGap is more than a coarse run can stop short in a curved valley.
const leastGap = 0.01

// mostListed lower maxima are among a result's Others.
const mostListed = 5

// lower returns the end points that look like regular maxima, below the winner but close.
func (s *stage) lower() (lower []*candidate) {
	// Beyond those that are listed, it keeps the ones that a 99 % interval must hold.
	const most, plausible = 40, 3.4
	for _, c := range s.candidates {
		gap := c.F - s.winner.F
		// Where there are kinks, a run may come to rest on one that is no maximum.
		regular := c.verdict == nil && len(s.winner.verdict.Rough()) == 0 || c.verdict != nil && !c.verdict.Degenerate()
		again := slices.ContainsFunc(lower, func(d *candidate) bool { return math.Abs(d.F-c.F) < sameHeight })
		if c.sound() && regular && !again && gap > leastGap && gap < rivalMargin && (len(lower) < mostListed || len(lower) < most && gap < plausible) {
			lower = append(lower, c)
		}
	}
	return lower
}
