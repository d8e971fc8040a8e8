package search

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/mle/mle/internal/local"
	"github.com/mle/mle/internal/symmetry"
	"github.com/mle/mle/internal/verify"
	"gonum.org/v1/gonum/mat"
)

const (
	// mostTwins are listed, since an angle has endlessly many.
	mostTwins = 3
	// mostEquals end points are kept beside a candidate.
	mostEquals = 12
	// mostSwapped parameters have few enough pairs to try.
	mostSwapped = 24
)

// equalMaxima holds what a stage knows of maxima that are as high as one another.
type equalMaxima struct {
	// bent records that a run has met upward curvature. Without any, the likelihood may
	// well be concave, and so have one maximum.
	bent bool
	// symmetries are the moves that have led to an equally high point.
	symmetries []symmetry.Move
	// twins are as high as the winner, and are no mere relabellings of it.
	twins []Maximum
}

// noteEqual keeps an end point that is as high as c, if it lies elsewhere.
func (c *candidate) noteEqual(p *local.Point) {
	near := func(x []float64) bool { return !(p.DistanceTo(x) > 1) }
	if len(c.equals) < mostEquals && atRest(p) && !near(c.X) && !slices.ContainsFunc(c.equals, near) {
		c.equals = append(c.equals, p.X)
		if p.State == local.Stationary {
			c.images = append(c.images, p)
		}
	}
}

// compareMaxima decides what is to be said of the maxima beside the winner. below is the
// stage on fewer rows, or nil.
func (s *stage) compareMaxima(below *stage) {
	if s.soleMaximum() {
		return
	}
	if s.whole {
		s.verifyOthers()
	}
	s.weighEquals(below)
	if s.whole && !s.stopped() {
		s.alignOthers()
	}
}

// weighEquals looks for maxima as high as the winner, makes the preferred one win, and
// keeps the twins among the rest.
func (s *stage) weighEquals(below *stage) {
	if s.Effort == Bare || s.winner == nil || !s.winner.converged() || s.stopped() {
		return
	}
	defer s.bill(&s.counts.Search)()
	var inherited [][]float64
	if below != nil {
		inherited = s.inheritTwins(below)
	}
	var guesses []symmetry.Move
	if below == nil || s.rugged && s.Rows() <= wideRows {
		s.runSwaps()
		guesses = s.guessMoves()
	}
	if s.winner == nil || !s.winner.converged() {
		return
	}
	equals := s.endedEqual()
	reflected, held := s.reflect(guesses)
	equals, s.symmetries = append(equals, reflected...), slices.Concat(s.symmetries, held)
	if len(equals)+len(inherited) == 0 && len(s.symmetries) == 0 && !s.rugged {
		return
	}
	s.learn()
	equals = append(equals, s.winner.X)
	s.prefer(equals)
	if s.Effort < OneStart {
		reflected, _ = s.reflect(s.symmetries)
		s.listTwins(slices.Concat(reflected, equals, inherited))
	}
}

// inheritTwins takes over the symmetries of the stage below, and returns those of its
// twins that no simple move leads to.
func (s *stage) inheritTwins(below *stage) (twins [][]float64) {
	s.symmetries = slices.Clone(below.symmetries)
	for _, m := range below.twins {
		if move := below.located(below.winner).Learn(m.X); move != nil {
			s.symmetries = append(s.symmetries, move)
		} else {
			twins = append(twins, m.X)
		}
	}
	return twins
}

// runSwaps runs from the winner with two parameters swapped, for twins in which the
// others change too, as in a curve of two rates. That adds at most about a quarter to the starts.
func (s *stage) runSwaps() {
	const leastParams, startsEach = 3, 4
	n := len(s.winner.Free())
	if !s.bent || len(s.columns) == 1 || s.Effort >= OneStart || n < leastParams || n > mostSwapped {
		return
	}
	swaps := symmetry.Swaps(s.space.Domains)
	if len(swaps) > max(leastParams, s.starts/startsEach) {
		return
	}
	for _, swap := range swaps {
		s.try(swap(s.winner.X, nil), verify.Coarse)
	}
	s.choose()
}

// guessMoves returns the simple moves that cost little beside the search so far.
func (s *stage) guessMoves() (moves []symmetry.Move) {
	// The evaluations so far, most of them with derivatives, for each value to be spent.
	const ifConcave, ifBent = 12, 2
	const unspent = 40 // after one start, few moves lead nearer to it and are tried
	domains, allowed := s.space.Domains, s.counts.Total()/ifConcave
	if s.bent || s.rugged {
		allowed = s.counts.Total() / ifBent
	}
	if s.Effort == OneStart {
		if s.target() == nil {
			return nil
		}
		allowed += unspent
	}
	for _, kind := range symmetry.Simple {
		if len(domains) > min(allowed, mostSwapped) {
			break
		}
		if more := kind(domains); len(moves)+len(more) <= allowed {
			moves = append(moves, more...)
		}
	}
	return moves
}

// endedEqual returns the end points of other runs that may be as high as the winner.
func (s *stage) endedEqual() (equals [][]float64) {
	for _, c := range s.candidates {
		if c != s.winner && c.sound() && math.Abs(c.F-s.winner.F) <= leastGap {
			equals = append(append(equals, c.X), c.equals...)
		}
	}
	return append(equals, s.winner.equals...)
}

