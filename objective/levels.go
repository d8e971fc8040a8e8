package objective

import (
	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/internal/latent"
	"gonum.org/v1/gonum/mat"
)

// ManyLevels returns the model's factors that are too large for a search to see, or nil.
func (s *rowSum) ManyLevels() *bind.ManyLevels { return bind.TermsOf(s.bound).ManyLevels }

// Concentrate returns the likelihood maximised over those factors' levels, but for some that are
// kept. The others' values in a point are only where that begins.
func (s *rowSum) Concentrate(kept []int) (ByUnit, error) {
	form, err := s.ManyLevels().On(s.rows, kept)
	if err != nil {
		return nil, err
	}
	return newUnitSum(s.env, form.Engine, form.Units, s.once), nil
}

// Survey describes the levels of a concentrated likelihood.
func (s *unitSum) Survey(theta []float64, basis *mat.Dense) *latent.Survey {
	s.values.Add(1)
	return latent.SurveyAt(s.total.workers[0], theta, basis, s.turns)
}
