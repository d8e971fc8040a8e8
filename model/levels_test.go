package model_test

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/constraint"
	"github.com/mle/mle/model"
	"github.com/mle/mle/objective"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// looms is Tippett's (1950) count of warp breaks, R's warpbreaks.
func looms() *model.Data {
	breaks := []float64{
		26, 30, 54, 25, 70, 52, 51, 26, 67, 18, 21, 29, 17, 12, 18, 35, 30, 36, 36, 21, 24, 18, 10, 43, 28, 15, 26,
		27, 14, 29, 19, 29, 31, 41, 20, 44, 42, 26, 19, 16, 39, 28, 21, 39, 29, 20, 21, 24, 17, 13, 15, 15, 16, 28,
	}
	var wool, tension []string
	var setting []float64
	for i := range breaks {
		wool, tension = append(wool, "AB"[i/27:][:1]), append(tension, []string{"1 low", "2 mid", "3 high"}[i/9%3])
		setting = append(setting, []float64{10, 2.5, 0}[i/9%3])
	}
	return model.Table(model.Numbers("breaks", breaks), model.Text("wool", wool), model.Text("tension", tension), model.Numbers("setting", setting))
}

const loomModel = "mean = exp(linear(b, wool, tension))\nbreaks ~ poisson(mean)"

func TestFactorsAgreeWithGLM(t *testing.T) {
	m := &model.Func{
		Columns:    []string{"breaks"},
		Predictors: []model.Predictor{model.Linear("b", "wool", "tension")},
		LogDensity: func(_, row []float64) float64 {
			return distuv.Poisson{Lambda: math.Exp(row[1])}.LogProb(row[0])
		},
	}
	law := &model.Func{
		Columns: m.Columns, Predictors: m.Predictors, LogDensity: m.LogDensity,
		Response: &model.Response{Column: "breaks", Range: constraint.AtLeast(0), Discrete: true},
	}
	f := mustParse(t, loomModel)
	for i, m := range []model.Model{f, f.Opaque(), m, law} {
		fit, err := mle.Fit(t.Context(), m, looms(), nil)
		if err != nil {
			t.Fatal(err)
		}
		// R's glm(breaks ~ wool + tension, poisson)
		if !floats.EqualApprox(fit.Estimates, []float64{3.691963144941, -0.205988442639, -0.321320431601, -0.518488496512}, 1e-6) ||
			!floats.EqualApprox(fit.StdErrs, []float64{0.0454107943426, 0.0515712427836, 0.0602659166952, 0.0639595193957}, 1e-6) ||
			math.Abs(fit.LogLik+242.527983209) > 1e-8 {
			t.Errorf("model %d: %v", i, fit)
		}
		if i == 2 {
			continue
		}
		d, err := fit.Distribution(model.Covariates{"wool": "B", "tension": "3 high"})
		if want := -math.Exp(3.691963144941 - 0.205988442639 - 0.518488496512); err != nil || math.Abs(d.LogProb(0)-want) > 1e-4 {
			t.Errorf("model %d: the distribution is wrong, or %v", i, err)
		}
	}
}

func TestFuncWithLevels(t *testing.T) {
	m := &model.Func{
		Columns: []string{"breaks", "tension"}, Factors: []string{"tension"},
		Params:     []model.Param{{Name: "c"}},
		Predictors: []model.Predictor{model.PerLevel("m", "wool", constraint.Positive)},
		LogDensity: func(theta, row []float64) float64 { return -math.Pow(row[0]-row[2], 2) - math.Pow(row[1]-theta[0], 2) },
	}
	fit, err := mle.Fit(t.Context(), m, looms(), nil)
	if err != nil || !floats.EqualApprox(fit.Estimates, []float64{1, 838.0 / 27, 682.0 / 27}, 1e-6) {
		t.Error(fit, err)
	}
}

func TestEntriesAreNamed(t *testing.T) {
	f := mustParse(t, `param a[setting] > 0 start 2
		param w[2] in simplex
		breaks ~ normal(w[1]*linear(b, log(setting + 1), tension, factor(setting), wool == "B"), a[setting])
		report r = a[2.50] + 10*b[tension = "2 mid"] + 100*b[log(setting+1)] + 1000*a[setting] at setting = 10`)
	b, err := f.Bind(looms())
	if err != nil {
		t.Fatal(err)
	}
	want := `a[0] a[2.5] a[10] w[1] w[2] b[intercept] b[log(setting + 1)] b[tension=2 mid] b[tension=3 high] b[setting=2.5] b[setting=10] b[wool == "B"]`
	if got := strings.Join(b.Names, " "); got != want {
		t.Fatalf("got %s, want %s", got, want)
	}
	if got := b.Reports[0].Func([]float64{1, 2, 3, 0.5, 0.5, 6, 7, 8, 9, 10, 11, 12}); got != 3782 {
		t.Errorf("the report is %v, want 3782", got)
	}
	uses := []model.Use{{Name: "setting"}, {Name: "breaks"}, {Name: "tension", Kind: model.AsEither}, {Name: "wool", Kind: model.AsText}}
	if !slices.Equal(f.Uses(), uses) {
		t.Errorf("it uses %v, want %v", f.Uses(), uses)
	}
}

