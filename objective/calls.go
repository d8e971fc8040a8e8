package objective

import (
	"sync/atomic"

	"github.com/mle/mle/internal/numeric"
	"gonum.org/v1/gonum/mat"
)

// Calls counts passes of a model's functions over some or all of its rows.
type Calls struct {
	// Values are of the log-likelihood, and Gradients of its exact derivatives.
	Values, Gradients int
}

// Counted is implemented by the objectives that [New] returns. One Eval may make
// several passes, so its caller cannot count them.
type Counted interface {
	// Calls returns the passes made so far, with those of every selection of units.
	Calls() Calls
}

// A tally is shared by an objective and its selections, which may run at once.
type tally struct{ values, gradients atomic.Int64 }

func (t *tally) Calls() Calls { return Calls{int(t.values.Load()), int(t.gradients.Load())} }

// evalKernel makes one counted pass.
func (l *likelihood) evalKernel(dst *Jet, theta []float64, basis *mat.Dense, order Order, onBound bool) error {
	err := l.kernel.eval(dst, theta, basis, order, onBound)
	l.values.Add(1)
	if order >= Gradient && numeric.Finite(dst.F) {
		l.gradients.Add(1)
	}
	return err
}
