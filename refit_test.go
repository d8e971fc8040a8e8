package mle_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/constraint"
	"github.com/mle/mle/model"
	"github.com/mle/mle/objective"
	"gonum.org/v1/gonum/floats"
)

// paired returns a Bradley-Terry model of games, each a winner and a loser, which counts
// its calls. Team 0 has the skill 0. The slope of the last team is multiplied by skew.
func paired(teams int, games [][2]int, skew float64, calls *int) *model.Sample {
	return &model.Sample{
		Params: []model.Param{{Name: "s", Block: constraint.Vector(teams-1, constraint.Real)}},
		LogLik: func(t []float64, _ [][]float64) (total float64) {
			*calls++
			skill := slices.Concat([]float64{0}, t)
			for _, g := range games {
				total -= math.Log1p(math.Exp(skill[g[1]] - skill[g[0]]))
			}
			return total
		},
		Grad: func(dst, t []float64, _ [][]float64) {
			*calls++
			skill, slope := slices.Concat([]float64{0}, t), make([]float64, teams)
			for _, g := range games {
				p := 1 / (1 + math.Exp(skill[g[0]]-skill[g[1]]))
				slope[g[0]], slope[g[1]] = slope[g[0]]+p, slope[g[1]]-p
			}
			slope[teams-1] *= skew
			copy(dst, slope[1:])
		},
	}
}

func playGames(teams, n int) (games [][2]int) {
	rng := rand.New(rand.NewPCG(1, 2))
	for len(games) < n {
		if i, j := rng.IntN(teams), rng.IntN(teams); i != j && rng.Float64() < 1/(1+math.Exp(float64(j-i)/float64(teams))) {
			games = append(games, [2]int{i, j})
		}
	}
	return games
}

func TestManyParametersTakeFewCalls(t *testing.T) {
	const teams = 40
	games, calls := playGames(teams, 1200), 0
	fit, err := mle.Fit(t.Context(), paired(teams, games, 1, &calls), nil, nil)
	if err != nil || calls > 20*teams {
		t.Fatalf("%d calls, error %v", calls, err)
	}
	// The information is known in closed form.
	skill, information := slices.Concat([]float64{0}, fit.Estimates), make([]float64, teams)
	last := teams - 1
	for _, g := range games {
		if g[0] == last || g[1] == last {
			p := 1 / (1 + math.Exp(skill[g[0]]-skill[g[1]]))
			information[last] += p * (1 - p)
			information[g[0]+g[1]-last] -= p * (1 - p)
		}
	}
	covariance, product := fit.Covariance(), 0.0
	for j, v := range information[1:] {
		product += v * covariance.At(j, last-1)
	}
	if math.Abs(product-1) > 1e-4 {
		t.Errorf("the information times the covariance is %v, want 1", product)
	}
	cold := calls
	calls = 0
	if _, err := mle.Fit(t.Context(), paired(teams, games[10:], 1, &calls), nil, &mle.Settings{From: fit}); err != nil || 3*calls > 2*cold {
		t.Errorf("a refit takes %d calls and the first fit %d, error %v", calls, cold, err)
	}
	if _, err := mle.Fit(t.Context(), paired(teams, games, 1.01, &calls), nil, nil); !errors.Is(err, objective.ErrWrongScore) {
		t.Errorf("with one slope off by 1 %%, the error is %v", err)
	}
}

func TestRefit(t *testing.T) {
	cauchy, err := model.Parse("param m\ny ~ cauchy(m, 1)")
	if err != nil {
		t.Fatal(err)
	}
	rng, y := rand.New(rand.NewPCG(3, 4)), make([]float64, 420)
	for i := range y {
		y[i] = rng.NormFloat64()
	}
	fit := func(m model.Model, y []float64, from *mle.Result) *mle.Result {
		t.Helper()
		r, err := mle.Fit(t.Context(), m, &model.Data{Columns: []model.Column{model.Numbers("y", y)}}, &mle.Settings{From: from})
		if err != nil {
			t.Fatal(err)
		}
		return r
	}
	student, err := model.Parse("param m\nparam s > 0\ny ~ student_t(m, s, 5)")
	if err != nil {
		t.Fatal(err)
	}
	for _, m := range []model.Model{student, student.Opaque()} {
		cold, warm := fit(m, y[10:410], nil), fit(m, y[10:410], fit(m, y[:400], nil))
		if !floats.EqualApprox(cold.Estimates, warm.Estimates, 1e-6) || !floats.EqualApprox(cold.StdErrs, warm.StdErrs, 1e-5) {
			t.Errorf("the refit is\n%v\nwant\n%v", warm, cold)
		}
		if w, c := warm.Evaluations.Total(), cold.Evaluations.Total(); 3*w > 2*c {
			t.Errorf("the refit takes %d evaluations, and a cold fit %d", w, c)
		}
	}

	// Rows move far away, a few at a time. The first maximum stays, but becomes the lower one.
	last := fit(cauchy, y, nil)
	for moved := 0; moved < 250; moved += 10 {
		floats.AddConst(50, y[moved:moved+10])
		last = fit(cauchy, y, last)
		if cold := fit(cauchy, y, nil); last.LogLik < cold.LogLik-1e-6 {
			t.Fatalf("with %d rows moved, the refit is\n%v\nwant\n%v", moved+10, last, cold)
		}
	}
}
