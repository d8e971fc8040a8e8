package model_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/bind"
	"github.com/mle/mle/model"
	"github.com/mle/mle/objective"
)

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want %q", err, want)
	}
}

func unitNormal(theta, row []float64) float64 {
	return -(row[0]-theta[0])*(row[0]-theta[0])/2 - math.Log(2*math.Pi)/2
}

func TestDesignsOfEveryForm(t *testing.T) {
	columns := []model.Column{model.Text("site", []string{"b", "c", "a", "b"}), numbers("x", 1, 9, 2, 4), numbers("s", 2.5, 0, 1, 3)}
	formula := mustParse(t, "param mu\nx ~ normal(mu, 1)\nsampling weight by s\ncluster by site")
	for name, m := range map[string]model.Model{
		"formula": formula, "opaque": formula.Opaque(),
		"observed": model.Observed{Law: model.Normal(), SamplingWeight: "s", Cluster: "site"},
		"function": &model.Func{Params: []model.Param{{Name: "mu"}}, LogDensity: unitNormal, SamplingWeight: "s", Cluster: "site"},
		"response": &model.Func{Params: []model.Param{{Name: "mu"}}, LogDensity: unitNormal, SamplingWeight: "s", Cluster: "site", Response: &model.Response{}},
	} {
		// A reader of files gives only what the model asks for, and text only if it may be text.
		unread := func(c model.Column) bool {
			return !slices.ContainsFunc(m.Uses(), func(u model.Use) bool {
				return (u.Name == c.Name || u.Name == "") && (c.Text == nil || u.Kind != model.AsNumbers)
			})
		}
		b := mustBindFormula(t, m, slices.DeleteFunc(slices.Clone(columns), unread)...)
		r := b.Rows
		if !r.Sampling || r.N != 3 || r.Skipped != 1 || len(r.Columns) != 1 || r.ClusterCount != 2 || !slices.Equal(r.Clusters, []int32{0, 1, 0}) {
			t.Errorf("%s: got %+v", name, r)
		}
		if s := r.Select([]int{1, 1}, []float64{2, 3}); !s.Sampling || s.N != 2 || !slices.Equal(s.Clusters, []int32{1, 1}) {
			t.Errorf("%s: selected %+v", name, s)
		}
	}
}

func TestBadDesigns(t *testing.T) {
	data := model.Table(numbers("x", 1, 2), numbers("s", 1e-3, 1e-3), numbers("g", 1, math.NaN()), model.Text("site", []string{"a", ""}))
	for want, m := range map[string]model.Observed{
		"row 2: g is NaN":      {Cluster: "g"},
		"row 2: site is empty": {Cluster: "site"},
		"no column town":       {Cluster: "town"},
		"both frequency":       {SamplingWeight: "x", Weight: "x"},
		"has no Func":          {Reports: []model.Report{{Name: "r"}}},
		"name of a parameter":  {Reports: []model.Report{model.CDF("sd", 0, nil)}},
		"two reports":          {Reports: []model.Report{model.CDF("r", 0, nil), model.CDF("r", 1, nil)}},
		"between 0 and 1":      {Reports: []model.Report{model.Quantile("r", 10, nil)}},
		"no column age":        {Reports: []model.Report{model.CDF("r", 0, model.Covariates{"age": 1})}},
	} {
		m.Law = model.Normal()
		_, err := m.Bind(data)
		wantError(t, err, want)
	}
}

