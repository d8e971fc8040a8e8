package local

import (
	"math"
	"slices"

	"github.com/mle/mle/internal/calculus"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A face is a bound or a constraint, linearised in basis coordinates: a step z
// keeps it if normal·z ≤ slack, or = slack for an equality.
type face struct {
	normal   []float64 // of unit length, or all zero
	slack    float64
	equality bool
	norm     float64 // of the gradient, which normal and slack were divided by

	constraint int     // its index, or -1 for a bound
	param      int     // of a bound
	bound      float64 // the bound's value
}

// A span is a set of independent faces, with the QR factors of their normals.
type span struct {
	faces []int
	qr    mat.QR
}

func (s *span) factorize(faces []face) {
	if len(s.faces) == 0 {
		return
	}
	normals := mat.NewDense(len(faces[0].normal), len(s.faces), nil)
	for i, f := range s.faces {
		normals.SetCol(i, faces[f].normal)
	}
	s.qr = mat.QR{}
	s.qr.Factorize(normals)
}

// split returns the coefficients of v on the span's normals, and what is left.
func (s *span) split(faces []face, v []float64) (coefs, rest []float64) {
	rest = slices.Clone(v)
	if len(s.faces) == 0 {
		return nil, rest
	}
	var c mat.VecDense
	_ = s.qr.SolveVecTo(&c, false, mat.NewVecDense(len(v), v)) // the normals are independent
	coefs = c.RawVector().Data
	for i, f := range s.faces {
		floats.AddScaled(rest, -coefs[i], faces[f].normal)
	}
	return coefs, rest
}

// independent returns a span of the given faces, leaving out each that the
// earlier ones imply.
func independent(faces []face, among []int) *span {
	s := new(span)
	for _, f := range among {
		if _, rest := s.split(faces, faces[f].normal); calculus.Length(rest) > dependent {
			s.faces = append(s.faces, f)
			s.factorize(faces)
		}
	}
	return s
}

// tangent returns orthonormal rows that span the steps keeping every face of
// s, among k coordinates. s must be neither empty nor full.
func (s *span) tangent(k int) *mat.Dense {
	var q mat.Dense
	s.qr.QTo(&q)
	return mat.DenseCopyOf(q.Slice(0, k, len(s.faces), k).T())
}

// nearest returns the step closest to v that keeps every face, and weights w
// with step = v - Σ w·normal, by the dual method of Goldfarb and Idnani (1983).
// It reports whether any step keeps them all.
func nearest(v []float64, faces []face) (step, weights []float64, ok bool) {
	step, weights = slices.Clone(v), make([]float64, len(faces))
	var s span
	implied := make([]bool, len(faces))
	const entries = 10 // of each face; rounding could otherwise make them cycle
	for range entries * (len(faces) + 1) {
		worst, excess := -1, rounding*calculus.Length(step)
		for i, f := range faces {
			e := floats.Dot(f.normal, step) - f.slack
			if f.equality {
				e = math.Abs(e)
			}
			if e > excess && !implied[i] && !slices.Contains(s.faces, i) {
				worst, excess = i, e
			}
		}
		if worst < 0 {
			break
		}
		sign := math.Copysign(1, floats.Dot(faces[worst].normal, step)-faces[worst].slack)
		for excess > 0 {
			coefs, rest := s.split(faces, faces[worst].normal)
			length := calculus.Length(rest)
			t, drop := math.Inf(1), -1
			if length > dependent {
				t = excess / (length * length)
			} else if excess <= dependent*(1+calculus.Length(v)) {
				implied[worst] = true // redundant, to within rounding
				break
			} else {
				clear(rest)
				length = 0
			}
			for i, f := range s.faces {
				if c := sign * coefs[i]; !faces[f].equality && c > dependent && weights[f]/c < t {
					t, drop = weights[f]/c, i
				}
			}
			if math.IsInf(t, 1) {
				return step, weights, false
			}
			floats.AddScaled(step, -sign*t, rest)
			weights[worst] += sign * t
			for i, f := range s.faces {
				weights[f] -= sign * t * coefs[i]
			}
			excess -= t * length * length
			if drop < 0 {
				s.faces = append(s.faces, worst)
				excess = 0
			} else {
				weights[s.faces[drop]] = 0
				s.faces = slices.Delete(s.faces, drop, drop+1)
			}
			s.factorize(faces)
		}
	}
	return step, weights, true
}
