package constraint

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Box returns the space with the given domains and nothing more.
func Box(domains ...Domain) *Space { return &Space{Domains: slices.Clone(domains)} }

// Vector returns the space of n values that each lie in d.
func Vector(n int, d Domain) *Space {
	return &Space{Domains: slices.Repeat([]Domain{d}, max(n, 0))}
}

// Simplex returns the space of n weights that sum to 1. A weight may be
// exactly 0.
func Simplex(n int) *Space {
	s := Vector(n, Unit)
	s.Runs = []Run{{Kind: SumsToOne, To: len(s.Domains)}}
	return s.With(Constraint{
		Name:     "sum == 1",
		Equality: true,
		Linear:   true,
		Func:     func(x []float64) float64 { return floats.Sum(x) - 1 },
		Grad: func(dst, _ []float64) {
			for i := range dst {
				dst[i] = 1
			}
		},
	})
}

// Ordered returns the space of n values in d that never fall. Neighbours may
// be equal.
func Ordered(n int, d Domain) *Space {
	s := Vector(n, d)
	s.Runs = []Run{{Kind: NeverFalls, To: len(s.Domains)}}
	for i := 1; i < n; i++ {
		s.Constraints = append(s.Constraints, Constraint{
			Name:   fmt.Sprintf("[%d] <= [%d]", i, i+1),
			Linear: true,
			Func:   func(x []float64) float64 { return x[i-1] - x[i] },
			Grad: func(dst, _ []float64) {
				clear(dst)
				dst[i-1], dst[i] = 1, -1
			},
		})
	}
	return s
}

// Covariance returns the space of positive definite k×k matrices. Its
// k(k+1)/2 entries are the lower triangle, row by row: (1,1), (2,1), (2,2), ….
// [Matrix] unpacks them.
func Covariance(k int) *Space {
	s := &Space{Regions: []func([]float64) bool{func(x []float64) bool {
		return new(mat.Cholesky).Factorize(Matrix(x))
	}}}
	for i := range k {
		for j := range i + 1 {
			d := Real
			if i == j {
				d = Positive
			}
			s.Domains = append(s.Domains, d)
			s.Labels = append(s.Labels, fmt.Sprintf("%d,%d", i+1, j+1))
		}
	}
	s.Runs = []Run{{Kind: Definite, To: len(s.Domains)}}
	return s
}

// Correlation returns the space of k×k correlation matrices, which are positive definite
// with 1 on the diagonal. Its k(k-1)/2 entries are those above the diagonal, row by row:
// (1,2), (1,3), …, (2,3), …. [CorrelationMatrix] unpacks them.
func Correlation(k int) *Space {
	s := Vector(k*(k-1)/2, Open(-1, 1))
	for i := range k {
		for j := i + 1; j < k; j++ {
			s.Labels = append(s.Labels, fmt.Sprintf("%d,%d", i+1, j+1))
		}
	}
	if k > 2 { // one correlation needs only its domain
		s.Runs = []Run{{Kind: Definite, To: len(s.Domains)}}
		s.Regions = append(s.Regions, func(x []float64) bool {
			return new(mat.Cholesky).Factorize(CorrelationMatrix(x))
		})
	}
	return s
}

// Transitions returns the space of k×k matrices whose rows are each a [Simplex], as
// those of a Markov chain are. Its k² entries run row by row: (1,1), (1,2), ….
func Transitions(k int) *Space {
	var rows []*Space
	var labels []string
	for i := range k {
		row := Simplex(k)
		row.Constraints[0].Name = fmt.Sprintf("sum of row %d == 1", i+1)
		rows = append(rows, row)
		for j := range k {
			labels = append(labels, fmt.Sprintf("%d,%d", i+1, j+1))
		}
	}
	s := Join(rows...)
	s.Labels = labels
	return s
}

// Matrix returns the symmetric matrix whose lower triangle, row by row, is x.
// It panics if len(x) is not a positive triangular number.
func Matrix(x []float64) *mat.SymDense {
	k := int(math.Sqrt(float64(2 * len(x))))
	if k*(k+1)/2 != len(x) {
		panic(fmt.Sprintf("constraint: %d values are not a lower triangle", len(x)))
	}
	m := mat.NewSymDense(k, nil)
	for i := range k {
		for j := range i + 1 {
			m.SetSym(i, j, x[i*(i+1)/2+j])
		}
	}
	return m
}

// CorrelationMatrix returns the symmetric matrix that has 1 on its diagonal and x above it,
// row by row. It panics if len(x) is not a triangular number.
func CorrelationMatrix(x []float64) *mat.SymDense {
	k := 1 + int(math.Sqrt(float64(2*len(x))))
	if k*(k-1)/2 != len(x) {
		panic(fmt.Sprintf("constraint: %d values are not an upper triangle", len(x)))
	}
	m := mat.NewSymDense(k, nil)
	for i := range k {
		m.SetSym(i, i, 1)
		for j := i + 1; j < k; j++ {
			m.SetSym(i, j, x[0])
			x = x[1:]
		}
	}
	return m
}
