package mle_test

import (
	"math"
	"slices"
	"testing"

	"github.com/mle/mle/constraint"
	"github.com/mle/mle/model"
	"gonum.org/v1/gonum/floats"
)

// A is never away and C never at home. A beats B at odds of 3, and B beats C at odds of 2.
func games() *model.Data {
	return model.Table(model.Text("home", []string{"A", "A", "A", "A", "B", "B", "B"}),
		model.Text("away", []string{"B", "B", "B", "B", "C", "C", "C"}), model.Numbers("won", []float64{1, 1, 1, 0, 1, 1, 0}))
}

func TestColumnsShareLevels(t *testing.T) {
	written := formulaOf(t, "param skill[home, away]\nconstraint sum(skill) == 0\np = logistic(skill[home] - skill[away])\nwon ~ bernoulli(p)")
	plain := &model.Func{
		Columns:     []string{"won"},
		Predictors:  []model.Predictor{model.SharedLevels("skill", constraint.Real, "home", "away")},
		Constraints: []constraint.Constraint{constraint.Equal("sum", floats.Sum)},
		LogDensity:  func(_, row []float64) float64 { return row[0]*(row[1]-row[2]) - math.Log1p(math.Exp(row[1]-row[2])) },
	}
	for _, m := range []model.Model{written, written.Opaque(), plain} {
		fit := mustFit(t, m, games(), nil)
		if want := []string{"skill[A]", "skill[B]", "skill[C]"}; !slices.Equal(fit.Names, want) {
			t.Fatalf("the parameters are %v, want %v", fit.Names, want)
		}
		wantClose(t, "the skill of B", fit.Estimates[1], math.Log(2.0/3)/3, 1e-5)
	}
	loaded, _ := reloaded(t, mustFit(t, written, games(), nil))
	predicted := orPanic(loaded.Predict(t.Context(), model.Table(model.Text("home", []string{"C"}), model.Text("away", []string{"A"}))))
	wantClose(t, "the chance that C beats A", orPanic(predicted.Column("p")).Numbers[0], 1.0/7, 1e-6)
}

func TestAColumnKeepsItsOwnLevelsToo(t *testing.T) {
	b := orPanic(formulaOf(t, "param s[home, away], h[home]\nwon ~ bernoulli(logistic(h[home] + s[home] - s[away]))").Bind(games()))
	if want := []string{"s[A]", "s[B]", "s[C]", "h[A]", "h[B]"}; !slices.Equal(b.Names, want) {
		t.Errorf("the parameters are %v, want %v", b.Names, want)
	}
}

// Ridge regression shrinks a group's mean by n/(n + 2λ).
func TestSumsOfVectors(t *testing.T) {
	fit := fitSource(t, `param m[home]
		won ~ normal(m[home], 1)
		penalize by sum(m^2)
		twice = 2*m
		report dot = sum(twice*[1, 10]) + mean(m) + logsumexp(0*m) + twice[B]`, games(), nil)
	a, b := 3.0/6, 2.0/5
	wantClose(t, "m[A]", fit.Estimates[0], a, 1e-8)
	wantClose(t, "the report", fit.Reports[0].Estimate, 2*a+20*b+(a+b)/2+math.Ln2+2*b, 1e-7)
}

func TestTransitionsAreTheSharesOfSteps(t *testing.T) {
	data := model.Table(model.Numbers("from", []float64{1, 1, 2, 2}), model.Numbers("to", []float64{1, 2, 1, 2}), model.Numbers("n", []float64{30, 10, 40, 10}))
	fit := fitSource(t, "param T[2] in transitions\nto ~ categorical(if(from == 1, [T[1,1], T[1,2]], [T[2,1], T[2, 2]]))\nweight by n", data, nil)
	if want := []string{"T[1,1]", "T[1,2]", "T[2,1]", "T[2,2]"}; !slices.Equal(fit.Names, want) {
		t.Fatalf("the parameters are %v, want %v", fit.Names, want)
	}
	wantEstimate(t, fit, 1, 0.25, math.Sqrt(0.25*0.75/40))
	wantEstimate(t, fit, 2, 0.8, math.Sqrt(0.8*0.2/50))
}

func TestCorrelationsArePositiveDefinite(t *testing.T) {
	b := orPanic(formulaOf(t, "param R[3] in correlation\nwon ~ normal(R[2,1] + R[3,3], 1)").Bind(games()))
	if !b.Space.Contains([]float64{0.9, 0.9, 0.7}) || b.Space.Contains([]float64{0.9, 0.9, 0.6}) {
		t.Error("beside two correlations of 0.9, the third must be above 0.62")
	}
	d := orPanic(b.Outcomes[0].At([]float64{0.5, 0, 0}, nil))
	wantClose(t, "R[2,1] + R[3,3]", d.Quantile(0.5), 1.5, 1e-12)
}