var levelErrors = map[string]string{
	`param m; breaks ~ poisson(m*(1 + (tension == "1 lo")))`:           `never "1 lo" in the data; did you mean "1 low"?`,
	`param m; breaks ~ poisson(m*(setting == "1"))`:                    "holds numbers",
	`param m; breaks ~ poisson(m*(wool == "A") + wool)`:                "both as a number and as text",
	`param m; breaks ~ poisson(m*(wool < "B"))`:                        "only be compared",
	`param m[wool]; breaks ~ poisson(m)`:                               "as in m[wool]",
	`param m[wool]; breaks ~ poisson(m[wol])`:                          "did you mean wool?",
	`param m[2]; breaks ~ poisson(m[3])`:                               "no entry 3",
	`param m[2]; breaks ~ poisson(m[wool])`:                            `declare "param m[wool]"`,
	`param m[2]; breaks ~ poisson(m[])`:                                "the name of an entry",
	`param m[2.5]`:                                                     "a whole number",
	`param m[1e18]`:                                                    "limit of 2000 parameters",
	`param w in simplex`:                                               "needs a vector",
	`param w[2] > 0 in simplex`:                                        "no other bound",
	`breaks ~ poisson(linear(b, wool, factor(wool)))`:                  "already has the term",
	`breaks ~ poisson(linear(b, 2))`:                                   "same in every row",
	`param m; breaks ~ poisson(linear(b, m*setting))`:                  "cannot depend on a parameter",
	`breaks ~ poisson(linear(b, wool)); report r = b[wool=A]`:          "the reference",
	`breaks ~ poisson(linear(b, wool)); report r = cdf(1) at wool="b"`: `did you mean "B"?`,
	`breaks ~ poisson(linear(b, wool)); weight by wool == "A"`:         `wool is "A" in every row`,
}

func TestErrorsOfLevels(t *testing.T) {
	check := func(source string, data *model.Data, want string) {
		f, err := model.Parse(strings.ReplaceAll(source, ";", "\n"))
		if err == nil {
			_, err = f.Bind(data)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", source, err, want)
		}
	}
	for source, want := range levelErrors {
		check(source, looms(), want)
	}
	for rows, want := range map[int]string{150: "as an identifier does", 1_000_001: "limit of 1000000 levels"} {
		ids := make([]string, rows)
		for i := range ids {
			ids[i] = fmt.Sprint("id", i)
		}
		check("y ~ normal(linear(b, id), 1)", model.Table(model.Text("id", ids), model.Numbers("y", make([]float64, rows))), want)
	}
}

func TestFrozenCoding(t *testing.T) {
	f := mustParse(t, loomModel+"\nweight by setting + 1")
	b, err := f.Bind(looms())
	if err != nil {
		t.Fatal(err)
	}
	var coding model.Coding
	if saved, err := json.Marshal(b.Coding); err != nil || json.Unmarshal(saved, &coding) != nil {
		t.Fatal("the coding does not round-trip", err)
	}
	if f, err = f.WithCoding(coding); err != nil {
		t.Fatal(err)
	}
	theta := []float64{1, 0.5, 0.25, 2}
	data := model.Table(model.Text("wool", []string{"B", "B"}), model.Text("tension", []string{"3 high", "1 low"}))
	means := []float64{math.Exp(3.5), math.Exp(1.5)}
	for _, want := range [][]float64{nil, {-means[0], 1.5 - means[1]}} {
		a, err := f.Apply(data, theta)
		if err != nil {
			t.Fatal(err)
		}
		if values, err := a.Values(t.Context()); err != nil || !floats.EqualApprox(values[0].Numbers, means, 1e-14) {
			t.Errorf("the values are %v (%v), want %v", values, err, means)
		}
		if got, err := a.LogDensity(t.Context()); err != nil || !floats.EqualApprox(got, want, 1e-14) {
			t.Errorf("the log-density is %v (%v), want %v", got, err, want)
		}
		if d, err := a.Outcomes[0].AtRow(theta, a.Rows, 1); err != nil || math.Abs(d.LogProb(0)+means[1]) > 1e-13 {
			t.Errorf("the row's distribution is wrong, or %v", err)
		}
		data.Columns = append(data.Columns[:2], model.Numbers("breaks", []float64{0, 1}))
	}
	data.Columns[0].Text[1] = "C"
	if _, err := f.Apply(data, theta); err == nil || !strings.Contains(err.Error(), `row 2: wool is "C"`) {
		t.Errorf("a new level gives %v", err)
	}
}

