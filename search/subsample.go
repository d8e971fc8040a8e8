package search

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/local"
	"github.com/mle/mle/internal/profile"
	"github.com/mle/mle/internal/verify"
)

const (
	// firstSample rows, or rowsPerParameter each, show the shape of a likelihood.
	firstSample      = 2000
	rowsPerParameter = 50
	// A stage is worth making if the next has leastRatio times its rows.
	leastRatio = 3
	// stageRatio puts each stage's answer about 5 of the next one's standard
	// errors away, from where Newton's method needs three passes.
	stageRatio = 24
	// carriedDecrement is small beside that distance.
	carriedDecrement = 0.05
	// wideRows is the most on which a search that has been made is made again.
	wideRows = 20 * firstSample
	// surprise is how many times the expected gain shows that a stage has met
	// rows unlike the last one's.
	surprise = 10
)

// sizes returns the sizes of the subsamples to climb through, smallest first.
func (s sample) sizes() []int {
	n, first := s.Rows(), max(firstSample, rowsPerParameter*len(s.space.Domains))
	if s.units == nil || s.Effort == Bare || n < leastRatio*first {
		return nil
	}
	first = max(first, s.leastRows())
	if n < leastRatio*first {
		return nil
	}
	var sizes []int
	// Stages in between save passes, which some objectives do not make.
	for m := n / stageRatio; m > leastRatio*first && !s.summarized(); m /= stageRatio {
		sizes = append(sizes, m)
	}
	sizes = append(sizes, first)
	slices.Reverse(sizes)
	return sizes
}

// searchInStages searches the smallest sample, and carries the answer up through
// the larger ones. Wherever one does not bear the last one out, it is searched afresh.
func (r *run) searchInStages() *stage {
	whole := r.allUnits()
	r.allRows = whole.Rows()
	if s := whole.searchAtOnce(); s != nil {
		return s
	}
	if s := r.refit(whole); s != nil {
		return s
	}
	var last *stage
	var special []int
	for _, m := range append(whole.sizes(), 0) {
		on := whole
		if m > 0 {
			if last != nil && !last.clear() {
				worst, _ := whole.worstUnits(last.winner.X)
				special = append(special, worst...)
				slices.Sort(special)
				special = slices.Compact(special)
			}
			on = whole.draw(m, special, false)
		}
		next := r.searchStage(on, last)
		switch {
		case r.stopped() && last != nil && len(next.candidates) == 0:
			return last
		case r.stopped():
			return next
		case next.skipped:
			last = nil
		case next.winner == nil: // units that a subsample cannot fit, all of them cannot either
			return next
		default:
			last = next
		}
	}
	return last
}

// searchStage returns the finished stage on a sample. Last is the stage on fewer rows, or nil.
func (r *run) searchStage(on sample, last *stage) *stage {
	next := newStage(on)
	if last == nil || !next.carry(last) {
		next.explore(last)
	}
	if last == nil && next.winner != nil {
		r.userStrayed = !slices.Equal(next.winner.start, r.userStart) || !next.dominant()
	}
	r.everRugged = r.everRugged || next.rugged
	if next.whole && last != nil && next.goesOn() {
		next.reconsider(r.everRugged)
	}
	next.compareMaxima(last)
	return next
}

// searchAtOnce returns the finished stage on many rows if they cost no more than few, and
// the first start leads to their only maximum. Otherwise it returns nil.
func (s sample) searchAtOnce() *stage {
	if !s.concave || s.Effort != Default || !s.summarized() || s.sizes() == nil {
		return nil
	}
	only := newStage(s)
	only.source.Terms = func([]float64) []float64 { return nil } // each would be a pass over the rows
	hint := slices.Repeat([]float64{math.NaN()}, len(s.space.Domains))
	if len(s.Starts) > 0 {
		hint = s.Starts[0]
	}
	only.try(only.source.Complete(hint, true), verify.Coarse)
	if len(only.breaks) > 0 || !only.endsAtFirst() {
		return nil
	}
	only.compareMaxima(nil)
	return only
}

// dominant reports whether the winner is a maximum with no close rival.
func (s *stage) dominant() bool {
	v := s.winner.verdict
	return v.Status() == Converged && !v.Degenerate() && len(s.lower()) == 0 && len(s.cutOff) == 0
}

// clear reports whether it is smooth too, and no further rows can put knots beside it.
func (s *stage) clear() bool {
	return s.dominant() && len(s.winner.verdict.Rough()) == 0 && len(s.stations) == 0
}

// inherit returns the maxima of the stage below as starts. One that further rows
// have made impossible is moved inside their edge, or left out.
func (s *stage) inherit(below *stage) (starts [][]float64) {
	// A density may fall to 0 at its edge, too steeply to start from.
	const inward = 0.1 // of the move
	p := below.winner.Clone()
	p.Problem = s.Problem
	for _, m := range append([]*candidate{below.winner}, below.lower()...) {
		p.MoveTo(m.X)
		if p.Possible() {
			starts = append(starts, m.X)
		} else if p.Enter() {
			if inside := p.Shifted(profile.Displacement(s.Problem, m.X, p.X), inward); s.Value(inside) < p.F {
				p.MoveTo(inside)
			}
			starts = append(starts, p.X)
		}
	}
	return starts
}

// refine moves the winner of the stage below to this one, and returns it with its
// first value here. The default solver gets it near the top at little cost.
func (s *stage) refine(below *stage, ratio float64, goal local.Goal) (p *local.Point, before float64) {
	// Only a large subsample gives a Hessian that is good enough to step by.
	if s.auto && below.clear() && s.whole && below.Rows() > leastRatio*firstSample {
		defer s.bill(&s.counts.Solver)()
		return below.winner.Refine(s.Problem, ratio, s.traced(goal))
	}
	p = below.winner.On(s.Problem, ratio)
	return p, p.F
}

// carry brings the winner of the stage below to this one, and reports whether it
// wins here too.
func (s *stage) carry(below *stage) bool {
	ratio := s.share / below.share
	s.starts = below.starts
	goal := verify.Fine
	if !below.clear() {
		goal = verify.Coarse
	} else if !s.whole {
		goal = local.Goal{Decrement: carriedDecrement, Iterations: verify.Coarse.Iterations, Warm: true}
	}
	p, before := s.refine(below, ratio, goal)
	if !p.Possible() || p.State != local.Stationary && (s.solve(p, goal) != nil || !p.Possible()) {
		return false
	}
	c := &candidate{Point: p, start: below.winner.start, hits: below.winner.hits}
	s.candidates = append(s.candidates, c)
	// Sampling alone moves the estimate by a chi-square's worth, times the ratio.
	expected := ratio * float64(len(p.Free())+2) / 2
	if !below.clear() || before-p.F > surprise*expected || p.State != local.Stationary && p.State != local.Unmeasured {
		return false
	}
	v := below.winner.verdict // which stands until the last stage
	if s.whole {
		defer s.bill(&s.counts.Verifier)()
		v = s.verifier.JudgeAgain(p)
		c.Point = v.Point
	}
	if v.Status() != Converged || s.whole && v.Better != nil {
		return false
	}
	c.verdict, s.winner = v, c
	return true
}
