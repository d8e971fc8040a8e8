package search

import (
	"fmt"
	"math"
	"slices"

	"github.com/mle/mle/internal/local"
	"github.com/mle/mle/objective"
	"gonum.org/v1/gonum/floats"
)

// blank returns a result at a candidate, with no verdict and no standard errors.
func (s *stage) blank(c *candidate) *Result {
	p, m := len(c.X), len(s.space.Constraints)
	res := &Result{
		X: c.X, F: c.F, Distance: math.NaN(), Evaluations: s.counts,
		Free: c.Released().Dimension(), Starts: s.starts, Iterations: c.Iterations,
		StdErrs: slices.Repeat([]float64{math.NaN()}, p), AtBound: make([]bool, p), Rough: make([]bool, p),
		Active: make([]bool, m), Multipliers: slices.Repeat([]float64{math.NaN()}, m),
	}
	for j, d := range s.declared.Domains {
		_, fixed := s.Fixed[j]
		res.AtBound[j] = !fixed && d.OnBound(c.X[j])
	}
	return res
}

// bestSoFar returns the best point of a search that was stopped, or nil if it had none. Its
// F is NaN unless it is the objective's own, on all units.
func (s *stage) bestSoFar() *Result {
	if len(s.candidates) == 0 && s.source.Best != nil {
		p := local.NewPoint(s.Problem, s.source.Best)
		p.F = s.source.BestF
		s.candidates = append(s.candidates, &candidate{Point: p})
	}
	if len(s.candidates) == 0 {
		return nil
	}
	s.sort()
	res := s.blank(s.candidates[0])
	if !s.whole || s.source.Problem != s.Problem {
		res.F = math.NaN()
	}
	return res
}

// interrupted reports the best point reached before the context ended, or nil.
func (s *stage) interrupted(cause error) *Result {
	res := s.bestSoFar()
	if res != nil {
		res.Message = fmt.Sprintf("Stopped before the end of the search: %v.", cause)
	}
	return res
}

// cutShort reports the best point reached before the evaluation limit.
func (s *stage) cutShort() (*Result, error) {
	res := s.bestSoFar()
	if res == nil {
		return nil, fmt.Errorf("no possible point was found within the limit of %d evaluations", s.MaxEvaluations)
	}
	if math.IsNaN(res.F) {
		var jet objective.Jet
		if err := s.obj.Eval(&jet, res.X, nil, objective.Value); err != nil {
			return nil, err
		}
		res.F = jet.F
	}
	res.Message = fmt.Sprintf("Stopped at the limit of %d evaluations.", s.MaxEvaluations)
	return res, nil
}

func (s *stage) result() *Result {
	c, v, start := s.winner, s.winner.verdict, s.source.First
	if start == nil {
		start = c.start
	}
	if s.Effort < OneStart && (len(s.cutOff) > 0 || s.tally(c, 0).Inconclusive()) {
		v.AddUnsearched(s.cutOff)
	}
	res := s.blank(c)
	res.Status, res.Message = v.Status(), s.verifier.Message(v, s.Names, s.BoundReasons, start)
	res.Agreed, res.Others = min(c.hits, s.starts), s.others()
	res.Others = res.Others[:min(len(res.Others), len(s.twins)+mostListed)]
	res.Rugged, res.Near = s.rugged, s.near()
	if res.Status != Converged {
		return res
	}
	res.memory = s.remember()
	if res.memory != nil {
		res.frame = c.Frame()
	}
	res.Root, res.Distance = v.Root(), v.Smooth.Distance()
	res.Active, res.Multipliers = v.Smooth.Multipliers()
	for _, j := range v.Rough() {
		res.Rough[j] = true
	}
	for _, j := range c.Free() {
		if !res.AtBound[j] && !res.Rough[j] && res.Root != nil {
			res.StdErrs[j] = floats.Norm(res.Root.RawRowView(j), 2)
		}
	}
	return res
}
