package model_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/constraint"
	"github.com/mle/mle/inference"
	"github.com/mle/mle/model"
	"gonum.org/v1/gonum/floats"
)

const trips = 80

// choices has three modes for each trip, in rows that are far apart and against the order of day.
func choices() *model.Data {
	rng, n := rand.New(rand.NewPCG(3, 4)), 3*trips
	cost, chosen, share, day := make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
	trip, mode, town := make([]string, n), make([]string, n), make([]string, n)
	for g := range trips {
		utilities := make([]float64, 3)
		for j := range utilities {
			row := j*trips + g
			cost[row], share[row], day[row] = rng.NormFloat64(), float64(1+g%3), float64(-row)
			trip[row], mode[row], town[row] = fmt.Sprint("trip", g), []string{"bus", "car", "rail"}[j], fmt.Sprint("town", g/4)
			utilities[j] = 0.3*float64(j) - cost[row] - math.Log(rng.ExpFloat64())
		}
		chosen[floats.MaxIdx(utilities)*trips+g] = 1
	}
	return model.Table(numbers("cost", cost...), numbers("chosen", chosen...), numbers("share", share...), numbers("day", day...),
		model.Text("trip", trip), model.Text("mode", mode), model.Text("town", town))
}

const logitSource = "param b\nv = b*cost\nloglik = chosen*(v - logsumexp(v by trip))\n"

func logit() *model.Grouped {
	return &model.Grouped{
		Params: []model.Param{{Name: "b"}}, Columns: []string{"chosen", "cost"}, GroupBy: []string{"trip"},
		Terms: func(dst, theta []float64, columns [][]float64) {
			chosen, v := columns[0], columns[1]
			floats.Scale(theta[0], v) // its arguments are its own
			if len(columns) > 2 {
				floats.Add(v, columns[2])
			}
			floats.AddConst(-floats.LogSumExp(v), v)
			floats.MulTo(dst, chosen, v)
			theta[0] = math.NaN()
		},
	}
}

const averageSource = "param a\nparam s > 0\ne = cost - a*previous(e, 0)\nloglik = -log(s) - (e/s)^2/2\n"

func movingAverage() *model.Grouped {
	return &model.Grouped{
		Params: []model.Param{{Name: "a"}, aboveZero("s")}, Columns: []string{"cost"}, Concurrent: true,
		Terms: func(dst, theta []float64, columns [][]float64) {
			e := 0.0
			for t, y := range columns[0] {
				e = y - theta[0]*e
				dst[t] = -math.Log(theta[1]) - e*e/(2*theta[1]*theta[1])
			}
		},
	}
}

func with(g *model.Grouped, change func(g *model.Grouped)) *model.Grouped {
	change(g)
	return g
}

