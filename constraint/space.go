// Package constraint describes where parameters may lie, so that a solver can
// step freely while a model sees only legal values.
//
// A [Domain] bounds one parameter. Open ends, as in [Positive], are transformed
// away and never reached. Closed ends, as in [Unit], are kept by projection, so
// an estimate may sit exactly on one. A [Space] joins domains with smooth
// equalities and inequalities; [Box], [Simplex], [Ordered], [Covariance],
// [Correlation] and [Transitions] are ready-made.
//
// A function is never called outside its domains and regions, and a model's
// never outside a ready-made space. It may be called where another
// [Constraint] does not hold.
package constraint

import (
	"fmt"
	"slices"
)

// A Constraint is a smooth condition on all the parameters of a space:
// Func(x) = 0 if it is an equality, else Func(x) ≤ 0.
//
// Its multiplier λ at a minimum of f satisfies ∇f + Σ λ∇Func = 0. So λ is how
// fast the log-likelihood would rise if 0 were replaced by a larger number, and
// it is never negative for an inequality.
type Constraint struct {
	Name     string // names it in results and errors
	Equality bool
	Func     func(x []float64) float64
	Grad     func(dst, x []float64) // optional: differences are used without it
	// Linear promises that Func is a constant plus a multiple of each parameter, which spares
	// measuring its curvature.
	Linear bool
}

// Equal returns the constraint f(x) = 0.
func Equal(name string, f func(x []float64) float64) Constraint {
	return Constraint{Name: name, Equality: true, Func: f}
}

// LessEqual returns the constraint f(x) ≤ 0.
func LessEqual(name string, f func(x []float64) float64) Constraint {
	return Constraint{Name: name, Func: f}
}

// A Space is a set of parameter vectors.
type Space struct {
	// Domains has one entry for each parameter.
	Domains []Domain
	// Constraints must hold at a solution.
	Constraints []Constraint
	// Regions are open sets that domains cannot state, such as the positive
	// definite matrices. Every point outside one is impossible.
	Regions []func(x []float64) bool
	// Labels, if set, name the entries of a block in place of 1, 2, 3, ….
	Labels []string
	// Runs marks the parts that are ready-made spaces, which a model's Go functions never leave.
	Runs []Run
}

// A Run is the parameters from From up to To, which are of one kind. The space's constraints
// that say so, if any, begin at the index Constraint.
type Run struct {
	Kind       RunKind
	From, To   int
	Constraint int
}

// A RunKind says what holds of a run.
type RunKind int

// The kinds of run.
const (
	SumsToOne  RunKind = iota // as in a [Simplex]
	NeverFalls                // as in [Ordered]
	Definite                  // as in a [Covariance] or a [Correlation]
)

// Contains reports whether x lies in every domain and region. It does not test
// the constraints.
func (s *Space) Contains(x []float64) bool {
	for i, d := range s.Domains {
		if !d.Contains(x[i]) {
			return false
		}
	}
	for _, inside := range s.Regions {
		if !inside(x) {
			return false
		}
	}
	return true
}

// Check returns an error if the space is malformed.
func (s *Space) Check() error {
	for i, d := range s.Domains {
		if err := d.Check(); err != nil {
			return fmt.Errorf("parameter %d: %w", i+1, err)
		}
	}
	for _, r := range s.Runs {
		if r.From < 0 || r.To < r.From || r.To > len(s.Domains) || r.Kind != Definite && r.To > r.From+1 && (r.Constraint < 0 || r.Constraint >= len(s.Constraints)) {
			return fmt.Errorf("the run from %d up to %d does not suit the space's domains and constraints", r.From, r.To)
		}
	}
	for i, c := range s.Constraints {
		if c.Func == nil {
			return fmt.Errorf("constraint %d (%s) has no Func", i+1, c.Name)
		}
	}
	return nil
}

// With returns the space with more constraints. It leaves s as it is.
func (s *Space) With(constraints ...Constraint) *Space {
	t := *s
	t.Constraints = slices.Concat(s.Constraints, constraints)
	return &t
}

// Join returns the space of the vectors made of one vector from each block, in
// order. It has no labels.
func Join(blocks ...*Space) *Space {
	joined := new(Space)
	for _, b := range blocks {
		from := len(joined.Domains)
		to := from + len(b.Domains)
		joined.Domains = append(joined.Domains, b.Domains...)
		for _, r := range b.Runs {
			joined.Runs = append(joined.Runs, Run{r.Kind, from + r.From, from + r.To, len(joined.Constraints) + r.Constraint})
		}
		for _, c := range b.Constraints {
			moved := c
			if c.Func != nil {
				moved.Func = func(x []float64) float64 { return c.Func(x[from:to]) }
			}
			if c.Grad != nil {
				moved.Grad = func(dst, x []float64) {
					clear(dst)
					c.Grad(dst[from:to], x[from:to])
				}
			}
			joined.Constraints = append(joined.Constraints, moved)
		}
		for _, inside := range b.Regions {
			joined.Regions = append(joined.Regions, func(x []float64) bool { return inside(x[from:to]) })
		}
	}
	return joined
}
