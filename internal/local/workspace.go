package local

import (
	"github.com/mle/mle/internal/calculus"
	"gonum.org/v1/gonum/mat"
)

// A workspace holds the temporaries of all the points of one problem. No point
// keeps any of it.
type workspace struct {
	owner    *Problem
	value    calculus.Jet
	stencil  calculus.Stencil
	declared mat.Dense
	// Each has room for every parameter. The first three do not outlast a call.
	du, z, row          []float64
	x, step, axisLength []float64
}

// workspace returns the problem's workspace. A copy of a problem gets its own.
func (pr *Problem) workspace() *workspace {
	if pr.work == nil || pr.work.owner != pr {
		n := len(pr.Space.Domains)
		s := make([]float64, 6*n)
		pr.work = &workspace{owner: pr, du: s[:n], z: s[n : 2*n], row: s[2*n : 3*n], x: s[3*n : 4*n], step: s[4*n : 5*n], axisLength: s[5*n:]}
	}
	return pr.work
}