func TestGroupedFitsAsItsFormulaDoes(t *testing.T) {
	data := choices()
	for source, g := range map[string]*model.Grouped{
		logitSource:                              logit(),
		logitSource + "cluster by town":          with(logit(), func(g *model.Grouped) { g.Cluster = "town" }),
		logitSource + "sampling weight by share": with(logit(), func(g *model.Grouped) { g.SamplingWeight = "share" }),
		logitSource + "# in order":               with(logit(), func(g *model.Grouped) { g.OrderBy = "day" }),
		logitSource + "penalize by 3*b^2\nreport twice = 2*b": with(logit(), func(g *model.Grouped) {
			g.Penalty = func(theta []float64) float64 { return 3 * theta[0] * theta[0] }
			g.Reports = []model.Report{{Name: "twice", Func: func(theta []float64) float64 { return 2 * theta[0] }}}
		}),
		"param b\nparam a[mode]\nconstraint a[bus] == 0\nv = b*cost + a[mode]\nloglik = chosen*(v - logsumexp(v by trip))": with(logit(), func(g *model.Grouped) {
			g.Predictors = []model.Predictor{model.PerLevel("a", "mode", constraint.Real)}
			g.Constraints = []constraint.Constraint{{Name: "a[bus] == 0", Equality: true, Func: func(theta []float64) float64 { return theta[1] }}}
		}),
		"param b\nv = b*cost + if(mode == \"bus\", 0, if(mode == \"car\", 1, 2))\nloglik = chosen*(v - logsumexp(v by trip))": with(logit(), func(g *model.Grouped) {
			g.Columns, g.Factors = append(g.Columns, "mode"), []string{"mode"}
		}),
		averageSource: movingAverage(),
		averageSource + "0.3 ~ normal(a, 0.1) once\nsum(1) ~ poisson(200*s) once": with(movingAverage(), func(g *model.Grouped) {
			g.Measured = []string{"0.3 ~ normal(a, 0.1)", "sum(1) ~ poisson(200*s)"}
		}),
		averageSource + "series by town, mode\norder by day": with(movingAverage(), func(g *model.Grouped) {
			g.SeriesBy, g.OrderBy = []string{"town", "mode"}, "day"
		}),
	} {
		var fits [2]*mle.Result
		for i, m := range []model.Model{g, mustParse(t, source)} {
			var err error
			if fits[i], err = mle.Fit(t.Context(), m, data, &mle.Settings{Covariance: mle.Sandwich}); err != nil {
				t.Fatalf("%s: %v", source, err)
			}
		}
		got, want := fits[0], fits[1]
		if !slices.Equal(got.Names, want.Names) || len(got.Reports) != len(want.Reports) {
			t.Fatalf("%s: got\n%v\nwant\n%v", source, got, want)
		}
		wantNear(t, source+": log-likelihood", got.LogLik, want.LogLik, 1e-7, 0)
		for i, name := range want.Names {
			wantNear(t, source+": "+name, got.Estimates[i], want.Estimates[i], 1e-4, 0.1)
			wantNear(t, source+": error of "+name, got.StdErrs[i], want.StdErrs[i], 1e-4, 0.01)
		}
	}
}

// logitByHand sums the trips' squared scores, and their information. A score is the chosen
// cost less the expected one, and the information is the variance of the cost.
func logitByHand(data *model.Data, b float64) (squares, information float64) {
	cost, chosen := data.Columns[0].Numbers, data.Columns[1].Numbers
	for g := range trips {
		var total, first, second, taken float64
		for row := g; row < len(cost); row += trips {
			w := math.Exp(b * cost[row])
			total, first, second, taken = total+w, first+w*cost[row], second+w*cost[row]*cost[row], taken+chosen[row]*cost[row]
		}
		mean := first / total
		squares, information = squares+(taken-mean)*(taken-mean), information+second/total-mean*mean
	}
	return squares, information
}

func TestSandwichOfGroupsIsAsByHand(t *testing.T) {
	data := choices()
	for outside, g := range map[float64]*model.Grouped{
		0: logit(),
		// An outside measurement adds its information to both the bread and the meat.
		25: with(logit(), func(g *model.Grouped) { g.Measured = []string{"-0.5 ~ normal(b, 0.2)"} }),
	} {
		fit, err := mle.Fit(t.Context(), g, data, &mle.Settings{Covariance: mle.Sandwich})
		if err != nil {
			t.Fatal(err)
		}
		squares, information := logitByHand(data, fit.Estimates[0])
		wantNear(t, "standard error", fit.StdErrs[0], math.Sqrt(squares+outside)/(information+outside), 1e-5, 0)
		const t79 = 1.990450210230128 // R's qt(0.975, 79)
		wantNear(t, "half the interval", fit.Upper[0]-fit.Estimates[0], t79*math.Sqrt(80.0/79)*fit.StdErrs[0], 1e-9, 0)
	}
}

func TestGroupedAddsATermOnce(t *testing.T) {
	data := choices()
	g := with(logit(), func(g *model.Grouped) { g.Once = func(theta []float64) float64 { return -3 * theta[0] } })
	wantNear(t, "log-likelihood", logLik(t, g, data, 0.5), logLik(t, logit(), data, 0.5)-1.5, 1e-13, 0)
}

func bootstrap(t *testing.T, m model.Model, data *model.Data) (*mle.Result, error) {
	return mustConverge(t, m, data).Intervals(t.Context(), data, &mle.IntervalSettings{Method: inference.Bootstrap, Replicates: 99, Seed: 1})
}

