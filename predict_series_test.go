package mle_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/model"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

const (
	// The lag is of data alone, and the first row's is a sum over all rows.
	laggedSource = `order by day
		param c, phi
		param sd > 0
		guess = c + phi*previous(y, mean(y))
		y ~ normal(guess, sd)`
	switchingSource = `param T[2] in transitions
		param rate[2] > 0
		constraint rate[1] <= rate[2]
		random s ~ markov(T)
		expected = rate[s]
		y ~ poisson(expected)`
)

// backwards returns a series as a table that has the latest day first.
func backwards(y ...float64) *model.Data {
	days, y := make([]float64, len(y)), slices.Clone(y)
	for i := range days {
		days[i] = float64(len(y) - i)
	}
	slices.Reverse(y)
	return model.Table(model.Numbers("day", days), model.Numbers("y", y))
}

func laggedValues(n int) []float64 {
	rng, y := rand.New(rand.NewPCG(1, 2)), []float64{5}
	for len(y) < n {
		y = append(y, 2+0.6*y[len(y)-1]+rng.NormFloat64())
	}
	return y
}

func switchingCounts(n int) *model.Data {
	rng, state, y := rand.New(rand.NewPCG(3, 4)), 0, make([]float64, n)
	for i := range y {
		if rng.Float64() < 0.1 {
			state = 1 - state
		}
		y[i] = distuv.Poisson{Lambda: []float64{3, 9}[state], Src: rng}.Rand()
	}
	return model.Table(model.Numbers("y", y))
}

func numbersIn(table *model.Data, name string) []float64 { return orPanic(table.Column(name)).Numbers }

func TestPredictsOneStepAhead(t *testing.T) {
	y, nan := laggedValues(200), math.NaN()
	fit := fitSource(t, laggedSource, backwards(y...), nil)
	wantShown(t, fit, "200 observations in 1 series")
	wantClose(t, "the sum of the rows' terms", floats.Sum(numbersIn(orPanic(fit.Predict(t.Context(), backwards(y...))), "loglik")), fit.LogLik, 1e-9)
	loaded, _ := reloaded(t, fit)
	c, phi, sd := fit.Estimates[0], fit.Estimates[1], fit.Estimates[2]
	for _, r := range []*mle.Result{fit, loaded} {
		table := orPanic(r.Predict(t.Context(), backwards(10, 20, nan, nan), 0.9))
		if want := []string{"loglik", "guess", "q0.9"}; !slices.Equal(table.Names(), want) {
			t.Fatalf("the columns are %q, want %q", table.Names(), want)
		}
		logs, guess, q := numbersIn(table, "loglik"), numbersIn(table, "guess"), numbersIn(table, "q0.9")
		wantClose(t, "the first guess, from the fitted rows' mean", guess[3], c+phi*stat.Mean(y, nil), 1e-12)
		wantClose(t, "the second term", logs[2], distuv.Normal{Mu: c + 10*phi, Sigma: sd}.LogProb(20), 1e-12)
		wantClose(t, "the forecast", q[1], distuv.Normal{Mu: c + 20*phi, Sigma: sd}.Quantile(0.9), 1e-12)
		if !math.IsNaN(logs[1]) || !math.IsNaN(guess[0]) || !math.IsNaN(q[0]) {
			t.Errorf("got %v, %v and %v where a response is yet to come, want NaN", logs[1], guess[0], q[0])
		}
	}
}

// The reference sums over every path of the states.
func TestPredictsHiddenStates(t *testing.T) {
	fit := fitSource(t, switchingSource, switchingCounts(200), nil)
	step, rate, y := fit.Estimates[:4], fit.Estimates[4:], []float64{2, 7, 11, 5, math.NaN(), math.NaN()}
	// second returns the probability of state 2 on a row, given the first few counts.
	second := func(row, seen int) float64 {
		var mass [2]float64
		for path := range 1 << len(y) {
			state := func(i int) int { return path >> i & 1 }
			p := step[2-state(0)] // in proportion to the stationary distribution
			for i := range y {
				if i > 0 {
					p *= step[2*state(i-1)+state(i)]
				}
				if i < min(seen, 4) {
					p *= distuv.Poisson{Lambda: rate[state(i)]}.Prob(y[i])
				}
			}
			mass[state(row)] += p
		}
		return mass[1] / (mass[0] + mass[1])
	}
	table := orPanic(fit.Predict(t.Context(), model.Table(model.Numbers("y", y)), 0.8))
	for row := range y {
		p, quantile := second(row, row), 0.0
		for (1-p)*(distuv.Poisson{Lambda: rate[0]}).CDF(quantile)+p*(distuv.Poisson{Lambda: rate[1]}).CDF(quantile) < 0.8 {
			quantile++
		}
		wantClose(t, "the smoothed probability", numbersIn(table, "P(s=2)")[row], second(row, len(y)), 1e-10)
		wantClose(t, "the expected rate", numbersIn(table, "expected")[row], (1-p)*rate[0]+p*rate[1], 1e-10)
		wantClose(t, "the quantile", numbersIn(table, "q0.8")[row], quantile, 0)
	}
}

func TestPredictsAChoiceFromItsGroup(t *testing.T) {
	fit := fitSource(t, "param b\np = exp(b*x - logsumexp(b*x by trip))\nloglik = chosen*log(p)", model.Table(
		model.Numbers("trip", []float64{1, 2, 3, 1, 2, 3}), model.Numbers("x", []float64{1, 1, 1, 0, 0, 0}), model.Numbers("chosen", []float64{1, 1, 0, 0, 0, 1})), nil)
	wantShown(t, fit, "6 observations in 3 groups")
	table := orPanic(fit.Predict(t.Context(), model.Table(model.Text("trip", []string{"a", "b", "a", "a"}), model.Numbers("x", []float64{0, 5, 1, 2}))))
	if p, want := numbersIn(table, "p"), []float64{1.0 / 7, 1, 2.0 / 7, 4.0 / 7}; len(table.Columns) != 1 || !floats.EqualApprox(p, want, 1e-7) {
		t.Errorf("got %v with p = %v, want p = %v alone", table.Names(), p, want)
	}
}

