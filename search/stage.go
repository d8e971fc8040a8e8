package search

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/local"
	"github.com/mle/mle/internal/profile"
	"github.com/mle/mle/internal/starts"
	"github.com/mle/mle/internal/verify"
	"github.com/mle/mle/objective"
	"gonum.org/v1/gonum/floats"
)

// Heights are in units of log-likelihood.
const sameHeight, rivalMargin = profile.SameHeight, profile.RivalMargin

// A stage is the search on one sample of the units, or on all of them.
type stage struct {
	sample
	survey
	equalMaxima
	source   *starts.Source
	verifier *verify.Verifier

	candidates []*candidate
	winner     *candidate
	starts     int
	// rugged records that starts have come to rest at different places, or might.
	rugged     bool
	skipped    bool // the sample was given up as too small
	skimming   bool
	climbed    float64 // the most that verifying has gained on a smooth candidate
	infeasible error

	recalled *memory      // stands in for the wide search
	earlier  *local.Frame // the curvature of an earlier result
}

func newStage(on sample) *stage {
	const extremeData = 1e120 // has a square near the end of float64
	s := &stage{sample: on, survey: survey{breaks: on.knownBreaks(), scannedF: math.Inf(1), walkedF: math.Inf(1)}}
	rough := on.rough()
	s.source = &starts.Source{Problem: rough.Problem, Rows: s.Rows(), Terms: rough.Terms, Columns: s.columns, Rand: s.rng}
	s.verifier = &verify.Verifier{Units: on, LeastSpread: math.Inf(1), Direct: s.auto, Steps: s.steps, ManyParams: starts.BudgetShare(s.space) < 1}
	for _, b := range s.breaks {
		if b.Periodic {
			s.verifier.Cycles = append(s.verifier.Cycles, b.Param)
		}
	}
	for _, c := range s.columns {
		s.verifier.LeastSpread = min(s.verifier.LeastSpread, c.Spread())
		s.verifier.ExtremeData = s.verifier.ExtremeData || max(c.Size(), 1/c.Size()) > extremeData
	}
	return s
}

// explore runs the given starts and then generated ones, and chooses the winner.
// below is the stage on fewer rows, or nil.
func (s *stage) explore(below *stage) {
	peaked := slices.ContainsFunc(s.locations(), func(l objective.Location) bool { return l.Covariate })
	s.rugged = peaked || starts.ExpectRivals(s.space)
	s.runGiven(below)
	// A subsample may lack the rows that some of many parameters rest on.
	if lead := s.leader(); !s.whole && s.verifier.ManyParams && lead != nil && !s.isBowl(lead) {
		s.skipped = true
		return
	}
	if below != nil && below.dominant() { // a cycle that stands out among a few rows does among all
		s.breaks = slices.DeleteFunc(s.breaks, func(b objective.Break) bool { return b.Periodic })
	}
	s.scanBreaks()
	if s.endsAtFirst() || s.bearsOut(below) {
		return
	}
	s.searchWidely(peaked)
	s.runFlips()
	if s.Effort < OneStart && s.goesOn() {
		s.lookFurther()
	}
	if c := s.winner; s.goesOn() && s.Effort != Bare && c.verdict.MayHideRise() && c.verdict.Status() != NoMaximum {
		s.approach(c)
	}
}

// searchWidely runs the generated starts. A sum of peaks is built first, and any other
// model with locations is tried as one only if those starts fail.
func (s *stage) searchWidely(peaked bool) {
	if peaked {
		s.placeParts()
	}
	s.widen()
	if !peaked && s.winner != nil && !s.winner.converged() && len(s.locations()) > 0 {
		s.placeParts()
		s.choose()
	}
}

// goesOn reports whether there is a winner to improve on, and the search may continue.
func (s *stage) goesOn() bool { return s.winner != nil && !s.stopped() }

func (s *stage) isBowl(c *candidate) bool {
	defer s.bill(&s.counts.Verifier)()
	return c.sound() && verify.IsBowl(c.Point)
}

