package mle_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/constraint"
	"github.com/mle/mle/model"
)

// The figures agree with those of the densities and ks.test in R.
func ExampleRank() {
	data := readNumbers("examples/function/rivers.csv")
	halfNormal := model.Density(func(theta []float64, x float64) float64 { return -math.Pow(x/theta[0], 2) / 2 },
		0, math.Inf(1), model.Param{Name: "scale", Domain: constraint.Positive})
	ranking, err := mle.Rank(context.Background(), data, &mle.RankSettings{
		Observed:   model.Observed{Value: data.Names()[0]},
		Candidates: []mle.Candidate{{Law: model.Exponential()}, {Law: model.Lognormal()}, {Name: "half_normal", Law: halfNormal}},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, e := range ranking.Entries {
		fmt.Printf("%s: AIC %.2f, KS %.4f\n", e.Name, e.Fit.AIC, e.KS)
	}
	// Output:
	// lognormal: AIC 1996.65, KS 0.0925
	// half_normal: AIC 2080.66, KS 0.2010
	// exponential: AIC 2083.76, KS 0.2848
}

func rankedNames(r *mle.Ranking) (fitted, leftOut []string) {
	for _, e := range r.Entries {
		fitted = append(fitted, e.Name)
	}
	for _, l := range r.LeftOut {
		leftOut = append(leftOut, l.Name)
	}
	return fitted, leftOut
}

func TestRankChoosesTheField(t *testing.T) {
	whole := []float64{0, 1, 1, 2, 2, 3, 4, 7, 9}
	for _, tc := range []struct {
		x                      []float64
		settings               mle.RankSettings
		kind                   mle.Kind
		fitted, leftOut, never string
	}{
		{whole, mle.RankSettings{}, mle.Counts, "poisson", "binomial", "normal"},
		{whole, mle.RankSettings{Observed: model.Observed{Trials: "10"}}, mle.Counts, "beta_binomial", "bernoulli", "normal"},
		{whole, mle.RankSettings{Kind: mle.Continuous}, mle.Continuous, "exponential", "gamma", "poisson"},
		{[]float64{120, 395, 1407, 811, 260, 599, 432, 655}, mle.RankSettings{}, mle.Continuous, "lognormal", "beta", "poisson"},
		{[]float64{5, 15, 20, 25, 30, 35, 45, 60}, mle.RankSettings{}, mle.Continuous, "lognormal", "beta", "poisson"},
		{[]float64{1012, 980, 1041, 995, 961, 1003}, mle.RankSettings{}, mle.Counts, "poisson", "binomial", "normal"},
		{[]float64{-1, 0, 1, 3, 4}, mle.RankSettings{}, mle.Continuous, "normal", "exponential", "von_mises"},
		{whole, mle.RankSettings{Candidates: []mle.Candidate{{Law: model.VonMises()}, {Law: model.Beta()}}}, mle.Continuous, "von_mises", "beta", "normal"},
	} {
		r, err := mle.Rank(t.Context(), model.Values(tc.x), &tc.settings)
		if err != nil {
			t.Fatal(err)
		}
		fitted, leftOut := rankedNames(r)
		if r.Kind != tc.kind || !slices.Contains(fitted, tc.fitted) || !slices.Contains(leftOut, tc.leftOut) || slices.Contains(append(fitted, leftOut...), tc.never) {
			t.Errorf("%+v: got\n%v", tc, r)
		}
	}
}

func TestRankOrderAndThreads(t *testing.T) {
	data := model.Values([]float64{1.1, 1.9, 2.4, 3.2, 3.3, 4.1, 4.8, 5.5})
	var first []byte
	for _, threads := range []int{1, 0, 5} {
		r, err := mle.Rank(t.Context(), data, &mle.RankSettings{Threads: threads})
		if err != nil {
			t.Fatal(err)
		}
		last := 0.0
		for _, e := range r.Entries {
			switch {
			case e.Err != nil && math.IsNaN(e.DeltaAIC) && math.IsNaN(e.KS):
				last = math.Inf(1)
			case e.Err == nil && e.DeltaAIC >= last && e.DeltaAIC == e.Fit.AIC-r.Entries[0].Fit.AIC && e.KS > 0:
				last = e.DeltaAIC
			default:
				t.Errorf("%s is out of place in\n%v", e.Name, r)
			}
		}
		// The tails are lighter than any t's.
		if _, failures, _ := strings.Cut(r.String(), "Not ranked"); !strings.Contains(failures, "student_t") || !strings.Contains(failures, "no_maximum") {
			t.Errorf("want student_t to have no maximum in\n%v", r)
		}
		text, err := json.Marshal(r)
		if first == nil {
			first = text
		}
		if err != nil || !slices.Equal(text, first) {
			t.Errorf("%d threads change the result (error %v)", threads, err)
		}
	}
}

func TestRankRefuses(t *testing.T) {
	data := model.Values([]float64{1, 2, 2, 5})
	pair := model.Mixture(model.Poisson(), model.Poisson())
	for want, settings := range map[string]mle.RankSettings{
		"ranked together":  {Candidates: []mle.Candidate{{Law: model.Normal()}, {Name: "pair", Law: pair}}},
		"needs a name":     {Candidates: []mle.Candidate{{Law: pair}}},
		"twice":            {Candidates: []mle.Candidate{{Law: model.Normal()}, {Law: model.Normal()}}},
		"kind is counts":   {Candidates: []mle.Candidate{{Law: model.Normal()}}, Kind: mle.Counts},
		"number of trials": {Candidates: []mle.Candidate{{Law: model.Binomial()}}},
		"in Candidates":    {Observed: model.Observed{Law: pair}},
		"row 4":            {Observed: model.Observed{Trials: "3"}},
		"height":           {Observed: model.Observed{Value: "height"}},
	} {
		if r, err := mle.Rank(t.Context(), data, &settings); r != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if r, err := mle.Rank(ctx, data, nil); r != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: got %v, %v", r, err)
	}
}

func TestRankSurvivesAPanic(t *testing.T) {
	law := model.New(func(theta, row []float64) float64 { return math.Log(theta[0]) - theta[0]*row[0] },
		model.Param{Name: "rate", Domain: constraint.Positive})
	law.Response = &model.Response{Range: constraint.Positive,
		LogCDF: func([]float64) func([]float64) float64 { return func([]float64) float64 { panic("oops") } }}
	_, err := mle.Rank(t.Context(), model.Values([]float64{1, 2, 4}), &mle.RankSettings{Candidates: []mle.Candidate{{Name: "own", Law: law}}})
	if _, ok := errors.AsType[*model.PanicError](err); !ok {
		t.Errorf("got the error %v, want the panic", err)
	}
}
