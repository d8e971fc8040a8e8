package expr

import (
	"math"

	"github.com/mle/mle/internal/calculus"
	"github.com/mle/mle/special"
)

// expm1Over is expm1(s·x)/s for the arguments s and x, and its limit x at s = 0.
var expm1Over = stateless("expm1over", 0, 0, func(c *Call) {
	s, x := c.Args[0], c.Args[1]
	value, slope, bend := exponentialMoments(s, x)
	c.Value = value
	if c.order > calculus.Value {
		grown := special.Exp(s * x)
		copy(c.grad, []float64{slope, grown})
		copy(c.hess, []float64{bend, x * grown, 0, s * grown})
	}
})

// exponentialMoments returns the integrals of exp(s·t) times 1, t and t², from 0 to x.
func exponentialMoments(s, x float64) (m0, m1, m2 float64) {
	// Integration by parts loses a factor of about (s·x)² to cancellation. Below
	// seriesReach, the power series reaches rounding within its terms.
	const seriesReach, terms = 0.25, 13
	w := s * x
	if !(math.Abs(w) < seriesReach) {
		grown := special.Exp(w)
		m0 = special.Expm1(w) / s
		m1 = (x*grown - m0) / s
		return m0, m1, (x*(x*grown) - 2*m1) / s
	}
	for k, term := 1.0, 1.0; k <= terms; k++ {
		m0, m1, m2 = m0+term/k, m1+term/(k+1), m2+term/(k+2)
		term *= w / k
	}
	return x * m0, x * x * m1, x * x * x * m2
}
