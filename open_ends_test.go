package mle_test

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/model"
)

// intervalRows returns eight intervals, of which three have an open end, written as given.
func intervalRows(below, above float64) *model.Data {
	return model.Table(
		model.Numbers("low", []float64{below, 2, 3, 5, 8, 4, 6, 1}),
		model.Numbers("high", []float64{3, 4, 3, above, above, 7, 9, 5}),
		model.Numbers("shift", []float64{0, 1, 0, 1, 0, 1, 0, 1}),
		model.Numbers("w", []float64{1, 2, 1, 0, 3, 1, 1, 1}),
	)
}

func fitText(t *testing.T, text string, data *model.Data) (*mle.Result, error) {
	t.Helper()
	m, err := model.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return mle.Fit(t.Context(), m, data, nil)
}

func TestMissingEndIsOpen(t *testing.T) {
	inf, nan := math.Inf(1), math.NaN()
	for _, tc := range []struct {
		line  string
		below float64
		open  int
	}{
		{"between(low, high) ~ lognormal(m, s)", -inf, 3},
		{"between(log(low), log(high)) ~ normal(m, s)", 0, 3},
		{"between(low - shift, high - shift) ~ normal(m, s)", -inf, 3},
		{"between(-high, -low) ~ normal(m, s)", -inf, 3},
		{"between(low, high) ~ normal(m, s)\nweight by w", -inf, 2},
	} {
		text, data := "param m\nparam s > 0\n"+tc.line, intervalRows(nan, nan)
		want, err := fitText(t, text, intervalRows(tc.below, inf))
		if err != nil {
			t.Fatal(err)
		}
		got, err := fitText(t, text, data)
		if err != nil {
			t.Fatalf("%s: %v", tc.line, err)
		}
		if got.LogLik != want.LogLik || got.OpenEnded != tc.open || want.OpenEnded != 0 {
			t.Errorf("%s: log-likelihood %v with %d open, want %v with %d", tc.line, got.LogLik, got.OpenEnded, want.LogLik, tc.open)
		}
		if !math.IsNaN(data.Columns[0].Numbers[0]) {
			t.Errorf("%s: the fit changed its data", tc.line)
		}
		saved, _ := json.Marshal(got)
		loaded, err := mle.Load(bytes.NewReader(saved), nil)
		if err != nil || !strings.Contains(loaded.String(), "rows with a missing end, taken as open") {
			t.Fatalf("%s: loaded %v, %v", tc.line, loaded, err)
		}
		a, errA := loaded.Predict(t.Context(), data)
		b, errB := want.Predict(t.Context(), intervalRows(tc.below, inf))
		if errA != nil || errB != nil || !slices.Equal(a.Columns[0].Numbers, b.Columns[0].Numbers) {
			t.Errorf("%s: predicted %v, %v, want %v, %v", tc.line, a, errA, b, errB)
		}
	}
}

func TestMissingValueThatIsNoOpenEnd(t *testing.T) {
	data := intervalRows(1, math.NaN())
	for _, line := range []string{
		"between(low, high) ~ normal(m*high, s)",
		"between(low, high) ~ normal(m, s) truncated (0, high)",
		"between(low, high) ~ normal(m, s)\nweight by 1/high",
		"between(0, high) ~ normal(m, s)",
		"between(low, if(high, 20, inf)) ~ normal(m, s)",
		"between(low, high) ~ normal(m, s)\nhigh ~ normal(m, s)",
	} {
		if _, err := fitText(t, "param m\nparam s > 0\n"+line, data); err == nil || !strings.Contains(err.Error(), "row 4: high is NaN") {
			t.Errorf("%s: the error is %v", line, err)
		}
	}
	data.Columns[0].Numbers[4] = math.NaN()
	_, err := mle.Fit(t.Context(), model.Observed{Law: model.Normal(), Low: "low", High: "high"}, data, nil)
	if err == nil || !strings.Contains(err.Error(), "row 5: low and high are both NaN") {
		t.Errorf("with both ends missing, the error is %v", err)
	}
}

func TestValueAtTheLowEndOfItsTruncation(t *testing.T) {
	// Above 5, an exponential's mean is that of the excess: 2 here.
	data, want := model.Values([]float64{5, 5, 6, 8, 11}), -5*(math.Log(2)+1)
	fit, err := fitText(t, "param r > 0\nx ~ exponential(r) truncated (5, inf)", data)
	if err != nil || !(math.Abs(fit.LogLik/want-1) < 1e-12) {
		t.Fatalf("got %v, %v, want the log-likelihood %v", fit, err, want)
	}
	if g, err := fit.TestFit(t.Context(), data, nil); err != nil || g.AD.Reason == "" || g.KS.Reason != "" {
		t.Errorf("got %v, %v, want a p-value from KS alone", g, err)
	}
	if _, err := fitText(t, "param r > 0\nx ~ poisson(r) truncated (5, inf)", data); err == nil {
		t.Error("a count at the low end was accepted")
	}
	// The two values at the splice belong to the lower piece alone, so its weight is 3/5.
	fit, err = fitText(t, "param p in (0, 1)\nx ~ mixture(p, exponential(1) truncated (0, 5), 1 - p, exponential(1) truncated (5, inf))",
		model.Values([]float64{1, 5, 5, 6, 8}))
	if err != nil || !(math.Abs(fit.Estimates[0]/0.6-1) < 1e-6) {
		t.Errorf("spliced: got %v, %v, want p = 0.6", fit, err)
	}
}
