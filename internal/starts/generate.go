package starts

import (
	"math"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/local"
	"gonum.org/v1/gonum/floats"
)

// inner keeps a drawn proportion or quantile this far from 0 and 1.
const inner = 0.1

// Found is what the starts so far have led to.
type Found struct {
	// Leader is the best end point that is not degenerate, or nil. Sound says that it
	// looks like a maximum.
	Leader *local.Point
	Sound  bool
	// Rivals are the end points that look like maxima nearly as high, itself included.
	Rivals []*local.Point
}

// A generator makes a start from the leader.
type generator struct {
	*Source
	Found
}

// ways are used in turn.
var ways = []func(generator) []float64{
	generator.redraw, generator.scatter, generator.relocate, generator.afresh,
	generator.redraw, generator.narrow, generator.narrow, generator.reflect,
}

// Generate returns further start number n.
func (s *Source) Generate(n int, found Found) []float64 {
	if found.Leader == nil || !found.Sound && n%2 == 0 && BudgetShare(s.Space) == 1 {
		return generator{Source: s}.afresh()
	}
	// As often from another rival as from the leader, which may be a spike.
	if len(found.Rivals) > 1 && s.oneIn(2) {
		found.Leader, found.Sound = pick(s, found.Rivals), true
	}
	return ways[n%len(ways)](generator{s, found})
}

func (s *Source) oneIn(n int) bool { return s.Rand.IntN(n) == 0 }

func pick[T any](s *Source, among []T) T { return among[s.Rand.IntN(len(among))] }

// scatter moves the leader along its principal axes by about as much as one row
// leaves it uncertain. That keeps correlated parameters in step.
func (g generator) scatter() []float64 {
	const logSpread = 0.7 // of the length
	directions := g.Leader.Directions()
	if len(directions) == 0 || !g.Sound {
		return g.redraw()
	}
	du := make([]float64, len(g.Leader.X))
	for _, d := range directions {
		floats.AddScaled(du, g.Rand.NormFloat64(), d.Step)
	}
	t := math.Sqrt(float64(g.Rows)) * math.Exp(logSpread*g.Rand.NormFloat64())
	for j, d := range g.Space.Domains {
		if d.Transformed() {
			t = min(t, farLog/math.Abs(du[j]))
		}
	}
	return g.towardLeader(g.Leader.Shifted(du, t))
}

// towardLeader returns the first usable point on the way from x back to the leader.
func (g generator) towardLeader(x []float64) []float64 {
	// A start absurd times worse than the leader is slow, not informative. With
	// hundreds of parameters, so is one that loses more than lossEach in each.
	const absurd, lossEach, steepness = 100, 10, 4
	const mostSteps, shrink = 24, 0.4
	lead := g.Leader
	ceiling := lead.F + max(absurd*math.Pow(BudgetShare(g.Space), steepness)*(float64(g.Rows)+math.Abs(lead.F)), lossEach*float64(len(x)))
	for range mostSteps {
		if g.Value(x) < ceiling {
			return x
		}
		for j := range x {
			x[j] = lead.X[j] + (x[j]-lead.X[j])*shrink
		}
	}
	return nil
}

// redraw draws every parameter anew, on the scale of the leader's value.
func (g generator) redraw() []float64 {
	x := slices.Clone(g.Leader.X)
	for _, j := range g.Leader.Free() {
		// A value that has run away says nothing of the scale.
		if g.First != nil && !g.Sound && g.oneIn(2) {
			x[j] = g.First[j]
		}
		x[j] = g.draw(j, x[j])
	}
	return g.towardLeader(x)
}

// relocate draws one or two parameters anew and keeps the rest, which moves one
// part of a model to another part of the data.
func (g generator) relocate() []float64 {
	x, free := slices.Clone(g.Leader.X), g.Leader.Free()
	if len(free) == 0 {
		return nil
	}
	located := slices.DeleteFunc(slices.Clone(free), func(j int) bool { return g.home(j, x[j]) == nil })
	for _, among := range [][]int{located, free} {
		if len(among) > 0 {
			j := pick(g.Source, among)
			x[j] = g.draw(j, g.Leader.X[j])
		}
	}
	return g.towardLeader(x)
}

