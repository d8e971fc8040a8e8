package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/mle/mle/internal/local"
)

// A field is the end points of the starts on one level.
type field struct {
	*run
	level
	candidates []*candidate
	winner     *candidate
	starts     int
	// rugged records that starts have come to rest at different places, or might.
	rugged     bool
	skipped    bool    // the level was given up as too small
	climbed    float64 // the most that verifying has gained on a smooth candidate
	infeasible error
	highest    trial     // of all that were assessed
	first      []float64 // the best-prepared start, which sets scales
}

// A candidate is an end point, standing for all that were as high.
type candidate struct {
	*local.Point
	start   []float64
	hits    int
	verdict *verdict
}

// sound reports whether the candidate is a maximum, as far as is known.
func (c *candidate) sound() bool {
	if c.verdict != nil {
		return c.verdict.status == Converged
	}
	return c.State == local.Stationary && !c.Weak()
}

// height is the ranking rule: lower is better. An unverified point must win by
// more than its own noise.
func (c *candidate) height() float64 {
	if c.verdict != nil && c.verdict.status == Converged {
		return c.F
	}
	return c.F + 5*c.Noise() + leastGain
}

func (f *field) sort() {
	slices.SortStableFunc(f.candidates, func(a, b *candidate) int { return cmp.Compare(a.height(), b.height()) })
}

// leader returns the best candidate so far that is not on a degenerate edge,
// or nil.
func (f *field) leader() *candidate {
	var best *candidate
	for _, c := range f.candidates {
		if c.State != local.Unresolved && (c.verdict == nil || !c.verdict.degenerate()) && (best == nil || c.height() < best.height()) {
			best = c
		}
	}
	return best
}

// explore runs the given starts and then generated ones, and chooses the winner.
// below is the smaller level's field, or nil.
func (f *field) explore(below *field) {
	f.rugged = f.mayMix()
	f.runGiven(below)
	// A subsample may lack the rows that some of many parameters rest on.
	if lead := f.leader(); !f.whole && f.thrift() < 1 && lead != nil && !f.isBowl(lead) {
		f.skipped = true
		return
	}
	// The wide search has been made on fewer rows. It stands if these bear it out.
	if below != nil && f.rows() > wideRows && f.Effort != Thorough {
		if f.choose(); f.winner != nil && !f.winner.verdict.degenerate() && f.winner.verdict.status == below.winner.verdict.status {
			f.starts, f.winner.hits = max(f.starts, below.starts), max(f.winner.hits, below.winner.hits)
			return
		}
	}
	f.widen()
	f.choose()
	if f.rugged && f.Effort < OneStart && f.rows() < smallSample && f.winner != nil && f.winner.sound() && len(f.winner.Free()) <= mostWalked {
		f.walkOut(f.winner)
		f.choose()
	}
	// Before denying a maximum, or taking one that is no bowl, look everywhere.
	// The verifier's probes may also have led off a plateau into new country.
	if f.winner != nil && f.Effort < OneStart && !f.stopped() && (f.climbed > 1 || !f.winner.verdict.plain()) {
		f.rugged = f.rugged || !f.winner.verdict.plain()
		f.winner.hits = 1
		f.widen()
		f.choose()
	}
	if c := f.winner; c != nil && f.Effort != Bare && !f.stopped() && c.verdict.lost() && c.verdict.status != NoMaximum {
		f.approach(c)
	}
}

// runGiven runs the smaller level's maxima, the settings' starts, and one that is
// prepared from nothing.
func (f *field) runGiven(below *field) {
	given, enough := f.Starts, math.MaxInt
	if f.Effort >= OneStart {
		enough = 1
	}
	if below != nil {
		given = f.inherit(below)
		if f.rows() > wideRows && below.winner.verdict.status == Converged {
			enough = min(enough, max(1, len(given)))
		}
		given = append(given, f.Starts...)
	}
	blank := slices.Repeat([]float64{math.NaN()}, len(f.space.Domains))
	for i, hint := range append(slices.Clone(given), blank) {
		if i > 0 && len(f.candidates) > 0 && (i >= enough || slices.EqualFunc(hint, given[i-1], same)) {
			break
		}
		goal := coarse
		goal.Iterations = firstIterations
		if f.Effort == Bare {
			goal = fine
		}
		x := f.prepare(hint)
		if f.first == nil && x != nil {
			f.first = x
		}
		f.try(x, goal)
	}
}

