package mle_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/inference"
	"github.com/mle/mle/model"
	"github.com/mle/mle/solver"
	"gonum.org/v1/gonum/stat/distuv"
)

// sites has so many sites, crossed with 25 days, and each rows of counts and of measurements.
func sites(count, each int) *model.Data {
	rng, columns := rand.New(rand.NewPCG(3, 4)), map[string][]float64{}
	for site := range count {
		level := rng.NormFloat64() / 3
		for range each {
			x, day := rng.NormFloat64(), float64(rng.IntN(25))
			n := distuv.Poisson{Lambda: math.Exp(1 + level + x/4 + day/50), Src: rng}.Rand()
			for name, v := range map[string]float64{"site": float64(site), "region": float64(site / 4), "day": day, "x": x, "n": n, "y": 1e6 + level + x + rng.NormFloat64()} {
				columns[name] = append(columns[name], v)
			}
			columns["rare"] = append(columns["rare"], n*min(1, float64(site%50)))
		}
	}
	data := model.Table()
	for _, name := range []string{"site", "region", "day", "x", "n", "y", "rare"} {
		data.Columns = append(data.Columns, model.Numbers(name, columns[name]))
	}
	return data
}

// A rate is its site's mean, and its profile that of a Poisson total.
func TestManyRatesMatchTheClosedForm(t *testing.T) {
	const count, each = 3000, 8
	data := sites(count, each)
	fit := withIntervals(t, "param rate[site] > 0\nn ~ poisson(rate[site])", data, nil)
	n := orPanic(data.Column("n")).Numbers
	for site := range count {
		total := 0.0
		for _, v := range n[site*each:][:each] {
			total += v
		}
		wantClose(t, "a rate", fit.Estimates[site], total/each, 1e-5)
		wantClose(t, "its error", fit.StdErrs[site], math.Sqrt(total)/each, 1e-4)
		for _, end := range []float64{fit.Lower[site], fit.Upper[site]} {
			if fit.Ends[site].Method == inference.Profile {
				wantClose(t, "the deviance at an end", 2*(total*math.Log(total/(each*end))-total+each*end), 3.841459, 5e-3)
			}
		}
	}
	wantShown(t, fit, "… and 2995 more")
}

// A named solver sees every parameter, with a dense Hessian.
func TestManyLevelsMatchTheDenseFit(t *testing.T) {
	data, dense := sites(104, 12), &mle.Settings{Solver: orPanic(solver.Named("newton"))}
	for name, source := range map[string]string{
		"crossed": "n ~ poisson(exp(linear(b, x, factor(site), factor(day))))\nreport gap = b[\"site=3\"] - b[\"day=4\"]",
		"lines":   "param sd > 0\nparam a[site], slope[site]\ny ~ normal(a[site] + slope[site]*x, sd)",
	} {
		t.Run(name, func(t *testing.T) {
			m := formulaOf(t, source)
			want, got := mustFit(t, m, data, dense), mustFit(t, m, data, nil)
			if got.Free != want.Free {
				t.Errorf("%d parameters are free, want %d", got.Free, want.Free)
			}
			for _, fit := range []*mle.Result{got, mustFit(t, m.Opaque(), data, nil)} {
				for i := range want.Names {
					wantWithin(t, want.Names[i]+", in errors, plus 1", 1+(fit.Estimates[i]-want.Estimates[i])/want.StdErrs[i], 1, 1e-3)
					wantWithin(t, "its error", fit.StdErrs[i], want.StdErrs[i], 1e-3)
				}
			}
			for i, report := range want.Reports {
				wantClose(t, "a report's error", got.Reports[i].StdErr, report.StdErr, 1e-4)
			}
			last := len(want.Names) - 1
			wantWithin(t, "a correlation, plus 1", 1+got.Correlation().At(5, last), 1+want.Correlation().At(5, last), 1e-5)
		})
	}
}

func TestALevelsIntervalIsItsProfile(t *testing.T) {
	data, source := sites(150, 6), "n ~ poisson(exp(linear(b, x, factor(site))))"
	fit := withIntervals(t, source, data, nil)
	for _, i := range []int{0, 7, 80, 150} {
		for _, end := range []float64{fit.Lower[i], fit.Upper[i]} {
			held := fitSource(t, source, data, &mle.Settings{Fixed: map[string]float64{fit.Names[i]: end}})
			wantClose(t, "the deviance at an end of "+fit.Names[i], 2*(fit.LogLik-held.LogLik), 3.841459, 0.01)
		}
	}
	loaded, text := reloaded(t, fit)
	samePredictions(t, fit, loaded, data)
	pair := []string{"b[site=3]", "b[site=9]"}
	wantClose(t, "a loaded covariance", orPanic(loaded.CovarianceOf(pair...)).At(0, 1), orPanic(fit.CovarianceOf(pair...)).At(0, 1), 1e-12)
	if perLevel := len(text) / 150; perLevel > 600 {
		t.Errorf("the saved fit takes %d bytes for each level", perLevel)
	}
}

func TestVerdictsOnManyLevels(t *testing.T) {
	for _, tc := range []struct {
		source, says string
		want         mle.Status
	}{
		{"param a[site]\nrare ~ poisson(exp(a[site] + x/4))\nparam b\nn ~ poisson(exp(b))", "a[0], a[50], a[100] toward -infinity", mle.NoMaximum},
		{"n ~ poisson(exp(linear(b, factor(site), factor(region))))", "cannot determine", mle.NotIdentified},
		{"n ~ poisson(exp(linear(b, region, factor(site))))", "b[region]", mle.NotIdentified},
	} {
		fit, err := mle.Fit(t.Context(), formulaOf(t, tc.source), sites(104, 8), nil)
		if fit == nil || fit.Status != tc.want || !strings.Contains(fit.Message, tc.says) {
			t.Errorf("%s: got %v, want %v and %q", tc.source, err, tc.want, tc.says)
		}
	}
	_, err := mle.Fit(t.Context(), formulaOf(t, "param a[site]\nconstraint sum(a) == 0\nn ~ poisson(exp(a[site]))"), sites(2100, 1), nil)
	if !strings.Contains(fmt.Sprint(err), "past the limit of 2000") {
		t.Errorf("levels under a constraint gave %v", err)
	}
}
