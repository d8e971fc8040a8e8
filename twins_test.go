package mle_test

import (
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/constraint"
	"github.com/mle/mle/inference"
	"github.com/mle/mle/model"
	"gonum.org/v1/gonum/floats"
)

const (
	flipFlop   = "param ke, ka, V, s > 0\ny ~ normal(ka/V*(exp(-ke*x) - exp(-ka*x))/(ka - ke), s)\nreport half = log(2)/ke"
	twoNormals = "param p in [0, 1]\nparam a, b\nparam s, u > 0\ny ~ mixture(p, normal(a, s), 1 - p, normal(b, u))"
)

// curves returns, for each group g, 60 rows of y at x from 0.2 to 12, with normal noise.
func curves(groups int, noise float64, mean func(g int, x float64) float64) *model.Data {
	rng := rand.New(rand.NewPCG(1, 2))
	var gs, xs, ys []float64
	for i := range 60 * groups {
		x := float64(i%60+1) / 5
		gs, xs, ys = append(gs, float64(i/60)), append(xs, x), append(ys, mean(i/60, x)+noise*rng.NormFloat64())
	}
	return model.Table(model.Numbers("g", gs), model.Numbers("x", xs), model.Numbers("y", ys))
}

func absorbed(g int, x float64) float64 {
	ke, ka := 0.1*float64(g+1), 1.5*float64(g+1)
	return ka / 0.5 * (math.Exp(-ke*x) - math.Exp(-ka*x)) / (ka - ke)
}

func twoLevels(_ int, x float64) float64 { return 4 * math.Floor(x/7) }

func fitFrom(t *testing.T, text string, data *model.Data, start map[string]float64) *mle.Result {
	t.Helper()
	m, err := model.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	fit, err := mle.Fit(t.Context(), m, data, &mle.Settings{Start: start})
	if err != nil {
		t.Fatal(err)
	}
	if fit.Agreed > fit.Starts {
		t.Errorf("%d of %d starts agreed", fit.Agreed, fit.Starts)
	}
	return fit
}

func twinsOf(fit *mle.Result) []mle.Maximum {
	return slices.DeleteFunc(slices.Clone(fit.Others), func(m mle.Maximum) bool { return !m.Twin })
}

func TestTwinIsListedWithItsReports(t *testing.T) {
	for _, start := range []map[string]float64{nil, {"ke": 2, "ka": 0.2}} {
		fit := fitFrom(t, flipFlop, curves(1, 0.05, absorbed), start)
		ke, ka, v, s := fit.Estimates[0], fit.Estimates[1], fit.Estimates[2], fit.Estimates[3]
		twins := twinsOf(fit)
		if ke < ka != (start == nil) || len(twins) != 1 {
			t.Fatalf("from %v:\n%v", start, fit)
		}
		got, want := append(twins[0].Estimates, twins[0].Reports...), []float64{ka, ke, v * ke / ka, s, math.Ln2 / ka}
		if !floats.EqualApprox(got, want, 1e-5) || !strings.Contains(fit.String(), "equally high, at ke = ") {
			t.Errorf("the twin is %v, want %v, in\n%v", got, want, fit)
		}
		text, err := json.Marshal(fit)
		if err != nil {
			t.Fatal(err)
		}
		if loaded, err := mle.Load(bytes.NewReader(text), nil); err != nil || !reflect.DeepEqual(loaded.Others, fit.Others) {
			t.Errorf("the other maxima were not saved: %v", err)
		}
	}
}

func TestTwinOfAGoFunction(t *testing.T) {
	m := &model.Func{
		Params: []model.Param{{Name: "mu", Domain: constraint.Positive}, {Name: "sigma"}},
		LogProb: func(theta []float64) func([]float64) float64 {
			mu, variance := theta[0], theta[1]*theta[1]
			return func(row []float64) float64 { return -(math.Log(variance) + (row[0]-mu)*(row[0]-mu)/variance) / 2 }
		},
	}
	for sign, start := range map[float64]map[string]float64{1: nil, -1: {"sigma": -10}} {
		fit, err := mle.Fit(t.Context(), m, fourValues, &mle.Settings{Start: start})
		if err != nil {
			t.Fatal(err)
		}
		sigma, twins := sign*math.Sqrt(3.5), twinsOf(fit)
		if len(twins) != 1 || !floats.EqualApprox(append(fit.Estimates, twins[0].Estimates...), []float64{3, sigma, 3, -sigma}, 1e-5) {
			t.Errorf("from %v:\n%v", start, fit)
		}
	}
}

