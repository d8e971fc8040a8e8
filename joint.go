package mle

import (
	"github.com/mle/mle/internal/problem"
	"github.com/mle/mle/model"
)

// A Part is one model of a [Joint] fit, with its data.
type Part struct {
	Model model.Model
	Data  *model.Data
}

// Joint returns the model of several independent tables, whose log-likelihoods add up.
// Parameters that have the same name are one, which must lie in every part's domain for it.
// The model holds its data, so pass nil data to [Fit] and to the result's methods.
//
// The result has intervals, profiles, tests of a null and the sandwich. A bootstrap draws
// within each table. To predict or simulate, fit one part with [Settings.Fixed] at the estimates.
func Joint(parts ...Part) model.Model {
	own := make([]problem.Part, len(parts))
	for i, p := range parts {
		own[i] = problem.Part(p)
	}
	return problem.Joint(own)
}
