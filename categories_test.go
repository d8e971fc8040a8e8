package mle_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mle/mle/model"
)

func TestOrderedTailsKeepTheirDigits(t *testing.T) {
	for _, c := range []struct {
		family string
		eta    float64
		want   [6]float64 // from mpmath: the logs of each value's probability, and of both tails at 2
	}{
		{"ordered_logit", -45, [6]float64{-7.781132241133797e-20, -44.252482458925456, -52.43196004711302, -45.5009765625, -1.7362052831002947e-20, -45.5}},
		{"ordered_logit", 0.3, [6]float64{-1.5410084538329922, -1.091629782140038, -8.327798288660473, -0.7986759346658577, -0.5981388693815919, -0.7981388693815918}},
		{"ordered_logit", 38, [6]float64{-39.0, -37.752482458925456, -44.43098348461302, -5.180611727437711e-17, -37.5, -5.175555005801868e-17}},
		{"ordered_probit", -45, [6]float64{0, -972.7036440307367, -1042.9975450298714, -1039.9065888232785, 0, -1039.8621333106935}},
		{"ordered_probit", 0.3, [6]float64{-2.3351032786624426, -0.7288588698497679, -7.870508152402617, -0.8666474786385536, -0.5460043537227741, -0.8657395226815953}},
		{"ordered_probit", 38, [6]float64{-765.0831565643775, -707.6689893175072, -710.9570440736018, -4.777254201739684e-308, -707.6689893175072, -4.605353009581955e-308}},
	} {
		f := formulaOf(t, "param eta\ny ~ "+c.family+"(eta, [-1, 0.5, 0.5 + 2^-10])")
		b := orPanic(f.Bind(model.Table(model.Numbers("y", []float64{1}))))
		d := orPanic(b.Outcomes[0].At([]float64{c.eta}, nil))
		for i, got := range []float64{d.LogProb(1), d.LogProb(2), d.LogProb(3), d.LogProb(4), d.LogCDF(2), d.LogSurvival(2)} {
			wantClose(t, fmt.Sprint(c.family, " at ", c.eta, ", value ", i), got, c.want[i], 1e-11*math.Abs(c.want[i])+1e-300)
		}
	}
}

func TestCategoricalWeightsMayOverflow(t *testing.T) {
	b := orPanic(formulaOf(t, "param a\ny ~ categorical([1, exp(a), exp(2*a)])").Bind(model.Table(model.Numbers("y", []float64{1}))))
	d := orPanic(b.Outcomes[0].At([]float64{800}, nil))
	wantClose(t, "the log probability of 1", d.LogProb(1), -1600, 1e-10)
	wantClose(t, "the log probability up to 2", d.LogCDF(2), -800, 1e-10)
	wantClose(t, "a draw", d.Rand(), 3, 0)
}

var grades = []string{"low", "mid", "high"}

// ratings has the given counts of the three grades, for each of two values of cut.
func ratings(counts ...int) *model.Data {
	var rating []string
	var cut []float64
	for i, n := range counts {
		rating = append(rating, slices.Repeat(grades[i%3:][:1], n)...)
		cut = append(cut, slices.Repeat([]float64{float64(2000 + i/3)}, n)...)
	}
	return model.Table(model.Text("rating", rating), model.Numbers("cut", cut))
}

// Both groups' cumulative odds differ by a factor of 3, so the model fits their shares exactly.
func TestOrderedLogitOfText(t *testing.T) {
	data := ratings(20, 10, 10, 10, 10, 20)
	composed := model.Observed{Law: model.OrderedLogit(3, "cut"), Value: "rating", Levels: grades}
	written := formulaOf(t, "param c[2] in increasing\n"+`rating in ["low", "mid", "high"] ~ ordered_logit(slopes(b, cut), c)`)
	for _, m := range []model.Model{composed, written, written.Opaque()} {
		fit := mustFit(t, m, data, nil)
		wantClose(t, "loglik", fit.LogLik, 40*math.Log(0.5)+40*math.Log(0.25), 1e-8)
		wantClose(t, "the slope", fit.Estimates[2], math.Log(3), 1e-4)
		loaded, _ := reloaded(t, fit)
		predicted := orPanic(loaded.Predict(t.Context(), model.Table(model.Numbers("cut", []float64{2000, 2001})), 0.4))
		wantClose(t, "the chance of high", orPanic(predicted.Column("P(rating=high)")).Numbers[1], 0.5, 1e-5)
		if got := orPanic(predicted.Column("q0.4")).Text; !slices.Equal(got, grades[:2]) {
			t.Errorf("the quantiles are %v, want low and mid", got)
		}
	}
}

