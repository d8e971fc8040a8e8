package problem

import (
	"context"
	"math/rand/v2"

	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/objective"
	"gonum.org/v1/gonum/mat"
)

// A Remeasurer is a Likelihood that may have terms counted once. Resampling its units
// leaves those as they are, so a bootstrap must draw them from their distributions.
type Remeasurer interface {
	// OnceAlone returns the negative sum of those terms, or nil if there are none.
	OnceAlone(ctx context.Context) (objective.Objective, error)
	// ResampleAt is one resample, with those terms drawn at theta.
	ResampleAt(ctx context.Context, theta []float64, rng *rand.Rand) (objective.Objective, error)
}

func (b bound) OnceAlone(ctx context.Context) (objective.Objective, error) {
	alone := bind.OnceAlone(b.Bound)
	if err := bind.Varies(b.Bound); err != nil || alone == nil {
		return nil, err
	}
	return objective.New(ctx, alone, 1)
}

func (b bound) ResampleAt(ctx context.Context, theta []float64, rng *rand.Rand) (objective.Objective, error) {
	drawn, _, err := bind.Remeasured(ctx, b.Bound, theta, rng)
	if err != nil {
		return nil, err
	}
	resample, err := bound{drawn}.Resampling(ctx)
	if err != nil {
		return nil, err
	}
	return resample(rng), nil
}

// addOnceVariation adds the variance of the score of the terms counted once. One value shows
// no spread, so that is their information, as their distributions have it.
func (b bound) addOnceVariation(ctx context.Context, v *objective.Variation, theta []float64, basis *mat.Dense) error {
	once, err := b.OnceAlone(ctx)
	if err != nil || once == nil {
		return err
	}
	var jet objective.Jet
	if err := once.Eval(&jet, theta, basis, objective.Hessian); err != nil {
		return err
	}
	v.Products.AddSym(v.Products, jet.Hess)
	v.Unclustered += mat.Trace(jet.Hess)
	return nil
}