// bearsOut reports whether the wide search that was made on fewer rows stands.
func (s *stage) bearsOut(below *stage) bool {
	if below == nil || s.Rows() <= wideRows || s.Effort == Thorough {
		return false
	}
	s.choose()
	if s.winner == nil || s.stopped() || s.winner.verdict.Degenerate() || s.winner.verdict.Status() != below.winner.verdict.Status() {
		return false
	}
	s.starts, s.winner.hits = max(s.starts, below.starts), max(s.winner.hits, below.winner.hits)
	return true
}

// lookFurther makes the searches that depend on what the winner is.
func (s *stage) lookFurther() {
	if s.Noisy() && s.winner.verdict.Noisy() { // it would only find other peaks of noise
		return
	}
	const mostRounds = 8
	for round := 0; round < mostRounds && s.goesOn(); round++ {
		if !s.lookAround(round == 0) {
			break
		}
	}
	// Before denying a maximum, or taking one that is no bowl, look everywhere.
	// The verifier's probes may also have led off a plateau into new country.
	if s.goesOn() && len(s.breaks) == 0 && (s.climbed > 1 || !s.winner.verdict.Bowl()) {
		s.rugged = s.rugged || !s.winner.verdict.Bowl()
		s.winner.hits = 1
		s.widen()
	}
}

// lookAround makes one round of those searches, and reports whether another may gain.
func (s *stage) lookAround(first bool) bool {
	before := s.winner.F
	if s.rugged || !s.winner.verdict.Bowl() {
		s.findBreaks()
	}
	if s.scanBreaks() || s.winner.verdict == nil {
		s.choose()
	}
	if s.winner != nil && !s.winner.converged() && s.revive() {
		s.choose()
		return true
	}
	if !s.rugged || s.Rows() > wideRows || s.winner == nil {
		return false
	}
	if s.winner.F < before-realGain && first { // there may be more breaks to find from here
		return true
	}
	for _, x := range s.source.Slide(s.rivals(s.winner)) {
		s.try(x, verify.Coarse)
	}
	s.walk(s.winner)
	s.choose()
	return s.winner != nil && !(s.winner.F > before-realGain)
}

// runGiven runs the maxima of the stage below, the settings' starts, and one that is
// made from nothing.
func (s *stage) runGiven(below *stage) {
	given, enough := s.Starts, math.MaxInt
	if s.Effort >= OneStart {
		enough = 1
	}
	if below != nil {
		given = s.inherit(below)
		if s.Rows() > wideRows && below.winner.verdict.Status() == Converged {
			enough = min(enough, max(1, len(given)))
		}
		given = append(given, s.Starts...)
	}
	goal := verify.Coarse
	goal.Iterations = 1000 // a given start may follow a long curved valley to its end
	if s.Effort == Bare {
		goal = verify.Fine
	}
	blank := slices.Repeat([]float64{math.NaN()}, len(s.space.Domains))
	hints := append(slices.Clone(given), blank)
	if s.whole && s.runsStraight(hints[0]) {
		return
	}
	for i, hint := range hints {
		if i > 0 && len(s.candidates) > 0 && (i >= enough || floats.Same(hint, given[i-1]) || s.hasFirstMaximum()) {
			break
		}
		x := s.source.Complete(hint, s.Effort == Bare)
		s.try(x, goal)
		if s.UserStart && below == nil && i == 0 && !s.whole {
			s.userStart = x
		}
	}
}

// widen runs generated starts until the budget is spent, and chooses the winner.
func (s *stage) widen() {
	budget := s.source.Budget(s.Effort == Thorough)
	for n := 0; !s.stopped() && (s.Effort < OneStart || len(s.candidates) == 0); n++ {
		var found starts.Found
		lead := s.leader()
		if budget.Spent(s.tally(lead, n)) || lead != nil && s.starts >= starts.LeastStarts && verify.TooNoisy(lead.Point) {
			break
		}
		if lead != nil {
			found = starts.Found{Leader: lead.Point, Sound: lead.sound(), Rivals: s.rivals(lead)}
		}
		s.try(s.source.Generate(n, found), verify.Coarse)
	}
	// Runs that cannot finish may be winding round an unknown frequency, and so would the verifier.
	if lead := s.leader(); s.Exact < calculus.Hessian && s.rugged && s.Effort < OneStart && s.Rows() <= wideRows && lead != nil && lead.hits < starts.LeastStarts {
		s.walk(lead)
	}
	s.choose()
}