func TestCategoricalFitsTheShares(t *testing.T) {
	fit := mustFit(t, model.Observed{Law: model.Categorical(3), Value: "rating", Levels: grades}, ratings(10, 0, 30), nil)
	wantEstimate(t, fit, 0, 0.25, math.Sqrt(0.25*0.75/40))
	wantClose(t, "the share of an empty category", fit.Estimates[1], 0, 0)

	fit = mustFit(t, model.Observed{Law: model.Categorical(3, "cut"), Value: "rating", Levels: grades}, ratings(20, 10, 10, 10, 10, 20), nil)
	wantEstimate(t, fit, slices.Index(fit.Names, "b3[cut]"), math.Log(4), math.Sqrt(0.3))
}

func TestCutPointsMeetAtAnEmptyGrade(t *testing.T) {
	for _, declaration := range []string{"param c[2] in increasing", "param c[2]"} {
		fit := fitSource(t, declaration+"\n"+`rating in ["low", "mid", "high"] ~ ordered_logit(0, c)`, ratings(10, 0, 30), nil)
		for i := range 2 {
			wantEstimate(t, fit, i, -math.Log(3), math.Sqrt(1.0/10+1.0/30))
		}
	}
}

func TestDrawsOfCategoriesFollowTheirLaw(t *testing.T) {
	const n = 20_000
	for _, law := range []model.Law{model.Categorical(3), model.OrderedLogit(3), model.OrderedProbit(3)} {
		fit := mustFit(t, model.Observed{Law: law, Value: "rating", Levels: grades}, ratings(1, 6, 3), nil)
		d := orPanic(fit.Distribution(nil))
		d.Src = rand.NewPCG(1, 2)
		var shares [3]float64
		for range n {
			shares[int(d.Rand())-1] += 1.0 / n
		}
		for i, want := range []float64{0.1, 0.6, 0.3} {
			wantClose(t, "a share of the draws", shares[i], want, 4*math.Sqrt(want*(1-want)/n))
		}
	}
}

func TestDrawnLevelsFeedTheLinesThatReadThem(t *testing.T) {
	source := "param p[3] in simplex\n" + `rating in ["low", "mid", "high"] ~ categorical(p)` + "\n" + `cut ~ normal(2000 + 50*(rating == "high"), 1)`
	drawn := orPanic(fitSource(t, source, ratings(10, 10, 10), nil).Simulate(t.Context(), nil, 50, 1))
	values := orPanic(drawn.Column("cut")).Numbers
	for row, level := range orPanic(drawn.Column("rating")).Text {
		if !slices.Contains(grades, level) || (level == "high") != (values[row] > 2025) {
			t.Fatalf("a draw of %q goes with %v", level, values[row])
		}
	}
}

func TestMistakesWithListsAndLevels(t *testing.T) {
	const cuts = "param c[2] in increasing\n"
	for source, want := range map[string]string{
		cuts + `rating in ["low", "Mid", "high"] ~ ordered_logit(0, c)`:           `row 2: rating is "mid", which is not among the levels that the model lists; did you mean "Mid"?`,
		cuts + `rating in ["low", "high"] ~ ordered_logit(0, c)`:                  "rating has 2 levels, and ordered_logit has 3 values",
		cuts + `rating in ["low", "low", "high"] ~ ordered_logit(0, c)`:           "listed twice",
		cuts + `rating in [low, mid, high] ~ ordered_logit(0, c)`:                 "in quotes",
		cuts + `rating in ["low", "high"] ~ normal(c[1], 1)`:                      "listed levels need categorical",
		cuts + "cut ~ ordered_logit(0, c)":                                        "cut is 2000, want",
		cuts + "cut ~ ordered_logit(0, c[1])":                                     "want a list",
		cuts + "cut ~ normal([1, 2], 1)":                                          "want one value here",
		cuts + "cut ~ normal(sum(c*[1, 2, 3]), 1)":                                "this has 3 entries, and what it is joined with has 2",
		cuts + "w = 2*c\ncut ~ normal(c[1], 1)":                                   "nothing uses w",
		"param a\ncut ~ ordered_logit(a, [1, 0])":                                 "the step from cut point 1 of ordered_logit to the next is -1",
		"param R[2] in correlation\ncut ~ categorical(R)":                         "not a matrix",
		"param R[2] > 0 in correlation":                                           "takes no other bound",
		"param c[3] start [1, 2]":                                                 "there are 2 starts, and c needs 3",
		"param s[rating, rating]":                                                 "named twice",
		"param p[rating]\n" + `rating in ["low", "mid", "high"] ~ categorical(p)`: "list the levels in the same one",
	} {
		f, err := model.Parse(source)
		if err == nil {
			_, err = f.Bind(ratings(1, 1, 1))
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngives %v, want %q", source, err, want)
		}
	}
}
