package bind

import (
	"slices"
	"testing"

	"github.com/mle/mle/internal/expr"
)

func TestCholeskyOfSingularCovariances(t *testing.T) {
	b := newBuilder(&Spec{}, nil, false)
	one, rho := b.g.Const(1), b.g.Param(2, 0)
	lower, _ := b.cholesky([]expr.Expr{b.g.Param(0, 0), b.g.Param(1, 0)}, [][]expr.Expr{{one, rho}, {rho, one}})
	for theta, want := range map[[3]float64][3]float64{
		{2, 3, 1}: {2, 3, 0}, {2, 3, -1}: {2, -3, 0}, {0, 5, 0.6}: {0, 3, 4}, {2, 0, 0.6}: {2, 0, 0},
	} {
		for i, e := range slices.Concat(lower...) {
			if got := expr.NewScalar(b.g, 3, e).Value(theta[:]); !(got >= want[i]-1e-15 && got <= want[i]+1e-15) {
				t.Errorf("at %v entry %d is %v, want %v", theta, i, got, want[i])
			}
		}
	}
}
