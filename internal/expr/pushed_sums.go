package expr

import (
	"cmp"
	"math"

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

// Cancellation returns how many times the terms of the matrix's quadratic form at a step outweigh their
// sum. The form's error is that of an entry, times this.
func (s *Sums) Cancellation(step []float64) float64 {
	m := s.change.variables
	moves := make([]float64, m)
	s.change.point(moves, step)
	var sum, size float64
	for i, a := range moves {
		for j := 0; a != 0 && j < m; j++ {
			term := a * s.change.hess[i*m+j] * moves[j]
			sum, size = sum+term, size+math.Abs(term)
		}
	}
	if size == 0 {
		return 1
	}
	return size / math.Abs(sum)
}

// Redundant returns parameters, apart from the fixed ones, that must be held for the rest to have no
// straight ridge. Along one, the curvature is under least times what its terms come to.
func (s *Sums) Redundant(fixed map[int]float64, least float64) (redundant []int) {
	const noSlope = 1e-6 // in the same units
	m, p := s.change.variables, s.change.params
	sizes := make([]float64, p)
	for _, l := range s.change.links {
		sizes[l.param] += l.weight * l.weight * math.Abs(s.change.hess[l.variable*(m+1)])
	}
	basis := mat.NewDense(p, p, nil)
	for j, size := range sizes {
		basis.Set(j, j, 1/math.Sqrt(cmp.Or(size, 1)))
	}
	var jet calculus.Jet
	s.Along(&jet, basis)
	// Elimination leaves each parameter the curvature and the slope that the earlier ones cannot give.
	left := mat.DenseCopyOf(jet.Hess)
	for j := range p {
		row := left.RawRowView(j)
		switch _, held := fixed[j]; {
		case held:
		case math.Abs(row[j]) < least && math.Abs(jet.Grad[j]) < noSlope:
			redundant = append(redundant, j)
		default:
			for i := j + 1; i < p; i++ {
				share := row[i] / row[j]
				floats.AddScaled(left.RawRowView(i), -share, row)
				jet.Grad[i] -= share * jet.Grad[j]
			}
		}
	}
	return redundant
}

// Along stores the gradient and the matrix along the columns of a basis in dst. It may be called concurrently.
func (s *Sums) Along(dst *calculus.Jet, basis *mat.Dense) {
	_, k := basis.Dims()
	dst.Reset(k, calculus.Hessian)
	own := s.change // with work space of its own
	own.apply(dst, basis, calculus.Hessian)
}