// With one row and one cluster for each trip, the same seed draws the same trips.
func TestBootstrapDrawsWholeGroups(t *testing.T) {
	long := choices()
	cost, chosen := long.Columns[0].Numbers, long.Columns[1].Numbers
	wide := model.Table(numbers("bus", cost[:trips]...), numbers("car", cost[trips:2*trips]...), numbers("rail", cost[2*trips:]...),
		model.Text("trip", long.Columns[4].Text[:trips]), numbers("by_bus", chosen[:trips]...), numbers("by_car", chosen[trips:2*trips]...))
	want, err := bootstrap(t, mustParse(t, "param b\nloglik = b*if(by_bus, bus, if(by_car, car, rail)) - logaddexp(b*bus, b*car, b*rail)\ncluster by trip"), wide)
	if err != nil {
		t.Fatal(err)
	}
	for _, m := range []model.Model{
		logit(),
		mustParse(t, logitSource),
		// A mean of data alone is a column like any other, and ties no trips together.
		mustParse(t, "param b\nv = b*(cost - mean(cost by town))\nloglik = chosen*(v - logsumexp(v by trip))"),
	} {
		got, err := bootstrap(t, m, long)
		if err != nil {
			t.Fatal(err)
		}
		wantNear(t, "lower end", got.Lower[0], want.Lower[0], 1e-3, 0)
		wantNear(t, "upper end", got.Upper[0], want.Upper[0], 1e-3, 0)
	}
	_, err = bootstrap(t, movingAverage(), long)
	wantError(t, err, "resampling rows would break up a series")
}

func TestGroupedIsSavedAndLoaded(t *testing.T) {
	data := choices()
	g := with(logit(), func(g *model.Grouped) { g.Columns, g.Factors = append(g.Columns, "mode"), []string{"mode"} })
	fit := mustConverge(t, g, data)
	text, err := json.Marshal(fit)
	if err != nil {
		t.Fatal(err)
	}
	loaded, err := mle.Load(bytes.NewReader(text), g)
	if err == nil {
		loaded, err = loaded.Intervals(t.Context(), data, &mle.IntervalSettings{Method: inference.Profile})
	}
	if err != nil {
		t.Fatal(err)
	}
	wantNear(t, "drop at the upper end", fit.LogLik-logLik(t, g, data, loaded.Upper[0]), 3.841458820694124/2, 1e-3, 0)
	_, err = loaded.Predict(t.Context(), data)
	wantError(t, err, "has no formula for a row")
	_, err = loaded.Simulate(t.Context(), data, 1, 1)
	wantError(t, err, "")
}

func TestGroupedRefusesBadInput(t *testing.T) {
	data := choices()
	for want, change := range map[string]func(g *model.Grouped){
		"has no Terms":                     func(g *model.Grouped) { g.Terms = nil },
		"must name its Columns":            func(g *model.Grouped) { g.Columns = nil },
		"has no parameters":                func(g *model.Grouped) { g.Params = nil },
		"both GroupBy and SeriesBy":        func(g *model.Grouped) { g.SeriesBy = []string{"town"} },
		"journey":                          func(g *model.Grouped) { g.GroupBy = []string{"journey"} },
		"a cluster must hold whole groups": func(g *model.Grouped) { g.Cluster = "mode" },
		"share is the same as at row 1":    func(g *model.Grouped) { g.OrderBy = "share" },
		"want a number or a date":          func(g *model.Grouped) { g.OrderBy = "mode" },
		"has no frequency weight":          func(g *model.Grouped) { g.GroupBy, g.Weight = nil, "share" },
	} {
		_, err := with(logit(), change).Bind(data)
		wantError(t, err, want)
	}
	whole := mustParse(t, "param b\nloglik = chosen*(b*cost - logsumexp(b*cost by all))")
	data.Columns = append(data.Columns, numbers("all", make([]float64, 3*trips)...))
	_, err := mle.Fit(t.Context(), whole, data, &mle.Settings{Covariance: mle.Sandwich})
	wantError(t, err, "it measures how groups differ, and there is only one")
	tooFar := with(logit(), func(g *model.Grouped) { g.Terms = func(dst, _ []float64, _ [][]float64) { _ = dst[:4] } })
	if _, err := mle.Fit(t.Context(), tooFar, data, nil); !errors.As(err, new(*model.PanicError)) {
		t.Errorf("a function that reaches past its group gives %v, want a PanicError", err)
	}
}