func TestRelabellingsAreNotListed(t *testing.T) {
	levels := curves(1, 0.7, twoLevels)
	decays := curves(1, 0.02, func(_ int, x float64) float64 { return 5*math.Exp(-2*x) + 2*math.Exp(-x/5) })
	for _, tc := range []struct {
		text  string
		data  *model.Data
		twins int
	}{
		{twoNormals, levels, 0},
		{twoNormals + "\nreport gap = b - a", levels, 1},
		{twoNormals + "\nreport mean = p*a + (1 - p)*b", levels, 0},
		{"param a, b\ny ~ mixture(0.5, normal(a, 1), 0.5, normal(b, 1))", levels, 0},
		{"param w, a, b\ny ~ mixture(exp(w), normal(a, 1), 1, normal(b, 1))", levels, 0},
		{"param a, k, b, l, s > 0\ny ~ normal(a*exp(-k*x) + b*exp(-l*x), s)", decays, 0},
	} {
		if fit := fitFrom(t, tc.text, tc.data, nil); len(twinsOf(fit)) != tc.twins {
			t.Errorf("%s\nwant %d twins in\n%v", tc.text, tc.twins, fit)
		}
	}
}

func TestGroupsKeepToOneBranch(t *testing.T) {
	wave := func(g int, x float64) float64 { return 2 * math.Sin(x+2.9+0.15*float64(g)) }
	for _, tc := range []struct {
		text  string
		mean  func(int, float64) float64
		start map[string]float64
		along func(x []float64) bool
	}{
		{flipFlop, absorbed, nil, func(x []float64) bool { return x[0] < x[1] }},
		// The first group alone would take this for the rate of absorption.
		{flipFlop, absorbed, map[string]float64{"ke": 0.5}, func(x []float64) bool { return x[0] < x[1] }},
		{twoNormals, func(g int, x float64) float64 { return twoLevels(g, x) + 10*float64(g) },
			map[string]float64{"a": 4, "b": 0}, func(x []float64) bool { return x[1] > x[2] }},
		{"param A, phase\nparam s > 0\ny ~ normal(A*sin(x + phase), s)", wave, nil, func(x []float64) bool { return x[0] > 0 && math.Abs(x[1]-3) < 1 }},
	} {
		m, err := model.Parse(tc.text)
		if err != nil {
			t.Fatal(err)
		}
		gs, err := mle.FitBy(t.Context(), m, curves(4, 0.05, tc.mean), &mle.GroupSettings{By: []string{"g"}, Fit: mle.Settings{Start: tc.start}})
		if err != nil {
			t.Fatal(err)
		}
		if slices.ContainsFunc(gs.Groups, func(g mle.Group) bool { return g.Err != nil || !tc.along(g.Fit.Estimates) }) {
			t.Errorf("%s\nfrom %v:\n%v", tc.text, tc.start, gs)
		}
	}
}

func TestBootstrapKeepsItsLabels(t *testing.T) {
	data := curves(1, 1, twoLevels)
	fit := fitFrom(t, twoNormals, data, map[string]float64{"a": 4, "b": 0})
	for _, parametric := range []bool{false, true} {
		got, err := fit.Intervals(t.Context(), data, &mle.IntervalSettings{Method: inference.Bootstrap, Replicates: 99, Parametric: parametric})
		if err != nil {
			t.Fatal(err)
		}
		if !(got.Lower[1] > got.Upper[2]) {
			t.Errorf("the components' means overlap:\n%v", got)
		}
	}
}
