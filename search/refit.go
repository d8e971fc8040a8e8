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
	// sentinels are generated starts that must still agree, where rows are under sentinelRows.
	sentinels, sentinelRows = 2, 1000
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

// holdsAt reports whether a maximum is the remembered one, nearly unchanged.
func (m *memory) holdsAt(p *local.Point, rows int) bool {
	n := float64(rows)
	shift := math.Abs(p.F/n-m.f/float64(m.rows)) * math.Sqrt(n)
	return shift < mostShift && 2*p.Modelled(m.x) < mostMove*mostMove*float64(len(p.Free())+moveSlack)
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
	s.earlier = r.Earlier.frame
	goal := verify.Coarse
	goal.Warm = true
	s.try(s.source.Complete(r.Earlier.X, false), goal)
	lead := s.leader()
	if lead != nil && r.stopped() {
		return s
	}
	if lead == nil || !m.holdsAt(lead.Point, s.Rows()) {
		return nil
	}
	for n := 0; n < sentinels && s.Rows() < sentinelRows; n++ {
		s.try(s.source.Generate(n, starts.Found{Leader: lead.Point, Sound: lead.sound()}), verify.Coarse)
	}
	if len(s.candidates) == 1 {
		s.choose()
	}
	if r.stopped() {
		return s
	}
	if !s.plain() || !m.holdsAt(s.winner.Point, s.Rows()) {
		return nil
	}
	s.compareMaxima(nil)
	s.recalled, s.starts, s.winner.hits = m, s.starts+m.starts, s.winner.hits+m.starts
	return s
}
