package search

import (
	"maps"
	"math"
	"slices"

	"github.com/mle/mle/internal/local"
	"github.com/mle/mle/internal/starts"
	"github.com/mle/mle/internal/verify"
)

const (
	// Under leastRecalled rows, a few new ones can make a second maximum.
	leastRecalled = 100
	// The data are nearly the same if their number of rows has changed by under mostGrowth, the
	// maximum has moved by under mostMove standard errors in a typical direction, and a row's
	// mean log-likelihood by under mostShift of its standard errors. A row's own scatter is about 1.
	mostGrowth, mostMove, mostShift = 1.25, 1.0, 1.5
	// moveSlack is added to the directions, since a move along few of them varies much.
	moveSlack = 2
	// Under sentinelRows, a generated start must still agree.
	sentinelRows = 1000
)

// A memory is what a wide search has shown: that the likelihood is one smooth bowl, at
// this place and height. A refit hands it on unchanged, so that small changes cannot add
// up to a large one unseen.
type memory struct {
	names  []string
	fixed  map[int]float64
	x      []float64
	f      float64
	rows   int
	starts int
}

// remember returns what the stage's search has shown, or nil if that is no single bowl.
func (s *stage) remember() *memory {
	if s.recalled != nil {
		return s.recalled
	}
	if s.Effort >= OneStart || s.everRugged || !s.plain() || s.winner.hits < starts.LeastStarts || s.Rows() < leastRecalled {
		return nil
	}
	return &memory{names: s.Names, fixed: maps.Clone(s.Fixed), x: slices.Clone(s.winner.X), f: s.winner.F, rows: s.Rows(), starts: min(s.starts, s.winner.hits)}
}

// plain reports whether the winner is a verified bowl, and nothing hints at another maximum.
func (s *stage) plain() bool {
	return !s.rugged && len(s.breaks) == 0 && s.winner != nil && s.winner.converged() && s.winner.verdict.Bowl() && s.clear()
}

// suits reports whether the stage poses the remembered problem, on about as many rows.
func (m *memory) suits(s *stage) bool {
	growth := float64(s.Rows()) / float64(m.rows)
	return slices.Equal(m.names, s.Names) && maps.Equal(m.fixed, s.Fixed) && max(growth, 1/growth) < mostGrowth && s.space.Contains(m.x)
}

// mostRise is how far below the top the remembered maximum may now be.
func mostRise(p *local.Point) float64 {
	return mostMove * mostMove * float64(len(p.Free())+moveSlack) / 2
}

// asHigh reports whether f, on so many rows, is the remembered height but for slack.
func (m *memory) asHigh(f float64, rows int, slack float64) bool {
	n := float64(rows)
	return math.Abs(f-m.f*n/float64(m.rows)) < mostShift*math.Sqrt(n)+slack
}

// holdsAt reports whether a maximum is the remembered one, nearly unchanged.
func (m *memory) holdsAt(p *local.Point, rows int) bool {
	return m.asHigh(p.F, rows, 0) && p.Modelled(m.x) < mostRise(p) && math.IsInf(p.LowestConcaveF, 1)
}

// refit climbs from the earlier result, and returns the stage if what was known of the
// likelihood then still holds. Otherwise it returns nil, and the search must be made afresh.
func (r *run) refit(whole sample) *stage {
	if r.Earlier == nil || r.Earlier.memory == nil || r.Effort != Default || !r.auto {
		return nil
	}
	s, m := newStage(whole), r.Earlier.memory
	if !m.suits(s) || len(s.breaks) > 0 {
		return nil
	}
	x := s.source.Complete(r.Earlier.X, false)
	if x == nil {
		return nil
	}
	c := &candidate{Point: local.NewPoint(s.Problem, x), start: x, hits: 1}
	if !m.asHigh(c.F, s.Rows(), mostRise(c.Point)) {
		return nil
	}
	s.earlier, s.candidates, s.winner, s.starts = r.Earlier.frame, []*candidate{c}, c, 1
	s.settle(c)
	holds := func() bool { return len(s.candidates) == 1 && s.plain() && m.holdsAt(c.Point, s.Rows()) }
	if holds() && s.Rows() < sentinelRows {
		s.try(s.source.Generate(0, starts.Found{Leader: c.Point, Sound: true}), verify.Coarse)
	}
	if r.stopped() {
		return s
	}
	if !holds() {
		return nil
	}
	s.compareMaxima(nil)
	s.recalled, s.starts, s.winner.hits = m, s.starts+m.starts, s.winner.hits+m.starts
	return s
}
