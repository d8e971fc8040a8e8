package search

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/local"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/internal/scan"
	"github.com/mle/mle/objective"
)

func (s sample) hints() objective.Hinted {
	if s.units != nil {
		hints, _ := s.units.(objective.Hinted)
		return hints
	}
	hints, _ := s.obj.(objective.Hinted)
	return hints
}

// knownBreaks returns those that the objective states, and those that findBreaks has found.
func (s sample) knownBreaks() (breaks []objective.Break) {
	hints := s.hints()
	if hints == nil || s.Effort == Bare {
		return nil
	}
	for j := range s.space.Domains {
		own := slices.DeleteFunc(slices.Clone(s.compared), func(c comparison) bool { return c.param != j })
		if len(own) > 0 {
			breaks = append(breaks, objective.Break{Param: j, Places: placesOf(own, hints.Columns())})
		}
	}
	return slices.DeleteFunc(append(breaks, hints.Breaks()...), func(b objective.Break) bool {
		_, fixed := s.Fixed[b.Param]
		return fixed
	})
}

// A comparison is a parameter that a function has been seen to compare with a column, as
// it is or as a window shifts it by the other parameter.
type comparison struct {
	param, column, other int
	window               func(t, other float64) float64
}

// windows give the steps of a start, an end or a centre from a width, and the other way.
// Kinks at such places are those of a regression's residuals, which make no rivals.
var windows = []func(t, other float64) float64{
	func(t, v float64) float64 { return t - v },
	func(t, v float64) float64 { return t + v },
	func(t, v float64) float64 { return t - v/2 },
	func(t, v float64) float64 { return t + v/2 },
	func(t, v float64) float64 { return v - t },
	func(t, v float64) float64 { return 2 * math.Abs(t-v) },
}

// placesOf returns the function that gives the knots of one parameter's comparisons.
func placesOf(comparisons []comparison, columns [][]float64) func(x []float64) []float64 {
	var knots []float64
	return func(x []float64) []float64 {
		if knots != nil && !slices.ContainsFunc(comparisons, func(c comparison) bool { return c.window != nil }) {
			return knots
		}
		knots = nil
		for _, c := range comparisons {
			for _, t := range columns[c.column] {
				if c.window != nil {
					t = c.window(t, x[c.other])
				}
				if numeric.Finite(t) {
					knots = append(knots, t)
				}
			}
		}
		slices.Sort(knots)
		knots = slices.Compact(knots)
		return knots
	}
}

// findBreaks looks for steps and kinks in a function whose form is unknown.
func (s *stage) findBreaks() {
	hints := s.hints()
	if hints == nil || s.Exact == calculus.Hessian || len(s.winner.Released().Free()) > mostScanned {
		return
	}
	// A winner that is no maximum may have a knot outside the rows, where the next best has not.
	points := []*local.Point{local.NewPoint(s.Problem, s.winner.X)} // without the steps that passed for noise
	if i := slices.IndexFunc(s.candidates, func(c *candidate) bool { return c != s.winner }); i >= 0 && !s.winner.converged() {
		points = append(points, local.NewPoint(s.Problem, s.candidates[i].X))
	}
	known := len(s.compared)
	for _, c := range s.comparisons(len(hints.Columns())) {
		if slices.ContainsFunc(s.compared[:known], func(d comparison) bool { return d.param == c.param }) {
			continue
		}
		places := placesOf([]comparison{c}, hints.Columns())
		if slices.ContainsFunc(points, func(p *local.Point) bool { return scan.BreaksAt(p, c.param, places(p.X), c.window != nil) }) {
			s.compared = append(s.compared, c)
		}
	}
	if len(s.compared) == known {
		return
	}
	s.breaks, s.scannedF, s.scanned = s.knownBreaks(), math.Inf(1), false
	s.forgetVerdicts()
}

// forgetVerdicts drops those that were given before a break was known.
func (s *stage) forgetVerdicts() {
	for _, c := range s.candidates {
		c.verdict = nil
	}
}

// comparisons returns those that are worth a test. A window makes both of its parameters rough.
func (s *stage) comparisons(columns int) (all []comparison) {
	const mostColumns, mostRough = 12, 3
	rough := s.winner.verdict.Rough()
	for column := range min(columns, mostColumns) {
		for _, j := range s.winner.Free() {
			all = append(all, comparison{param: j, column: column})
			for _, k := range rough {
				for i := 0; i < len(windows) && k != j && len(rough) <= mostRough && slices.Contains(rough, j); i++ {
					all = append(all, comparison{j, column, k, windows[i]})
				}
			}
		}
	}
	return all
}