// reflect returns the points as high as the winner to which the moves lead, and those moves.
// One start looks only for points that are nearer to it.
func (s *stage) reflect(moves []symmetry.Move) (equals [][]float64, held []symmetry.Move) {
	at := sync.OnceValue(func() symmetry.Point { return s.located(s.winner) })
	for _, move := range moves {
		y := move(s.winner.X, s.target())
		if s.Effort == OneStart && at().Nearer(y, s.target()) <= 0 {
			continue
		}
		if s.asHigh(y, s.winner) && len(at().Changed(y)) > 0 {
			equals, held = append(equals, y), append(held, move)
		}
	}
	return equals, held
}

func (s *stage) asHigh(x []float64, c *candidate) bool {
	return math.Abs(s.Value(x)-c.F) < s.blur(c)
}

// blur is the difference from c's height that counts for none.
func (s *stage) blur(c *candidate) float64 {
	const noises, most = 4, 0.1
	return sameHeight + min(most, noises*c.Noise())
}

// learn adds the symmetries that the end points of equal height show.
func (s *stage) learn() {
	for _, c := range s.candidates {
		if !c.sound() || len(c.equals) == 0 {
			continue
		}
		at := s.located(c)
		for _, y := range c.equals {
			if move := at.Learn(y); move != nil && len(s.symmetries) < 2*mostEquals {
				s.symmetries = append(s.symmetries, move)
			}
		}
	}
}

// target returns the point to which the nearest of equal maxima is wanted, or nil.
func (s *stage) target() []float64 {
	if s.Branch != nil || !s.UserStart || len(s.Starts) == 0 {
		return s.Branch
	}
	return s.Starts[0]
}

// located returns a candidate with its standard errors.
func (s *stage) located(c *candidate) symmetry.Point {
	at, root := symmetry.Point{Domains: s.space.Domains, X: c.X, StdErrs: make([]float64, len(c.X))}, c.Root()
	if c.verdict != nil {
		root = c.verdict.Root()
	}
	for j := 0; root != nil && j < len(c.X); j++ {
		if se := mat.Norm(root.RowView(j), 2); se < math.Inf(1) {
			at.StdErrs[j] = se
		}
	}
	return at
}

// prefer moves the winner to the equal that is nearest to the user's start, or else
// is the plainest. It is one of those given, or a symmetry leads to it.
func (s *stage) prefer(equals [][]float64) {
	const leastMerit = math.SmallestNonzeroFloat64
	cycles := s.cycles()
	merit := func(at symmetry.Point, y []float64) float64 {
		gain := at.Nearer(y, s.target())
		if gain == 0 && s.Effort < OneStart && at.Plainer(y, cycles) {
			return leastMerit
		}
		return gain
	}
	first := s.located(s.winner)
	at := first
	for _, y := range equals {
		if merit(at, y) > 0 {
			at = at.At(y)
		}
	}
	at = s.descend(at, s.winner, s.target(), s.withRelabellings(), merit)
	if len(first.Changed(at.X)) == 0 {
		return
	}
	if c := s.verified(at.X); c != nil && c.F < s.winner.F+s.blur(s.winner) && s.apart(c.X, s.winner.X) {
		c.Iterations += s.winner.Iterations
		s.winner.Point, s.winner.verdict = c.Point, c.verdict
	}
}

// cycles returns the parameters that are known to be frequencies or periods.
func (s *stage) cycles() symmetry.Cycles {
	cycles := symmetry.Cycles{}
	for _, b := range slices.Concat(s.breaks, s.knownBreaks()) {
		if _, seen := cycles[b.Param]; b.Periodic && !seen {
			grid := b.Places(s.winner.X)
			cycles[b.Param] = len(grid) > 1 && math.Abs(grid[0]) > math.Abs(grid[1])
		}
	}
	return cycles
}

// withRelabellings returns the known symmetries and then, if the model may have
// several parts, the ways of exchanging them.
func (s *stage) withRelabellings() []symmetry.Move {
	if !s.rugged || len(s.space.Domains) > mostSwapped || s.Rows() > wideRows {
		return s.symmetries
	}
	return slices.Concat(s.symmetries, symmetry.Relabellings(s.space.Domains))
}

// descend makes moves of positive merit that keep c's height, while there are any. The
// moves begin with the known symmetries, and it adds any other that it makes to those.
func (s *stage) descend(at symmetry.Point, c *candidate, target []float64, moves []symmetry.Move, merit func(symmetry.Point, []float64) float64) symmetry.Point {
	const mostMoves, evaluationsEach = 12, 8 // of the search so far, for each guess
	type step struct {
		move  int
		merit float64
	}
	known, allowed := min(len(moves), len(s.symmetries)), 2*mostEquals+s.counts.Total()/evaluationsEach
	for range mostMoves {
		var steps []step
		for i, move := range moves {
			if gain := merit(at, move(at.X, target)); gain > 0 {
				steps = append(steps, step{i, gain})
			}
		}
		slices.SortStableFunc(steps, func(a, b step) int {
			return cmp.Or(cmp.Compare(min(1, a.move/max(1, known)), min(1, b.move/max(1, known))), cmp.Compare(b.merit, a.merit))
		})
		steps = steps[:min(len(steps), allowed)]
		i := slices.IndexFunc(steps, func(st step) bool { return s.asHigh(moves[st.move](at.X, target), c) })
		if i < 0 {
			break
		}
		move := moves[steps[i].move]
		if steps[i].move >= known {
			s.symmetries = append(s.symmetries, move)
		}
		at = at.At(move(at.X, target))
	}
	return at
}

// verified returns the regular maximum at or beside x, or nil.
func (s *stage) verified(x []float64) *candidate {
	c := &candidate{Point: local.NewPoint(s.Problem, x), start: x}
	if !c.Possible() {
		return nil
	}
	s.settle(c)
	if s.stopped() || !c.converged() || c.verdict.Degenerate() {
		return nil
	}
	return c
}
