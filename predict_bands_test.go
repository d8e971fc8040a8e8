package mle_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/constraint"
	"github.com/mle/mle/internal/numeric"
	"github.com/mle/mle/model"
	"github.com/mle/mle/special"
	"gonum.org/v1/gonum/mat"
)

var allErrors = &mle.PredictSettings{Bands: true, Interval: true, Centre: true}

func wantColumns(t *testing.T, table *model.Data, tolerance float64, want map[string][]float64) {
	t.Helper()
	for name, values := range want {
		for row, got := range numbersIn(table, name) {
			if !(math.Abs(got-values[row]) <= tolerance*math.Abs(values[row])) {
				t.Errorf("%s on row %d is %v, want %v", name, row, got, values[row])
			}
		}
	}
}

func eightRows() *model.Data {
	return model.Table(model.Numbers("x", []float64{1, 2, 3, 4, 5, 6, 7, 8}), model.Numbers("y", []float64{2, 1, 4, 3, 7, 5, 9, 12}),
		model.Numbers("n", []float64{20, 20, 20, 20, 15, 15, 15, 15}))
}

// The values are those of predict.lm and predict.glm in R, with Wald's ends on the scale of the link.
func TestBandsMatchR(t *testing.T) {
	at := model.Table(model.Numbers("x", []float64{0, 12}), model.Numbers("n", []float64{10, 10}))
	for source, want := range map[string]map[string][]float64{
		"param s > 0\ny ~ normal(linear(b, x), s)": {
			"mean(y)_lower": {-4.0443438, 10.927215}, "mean(y)_upper": {2.2586295, 20.715642},
			"prediction_lower": {-6.020258, 9.472279}, "prediction_upper": {4.2345437, 22.170578},
		},
		"mu = n*exp(linear(b, x))\ny ~ poisson(mu)": {
			"mu_se": {0.26266785, 14.808126}, "mu_lower": {0.23101007, 12.021795}, "mu_upper": {1.4064575, 79.034008},
		},
		"y ~ binomial(n, 1/(1 + exp(-linear(b, x))))": {
			"share(y)_se": {0.018848601, 0.03025801}, "share(y)_lower": {0.011413931, 0.83914457}, "share(y)_upper": {0.097770959, 0.99014932},
		},
	} {
		fit := fitSource(t, source, eightRows(), nil)
		loaded, _ := reloaded(t, fit)
		for _, fit := range []*mle.Result{fit, loaded} {
			wantColumns(t, orPanic(fit.PredictWith(t.Context(), at, allErrors)), 2e-5, want)
		}
	}
}

// Each of 300 samples has 12 rows. The bounds on coverage are about three of its errors from 0.95.
func TestBandsCoverInSmallSamples(t *testing.T) {
	const trials, rows, far = 300, 12, 1.5
	for _, c := range []struct {
		source, centre string
		truth          float64
		draw           func(x float64, rng *rand.Rand) float64
	}{
		{"param k > 0\ny ~ weibull(k, exp(linear(b, x))) censored right if y >= 40", "median(y)", math.Exp(2+far) * math.Sqrt(math.Ln2),
			func(x float64, rng *rand.Rand) float64 { return math.Exp(2+x) * math.Sqrt(rng.ExpFloat64()) }},
		{"y ~ poisson(exp(linear(b, x)))", "mean(y)", math.Exp(1 + far),
			func(x float64, rng *rand.Rand) float64 { return numeric.Poisson(math.Exp(1+x), rng) }},
	} {
		m, rng := formulaOf(t, c.source), rand.New(rand.NewPCG(1, 2))
		var inBand, inInterval float64
		for range trials {
			data := rowsOf(rows, func(i int) (x, y float64) { return float64(i) / rows, min(40, c.draw(float64(i)/rows, rng)) })
			table := orPanic(mustFit(t, m, data, nil).PredictWith(t.Context(), model.Table(model.Numbers("x", []float64{far})), allErrors))
			covers := func(name string, y float64) float64 {
				return same(true, numbersIn(table, name+"_lower")[0] <= y && y <= numbersIn(table, name+"_upper")[0]) / trials
			}
			inBand, inInterval = inBand+covers(c.centre, c.truth), inInterval+covers("prediction", c.draw(far, rng))
		}
		t.Logf("%s: the band covers %.3f, and the prediction interval %.3f", c.centre, inBand, inInterval)
		if min(inBand, inInterval) < 0.91 || max(inBand, inInterval) > 0.985 {
			t.Errorf("%s: the band covers %.3f, and the prediction interval %.3f", c.centre, inBand, inInterval)
		}
	}
}