func TestRedrawnSeriesFitTheirModel(t *testing.T) {
	for source, data := range map[string]*model.Data{
		laggedSource:    backwards(laggedValues(200)...),
		switchingSource: switchingCounts(200),
		switchingSource + "\nparam b\nday ~ normal(b*y, 100)":               backwards(numbersIn(switchingCounts(200), "y")...),
		"param c, phi\nlog(y) ~ normal(c + phi*previous(log(y), 1.6), 0.2)": backwards(laggedValues(200)...),
	} {
		fit := fitSource(t, source, data, nil)
		again := fitSource(t, source, orPanic(fit.Simulate(t.Context(), nil, 3000, 1)), nil)
		for i, name := range fit.Names {
			if math.Abs(again.Estimates[i]-fit.Estimates[i]) > 4*again.StdErrs[i] {
				t.Errorf("%s is %v in the draws, want about %v", name, again.Estimates[i], fit.Estimates[i])
			}
		}
	}
}

func TestContinuesASeries(t *testing.T) {
	const n = 2000
	fit := fitSource(t, laggedSource, backwards(laggedValues(200)...), nil)
	c, phi, sd := fit.Estimates[0], fit.Estimates[1], fit.Estimates[2]
	y := numbersIn(orPanic(fit.Simulate(t.Context(), backwards(20, math.NaN(), math.NaN()), n, 1)), "y")
	mean, spread := stat.MeanStdDev(y[:n], nil)
	wantClose(t, "the mean two steps ahead", mean, c+phi*(c+phi*20), 4*spread/math.Sqrt(n))
	wantClose(t, "the spread two steps ahead", spread, sd*math.Hypot(1, phi), 4*spread/math.Sqrt(2*n))
	wantClose(t, "the kept value", floats.Max(y[2*n:]), 20, 0)

	// A count of 20 leaves no doubt of the state.
	fit = fitSource(t, switchingSource, switchingCounts(200), nil)
	y = numbersIn(orPanic(fit.Simulate(t.Context(), backwards(math.NaN(), 20), n, 1)), "y")
	mean, spread = stat.MeanStdDev(y[n:], nil)
	wantClose(t, "the mean of the next count", mean, floats.Dot(fit.Estimates[2:4], fit.Estimates[4:]), 4*spread/math.Sqrt(n))
}

func TestGoodnessOfASeries(t *testing.T) {
	y := laggedValues(200)
	got := mustTestFit(t, formulaOf(t, laggedSource), backwards(y...), 19)
	lags := append([]float64{stat.Mean(y, nil)}, y[:len(y)-1]...)
	want := mustTestFit(t, formulaOf(t, "param c, phi\nparam sd > 0\ny ~ normal(c + phi*x, sd)"), model.Table(model.Numbers("y", y), model.Numbers("x", lags)), 19)
	wantClose(t, "Anderson-Darling", got.AD.Statistic, want.AD.Statistic, 1e-5)
	if got.AD.Reason != "" {
		t.Errorf("there is no p-value: %s", got.AD.Reason)
	}
}

func TestComparesASeriesWithIndependentRows(t *testing.T) {
	data := backwards(laggedValues(100)...)
	c, err := mle.Compare(fitSource(t, laggedSource, data, nil), fitSource(t, "param m\nparam sd > 0\ny ~ normal(m, sd)", data, nil),
		fitSource(t, "param a\nparam sd > 0\ny ~ normal(a*previous(y, 5), sd)", data, nil))
	if err != nil || c.Models[0].AIC.Delta != 0 {
		t.Errorf("got %+v and %v, want the first model best", c, err)
	}
}

func TestRefusesWhatNeedsOtherRows(t *testing.T) {
	data := backwards(laggedValues(50)...)
	fit, bound := fitSource(t, laggedSource, data, nil), orPanic(formulaOf(t, laggedSource).Bind(data))
	data = model.Table(append(data.Columns, model.Numbers("g", slices.Repeat([]float64{1, 2}, 25)))...)
	circular := fitSource(t, "param a\ny ~ normal(a*mean(y by g), 1)", data, nil)
	started := fitSource(t, "series by g\nparam a\ny ~ normal(a*previous(y, mean(y by g)), 1)", data, nil)
	for want, err := range map[string]error{
		"so it has none by itself":     second(fit.Distribution(model.Covariates{"y": 1})),
		"take the rows from RowsAt":    second(bound.Outcomes[0].AtRow(fit.Estimates, bound.Rows, 1)),
		"report depends on other rows": second(model.Parse(laggedSource + "\nreport q = quantile(0.5)")),
		"there is no column y":         second(fit.Predict(t.Context(), model.Table(data.Columns[0]))),
		"y is NaN":                     second(fit.Predict(t.Context(), backwards(1, math.NaN(), 2))),
		"sum by group of the response": second(circular.Simulate(t.Context(), data, 1, 0)),
		"a sum over rows needs y":      second(started.Simulate(t.Context(), model.Table(data.Columns[2]), 1, 0)),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want %q", err, want)
		}
	}
	if _, err := started.Simulate(t.Context(), data, 1, 0); err != nil {
		t.Errorf("a sum that only starts a series off: %v", err)
	}
}