func TestPenaltyOfEveryForm(t *testing.T) {
	// With n unit normals and the penalty 3μ², the top is at Σx/(n + 6).
	data, params := model.Values([]float64{1, 2, 4, 8}), []model.Param{{Name: "mu"}}
	ridge := func(theta []float64) float64 { return 3 * theta[0] * theta[0] }
	formula := mustParse(t, "param mu\nx ~ normal(mu, 1)\npenalize by mu^2\npenalize by 2*mu^2")
	law := &model.Func{Params: params, LogDensity: unitNormal, Response: &model.Response{}}
	for name, m := range map[string]model.Model{
		"formula": formula, "opaque": formula.Opaque(),
		"function": &model.Func{Params: params, LogDensity: unitNormal, Penalty: ridge},
		"response": &model.Func{Params: params, LogDensity: unitNormal, Penalty: ridge, Response: &model.Response{}},
		"observed": model.Observed{Law: law, Penalty: ridge},
		"sample": &model.Sample{Params: params, Penalty: ridge, LogLik: func(theta []float64, columns [][]float64) (sum float64) {
			for _, x := range columns[0] {
				sum += unitNormal(theta, []float64{x})
			}
			return sum
		}},
	} {
		fit := mustConverge(t, m, data)
		wantNear(t, name, fit.Estimates[0], 1.5, 1e-7, 0)
		wantNear(t, name, fit.StdErrs[0], math.Sqrt(0.1), 1e-6, 0)
		wantNear(t, name, fit.LogLik, -24.5-6.75-2*math.Log(2*math.Pi), 1e-12, 0)

		if units, ok := objectiveOf(t, m, data).(objective.ByUnit); ok {
			var jet objective.Jet
			if err := units.Select([]int{0, 1}, nil, 0.5).Select([]int{1}, nil, 0.5).Eval(&jet, []float64{2}, nil, objective.Hessian); err != nil {
				t.Fatal(err)
			}
			wantNear(t, name+": a quarter", jet.F, 3+math.Log(2*math.Pi)/2, 1e-14, 0)
			wantNear(t, name+": its slope", jet.Grad[0], 3, 1e-7, 0)
			wantNear(t, name+": its curvature", jet.Hess.At(0, 0), 2.5, 1e-5, 0)
		}
		if b := mustBindFormula(t, m, data.Columns...); len(b.Outcomes) > 0 {
			if s, err := b.Simulate(t.Context(), fit.Estimates, rand.New(rand.NewPCG(1, 2)), nil); err != nil || !s.Penalized || bind.TermsOf(s).Penalty == nil {
				t.Errorf("%s: a simulation lost the penalty: %v", name, err)
			}
		}
	}
}

func TestPenaltyWithAKink(t *testing.T) {
	// The lasso moves the mean toward 0 by λ/n, and no further.
	for lambda, want := range map[string]float64{"7": 2, "16": 0} {
		fit := mustConverge(t, mustParse(t, "param mu\nx ~ normal(mu, 1)\npenalize by abs(mu)*"+lambda), model.Values([]float64{1, 2, 4, 8}))
		if math.Abs(fit.Estimates[0]-want) > 1e-9 || math.IsNaN(fit.StdErrs[0]) != (want == 0) {
			t.Errorf("λ = %s: got %v ± %v, want %v", lambda, fit.Estimates, fit.StdErrs, want)
		}
	}
}

func TestPanicsComeBackAsErrors(t *testing.T) {
	data := model.Table(numbers("x", 1, 2, 3, 4), numbers("c", 0, 0, 0, 1))
	law := func(r model.Response) *model.Func {
		return &model.Func{Params: []model.Param{{Name: "mu"}}, LogDensity: unitNormal, Response: &r}
	}
	tail := func([]float64) func([]float64) float64 { return func([]float64) float64 { panic("oops") } }
	fails := func([]float64) float64 { panic("oops") }
	wantPanic := func(name string, err error) {
		if e, ok := errors.AsType[*model.PanicError](err); !ok || e.Cause != "oops" {
			t.Errorf("%s: got %v", name, err)
		}
	}
	for name, m := range map[string]model.Observed{
		"LogCDF":      {Law: law(model.Response{LogCDF: tail}), CensoredLeft: "c"},
		"LogSurvival": {Law: law(model.Response{LogSurvival: tail}), CensoredRight: "c"},
		"quantile":    {Law: law(model.Response{LogCDF: tail}), Reports: []model.Report{model.Quantile("q", 0.1, nil)}},
		"penalty":     {Law: model.Normal(), Penalty: fails},
		"report":      {Law: model.Normal(), Reports: []model.Report{{Name: "r", Func: fails, Domain: constraint.Positive}}},
	} {
		_, err := mle.Fit(t.Context(), m, data, nil)
		wantPanic(name, err)
	}
	draw := func([]float64) func([]float64, *rand.Rand) float64 { panic("oops") }
	for name, m := range map[string]model.Model{"Rand": law(model.Response{Rand: draw}), "inversion": law(model.Response{LogCDF: tail})} {
		for range 2 { // the turn must be free again
			_, err := mustBindFormula(t, m, data.Columns...).Simulate(t.Context(), []float64{0}, rand.New(rand.NewPCG(1, 2)), nil)
			wantPanic(name, err)
		}
	}
}