func errorOfSum(fit *mle.Result, weights []float64, names ...string) float64 {
	v := mat.NewVecDense(len(weights), weights)
	return math.Sqrt(mat.Inner(v, orPanic(fit.CovarianceOf(names...)), v))
}

func TestBandsUseTheFitsCovariance(t *testing.T) {
	fit := fitSource(t, "eta = linear(b, x)\ny ~ poisson(exp(eta))", eightRows(), &mle.Settings{Covariance: "sandwich"})
	table := orPanic(fit.PredictWith(t.Context(), model.Table(model.Numbers("x", []float64{3})), allErrors))
	wantColumns(t, table, 1e-7, map[string][]float64{"eta_se": {errorOfSum(fit, []float64{1, 3}, fit.Names...)}})

	rng, n := rand.New(rand.NewPCG(3, 4)), 1500
	g, h, x, y := make([]string, n), make([]string, n), make([]float64, n), make([]float64, n)
	for i := range n {
		g[i], h[i], x[i] = fmt.Sprint("g", i%120), fmt.Sprint("h", 10+rng.IntN(30)), rng.Float64()
		y[i] = x[i] + rng.NormFloat64()
	}
	data := model.Table(model.Text("g", g), model.Text("h", h), model.Numbers("x", x), model.Numbers("y", y))
	at := model.Table(model.Text("g", []string{"g7"}), model.Text("h", []string{"h12"}), model.Numbers("x", []float64{2}))
	for terms, names := range map[string][]string{"x": {"b[x]", "a[g7]"}, "x, h": {"b[x]", "a[g7]", "b[h=h12]"}} {
		fit := fitSource(t, "param a[g]\nparam s > 0\nmu = a[g] + slopes(b, "+terms+")\ny ~ normal(mu, s)", data, nil)
		want := errorOfSum(fit, []float64{2, 1, 1}[:len(names)], names...)
		wantColumns(t, orPanic(fit.PredictWith(t.Context(), at, allErrors)), 1e-6, map[string][]float64{"mu_se": {want}})
		// A file does not say how the levels of two factors covary.
		loaded, _ := reloaded(t, fit)
		if got := numbersIn(orPanic(loaded.PredictWith(t.Context(), at, allErrors)), "mu_se")[0]; math.IsNaN(got) != (len(names) == 3) || math.Abs(got/want-1) > 1e-6 {
			t.Errorf("with %s, a loaded fit gives the error %v, and the fit %v", terms, got, want)
		}
	}
}

func TestBandsStayInRange(t *testing.T) {
	data := model.Table(model.Numbers("x", []float64{1, 2, 3, 4, 5, 6, 7, 8}), model.Numbers("y", []float64{1, 2, 1, 3, 2, 1, 3, 3}))
	fit := fitSource(t, `param c[2] in increasing
		param b
		y ~ ordered_logit(b*x, c)
		predict middle = logistic(c[2] - b*x) - logistic(c[1] - b*x)
		predict top = exp(b*x)/(exp(b*x) + exp(c[2]))
		predict size = log(x)`, data, nil)
	table := orPanic(fit.PredictWith(t.Context(), model.Table(model.Numbers("x", []float64{4, 15})), &mle.PredictSettings{Bands: true}))
	wantColumns(t, table, 1e-5, map[string][]float64{"middle_lower": numbersIn(table, "P(y=2)_lower"), "top_upper": numbersIn(table, "P(y=3)_upper")})
	if lower, upper := numbersIn(table, "middle_lower"), numbersIn(table, "top_upper"); slices.Min(lower) <= 0 || slices.Max(upper) >= 1 || slices.Contains(table.Names(), "size_se") {
		t.Errorf("the ends are %v and %v, and the columns %v", lower, upper, table.Names())
	}
}

func TestBandsOfAGoFunction(t *testing.T) {
	m := model.New(func(theta, row []float64) float64 {
		eta := theta[0] + theta[1]*row[0]
		return row[1]*eta - row[2]*special.Softplus(eta)
	}, model.Param{Name: "a"}, model.Param{Name: "b"})
	fit := mustFit(t, m, eightRows(), nil)
	grid := orPanic(fit.Grid(mle.Grid{Column: "x", From: 0, To: 12, Points: 2}))
	chance := mle.RowValue{Name: "p", Columns: []string{"x"}, Domain: constraint.Open(0, 1),
		Func: func(theta, row []float64) float64 { return special.Logistic(theta[0] + theta[1]*row[0]) }}
	table := orPanic(fit.PredictWith(t.Context(), grid, &mle.PredictSettings{Bands: true, Values: []mle.RowValue{chance}}))
	wantColumns(t, table, 1e-4, map[string][]float64{"p_lower": {0.011413931, 0.83914457}})
}