// tally returns what the starts have shown, of which so many belong to this round.
func (s *stage) tally(lead *candidate, generated int) starts.Tally {
	t := starts.Tally{Generated: generated, Starts: s.starts, Evaluations: s.counts.Total(), Rugged: s.rugged,
		Scanned: s.scanned && len(s.cutOff) == 0, Infeasible: len(s.candidates) == 0 && s.infeasible != nil}
	if lead == nil {
		return t
	}
	t.Agreed = lead.hits
	for _, c := range s.candidates {
		if !c.sound() || c.F > lead.F+rivalMargin {
			continue
		}
		t.Rivals++
		if c.hits == 1 {
			t.Singles++
		}
	}
	return t
}

// try runs the solver from x, if that is possible, and files the end point.
func (s *stage) try(x []float64, goal local.Goal) {
	// concaveReach for each row is how far below the top an ordinary likelihood of
	// few rows still curves downward.
	const concaveReach = 0.1
	if x == nil {
		return
	}
	defer s.skim()()
	p := local.NewPoint(s.Problem, x)
	if !p.Possible() {
		return
	}
	goal.Whitened = p.Adopt(s.frame())
	var known *candidate
	if s.Effort != Bare {
		goal.Watch = func(x []float64, height float64) bool {
			known = s.basinOf(x, height)
			return known == nil
		}
	}
	err := s.solveOnSteps(p, goal)
	if s.infeasible == nil {
		s.infeasible = err
	}
	if err != nil || !p.Possible() {
		return
	}
	if known == nil && p.State == local.Unmeasured && s.Effort != Bare { // it may have needed no step
		known = s.basinOf(p.X, p.F+verify.Coarse.Decrement)
	}
	s.starts++
	s.bent = s.bent || p.LowestConcaveF < math.Inf(1)
	if known != nil {
		p.F = known.F
		known.hits++
	}
	// Near the top, a likelihood that curves upward is a sign of further maxima.
	s.rugged = s.rugged || p.LowestConcaveF < p.F+min(rivalMargin, 1+concaveReach*float64(s.Rows()))
	if known == nil {
		s.file(p, x)
	}
}

// frame returns the curvature that a run may start with, or nil. While all runs end
// at one maximum, its curvature is the best guess anywhere.
func (s *stage) frame() *local.Frame {
	if !s.auto || len(s.candidates) != 1 {
		return nil
	}
	return s.candidates[0].Frame()
}

// basinOf returns the known minimum whose quadratic bowl holds x, or nil. The bowl may be
// that of an equal, such as a relabelling.
func (s *stage) basinOf(x []float64, height float64) *candidate {
	// A run may stop up to highest in a bowl, if the model is right within this share.
	const highest, share = 1.0, 0.2
	for _, c := range s.candidates {
		if rise := height - c.F; c.State == local.Stationary && rise > 0 && rise < highest {
			holds := func(top *local.Point) bool {
				return math.Abs(top.Modelled(x)-rise) < share*rise+verify.Coarse.Decrement
			}
			if holds(c.Point) || slices.ContainsFunc(c.images, holds) {
				return c
			}
		}
	}
	return nil
}

// file counts an end point with a candidate that is as high, or makes it a new one.
func (s *stage) file(p *local.Point, start []float64) {
	defer s.bill(&s.counts.Verifier)()
	if s.Effort < OneStart {
		p.Measure(verify.Coarse)
	}
	for _, c := range s.candidates {
		if math.Abs(c.F-p.F) < s.blur(c) && atRest(c.Point) == atRest(p) {
			s.rugged = s.rugged || c.DistanceTo(p.X) > 1
			c.hits++
			if p.F < c.F-sameHeight/2 && c.verdict == nil {
				c.Point, p = p, c.Point
			}
			c.noteEqual(p)
			return
		}
		s.rugged = s.rugged || atRest(p) && atRest(c.Point)
	}
	s.candidates = append(s.candidates, &candidate{Point: p, start: start, hits: 1})
}

// atRest reports whether a run has come to its end, and was not merely stopped.
func atRest(p *local.Point) bool { return p.State == local.Stationary || p.State == local.Unresolved }
