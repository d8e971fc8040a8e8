//go:build !race

package local

import (
	"testing"

	"github.com/mle/mle/internal/calculus"
)

// The race detector empties pools at random, so it is left out.
func TestANewtonStepAllocatesOnlyItsPoint(t *testing.T) {
	start := NewPoint(normal(t, calculus.Hessian, 50, 7, 2), []float64{1, 1e60})
	allocations := func(steps int) float64 {
		return testing.AllocsPerRun(20, func() {
			p := start.Clone()
			if err := Newton(p, Goal{Iterations: steps}); err != nil || p.Iterations != steps {
				t.Fatalf("took %d steps of %d, with the error %v", p.Iterations, steps, err)
			}
		})
	}
	// One for each point that a step tries, of which there are three here.
	if each := (allocations(8) - allocations(3)) / 5; each > 4 {
		t.Errorf("a step makes %v allocations", each)
	}
}