// reflect sends parameters that lie in the data to its other end, and proportions
// to their complements. That swaps parts of different kinds.
func (g generator) reflect() []float64 {
	opposite := func(q float64) float64 { return min(1-inner, max(inner, 1-q)) }
	x, moved := slices.Clone(g.Leader.X), false
	for _, j := range g.Leader.Free() {
		d := g.Space.Domains[j]
		if isProportion(d) {
			x[j] = opposite(x[j])
			continue
		}
		// A shape or a spread may lie in the data by chance, and is better off at 1.
		if home := g.home(j, x[j]); home != nil && (!d.Transformed() || x[j] > home.middle() || g.oneIn(3)) {
			rank, _ := slices.BinarySearch(home, x[j])
			x[j], moved = home.at(opposite(float64(rank)/float64(len(home)))), true
		} else if d == constraint.Positive && !farApart(x[j], 1) {
			x[j] = 1
		}
	}
	if !moved {
		return g.redraw()
	}
	return g.towardLeader(x)
}

// home returns a column that parameter j's value v could have been drawn from, or
// nil. The data as it is comes before its logs and reciprocals.
func (s *Source) home(j int, v float64) Column {
	d := s.Space.Domains[j]
	var homes [3][]Column
	if s.forms == nil {
		for _, c := range s.Columns[:min(len(s.Columns), 2*mostColumns)] {
			s.forms = append(s.forms, c.forms())
		}
	}
	for _, forms := range s.forms {
		for i, form := range forms {
			if form.holds(v) && d.Contains(form.at(inner)) && d.Contains(form.at(1-inner)) {
				homes[i] = append(homes[i], form)
			}
		}
	}
	for _, among := range homes {
		if among != nil {
			return pick(s, among)
		}
	}
	return nil
}

// draw returns a random value for parameter j, of the same kind as like.
func (s *Source) draw(j int, like float64) float64 {
	d := s.Space.Domains[j]
	if home := s.home(j, like); home != nil && (d == constraint.Real || s.oneIn(2)) {
		// Most go where the rows are, and some evenly, to reach small far groups.
		v := home.at(s.Rand.Float64())
		if s.oneIn(3) {
			v = home[0] + s.Rand.Float64()*(home[len(home)-1]-home[0])
		}
		if d.Contains(v) {
			return v
		}
	}
	factor := math.Exp(s.Rand.NormFloat64())
	lo, hi := ends(d)
	size := min(like-lo, hi-like)
	if d == constraint.Real {
		size = like
		if s.oneIn(3) {
			size = -like
		}
	}
	if size == 0 {
		size = 1
	}
	return place(d, size*factor, size*factor, inner+(1-2*inner)*s.Rand.Float64())
}

// afresh owes nothing to the leader. It mends the best of a few guesses.
func (g generator) afresh() []float64 {
	const fewGuesses, manyGuesses = 4, 30
	best, guesses := noTrial, fewGuesses
	if g.Leader == nil {
		guesses = manyGuesses
	}
	for range guesses {
		if t := g.assess(g.guess(), best.lost > 0); t.beats(best, 0) {
			best = t
		}
	}
	if best.lost > 0 || BudgetShare(g.Space) == 1 { // else the way back to the leader mends it for less
		best = g.mend(best, g.Rand.Perm(len(best.x)), 1+grossError/decade*float64(g.Rows))
	}
	switch {
	case best.lost > 0:
		return nil
	case g.Leader == nil:
		return best.x
	}
	return g.towardLeader(best.x)
}

// guess draws each parameter from the data's locations and scales, or from round sizes.
func (s *Source) guess() []float64 {
	const positive = 0.4 // shifts a Normal draw, so that two signs in three are +
	x, c := make([]float64, len(s.Space.Domains)), Column{-1, 0, 1}
	for j, d := range s.Space.Domains {
		// Parameters mostly take their units from one column.
		if len(s.Columns) > 0 && (j == 0 || s.oneIn(4)) {
			c = pick(s, s.Columns)
		}
		size, spread := math.Exp(s.Rand.NormFloat64()), c.Spread()
		size *= pick(s, []float64{1, 1, 1, spread, spread, spread, c.Size(), 1 / c.Size(), 1 / spread})
		x[j] = place(d, math.Copysign(size, s.Rand.NormFloat64()+positive), size, s.Rand.Float64())
		below, above := c.outside()
		location := pick(s, []float64{below, above, c.at(s.Rand.Float64()), c.at(s.Rand.Float64())})
		if d.Contains(location) && (s.oneIn(4) || d == constraint.Real && s.oneIn(2)) {
			x[j] = location
		}
	}
	return x
}
