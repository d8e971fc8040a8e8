package expr

import (
	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/internal/numeric"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Sums are what a database has returned for a [Pass]. They stay in the plan's variables, and
// so give the derivatives along any basis with no further pass.
type Sums struct {
	// Value is the sum of the first summand.
	Value  float64
	change change
}

// NewSums returns sums of no rows.
func (p *Pushed) NewSums() *Sums {
	s, m := &Sums{change: newChange(p.plan, p.centres)}, p.plan.variables
	s.change.grad, s.change.hess = make([]float64, m), make([]float64, m*m)
	return s
}

// Add adds the summands' sums over one group of a set. Codes has an entry for each key.
func (s *Sums) Add(pass *Pass, set int, codes, sums []float64) {
	if set == 0 {
		s.Value += sums[0]
	}
	place := func(r *regressor) int {
		if r.key == noKey {
			return r.variable
		}
		return r.variable + int(codes[r.key])
	}
	for _, share := range pass.shares {
		switch {
		case share.set != set:
		case share.i == nil:
			s.change.grad[place(share.j)] += sums[share.summand]
		default:
			s.AddProduct(place(share.i), place(share.j), sums[share.summand])
		}
	}
}

// AddProduct adds to an entry of the matrix, and to its mirror image.
func (s *Sums) AddProduct(i, j int, sum float64) {
	m := s.change.variables
	s.change.hess[i*m+j] += sum
	if i != j {
		s.change.hess[j*m+i] += sum
	}
}

// Finite reports whether the gradient and the matrix are.
func (s *Sums) Finite() bool {
	return numeric.Finite(floats.Sum(s.change.grad) + floats.Sum(s.change.hess))
}

// Along stores the gradient and the matrix along the columns of a basis in dst. It may be called concurrently.
func (s *Sums) Along(dst *calculus.Jet, basis *mat.Dense) {
	_, k := basis.Dims()
	dst.Reset(k, calculus.Hessian)
	own := s.change // with work space of its own
	own.apply(dst, basis, calculus.Hessian)
}
