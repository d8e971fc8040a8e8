package bind

import (
	"fmt"
	"math"
	"slices"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/expr"
	"github.com/mle/mle/internal/frame"
	"github.com/mle/mle/internal/numeric"
)

// Shared gathers the parameters of several models, in which one name is one parameter.
type Shared struct {
	declared Declarations
	regions  []func([]float64) bool
	runs     []constraint.Run
}

// Add takes a model's parameters, constraints and reports, and returns where its parameters
// stand among all. A shared one must lie in the domain that each model gives it.
func (s *Shared) Add(b *Bound, start []float64) (places []int, err error) {
	for i, name := range b.Names {
		place := slices.IndexFunc(s.declared.Params, func(p Param) bool { return p.Name == name })
		if place < 0 {
			place = len(s.declared.Params)
			s.declared.Params = append(s.declared.Params, Param{Name: name, Start: []float64{math.NaN()}})
		}
		p := &s.declared.Params[place]
		both := expr.Intersection(p.Domain, b.Space.Domains[i])
		if both.Check() != nil {
			return nil, fmt.Errorf("%s is in %v, and an earlier part has it in %v", name, b.Space.Domains[i], p.Domain)
		}
		p.Domain = both
		if !both.Contains(p.Start[0]) {
			p.Start[0] = start[i]
		}
		if !both.Contains(p.Start[0]) {
			p.Start[0] = math.NaN()
		}
		places = append(places, place)
	}
	known := len(s.declared.Constraints)
	for _, c := range b.Space.Constraints {
		c.Func, c.Grad = placed(c.Func, c.Grad, places)
		if !slices.ContainsFunc(s.declared.Constraints, func(old constraint.Constraint) bool { return s.same(old, c) }) {
			s.declared.Constraints = append(s.declared.Constraints, c)
		}
	}
	s.addRuns(b.Space, places, known)
	for _, inside := range b.Space.Regions {
		s.regions = append(s.regions, func(theta []float64) bool { return inside(numeric.Gather(theta, places)) })
	}
	for _, r := range b.Reports {
		r.Func, r.Grad = placed(r.Func, r.Grad, places)
		s.declared.Reports = append(s.declared.Reports, Report{Name: r.Name, Func: r.Func, Grad: r.Grad, Domain: r.Domain})
	}
	return places, nil
}

// addRuns keeps the runs of a model whose parameters are still adjacent, and whose constraints,
// from the index known on, are new.
func (s *Shared) addRuns(space *constraint.Space, places []int, known int) {
	for _, run := range space.Runs {
		own := places[run.From:run.To]
		if len(own) < 2 || !slices.IsSorted(own) || own[len(own)-1]-own[0] != len(own)-1 {
			continue
		}
		moved := constraint.Run{Kind: run.Kind, From: own[0], To: own[0] + len(own)}
		if run.Kind != constraint.Definite {
			name := space.Constraints[run.Constraint].Name
			i := slices.IndexFunc(s.declared.Constraints[known:], func(c constraint.Constraint) bool { return c.Name == name })
			if i < 0 {
				continue
			}
			moved.Constraint = known + i
		}
		s.runs = append(s.runs, moved)
	}
}

// same reports whether two constraints are one, as where two models declare the same simplex.
// They then have one name, and agree at a point that has no pattern.
func (s *Shared) same(a, b constraint.Constraint) bool {
	if a.Name != b.Name || a.Equality != b.Equality {
		return false
	}
	theta := make([]float64, len(s.declared.Params))
	for i, p := range s.declared.Params {
		lo, _ := p.Domain.Lower()
		hi, _ := p.Domain.Upper()
		theta[i] = constraint.Open(lo, hi).FromFree(math.Sin(float64(i + 1)))
	}
	return a.Func(theta) == b.Func(theta)
}

// Bind returns the model of all the parameters, which has so many rows in all.
func (s *Shared) Bind(rows int, logLik func(theta []float64) float64) (*Bound, error) {
	form := &WholeSample{LogLik: func(theta []float64, _ [][]float64) float64 { return logLik(theta) }}
	b, err := s.declared.Bind(form, &frame.Rows{Len: rows}, nil)
	if err == nil {
		b.Space.Regions, b.Space.Runs = s.regions, s.runs
	}
	return b, err
}

// placed returns a function of the parameters at some places, and its optional gradient,
// as those of all parameters.
func placed(f func([]float64) float64, grad func(dst, theta []float64), places []int) (all func([]float64) float64, allGrad func(dst, theta []float64)) {
	if grad != nil {
		allGrad = func(dst, theta []float64) {
			own := make([]float64, len(places))
			grad(own, numeric.Gather(theta, places))
			clear(dst)
			for i, place := range places {
				dst[place] = own[i]
			}
		}
	}
	return func(theta []float64) float64 { return f(numeric.Gather(theta, places)) }, allGrad
}