func TestConditionsAndGroups(t *testing.T) {
	f, all := mustParse(t, "param m[tension] > 0\nbreaks ~ poisson(m[tension]) censored right if wool == \"B\""), looms()
	var running sync.WaitGroup
	for text, want := range map[string]string{
		`wool == "A" and setting > 1`: "18 m[1 low] m[2 mid]", `"2 mid" != tension`: "36 m[1 low] m[3 high]", `breaks == 70`: "1 m[1 low]",
	} {
		running.Go(func() {
			c, err := model.ParseCondition(text)
			if err != nil {
				t.Error(err)
				return
			}
			rows, _ := c.Rows(all)
			data := all.Select(rows)
			if b, err := f.Bind(data); err != nil || fmt.Sprint(len(rows), " ", strings.Join(b.Names, " ")) != want {
				t.Errorf("%s: got %d rows and %v, want %s", text, len(rows), err, want)
			} else if got := data.Where(len(rows) - 1); got != all.Where(rows[len(rows)-1]) {
				t.Errorf("%s: the last row is called %s", text, got)
			}
		})
	}
	running.Wait()
}

// laterStatements have each further kind of line and list once, on the columns of looms.
var laterStatements = []string{
	`param tau >= 0;random u by wool, tension ~ normal(0, tau);breaks ~ poisson(exp(linear(b, setting) + u));predict twice = 2*u`,
	`param s[2] > 0;param r in [-1, 1];random [u, v] by wool ~ multinormal([0, 0], s, r);log(breaks) ~ normal(u + v*setting, 1)`,
	`param w[2] in simplex;param m[2];random k by wool ~ categorical(w);random u by wool ~ gamma(2, 2);breaks ~ normal(m[k]*u, 9)`,
	`param T[2] in transitions;param rate[2] > 0;series by wool;random s ~ markov(T);breaks ~ poisson(rate[s])`,
	`param a, c;order by breaks;series by tension;h = previous(a*breaks + c*h, mean(breaks by tension));breaks ~ normal(h, 9) where known(setting)`,
	`v = slopes(b, setting, breaks);loglik = (breaks > 40)*(v - logsumexp(v by wool)) - sum(v^2 by tension)`,
	`param cut[2] in increasing;tension in ["1 low", "2 mid", "3 high"] ~ ordered_logit(slopes(b, wool), cut)`,
	`w = [1, exp(linear(b, breaks))];p = w/sum(w);wool ~ categorical(p);report second = p[2] at breaks = 30`,
	`param m[2];param s[2] > 0;param R[2] in correlation;[breaks, setting] ~ multinormal(m, s, R);1 ~ normal(m[1], 2) once;loglik once = -m[2]^2`,
	`breaks ~ tweedie(exp(linear(b, 0, wool*factor(tension, "2 mid"), spline(breaks, 3))), 1, 1.5);sampling weight by breaks`,
	`param loc;param k > 0;breaks - loc ~ weibull(k, 30) truncated (0, 99) censored right if setting == 0`,
	`param a;param skill[wool, tension];constraint sum(skill) == 0;breaks ~ transformed(log(breaks), normal(a + skill[wool] - skill[tension], 1))`,
}

func FuzzParseAndBind(f *testing.F) {
	for source := range levelErrors {
		f.Add(strings.ReplaceAll(source, ";", "\n"))
	}
	f.Add(loomModel + "\nreport r = cdf(3) + mean at wool = \"B\", tension = \"1 low\"\npenalize by b[wool=B]^2\ncluster by wool")
	f.Add("param w[2] in simplex\nparam a[setting]\nloglik = a[setting]*w[1] - a[0]^2\nconstraint a[10] <= w[2]")
	for _, source := range laterStatements {
		if _, err := model.Parse(strings.ReplaceAll(source, ";", "\n")); err != nil {
			f.Errorf("%s: %v", source, err)
		}
		f.Add(strings.ReplaceAll(source, ";", "\n"))
	}
	data := looms()
	f.Fuzz(func(t *testing.T, source string) {
		if c, err := model.ParseCondition(source); err == nil {
			if rows, err := c.Rows(data); err == nil && len(rows) > 54 {
				t.Errorf("it chooses %d rows", len(rows))
			}
		}
		m, err := model.Parse(source)
		if err != nil {
			return
		}
		b, err := m.Bind(data)
		if err != nil || len(b.Names) > 100 {
			return
		}
		o, err := objective.New(t.Context(), b, 1)
		if err == nil {
			err = o.Eval(new(objective.Jet), slices.Repeat([]float64{0.5}, len(b.Names)), nil, objective.Hessian)
		}
		if err != nil {
			t.Error(err)
		}
	})
}