func TestNoBandWithoutAnError(t *testing.T) {
	fit := fitSource(t, "param top > 0\ny ~ uniform(0, top*x)", eightRows(), nil)
	table := orPanic(fit.PredictWith(t.Context(), eightRows(), allErrors))
	if se, end := numbersIn(table, "median(y)_se")[0], numbersIn(table, "prediction_upper")[0]; !math.IsNaN(se) || !math.IsNaN(end) {
		t.Errorf("at an edge of the support, the error is %v and the interval ends at %v", se, end)
	}
	fit = fitSource(t, "param m\nparam tau, s > 0\nrandom u by n ~ normal(m, tau)\ny ~ normal(u, s)", eightRows(), nil)
	if _, err := fit.PredictWith(t.Context(), eightRows(), allErrors); err == nil || !strings.Contains(err.Error(), "a known group has no band") {
		t.Errorf("for known groups, the error is %v", err)
	}
	table = orPanic(fit.PredictWith(t.Context(), eightRows().Select([]int{0}), &mle.PredictSettings{Bands: true, For: mle.Population}))
	wantColumns(t, table, 1e-6, map[string][]float64{"u_se": fit.StdErrs[:1]})
}

func TestIntervalOfAnEventThatMayNeverCome(t *testing.T) {
	fit := fitSource(t, "param p in (0, 1)\nparam rate > 0\ny ~ mixture(p, point(inf), 1 - p, exponential(rate)) censored right if y > 9",
		model.Table(model.Numbers("y", []float64{0.5, 1, 2, 10, 10, 10, 10, 10})), nil)
	table := orPanic(fit.PredictWith(t.Context(), orPanic(fit.Grid(mle.Grid{})), allErrors))
	lower, upper := numbersIn(table, "prediction_lower")[0], numbersIn(table, "prediction_upper")[0]
	if !(0 < lower && lower < 0.5) || !math.IsInf(upper, 1) || !math.IsNaN(numbersIn(table, "median(y)_lower")[0]) {
		t.Errorf("the interval is from %v to %v, and the infinite median's band begins at %v", lower, upper, numbersIn(table, "median(y)_lower"))
	}
}

func TestGrid(t *testing.T) {
	data := model.Table(model.Numbers("dose", []float64{0, 0.01, 0.1, 1, 10, 100, 0.01, 1, 100}), model.Numbers("age", []float64{31, 45, 52, 38, 61, 44, 57, 49, 40}),
		model.Text("sex", strings.Fields("m f m m f m f m m")), model.Numbers("y", []float64{1, 3, 2, 5, 4, 9, 1, 6, 8}))
	fit, _ := reloaded(t, fitSource(t, "y ~ poisson(exp(linear(b, sqrt(dose), age, sex)))", data, nil))
	for want, g := range map[string]mle.Grid{
		"dose,age,sex\n0.01,46,m\n1,46,m\n100,46,m\n":            {Column: "dose", Points: 3},
		"sex,dose,age\nf,1,46\nm,1,46\n":                         {Column: "sex"},
		"age,dose,sex\n20,2.5,f\n30,2.5,f\n20,2.5,m\n30,2.5,m\n": {Column: "age", From: 20, To: 30, Points: 2, At: map[string][]any{"sex": {"f", "m"}, "dose": {2.5}}},
	} {
		var got strings.Builder
		if err := mle.WriteCSV(&got, orPanic(fit.Grid(g))); err != nil || got.String() != want {
			t.Errorf("%+v gives %q (error %v), want %q", g, got.String(), err, want)
		}
	}
	for want, g := range map[string]mle.Grid{
		"no prediction depends on a column y": {Column: "y"},
		"no column agee":                      {At: map[string][]any{"agee": {1}}},
		"want a number for age":               {At: map[string][]any{"age": {"old"}}},
		"above 0":                             {Column: "dose", To: 5, Log: true},
		"it has levels":                       {Column: "sex", To: 5},
	} {
		if _, err := fit.Grid(g); !errors.Is(err, mle.ErrSettings) || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: the error is %v, want %q", g, err, want)
		}
	}
}