// widen runs generated starts until enough agree or the budget is spent.
func (f *field) widen() {
	few, many := f.budget()
	if len(f.candidates) == 0 && f.infeasible != nil {
		many = 2 * leastStarts // each failure has already tried several ways
	}
	for n := 0; (n < many || n < crowdedFactor*many && f.crowded()) && !f.stopped(); n++ {
		if f.Effort == Default && f.starts >= many && n >= few && f.counts.Total() > dearSearch {
			return
		}
		lead := f.leader()
		if len(f.candidates) > 0 && f.Effort >= OneStart || lead != nil && f.Effort != Thorough && !f.rugged && lead.hits >= few {
			return
		}
		if lead == nil || !lead.sound() && n%2 == 0 && f.thrift() == 1 {
			f.try(f.afresh(nil), coarse)
		} else {
			f.try(generators[n%len(generators)](f, f.base(lead)), coarse)
		}
	}
}

func same(a, b float64) bool { return a == b || a != a && b != b }

// budget returns how many starts must agree where none disagrees, and the most
// to generate. Few rows are both cheap and prone to several maxima.
func (f *field) budget() (few, many int) {
	rows, k := f.rows(), len(f.space.Domains)
	few = max(leastStarts, min(3*leastStarts, smallSample/rows))
	many = int(f.thrift() * float64(min(mostStarts, startsPerParameter*(k+1))))
	if f.Effort == Thorough {
		return few, 5 * many
	}
	// On many rows, smaller levels have done the wide search already.
	return few, max(2*few, min(many, many*10*firstSample/rows))
}

// thrift is 1, or less where so many parameters make each iteration dear.
func (f *field) thrift() float64 { return min(1, dearParams/float64(len(f.space.Domains))) }

// contenders returns the end points that look like maxima nearly as high as lead.
func (f *field) contenders(lead *candidate) []*candidate {
	return slices.DeleteFunc(slices.Clone(f.candidates), func(c *candidate) bool {
		return lead == nil || !c.sound() || c.F > lead.F+rivalMargin
	})
}

// crowded reports whether a small sample has shown so many contenders that
// there may well be one more.
func (f *field) crowded() bool { return f.rows() < smallSample && len(f.contenders(f.leader())) > 2 }

// base returns the end point to generate from: as often another contender as
// the leader, which may be a spike.
func (f *field) base(lead *candidate) *candidate {
	if rivals := f.contenders(lead); len(rivals) > 1 && f.rng.IntN(2) == 0 {
		return rivals[f.rng.IntN(len(rivals))]
	}
	return lead
}

// try runs the solver from x, if that is possible, and files the end point.
func (f *field) try(x []float64, goal local.Goal) {
	if x == nil {
		return
	}
	p := local.NewPoint(f.Problem, x)
	if !p.Possible() {
		return
	}
	var known *candidate
	if f.Effort != Bare {
		goal.Watch = func(x []float64, height float64) bool {
			known = f.basinOf(x, height)
			return known == nil
		}
	}
	if err := f.solve(p, goal); err != nil {
		if f.infeasible == nil {
			f.infeasible = err
		}
		return
	}
	if !p.Possible() {
		return
	}
	if known != nil {
		p.F = known.F
	}
	// Near the top, a likelihood that curves upward is a sign of further maxima.
	f.rugged = f.rugged || p.Concave < p.F+min(rivalMargin, 1+concaveReach*float64(f.rows()))
	if f.starts++; known != nil {
		known.hits++
		return
	}
	f.file(p, x)
}

// basinOf returns the known minimum whose quadratic bowl holds x, or nil.
func (f *field) basinOf(x []float64, height float64) *candidate {
	for _, c := range f.candidates {
		if rise := height - c.F; c.State == local.Stationary && rise > 0 && rise < basinRise {
			if d := c.DistanceTo(x); math.Abs(d*d/2-rise) < rise/5+coarse.Decrement {
				return c
			}
		}
	}
	return nil
}

func (f *field) file(p *local.Point, start []float64) {
	defer f.bill(&f.counts.Verifier)()
	if f.Effort < OneStart {
		p.Measure(coarse)
	}
	rested := func(p *local.Point) bool { return p.State == local.Stationary || p.State == local.Unresolved }
	for _, c := range f.candidates {
		if math.Abs(c.F-p.F) < sameHeight+min(0.1, 4*c.Noise()) && rested(c.Point) == rested(p) {
			f.rugged = f.rugged || c.DistanceTo(p.X) > 1
			if c.hits++; p.F < c.F-sameHeight/2 && c.verdict == nil {
				c.Point = p
			}
			return
		}
		f.rugged = f.rugged || rested(p) && rested(c.Point)
	}
	f.candidates = append(f.candidates, &candidate{Point: p, start: start, hits: 1})
}
