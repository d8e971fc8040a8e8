package mle_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/mle/mle"
	"github.com/mle/mle/model"
	"github.com/mle/mle/search"
)

func TestARowCensoredTwiceCountsOnce(t *testing.T) {
	data := model.Table(model.Numbers("t", []float64{1, 2, 3, 4, 5, 6}), model.Numbers("cause", []float64{0, 1, 2, 1, 2, 0}))
	fit := fitSource(t, "param a, b > 0\nt ~ exponential(a) censored right if cause != 1\nt ~ exponential(b) censored right if cause != 2", data, nil)
	wantShown(t, fit, "6 observations, 6 censored")
}

func TestAParameterThatEqualitiesPin(t *testing.T) {
	data := model.Table(model.Numbers("x", []float64{1, 2, 3, 4, 5}), model.Numbers("y", []float64{1.2, 1.9, 3.4, 3.8, 5.1}))
	fit := withIntervals(t, "param a, b, c\nconstraint a + c == 0.3\nconstraint a - c == -0.3\ny ~ normal(a + b*x + c*x^2, 1)", data, nil)
	if fit.Estimates[0] != 0 || fit.StdErrs[0] != 0 || strings.Contains(fit.String(), "bound") {
		t.Errorf("a is %v with error %v, want 0 with none:\n%v", fit.Estimates[0], fit.StdErrs[0], fit)
	}
	wantShown(t, fit, "set by a constraint")
}

func TestASimplexShowsNoMultiplier(t *testing.T) {
	fit := fitSource(t, "param p[3] in simplex\nloglik = log(if(x == 1, p[1], if(x == 2, p[2], p[3])))", model.Values([]float64{1, 1, 2, 3, 3, 3}), nil)
	if strings.Contains(fit.String(), "multiplier") {
		t.Error(fit)
	}
}

func TestAnImpossibleLikelihoodNamesItsFile(t *testing.T) {
	data := model.Values([]float64{1, 2, 3})
	data.Source = &model.Source{File: "losses.csv"}
	_, err := mle.Fit(t.Context(), formulaOf(t, "param a\nloglik = log(-x - a^2)"), data, nil)
	if !errors.Is(err, search.ErrImpossible) || !strings.HasPrefix(err.Error(), "losses.csv: ") {
		t.Error(err)
	}
}
