package model_test

import (
	"slices"
	"testing"

	"github.com/mle/mle/model"
)

func TestRowsThatBelongTogetherRefuseBadInput(t *testing.T) {
	const (
		params = "param a\nparam s > 0\n"
		lagged = params + "y ~ normal(a*previous(y, 0), s)\n"
		chain  = "param T[2] in transitions\nparam rate[3] > 0\n"
	)
	data := model.Table(numbers("y", 1, 3, 2, 5), numbers("day", 1, 2, 3, 2), numbers("pair", 1, 1, 2, 2), numbers("w", 1, 2, 1, 1),
		model.Text("date", []string{"2024-01-31", "2024-02-01", "02/03/2024", "2024-02-04"}), model.Text("label", []string{"a", "", "b", "b"}))
	for source, want := range map[string]string{
		params + "h = a*h + y\ny ~ normal(h, s)":                                                     "line 3, column 7: h is needed before it has a value on this row",
		params + "h = previous(a*h, h)\ny ~ normal(h, s)":                                            "line 3, column 19: h is needed before it has a value on this row",
		params + "q = sum(a*y by pair)\nh = previous(m, 0)\nm = mean(a*h)\ny ~ normal(h + m + q, s)": "line 5, column 5: a sum over rows needs its own value",
		lagged + "order by day":                                                                      "row 4: day is the same as at row 2",
		lagged + "order by date":                                                                     `row 3: date is "02/03/2024", want a number or a date with its year first`,
		lagged + "series by label":                                                                   "row 2: label is missing",
		lagged + "weight by w":                                                                       "has no frequency weight",
		lagged + "penalize by sum(a*y)":                                                              "line 4, column 13: a penalty is on parameters alone, and this one takes values from the rows",
		params + "y ~ normal(sum(a*y by label), s)":                                                  "row 2: label is missing",
		params + "y ~ normal(sum(a*y by pair), s)\ncluster by day":                                   "row 2: the row is in another cluster",
		chain + "random s ~ markov(T)\ny ~ poisson(rate[s])":                                         "line 4, column 18: s has 2 values, and rate has 3 entries",
		"param T[2] in transitions\nrandom s ~ markov(T)\ny ~ poisson(s)\nsampling weight by w":      "row 2: the weight differs from that of the step before",
		chain + "random s ~ markov(T, [1, 0, 0])\ny ~ poisson(rate[s])":                              "want a weight for each of the 2 states, not 3",
		chain + "random s ~ markov(T)\ny ~ poisson(previous(s, 1))":                                  "previous cannot take the random variable s to other rows",
	} {
		f, err := model.Parse(source)
		if err == nil {
			_, err = f.Bind(data)
		}
		wantError(t, err, want)
	}
	data.Source = &model.Source{File: "gaps.csv", Rows: 4, Dropped: 1}
	_, err := mustParse(t, lagged).Bind(data)
	wantError(t, err, "gaps.csv: dropping rows with missing cells would close gaps in the series")
	_, err = model.ParseCondition("y > previous(y, 0)")
	wantError(t, err, "column 5: previous takes values from other rows")
}

func TestASplineOfThePreviousRowIsThatOfItsColumn(t *testing.T) {
	y := heavyTailedChanges(50)
	data := model.Table(numbers("y", y...), numbers("before", slices.Insert(slices.Clone(y[:49]), 0, 0)...))
	theta := []float64{0.1, 0.5, -0.3, 0.8}
	got := logLik(t, mustParse(t, "y ~ normal(linear(b, spline(previous(y, 0), 3)), 1)"), data, theta...)
	want := logLik(t, mustParse(t, "y ~ normal(linear(b, spline(before, 3)), 1)"), data, theta...)
	wantNear(t, "log-likelihood", got, want, 1e-13, 0)
}
