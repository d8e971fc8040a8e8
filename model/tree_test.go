package model_test

import (
	"math"
	"slices"
	"testing"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/model"
)

func TestAComposedModelIsSavedAsTheSameModel(t *testing.T) {
	// The columns take the names of parameters and of the language's words.
	data := model.Table(numbers("shape", 1.5, 2, 3.5, 4), numbers("pi", 0.5, 1, 1, 2), numbers("scale", 0, 1, 0, 2), numbers("w", 1, 2, 1, 3))
	twice := model.Truncated(model.Truncated(model.Weibull(), 0.25, math.Inf(1)), -1, 9)
	for _, tc := range []struct {
		o     model.Observed
		theta []float64
	}{
		{model.Observed{Law: twice, Value: "shape", Entry: "pi", Weight: "w"}, []float64{1.2, 3}},
		{model.Observed{Law: model.Weibull(), Value: "shape", CensoredRight: "(scale - 1)^2 < pi/4 # died"}, []float64{1.2, 3}},
		{model.Observed{Law: model.Mixture(twice, model.Exponential()), Low: "pi", High: "shape", Weight: "w"}, []float64{0.3, 0.7, 1.2, 3, 0.5}},
	} {
		composed, err := tc.o.Bind(data)
		if err != nil {
			t.Fatal(err)
		}
		saved := bind.NewFitted(composed, tc.o).Save()
		parsed, err := saved.Parse()
		if err != nil {
			t.Fatalf("%s: %v", saved.Source, err)
		}
		wantNear(t, saved.Source, logLik(t, parsed, data, tc.theta...), logLik(t, tc.o, data, tc.theta...), 1e-14, 0)
		if b, err := parsed.Bind(data); err != nil || !slices.Equal(b.Names, composed.Names) {
			t.Errorf("%s: the parameters are not %v: %v", saved.Source, composed.Names, err)
		}
	}
}

func TestAPredictorMayReadAColumnNamedAsAParameter(t *testing.T) {
	line := model.New(func(theta, row []float64) float64 {
		return -math.Pow(row[0]-row[1]-row[2], 2)/2 - math.Log(2*math.Pi)/2
	})
	line.Response = new(model.Response)
	line.Predictors = []model.Predictor{model.Linear("b", "w"), model.PerLevel("site", "site", constraint.Real)}
	data := model.Table(numbers("x", 4), numbers("w", 2), model.Text("site", []string{"north"}))
	// Both components are N(4, 1) at this row: the first by 1 + 0.5·2 + 2.
	got := logLik(t, model.Mixture(line, model.Normal()), data, 0.4, 0.6, 1, 0.5, 2, 4, 1)
	wantNear(t, "the log-likelihood", got, -math.Log(2*math.Pi)/2, 1e-14, 0)
}
