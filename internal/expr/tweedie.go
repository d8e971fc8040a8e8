package expr

import (
	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/special"
)

// tweedieSeries takes the arguments of [special.TweedieSeries.LogAtMean]. Rows that share
// a power differ only in the second, so it is tabulated as a tail is.
var tweedieSeries = &Routine{Name: "logtweedieatmean", Exact: calculus.Hessian, point: 1 << 1, New: func([]float64) func(*Call) {
	series := new(special.TweedieSeries)
	return func(c *Call) { c.setJet(series.LogAtMean(c.Args[0], c.Args[1], c.order > calculus.Value)) }
}}

// tweedieTail returns the routine for one side of [special.LogTweedieTail].
func tweedieTail(name string, upper bool) *Routine {
	return stateless(name, 0, 0, func(c *Call) {
		c.setJet(special.LogTweedieTail(c.Args[0], c.Args[1], c.Args[2], upper, c.order > calculus.Value))
	})
}

func (c *Call) setJet(j special.Jet) {
	c.Value = j.Value
	for i := range c.grad {
		c.grad[i] = j.Grad[i]
		copy(c.hess[i*len(c.grad):], j.Hess[i][:len(c.grad)])
	}
}
